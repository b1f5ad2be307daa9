package reduce

import (
	"weir/pipeline/event"
	"weir/processors/internal/stored"
)

const snapshotVersion = 1

// Size implements pipeline.Stateful.
func (r *reducer) Size() int { return r.open.Bytes() }

// Snapshot implements pipeline.Stateful.
func (r *reducer) Snapshot(w *event.BinaryWriter) {
	w.Int(snapshotVersion)
	r.open.Snapshot(w, func(current *entry) {
		g := &current.State
		w.Event(event.Event{Body: event.Object(g.fields), Meta: g.meta, Time: g.time})
		for _, n := range [...]int64{int64(g.events), g.count, int64(g.size), int64(g.memory)} {
			w.Int(n)
		}
		for i := range g.slots {
			g.slots[i].snapshot(r.rules[i].strategy, w)
		}
	})
}

// Restore implements pipeline.Stateful.
func (r *reducer) Restore(reader *event.BinaryReader) error {
	if err := stored.CheckVersion(reader, snapshotVersion); err != nil {
		return err
	}
	return r.open.Restore(reader, func(current *entry) error {
		g, first := &current.State, stored.ReadEvent(reader)
		g.meta, g.time, g.fields = first.Meta, first.Time, make([]event.Field, 0, len(first.Fields())+1)
		for _, f := range first.Fields() {
			g.addField(f)
		}
		g.events, g.count, g.size = int(reader.Int()), reader.Int(), int(reader.Int())
		r.charge(current, int(reader.Int()))
		g.slots = make([]slot, len(r.rules))
		for i := range g.slots {
			g.slots[i].restore(r.rules[i].strategy, reader, &g.arena, &r.space)
		}
		return nil
	})
}

func (s *slot) snapshot(strategy Strategy, w *event.BinaryWriter) {
	switch w.Bool(s.filled); {
	case !s.filled:
	case strategy == sum:
		s.sum.Snapshot(w)
	default:
		w.Value(s.result(strategy))
	}
}

func (s *slot) restore(strategy Strategy, r *event.BinaryReader, arena *event.Arena, space *scratch) {
	if !r.Bool() {
		return
	}
	switch strategy {
	case sum:
		s.sum.Restore(r)
	case array:
		s.isList, s.items = true, r.Value().Clone().Items()
	case flatUnique, concat, concatNewline, concatRaw:
		s.add(strategy, r.Value(), 0, arena, space)
	default:
		s.held = r.Value().Clone()
		s.heldSize = space.size(s.held)
	}
	s.filled = true
}
