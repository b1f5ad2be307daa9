// Package framing splits bytes into events: lines, joined lines and JSON values.
// Requests, files, standard input and previews all go through it, so that they
// read the same text the same way.
package framing

import (
	"time"

	"weir/internal/format/charset"
	"weir/internal/format/configfile"
	"weir/internal/match/regex"
	"weir/pipeline/config"
)

// Decoding says what the input is made of.
type Decoding string

// The decodings.
const (
	Auto Decoding = "auto"
	Text Decoding = "text"
	JSON Decoding = "json"
)

// Choices implements config.Enum.
func (Decoding) Choices() []string { return []string{string(Auto), string(Text), string(JSON)} }

// Settings are embedded in the config of each source that reads text.
type Settings struct {
	Decoding    Decoding        `yaml:"decoding" default:"auto" doc:"With text, each line becomes {\"message\": line}. With json, the input is objects, or arrays of objects or of strings, in any layout. With auto, what is such JSON is read as JSON, and the rest as text."`
	Charset     charset.Charset `yaml:"charset" default:"utf-8" doc:"The encoding of the text, such as windows-1252, shift_jis or utf-16le. A byte order mark overrides it. Lines that are not valid in it are kept, and counted as invalid_text."`
	Multiline   *Multiline      `yaml:"multiline" doc:"Joins lines into one event, so that a stack trace stays with its header."`
	MaxLineSize config.Size     `yaml:"max_line_size" default:"4MiB" min:"16B" max:"256MiB" doc:"The longest line or JSON event. A request with a longer one gets 413. In a file or on standard input, it leaves in pieces by the errors output."`
	MaxDepth    int             `yaml:"max_depth" default:"128" min:"1" max:"10000" doc:"How deep the JSON of one event may nest."`
	MaxFields   int             `yaml:"max_fields" default:"65536" min:"1" doc:"The most fields and array items in one JSON event, at all depths together."`

	// Container says that a stream's lines are the records of a container runtime.
	Container bool `yaml:"-"`
	// ContainerLabels are the names of the Docker labels to add. One that ends in * is a prefix.
	ContainerLabels []string `yaml:"-"`
	// Reporter, if set, hears of input that seems not to fit the settings.
	Reporter charset.Reporter `yaml:"-"`
}

// ReportingTo returns a copy of the settings for a running source, which passes its Env.
func (s *Settings) ReportingTo(env charset.Reporter) *Settings {
	running := *s
	running.Reporter = env
	return &running
}

// Multiline says which lines belong together.
type Multiline struct {
	Start    regex.Regexp  `yaml:"start" required:"true" doc:"A regular expression for the first line of an event, such as '^\\['. Any other line is added to the event before it."`
	End      *regex.Regexp `yaml:"end" doc:"A regular expression for the last line of an event, such as ';$'. An event then runs from a line that matches start to the next that matches this, and a line outside of one stays alone."`
	MaxLines int           `yaml:"max_lines" default:"10000" min:"1" doc:"The most lines in one event. The next line starts another event."`
	MaxSize  config.Size   `yaml:"max_size" default:"1MiB" min:"16B" max:"256MiB" doc:"The size past which no line is added. That line starts another event."`
	Timeout  time.Duration `yaml:"timeout" default:"1s" min:"1ms" doc:"How long a silent stream, such as a pipe, partition or followed file, keeps its last event open. The end of a request or of the input ends the event at once."`
}

// Defaults returns the settings of a source that gives none.
func Defaults() *Settings {
	s := &Settings{}
	configfile.ApplyDefaults(s)
	return s
}

// Source is the config of any source that embeds Settings.
type Source interface{ Framing() *Settings }

// Framing implements Source.
func (s *Settings) Framing() *Settings { return s }
