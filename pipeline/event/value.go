// Package event defines the data that flows through a pipeline.
//
// Everything here is immutable once another node can see it. A processor that
// changes an event builds a new one, so fan-out never copies. Strings usually
// point into the chunk that their batch was read from: whatever outlives the
// batch must Clone what it keeps, or it pins the whole chunk.
package event

import (
	"math"
	"math/bits"
	"strconv"
	"time"
	"unsafe"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of Value.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	// KindNumber is a number kept as JSON text so that no digit is lost: a
	// decimal, or an integer beyond int64.
	KindNumber
	KindString
	KindBytes
	KindTime
	KindArray
	KindObject
)

var kindNames = [...]string{"null", "boolean", "integer", "float", "number", "string", "bytes", "timestamp", "array", "object"}

func (k Kind) String() string { return kindNames[k] }

// Value is one typed value in 16 bytes. The zero Value is null.
//
// A scalar points at its slot in scalarTags and uses all of bits. Any other
// kind points at its data and packs kind and length into bits. An object may
// also say there that it is verbatim.
type Value struct {
	_    [0]func() // use Equal, not ==
	ptr  unsafe.Pointer
	bits uint64
}

var scalarTags [KindFloat + 1]byte

const kindShift = 56

func scalar(k Kind, value uint64) Value {
	return Value{ptr: unsafe.Pointer(&scalarTags[k]), bits: value}
}

func reference(k Kind, ptr unsafe.Pointer, length int) Value {
	return Value{ptr: ptr, bits: uint64(k)<<kindShift | uint64(length)}
}

// length is for any kind with data but an object.
func (v Value) length() int { return int(v.bits & (1<<kindShift - 1)) }

// Bool returns a boolean.
func Bool(b bool) Value {
	if b {
		return scalar(KindBool, 1)
	}
	return scalar(KindBool, 0)
}

// Int returns an integer.
func Int(i int64) Value { return scalar(KindInt, uint64(i)) }

// Float returns a floating-point number.
func Float(f float64) Value { return scalar(KindFloat, math.Float64bits(f)) }

// Number returns an exact number. text must be a valid JSON number.
func Number(text string) Value {
	return reference(KindNumber, unsafe.Pointer(unsafe.StringData(text)), len(text))
}

// String returns a string, which need not be valid UTF-8.
func String(s string) Value {
	return reference(KindString, unsafe.Pointer(unsafe.StringData(s)), len(s))
}

// Bytes returns binary data. The caller gives up b.
func Bytes(b []byte) Value {
	return reference(KindBytes, unsafe.Pointer(unsafe.SliceData(b)), len(b))
}

// Time returns a timestamp.
func Time(t time.Time) Value { return reference(KindTime, unsafe.Pointer(&t), 0) }

// Array returns an array. The caller gives up items.
func Array(items []Value) Value {
	return reference(KindArray, unsafe.Pointer(unsafe.SliceData(items)), len(items))
}

// Object returns an object. The caller gives up fields.
func Object(fields []Field) Value {
	return reference(KindObject, unsafe.Pointer(unsafe.SliceData(fields)), len(fields))
}

// Freeze views b as a string without copying. Nothing may write to b afterwards.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if slot := uintptr(v.ptr) - uintptr(unsafe.Pointer(&scalarTags)); slot < uintptr(len(scalarTags)) {
		return Kind(slot)
	}
	return Kind(v.bits >> kindShift)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.Kind() == KindNull }

// IsNumeric reports whether v is an integer, a float or an exact number.
func (v Value) IsNumeric() bool {
	k := v.Kind()
	return k >= KindInt && k <= KindNumber
}

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.Kind() == KindBool && v.bits == 1 }

// Int returns a KindInt's value, and 0 for any other kind.
func (v Value) Int() int64 {
	if v.Kind() != KindInt {
		return 0
	}
	return int64(v.bits)
}

// Float returns the float64 nearest to a numeric value, and 0 for any other kind.
func (v Value) Float() float64 {
	switch v.Kind() {
	case KindInt:
		return float64(int64(v.bits))
	case KindFloat:
		return math.Float64frombits(v.bits)
	case KindNumber:
		f, _ := strconv.ParseFloat(v.Str(), 64) // out of range gives an infinity
		return f
	default:
		return 0
	}
}

