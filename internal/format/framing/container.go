package framing

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"weir/pipeline"
	"weir/pipeline/event"
)

// recordRoom is what a record may take beyond max_line_size. Runtimes cut lines at 16 KiB,
// which escapes make longer.
const recordRoom = 128 << 10

// Held is what a container's stdout and stderr have left unfinished. The two share a file, so
// there may be no place in it at which neither has anything open. A Position carries it instead.
type Held [len(outputNames)]struct {
	Fragments     []byte `json:"fragments,omitzero"`
	FragmentsTime int64  `json:"fragments_time,omitzero"`
	Overlong      bool   `json:"overlong,omitzero"`
	Event         []byte `json:"event,omitzero"`
	EventTime     int64  `json:"event_time,omitzero"`
}

// containerLog turns a stream's records into events.
type containerLog struct {
	*stream
	labels  []event.Field
	attrs   event.Value
	outputs [len(outputNames)]containerOutput
	batch   Batch
}

type containerOutput struct {
	fragments     []byte
	fragmentsTime int64
	// overlong is set in the middle of a line that is leaving in pieces.
	overlong  bool
	joiner    *Joiner // nil without multiline
	eventTime int64
}

func newContainerLog(s *stream, wantedLabels []string) *containerLog {
	c := &containerLog{stream: s}
	if s.meta != nil {
		c.labels = labelsOf(s.meta.File, wantedLabels)
	}
	c.restore(nil)
	return c
}

func (c *containerLog) hasOpenEvent() bool {
	return slices.ContainsFunc(c.outputs[:], func(o containerOutput) bool { return o.joiner != nil && o.joiner.Open() })
}

// held returns nil if nothing is unfinished.
func (c *containerLog) held() (held *Held) {
	for i, o := range c.outputs {
		open := o.joiner != nil && o.joiner.Open()
		if !open && len(o.fragments) == 0 && !o.overlong {
			continue
		}
		if held == nil {
			held = &Held{}
		}
		h := &held[i]
		if h.Fragments, h.FragmentsTime, h.Overlong = bytes.Clone(o.fragments), o.fragmentsTime, o.overlong; open {
			h.Event, h.EventTime = []byte(o.joiner.Held()), o.eventTime
		}
	}
	return held
}

func (c *containerLog) restore(held *Held) {
	if held == nil {
		held = &Held{}
	}
	for i, h := range held {
		o := &c.outputs[i]
		*o = containerOutput{fragments: bytes.Clone(h.Fragments), fragmentsTime: h.FragmentsTime, overlong: h.Overlong, eventTime: h.EventTime}
		if c.multiline != nil {
			o.joiner = c.multiline.NewJoiner()
			o.joiner.Restore(string(h.Event))
		} else if len(h.Event) > 0 { // the setting has been removed since
			c.addEvent(i, event.Value{}, string(h.Event), h.EventTime)
		}
	}
}

func (c *containerLog) position() Position {
	return Position{Offset: c.offset, Line: c.line, LineEnd: c.lineEnd, Overlong: c.overlong, Held: c.held()}
}

// read takes the whole records of what is pending. With end, it waits for no more lines, and
// without more, for no more fragments either.
func (c *containerLog) read(more, end bool) {
	text, longest := c.withLineFeeds(string(c.pending), more), c.maxLine+recordRoom // the events point into this copy
	rest := text
	for rest != "" {
		line, after, whole := strings.Cut(rest, "\n")
		if len(line) > longest {
			line = wholeRunes(line, longest)
			after, whole = rest[len(line):], false
		} else if !whole && more {
			break
		}
		if cut := !whole && after != ""; cut || c.overlong {
			c.overlong = cut
			c.fail(line, c.tooLong(0, "the line"))
		} else if line = strings.TrimPrefix(line, byteOrderMark); !isBlank(line) {
			c.addRecord(line)
		}
		if whole {
			c.line++
		}
		c.offset, rest = c.offset+int64(len(rest)-len(after)), after
		if len(c.batch.Events)+len(c.batch.Failed) >= pipeline.BatchEvents || c.fields.Used() >= pipeline.BatchBytes {
			c.send()
		}
	}
	for i := range c.outputs {
		if o := &c.outputs[i]; !more && len(o.fragments) > 0 {
			c.addFragment(record{output: i})
		}
		if end {
			c.endEvent(i)
		}
	}
	c.report(text[:len(text)-len(rest)])
	c.pending = c.pending[:copy(c.pending, c.pending[len(text)-len(rest):])]
	c.left = len(rest)
	c.send()
}

