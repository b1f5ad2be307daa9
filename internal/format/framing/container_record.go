package framing

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"weir/pipeline/event"
)

var outputNames = [...]string{"stdout", "stderr"}

// record is one line of a container's log file.
type record struct {
	text   string
	output int // in outputNames
	time   int64
	// partial marks a fragment, whose line goes on in the output's next record.
	partial bool
	// attrs are the labels that Docker was asked to log, or null.
	attrs event.Value
}

var errNotARecord = errors.New(`this is neither a CRI line, "TIME stdout F text", nor an object of Docker's json-file driver; leave such files out of paths, or read them without container: true`)

func parseRecord(line string, json *event.Decoder, arena *event.Arena) (r record, _ error) {
	var stamp, output string
	if line[0] == '{' {
		object, _ := json.Decode(arena, line) // one that fails has no log
		text := func(name string) (string, bool) {
			if v, _ := object.Get(name); v.Kind() == event.KindString {
				return v.Str(), true
			}
			return "", false
		}
		log, found := text("log")
		if !found {
			return r, errNotARecord
		}
		stamp, _ = text("time")
		output, _ = text("stream")
		r.text, found = strings.CutSuffix(log, "\n")
		r.partial = !found
		r.attrs, _ = object.Get("attrs")
	} else {
		var tags string
		stamp, line, _ = strings.Cut(line, " ")
		output, line, _ = strings.Cut(line, " ")
		tags, r.text, _ = strings.Cut(line, " ")
		first, _, _ := strings.Cut(tags, ":")
		if r.partial = first == "P"; !r.partial && first != "F" {
			return r, errNotARecord
		}
	}
	written, err := time.Parse(time.RFC3339Nano, stamp)
	if r.output = slices.Index(outputNames[:], output); err != nil || r.output < 0 {
		return r, errNotARecord
	}
	if second := written.Unix(); second > 0 && second < 9e9 { // so that nanoseconds fit
		r.time = written.UnixNano()
	}
	return r, nil
}

// containerPaths are the kubelet's files, its links to them, and Docker's files.
var containerPaths = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?:^|/)(?P<namespace>[^/_]+)_(?P<pod>[^/_]+)_[^/_]+/(?P<container>[^/]+)/\d+\.log[^/]*$`),
		regexp.MustCompile(`(?:^|/)(?P<pod>[^/_]+)_(?P<namespace>[^/_]+)_(?P<container>[^/]+)-[0-9a-f]{64}\.log$`),
		regexp.MustCompile(`(?:^|/)(?P<container>[0-9a-f]{64})-json\.log[^/]*$`),
	}
})

// labelsOf returns what a log's path says of its container.
func labelsOf(path string, wanted []string) (labels []event.Field) {
	for _, layout := range containerPaths() {
		match := layout.FindStringSubmatch(filepath.ToSlash(path))
		if match == nil {
			continue
		}
		for _, name := range []string{"namespace", "pod", "container"} {
			if i := layout.SubexpIndex(name); i >= 0 {
				labels = append(labels, event.Field{Name: name, Value: event.String(match[i])})
			}
		}
		if layout.SubexpIndex("pod") < 0 {
			labels = append(labels, dockerLabels(filepath.Dir(path), wanted)...)
		}
		break
	}
	return labels
}

// dockerLabels reads the name, the image and the wanted labels from the file that Docker keeps
// beside a log. A copy of the log alone has none of them.
func dockerLabels(dir string, wanted []string) []event.Field {
	var container struct {
		Name   string
		Config struct {
			Image  string
			Labels map[string]string
		}
	}
	if data, err := os.ReadFile(filepath.Join(dir, "config.v2.json")); err != nil || json.Unmarshal(data, &container) != nil {
		return nil
	}
	fields := []event.Field{
		{Name: "container_name", Value: event.String(strings.TrimPrefix(container.Name, "/"))},
		{Name: "image", Value: event.String(container.Config.Image)},
	}
	var labels []event.Field
	for _, name := range slices.Sorted(maps.Keys(container.Config.Labels)) {
		if slices.ContainsFunc(wanted, func(want string) bool {
			prefix, isPrefix := strings.CutSuffix(want, "*")
			return name == want || isPrefix && strings.HasPrefix(name, prefix)
		}) {
			labels = append(labels, event.Field{Name: name, Value: event.String(container.Config.Labels[name])})
		}
	}
	if labels != nil {
		fields = append(fields, event.Field{Name: "label", Value: event.Object(labels)})
	}
	return fields
}
