package event

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits that a Decoder applies unless told otherwise.
const (
	DefaultMaxDepth  = 128
	DefaultMaxFields = 65536
)

// SyntaxError is JSON that is malformed or past a limit.
type SyntaxError struct {
	// Offset is the byte at which decoding stopped.
	Offset  int
	Message string
	// Limit is set when the JSON is too deep or has too many fields.
	Limit bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Message, e.Offset) }

// Decoder reads JSON into Values. Strings without escapes point into the
// input. Integers that fit become KindInt and other numbers KindNumber, so no
// digit changes. The zero Decoder is ready; it is for one goroutine.
type Decoder struct {
	// MaxDepth bounds nesting. MaxFields bounds the fields and array items in
	// one value, at all depths together.
	MaxDepth, MaxFields int

	arena           *Arena // nil while only checking
	text            string
	budget, deepest int
	err             *SyntaxError
	specials        specials
	// irregular is the last offset of what AppendJSON would write in another way.
	irregular int
}

// ParseJSON decodes text that holds exactly one JSON value.
func ParseJSON(text string) (Value, error) { return new(Decoder).Decode(new(Arena), text) }

// Decode reads text that holds exactly one value.
func (d *Decoder) Decode(arena *Arena, text string) (Value, error) {
	v, end, err := d.Next(arena, text, 0)
	if err != nil {
		return Value{}, err
	}
	if end = SkipSpace(text, end); end < len(text) {
		return Value{}, &SyntaxError{Offset: end, Message: "more text after the JSON value"}
	}
	return v, nil
}

// Next reads the value at or after text[start], and returns the offset past it.
// With a nil arena it checks the value without building it. An error is a *SyntaxError.
func (d *Decoder) Next(arena *Arena, text string, start int) (Value, int, error) {
	d.specials.size = 0
	return d.NextInSame(arena, text, start)
}

// NextInSame is Next for a Decoder that reads only this one text, and so need not scan any of it twice.
func (d *Decoder) NextInSame(arena *Arena, text string, start int) (Value, int, error) {
	d.arena, d.text, d.irregular = arena, text, -1
	d.budget, d.deepest = cmp.Or(d.MaxFields, DefaultMaxFields), cmp.Or(d.MaxDepth, DefaultMaxDepth)
	v, end := d.value(SkipSpace(text, start), 0)
	d.arena, d.text = nil, ""
	if end < 0 {
		return Value{}, start, d.err
	}
	return v, end, nil
}

// SkipSpace returns the first offset from i that is not JSON white space.
func SkipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

// The methods below return a negative offset on failure, with the cause in d.err.

func (d *Decoder) expected(i int, what string) int {
	found := "the end"
	if i < len(d.text) {
		r, _ := utf8.DecodeRuneInString(d.text[i:])
		found = strconv.QuoteRune(r)
	}
	d.err = &SyntaxError{Offset: i, Message: "expected " + what + ", found " + found}
	return -1
}

func (d *Decoder) exceeded(i int, format string, limit int) int {
	d.err = &SyntaxError{Offset: i, Message: fmt.Sprintf(format, limit), Limit: true}
	return -1
}

func (d *Decoder) tooMany(i int) int {
	return d.exceeded(i, "JSON has more than %d fields and items", cmp.Or(d.MaxFields, DefaultMaxFields))
}

func isAt(text string, i int, c byte) bool { return uint(i) < uint(len(text)) && text[i] == c }

func (d *Decoder) value(i, depth int) (Value, int) {
	rest := d.text[i:]
	switch {
	case rest == "":
	case rest[0] == '"':
		return d.string(i + 1)
	case rest[0] == '{' || rest[0] == '[':
		if depth == d.deepest {
			return Value{}, d.exceeded(i, "JSON is nested more than %d deep", d.deepest)
		}
		if rest[0] == '{' {
			return d.object(i, depth)
		}
		return d.array(d.space(i+1), depth)
	case rest[0] == '-' || isDigit(rest[0]):
		if v, n := scanNumber(rest); n > 0 {
			return v, i + n
		}
	case strings.HasPrefix(rest, "true"):
		return Bool(true), i + 4
	case strings.HasPrefix(rest, "false"):
		return Bool(false), i + 5
	case strings.HasPrefix(rest, "null"):
		return Value{}, i + 4
	}
	return Value{}, d.expected(i, "a JSON value")
}

// space skips white space.
func (d *Decoder) space(i int) int {
	if i < len(d.text) && d.text[i] <= ' ' {
		d.irregular = i
		return SkipSpace(d.text, i)
	}
	return i
}

