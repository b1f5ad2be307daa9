package framing

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"weir/internal/format/configfile"
	"weir/internal/match/regex"
	"weir/internal/testing/samplelog"
	"weir/pipeline/event"
)

func settings(decoding Decoding, start string) *Settings {
	s := Defaults()
	if s.Decoding = decoding; start != "" {
		s.Multiline = &Multiline{Start: *regex.MustCompile(start)}
		configfile.ApplyDefaults(s.Multiline)
	}
	return s
}

// show gives a line as it is, and anything else as JSON after a colon.
func show(e event.Event) string {
	if message, ok := e.Get(event.MessageField); ok && len(e.Fields()) == 1 {
		return message.String()
	}
	return ":" + e.Body.String()
}

func frameAll(t testing.TB, s *Settings, body string) ([]string, *Fault) {
	t.Helper()
	out, count, fault := s.Frame(nil, body, false, math.MaxInt, nil)
	if fault != nil {
		return nil, fault
	}
	var shown []string
	for payload := string(out); payload != ""; {
		e, rest, err := new(event.FrameDecoder).Next(new(event.Arena), payload)
		if err != nil {
			t.Fatalf("%q gave a frame that does not decode: %v", body, err)
		}
		shown, payload = append(shown, show(e)), rest
	}
	if count != len(shown) {
		t.Fatalf("%q: counted %d events, framed %d", body, count, len(shown))
	}
	return shown, nil
}

// inPieces frames text as a pipe might deliver it.
func inPieces(s *Settings, text string, size int) (shown []string, failed []Failure) {
	st := &stream{framer: s.framer(s.Decoding), emit: collect(&shown, &failed)}
	for piece := range slices.Chunk([]byte(text), size) {
		st.pending = append(st.pending, piece...)
		st.process()
	}
	st.finish()
	return shown, failed
}

func collect(shown *[]string, failed *[]Failure) func(Batch) {
	return func(b Batch) {
		for _, e := range b.Events {
			*shown = append(*shown, show(e))
		}
		*failed = append(*failed, b.Failed...)
	}
}

var cases = []struct {
	name     string
	decoding Decoding
	start    string
	input    string
	want     []string
}{
	{"a last line without a break", Auto, "", "a\nb", []string{"a", "b"}},
	{"CRLF, a BOM and blank lines", Auto, "", "\uFEFFa\r\n\r\n \t\r\nb\r\n\uFEFF\uFEFFc\r\n", []string{"a", "b", "c"}},
	{"control bytes and bad UTF-8", Auto, "", "a\x00\rb\xff c\n\x00", []string{"a\x00\rb\xff c", "\x00"}},
	{"lines that end in CR", Auto, `^\[`, "\uFEFF{\"a\":1}\r[1] x\r\r\tat y\r[2] x\r", []string{`:{"a":1}`, "[1] x\n\n\tat y", "[2] x"}},
	{"lines that only look like JSON", Auto, "", "[2024-05-01 10:00] x\n[1]\n{oops\n{\"a\":1} x\n[]\n[\"a\"]", []string{"[2024-05-01 10:00] x", "[1]", "{oops", `{"a":1} x`, "[]", `["a"]`}},
	{"an array that turns out to be text", Auto, "", `["a", {"b":1}] started`, []string{`["a", {"b":1}] started`}},
	{"objects side by side", Auto, "", "{\"a\":1}{\"a\":2}\r\n {\"a\":3}", []string{`:{"a":1}`, `:{"a":2}`, `:{"a":3}`}},
	{"a torn line in NDJSON", Auto, "", "{\"a\":\n{\"b\":1}\n{\"c\":1}\n", []string{`{"a":`, `:{"b":1}`, `:{"c":1}`}},
	{"an indented array", Auto, "", "\n[\n  {\n    \"a\": true\n  },\n  \"b\\n\"\n]\n", []string{`:{"a":true}`, "b"}},
	{"an empty array", Auto, "", "[]", nil},
	{"exact numbers", JSON, "", `{"a":9223372036854775807,"b":18446744073709551615,"c":1.10}`, []string{`:{"a":9223372036854775807,"b":18446744073709551615,"c":1.10}`}},
	{"strings as lines", JSON, "", "\"a\"\n\"b\\nc\"", []string{"a", "b\nc"}},
	{"JSON kept as text", Text, "", `{"a":1}`, []string{`{"a":1}`}},
	{"a stack trace", Auto, `^\[`, "[1] x\r\n\tat y\r\n\r\n\tat z\r\n\r\n[2] x\n\x00\x00", []string{"[1] x\n\tat y\n\n\tat z", "[2] x\n\x00\x00"}},
	{"spaces between and inside events", Auto, `^\[`, "[1] x \n \n y\n\t\n[2] x\n  ", []string{"[1] x \n \n y", "[2] x"}},
	{"lines before the first header", Auto, `^\[`, "\n\tat y\n\tat z\n[1] x", []string{"\tat y\n\tat z", "[1] x"}},
	{"JSON inside an event", Auto, `^\[`, "[1] got\n{\"a\":1}\n", []string{"[1] got\n{\"a\":1}"}},
	{"strings of an array joined", Auto, `^\[`, `["[1] x\n", "\tat y\n", "[2] x\n"]`, []string{"[1] x\n\tat y", "[2] x"}},
}