// Str returns the bytes of a KindString, KindBytes or KindNumber, and "" for
// any other kind.
func (v Value) Str() string {
	if k := v.Kind(); k < KindNumber || k > KindBytes {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.length())
}

// Time returns a KindTime's value, and the zero time for any other kind.
func (v Value) Time() time.Time {
	if v.Kind() != KindTime {
		return time.Time{}
	}
	return *(*time.Time)(v.ptr)
}

// Items returns an array's elements, read-only, and nil for any other kind.
func (v Value) Items() []Value {
	if v.Kind() != KindArray {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.length())
}

// Fields returns an object's fields, read-only, and nil for any other kind.
func (v Value) Fields() []Field {
	if v.Kind() != KindObject {
		return nil
	}
	return unsafe.Slice((*Field)(v.ptr), v.bits&(1<<countBits-1))
}

// Get returns an object's field. Of repeated names, which JSON allows, the last counts.
func (v Value) Get(name string) (Value, bool) {
	fields := v.Fields()
	if i := indexOf(fields, name); i >= 0 {
		return fields[i].Value, true
	}
	return Value{}, false
}

func indexOf(fields []Field, name string) int {
	for i := len(fields) - 1; i >= 0; i-- {
		// Names of one length mostly differ at once, which spares a call.
		if other := fields[i].Name; len(other) == len(name) && (name == "" || other[0] == name[0]) && other == name {
			return i
		}
	}
	return -1
}

// NameFilter spares most searches for a repeated name among a few fields. The zero one is empty.
type NameFilter uint64

// Add reports whether the name may have been added before.
func (f *NameFilter) Add(name string) bool {
	hash := uint(len(name))
	if name != "" {
		hash += 5*uint(name[0]) + 11*uint(name[len(name)-1])
	}
	before := *f
	*f |= 1 << (hash % 64)
	return *f == before
}

// String returns v as text: strings and bytes as they are, timestamps in
// RFC 3339, and the rest as JSON.
func (v Value) String() string {
	switch v.Kind() {
	case KindString, KindBytes, KindNumber:
		return v.Str()
	case KindTime:
		return v.Time().Format(time.RFC3339Nano)
	default:
		return Freeze(v.AppendJSON(nil))
	}
}

// Size estimates the length of v as JSON without encoding it.
func (v Value) Size() int { return v.SizeUpTo(math.MaxInt) }

// SizeUpTo is Size, but stops once it is past limit. A value that holds another many
// times over takes little memory, and yet could take for ever to walk.
func (v Value) SizeUpTo(limit int) int {
	switch v.Kind() {
	case KindNumber:
		return v.length()
	case KindString, KindBytes:
		return v.length() + 2
	case KindInt:
		return 1 + bits.Len64(uint64(max(v.Int(), -v.Int())))*77>>8 // 77/256 is the logarithm of 2
	case KindTime:
		return 26
	case KindArray:
		size := 1
		for items := v.Items(); len(items) > 0 && size <= limit; items = items[1:] {
			size += items[0].SizeUpTo(limit-size) + 1
		}
		return size
	case KindObject:
		text, covered := v.verbatim()
		size := len(text) + 1
		for fields := v.Fields()[covered:]; len(fields) > 0 && size <= limit; fields = fields[1:] {
			size += len(fields[0].Name) + fields[0].Value.SizeUpTo(limit-size) + 4
		}
		return size
	default:
		return 5
	}
}

// Footprint estimates the memory that a clone of v occupies.
func (v Value) Footprint() int {
	const valueBytes, nameBytes = 16, 16
	size := valueBytes
	switch v.Kind() {
	case KindArray:
		for _, item := range v.Items() {
			size += item.Footprint()
		}
	case KindObject:
		for _, f := range v.Fields() {
			if size += nameBytes + len(f.Name); f.Value.Kind() < KindArray {
				size += valueBytes + len(f.Value.Str())
			} else {
				size += f.Value.Footprint()
			}
		}
	default:
		size += len(v.Str())
	}
	return size
}
