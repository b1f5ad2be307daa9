// Package file is the source that reads files, to their end or as they grow.
package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/sources/file/internal/exclusion"
)

// Type is the `file` source.
var Type = pipeline.Type{
	Name: "file",
	Summary: "Reads files of text or JSON, plain or gzipped, one after another to their end. " +
		"A run starts from the beginning unless the last one was stopped part-way. With follow, it reads them as they grow, through rotations and restarts.",
	New: func() pipeline.Config { return &Config{} },
}

// Config is the source's settings.
type Config struct {
	Paths            []string      `yaml:"paths" required:"true" doc:"Files, or globs such as logs/**/*.log, relative to the working directory. Without follow, each must match a file. A file that several match is read once."`
	Exclude          []string      `yaml:"exclude" doc:"Globs of files or directories to leave out. One without a slash, such as *.gz, is a name anywhere in the path."`
	Follow           bool          `yaml:"follow" doc:"Keeps reading as files grow, appear and are rotated, and carries on after a restart."`
	Start            Start         `yaml:"start" default:"beginning" enum:"beginning,end" doc:"With follow, where to start in the files that exist when a path is first followed. A file that appears later is read from its beginning."`
	IgnoreOlder      time.Duration `yaml:"ignore_older" doc:"With follow, start at the end of each file that has not been written for this long when its path is first followed."`
	DockerLabels     []string      `yaml:"docker_labels" doc:"With container, the labels of Docker's containers to add under label, such as com.docker.compose.service. A name that ends in * takes all that start with it."`
	IsContainer      bool          `yaml:"container" doc:"Reads the logs of containers, in the CRI format or Docker's json-file. Fragments are joined, and each event gets stream, and the namespace, pod and container that its path names."`
	framing.Settings `yaml:",inline"`
}

// Start is the `start` setting.
type Start string

const atEnd Start = "end"

// Framing implements framing.Source.
func (c *Config) Framing() *framing.Settings {
	settings := c.Settings
	settings.Container, settings.ContainerLabels = c.IsContainer, c.DockerLabels
	return &settings
}

// Traits implements pipeline.Config.
func (c *Config) Traits() pipeline.Traits {
	return pipeline.Traits{Reads: pipeline.FromFiles, Replayable: c.Follow || !slices.ContainsFunc(c.Paths, isPipe)}
}

// isPipe counts a device too, as what cannot be read twice.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Check implements config.Checkable.
func (c *Config) Check(check config.Checker) {
	if c.Start == atEnd && !c.Follow {
		check.Errorf("start", "nothing would be read; set follow: true, or remove this")
	}
	if c.IgnoreOlder > 0 && !c.Follow {
		check.Errorf("ignore_older", "this applies only to files that are followed; set follow: true, or remove this")
	}
	if len(c.DockerLabels) > 0 && !c.IsContainer {
		check.Errorf("docker_labels", "only the logs of containers have labels; set container: true, or remove this")
	}
	for i, name := range c.DockerLabels {
		if strings.Contains(strings.TrimSuffix(name, "*"), "*") {
			check.Errorf(fmt.Sprintf("docker_labels[%d]", i), "a * may only end a name, as in com.docker.compose.*")
		}
	}
	checkGlobs(check, "paths", c.Paths)
	checkGlobs(check, "exclude", c.Exclude)
}

func checkGlobs(check config.Checker, setting string, globs []string) {
	for i, pattern := range globs {
		if !doublestar.ValidatePathPattern(pattern) {
			check.Errorf(fmt.Sprintf("%s[%d]", setting, i), `%q is not a valid glob; close each [ and {, or put \ before it`, pattern)
		}
	}
}

// Probe implements pipeline.Prober.
func (c *Config) Probe(context.Context) error {
	if c.Follow { // its files may be yet to come
		return c.refuseDirectories()
	}
	_, _, err := c.find()
	return err
}

// input is one of the files. Its path is as the settings lead to it, and absolute follows links.
type input struct {
	path, absolute string
	regular        bool
}

// find lists the files in the order of Paths, and those of one glob by name.
func (c *Config) find() (files []input, size int64, err error) {
	if err := c.refuseDirectories(); err != nil {
		return nil, 0, err
	}
	seen, excluded := map[string]bool{}, exclusion.New(c.Exclude)
	for _, pattern := range c.Paths {
		matches, err := match(pattern)
		if err != nil {
			return nil, 0, err
		}
		for _, path := range slices.DeleteFunc(matches, excluded.Has) {
			absolute, err := filepath.Abs(path)
			if err != nil {
				return nil, 0, err
			}
			if target, err := filepath.EvalSymlinks(absolute); err == nil { // a pipe's link leads to no path
				absolute = target
			}
			if seen[absolute] {
				continue
			}
			seen[absolute], files = true, append(files, input{path, absolute, !isPipe(path)})
			if info, err := os.Stat(path); err == nil { // any other fails in its turn
				size += info.Size()
			}
		}
	}
	if len(files) == 0 {
		return nil, 0, errors.New("`exclude` leaves out every file that `paths` matches; change one of them")
	}
	return files, size, nil
}

func (c *Config) refuseDirectories() error {
	for _, path := range c.Paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a directory; write %s to read the files in it", path, filepath.Join(path, "*"))
		}
	}
	return nil
}

func match(pattern string) ([]string, error) {
	if _, err := os.Stat(pattern); err == nil {
		return []string{pattern}, nil // even if its name holds a [ or {
	}
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	matches = slices.DeleteFunc(matches, func(path string) bool { // the glob takes a link to a directory for a file
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	})
	if len(matches) == 0 {
		absolute, _ := filepath.Abs(pattern)
		return nil, fmt.Errorf("no file matches %s; check `paths`, which are relative to the working directory", absolute)
	}
	slices.Sort(matches)
	return matches, nil
}
