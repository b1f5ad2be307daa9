// Package expression evaluates conditions, expressions and templates over events.
//
// The syntax is expr-lang's. Its tree is patched once, so that every operator
// and function works on event values, and the patched tree is then compiled to
// closures. Those under a loop or a `let` run with a meter. Tests run the same
// tree on expr's VM, and compare.
package expression

import (
	"errors"
	"fmt"

	"weir/pipeline/event"
)

var errUnset = errors.New("no expression is set")

// Condition is a test on an event. It is safe for concurrent use.
type Condition struct {
	tree *tree
	test testFunc
}

// ParseCondition compiles a condition.
func ParseCondition(text string) (Condition, error) {
	t, err := parse(text, asTest)
	if t == nil {
		return Condition{}, err
	}
	if v, ok := constantOf(t.root); ok && v.Kind() != event.KindBool {
		return Condition{}, fmt.Errorf(`a condition must be true or false, and this is always %s; compare a field, as in level == "error"`, describe(v))
	}
	return Condition{tree: t, test: (&closures{tree: t}).test(t.root)}, err
}

// UnmarshalText lets a Condition be a setting.
func (c *Condition) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCondition(string(text))
	return err
}

func (c Condition) String() string { return c.tree.String() }

// IsZero reports whether the condition is unset.
func (c Condition) IsZero() bool { return c.tree == nil }

// Match reports whether e passes. A nil result is false. An unset condition is an error.
func (c Condition) Match(e event.Event) (bool, error) {
	if c.test == nil {
		return false, errUnset
	}
	return c.test(e, nil)
}

// Expression computes a value from an event. It is safe for concurrent use.
type Expression struct {
	tree  *tree
	value valueFunc
}

// ParseExpression compiles an expression.
func ParseExpression(text string) (Expression, error) {
	t, err := parse(text, asValue)
	if t == nil {
		return Expression{}, err
	}
	return t.expression(), err
}

func (t *tree) expression() Expression {
	return Expression{tree: t, value: (&closures{tree: t}).value(t.root)}
}

// UnmarshalText lets an Expression be a setting.
func (x *Expression) UnmarshalText(text []byte) (err error) {
	*x, err = ParseExpression(string(text))
	return err
}

func (x Expression) String() string { return x.tree.String() }

// IsZero reports whether the expression is unset.
func (x Expression) IsZero() bool { return x.tree == nil }

// ReadsBody reports whether the expression names any field, as opposed to only meta.
func (x Expression) ReadsBody() bool { return x.tree != nil && x.tree.readsBody }

// CanExpand reports whether an event can make the result many times its own size.
func (x Expression) CanExpand() bool { return x.tree != nil && x.tree.canExpand }

// Eval returns the expression's value for e, which may point into e.
func (x Expression) Eval(e event.Event) (event.Value, error) {
	if x.value == nil {
		return event.Value{}, errUnset
	}
	return x.value(e, nil)
}

// Conditions tests events against several conditions, sharing the work that
// they have in common. It is for one goroutine.
type Conditions struct {
	tests []testFunc
	run   run
}

// NewConditions groups conditions, none of which may be unset.
func NewConditions(conditions []Condition) *Conditions {
	group, shared := &Conditions{}, &sharedSearches{}
	for _, c := range conditions {
		group.tests = append(group.tests, (&closures{tree: c.tree, shared: shared}).test(c.tree.root))
	}
	shared.build()
	return group
}

// Match appends to dst the indexes of the conditions that e passes, or only the
// first of them. On an error it returns the index of the condition that failed.
func (g *Conditions) Match(dst []int, e event.Event, firstOnly bool) (matches []int, failed int, err error) {
	g.run.known = 0
	for i, test := range g.tests {
		ok, err := test(e, &g.run)
		if err != nil {
			return dst, i, err
		}
		if ok {
			if dst = append(dst, i); firstOnly {
				break
			}
		}
	}
	return dst, 0, nil
}
