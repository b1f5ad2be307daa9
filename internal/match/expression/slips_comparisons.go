package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// This file refuses comparisons whose outcome no event can change.

// staticType is what a parsed node gives whenever it is not nil, as a message names it.
type staticType string

const (
	unknownType staticType = ""
	textType    staticType = "text"
	numberType  staticType = "a number"
	truthType   staticType = "true or false"
	timeType    staticType = "a timestamp"
)

func staticTypeOf(node ast.Node) staticType {
	switch n := node.(type) {
	case *ast.StringNode:
		return textType
	case *ast.IntegerNode, *ast.FloatNode:
		return numberType
	case *ast.BoolNode:
		return truthType
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return truthType
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "string", "lower", "upper", "trim":
			return textType
		case "int", "float", "len":
			return numberType
		case "now", "date":
			return timeType
		}
	}
	return unknownType
}

// checkTypes refuses `int(status) == "500"`, and `!level == "info"`, which negates level alone.
func (p *patcher) checkTypes(n *ast.BinaryNode) {
	others := []ast.Node{n.Right}
	if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
		others = list.Nodes
	} else if !slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, n.Operator) {
		return
	}
	left := staticTypeOf(n.Left)
	mayMatch := func(other ast.Node) bool {
		right := staticTypeOf(other)
		return right == unknownType || right == left
	}
	if left == unknownType || len(others) == 0 || slices.ContainsFunc(others, mayMatch) {
		return
	}
	if not, ok := n.Left.(*ast.UnaryNode); ok {
		p.slipped(not, "%s applies only to what stands next to it; write %[1]s (a %s b)", not.Operator, n.Operator)
	} else {
		p.slipped(n, "this compares %s with %s; write both as one type, or convert one with int(), float(), string() or date()", left, staticTypeOf(others[0]))
	}
}

// checkRange refuses `a < 200 && a >= 300` and `a >= 200 || a < 300`.
func (p *patcher) checkRange(n *ast.BinaryNode) {
	bounds := map[byte]*ast.BinaryNode{}
	for _, side := range []ast.Node{n.Left, n.Right} {
		test, ok := side.(*ast.BinaryNode)
		if !ok {
			return
		}
		if _, isInteger := test.Right.(*ast.IntegerNode); isInteger && isField(test.Left) {
			bounds[test.Operator[0]] = test
		}
	}
	above, below := bounds['>'], bounds['<']
	if above == nil || below == nil || above.Left.String() != below.Left.String() {
		return
	}
	switch least, most := above.Right.(*ast.IntegerNode).Value, below.Right.(*ast.IntegerNode).Value; {
	case (n.Operator == "&&" || n.Operator == "and") && least > most:
		p.slipped(n, "this is never true; for what is outside a range, join the two with ||")
	case (n.Operator == "||" || n.Operator == "or") && least < most:
		p.slipped(n, "this is true of every number; for what is inside a range, join the two with &&")
	}
}
