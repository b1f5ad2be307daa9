package logpattern

import "slices"

const (
	// mostValues is how many different values are counted exactly. Beyond that there are
	// many, and only the few that could dominate are followed.
	mostValues, followedValues = 32, 4
	// Counts are halved after this many values, so that they follow a change.
	halveAfter = 1024
)

type valueCount struct {
	hash  uint32
	count int32
}

// counts is how often the values of one position have come lately.
type counts struct {
	values []valueCount
	seen   int32
	// overflowed is set once there were more than mostValues.
	overflowed bool
}

// isDueToHalve is true if the next count will halve the others.
func (c *counts) isDueToHalve() bool { return c.seen == halveAfter }

// count notes a value, and returns how often it has been seen, or at least that.
func (c *counts) count(hash uint64) int32 {
	if c.seen++; c.seen > halveAfter {
		c.seen /= 2
		for i := range c.values {
			c.values[i].count /= 2
		}
		c.values = slices.DeleteFunc(c.values, func(v valueCount) bool { return v.count == 0 })
	}
	h := uint32(hash)
	for i := range c.values {
		if v := &c.values[i]; v.hash == h {
			v.count++
			return v.count
		}
	}
	if !c.overflowed && len(c.values) == mostValues {
		slices.SortStableFunc(c.values, func(a, b valueCount) int { return int(b.count - a.count) })
		c.values, c.overflowed = slices.Clone(c.values[:followedValues]), true
	}
	if !c.overflowed || len(c.values) < followedValues {
		c.values = append(c.values, valueCount{h, 1})
		return 1
	}
	// As Misra and Gries do: a value that is not followed costs each that is a count.
	kept := c.values[:0]
	for _, v := range c.values {
		if v.count--; v.count > 0 {
			kept = append(kept, v)
		}
	}
	c.values = kept
	return 1
}

func (c *counts) countOf(hash uint64) int32 {
	for _, v := range c.values {
		if v.hash == uint32(hash) {
			return v.count
		}
	}
	return 1
}

func (c *counts) hasAtLeast(distinct int) bool { return c.overflowed || len(c.values) >= distinct }

func (c *counts) dominates(count int32) bool {
	if c.overflowed { // its count is short by up to a fifth of all
		return count >= 8 && 4*count >= c.seen
	}
	return count >= 3 && 5*count >= 2*c.seen
}

func (c *counts) commonest() (count int32) {
	for _, v := range c.values {
		count = max(count, v.count)
	}
	return count
}

func (c *counts) hasDominant() bool { return c.dominates(c.commonest()) }

// isRare is true of a value that stands out from a fixed set of them.
func (c *counts) isRare(count int32) bool {
	expected := 4 * count * int32(len(c.values))
	return !c.overflowed && expected < c.seen && expected < c.seen-c.commonest()
}

// majority finds what most of a stream has in common, by Boyer and Moore's vote. It keeps its
// winner until there is another.
type majority struct {
	winner, candidate uint32
	votes             int32
}

func (m *majority) vote(v uint32) {
	const decisive = 32
	if m.votes == 0 {
		m.candidate = v
	}
	if v != m.candidate {
		m.votes--
	} else if m.votes = min(m.votes+1, decisive); m.votes == decisive {
		m.winner = v
	}
}

// repeats finds the one identifier that keeps coming where the others come once, as a stand-in for none does.
type repeats struct {
	recent [64]uint16
	// candidate leads a majority vote among all the repeats.
	candidate  uint32
	all, votes int32
}

func (r *repeats) observe(hash uint64) {
	slot, mark := &r.recent[hash>>32%uint64(len(r.recent))], uint16(hash>>48)
	if *slot != mark {
		*slot = mark
		return
	}
	if r.all++; r.all == halveAfter {
		r.all, r.votes = r.all/2, r.votes/2
	}
	if r.votes == 0 {
		r.candidate = uint32(hash)
	}
	if r.candidate == uint32(hash) {
		r.votes++
	} else {
		r.votes--
	}
}

func (r *repeats) standsOut(hash uint64) bool {
	const fewest = 4
	return r != nil && r.candidate == uint32(hash) && r.votes >= fewest && 2*r.votes >= r.all
}
