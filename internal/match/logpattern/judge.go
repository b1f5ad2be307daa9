package logpattern

import (
	"cmp"
	"slices"
)

func newShape(lexemes []lexeme) *shape {
	values := 0
	for i := range lexemes {
		if lexemes[i].kind >= kindInteger {
			values++
		}
	}
	s := &shape{columns: make([]column, 0, values)}
	for i := range lexemes {
		if lexemes[i].kind >= kindInteger {
			s.columns = append(s.columns, column{place: place{flags: surroundings(lexemes, i)}})
		}
	}
	return s
}

// surroundings returns the flags that the words around a value give its place.
func surroundings(lexemes []lexeme, i int) uint8 {
	if i+1 < len(lexemes) && lexemes[i+1].marks == 0 && !lexemes[i+1].isKey && units[lexemes[i+1].hash] {
		if timeUnits[lexemes[i+1].hash] {
			return hasUnit | isDuration
		}
		return hasUnit
	}
	for first := i; i > 0; i-- {
		before, x := &lexemes[i-1], &lexemes[i]
		if i == first && before.kind == kindWord && introducesOutcome(before.text) && skipDigits(x.text, 0) < 10 {
			return namedOutcome
		}
		gap := x.start - before.start - int32(len(before.text))
		if before.fixed || gap > 1 || gap == 1 && x.marks != withMark(0, '-') && x.marks != withMark(0, '_') && x.marks != withMark(0, '[') {
			break
		}
		// After capitals, as in ORA-00600, it is a code.
		if before.kind == kindWord {
			if last := at(before.text, len(before.text)-1); last >= 'a' && !introducesOutcome(before.text) && !soundsLikeFailure(before.text) {
				return suffix
			}
			break
		}
	}
	return 0
}

// operand is a value of the event that is being judged.
type operand struct {
	*lexeme
	// value is a hash unless isNumber. last is the one that the place had before.
	value, unit, last float64
	isNumber, isHole  bool
	// isOrdered is set for a number of a place that has little else.
	isOrdered bool
}

func (o *operand) set(x *lexeme) {
	o.lexeme = x
	if o.value, o.unit, o.isNumber = x.number(); !o.isNumber {
		o.value = float64(x.hash >> 11)
	}
}

// judge makes each value either a hole or a part of the identity.
func (l *Learner) judge(s *shape, key, kind uint64, lexemes []lexeme, group uint64) bool {
	r := &l.reading
	*r = Reading{Shape: key, Identity: key, kind: kind, Trail: &s.Trail, Seen: s.seen, Holes: r.Holes[:0], relations: r.relations[:0], lexemes: lexemes, group: group}
	l.columns, l.operands = s.columns, slices.Grow(l.operands[:0], len(s.columns))
	prefix, young := group, s.seen <= youngShape
	for i := range lexemes {
		x, n := &lexemes[i], len(l.operands)
		if young {
			prefix = mix(prefix+x.marks, x.masked())
		}
		switch {
		case x.kind == kindWord:
		case x.kind < kindInteger:
			if r.addHole(x).isExact = x.isStranger; x.isStranger {
				r.Identity, r.surprise = mix(r.Identity+uint64(i), x.hash), mix(r.surprise, x.hash)
			}
		case n == len(s.columns): // two shapes have one hash
			return false
		default:
			l.operands = l.operands[:n+1]
			c, o := &s.columns[n], &l.operands[n]
			if !young && c.isConstant(x) { // it has nothing more to teach
				*o = operand{lexeme: x, value: c.last, last: c.last, isNumber: x.kind <= kindDecimal, isOrdered: x.kind <= kindDecimal}
				r.fix(c, o, c.seen)
			} else {
				o.set(x)
				o.last = c.last
				count, varies, isSettled := l.weigh(&c.place, o), false, false
				if young {
					varies, isSettled = l.borrow(&c.place, o, prefix, lexemes, i)
				}
				l.judgeValue(c, o, i, count, varies || c.varies(x, !l.learning && !isSettled))
				l.relate(c)
			}
		}
	}
	r.surprise += uint64(r.rarest.hash)
	return true
}

