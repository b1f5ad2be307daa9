package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// loop is one of expr's predicates, compiled.
type loop struct {
	body valueFunc
	// slot is that of #. Those of #index and #acc follow it.
	slot int
}

type itemsFunc func(e event.Event, r *run, items []event.Value) (event.Value, error)

func (c *closures) loop(n *ast.BuiltinNode) valueFunc {
	list, l := c.value(n.Arguments[0]), &loop{}
	l.body, l.slot = c.valueWith(n.Arguments[1].(*ast.PredicateNode).Node, "#", "#index", "#acc")
	var over itemsFunc
	switch n.Name {
	case "map":
		over = l.mapped
	case "groupBy":
		over = l.grouped
	case "reduce":
		over = l.reducer(convertAll(n.Arguments[2:], c.value))
	case "filter", "count", "one":
		over = l.selector(n.Name)
	default:
		over = l.searcher(n.Name)
	}
	return func(e event.Event, r *run) (event.Value, error) {
		v, err := list(e, r)
		if err != nil {
			return v, err
		} else if v.Kind() != event.KindArray {
			return v, fmt.Errorf("only an array can be looped over, not %s", describe(v))
		} else if err := r.spend(stepWork * len(v.Items())); err != nil {
			return v, err
		}
		return over(e, r, v.Items())
	}
}

func (l *loop) step(e event.Event, r *run, items []event.Value, i int) (event.Value, error) {
	r.slots[l.slot], r.slots[l.slot+1] = items[i], event.Int(int64(i))
	return l.body(e, r)
}

func (l *loop) mapped(e event.Event, r *run, items []event.Value) (_ event.Value, err error) {
	results := make([]event.Value, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		results[i], err = l.step(e, r, items, i)
	}
	return event.Array(results), err
}

func (l *loop) grouped(e event.Event, r *run, items []event.Value) (event.Value, error) {
	groups := map[string][]event.Value{}
	for i, item := range items {
		key, err := l.step(e, r, items, i)
		if err != nil {
			return key, err
		}
		groups[key.String()] = append(groups[key.String()], item)
	}
	return event.Object(convertAll(slices.Sorted(maps.Keys(groups)), func(key string) event.Field {
		return event.Field{Name: key, Value: event.Array(groups[key])}
	})), nil
}

// reducer starts from the first item if there is no initial value.
func (l *loop) reducer(initial []valueFunc) itemsFunc {
	return func(e event.Event, r *run, items []event.Value) (total event.Value, err error) {
		i := 0
		switch {
		case len(initial) > 0:
			total, err = initial[0](e, r)
		case len(items) > 0:
			total, i = items[0], 1
		default:
			err = errors.New("reduce of empty array with no initial value")
		}
		for ; i < len(items) && err == nil; i++ {
			r.slots[l.slot+2] = total
			total, err = l.step(e, r, items, i)
		}
		return total, err
	}
}

// selector is for the loops that test every item.
func (l *loop) selector(name string) itemsFunc {
	keeps := name == "filter"
	return func(e event.Event, r *run, items []event.Value) (event.Value, error) {
		var kept []event.Value
		var count int64
		for i, item := range items {
			if v, err := l.step(e, r, items, i); err != nil {
				return v, err
			} else if v.Bool() && keeps {
				kept = append(kept, item)
			} else if v.Bool() {
				count++
			}
		}
		switch name {
		case "count":
			return event.Int(count), nil
		case "one":
			return event.Bool(count == 1), nil
		default:
			return event.Array(kept), nil
		}
	}
}

// searcher is for the loops that stop at the first item to pass or, for all, to fail.
func (l *loop) searcher(name string) itemsFunc {
	wanted, backward := name != "all", name == "findLast" || name == "findLastIndex"
	return func(e event.Event, r *run, items []event.Value) (event.Value, error) {
		var item, index event.Value
		for i := range items {
			if backward {
				i = len(items) - 1 - i
			}
			if v, err := l.step(e, r, items, i); err != nil {
				return v, err
			} else if v.Bool() == wanted {
				item, index = items[i], event.Int(int64(i))
				break
			}
		}
		switch name {
		case "find", "findLast":
			return item, nil
		case "findIndex", "findLastIndex":
			return index, nil
		default:
			return event.Bool(index.IsNull() != (name == "any")), nil
		}
	}
}
