package logpattern

import (
	"time"

	"weir/pipeline/event"
)

const (
	// A shape is young until it has had this many events. Until then it borrows evidence
	// from shapes that start alike, and its words may yet turn out to be names.
	youngShape = 48
	// What has not been seen for between one and two of these is forgotten.
	forgetAfter            = int64(12 * time.Hour)
	fewestBetweenRotations = 10_000
	// A kind's first event passes whole, or many if a measurement is far out.
	wholeFirst, wholeOutliers = 1, 20
)

// Learner finds patterns in a stream of events, in bounded memory, and judges each event by
// those before it. It keeps hashes and counts, and none of the text.
//
// An event's shape is its fields, words and punctuation. Its identity is its shape with all
// the values that are not known to be identifiers, times or measurements. Only events with
// one identity may share a summary. The zero Learner needs SetLimit.
type Learner struct {
	shapes table[shape, *shape]
	// priors holds evidence on values, and words on words and names, by what comes before them.
	priors table[place, *place]
	words  table[wordPlace, *wordPlace]
	// uses counts each word of the places that have many.
	uses    table[use, *use]
	streaks table[streak, *streak]
	// rotated is the event time of the last forgetting, and sinceRotation counts events.
	rotated, sinceRotation int64

	learning bool
	line     line
	general  []lexeme
	reading  Reading
	columns  []column
	operands []operand
	fields   []uint64
}

// shape is the events that differ only in their values, and in words that are known to vary.
type shape struct {
	columns []column
	seen    int64
	kind    uint64 // of its last event
	Trail   Trail
}

// Trail is for a caller that notes which shapes come only after a problem.
type Trail struct {
	// Last identifies the last problem that the shape followed, and Problems counts them.
	Last, Problems int64
	// Events counts the shape's events that followed one.
	Events int64
	// Independent is set once the shape is known to come without a problem.
	Independent bool
}

// streak is the events of one kind since it was last rare.
type streak struct {
	last   int64 // event time
	events int64
}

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

// SetLimit bounds the memory, forgetting at once what no longer fits.
func (l *Learner) SetLimit(bytes int) {
	// Only shapes multiply with the fields of an event, so the rest stay small.
	part := min(bytes/8, 2<<20)
	l.shapes.setLimit(bytes - 5*part)
	l.priors.setLimit(part)
	l.words.setLimit(2 * part)
	l.uses.setLimit(part)
	l.streaks.setLimit(part)
}

// Size estimates the memory in use.
func (l *Learner) Size() int {
	return l.shapes.bytes() + l.priors.bytes() + l.words.bytes() + l.uses.bytes() + l.streaks.bytes()
}

// Shapes returns how many shapes are remembered.
func (l *Learner) Shapes() int { return len(l.shapes.young) + len(l.shapes.old) }

// Read learns from an event. Events of different groups are learnt apart. It returns nil for
// an event that is too large to have a pattern.
func (l *Learner) Read(body event.Value, group uint64) *Reading {
	l.learning = true
	return l.read(body, group)
}

// Review reads an event again by all that is known now, and learns nothing.
func (l *Learner) Review(body event.Value, group uint64) *Reading {
	l.learning = false
	return l.read(body, group)
}

func (l *Learner) read(body event.Value, group uint64) *Reading {
	if !l.line.read(body, group) {
		return nil
	}
	key, lexemes := l.line.shape, l.line.lexemes
	s, kind := l.shapes.find(key), uint64(0)
	if s == nil || s.seen < youngShape {
		var changed bool
		if key, kind, changed = l.generalize(group); changed {
			s, lexemes = l.shapes.find(key), l.general
		}
	} else {
		kind = s.kind
	}
	if s == nil {
		if s = newShape(lexemes); l.learning {
			l.shapes.add(key, s)
		}
	}
	if l.learning {
		s.seen, s.kind = s.seen+1, kind
	}
	if !l.judge(s, key, kind, lexemes, group) {
		return nil
	}
	return &l.reading
}

// IsRoutine notes an event at that time, and reports whether its kind is common enough to be
// counted: it is neither new, nor the first after more than quiet of silence.
func (l *Learner) IsRoutine(r *Reading, at int64, quiet time.Duration) bool {
	l.sinceRotation++
	if elapsed := at - l.rotated; elapsed > forgetAfter || elapsed < -forgetAfter {
		l.forget(at)
	}
	events := l.extendStreak(r.kind+r.surprise, at, quiet)
	if r.Outlier {
		return events > wholeOutliers
	}
	return events > wholeFirst || !l.hasNewField(r, at, quiet)
}

func (l *Learner) extendStreak(kind uint64, at int64, quiet time.Duration) (events int64) {
	s := l.streaks.obtain(kind)
	if at-s.last > int64(quiet) {
		s.events = 0
	}
	s.last, s.events = at, s.events+1
	return s.events
}

// hasNewField is false for an event that only combines in a new way what its message has lately
// come with. Events with many fields have far too many combinations for each to be news.
func (l *Learner) hasNewField(r *Reading, at int64, quiet time.Duration) (isNew bool) {
	fields, message := l.fields[:0], -1
	for i := range r.lexemes {
		x := &r.lexemes[i]
		if i == 0 || x.leaf != r.lexemes[i-1].leaf {
			fields = append(fields, uint64(x.leaf))
		}
		if x.fixed && message < 0 && isTextField(x.text) {
			message = len(fields) - 1
		}
		fields[len(fields)-1] = mix(fields[len(fields)-1]+x.marks, x.masked())
	}
	if l.fields = fields; len(fields) <= 2 {
		return true
	}
	group := r.group
	if message >= 0 {
		group += fields[message]
	}
	for _, field := range append(fields, r.surprise) {
		isNew = l.extendStreak(mix(group, field), at, quiet) <= wholeFirst || isNew
	}
	return isNew
}

// forget also needs a number of events since the last time, so that a few with wrong dates
// cannot erase what is known.
func (l *Learner) forget(at int64) {
	if l.rotated != 0 && l.sinceRotation < fewestBetweenRotations {
		return
	}
	if l.rotated != 0 {
		l.shapes.rotate()
		l.priors.rotate()
		l.words.rotate()
		l.uses.rotate()
		l.streaks.rotate()
	}
	l.rotated, l.sinceRotation = at, 0
}
