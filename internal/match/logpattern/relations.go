package logpattern

import "math/bits"

// Each value is compared with the nearPairs before it that are not constant, and with a twin: one further
// back that it has equalled. None is more than farthest values back.
const nearPairs, farthest = 3, 32

// order is how one value compares with another. Those that are no numbers are only equal or unequal.
type order uint8

const (
	less order = iota
	equal
	greater
	unequal
)

var orderSigns = [...]string{" < ", " = ", " > ", " != "}

func orderOf(left, right float64, areNumbers bool) order {
	switch {
	case left == right:
		return equal
	case !areNumbers:
		return unequal
	case left < right:
		return less
	default:
		return greater
	}
}

// pair is the evidence that two places go together, as the replicas that are ready and those that
// are wanted do: some order holds far more often within an event than from one event to the next.
type pair struct {
	// differed counts the times that the two orders did, and excess how much more often each was the one
	// within the event. unequal is counted as less.
	differed int16
	excess   [unequal]int16
	// back is how many values earlier the other place is.
	back uint8
	// orders has a bit for each that has been seen.
	orders  uint8
	related bool
}

// observe is McNemar's test, at four standard deviations.
func (p *pair) observe(within, across order) {
	const halveAt = 512
	if within == across {
		return
	}
	if p.differed++; p.differed == halveAt {
		p.differed, p.excess = halveAt/2, [...]int16{p.excess[less] / 2, p.excess[equal] / 2, p.excess[greater] / 2}
	}
	p.excess[within%unequal]++
	p.excess[across%unequal]--
	excess, differed := int(p.excess[within%unequal]), int(p.differed)
	p.related = 3*excess >= differed && excess*excess >= 16*differed
}

// relation is the order of two values of an event.
type relation struct {
	left, right position
	order       order
	// isTelling is set if other events have had another order.
	isTelling bool
}

func (r relation) isSame(other relation) bool {
	return r.left == other.left && r.right == other.right && r.order == other.order
}

// relate adds to the identity how the latest value compares with those that go with it.
func (l *Learner) relate(c *column) {
	last, near := len(l.operands)-1, 0
	right, twin := &l.operands[last], &c.pairs[nearPairs]
	seeksTwin := l.learning && right.isHole && l.reading.Seen <= halveAfter/4 && twin.excess[equal] < 2
	for back := 1; back <= min(last, farthest) && (near < nearPairs || seeksTwin); back++ {
		switch {
		case !l.columns[last-back].hasAtLeast(2):
		case near < nearPairs:
			p := &c.pairs[near]
			if near++; int(p.back) != back && l.learning {
				*p = pair{back: uint8(back)}
			}
		case l.operands[last-back].hash == right.hash && int(twin.back) != back:
			*twin, seeksTwin = pair{back: uint8(back)}, false
		}
	}
	for i := range c.pairs {
		if p := &c.pairs[i]; p.back > 0 && int(p.back) <= last {
			l.compare(p, &l.operands[last-int(p.back)], right)
		}
	}
}

func (l *Learner) compare(p *pair, left, right *operand) {
	r, matters := &l.reading, left.isHole || right.isHole
	if !matters && r.Seen > youngShape || left.isOrdered != right.isOrdered {
		return
	}
	o := orderOf(left.value, right.value, left.isOrdered)
	if l.learning {
		if p.orders |= 1 << o; !p.related && left.value != left.last {
			p.observe(o, orderOf(left.last, right.value, left.isOrdered))
		}
	}
	// Equal values wait for a review, in case they turn out to go together.
	if p.related && matters || o == equal && l.learning && left.isHole && right.isHole {
		r.Identity = mix(r.Identity, uint64(p.back)<<8|uint64(o))
		r.relations = append(r.relations, relation{left.position(), right.position(), o, p.related && p.orders != 1<<o})
	}
	if p.related && p.excess[o%unequal] <= 0 && bits.OnesCount8(p.orders) == 2 {
		r.surprise = mix(r.surprise, uint64(o))
	}
}
