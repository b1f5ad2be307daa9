package logpattern

import (
	"math/bits"
	"strconv"
	"strings"

	"weir/pipeline/event"
)

// pairsCompared is how many of the values before it each value is compared with.
const pairsCompared = 4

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
	r, last := &l.reading, len(l.operands)-1
	right := &l.operands[last]
	for i := range min(last, pairsCompared) {
		left, p := &l.operands[last-1-i], &c.pairs[i]
		matters := left.isHole || right.isHole
		if !matters && r.Seen > youngShape || left.isOrdered != right.isOrdered {
			continue
		}
		areNumbers := left.isOrdered && right.isOrdered
		o := orderOf(left.value, right.value, areNumbers)
		if l.learning {
			if p.orders |= 1 << o; !p.related && left.value != left.last {
				p.observe(o, orderOf(left.last, right.value, areNumbers))
			}
		}
		if !matters {
			continue
		}
		// Equal values wait for a review, in case they turn out to go together.
		if p.related || o == equal && l.learning && left.isHole && right.isHole {
			r.Identity = mix(r.Identity, uint64(i)<<8|uint64(o))
			r.relations = append(r.relations, relation{left.position(), right.position(), o, p.related && p.orders != 1<<o})
		}
		if p.related && p.excess[o%unequal] <= 0 && bits.OnesCount8(p.orders) == 2 {
			r.surprise = mix(r.surprise, uint64(o))
		}
	}
}

// statedRelation is a relation as a summary states it.
type statedRelation struct {
	left, right reference
	order       order
}

// reference is a field, or the placeholder of that number in its text.
type reference struct {
	path        event.Path
	placeholder int
}

func parseRelation(text string) (_ statedRelation, ok bool) {
	for o, sign := range orderSigns {
		if before, after, found := strings.Cut(text, sign); found {
			left, leftOK := parseReference(before)
			right, rightOK := parseReference(after)
			return statedRelation{left, right, order(o)}, leftOK && rightOK
		}
	}
	return statedRelation{}, false
}

func parseReference(text string) (_ reference, ok bool) {
	field, number, _ := strings.Cut(text, "#")
	path, err := event.ParsePath(field)
	placeholder, _ := strconv.Atoi(number)
	return reference{path, placeholder}, err == nil
}
