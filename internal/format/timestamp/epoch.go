package timestamp

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"weir/pipeline/event"
)

// unitDigits is how many digits of a count in each unit are fractions of a second.
var unitDigits = map[string]int{"s": 0, "ms": 3, "us": 6, "ns": 9}

// plainDecimal returns a number without any exponent.
func plainDecimal(text string) (string, bool) {
	v, ok := event.ParseNumber(text)
	if ok && strings.ContainsAny(text, "eE") {
		return strconv.FormatFloat(v.Float(), 'f', -1, 64), true
	}
	return text, ok
}

// fromEpoch moves the decimal point rather than dividing, so no digit is rounded.
func fromEpoch(number, unit string) (time.Time, error) {
	unsigned, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	shift, known := unitDigits[unit]
	if !known {
		// Present-day seconds have 9 or 10 digits, and each finer unit 3 more.
		extra := len(whole) - 9
		if negative || extra < 0 || extra > 10 || extra%3 == 2 {
			return time.Time{}, fmt.Errorf("%w as a count from the Unix epoch; set its unit", ErrAmbiguous)
		}
		if extra == 9 { // as nanoseconds, these are before 2001
			return time.Time{}, fmt.Errorf("%w: it is most likely Windows or .NET ticks, which need converting; for nanoseconds from the Unix epoch, set its unit", ErrAmbiguous)
		}
		shift = extra / 3 * 3
	}
	if len(whole) <= shift {
		whole = strings.Repeat("0", shift+1-len(whole)) + whole
	}
	point := len(whole) - shift
	seconds, err := strconv.ParseInt(whole[:point], 10, 40)
	if err != nil {
		return time.Time{}, errOutOfRange
	}
	nanos := int64(nanoseconds(whole[point:] + fraction))
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos), nil
}

// dotNetDate returns the count in /Date(1710511629000+0100)/, which is UTC whatever offset follows it.
func dotNetDate(text string) (milliseconds string, ok bool) {
	s := scanner{text: text}
	if !s.literal("/Date(") {
		return "", false
	}
	start := s.at
	s.oneOf("-")
	ok = s.run(isDigit) != ""
	milliseconds = text[start:s.at]
	s.attempt(func() bool { return s.numericOffset(4) })
	return milliseconds, ok && text[s.at:] == ")/"
}

// nanoseconds reads the digits after a decimal point.
func nanoseconds(digits string) (n int) {
	for i := range 9 {
		if n *= 10; i < len(digits) {
			n += int(digits[i] - '0')
		}
	}
	return n
}
