package delimited

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, rest string
		cells      []string
	}{
		{Dialect{",", '"'}, "a, \"b,\"\"c\"\"\n\" , d,\r\nnext", "next", []string{"a", "b,\"c\"\n", "d", ""}},
		{Dialect{"||", '\''}, "a|b||'c||d'\rnext", "next", []string{"a|b", "c||d"}},
		{Dialect{" ", '"'}, `a  "b c"`, "", []string{"a", "", "b c"}},
		{Dialect{"\t", 0}, "\"a\t\x00b", "", []string{`"a`, "\x00b"}},
	} {
		if cells, rest, err := c.dialect.Record(nil, c.text, 4); err != nil || rest != c.rest || !slices.Equal(cells, c.cells) {
			t.Errorf("%q: got %q, then %q, %v", c.text, cells, rest, err)
		}
	}
	for text, want := range map[string]string{`a,"b`: "cell 2: its quote", `"a"b`: "cell 1: text follows", "a,b,c": "too many"} {
		if _, _, err := (Dialect{",", '"'}).Record(nil, text, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzRecord agrees with encoding/csv on what it accepts, but for carriage returns and leading spaces.
func FuzzRecord(f *testing.F) {
	for _, seed := range []string{`a,"b ""c""",,d`, "\"a\nb\",c\nd", `"`, " a , b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _, err := Dialect{",", '"'}.Record(nil, text, len(text)+1)
		want, wantErr := csv.NewReader(strings.NewReader(text)).Read()
		if wantErr != nil || text[0] == '\n' || strings.Contains(text, "\r") || strings.Contains(","+text, ", ") {
			return
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, %v, want %q", text, got, err, want)
		}
	})
}

func TestSameName(t *testing.T) {
	for other, want := range map[string]bool{
		"durationMs": true, "Duration (MS)": true, "duration-ms": true, "duration（ms）": true,
		"duration": false, "duration_ms_2": false, "duration%ms": false, "": false,
	} {
		if SameName("duration_ms", other) != want || SameName(other, "duration_ms") != want {
			t.Errorf("%q: want %v", other, want)
		}
	}
	if SameName("", "-") {
		t.Error("cells with no name are the same name")
	}
}
