package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// try(x, fallback) is patched to `$tried($trying(), x) ?? fallback`. The first call is for the
// VM that tests compare with, which cannot catch an error and has to be told where a try begins.
const tryingCall, triedCall = "$trying", "$tried"

func (p *patcher) try(at ast.Node, args []ast.Node) ast.Node {
	if len(args) < 1 || len(args) > 2 {
		return p.fail(at, `try takes 1 to 2 arguments, as in try(int(status), 0)`)
	}
	attempt := call(triedCall, call(tryingCall), p.patch(args[0]))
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

func (c *closures) try(node ast.Node) valueFunc {
	attempt := c.value(node)
	return func(e event.Event, m *memo) (event.Value, error) { return caught(attempt(e, m)) }
}
