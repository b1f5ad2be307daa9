package delimited

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IndexOfName returns the position of the column of that very name, or else of the first with the SameName, or -1.
func IndexOfName(columns []string, name string) int {
	return IndexOfNameFunc(columns, func(column string) string { return column }, name)
}

// IndexOfNameFunc is IndexOfName for columns that are more than their names.
func IndexOfNameFunc[T any](columns []T, nameOf func(T) string, name string) int {
	if i := slices.IndexFunc(columns, func(c T) bool { return nameOf(c) == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c T) bool { return SameName(nameOf(c), name) })
}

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
