package logpattern

import "time"

// A kind's first event passes whole, or many if a measurement is far out.
const wholeFirst, wholeOutliers = 1, 20

// streak is the events of one kind since it was last rare.
type streak struct {
	last   int64 // event time
	events int64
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
