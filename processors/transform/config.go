// Package transform sets, removes, renames, casts and masks fields, and changes
// an event's Kafka topic and key.
package transform

import (
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"weir/internal/match/expression"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// stepOrder lists the settings that each make a step.
var stepOrder = []string{
	"log", "drop", "unwrap_debezium", "extract", "binary_number", "wrap", "replace", "merge", "set", "remove_headers", "add_headers", "key_from", "keep", "remove", "rename",
	"cast", "cast_whole", "convert_time", "mask", "flatten", "set_schema", "rewrite_topic", "dated_topic", "steps",
}

// Type is the `transform` processor.
var Type = pipeline.Type{
	Name:    "transform",
	Summary: "Changes fields, and the Kafka topic, key and headers. Its steps run in a fixed order: `" + strings.Join(stepOrder, "`, `") + "`.",
	New:     func() pipeline.Config { return &Config{} },
}

// What `set` can write besides fields.
const (
	metaTopic = "meta.topic"
	metaKey   = "meta.key"
	metaTime  = "meta.time"
)

var settableMeta = []string{metaTime, metaTopic, metaKey}

// Config is the processor's settings.
type Config struct {
	Changes `yaml:",inline"`
	Steps   []Step `yaml:"steps" doc:"Further changes, made last and in this order. Each item takes the settings above, and sees the result of the one before."`
}

// Step is one item of Config.Steps.
type Step struct {
	Changes `yaml:",inline"`
	Else    bool   `yaml:"else" doc:"Run only if the item before did not, nor any that it is the else of. With when, this is else-if."`
	Steps   []Step `yaml:"steps" doc:"Items like this one, which its when governs too."`
}

// Changes are the settings that make steps, and the condition for them.
type Changes struct {
	When         expression.Condition              `yaml:"when" doc:"Change only the events that pass this condition. The rest go on as they are."`
	Target       string                            `yaml:"target" default:"value" enum:"value,key" doc:"Whether paths name fields of the event itself, or of its Kafka key."`
	Log          expression.Template               `yaml:"log" doc:"A line for Weir's own log, such as no price in order {{ id }}. Each copy of the step writes at most one a second."`
	Drop         bool                              `yaml:"drop" doc:"Drop the events that pass when, and count them as filtered."`
	Replace      expression.Expression             `yaml:"replace" doc:"Replace the whole event with this expression's result."`
	Merge        expression.Expression             `yaml:"merge" doc:"Write each field of this expression's result, an object, into the event."`
	Set          config.Map[expression.Expression] `yaml:"set" doc:"Fields to write, or meta.time, meta.topic or meta.key, each with an expression. Constant text needs quotes inside the YAML ones: '\"text\"'."`
	KeyFrom      []event.Path                      `yaml:"key_from" doc:"Make the Kafka key an object of these fields of the event."`
	Keep         []event.Glob                      `yaml:"keep" doc:"Remove every field but these, and those that set wrote."`
	Remove       []event.Glob                      `yaml:"remove" doc:"Fields to remove."`
	Rename       config.Map[event.Glob]            `yaml:"rename" doc:"Each old name with its new one. Both may have one * in their last part. A field that already has the new name is overwritten."`
	Cast         config.Map[string]                `yaml:"cast" enum:"int,int8,int16,int32,int64,float,float32,float64,bool,boolean,string,timestamp" doc:"Fields to convert, each with its type. A value that does not fit is an error."`
	CastWhole    string                            `yaml:"cast_whole" enum:"int,int8,int16,int32,int64,float,float32,float64,bool,boolean,string,timestamp" doc:"Convert the whole key or value, where that is a single value and not an object."`
	CastRules    string                            `yaml:"cast_rules" default:"weir" enum:"weir,connect" doc:"With connect, casts give what Kafka Connect's Cast gives: only the text true is true, 0.5 is false, and floats become text as Java writes them."`
	Mask         []event.Glob                      `yaml:"mask" doc:"Fields whose values are replaced by the zero value of their type."`
	MaskWith     string                            `yaml:"mask_with" literal:"true" doc:"What masked fields hold instead of a zero value. A number stays a number if this is one."`
	RewriteTopic *TopicRewrite                     `yaml:"rewrite_topic" doc:"Rename the Kafka topic by a pattern."`
	DatedTopic   *DatedTopic                       `yaml:"dated_topic" doc:"Put the record's timestamp in the Kafka topic's name."`

	Debezium      *Debezium                         `yaml:"unwrap_debezium" doc:"Replace a Debezium change event with its row. Other events go on as they are."`
	Extract       event.Path                        `yaml:"extract" doc:"Replace the whole key or value with this field of it. A missing field is an error, and a null value makes a tombstone."`
	BinaryNumber  string                            `yaml:"binary_number" enum:"int16,int32,int64,float32,float64" doc:"Read a whole key or value of bytes as a big-endian number of this type, as Kafka's LongSerializer and its relatives write one."`
	Wrap          string                            `yaml:"wrap" doc:"Make the whole key or value the only field of an object, under this name."`
	Flatten       *Flatten                          `yaml:"flatten" doc:"Bring the fields of nested objects to the top level. Arrays stay as they are. Write {} for dotted names."`
	ConvertTime   *TimeConversion                   `yaml:"convert_time" doc:"Convert a time between text, a count from the Unix epoch and a typed timestamp, date or time of day."`
	SetSchema     *SchemaChange                     `yaml:"set_schema" doc:"Set the name or version of the key's or value's schema."`
	AddHeaders    config.Map[expression.Expression] `yaml:"add_headers" doc:"Kafka headers to add, each with an expression whose result is written as text. A header that already has the name stays too."`
	RemoveHeaders []string                          `yaml:"remove_headers" doc:"Kafka headers to remove."`
	NullRules     string                            `yaml:"null_rules" default:"weir" enum:"weir,connect" doc:"With connect, as in Kafka Connect, a field that schemaless data lacks counts as null for extract, cast, convert_time and mask, and wrap also wraps a tombstone or a null key."`
}

// TopicRewrite renames the topics that match a pattern.
type TopicRewrite struct {
	Pattern     string `yaml:"pattern" required:"true" doc:"An RE2 pattern that must match the whole name. Other topics keep theirs."`
	Replacement string `yaml:"replacement" required:"true" doc:"The new name. $0 is the old one, and $1 the pattern's first group."`
}

var groupReference = regexp.MustCompile(`\$\{?(\d+)\}?`)

func (r *TopicRewrite) compile() (*regexp.Regexp, error) {
	// Alone first, so that a stray bracket cannot pair with those added here.
	if _, err := regexp.Compile(r.Pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?:` + r.Pattern + `)$`)
}

// template braces each group's number, as Go would read $1_log as one name.
func (r *TopicRewrite) template() string {
	return groupReference.ReplaceAllString(r.Replacement, "$${$1}")
}

// Check implements config.Checkable.
func (r *TopicRewrite) Check(checker config.Checker) {
	pattern, err := r.compile()
	if err != nil {
		checker.Errorf("pattern", "%v; use RE2 syntax, which has no lookarounds", err)
		return
	}
	for _, reference := range groupReference.FindAllStringSubmatch(r.Replacement, -1) {
		if n, err := strconv.Atoi(reference[1]); err != nil || n > pattern.NumSubexp() {
			checker.Errorf("replacement", "the pattern has no group %s; put brackets around the part that you want", reference[1])
		}
	}
}

// Check implements config.Checkable.
func (c *Config) Check(checker config.Checker) {
	c.check(checker)
	if c.Drop && !checker.IsSet("when") {
		checker.Errorf("drop", "this would drop every event; say which with `when`")
	}
	checkElse(c.Steps, checker)
}

func checkElse(steps []Step, checker config.Checker) {
	for i, s := range steps {
		if s.Else && !checker.IsSet(fmt.Sprintf("steps[%d].when", i-1)) {
			checker.Errorf(fmt.Sprintf("steps[%d].else", i), "this could never run; put it after an item that has `when`")
		}
	}
}

// Check implements config.Checkable.
func (s *Step) Check(checker config.Checker) {
	s.check(checker)
	checkElse(s.Steps, checker)
	if s.Drop && !s.Else && !checker.IsSet("when") {
		checker.Errorf("drop", "this would drop every event; say which with `when`")
	}
}

func (c *Changes) check(checker config.Checker) {
	if !slices.ContainsFunc(stepOrder, checker.IsSet) {
		checker.Errorf("", "this transform does nothing; give it one of %s", strings.Join(stepOrder, ", "))
	}
	afterDrop := stepOrder[slices.Index(stepOrder, "drop")+1:]
	if i := slices.IndexFunc(afterDrop, checker.IsSet); c.Drop && i >= 0 {
		checker.Errorf(afterDrop[i], "the event is dropped first; put `drop` and its `when` in an item of their own under `steps`")
	}
	if checker.IsSet("keep") && len(c.Keep) == 0 {
		checker.Errorf("keep", "this would keep nothing; list some fields, or remove the setting")
	}
	if checker.IsSet("mask_with") && !checker.IsSet("mask") {
		checker.Errorf("mask_with", "nothing is masked; list the fields under `mask`")
	}
	if checker.IsSet("cast_rules") && !checker.IsSet("cast") && !checker.IsSet("cast_whole") {
		checker.Errorf("cast_rules", "nothing is cast; list the fields under `cast`")
	}
	if c.SetSchema != nil && *c.SetSchema == (SchemaChange{}) {
		checker.Errorf("set_schema", "nothing is set; give name, version or type")
	}
	if c.Debezium != nil && c.Target == "key" {
		checker.Errorf("unwrap_debezium", "a change event is a record's value; remove `target`, or use a second transform")
	}
	if c.ConvertTime != nil {
		c.checkNotRenamed(checker, "convert_time.field", c.ConvertTime.Field.Glob())
	}
	for _, entry := range c.Set {
		var path event.Path
		checkKey(checker, "set", entry.Key, &path)
		if names := path.Names(); len(names) > 1 && names[0] == "meta" && !slices.Contains(settableMeta, entry.Key) {
			checker.Errorf("set."+entry.Key, "only meta.time, meta.topic and meta.key can be set; for a field inside the key, use `target: key`")
		}
		if word := entry.Value.String(); strings.HasSuffix(strings.ToLower(entry.Key), "level") && expression.IsUnquotedValue(entry.Key, word) {
			checker.Errorf("set."+entry.Key, `%s would be read as a field; for the text write '"%[1]s"', and for a field of that name, field("%[1]s")`, word)
		}
		if dateLike.MatchString(entry.Value.String()) {
			checker.Errorf("set."+entry.Key, `this would be worked out as arithmetic; for text write '"%s"', and otherwise put spaces around the operators`, entry.Value)
		}
	}
	for _, entry := range c.Cast {
		var glob event.Glob
		checkKey(checker, "cast", entry.Key, &glob)
		c.checkNotRenamed(checker, "cast."+entry.Key, glob)
	}
	for _, glob := range c.Mask {
		c.checkNotRenamed(checker, "mask", glob)
	}
	c.checkRenames(checker)
}

func (c *Changes) checkRenames(checker config.Checker) {
	for _, entry := range c.Rename {
		var from event.Glob
		checkKey(checker, "rename", entry.Key, &from)
		if to := entry.Value.String(); slices.Contains(settableMeta, to) && entry.Key != to {
			checker.Errorf("rename."+entry.Key, "this would make a field called meta, and leave %s as it is; write `set: {%[1]s: %s}`, and `remove` the field", to, entry.Key)
		}
		_, fromExact := from.Path()
		_, toExact := entry.Value.Path()
		_, _, _, fromSplits := from.Split()
		_, _, _, toSplits := entry.Value.Split()
		if (!fromExact || !toExact) && (!fromSplits || !toSplits) {
			checker.Errorf("rename."+entry.Key, `to rename by wildcard, give each name one * in its last part, as in "k8s_*": "kubernetes.*"`)
		}
	}
	exact := c.exactRenames()
	for i, m := range exact {
		for _, earlier := range exact[:i] {
			if !m.to.IsZero() && earlier.to.String() == m.to.String() {
				checker.Errorf("rename."+m.from.String(), "%s is also renamed to %s, so one would be lost; to take whichever is there, use `set` with ??", earlier.from, m.to)
			}
		}
	}
}

func (c *Changes) exactRenames() (moves []move) {
	for _, entry := range c.Rename {
		if to, exact := entry.Value.Path(); exact {
			moves = append(moves, move{pathOf(entry.Key), to})
		}
	}
	return moves
}

// checkKey reads the key of a map as the setting that it is.
func checkKey(checker config.Checker, section, key string, into encoding.TextUnmarshaler) {
	if err := into.UnmarshalText([]byte(key)); err != nil {
		checker.Errorf(section+"."+key, "%v", err)
	}
}

// checkNotRenamed refuses a name that is gone by the time it is used, since a
// mask would then silently hide nothing.
func (c *Changes) checkNotRenamed(checker config.Checker, setting string, glob event.Glob) {
	path, _ := glob.Path()
	within := func(parent event.Path) bool {
		n := len(parent.Names())
		return n > 0 && n <= len(path.Names()) && slices.Equal(parent.Names(), path.Names()[:n])
	}
	renames := c.exactRenames()
	if slices.ContainsFunc(renames, func(m move) bool { return within(m.to) }) {
		return
	}
	for _, m := range renames {
		if within(m.from) {
			checker.Errorf(setting, "%s is renamed to %s before this step; use the new name", m.from, m.to)
		}
	}
}

// globOf is pathOf for a key that may have wildcards.
func globOf(text string) (glob event.Glob) {
	_ = glob.UnmarshalText([]byte(text))
	return glob
}

// pathOf parses a key of the settings. Check reports a bad one.
func pathOf(text string) event.Path {
	path, _ := event.ParsePath(text)
	return path
}

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	return pipeline.Traits{
		Stateless: true,
		SetsTime:  c.setsTime() || anyStep(c.Steps, (*Changes).setsTime),
		KeepsBody: c.keepsBody() && !anyStep(c.Steps, func(c *Changes) bool { return !c.keepsBody() }),
	}
}

// anyStep reports whether a step at any depth passes the test.
func anyStep(steps []Step, test func(*Changes) bool) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return test(&s.Changes) || anyStep(s.Steps, test) })
}

func (c *Changes) setsTime() bool { return slices.Contains(c.Set.Keys(), metaTime) }

// keepsBody reports whether every step is for the key, the headers, the topic or the time.
func (c *Changes) keepsBody() bool {
	rest := *c
	rest.When, rest.Target, rest.CastRules, rest.NullRules, rest.Drop = expression.Condition{}, "", "", "", false
	rest.Log = expression.Template{}
	rest.KeyFrom, rest.AddHeaders, rest.RemoveHeaders, rest.RewriteTopic, rest.DatedTopic = nil, nil, nil, nil, nil
	if !slices.ContainsFunc(c.Set, func(entry config.Entry[expression.Expression]) bool { return !slices.Contains(settableMeta, entry.Key) }) {
		rest.Set = nil
	}
	return c.Target == "key" || reflect.ValueOf(rest).IsZero()
}
