package logpattern

import (
	"strconv"
	"strings"
)

// lexeme is a word, a value or a time of an event, or a field's name.
type lexeme struct {
	text string
	// hash is of the text, and marks of the punctuation and structure before it.
	hash, marks uint64
	// leaf numbers the event's scalars in order. start is an offset in that scalar.
	leaf, start int32
	kind        kind
	// fixed is set for what is never a placeholder: a field's name, a boolean or a null.
	fixed bool
	// isKey is set for a word that = or : follows.
	isKey bool
	// isStranger is set for a kindMark that may share a summary only with itself.
	isStranger bool
}

// masked is the same for all values, and for all times.
func (x *lexeme) masked() uint64 {
	if x.kind == kindWord {
		return x.hash
	}
	return uint64(min(x.kind, kindInteger))
}

// isLong is true of a value that is too long for a code.
func (x *lexeme) isLong() bool {
	return len(x.text) > len("-1073741819") && x.kind != kindAddress && x.kind != kindDecimal && x.text[1] != 'x' && !x.isWordy()
}

// isBlank is true of any way of writing zero, and of an identifier that stands for none.
func (x *lexeme) isBlank() bool {
	if c := x.text[0]; c != '0' && c|0x20 != 'f' {
		return false
	}
	digits := strings.TrimPrefix(x.text, "0x")
	return strings.Trim(digits, "0-.,:") == "" || strings.Trim(digits, "fF-:") == ""
}

// isWordy is true of a value that is mostly letters, such as S3UploadFailed.
func (x *lexeme) isWordy() bool {
	digits := 0
	for i := 0; x.kind == kindOpaque && i < len(x.text); i++ {
		if isDigit(x.text[i]) {
			digits++
		}
	}
	return x.kind == kindOpaque && 4*digits < len(x.text)
}

// number returns a value's size, and its last digit's unit. ok is false for a value
// that is not written as a quantity.
func (x *lexeme) number() (value, unit float64, ok bool) {
	if x.kind != kindInteger && x.kind != kindDecimal {
		return 0, 0, false
	}
	digits, scale, point, seconds := int64(0), 1.0, false, 0.0
	for i := range len(x.text) {
		switch c := x.text[i]; {
		case c == '.' || c == ',':
			point = true
		case c == ':':
			digits, seconds = 0, 60*(seconds+float64(digits))
		case !isDigit(c) || digits >= 1e15:
			value, err := strconv.ParseFloat(x.text, 64)
			return value, 0, err == nil
		default:
			if digits = digits*10 + int64(c-'0'); point {
				scale *= 10
			}
		}
	}
	return (seconds*scale + float64(digits)) / scale, 1 / scale, true
}

// form is near that of like values: an identifier's length, or an address's network.
func (x *lexeme) form() uint32 {
	if x.kind == kindAddress && len(x.text) < macLength {
		return uint32(Hash(x.text[:skipDigits(x.text, 0)]))>>8 | 1<<24
	}
	return uint32(len(x.text))
}

// network returns the first number of a dotted address, or else 0.
func (x *lexeme) network() (first float64) {
	for i := 0; x.kind == kindAddress && isDigit(x.text[i]); i++ {
		if first = 10*first + float64(x.text[i]-'0'); at(x.text, i+1) == '.' {
			return first
		}
	}
	return 0
}

func (x *lexeme) position() position { return position{x.leaf, x.start} }
