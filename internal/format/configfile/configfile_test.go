package configfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"weir/pipeline/config"
	"weir/pipeline/event"
)

type sample struct {
	Name    string                    `yaml:"name"`
	Key     config.Secret             `yaml:"key"`
	Mode    string                    `yaml:"mode" default:"all" enum:"all,first"`
	Level   level                     `yaml:"level"`
	Count   int                       `yaml:"count" min:"1"`
	On      bool                      `yaml:"on" default:"true"`
	Wait    time.Duration             `yaml:"wait" default:"1s"`
	Limit   config.Size               `yaml:"limit"`
	List    []string                  `yaml:"list"`
	Nested  config.Map[*sample]       `yaml:"nested"`
	Literal event.Value               `yaml:"literal"`
	Dir     string                    `yaml:"dir" default:"./d" nonempty:"true"`
	TLS     *sample                   `yaml:"tls"`
	Headers config.Map[config.Secret] `yaml:"headers"`
}

const awkward = `>a"b' #c\d ${OTHER}`

func decode(text string) (s sample, err error) {
	variables := map[string]string{"K": awkward, "N": "3", "EMPTY": "", "OTHER": "expanded twice"}
	document, err := Parse("f.yaml", []byte(text), func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}, &config.Scrubber{})
	if err != nil {
		return s, err
	}
	if Decode(document, &s); len(document.Problems()) > 0 {
		return s, document.Problems()
	}
	return s, nil
}

func mustDecode(t *testing.T, text string) sample {
	t.Helper()
	s, err := decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestVariablesExpandOnceAfterParsing(t *testing.T) {
	s := mustDecode(t, "key: ${K}\ncount: ${N}\nlist: ['${UNSET:-a b}', '${EMPTY:-c}', '${EMPTY}', '$${K}', '$K']\n# ${UNSET}")
	if s.Key.Reveal() != awkward || s.Count != 3 || !reflect.DeepEqual(s.List, []string{"a b", "c", "", "${K}", "$K"}) {
		t.Errorf("got %q, %d, %q", s.Key.Reveal(), s.Count, s.List)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: |\n  é\n  b\nmode: first\non: false\nwait: 90s\nlimit: 2KiB\nlist: [x]\n"
	utf16File := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		utf16File = append(utf16File, byte(unit), byte(unit>>8))
	}
	want := mustDecode(t, clean)
	for name, text := range map[string]string{
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":       "\ufeff" + clean,
		"UTF-16":    string(utf16File),
		"markers":   "\n---\n" + clean + "\n\n---\n",
		"spellings": "Name: \"é\\nb\\n\"\nMODE: First\non: No\nwait: 1m 30S\nlimit: 2 kib\nlist: x",
		"anchors":   "x-base: &base {mode: first, on: true, list: [x]}\n<<: *base\n" + strings.ReplaceAll(clean, "mode: first\n", ""),
	} {
		if got := mustDecode(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestLiteralsKeepTheirDigits(t *testing.T) {
	s := mustDecode(t, `literal: [18446744073709551615, 007, 0x1F, "1", true, null, 2026-01-02, "${N}"]`)
	if got := string(s.Literal.AppendJSON(nil)); got != `[18446744073709551615,"007","0x1F","1",true,null,"2026-01-02","3"]` {
		t.Error(got)
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	bomb := "x-0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"":                                "the file is empty",
		"name: a\nname: b":                `f.yaml:2:1: "name" is already set on line 1`,
		"name: a\n---\nname: b":           "f.yaml:3:1: the file holds a second YAML document",
		"nested:\n\ta: {}":                "indent with spaces, not tabs",
		"name: caf\xe9":                   "save the file as UTF-8",
		"nested: {a: {cuont: 1}}":         `f.yaml:1:14: nested.a: unknown setting "cuont"; did you mean "count"?`,
		"tls:\n  # name: a":               "f.yaml:1:1: tls: this section is empty; give its settings, write `tls: {}`, or remove it",
		"{name: a, tls: }":                "this section is empty",
		"dir: ${EMPTY}":                   "dir: this is empty",
		"tls:\n\u00a0\u00a0name: a":       "no-break space",
		"name:\u00a0a":                    "no-break space",
		"name: a\nmode:\u00a0all\non: no": "f.yaml:2:1: not valid YAML: could not find expected ':'; this line holds a no-break space",
		"wait: 10":                        "write it with a unit",
		"count: 0":                        "must be at least 1",
		"count: 1.5":                      "expected a whole number",
		"mode: frist":                     `did you mean "first"?`,
		"name: [a]":                       "expected a single value, found a list",
		"name: !a && b":                   "f.yaml:1:",
		"name: ${UNSET}":                  "the variable UNSET is not set",
		"key: ${UNSET?ask the owner}":     "UNSET is not set; ask the owner",
		"key: a${EMPTY:?ask the owner}":   "EMPTY is empty; ask the owner",
		"key: ${UNSET:?}":                 "UNSET is not set; give it a value",
		"count: ${K}":                     "found the value of ${K}",
		bomb + "literal: *a39":            "its aliases expand to too much",
		"literal: &self [*self]":          "nested too deeply",
		strings.Repeat("#", 4<<20+1):      "larger than 4MiB",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %q", text, err, want)
		}
	}
}

func TestSecretsNeverPrint(t *testing.T) {
	s := mustDecode(t, "key: hunter2-long")
	asJSON, err := json.Marshal(s)
	var scrubber config.Scrubber
	scrubber.Add(s.Key.Reveal())
	printed := fmt.Sprintf("%v %+v %#v %s %q", s, s, s, s.Key, s.Key) + string(asJSON) + scrubber.Scrub("bad key hunter2-long")
	if err != nil || strings.Contains(printed, "hunter2") {
		t.Error(printed, err)
	}
}

type level string

func (level) Choices() []string { return []string{"low", "high"} }

func TestEnumTypesAreChecked(t *testing.T) {
	if got := mustDecode(t, "level: HIGH").Level; got != "high" {
		t.Errorf("got %q", got)
	}
	if _, err := decode("level: hihg"); err == nil || !strings.Contains(err.Error(), `did you mean "high"?`) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("nested: {a: &x {count: '${N}', literal: [1, {b: ~}]}, b: {<<: *x}}\nlimit: 1MB")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

func TestNearMissesAreRefusedAndShowNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"key: SECRET[vault.token]":   "would itself be the secret",
		"key: ${K:+other}":           "would itself be the secret",
		"key: ${file:/etc/k:pass}":   "would itself be the secret",
		"key: $API_KEY":              "would itself be the secret",
		"{key:hunter22}":             "write `key: value`",
		"name: a\nkey: *hunter22":    "f.yaml:2:1: not valid YAML: a value that starts with `*`",
		"{key: abc,hunter22}":        "put that value in quotes",
		"{key: abc,hunter22==}":      "put that value in quotes",
		"headers: {a: abc,hunter22}": "put that value in quotes",
		"{name: a, key:hunter22}":    "write `key: value`",
		"limit: 1,5GiB":              "1.5GiB",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestOnlyAColonTakesAnEmptyVariableForUnset(t *testing.T) {
	s := mustDecode(t, "list: ['${N?x}', '${N:?x}', '${EMPTY?x}', '${UNSET-a}', '${EMPTY-a}', '${N-a}', '"+Escape("${UNSET?x}")+"']")
	if want := []string{"3", "3", "", "a", "", "3", "${UNSET?x}"}; !reflect.DeepEqual(s.List, want) {
		t.Errorf("got %q", s.List)
	}
}
