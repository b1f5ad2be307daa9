package configfile

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"weir/pipeline/config"
	"weir/pipeline/event"
)

// A template, a date layout or a wildcard in a setting that takes its text as it is would
// validate, and then quietly do nothing. These rules hold for every component.

var (
	placeholder = regexp.MustCompile(`\{\{\s*[\pL_@.$"(][^{}]*\}\}`)
	dateLayout  = regexp.MustCompile(`%[YyGmVjFH]($|[^\pL\d])`)
	// bareField and vrlPattern are as Vector's users write a field and a pattern.
	bareField  = regexp.MustCompile(`^\.[a-z_@][\w.]*$`)
	vrlPattern = regexp.MustCompile(`^r'.+'$`)
	webAddress = regexp.MustCompile(`^[a-z0-9]+://`)
	// destination matches the settings in which other tools expand a date.
	destination = regexp.MustCompile(`(^|_)(path|url|endpoint|index|table|topic|prefix)$`)
	// naming matches the settings that name things which already exist, and so invite a wildcard.
	naming = regexp.MustCompile(`(^|_)(fields?|tags|headers|topics|columns|table|path)$`)
	// matching matches those that describe the text of logs, in which anything can occur.
	matching = regexp.MustCompile(`pattern|^definitions$|separator$`)

	templateType = reflect.TypeFor[interface {
		Render(event.Event) (string, error)
	}]()
)

const literalBraces = `{{ "{{" }}`

func isSlip(cause any) bool {
	_, is := cause.(event.Slip)
	return is
}

func (d *Document) reportSlip(node *yaml.Node, path string, slip error) {
	d.add(Problem{Line: node.Line, Column: node.Column, Path: path, Message: slip.Error(), Slip: true})
}

// withdrawSlips makes way for a component's own word on a setting, which has the better remedy.
func (d *Document) withdrawSlips(path string) {
	d.problems = slices.DeleteFunc(d.problems, func(p Problem) bool { return p.Slip && (p.Path == path || strings.HasPrefix(p.Path, path+"[")) })
}

// checkUnexpanded looks at a value as the file has it, before its variables are replaced.
// It returns text, which is the value after that, without the escapes that the rules call for.
func (d *Document) checkUnexpanded(node *yaml.Node, text string, t reflect.Type, path string, tag reflect.StructTag) string {
	text, slip := unexpanded(node.Value, text, t, path, tag)
	if slip != nil {
		d.reportSlip(node, path, slip)
	}
	return text
}

func unexpanded(written, text string, t reflect.Type, path string, tag reflect.StructTag) (string, error) {
	name := tag.Get("yaml")
	isTemplate, isMapValue := t.Implements(templateType), !strings.HasSuffix(strings.TrimRight(path, "[0123456789]"), name)
	switch {
	case strings.HasPrefix(path, "tests["):
		return text, nil
	case t == secretType:
	case isTemplate && (isMapValue || !destination.MatchString(name)) && bareField.MatchString(written):
		return text, event.Slipf(`this is the same text for every event; for the field write {{ %s }}, and for the text, {{ "%s" }}`, written[1:], written)
	case matching.MatchString(name) && vrlPattern.MatchString(written):
		return text, event.Slip("the r and the quotes would be part of the pattern; leave them out")
	}
	if !strings.ContainsAny(written, "{%*") || tag.Get("literal") == "true" || matching.MatchString(name) {
		return text, nil
	}
	// A type that parses its own text has its own rules, but an address is only ever an address.
	if isText(t) && t != secretType && !isTemplate && !webAddress.MatchString(text) {
		return text, nil
	}
	outside := strings.ReplaceAll(written, literalBraces, "")
	if !isTemplate && placeholder.MatchString(outside) {
		return text, event.Slip(`this setting is the same for every event, so {{ }} would not be filled in; use ${NAME} for a variable, ` +
			`a route to a node for each value, or ` + literalBraces + ` for the braces themselves`)
	}
	fixed := placeholder.ReplaceAllString(outside, "")
	if destination.MatchString(name) && t != secretType && dateLayout.MatchString(fixed) {
		if isTemplate {
			return text, event.Slip(`the date layout would be written as it is; for the event's date, write {{ format_time(meta.time, "%Y-%m-%d") }}`)
		}
		return text, event.Slip("this setting is the same for every event, so the date layout would be written as it is; remove the date")
	}
	if !isTemplate {
		text = strings.ReplaceAll(text, literalBraces, "{{")
	}
	if t.Kind() != reflect.String && !isTemplate || isMapValue || !naming.MatchString(name) || tag.Get("wildcards") == "true" {
		return text, nil
	}
	if strings.Contains(strings.NewReplacer(`\*`, "", "(*)", "").Replace(fixed), "*") {
		return text, event.Slip(`this setting takes exact names, so * would match nothing; list each one, or write \* if a name has a star in it`)
	}
	return strings.ReplaceAll(text, `\*`, "*"), nil
}

// unsplit refuses `remove: password, token`, which YAML reads as one name.
func unsplit(written string, list reflect.Type, tag reflect.StructTag) error {
	item := list.Elem()
	isName := item == reflect.TypeFor[event.Path]() || item == reflect.TypeFor[event.Glob]() || naming.MatchString(tag.Get("yaml"))
	if !isName || !strings.Contains(written, ",") || list == reflect.TypeFor[config.CommaList]() {
		return nil
	}
	return event.Slip("this is one name with a comma in it; write a list as [a, b], and such a name as ['a, b']")
}

// noteSecrets learns those that a setting holds within other text, such as the key of an hmac.
func noteSecrets(target reflect.Value, scrubber *config.Scrubber) {
	if holder, ok := reflect.TypeAssert[interface{ Secrets() []string }](target); ok {
		for _, secret := range holder.Secrets() {
			scrubber.Add(secret)
		}
	}
}
