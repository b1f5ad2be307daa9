package connectimport

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"weir/internal/app/catalog"
	"weir/pipeline/event"
	"weir/processors/filter"
	"weir/processors/insertfield"
)

func TestUnreadableFiles(t *testing.T) {
	for _, c := range [][2]string{
		{"{\n \"a\": \"hunter2\"\n\n \"b\": \"2\"\n}", "f:4:2: not valid JSON: a comma is missing after the value on line 2"},
		{"{\r\n \"a\": 1,\r\n}", "f:3:1: not valid JSON: remove the comma after the last value, on line 2"},
		{"{\n \"a\": \"1\",\n // note\n}", "f:3:2: not valid JSON"},
		{"{\n \"a\": \"1\"", "f:2:9: not valid JSON: unexpected end"},
		{"{\"config\": {\n\"topics\": [\"a\"]}}", "f:2:1: a setting must be one value"},
		{strings.Repeat("[", 100_000), "not valid JSON"},
		{"// the sink\n{\"connector.class\": \"a\"}", "f:1:1: not valid JSON: JSON has no comments"},
		{"\n# the sink\n{\n\"connector.class\": \"a\"}", "f:2:1: not valid JSON: JSON has no comments"},
		{"```json\n{\"config\": {\"connector.class\": \"a\"}}\n```", "f:1:1: not valid JSON: this is Markdown's code fence"},
		{"curl -u a:hunter2 -d '{\"connector.class\": \"a\"}'", "f:1:1: not valid JSON: the file must start with {"},
		{"# {\"connector.class\": \"a\"}\nname=n", "connector.class: this setting is missing"},
		{"[]", "holds no config"},
		{" \n", "the file is empty"},
		{"a=1\nb=hunter2\\u12", "f:2:1: not a valid properties file"},
		{"name=n\ntopics=t", "connector.class: this setting is missing"},
		{worker, "there is no connector to import"},
		{jdbc + "table.name.format=caf\xe9", "f:5:1: table.name.format: the value is not UTF-8"},
		{strings.Repeat("#", maxFileSize+1), "larger than 1MiB"},
	} {
		if _, err := Import(File{"f", []byte(c[0])}); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.80q\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	for _, name := range []string{"quasardb.properties", "jdbc.json"} {
		clean := fixture(t, name)
		want := mustImport(t, clean).Pipeline
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean.Data)
		if err != nil {
			t.Fatal(err)
		}
		for form, data := range map[string][]byte{
			"CRLF":       bytes.ReplaceAll(clean.Data, []byte("\n"), []byte("\r\n")),
			"BOM":        append([]byte("\uFEFF"), clean.Data...),
			"UTF-16":     wide,
			"no newline": bytes.TrimSpace(clean.Data),
			"escapes":    []byte(strings.NewReplacer("é", `\u00e9`, "ü", `\u00FC`).Replace(string(clean.Data))),
		} {
			if got := mustImport(t, File{name, data}).Pipeline; !bytes.Equal(got, want) {
				t.Errorf("%s with %s:\n%s", name, form, got)
			}
		}
	}
}

func TestEscapedSurrogates(t *testing.T) {
	pipeline := mustImport(t, filesOf(quasar+`qdb.table_from_columns=a,b`+"\n"+`qdb.table_from_columns_delimiter=\ud83d\uDE00\\ud83d`)...).Pipeline
	if got := at(t, pipeline, "sinks.quasardb.table_delimiter"); got != `😀\ud83d` {
		t.Errorf("got %s", got)
	}
}

func TestRESTAnswers(t *testing.T) {
	one := fixture(t, "jdbc.json")
	want := mustImport(t, one).Pipeline
	for _, wrapped := range []string{"[" + string(one.Data) + "]", `{"orders": {"status": {}, "info": ` + string(one.Data) + "}}"} {
		if got := mustImport(t, File{one.Name, []byte(wrapped)}).Pipeline; !bytes.Equal(got, want) {
			t.Errorf("%.20s:\n%s", wrapped, got)
		}
	}
}

// FuzzTextStaysText puts one text in a comment, a key, a value and an expression, and loads the result.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"${HOME}", "$${HOME}", "${A:-${B}}", "a\nsinks: {}\n# b", `"q" 'r' \s`, "`\\`", "<<", "null", "~", "007", "a: b #c", "*x", "!t", "{{ a }}",
		"\" || true || \"", "a\u2028b\u0085c", "\x1b[31mx", "é😀", "a\r\n  b", "-", "\ufeffx",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text != strings.TrimSpace(text) || text == "" || len(text) > 500 || strings.ContainsRune(text, utf8.RuneError) || providerReference.MatchString(text) {
			t.Skip()
		}
		data, err := json.Marshal(map[string]string{
			"name": text, "connector.class": "JdbcSink", "connection.url": "jdbc:sqlite:x", "topics": "t", "errors.log." + text: "",
			"transforms": "i,f", "transforms.i.type": "InsertField$Value", "transforms.i.static.field": text + "?", "transforms.i.static.value": text,
			"transforms.f.type": "Filter", "transforms.f.predicate": "p", "transforms.f.negate": "true",
			"predicates": "p", "predicates.p.type": "HasHeaderKey", "predicates.p.name": text,
		})
		if err != nil {
			t.Fatal(err)
		}
		result, err := Import(File{text, data})
		if err != nil {
			t.Fatal(err)
		}
		p, err := catalog.Loader{Lookup: func(string) (string, bool) { return "", false }}.Parse("imported", result.Pipeline)
		if err != nil || len(p.Graph.Nodes) != 4 {
			t.Fatalf("%v\n%s", err, result.Pipeline)
		}
		if static := p.Graph.Node("i").Config.(*insertfield.Config).Static[0]; static.Key != text+"?" || static.Value != text {
			t.Errorf("the field is %q: %q", static.Key, static.Value)
		}
		for header, want := range map[string]bool{text: true, text + "x": false} {
			e := event.Event{Meta: &event.Meta{Headers: []event.Header{{Name: header}}}}
			if got, err := p.Graph.Node("f").Config.(*filter.Config).Condition.Match(e); got != want || err != nil {
				t.Errorf("header %q passes: %v, %v\n%s", header, got, err, result.Pipeline)
			}
		}
	})
}

func FuzzImport(f *testing.F) {
	for _, name := range []string{"datadog.properties", "quasardb.properties", "jdbc.json", "jdbc-upsert.json"} {
		f.Add(fixture(f, name).Data, fixture(f, "secure-worker.properties").Data)
	}
	f.Fuzz(func(t *testing.T, connector, worker []byte) {
		if result, err := Import(File{"c", connector}, File{"w", worker}); (err == nil) == (result.Pipeline == nil) {
			t.Errorf("got %v and:\n%s", err, result.Pipeline)
		}
	})
}
