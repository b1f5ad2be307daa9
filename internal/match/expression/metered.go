package expression

import (
	"fmt"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// run is one evaluation of an outermost loop or `let`.
type run struct {
	meter
	// slots holds the variables, each loop's present item and each call's arguments. Nothing
	// is recursive, so each has a place of its own.
	slots []event.Value
}

type runFunc func(*run) (event.Value, error)

// meteredClosures compiles a patched tree so that every call is charged for.
type meteredClosures struct {
	tree  *tree
	slots int
	// scope gives the slots of the names that are visible, from outermost to innermost.
	scope []binding
}

type binding struct {
	name string
	slot int
}

func (t *tree) metered(node ast.Node) valueFunc {
	c := &meteredClosures{tree: t}
	evaluate := c.compile(node)
	runs := sync.Pool{New: func() any { return &run{slots: make([]event.Value, c.slots)} }}
	return func(e event.Event, _ *memo) (event.Value, error) {
		r := runs.Get().(*run)
		defer runs.Put(r)
		r.meter = meter{event: e}
		v, err := evaluate(r)
		if err != nil {
			return event.Value{}, err
		}
		return v, r.allowResult(v)
	}
}

func (c *meteredClosures) reserve(slots int) (first int) {
	c.slots += slots
	return c.slots - slots
}

// compileWith also returns the first of the names' slots.
func (c *meteredClosures) compileWith(node ast.Node, names ...string) (_ runFunc, first int) {
	outer := c.scope
	defer func() { c.scope = outer }()
	first = c.reserve(len(names))
	for i, name := range names {
		c.scope = append(c.scope, binding{name, first + i})
	}
	return c.compile(node), first
}

func (c *meteredClosures) variable(name string) runFunc {
	for _, b := range slices.Backward(c.scope) {
		if b.name == name {
			return func(r *run) (event.Value, error) { return r.slots[b.slot], nil }
		}
	}
	return func(*run) (event.Value, error) { return event.Value{}, fmt.Errorf("%s is unknown here", name) }
}

func (c *meteredClosures) compile(node ast.Node) runFunc {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.variable(n.Value)
	case *ast.PointerNode:
		return c.variable("#" + n.Name)
	case *ast.VariableDeclaratorNode:
		value := c.compile(n.Value)
		body, slot := c.compileWith(n.Expr, n.Name)
		return func(r *run) (_ event.Value, err error) {
			if r.slots[slot], err = value(r); err != nil {
				return event.Value{}, err
			}
			return body(r)
		}
	case *ast.UnaryNode:
		inner := c.compile(n.Node)
		return func(r *run) (event.Value, error) {
			v, err := inner(r)
			return event.Bool(!v.Bool()), err
		}
	case *ast.BinaryNode:
		left, right := c.compile(n.Left), c.compile(n.Right)
		fallsBack, decisive := n.Operator == "??", n.Operator == "||"
		return func(r *run) (event.Value, error) {
			if v, err := left(r); err != nil || fallsBack && !v.IsNull() || !fallsBack && v.Bool() == decisive {
				return v, err
			}
			return right(r)
		}
	case *ast.ConditionalNode:
		test, yes, no := c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2)
		return func(r *run) (event.Value, error) {
			if v, err := test(r); err != nil {
				return v, err
			} else if v.Bool() {
				return yes(r)
			}
			return no(r)
		}
	case *ast.BuiltinNode:
		return c.loop(n)
	case *ast.CallNode:
		return c.call(callOf(n))
	default:
		v, _ := constantOf(node)
		return func(*run) (event.Value, error) { return v, nil }
	}
}

func (c *meteredClosures) call(name string, argNodes []ast.Node) runFunc {
	switch name {
	case bodyCall:
		return func(r *run) (event.Value, error) { return r.event.Body, nil }
	case metaCall:
		part, _ := constantOf(argNodes[0])
		return func(r *run) (event.Value, error) {
			v := readMeta(r.event, part.Str())
			headers, _ := v.Get("headers")
			return v, r.spend(stepWork * (1 + len(v.Fields()) + len(headers.Fields())))
		}
	case pathCall:
		keys, _ := constantOf(argNodes[1])
		base, path := c.compile(argNodes[0]), pathThrough(keys)
		return func(r *run) (event.Value, error) {
			v, err := base(r)
			if err != nil {
				return v, err
			}
			return follow(v, &path), r.spend(stepWork + pathWork(v, path.Names()))
		}
	case triedCall:
		attempt := c.compile(argNodes[1])
		return func(r *run) (event.Value, error) { return caught(attempt(r)) }
	}
	f, args, first := c.tree.functions[name], convertAll(argNodes, c.compile), c.reserve(len(argNodes))
	return func(r *run) (_ event.Value, err error) {
		values := r.slots[first : first+len(args)]
		if f.variadic != nil {
			values = make([]event.Value, len(args)) // it may keep them
		}
		for i, arg := range args {
			if values[i], err = arg(r); err != nil {
				return event.Value{}, err
			}
		}
		return r.call(f, values)
	}
}
