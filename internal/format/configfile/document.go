// Package configfile decodes YAML into config structs, and reports every mistake
// in one pass, each with its place and remedy. Package config describes the structs.
package configfile

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"weir/pipeline/config"
	"weir/pipeline/event"
)

// MaxFileSize bounds a pipeline's files, together.
const MaxFileSize = 4 << 20

// maxNodes bounds the work that aliases can multiply into.
const maxNodes = 1_000_000

// Document is a parsed file, or a directory of them, and the problems found in it so far.
type Document struct {
	dir       string
	parts     []part
	lookup    func(name string) (string, bool)
	scrubber  *config.Scrubber
	root      *yaml.Node
	positions map[string]*yaml.Node // by setting path
	failed    map[string]bool       // paths that already have a problem
	problems  Problems
	visited   int
	// noBreakLines are the lines that hold a no-break space, in order.
	noBreakLines []int
}

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent     = regexp.MustCompile(`(?m)^ *\t`)
	noBreakSyntax = regexp.MustCompile(`(?m)^[^#\n]*?(^ *|[:,-])\x{a0}`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// Parse reads a file's YAML. lookup resolves ${NAME}; scrubber learns each Secret.
// The error is a Problems. If file is a directory, data stands for all that is in it.
func Parse(file string, data []byte, lookup func(string) (string, bool), scrubber *config.Scrubber) (*Document, error) {
	return ParseFiles([]File{{file, data}}, nil, lookup, scrubber)
}

// ParseFiles is Parse for the files of one directory, as one document. Several may add to
// the top-level lists and mappings that sections names.
func ParseFiles(files []File, sections []string, lookup func(string) (string, bool), scrubber *config.Scrubber) (*Document, error) {
	d := &Document{dir: files[0].Name, lookup: lookup, scrubber: scrubber, positions: map[string]*yaml.Node{}, failed: map[string]bool{}}
	if !isDirectory(d.dir) {
		d.dir = filepath.Dir(d.dir)
	}
	var roots []*yaml.Node
	var problems Problems
	lines, size := 0, 0
	for _, file := range files {
		if size += len(file.Data); size > MaxFileSize {
			return nil, Problems{{File: file.Name, Line: 1, Column: 1, Message: "the pipeline is larger than " + config.Size(MaxFileSize).String()}}
		}
		root, line, mistake := parseYAML(file.Data)
		if mistake != "" {
			problems = append(problems, Problem{File: file.Name, Line: line, Column: 1, Message: mistake})
		} else if root != nil {
			renumber(root, lines)
			roots = append(roots, root)
		}
		d.parts, d.noBreakLines = append(d.parts, part{file.Name, lines}), append(d.noBreakLines, noBreakLines(file.Data, lines)...)
		lines += len(file.Data) + 1 // more than it has, whatever ends them
	}
	switch {
	case len(problems) > 0:
		return nil, problems
	case len(roots) == 0:
		return nil, Problems{{File: files[0].Name, Line: 1, Column: 1, Message: "the file is empty; `weir init` writes an example"}}
	case len(roots) == 1:
		d.root = roots[0]
	default:
		d.root = d.merge(roots, sections)
	}
	return d, nil
}

// parseYAML returns the root, which is nil for an empty file, or else a mistake and its line.
func parseYAML(data []byte) (root *yaml.Node, line int, mistake string) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, 0, ""
		} else if err != nil {
			line, mistake = syntaxProblem(err, data)
			return nil, line, mistake
		}
		if content := document.Content[0]; !isNull(content) {
			if root != nil {
				return nil, content.Line, "the file holds a second YAML document; remove the `---` above this line"
			}
			root = content
		}
	}
}

// YAML returns the document as one file, with its variables unexpanded.
func (d *Document) YAML() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(withAnchorsFirst(d.root, map[*yaml.Node]string{}))
	return text.Bytes(), err
}

// Text that is copied from a web page often has no-break spaces, which YAML reads as letters.
const noBreakRemedy = "this line holds a no-break space (U+00A0), so retype its spaces"

func noBreakLines(data []byte, linesBefore int) (numbers []int) {
	number := linesBefore
	for line := range bytes.Lines(data) {
		if number++; bytes.ContainsRune(line, '\u00a0') {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func syntaxProblem(err error, data []byte) (int, string) {
	line, message := 1, err.Error()
	if match := yamlErrorLine.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		if match[1] != "" {
			line, _ = strconv.Atoi(match[1])
		}
	}
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		// The name is not quoted, since it may be a password that starts with a star.
		before := data[:max(bytes.Index(data, []byte("*"+match[1])), 0)]
		return 1 + bytes.Count(before, []byte("\n")), "not valid YAML: a value that starts with `*` names no anchor above it; correct the name, or put the value in quotes"
	}
	remedy := "check the indentation, and put a value that holds `: `, `#`, `%`, `?`, `{` or `\\` in single quotes"
	switch {
	case strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters"):
		remedy = "save the file as UTF-8 text"
	case tabIndent.Match(data):
		line = 1 + bytes.Count(data[:tabIndent.FindIndex(data)[0]], []byte("\n"))
		remedy = "indent with spaces, not tabs"
	case noBreakSyntax.Match(data):
		line = 1 + bytes.Count(data[:noBreakSyntax.FindIndex(data)[0]], []byte("\n"))
		remedy = noBreakRemedy
	}
	return line, "not valid YAML: " + message + "; " + remedy
}

// Decode fills the struct that target points to from the whole file.
func Decode[T any](d *Document, target *T) {
	d.decode(d.root, reflect.ValueOf(target).Elem(), "", "")
}

// Raw is a mapping whose type is known only after a look inside it.
type Raw struct {
	node *yaml.Node
	path string
}

// Decode fills the structs that targets point to. Each key must belong to one of them.
func (r Raw) Decode(d *Document, targets ...reflect.Value) {
	structs := make([]reflect.Value, len(targets))
	for i, target := range targets {
		structs[i] = target.Elem()
	}
	d.decodeStructs(r.node, r.path, structs, true)
}

// Peek is Decode for one struct, ignoring the keys that it lacks.
func (r Raw) Peek(d *Document, target reflect.Value) {
	d.decodeStructs(r.node, r.path, []reflect.Value{target.Elem()}, false)
}

// Literal returns the mapping as data, with its variables expanded. It reports nothing.
func (r Raw) Literal(d *Document) event.Value {
	if r.node == nil {
		return event.Value{}
	}
	silent := *d
	silent.failed, silent.problems = map[string]bool{}, nil
	v := silent.literal(r.node, r.path)
	d.visited = max(d.visited, min(silent.visited, maxNodes))
	return v
}

// Checker returns a Checker for the mapping's settings.
func (r Raw) Checker(d *Document) config.Checker { return &checker{document: d, path: r.path} }

// Checker returns a Checker for the whole file.
func (d *Document) Checker() config.Checker { return &checker{document: d} }

// Problems returns what has been found, in file order.
func (d *Document) Problems() Problems {
	problems := d.problems.sorted()
	for i := range problems {
		problems[i].File, problems[i].Line = d.locate(problems[i].Line)
	}
	return problems
}
