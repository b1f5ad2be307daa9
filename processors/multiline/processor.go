package multiline

import (
	"math"
	"slices"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
	"weir/processors/internal/stored"
)

const snapshotVersion = 1

type entry = groups.Entry[openEvent]

// openEvent is a stream's event that may get more lines.
type openEvent struct {
	// The event of its first line is in first while it is borrowed from its batch, and then in packed.
	// With many streams each piece of memory is a cache miss, so it is in as few as can be.
	first  event.Event
	packed event.Packed
	joiner framing.Joiner
	// batch is that of the first line, and last the greatest time of any.
	batch, last       int64
	borrowed, touched bool
	// firstBytes is the part of charged that is for packed.
	charged, firstBytes int
}

type processor struct {
	config  *Config
	env     pipeline.Env
	fields  []event.Path
	streams streamKey
	open    groups.Table[openEvent]

	sawText bool
	scratch []byte

	// These are of the batch in hand.
	touched  []*entry
	earliest int64
}

var _ pipeline.Holder = (*processor)(nil)

// lineOf returns the zero Path for an event with no text.
func (p *processor) lineOf(e event.Event) (line string, field event.Path) {
	for _, field := range p.fields {
		if v, _ := field.Get(e.Body); v.Kind() == event.KindString {
			return v.Str(), field
		}
	}
	return "", event.Path{}
}

func (p *processor) hasText(e event.Event) bool {
	_, field := p.lineOf(e)
	return !field.IsZero()
}

// Process implements pipeline.Processor.
func (p *processor) Process(events []event.Event, out pipeline.Emitter) { p.Hold(0, events, out) }

// Hold implements pipeline.Holder.
func (p *processor) Hold(batch int64, events []event.Event, out pipeline.Emitter) int64 {
	p.earliest = batch
	for _, e := range events {
		p.add(batch, e, out)
	}
	if !p.sawText {
		var notice string
		if p.sawText = slices.ContainsFunc(events, p.hasText); !p.sawText {
			notice = "no event so far has text in " + p.fields[0].String() + ", so none was joined; set `field` to the one that holds the line"
		}
		p.env.Notice("field", notice)
	}
	for _, stream := range p.touched {
		if stream.State.touched {
			p.keep(stream)
		}
	}
	clear(p.touched)
	p.touched = p.touched[:0]
	for limits := groups.LimitsOf(p.env, p.config.MaxStreams, p.config.MaxMemory); p.open.Len() > 0 && p.open.Exceeds(limits); {
		out.Count("flushed_early")
		p.end(p.open.Oldest(), out)
	}
	return p.earliest
}

func (p *processor) add(batch int64, e event.Event, out pipeline.Emitter) {
	key := p.streams.of(e)
	stream := p.open.Find(key)
	line, field := p.lineOf(e)
	if field.IsZero() {
		if stream != nil {
			p.end(stream, out)
		}
		out.Count("no_text")
		out.Emit(e)
		return
	}
	if stream == nil {
		stream = p.open.Add(key)
		stream.State.joiner = *p.config.NewJoiner()
	}
	o := &stream.State
	finished, began := o.joiner.Add(line)
	if !began && !o.joiner.Open() { // a blank line that no event can take
		p.end(stream, out)
		out.Emit(e)
		return
	}
	if began {
		p.emit(o, finished, out)
		o.first, o.batch, o.last, o.borrowed = e, batch, e.Time, true
	}
	if o.last = max(o.last, e.Time); !o.touched {
		o.touched, p.touched = true, append(p.touched, stream)
	}
}

// keep lets an event outlive the batch.
func (p *processor) keep(stream *entry) {
	o := &stream.State
	if o.borrowed {
		o.first, o.packed, o.firstBytes = event.Event{}, event.Pack(o.first, &p.scratch), groups.Footprint(o.first)
	}
	size := o.firstBytes + o.joiner.Size()
	p.open.Charge(stream, size-o.charged)
	p.open.Touch(stream)
	o.charged, o.borrowed, o.touched = size, false, false
}

func (p *processor) end(stream *entry, out pipeline.Emitter) {
	p.emit(&stream.State, stream.State.joiner.Flush(), out)
	p.open.Remove(stream)
	stream.State.touched = false
}

// emit leaves an event of one line exactly as it came.
func (p *processor) emit(o *openEvent, text string, out pipeline.Emitter) {
	if text == "" {
		return
	}
	e := o.first
	if !o.borrowed {
		e = o.packed.Unpack(out.Arena())
	}
	if line, field := p.lineOf(e); len(text) > len(line) {
		body, _ := field.Set(out.Arena(), e.Body, event.String(text)) // the field is there
		e = e.WithBody(body)
	}
	p.earliest = min(p.earliest, o.batch)
	out.Emit(e)
}

// Release implements pipeline.Holder.
func (p *processor) Release(watermark, clock int64, out pipeline.Emitter) int64 {
	earliest := int64(math.MaxInt64)
	var silent []*entry
	for stream := range p.open.All {
		o := &stream.State
		// A time in the future must not hold an event until then.
		if o.last = min(o.last, clock); o.last <= watermark-int64(p.config.Timeout) {
			silent = append(silent, stream)
		} else {
			earliest = min(earliest, o.batch)
		}
	}
	for _, stream := range silent {
		p.end(stream, out)
	}
	return earliest
}

// Held implements pipeline.Holder.
func (p *processor) Held() int { return p.open.Len() }

// Flush implements pipeline.Windowed.
func (p *processor) Flush(_ pipeline.Span, out pipeline.Emitter) {
	for p.open.Len() > 0 {
		p.end(p.open.Oldest(), out)
	}
}

// Size implements pipeline.Stateful.
func (p *processor) Size() int { return p.open.Bytes() }

// Snapshot implements pipeline.Stateful. Keys follow from the events.
func (p *processor) Snapshot(w *event.BinaryWriter) {
	w.Int(snapshotVersion)
	w.Count(p.open.Len())
	for stream := range p.open.All {
		w.Packed(stream.State.packed)
		w.Text(stream.State.joiner.Held())
		w.Int(stream.State.last)
	}
}

// Restore implements pipeline.Stateful.
func (p *processor) Restore(r *event.BinaryReader) error {
	if err := stored.CheckVersion(r, snapshotVersion); err != nil {
		return err
	}
	for range r.Count() {
		o := openEvent{first: stored.ReadEvent(r), joiner: *p.config.NewJoiner(), borrowed: true}
		o.joiner.Restore(r.Text())
		o.last = r.Int()
		stream := p.open.Add(p.streams.of(o.first))
		stream.State = o
		p.keep(stream)
	}
	return nil
}
