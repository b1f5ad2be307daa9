package event

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"
)

var errDamagedBlock = errors.New("the stored events are damaged")

// BinaryReader reads what a BinaryWriter wrote, by the same calls in the same order.
// After an error every call returns a zero value, so one check of Err suffices.
// What it returns points into the block. It is for one goroutine.
//
// Like the writer, it has no limit on nesting, which processors can add to without bound.
// A block must therefore be the program's own, and have passed its checksum.
type BinaryReader struct {
	rest string
	// unclaimed bounds all the counts in a block together, since each item takes a
	// byte. Damaged counts therefore cannot make it allocate out of proportion.
	unclaimed int
	err       error
	arena     *Arena
	lastMeta  *Meta
	lastTime  int64
	schemas   []*Schema
	zone      *time.Location // of the last timestamp
	// The formats of the last Origin.
	keyFormat, valueFormat *Format
	// cache lasts from block to block, so that equal schemas keep one address.
	cache *schemaCache
}

// Reset starts on a block.
func (r *BinaryReader) Reset(block string) {
	if r.arena == nil {
		r.arena = &Arena{}
	}
	r.arena.Reset()
	r.rest, r.unclaimed, r.err, r.lastMeta, r.lastTime, r.schemas = block, len(block), nil, nil, 0, nil
	if version := r.byte(); version != binaryVersion && r.err == nil {
		r.fail(fmt.Errorf("the events are stored in encoding %d, and this release reads encoding %d; run the release that wrote them", version, binaryVersion))
	}
}

// More reports whether the block has more to read.
func (r *BinaryReader) More() bool { return r.rest != "" }

// Err returns the first error since Reset.
func (r *BinaryReader) Err() error { return r.err }

func (r *BinaryReader) fail(err error) { r.rest, r.err = "", cmp.Or(r.err, err) }

func (r *BinaryReader) take(n uint64) string {
	if n > uint64(len(r.rest)) {
		r.fail(errDamagedBlock)
		return ""
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *BinaryReader) byte() byte {
	if b := r.take(1); b != "" {
		return b[0]
	}
	return 0
}

func (r *BinaryReader) uvarint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := r.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
	r.fail(errDamagedBlock)
	return 0
}

// Int reads an integer.
func (r *BinaryReader) Int() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads the number of items that follow. It is never more than the block could hold.
func (r *BinaryReader) Count() int {
	n := r.uvarint()
	if n > uint64(min(r.unclaimed, len(r.rest))) {
		r.fail(errDamagedBlock)
		return 0
	}
	r.unclaimed -= int(n)
	return int(n)
}

// Bool reads a boolean.
func (r *BinaryReader) Bool() bool { return r.Value().Bool() }

// Float reads a float.
func (r *BinaryReader) Float() float64 { return r.Value().Float() }

// Text reads a text.
func (r *BinaryReader) Text() string { return r.take(r.uvarint()) }

// Value reads a value.
func (r *BinaryReader) Value() Value {
	if r.rest == "" || r.rest[0] != verbatimTag {
		return r.inner()
	}
	r.byte()
	v, ok := decodeAgain(r.arena, r.Text())
	if !ok {
		r.fail(errDamagedBlock)
		return Value{}
	}
	if n := r.Count(); n > 0 {
		return v.WithFields(r.fields(append(r.arena.Fields(len(v.Fields())+n), v.Fields()...), n))
	}
	return v
}

// inner reads what appendBinary wrote.
func (r *BinaryReader) inner() Value {
	switch kind := Kind(r.byte()); kind {
	case KindString, KindBytes:
		text := r.Text()
		return reference(kind, unsafe.Pointer(unsafe.StringData(text)), len(text))
	case KindNull:
		return Value{}
	case KindBool:
		return Bool(r.byte() != 0)
	case KindInt:
		return Int(r.Int())
	case KindFloat:
		var bits uint64
		for i, b := range []byte(r.take(8)) {
			bits |= uint64(b) << (8 * i)
		}
		return Float(math.Float64frombits(bits))
	case KindNumber:
		// Its text goes into JSON as it is.
		text := r.Text()
		if _, ok := ParseNumber(text); ok {
			return Number(text)
		}
	case KindTime:
		return Time(r.time())
	case KindArray:
		n := r.Count()
		items := r.arena.Values(n)
		for range n {
			items = append(items, r.inner())
		}
		return Array(items)
	case KindObject:
		n := r.Count()
		return Object(r.fields(r.arena.Fields(n), n))
	}
	r.fail(errDamagedBlock)
	return Value{}
}

