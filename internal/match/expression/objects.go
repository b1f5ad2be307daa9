package expression

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"weir/pipeline/event"
)

func isEmpty(v event.Value) bool {
	return v.IsNull() || (isText(v) || v.Kind() >= event.KindArray) && len(v.Str())+len(v.Items())+len(v.Fields()) == 0
}

// isNullish also takes blank text, and the dash that access logs write for nothing.
func isNullish(v event.Value) bool {
	text := strings.TrimSpace(v.Str())
	return v.IsNull() || isText(v) && (text == "" || text == "-")
}

func compactTo(v, depth, _ event.Value) (event.Value, error) {
	switch {
	case depth.IsNull():
		return compact(v, math.MaxInt64), nil
	case depth.Kind() != event.KindInt || depth.Int() < 1:
		return event.Value{}, errors.New("compact takes a depth of 1 or more")
	default:
		return compact(v, depth.Int()), nil
	}
}

// compact removes what is empty down to a depth, and then what that leaves empty.
func compact(v event.Value, depth int64) event.Value {
	if depth == 0 {
		return v
	}
	switch v.Kind() {
	case event.KindArray:
		items := make([]event.Value, 0, len(v.Items()))
		for _, item := range v.Items() {
			if item = compact(item, depth-1); !isEmpty(item) {
				items = append(items, item)
			}
		}
		return event.Array(items)
	case event.KindObject:
		fields := make([]event.Field, 0, len(v.Fields()))
		for _, f := range v.Fields() {
			if f.Value = compact(f.Value, depth-1); !isEmpty(f.Value) {
				fields = append(fields, f)
			}
		}
		return event.Object(fields)
	default:
		return v
	}
}

func mergeDeep(objects []event.Value) (event.Value, error) {
	var fields []event.Field
	for _, v := range objects {
		if v.IsNull() {
			return v, nil
		}
		if v.Kind() != event.KindObject {
			return event.Value{}, fmt.Errorf("merge_deep needs objects, not %s", describe(v))
		}
		fields = append(fields, v.Fields()...)
	}
	return joinRepeated(fields), nil
}

// joinRepeated makes one field of those with one name. Objects are joined, and any other
// value replaces what came before it.
func joinRepeated(fields []event.Field) event.Value {
	b := objectBuilder{fields: make([]event.Field, 0, len(fields))}
	var joined map[int][]event.Field
	for _, f := range fields {
		i := b.find(f.Name)
		if i < 0 || b.fields[i].Value.Kind() != event.KindObject || f.Value.Kind() != event.KindObject {
			b.put(f.Name, f.Value)
			delete(joined, i)
			continue
		}
		if joined == nil {
			joined = map[int][]event.Field{}
		}
		if joined[i] == nil {
			joined[i] = append(joined[i], b.fields[i].Value.Fields()...)
		}
		joined[i] = append(joined[i], f.Value.Fields()...)
	}
	for i, inner := range joined {
		b.fields[i].Value = joinRepeated(inner)
	}
	return event.Object(b.fields)
}

// unflatten nests the flat keys of an object. One whose parent holds another kind of value
// stays flat there, so that neither is lost.
func unflatten(fields []event.Field, separator string, depth int) (event.Value, error) {
	if depth > event.DefaultMaxDepth {
		return event.Value{}, fmt.Errorf("the result would be nested more than %d deep", event.DefaultMaxDepth)
	}
	own, b := objectBuilder{fields: make([]event.Field, 0, len(fields))}, objectBuilder{fields: make([]event.Field, 0, len(fields))}
	for _, f := range fields {
		if !strings.Contains(f.Name, separator) {
			own.put(f.Name, f.Value)
		}
	}
	children := map[string][]event.Field{}
	for _, f := range fields {
		name, rest, nested := strings.Cut(f.Name, separator)
		parent := own.find(name)
		switch {
		case nested && name != "" && rest != "" && (parent < 0 || own.fields[parent].Value.Kind() == event.KindObject):
			children[name] = append(children[name], event.Field{Name: rest, Value: f.Value})
			b.put(name, event.Object(nil))
		case !nested && f.Value.Kind() == event.KindObject:
			children[name] = append(children[name], f.Value.Fields()...)
			b.put(name, event.Object(nil))
		default:
			b.put(f.Name, f.Value)
		}
	}
	for i, f := range b.fields {
		if inner := children[f.Name]; inner != nil && f.Value.Kind() == event.KindObject {
			var err error
			if b.fields[i].Value, err = unflatten(inner, separator, depth+1); err != nil {
				return event.Value{}, err
			}
		}
	}
	return event.Object(b.fields), nil
}

func unflattenObject(v, separator, _ event.Value) (event.Value, error) {
	switch {
	case separator.IsNull():
		separator = event.String(".")
	case !isText(separator) || separator.Str() == "":
		return event.Value{}, errors.New("the separator of unflatten is text that is not empty")
	}
	if v.IsNull() {
		return v, nil
	}
	if v.Kind() != event.KindObject {
		return event.Value{}, needsObject("unflatten", v)
	}
	return unflatten(v.Fields(), separator.Str(), 1)
}

func needsObject(name string, got event.Value) error {
	return fmt.Errorf("%s needs an object, not %s", name, describe(got))
}
