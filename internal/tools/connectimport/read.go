package connectimport

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/internal/format/configfile"
	"weir/pipeline/config"
)

const maxFileSize = 1 << 20

// File is a worker's config, or that of one or more connectors.
type File struct {
	Name string
	Data []byte
}

// ReadFile reads a File, stopping just past the size that Import refuses.
func ReadFile(name string, r io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	return File{name, data}, err
}

// document is the config of one worker or connector.
type document struct {
	file   string
	values map[string]string
	lines  map[string]int
	// line is where the config starts.
	line int
	used map[string]bool
	// isJSON means that every key was meant as one, so that none is a stray part of a secret.
	isJSON bool
}

func newDocument(file string, line int) *document {
	return &document{file: file, line: line, values: map[string]string{}, lines: map[string]int{}, used: map[string]bool{}}
}

func (f File) problem(line int, format string, args ...any) error {
	return configfile.Problems{{File: f.Name, Line: line, Column: 1, Message: fmt.Sprintf(format, args...)}}
}

// classAsJSON finds a connector's JSON behind other text, but not in a property's value or a comment.
var classAsJSON = regexp.MustCompile(`(?m)^[^#!=\n]*"connector\.class"\s*:`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (f File) read() ([]*document, error) {
	if len(f.Data) > maxFileSize {
		return nil, f.problem(1, "the file is larger than %s", config.Size(maxFileSize))
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Data)
	if err != nil {
		return nil, f.problem(1, "%v; save the file as UTF-8", err)
	}
	text := lineEnds.Replace(string(data))
	start := strings.TrimSpace(text)
	switch {
	case start == "":
		return nil, f.problem(1, "the file is empty")
	case strings.Contains(text, "\x00"):
		return nil, f.problem(1+strings.Count(text[:strings.IndexByte(text, 0)], "\n"), "the file holds a NUL byte; save it as UTF-8 text")
	case start[0] == '{' || start[0] == '[' || strings.EqualFold(filepath.Ext(f.Name), ".json") || classAsJSON.MatchString(text):
		return f.readJSON(text)
	default:
		return f.readProperties(text)
	}
}

var (
	propertyKey   = regexp.MustCompile(`^[ \t\f]*([^\s=:#!][^\s=:]*)`)
	surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
	propertyError = regexp.MustCompile(`^properties: Line (\d+): `)
)

func (f File) readProperties(text string) ([]*document, error) {
	// Java escapes a character past U+FFFF as two halves, which the library would read one by one.
	text = surrogatePair.ReplaceAllStringFunc(text, func(escape string) string {
		if escape != `\\` {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // the pattern has checked it
		}
		return escape
	})
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes([]byte(text + "\n"))
	if err != nil {
		line := 1
		if match := propertyError.FindStringSubmatch(err.Error()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		// The library's own message may quote a secret.
		return nil, f.problem(line, `not a valid properties file; write each setting as name=value, and a backslash as \\`)
	}
	d := newDocument(f.Name, 1)
	d.values = loaded.Map()
	for i, line := range strings.Split(text, "\n") {
		if match := propertyKey.FindStringSubmatch(line); match != nil {
			d.lines[match[1]] = i + 1
		}
	}
	return []*document{d}, nil
}

// jsonValue is a JSON value and the line that it starts on.
type jsonValue struct {
	line    int
	members map[string]jsonValue // of an object
	items   []jsonValue          // of an array
	scalar  *string              // nil for null, an object or an array
}

type jsonReader struct {
	decoder *json.Decoder
	text    string
	// line is that of the byte at offset.
	offset, line int
}

// value reads text that is known to be valid, which also bounds its depth.
func (r *jsonReader) value() jsonValue {
	token, _ := r.decoder.Token()
	end := int(r.decoder.InputOffset())
	r.offset, r.line = end, r.line+strings.Count(r.text[r.offset:end], "\n")
	v := jsonValue{line: r.line}
	switch token {
	case nil:
		return v
	case json.Delim('{'):
		for v.members = map[string]jsonValue{}; r.decoder.More(); {
			name := r.value()
			v.members[*name.scalar] = r.value()
		}
	case json.Delim('['):
		for v.items = []jsonValue{}; r.decoder.More(); {
			v.items = append(v.items, r.value())
		}
	default:
		v.scalar = new(fmt.Sprint(token))
		return v
	}
	_, _ = r.decoder.Token() // the closing bracket
	return v
}

func (f File) readJSON(text string) ([]*document, error) {
	if syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); broken {
		return nil, f.brokenJSON(text, syntax)
	}
	reader := jsonReader{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	reader.decoder.UseNumber()
	var documents []*document
	for _, connector := range connectorsIn(reader.value()) {
		d, err := f.documentOf(connector)
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	if len(documents) == 0 {
		return nil, f.problem(1, "the file holds no config")
	}
	return documents, nil
}

func (f File) brokenJSON(text string, syntax *json.SyntaxError) error {
	at := min(max(int(syntax.Offset)-1, 0), len(text)-1)
	line, before := 1+strings.Count(text[:at], "\n"), strings.TrimSpace(text[:at])
	previous := 1 + strings.Count(strings.TrimRight(text[:at], " \t\n"), "\n")
	cause := syntax.Error()
	switch {
	case strings.Contains(cause, "in string"):
	case text[at] == '#' || strings.HasPrefix(text[at:], "//") || strings.HasPrefix(text[at:], "/*"):
		cause = "JSON has no comments; remove this one"
	case strings.HasPrefix(text[at:], "```") || strings.HasPrefix(text[at:], "~~~"):
		cause = "this is Markdown's code fence; remove it"
	case !strings.ContainsAny(text[:at+1], "{["):
		cause = "the file must start with { or [; remove what stands before that"
	case text[at] == '"' && strings.Contains(cause, "after object key:value pair"):
		cause = fmt.Sprintf("a comma is missing after the value on line %d", previous)
	case (text[at] == '}' || text[at] == ']') && strings.HasSuffix(before, ","):
		cause = fmt.Sprintf("remove the comma after the last value, on line %d", previous)
	}
	column := at - strings.LastIndexByte(text[:at], '\n')
	return configfile.Problems{{File: f.Name, Line: line, Column: column, Message: "not valid JSON: " + cause}}
}

// connectorsIn unwraps a list of connectors, or the answer to GET /connectors?expand=info.
func connectorsIn(root jsonValue) []jsonValue {
	if root.items != nil {
		return root.items
	}
	var expanded []jsonValue
	for _, name := range slices.Sorted(maps.Keys(root.members)) {
		if info := root.members[name].members["info"]; info.members != nil {
			expanded = append(expanded, info)
		}
	}
	if expanded != nil {
		return expanded
	}
	return []jsonValue{root}
}

// documentOf takes {"name": ..., "config": {...}}, or the settings alone.
func (f File) documentOf(connector jsonValue) (*document, error) {
	settings := connector.members
	if wrapped := settings["config"].members; wrapped != nil {
		if name := settings["name"]; name.scalar != nil {
			wrapped["name"] = name
		}
		settings = wrapped
	}
	if settings == nil {
		return nil, f.problem(connector.line, `expected a connector's config: {"name": ..., "config": {...}}, or the settings alone`)
	}
	d := newDocument(f.Name, connector.line)
	d.isJSON = true
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch v := settings[key]; {
		case v.scalar != nil:
			d.values[key], d.lines[key] = *v.scalar, v.line
		case v.members != nil || v.items != nil:
			return nil, f.problem(v.line, "a setting must be one value; write a list as text with commas")
		}
	}
	return d, nil
}
