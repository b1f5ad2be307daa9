package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// try(x, fallback) is patched to `$try(x) ?? fallback`.
const tryCall = "$try"

func (p *patcher) try(at ast.Node, args []ast.Node) ast.Node {
	if len(args) < 1 || len(args) > 2 {
		return p.fail(at, `try takes 1 to 2 arguments, as in try(int(status), 0)`)
	}
	attempt := call(tryCall, p.patch(args[0]))
	if len(args) == 1 {
		return attempt
	}
	return &ast.BinaryNode{Operator: "??", Left: attempt, Right: p.patch(args[1])}
}

// canCatch is false for a limit, which must stop the work.
func canCatch(err error) bool { return Reason(err, "") == "" }

// caught turns a failure into nil.
func caught(v event.Value, err error) (event.Value, error) {
	if err != nil && canCatch(err) {
		return event.Value{}, nil
	}
	return v, err
}
