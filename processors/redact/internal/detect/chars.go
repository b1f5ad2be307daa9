package detect

import (
	"slices"
	"strings"
)

// class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	hexLetter
	blank
	lineBreak
	quote
	joiner
	dot
	base64Sign
	nonASCII
	colon
	wordBreak
	escapeStart
	emphasis
	vowel

	letter   = lower | upper
	alnum    = letter | digit
	hex      = digit | hexLetter
	space    = blank | lineBreak
	nameChar = alnum | joiner | dot
	base64   = alnum | base64Sign
	// tokenChar is the alphabet of both kinds of base64.
	tokenChar = base64 | joiner
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789", hexLetter: "abcdefABCDEF",
		blank: " \t", lineBreak: "\r\n\x00", quote: "\"'`", joiner: "-_", dot: ".", base64Sign: "+/", colon: ":", emphasis: "!^*",
		vowel:       "aeiouy",
		escapeStart: "\\%&#^[\x1b\xc2",
		wordBreak:   " \t\r\n\x00\"'`,;:=/|()[]{}<>",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := 0x80; b < len(table); b++ {
		table[b] |= nonASCII
	}
	return table
}()

func (c class) has(b byte) bool { return classes[b]&c != 0 }

func (c class) all(text string) bool {
	for i := range len(text) {
		if !c.has(text[i]) {
			return false
		}
	}
	return true
}

func (c class) count(text string) (n int) {
	for i := range len(text) {
		n += int(min(classes[text[i]]&c, 1))
	}
	return n
}

// oneOf is for a few members, where a loop costs less than a call.
func oneOf(b byte, members string) bool {
	for i := range len(members) {
		if members[i] == b {
			return true
		}
	}
	return false
}

func toLower(b byte) byte {
	if upper.has(b) {
		return b | 0x20
	}
	return b
}

// hasPrefixFold ignores the case of ASCII letters in text. The prefix is in lower case.
func hasPrefixFold(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if toLower(text[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && hasPrefixFold(text[len(text)-len(suffix):], suffix)
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// wordSet holds words in lower case.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// has ignores the case of ASCII letters.
func (set wordSet) has(word string) bool {
	var folded [24]byte
	if len(word) > len(folded) {
		return false
	}
	for i := range len(word) {
		folded[i] = toLower(word[i])
	}
	return set[string(folded[:len(word)])]
}
