// Package follow reads the files that globs match as they grow, through their rotations.
//
// A cursor stands for one generation of a log, and knows it by a fingerprint of its text. Scans
// attach cursors to files. One goroutine does all that, so a generation's events and
// positions reach the feed in order.
package follow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/sources/file/internal/exclusion"
)

const (
	// tick is how long writes gather before they are read.
	tick = 100 * time.Millisecond
	// pollEvery is for files that cannot be watched, and the least between unprompted scans.
	pollEvery = 500 * time.Millisecond
	// A scan takes some microseconds for each file and directory. These space the scans out, when
	// a directory has changed and when none is known to have.
	promptedSpacing, unpromptedSpacing = 50 * time.Microsecond, 2 * time.Millisecond

	// globsStream has the globs that have been followed before as its position. Its watermark
	// stands for all files that are at their end.
	globsStream = StreamPrefix + "globs"
)

// Source follows files.
type Source struct {
	Globs    []string
	Excluded exclusion.List
	// FromEnd skips what files hold when their glob is first followed.
	FromEnd bool
	// IgnoreOlder, if set, does the same for the files that have been silent for longer.
	IgnoreOlder time.Duration
	Settings    *framing.Settings
	// Framing is a digest of Settings.
	Framing string
	// MaxOpen is the most files to keep open.
	MaxOpen int
	Kept    *Kept
	Env     pipeline.Env
}

// Kept carries through a reload the open files that no glob leads to any more.
type Kept struct{ files []*file }

func (k *Kept) take() (files []*file) {
	files, k.files = k.files, nil
	return files
}

// Close implements io.Closer.
func (k *Kept) Close() error {
	for _, f := range k.take() {
		f.handle.Close()
	}
	return nil
}

// follower is one run of a Source.
type follower struct {
	*Source
	feed    *outbox
	watcher *watcher
	pool    pool
	buffer  []byte

	cursors []*cursor // by id
	lastID  int64
	byKey   map[fileKey]*cursor
	series  map[string]*series
	// queue is the series that have something unread, and unsettled the cursors that wait on time.
	queue     []*series
	unsettled map[*cursor]bool
	unzipping int

	// begun are the globs that have been scanned, in this run or an earlier one.
	begun []string
	// empty are the files that had no text at the last scan.
	empty map[fileKey]entry
	// unfinished is since when each gzipped file that is cut short has been as it is.
	unfinished map[status]time.Time
	// twins are since when each file has been taken for a copy that may be another worker's log.
	twins map[fileKey]time.Time
	// torn are the series of which a file moved during the last scan. They wait for the next.
	torn map[string]bool
	// changed asks for a scan. The last found so many files and directories.
	changed bool
	listed  int
	// What was written before caughtUpAt has been read, or is queued.
	scannedAt, polledAt, caughtUpAt time.Time
}

func (s *Source) newFollower(feed pipeline.Feed) *follower {
	return &follower{
		Source: s, feed: &outbox{Feed: feed}, watcher: newWatcher(), pool: pool{limit: s.MaxOpen}, buffer: make([]byte, pipeline.BatchBytes),
		byKey: map[fileKey]*cursor{}, series: map[string]*series{}, unsettled: map[*cursor]bool{}, torn: map[string]bool{},
	}
}

// Run implements pipeline.Source.
func (s *Source) Run(ctx context.Context, feed pipeline.Feed) error {
	f := s.newFollower(feed)
	defer func() { f.close(errors.Is(context.Cause(ctx), pipeline.ErrReload)) }()
	feed.OpenStream(globsStream)
	if err := f.restore(feed.Positions()); err != nil {
		return err
	}
	f.scan(time.Now())
	f.begun = s.Globs
	globs, _ := json.Marshal(s.Globs) // they are text
	f.feed.Send(pipeline.Batch{Stream: globsStream, Position: string(globs)})

	timer := time.NewTimer(tick)
	defer timer.Stop()
	for ctx.Err() == nil {
		next := time.Now().Add(tick)
		timer.Reset(tick)
		for waiting := 0; waiting < len(f.queue) && f.feed.awaitEmpty(timer.C) && ctx.Err() == nil && time.Now().Before(next); {
			if waiting++; f.takeTurn() {
				waiting = 0
			}
		}
		timer.Reset(time.Until(next))
		select {
		case <-ctx.Done():
		case <-timer.C:
			f.poll(time.Now())
		}
	}
	return nil
}

