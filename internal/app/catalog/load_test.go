package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/pipeline"
)

const source, sink = "sources:\n  in: {type: stdin}\n", "sinks:\n  out: {type: console, inputs: [in]}\n"

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestADirectoryIsOnePipeline(t *testing.T) {
	const test = "tests:\n  - {name: t, input: x, expect: {out: {count: 1}}}\n"
	dir := directory(t, map[string]string{
		"a.yaml":      "x-sink: &sink {type: console, inputs: [in]}\nsinks: {out: *sink}\nprocessors:\n" + test,
		"b.YML":       "\ufeffmemory_budget: 64MiB\r\nSources:\r\n  in: {type: stdin}\r\n",
		"c.yaml":      "x-sink: &sink {type: blackhole, inputs: [teams]}\nprocessors:\n  teams: {type: enrich, inputs: [in], file: teams.csv, match: {k: k}}\nsinks: {none: {<<: *sink}}\n" + test,
		"later.yaml":  "# nothing yet\n",
		"teams.csv":   "k\na\n",
		".#a.yaml":    "{",
		"a.yaml.orig": "{",
	})
	text, err := Text(dir)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := Loader{}.Load(dir)
	parsed, parseErr := Loader{}.Parse(dir, text)
	if err != nil || parseErr != nil {
		t.Fatalf("%v\n%v\n%s", err, parseErr, text)
	}
	for _, p := range []*Pipeline{loaded, parsed} {
		if len(p.Graph.Nodes) != 4 || p.Graph.Node("none").Type != "blackhole" || len(p.Tests) != 2 || p.MemoryBudget != 64<<20 {
			t.Errorf("got %+v from\n%s", p, text)
		}
	}
}

func TestMistakesNameTheirFile(t *testing.T) {
	for want, files := range map[string]map[string]string{
		`b.yaml:3:39: sinks.more.inputs[0]: unknown input "on"`:       {"a.yaml": source + sink, "b.yaml": "\nsinks:\n  more: {type: console, inputs: [     on]}"},
		`b.yaml:2:3: sinks: "out" is already set on line 4 of a.yaml`: {"a.yaml": source + sink, "b.yaml": sink},
		`b.yaml:1:1: "data_dir" is already set on line 1 of a.yaml`:   {"a.yaml": "data_dir: a\n" + source, "b.yaml": "data_dir: b\n" + sink},
		"b.yaml:1:1: sinks: this is a list, but it is a mapping":      {"a.yaml": source + sink, "b.yaml": "sinks: [x]"},
		"b.yaml:1:1: expected `key: value` settings":                  {"a.yaml": source + sink, "b.yaml": "- x"},
		"indent with spaces, not tabs\nc.yaml:2:1: not valid YAML":    {"a.yaml": source, "b.yaml": "a:\n\tb: c", "c.yaml": "a:\n\tb: c"},
		"b.yaml:2:3: processors.e: t.csv: line 2 has 1 cells":         {"a.yaml": source, "t.csv": "k,v\na", "b.yaml": "processors:\n  e:\n    {type: enrich, inputs: in, file: t.csv, match: {k: k}}\nsinks: {o: {type: console, inputs: e}}"},
		"a.toml holds part of a pipeline":                             {"a.toml": "[sinks.out]\ntype = 'console'", "b.yaml": ""},
		"a.JSON holds part of a pipeline":                             {"a.JSON": `{"sinks": {"out": {"type": "console"}}}`, "b.yaml": ""},
		"holds no .yaml or .yml file; subdirectories are not read":    {"a.toml": "", "table.json": `{"sinks": {"kitchen": 2}}`},
	} {
		dir := directory(t, files)
		if _, err := (Loader{}).Load(dir); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), dir+"/", ""), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInputsTakeWildcards(t *testing.T) {
	const text = `
sources: {app_a: {type: stdin}, app_b: {type: http}}
processors:
  app_all: {type: route, inputs: ['app_*', app_b, '*_a'], routes: {slow: took > 1}}
sinks:
  out: {type: console, inputs: ['app_all.*']}
  failed: {type: console, inputs: ['app_*.errors']}
`
	p, err := Loader{}.Parse("p.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for node, want := range map[string]string{
		"app_all": "app_a app_b", "out": "app_all.slow app_all.unmatched", "failed": "app_a.errors app_b.errors app_all.errors",
	} {
		if got := strings.Join(pipeline.OutputNames(p.Graph.Node(node).Inputs), " "); got != want {
			t.Errorf("%s reads %s, want %s", node, got, want)
		}
	}
	if _, err := (Loader{}).Parse("p.yaml", []byte(strings.Replace(text, "*_a", "web*", 1))); err == nil || !strings.Contains(err.Error(), "matches no output") {
		t.Errorf("got %v", err)
	}
}
