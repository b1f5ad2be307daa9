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
