package event

import (
	"encoding/binary"
	"math"
	"time"
)

// binaryVersion starts every block. The encoding is a stored format: a change to
// it needs a new version, and a reader for each older one.
//
// A block has no framing or checksum of its own. Integers are varints, and text is
// its length and then its bytes. A value is its Kind as one byte and then its data.
const binaryVersion = 1

// verbatimTag stands for KindObject before the text of a verbatim object, and the fields that
// were added to it. Such an object is stored with one copy, and is still verbatim when it is read.
const verbatimTag = 0x80

// The parts that an event's metadata has, as a set of flags before them.
const (
	metaPresent = 1 << iota
	metaAsBefore
	metaFile
	metaTopic
	metaOrigin
	metaKey
	metaHeaders
	metaSchemas
	metaFailure
	metaAsRead
)

// BinaryWriter builds a block: a sequence of events, values, numbers and texts
// that a BinaryReader gives back exactly, with their types and metadata. The zero
// BinaryWriter is ready; it is for one goroutine.
type BinaryWriter struct {
	data     []byte
	lastMeta *Meta
	lastTime int64
	// A block holds each schema once, and then refers to it by number.
	schemaNumbers map[*Schema]int
	encodedSchema map[string]int
}

// Bytes returns the block. It is valid until the next call of any other method.
func (w *BinaryWriter) Bytes() []byte {
	w.start()
	return w.data
}

// Len returns the size of the block so far.
func (w *BinaryWriter) Len() int { return len(w.data) }

// Reset starts a new block in the same memory.
func (w *BinaryWriter) Reset() { *w = BinaryWriter{data: w.data[:0]} }

func (w *BinaryWriter) start() {
	const large = 64 << 10
	if n := len(w.data); n == 0 {
		w.data = append(w.data, binaryVersion)
	} else if n >= large && cap(w.data)-n < large {
		// append would grow it by a quarter, and so copy a large block five times over.
		w.data = append(make([]byte, 0, 2*n+large), w.data...)
	}
}

// Int adds an integer.
func (w *BinaryWriter) Int(n int64) {
	w.start()
	w.data = binary.AppendVarint(w.data, n)
}

// Count adds the number of items that follow.
func (w *BinaryWriter) Count(n int) {
	w.start()
	w.data = binary.AppendUvarint(w.data, uint64(n))
}

// Bool adds a boolean.
func (w *BinaryWriter) Bool(b bool) { w.Value(Bool(b)) }

// Float adds a float, bit for bit.
func (w *BinaryWriter) Float(f float64) { w.Value(Float(f)) }

// Text adds any bytes.
func (w *BinaryWriter) Text(s string) {
	w.start()
	w.data = appendText(w.data, s)
}

// Value adds a value. A timestamp keeps its zone's name and offset.
func (w *BinaryWriter) Value(v Value) {
	w.start()
	w.data = v.appendStored(w.data)
}

// appendStored is appendBinary for a value that is not inside another.
func (v Value) appendStored(dst []byte) []byte {
	if v.Kind() == KindObject {
		if text, covered := v.verbatim(); covered > 0 {
			dst = binary.AppendUvarint(append(dst, verbatimTag), uint64(len(text)+len("}")))
			return appendBinaryFields(append(append(dst, text...), '}'), v.Fields()[covered:])
		}
	}
	return v.appendBinary(dst)
}

func appendBinaryFields(dst []byte, fields []Field) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(fields)))
	for _, f := range fields {
		dst = f.Value.appendBinary(appendText(dst, f.Name))
	}
	return dst
}

func (v Value) appendBinary(dst []byte) []byte {
	kind := v.Kind()
	dst = append(dst, byte(kind))
	switch kind {
	case KindBool:
		return append(dst, byte(v.bits))
	case KindInt:
		return binary.AppendVarint(dst, v.Int())
	case KindFloat:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float()))
	case KindNumber, KindString, KindBytes:
		return appendText(dst, v.Str())
	case KindTime:
		return appendTime(dst, v.Time())
	case KindArray:
		dst = binary.AppendUvarint(dst, uint64(v.length()))
		for _, item := range v.Items() {
			dst = item.appendBinary(dst)
		}
	case KindObject:
		return appendBinaryFields(dst, v.Fields())
	}
	return dst
}

func appendTime(dst []byte, t time.Time) []byte {
	zone, offset := t.Zone()
	dst = binary.AppendUvarint(binary.AppendVarint(dst, t.Unix()), uint64(t.Nanosecond()))
	return appendText(binary.AppendVarint(dst, int64(offset)), zone)
}

// Event adds an event with its time and metadata.
func (w *BinaryWriter) Event(e Event) {
	w.Value(e.Body)
	w.timeAndMeta(e)
}

func (w *BinaryWriter) timeAndMeta(e Event) {
	w.Int(e.Time - w.lastTime)
	w.lastTime = e.Time
	switch {
	case e.Meta == nil:
		w.Count(0)
	case e.Meta == w.lastMeta && !e.ValueAsRead(): // the reader compares with the body that came with the metadata
		w.Count(metaAsBefore)
	default:
		w.lastMeta = e.Meta
		w.meta(e)
	}
}

func (w *BinaryWriter) meta(e Event) {
	m, flags := e.Meta, metaPresent
	for flag, has := range [...]bool{m.File != "", m.Topic != "", m.Origin != nil, !m.Key.IsNull(), len(m.Headers) > 0, m.KeySchema != nil || m.ValueSchema != nil, m.Failure != nil, m.asRead() != nil} {
		if has {
			flags |= metaFile << flag
		}
	}
	w.Count(flags)
	if flags&metaFile != 0 {
		w.Text(m.File)
	}
	if flags&metaTopic != 0 {
		w.Text(m.Topic)
	}
	if o := m.Origin; o != nil {
		w.Text(o.Topic)
		w.Int(int64(o.Partition))
		w.Int(o.Offset)
		w.data = appendTime(w.data, o.Timestamp)
		w.nullableBytes(o.Key)
		w.nullableBytes(o.Value)
	}
	if flags&metaKey != 0 {
		w.Value(m.Key)
	}
	if flags&metaHeaders != 0 {
		w.headers(m.Headers)
	}
	if flags&metaSchemas != 0 {
		w.schema(m.KeySchema)
		w.schema(m.ValueSchema)
	}
	if f := m.Failure; f != nil {
		w.Text(f.Node)
		w.Text(f.Reason)
		w.Text(f.Message)
	}
	if flags&metaAsRead != 0 {
		w.asRead(e)
	}
}

func (w *BinaryWriter) headers(headers []Header) {
	w.Count(len(headers))
	for _, h := range headers {
		w.Text(h.Name)
		w.nullableBytes(h.Value)
	}
}

// asRead adds how the event compares with its Origin.
func (w *BinaryWriter) asRead(e Event) {
	m := e.Meta
	w.Int(int64(m.Origin.Partitions))
	for _, format := range [...]*Format{m.Origin.KeyFormat, m.Origin.ValueFormat} {
		if w.Bool(format != nil); format != nil {
			w.Text(format.Name)
			w.Int(format.Registry)
		}
	}
	w.Bool(m.KeyAsRead())
	w.Bool(e.ValueAsRead())
	same := m.HeadersAsRead()
	if w.Bool(same); !same {
		w.headers(m.OriginalHeaders())
	}
}

func (w *BinaryWriter) nullableBytes(b []byte) {
	if b == nil {
		w.Value(Value{})
	} else {
		w.Value(Bytes(b))
	}
}