func TestBodiesAndStreamsAgree(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := settings(c.decoding, c.start)
			if got, fault := frameAll(t, s, c.input); fault != nil || !slices.Equal(got, c.want) {
				t.Errorf("as a body: got %q, %v; want %q", got, fault, c.want)
			}
			for size := 1; size <= len(c.input); size++ {
				if got, failed := inPieces(s, c.input, size); len(failed) > 0 || !slices.Equal(got, c.want) {
					t.Fatalf("in pieces of %d: got %q, %v; want %q", size, got, failed, c.want)
				}
			}
		})
	}
}

func TestFaultsNameCauseAndPlace(t *testing.T) {
	s := settings(JSON, "")
	s.MaxLineSize, s.MaxDepth, s.MaxFields = 32, 2, 3
	for input, want := range map[string]string{
		"{\"a\":1}\n{oops}": "invalid_json line 2, column 2: expected a field name",
		`[{"a":1} {"a":2}]`: "invalid_json line 1, column 10: expected ',' or ']'",
		`[{"a":1},]`:        "invalid_json line 1, column 10: expected a JSON value",
		`[{"a":1}`:          "invalid_json line 1, column 9",
		`[{"a":1},7]`:       "invalid_json line 1, column 10: an event must be a JSON object or a string, not integer",
		`{"a":[[1]]}`:       "json_limit line 1, column 7: JSON is nested more than 2 deep",
		`{"a":[1,2,3]}`:     "json_limit line 1, column 11: JSON has more than 3 fields",
		`{"a":"` + strings.Repeat("x", 30) + `"}`: "line_too_long line 1, column 1: the JSON event is longer than 32B",
	} {
		if _, fault := frameAll(t, s, input); fault == nil || !strings.HasPrefix(fault.Reason+" "+fault.Error(), want) {
			t.Errorf("%s: got %v, want %s", input, fault, want)
		}
	}
}

func TestAStreamCarriesOnPastABadLine(t *testing.T) {
	got, failed := inPieces(settings(JSON, ""), "{\"a\":1}\n{oops\n{\"a\":2}\n", 3)
	if !slices.Equal(got, []string{`:{"a":1}`, `:{"a":2}`}) || len(failed) != 1 || show(failed[0].Event) != "{oops" || failed[0].Fault.Line != 2 {
		t.Errorf("got %q and failures %v", got, failed)
	}
}

func TestALongLineLeavesAStreamInWholePieces(t *testing.T) {
	s, long := settings(Auto, ""), strings.Repeat("€", 30)
	s.MaxLineSize = 16
	for _, size := range []int{1, 7, 1000} {
		got, failed := inPieces(s, "a\n"+long+"\r\nb\n", size)
		var rejoined string
		for _, failure := range failed {
			piece := show(failure.Event)
			if rejoined += piece; len(piece) > 16 || len(piece)%len("€") != 0 || failure.Fault.Line != 2 {
				t.Errorf("piece %q at line %d", piece, failure.Fault.Line)
			}
		}
		if rejoined != long || !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("got %q, and %q in pieces", got, rejoined)
		}
	}
}

