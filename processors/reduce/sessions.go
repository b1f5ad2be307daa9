package reduce

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/stored"
)

const (
	serialBytes = 8
	// fewEvents are cheap to copy, so a later group of that many always follows the earlier one.
	fewEvents = 64
	// sessionBytes estimates a group's part of sessions.byKey.
	sessionBytes = 80
)

// sessions is a reducer whose groups end after a silence in event time, as session windows do.
// Events may come out of order, so a key can have several open groups, and an event that falls
// between two joins them. The watermark ends a group.
type sessions struct {
	*reducer
	// byKey has each key's groups in order of time. In the table, a serial number follows the key.
	byKey  map[string][]*entry
	serial uint64
	// batch is the one in hand, and earliest the first that went into its output.
	batch, earliest int64
}

// session is the part of a group that only sessions use.
type session struct {
	// first is the time of its earliest event, and its silence counts from quietSince.
	first, quietSince int64
	batch             int64 // the earliest that went into it
	// started is set if starts_when began it, so that nothing earlier belongs to it.
	started bool
}

var _ pipeline.Holder = (*sessions)(nil)

func keyOf(current *entry) string { return current.Key()[:len(current.Key())-serialBytes] }

// firstAfter returns the position of the first group that begins after a time.
func firstAfter(open []*entry, time int64) int {
	return sort.Search(len(open), func(i int) bool { return open[i].State.first > time })
}

func (s *sessions) isNear(earlier, later int64) bool {
	return earlier > later-int64(s.config.ExpireAfter)
}

// find returns the group that an event at that time belongs to, or nil. One that starts or
// ends a group does not join a later group.
func (s *sessions) find(key []byte, time int64, isBoundary bool) *entry {
	open := s.byKey[string(key)]
	switch i := firstAfter(open, time); {
	case i > 0 && s.isNear(open[i-1].State.time, time):
		return open[i-1]
	case i < len(open) && !isBoundary && !open[i].State.started && s.isNear(time, open[i].State.first):
		return open[i]
	default:
		return nil
	}
}

func (s *sessions) add(key []byte, time int64) *entry {
	s.serial++
	current := s.open.Add(binary.BigEndian.AppendUint64(key, s.serial))
	current.State.session = session{first: time, batch: s.batch}
	s.charge(current, sessionBytes)
	s.index(current)
	return current
}

func (s *sessions) index(current *entry) {
	open := s.byKey[keyOf(current)]
	s.byKey[keyOf(current)] = slices.Insert(open, firstAfter(open, current.State.first), current)
}

func (s *sessions) remove(current *entry) {
	s.earliest = min(s.earliest, current.State.batch)
	s.unindex(current)
}

func (s *sessions) unindex(current *entry) {
	switch open := s.byKey[keyOf(current)]; {
	case len(open) == 1:
		delete(s.byKey, keyOf(current))
	case open[0] == current:
		open[0], s.byKey[keyOf(current)] = nil, open[1:]
	default:
		i := slices.Index(open, current)
		s.byKey[keyOf(current)] = slices.Delete(open, i, i+1)
	}
}

// extend follows the merging of an event into a group, and returns the group that then holds it.
func (s *sessions) extend(current *entry, time int64, ends bool) *entry {
	g := &current.State
	g.first = min(g.first, time)
	open := s.byKey[keyOf(current)]
	if i := firstAfter(open, g.first); i < len(open) && !ends && !open[i].State.started && s.isNear(g.time, open[i].State.first) {
		// Input in reverse order would otherwise copy a large group for each event.
		if later := open[i]; later.State.events <= max(g.events, fewEvents) || g.started {
			s.absorb(current, later)
		} else if s.absorb(later, current) {
			current = later
		}
	}
	current.State.quietSince = current.State.time
	s.open.Touch(current)
	return current
}

// absorb merges a group into its neighbour. It reports false if together they would pass a
// limit, or if their values cannot be merged.
func (s *sessions) absorb(current, other *entry) bool {
	g, from := &current.State, &other.State
	if g.events+from.events > s.config.MaxEvents || g.size+from.size > int(s.config.MaxBytes) {
		return false
	}
	for i := range s.rules {
		rule, slot := &s.rules[i], &from.slots[i]
		if rule.applies, rule.value = slot.filled, slot.result(rule.strategy); rule.applies && g.check(i, rule) != nil {
			return false
		}
	}
	fields := event.Event{Body: event.Object(from.fields), Time: from.time}
	growth := s.measure(fields, g)
	for i := range s.rules {
		if rule := &s.rules[i]; rule.applies && rule.strategy == array { // it would take them as one item
			for _, item := range rule.value.Items() {
				s.charge(current, g.slots[i].add(array, item, 0, &g.arena, &s.space))
			}
			rule.applies = false
		}
	}
	s.merge(fields, current, from.count, growth)
	g.events, g.batch, g.first = g.events+from.events-1, min(g.batch, from.batch), min(g.first, from.first)
	s.open.Remove(other)
	s.unindex(other)
	return true
}

// Hold implements pipeline.Holder.
func (s *sessions) Hold(batch int64, events []event.Event, out pipeline.Emitter) int64 {
	s.batch, s.earliest = batch, batch
	s.Process(events, out)
	return s.earliest
}

// Release implements pipeline.Holder.
func (s *sessions) Release(watermark, clock int64, out pipeline.Emitter) int64 {
	earliest := int64(math.MaxInt64)
	var silent []*entry
	for current := range s.open.All {
		g := &current.State
		// A time in the future must not hold a group until then.
		if g.quietSince = min(g.quietSince, clock); s.isNear(g.quietSince, watermark) {
			earliest = min(earliest, g.batch)
		} else {
			silent = append(silent, current)
		}
	}
	slices.SortStableFunc(silent, func(a, b *entry) int { return cmp.Compare(a.State.time, b.State.time) })
	for _, current := range silent {
		s.emit(current, out)
	}
	return earliest
}

// Flush implements pipeline.Windowed.
func (s *sessions) Flush(span pipeline.Span, out pipeline.Emitter) {
	s.reducer.Flush(span, out)
	s.byKey = map[string][]*entry{} // a map does not shrink
}

// Held implements pipeline.Holder.
func (s *sessions) Held() int { return s.open.Len() }

// Snapshot implements pipeline.Stateful.
func (s *sessions) Snapshot(w *event.BinaryWriter) {
	s.reducer.Snapshot(w)
	w.Int(int64(s.serial))
	for current := range s.open.All {
		w.Int(current.State.first)
		w.Bool(current.State.started)
	}
}

// Restore implements pipeline.Stateful.
func (s *sessions) Restore(r *event.BinaryReader) error {
	if err := s.reducer.Restore(r); err != nil {
		return err
	}
	s.serial = uint64(r.Int())
	for current := range s.open.All {
		if len(current.Key()) < serialBytes {
			return stored.ErrMismatch
		}
		current.State.session = session{first: r.Int(), started: r.Bool(), quietSince: current.State.time}
		s.index(current)
	}
	return nil
}
