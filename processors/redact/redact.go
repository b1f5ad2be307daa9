package redact

import (
	"slices"
	"strconv"
	"strings"

	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/selection"
	"weir/processors/redact/internal/detect"
)

type processor struct {
	*Config
	scrubber *scrubber
	scope    scope
	scratch  []byte
}

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(pipeline.Env) (pipeline.Processor, error) {
	p := &processor{Config: c, scrubber: newScrubber(c), scope: scope{selection: selection.Everything(), hashed: c.Mode == "hash"}}
	if len(c.Fields) > 0 {
		p.scope.selection = selection.Matching(c.Fields...)
	}
	if len(c.Exclude) > 0 {
		p.scope.excluded = selection.Matching(c.Exclude...)
	}
	return p, nil
}

// Process implements pipeline.Processor.
func (p *processor) Process(events []event.Event, out pipeline.Emitter) {
	p.scrubber.out = out
	for i, e := range events {
		body, _ := p.value(e.Body, p.scope)
		if p.scrubber.OpenedPublicBlock() {
			p.scrubber.ExpectCertificate(certificateAt(events[i:]))
		}
		out.Emit(event.Event{Body: body, Meta: p.meta(out.Arena(), e.Meta, body), Time: e.Time})
	}
}

// value returns v itself if nothing in it is replaced.
func (p *processor) value(v event.Value, in scope) (_ event.Value, changed bool) {
	var scrubbed []byte
	switch v.Kind() {
	case event.KindObject:
		return p.object(v, in)
	case event.KindArray:
		return p.array(v, in)
	case event.KindString, event.KindBytes, event.KindNumber:
		scrubbed = p.text(v.Str(), in)
	case event.KindInt:
		if p.mayMatter(float64(v.Int()), in) {
			p.scratch = strconv.AppendInt(p.scratch[:0], v.Int(), 10)
			scrubbed = p.text(event.Freeze(p.scratch), in)
		}
	case event.KindFloat:
		if p.mayMatter(v.Float(), in) {
			scrubbed = p.text(v.String(), in)
		}
	default:
	}
	switch {
	case scrubbed == nil:
		return v, false
	case v.Kind() == event.KindBytes:
		return event.Bytes(scrubbed), true
	default:
		return event.String(event.Freeze(scrubbed)), true
	}
}

// mayMatter rules out most numbers without printing them.
func (p *processor) mayMatter(number float64, in scope) bool {
	const leastCard = 3e12
	return max(number, -number) >= leastCard || in.name.MayBeSecret() || len(p.patterns) > 0
}

// text returns nil if there is nothing to replace.
func (p *processor) text(text string, in scope) []byte {
	if in.name.MayBeSecret() && in.name.Hides(text) {
		return p.scrubber.replaceWhole(tokenLabel, text, in.hashed)
	}
	return p.scrubber.scrub(text, in.name, in.hashed)
}

func (p *processor) array(v event.Value, in scope) (_ event.Value, changed bool) {
	items := v.Items()
	secrets := p.secretArguments(items)
	for i, item := range items {
		inner := in
		if in.isPartial() {
			if inner = in.item(i, len(items)); inner.skips(item) {
				continue
			}
		}
		item, differs := p.value(item, inner)
		if !differs && secrets != nil && secrets[i] {
			item, differs = event.String(event.Freeze(p.scrubber.replaceWhole(tokenLabel, item.Str(), in.hashed))), true
		}
		if differs {
			if !changed {
				items, changed = append(p.scrubber.out.Arena().Values(len(items)), items...), true
			}
			items[i] = item
		}
	}
	return event.Array(items), changed
}

// secretArguments reads an array such as ["login", "--password", "a"] as the line that it stands
// for, and marks the items that are secret there. It returns nil for any other array.
func (p *processor) secretArguments(items []event.Value) []bool {
	if len(items) < 2 || slices.ContainsFunc(items, func(v event.Value) bool { return v.Kind() != event.KindString }) ||
		!slices.ContainsFunc(items[:len(items)-1], func(v event.Value) bool {
			return strings.HasPrefix(v.Str(), "-") || p.scrubber.Name(v.Str()).MayBeSecret()
		}) {
		return nil
	}
	line, ends := p.scratch[:0], make([]int, len(items))
	for i, item := range items {
		line = append(append(line, item.Str()...), ' ')
		ends[i] = len(line)
	}
	p.scratch = line
	secrets := make([]bool, len(items))
	for _, found := range p.scrubber.Scan(event.Freeze(line), detect.Name{}) {
		if i, _ := slices.BinarySearch(ends, found.Start+1); found.Kind == detect.Token {
			secrets[i] = true
		}
	}
	return secrets
}

func (p *processor) object(v event.Value, in scope) (_ event.Value, changed bool) {
	fields := v.Fields()
	var label *detect.Name
	for i, f := range fields {
		inner := in
		if in.isPartial() {
			if inner = in.field(f.Name); inner.skips(f.Value) {
				continue
			}
		}
		name := p.scrubber.Name(f.Name)
		inner.name = name.Within(in.name)
		if name.IsValue() && !inner.name.IsSecret() {
			if label == nil {
				label = new(p.labelOf(v))
			}
			if label.MayBeSecret() {
				inner.name = *label
			}
		}
		value, differs := p.value(f.Value, inner)
		if !name.IsClean() || len(p.patterns) > 0 {
			// Names are hashed in either mode: two masks would be one field.
			if scrubbed := p.scrubber.scrub(f.Name, detect.Name{}, true); scrubbed != nil {
				f.Name, differs = event.Freeze(scrubbed), true
			}
		}
		if differs {
			if !changed {
				fields, changed = append(p.scrubber.out.Arena().Fields(len(fields)), fields...), true
			}
			fields[i] = event.Field{Name: f.Name, Value: value}
		}
	}
	return event.Object(fields), changed
}

// labelOf returns the name in an object such as {"name": "DB_PASSWORD", "value": "..."}.
func (p *processor) labelOf(object event.Value) detect.Name {
	for _, f := range object.Fields() {
		if f.Value.Kind() == event.KindString && p.scrubber.Name(f.Name).IsLabel() {
			if label := p.scrubber.Name(f.Value.Str()); label.MayBeSecret() {
				return label
			}
		}
	}
	return detect.Name{}
}
