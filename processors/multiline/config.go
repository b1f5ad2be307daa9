// Package multiline joins events that are the lines of one message, such as a stack trace.
package multiline

import (
	"time"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// Type is the `multiline` processor.
var Type = pipeline.Type{
	Name: "multiline",
	Summary: "Joins a stack trace that arrives as one event for each line, in each stream, by the rules of a source's `multiline`. " +
		"The result has the other fields and the time of its first line.",
	New: func() pipeline.Config { return &Config{} },
}

// Config is the processor's settings.
type Config struct {
	framing.Multiline `yaml:",inline"`
	Field             event.Path   `yaml:"field" doc:"The field that holds the line. By default it is message or, in an event without one, log."`
	GroupBy           []event.Path `yaml:"group_by" doc:"The fields that tell one stream from another. By default they are those in which senders name the host, program, container and output. Files and Kafka partitions are always kept apart."`
	MaxStreams        int          `yaml:"max_streams" default:"100000" min:"1" doc:"Beyond this many open events, the one that has been silent for longest is ended early."`
	MaxMemory         config.Size  `yaml:"max_memory" default:"64MiB" min:"1KiB" doc:"Events are also ended early beyond this much memory."`
}

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	return pipeline.Traits{Accepts: pipeline.Logs, Window: max(c.Timeout+time.Second-1, time.Second).Truncate(time.Second), Holds: true, Concatenates: true}
}

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(env pipeline.Env) (pipeline.Processor, error) {
	p := &processor{config: c, env: env, streams: newStreamKey(c.GroupBy), fields: []event.Path{c.Field}}
	if c.Field.IsZero() {
		p.fields = []event.Path{event.PathOf(event.MessageField), event.PathOf("log")}
	}
	return p, nil
}
