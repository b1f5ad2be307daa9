// Package dedupe drops events that repeat an earlier one.
package dedupe

import (
	"slices"
	"time"

	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
	"weir/processors/internal/selection"
)

// Type is the `dedupe` processor.
var Type = pipeline.Type{
	Name:    "dedupe",
	Summary: "Keeps the first of several equal events, with the number of repeats. The repeats are dropped, and counted as `duplicate`.",
	New:     func() pipeline.Config { return &Config{} },
}

const modeImmediate = "immediate"

// Config is the processor's settings.
type Config struct {
	Fields     []event.Path  `yaml:"fields" doc:"The fields to compare. By default all are, with a Kafka record's topic and key."`
	Ignore     []event.Glob  `yaml:"ignore" doc:"Compares everything but these fields."`
	Mode       string        `yaml:"mode" default:"count" enum:"count,immediate" doc:"count holds each first event until its window ends, and adds the number of repeats. immediate passes it at once, with no count."`
	Interval   time.Duration `yaml:"interval" default:"10s" min:"1s" doc:"The length of a window or, in immediate mode, how near to an event in time its repeats are dropped."`
	CountField string        `yaml:"count_field" default:"repeat_count" doc:"The top-level field that gets the number of repeats, if there were any."`
	MaxEvents  int           `yaml:"max_events" default:"100000" min:"1" doc:"Beyond this many different events, the oldest is evicted early."`
	MaxMemory  config.Size   `yaml:"max_memory" default:"64MiB" min:"1KiB" doc:"The oldest events are also evicted beyond this much memory."`
}

// Check implements config.Checkable.
func (c *Config) Check(checker config.Checker) {
	if len(c.Fields) > 0 && len(c.Ignore) > 0 {
		checker.Errorf("ignore", "fields already says what to compare; set only one of fields and ignore")
	}
	if c.Mode == modeImmediate && checker.IsSet("count_field") {
		checker.Errorf("count_field", "in immediate mode an event leaves before its repeats are known; use `mode: count`, or remove count_field")
	} else if c.CountField == "" {
		checker.Errorf("count_field", "the count needs a name; for no count, use `mode: immediate`")
	}
}

// CheckGraph implements pipeline.GraphChecker. A source acknowledges in order, so a
// repeat waits for its first event, unless that came through another source.
func (c *Config) CheckGraph(self *pipeline.Node, checker config.Checker) {
	sources := slices.DeleteFunc(self.Upstream(), func(n *pipeline.Node) bool { return n.Role != pipeline.RoleSource })
	i := slices.IndexFunc(sources, func(n *pipeline.Node) bool { return n.Traits.Reads == pipeline.FromRequests && !n.Traits.Journaled })
	if c.Mode == modeImmediate && len(sources) > 1 && i >= 0 {
		checker.Errorf("mode", "a retry through another source would be acknowledged while the event from %q is only in memory, so a crash would lose both; give that source `ack: durable`, or a dedupe of its own", sources[i].Name)
	}
}

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	if c.Mode == modeImmediate {
		return pipeline.Traits{Accepts: pipeline.Logs, Merges: true, Cuts: true, KeepsBody: true}
	}
	return pipeline.Traits{Accepts: pipeline.Logs, Window: c.Interval, Merges: true, Cuts: true}
}

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(env pipeline.Env) (pipeline.Processor, error) {
	var id identity
	if len(c.Ignore) > 0 {
		id.ignore = selection.Matching(c.Ignore...)
	}
	if len(c.Fields) > 0 {
		id.fields = groups.NewKey(c.Fields)
	}
	if c.Mode == modeImmediate {
		return &immediate{config: c, env: env, identity: id, passed: groups.NewPeriods[int64](c.Interval)}, nil
	}
	var err error
	id.gmac, err = newGMAC()
	return &counter{config: c, env: env, identity: id}, err
}
