package summarize

import (
	"weir/internal/match/logpattern"
	"weir/pipeline/event"
	"weir/processors/internal/stored"
)

const learntVersion = 2

// Size implements pipeline.Stateful.
func (j *judge) Size() int { return j.learner.Size() + j.trails.size() }

// Snapshot implements pipeline.Stateful.
func (j *judge) Snapshot(w *event.BinaryWriter) {
	w.Int(learntVersion)
	j.learner.Snapshot(w)
	j.trails.snapshot(w)
}

// Restore implements pipeline.Stateful.
func (j *judge) Restore(r *event.BinaryReader) error {
	if err := stored.CheckVersion(r, learntVersion); err != nil {
		return err
	}
	j.learner.Restore(r)
	j.trails.restore(r)
	return nil
}

// Size implements pipeline.Stateful.
func (w *window) Size() int { return w.bytes }

const windowVersion = 3

// Snapshot implements pipeline.Stateful.
func (w *window) Snapshot(out *event.BinaryWriter) {
	out.Int(windowVersion)
	out.Int(int64(w.held))
	out.Int(int64(w.reviewed))
	out.Count(len(w.tallies))
	for _, t := range w.tallies {
		out.Int(int64(t.pattern))
		out.Event(t.Example)
		out.Int(t.Count)
		out.Int(int64(t.identity))
		out.Int(t.bytes)
		out.Bool(t.isHeld)
		out.Count(len(t.others))
		for _, e := range t.others {
			out.Event(e)
		}
		t.Snapshot(out)
	}
}

// Restore implements pipeline.Stateful.
func (w *window) Restore(r *event.BinaryReader) error {
	if err := stored.CheckVersion(r, windowVersion); err != nil {
		return err
	}
	w.held, w.reviewed = int(r.Int()), int(r.Int())
	for range r.Count() {
		t := &tally{pattern: int(r.Int()), Tally: &logpattern.Tally{Example: stored.ReadEvent(r), Count: r.Int()}}
		t.identity, t.bytes, t.isHeld = uint64(r.Int()), r.Int(), r.Bool()
		for range r.Count() {
			t.others = append(t.others, stored.ReadEvent(r))
		}
		if t.Restore(r); t.pattern < noPattern || t.pattern >= len(w.judge.Patterns) {
			return stored.ErrMismatch
		}
		w.keep(t)
		w.volume.bytes[routine] += t.bytes
		w.volume.events[routine] += t.Count
	}
	return nil
}
