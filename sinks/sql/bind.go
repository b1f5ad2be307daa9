package sql

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"weir/pipeline/event"
	"weir/sinks/internal/exact"
)

// binder turns values into parameters, which are scalars other than times. It refuses what a
// database would round, cut or null without an error, and leaves plain errors such as overflow to it.
type binder struct {
	dialect *dialect
	round   bool
	// field and inKey describe the value being bound.
	field  string
	inKey  bool
	doubts []doubt
	// arena holds the parameters' text, which is built in scratch.
	arena   event.Arena
	scratch []byte
}

var null event.Value

// keep returns text that was built in scratch as a parameter.
func (b *binder) keep(text []byte) event.Value {
	b.scratch = text[:0]
	return event.String(event.Freeze(append(b.arena.Bytes(len(text)), text...)))
}

var (
	errRounded    = fmt.Errorf("%w; widen the column, or set round: true", exact.ErrRounded)
	errRoundedKey = fmt.Errorf("%w, which in a key could merge rows; widen the column, or round the field in a transform", exact.ErrRounded)
)

func wrongKind(v event.Value) error { return fmt.Errorf("it is of type %s", v.Kind()) }

// bind takes the value's schema, which may be nil.
func (b *binder) bind(v event.Value, schema *event.Schema, t *columnType) (_ event.Value, err error) {
	switch {
	case v.IsNull() && t.replacesNull:
		return null, errors.New("it is null")
	case v.IsNull():
		return null, nil
	case t.class >= classInt16 && t.class <= classDecimal:
		if v, err = numberOf(v, schema); err != nil {
			return null, err
		}
	}
	switch t.class {
	case classBoolean:
		return bindBoolean(v)
	case classInt64:
		return b.bindInteger(v, t)
	case classFloat32, classFloat64:
		return b.bindFloat(v, t)
	case classDecimal:
		return b.bindDecimal(v, t)
	case classBytes:
		return bindBytes(v, t)
	case classDate, classTime, classTimestamp:
		return b.bindTime(v, schema, t)
	case classJSON:
		return b.bindJSON(v, t)
	case classArray:
		return b.bindArray(v, schema, t)
	case classInterval:
		return b.bindInterval(v, schema, t)
	case classGeometry:
		return b.bindGeometry(v, t)
	case classYear:
		year, err := exact.Int64(v)
		if err == nil && year < 1901 {
			err = errors.New("it is not a year of four digits") // 24 would become 2024
		}
		return event.Int(year), err
	case classEnum, classSet:
		return b.bindMembers(v, t)
	case classUntyped, classNumericAffinity:
		return b.bindLoosely(v, t)
	default:
		return b.bindOther(v, t)
	}
}

func bindBoolean(v event.Value) (event.Value, error) {
	switch strings.ToLower(v.String()) {
	case "true", "1":
		return event.Bool(true), nil
	case "false", "0":
		return event.Bool(false), nil
	}
	return null, errors.New("it is not true, false, 1 or 0")
}

func bindBytes(v event.Value, t *columnType) (event.Value, error) {
	switch {
	case v.Kind() != event.KindBytes && v.Kind() != event.KindString:
		return null, wrongKind(v)
	case t.padded && len(v.Str()) < t.maxBytes:
		return null, fmt.Errorf("it has %d bytes, and would be filled up with zeros; use VARBINARY", len(v.Str()))
	}
	return event.Bytes([]byte(v.Str())), nil
}

func (b *binder) bindText(v event.Value, t *columnType) (event.Value, error) {
	valid := utf8.ValidString(v.Str())
	if v.Kind() == event.KindObject || v.Kind() == event.KindArray {
		v, valid = b.encodeJSON(v)
	}
	if !valid {
		return null, errNotUTF8
	}
	switch text := v.String(); {
	// The servers refuse a long string, unless all that they have to cut is spaces.
	case t.maxBytes > 0 && len(text) > t.maxBytes || t.maxRunes > 0 && len(text) > t.maxRunes && utf8.RuneCountInString(text) > t.maxRunes:
		return null, fmt.Errorf("it is too long, at %d bytes", len(text))
	case t.lastRune > 0 && strings.ContainsFunc(text, func(r rune) bool { return r > t.lastRune }):
		return null, errors.New("it has a character that is not in the column's character set; convert the column to utf8mb4")
	case t.padded && strings.HasSuffix(text, " ") && (b.dialect.trimsChar || utf8.RuneCountInString(text) < t.maxRunes):
		return null, errors.New("it ends in a space, which would be taken for padding; use VARCHAR")
	default:
		return event.String(text), nil
	}
}

