package follow

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/sources/internal/relay"
)

// pastTheEnd is the Base of a gzipped file that is not to be read.
const pastTheEnd = math.MaxInt64 / 2

// position is a cursor's part of a checkpoint, as JSON.
type position struct {
	// Name is the path that matched when the text was first seen, and Path where it is now, if elsewhere.
	Name string `json:"name"`
	Path string `json:"path,omitzero"`
	// TargetDir is where the file is, if that path is a symbolic link.
	TargetDir string `json:"target_dir,omitzero"`
	// Inode and Born are those of the file, unless that has been truncated.
	Inode    uint64      `json:"inode,omitzero"`
	Born     int64       `json:"born,omitzero"`
	Modified int64       `json:"modified"` // Unix seconds, as is Lost
	Print    fingerprint `json:"print"`

	// Text counts from the byte at Base. Framing is a digest of the settings that it was counted under.
	Base    int64            `json:"base,omitzero"`
	Text    framing.Position `json:"text,omitzero"`
	Framing string           `json:"framing,omitzero"`
	// Done is the size of a gzipped file that has been read to its end.
	Done int64 `json:"done,omitzero"`
	// Took is the cursor whose Text.Held has moved here, until that one has been saved without.
	Took int64 `json:"took,omitzero"`
	// Lost is since when no file has held the text.
	Lost int64 `json:"lost,omitzero"`
	// Unseen is set if the file went while it was in use and not open, so that it may have had more text.
	Unseen bool `json:"unseen,omitzero"`
	// Mourned says that what was left unread has been reported.
	Mourned bool `json:"mourned,omitzero"`
}

// cursor reads one generation of a log. It follows the text, and not the file: after a
// rotation it carries on in the copy, or in the compressed file.
type cursor struct {
	position
	follower *follower
	// id is higher for a later generation.
	id     int64
	stream string
	series *series
	saved  string

	file *file // nil while no file is known to hold the text
	// listed says that the last scan found the file.
	listed bool
	// active is when it was last read from, or lost its file.
	active time.Time
	// sought says that its inode has been looked for under other names.
	sought bool

	// tail is nil while nothing is unfinished. It has had the bytes before offset.
	tail   *framing.Tail
	offset int64
	// unzipped has given the bytes before unzippedTo.
	unzipped   io.Reader
	unzippedTo int64
	// failure is why the file cannot be read further until it changes.
	failure error
}

// StreamPrefix starts the name of every position that Run stores.
const StreamPrefix = "follow "

func (f *follower) addCursor(id int64, at position) *cursor {
	c := &cursor{position: at, follower: f, id: id, stream: StreamPrefix + strconv.FormatInt(id, 10), active: time.Now()}
	if c.Framing != f.Framing {
		c.Framing, c.Text.Skip = f.Framing, framing.Counts{}
	}
	c.offset = c.Base + c.Text.Offset
	original, _ := beforeRotation(c.Name)
	if f.series[original] == nil {
		f.series[original] = &series{name: original}
	}
	c.series = f.series[original]
	c.series.cursors, f.cursors, f.lastID = append(c.series.cursors, c), append(f.cursors, c), id
	return c
}

func (c *cursor) path() string {
	if c.Path != "" {
		return c.Path
	}
	return c.Name
}

func (c *cursor) moveTo(path string) {
	if c.file.path, c.Path = path, path; path == c.Name {
		c.Path = ""
	}
}

// attach makes the cursor read on in a file.
func (c *cursor) attach(found *candidate) {
	if c.Inode != found.key.inode || c.Born != found.born || c.Done != found.size {
		c.Done = 0
	}
	c.file, c.follower.byKey[found.key], c.listed = found.file, c, found.name != ""
	c.Inode, c.Born, c.Modified, c.Print, c.Lost = found.key.inode, found.born, found.modified/1e9, found.print, 0
	c.file.pinned = !c.listed
	c.sought, c.Unseen, c.Mourned, c.failure, c.active = false, false, false, nil, time.Now()
	if c.moveTo(found.path); c.Done != 0 {
		c.file.close()
	}
	c.TargetDir = targetDir(found.path)
}

// targetDir returns "" unless path is a symbolic link to a file.
func targetDir(path string) string {
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Dir(target)
		}
	}
	return ""
}

// wasTruncated reports whether a lost cursor's file is still there, with another text.
func (c *cursor) wasTruncated() bool {
	info, err := os.Stat(c.path())
	return c.Inode == 0 || err == nil && statusOf(info).key.inode == c.Inode
}

// detach lets go of the file, and has the next scan look for the text.
func (c *cursor) detach() {
	c.stopUnzipping()
	c.file.close()
	delete(c.follower.byKey, c.file.key)
	c.file, c.listed, c.Mourned, c.failure, c.active = nil, false, false, nil, time.Now()
	c.follower.unsettled[c], c.follower.changed = true, true
}

