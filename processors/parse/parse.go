package parse

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"weir/internal/format/timestamp"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/eventtime"
	"weir/processors/internal/overlay"
	"weir/processors/parse/internal/useragent"
)

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(env pipeline.Env) (pipeline.Processor, error) {
	p := &parser{Config: *c, invalid: "invalid_" + c.Format}
	defaultField := event.MessageField
	var processor pipeline.Processor = p
	switch c.Format {
	case formatJSON:
		p.read = ofText(new(event.Decoder).Decode)
	case formatLogfmt, formatKeyValue:
		reader := newPairReader(c)
		p.read, p.lender = ofText(reader.read), reader
	case formatCSV:
		reader := newCSVReader(&p.Config, env)
		if p.read = ofText(reader.read); c.followsHeaders() {
			processor = csvParser{p, reader}
		}
	case formatXML:
		p.read = ofText(readXML)
	case formatCEF:
		p.read = ofText((&cefReader{pairs{repeated: c.RepeatedKeys}}).read)
	case formatSyslog:
		p.read = ofText((&syslogReader{timestamps: &p.Timestamps}).read)
	case formatURL:
		p.read = ofText((&queryReader{pairs{repeated: c.RepeatedKeys}}).readURL)
	case formatQuery, formatForm:
		p.read = ofText((&queryReader{pairs{repeated: c.RepeatedKeys}}).read)
	case formatUserAgent:
		agents, err := useragent.NewReader()
		if err != nil {
			return nil, err
		}
		p.read = ofText(func(_ *event.Arena, text string) (event.Value, error) { return agents.Read(text), nil })
	default:
		p.read, defaultField = p.readTimestamp, "timestamp"
	}
	if p.Field.IsZero() {
		p.Field = event.PathOf(defaultField)
	}
	if p.Target.IsZero() && c.Format == formatTimestamp {
		p.Target = p.Field
	}
	return processor, nil
}

type readFunc func(*event.Arena, event.Value) (event.Value, error)

type parser struct {
	Config
	read    readFunc
	invalid string // the reason for a field that read refuses
	// lender is set if what read returns is only lent, since it is usually copied into the event.
	lender *pairReader
}

func ofText(read func(*event.Arena, string) (event.Value, error)) readFunc {
	return func(arena *event.Arena, v event.Value) (event.Value, error) {
		if v.Kind() != event.KindString && v.Kind() != event.KindBytes {
			return v, fmt.Errorf("expected text, found a value of type %s", v.Kind())
		}
		return read(arena, strings.TrimPrefix(v.Str(), "\ufeff"))
	}
}

func (p *parser) readTimestamp(_ *event.Arena, v event.Value) (event.Value, error) {
	t, err := p.Timestamps.Read(v)
	return event.Time(t), err
}

func (p *parser) Process(events []event.Event, out pipeline.Emitter) {
	if p.lender != nil {
		defer p.lender.release()
	}
	for _, e := range events {
		if p.Conditional.Skips(&e, out) {
			continue
		}
		if parsed, reason, err := p.parse(out.Arena(), e); err == nil {
			out.Emit(parsed)
		} else if why, ok := errors.AsType[noRow](err); ok {
			out.Drop(string(why))
		} else if !p.Conditional.Settles(e, out) {
			out.Fail(e, reason, fmt.Errorf("field %s: %w", p.Field, err))
		}
	}
}

var errMissing = errors.New("it is missing or null")

func (p *parser) parse(arena *event.Arena, e event.Event) (_ event.Event, reason string, err error) {
	source, _ := p.Field.Read(e)
	if source.IsNull() {
		return e, "missing_field", errMissing
	}
	// Unlike the clock, this gives a date with no year the same year in a replay.
	p.Timestamps.Reference = time.Unix(0, e.Time)
	parsed, err := p.read(arena, source)
	if errors.Is(err, timestamp.ErrAmbiguous) {
		return e, "ambiguous_timestamp", err
	} else if err != nil {
		return e, p.invalid, err
	}
	if p.EventTime {
		if e.Time, err = eventtime.Of(parsed.Time()); err != nil {
			return e, "time_out_of_range", err
		}
	}
	e.Body, reason, err = p.place(arena, e.Body, parsed)
	return e, reason, err
}

func (p *parser) place(arena *event.Arena, body, parsed event.Value) (_ event.Value, reason string, err error) {
	if p.DropSource {
		body = p.Field.Remove(arena, body)
	}
	if p.lender != nil && (!p.Target.IsZero() || len(body.Fields()) == 0) {
		parsed = event.Object(append(arena.Fields(len(parsed.Fields())), parsed.Fields()...))
	}
	switch {
	case !p.Target.IsZero():
		body, err = p.Target.Set(arena, body, parsed)
		return body, "bad_target", err
	case parsed.Kind() != event.KindObject:
		return body, "not_an_object", fmt.Errorf("a JSON %s has no fields to join the event; set `target` to hold it", parsed.Kind())
	case len(body.Fields()) == 0:
		return parsed, "", nil
	default:
		return event.Object(overlay.Fields(arena, body.Fields(), parsed.Fields())), "", nil
	}
}
