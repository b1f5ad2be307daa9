package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"weir/pipeline/event"
)

// onVM returns a function that runs a patched node on expr's VM.
func (t *tree) onVM(node ast.Node) valueFunc {
	config := &conf.Config{ShortCircuit: true, Functions: conf.FunctionsTable{}}
	define := func(name string, f func(m *meter, args []event.Value) (any, error)) {
		config.Functions[name] = &builtin.Function{Name: name, Func: func(args ...any) (result any, err error) {
			r := args[len(args)-1].(*run)
			r.args = r.args[:0]
			for _, arg := range args[:len(args)-1] {
				r.args = append(r.args, fromVM(arg))
			}
			result, r.err = f(&r.meter, r.args)
			if r.err != nil && len(r.tries) > 0 && canCatch(r.err) {
				result = r.catch(name)
			}
			return result, r.err
		}}
	}
	config.Functions[tryingCall] = &builtin.Function{Name: tryingCall, Func: func(args ...any) (any, error) {
		args[0].(*run).beginTry()
		return false, nil
	}}
	config.Functions[triedCall] = &builtin.Function{Name: triedCall, Func: func(args ...any) (any, error) {
		return args[2].(*run).endTry(args[1]), nil
	}}
	define(bodyCall, func(m *meter, _ []event.Value) (any, error) { return toVM(m.event.Body), nil })
	define(metaCall, func(m *meter, args []event.Value) (any, error) {
		v := readMeta(m.event, args[0].Str())
		headers, _ := v.Get("headers")
		return toVM(v), m.spend(stepWork * (1 + len(v.Fields()) + len(headers.Fields())))
	})
	define(pathCall, func(m *meter, args []event.Value) (any, error) {
		path := pathThrough(args[1])
		return toVM(follow(args[0], &path)), m.spend(stepWork + pathWork(args[0], path.Names()))
	})
	define(itemsCall, func(m *meter, args []event.Value) (any, error) {
		list := args[0]
		if list.Kind() != event.KindArray {
			return nil, fmt.Errorf("only an array can be looped over, not %s", describe(list))
		}
		if err := m.spend(stepWork * len(list.Items())); err != nil {
			return nil, err
		}
		return convertAll(list.Items(), toVM), nil
	})
	for name, f := range t.functions {
		define(name, func(m *meter, args []event.Value) (any, error) {
			if f.variadic != nil {
				args = slices.Clone(args) // it may keep them
			}
			v, err := m.call(f, args)
			return toVM(v), err
		})
	}
	program, err := compiler.Compile(&parser.Tree{Node: node}, config)
	runs := sync.Pool{New: func() any { return &run{machine: vm.VM{MemoryBudget: math.MaxInt}} }} // the meter takes its place
	return func(e event.Event, _ *memo) (event.Value, error) {
		if err != nil {
			return event.Value{}, err
		}
		r := runs.Get().(*run)
		defer runs.Put(r)
		r.meter, r.err, r.tries = meter{event: e}, nil, r.tries[:0]
		result, err := r.machine.Run(program, r)
		if r.err != nil {
			return event.Value{}, r.err
		}
		if failure, ok := errors.AsType[*file.Error](err); ok {
			return event.Value{}, errors.New(failure.Message)
		}
		v := fromVM(result)
		if err == nil {
			_, err = r.measure(v)
		}
		return v, err
	}
}

// run is the VM's $env.
type run struct {
	meter
	machine vm.VM
	// args are those of the call under way.
	args []event.Value
	// err is that of the call that ended the run. The VM keeps only its text.
	err error
	// tries has an entry for each try that is open, which says whether it has failed.
	tries []bool
}

func readMeta(e event.Event, name string) event.Value {
	if name == "" {
		return e.MetaObject()
	}
	return e.MetaValue(name)
}

// toVM unwraps what has an exact Go type. The rest stays a Value, so that
// digits and the order of fields survive.
func toVM(v event.Value) any {
	switch v.Kind() {
	case event.KindNull:
		return nil
	case event.KindBool:
		return v.Bool()
	case event.KindInt:
		return int(v.Int())
	case event.KindFloat:
		return v.Float()
	case event.KindString:
		return v.Str()
	default:
		return v
	}
}

// fromVM converts what the VM and expr's own functions produce.
func fromVM(x any) event.Value {
	switch x := x.(type) {
	case nil:
		return event.Value{}
	case event.Value:
		return x
	case bool:
		return event.Bool(x)
	case int:
		return event.Int(int64(x))
	case float64:
		return event.Float(x)
	case string:
		return event.String(x)
	case time.Time:
		return event.Time(x)
	case []any:
		return event.Array(convertAll(x, fromVM))
	case []string:
		return event.Array(convertAll(x, event.String))
	case map[any][]any: // from groupBy
		fields := make([]event.Field, 0, len(x))
		for key, group := range x {
			fields = append(fields, event.Field{Name: fromVM(key).String(), Value: fromVM(group)})
		}
		slices.SortFunc(fields, func(a, b event.Field) int { return strings.Compare(a.Name, b.Name) })
		return event.Object(fields)
	default:
		return event.String(fmt.Sprint(x))
	}
}

func convertAll[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = convert(x)
	}
	return to
}

// exprBuiltin adapts one of expr's own functions. Nil passes through it.
func exprBuiltin(name string, least, most int, convert func(event.Value) any) *function {
	f := builtin.Builtins[builtin.Index[name]]
	return &function{least: least, most: most, variadic: func(values []event.Value) (v event.Value, err error) {
		if slices.ContainsFunc(values, event.Value.IsNull) {
			return event.Value{}, nil
		}
		// Expr's functions panic on an argument of the wrong type.
		defer func() {
			if recover() != nil {
				err = fmt.Errorf("%s cannot take %s", name, strings.Join(convertAll(values, describe), " and "))
			}
		}()
		var result any
		switch args := convertAll(values, convert); {
		case f.Fast != nil:
			result = f.Fast(args[0])
		case f.Safe != nil:
			result, _, err = f.Safe(maxTextSize, args...)
		default:
			result, err = f.Func(args...)
		}
		return fromVM(result), err
	}}
}

// asGo opens arrays, and reads bytes as text.
func asGo(v event.Value) any {
	switch v.Kind() {
	case event.KindArray:
		return convertAll(v.Items(), asGo)
	case event.KindBytes:
		return v.Str()
	default:
		return toVM(v)
	}
}

func asGoFloats(v event.Value) any {
	switch {
	case v.Kind() == event.KindArray:
		return convertAll(v.Items(), asGoFloats)
	case v.IsNumeric():
		return v.Float()
	default:
		return toVM(v)
	}
}
