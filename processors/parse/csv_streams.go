package parse

import (
	"encoding/binary"
	"math"
	"strings"

	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
	"weir/processors/internal/stored"
)

const (
	snapshotVersion = 2
	// mostStreams bounds those whose headers are remembered. The least recently read is forgotten.
	mostStreams = 10_000
)

// streamLayouts remembers the layout of each file or Kafka partition whose last header differed
// from `columns`. Any other events are one stream.
type streamLayouts struct {
	byStream groups.Table[layout]
	// from is the metadata of the event that is being read.
	from *event.Meta
	key  []byte
}

func (h *streamLayouts) stream() []byte { return h.streamOf(h.from) }

// streamOf returns a key that is valid until the next call.
func (h *streamLayouts) streamOf(m *event.Meta) []byte {
	h.key = h.key[:0]
	if m != nil && m.Origin != nil {
		h.key = binary.BigEndian.AppendUint32(append(h.key, m.Origin.Topic...), uint32(m.Origin.Partition))
	} else if m != nil {
		h.key = append(h.key, m.File...)
	}
	return h.key
}

func (h *streamLayouts) layoutOr(listed *layout) *layout {
	if h.byStream.Len() > 0 {
		if entry := h.byStream.Find(h.stream()); entry != nil {
			h.byStream.Touch(entry)
			return &entry.State
		}
	}
	return listed
}

func (h *streamLayouts) remember(found layout) {
	h.byStream.Recent(h.stream(), groups.Limits{Entries: mostStreams, Bytes: math.MaxInt}, func(*groups.Entry[layout]) {}).State = found
}

func (h *streamLayouts) forget() {
	if entry := h.byStream.Find(h.stream()); entry != nil {
		h.byStream.Remove(entry)
	}
}

// csvParser is a parser whose headers survive a restart in the middle of a file.
type csvParser struct {
	*parser
	reader *csvReader
}

func (p csvParser) Process(events []event.Event, out pipeline.Emitter) {
	for i := range events {
		p.reader.from, p.reader.top.next = events[i].Meta, events[i+1:]
		p.reader.enterStream()
		p.parser.Process(events[i:i+1], out)
	}
	p.reader.from, p.reader.top.next = nil, nil
}

// Snapshot implements pipeline.Stateful.
func (p csvParser) Snapshot(w *event.BinaryWriter) {
	w.Int(snapshotVersion)
	p.reader.byStream.Snapshot(w, func(entry *groups.Entry[layout]) {
		w.Text(entry.State.separator)
		w.Bool(entry.State.unknown)
		for _, cell := range entry.State.cells {
			w.Int(int64(cell))
		}
	})
}

// Restore implements pipeline.Stateful.
func (p csvParser) Restore(r *event.BinaryReader) error {
	if err := stored.CheckVersion(r, snapshotVersion); err != nil {
		return err
	}
	return p.reader.byStream.Restore(r, func(entry *groups.Entry[layout]) error {
		at := &entry.State
		if at.separator, at.width = strings.Clone(r.Text()), p.reader.listed.width; at.separator == "" {
			return stored.ErrMismatch
		}
		if at.unknown = r.Bool(); at.unknown {
			return nil
		}
		for range p.reader.named {
			cell := int(r.Int())
			if cell < 0 || cell >= event.DefaultMaxFields {
				return stored.ErrMismatch
			}
			at.cells, at.width = append(at.cells, cell), max(at.width, cell+1)
		}
		p.reader.noticeOrder(at)
		return nil
	})
}

// Size implements pipeline.Stateful.
func (p csvParser) Size() int {
	const cellBytes = 8
	return p.reader.byStream.Bytes() + p.reader.byStream.Len()*len(p.reader.named)*cellBytes
}
