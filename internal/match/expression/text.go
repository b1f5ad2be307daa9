package expression

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"weir/internal/match/regex"
	"weir/pipeline/event"
)

// truncate keeps limit characters, and adds the suffix only if it cut some.
func truncate(v, limit, suffix event.Value) (event.Value, error) {
	switch {
	case limit.Kind() != event.KindInt || limit.Int() < 0:
		return event.Value{}, errors.New("truncate needs the number of characters to keep")
	case v.IsNull():
		return v, nil
	case !isText(v):
		return event.Value{}, needsText("truncate", v)
	}
	if text := v.Str(); int64(len(text)) > limit.Int() {
		if end := characterOffset(text, limit.Int()); end < len(text) {
			return event.String(text[:end] + suffix.Str()), nil
		}
	}
	return v, nil
}

// replacing spares the usual call of replace the boxing of its arguments.
func replacing(general *function) *function {
	return &function{least: general.least, most: general.most, variadic: func(args []event.Value) (event.Value, error) {
		if len(args) == 3 && isText(args[0]) && isText(args[1]) && isText(args[2]) {
			return event.String(strings.ReplaceAll(args[0].Str(), args[1].Str(), args[2].Str())), nil
		}
		return general.variadic(args)
	}}
}

// joining does the same for join.
func joining(general *function) *function {
	return &function{least: general.least, most: general.most, variadic: func(args []event.Value) (event.Value, error) {
		items, isOther := args[0].Items(), func(v event.Value) bool { return !isText(v) }
		if len(args) < 2 || len(items) == 0 || isOther(args[1]) || slices.ContainsFunc(items, isOther) {
			return general.variadic(args)
		}
		joined := append(make([]byte, 0, joinSize(argumentsOf(args))), items[0].Str()...)
		for _, item := range items[1:] {
			joined = append(append(joined, args[1].Str()...), item.Str()...)
		}
		return event.String(event.Freeze(joined)), nil
	}}
}

// terminalCodes matches ECMA-48's control sequences, commands and shorter escapes.
var terminalCodes = sync.OnceValue(func() *regex.RE2 {
	codes, _ := regex.CompileRE2(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-~])`) // it is valid
	return codes
})

func stripANSI(text string) string {
	if strings.IndexByte(text, '\x1b') < 0 {
		return text
	}
	return terminalCodes().ReplaceAllLiteralString(text, "")
}

// joinWords writes the words of a name in lower case, with separator between them or, if
// there is none, with a capital to start each but the first. HTTPStatus has two words.
func joinWords(separator string) func(string) string {
	return func(text string) string {
		out := make([]byte, 0, len(text)+len(text)/4)
		previous := ' '
		for i, c := range text {
			if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
				previous = ' '
				continue
			}
			next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(c):])
			startsWord := previous == ' ' || unicode.IsUpper(c) && (!unicode.IsUpper(previous) || unicode.IsLower(next))
			if previous, c = c, unicode.ToLower(c); startsWord && len(out) > 0 {
				if out = append(out, separator...); separator == "" {
					c = unicode.ToUpper(c)
				}
			}
			out = utf8.AppendRune(out, c)
		}
		return event.Freeze(out)
	}
}

func baseOf(v event.Value) (int, error) {
	if v.Int() < 2 || v.Int() > 36 {
		return 0, errors.New("the base is an integer from 2 to 36")
	}
	return int(v.Int()), nil
}

func parseInt(v, baseValue event.Value) (event.Value, error) {
	base, err := baseOf(baseValue)
	text := strings.TrimSpace(v.String())
	if base == 16 {
		text = strings.TrimPrefix(strings.ToLower(text), "0x")
	}
	if err != nil {
		return event.Value{}, err
	}
	if n, err := strconv.ParseInt(text, base, 64); err == nil {
		return event.Int(n), nil
	}
	if len(text) > maxDigits {
		return event.Value{}, errTooLong
	}
	n, ok := new(big.Int).SetString(text, base)
	if !ok {
		return event.Value{}, fmt.Errorf("the text is not an integer in base %d", base)
	}
	return fromBig(n), nil
}

func formatInt(v, baseValue event.Value) (event.Value, error) {
	base, err := baseOf(baseValue)
	switch {
	case err != nil:
		return event.Value{}, err
	case v.Kind() == event.KindInt:
		return event.String(strconv.FormatInt(v.Int(), base)), nil
	case !v.IsInteger():
		return event.Value{}, fmt.Errorf("format_int needs an integer, not %s", describe(v))
	case len(v.Str()) > maxDigits:
		return event.Value{}, errTooLong
	}
	n, _ := new(big.Int).SetString(v.Str(), 10)
	return event.String(n.Text(base)), nil
}

func parseBytes(text string) (event.Value, error) {
	n, err := humanize.ParseBytes(strings.TrimSpace(text))
	if err != nil || n > math.MaxInt64 {
		return event.Value{}, errors.New(`parse_bytes needs a size such as "512", "1.5 MB" or "10KiB"`)
	}
	return event.Int(int64(n)), nil
}

// roundTo is round with a number of decimal places.
func roundTo(whole *function) *function {
	return &function{least: 1, most: 2, call: func(v, places, _ event.Value) (event.Value, error) {
		if !places.IsNull() && (places.Kind() != event.KindInt || places.Int() < 0 || places.Int() > 15) {
			return event.Value{}, errors.New("round takes from 0 to 15 decimal places")
		}
		if places.Int() == 0 || !v.IsNumeric() || v.IsInteger() {
			return whole.call(v, event.Value{}, event.Value{})
		}
		scale := math.Pow10(int(places.Int()))
		if math.Abs(v.Float()*scale) >= 1<<53 {
			return v, nil // it has no finer digits
		}
		return event.Float(math.Round(v.Float()*scale) / scale), nil
	}}
}

// The keywords of RFC 5424's numbers.
const (
	syslogLevels     = "emerg alert crit err warning notice info debug"
	syslogFacilities = "kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp security console solaris-cron " +
		"local0 local1 local2 local3 local4 local5 local6 local7"
)

// keywordOf makes a function from a number, or text that holds one, to one of the keywords.
func keywordOf(name, keywords string) *function {
	list := strings.Fields(keywords)
	return unary(func(v event.Value) (event.Value, error) {
		n, err := ToInteger(v)
		if err != nil || n.Kind() != event.KindInt || n.Int() < 0 || n.Int() >= int64(len(list)) {
			return event.Value{}, fmt.Errorf("%s needs a number from 0 to %d", name, len(list)-1)
		}
		return event.String(list[n.Int()]), nil
	})
}

var syslogSeverities = map[string]int64{
	"emerg": 0, "emergency": 0, "panic": 0, "alert": 1, "crit": 2, "critical": 2, "fatal": 2, "err": 3, "error": 3,
	"warn": 4, "warning": 4, "notice": 5, "info": 6, "informational": 6, "debug": 7, "trace": 7,
}

func syslogSeverity(level string) (event.Value, error) {
	n, ok := syslogSeverities[strings.ToLower(level)]
	if !ok {
		return event.Value{}, errors.New("to_syslog_severity needs a level, such as " + strings.ReplaceAll(syslogLevels, " ", ", "))
	}
	return event.Int(n), nil
}
