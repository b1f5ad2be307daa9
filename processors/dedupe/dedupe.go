package dedupe

import (
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
	"weir/processors/internal/stored"
)

const counterVersion = 1

// counter holds each first event until its window ends.
type counter struct {
	config   *Config
	env      pipeline.Env
	identity identity
	held     heldEvents
	scratch  []byte
}

func (c *counter) Process(events []event.Event, out pipeline.Emitter) {
	limits := groups.LimitsOf(c.env, c.config.MaxEvents, c.config.MaxMemory)
	for _, e := range events {
		earlier, err := groups.CountIn(e, c.config.CountField, "count_field", 0)
		if err != nil {
			out.Fail(e, "field_taken", err)
			continue
		}
		key := c.identity.fixed(e, out.Arena())
		if first := c.held.find(&key); first != nil {
			first.repeats += 1 + earlier
			out.Drop("duplicate")
			continue
		}
		c.hold(key, e, earlier)
		for c.held.len() > limits.Entries || c.held.bytes > limits.Bytes {
			out.Count("flushed_early")
			c.emitOldest(out)
		}
	}
}

// hold charges for an event as it will be once a flush unpacks them all.
func (c *counter) hold(key fixedKey, first event.Event, repeats int64) {
	c.held.push(firstEvent{event: event.Pack(first, &c.scratch), repeats: repeats, bytes: groups.Footprint(first), key: key})
}

// Flush emits the events in the order in which they came.
func (c *counter) Flush(_ pipeline.Span, out pipeline.Emitter) {
	for c.held.len() > 0 {
		c.emitOldest(out)
	}
	c.held, c.identity.key, c.scratch = heldEvents{}, nil, nil
}

func (c *counter) emitOldest(out pipeline.Emitter) {
	first := c.held.pop()
	e := first.event.Unpack(out.Arena())
	if first.repeats > 0 {
		fields := append(out.Arena().Fields(len(e.Fields())+1), e.Fields()...)
		e = e.WithFields(event.Put(fields, c.config.CountField, event.Int(first.repeats)))
	}
	out.Emit(e)
}

// Size implements pipeline.Stateful.
func (c *counter) Size() int { return c.held.bytes }

// Snapshot implements pipeline.Stateful. Keys follow from the events.
func (c *counter) Snapshot(w *event.BinaryWriter) {
	w.Int(counterVersion)
	w.Count(c.held.len())
	for first := range c.held.all {
		w.Packed(first.event)
		w.Int(first.repeats)
	}
}

// Restore implements pipeline.Stateful.
func (c *counter) Restore(r *event.BinaryReader) error {
	if err := stored.CheckVersion(r, counterVersion); err != nil {
		return err
	}
	var arena event.Arena
	for range r.Count() {
		e := stored.ReadEventToCopy(r)
		c.hold(c.identity.fixed(e, &arena), e, r.Int())
	}
	return nil
}
