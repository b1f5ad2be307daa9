package reduce

import (
	"errors"

	"weir/pipeline/event"
)

// indexAbove is the number of fields beyond which a search by name uses a map.
const indexAbove = 32

// group is one merged event in the making. It owns all its memory.
type group struct {
	// fields are the first value of each top-level field, in order of appearance.
	// A merged field is null here, and holds the place for its slot's result.
	fields []event.Field
	index  map[string]int
	slots  []slot // one for each rule
	arena  event.Arena
	meta   *event.Meta
	time   int64 // of its latest event
	session

	events int
	count  int64 // events, with those that earlier reducers merged into them
	size   int   // at least the length of the result as JSON
	memory int   // charged to its entry
}

// find returns the position of a field, or -1. Events of a group tend to have one
// shape, so it tries the likely position first.
func (g *group) find(name string, likely int) int {
	if likely < len(g.fields) && g.fields[likely].Name == name {
		return likely
	}
	if g.index != nil {
		if i, found := g.index[name]; found {
			return i
		}
		return -1
	}
	for i := range g.fields {
		if g.fields[i].Name == name {
			return i
		}
	}
	return -1
}

func (g *group) addField(f event.Field) {
	g.fields = append(g.fields, f)
	if g.index == nil && len(g.fields) > indexAbove {
		g.index = map[string]int{}
	}
	for i := len(g.index); g.index != nil && i < len(g.fields); i++ {
		g.index[g.fields[i].Name] = i
	}
}

// check says why the group cannot take the value of the rule at a position, or returns nil.
func (g *group) check(i int, rule *rule) error {
	if s := &g.slots[i]; !s.filled && !g.hasRoomFor(rule.path) {
		return errors.New("what would hold it is not an object in an earlier event of the group")
	} else if s.filled && rule.strategy == concat && s.isList != (rule.value.Kind() == event.KindArray) {
		return errors.New("the group would mix text and arrays")
	}
	return nil
}

// hasRoomFor reports whether a value can be set at path without overwriting a
// first value that is not an object.
func (g *group) hasRoomFor(path event.Path) bool {
	v := event.Object(g.fields)
	if _, found := path.Get(v); found {
		return true
	}
	for _, name := range path.Names()[:len(path.Names())-1] {
		if v, _ = v.Get(name); v.Kind() != event.KindObject {
			return v.IsNull()
		}
	}
	return true
}

// mergedMeta keeps what says where an event goes. The merged event is no longer the
// record that was read, so a sink must not take that record's bytes or schema for its own.
func mergedMeta(first *event.Meta) *event.Meta {
	if first == nil {
		return nil
	}
	m := *first
	m.Origin, m.ValueSchema = nil, nil
	return m.Clone()
}
