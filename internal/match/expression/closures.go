package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

type (
	valueFunc func(event.Event, *run) (event.Value, error)
	testFunc  func(event.Event, *run) (bool, error)
)

// run is the state of one evaluation. A closure that needs none is given nil.
type run struct {
	// memo is for closures that were compiled with shared searches.
	memo
	// meter and slots are for closures that were compiled in a scope.
	meter
	slots []event.Value
}

// closures compiles a patched tree.
type closures struct {
	tree   *tree
	shared *sharedSearches // nil for a lone expression
	// scope is nil outside any loop or `let`. Inside one, every call is charged for, and so takes no shortcut.
	scope *scope
}

func (c *closures) value(node ast.Node) valueFunc {
	switch n := node.(type) {
	case *ast.ConstantNode:
		v, _ := constantOf(n)
		return func(event.Event, *run) (event.Value, error) { return v, nil }
	case *ast.UnaryNode:
		return boolValue(c.test(n))
	case *ast.BinaryNode:
		if n.Operator != "??" {
			return boolValue(c.test(n))
		}
		first, fallback := c.value(n.Left), c.value(n.Right)
		return func(e event.Event, r *run) (event.Value, error) {
			if v, err := first(e, r); err != nil || !v.IsNull() {
				return v, err
			}
			return fallback(e, r)
		}
	case *ast.ConditionalNode:
		test, yes, no := c.test(n.Cond), c.value(n.Exp1), c.value(n.Exp2)
		return func(e event.Event, r *run) (event.Value, error) {
			ok, err := test(e, r)
			if err != nil {
				return event.Value{}, err
			}
			if ok {
				return yes(e, r)
			}
			return no(e, r)
		}
	case *ast.CallNode:
		return c.call(n)
	default:
		return c.scoped(node)
	}
}

func boolValue(test testFunc) valueFunc {
	return func(e event.Event, r *run) (event.Value, error) {
		ok, err := test(e, r)
		return event.Bool(ok), err
	}
}

func (c *closures) call(node ast.Node) valueFunc {
	if path, ok := pathOf(node); ok && c.scope == nil {
		return func(e event.Event, _ *run) (event.Value, error) { return follow(e.Body, &path), nil }
	}
	if test := c.shortcut(node); test != nil {
		return boolValue(test)
	}
	switch name, args := callOf(node); name {
	case bodyCall:
		return func(e event.Event, _ *run) (event.Value, error) { return e.Body, nil }
	case metaCall:
		part, _ := metaOf(node)
		return c.meta(part)
	case pathCall:
		keys, _ := constantOf(args[1])
		return c.path(c.value(args[0]), pathThrough(keys))
	case tryCall:
		attempt := c.value(args[0])
		return func(e event.Event, r *run) (event.Value, error) { return caught(attempt(e, r)) }
	default:
		f, values := c.tree.functions[name], convertAll(args, c.value)
		if c.scope != nil {
			return c.scope.chargedCall(f, values)
		}
		return singleCall(f, values)
	}
}

func (c *closures) meta(part string) valueFunc {
	if c.scope == nil {
		return func(e event.Event, _ *run) (event.Value, error) { return readMeta(e, part), nil }
	}
	return func(e event.Event, r *run) (event.Value, error) {
		v := readMeta(e, part)
		return v, r.spend(stepWork + metaWork(v))
	}
}

func (c *closures) path(base valueFunc, path event.Path) valueFunc {
	charged := c.scope != nil
	return func(e event.Event, r *run) (event.Value, error) {
		v, err := base(e, r)
		if charged && err == nil {
			err = r.spend(stepWork + pathWork(v, path.Names()))
		}
		return follow(v, &path), err
	}
}

// singleCall is for a call that runs once for each event, and so is limited only if it can be more than linear.
func singleCall(f *function, args []valueFunc) valueFunc {
	metered := f.isMetered()
	if f.variadic != nil {
		return func(e event.Event, r *run) (v event.Value, err error) {
			values := make([]event.Value, len(args))
			for i, arg := range args {
				if values[i], err = arg(e, r); err != nil {
					return event.Value{}, err
				}
			}
			if metered {
				if err := admit(e, f, argumentsOf(values)); err != nil {
					return event.Value{}, err
				}
			}
			return f.variadic(values)
		}
	}
	return func(e event.Event, r *run) (v event.Value, err error) {
		var values [3]event.Value
		for i, arg := range args {
			if values[i], err = arg(e, r); err != nil {
				return event.Value{}, err
			}
		}
		if metered {
			if err := admit(e, f, argumentsOf(values[:])); err != nil {
				return event.Value{}, err
			}
		}
		return f.call(values[0], values[1], values[2])
	}
}

func admit(e event.Event, f *function, args arguments) error {
	m := meter{event: e}
	return m.admit(&f.cost, args)
}

func (c *closures) test(node ast.Node) testFunc {
	switch n := node.(type) {
	case *ast.UnaryNode:
		inner := c.test(n.Node)
		return func(e event.Event, r *run) (bool, error) {
			ok, err := inner(e, r)
			return !ok && err == nil, err
		}
	case *ast.BinaryNode:
		if n.Operator != "??" {
			left, right, decisive := c.test(n.Left), c.test(n.Right), n.Operator == "||"
			return func(e event.Event, r *run) (bool, error) {
				if ok, err := left(e, r); ok == decisive || err != nil {
					return ok, err
				}
				return right(e, r)
			}
		}
	case *ast.CallNode:
		if test := c.shortcut(n); test != nil {
			return test
		}
		switch name, args := callOf(n); {
		case name == truthCall && c.scope != nil:
			return chargedTruth(c.value(args[0]))
		case name == truthCall:
			return c.test(args[0])
		case tests[name] != nil && c.scope == nil:
			return c.comparison(tests[name], args[0], args[1])
		}
	}
	value := c.value(node)
	return func(e event.Event, r *run) (bool, error) {
		v, err := value(e, r)
		if err != nil {
			return false, err
		}
		return truth(v)
	}
}

func (c *closures) comparison(compare comparison, leftNode, rightNode ast.Node) testFunc {
	path, isField := pathOf(leftNode)
	if want, ok := constantOf(rightNode); ok && isField {
		return func(e event.Event, _ *run) (bool, error) { return compare(follow(e.Body, &path), want) }
	}
	left, right := c.value(leftNode), c.value(rightNode)
	return func(e event.Event, r *run) (bool, error) {
		a, err := left(e, r)
		if err != nil {
			return false, err
		}
		b, err := right(e, r)
		if err != nil {
			return false, err
		}
		return compare(a, b)
	}
}
