package summarize

import (
	"weir/internal/match/logpattern"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
)

// tally is the events of a window that may share a summary.
type tally struct {
	*logpattern.Tally
	identity uint64
	pattern  int
	// bytes is the size of the events counted.
	bytes int64
	// others are the events after the example, for as long as they may be smaller than their summary.
	others []event.Event
	// isHeld is set while it waits for a review, and takes no further event.
	isHeld bool
}

func (t *tally) hasAll() bool { return int64(len(t.others)) == t.Count-1 }

// add returns how much memory the tally has gained. The event is kept only if there is room.
func (t *tally) add(e event.Event, r *logpattern.Reading, size int64, hasRoom bool) (grown int) {
	hadAll := t.hasAll()
	t.Add(e.Time, r)
	if t.bytes += size; !hadAll {
		return 0
	}
	if hasRoom && t.isSmall() {
		t.others = append(t.others, e.Clone())
		return groups.Footprint(e)
	}
	grown, t.others = -footprint(t.others), nil
	return grown
}

func (t *tally) merge(other *tally) bool {
	haveAll := t.hasAll() && other.hasAll()
	if !t.Merge(other.Tally) {
		return false
	}
	if t.bytes += other.bytes; haveAll && t.isSmall() {
		t.others = append(append(t.others, other.Example), other.others...)
	} else {
		t.others = nil
	}
	return true
}

func (t *tally) isSmall() bool { return t.bytes <= t.MostBytes(t.pattern != noPattern) }

func (t *tally) size() int {
	const own = 112
	return own + t.Size() + groups.Footprint(t.Example) + footprint(t.others)
}

func footprint(events []event.Event) (bytes int) {
	for _, e := range events {
		bytes += groups.Footprint(e)
	}
	return bytes
}
