package follow

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// scan brings the cursors in line with the directories.
type scan struct {
	*follower
	*listing
	candidates []*candidate
	// These become the follower's unfinished and twins.
	stillUnfinished map[status]time.Time
	stillTwins      map[fileKey]time.Time
}

func (f *follower) newScan(l *listing) *scan {
	return &scan{follower: f, listing: l, stillUnfinished: map[status]time.Time{}, stillTwins: map[fileKey]time.Time{}}
}

func (f *follower) scan(now time.Time) {
	f.changed, f.scannedAt, f.empty, f.torn = false, now, map[fileKey]entry{}, map[string]bool{}
	s := f.newScan(f.listFiles())
	s.inspectFiles()
	s.assign()
	f.unfinished, f.twins, f.listed = s.stillUnfinished, s.stillTwins, len(s.seen)
	f.watcher.keepOnly(func(key fileKey) bool { return s.seen[key] || f.byKey[key] != nil })
	f.forgetLost(s.listing, now)
	f.report(s.listing)
}

// beginWritten spares a scan for files that were empty at the last one, and are the first of
// their logs. It reports whether all were.
func (f *follower) beginWritten(keys []fileKey) (all bool) {
	s := f.newScan(newListing(f.watcher))
	for _, key := range keys {
		e, wasEmpty := f.empty[key]
		if original, _ := beforeRotation(e.path); wasEmpty && e.isMatched() && f.series[original] == nil {
			delete(f.empty, key)
			s.inspect(e)
		}
	}
	if len(s.candidates) > 0 {
		s.assign()
	}
	return len(s.candidates) == len(keys)
}

// assign gives the candidates to cursors.
func (s *scan) assign() {
	slices.SortStableFunc(s.candidates, olderFirst)
	maps.Copy(s.torn, s.moved)
	s.changed = s.changed || len(s.moved) > 0
	s.detachReplaced()
	s.resumeLost()
	s.beginNew()
	for _, found := range s.candidates {
		if !found.taken {
			found.close()
		}
	}
}

// inspectFiles looks at a copy before it looks at the original, which then has all that the
// copy has, or is seen to have been truncated.
func (s *scan) inspectFiles() {
	for _, c := range s.byKey {
		c.listed = false
	}
	known, stale := map[*cursor]entry{}, map[*series]bool{}
	finished := map[uint64]*cursor{}
	for _, c := range s.lostCursors() {
		if c.Done != 0 {
			finished[c.Inode] = c
		}
	}
	var excluded []entry
	for _, e := range s.entries {
		s.recognise(finished[e.key.inode], e)
		if c := s.byKey[e.key]; c != nil {
			c.listed, known[c] = true, e
			c.moveTo(e.path)
		} else if e.excluded {
			excluded = append(excluded, e)
		} else if e.size == 0 {
			s.empty[e.key] = e
		} else if found := s.inspect(e); found != nil {
			stale[s.series[found.original]] = true
		}
	}
	for _, c := range s.cursors {
		if c.file == nil {
			continue
		}
		e, listed := known[c]
		c.file.pinned = !listed || c.unzipped != nil
		// Text may be written into the NULs at a file's end without a trace in its status.
		if !listed || e.status != c.file.status || !c.file.compressed && (stale[c.series] || c.Print.End < e.size) {
			c.observe()
		}
		if c.file == nil && listed {
			s.inspect(e)
		} else if !listed {
			s.unsettled[c] = true
		}
	}
	isWanted := func(c *cursor) bool { return c.file == nil && !c.Mourned && s.matches(c.Name) }
	for _, e := range excluded {
		if original, _ := beforeRotation(e.name); s.series[original] != nil && slices.ContainsFunc(s.series[original].cursors, isWanted) {
			s.inspect(e)
		}
	}
	for _, f := range s.Kept.take() {
		if f.pool, f.use = &s.pool, s.pool.open.PushBack(f); s.seen[f.key] || s.inspectFile(f, entry{}) == nil {
			f.close()
		}
	}
}

// recognise attaches a cursor, if there is one, to the gzipped file that it has finished. That
// spares a start the decompression of every old rotation.
func (s *scan) recognise(c *cursor, e entry) {
	if c == nil || c.file != nil || s.byKey[e.key] != nil || c.Born == 0 || c.Done != e.size || c.Modified != e.modified/1e9 {
		return
	}
	f := &file{status: e.status, path: e.path, born: c.Born, compressed: true, pool: &s.pool}
	if _, err := f.open(); err == nil {
		s.resume(c, &candidate{file: f, name: e.name, print: c.Print})
	}
}

