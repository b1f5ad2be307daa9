package expression

import (
	"fmt"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// scope lays out a run's slots for an outermost loop or `let` and all that is in it: the variables, each
// loop's present item and each call's arguments. Nothing is recursive, so each has a place of its own.
type scope struct {
	slots int
	// visible gives the slots of names, from outermost to innermost.
	visible []binding
}

type binding struct {
	name string
	slot int
}

func (s *scope) reserve(slots int) (first int) {
	s.slots += slots
	return s.slots - slots
}

func (s *scope) variable(name string) valueFunc {
	for _, b := range slices.Backward(s.visible) {
		if b.name == name {
			return func(_ event.Event, r *run) (event.Value, error) { return r.slots[b.slot], nil }
		}
	}
	return func(event.Event, *run) (event.Value, error) {
		return event.Value{}, fmt.Errorf("%s is unknown here", name)
	}
}

func (s *scope) chargedCall(f *function, args []valueFunc) valueFunc {
	first := s.reserve(len(args))
	return func(e event.Event, r *run) (_ event.Value, err error) {
		values := r.slots[first : first+len(args)]
		if f.variadic != nil {
			values = make([]event.Value, len(args)) // it may keep them
		}
		for i, arg := range args {
			if values[i], err = arg(e, r); err != nil {
				return event.Value{}, err
			}
		}
		return r.call(f, values)
	}
}

func chargedTruth(value valueFunc) testFunc {
	return func(e event.Event, r *run) (bool, error) {
		v, err := value(e, r)
		if err == nil {
			err = r.spend(stepWork)
		}
		if err != nil {
			return false, err
		}
		return truth(v)
	}
}

// scoped compiles a variable, a `let` or a loop.
func (c *closures) scoped(node ast.Node) valueFunc {
	if c.scope == nil {
		return c.inNewScope(node)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.scope.variable(n.Value)
	case *ast.PointerNode:
		return c.scope.variable("#" + n.Name)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	default:
		return c.loop(node.(*ast.BuiltinNode))
	}
}

func (c *closures) let(n *ast.VariableDeclaratorNode) valueFunc {
	value := c.value(n.Value)
	body, slot := c.valueWith(n.Expr, n.Name)
	return func(e event.Event, r *run) (_ event.Value, err error) {
		if r.slots[slot], err = value(e, r); err != nil {
			return event.Value{}, err
		}
		return body(e, r)
	}
}

// inNewScope compiles node so that each evaluation has a budget and slots of its own.
func (c *closures) inNewScope(node ast.Node) valueFunc {
	inner := &closures{tree: c.tree, scope: &scope{}}
	evaluate := inner.value(node)
	runs := sync.Pool{New: func() any { return &run{slots: make([]event.Value, inner.scope.slots)} }}
	return func(e event.Event, _ *run) (event.Value, error) {
		r := runs.Get().(*run)
		defer runs.Put(r)
		r.meter = meter{event: e}
		v, err := evaluate(e, r)
		if err != nil {
			return event.Value{}, err
		}
		return v, r.allowResult(v)
	}
}

// valueWith compiles node with more names visible, and returns the first of their slots.
func (c *closures) valueWith(node ast.Node, names ...string) (_ valueFunc, first int) {
	s, outer := c.scope, c.scope.visible
	defer func() { s.visible = outer }()
	first = s.reserve(len(names))
	for i, name := range names {
		s.visible = append(s.visible, binding{name, first + i})
	}
	return c.value(node), first
}
