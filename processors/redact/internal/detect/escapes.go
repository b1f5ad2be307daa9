package detect

import (
	"html"
	"math/bits"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"weir/pipeline/event"
)

// depth says how far a character is escaped: 0 for ", 1 for \", 2 for \\\" and so on. A quote or a
// separator ends a value only if it is no deeper than the one that began it.
type depth = uint8

const (
	maxBackslashDepth depth = 5
	entityDepth       depth = 6
	percentDepth      depth = 7
)

// escapes decodes backslash, percent and HTML escapes and removes colour codes, so that no rule
// needs to know them. It maps positions back to the raw text.
type escapes struct {
	decoded bool
	text    []byte
	depths  []depth
	edits   []edit
}

// edit says that the raw text up to rawEnd became the decoded text up to end.
type edit struct{ start, end, rawEnd int }

// escape is one escape of the raw text. A colour code stands for nothing.
type escape struct {
	size  int
	text  string
	depth depth
}

func (e *escapes) reset() { e.decoded, e.edits = false, e.edits[:0] }

func (e *escapes) depth(i int) depth {
	if e.decoded && i < len(e.depths) {
		return e.depths[i]
	}
	return 0
}

// escapeNear reports whether an escape starts at i or in the two bytes before it.
func escapeNear(raw string, i int) bool {
	for start := max(i-2, 0); start <= i; start++ {
		if escapeAt(raw[start:]).size > 0 {
			return true
		}
	}
	return false
}

// decode returns text that is valid until the next call.
func (e *escapes) decode(raw string) string {
	e.decoded, e.text, e.depths = true, e.text[:0], e.depths[:0]
	done := 0
	put := func(text string, d depth) {
		e.text, e.depths = append(e.text, text...), append(e.depths, make([]depth, len(text))...)
		for i := len(e.text) - len(text); d > 0 && i < len(e.text); i++ {
			e.depths[i] = d
		}
	}
	for i := 0; i < len(raw); i++ {
		if !escapeStart.has(raw[i]) {
			continue
		}
		if found := escapeAt(raw[i:]); found.size > 0 {
			put(raw[done:i], 0)
			put(found.text, found.depth)
			done = i + found.size
			e.edits = append(e.edits, edit{len(e.text) - len(found.text), len(e.text), done})
			i = done - 1
		}
	}
	put(raw[done:], 0)
	return event.Freeze(e.text)
}

// rawStart leaves out a colour code at i.
func (e *escapes) rawStart(i int) int {
	return e.raw(i, sort.Search(len(e.edits), func(n int) bool { return e.edits[n].end > i }))
}

// rawEnd leaves out a colour code at i.
func (e *escapes) rawEnd(i int) int {
	return e.raw(i, sort.Search(len(e.edits), func(n int) bool { return e.edits[n].start >= i }))
}

func (e *escapes) raw(i, editsBefore int) int {
	if editsBefore == 0 {
		return i
	}
	last := e.edits[editsBefore-1]
	return last.rawEnd + max(i-last.end, 0)
}

// position is the inverse of rawStart.
func (e *escapes) position(raw int) int {
	n := sort.Search(len(e.edits), func(n int) bool { return e.edits[n].rawEnd > raw })
	if n == 0 {
		return raw
	}
	return e.edits[n-1].end + raw - e.edits[n-1].rawEnd
}

func escapeAt(raw string) escape {
	switch raw[0] {
	case '\\':
		return backslashEscape(raw)
	case '%':
		return percentEscape(raw)
	case '&':
		if found := ampersand(raw, 1); found.size > 1 {
			return found
		}
	case 0x1b:
		return colourCode(raw, 1)
	case '^': // as a pager spells it
		if strings.HasPrefix(raw, "^[") {
			return colourCode(raw, len("^["))
		}
	case '[': // a colour code that has lost its escape character, and is not a duration
		found := colourCode(raw, 0)
		if after := strings.TrimPrefix(raw[found.size:], "s"); found.size > len("[m") && raw[found.size-1] == 'm' && !strings.HasPrefix(after, "]") {
			return found
		}
	case '#':
		if strings.HasPrefix(raw, "#033") { // as syslog spells control characters
			return colourCode(raw, len("#033"))
		} else if len(raw) >= len("#012") && raw[1:3] == "01" && oneOf(raw[3], "125") {
			return escape{len("#012"), string(rune(0o10 + raw[3] - '0')), 1}
		}
	case 0xc2:
		if strings.HasPrefix(raw, "\u00a0") {
			return escape{len("\u00a0"), " ", 0}
		}
	}
	return escape{}
}

