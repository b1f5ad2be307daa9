package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/config"
	"weir/pipeline/event"
)

// Names that only the patcher can write.
const (
	bodyCall  = "$body"
	metaCall  = "$meta"
	valueCall = "$value"
	truthCall = "$truth"
	pathCall  = "$path"
	getCall   = "get"
)

// maxNodes bounds the patched tree. It can outgrow the parsed one, in which
// `a ?: b` and `a < b < c` share nodes.
const maxNodes = 20_000

// patcher rebuilds a parsed tree from constants, calls, `&&`, `||`, `!`, `??`,
// conditionals, `let` and expr's predicates. All else becomes a call.
type patcher struct {
	hidden
	text      []rune
	secrets   []string
	functions map[string]*function
	variables []string
	loops     []string // the predicates that enclose the current node
	nodes     int
	// itemIsBody is set inside a loop whose items are each run as an event of their own.
	itemIsBody bool
	readsBody  bool
	canExpand  bool
	err, slip  *sourceError
}

func (p *patcher) fail(at ast.Node, format string, args ...any) ast.Node {
	if p.err == nil {
		p.err = &sourceError{at: at.Location().From, message: fmt.Sprintf(format, args...)}
	}
	return constant(event.Value{})
}

func (p *patcher) patch(node ast.Node) ast.Node {
	if node == nil || p.err != nil {
		return constant(event.Value{})
	}
	if p.nodes++; p.nodes > maxNodes {
		return p.fail(node, "the expression is too large; split it up")
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(event.Value{})
	case *ast.BoolNode:
		return constant(event.Bool(n.Value))
	case *ast.IntegerNode:
		return constant(event.Int(int64(n.Value)))
	case *ast.FloatNode:
		return constant(event.Float(n.Value))
	case *ast.StringNode:
		return constant(event.String(n.Value))
	case *ast.BytesNode:
		return constant(event.Bytes(n.Value))
	case *ast.IdentifierNode:
		return p.name(n)
	case *ast.ChainNode:
		return p.patch(n.Node)
	case *ast.MemberNode:
		return p.member(n)
	case *ast.SliceNode:
		return p.operator(n, "[:]", p.patch(n.Node), p.patch(n.From), p.patch(n.To))
	case *ast.ArrayNode:
		return p.operator(n, "[]", p.patchAll(n.Nodes)...)
	case *ast.MapNode:
		return p.operator(n, "{}", p.patchAll(n.Pairs)...)
	case *ast.PairNode:
		return p.operator(n, "[]", p.patch(n.Key), p.patch(n.Value))
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return &ast.UnaryNode{Operator: "!", Node: p.truth(n.Node)}
		}
		return p.operator(n, "unary "+n.Operator, p.patch(n.Node))
	case *ast.BinaryNode:
		return p.binary(n)
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: p.truth(n.Cond), Exp1: p.patch(n.Exp1), Exp2: p.patch(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		p.canExpand = true
		value := p.patch(n.Value)
		p.variables = append(p.variables, n.Name)
		body := p.patch(n.Expr)
		p.variables = p.variables[:len(p.variables)-1]
		return &ast.VariableDeclaratorNode{Name: variableName(n.Name), Value: value, Expr: body}
	case *ast.PointerNode:
		inReduce := len(p.loops) > 0 && p.loops[len(p.loops)-1] == "reduce"
		if n.Name != "" && n.Name != "index" && (n.Name != "acc" || !inReduce) {
			return p.fail(n, "#%s is unknown here; use #, #index or, in reduce, #acc", n.Name)
		}
		if p.itemIsBody {
			return call(bodyCall)
		}
		return n
	case *ast.BuiltinNode:
		if m, ok := p.mappings[n.Location().From]; ok {
			return p.mapping(n, m)
		}
		if slices.Contains(predicates, n.Name) {
			return p.predicate(n)
		}
		return p.named(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return p.named(n, callee.Value, n.Arguments)
		}
		return p.fail(n, "values have no methods; call a function, as in lower(level) or format_time(timestamp, \"%%Y\")")
	default:
		return p.fail(node, "only the last of several expressions would count; join tests with && or ||")
	}
}

