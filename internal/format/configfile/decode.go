package configfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"weir/pipeline/config"
	"weir/pipeline/event"
)

var (
	rawType       = reflect.TypeFor[Raw]()
	literalType   = reflect.TypeFor[event.Value]()
	mapType       = reflect.TypeFor[interface{ Keys() []string }]() // every config.Map
	unmarshalType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func isText(t reflect.Type) bool { return reflect.PointerTo(t).Implements(unmarshalType) }

// isSection reports whether t is a struct of settings.
func isSection(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !isText(t) && t != rawType && t != literalType
}

func isOptionalSection(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && isSection(t.Elem())
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// resolve follows an alias. It returns nil once the document has used up its budget.
func (d *Document) resolve(node *yaml.Node, path string) *yaml.Node {
	const longestPath = 1000
	if d.visited > maxNodes {
		return nil
	}
	if d.visited++; d.visited > maxNodes || len(path) > longestPath {
		d.visited = maxNodes + 1
		d.problems = nil
		d.report(node, "", "the file is nested too deeply, or its aliases expand to too much; simplify it")
		return nil
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (d *Document) decode(node *yaml.Node, target reflect.Value, path string, tag reflect.StructTag) {
	if node = d.resolve(node, path); node == nil {
		return
	}
	switch t := target.Type(); {
	case t == rawType:
		target.Set(reflect.ValueOf(Raw{node, path}))
	case t == literalType:
		target.Set(reflect.ValueOf(d.literal(node, path)))
	case t.Kind() == reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(t.Elem()))
		}
		d.decode(node, target.Elem(), path, tag)
	case isSection(t):
		d.decodeStructs(node, path, []reflect.Value{target}, true)
	case t.Implements(mapType):
		target.SetZero()
		for _, p := range d.pairs(node, path) {
			entry := reflect.New(t.Elem()).Elem()
			if isStray(node, p) && entry.Field(1).Kind() == reflect.String {
				d.report(p.key, path, strayEntry)
				continue
			}
			entry.Field(0).SetString(p.key.Value)
			d.positions[join(path, p.key.Value)] = p.key
			d.decode(p.value, entry.Field(1), join(path, p.key.Value), tag)
			target.Set(reflect.Append(target, entry))
		}
	case t.Kind() == reflect.Slice && !isText(t):
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		} else if slip := unsplit(node.Value, t, tag); slip != nil {
			d.reportSlip(node, path, slip)
		}
		target.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			d.positions[itemPath] = item
			d.decode(item, target.Index(i), itemPath, tag)
		}
	default:
		d.decodeScalar(node, target, path, tag)
	}
}

// extensionPrefix starts the top-level keys that are ignored, and so can hold anchors.
const extensionPrefix = "x-"

type pair struct{ key, value *yaml.Node }

const strayEntry = "this entry has no value; if a comma cut it off the value before it, put that value in quotes"

// isStray finds the `def` of `{token: abc,def}`. It may be half a secret, so is never printed.
func isStray(mapping *yaml.Node, p pair) bool {
	return mapping.Style&yaml.FlowStyle != 0 && p.key != mapping.Content[0] && isNull(p.value) && p.value.Value == ""
}

// nameIn returns the `name` of a key that was mistyped as `name:value` or `name=value`.
func nameIn(key *yaml.Node) string {
	return key.Value[:strings.IndexAny(key.Value+":", ":=")]
}

