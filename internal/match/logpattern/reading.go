package logpattern

import (
	"slices"
	"time"
)

// position is a place in an event. Leaf numbers the event's scalars in order, and Start is an offset in a text.
type position struct{ Leaf, Start int32 }

// Hole is a part of an event that a summary leaves out.
type Hole struct {
	position
	End  int32
	Word bool
	// Measured is set if Value is the hole's number, without its sign. An address has its network there.
	Measured bool
	Value    float64
	// hash is of the text, or 0 for a time.
	hash uint64
	// The numbers that may share a range with it are from floor up to ceiling. With isExact, no other
	// text may share it. Tallies do not need these.
	isExact        bool
	floor, ceiling float64
}

// Reading is what a Learner makes of an event. It is valid until the next.
type Reading struct {
	Shape, Identity uint64
	// kind is the shape, and surprise its outcomes, outliers and rarest value. A word or value is left
	// out of both if it is common, or if its place has shown little else than new ones.
	kind, surprise uint64
	rarest         valueCount
	// Holes are in the event's order, and correspond between events with one identity.
	Holes     []Hole
	relations []relation
	// Seen counts the events of its shape.
	Seen    int64
	lexemes []lexeme
	group   uint64
	Trail   *Trail
	// Outlier is set if a measurement is far outside its usual range.
	Outlier bool
	// ServerError is set if the event has a 5xx where others have had only HTTP statuses.
	ServerError bool
}

// Minute returns the minute of the day that the event first states, or -1. The Reading may be nil.
func (r *Reading) Minute() int64 {
	for i := 0; r != nil && i < len(r.lexemes); i++ {
		if x := &r.lexemes[i]; x.kind == kindTime {
			for start := range len(x.text) {
				if !isDigit(at(x.text, start-1)) && at(x.text, start+2) == ':' && lexClock(x.text, start) > start {
					if clock, err := time.Parse("15:04", x.text[start:start+len("15:04")]); err == nil {
						return int64(60*clock.Hour() + clock.Minute())
					}
				}
			}
		}
	}
	return -1
}

func (r *Reading) addHole(x *lexeme) *Hole {
	r.Holes = slices.Grow(r.Holes, 1)[:len(r.Holes)+1]
	h := &r.Holes[len(r.Holes)-1]
	*h = Hole{position: x.position(), End: x.start + int32(len(x.text)), Word: x.kind == kindMark, hash: x.hash}
	return h
}