func TestLinesThatEndInCRMayAddUpToMoreThanALine(t *testing.T) {
	s := settings(Auto, "")
	s.MaxLineSize = 16
	for _, size := range []int{1, 7, 1000} {
		if got, failed := inPieces(s, strings.Repeat("abc\r", 50), size); len(failed) > 0 || !slices.Equal(got, slices.Repeat([]string{"abc"}, 50)) {
			t.Errorf("pieces of %d: got %q and %d failures", size, got, len(failed))
		}
	}
}

func TestAnArrayMayBeLongerThanALine(t *testing.T) {
	s := settings(Auto, "")
	s.MaxLineSize = 32
	for _, separator := range []string{",", ",\n"} {
		input := "[" + strings.Repeat(`{"a":true}`+separator, 99) + `{"a":true}]`
		for _, size := range []int{1, 13, len(input)} {
			if got, failed := inPieces(s, input, size); len(failed) > 0 || !slices.Equal(got, slices.Repeat([]string{`:{"a":true}`}, 100)) {
				t.Errorf("pieces of %d: got %q and %d failures", size, got, len(failed))
			}
		}
	}
}

func TestAFullEventLosesNoLine(t *testing.T) {
	byLines, bySize := settings(Auto, `^\[`), settings(Auto, `^\[`)
	byLines.Multiline.MaxLines, bySize.Multiline.MaxSize = 2, 5
	for _, s := range []*Settings{byLines, bySize} {
		if got, _ := frameAll(t, s, "[a\nbb\ncc\ndd\nee"); !slices.Equal(got, []string{"[a\nbb", "cc\ndd", "ee"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestJoiner(t *testing.T) {
	j := settings(Auto, `^\[`).Multiline.NewJoiner()
	var got []string
	for _, record := range []string{"", "[a\r\n", "", " b", "[c"} {
		finished, began := j.Add(record)
		got = append(got, fmt.Sprintf("%q %t %t", finished, began, j.Open()))
	}
	got = append(got, j.Flush(), j.Flush())
	want := []string{`"" false false`, `"" true true`, `"" false true`, `"" false true`, `"[a\n\n b" true true`, "[c", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnEventRunsFromItsStartToItsEnd(t *testing.T) {
	s := settings(Text, `^BEGIN`)
	s.Multiline.End = regex.MustCompile(`;$|^$`)
	lines := []string{"a", "b", "BEGIN", "BEGIN c;", "", "d", "BEGIN;", "e", "BEGIN", " f", "", "g"}
	want := []string{"a", "b", "BEGIN\nBEGIN c;", "d", "BEGIN;", "e", "BEGIN\n f", "g"}
	var got []string
	err := s.Read(t.Context(), strings.NewReader(strings.Join(lines, "\n")), nil, func(batch Batch) {
		for _, e := range batch.Events {
			line, _ := e.Line()
			got = append(got, line)
		}
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("a stream gave %q, %v", got, err)
	}
	held := ""
	got = nil
	for _, line := range lines {
		j := s.Multiline.NewJoiner()
		j.Restore(held)
		if finished, _ := j.Add(line); finished != "" {
			got = append(got, finished)
		}
		held = j.Held()
	}
	if got = append(got, held); !slices.Equal(got, want) {
		t.Errorf("a joiner that was restored before each line gave %q", got)
	}
}

func read(input io.Reader) (shown []string, err error) {
	err = settings(Auto, `^\[`).Read(context.Background(), input, nil, collect(&shown, new([]Failure)))
	return shown, err
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestReadUndoesGzipAndUTF16(t *testing.T) {
	const text = "[é\r\n 😀\r\n[b\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, input := range []string{text, little, big, gzipped(little), gzipped(text[:4]) + gzipped(text[4:])} {
		if got, err := read(iotest.OneByteReader(strings.NewReader(input))); err != nil || !slices.Equal(got, []string{"[é\n 😀", "[b"}) {
			t.Errorf("%q: got %q, %v", input, got, err)
		}
	}
	for input, want := range map[string][]string{"": nil, "x": {"x"}} {
		if got, err := read(strings.NewReader(input)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", input, got, err)
		}
	}
	whole := gzipped(text)
	if got, err := read(strings.NewReader(whole[:len(whole)-4])); err == nil || !strings.Contains(err.Error(), "cut short") || len(got) != 2 {
		t.Errorf("a torn gzip gave %q, %v", got, err)
	}
}

func TestALargeFileReadsAsItsBodyDoes(t *testing.T) {
	log := samplelog.New(1).Append(nil, 10_000)
	want, _ := frameAll(t, settings(Auto, `^\[`), string(log))
	if got, err := read(bytes.NewReader(log)); err != nil || len(got) != 10_000 || !slices.Equal(got, want) {
		t.Errorf("got %d events, %v", len(got), err)
	}
}

func TestSilenceEndsAnEventAndAStopLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := settings(Auto, `^\[`)
		s.Multiline.Timeout = time.Second
		r, w := io.Pipe()
		defer w.Close()
		go fmt.Fprint(w, "[ERROR\n\tat a\n\tat b\n[half a li")
		ctx, stop := context.WithTimeout(context.Background(), time.Minute)
		defer stop()
		var got []string
		err := s.Read(ctx, r, nil, func(b Batch) {
			collect(&got, new([]Failure))(b)
			stop()
		})
		if !errors.Is(err, context.Canceled) || !slices.Equal(got, []string{"[ERROR\n\tat a\n\tat b", "[half a li"}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestFramingDoesNotAllocateForEachLine(t *testing.T) {
	s := settings(Auto, `^\[`)
	for _, body := range []string{string(samplelog.New(1).Append(nil, 1000)), strings.Repeat("{\"a\":[1,\"b\\n\"]}\n", 1000)} {
		dst := make([]byte, 0, 2*len(body))
		if n := testing.AllocsPerRun(10, func() { _, _, _ = s.Frame(dst, body, false, math.MaxInt, nil) }); n > 5 {
			t.Errorf("%v allocations for 1,000 events", n)
		}
	}
}

func FuzzFraming(f *testing.F) {
	for i, c := range cases {
		f.Add(c.input, uint8(i), uint8(i))
	}
	var all []*Settings
	for _, decoding := range []Decoding{Auto, JSON, Text} {
		all = append(all, settings(decoding, ""), settings(decoding, `^\[`))
	}
	f.Fuzz(func(t *testing.T, input string, choice, piece uint8) {
		s, size := *all[int(choice)%len(all)], int(piece)+1
		want, fault := frameAll(t, &s, input)
		if got, failed := inPieces(&s, input, size); fault == nil && !slices.Equal(got, want) || (fault != nil) != (len(failed) > 0) {
			t.Fatalf("in pieces %q and %d failures; whole %q, %v", got, len(failed), want, fault)
		}
		s.MaxLineSize = 16
		got, failed := inPieces(&s, input, size)
		for _, failure := range failed {
			got = append(got, show(failure.Event))
		}
		// No escape makes or unmakes a #, except \u0023.
		if kept := strings.Count(strings.Join(got, ""), "#"); kept != strings.Count(input, "#") && !strings.Contains(input, `\u`) {
			t.Fatalf("text was lost or repeated: %q", got)
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	s, log := settings(Auto, `^\[`), string(samplelog.New(1).Append(nil, 1000))
	dst := make([]byte, 0, 2*len(log))
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		_, _, _ = s.Frame(dst, log, false, math.MaxInt, nil)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*strings.Count(log, "\n")), "ns/line")
}

func BenchmarkRead(b *testing.B) {
	s, log := settings(Auto, `^\[`), samplelog.New(1).Append(nil, 50_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if err := s.Read(b.Context(), bytes.NewReader(log), nil, func(Batch) {}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*bytes.Count(log, []byte("\n"))), "ns/line")
}
