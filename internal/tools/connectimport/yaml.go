package connectimport

import (
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"weir/internal/format/configfile"
)

// section is a YAML mapping that is being built.
type section struct{ *yaml.Node }

func newSection() section { return section{&yaml.Node{Kind: yaml.MappingNode}} }

// set adds a setting, under any comments. A nil value adds nothing.
func (s section) set(key string, value *yaml.Node, comments ...string) {
	if value != nil {
		name := scalar(key) // keys are not searched for variables
		name.HeadComment = comment(comments...)
		s.Content = append(s.Content, name, value)
	}
}

// setText adds a setting unless its text is empty.
func (s section) setText(key, value string, comments ...string) {
	if value != "" {
		s.set(key, text(value), comments...)
	}
}

// orNil returns nil for an empty section.
func (s section) orNil() *yaml.Node {
	if len(s.Content) == 0 {
		return nil
	}
	return s.Node
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

func scalar(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if strings.ContainsFunc(value, unprintable) || value == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// text returns a value that loads as exactly this text.
func text(value string) *yaml.Node { return scalar(configfile.Escape(value)) }

// notTemplate escapes braces, which the loader would take for a template in the wrong place.
func notTemplate(node *yaml.Node) *yaml.Node {
	node.Value = strings.ReplaceAll(node.Value, "{{", `{{ "{{" }}`)
	return node
}

func texts(values ...string) *yaml.Node {
	if len(values) == 0 {
		return nil
	}
	list := sequence()
	for _, value := range values {
		list.Content = append(list.Content, text(value))
	}
	return list
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: items}
}

func boolean(value bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(value)}
}

func integer(value int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(value)}
}

// oneLine keeps a user's text from ending a comment or driving a terminal.
func oneLine(value string) string {
	return strings.Map(func(r rune) rune {
		if unprintable(r) {
			return ' '
		}
		return r
	}, value)
}

// comment wraps each paragraph. An empty one is a blank line.
func comment(paragraphs ...string) string {
	const width = 100
	var lines []string
	for _, paragraph := range paragraphs {
		line := "#"
		for word := range strings.FieldsSeq(oneLine(paragraph)) {
			if line != "#" && len(line)+len(word) >= width {
				lines, line = append(lines, line), "#"
			}
			line += " " + word
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// quote returns text as a constant of an expression.
func quote(value string) string {
	if strings.Contains(value, `\`) && strconv.CanBackquote(value) {
		return "`" + value + "`"
	}
	return strconv.Quote(value)
}
