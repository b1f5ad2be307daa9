package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"weir/pipeline/event"
)

const itemsCall, tryingCall = "$items", "$trying"

// forVM copies a patched tree, and adds what the VM needs. Each call gets a last argument, $env, by
// which it finds the event and its meter. A loop's array is opened by $items. The VM cannot
// catch an error, so $trying tells it where a try begins.
func forVM(node ast.Node) ast.Node {
	callWithEnv := func(name string, args ...ast.Node) ast.Node { return call(name, append(args, identifier("$env"))...) }
	switch n := node.(type) {
	case *ast.ConstantNode:
		v, _ := constantOf(n)
		return &ast.ConstantNode{Value: toExpr(v)}
	case *ast.UnaryNode:
		return &ast.UnaryNode{Operator: n.Operator, Node: forVM(n.Node)}
	case *ast.BinaryNode:
		return &ast.BinaryNode{Operator: n.Operator, Left: forVM(n.Left), Right: forVM(n.Right)}
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: forVM(n.Cond), Exp1: forVM(n.Exp1), Exp2: forVM(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: forVM(n.Value), Expr: forVM(n.Expr)}
	case *ast.PredicateNode:
		return &ast.PredicateNode{Node: forVM(n.Node)}
	case *ast.BuiltinNode:
		args := convertAll(n.Arguments, forVM)
		args[0] = callWithEnv(itemsCall, args[0])
		return &ast.BuiltinNode{Name: n.Name, Arguments: args}
	case *ast.CallNode:
		name, args := callOf(n)
		if name == tryCall {
			return callWithEnv(name, callWithEnv(tryingCall), forVM(args[0]))
		}
		return callWithEnv(name, convertAll(args, forVM)...)
	default:
		return node
	}
}

// fromVM also converts what the VM's groupBy makes.
func fromVM(x any) event.Value {
	groups, ok := x.(map[any][]any)
	if !ok {
		return fromExpr(x)
	}
	fields := make([]event.Field, 0, len(groups))
	for key, group := range groups {
		fields = append(fields, event.Field{Name: fromExpr(key).String(), Value: fromExpr(group)})
	}
	slices.SortFunc(fields, func(a, b event.Field) int { return strings.Compare(a.Name, b.Name) })
	return event.Object(fields)
}

// onVM returns a function that runs a patched node on expr's VM, as the oracle of the closures.
func (t *tree) onVM(node ast.Node) valueFunc {
	config := &conf.Config{ShortCircuit: true, Functions: conf.FunctionsTable{}}
	define := func(name string, f func(m *meter, args []event.Value) (any, error)) {
		config.Functions[name] = &builtin.Function{Name: name, Func: func(args ...any) (result any, err error) {
			r := args[len(args)-1].(*vmRun)
			result, r.err = f(&r.meter, convertAll(args[:len(args)-1], fromVM))
			if r.err != nil && len(r.tries) > 0 && canCatch(r.err) {
				result = r.catch(name)
			}
			return result, r.err
		}}
	}
	config.Functions[tryingCall] = &builtin.Function{Name: tryingCall, Func: func(args ...any) (any, error) {
		args[0].(*vmRun).beginTry()
		return false, nil
	}}
	config.Functions[tryCall] = &builtin.Function{Name: tryCall, Func: func(args ...any) (any, error) {
		return args[2].(*vmRun).endTry(args[1]), nil
	}}
	define(bodyCall, func(m *meter, _ []event.Value) (any, error) { return toExpr(m.event.Body), nil })
	define(metaCall, func(m *meter, args []event.Value) (any, error) {
		v := readMeta(m.event, args[0].Str())
		return toExpr(v), m.spend(stepWork + metaWork(v))
	})
	define(pathCall, func(m *meter, args []event.Value) (any, error) {
		path := pathThrough(args[1])
		return toExpr(follow(args[0], &path)), m.spend(stepWork + pathWork(args[0], path.Names()))
	})
	define(itemsCall, func(m *meter, args []event.Value) (any, error) {
		list := args[0]
		if list.Kind() != event.KindArray {
			return nil, fmt.Errorf("only an array can be looped over, not %s", describe(list))
		}
		if err := m.spend(stepWork * len(list.Items())); err != nil {
			return nil, err
		}
		return convertAll(list.Items(), toExpr), nil
	})
	for name, f := range t.functions {
		define(name, func(m *meter, args []event.Value) (any, error) {
			v, err := m.call(f, args)
			return toExpr(v), err
		})
	}
	program, err := compiler.Compile(&parser.Tree{Node: forVM(node)}, config)
	return func(e event.Event, _ *run) (event.Value, error) {
		if err != nil {
			return event.Value{}, err
		}
		r := &vmRun{meter: meter{event: e}}
		machine := vm.VM{MemoryBudget: math.MaxInt} // the meter takes its place
		result, err := machine.Run(program, r)
		if r.err != nil {
			return event.Value{}, r.err
		}
		if failure, ok := errors.AsType[*file.Error](err); ok {
			return event.Value{}, errors.New(failure.Message)
		}
		v := fromVM(result)
		if err == nil {
			err = r.allowResult(v)
		}
		return v, err
	}
}

// vmRun is the VM's $env.
type vmRun struct {
	meter
	// err is that of the call that ended the run. The VM keeps only its text.
	err error
	// tries has an entry for each try that is open, which says whether it has failed.
	tries []bool
}

func (r *vmRun) beginTry() { r.tries = append(r.tries, false) }

func (r *vmRun) endTry(result any) any {
	last := len(r.tries) - 1
	if r.tries[last] {
		result = nil
	}
	r.tries = r.tries[:last]
	return result
}

// catch returns what the call of that name gives in place of an error, inside a try.
func (r *vmRun) catch(name string) any {
	r.tries[len(r.tries)-1], r.err = true, nil
	switch _, isTest := tests[name]; {
	case name == itemsCall:
		return []any{nil}
	case isTest || name == truthCall:
		return false
	default:
		return nil
	}
}
