package logpattern

import (
	"regexp"
	"strconv"
	"strings"
)

// textPattern is a text with placeholders. Unlike in a Template, its other values are literal.
type textPattern []piece

// piece is a literal text, without its spaces, and the placeholder after it, if any.
type piece struct {
	literal, placeholder string
	least, greatest      float64
}

var placeholders = regexp.MustCompile(`<(?:#|\*|\.\.\.|(\d+(?:\.\d+)?)\.\.(\d+(?:\.\d+)?))>`)

func parseText(text string) (p textPattern) {
	squeeze := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\x00", "").Replace
	done := 0
	for _, m := range placeholders.FindAllStringSubmatchIndex(text, -1) {
		next := piece{literal: squeeze(text[done:m[0]]), placeholder: text[m[0]:m[1]]}
		if m[2] >= 0 {
			next.least, _ = strconv.ParseFloat(text[m[2]:m[3]], 64)
			next.greatest, _ = strconv.ParseFloat(text[m[4]:m[5]], 64)
		}
		p, done = append(p, next), m[1]
	}
	return append(p, piece{literal: squeeze(text[done:])})
}

func (p textPattern) fits(text string) bool { return p.match(text, 0) == len(text) }

func (p textPattern) isWithin(text string) bool {
	for i := skipSpace(text, 0); i < len(text) && (len(p) > 1 || p[0].literal != ""); i = skipSpace(text, i) {
		if p.match(text, i) >= 0 {
			return true
		}
		i, _ = lex(text, i)
	}
	return false
}

// match returns where the pattern ends if it starts at i, or -1.
func (p textPattern) match(text string, i int) int { return p.matchOnce(text, i, map[attempt]bool{}) }

// attempt is a start for so many last pieces of a pattern. Trying each once keeps the work polynomial.
type attempt struct{ pieces, start int }

func (p textPattern) matchOnce(text string, i int, tried map[attempt]bool) int {
	for n, next := range p {
		for j := range len(next.literal) {
			if i = skipSpace(text, i); at(text, i) != next.literal[j] {
				return -1
			}
			i++
		}
		if i = skipSpace(text, i); next.placeholder != "" {
			// It stands for as much of a name as it can, or else for one word.
			if next.placeholder == wordPlaceholder && i < len(text) {
				rest := p[n+1:]
				word, _ := lex(text, i)
				for j, end := endOfNameAt(text, i), true; j > word; j, end = j-1, false {
					if a := (attempt{len(rest), j}); (end || byteClasses[text[j]] == byteMark && text[j] == at(rest[0].literal, 0)) && !tried[a] {
						if last := rest.matchOnce(text, j, tried); last >= 0 {
							return last
						}
						tried[a] = true
					}
				}
			}
			if i = next.matchPlaceholder(text, i); i < 0 {
				return -1
			}
		}
	}
	return i
}

// endOfNameAt returns the end of the name that starts or goes on at i, or else of the lexeme there.
func endOfNameAt(text string, i int) (end int) {
	for end <= i {
		end = skipSpace(text, end)
		next, k := lex(text, end)
		end = max(next, nameEnd(text, end, next, k))
	}
	return end
}

func (p piece) matchPlaceholder(text string, i int) int {
	switch {
	case p.placeholder == restPlaceholder:
		return len(text)
	case i == len(text):
		return -1
	case strings.HasPrefix(text[i:], p.placeholder): // the log itself says so
		return i + len(p.placeholder)
	}
	end, k := lex(text, i)
	switch p.placeholder {
	case wordPlaceholder:
		if k != kindMark {
			return end
		}
	case valuePlaceholder:
		if start := len(strings.TrimRight(text[:max(i-1, 0)], "0123456789")); at(text, i-1) == '.' && start < i-1 && isAddress(text, start) {
			end, _ = lexDotted(text, start)
			return end
		}
		if k >= kindTime && (!isDigit(at(text, i-1)) || startsLexeme(text, i)) {
			return end
		}
	default:
		x := lexeme{text: text[i:end], kind: k}
		if value, _, ok := x.number(); ok && p.least <= value && value <= p.greatest {
			return end
		}
	}
	return -1
}

// startsLexeme is false in the middle of an identifier, as after the 6 of 6a03f1.
func startsLexeme(text string, i int) bool {
	end := 0
	for end < i {
		end, _ = lex(text, skipSpace(text, end))
	}
	return end == i
}