func (p *patcher) patchAll(nodes []ast.Node) []ast.Node {
	patched := make([]ast.Node, len(nodes))
	for i, n := range nodes {
		patched[i] = p.patch(n)
	}
	return patched
}

// variableName keeps users' variables apart from the patcher's own names.
func variableName(name string) string { return "let " + name }

func (p *patcher) name(n *ast.IdentifierNode) ast.Node {
	if v, ok := p.literals[n.Location().From]; ok {
		return constant(v)
	}
	switch {
	case slices.Contains(p.variables, n.Value):
		return identifier(variableName(n.Value))
	case n.Value == "null":
		return constant(event.Value{})
	case n.Value == "$env":
		return p.body()
	case n.Value == "meta":
		return call(metaCall, constant(event.String("")))
	default:
		return p.field(n, constant(event.String(n.Value)))
	}
}

func (p *patcher) body() ast.Node {
	p.readsBody = true
	return call(bodyCall)
}

func (p *patcher) field(at, name ast.Node) ast.Node {
	return p.apply(at, getCall, functions[getCall], p.body(), name)
}

func (p *patcher) member(n *ast.MemberNode) ast.Node {
	base, property := p.patch(n.Node), p.patch(n.Property)
	name, isConstant := constantOf(property)
	if metaName, ok := metaOf(base); !ok || metaName != "" || !isConstant {
		if name.Kind() == event.KindString {
			return p.descend(n, base, name)
		}
		return p.apply(n, getCall, functions[getCall], base, property)
	}
	if slices.Contains(event.MetaNames, name.String()) {
		return call(metaCall, constant(event.String(name.String())))
	}
	if guess := config.Closest(name.String(), event.MetaNames); guess != "" {
		return p.fail(n, "meta has no %q; did you mean meta.%s?", name, guess)
	}
	return p.fail(n, `meta has no %q, only %s; an event's own field called meta is field("meta")`, name, strings.Join(event.MetaNames, ", "))
}

func (p *patcher) binary(n *ast.BinaryNode) ast.Node {
	p.checkBinary(n)
	p.checkOperands(n)
	if span, ok := n.Right.(*ast.BinaryNode); ok && n.Operator == "in" && span.Operator == ".." {
		return p.operator(n, "in ..", p.patch(n.Left), p.patch(span.Left), p.patch(span.Right))
	}
	switch n.Operator {
	case "&&", "and":
		return &ast.BinaryNode{Operator: "&&", Left: p.truth(n.Left), Right: p.truth(n.Right)}
	case "||", "or":
		return &ast.BinaryNode{Operator: "||", Left: p.truth(n.Left), Right: p.truth(n.Right)}
	case "??":
		return &ast.BinaryNode{Operator: "??", Left: p.patch(n.Left), Right: p.patch(n.Right)}
	case "!=":
		return &ast.UnaryNode{Operator: "!", Node: p.operator(n, "==", p.patch(n.Left), p.patch(n.Right))}
	default:
		return p.operator(n, n.Operator, p.patch(n.Left), p.patch(n.Right))
	}
}

// truth patches a node whose value must be true, false or nil.
func (p *patcher) truth(node ast.Node) ast.Node {
	p.checkTest(node)
	return p.operator(node, truthCall, p.patch(node))
}

func (p *patcher) operator(at ast.Node, name string, args ...ast.Node) ast.Node {
	return p.apply(at, name, operators[name], args...)
}

func (p *patcher) named(at ast.Node, name string, args []ast.Node) ast.Node {
	if name == "field" {
		if len(args) != 1 {
			return p.fail(at, `field takes 1 argument, as in field("user-agent")`)
		}
		return p.fieldByName(at, p.patch(args[0]))
	}
	if name == "try" {
		return p.try(at, args)
	}
	if name == "exists" {
		return p.exists(at, args)
	}
	f, ok := functions[name]
	if !ok {
		return p.fail(at, "there is no function %s; %s", name, functionRemedy(name))
	}
	if len(args) < f.least || f.most != unlimited && len(args) > f.most {
		return p.fail(at, "%s takes %s, not %d", name, countArguments(f.least, f.most), len(args))
	}
	p.checkArguments(name, args)
	patched := p.patchAll(args)
	if p.checkCall(f, args, patched); name == hmacCall {
		if key, ok := constantOf(patched[1]); ok {
			p.secrets = append(p.secrets, key.Str())
		}
	}
	return p.apply(at, name, f, patched...)
}

