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
