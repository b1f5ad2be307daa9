package logpattern

import (
	"unsafe"

	"weir/pipeline/event"
)

// slotBytes is a table's memory for one entry. A place's values and stretches are counted at a typical number.
const slotBytes, valuesBytes, stretchesBytes = 40, 48, 64

// Snapshot writes all that has been learnt. The caller versions it.
func (l *Learner) Snapshot(w *event.BinaryWriter) {
	writeInts(w, l.rotated, l.sinceRotation)
	l.shapes.snapshot(w)
	l.priors.snapshot(w)
	l.words.snapshot(w)
	l.uses.snapshot(w)
	l.streaks.snapshot(w)
}

// Restore reads a snapshot. The caller checks r.Err.
func (l *Learner) Restore(r *event.BinaryReader) {
	readInts(r, &l.rotated, &l.sinceRotation)
	l.shapes.restore(r)
	l.priors.restore(r)
	l.words.restore(r)
	l.uses.restore(r)
	l.streaks.restore(r)
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func writeInts[T integer](w *event.BinaryWriter, values ...T) {
	for _, v := range values {
		w.Int(int64(v))
	}
}

func readInts[T integer](r *event.BinaryReader, targets ...*T) {
	for _, target := range targets {
		*target = T(r.Int())
	}
}

func (s *shape) size() int {
	return slotBytes + 64 + len(s.columns)*(int(unsafe.Sizeof(column{}))+valuesBytes+stretchesBytes)
}

func (s *shape) snapshot(w *event.BinaryWriter) {
	writeInts(w, s.seen, s.Trail.Last, s.Trail.Problems, s.Trail.Events)
	writeInts(w, s.kind)
	w.Bool(s.Trail.Independent)
	w.Count(len(s.columns))
	for i := range s.columns {
		s.columns[i].snapshot(w)
	}
}

func (s *shape) restore(r *event.BinaryReader) {
	readInts(r, &s.seen, &s.Trail.Last, &s.Trail.Problems, &s.Trail.Events)
	readInts(r, &s.kind)
	s.Trail.Independent = r.Bool()
	s.columns = make([]column, r.Count())
	for i := range s.columns {
		s.columns[i].restore(r)
	}
}

func (c *counts) snapshot(w *event.BinaryWriter) {
	writeInts(w, c.seen)
	w.Bool(c.overflowed)
	w.Count(len(c.values))
	for _, v := range c.values {
		writeInts(w, int32(v.hash), v.count)
	}
}

func (c *counts) restore(r *event.BinaryReader) {
	readInts(r, &c.seen)
	c.overflowed, c.values = r.Bool(), make([]valueCount, r.Count())
	for i := range c.values {
		c.values[i] = valueCount{uint32(r.Int()), int32(r.Int())}
	}
}

func (p *place) size() int { return slotBytes + int(unsafe.Sizeof(*p)) + valuesBytes }

func (p *place) snapshot(w *event.BinaryWriter) {
	p.counts.snapshot(w)
	writeInts(w, p.opaque, p.short, p.statuses, p.others, p.least, p.greatest, p.forms.votes)
	writeInts(w, p.usual, p.forms.winner, p.forms.candidate)
	writeInts(w, p.flags)
	w.Float(p.last)
}

func (p *place) restore(r *event.BinaryReader) {
	p.counts.restore(r)
	readInts(r, &p.opaque, &p.short, &p.statuses, &p.others, &p.least, &p.greatest, &p.forms.votes)
	readInts(r, &p.usual, &p.forms.winner, &p.forms.candidate)
	readInts(r, &p.flags)
	p.last = r.Float()
}

func (c *column) snapshot(w *event.BinaryWriter) {
	c.place.snapshot(w)
	m, s := &c.sizes, &c.stretches
	writeInts(w, m.median, m.spread, m.base, m.narrowest, m.count, m.atPeak, s.made, s.counted)
	w.Float(m.peak)
	w.Count(len(s.all))
	for _, at := range s.all {
		writeInts(w, at.from, at.to, at.lateFrom, at.lateTo, at.hits, at.id, at.atTop)
	}
	if w.Bool(c.repeats != nil); c.repeats != nil {
		writeInts(w, c.repeats.recent[:]...)
		writeInts(w, c.repeats.all, c.repeats.votes)
		writeInts(w, c.repeats.candidate)
	}
	for _, p := range c.pairs {
		writeInts(w, p.differed, p.excess[0], p.excess[1], p.excess[2])
		writeInts(w, p.back, p.orders)
		w.Bool(p.related)
	}
}

func (c *column) restore(r *event.BinaryReader) {
	c.place.restore(r)
	m, s := &c.sizes, &c.stretches
	readInts(r, &m.median, &m.spread, &m.base, &m.narrowest, &m.count, &m.atPeak, &s.made, &s.counted)
	m.peak, s.all = r.Float(), make([]stretch, r.Count())
	for i := range s.all {
		at := &s.all[i]
		readInts(r, &at.from, &at.to, &at.lateFrom, &at.lateTo, &at.hits, &at.id, &at.atTop)
	}
	if r.Bool() {
		c.repeats = new(repeats)
		fillInts(r, c.repeats.recent[:])
		readInts(r, &c.repeats.all, &c.repeats.votes)
		readInts(r, &c.repeats.candidate)
	}
	for i := range c.pairs {
		p := &c.pairs[i]
		readInts(r, &p.differed, &p.excess[0], &p.excess[1], &p.excess[2])
		readInts(r, &p.back, &p.orders)
		p.related = r.Bool()
	}
}

// size leaves out the vocabulary, which few places have.
func (p *wordPlace) size() int { return slotBytes + int(unsafe.Sizeof(*p)) + valuesBytes }

func (p *wordPlace) snapshot(w *event.BinaryWriter) {
	p.counts.snapshot(w)
	if w.Bool(p.vocabulary != nil); p.vocabulary != nil {
		writeInts(w, p.total, p.distinct, p.once, p.repeats)
		writeInts(w, p.last)
		w.Bool(p.isOpen)
		w.Float(p.squares)
		writeInts(w, p.newcomers[:]...)
		writeInts(w, p.forms[:]...)
		writeInts(w, p.lengths[:]...)
	}
}

func (p *wordPlace) restore(r *event.BinaryReader) {
	if p.counts.restore(r); r.Bool() {
		p.vocabulary = new(vocabulary)
		readInts(r, &p.total, &p.distinct, &p.once, &p.repeats)
		readInts(r, &p.last)
		p.isOpen, p.squares = r.Bool(), r.Float()
		fillInts(r, p.newcomers[:])
		fillInts(r, p.forms[:])
		fillInts(r, p.lengths[:])
	}
}

func fillInts[T integer](r *event.BinaryReader, targets []T) {
	for i := range targets {
		readInts(r, &targets[i])
	}
}

func (u *use) size() int                      { return slotBytes + 16 }
func (u *use) snapshot(w *event.BinaryWriter) { writeInts(w, u.count, u.repeats) }
func (u *use) restore(r *event.BinaryReader)  { readInts(r, &u.count, &u.repeats) }

func (s *streak) size() int                      { return slotBytes + 16 }
func (s *streak) snapshot(w *event.BinaryWriter) { writeInts(w, s.last, s.events) }
func (s *streak) restore(r *event.BinaryReader)  { readInts(r, &s.last, &s.events) }
