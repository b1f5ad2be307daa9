package logpattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The placeholders.
const (
	valuePlaceholder = "<#>"
	wordPlaceholder  = "<*>"
	restPlaceholder  = "<...>"
)

// lineBreak is the token for further lines, which only restPlaceholder matches.
const lineBreak = "\n"

const longestWord = 100

// Classes of byte. A word's class is the union of its bytes'.
const (
	classLetter = 1 << iota
	classDigit
	classWide
	classSpace
	classMark
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c == ' ' || c == '\t' || c == '\r' || c == 0:
			table[c] = classSpace
		case strings.IndexByte("=,:;|()[]{}\"'\n", byte(c)) >= 0:
			table[c] = classMark
		case c >= '0' && c <= '9' || c < ' ' || c == 0x7f:
			table[c] = classDigit
		case c >= utf8.RuneSelf:
			table[c] = classWide
		default:
			table[c] = classLetter
		}
	}
	return table
}()

func isMark(token string) bool { return classes[token[0]] == classMark }

// embedsPlaceholder is true of a longer word with a placeholder in it, such as id<#>.
func embedsPlaceholder(token string) bool {
	return len(token) > len(wordPlaceholder) && (strings.Contains(token, wordPlaceholder) || strings.Contains(token, valuePlaceholder))
}

// scanner splits text into tokens: words, punctuation marks and valuePlaceholder.
type scanner struct {
	text string
	at   int
	// template makes wordPlaceholder and restPlaceholder tokens. In a message they are values,
	// so that log text never becomes a placeholder.
	template bool
	// afterStatus makes the rest of an access log's line one value.
	afterStatus bool
}

// next returns the next token, or "" at the end.
func (s *scanner) next() string {
	text := s.text
	for s.at < len(text) && classes[text[s.at]] == classSpace {
		s.at++
	}
	start := s.at
	switch {
	case start == len(text):
		return ""
	case text[start] == '\n':
		if s.at = len(text); strings.TrimLeft(text[start:], " \t\r\n\x00") == "" {
			return ""
		}
		return lineBreak
	case s.afterStatus:
		line, _, _ := strings.Cut(text[start:], "\n")
		if s.template {
			line = strings.TrimSuffix(line, " "+restPlaceholder)
		}
		s.at, s.afterStatus = start+len(line), false
		return valuePlaceholder
	case classes[text[start]] == classMark:
		s.at++
		return text[start:s.at]
	}
	end, isValue := s.word(start)
	if s.at = end; !isValue {
		s.afterStatus = end-start > len(`" 200`) && text[end-len(`" 200`)] == '"'
		return text[start:end]
	}
	for isValue {
		s.at = end
		for end < len(text) && (classes[text[end]] == classSpace || text[end] == ',' || text[end] == ':') {
			end++
		}
		end, isValue = s.word(end)
	}
	return valuePlaceholder
}

// word returns the end of the word at start, and whether it is a value.
func (s *scanner) word(start int) (end int, isValue bool) {
	text, class := s.text, uint8(0)
	for end = start; end < len(text) && classes[text[end]] < classSpace; end++ {
		class |= classes[text[end]]
	}
	switch word := text[start:end]; {
	case class&classDigit != 0:
		// An access log's `HTTP/1.1" 404` is one word, so each status is its own pattern.
		if status := end + len(`" 404`); strings.HasPrefix(word, "HTTP/") && status <= len(text) && isStatus(word, text[end:status]) {
			return status, false
		}
		return end, true
	case len(word) > longestWord:
		return end, true
	case class&classWide != 0:
		return end, strings.ContainsFunc(word, func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) })
	case len(word) == 3 || len(word) == len(restPlaceholder):
		return end, s.isNamedValue(word)
	default:
		return end, false
	}
}

func isStatus(protocol, after string) bool {
	return len(protocol) <= len("HTTP/1.1") && strings.Trim(protocol[len("HTTP/"):], "0123.") == "" &&
		after[:2] == `" ` && strings.Trim(after[2:], "0123456789") == ""
}

func (s *scanner) isNamedValue(word string) bool {
	switch word {
	case wordPlaceholder, restPlaceholder:
		return !s.template
	case valuePlaceholder:
		return true
	default:
		return len(word) == 3 && (isMonth(word, 0) || isWeekday(word))
	}
}
