package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// clock is one reading of the time.
type clock struct {
	// wall is in Unix nanoseconds, and may jump. monotonic is for deadlines.
	wall      int64
	monotonic time.Time
}

// stage is a processor with its windows, apart from any channel, so that the runtime and
// a DryRun share it.
type stage struct {
	node  *pipeline.Node
	out   *emitter
	stats *nodeStats
	state *stateAccount
	build func() (pipeline.Processor, error)

	// A stage has either a processor or windows.
	processor pipeline.Processor
	stateful  pipeline.Stateful // the processor, if it is
	windows   *windows
	shared    pipeline.Stateful // what the windows have in common, if anything
	reporter  pipeline.Reporter // may be nil
	// bypass is the engine's, if the node cuts volume and the run is real.
	bypass *bypassSwitch
}

func newStage(env *env) (*stage, error) {
	node := env.node
	s := &stage{node: node, out: newEmitter(node, env.stats), stats: env.stats, state: env.state}
	if env.generation != nil && cutsVolume(node) {
		s.bypass = &env.generation.engine.bypass
	}
	s.build = func() (pipeline.Processor, error) {
		processor, err := node.Config.(pipeline.ProcessorConfig).NewProcessor(env)
		if err == nil && processor == nil {
			err = errors.New("its NewProcessor returned no processor")
		}
		return processor, err
	}
	processor, err := s.build()
	if err != nil {
		return nil, err
	}
	s.reporter, _ = processor.(pipeline.Reporter)
	if node.Traits.Window == 0 {
		s.processor = processor
		s.stateful, _ = processor.(pipeline.Stateful)
		return s, nil
	}
	first, ok := processor.(pipeline.Windowed)
	if !ok {
		return nil, fmt.Errorf("it declares a Window, but %T is not a pipeline.Windowed", processor)
	}
	if _, ok := processor.(pipeline.Holder); node.Traits.Holds && !ok {
		return nil, fmt.Errorf("it declares Holds, but %T is not a pipeline.Holder", processor)
	}
	s.windows = &windows{
		interval: int64(node.Traits.Window / time.Second), distinct: node.Traits.Aggregates, holds: node.Traits.Holds,
		spare: []pipeline.Windowed{first}, second: unknownTime.second,
		build: func() (pipeline.Windowed, error) {
			processor, err := s.build()
			windowed, _ := processor.(pipeline.Windowed)
			return windowed, err
		},
	}
	if sharing, ok := processor.(pipeline.Sharing); ok {
		s.shared = sharing.Shared()
		s.windows.build = func() (pipeline.Windowed, error) { return sharing.NewWindow(), nil }
	}
	if additive, ok := processor.(pipeline.Additive); ok && allSinksAdd(node) {
		s.windows.additive = additive
	}
	return s, nil
}

// allSinksAdd reports whether two results with one timestamp are added wherever they go.
func allSinksAdd(node *pipeline.Node) bool {
	for _, output := range node.Outputs[:len(node.Outputs)-1] {
		if slices.ContainsFunc(output.Consumers, func(n *pipeline.Node) bool {
			return !n.Traits.AddsCounts && (n.Role == pipeline.RoleSink || !allSinksAdd(n))
		}) {
			return false
		}
	}
	return true
}

// process returns what leaves at once. If the events stay in a window, it holds their token.
func (s *stage) process(events []event.Event, held *token, now clock) [][]event.Event {
	s.stats.in.Add(int64(len(events)))
	s.out.time = events[len(events)-1].Time
	began, before := time.Now(), s.windows.eventsHeld()
	if bypass := s.bypass.active(); bypass != nil {
		s.applyAround(bypass, events, held, now)
	} else {
		s.apply(events, held, now)
	}
	if s.windows == nil && s.node.Traits.Stateless {
		s.out.countUnaccounted(len(events))
	}
	s.stats.busy.add(time.Since(began))
	s.measure()
	return s.out.take(int64(len(events))+before-s.windows.eventsHeld(), s.windows)
}

