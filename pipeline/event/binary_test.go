package event

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// describe spells out everything about a value, without the encoding's help.
func describe(v Value) string {
	switch v.Kind() {
	case KindFloat:
		return fmt.Sprintf("float %x", math.Float64bits(v.Float()))
	case KindTime:
		return "time " + describeTime(v.Time())
	case KindArray:
		var items []string
		for _, item := range v.Items() {
			items = append(items, describe(item))
		}
		return fmt.Sprintf("array %q", items)
	case KindObject:
		var fields []string
		for _, f := range v.Fields() {
			fields = append(fields, f.Name, describe(f.Value))
		}
		return fmt.Sprintf("object %q", fields)
	default:
		return fmt.Sprintf("%s %q", v.Kind(), v.String())
	}
}

func describeTime(t time.Time) string {
	zone, offset := t.Zone()
	return fmt.Sprint(t.Unix(), t.Nanosecond(), zone, offset, t.IsZero())
}

func describeSchema(s *Schema, outer []*Schema) string {
	if i := slices.Index(outer, s); s == nil || i >= 0 {
		return fmt.Sprint("@", i)
	}
	outer = append(slices.Clip(outer), s)
	text := fmt.Sprintf("%q %t %q %d %q %q %s %s %s", s.Type, s.Optional, s.Name, s.Version, s.Doc, s.Parameters,
		describe(s.Default), describeSchema(s.Keys, outer), describeSchema(s.Values, outer))
	for _, f := range s.Fields {
		text += fmt.Sprintf(" %q:(%s)", f.Name, describeSchema(f.Schema, outer))
	}
	return text
}

func describeEvent(e Event) string {
	text, m := fmt.Sprint(e.Time, describe(e.Body)), e.Meta
	if m == nil {
		return text
	}
	text += fmt.Sprintf(" %q %q %s %#v %s %s", m.File, m.Topic, describe(m.Key), m.Failure, describeSchema(m.KeySchema, nil), describeSchema(m.ValueSchema, nil))
	for _, h := range m.Headers {
		text += fmt.Sprintf(" %#v", h)
	}
	if o := m.Origin; o != nil {
		text += fmt.Sprintf(" %q %d %d %s %#v %#v", o.Topic, o.Partition, o.Offset, describeTime(o.Timestamp), o.Key, o.Value)
	}
	return text
}

var anyText = rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 200), func(b []byte) string { return string(b) })

