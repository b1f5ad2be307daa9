package logpattern

import (
	"math"
	"math/bits"
	"slices"
)

// scale is about the logarithm of a number: the bits of a float, in which an octave is a doubling.
type scale = int32

const (
	octave scale = 1 << 10
	// Numbers this near, about 3%, have no gap between them.
	near = octave / 24
	// wideGap needs no evidence, and outlying is the gap below an outlier.
	wideGap, outlying = 3 * octave, 2 * octave
	mostStretches     = 16
	// shrinkAfter is how many numbers a stretch is remembered for.
	shrinkAfter = 8192
)

func scaleOf(value float64) scale { return scale(math.Float64bits(value) >> 42) }

func valueAt(s scale) float64 { return math.Float64frombits(uint64(s) << 42) }

// stretch is a part of the scale in which numbers have fallen.
type stretch struct {
	from, to scale
	// lateFrom and lateTo are what it will shrink to. They are 0 while nothing has fallen in it lately.
	lateFrom, lateTo scale
	// hits counts the numbers that fell within it, and id orders the stretches by age.
	hits, id int32
	// atTop counts the numbers near its end. Many show a hard edge, and not a tail.
	atTop int32
}

// stretches is where the numbers of a place fall, in order. A gap between two parts them if chance
// would have filled it, as it would the one between a disk that is full and those at 40 to 90%.
type stretches struct {
	all           []stretch
	made, counted int32
}

func (s *stretches) observe(value, unit float64) {
	s.counted++
	from, to := extent(value, unit)
	i := s.find(from)
	if i == len(s.all) || s.all[i].from > to {
		s.made++
		s.all = slices.Insert(s.all, i, stretch{from: from, to: to, id: s.made})
	} else if at := &s.all[i]; at.from <= from && to <= at.to {
		at.hits++
	}
	s.all[i].absorb(stretch{from, to, from, to, 0, math.MaxInt32, 1})
	for i+1 < len(s.all) && s.gapAfter(i) <= 0 {
		s.join(i)
	}
	if len(s.all) > mostStretches {
		narrowest := 0
		for i := range mostStretches {
			if s.gapAfter(i) < s.gapAfter(narrowest) {
				narrowest = i
			}
		}
		s.join(narrowest)
	}
}

// extent reaches to the next number that could be written with as many digits.
func extent(value, unit float64) (from, to scale) {
	from = scaleOf(max(value, unit/2))
	return from, max(scaleOf(value+unit), from+near)
}

// find returns the index of the first stretch that does not end before a point.
func (s *stretches) find(point scale) (i int) {
	for i < len(s.all) && s.all[i].to < point {
		i++
	}
	return i
}

func (s *stretches) gapAfter(i int) scale { return s.all[i+1].from - s.all[i].to }

func (s *stretches) join(i int) {
	s.all[i].absorb(s.all[i+1])
	s.all = slices.Delete(s.all, i+1, i+2)
}

func (s *stretch) absorb(other stretch) {
	if other.to > s.to+near {
		s.atTop = other.atTop
	} else if other.to >= s.to-near {
		s.atTop += other.atTop
	}
	s.from, s.to, s.hits, s.id = min(s.from, other.from), max(s.to, other.to), s.hits+other.hits, min(s.id, other.id)
	if s.lateTo == 0 || other.lateTo != 0 && other.lateFrom < s.lateFrom {
		s.lateFrom = other.lateFrom
	}
	s.lateTo = max(s.lateTo, other.lateTo)
}

// shrink forgets the numbers that have stopped coming, so that an old incident fills no gap.
func (s *stretches) shrink() {
	s.all, s.counted = slices.DeleteFunc(s.all, func(at stretch) bool { return at.lateTo == 0 }), s.counted/2
	for i, at := range s.all {
		s.all[i] = stretch{from: at.lateFrom, to: at.lateTo, hits: at.hits / 2, id: at.id, atTop: at.atTop / 2}
	}
}

// mode is a run of stretches that no gap parts.
type mode struct {
	id int32
	// floor and ceiling are the middles of the gaps around it.
	floor, ceiling float64
	// isUnusual is set if most numbers are known to fall elsewhere, and isOutlying if that is far below.
	isUnusual, isOutlying bool
}

func (s *stretches) modeOf(value, unit float64) mode {
	from, to := extent(value, unit)
	m, first := mode{ceiling: math.Inf(1)}, s.find(from)
	if first == len(s.all) || s.all[first].from > to { // it is forgotten
		return mode{floor: value, ceiling: value + unit}
	}
	if m.id = s.all[first].id; len(s.all) == 1 {
		return m
	}
	gaps := s.partingGaps()
	last, hits := first, s.all[first].hits
	for ; first > 0 && !gaps.parts(first-1); first-- {
		m.id, hits = min(m.id, s.all[first-1].id), hits+s.all[first-1].hits
	}
	for ; last+1 < len(s.all) && !gaps.parts(last); last++ {
		m.id, hits = min(m.id, s.all[last+1].id), hits+s.all[last+1].hits
	}
	if first > 0 {
		m.floor = valueAt(s.all[first].from - s.gapAfter(first-1)/2)
	}
	if last+1 < len(s.all) {
		m.ceiling = valueAt(s.all[last].to + s.gapAfter(last)/2)
	}
	const rare = 16
	m.isUnusual = s.isEstablished() && rare*hits < gaps.hits && (gaps.usual < first || gaps.usual > last)
	m.isOutlying = s.isEstablished() && gaps.usual < first && s.gapAfter(first-1) >= outlying && 4*hits < gaps.hits
	return m
}

// gaps has a bit for each stretch that is parted from the next. usual is the stretch with the most hits.
type gaps struct {
	bits  uint16
	usual int
	hits  int32
}

func (g gaps) parts(i int) bool { return g.bits>>i&1 != 0 }

func (s *stretches) partingGaps() (g gaps) {
	// A gap must have room for expected numbers, and be a share of all that is covered, or lie above a hard edge.
	const expected, share = 24, 12
	var covered scale
	for i := range s.all {
		covered, g.hits = covered+s.all[i].to-s.all[i].from, g.hits+s.all[i].hits
		if s.all[i].hits > s.all[g.usual].hits {
			g.usual = i
		}
	}
	least := wideGap
	if g.hits >= expected {
		least = max(covered/share, covered*expected/g.hits)
	}
	var narrow uint16
	for i := range len(s.all) - 1 {
		if gap := s.gapAfter(i); gap >= wideGap {
			g.bits |= 1 << i
		} else if gap >= least || i == g.usual && gap >= near && s.all[i].atTop >= expected/2 {
			narrow |= 1 << i
		}
	}
	// Sizes of files, say, are all gaps. Then only a stretch with most of the numbers is told from the rest.
	const mostGaps = 2
	if bits.OnesCount16(narrow) <= mostGaps {
		g.bits |= narrow
	} else if 2*s.all[g.usual].hits >= g.hits {
		g.bits |= narrow & uint16(3<<g.usual>>1)
	}
	return g
}

// isEstablished is true once there is a usual range to be outside of.
func (s *stretches) isEstablished() bool { return s.counted > 16 }

// isStill is true of numbers that mostly fall where others have, and so do not drift.
func (s *stretches) isStill() bool {
	hits := int32(0)
	for i := range s.all {
		hits += s.all[i].hits
	}
	return 8*hits >= 7*s.counted
}
