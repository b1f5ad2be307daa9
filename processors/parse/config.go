// Package parse reads a field that holds text in a common format.
package parse

import (
	"slices"
	"strings"
	"unicode/utf8"

	"weir/internal/format/timestamp"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
	"weir/processors/internal/conditional"
	"weir/processors/internal/separator"
)

// Type is the `parse` processor.
var Type = pipeline.Type{
	Name: "parse",
	Summary: "Reads a field as JSON, key=value text, CSV, XML, CEF, syslog, a URL, a query string, a user agent or a timestamp. " +
		"A date that could be read two ways is an error, never a guess.",
	New: func() pipeline.Config { return &Config{} },
}

const (
	formatJSON      = "json"
	formatLogfmt    = "logfmt"
	formatKeyValue  = "key_value"
	formatCSV       = "csv"
	formatXML       = "xml"
	formatCEF       = "cef"
	formatSyslog    = "syslog"
	formatURL       = "url"
	formatQuery     = "query_string"
	formatForm      = "form"
	formatUserAgent = "user_agent"
	formatTimestamp = "timestamp"
)

// Config is the processor's settings.
type Config struct {
	Format      string               `yaml:"format" required:"true" enum:"json,logfmt,key_value,csv,xml,cef,syslog,url,query_string,form,user_agent,timestamp" doc:"What the field holds."`
	Field       event.Path           `yaml:"field" doc:"The field to read. If unset, message; for a timestamp, timestamp."`
	Target      event.Path           `yaml:"target" doc:"Where the result goes. If unset, parsed fields join the event, replacing any of the same name, and a timestamp replaces its field."`
	DropSource  bool                 `yaml:"drop_source" doc:"Remove the field that was read."`
	Conditional conditional.Settings `yaml:",inline"`

	Separator    string   `yaml:"separator" doc:"What stands between the cells of CSV (if unset, a comma, or what a header uses), or between pairs (white space if unset)."`
	KeySeparator string   `yaml:"key_separator" default:"=" doc:"What stands between a key and its value."`
	Quotes       []string `yaml:"quotes" doc:"Each is one character, or for pairs an opening and a closing one, such as <>. If unset, CSV has double quotes, and pairs have double and single quotes. An empty list means none."`
	RepeatedKeys string   `yaml:"repeated_keys" default:"array" enum:"array,first,last" doc:"What a key that comes several times in pairs or a query string gets: an array of its values, or one of them."`
	Columns      []string `yaml:"columns" doc:"The field for each cell of CSV. An empty name skips its cell. If unset, the cells go to target as an array."`
	ExtraColumns string   `yaml:"extra_columns" default:"error" enum:"error,ignore" doc:"What to do with CSV that has more cells than columns names."`

	EventTime  bool             `yaml:"event_time" doc:"Make the timestamp the event's time, meta.time, which windows and throttles follow."`
	Timestamps timestamp.Reader `yaml:",inline"`
}

// formatSettings lists the settings that only some formats have.
var formatSettings = []struct{ formats, settings []string }{
	{[]string{formatTimestamp}, []string{"layouts", "date_order", "unit", "repeated_hour", "event_time"}},
	{[]string{formatTimestamp, formatSyslog}, []string{"timezone"}},
	{[]string{formatCSV}, []string{"columns", "extra_columns"}},
	{[]string{formatKeyValue, formatLogfmt}, []string{"key_separator"}},
	{[]string{formatCSV, formatKeyValue, formatLogfmt}, []string{"separator", "quotes"}},
	{[]string{formatKeyValue, formatLogfmt, formatQuery, formatForm, formatURL, formatCEF}, []string{"repeated_keys"}},
}

// Check implements config.Checkable.
func (c *Config) Check(checker config.Checker) {
	for _, only := range formatSettings {
		for _, setting := range only.settings {
			if checker.IsSet(setting) && c.Format != "" && !slices.Contains(only.formats, c.Format) {
				checker.Errorf(setting, "this applies only to `format: %s`; remove it, or read that part in a second parse processor", strings.Join(only.formats, "`, `"))
			}
		}
	}
	for _, s := range [...]struct{ setting, text string }{{"separator", c.Separator}, {"key_separator", c.KeySeparator}} {
		separator.Check(checker, s.setting, s.text)
	}
	for _, quote := range c.Quotes {
		if len(quote) < 1 || len(quote) > 2 || utf8.RuneCountInString(quote) != len(quote) {
			checker.Errorf("quotes", "%q is not a quote; write one ASCII character, or an opening and a closing one", quote)
		}
	}
	if c.Format == formatTimestamp && c.Target.String() == "meta.time" {
		checker.Errorf("target", "this would make a field called meta, and leave the event's time as it is; write `event_time: true`")
	}
	if c.Format == formatCSV {
		c.checkCSV(checker)
	} else if c.Separator == c.KeySeparator || c.Separator == "" && c.KeySeparator == " " {
		checker.Errorf("separator", "this is the key_separator too; set that to what stands between a key and its value")
	}
}

func (c *Config) checkCSV(checker config.Checker) {
	if len(strings.Join(c.Quotes, "")) > 1 {
		checker.Errorf("quotes", "CSV has one quote character; give one, or [] for none")
	}
	if strings.Join(c.Columns, "") == "" && (len(c.Columns) > 0 || !checker.IsSet("target")) {
		checker.Errorf("", "the cells have no names; list them in `columns`, or set `target` to get them as an array")
	}
	for i, name := range c.Columns {
		if name != "" && slices.Index(c.Columns, name) < i {
			checker.Errorf("columns", "%q is listed twice, so one cell would replace the other; rename one", name)
		}
	}
}

func (c *Config) followsHeaders() bool { return len(c.Columns) > 1 }

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	return pipeline.Traits{Accepts: pipeline.Logs, Stateless: !c.followsHeaders(), SetsTime: c.EventTime}
}
