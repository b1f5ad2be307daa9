package configfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// File is the text of one file.
type File struct {
	Name string
	Data []byte
}

// ReadFiles reads a file, or the YAML files of a directory in order of name. It skips
// those whose names start with a dot, which editors and Kubernetes keep beside the real ones.
func ReadFiles(path string) ([]File, error) {
	names := []string{path}
	if isDirectory(path) {
		var err error
		if names, err = listYAML(path); err != nil {
			return nil, err
		}
	}
	files, room := make([]File, len(names)), int64(MaxFileSize+1)
	for i, name := range names {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(file, room))
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		files[i], room = File{name, data}, room-int64(len(data))
	}
	return files, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func listYAML(dir string) (paths []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue // opening a pipe would wait for its writer
		}
		switch strings.ToLower(filepath.Ext(path)) {
		case ".yaml", ".yml":
			paths = append(paths, path)
		case ".json", ".toml":
			if holdsNodes(path) {
				return nil, fmt.Errorf("%s holds part of a pipeline, but only .yaml and .yml files are read; rewrite it as YAML, which JSON already is, or move it away", path)
			}
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml or .yml file; subdirectories are not read", dir)
	}
	return paths, nil
}

// holdsNodes tells a pipeline in JSON or TOML from a lookup table or another program's file.
func holdsNodes(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	const section = `(?:sources|processors|transforms|sinks)`
	const inJSON, inTOML = `"` + section + `"\s*:\s*\{\s*"[^"]+"\s*:\s*\{\s*"(?:type|inputs)"`, `(?m)^\s*\[?` + section + `[.\]]`
	return regexp.MustCompile(inJSON + "|" + inTOML).MatchReader(bufio.NewReader(io.LimitReader(file, 1<<16)))
}

// part is one file of a Document. The lines of all its files are numbered as if they
// were one, so that a node's line also says which file it is in.
type part struct {
	name        string
	linesBefore int
}

// locate returns the file of one of the document's lines, and its number there.
func (d *Document) locate(line int) (string, int) {
	after, _ := slices.BinarySearchFunc(d.parts, line, func(p part, line int) int { return p.linesBefore - line })
	p := d.parts[max(after-1, 0)]
	return p.name, line - p.linesBefore
}

// describeLine says where a line is, to the reader of a problem on another.
func (d *Document) describeLine(line, from int) string {
	file, number := d.locate(line)
	if here, _ := d.locate(from); here != file {
		return fmt.Sprintf("on line %d of %s", number, file)
	}
	return fmt.Sprintf("on line %d", number)
}

// renumber adds to the line of each node in a tree.
func renumber(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		renumber(child, by)
	}
}

// merge makes one mapping of several. The entries of the sections that it names are put
// together. Any other setting that two files give is reported when it is decoded.
func (d *Document) merge(roots []*yaml.Node, sections []string) *yaml.Node {
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: roots[0].Line, Column: roots[0].Column}
	gathered := map[string]*yaml.Node{}
	var extensions []string
	for _, root := range roots {
		for _, p := range d.pairs(root, "") {
			name, value := strings.ToLower(p.key.Value), d.resolve(p.value, "")
			switch section := gathered[name]; {
			case value == nil:
			case strings.HasPrefix(name, extensionPrefix):
				// Each file may hold anchors under the same key.
				if extensions = append(extensions, name); slices.Index(extensions, name) < len(extensions)-1 {
					p.key.Value += fmt.Sprint("-", len(extensions))
				}
				merged.Content = append(merged.Content, p.key, p.value)
			case slices.Contains(sections, name) && isNull(value):
			case !slices.Contains(sections, name) || value.Kind == yaml.ScalarNode:
				merged.Content = append(merged.Content, p.key, p.value)
			case section == nil:
				gathered[name] = &yaml.Node{Kind: value.Kind, Line: value.Line, Column: value.Column, Content: d.entries(value, name)}
				merged.Content = append(merged.Content, p.key, gathered[name])
			case section.Kind != value.Kind:
				d.report(p.key, name, fmt.Sprintf("this is %s, but it is %s %s; write both the same way", describeNode(value), describeNode(section), d.describeLine(section.Line, p.key.Line)))
			default:
				section.Content = append(section.Content, d.entries(value, name)...)
			}
		}
	}
	return merged
}

// entries returns the content of a list or a mapping. It applies a mapping's `<<`, as
// after a merge that would let one file's entries hide another's.
func (d *Document) entries(node *yaml.Node, path string) (content []*yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		return slices.Clone(node.Content)
	}
	for _, p := range d.pairs(node, path) {
		content = append(content, p.key, p.value)
	}
	return content
}

// withAnchorsFirst copies a tree so that each anchor has a name of its own and comes
// before its aliases, which a merge may have moved ahead of it.
func withAnchorsFirst(node *yaml.Node, names map[*yaml.Node]string) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if name, written := names[node]; written {
		return &yaml.Node{Kind: yaml.AliasNode, Value: name}
	}
	copied := *node
	if copied.Content = nil; node.Anchor != "" {
		copied.Anchor += fmt.Sprint("-", len(names)+1)
		names[node] = copied.Anchor
	}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, withAnchorsFirst(child, names))
	}
	return &copied
}
