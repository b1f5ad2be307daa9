// Package file is the sink that appends events to a file.
package file

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"weir/internal/match/expression"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/sinks/internal/jsonline"
)

// Type is the `file` sink.
var Type = pipeline.Type{
	Name: "file",
	Summary: "Appends each event as a line of JSON or text, and acknowledges after fsync. A line of JSON that a crash left unfinished is removed on start. " +
		"To rotate the file, rename it and send SIGHUP.",
	New: func() pipeline.Config { return &Config{} },
}

// Config is the sink's settings.
type Config struct {
	Path              expression.Template `yaml:"path" required:"true" doc:"The file. It and its directory are created, private to the user, if missing. It may be a template, such as logs/{{ service }}/{{ format_time(meta.time, \"%Y-%m-%d\") }}.log. A placeholder never leaves its directory: one with a slash, or only dots, is percent-encoded. An event for which one is nil or empty goes to errors."`
	Format            string              `yaml:"encoding" default:"json" enum:"json,text" doc:"text is the message field, or else line."`
	jsonline.Encoding `yaml:",inline"`
}

// Check implements config.Checkable.
func (c *Config) Check(checker config.Checker) {
	c.CheckFor(c.Format, checker)
	if checker.IsSet("path") && c.Path.IsZero() {
		checker.Errorf("path", "this is empty; name the file")
	}
}

// Traits implements pipeline.Config.
func (*Config) Traits() pipeline.Traits { return pipeline.Traits{Writes: pipeline.ToFile} }

// NewSink implements pipeline.SinkConfig.
func (c *Config) NewSink(env pipeline.Env) (pipeline.Sink, error) {
	name, constant := c.Path.Constant()
	if !constant {
		files, err := pipeline.PerGraph(env, "files by template", func() (*openFiles, error) { return &openFiles{byPath: map[string]*openFile{}}, nil })
		return &templatedSink{base: base{c.For(c.Format), env}, path: c.Path, files: files, byPath: map[string]int{}}, err
	}
	out, err := pipeline.PerGraph(env, "file "+name, func() (*output, error) { return openOutput(name) })
	if err != nil {
		return nil, err
	}
	return &sink{base{c.For(c.Format), env}, out}, nil
}

// Probe implements pipeline.Prober. It creates nothing that lasts.
func (c *Config) Probe(context.Context) error {
	path, _, isTemplate := strings.Cut(c.Path.String(), "{{")
	if isTemplate {
		path += ".weir-probe"
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	for dir := path; errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if file, err = os.CreateTemp(dir, ".weir-probe-"); err == nil {
			defer os.Remove(file.Name())
		}
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// base is what is the same for one file and for many.
type base struct {
	jsonline.Encoding
	env pipeline.Env
}

func (base) Close() error { return nil }

func repair(out *output, env pipeline.Env) error {
	trimmed, err := out.endLastLine()
	if trimmed > 0 {
		env.Logger().Warn("removed an unfinished last line", "file", out.file.Name(), "bytes", trimmed)
	}
	return err
}

type sink struct {
	base
	out *output
}

const largestWrite = 1 << 20

// Policy waits a moment for more, since a large write costs much less for each line.
func (*sink) Policy() pipeline.SinkPolicy {
	return pipeline.SinkPolicy{Batch: pipeline.Batching{MaxBytes: largestWrite, Timeout: 10 * time.Millisecond}}
}

func (s *sink) Open(context.Context) error { return repair(s.out, s.env) }

func (s *sink) Send(ctx context.Context, payload pipeline.Payload) error {
	return s.out.append(ctx, payload.Bytes())
}

func (s *sink) Sync() error { return s.out.sync() }
