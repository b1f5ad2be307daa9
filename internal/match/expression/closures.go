package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// The memo is nil unless the closure was compiled with shared searches.
type (
	valueFunc func(event.Event, *memo) (event.Value, error)
	testFunc  func(event.Event, *memo) (bool, error)
)

// closures compiles a patched tree.
type closures struct {
	tree   *tree
	shared *sharedSearches // nil for a lone expression
}

func (c *closures) value(node ast.Node) valueFunc {
	switch n := node.(type) {
	case *ast.ConstantNode:
		v := fromVM(n.Value)
		return func(event.Event, *memo) (event.Value, error) { return v, nil }
	case *ast.UnaryNode:
		return boolValue(c.test(n))
	case *ast.BinaryNode:
		if n.Operator != "??" {
			return boolValue(c.test(n))
		}
		first, fallback := c.value(n.Left), c.value(n.Right)
		return func(e event.Event, m *memo) (event.Value, error) {
			if v, err := first(e, m); err != nil || !v.IsNull() {
				return v, err
			}
			return fallback(e, m)
		}
	case *ast.ConditionalNode:
		test, yes, no := c.test(n.Cond), c.value(n.Exp1), c.value(n.Exp2)
		return func(e event.Event, m *memo) (event.Value, error) {
			ok, err := test(e, m)
			if err != nil {
				return event.Value{}, err
			}
			if ok {
				return yes(e, m)
			}
			return no(e, m)
		}
	case *ast.CallNode:
		return c.call(n)
	default:
		return c.tree.metered(node)
	}
}

func boolValue(test testFunc) valueFunc {
	return func(e event.Event, m *memo) (event.Value, error) {
		ok, err := test(e, m)
		return event.Bool(ok), err
	}
}

func (c *closures) call(node ast.Node) valueFunc {
	if path, ok := pathOf(node); ok {
		return func(e event.Event, _ *memo) (event.Value, error) { return follow(e.Body, &path), nil }
	}
	if name, ok := metaOf(node); ok {
		return func(e event.Event, _ *memo) (event.Value, error) { return readMeta(e, name), nil }
	}
	if test := c.textTest(node); test != nil {
		return boolValue(test)
	}
	name, argNodes := callOf(node)
	switch name {
	case triedCall:
		return c.try(argNodes[1])
	case pathCall:
		keys, _ := constantOf(argNodes[1])
		base, path := c.value(argNodes[0]), pathThrough(keys)
		return func(e event.Event, m *memo) (event.Value, error) {
			v, err := base(e, m)
			return follow(v, &path), err
		}
	}
	f, args := c.tree.functions[name], convertAll(argNodes, c.value)
	metered := f.isMetered()
	if f.variadic != nil {
		return func(e event.Event, m *memo) (v event.Value, err error) {
			values := make([]event.Value, len(args))
			for i, arg := range args {
				if values[i], err = arg(e, m); err != nil {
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
	return func(e event.Event, m *memo) (v event.Value, err error) {
		var values [3]event.Value
		for i, arg := range args {
			if values[i], err = arg(e, m); err != nil {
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
		return func(e event.Event, m *memo) (bool, error) {
			ok, err := inner(e, m)
			return !ok && err == nil, err
		}
	case *ast.BinaryNode:
		if n.Operator != "??" {
			left, right, decisive := c.test(n.Left), c.test(n.Right), n.Operator == "||"
			return func(e event.Event, m *memo) (bool, error) {
				if ok, err := left(e, m); ok == decisive || err != nil {
					return ok, err
				}
				return right(e, m)
			}
		}
	case *ast.CallNode:
		name, args := callOf(n)
		if name == truthCall {
			return c.test(args[0])
		}
		if test := c.textTest(n); test != nil {
			return test
		}
		if compare := tests[name]; compare != nil {
			return c.comparison(compare, args[0], args[1])
		}
	}
	value := c.value(node)
	return func(e event.Event, m *memo) (bool, error) {
		v, err := value(e, m)
		if err != nil {
			return false, err
		}
		return truth(v)
	}
}

func (c *closures) comparison(compare comparison, leftNode, rightNode ast.Node) testFunc {
	path, isField := pathOf(leftNode)
	if want, ok := constantOf(rightNode); ok && isField {
		return func(e event.Event, _ *memo) (bool, error) { return compare(follow(e.Body, &path), want) }
	}
	left, right := c.value(leftNode), c.value(rightNode)
	return func(e event.Event, m *memo) (bool, error) {
		a, err := left(e, m)
		if err != nil {
			return false, err
		}
		b, err := right(e, m)
		if err != nil {
			return false, err
		}
		return compare(a, b)
	}
}
