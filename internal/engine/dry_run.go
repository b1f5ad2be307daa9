package engine

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// DryRun runs a graph's real processors on one goroutine, with a clock that the caller
// moves. That clock is also the watermark. It builds no source or sink, and touches
// nothing outside.
type DryRun struct {
	graph    *pipeline.Graph
	registry *statsRegistry
	budget   budget
	stages   map[*pipeline.Node]*stage
	observe  func(*pipeline.Output, []event.Event)
	now      time.Time
	// shifts say, for each node after one that sets events' times, how far those are from the clock.
	shifts map[*pipeline.Node]time.Duration
	// holds are the longest hold, in seconds, at or before each node.
	holds map[*pipeline.Node]int64
}

// NewDryRun builds the processors. observe sees every batch on every output.
func NewDryRun(graph *pipeline.Graph, start time.Time, observe func(output *pipeline.Output, events []event.Event)) (*DryRun, error) {
	r := &DryRun{
		graph: graph, stages: map[*pipeline.Node]*stage{}, observe: observe, shifts: map[*pipeline.Node]time.Duration{}, holds: map[*pipeline.Node]int64{},
		registry: newStatsRegistry(Options{Logger: slog.New(slog.DiscardHandler), MeasureBytes: true}, graph.Scrubber),
	}
	r.budget.limit.Store(int64(graph.Settings.MemoryBudget))
	for _, node := range graph.Nodes {
		if node.Traits.Holds {
			for _, later := range append(node.Downstream(), node) {
				r.holds[later] = max(r.holds[later], holdOf(node))
			}
		}
		if node.Role == pipeline.RoleProcessor {
			if err := r.build(node); err != nil {
				return nil, err
			}
		}
	}
	r.Advance(start)
	return r, nil
}

func (r *DryRun) build(node *pipeline.Node) error {
	built, err := newStage(newEnv(node, r.registry.statsFor(node), &r.budget, nil))
	if r.stages[node] = built; err != nil {
		return fmt.Errorf("%s: %w", node.Name, err)
	}
	return nil
}

// Now returns the clock.
func (r *DryRun) Now() time.Time { return r.now }

func (r *DryRun) clock() clock { return clock{r.now.UnixNano(), r.now} }

// clockAt is the clock as the events that reach a node tell it.
func (r *DryRun) clockAt(node *pipeline.Node) clock {
	return clock{r.now.Add(r.shifts[node]).UnixNano(), r.now}
}

// follow takes a time that a node has set for the present, unless no time zone explains how far ahead it is.
func (r *DryRun) follow(node *pipeline.Node, last event.Event) {
	if shift := time.Unix(0, last.Time).Sub(r.now); shift < 24*time.Hour {
		for _, later := range node.Downstream() {
			r.shifts[later] = shift
		}
	}
}

// Send gives events to a node: a source emits them, and any other node takes them in.
// Those without a time get the clock's.
func (r *DryRun) Send(node *pipeline.Node, events []event.Event) {
	if len(events) == 0 {
		return
	}
	if events[0].Time == 0 || events[len(events)-1].Time == 0 {
		events = slices.Clone(events)
		stamp(events, r.now.UnixNano())
	}
	if s := r.stages[node]; s != nil {
		r.emit(node, s.process(events, nil, r.clockAt(node)))
		r.emitResults(node, s.flushExcess())
		return
	}
	stats := r.registry.statsFor(node)
	stats.in.Add(int64(len(events)))
	if node.Role == pipeline.RoleSource {
		logs, metrics := sortByKind(node, events)
		r.emit(node, [][]event.Event{logs, metrics})
	} else {
		stats.delivered.Add(int64(len(events)))
	}
}

func (r *DryRun) emitResults(node *pipeline.Node, results []result) {
	for _, result := range results {
		r.emit(node, result.outputs)
	}
}

func (r *DryRun) emit(node *pipeline.Node, outputs [][]event.Event) {
	stats := r.registry.statsFor(node)
	for i, events := range outputs {
		if len(events) == 0 {
			continue
		}
		output := node.Outputs[i]
		stats.output(output.Name).observe(events)
		r.observe(output, events)
		if output == node.Errors() {
			stats.recordFailures(events)
			if len(output.Consumers) == 0 {
				stats.deadLettered.Add(int64(len(events)))
			}
		}
		if node.Traits.SetsTime && output != node.Errors() {
			r.follow(node, events[len(events)-1])
		}
		for _, consumer := range output.Consumers {
			r.Send(consumer, events)
		}
	}
}

// Advance moves the clock forward to t, and flushes the windows that have ended by then.
// It ignores a time that has passed.
func (r *DryRun) Advance(t time.Time) {
	if t.After(r.now) {
		r.now = t
		r.eachStage(func(s *stage) []result {
			now := r.clockAt(s.node)
			return s.advance(watermark{second: secondOf(now.wall) - r.heldBack(s.node)}, now)
		})
	}
}

// heldBack is how many seconds a node's watermark is behind its clock: those for which holders
// keep its events and, where the events' times are set, those by which they may be late.
func (r *DryRun) heldBack(node *pipeline.Node) int64 {
	seconds := r.holds[node]
	if _, isRetimed := r.shifts[node]; isRetimed && seconds > 0 {
		seconds += int64(r.graph.Settings.AllowedLateness/time.Second) + 1
	}
	return seconds
}

// FlushWindows flushes every window, as a shutdown does, and moves the clock to the next whole second.
func (r *DryRun) FlushWindows() {
	r.eachStage(func(s *stage) []result { return s.flushAll(r.clock()) })
	r.Advance(time.Unix(r.now.Unix()+1, 0))
}

func (r *DryRun) eachStage(flush func(*stage) []result) {
	for _, node := range r.graph.Nodes {
		if s := r.stages[node]; s != nil {
			r.emitResults(node, flush(s))
		}
	}
}

// Recover replaces each processor with a new one that has its snapshot, as after a crash.
func (r *DryRun) Recover() error {
	for node, old := range r.stages {
		if !old.hasState() {
			continue
		}
		snapshot := old.snapshot()
		old.state.set(0)
		if err := r.build(node); err != nil {
			return err
		}
		if err := r.stages[node].restore(snapshot, nil, nil, r.clock()); err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
		if old.windows != nil {
			r.stages[node].windows.second = old.windows.second
		}
	}
	return nil
}

// Status returns the stats so far.
func (r *DryRun) Status() Status { return r.registry.status(r.graph) }