func (s *scan) inspect(e entry) *candidate {
	f := &file{status: e.status, path: e.path, pool: &s.pool}
	found := s.inspectFile(f, e)
	if found == nil {
		f.close()
	}
	return found
}

func (s *scan) inspectFile(f *file, e entry) *candidate {
	print, content, err := f.inspect(s.Settings)
	if errors.Is(err, fs.ErrNotExist) {
		s.noteMoved(e)
		return nil
	}
	if f.compressed && errors.Is(err, io.ErrUnexpectedEOF) { // most likely it is being written
		since := cmp.Or(s.unfinished[f.status], s.scannedAt)
		if s.stillUnfinished[f.status] = since; s.scannedAt.Sub(since) < rotationGrace {
			return nil
		}
	}
	if print.length() == 0 || err != nil && !f.compressed {
		if err != nil {
			s.note(&fs.PathError{Op: "read", Path: f.path, Err: cmp.Or(errors.Unwrap(err), err)})
		}
		return nil
	}
	found := &candidate{file: f, name: e.name, glob: e.glob, excluded: e.excluded, print: print, content: content}
	found.original, _ = beforeRotation(e.name)
	_, found.date = beforeRotation(f.path)
	s.candidates = append(s.candidates, found)
	return found
}

// detachReplaced lets go of a file that a copy has been renamed over, as by rsync or an editor.
func (s *scan) detachReplaced() {
	for _, found := range s.candidates {
		if log := s.series[found.original]; log != nil {
			for _, c := range log.cursors {
				if c.file != nil && c.file.deleted && c.path() == found.path && c.Print.length() >= telling && found.holdsAll(c) {
					c.detach()
				}
			}
		}
	}
}

func (s *scan) lostCursors() []*cursor {
	return slices.DeleteFunc(slices.Clone(s.cursors), func(c *cursor) bool { return c.file != nil })
}

// resumeLost finds the files of the cursors that have none, by the best evidence first. Each gets a
// file of its own, so where two texts start alike, a mix-up loses and repeats nothing.
func (s *scan) resumeLost() {
	byInode := map[uint64][]*candidate{}
	for _, found := range s.candidates {
		byInode[found.key.inode] = append(byInode[found.key.inode], found)
	}
	resumeIn := func(among []*candidate, c *cursor, fits func(*candidate) bool) {
		for _, found := range among {
			if c.file == nil && !found.taken && found.print.agreesWith(&c.Print) && fits(found) && found.holdsAll(c) {
				s.resume(c, found)
			}
		}
	}
	isSameFile := func(c *cursor) func(*candidate) bool {
		return func(found *candidate) bool { return found.born == c.Born }
	}
	for _, c := range s.lostCursors() {
		resumeIn(byInode[c.Inode], c, isSameFile(c))
	}
	inodes := map[string]map[uint64]entry{}
	for _, c := range s.lostCursors() {
		resumeIn(s.seekInode(c, inodes), c, isSameFile(c))
	}
	for _, c := range s.lostCursors() {
		resumeIn(s.candidates, c, func(found *candidate) bool { return found.mayCopy(c) })
	}
	for _, c := range s.lostCursors() {
		resumeIn(s.candidates, c, func(*candidate) bool { return c.Print.length() >= telling })
	}
}

// seekInode looks, once, for a file that was given any other name in its directory.
func (s *scan) seekInode(c *cursor, directories map[string]map[uint64]entry) []*candidate {
	if c.sought || c.Lost != 0 || c.Inode == 0 || !s.matches(c.Name) {
		return nil
	}
	c.sought = true
	dir := cmp.Or(c.TargetDir, filepath.Dir(c.path()))
	if directories[dir] == nil {
		directories[dir] = map[uint64]entry{}
		children, _ := os.ReadDir(dir) // the listing reports one that cannot be read
		for _, child := range children {
			if info, err := child.Info(); err == nil && info.Mode().IsRegular() {
				directories[dir][statusOf(info).key.inode] = entry{status: statusOf(info), path: filepath.Join(dir, child.Name())}
			}
		}
	}
	if e, ok := directories[dir][c.Inode]; ok && !s.seen[e.key] && s.byKey[e.key] == nil {
		if found := s.inspect(e); found != nil {
			return []*candidate{found}
		}
	}
	return nil
}

