package event

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// AppendJSON appends v as JSON. Invalid UTF-8 becomes U+FFFD, bytes become
// base64, timestamps RFC 3339, and NaN and the infinities their names as strings.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind() {
	case KindString:
		return AppendJSONString(dst, v.Str())
	case KindObject:
		return appendObject(dst, v)
	case KindArray:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.AppendJSON(dst)
		}
		return append(dst, ']')
	case KindInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case KindNumber:
		return append(dst, v.Str()...)
	case KindFloat:
		return appendFloat(dst, v.Float())
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindBytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(v.Str())), '"')
	case KindTime:
		return append(v.Time().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	default:
		return append(dst, "null"...)
	}
}

func appendObject(dst []byte, v Value) []byte {
	fields := v.Fields()
	text, covered := v.verbatim()
	switch start := len(dst); {
	case len(fields) == 0:
		return append(dst, "{}"...)
	case covered > 0 && !checksVerbatim:
		return append(appendFields(append(dst, text...), ',', fields[covered:]), '}')
	default:
		if dst = appendFields(dst, '{', fields); checksVerbatim && !strings.HasPrefix(Freeze(dst[start:]), text) {
			panic("event: fields were changed after they became a Value")
		}
		return append(dst, '}')
	}
}

func appendFields(dst []byte, separator byte, fields []Field) []byte {
	start := len(dst)
	for len(fields) > 0 {
		copied, size, named := copyPlainFields(dst[len(dst):cap(dst)], fields)
		if dst = dst[:len(dst)+size]; copied == len(fields) {
			break
		}
		if !named {
			dst = append(AppendJSONString(append(dst, ','), fields[copied].Name), ':')
		}
		dst, fields = fields[copied].Value.AppendJSON(dst), fields[copied+1:]
	}
	if len(dst) > start {
		dst[start] = separator
	}
	return dst
}

// MarshalJSON lets a Value sit inside a struct that encoding/json writes.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

func appendFloat(dst []byte, f float64) []byte {
	magnitude := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(strconv.AppendFloat(append(dst, '"'), f, 'g', -1, 64), '"')
	case magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}

// AppendJSONString appends s as a JSON string. It may write to all of dst's capacity.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for checked, valid := false, false; ; {
		dst = slices.Grow(dst, len(s)+copySlack)
		n := copyPlain(&dst[:cap(dst)][len(dst)], s)
		if dst = dst[:len(dst)+n]; n == len(s) {
			return append(dst, '"')
		}
		if s[n] >= utf8.RuneSelf {
			if !checked {
				checked, valid = true, utf8.ValidString(s[n:])
			}
			if valid {
				end := endOfWide(s, n)
				dst, s = append(dst, s[n:end]...), s[end:]
				continue
			}
		}
		r, width := utf8.DecodeRuneInString(s[n:])
		if r == utf8.RuneError {
			if half, ok := surrogateAt(s[n:]); ok {
				dst, s = strconv.AppendInt(append(dst, '\\', 'u'), int64(half), 16), s[n+surrogateWidth:]
				continue
			}
		}
		s = s[n+width:]
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, '\\', 'n')
		case r == '\t':
			dst = append(dst, '\\', 't')
		case r == '\r':
			dst = append(dst, '\\', 'r')
		case r < ' ':
			const hex = "0123456789abcdef"
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
}