func functionNames() []string {
	return slices.Concat(slices.Sorted(maps.Keys(functions)), predicates, []string{"field", "try", "exists"}, slices.Sorted(maps.Keys(mappings)))
}

// apply calls f. It does at once whatever depends only on constants, so that a
// bad pattern or duration is found before any event is.
func (p *patcher) apply(at ast.Node, name string, f *function, args ...ast.Node) ast.Node {
	if p.err != nil {
		return constant(event.Value{})
	}
	if f.prepare != nil {
		if values, ok := constantsOf(args[1:min(1+f.prepared, len(args))]); ok {
			values = append(values, event.Value{}, event.Value{})
			bound, err := f.prepare(values[0], values[1])
			if err != nil {
				return p.fail(at, "%v", err)
			}
			name, f = fmt.Sprintf("%s %d", name, len(p.functions)), bound
		}
	}
	if values, ok := constantsOf(args); ok {
		if f.size != nil && f.size(argumentsOf(values)) > maxTextSize {
			return p.fail(at, "this would make more than %d bytes", maxTextSize)
		}
		v, err := f.invoke(values)
		if err != nil {
			return p.fail(at, "%v", err)
		}
		if !f.varies {
			return constant(v)
		}
	}
	p.functions[name] = f
	p.canExpand = p.canExpand || f.size != nil
	return call(name, args...)
}

var predicates = []string{
	"all", "any", "count", "filter", "find", "findIndex", "findLast", "findLastIndex",
	"groupBy", "map", "none", "one", "reduce", "sortBy", "sum",
}

// predicate patches one of expr's loops, so that it gives nil for a nil array.
func (p *patcher) predicate(n *ast.BuiltinNode) ast.Node {
	const list = "$list"
	var body ast.Node = &ast.PointerNode{}
	if len(n.Arguments) > 1 {
		body = n.Arguments[1].(*ast.PredicateNode).Node
	}
	loop := &ast.BuiltinNode{Name: n.Name}
	// The call is charged for, even if the array is empty.
	result := p.operator(n, valueCall, loop)
	p.canExpand = true

	p.loops = append(p.loops, n.Name)
	switch n.Name {
	case "map", "reduce":
		body = p.patch(body)
	case "groupBy":
		body = p.named(n, "string", []ast.Node{body})
	case "sum":
		loop.Name, body = "map", p.patch(body)
		result = p.operator(n, "$sum", loop)
	case "sortBy":
		loop.Name, body = "map", p.operator(n, "[]", p.patch(body), &ast.PointerNode{})
	default:
		body = p.truth(body)
	}
	p.loops = p.loops[:len(p.loops)-1]

	loop.Arguments = []ast.Node{identifier(list), &ast.PredicateNode{Node: body}}
	extra := p.patchAll(n.Arguments[min(2, len(n.Arguments)):])
	if n.Name == "sortBy" {
		result = p.operator(n, "$sortPairs", append([]ast.Node{loop}, extra...)...)
	} else {
		loop.Arguments = append(loop.Arguments, extra...)
	}
	return p.unlessNil(n, list, p.patch(n.Arguments[0]), result)
}

// unlessNil gives value a name for result to use, and is nil if value is.
func (p *patcher) unlessNil(at ast.Node, name string, value, result ast.Node) ast.Node {
	isNil := p.operator(at, "==", identifier(name), constant(event.Value{}))
	return &ast.VariableDeclaratorNode{
		Name: name, Value: value,
		Expr: &ast.ConditionalNode{Cond: isNil, Exp1: constant(event.Value{}), Exp2: result},
	}
}
