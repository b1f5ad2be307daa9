package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func mustParse(t testing.TB, text string) Value {
	t.Helper()
	v, err := ParseJSON(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	const text = `{"a":9223372036854775807,"b":18446744073709551615,"c":-9223372036854775808,"d":1.10,"e":1e400,"f":-0}`
	v := mustParse(t, text)
	if got := v.String(); got != text {
		t.Errorf("got %s", got)
	}
	if a, _ := v.Get("a"); a.Int() != math.MaxInt64 {
		t.Errorf("a is %s %s", a.Kind(), a)
	}
}

func TestEncoding(t *testing.T) {
	for want, v := range map[string]Value{
		"\"a\ufffdb\\u0000c\"":     String("a\xe9b\x00c"),
		`"tab\tquote\"slash\\\n!"`: String("tab\tquote\"slash\\\n!"),
		`""`:                       String(""),
		`null`:                     {},
		`"AP8="`:                   Bytes([]byte{0, 255}),
		`"NaN"`:                    Float(math.NaN()),
		`1e+21`:                    Float(1e21),
		`"2026-01-02T03:04:05Z"`:   Time(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)),
	} {
		if got := string(v.AppendJSON(nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextBeyondASCIIIsWrittenAsTheStandardLibraryReadsIt(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", " ", `"`, "\n", "é", "日本語", "😀", "\ufffd", "\xff", "\xe6\x97"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		written := AppendJSONString(nil, text)
		var got string
		if err := json.Unmarshal(written, &got); err != nil || !utf8.Valid(written) || got != string([]rune(text)) {
			t.Fatalf("%q became %q: %v", text, written, err)
		}
	})
}

func TestHalfOfASurrogatePairIsKept(t *testing.T) {
	const text = `{"\udfff":"cut \ud83d","b":"\ude00\ud800\n\ud83d😀` + "\ud7ff" + `"}`
	if got := mustParse(t, text).String(); got != text {
		t.Errorf("got %s", got)
	}
}

func TestAChangedFieldIsNeverWrittenAsItWasRead(t *testing.T) {
	v := mustParse(t, `{"a":"secret","b":{"c":1}}`)
	a, b := v.Fields()[0], v.Fields()[1]
	for want, fields := range map[string][]Field{
		`{"a":"secret","b":{"c":1},"d":2}`: {a, b, {"d", Int(2)}},
		`{"a":"sec","b":{"c":1}}`:          {{a.Name, String(a.Value.Str()[:3])}, b},
		`{"":"secret","b":{"c":1}}`:        {{a.Name[:0], a.Value}, b},
		`{"b":{"c":1},"a":"secret"}`:       {b, a},
		`{"a":"secret"}`:                   {a},
	} {
		if got := v.WithFields(fields).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSettingAFieldKeepsOnlyTextThatIsStillTrue(t *testing.T) {
	v, arena := mustParse(t, `{"a":1,"b":{"c":1},"a":2}`), new(Arena)
	for i := range 300 {
		path := []Path{PathOf(strconv.Itoa(i)), PathOf("b", strconv.Itoa(i)), PathOf("a")}[max(0, i/100-1)+i/299]
		if v, _ = path.Set(arena, v, Int(int64(i))); v.String() != v.Clone().String() {
			t.Fatalf("%s is written as %s", v.Clone(), v)
		}
	}
}

func TestDecoderLimits(t *testing.T) {
	decoder := Decoder{MaxDepth: 3, MaxFields: 4}
	for text, refused := range map[string]bool{
		`[[[1]]]`: false, `[[[[1]]]]`: true, strings.Repeat("[", 100_000): true,
		`{"a":[1,2],"b":3}`: false, `{"a":[1,2,3],"b":4}`: true,
	} {
		_, err := decoder.Decode(new(Arena), text)
		syntax, _ := errors.AsType[*SyntaxError](err)
		if (syntax != nil && syntax.Limit) != refused || !refused && err != nil {
			t.Errorf("%.20s: %v", text, err)
		}
	}
}

func TestSyntaxErrorNamesThePlace(t *testing.T) {
	_, err := ParseJSON(`{"a":1 "b":2}`)
	if want := `expected ',' or '}', found '"' at byte 7`; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestRoundTripDoesNotAllocatePerEvent(t *testing.T) {
	const text = `{"level":"info","n":12,"tags":["a","b\n"],"http":{"status":200,"ms":1.5}}`
	var decoder Decoder
	var arena Arena
	out := make([]byte, 0, 256)
	perThousand := testing.AllocsPerRun(10, func() {
		for range 1000 {
			v, _ := decoder.Decode(&arena, text)
			out = v.AppendJSON(out[:0])
		}
		arena.Reset()
	})
	if perThousand > 20 || string(out) != text {
		t.Errorf("%v allocations for 1000 events, giving %s", perThousand, out)
	}
}

// Each kind of byte falls on each place near the edges of what the decoder looks at in one go.
func TestDecodingAtEveryOffset(t *testing.T) {
	for _, value := range []string{`""`, `"v"`, `"\""`, `"\\"`, `"é"`, `12`, ` "v"`, "\n\"v\"", `{"":""}`, `["",""]`} {
		for length := range windowSize + 80 {
			long := strings.Repeat("x", length)
			for _, text := range []string{`{"` + long + `":` + value + `,"b":"c"}`, `{"a":"` + long + `","b":` + value + `,"c":"d"}`, `{"a":1,"` + long + `":` + value + `}`} {
				// The quotes on either side are not part of the text.
				text = (strings.Repeat(`"`, length%16) + text + `"}`)[length%16:][:len(text)]
				var want bytes.Buffer
				_ = json.Compact(&want, []byte(text))
				if got := mustParse(t, text).Clone().String(); got != want.String() {
					t.Fatalf("%s became %s", text, got)
				}
				for cut := 1; cut < 6; cut++ {
					if _, err := ParseJSON(text[:len(text)-cut]); err == nil {
						t.Fatalf("%s was read", text[:len(text)-cut])
					}
				}
			}
		}
	}
}

func TestFieldsAreOrderedByNameAndThenByPlace(t *testing.T) {
	names := rapid.SliceOfN(rapid.StringMatching(`(abc)?[a\x00é]{0,3}`), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		var fields, got []Field
		for i, name := range names.Draw(t, "names") {
			fields = append(fields, Field{name, Int(int64(i))})
		}
		for _, rank := range orderByName(nil, fields) {
			got = append(got, fields[uint32(rank)])
		}
		if slices.SortStableFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) }); !identical(Object(got), Object(fields)) {
			t.Fatalf("got %s, want %s", Object(got), Object(fields))
		}
	})
}

// FuzzJSON holds the decoder and encoder to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e+3,true,null,{}],"a":"\ud83d\ude00\ud83d x\u00e9\/"}`, "\"\xff long enough for a word \x7f\"", `01`, `-`, `1.`, `[1,]`, `{"a" :	1 }`, `"\u+123"`,
		`{"a":{"b":[{"c":"é\n"} ]},"":{"":1},"d":{"\"":2}}`, "{\"a\":\"\xe9\"}", `{"a":"\b"}`, `{ "a":{"b":1 },"c":[ ]}`,
	} {
		f.Add(seed)
	}
	standard := func(t *testing.T, text []byte) (decoded any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&decoded); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return decoded
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseJSON(text)
		if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.Limit {
			return
		}
		_, checkErr := new(Decoder).Decode(nil, text)
		if valid := json.Valid([]byte(text)); valid != (err == nil) || valid != (checkErr == nil) {
			t.Fatalf("%q: valid is %v, but decoding gives %v and checking %v", text, valid, err, checkErr)
		}
		extended := v.WithFields(append(slices.Clone(v.Fields()), Field{"added", v}))
		if v.String() != v.Clone().String() || extended.String() != extended.Clone().String() {
			t.Fatalf("%q is written as %s, and its clone as %s", text, extended, extended.Clone())
		}
		for i := range len(text) {
			if _, ok := surrogateAt(text[i:]); ok {
				return // encoding/json replaces each of its bytes
			}
		}
		if err == nil && !reflect.DeepEqual(standard(t, v.AppendJSON(nil)), standard(t, []byte(text))) {
			t.Fatalf("%q became %s", text, v.AppendJSON(nil))
		}
		if got := standard(t, AppendJSONString(nil, text)); got != string([]rune(text)) {
			t.Fatalf("the string %q became %q", text, got)
		}
	})
}
