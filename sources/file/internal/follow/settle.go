package follow

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

const (
	// rotationGrace is how long a writer may be silent in a file that has been rotated or
	// deleted, before it is taken to have moved on.
	rotationGrace = 5 * time.Second
	// forgetAfter is how long a text that is nowhere to be found is remembered, and a silent file
	// that has left the globs is kept open.
	forgetAfter      = 10 * time.Minute
	halfLinePatience = 30 * time.Second
)

// settle does for a cursor what waits on time, and reports whether nothing more does.
func (c *cursor) settle(now time.Time) (settled bool) {
	if c.Text.Held != nil {
		c.openTail()
	}
	silence, multiline := now.Sub(c.active), c.follower.Settings.Multiline
	timedOut := c.tail != nil && c.tail.HasOpenEvent() && silence >= multiline.Timeout
	abandoned := c.file != nil && !c.listed && (silence >= forgetAfter || c.file.deleted && silence >= rotationGrace)
	ended := c.tail != nil && silence >= rotationGrace && (c.file == nil || c.isSuperseded())
	if c.file != nil && (timedOut || abandoned || ended) {
		if c.observe(); c.file == nil {
			return false
		}
	}
	switch {
	case c.hasUnread():
		return true // until it rests
	case ended || abandoned:
		c.finish()
	case timedOut:
		c.tail.TimeOut()
	}
	if abandoned {
		c.detach()
		c.sought = true
	}
	if ended || abandoned || timedOut {
		c.rest()
	}
	if silence >= rotationGrace && !abandoned && !c.Mourned && (c.file == nil || c.failure != nil) {
		c.mourn()
	}
	return c.tail == nil && (c.listed && c.failure == nil || c.Mourned)
}

// isSuperseded reports whether the file has been rotated, and its writer has started the next.
// Files that only differ by a number or date may each have a writer.
func (c *cursor) isSuperseded() bool {
	s := c.series
	return s.after(c) != nil && (!c.listed || c.Path != "" ||
		c.Name != s.name && slices.ContainsFunc(s.cursors, func(other *cursor) bool { return other.Name == s.name }))
}

// mayGrow reports whether a writer may still use the file, as far as its position tells.
func (c *cursor) mayGrow() bool {
	later := c.series.cursors[slices.Index(c.series.cursors, c)+1:]
	_, date := beforeRotation(c.path())
	return filepath.Ext(c.path()) != ".gz" && !slices.ContainsFunc(later, func(next *cursor) bool {
		return c.Path != "" || date != "" || next.Name == c.Name || next.Name == c.series.name
	})
}

// mourn reports what has or may have been written, and could not be read.
func (c *cursor) mourn() {
	env := c.follower.Env
	if c.Mourned = true; c.failure != nil {
		env.Count("unreadable_files", 1)
		env.Notice("damaged", fmt.Sprintf("%s cannot be read to its end: %v; it is tried again when it changes", c.path(), c.failure))
	} else if c.follower.matches(c.Name) {
		if c.reportMissed(c.Print.End - c.offset); c.Unseen {
			env.Count("vanished_files", 1)
			env.Logger().Warn("a file went while Weir was down or had it closed, and no copy was found", "file", c.Name, "bytes_read", c.offset)
			env.Notice("vanished", "some files were removed or truncated while Weir was down or had them closed, so any last lines of theirs are lost; "+
				"the log names them; keep more rotated files, or add the directory of the copies to `paths`")
		}
	}
	c.save()
}

func (c *cursor) reportMissed(size int64) {
	if size > 0 {
		c.follower.Env.Count("missed_bytes", int(size))
		c.follower.Env.Logger().Warn("a file was truncated or removed before all of it was read", "file", c.Name, "missed_bytes", size)
		c.follower.Env.Notice("missed", c.Name+" was truncated or removed before all of it was read, and no copy has the rest; "+
			"keep more rotated files, rotate by renaming, or add the directory of the copies to `paths`")
	}
}

// reportHalfLines explains a last line that is long in coming out.
func (f *follower) reportHalfLines(now time.Time) {
	var first *cursor
	for c := range f.unsettled {
		if c.tail != nil && c.tail.HasHalfLine() && now.Sub(c.active) >= halfLinePatience && (first == nil || c.id < first.id) {
			first = c
		}
	}
	var notice string
	if first != nil {
		notice = first.path() + " ends in text with no line feed, or in unfinished JSON, which waits for the rest or for a rotation; read a finished file without `follow`"
	}
	f.Env.Notice("half_line", notice)
}

// forgetLost drops the cursors whose text has long been gone.
func (f *follower) forgetLost(l *listing, now time.Time) {
	f.cursors = slices.DeleteFunc(f.cursors, func(c *cursor) bool {
		if c.file != nil {
			return false
		}
		if c.Lost == 0 {
			c.Lost = now.Unix()
			c.save()
		}
		if f.unsettled[c] || now.Sub(time.Unix(c.Lost, 0)) < forgetAfter || l.mayHide(c.path()) {
			return false
		}
		f.feed.ForgetPosition(c.stream)
		if c.series.cursors = slices.DeleteFunc(c.series.cursors, func(other *cursor) bool { return other == c }); len(c.series.cursors) == 0 {
			delete(f.series, c.series.name)
		}
		return true
	})
}
