package archive

import (
	"errors"
	"math"
	"time"

	"weir/pipeline/event"
)

// LineDecoder turns lines back into events. The zero LineDecoder is ready; it is for one goroutine.
type LineDecoder struct {
	json  event.Decoder
	arena event.Arena
}

// Decode returns an event that points into line. It has the types of JSON, and no schema.
func (d *LineDecoder) Decode(line string) (event.Event, error) {
	// A line is deeper than its event, and processors may have added to what a source let in.
	// The limit is only for the stack's sake, since others can write to the store.
	d.json.MaxDepth, d.json.MaxFields = 100_000, math.MaxInt32
	value, err := d.json.Decode(&d.arena, line)
	if err != nil {
		return event.Event{}, err
	}
	body, found := value.Get("event")
	meta := field(value, "meta")
	if !found {
		return event.Event{}, errors.New(`it has no "event"`)
	}
	e := event.Event{Body: body}
	if at := timeOf(field(meta, "time")); !at.IsZero() {
		e.Time = at.UnixNano()
	}
	if len(meta.Fields()) > 1 {
		e.Meta = decodeMeta(meta)
	}
	return e, nil
}

// Reset starts a new batch, so that its events do not pin those before them.
func (d *LineDecoder) Reset() { d.arena.Reset() }

func decodeMeta(meta event.Value) *event.Meta {
	m := &event.Meta{File: field(meta, "file").Str(), Topic: field(meta, "topic").Str(), Key: field(meta, "key")}
	if offset := field(meta, "offset"); offset.Kind() == event.KindInt {
		m.Origin = &event.Origin{Topic: m.Topic, Partition: int32(field(meta, "partition").Int()), Offset: offset.Int(), Timestamp: timeOf(field(meta, "timestamp"))}
	}
	for _, f := range field(meta, "headers").Fields() {
		header := event.Header{Name: f.Name}
		if !f.Value.IsNull() {
			header.Value = []byte(f.Value.Str())
		}
		m.Headers = append(m.Headers, header)
	}
	if failure := field(meta, "error"); !failure.IsNull() {
		m.Failure = &event.Failure{Node: field(failure, "node").Str(), Reason: field(failure, "reason").Str(), Message: field(failure, "message").Str()}
	}
	return m
}

func field(object event.Value, name string) event.Value {
	value, _ := object.Get(name)
	return value
}

func timeOf(text event.Value) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text.Str()) // zero stands for none
	return t
}
