package parse

import (
	"fmt"

	"weir/pipeline/event"
)

var errTooManyKeys = fmt.Errorf("the text has more than %d keys", event.DefaultMaxFields)

const repeatedAsArray = "array"

// pairs gathers the keys and values of one text.
type pairs struct {
	repeated string // as in Config.RepeatedKeys
	fields   []event.Field
}

func (p *pairs) add(key string, value event.Value) error {
	if len(p.fields) == event.DefaultMaxFields {
		return errTooManyKeys
	}
	p.fields = append(p.fields, event.Field{Name: key, Value: value})
	return nil
}

func (p *pairs) reset() {
	clear(p.fields)
	p.fields = p.fields[:0]
}

// object gives each key one field, where it first came.
func (p *pairs) object(arena *event.Arena) event.Value {
	return p.objectIn(arena, arena.Fields(len(p.fields)))
}

// objectIn is object in the room of an empty slice, which may be that of p.fields.
func (p *pairs) objectIn(arena *event.Arena, fields []event.Field) event.Value {
	const fewKeys = 64
	var positions map[string]int
	if len(p.fields) > fewKeys {
		positions = make(map[string]int, len(p.fields))
	}
	var repeats map[int][]event.Value
	var names event.NameFilter
	for _, f := range p.fields {
		i := len(fields)
		if names.Add(f.Name) || positions != nil {
			i = position(fields, positions, f.Name)
		}
		switch {
		case i == len(fields):
			fields = append(fields, f)
		case p.repeated == "last":
			fields[i] = f
		case p.repeated == repeatedAsArray:
			if repeats == nil {
				repeats = map[int][]event.Value{}
			}
			if repeats[i] == nil {
				repeats[i] = append(arena.Values(2), fields[i].Value)
			}
			repeats[i] = append(repeats[i], f.Value)
			fields[i].Value = event.Array(repeats[i])
		}
	}
	return event.Object(fields)
}

// position returns where a name is in fields, or else where it will be. The index may be nil.
func position(fields []event.Field, index map[string]int, name string) int {
	if index == nil {
		for i := range fields {
			if fields[i].Name == name {
				return i
			}
		}
	} else if i, ok := index[name]; ok {
		return i
	} else {
		index[name] = len(fields)
	}
	return len(fields)
}
