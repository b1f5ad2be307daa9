package parse

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"weir/pipeline/event"
)

// pairReader reads `key=value key="quoted value" flag`. Values are text that
// points into the input, except that a key on its own is true.
type pairReader struct {
	pairs
	// separator is empty for any white space.
	separator, keySeparator string
	// closers gives the closing quote for each opening one.
	closers [256]byte
	// mayEndValue and mayEndKey mark the bytes at which a scan must look closer.
	mayEndValue, mayEndKey [256]bool
	// strict is logfmt's rule that a key has no quotes and no space before its `=`.
	strict bool
	// simple is set if white space parts the pairs, and one visible character a key from its value.
	// One scan then finds the end of most keys and values.
	simple     bool
	errNoPairs error

	text string
	// unclosed holds the opening quotes that nothing in the rest of the text closes.
	unclosed string
}

func newPairReader(c *Config) *pairReader {
	r := &pairReader{
		pairs: pairs{repeated: c.RepeatedKeys}, separator: c.Separator, keySeparator: c.KeySeparator, strict: c.Format == formatLogfmt,
		errNoPairs: fmt.Errorf("the text has no key%svalue pair", c.KeySeparator),
	}
	if r.separator == " " {
		r.separator = ""
	}
	r.simple = r.separator == "" && len(r.keySeparator) == 1 && r.keySeparator[0] > ' ' && r.keySeparator != `"`
	quotes := c.Quotes
	if quotes == nil {
		quotes = []string{`"`, "'"}
	}
	for _, quote := range quotes {
		r.closers[quote[0]] = quote[len(quote)-1]
	}
	for c := range r.mayEndValue {
		r.mayEndValue[c] = c <= ' ' || r.separator != "" && r.separator[0] == byte(c)
		r.mayEndKey[c] = r.mayEndValue[c] || c == '"' || r.keySeparator[0] == byte(c)
	}
	return r
}

// skipTo returns the first offset from i of a marked byte, or the end.
func skipTo(marked *[256]bool, text string, i int) int {
	for i < len(text) && !marked[text[i]] {
		i++
	}
	return i
}

// endOfWord returns the first offset from i of white space or a control character, or the end.
func endOfWord(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		if low := (word - ones*'!') &^ word & highs; low != 0 {
			return i + bits.TrailingZeros64(low)/8
		}
	}
	for i < len(text) && text[i] > ' ' {
		i++
	}
	return i
}

// read returns an object whose fields the next call overwrites.
func (r *pairReader) read(arena *event.Arena, text string) (event.Value, error) {
	r.text, r.unclosed = text, ""
	r.fields = r.fields[:0]
	paired := false
	for i := r.nextPair(0); i < len(text); i = r.nextPair(i) {
		var err error
		end := skipTo(&r.mayEndKey, text, i)
		key, value := text[i:end], event.Bool(true)
		hasValue := r.simple && key != "" && end+1 < len(text) && text[end] == r.keySeparator[0]
		if !hasValue {
			if key, end, err = r.key(arena, i); err != nil {
				return event.Value{}, err
			}
		}
		if i = end; hasValue && text[i+1] > ' ' && r.closers[text[i+1]] == 0 {
			i = endOfWord(text, i+1)
			value, paired = event.String(text[end+1:i]), true
		} else if hasValue || strings.HasPrefix(text[i:], r.keySeparator) {
			if value, i, err = r.value(arena, i); err != nil {
				return event.Value{}, err
			}
			paired = true
		}
		if err := r.add(key, value); err != nil {
			return event.Value{}, err
		}
	}
	if !paired {
		return event.Value{}, r.errNoPairs
	}
	return r.objectIn(arena, r.fields[:0]), nil
}

// release keeps the reader from pinning a batch.
func (r *pairReader) release() { r.text, r.fields = "", nil }

func (r *pairReader) nextPair(i int) int {
	for i < len(r.text) {
		switch {
		case r.separator != "" && r.endsPair(i):
			i += len(r.separator)
		case r.text[i] <= ' ':
			i++
		default:
			return i
		}
	}
	return i
}

