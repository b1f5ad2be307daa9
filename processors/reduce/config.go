// Package reduce merges the events of a group into one.
package reduce

import (
	"slices"
	"time"

	"weir/internal/match/expression"
	"weir/internal/match/unmatched"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
)

// Type is the `reduce` processor.
var Type = pipeline.Type{
	Name:    "reduce",
	Summary: "Merges each group of events into one, once a window or after a silence. A field that `merge` does not list keeps its first value.",
	New:     func() pipeline.Config { return &Config{} },
}

// Config is the processor's settings.
type Config struct {
	Interval    time.Duration        `yaml:"interval" default:"30s" min:"1s" doc:"The length of a window. Every group ends with it."`
	ExpireAfter time.Duration        `yaml:"expire_after" min:"1s" doc:"In place of windows, a group ends once it has had no event for this long."`
	GroupBy     []event.Path         `yaml:"group_by" doc:"The fields whose values set groups apart. Without it there is one group."`
	Merge       config.Map[Strategy] `yaml:"merge" doc:"Each field's strategy: discard, retain, sum, min, max, array, flat_unique, concat, concat_newline, concat_raw, shortest_array or longest_array."`
	StartsWhen  expression.Condition `yaml:"starts_when" doc:"An event that passes ends its group's open event, and starts the next."`
	EndsWhen    expression.Condition `yaml:"ends_when" doc:"An event that passes is the last to be merged into its group's open event."`
	CountField  string               `yaml:"count_field" default:"merged_count" doc:"The top-level field that gets the number of merged events. \"\" writes none."`
	MaxEvents   int                  `yaml:"max_events" default:"10000" min:"1" doc:"A group is emitted early once it has this many events."`
	MaxBytes    config.Size          `yaml:"max_bytes" default:"256KiB" min:"1" doc:"A group is emitted early rather than grow beyond this size as JSON."`
	MaxGroups   int                  `yaml:"max_groups" default:"10000" min:"1" doc:"Beyond this many open groups, the oldest is emitted early."`
	MaxMemory   config.Size          `yaml:"max_memory" default:"64MiB" min:"1KiB" doc:"Beyond this much memory in all, the oldest groups are emitted early."`
}

// Check implements config.Checkable.
func (c *Config) Check(checker config.Checker) {
	if checker.IsSet("interval") && checker.IsSet("expire_after") {
		checker.Errorf("interval", "with expire_after there are no windows; keep one of them")
	}
	var earlier []event.Path
	for _, entry := range c.Merge {
		setting := "merge." + entry.Key
		var path event.Path
		if err := path.UnmarshalText([]byte(entry.Key)); err != nil {
			checker.Errorf(setting, "%v", err)
			continue
		}
		if path.Names()[0] == c.CountField {
			checker.Errorf(setting, "%s is where the count of merged events goes; set count_field to another name", c.CountField)
		}
		for _, other := range earlier {
			if n := min(len(path.Names()), len(other.Names())); slices.Equal(path.Names()[:n], other.Names()[:n]) {
				checker.Errorf(setting, "%s and %s overlap; merge only one of them", other, path)
			}
		}
		earlier = append(earlier, path)
	}
}

// Watched implements unmatched.Watched.
func (c *Config) Watched() []unmatched.Setting {
	settings := unmatched.SettingsOf(c)
	for _, key := range c.Merge.Keys() {
		path, _ := event.ParsePath(key) // Check reports a bad one
		settings = append(settings, unmatched.Setting{Name: "merge", Value: path})
	}
	return settings
}

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	traits := pipeline.Traits{Accepts: pipeline.Logs, Window: c.Interval, Merges: true}
	if c.ExpireAfter > 0 {
		traits.Window, traits.Holds = (c.ExpireAfter + time.Second - 1).Truncate(time.Second), true
	}
	onlyCollects := len(c.GroupBy) == 0 && c.StartsWhen.IsZero() && c.EndsWhen.IsZero()
	var paths []event.Path
	for _, entry := range c.Merge {
		path, _ := event.ParsePath(entry.Key) // Check reports a bad one
		paths = append(paths, path)
		traits.Concatenates = traits.Concatenates || entry.Value.concatenates()
		onlyCollects = onlyCollects && (entry.Value == array || entry.Value.concatenates())
	}
	if onlyCollects {
		traits.Collects = paths
	}
	return traits
}

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(env pipeline.Env) (pipeline.Processor, error) {
	r := &reducer{config: c, env: env, key: groups.NewKey(c.GroupBy), merged: map[string]bool{}}
	for _, entry := range c.Merge {
		path, err := event.ParsePath(entry.Key)
		if err != nil {
			return nil, err
		}
		r.rules = append(r.rules, rule{path: path, strategy: entry.Value})
		if path.IsTopLevel() {
			r.merged[path.Names()[0]] = true
		}
	}
	if c.ExpireAfter > 0 {
		r.sessions = &sessions{reducer: r, byKey: map[string][]*entry{}}
		return r.sessions, nil
	}
	return r, nil
}