func (r *Reading) addHole(x *lexeme) *Hole {
	r.Holes = slices.Grow(r.Holes, 1)[:len(r.Holes)+1]
	h := &r.Holes[len(r.Holes)-1]
	*h = Hole{position: x.position(), End: x.start + int32(len(x.text)), Word: x.kind == kindMark, hash: x.hash}
	return h
}

func (x *lexeme) position() position { return position{x.leaf, x.start} }

// weigh returns how often a place has had a value.
func (l *Learner) weigh(p *place, x *operand) int32 {
	if l.learning {
		return p.observe(x)
	}
	return p.countOf(x.hash)
}

func (l *Learner) judgeValue(c *column, x *operand, i int, count int32, varies bool) {
	r := &l.reading
	x.isOrdered = x.isNumber && c.isNumeric()
	isMeasured := x.isOrdered && c.flags&suffix == 0
	if l.learning && isMeasured {
		if c.stretches.counted == shrinkAfter {
			c.sizes.age()
			c.stretches.shrink()
		}
		c.sizes.observe(x.value, powerOf(max(x.value, x.unit)))
		c.stretches.observe(x.value, x.unit)
	} else if l.learning && c.overflowed {
		if c.repeats == nil {
			c.repeats = new(repeats)
		}
		c.repeats.observe(x.hash)
	}
	// A short code where identifiers are usual is no identifier.
	if x.isHole = varies && !c.setsApart(x.lexeme, count) && !c.repeats.standsOut(x.hash) && (!x.isNumber || c.isNumeric() || len(x.text) >= 4); x.isHole {
		if hole := r.addHole(x.lexeme); isMeasured && (!x.isLong() || c.stretches.isEstablished()) {
			l.measure(hole, c, x, i)
		} else {
			hole.Value = x.network()
			r.classify(c, x)
		}
	} else {
		r.fix(c, x, count)
	}
}

// fix makes a value a part of the identity.
func (r *Reading) fix(c *column, x *operand, count int32) {
	r.Identity, r.ServerError = mix(r.Identity, x.hash), r.ServerError || c.isServerError(x.lexeme)
	const uncommon = 20
	switch {
	case c.mayBeOutcome():
		r.surprise = mix(r.surprise, x.hash)
	case c.isUnsettled() || count > 1 && uncommon*count >= c.seen:
	case r.rarest.count == 0 || count < r.rarest.count:
		r.rarest = valueCount{uint32(mix(x.hash, uint64(x.leaf))), count}
	}
}

// classify keeps a value that is no measurement from those of another form than is usual.
func (r *Reading) classify(c *column, x *operand) {
	form, usual := x.form(), c.forms.winner
	class := uint64(usual) << 2
	if c.isNumeric() && !x.isNumber {
		class++
	}
	if !x.isOrdered && usual != 0 && c.flags&suffix == 0 && (form > usual+1 || form < usual-1) {
		class, r.surprise = class+2, mix(r.surprise, uint64(x.leaf))
	}
	r.Identity = mix(r.Identity, class)
}

// form is near that of like values: an identifier's length, or an address's network.
func (x *lexeme) form() uint32 {
	if x.kind == kindAddress && len(x.text) < macLength {
		return uint32(Hash(x.text[:skipDigits(x.text, 0)]))>>8 | 1<<24
	}
	return uint32(len(x.text))
}

// network returns the first number of a dotted address, or else 0.
func (x *lexeme) network() (first float64) {
	for i := 0; x.kind == kindAddress && isDigit(x.text[i]); i++ {
		if first = 10*first + float64(x.text[i]-'0'); at(x.text, i+1) == '.' {
			return first
		}
	}
	return 0
}