// pairs lists a mapping's entries, with `<<` merges applied.
func (d *Document) pairs(node *yaml.Node, path string) []pair {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		d.report(node, path, "expected `key: value` settings, found "+describeNode(node))
		return nil
	}
	var own, merged []pair
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch {
		case key.Tag == "!!merge":
			merged = append(merged, d.mergedPairs(value, path)...)
		case key.Kind != yaml.ScalarNode:
			d.report(key, path, "a key must be plain text; put a value that starts with `{` in quotes")
		case lines[key.Value] != 0:
			d.report(key, path, fmt.Sprintf("%q is already set %s; remove or rename one", key.Value, d.describeLine(lines[key.Value], key.Line)))
		default:
			lines[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, p := range merged {
		if lines[p.key.Value] == 0 {
			lines[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

func (d *Document) mergedPairs(node *yaml.Node, path string) []pair {
	path += ".<<"
	if node = d.resolve(node, path); node == nil {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return d.pairs(node, path)
	}
	var all []pair
	for _, item := range node.Content {
		all = append(all, d.mergedPairs(item, path)...)
	}
	return all
}

type field struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

func fieldsOf(target reflect.Value) []field {
	var fields []field
	for i := range target.NumField() {
		tag := target.Type().Field(i).Tag
		switch name := tag.Get("yaml"); name {
		case "", "-":
		case ",inline":
			fields = append(fields, fieldsOf(target.Field(i))...)
		default:
			fields = append(fields, field{name, tag, target.Field(i)})
		}
	}
	return fields
}

// ApplyDefaults gives a config struct its default values, as decoding does.
func ApplyDefaults[T any](target *T) { applyDefaults(reflect.ValueOf(target).Elem()) }

func applyDefaults(target reflect.Value) {
	for _, f := range fieldsOf(target) {
		if isSection(f.value.Type()) {
			applyDefaults(f.value)
		}
		text, ok := f.tag.Lookup("default")
		if !ok || !f.value.IsZero() {
			continue
		}
		value := f.value
		if value.Kind() == reflect.Slice && !isText(value.Type()) {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			value = value.Index(0)
		}
		if err := setScalar(value, text); err != nil {
			panic(fmt.Sprintf("configfile: default of %s.%s: %v", target.Type(), f.name, err))
		}
	}
}

func (d *Document) decodeStructs(node *yaml.Node, path string, targets []reflect.Value, strict bool) {
	if node == nil {
		return
	}
	var fields []field
	var names []string
	for _, target := range targets {
		applyDefaults(target)
		fields = append(fields, fieldsOf(target)...)
	}
	for _, f := range fields {
		names = append(names, f.name)
	}
	pairs := d.pairs(node, path)
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return
	}
	given := map[string]bool{}
	for _, p := range pairs {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, p.key.Value) })
		switch {
		case i < 0 && (!strict || path == "" && strings.HasPrefix(p.key.Value, extensionPrefix)):
		case i < 0 && isStray(node, p) && !slices.Contains(names, nameIn(p.key)):
			d.report(p.key, path, strayEntry)
		case i < 0 && strings.ContainsAny(p.key.Value, ":="):
			// What follows may be a secret.
			name := nameIn(p.key)
			d.failed[join(path, name)] = true
			d.report(p.key, path, fmt.Sprintf("write `%s: value`, with a colon and a space", name))
		case i < 0:
			if meant := config.Closest(p.key.Value, names); meant != "" && !hasKey(pairs, meant) {
				d.failed[join(path, meant)] = true
			}
			d.report(p.key, path, fmt.Sprintf("unknown setting %q; %s", p.key.Value, config.Remedy(p.key.Value, names)))
		case given[names[i]]:
			d.report(p.key, path, fmt.Sprintf("%q is set twice; remove one", names[i]))
		case isNull(p.value) && isOptionalSection(fields[i].value.Type()):
			// Reading a bare `tls:` or `auth:` as absent would turn it off silently.
			d.report(p.key, join(path, names[i]), fmt.Sprintf("this section is empty; give its settings, write `%s: {}`, or remove it", names[i]))
		case isNull(p.value) && fields[i].value.Type() != literalType:
		default:
			given[names[i]] = true
			d.positions[join(path, names[i])] = positionOf(p)
			d.decode(p.value, fields[i].value, join(path, names[i]), fields[i].tag)
		}
	}
	c := &checker{document: d, path: path}
	for _, f := range fields {
		empty := (f.value.Kind() == reflect.Slice || f.value.Kind() == reflect.String) && f.value.Len() == 0
		if f.tag.Get("required") == "true" && (!given[f.name] || empty) {
			c.Errorf(f.name, "this setting is required: %s", f.tag.Get("doc"))
			d.failed[join(path, f.name)] = true
		}
	}
	for _, target := range targets {
		check(target, c)
	}
}

// check runs a struct's Check. As in any Go code, a struct that declares Check
// calls those of the structs that it embeds.
func check(target reflect.Value, c config.Checker) {
	if checkable, ok := reflect.TypeAssert[config.Checkable](target.Addr()); ok {
		checkable.Check(c)
	}
}

func hasKey(pairs []pair, name string) bool {
	return slices.ContainsFunc(pairs, func(p pair) bool { return p.key.Value == name })
}

// positionOf points at a value on its key's line, and otherwise at the key.
func positionOf(p pair) *yaml.Node {
	if p.value.Line == p.key.Line {
		return p.value
	}
	return p.key
}

func describeNode(node *yaml.Node) string {
	switch node.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "a mapping"
	default:
		return "a single value"
	}
}
