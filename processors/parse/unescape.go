package parse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"weir/pipeline/event"
)

// unescape reads Go's escapes and JSON's, as loggers write both. A backslash that starts
// neither shows that the writer escapes at most its quotes, so C:\Users\new keeps its \n.
func unescape(dst []byte, text string, quote byte) string {
	for s := text; ; {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return event.Freeze(append(dst, s...))
		}
		dst, s = append(dst, s[:i]...), s[i:]
		switch r, multibyte, rest, err := strconv.UnquoteChar(s, '"'); {
		case err == nil && multibyte:
			dst, s = utf8.AppendRune(dst, r), rest
		case err == nil:
			dst, s = append(dst, byte(r)), rest
		case len(s) > 1 && (s[1] == '/' || s[1] == quote):
			dst, s = append(dst, s[1]), s[2:]
		default:
			if r, ok := surrogatePair(s); ok {
				dst, s = utf8.AppendRune(dst, r), s[pairWidth:]
			} else if len(s) >= pairWidth/2 && strings.EqualFold(s[:3], `\ud`) && strings.Trim(s[3:6], "0123456789abcdefABCDEF") == "" {
				dst, s = append(dst, '\\'), s[1:] // half of a pair, which a cut has left
			} else {
				return strings.ReplaceAll(text, `\`+string(quote), string(quote))
			}
		}
	}
}

const pairWidth = len(`\ud83d\ude00`)

func surrogatePair(s string) (rune, bool) {
	if len(s) < pairWidth || s[:2] != `\u` || s[6:8] != `\u` {
		return 0, false
	}
	units, err := strconv.ParseUint(s[2:6]+s[8:12], 16, 32)
	r := utf16.DecodeRune(rune(units>>16), rune(units&0xffff))
	return r, err == nil && r != utf8.RuneError
}
