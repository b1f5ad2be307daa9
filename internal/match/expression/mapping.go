package expression

import (
	"cmp"
	"fmt"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

var mappings = map[string]mapping{"map_keys": {"map_keys", true}, "map_values": {"map_values", false}}

// mapping patches map_keys or map_values to a map over the object's parts.
func (p *patcher) mapping(n *ast.BuiltinNode, m mapping) ast.Node {
	const object = "$object"
	deep := constant(event.Bool(false))
	if len(n.Arguments) > 2 {
		deep = p.patch(n.Arguments[2])
	}
	if v, ok := constantOf(deep); !ok || v.Kind() != event.KindBool {
		return p.fail(n, "the third argument of %s is true, to reach what is nested", m.name)
	}
	each := n.Arguments[1].(*ast.PredicateNode).Node
	direct := readsOnlyItem(each)
	p.canExpand, p.itemIsBody, p.loops = true, direct, append(p.loops, "map")
	body := p.patch(each)
	p.itemIsBody, p.loops = false, p.loops[:len(p.loops)-1]
	if direct && p.err == nil {
		change := (&closures{tree: &tree{functions: p.functions}}).value(body)
		return p.apply(n, fmt.Sprintf("%s %d", m.name, len(p.functions)), &function{call: m.directly(change)}, p.patch(n.Arguments[0]), deep)
	}
	parts := p.apply(n, m.name+" list", &function{call: m.list}, identifier(object), deep)
	loop := &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{parts, &ast.PredicateNode{Node: body}}}
	return p.unlessNil(n, object, p.patch(n.Arguments[0]), p.apply(n, m.name, &function{call: m.apply}, identifier(object), deep, loop))
}

// readsOnlyItem reports whether a loop's parsed body needs nothing but #, and has no loop of its
// own. Its work is then linear, and it can run without a meter.
func readsOnlyItem(body ast.Node) bool {
	var others otherInputs
	ast.Walk(&body, &others)
	return others == 0
}

type otherInputs int

func (count *otherInputs) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode, *ast.PredicateNode, *ast.VariableDeclaratorNode:
		*count++
	case *ast.PointerNode:
		if n.Name != "" {
			*count++
		}
	case *ast.BuiltinNode:
		if f := functions[n.Name]; f == nil || f.varies {
			*count++
		}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && functions[callee.Value] != nil && !functions[callee.Value].varies {
			*count-- // its name was counted
		}
	}
}

// directly makes a call that gives each part to change, as the body of an event.
func (m mapping) directly(change valueFunc) callFunc {
	return func(v, deep, _ event.Value) (event.Value, error) {
		if v.IsNull() {
			return v, nil
		}
		if v.Kind() != event.KindObject {
			return event.Value{}, needsObject(m.name, v)
		}
		limits, size := meter{event: event.Event{Body: v}}, 0
		var failure error
		result, err := m.walk(v, deep.Bool(), true, func(part event.Value) event.Value {
			if failure != nil {
				return part
			}
			changed, err := change(event.Event{Body: part}, nil)
			if failure = err; err == nil {
				size += changed.Size()
				failure = limits.allowSize(size)
			}
			return changed
		})
		return result, cmp.Or(failure, err)
	}
}

// mapping is map_keys or map_values, which run as a loop over what list gives. The loop's
// results then go back in by the same walk.
type mapping struct {
	name   string
	ofKeys bool
}

func (m mapping) list(v, deep, _ event.Value) (event.Value, error) {
	if v.Kind() != event.KindObject {
		return event.Value{}, needsObject(m.name, v)
	}
	var parts []event.Value
	_, err := m.walk(v, deep.Bool(), false, func(part event.Value) event.Value {
		parts = append(parts, part)
		return part
	})
	return event.Array(parts), err
}

func (m mapping) apply(v, deep, results event.Value) (event.Value, error) {
	rest := results.Items()
	if v.Kind() != event.KindObject || results.IsNull() {
		return event.Value{}, nil // list failed, inside try
	}
	return m.walk(v, deep.Bool(), true, func(event.Value) (next event.Value) {
		next, rest = rest[0], rest[1:]
		return next
	})
}

func (m mapping) walk(v event.Value, deep, build bool, change func(event.Value) event.Value) (_ event.Value, err error) {
	inner := func(part event.Value) (event.Value, error) {
		switch {
		case deep && part.Kind() >= event.KindArray:
			return m.walk(part, deep, build, change)
		case m.ofKeys:
			return part, nil
		default:
			return change(part), nil
		}
	}
	if v.Kind() == event.KindArray {
		items := make([]event.Value, len(v.Items()))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = inner(v.Items()[i])
		}
		return event.Array(items), err
	}
	var b objectBuilder
	if build {
		b.fields = make([]event.Field, 0, len(v.Fields()))
	}
	for _, f := range v.Fields() {
		if m.ofKeys {
			name := change(event.String(f.Name))
			if !isText(name) {
				return event.Value{}, fmt.Errorf("map_keys must give text for each name, not %s", describe(name))
			}
			f.Name = name.Str()
		}
		if f.Value, err = inner(f.Value); err != nil {
			return event.Value{}, err
		}
		if build {
			b.put(f.Name, f.Value)
		}
	}
	return event.Object(b.fields), nil
}
