package parse

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestEventsOfOneBatchShareNoPairs(t *testing.T) {
	for settings, want := range map[string]string{
		"":                  `[{"message":"a=1","a":"1"} {"message":"b=2","b":"2"}]`,
		"drop_source: true": `[{"a":"1"} {"b":"2"}]`,
		"target: message":   `[{"message":{"a":"1"}} {"message":{"b":"2"}}]`,
	} {
		p := pipelinetest.NewProcessor(t, Type, "format: logfmt\n"+settings)
		p.Process(pipelinetest.Events(t, `{"message":"a=1"}`, `{"message":"b=2"}`)...)
		if got := p.Take(""); fmt.Sprint([]event.Value{got[0].Body, got[1].Body}) != want {
			t.Errorf("%q: got %v", settings, got)
		}
	}
}

func TestSimplePairsAreReadAsAnyOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "key", "a-long-word!", "é\xff", "=", "=", "=", ":", " ", " ", "\t", "\x00", `"`, "'", `\`, "k=v "}
	for _, c := range []Config{{Format: formatLogfmt, KeySeparator: "="}, {KeySeparator: "="}, {KeySeparator: ":", Quotes: []string{"'"}}} {
		simple, general := newPairReader(&c), newPairReader(&c)
		if general.simple = false; !simple.simple {
			t.Fatalf("%+v is not simple", c)
		}
		for range 10_000 {
			var text strings.Builder
			for range random.IntN(12) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			if got, want := fmt.Sprint(simple.read(new(event.Arena), text.String())), fmt.Sprint(general.read(new(event.Arena), text.String())); got != want {
				t.Fatalf("%q: got %s, want %s", text.String(), got, want)
			}
		}
	}
}

func TestAValueThatIsNotEscapedKeepsItsBackslashes(t *testing.T) {
	reader := newPairReader(&Config{KeySeparator: "="})
	for quoted, want := range map[string]string{
		`"C:\Users\new\table"`:    `C:\Users\new\table`,
		`"\\host\bin\share"`:      `\\host\bin\share`,
		`"run \"C:\temp\x.exe\""`: `run "C:\temp\x.exe"`,
		`"a\n\ud83d"`:             "a\n\\ud83d",
		`"C:\\Users\n"`:           "C:\\Users\n",
	} {
		pairs, err := reader.read(new(event.Arena), "p="+quoted)
		if got, _ := pairs.Get("p"); err != nil || got.Str() != want {
			t.Errorf("%s: got %v, %v", quoted, got, err)
		}
	}
}
