package summarize

import (
	"maps"
	"slices"

	"weir/internal/match/logpattern"
	"weir/internal/match/severity"
	"weir/pipeline/event"
)

const (
	// longestTrail is how many lines may follow a problem as a part of it.
	longestTrail = 200
	mostStreams  = 4096
	streamBytes  = 80
	// mostLevelled bounds the vote on whether a stream's lines state their levels.
	mostLevelled = 16
)

// trails finds the lines that continue a problem, such as a stack trace or PostgreSQL's DETAIL.
// They follow it in its stream, and state no routine level and no later time. Where no line states one, the
// trail ends at the first line of a shape that also comes without a problem.
type trails struct {
	streams  map[uint64]*stream
	problems int64
	// last is the stream of lastKey, which is likely to be wanted again.
	last    *stream
	lastKey uint64
}

type stream struct {
	// problem numbers the last one, and left is how many more lines may continue it.
	problem, left int64
	// levelled is positive while most of the routine lines state a level.
	levelled int64
	// shape is the problem's, and minute the one that it states, or -1.
	shape  uint64
	minute int64
}

func (t *trails) follows(s *stream, e event.Event, level severity.Level, r *logpattern.Reading) bool {
	switch {
	case level.IsProblem():
		t.problems++
		if s.problem, s.left, s.shape, s.minute = t.problems, longestTrail, 0, r.Minute(); r != nil {
			s.shape = r.Shape
		}
		return false
	case level != severity.Unknown:
		s.left, s.levelled = 0, min(s.levelled+1, mostLevelled)
		return false
	case r == nil:
		return s.left > 0
	case s.left > 0 && s.continuesWith(e, r):
		s.left--
		return true
	default:
		s.left, s.levelled, r.Trail.Independent = 0, max(s.levelled-1, -mostLevelled), true
		return false
	}
}

// statesLevels is true if a line without one is unlike a problem, whatever their shapes.
func (s *stream) statesLevels() bool { return s.levelled == mostLevelled }

func (s *stream) continuesWith(e event.Event, r *logpattern.Reading) bool {
	const day = 24 * 60
	if minute := r.Minute(); minute >= 0 && s.minute >= 0 && (minute-s.minute+day)%day > 1 && !isIndented(e) {
		return false
	}
	trail := r.Trail
	if trail.Events++; trail.Last != s.problem {
		trail.Last, trail.Problems = s.problem, trail.Problems+1
	}
	if isIndented(e) {
		return true
	}
	// A shape that is far more common than the problems it follows is no part of them.
	if r.Shape == s.shape || trail.Events > 3*trail.Problems+10 {
		return false
	}
	return s.levelled > 0 || !trail.Independent
}

func isIndented(e event.Event) bool {
	text, _ := logpattern.Message(e)
	return text != "" && (text[0] == ' ' || text[0] == '\t')
}

func (t *trails) stream(key uint64) *stream {
	if t.last == nil || key != t.lastKey {
		t.last, t.lastKey = t.obtain(key), key
	}
	return t.last
}

func (t *trails) obtain(key uint64) *stream {
	s := t.streams[key]
	if s != nil {
		return s
	}
	if len(t.streams) >= mostStreams {
		maps.DeleteFunc(t.streams, func(_ uint64, s *stream) bool { return s.left == 0 || s.problem < t.problems-mostStreams/2 })
	}
	if s = new(stream); t.streams == nil {
		t.streams = map[uint64]*stream{}
	}
	t.streams[key] = s
	return s
}

func (t *trails) size() int { return len(t.streams) * streamBytes }

func (t *trails) snapshot(w *event.BinaryWriter) {
	w.Int(t.problems)
	w.Count(len(t.streams))
	for _, key := range slices.Sorted(maps.Keys(t.streams)) {
		s := t.streams[key]
		for _, n := range []int64{int64(key), s.problem, s.left, s.levelled, int64(s.shape), s.minute} {
			w.Int(n)
		}
	}
}

func (t *trails) restore(r *event.BinaryReader) {
	*t = trails{problems: r.Int(), streams: map[uint64]*stream{}}
	for range r.Count() {
		key := uint64(r.Int())
		t.streams[key] = &stream{r.Int(), r.Int(), r.Int(), uint64(r.Int()), r.Int()}
	}
}
