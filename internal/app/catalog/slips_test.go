package catalog_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"weir/internal/app/catalog"
	"weir/internal/format/configfile"
	"weir/pipeline"
)

func parse(yaml string) (*catalog.Pipeline, error) {
	return catalog.Loader{Offline: true, Lookup: func(string) (string, bool) { return "{{ hunter2 }}", true }}.Parse("p.yaml", []byte(yaml))
}

func withProcessor(settings string) string {
	return "sources: {in: {type: stdin}}\nprocessors: {p: {inputs: in, " + settings + "}}\nsinks: {out: {type: blackhole, inputs: p}}"
}

func withSink(settings string) string {
	return "sources: {in: {type: stdin}}\nsinks: {out: {inputs: in, " + settings + "}}"
}

func TestWhatNothingExpandsIsRefused(t *testing.T) {
	for yaml, want := range map[string]string{
		withSink(`type: http, url: "http://localhost/{{ app }}"`):                                          "would not be filled in",
		withSink(`type: http, url: "http://localhost/", headers: {X-Tenant: "{{ .tenant }}"}`):             "would not be filled in",
		withSink(`type: datadog_logs, api_key: abcdefgh, service: "{{ app }}"`):                            "would not be filled in",
		withSink(`type: elasticsearch, url: "http://localhost", index: "{{ app }}-%Y.%m.%d"`):              "format_time",
		withSink(`type: file, path: "%Y-%m-%d.log"`):                                                       "format_time",
		withSink(`type: file, path: "o-%F.log"`):                                                           "format_time",
		withSink(`type: loki, url: "http://localhost", labels: {l: .level}`):                               "{{ level }}",
		withProcessor(`type: grok, pattern: "r'^(?P<w>[a-z]+)'"`):                                          "leave them out",
		withProcessor(`type: transform, set: {m: 'replace(m, "[0-9]+", "N")'}`):                            "replace_regex",
		withProcessor(`type: transform, set: {m: 'split(m, "\\s+")'}`):                                     "split_regex",
		withProcessor(`type: transform, set: {m: 'truncate(m, 4, true)'}`):                                 "no true or false",
		withSink(`type: file, path: "*.log"`):                                                              "exact names",
		withProcessor(`type: transform, remove_headers: [x-*]`):                                            "exact names",
		withProcessor(`type: transform, remove: "password, token"`):                                        "write a list as [a, b]",
		withProcessor(`type: parse, format: csv, columns: "a,b"`):                                          "write a list as [a, b]",
		withProcessor(`type: transform, remove: [$.user.password]`):                                        "write user.password",
		withProcessor(`type: dedupe, fields: [a_*]`):                                                       "has a wildcard",
		withProcessor(`type: throttle, max_events: 1, key: "{{ user }}"`):                                  "is a template",
		withProcessor(`type: insert_field, static: {env: "{{ env }}"}`):                                    "would not be filled in",
		withProcessor(`type: transform, set: {level: ERROR}`):                                              `'"ERROR"'`,
		withProcessor(`type: event_to_metric, metrics: [{name: n, tags: {a: "{{ lower(user-agent) }}"}}]`): `field("user-agent")`,
	} {
		if _, err := parse(yaml); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", yaml, err, want)
		}
	}
}

func TestTextThatOnlyLooksExpandableIsAccepted(t *testing.T) {
	for _, yaml := range []string{
		withSink(`type: http, url: "http://localhost/a*", headers: {Accept: "*/*", X-Key: "${KEY}"}`),
		withSink(`type: http, url: "http://localhost/%F0%9F%8C%8A/%FF"`),
		withSink(`type: file, path: .hidden`),
		withProcessor(`type: transform, set: {m: 'replace(replace(m, "[INFO]", ""), "C:\\dev\\src", "")'}`),
		withProcessor(`type: transform, mask: a, mask_with: "{{hidden}}", rename: {count(*): n}`),
		withProcessor(`type: transform, remove: ["a, b", '["$"].a']`),
		withProcessor(`type: filter, condition: '!a == true && int(b) in [1, "x"] && (n < 200 || n > 299) && m >= 1 && m <= 1'`),
		withProcessor(`type: grok, pattern: '{{ name }} %{WORD:w}'`),
		withProcessor(`type: insert_field, static: {a: '{{ "{{" }} a }}', b: '{"a":{"b":1}}', layout: "%Y-%m-%d", c: "*"}`),
		withProcessor(`type: filter, condition: 'message contains "{{ name }}"'`),
		"sources: {in: {type: file, paths: '*.log'}}\nsinks: {out: {type: blackhole, inputs: in}}",
		"sources: {in: {type: kafka, brokers: 'localhost:1', group: g, topics: 'a, b'}}\nsinks: {out: {type: blackhole, inputs: in}}",
	} {
		if _, err := parse(yaml); err != nil {
			t.Errorf("%s\n%v", yaml, err)
		}
	}
}

// Each text setting either expands a template, describes log text, or refuses one.
func TestNoSettingIgnoresATemplate(t *testing.T) {
	sections := map[pipeline.Role]string{pipeline.RoleSource: "sources", pipeline.RoleProcessor: "processors", pipeline.RoleSink: "sinks"}
	checked := 0
	for _, kind := range catalog.Standard {
		for _, s := range configfile.Describe(reflect.ValueOf(kind.New())) {
			if s.Shape == configfile.ShapeList {
				s.Shape, s.TextType = s.Element.Shape, s.Element.TextType
			}
			isPlain := s.Shape == configfile.ShapeSecret || s.Shape == configfile.ShapeString && slices.Contains([]string{"", "URL", "Path", "Glob"}, s.TextType)
			if !isPlain || strings.Contains(s.Name, "pattern") || strings.Contains(s.Name, "separator") || s.Name == "mask_with" || s.Name == "replacement" {
				continue
			}
			checked++
			_, err := parse(fmt.Sprintf(`%s: {n: {type: %s, %s: "http://h/{{ a }}"}}`, sections[kind.Role()], kind.Name, s.Name))
			if !strings.Contains(fmt.Sprint(err), ".n."+s.Name) {
				t.Errorf("%s of %s: %v", s.Name, kind.Name, err)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d settings were checked", checked)
	}
}

func TestAWindowStoredUnderASlipCanBeRebuilt(t *testing.T) {
	p, err := parse(withProcessor(`type: reduce`))
	if err != nil {
		t.Fatal(err)
	}
	const stored = `{"type":"reduce","group_by":["a_*"],"merge":{"b_*":"sum"},"ends_when":"level == ERROR","count_field":"{{ n }}"}`
	node, err := p.Graph.Rebuild("p", stored)
	if got := fmt.Sprint(node); err != nil || !strings.Contains(fmt.Sprint(node.Config), "level == ERROR") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnHMACKeyIsASecret(t *testing.T) {
	p, err := parse(withProcessor(`type: transform, set: {id: 'hmac(user, "correct-horse")'}`))
	if err != nil {
		t.Fatal(err)
	}
	if text := p.Graph.Scrubber.Scrub("correct-horse") + fmt.Sprint(p.Graph.Node("p").Config); strings.Contains(text, "correct-horse") {
		t.Errorf("got %s", text)
	}
}
