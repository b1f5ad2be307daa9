package sql

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"weir/internal/format/codec/typed"
	"weir/pipeline/event"
	"weir/sinks/internal/exact"
)

var coordinate = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)\.?(\d*)([eE][+-]?\d+)?$`)

// bindGeometry checks each coordinate of a point, box or the like, which the server keeps as a double.
func (b *binder) bindGeometry(v event.Value, t *columnType) (event.Value, error) {
	text, err := b.bindOther(v, t)
	for number := range strings.FieldsFuncSeq(text.Str(), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]{}<>,", r) }) {
		if err != nil {
			break
		}
		if parts := coordinate.FindStringSubmatch(number); parts != nil {
			plain := parts[1] + cmp.Or(parts[2], "0") + "." + cmp.Or(parts[3], "0") + parts[4]
			_, err = b.bindFloat(event.Number(plain), t)
		} else if strings.ContainsAny(number, "0123456789") { // NaN and Infinity are kept
			err = fmt.Errorf("%.40q is not a decimal number", number)
		}
	}
	return text, err
}

// bindInterval names the unit of a count, which PostgreSQL would take for seconds.
func (b *binder) bindInterval(v event.Value, schema *event.Schema, t *columnType) (event.Value, error) {
	measure, unit := exact.MeasureOf(schema)
	switch {
	case measure == exact.SinceEpoch:
		return null, errors.New("by its schema it is not a duration")
	case unit != 0 && v.Kind() == event.KindInt:
		duration := typed.TimeOf(v.Int(), unit).Time()
		if b.inKey && duration.Nanosecond()%1000 != 0 {
			return null, errRoundedKey
		}
		v = event.String(fmt.Sprint(duration.UnixMicro(), " microseconds"))
	}
	text, err := b.bindOther(v, t)
	if err == nil && b.roundsInterval(strings.ToLower(text.Str())) {
		err = b.allowRounding()
	}
	return text, err
}

// fractionalAmount is a number that may not be whole, and the letters after it.
var fractionalAmount = regexp.MustCompile(`(\d*\.?\d*e[+-]?0*\d{1,3}|\d*\.\d+)\s*([a-z]*)`)

type intervalUnit struct {
	prefix   string
	months   int64
	duration time.Duration
}

// intervalUnits gives the size of each unit, by the first prefix that fits its name. The
// server rounds those that are in months to a month, and the rest to a microsecond.
var intervalUnits = []intervalUnit{
	{"millis", 0, time.Millisecond}, {"ms", 0, time.Millisecond}, {"mic", 0, time.Microsecond}, {"us", 0, time.Microsecond},
	{"mil", 12000, 0}, {"c", 1200, 0}, {"dec", 120, 0}, {"y", 12, 0},
	{"mon", 0, 30 * 24 * time.Hour}, {"w", 0, 7 * 24 * time.Hour}, {"d", 0, 24 * time.Hour}, {"h", 0, time.Hour}, {"m", 0, time.Minute},
	{"", 0, time.Second},
}

// roundsInterval reports whether the server would round a fraction in lower-case text. As in
// other columns, a fraction of a microsecond counts only in a key.
func (b *binder) roundsInterval(text string) bool {
	const longest = 400 // of a number; the server reads fewer
	dates, _, _ := strings.Cut(text, "t")
	for _, at := range fractionalAmount.FindAllStringSubmatchIndex(text, -1) {
		number, name := text[at[2]:at[3]], text[at[4]:at[5]]
		if strings.HasPrefix(text, "p") && at[0] < len(dates) && (name == "" || name == "t") {
			name = "y" // ISO 8601's other form starts with years, and names no units
		}
		if len(number) > longest {
			return true
		}
		amount, ok := new(big.Rat).SetString(number)
		unit := intervalUnits[slices.IndexFunc(intervalUnits, func(u intervalUnit) bool { return strings.HasPrefix(name, u.prefix) })]
		if ok && (unit.months > 0 || b.inKey) && !amount.Mul(amount, big.NewRat(unit.months+unit.duration.Microseconds(), 1)).IsInt() {
			return true
		}
	}
	return false
}
