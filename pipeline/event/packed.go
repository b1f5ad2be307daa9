package event

// Packed is a copy of an event for a processor that holds many. Its body is one piece of
// memory with no pointers, which the collector need not read.
type Packed struct {
	body string
	// meta compares with a null body as the event's did with its own.
	meta *Meta
	time int64
}

// Pack copies an event. It may grow scratch, which the result does not point into.
func Pack(e Event, scratch *[]byte) Packed {
	*scratch = e.Body.appendStored((*scratch)[:0])
	p := Packed{string(*scratch), e.Meta, e.Time}
	// A clone would share all the rest.
	if m := e.Meta; m != nil && (m.Origin != nil || !m.Key.IsNull() || m.Headers != nil) {
		p.meta = m.Clone()
	}
	if e.ValueAsRead() {
		p.meta.Origin.valueChanged = false
	}
	return p
}

func (p Packed) withoutBody() Event { return Event{Meta: p.meta, Time: p.time} }

// Unpack returns the event, which points into p and the arena.
func (p Packed) Unpack(arena *Arena) Event {
	r := BinaryReader{rest: p.body, unclaimed: len(p.body), arena: arena}
	e := Event{Body: r.Value(), Meta: p.meta, Time: p.time}
	if p.withoutBody().ValueAsRead() {
		e.Meta = p.meta.Clone()
		e.Meta.Origin.body, e.Meta.Origin.valueChanged = e.Body, false
	}
	return e
}

// Packed adds what Event would for the unpacked event.
func (w *BinaryWriter) Packed(p Packed) {
	w.start()
	w.data = append(w.data, p.body...)
	w.timeAndMeta(p.withoutBody())
}
