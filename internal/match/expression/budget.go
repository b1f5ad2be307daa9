package expression

import (
	"errors"
	"fmt"
	"slices"

	"weir/pipeline/event"
)

// An event decides how often a loop runs and how much some functions make, so those are
// metered. The limits are counts and not times, so that an event always fares the same.
// All else runs once and is linear in its arguments, and has no meter.
const (
	// A value may take baseSize bytes as JSON, plus sizePerByte times the event's size.
	baseSize, sizePerByte = 1 << 20, 8
	// Work is counted in bytes read, with a like allowance.
	baseWork, workPerByte = 64 << 20, 64
	// stepWork is for one call or one item of a loop, and makeWork for one byte of a result.
	stepWork, makeWork = 128, 4
	// deepest is the most that a source's max_depth allows. What is far deeper could be
	// written to a queue or a snapshot, and then not be read back.
	deepest = 10_000
)

var (
	errTooLarge    = errors.New("the result is too large")
	errTooMuchWork = errors.New("the expression takes too much work")
)

// Reason returns the failure reason for an error of an expression: that of the limit
// which it passed, if any, and otherwise fallback.
func Reason(err error, fallback string) string {
	switch {
	case errors.Is(err, errTooLarge):
		return "too_large"
	case errors.Is(err, errTooMuchWork):
		return "too_much_work"
	default:
		return fallback
	}
}

// CheckGrowth fails if several expressions together have made v larger than one may for e.
func CheckGrowth(e event.Event, v event.Value) error {
	m := meter{event: e}
	_, err := m.measure(v)
	return err
}

// meter is the budget of one outermost loop or `let`, or of one call outside any.
type meter struct {
	event event.Event
	// eventSize is 0 until something needs more than the base allowance.
	eventSize int
	work      int
}

func (m *meter) measureEvent() int {
	if m.eventSize == 0 {
		m.eventSize = m.event.Body.Size()
		if m.event.Meta != nil {
			m.eventSize += m.event.MetaObject().Size()
		}
	}
	return m.eventSize
}

func (m *meter) spend(work int) error {
	if m.work += work; m.work > baseWork && m.work > baseWork+workPerByte*m.measureEvent() {
		return fmt.Errorf("%w: the limit for this event is %d steps; avoid a loop or search inside a loop, or cut long arrays with take()",
			errTooMuchWork, (baseWork+workPerByte*m.eventSize)/stepWork)
	}
	return nil
}

func (m *meter) sizeLimit() int { return baseSize + sizePerByte*m.eventSize }

func (m *meter) allowSize(size int) error {
	if size > baseSize && size > baseSize+sizePerByte*m.measureEvent() {
		return fmt.Errorf("%w: the limit for this event is %d bytes, which is 1 MiB plus %d times its size", errTooLarge, m.sizeLimit(), sizePerByte)
	}
	return nil
}

// measure returns the size of v, if that is allowed.
func (m *meter) measure(v event.Value) (int, error) {
	size := v.SizeUpTo(m.sizeLimit())
	if size > baseSize && m.eventSize == 0 {
		m.measureEvent()
		size = v.SizeUpTo(m.sizeLimit())
	}
	return size, m.allowSize(size)
}

// allowResult checks what a loop has made, since reduce can nest once for each item.
func (m *meter) allowResult(v event.Value) error {
	size, err := m.measure(v)
	if err == nil && size > deepest && isDeeperThan(v, deepest) {
		return fmt.Errorf("%w: the limit for this event is %d levels of nesting", errTooLarge, deepest)
	}
	return err
}

func isDeeperThan(v event.Value, levels int) bool {
	if v.Kind() != event.KindArray && v.Kind() != event.KindObject {
		return false
	}
	return levels == 0 ||
		slices.ContainsFunc(v.Items(), func(item event.Value) bool { return isDeeperThan(item, levels-1) }) ||
		slices.ContainsFunc(v.Fields(), func(f event.Field) bool { return isDeeperThan(f.Value, levels-1) })
}

// admit checks, before a call, what it would make and the work that is beyond linear.
func (m *meter) admit(c *cost, args arguments) error {
	// Working out the size may itself be that work.
	if c.work != nil {
		if err := m.spend(c.work(args[0], args[1])); err != nil {
			return err
		}
	}
	if c.size != nil {
		return m.allowSize(c.size(args))
	}
	return nil
}

// call charges for all that f reads and makes.
func (m *meter) call(f *function, args []event.Value) (event.Value, error) {
	fixed := argumentsOf(args)
	if f.glance != nil {
		if work, ok := f.glance(fixed[0], fixed[1]); ok {
			if err := m.spend(stepWork + work); err != nil {
				return event.Value{}, err
			}
			return f.invoke(args)
		}
	}
	work := stepWork
	for _, arg := range args {
		size, err := m.measure(arg)
		if err != nil {
			return event.Value{}, err
		}
		work += size
	}
	if err := m.spend(work); err != nil {
		return event.Value{}, err
	}
	if err := m.admit(&f.cost, fixed); err != nil {
		return event.Value{}, err
	}
	v, err := f.invoke(args)
	if err != nil {
		return v, err
	}
	const itemBytes, fieldBytes = 16, 32
	return v, m.spend(makeWork * (len(v.Str()) + itemBytes*len(v.Items()) + fieldBytes*len(v.Fields())))
}
