package configfile

import (
	"cmp"
	"fmt"
	"regexp"

	"gopkg.in/yaml.v3"
)

// variable matches ${NAME}, also with the shell's -default or ?message, each with or without a colon.
var variable = regexp.MustCompile(`\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)(?:(:?)([-?])([^}]*))?\}`)

// foreignVariable matches the references of shells, Vector and Kafka Connect that Weir does not expand.
var foreignVariable = regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*$|^\$\{.*\}$|^SECRET\[.+\]$`)

// expand returns a scalar's text with its variables replaced. It makes one pass,
// so a variable's value is never itself expanded or read as YAML.
func (d *Document) expand(node *yaml.Node, path string) (string, bool) {
	complete := true
	text := variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		escaped, name, refusesEmpty, operator, word := parts[1] != "", parts[2], parts[3] != "", parts[4], parts[5]
		if escaped {
			return reference[1:]
		}
		value, set := d.lookup(name)
		if set && (value != "" || !refusesEmpty) {
			return value
		} else if operator == "-" {
			return word
		}
		state, remedy := "not set", fmt.Sprintf("export it, or give a default as ${%s:-value}", name)
		if set {
			state = "empty"
		}
		if operator == "?" {
			remedy = cmp.Or(word, "give it a value")
		}
		complete, d.failed[path] = false, true
		d.add(Problem{
			Line: node.Line, Column: node.Column, Path: path, UnsetVariable: true,
			Message: fmt.Sprintf("the variable %s is %s; %s", name, state, remedy),
		})
		return ""
	})
	return text, complete
}

// Escape returns text that expands to the given text.
func Escape(text string) string {
	return variable.ReplaceAllStringFunc(text, func(reference string) string { return "$" + reference })
}
