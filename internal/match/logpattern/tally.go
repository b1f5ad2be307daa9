package logpattern

import (
	"slices"

	"weir/pipeline/event"
)

// Tally counts events that have one identity.
type Tally struct {
	// Example is the first of them.
	Example     event.Event
	Count       int64
	first, last int64
	holes       []tallyHole
	relations   []relation
}

type tallyHole struct {
	Hole          // of the example. Value is the least, and hash is 0 once the texts have differed.
	greatest, sum float64
}

func (h *tallyHole) isConstant() bool { return h.hash != 0 || h.Measured && h.Value == h.greatest }

// NewTally counts a first event, which it keeps.
func NewTally(e event.Event, r *Reading) *Tally {
	t := &Tally{Example: e.Clone(), Count: 1, first: e.Time, last: e.Time}
	t.Widen(r)
	return t
}

// Add counts a further event.
func (t *Tally) Add(at int64, r *Reading) {
	t.Count, t.first, t.last = t.Count+1, min(t.first, at), max(t.last, at)
	for i := range min(len(t.holes), len(r.Holes)) {
		h := &r.Holes[i]
		t.holes[i].merge(h, h.Value, h.Value)
	}
}

// Widen gives the tally the holes of a later reading of its example. It does nothing, and returns
// false, if that reading would fix a value that has varied, does not fit a range, or has a relation
// that the events were not checked for.
func (t *Tally) Widen(r *Reading) bool {
	var old []tallyHole
	holes := t.holes[:0]
	if t.Count > 1 {
		old, holes = slices.DeleteFunc(slices.Clone(t.holes), func(h tallyHole) bool { return h.isConstant() }), nil
		checked := t.relations // both are in the event's order
		for _, wanted := range r.relations {
			i := slices.IndexFunc(checked, wanted.isSame)
			if i < 0 {
				return false
			}
			checked = checked[i+1:]
		}
	}
	holes = slices.Grow(holes, len(r.Holes))[:len(r.Holes)]
	for i, h := range r.Holes {
		holes[i] = tallyHole{h, h.Value, h.Value * float64(t.Count)}
		for ; len(old) > 0 && old[0].Leaf == h.Leaf && old[0].Start >= h.Start && old[0].End <= h.End; old = old[1:] {
			if holes[i].hash = 0; h.isExact || h.Measured && old[0].Measured && (old[0].greatest >= h.ceiling || old[0].Value < h.floor) {
				return false
			} else if old[0].Word == h.Word && old[0].position == h.position && old[0].End == h.End {
				holes[i] = old[0]
			}
		}
	}
	if len(old) == 0 {
		t.holes, t.relations = holes, append(t.relations[:0], r.relations...)
	}
	return len(old) == 0
}

// Merge adds a tally that has the same identity, unless one was last read with other holes.
func (t *Tally) Merge(other *Tally) bool {
	if len(t.holes) != len(other.holes) {
		return false
	}
	t.Count, t.first, t.last = t.Count+other.Count, min(t.first, other.first), max(t.last, other.last)
	for i := range t.holes {
		h := &other.holes[i]
		t.holes[i].merge(&h.Hole, h.greatest, h.sum)
	}
	return true
}

func (h *tallyHole) merge(other *Hole, greatest, sum float64) {
	if h.hash != other.hash {
		h.hash = 0
	}
	h.Measured, h.sum = h.Measured && other.Measured, h.sum+sum
	if other.Value < h.Value {
		h.Value = other.Value
	}
	if greatest > h.greatest {
		h.greatest = greatest
	}
}

// Size estimates the memory beside the example's.
func (t *Tally) Size() int { return 120 + 64*len(t.holes) + 20*len(t.relations) }

// Snapshot writes what the tally has beside its example and count.
func (t *Tally) Snapshot(w *event.BinaryWriter) {
	writeInts(w, t.first, t.last)
	w.Count(len(t.holes))
	for _, h := range t.holes {
		writeInts(w, h.Leaf, h.Start, h.End)
		writeInts(w, h.hash)
		w.Bool(h.Word)
		w.Bool(h.Measured)
		w.Float(h.Value)
		w.Float(h.greatest)
		w.Float(h.sum)
	}
	w.Count(len(t.relations))
	for _, r := range t.relations {
		writeInts(w, r.left.Leaf, r.left.Start, r.right.Leaf, r.right.Start, int32(r.order))
		w.Bool(r.isTelling)
	}
}

// Restore reads what Snapshot wrote.
func (t *Tally) Restore(r *event.BinaryReader) {
	readInts(r, &t.first, &t.last)
	t.holes = make([]tallyHole, r.Count())
	for i := range t.holes {
		h := &t.holes[i]
		readInts(r, &h.Leaf, &h.Start, &h.End)
		readInts(r, &h.hash)
		h.Word, h.Measured, h.Value, h.greatest, h.sum = r.Bool(), r.Bool(), r.Float(), r.Float(), r.Float()
	}
	t.relations = make([]relation, r.Count())
	for i := range t.relations {
		rel := &t.relations[i]
		readInts(r, &rel.left.Leaf, &rel.left.Start, &rel.right.Leaf, &rel.right.Start)
		rel.order, rel.isTelling = min(order(r.Int()), unequal), r.Bool()
	}
}
