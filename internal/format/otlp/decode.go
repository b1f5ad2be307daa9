package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"weir/pipeline/event"
)

var (
	errMalformed = errors.New("the body is not a valid OTLP request in protobuf")
	errTooDeep   = fmt.Errorf("a value is nested more than %d deep", event.DefaultMaxDepth)
	errTooWide   = fmt.Errorf("a record has more than %d attributes and items", event.DefaultMaxFields)
	errStopped   = errors.New("no more events were wanted")
)

// JSON has no bytes and no NaN, so each becomes an object with one of these keys, and keeps its type.
const (
	bytesKey  = "$bytes"
	doubleKey = "$double"
)

// Report is what a request held that is in none of its events.
type Report struct {
	// Rejected counts data points by reason.
	Rejected map[string]int
	// Explanation is for the sender, and is about the first of them.
	Explanation string
	// Stale counts points that only say that their series has ended.
	Stale                 int
	Exemplars, EntityRefs int
	// RepeatedAttributes counts those that a later one of the same name has replaced.
	RepeatedAttributes int
}

type decoder struct {
	emit   func([]byte) bool
	err    error
	report Report
	// event is the one being built, and valuesLeft how many more values it may have.
	event      []byte
	valuesLeft int
	// members are those of the objects that are being written, the outermost's first.
	members []member
}

// Decode passes each event of a protobuf request to emit, as the data of an event.JSONFrame that is
// valid only during the call. It stops with an error if emit returns false.
func Decode(signal Signal, request []byte, emit func(data []byte) bool) (Report, error) {
	d := &decoder{emit: emit, event: make([]byte, 0, 1024)}
	var v visitor = &logDecoder{decoder: d}
	if signal == Metrics {
		v = &metricDecoder{decoder: d}
	}
	for resources := d.read(request); resources.next(); {
		if resources.tag != requestResource {
			continue
		}
		v.resource(d.header(resources.bytes))
		for scopes := d.read(resources.bytes); scopes.next(); {
			if scopes.tag != groupMember {
				continue
			}
			v.scope(d.header(scopes.bytes))
			for items := d.read(scopes.bytes); items.next(); {
				if d.valuesLeft = event.DefaultMaxFields; items.tag == groupMember {
					v.item(items.bytes)
				}
			}
		}
	}
	return d.report, d.err
}

// visitor gets each resource before its scopes, and each scope before its items.
type visitor interface {
	resource(message []byte, schemaURL string)
	scope(message []byte, schemaURL string)
	item(message []byte)
}

func (d *decoder) read(message []byte) reader { return reader{rest: message, err: &d.err} }

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) send() {
	if d.err == nil && !d.emit(d.event) {
		d.err = errStopped
	}
}

func (d *decoder) header(group []byte) (message []byte, schemaURL string) {
	d.valuesLeft = event.DefaultMaxFields
	for r := d.read(group); r.next(); {
		switch r.tag {
		case groupHeader:
			message = r.bytes
		case groupSchemaURL:
			schemaURL = r.text()
		}
	}
	return message, schemaURL
}

func (d *decoder) pair(message []byte) (key string, value []byte) {
	for r := d.read(message); r.next(); {
		switch r.tag {
		case pairKey:
			key = r.text()
		case pairValue:
			value = r.bytes
		}
	}
	return key, value
}

// appendPair writes a KeyValue as a member. Members have a comma before them: see closeJSON.
func (d *decoder) appendPair(dst, message []byte, depth int) []byte {
	key, value := d.pair(message)
	return d.appendAny(d.appendName(dst, key), d.choice(value), depth)
}

// closeJSON ends an object or array whose members begin at start. The first comma becomes the opening bracket.
func closeJSON(dst []byte, start int, brackets string) []byte {
	if len(dst) == start {
		return append(dst, brackets...)
	}
	dst[start] = brackets[0]
	return append(dst, brackets[1])
}

// anyValue is the field that is set in an AnyValue.
type anyValue struct {
	tag   tag
	bits  uint64
	bytes []byte
}

func (d *decoder) choice(message []byte) (v anyValue) {
	if d.valuesLeft--; d.valuesLeft < 0 {
		d.fail(errTooWide)
	}
	for r := d.read(message); r.next(); {
		switch r.tag {
		case anyString, anyBool, anyInt, anyDouble, anyArray, anyMap, anyBytes:
			v = anyValue{r.tag, r.bits, r.bytes}
		}
	}
	return v
}

func (d *decoder) appendAny(dst []byte, v anyValue, depth int) []byte {
	switch v.tag {
	case anyString:
		return event.AppendJSONString(dst, event.Freeze(v.bytes))
	case anyBool:
		return strconv.AppendBool(dst, v.bits != 0)
	case anyInt:
		return strconv.AppendInt(dst, int64(v.bits), 10)
	case anyDouble:
		return appendDouble(dst, math.Float64frombits(v.bits))
	case anyBytes:
		return append(event.Bytes(v.bytes).AppendJSON(append(dst, `{"`+bytesKey+`":`...)), '}')
	case anyArray, anyMap:
		return d.appendList(dst, v, depth+1)
	}
	return append(dst, "null"...)
}

func (d *decoder) appendList(dst []byte, v anyValue, depth int) []byte {
	if depth > event.DefaultMaxDepth {
		d.fail(errTooDeep)
	}
	start, first := len(dst), len(d.members)
	for r := d.read(v.bytes); r.next(); {
		if r.tag == listItem && v.tag == anyMap {
			dst = d.appendPair(dst, r.bytes, depth)
		} else if r.tag == listItem {
			dst = d.appendAny(append(dst, ','), d.choice(r.bytes), depth)
		}
	}
	if v.tag == anyMap {
		return closeJSON(d.endMembers(dst, first), start, "{}")
	}
	return closeJSON(dst, start, "[]")
}

// appendDouble writes 1 as 1.0, so that it is not read back as an integer.
func appendDouble(dst []byte, f float64) []byte {
	if !isFinite(f) {
		return append(event.Float(f).AppendJSON(append(dst, `{"`+doubleKey+`":`...)), '}')
	}
	start := len(dst)
	if dst = event.Float(f).AppendJSON(dst); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func appendKey(dst []byte, key string) []byte {
	return append(append(append(dst, `,"`...), key...), `":`...)
}

// appendTextMember leaves out "", as appendCountMember does 0, since protobuf cannot tell them from no value.
func appendTextMember(dst []byte, key, text string) []byte {
	if text == "" {
		return dst
	}
	return event.AppendJSONString(appendKey(dst, key), text)
}

func appendCountMember(dst []byte, key string, n int64) []byte {
	if n == 0 {
		return dst
	}
	return strconv.AppendInt(appendKey(dst, key), n, 10)
}