func (r *pairReader) endsPair(i int) bool {
	if i == len(r.text) {
		return true
	}
	if r.separator == "" {
		return r.text[i] <= ' '
	}
	return r.text[i] == r.separator[0] && strings.HasPrefix(r.text[i:], r.separator)
}

func (r *pairReader) endsKey(i int) bool {
	return r.endsPair(i) || r.text[i] == r.keySeparator[0] && strings.HasPrefix(r.text[i:], r.keySeparator)
}

// skipPadding stops at a separator, even one that is white space.
func (r *pairReader) skipPadding(i int) int {
	for !r.endsPair(i) && r.text[i] <= ' ' {
		i++
	}
	return i
}

// key also returns the offset of the key's separator or, if it has no value, of its end.
func (r *pairReader) key(arena *event.Arena, start int) (key string, end int, err error) {
	text := r.text
	if text[start] == '"' && r.closers['"'] != 0 && !r.strict {
		key, end, err = r.doubleQuoted(arena, start)
	} else {
		for end = skipTo(&r.mayEndKey, text, start); !r.endsKey(end) && (text[end] != '"' || r.closers['"'] == 0); {
			end = skipTo(&r.mayEndKey, text, end+1)
		}
		if key = trimEnd(text[start:end]); key == "" || !r.endsKey(end) {
			return "", 0, fmt.Errorf("expected a key at byte %d, found %q", end, text[end])
		}
	}
	if !r.strict && !strings.HasPrefix(text[end:], r.keySeparator) {
		if next := len(text) - len(strings.TrimLeft(text[end:], " ")); strings.HasPrefix(text[next:], r.keySeparator) {
			end = next
		}
	}
	return key, end, err
}

// value reads from the key's separator. It lets an unquoted value hold that separator and quotes, as URLs and base64 do.
func (r *pairReader) value(arena *event.Arena, at int) (_ event.Value, end int, err error) {
	text, start := r.text, r.skipPadding(at+len(r.keySeparator))
	if text[at-1] == ' ' && r.separator == "" { // as in `a = 1`
		start = r.nextPair(start)
	}
	if start < len(text) && r.closers[text[start]] != 0 {
		if text[start] == '"' {
			value, end, err := r.doubleQuoted(arena, start)
			return event.String(value), end, err
		}
		if end, ok := r.closingQuote(start); ok {
			return event.String(r.unquoted(arena, start, end)), end + 1, nil
		}
	}
	for end = skipTo(&r.mayEndValue, text, start); !r.endsPair(end); {
		end = skipTo(&r.mayEndValue, text, end+1)
	}
	return event.String(trimEnd(text[start:end])), end, nil
}

func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func (r *pairReader) doubleQuoted(arena *event.Arena, start int) (string, int, error) {
	for end := start + 1; ; end++ {
		n := strings.IndexByte(r.text[end:], '"')
		if n < 0 {
			return "", 0, fmt.Errorf("the quote at byte %d is never closed", start)
		}
		end += n
		if r.text[end-1] != '\\' || (end-len(strings.TrimRight(r.text[:end], `\`)))%2 == 0 {
			return r.unquoted(arena, start, end), end + 1, nil
		}
	}
}

// closingQuote is for any quote but the double one. An apostrophe or a bracket is
// often only text, so it closes a value only at the end of a pair.
func (r *pairReader) closingQuote(start int) (int, bool) {
	opener := r.text[start]
	if strings.IndexByte(r.unclosed, opener) >= 0 {
		return 0, false
	}
	for end := start + 1; end < len(r.text); end++ {
		if c := r.text[end]; c == '\\' {
			end++
		} else if c == r.closers[opener] && r.endsPair(r.skipPadding(end+1)) {
			return end, true
		}
	}
	r.unclosed += r.text[start : start+1]
	return 0, false
}

// unquoted returns what stands between the quotes at two offsets.
func (r *pairReader) unquoted(arena *event.Arena, start, end int) string {
	inside := r.text[start+1 : end]
	if strings.IndexByte(inside, '\\') < 0 {
		return inside
	}
	return unescape(arena.Bytes(len(inside)), inside, r.text[end])
}