// observe takes in what has happened to the file. It may detach the cursor.
func (c *cursor) observe() {
	f, before := c.file, c.file.status
	if err := f.refresh(); err != nil || f.compressed && (f.size != before.size || f.modified != before.modified) {
		c.Unseen = err != nil && c.mayGrow()
		c.detach()
		return
	}
	if !f.compressed {
		grown := c.Print
		if end := f.endOfText(f, grown.End, f.size); end > grown.End {
			grown = grown.extendedTo(f, end)
		}
		if !c.checkIntact() {
			return
		}
		c.Print, c.Modified, c.failure = grown, f.modified/1e9, nil
	}
	c.follower.schedule(c.series)
}

// checkIntact vouches for what has just been read from a plain file, or detaches the cursor.
func (c *cursor) checkIntact() bool {
	if c.Print.isIntactIn(c.file) {
		return true
	}
	if c.file.handle != nil { // otherwise it has only been moved
		c.follower.Env.Count("truncations", 1)
		c.Inode, c.Born = 0, 0
	}
	c.detach()
	return false
}

func (c *cursor) hasUnread() bool {
	switch {
	case c.file == nil || c.failure != nil:
		return false
	case c.file.compressed:
		return c.Done == 0
	default:
		return c.offset < c.Print.End
	}
}

// openTail may move offset back, to where converted text can be taken up.
func (c *cursor) openTail() {
	if c.tail != nil {
		return
	}
	f, set := c.follower, c.follower.Settings.Charset
	if c.file != nil {
		set = c.file.charset
	}
	c.tail, c.offset = f.Settings.NewTail(c.Text, set, &event.Meta{File: c.Name}, func(batch framing.Batch) {
		c.Text = batch.Position
		c.send(relay.BatchOf(f.feed, batch))
	})
	c.offset += c.Base
}

// read takes one buffer of what is unread.
func (c *cursor) read(buffer []byte) {
	c.openTail()
	if c.active = time.Now(); c.file.compressed {
		c.readCompressed(buffer)
		return
	}
	buffer = buffer[:min(int64(len(buffer)), c.Print.End-c.offset)]
	n, err := c.file.ReadAt(buffer, c.offset)
	if !c.checkIntact() {
		return
	}
	atEnd := c.offset+int64(n) == c.Print.End
	if last := bytes.LastIndexByte(buffer[:n], '\n'); err == nil && !atEnd && last >= 0 {
		n = last + 1 // which spares the tail a copy
	}
	c.offset, c.failure = c.offset+int64(n), err
	c.tail.Add(buffer[:n], !c.hasUnread())
}

func (c *cursor) readCompressed(buffer []byte) {
	if c.unzipped == nil {
		c.unzipped, c.unzippedTo, c.file.pinned = c.file.decompress(c.follower.Settings), 0, true
		c.follower.unzipping++
	}
	var n int
	var err error
	for n < len(buffer) && err == nil {
		var more int
		more, err = c.unzipped.Read(buffer[n:])
		n += more
	}
	known := min(max(c.offset-c.unzippedTo, 0), int64(n))
	c.unzippedTo += int64(n)
	c.offset = max(c.offset, c.unzippedTo)
	if c.tail.Add(buffer[known:n], err != nil); err == nil {
		return
	}
	if c.stopUnzipping(); !errors.Is(err, io.EOF) {
		c.failure = err
		return
	}
	c.finish()
	c.Done = c.file.size // only now, or a crash would lose what finish emits
	c.file.close()
}

func (c *cursor) stopUnzipping() {
	if c.unzipped != nil {
		c.unzipped, c.file.pinned = nil, false
		c.follower.unzipping--
	}
}

// finish emits what is left of a generation that will not grow.
func (c *cursor) finish() {
	if next := c.series.after(c); next != nil {
		next.takeOver(c)
	}
	if c.tail != nil {
		c.tail.Finish()
	}
}

// takeOver moves a container's unfinished lines from the generation before, if this one has not begun.
func (c *cursor) takeOver(before *cursor) {
	if c.tail != nil || c.offset != c.Print.Start || c.Text.Held != nil {
		return
	}
	// A checkpoint may fall between any two of these saves.
	if before.rest(); before.Text.Held == nil {
		return
	}
	before.openTail()
	c.Text.Held, c.Took = before.tail.TakeHeld(), before.id
	c.save()
	before.rest()
	c.Took = 0
	c.save()
	c.openTail()
	c.follower.unsettled[c] = true
}

// rest saves the position of a cursor that has nothing to read, and frees what it can.
func (c *cursor) rest() {
	if c.tail != nil {
		if c.Text = c.tail.Position(); c.tail.IsEmpty() {
			c.tail, c.Base, c.Text.Offset = nil, c.offset, 0
		}
	}
	if c.save(); c.tail != nil || c.failure != nil || !c.listed {
		c.follower.unsettled[c] = true
	}
}

func (c *cursor) save() { c.send(pipeline.Batch{}) }

func (c *cursor) send(batch pipeline.Batch) {
	data, _ := json.Marshal(&c.position) // it holds only text and numbers
	if len(batch.Events)+len(batch.Failed) > 0 || string(data) != c.saved {
		c.saved = string(data)
		batch.Stream, batch.Position = c.stream, c.saved
		c.follower.feed.Send(batch)
	}
}
