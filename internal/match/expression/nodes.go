package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

func identifier(name string) ast.Node { return &ast.IdentifierNode{Value: name} }

func constant(v event.Value) ast.Node { return &ast.ConstantNode{Value: v} }

func call(name string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: identifier(name), Arguments: args}
}

func constantOf(node ast.Node) (event.Value, bool) {
	if n, ok := node.(*ast.ConstantNode); ok {
		return n.Value.(event.Value), true
	}
	return event.Value{}, false
}

// callOf returns the name and arguments of a call, and "" for any other node.
func callOf(node ast.Node) (string, []ast.Node) {
	if n, ok := node.(*ast.CallNode); ok {
		return n.Callee.(*ast.IdentifierNode).Value, n.Arguments
	}
	return "", nil
}

func readMeta(e event.Event, name string) event.Value {
	if name == "" {
		return e.MetaObject()
	}
	return e.MetaValue(name)
}

// metaOf returns the name that node reads from meta; "" is all of it.
func metaOf(node ast.Node) (string, bool) {
	name, args := callOf(node)
	if name != metaCall {
		return "", false
	}
	v, _ := constantOf(args[0])
	return v.Str(), true
}

// pathOf returns the path that node follows from the body, if that is all it does.
func pathOf(node ast.Node) (event.Path, bool) {
	name, args := callOf(node)
	if name != getCall && name != pathCall {
		return event.Path{}, name == bodyCall
	}
	key, isConstant := constantOf(args[1])
	base, _ := callOf(args[0])
	if name == pathCall {
		return pathThrough(key), base == bodyCall
	}
	return event.PathOf(key.Str()), base == bodyCall && isConstant && key.Kind() == event.KindString
}

func pathThrough(names event.Value) event.Path {
	return event.PathOf(convertAll(names.Items(), event.Value.Str)...)
}

func follow(body event.Value, path *event.Path) event.Value {
	v, _ := path.Get(body)
	return v
}

func constantsOf(nodes []ast.Node) ([]event.Value, bool) {
	values := make([]event.Value, len(nodes))
	for i, node := range nodes {
		var ok bool
		if values[i], ok = constantOf(node); !ok {
			return nil, false
		}
	}
	return values, true
}
