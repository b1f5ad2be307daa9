package event

import (
	"encoding/binary"
	"slices"
)

// A field list is an object in a JSONFrame, for a source that has already taken its input apart. It is
// smaller than JSON, and its strings are neither escaped nor searched. It is part of the journal's stored format:
//
//	list  = fieldListMark, then any number of fields
//	field = name, a uvarint of twice the value's length plus 1 if it is JSON, the value
//	name  = commonName plus an index of commonNames, or else a length and that many bytes
const (
	fieldListMark = 0 // which starts no JSON
	commonName    = 0x80
)

// commonNames take one byte each. Names may be added at the end.
var commonNames = [...]string{
	MessageField, "timestamp", "hostname", "appname", "procid", "msgid", "facility", "severity", "structured_data", "source_ip",
	"observed_timestamp", "severity_text", "severity_number", "trace_id", "span_id", "trace_flags", "attributes", "resource", "scope",
}

// ListedName is a field's name, prepared for a field list.
type ListedName struct{ stored string }

// ListName prepares a name, which must be under 128 bytes.
func ListName(name string) ListedName {
	if i := slices.Index(commonNames[:], name); i >= 0 {
		return ListedName{string([]byte{commonName + byte(i)})}
	}
	if len(name) >= commonName {
		panic("event: the name is too long for a field list")
	}
	return ListedName{string([]byte{byte(len(name))}) + name}
}

// OpenFieldList starts the data of a JSONFrame as an object with no fields. It needs no closing.
func OpenFieldList(dst []byte) []byte { return append(dst, fieldListMark) }

// AppendText adds a string to the field list that dst ends with.
func (n ListedName) AppendText(dst []byte, text string) []byte { return n.append(dst, text, 0) }

// AppendJSON adds any value, which must be valid JSON.
func (n ListedName) AppendJSON(dst, value []byte) []byte { return n.append(dst, Freeze(value), 1) }

func (n ListedName) append(dst []byte, value string, isJSON uint64) []byte {
	if len(n.stored) == 1 {
		dst = append(dst, n.stored[0])
	} else {
		dst = append(dst, n.stored...)
	}
	return append(binary.AppendUvarint(dst, uint64(len(value))<<1|isJSON), value...)
}

// fieldList decodes what follows the mark.
func (d *FrameDecoder) fieldList(arena *Arena, list string) (Value, error) {
	slab := &arena.fields
	if slab.used == 0 {
		clear(d.last) // so that no batch pins the memory of another
	}
	fields, n := slab.free, 0
	for at := 0; at < len(list); n++ {
		if n == len(fields) {
			fields = slab.grow(fields, fieldsInSlab)
			fields = fields[:cap(fields)]
		}
		field, code := &fields[n], int(list[at])
		switch at++; {
		case code >= commonName && code-commonName < len(commonNames):
			field.Name = commonNames[code-commonName]
		case code < commonName && at+code <= len(list):
			field.Name, at = list[at:at+code], at+code
		default:
			return Value{}, errMalformedFrame
		}
		var head uint64
		for shift, more := 0, true; more; shift += 7 {
			if at >= len(list) || shift > 28 {
				return Value{}, errMalformedFrame
			}
			head, more, at = head|uint64(list[at]&0x7f)<<(shift&31), list[at] >= 0x80, at+1
		}
		if head>>1 > uint64(len(list)-at) {
			return Value{}, errMalformedFrame
		}
		text := list[at : at+int(head>>1)]
		var err error
		if at += len(text); head&1 == 0 {
			field.Value = String(text)
		} else if field.Value, err = d.listedJSON(arena, code-commonName, text); err != nil {
			return Value{}, err
		}
	}
	slab.keep(n)
	return Object(fields[:n]), nil
}

type decodedJSON struct {
	text  string
	value Value
}

// listedJSON remembers the last value of each common name. What a request states once, such as
// OTLP's resource, is in each of its events, and so they share one Value.
func (d *FrameDecoder) listedJSON(arena *Arena, common int, text string) (Value, error) {
	if common < 0 || text == "" {
		return d.json.Decode(arena, text)
	}
	if d.last == nil {
		d.last = make([]decodedJSON, len(commonNames))
	}
	if last := &d.last[common]; last.text == text {
		return last.value, nil
	}
	value, err := d.json.Decode(arena, text)
	if err == nil {
		d.last[common] = decodedJSON{text, value}
	}
	return value, err
}