// object reads from its opening brace.
func (d *Decoder) object(start, depth int) (Value, int) {
	text, i := d.text, d.space(start+1)
	if isAt(text, i, '}') {
		return Object(nil), i + 1
	}
	var fields []Field
	if d.arena != nil {
		fields = d.arena.level(depth).fields.open()
	}
	for {
		// Most names and values are plain strings with no space around them, which need no call.
		// One load finds the quotes of both, since each field has to wait for the one before.
		var name string
		from, quotes := i+1, d.specials.near(i+1)
		if end := from + bits.TrailingZeros64(quotes); quotes != 0 && isAt(text, i, '"') && isAt(text, end, '"') && isAt(text, end+1, ':') {
			name, i = text[from:end], end+2
		} else if name, i = d.name(i); i < 0 {
			return Value{}, i
		} else {
			quotes = 0
		}
		quotes &= quotes - 1 // the name's closing quote
		quotes &= quotes - 1 // the value's opening quote
		var value Value
		if d.budget--; d.budget < 0 {
			return Value{}, d.tooMany(i)
		} else if !isAt(text, i, '"') {
			value, i = d.value(d.space(i), depth+1)
		} else if end := from + bits.TrailingZeros64(quotes); quotes != 0 && isAt(text, end, '"') {
			value, i = String(text[i+1:end]), end+1
		} else {
			value, i = d.string(i + 1)
		}
		if len(fields) < cap(fields) {
			fields = append(fields, Field{name, value})
		} else if d.arena != nil {
			fields = append(d.arena.levels[depth].fields.grow(fields, fieldsInSlab), Field{name, value})
		}
		if !isAt(text, i, ',') {
			if i < 0 {
				return Value{}, i
			} else if i = d.space(i); !isAt(text, i, ',') {
				break
			}
		}
		i++
	}
	if !isAt(text, i, '}') {
		return Value{}, d.expected(i, "',' or '}'")
	}
	if d.arena == nil {
		return Object(nil), i + 1
	}
	if d.arena.levels[depth].fields.keep(len(fields)); d.irregular < start {
		return verbatimObject(fields, text[start:i]), i + 1
	}
	return Object(fields), i + 1
}

// name reads up to and including the colon.
func (d *Decoder) name(i int) (string, int) {
	if i = d.space(i); !isAt(d.text, i, '"') {
		return "", d.expected(i, "a field name in double quotes")
	}
	name, i := d.string(i + 1)
	if i < 0 {
		return "", i
	}
	if i = d.space(i); !isAt(d.text, i, ':') {
		return "", d.expected(i, "':'")
	}
	return name.Str(), i + 1
}

func (d *Decoder) array(i, depth int) (Value, int) {
	if isAt(d.text, i, ']') {
		return Array(nil), i + 1
	}
	var items []Value
	if d.arena != nil {
		items = d.arena.level(depth).items.open()
	}
	for {
		var item Value
		if d.budget--; d.budget < 0 {
			return Value{}, d.tooMany(i)
		} else if item, i = d.value(d.space(i), depth+1); i < 0 {
			return Value{}, i
		}
		if len(items) < cap(items) {
			items = append(items, item)
		} else if d.arena != nil {
			items = append(d.arena.levels[depth].items.grow(items, valuesInSlab), item)
		}
		if i = d.space(i); !isAt(d.text, i, ',') {
			break
		}
		i++
	}
	if !isAt(d.text, i, ']') {
		return Value{}, d.expected(i, "',' or ']'")
	}
	if d.arena != nil {
		d.arena.levels[depth].items.keep(len(items))
	}
	return Array(items), i + 1
}

// string reads from just after an opening quote.
func (d *Decoder) string(start int) (Value, int) {
	text, escaped := d.text, false
	for i := start; ; {
		switch i = d.specials.next(text, i); {
		case i == len(text) || text[i] < ' ':
			return Value{}, d.expected(i, "a closing quote")
		case text[i] == '"':
			if escaped && d.arena != nil {
				return String(unescape(d.arena.Bytes(i-start), text[start:i])), i + 1
			}
			return String(text[start:i]), i + 1
		case text[i] == '\\':
			_, width := escapeAt(text[i:])
			if width == 0 {
				return Value{}, d.expected(i+1, "a JSON escape")
			}
			if c := text[i+1]; c == 'u' || c == '/' || c == 'b' || c == 'f' {
				d.irregular = i
			}
			i, escaped = i+width, true
		default:
			wide := i
			if i = endOfWide(text, i); d.arena != nil && !utf8.ValidString(text[wide:i]) {
				d.irregular = wide
			}
		}
	}
}

// escapeAt decodes the escape that s starts with. Its width is 0 if it is invalid.
func escapeAt(s string) (rune, int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	if s[1] == 'u' && len(s) >= 6 {
		if code, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(code), 6
		}
	}
	return 0, 0
}

func unescape(dst []byte, s string) string {
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return Freeze(append(dst, s...))
		}
		dst = append(dst, s[:i]...)
		r, width := escapeAt(s[i:])
		s = s[i+width:]
		if utf16.IsSurrogate(r) {
			low, width := escapeAt(s)
			pair := utf16.DecodeRune(r, low)
			if pair == utf8.RuneError {
				dst = appendSurrogate(dst, r)
				continue
			}
			r, s = pair, s[width:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}