// measure keeps a number from those of another size: beyond a gap, in another band, or at a limit.
func (l *Learner) measure(h *Hole, c *column, x *operand, i int) {
	r, m := &l.reading, c.stretches.modeOf(x.value, x.unit)
	h.Measured, h.Value, h.floor, h.ceiling = c.isQuantity(x), x.value, m.floor, m.ceiling
	class := uint64(m.id) << 8
	if m.isUnusual || m.isOutlying && h.Measured {
		r.Outlier, r.surprise = r.Outlier || m.isOutlying && h.Measured, mix(r.surprise+uint64(x.leaf), class)
	}
	if isCounter := c.isCounter(); c.flags&isDuration != 0 || !isCounter && c.sizes.hasUsualSize() {
		band, floor, ceiling := c.sizes.band(powerOf(max(x.value, x.unit)))
		class, h.floor, h.ceiling = mix(class, uint64(band)), max(h.floor, floor), min(h.ceiling, ceiling)
		if x.value >= c.sizes.peak && !isCounter && l.isLimit(c, x, i) {
			class, h.floor = mix(class, x.hash), x.value
		}
	}
	r.Identity = mix(r.Identity, class)
}

// isLimit reports whether the greatest number of a place is all there is room for: the whole of a
// percentage or a ratio, a number that its event also states, or one that comes far more often than others.
func (l *Learner) isLimit(c *column, x *operand, i int) bool {
	const often, around = 4, 8
	if x.value == 100 || x.value == 1 && x.unit < 1 || c.sizes.atPeak < often && l.learning && c.stretches.isStill() {
		return true // a review decides on a new peak
	}
	if c.sizes.atPeak >= often && x.value == c.sizes.peak {
		top := c.stretches.all[len(c.stretches.all)-1]
		choices, others := (x.value-valueAt(top.from+1))/x.unit, float64(top.hits-c.sizes.atPeak)
		if others < often || float64(c.sizes.atPeak)*choices >= often*max(others, choices) {
			return true
		}
	}
	for _, step := range [...]int{-1, 1} {
		lexemes, n := l.reading.lexemes, len(l.operands)-1
		for j := i + step; j >= max(i-around, 0) && j <= min(i+around, len(lexemes)-1); j += step {
			if lexemes[j].kind < kindInteger {
				continue
			}
			if n += step; lexemes[j].hash == x.hash && n < len(l.columns) && !l.columns[n].hasAtLeast(often) {
				return c.stretches.isEstablished()
			}
		}
	}
	return false
}

// isQuantity is false for numbers that only an identifier or a time would be: padded ones, and long
// ones where there are no others.
func (c *column) isQuantity(x *operand) bool {
	const long = 1e9
	if x.text[0] == '0' && isDigit(at(x.text, 1)) && at(x.text, 2) != ':' {
		return false
	}
	return x.value < long || len(c.stretches.all) > 1 && c.stretches.all[0].to < scaleOf(long)
}

// borrow reports whether a value varies in the shapes that agree with its own up to the next
// word, or that have the same name before it. So a header's thread is learnt once, for all messages.
// isSettled is set if they have shown it to be one of a fixed set.
func (l *Learner) borrow(p *place, x *operand, prefix uint64, lexemes []lexeme, i int) (varies, isSettled bool) {
	key, found := mix(prefix, uint64(i)), false
	if p.flags&suffix != 0 {
		for key = x.marks; !found; i-- {
			key, found = mix(key, lexemes[i-1].masked()), lexemes[i-1].kind == kindWord
		}
	}
	for i++; i < len(lexemes) && !found; i++ {
		key, found = mix(key+lexemes[i].marks, lexemes[i].masked()), lexemes[i].kind == kindWord
	}
	if !found {
		return false, false
	}
	prior := l.priors.lookUp(key, l.learning)
	if prior == nil {
		return false, false
	}
	prior.flags |= p.flags & (hasUnit | isDuration | namedOutcome | suffix)
	count := l.weigh(prior, x)
	p.forms.winner = cmp.Or(p.forms.winner, prior.forms.winner)
	if prior.holdsStatuses() {
		p.flags |= prior.flags & sawSuccess
	}
	// Its own values are evidence too: statuses that repeat are not identifiers.
	repeatsStatuses := p.holdsStatuses() && int(p.seen) > len(p.values)
	return prior.varies(x.lexeme, !l.learning) && !prior.setsApart(x.lexeme, count) && !repeatsStatuses, !prior.overflowed && int(prior.seen) >= 8*len(prior.values)
}