func (c *containerLog) addRecord(line string) {
	r, err := parseRecord(strings.TrimSuffix(line, "\r"), &c.json, &c.fields)
	if err != nil {
		c.fail(line, &Fault{Reason: InvalidRecord, Message: err.Error()})
		return
	}
	if !event.Equal(r.attrs, c.attrs) {
		c.attrs = r.attrs.Clone()
	}
	if o := &c.outputs[r.output]; r.partial || len(o.fragments) > 0 || o.overlong || len(r.text) > c.maxLine {
		c.addFragment(r)
	} else {
		c.addLine(r)
	}
}

func (c *containerLog) addFragment(r record) {
	o := &c.outputs[r.output]
	if len(o.fragments) == 0 {
		o.fragmentsTime = r.time
	}
	for o.fragments = append(o.fragments, r.text...); len(o.fragments) > c.maxLine; {
		piece := wholeRunes(event.Freeze(o.fragments), c.maxLine)
		o.fragments, o.overlong = o.fragments[len(piece):], true
		c.fail(piece, c.tooLong(0, "the line"))
	}
	if r.partial {
		return
	}
	if r.text, r.time = event.Freeze(o.fragments), o.fragmentsTime; !o.overlong {
		c.addLine(r)
	} else if r.text != "" {
		c.fail(r.text, c.tooLong(0, "the line"))
	}
	o.fragments, o.fragmentsTime, o.overlong = nil, 0, false
}

func (c *containerLog) addLine(r record) {
	o, line := &c.outputs[r.output], strings.TrimSuffix(r.text, "\r")
	first := event.SkipSpace(line, 0)
	if first < len(line) && (c.decoding == JSON || c.decoding == Auto && line[first] == '{' && (o.joiner == nil || o.joiner.begins(line))) {
		object, err := c.json.Decode(&c.fields, line)
		syntax, _ := errors.AsType[*event.SyntaxError](err)
		switch {
		case err == nil && object.Kind() == event.KindObject:
			c.endEvent(r.output)
			c.addEvent(r.output, object, line, r.time)
			return
		case syntax != nil && syntax.Limit:
			c.fail(line, limitFault(syntax))
			return
		case c.decoding == JSON:
			c.fail(line, &Fault{Reason: InvalidJSON, Message: "the container's line is not a JSON object; set decoding: auto to keep such lines as text"})
			return
		}
	}
	if o.joiner == nil {
		if first < len(line) {
			c.addEvent(r.output, event.Value{}, line, r.time)
		}
	} else if finished, began := o.joiner.Add(line); began {
		if finished != "" {
			c.addEvent(r.output, event.Value{}, finished, o.eventTime)
		}
		o.eventTime = r.time
	}
}

func (c *containerLog) endEvent(output int) {
	if o := &c.outputs[output]; o.joiner != nil {
		if text := o.joiner.Flush(); text != "" {
			c.addEvent(output, event.Value{}, text, o.eventTime)
		}
	}
}

// addEvent takes the object that text holds or, if that is null, text as the message.
func (c *containerLog) addEvent(output int, object event.Value, text string, time int64) {
	fields := c.fields.Fields(max(len(object.Fields()), 1) + 2 + len(c.labels))
	if object.IsNull() {
		fields = append(fields, event.Field{Name: event.MessageField, Value: event.String(text)})
	}
	fields = append(fields, object.Fields()...)
	own := len(fields)
	fields = append(append(fields, event.Field{Name: "stream", Value: event.String(outputNames[output])}), c.labels...)
	if !c.attrs.IsNull() {
		fields = append(fields, event.Field{Name: "attrs", Value: c.attrs})
	}
	// A program must not pass for another container, nor lose a field to this one's name.
	for i := range object.Fields() {
		if name := fields[i].Name; hasField(fields[own:], name) {
			for hasField(fields, name) {
				name = "log_" + name
			}
			fields[i].Name = name
		}
	}
	if c.batch.Events == nil {
		c.batch.Events = make([]event.Event, 0, min(len(c.pending)/64+1, pipeline.BatchEvents))
	}
	c.batch.Events = append(c.batch.Events, event.Event{Body: event.Object(fields), Meta: c.meta, Time: time})
	c.batch.Bytes += len(text)
}

func hasField(fields []event.Field, name string) bool {
	return slices.ContainsFunc(fields, func(f event.Field) bool { return f.Name == name })
}

func (c *containerLog) fail(text string, fault *Fault) {
	e := c.fields.Text(text)
	e.Meta, fault.Line, fault.Column = c.meta, c.line+1, 1
	c.batch.Failed, c.batch.Bytes = append(c.batch.Failed, Failure{e, fault}), c.batch.Bytes+len(text)
}

func (c *containerLog) send() {
	batch := c.batch
	batch.Decoded, c.batch = c.fields.Used(), Batch{}
	if c.fields.Reset(); len(batch.Events)+len(batch.Failed) > 0 {
		batch.Position = c.position()
		c.emit(batch)
	}
}