// colourCode reads what follows an escape character of that size.
func colourCode(raw string, size int) escape {
	if !strings.HasPrefix(raw[size:], "[") {
		return escape{}
	}
	if rest := strings.TrimLeft(raw[size+1:], "0123456789;:?"); rest != "" && letter.has(rest[0]) {
		return escape{size: len(raw) - len(rest) + 1}
	}
	return escape{}
}

// backslashEscape takes a whole run of backslashes, so that no span can split a pair.
func backslashEscape(raw string) escape {
	rest := strings.TrimLeft(raw, `\`)
	n := len(raw) - len(rest)
	for _, spelling := range [...]string{"u001b", "x1b", "033", "e"} {
		if hasPrefixFold(rest, spelling) {
			if colour := colourCode(raw, n+len(spelling)); colour.size > 0 {
				return colour
			}
		}
	}
	switch {
	case rest == "":
	case quote.has(rest[0]):
		// Each level of quoting doubles the backslashes and adds one. Any more are text.
		level := bits.TrailingZeros(^uint(n))
		if own := 1<<level - 1; own < n {
			return escape{n - own, `\`, 1}
		}
		return escape{n + 1, rest[:1], min(depth(level), maxBackslashDepth)}
	case oneOf(rest[0], "nrt"):
		i := strings.IndexByte("nrt", rest[0])
		return escape{n + 1, "\n\r\t"[i : i+1], 1}
	case rest[0] == '/' || n%2 == 1 && oneOf(rest[0], "bf"):
		return escape{n + 1, rest[:1], 0}
	case rest[0] == 'u' && len(rest) >= 5 && hex.all(rest[1:5]):
		r, _ := strconv.ParseUint(rest[1:5], 16, 16)
		if r == '&' {
			return ampersand(raw, n+5)
		}
		return character(n+5, rune(r))
	case rest[0] == 'x' && len(rest) >= 3 && hex.all(rest[1:3]):
		r, _ := strconv.ParseUint(rest[1:3], 16, 8)
		return character(n+3, rune(r))
	}
	if n > 1 {
		return escape{n, `\`, 1}
	}
	return escape{}
}

// character gives a depth only to quotes: encoders escape signs such as = that mean nothing to them.
func character(size int, r rune) escape {
	if r < utf8.RuneSelf && quote.has(byte(r)) {
		return escape{size, string(r), entityDepth}
	}
	return escape{size, string(r), 0}
}

// percentEscape leaves letters and digits alone: no encoder escapes them, so that % is text.
func percentEscape(raw string) escape {
	size, d := 1, percentDepth
	for d < percentDepth+2 && len(raw) >= size+4 && raw[size:size+2] == "25" && hex.all(raw[size+2:size+4]) {
		size, d = size+2, d+1
	}
	if len(raw) < size+2 || !hex.all(raw[size:size+2]) {
		return escape{}
	}
	if b, _ := strconv.ParseUint(raw[size:size+2], 16, 8); !alnum.has(byte(b)) {
		return escape{size + 2, string([]byte{byte(b)}), d}
	}
	return escape{}
}

// ampersand reads an & that is spelled in size bytes, with the HTML entity that it may begin.
func ampersand(raw string, size int) escape {
	if strings.HasPrefix(raw[size:], "amp;") {
		size += len("amp;")
	}
	name, _, found := strings.Cut(raw[size:min(len(raw), size+len("#x0040;"))], ";")
	if found && len(name) >= 2 && alnum.all(name[1:]) {
		if text := html.UnescapeString("&" + name + ";"); len(text) == 1 {
			return character(size+len(name)+1, rune(text[0]))
		}
	}
	return escape{size, "&", 0}
}