func (r *BinaryReader) fields(dst []Field, n int) []Field {
	for range n {
		name := r.Text()
		dst = append(dst, Field{name, r.inner()})
	}
	return dst
}

// decodeAgain reads an object that has passed its source's limits.
func decodeAgain(arena *Arena, text string) (Value, bool) {
	d := Decoder{MaxDepth: math.MaxInt32, MaxFields: math.MaxInt32}
	v, err := d.Decode(arena, text)
	return v, err == nil && v.Kind() == KindObject
}

func (r *BinaryReader) time() time.Time {
	seconds, nanoseconds, offset, zone := r.Int(), r.uvarint(), int(r.Int()), r.Text()
	t := time.Unix(seconds, int64(nanoseconds%1e9))
	if zone == "UTC" && offset == 0 {
		return t.UTC()
	}
	if r.zone != nil {
		if lastZone, lastOffset := t.In(r.zone).Zone(); lastZone == zone && lastOffset == offset {
			return t.In(r.zone)
		}
	}
	r.zone = time.FixedZone(string([]byte(zone)), offset)
	return t.In(r.zone)
}

// Event reads an event.
func (r *BinaryReader) Event() Event {
	e := Event{Body: r.Value(), Time: r.lastTime + r.Int()}
	r.lastTime = e.Time
	switch flags := r.uvarint(); {
	case flags == 0:
	case flags == metaAsBefore:
		e.Meta = r.lastMeta
	case flags&(metaPresent|metaAsBefore) == metaPresent && flags < metaAsRead<<1:
		r.lastMeta = r.meta(flags)
		if e.Meta = r.lastMeta; flags&metaAsRead != 0 {
			r.asRead(e)
		}
	default:
		r.fail(errDamagedBlock)
	}
	return e
}

func (r *BinaryReader) meta(flags uint64) *Meta {
	m := &Meta{}
	if flags&metaFile != 0 {
		m.File = r.Text()
	}
	if flags&metaTopic != 0 {
		m.Topic = r.Text()
	}
	if flags&metaOrigin != 0 {
		m.Origin = &Origin{Topic: r.Text(), Partition: int32(r.Int()), Offset: r.Int(), Timestamp: r.time(), Key: r.nullableBytes(), Value: r.nullableBytes()}
	}
	if flags&metaKey != 0 {
		m.Key = r.Value()
	}
	if flags&metaHeaders != 0 {
		m.Headers = r.headers()
	}
	if flags&metaSchemas != 0 {
		m.KeySchema, m.ValueSchema = r.schema(), r.schema()
	}
	if flags&metaFailure != 0 {
		m.Failure = &Failure{Node: r.Text(), Reason: r.Text(), Message: r.Text()}
	}
	return m
}

func (r *BinaryReader) headers() (headers []Header) {
	for range r.Count() {
		headers = append(headers, Header{Name: r.Text(), Value: r.nullableBytes()})
	}
	return headers
}

func (r *BinaryReader) asRead(e Event) {
	o := e.Meta.Origin
	if o == nil {
		r.fail(errDamagedBlock)
		return
	}
	e.MarkAsRead()
	o.Partitions, o.KeyFormat, o.ValueFormat = int32(r.Int()), r.format(&r.keyFormat), r.format(&r.valueFormat)
	o.keyChanged, o.valueChanged = !r.Bool(), !r.Bool()
	if !r.Bool() {
		o.ReplaceHeaders(r.headers())
	}
}

// format reuses the last one if it can. A Format does not point into the block, since clones share it.
func (r *BinaryReader) format(last **Format) *Format {
	if !r.Bool() {
		return nil
	}
	if read := (Format{r.Text(), r.Int()}); *last == nil || **last != read {
		*last = &Format{strings.Clone(read.Name), read.Registry}
	}
	return *last
}

func (r *BinaryReader) nullableBytes() []byte {
	v := r.Value()
	switch text := v.Str(); {
	case v.IsNull():
		return nil
	case text == "":
		return []byte{}
	default:
		return unsafe.Slice(unsafe.StringData(text), len(text)) // as immutable as the rest of an event
	}
}
