package event

import "unsafe"

// An object is verbatim if its first fields still lie in the JSON text that they were decoded
// from, exactly as AppendJSON would write them. It is then written with one copy. The text
// starts two bytes before the first name. Above the number of fields, Value.bits holds how
// many fields follow the text, and the text's length, which leaves out the closing brace.
const (
	countBits = 28
	addedBits = 7
	textBits  = kindShift - countBits - addedBits
)

func verbatimObject(fields []Field, text string) Value {
	v := Object(fields)
	// A name with an escape has been copied, and an empty one may point anywhere.
	if name := fields[0].Name; len(text) < 1<<textBits && name != "" && unsafe.StringData(name) == unsafe.StringData(text[2:]) {
		v.bits |= uint64(len(text)) << (countBits + addedBits)
	}
	return v
}

// verbatim returns an object's text, if it has one, and how many of the fields that covers.
func (v Value) verbatim() (text string, covered int) {
	length := v.bits >> (countBits + addedBits) & (1<<textBits - 1)
	if length == 0 {
		return "", 0
	}
	fields := v.Fields()
	start := unsafe.Add(unsafe.Pointer(unsafe.StringData(fields[0].Name)), -2)
	return unsafe.String((*byte)(start), length), len(fields) - int(v.bits>>countBits&(1<<addedBits-1))
}

// WithFields is Object for fields that were derived from v's. If some were only added, the
// result is cheaper to write. The caller gives up fields.
func (v Value) WithFields(fields []Field) Value {
	derived := Object(fields)
	if v.Kind() != KindObject {
		return derived
	}
	_, covered := v.verbatim()
	if len(fields) < covered {
		return derived
	}
	for i, old := range v.Fields()[:covered] {
		f := &fields[i]
		if f.Value.ptr != old.Value.ptr || f.Value.bits != old.Value.bits || len(f.Name) != len(old.Name) || unsafe.StringData(f.Name) != unsafe.StringData(old.Name) {
			return derived
		}
	}
	return v.extended(fields)
}

// extended is WithFields for an object, and fields that are known to start with all that its text covers.
func (v Value) extended(fields []Field) Value {
	derived := Object(fields)
	if text, covered := v.verbatim(); covered > 0 && len(fields)-covered < 1<<addedBits {
		derived.bits |= (uint64(len(text))<<addedBits | uint64(len(fields)-covered)) << countBits
	}
	return derived
}
