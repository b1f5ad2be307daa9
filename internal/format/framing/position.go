package framing

import "strings"

// Position is where to carry on reading: a place at which no event was open, the framer's
// state there, and how much after it has been emitted. It is stored in checkpoints.
type Position struct {
	// Offset counts the bytes of text, after decompression and conversion to UTF-8.
	Offset int64 `json:"offset"`
	Line   int   `json:"line,omitzero"`
	Column int   `json:"column,omitzero"`

	Array      arrayState `json:"array,omitzero"`
	SawText    bool       `json:"saw_text,omitzero"`
	Overlong   bool       `json:"overlong,omitzero"`
	FailedJSON int        `json:"failed_json,omitzero"`
	LineEnd    byte       `json:"line_end,omitzero"`

	Held *Held `json:"held,omitzero"`

	// Skip is valid only under the settings that it was counted with.
	Skip Counts `json:"skip,omitzero"`
}

// Counts are numbers of events and of failures.
type Counts struct {
	Events int `json:"events,omitzero"`
	Failed int `json:"failed,omitzero"`
}

// boundary is the last place in the present piece of text from which a new framer would
// give the same events.
type boundary struct {
	found             bool
	at, failedJSONEnd int
	array             arrayState
	sawText, overlong bool
	// before counts what the framer then held.
	before Counts
}

func (f *framer) noteBoundary(at int) {
	b := &f.boundary // a literal would be built aside and copied, which stalls on every line
	b.found, b.at, b.failedJSONEnd, b.array, b.sawText, b.overlong = true, at, f.failedJSONEnd, f.array, f.sawText, f.overlong
	b.before.Events, b.before.Failed = f.events, len(f.failures)
}

// progress turns a stream's boundaries into positions. Its Counts start where the read did.
type progress struct {
	// offset is that of the piece being framed.
	offset int64
	// taken has left the framer, and the first skip of that was emitted by an earlier read.
	taken, skip Counts
	// passed is a boundary with nothing left before it, and next the latest.
	passed, next resumePoint
}

type resumePoint struct {
	Position
	before Counts
}

func (s *stream) startAt(p Position) {
	s.line, s.column, s.lineEnd = p.Line, p.Column, p.LineEnd
	s.array, s.sawText, s.overlong, s.failedJSONEnd = p.Array, p.SawText, p.Overlong, p.FailedJSON
	s.progress = progress{offset: p.Offset, skip: p.Skip, passed: resumePoint{Position: p}, next: resumePoint{Position: p}}
	if s.container != nil {
		s.container.restore(p.Held)
	}
}

// advancePast follows forget, for the text that was used.
func (s *stream) advancePast(used string) {
	if b := s.boundary; b.found {
		lines := strings.Count(used[b.at:], "\n")
		s.next.Position = Position{
			Offset: s.offset + int64(b.at), Line: s.line - lines, LineEnd: s.lineEnd,
			Array: b.array, SawText: b.sawText, Overlong: b.overlong, FailedJSON: max(b.failedJSONEnd-b.at, 0),
		}
		if lines == 0 {
			s.next.Column = s.column - len(used[b.at:])
		}
		s.next.before = Counts{s.taken.Events + b.before.Events, s.taken.Failed + b.before.Failed}
	}
	s.offset, s.boundary = s.offset+int64(len(used)), boundary{}
}

// position returns the place after all that has been taken.
func (p *progress) position() Position {
	if p.next.before.Events <= p.taken.Events && p.next.before.Failed <= p.taken.Failed {
		p.passed = p.next
	}
	at := p.passed.Position
	at.Skip = Counts{max(p.taken.Events, p.skip.Events) - p.passed.before.Events, max(p.taken.Failed, p.skip.Failed) - p.passed.before.Failed}
	return at
}

// emitNew leaves out what an earlier read has emitted.
func (s *stream) emitNew(batch Batch) {
	events, failed := len(batch.Events), len(batch.Failed)
	batch.Events = batch.Events[min(max(s.skip.Events-s.taken.Events, 0), events):]
	batch.Failed = batch.Failed[min(max(s.skip.Failed-s.taken.Failed, 0), failed):]
	s.taken = Counts{s.taken.Events + events, s.taken.Failed + failed}
	if batch.Position = s.position(); len(batch.Events)+len(batch.Failed) > 0 {
		s.emit(batch)
	}
}
