package framing

import (
	"strings"

	"weir/pipeline/event"
)

// assembler appends frames to a buffer, joining lines in place.
type assembler struct {
	multiline *Multiline // may be nil
	out       []byte
	events    int
	// decoded holds the values of some of the frames in out, in order.
	decoded []decodedFrame

	// The last frame takes more lines while lines is above zero.
	lines int
	start int
	// complete is set if multiline.End has come. The event still leaves only when the next begins.
	complete bool
	// Blank lines are held back, because they belong to the event only if more of it follows.
	blanks []byte
}

// decodedFrame is the value of the frame with that index, and the memory that it took.
type decodedFrame struct {
	index, bytes int
	value        event.Value
}

// begins reports whether line is the first of an event.
func (a *assembler) begins(line string) bool {
	switch {
	case a.lines == 0:
		return true
	case a.multiline.End != nil:
		return a.complete && !isBlank(line)
	default:
		return line != "" && a.multiline.Start.MatchString(line)
	}
}

// noteEnd follows each line of the open event.
func (a *assembler) noteEnd(line string, isFirst bool) {
	if m := a.multiline; m.End != nil {
		a.complete = a.complete || isFirst && !m.Start.MatchString(line) || m.End.MatchString(line)
	}
}

func (a *assembler) add(line string, begins bool) {
	switch {
	case !begins && a.fits(line):
		a.lines++
		a.noteEnd(line, false)
		if a.blanks = append(a.blanks, '\n'); isBlank(line) {
			a.blanks = append(a.blanks, line...)
			return
		}
		a.out = event.ExtendFrame(event.ExtendFrame(a.out, a.start, event.Freeze(a.blanks)), a.start, line)
		a.blanks = a.blanks[:0]
	case isBlank(line):
		a.end()
	default:
		a.append(event.TextFrame, line)
		if a.multiline != nil {
			a.lines = 1
			a.noteEnd(line, true)
		}
	}
}

func (a *assembler) fits(line string) bool {
	size := len(a.out) - a.start - event.FrameHeaderSize + len(a.blanks) + 1 + len(line)
	return a.lines < a.multiline.MaxLines && size <= int(a.multiline.MaxSize)
}

func (a *assembler) append(kind event.FrameKind, data string) {
	a.end()
	a.start, a.events = len(a.out), a.events+1
	a.out = event.AppendFrame(a.out, kind, data)
}

func (a *assembler) end() { a.lines, a.complete, a.blanks = 0, false, a.blanks[:0] }

// take gives up the frames that are complete.
func (a *assembler) take() string {
	complete := len(a.out)
	if a.lines > 0 {
		complete = a.start
	}
	if complete == 0 {
		return ""
	}
	taken := event.Freeze(a.out[:complete])
	a.out, a.start = a.out[complete:], 0 // only what lies past taken is written again
	return taken
}

func isBlank(line string) bool { return event.SkipSpace(line, 0) == len(line) }

func trimLineEnd(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// Joiner joins the records of one stream, such as a partition. It is for one goroutine.
type Joiner struct{ assembler }

// NewJoiner returns a Joiner with no event open.
func (m *Multiline) NewJoiner() *Joiner { return &Joiner{assembler{multiline: m}} }

// Add copies one record. If the record is the first of an event, began is true and
// finished is the event before it, or "". A blank record between events is skipped.
func (j *Joiner) Add(record string) (finished string, began bool) {
	line, before := trimLineEnd(record), j.events
	if j.add(line, j.begins(line)); j.events == before {
		return "", false
	}
	return j.text(), true
}

// Open reports whether an event is waiting for more records.
func (j *Joiner) Open() bool { return j.lines > 0 }

// Held returns the open event so far, with any blank lines after it, or "".
func (j *Joiner) Held() string {
	if !j.Open() {
		return ""
	}
	return string(j.out[j.start+event.FrameHeaderSize:]) + string(j.blanks)
}

// Restore opens the event that Held returned. The Joiner must have none open.
func (j *Joiner) Restore(held string) {
	lines := strings.Count(held, "\n") + 1
	text := held
	for cut := strings.LastIndexByte(text, '\n'); cut >= 0 && isBlank(text[cut:]); cut = strings.LastIndexByte(text, '\n') {
		text = text[:cut]
	}
	if text != "" {
		j.append(event.TextFrame, text)
		j.lines, j.blanks = lines, append(j.blanks, held[len(text):]...)
		for i, line := range strings.Split(held, "\n") {
			j.noteEnd(line, i == 0)
		}
	}
}

// Size estimates the memory of the open event.
func (j *Joiner) Size() int { return cap(j.out) + cap(j.blanks) }

// Flush ends the open event and returns it, or "".
func (j *Joiner) Flush() string {
	j.end()
	return j.text()
}

func (j *Joiner) text() string {
	frame := j.take()
	return frame[min(event.FrameHeaderSize, len(frame)):]
}
