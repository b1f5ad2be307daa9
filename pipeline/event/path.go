package event

import (
	"fmt"
	"slices"
	"strings"
)

// Path names a field, possibly nested: `level`, `http.status`, `tags[0]`. Any run of its
// names may be one flat key in the event, so `a.b.c` also finds {"a.b": {"c": 1}}. The
// zero Path is the whole body.
type Path struct {
	text  string
	names []string
	flat  string // the names as one key
	// indexed is set if a name ends like an index.
	indexed bool
}

// PathOf returns the path through the given names, taken literally.
func PathOf(names ...string) Path {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = escapeName(name)
	}
	return Path{text: strings.Join(escaped, "."), names: names, flat: flatKey(names), indexed: slices.ContainsFunc(names, hasIndex)}
}

func (p Path) String() string { return p.text }

// Names returns the path's parts, read-only.
func (p Path) Names() []string { return p.names }

// IsZero reports whether the path is unset.
func (p Path) IsZero() bool { return len(p.names) == 0 }

// IsTopLevel reports whether the path is one name, with no index.
func (p Path) IsTopLevel() bool { return len(p.names) == 1 && !p.indexed }

// Get returns the value at p inside v. If v spells the path in several ways, the nested
// field comes first, and then the longest flat key.
func (p Path) Get(v Value) (Value, bool) {
	if len(p.names) == 1 && !p.indexed {
		return v.Get(p.names[0])
	}
	found := v
	for i, name := range p.names {
		var ok bool
		if found, ok = found.Get(name); ok {
			continue
		}
		// A flat key can be no deeper than the walk has come.
		if !p.indexed && !mayBeFlat(v, p.names[:min(i+2, len(p.names))]) {
			return Value{}, false
		}
		return search(v, p.names, p.flat, nil, p.indexed)
	}
	return found, true
}

// In returns p as v spells it, with a name for each key on the way. What v lacks is nested.
func (p Path) In(v Value) Path { return PathOf(p.namesIn(v)...) }

// namesIn returns the keys that lead to what Get finds in v, or else to where it would be added.
func (p Path) namesIn(v Value) []string {
	if !p.indexed && !mayBeFlat(v, p.names) {
		return p.names
	}
	flat := p.flat
	for n := len(p.names); n > 1 || n == 1 && hasIndex(flat); n-- {
		if _, ok := get(v, p.names[:n]); ok {
			break
		}
		var keys []string
		if found, ok := search(v, p.names[:n], flat, &keys, p.indexed); ok && (n == len(p.names) || found.Kind() == KindObject) {
			slices.Reverse(keys)
			return append(keys, p.names[n:]...)
		}
		if keys := flatArrayIn(v, p.names[:n], flat); keys != nil {
			return append(keys, p.names[n:]...)
		}
		flat = flat[:max(len(flat)-len(p.names[n-1])-len(flatSeparator), 0)]
	}
	return p.names
}

func get(v Value, names []string) (Value, bool) {
	for _, name := range names {
		var ok bool
		if v, ok = v.Get(name); !ok {
			return Value{}, false
		}
	}
	return v, true
}

// Set returns a copy of v with the value at p replaced, or added last. Missing
// parents are created, and an array grows with nulls to reach an index. It fails rather than
// overwrite a parent of another kind.
func (p Path) Set(arena *Arena, v, value Value) (Value, error) {
	result, ok := set(arena, v, p.namesIn(v), value)
	if !ok && p.indexed {
		return v, fmt.Errorf("cannot set %s: a name needs an object, and an index an array that it would lengthen by at most %d", p.text, maxGrowth)
	} else if !ok {
		return v, fmt.Errorf("cannot set %s: what would hold it is not an object", p.text)
	}
	return result, nil
}

func set(arena *Arena, v Value, names []string, value Value) (Value, bool) {
	if len(names) == 0 {
		return value, true
	}
	if v.Kind() != KindObject && !v.IsNull() {
		return v, false
	}
	i := indexOf(v.Fields(), names[0])
	if i < 0 && hasIndex(names[0]) {
		if name, index, ok := cutIndex(names[0]); ok {
			return setItem(arena, v, name, index, names[1:], value)
		}
	}
	fields := append(arena.Fields(len(v.Fields())+1), v.Fields()...)
	if i < 0 {
		i, fields = len(fields), append(fields, Field{Name: names[0]})
	} else {
		fields, i = dropShadowed(fields, i)
	}
	var ok bool
	fields[i].Value, ok = set(arena, fields[i].Value, names[1:], value)
	if len(fields) > len(v.Fields()) && !v.IsNull() {
		return v.extended(fields), ok
	}
	return Object(fields), ok
}

// dropShadowed removes the earlier fields that have the name of fields[last], which
// would otherwise carry a replaced value on to the sinks. It returns last's new place.
func dropShadowed(fields []Field, last int) ([]Field, int) {
	name := fields[last].Name
	if indexOf(fields[:last], name) < 0 {
		return fields, last
	}
	earlier := slices.DeleteFunc(fields[:last], func(f Field) bool { return f.Name == name })
	return append(earlier, fields[last:]...), len(earlier)
}

// Remove returns v without the value at p, or v itself if there is none.
func (p Path) Remove(arena *Arena, v Value) Value {
	if _, ok := p.Get(v); !ok || p.IsZero() {
		return v
	}
	return remove(arena, v, p.namesIn(v))
}

func remove(arena *Arena, v Value, names []string) Value {
	if hasIndex(names[0]) && indexOf(v.Fields(), names[0]) < 0 {
		switch item, found := getKey(v, names[0]); {
		case found && len(names) == 1:
			return spliceItem(arena, v, names[0])
		case found:
			return spliceItem(arena, v, names[0], remove(arena, item, names[1:]))
		}
	}
	fields := arena.Fields(len(v.Fields()))
	for _, f := range v.Fields() {
		if f.Name == names[0] {
			if len(names) == 1 {
				continue
			}
			if f.Value.Kind() == KindObject {
				f.Value = remove(arena, f.Value, names[1:])
			}
		}
		fields = append(fields, f)
	}
	return Object(fields)
}

// Put sets a field in a slice that the caller is still building: it replaces
// every field of that name, or appends one.
func Put(fields []Field, name string, value Value) []Field {
	if i := indexOf(fields, name); i >= 0 {
		fields, i = dropShadowed(fields, i)
		fields[i].Value = value
		return fields
	}
	return append(fields, Field{name, value})
}
