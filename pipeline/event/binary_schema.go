package event

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A schema is stored as a block of its own inside the outer one. Its nodes are
// numbered as they appear, since a recursive type refers back to itself.
const (
	schemaNone = iota
	// schemaNative is exactly the Connect view of a NativeType.
	schemaNative
	schemaSpelledOut
	// schemaEarlier+n is node n.
	schemaEarlier
)

// schema writes 0 for nil, or a number from 1. The first use of a number defines it.
func (w *BinaryWriter) schema(s *Schema) {
	number, known := w.schemaNumbers[s]
	if s == nil || known {
		w.Int(int64(number))
		return
	}
	if w.schemaNumbers == nil {
		w.schemaNumbers, w.encodedSchema = map[*Schema]int{}, map[string]int{}
	}
	inner := schemaWriter{nodes: map[*Schema]int{}, documents: map[SchemaDocument]int{}}
	inner.node(s)
	encoded := Freeze(inner.Bytes())
	if number, known = w.encodedSchema[encoded]; !known {
		number = len(w.encodedSchema) + 1
	}
	w.schemaNumbers[s], w.encodedSchema[encoded] = number, number
	if w.Int(int64(number)); !known {
		w.Text(encoded)
	}
}

type schemaWriter struct {
	BinaryWriter
	nodes     map[*Schema]int
	documents map[SchemaDocument]int
}

func (w *schemaWriter) node(s *Schema) {
	switch number, seen := w.nodes[s]; {
	case s == nil:
		w.Int(schemaNone)
		return
	case seen:
		w.Int(int64(schemaEarlier + number))
		return
	case s.Native != nil && s.Native.Connect() == s:
		w.Int(schemaNative)
		w.native(s.Native)
		return
	}
	w.nodes[s] = len(w.nodes)
	w.Int(schemaSpelledOut)
	w.Text(string(s.Type))
	w.Bool(s.Optional)
	w.Text(s.Name)
	w.Int(int64(s.Version))
	w.Text(s.Doc)
	w.Value(s.Default)
	w.Count(len(s.Parameters))
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		w.Text(name)
		w.Text(s.Parameters[name])
	}
	w.Count(len(s.Fields))
	for _, f := range s.Fields {
		w.Text(f.Name)
		w.node(f.Schema)
	}
	w.node(s.Keys)
	w.node(s.Values)
	if w.Bool(s.Native != nil); s.Native != nil {
		w.native(s.Native)
	}
}

func (w *schemaWriter) native(t NativeType) {
	document, index := t.Definition()
	number, known := w.documents[document]
	if !known {
		number = len(w.documents)
		w.documents[document] = number
	}
	if w.Int(int64(number)); !known {
		w.Text(document.Language)
		w.Text(document.Text)
	}
	w.Int(int64(index))
}

// schemaCache holds what has been decoded, by its stored form. A topic has a
// handful of schemas, so it simply starts again when it is full.
type schemaCache struct {
	schemas   map[string]*Schema
	documents map[SchemaDocument][]NativeType
	bytes     int
}

func (r *BinaryReader) schema() *Schema {
	const mostCachedBytes = 4 << 20
	number := r.Int()
	if number == int64(len(r.schemas))+1 {
		if r.cache == nil || r.cache.bytes > mostCachedBytes {
			r.cache = &schemaCache{schemas: map[string]*Schema{}, documents: map[SchemaDocument][]NativeType{}}
		}
		s, err := r.cache.decode(r.Text())
		if r.schemas = append(r.schemas, s); err != nil {
			r.fail(err)
		}
	}
	if number < 0 || number > int64(len(r.schemas)) {
		r.fail(errDamagedBlock)
	} else if number > 0 {
		return r.schemas[number-1]
	}
	return nil
}

func (c *schemaCache) decode(encoded string) (*Schema, error) {
	if s, ok := c.schemas[encoded]; ok {
		return s, nil
	}
	encoded = strings.Clone(encoded) // the schema outlives its block
	r := schemaReader{cache: c}
	r.Reset(encoded)
	s := r.node()
	if r.err != nil {
		return nil, r.err
	}
	c.schemas[encoded], c.bytes = s, c.bytes+len(encoded)
	return s, nil
}

type schemaReader struct {
	BinaryReader
	cache     *schemaCache
	nodes     []*Schema
	documents [][]NativeType
}

func (r *schemaReader) node() *Schema {
	switch tag := r.Int(); {
	case tag == schemaNone:
		return nil
	case tag == schemaNative:
		if t := r.native(); t != nil {
			return t.Connect()
		}
		return nil
	case tag >= schemaEarlier && tag-schemaEarlier < int64(len(r.nodes)):
		return r.nodes[tag-schemaEarlier]
	case tag != schemaSpelledOut:
		r.fail(errDamagedBlock)
		return nil
	}
	s := &Schema{Type: SchemaType(r.Text()), Optional: r.Bool(), Name: r.Text(), Version: int(r.Int()), Doc: r.Text(), Default: r.Value()}
	r.nodes = append(r.nodes, s)
	if n := r.Count(); n > 0 {
		s.Parameters = map[string]string{}
		for range n {
			name := r.Text()
			s.Parameters[name] = r.Text()
		}
	}
	for range r.Count() {
		s.Fields = append(s.Fields, SchemaField{Name: r.Text(), Schema: r.node()})
	}
	s.Keys, s.Values = r.node(), r.node()
	if r.Bool() {
		s.Native = r.native()
	}
	return s
}

func (r *schemaReader) native() NativeType {
	number := r.Int()
	if number == int64(len(r.documents)) {
		r.documents = append(r.documents, r.parse(SchemaDocument{Language: r.Text(), Text: r.Text()}))
	}
	if index := r.Int(); number >= 0 && number < int64(len(r.documents)) && index >= 0 && index < int64(len(r.documents[number])) {
		return r.documents[number][index]
	}
	r.fail(errDamagedBlock)
	return nil
}

func (r *schemaReader) parse(document SchemaDocument) []NativeType {
	types, ok := r.cache.documents[document]
	if ok || r.err != nil {
		return types
	}
	parse := schemaLanguages[document.Language]
	if parse == nil {
		r.fail(fmt.Errorf("the stored events have a schema in %q, which this program cannot read", document.Language))
		return nil
	}
	types, err := parse(document.Text)
	if err != nil {
		r.fail(fmt.Errorf("the stored events' %s schema: %w", document.Language, err))
		return nil
	}
	r.cache.documents[document] = types
	return types
}
