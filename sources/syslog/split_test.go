package syslog

import (
	"slices"
	"strings"
	"testing"
)

const testLimit = 20

// splitInPieces feeds a splitter as a connection does, and marks each message that was cut.
func splitInPieces(t *testing.T, stream string, piece int) (messages []string) {
	var s splitter
	emit := func(text string, cut cut) {
		messages = append(messages, text+[...]string{"", "|limit", "|sender"}[cut])
	}
	pending := ""
	for chunk := range slices.Chunk([]byte(stream), piece) {
		pending += string(chunk)
		if pending = pending[s.split(pending, testLimit, false, emit):]; len(pending) > testLimit+len("999999999 \r\n\x00") {
			t.Fatalf("it holds on to %q", pending)
		}
	}
	if used := s.split(pending, testLimit, true, emit); used != len(pending) {
		t.Fatalf("it left %q", pending[used:])
	}
	return messages
}

var long = strings.Repeat("x", testLimit)

var splitCases = map[string][]string{
	"<1>a\n<2>b\r\n\n\r\n<3>c":        {"<1>a", "<2>b", "<3>c"},
	"<1>a\x00<2>b\n\x00":              {"<1>a", "<2>b"},
	"4 <1>a6 <2>b\nc":                 {"<1>a", "<2>b\nc"},
	"5 <1>a\n5 <2>b\n":                {"<1>a", "<2>b"},
	"4 <1>a\n4 <2>b\n":                {"<1>a", "<2>b"},
	"<1>a\n4 <2>b<3>c\n":              {"<1>a", "<2>b", "<3>c"},
	"4 <1>a4 text":                    {"<1>a", "text"},
	"404 not found\n2026-03-05 a\n7":  {"404 not found", "2026-03-05 a", "7"},
	"12345678901 <1>a\n":              {"12345678901 <1>a"},
	"9 <1>a":                          {"<1>a|sender"},
	long + "\r\n" + long + "y\nz\n":   {long, long + "|limit", "z"},
	long + long + "4 <1>a\nz":         {long + "|limit", "z"},
	"43 <1>" + long + long + "4 <1>a": {"<1>" + long[3:] + "|limit", "<1>a"},
	"999999999 <1>" + long + "\nz":    {"<1>" + long[3:] + "|limit"},
	"7 <html> tags\n2 <3 you":         {"7 <html> tags", "2 <3 you"},
}

func TestSplit(t *testing.T) {
	for stream, want := range splitCases {
		for piece := 1; piece <= len(stream); piece++ {
			if got := splitInPieces(t, stream, piece); !slices.Equal(got, want) {
				t.Fatalf("%q in pieces of %d: got %q, want %q", stream, piece, got, want)
			}
		}
	}
}

func TestTextHasNoLengths(t *testing.T) {
	var got []string
	s := splitter{linesOnly: true}
	s.split("9 <1>a\nb\n", testLimit, false, func(text string, _ cut) { got = append(got, text) })
	if !slices.Equal(got, []string{"9 <1>a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzSplit(f *testing.F) {
	for stream := range splitCases {
		f.Add(stream, uint8(2))
	}
	f.Fuzz(func(t *testing.T, stream string, piece uint8) {
		if atOnce, inPieces := splitInPieces(t, stream, len(stream)+1), splitInPieces(t, stream, int(piece)+1); !slices.Equal(atOnce, inPieces) {
			t.Errorf("got %q at once, and %q in pieces", atOnce, inPieces)
		}
	})
}