func drawTime(t *rapid.T) time.Time {
	zone := rapid.SampledFrom([]*time.Location{time.UTC, time.FixedZone("", -3*3600-1), time.FixedZone("CET", 3600), time.FixedZone("UTC", 60)}).Draw(t, "zone")
	seconds := rapid.OneOf(rapid.Int64Range(-1<<50, 1<<50), rapid.Just(time.Time{}.Unix())).Draw(t, "seconds")
	return time.Unix(seconds, rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds")).In(zone)
}

func drawValue(t *rapid.T, depth int) Value {
	last := KindObject
	if depth == 0 {
		last = KindTime
	}
	switch Kind(rapid.IntRange(0, int(last)).Draw(t, "kind")) {
	case KindBool:
		return Bool(rapid.Bool().Draw(t, "bool"))
	case KindInt:
		return Int(rapid.Int64().Draw(t, "int"))
	case KindFloat:
		return Float(math.Float64frombits(rapid.Uint64().Draw(t, "bits")))
	case KindNumber:
		return Number(rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,5})?(e-?[0-9]{1,3})?`).Draw(t, "number"))
	case KindString:
		return String(anyText.Draw(t, "string"))
	case KindBytes:
		return Bytes([]byte(anyText.Draw(t, "bytes")))
	case KindTime:
		return Time(drawTime(t))
	case KindArray:
		items := make([]Value, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range items {
			items[i] = drawValue(t, depth-1)
		}
		return Array(items)
	case KindObject:
		fields := make([]Field, rapid.IntRange(0, 3).Draw(t, "fields"))
		for i := range fields {
			fields[i] = Field{rapid.SampledFrom([]string{"", "a", "b.c", "\xff"}).Draw(t, "name"), drawValue(t, depth-1)}
		}
		return Object(fields)
	default:
		return Value{}
	}
}

// drawBody is often an object that was read from JSON, and may have gained fields.
func drawBody(t *rapid.T) Value {
	if rapid.Bool().Draw(t, "built") {
		return drawValue(t, 3)
	}
	read, _ := ParseJSON(Object([]Field{{"k", drawValue(t, 3)}}).String())
	fields := slices.Clone(read.Fields())
	for range rapid.IntRange(0, 2).Draw(t, "added") {
		fields = append(fields, Field{"k", drawValue(t, 1)})
	}
	return read.WithFields(fields)
}

func recursiveSchema() *Schema {
	s := &Schema{Type: TypeStruct, Name: "node", Version: 2, Doc: "d", Parameters: map[string]string{"b": "2", "a": ""}}
	name := &Schema{Type: TypeString, Optional: true, Default: String("x")}
	s.Fields = []SchemaField{{"next", s}, {"names", &Schema{Type: TypeMap, Keys: name, Values: name}}}
	return s
}

func drawMeta(t *rapid.T) *Meta {
	bytes := rapid.SampledFrom([][]byte{nil, {}, {0, 255}})
	schema := func() *Schema {
		return rapid.SampledFrom([]*Schema{nil, recursiveSchema(), inferSchema(drawValue(t, 2))}).Draw(t, "schema")
	}
	m := &Meta{File: anyText.Draw(t, "file"), Topic: anyText.Draw(t, "topic"), Key: drawValue(t, 1), KeySchema: schema(), ValueSchema: schema()}
	for range rapid.IntRange(0, 2).Draw(t, "headers") {
		m.Headers = append(m.Headers, Header{anyText.Draw(t, "header"), bytes.Draw(t, "value")})
	}
	if rapid.Bool().Draw(t, "from Kafka") {
		m.Origin = &Origin{
			Topic: anyText.Draw(t, "origin"), Partition: rapid.Int32().Draw(t, "partition"), Offset: rapid.Int64().Draw(t, "offset"),
			Timestamp: drawTime(t), Key: bytes.Draw(t, "key"), Value: bytes.Draw(t, "value"),
		}
	}
	if rapid.Bool().Draw(t, "failed") {
		m.Failure = &Failure{anyText.Draw(t, "node"), anyText.Draw(t, "reason"), anyText.Draw(t, "message")}
	}
	return m
}

func encodeEvents(events ...Event) string {
	var w BinaryWriter
	for _, e := range events {
		w.Event(e)
	}
	return string(w.Bytes())
}

func decodeEvents(r *BinaryReader, block string) (events []Event, _ error) {
	for r.Reset(block); r.More(); {
		events = append(events, r.Event())
	}
	return events, r.Err()
}

func TestBinaryRoundTripsEveryEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		metas := []*Meta{nil, {}, drawMeta(t), drawMeta(t)}
		events := make([]Event, rapid.IntRange(0, 5).Draw(t, "events"))
		for i := range events {
			events[i] = Event{Body: drawBody(t), Meta: rapid.SampledFrom(metas).Draw(t, "meta"), Time: rapid.Int64().Draw(t, "time")}
		}
		got, err := decodeEvents(new(BinaryReader), encodeEvents(events...))
		if err != nil || len(got) != len(events) {
			t.Fatalf("read %d of %d events: %v", len(got), len(events), err)
		}
		for i := range events {
			if got, want := describeEvent(got[i]), describeEvent(events[i]); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
	})
}

// A field that is added to one of these must be added to the encoding, and to describeEvent.
func TestBinaryKnowsEveryField(t *testing.T) {
	for kind, fields := range map[reflect.Type]int{
		reflect.TypeFor[Event](): 3, reflect.TypeFor[Meta](): 8, reflect.TypeFor[Origin](): 13, reflect.TypeFor[Failure](): 3, reflect.TypeFor[Schema](): 11,
	} {
		if kind.NumField() != fields {
			t.Errorf("%s has %d fields, and the encoding knows %d", kind, kind.NumField(), fields)
		}
	}
}

func storedSample() Event {
	return Event{
		Body: Object([]Field{
			{"a", Array([]Value{{}, Bool(true), Int(-2), Float(1.5), Number("1.10"), String("é"), Bytes([]byte{255})})},
			{"t", Time(time.Unix(1, 2).In(time.FixedZone("CET", 3600)))},
		}),
		Time: 5,
		Meta: &Meta{
			File: "f", Topic: "u", Origin: &Origin{Topic: "t", Partition: 1, Offset: 2, Timestamp: time.Unix(3, 0).UTC(), Value: []byte{}}, Key: String("k"),
			Headers: []Header{{"h", []byte("v")}}, ValueSchema: recursiveSchema(), Failure: &Failure{"n", "r", "m"},
		},
	}
}

const storedBlock = "\x01\t\x02\x01a\b\a\x00\x01\x01\x02\x03\x03\x00\x00\x00\x00\x00\x00\xf8?\x04\x041.10\x05\x02é\x06\x01\xff\x01t\a\x02\x02\xa08\x03CET\n\xfd\x03\x01f\x01u\x01t\x02\x04\x06\x00\x00\x03UTC\x00\x06\x00\x05\x01k\x01\x01h\x06\x01v\x00\x02S\x01\x04\x06struct\x01\x00\x04node\x04\x01d\x00\x02\x01a\x00\x01b\x012\x02\x04next\x06\x05names\x04\x03map\x01\x00\x00\x00\x00\x00\x00\x00\x04\x06string\x01\x01\x00\x00\x00\x05\x01x\x00\x00\x00\x00\x01\x00\n\x01\x00\x00\x00\x01\x00\x01n\x01r\x01m"

func TestBinaryStoredForm(t *testing.T) {
	if got := encodeEvents(storedSample()); got != storedBlock {
		t.Errorf("the encoding has changed, to %q", got)
	}
	if got, err := decodeEvents(new(BinaryReader), storedBlock); err != nil || describeEvent(got[0]) != describeEvent(storedSample()) {
		t.Errorf("got %v, %v", got, err)
	}
}

const verbatimBlock = "\x01\x80\x10{\"a\":[1.0,\"\\n\"]}\x01\x01b\x02\x02\x00\x00"

func TestBinaryKeepsAnObjectVerbatim(t *testing.T) {
	read := mustParse(t, `{"a":[1.0,"\n"]}`)
	e := Event{Body: read.WithFields(append(slices.Clone(read.Fields()), Field{"b", Int(1)}))}
	if got := encodeEvents(e); got != verbatimBlock {
		t.Errorf("the encoding has changed, to %q", got)
	}
	if got, err := decodeEvents(new(BinaryReader), verbatimBlock); err != nil || encodeEvents(got...) != verbatimBlock {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPackingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Event{Body: drawBody(t), Meta: rapid.SampledFrom([]*Meta{nil, {File: "f"}, drawMeta(t)}).Draw(t, "meta"), Time: 7}
		if e.Meta != nil && e.Meta.Origin != nil && rapid.Bool().Draw(t, "marked") {
			if e.MarkAsRead(); rapid.Bool().Draw(t, "changed") {
				e.Body = drawBody(t)
			}
		}
		var w BinaryWriter
		packed := Pack(e, new([]byte))
		w.Packed(packed)
		got := packed.Unpack(new(Arena))
		if describeEvent(got) != describeEvent(e) || got.ValueAsRead() != e.ValueAsRead() || string(w.Bytes()) != encodeEvents(e) {
			t.Fatalf("got  %s, stored as %q\nwant %s, stored as %q", describeEvent(got), w.Bytes(), describeEvent(e), encodeEvents(e))
		}
	})
}

func TestBinaryRefusesOtherVersionsAndDamage(t *testing.T) {
	if _, err := decodeEvents(new(BinaryReader), "\x02"+storedBlock[1:]); err == nil || !strings.Contains(err.Error(), "encoding 2") {
		t.Errorf("got %v", err)
	}
	damaged := []string{"", "\x01" + strings.Repeat("\x08\x01", 200_000), "\x01\x08\xff\xff\xff\xff\x0f", "\x01\x04\x01x\x00",
		"\x01\x80\x02[]\x00\x00\x00", "\x01\x80\x03{1}\x00\x00\x00"}
	for end := 2; end < len(verbatimBlock); end++ {
		damaged = append(damaged, verbatimBlock[:end])
	}
	for end := 2; end < len(storedBlock); end++ {
		damaged = append(damaged, storedBlock[:end])
	}
	for _, block := range damaged {
		if _, err := decodeEvents(new(BinaryReader), block); err == nil {
			t.Errorf("%.40q was read", block)
		}
	}
}

func TestBinaryReadsAnyNestingThatItWrote(t *testing.T) {
	e := Event{Meta: &Meta{}}
	for range 60_000 {
		e.Body = New(Field{"a", Array([]Value{e.Body})}).Body
		e.Meta.ValueSchema = &Schema{Values: &Schema{Values: e.Meta.ValueSchema}}
	}
	block := encodeEvents(e)
	if got, err := decodeEvents(new(BinaryReader), block); err != nil || encodeEvents(got...) != block {
		t.Errorf("it did not come back: %v", err)
	}
	if got := Pack(e, new([]byte)).Unpack(new(Arena)); encodeEvents(got) != block {
		t.Error("it was not unpacked")
	}
}

func TestBinarySharesSchemasAndMetadata(t *testing.T) {
	shared := storedSample()
	block, reader := encodeEvents(shared, shared, storedSample()), new(BinaryReader)
	if n := strings.Count(block, "node"); n != 1 {
		t.Errorf("the block holds the schema %d times", n)
	}
	first, _ := decodeEvents(reader, block)
	second, _ := decodeEvents(reader, storedBlock)
	if first[0].Meta != first[1].Meta || first[0].Meta.ValueSchema != second[0].Meta.ValueSchema {
		t.Error("what was shared has been copied")
	}
}

func FuzzBinary(f *testing.F) {
	f.Add(storedBlock)
	f.Add(verbatimBlock)
	f.Fuzz(func(t *testing.T, block string) {
		events, err := decodeEvents(new(BinaryReader), block)
		if err != nil {
			return
		}
		once := encodeEvents(events...)
		again, err := decodeEvents(new(BinaryReader), once)
		if err != nil || encodeEvents(again...) != once {
			t.Errorf("%q does not survive a round trip: %v", once, err)
		}
	})
}

func BenchmarkBinary(b *testing.B) {
	e := Event{Body: mustParse(b, `{"timestamp":"2026-01-02 03:04:05,678","level":"INFO","pid":4711,"message":"`+strings.Repeat("words ", 25)+`"}`)}
	events := slices.Repeat([]Event{e}, 1000)
	block := encodeEvents(events...)
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(block)))
		for w := new(BinaryWriter); b.Loop(); w.Reset() {
			for _, e := range events {
				w.Event(e)
			}
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(block)))
		for r := new(BinaryReader); b.Loop(); {
			for r.Reset(block); r.More(); {
				r.Event()
			}
		}
	})
}