func (f *follower) restore(stored map[string]string) error {
	positions := map[int64]*position{}
	for stream, text := range stored {
		var err error
		name, ours := strings.CutPrefix(stream, StreamPrefix)
		switch id, _ := strconv.ParseInt(name, 10, 64); {
		case !ours:
			f.feed.ForgetPosition(stream)
		case stream == globsStream:
			err = json.Unmarshal([]byte(text), &f.begun)
		default:
			positions[id] = &position{}
			err = json.Unmarshal([]byte(text), positions[id])
		}
		if err != nil {
			return fmt.Errorf("the stored position %q cannot be read; run the release that wrote it, or rename the source to start again: %w", stream, err)
		}
	}
	for _, at := range positions {
		if from := positions[at.Took]; from != nil {
			from.Text.Held = nil
		}
		at.Took = 0
	}
	// Saving them in this order clears each Held before the Took that stands for that.
	for _, id := range slices.Sorted(maps.Keys(positions)) {
		c := f.addCursor(id, *positions[id])
		c.saved, f.unsettled[c] = stored[c.stream], true
		c.save()
	}
	for _, c := range f.cursors {
		if c.Lost == 0 {
			c.Unseen, c.Mourned = c.mayGrow(), false // until the first scan finds it
		}
	}
	return nil
}

// poll finds out what has changed, and does what has fallen due.
func (f *follower) poll(now time.Time) {
	written := map[fileKey]bool{}
	f.changed = f.watcher.changes(written) || f.changed
	if now.Sub(f.polledAt) >= pollEvery {
		f.polledAt = now
		for key, c := range f.byKey {
			if !f.watcher.has(key) && c.file.hasChanged() {
				written[key] = true
			}
		}
	}
	var unknown []fileKey
	for key := range written {
		if c := f.byKey[key]; c != nil {
			c.observe()
		} else {
			unknown = append(unknown, key)
		}
	}
	if len(unknown) > 0 && (f.changed || !f.beginWritten(unknown)) {
		f.changed = true
	}
	since := now.Sub(f.scannedAt)
	if f.changed && since >= time.Duration(f.listed)*promptedSpacing || since >= max(time.Duration(f.listed)*unpromptedSpacing, pollEvery) {
		f.scan(now)
	}
	for c := range f.unsettled {
		if c.settle(now) {
			delete(f.unsettled, c)
		}
	}
	if f.caughtUpAt = now; f.polledAt.Equal(now) && !f.feed.isHeldUp() {
		f.feed.CaughtUp(globsStream, now)
		f.reportHalfLines(now)
	}
}

func (f *follower) matches(path string) bool {
	return slices.ContainsFunc(f.Globs, func(glob string) bool { return globMatches(glob, path) }) && !f.excludes(path)
}

// excludes counts the rotations of an excluded file with it.
func (f *follower) excludes(path string) bool {
	if f.Excluded.IsEmpty() {
		return false
	}
	original, _ := beforeRotation(path)
	return f.Excluded.Has(path) || f.Excluded.Has(original)
}

// report raises or withdraws the notices about a scan.
func (f *follower) report(l *listing) {
	var unreadable, unmatched string
	if l.problem != nil {
		unreadable = fmt.Sprintf("not every file can be followed: %v; let Weir read it, or leave it out of `paths`", l.problem)
	} else if len(l.entries) == 0 {
		dir, _ := filepath.Abs(".")
		unmatched = fmt.Sprintf("no file matches %s yet; check `paths`, which are relative to %s", strings.Join(f.Globs, " or "), dir)
	}
	f.Env.Notice("unreadable", unreadable)
	f.Env.Notice("unmatched", unmatched)
}

func (f *follower) close(reloading bool) {
	f.watcher.notifier.close()
	defer f.feed.awaitEmpty(nil)
	for _, c := range f.byKey {
		if c.hasUnread() {
			c.save() // so that the next run knows how much it has missed, if the file is gone
		}
		// It may have been deleted since the last scan.
		if reloading && c.file.handle != nil && c.file.refresh() == nil && (c.file.deleted || !c.listed) && f.matches(c.Name) {
			f.Kept.files = append(f.Kept.files, c.file)
		} else {
			c.file.close()
		}
	}
}