func (s *scan) resume(c *cursor, found *candidate) {
	found.taken = true
	if c.attach(found); c.Text.Held != nil {
		c.openTail()
	}
	c.rest()
	s.schedule(c.series)
}

// beginNew gives a cursor to each file that is neither a copy of one that has a cursor, nor
// all that is left of one.
func (s *scan) beginNew() {
	// An original comes before its copies, whose names are longer.
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int {
		return cmp.Or(compareBools(a.compressed, b.compressed), len(filepath.Base(a.path))-len(filepath.Base(b.path)), cmp.Compare(b.print.End, a.print.End))
	})
	var fresh []*candidate
	originals, lost := slices.Collect(maps.Values(s.byKey)), s.lostCursors()
	for _, found := range s.candidates {
		if found.taken || found.name == "" || s.torn[found.original] && s.series[found.original] != nil ||
			slices.ContainsFunc(originals, func(c *cursor) bool { return s.isCopy(found, c) && !s.isTwin(found, c) }) {
			continue
		}
		// A file that has been truncated since its inspection may have failed to match its own cursor.
		if !found.print.isIntactIn(found.content) {
			s.changed = true
			continue
		}
		if i := slices.IndexFunc(lost, found.isShortCopy); i >= 0 {
			lost[i].reportMissed(lost[i].Print.End - max(lost[i].offset, found.print.End))
			s.resume(lost[i], found)
			originals = append(originals, lost[i])
			continue
		}
		if found.excluded {
			continue
		}
		found.taken, fresh = true, append(fresh, found)
		originals = append(originals, &cursor{position: position{Name: found.name, Path: found.path, Print: found.print}, file: found.file, series: &series{name: found.original}})
	}
	slices.SortStableFunc(fresh, olderFirst)
	for _, found := range fresh {
		s.begin(found)
	}
}

// isCopy reports whether the file has, so far, nothing that the cursor's file lacks. It is
// left unread until the original goes, or until it differs.
func (s *scan) isCopy(found *candidate, of *cursor) bool {
	if !found.print.agreesWith(&of.Print) || !found.mayCopy(of) {
		return false
	}
	var original io.ReaderAt = of.file
	if of.file.compressed {
		again := *of.file
		again.handle, again.pinned = nil, false
		defer again.close()
		if _, original, _ = again.inspect(s.Settings); original == nil {
			return true // it has moved; the next scan decides
		}
		if of.Print.length() == gzipEvidence && found.print.End >= of.Print.End {
			return of.Print.endsIn(found.content)
		}
	}
	if found.print.endsIn(original) {
		return true
	}
	replaced := !of.Print.endsIn(original)
	s.changed = s.changed || replaced
	return replaced
}

// isTwin reports whether what looks like a copy is another worker's log with the same text. Had
// copytruncate made it, the original would have been truncated by now.
func (s *scan) isTwin(found *candidate, of *cursor) bool {
	const slowestCopy = 1 << 20 // bytes a second
	if !found.mayBeSiblingOf(of) || !of.file.compressed && !of.Print.endsIn(of.file) {
		return false
	}
	since := cmp.Or(s.twins[found.key], s.scannedAt)
	s.stillTwins[found.key] = since
	return !slices.Contains(s.begun, found.glob) || s.scannedAt.Sub(since) >= rotationGrace+time.Duration(found.size/slowestCopy)*time.Second
}

// begin starts a cursor. When a glob is first followed, what was rotated before is not read.
func (s *scan) begin(found *candidate) {
	at := position{Name: found.name, Base: found.print.Start}
	isOld := s.IgnoreOlder > 0 && s.scannedAt.Sub(time.Unix(0, found.modified)) > s.IgnoreOlder
	switch isFirst := !slices.Contains(s.begun, found.glob); {
	case !isFirst || found.name == found.path && !s.FromEnd && !isOld:
	case found.compressed:
		at.Base, at.Inode, at.Born, at.Done = pastTheEnd, found.key.inode, found.born, found.size
	case found.name != found.path:
		at.Base = found.print.End
	default:
		at.Base = found.startOfLastLine(s.buffer)
	}
	s.resume(s.addCursor(s.lastID+1, at), found)
}
