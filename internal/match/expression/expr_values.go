package expression

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/builtin"

	"weir/pipeline/event"
)

// toExpr unwraps what has an exact Go type. The rest stays a Value, so that
// digits and the order of fields survive.
func toExpr(v event.Value) any {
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

// fromExpr converts what expr's own functions produce.
func fromExpr(x any) event.Value {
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
		return event.Array(convertAll(x, fromExpr))
	case []string:
		return event.Array(convertAll(x, event.String))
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
		return fromExpr(result), err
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
		return toExpr(v)
	}
}

func asGoFloats(v event.Value) any {
	switch {
	case v.Kind() == event.KindArray:
		return convertAll(v.Items(), asGoFloats)
	case v.IsNumeric():
		return v.Float()
	default:
		return toExpr(v)
	}
}
