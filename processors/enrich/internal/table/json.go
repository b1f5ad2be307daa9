package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"weir/internal/format/delimited"
	"weir/pipeline/event"
)

// jsonReader reads an array of rows, rows one after another, or an object of rows by key.
type jsonReader struct {
	*builder
	text    string
	decoder event.Decoder
	arena   event.Arena
	encoded []byte
}

func readJSON(b *builder, text string) error {
	r := &jsonReader{builder: b, text: text}
	r.decoder.MaxFields = math.MaxInt
	err := r.read()
	if syntax, ok := errors.AsType[*event.SyntaxError](err); ok {
		return fmt.Errorf("%s is not valid JSON: %s", lineAt(text, min(syntax.Offset, len(text))), syntax.Message)
	}
	for _, name := range b.Columns {
		if _, seen := b.numbers[name]; err == nil && !seen && len(b.entries) > 0 {
			return fmt.Errorf("no row has the column %q; check `columns`", name)
		}
	}
	return err
}

func (r *jsonReader) read() error {
	for at := event.SkipSpace(r.text, 0); at < len(r.text); at = event.SkipSpace(r.text, at) {
		var err error
		if r.text[at] == '[' && r.Rows.IsZero() {
			at, err = r.array(at)
		} else {
			at, err = r.document(at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// array decodes one row at a time, as the whole would take many times the file's size.
func (r *jsonReader) array(at int) (end int, err error) {
	isAt := func(prefix string) bool {
		at = event.SkipSpace(r.text, at)
		return strings.HasPrefix(r.text[at:], prefix)
	}
	for at++; !isAt("]"); {
		row, end, err := r.decoder.Next(&r.arena, r.text, at)
		if err == nil {
			err = r.addRow(row, at)
		}
		if err != nil {
			return 0, err
		}
		if at = end; isAt(",") {
			at++
		} else if !isAt("]") {
			return 0, &event.SyntaxError{Offset: at, Message: "expected ',' or ']'"}
		}
	}
	return at + 1, nil
}

// document reads a row or, if it is all that the file holds, a value that holds the rows.
func (r *jsonReader) document(at int) (end int, err error) {
	v, end, err := r.decoder.Next(&r.arena, r.text, at)
	if err != nil {
		return 0, err
	}
	isWhole := event.SkipSpace(r.text, end) == len(r.text) && at == event.SkipSpace(r.text, 0)
	if r.Rows.IsZero() && (!isWhole || fieldIndex(v, r.Keys[0]) >= 0) {
		return end, r.addRow(v, at)
	}
	r.place = func(i int) string { return fmt.Sprint("row ", i+1) }
	switch v, _ = r.Rows.Get(v); {
	case v.Kind() == event.KindObject && len(r.Keys) == 1:
		return end, r.addByKey(v.Fields())
	case v.Kind() != event.KindArray:
		return 0, errors.New("expected an array of objects; set `rows` to the field that holds it")
	}
	for i, row := range v.Items() {
		if err := r.addRow(row, i); err != nil {
			return 0, err
		}
	}
	return end, nil
}

// addByKey takes {"web-1": {"team": "shop"}}. A value that is not an object is the column `value`.
func (r *jsonReader) addByKey(entries []event.Field) error {
	for i, e := range entries {
		fields := e.Value.Fields()
		if e.Value.Kind() != event.KindObject {
			fields = []event.Field{{Name: "value", Value: e.Value}}
		}
		if items := e.Value.Items(); len(items) > 0 && fieldIndex(items[0], r.Keys[0]) >= 0 {
			return fmt.Errorf("the rows seem to be in the field %q; set `rows` to it", e.Name)
		}
		row := append(append(r.arena.Fields(len(fields)+1), event.Field{Name: r.Keys[0], Value: event.String(e.Name)}), fields...)
		if err := r.addRow(event.Object(row), i); err != nil {
			return err
		}
	}
	return nil
}

func fieldIndex(row event.Value, name string) int {
	return delimited.IndexOfNameFunc(row.Fields(), func(f event.Field) string { return f.Name }, name)
}

func (r *jsonReader) addRow(row event.Value, position int) error {
	if len(r.Keys) == 1 && row.Kind() != event.KindObject && row.Kind() != event.KindArray {
		row = event.Object(append(r.arena.Fields(1), event.Field{Name: r.Keys[0], Value: row})) // a list of keys
	}
	if row.Kind() != event.KindObject {
		return fmt.Errorf("%s: expected an object for each row, found a value of type %s", r.place(position), row.Kind())
	}
	fields, keys := row.Fields(), make([]int, 0, 4)
	for _, name := range r.Keys {
		i := fieldIndex(row, name)
		switch keys = append(keys, i); {
		case i < 0 || fields[i].Value.IsNull():
			r.addKeyPart("")
		case fields[i].Value.Kind() == event.KindArray || fields[i].Value.Kind() == event.KindObject:
			return fmt.Errorf("%s: %s is an %s, which cannot be a key; give each key a row of its own", r.place(position), name, fields[i].Value.Kind())
		default:
			r.addKeyPart(fields[i].Value.String())
		}
	}
	for _, name := range r.Columns {
		if i := fieldIndex(row, name); i >= 0 {
			r.addValue(name, fields[i].Value)
		}
	}
	for i, f := range fields {
		if r.Columns == nil && !slices.Contains(keys, i) {
			r.addValue(f.Name, f.Value)
		}
	}
	r.endRow(position)
	return nil
}

func (r *jsonReader) addValue(name string, v event.Value) {
	if v.Kind() == event.KindString {
		r.addCell(r.column(name), v.Str(), false)
		return
	}
	r.encoded = v.AppendJSON(r.encoded[:0])
	r.addCell(r.column(name), event.Freeze(r.encoded), true)
}