func (s *stage) apply(events []event.Event, held *token, now clock) {
	switch {
	case len(events) == 0:
	case s.windows != nil:
		s.windows.process(events, held, now, s.out)
	case s.node.Traits.Stateless:
		s.guardedProcess(events)
	default:
		s.processor.Process(events, s.out)
	}
}

// guardedProcess keeps a bug in a stateless processor from becoming a crash loop on
// a journaled event: the event that causes it fails alone. State that a panic has
// interrupted cannot be trusted, so any other processor still brings Weir down.
func (s *stage) guardedProcess(events []event.Event) {
	emitted := make([]int, 0, 8)
	for _, output := range s.out.outputs {
		emitted = append(emitted, len(output))
	}
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		for i, n := range emitted {
			s.out.outputs[i] = s.out.outputs[i][:n]
		}
		if len(events) == 1 {
			s.stats.logger.Error("a processor panicked; please report this", "cause", cause, "stack", string(debug.Stack()))
			s.out.Fail(events[0], "internal_error", fmt.Errorf("internal error: %v", cause))
			return
		}
		s.out.dropped = s.out.dropped[:0]
		for i := range events {
			s.guardedProcess(events[i : i+1])
		}
	}()
	s.processor.Process(events, s.out)
}

func (s *stage) hasState() bool { return s.windows != nil || s.stateful != nil }

func (s *stage) measure() {
	if s.windows != nil {
		s.state.set(s.windows.size + s.sharedSize())
	} else if s.stateful != nil {
		s.state.set(s.stateful.Size())
	}
}

func (s *stage) sharedSize() int {
	if s.shared == nil {
		return 0
	}
	return s.shared.Size()
}

// advance moves the watermark, and flushes the windows that are due.
func (s *stage) advance(w watermark, now clock) []result {
	if s.windows == nil {
		return nil
	}
	if w.state == ended {
		return s.flushAll(now)
	}
	defer s.measure()
	s.windows.second = w.second
	return s.windows.flushDue(now, s.out)
}

func (s *stage) flushExcess() []result {
	if s.windows == nil || len(s.windows.open) < 2 {
		return nil
	}
	defer s.measure()
	return s.windows.flushExcess(s.state.limit()-s.sharedSize(), s.out)
}

func (s *stage) flushAll(now clock) []result {
	if s.windows == nil {
		return nil
	}
	defer s.measure()
	return s.windows.flushAll(now, s.out)
}

func (s *stage) snapshot() []byte {
	var w event.BinaryWriter
	if s.windows != nil {
		s.windows.snapshot(&w)
	} else {
		s.stateful.Snapshot(&w)
	}
	if s.shared != nil {
		s.shared.Snapshot(&w)
	}
	return w.Bytes()
}

// restore gives the restored windows a token to hold. events says how many each stands for, if known.
func (s *stage) restore(snapshot []byte, events []int64, held *token, now clock) error {
	defer s.measure()
	var r event.BinaryReader
	if r.Reset(event.Freeze(snapshot)); s.windows == nil {
		return cmp.Or(s.stateful.Restore(&r), r.Err())
	}
	if err := s.windows.restore(&r, events, held, now); err != nil {
		return err
	}
	return s.restoreShared(&r)
}

// restoreShared reads what follows the windows in a snapshot, if anything does.
func (s *stage) restoreShared(r *event.BinaryReader) error {
	if s.shared == nil || !r.More() {
		return r.Err()
	}
	defer s.measure()
	return cmp.Or(s.shared.Restore(r), r.Err())
}

// takeShared copies the shared state of the stage that s replaces.
func (s *stage) takeShared(old *stage) error {
	if old.shared == nil {
		return nil
	}
	var w event.BinaryWriter
	var r event.BinaryReader
	old.shared.Snapshot(&w)
	r.Reset(event.Freeze(w.Bytes()))
	return s.restoreShared(&r)
}
