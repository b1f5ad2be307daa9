package expression

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// This file refuses constants with which a test or a call can never do what it says.

// textsOf returns the constant text that a parsed node is, or that it lists.
func textsOf(node ast.Node) (texts []*ast.StringNode) {
	items := []ast.Node{node}
	if list, ok := node.(*ast.ArrayNode); ok {
		items = list.Nodes
	}
	for _, item := range items {
		if text, ok := item.(*ast.StringNode); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// checkOperands looks at a parsed operator.
func (p *patcher) checkOperands(n *ast.BinaryNode) {
	p.checkTypes(n)
	p.checkRange(n)
	switch n.Operator {
	case "||", "or":
		if _, isNumber := n.Right.(*ast.IntegerNode); isNumber || textsOf(n.Right) != nil {
			p.fail(n.Right, `%s joins tests, and this is a value; for a default write a ?? "none", and for several values, a in ["x", "y"]`, n.Operator)
		}
		p.checkBothValues(n, "!=", "always true; write %s not in [%s, %s]")
	case "&&", "and":
		p.checkBothValues(n, "==", "never true; write %s in [%s, %s]")
	case "==", "!=":
		p.checkComparedText(n.Left, n.Right)
		p.checkComparedText(n.Right, n.Left)
	case "in":
		if _, isText := n.Right.(*ast.StringNode); isText {
			p.slipped(n.Right, `in needs an array; write ["a", "b"], or look in text with contains`)
		}
		p.checkComparedText(n.Left, n.Right)
	case "contains", "startsWith", "endsWith", "matches":
		if not, ok := n.Left.(*ast.UnaryNode); ok && (not.Operator == "!" || not.Operator == "not") {
			p.slipped(not, "%s applies only to what stands next to it; write a not %s b", not.Operator, n.Operator)
		}
		if n.Operator == "matches" {
			p.checkPattern(n.Right)
		} else {
			p.checkCase(n.Left, n.Right)
		}
	}
}

// checkBothValues refuses `a != 1 || a != 2` and `a == 1 && a == 2`.
func (p *patcher) checkBothValues(n *ast.BinaryNode, operator, format string) {
	isComparison := func(node ast.Node) (*ast.BinaryNode, bool) {
		test, ok := node.(*ast.BinaryNode)
		if !ok || test.Operator != operator {
			return nil, false
		}
		_, isText := test.Right.(*ast.StringNode)
		_, isInteger := test.Right.(*ast.IntegerNode)
		return test, (isText || isInteger) && isField(test.Left)
	}
	first, ok := isComparison(n.Left)
	second, alsoOK := isComparison(n.Right)
	if ok && alsoOK && first.Left.String() == second.Left.String() && first.Right.String() != second.Right.String() {
		p.slipped(n, "this is "+format, first.Left, first.Right, second.Right)
	}
}

func isField(node ast.Node) bool {
	if member, ok := node.(*ast.MemberNode); ok {
		_, isName := member.Property.(*ast.StringNode)
		return isName && isField(member.Node)
	}
	_, ok := node.(*ast.IdentifierNode)
	return ok
}

// checkComparedText refuses text that a call never gives.
func (p *patcher) checkComparedText(subject, values ast.Node) {
	p.checkCase(subject, values)
	if call, ok := subject.(*ast.BuiltinNode); !ok || call.Name != "type" {
		return
	}
	for _, text := range textsOf(values) {
		if !slices.Contains(typeNames, text.Value) {
			p.slipped(text, "type never gives this; its results are %s", strings.Join(typeNames, ", "))
		}
	}
}

// checkCase refuses lower(level) == "ERROR".
func (p *patcher) checkCase(subject, values ast.Node) {
	call, ok := subject.(*ast.BuiltinNode)
	if !ok || call.Name != "lower" && call.Name != "upper" {
		return
	}
	convert := strings.ToLower
	if call.Name == "upper" {
		convert = strings.ToUpper
	}
	for _, text := range textsOf(values) {
		if convert(text.Value) != text.Value {
			p.slipped(text, "%s never gives these letters; write the text in %[1]s case", call.Name)
		}
	}
}

// checkPattern refuses "\b", which the quotes have made a backspace.
func (p *patcher) checkPattern(node ast.Node) {
	if pattern, ok := node.(*ast.StringNode); ok && strings.Contains(pattern.Value, "\b") {
		p.slipped(node, "in quotes, \\b is a backspace and not a word's edge; put the pattern in `backticks`")
	}
}

// checkArguments looks at a parsed call that has the right number of arguments.
func (p *patcher) checkArguments(name string, args []ast.Node) {
	for i, arg := range args {
		if _, isFlag := arg.(*ast.BoolNode); isFlag && i > 0 {
			p.slipped(arg, "%s takes no true or false; docs/concepts/expressions.md gives its arguments", name)
		}
	}
	switch name {
	case "replace", "split", "splitAfter":
		if text, ok := args[1].(*ast.StringNode); ok && patternSyntax.MatchString(text.Value) {
			p.slipped(text, "%s looks for this very text; for a pattern, use %s_regex", name, strings.TrimSuffix(name, "After"))
		}
	case "in_cidr":
		if texts := textsOf(args[0]); texts != nil && strings.Contains(texts[0].Value, "/") {
			p.slipped(args[0], `the address comes first, as in in_cidr(ip, "10.0.0.0/8")`)
		}
	case "replace_regex":
		p.checkReplacement(args[1], args[2])
		fallthrough
	case "extract", "extract_all", "captures", "split_regex":
		p.checkPattern(args[1])
	}
}

// patternSyntax matches a class that stands alone or is repeated, such as \d or [a-z]+, which no plain text has.
var patternSyntax = regexp.MustCompile(`^\\[dswDSW]$|\\[dswDSW](?:[+*]|\{\d)|\[\^?[^\]]+\][+*]|^\[\^?(?:\w-\w)+\]$`)

// groupReference matches $1, $name and ${name}, and also $$ and the \1 of other languages.
var groupReference = regexp.MustCompile(`\$\$|\$(\w+)|\$\{(\w+)\}|\\([1-9])`)

// checkReplacement refuses a reference to a group that the pattern lacks, which would become nothing.
func (p *patcher) checkReplacement(patternNode, node ast.Node) {
	source, isConstant := patternNode.(*ast.StringNode)
	replacement, alsoConstant := node.(*ast.StringNode)
	if !isConstant || !alsoConstant {
		return
	}
	pattern, err := regexp.Compile(source.Value)
	if err != nil {
		return // the call reports it
	}
	for _, reference := range groupReference.FindAllStringSubmatch(replacement.Value, -1) {
		name := reference[1] + reference[2]
		number, err := strconv.Atoi(name + reference[3])
		isGroup := err == nil && number <= pattern.NumSubexp() || pattern.SubexpIndex(name) >= 0
		if reference[3] != "" && isGroup {
			p.slipped(node, `%s would be written as it is; for the group write $%d`, reference[0], number)
		} else if name != "" && !isGroup {
			p.slipped(node, `the pattern has no group %s; write ${1} if a letter, digit or _ follows a group's number, and $$ for a dollar sign`, name)
		}
	}
}

var placeholderInText = regexp.MustCompile(`\{\{\s*[\pL_@.][^{}]*\}\}`)

// checkResult refuses "{{ host }}:{{ port }}" as all or part of an expression's result.
func (p *patcher) checkResult(node ast.Node) {
	switch n := node.(type) {
	case *ast.StringNode:
		if at := n.Location().From; placeholderInText.MatchString(n.Value) && at < len(p.text) && p.text[at] != '`' {
			p.slipped(n, "{{ }} is not filled in inside an expression; join text with +, as in host + \":\" + string(port), or use `backticks` to keep the braces")
		}
	case *ast.ConditionalNode:
		p.checkResult(n.Exp1)
		p.checkResult(n.Exp2)
	case *ast.BinaryNode:
		if n.Operator == "+" || n.Operator == "??" {
			p.checkResult(n.Left)
			p.checkResult(n.Right)
		}
	}
}
