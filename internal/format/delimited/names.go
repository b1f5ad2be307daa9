package delimited

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// SameName reports whether two column names differ only in letter case and in how their words
// are joined, as duration_ms, durationMs and "Duration (ms)" do.
func SameName(a, b string) bool {
	for matched := false; ; matched = true {
		var x, y rune
		x, a = nextLetter(a)
		y, b = nextLetter(b)
		if x != y || x == 0 {
			return x == y && matched
		}
	}
}

// nextLetter returns the next character that is no part of a word boundary, in lower case, or 0 at the end.
func nextLetter(s string) (_ rune, rest string) {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if s = s[size:]; unicode.IsLetter(r) || !unicode.IsSpace(r) && !strings.ContainsRune("_-.()[]（）", r) {
			return unicode.ToLower(r), s
		}
	}
	return 0, ""
}
