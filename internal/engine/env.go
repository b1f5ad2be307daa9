package engine

import (
	"errors"
	"io"
	"log/slog"

	"weir/pipeline"
)

// env is the pipeline.Env of one node in one generation.
type env struct {
	node       *pipeline.Node
	stats      *nodeStats
	state      *stateAccount
	generation *generation // nil in a DryRun
	journal    pipeline.Journal
}

func newEnv(node *pipeline.Node, stats *nodeStats, b *budget, g *generation) *env {
	state := &stateAccount{budget: b, peers: 1}
	for _, other := range node.Graph.Nodes {
		if other != node && (other.Role == pipeline.RoleProcessor && !other.Traits.Stateless || other.Traits.AddsCounts && other.Traits.Writes != pipeline.ToNowhere) {
			state.peers++
		}
	}
	return &env{node: node, stats: stats, state: state, generation: g, journal: noJournal{}}
}

type noJournal struct{}

func (noJournal) Append([]byte, int) error {
	return errors.New("only a source with Traits.Journaled has a journal")
}

func (e *env) MaxState() int { return e.state.limit() }

func (e *env) Node() *pipeline.Node      { return e.node }
func (e *env) Logger() *slog.Logger      { return e.stats.logger }
func (e *env) Journal() pipeline.Journal { return e.journal }

func (e *env) Instance() string {
	if e.generation == nil {
		return "simulated"
	}
	return e.generation.engine.store.Instance
}

func (e *env) DataDir() string {
	if e.generation == nil {
		return ""
	}
	return e.generation.graph.Settings.DataDir
}

func (e *env) Budget() pipeline.Budget {
	if e.generation == nil {
		return nil
	}
	return &e.generation.engine.budget
}

func (e *env) Count(name string, n int) { e.stats.add(&e.stats.counts, name, n) }

func (e *env) Dropped(reason string, n int) {
	e.stats.in.Add(int64(n))
	e.stats.bookReceived(n, false)
	e.stats.recordDropped(reason, n)
}

func (e *env) Refused(reason, message string) {
	name := "refused_" + reason
	e.Count(name, 1)
	e.stats.registry.remember(e.stats.name, name, e.stats.registry.scrubber.Scrub(message))
}

func (e *env) Retried()          { e.stats.retries.Add(1) }
func (e *env) Alarm(cause error) { e.stats.raiseAlarm(slog.LevelError, cause) }
func (e *env) ClearAlarm()       { e.stats.clearAlarm() }

func (e *env) Resource(lifetime pipeline.Lifetime, key string, open func() (io.Closer, error)) (io.Closer, error) {
	if e.node.Role == pipeline.RoleProcessor {
		return nil, errors.New("a processor cannot hold a resource, since it also runs in previews and tests")
	}
	resources := e.generation.shared
	if lifetime == pipeline.LifetimeAcrossReloads {
		resources, e.generation.retained[key] = e.generation.engine.resources, true
	}
	if existing, ok := resources[key]; ok {
		return existing, nil
	}
	resource, err := open()
	if err == nil {
		resources[key] = resource
	}
	return resource, err
}