// bindMembers is strict because the server takes a number for a position, ignores case and accents, and sorts a set.
func (b *binder) bindMembers(v event.Value, t *columnType) (event.Value, error) {
	text, err := b.bindText(v, t)
	if err != nil || t.class == classSet && text.Str() == "" {
		return text, err
	}
	names := []string{text.Str()}
	if t.class == classSet {
		names = strings.Split(text.Str(), ",")
	}
	later := t.members
	for i, name := range names {
		isIt := func(member string) bool { return member == name || member == asInCatalogue(name) }
		switch at := slices.IndexFunc(later, isIt); {
		case !slices.ContainsFunc(t.members, isIt) || name == "" && t.class == classSet:
			return null, errors.New("it is not one of the members, letter for letter")
		case at < 0 || slices.Contains(names[:i], name):
			return null, errors.New("it would be stored with each member once, in the column's order; list them that way")
		default:
			later = later[at+1:]
		}
	}
	return text, nil
}

func (b *binder) bindOther(v event.Value, t *columnType) (event.Value, error) {
	text, err := b.bindText(v, t)
	if err == nil && t.spelling != nil && !t.spelling.pattern.MatchString(text.Str()) {
		return null, fmt.Errorf("it is not %s", t.spelling.description)
	}
	if t.altered != nil {
		b.doubt(text.Str(), t)
	}
	return text, err
}

func (b *binder) bindTime(v event.Value, schema *event.Schema, t *columnType) (event.Value, error) {
	at, err := readTime(v, schema, t)
	if err != nil {
		return null, err
	}
	unit, layout := time.Duration(math.Pow10(9-t.scale)), "2006-01-02 15:04:05.999999999"
	switch t.class {
	case classDate:
		unit, layout = 24*time.Hour, time.DateOnly
	case classTime:
		layout = "15:04:05.999999999"
	}
	// Cut here, as one server would round up and another down.
	kept := at.Truncate(unit)
	// Clocks give nanoseconds, and no server has a column finer than this.
	finest := unit <= time.Microsecond
	if !kept.Equal(at) && (!finest || b.inKey) {
		if err := b.allowRounding(); err != nil {
			return null, err
		}
	}
	text := kept.AppendFormat(b.scratch, layout)
	if t.class == classTimestamp {
		text = append(text, b.dialect.timeSuffix...)
	}
	return b.keep(text), nil
}

func readTime(v event.Value, schema *event.Schema, t *columnType) (time.Time, error) {
	if t.class == classTime {
		return exact.TimeOfDay(v, schema)
	}
	at, err := exact.Timestamp(v, schema)
	if err == nil && (at.Year() < 1 || at.Year() > 9999) {
		err = errors.New("the year is not between 1 and 9999")
	}
	return at, err
}

var arrayItemEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// bindArray writes PostgreSQL's text form of an array, which is still sent as a parameter.
func (b *binder) bindArray(v event.Value, schema *event.Schema, t *columnType) (event.Value, error) {
	if v.Kind() != event.KindArray {
		return null, wrongKind(v)
	}
	if schema != nil {
		schema = schema.Values
	}
	items := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		bound, err := b.bind(item, schema, t.item)
		if err != nil {
			return null, fmt.Errorf("item %d: %w", i, err)
		}
		if items[i] = "NULL"; !bound.IsNull() {
			items[i] = `"` + arrayItemEscaper.Replace(string(appendPostgresText(nil, bound))) + `"`
		}
	}
	return event.String("{" + strings.Join(items, ",") + "}"), nil
}

// bindLoosely fills an SQLite column that takes any type.
func (b *binder) bindLoosely(v event.Value, t *columnType) (event.Value, error) {
	switch {
	case v.IsNumeric():
		return b.bindAnyNumber(v, t)
	case v.Kind() == event.KindString && t.class == classNumericAffinity && looksNumeric(v.Str()):
		// SQLite would make a number of it, so that "1.10" became 1.1. Only DECIMAL(p,s) asks for that.
		number, err := b.bindAnyNumber(v, t)
		if err == nil && fmt.Sprint(driverValue(number)) != v.Str() && (t.scale == 0 || hasExponent(v.Str())) {
			err = errTextAsNumber
		}
		return number, err
	case v.Kind() == event.KindBool || v.Kind() == event.KindBytes:
		return v, nil
	default:
		return b.bindText(v, t)
	}
}

func (b *binder) bindAnyNumber(v event.Value, t *columnType) (event.Value, error) {
	if n, err := exact.Int64(v); err == nil {
		return event.Int(n), nil
	}
	return b.bindFloat(v, t)
}

// looksNumeric follows SQLite, which reads text only as far as a NUL.
func looksNumeric(text string) bool {
	text, _, _ = strings.Cut(text, "\x00")
	text = strings.TrimSpace(text)
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax) && strings.Trim(text, "0123456789+-.eE") == ""
}
