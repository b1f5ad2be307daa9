package sql

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"weir/pipeline/event"
	"weir/sinks/internal/exact"
)

// class groups the column types that take the same values.
type class uint8

const (
	// classOther, such as uuid or an enum, is sent text for the server to judge.
	classOther class = iota
	classBoolean
	// The number classes are in order of width. The narrow integers only shape
	// new columns: a server refuses an integer that is out of range.
	classInt16
	classInt32
	// classInferredInteger also only shapes new columns. Without a schema, a price of 10 may be followed by one of 10.5.
	classInferredInteger
	classInt64
	classFloat32
	classFloat64
	classDecimal
	classText
	classBytes
	classDate
	classTime
	classTimestamp
	classJSON
	// The rest belong to one database each: three of PostgreSQL, three of MySQL and two of SQLite.
	classArray
	classInterval
	classGeometry
	classYear
	classEnum
	classSet
	classUntyped
	classNumericAffinity
)

const anyScale = math.MaxInt32

// columnType holds the limits at which a database would alter a value without an error.
type columnType struct {
	declared string
	class    class
	// scale is the digits kept after the point, of a number or of a second.
	scale int
	// maxRunes and maxBytes are 0 for no limit.
	maxRunes, maxBytes int
	// lastRune is the highest that the character set has, or 0.
	lastRune rune
	// fixedScale marks a float that rounds to scale, as MySQL's DOUBLE(10,2) does.
	fixedScale bool
	// padded is CHAR or BINARY, which is filled up to its length.
	padded bool
	// wraps marks an integer that takes a negative number for a large one.
	wraps bool
	// replacesNull marks MySQL's TIMESTAMP NOT NULL, which may store the present time for a null.
	replacesNull bool
	// parsesJSON is false where JSON is kept as text.
	parsesJSON bool
	// needsCast marks a type whose modifier may change how COPY reads text, where INSERT
	// applies it afterwards: "60" for an `interval minute` is an hour or a minute.
	needsCast bool
	members   []string
	// spelling is set if the server would drop part of some text that it accepts.
	spelling *spelling
	item     *columnType
	// altered is set if the server must be asked about some values.
	altered alteredFunc
}

// needsSchema reports whether a logical type could change how v is stored. Looking one up is slow.
func (t *columnType) needsSchema(v event.Value) bool {
	return v.Kind() == event.KindTime || t.class == classDate || t.class == classTime || t.class == classTimestamp ||
		t.class == classArray || t.class == classInterval
}

// splitType turns "timestamp(3) with time zone" into "timestamp with time zone" and {3}.
func splitType(declared string) (name string, limits []int) {
	name, rest, _ := strings.Cut(strings.ToLower(declared), "(")
	inside, after, _ := strings.Cut(rest, ")")
	for part := range strings.SplitSeq(inside, ",") {
		if n, err := strconv.Atoi(part); err == nil {
			limits = append(limits, n)
		}
	}
	return name + after, limits
}

func limitOr(limits []int, i, fallback int) int {
	if i < len(limits) {
		return limits[i]
	}
	return fallback
}

var schemaClasses = map[event.SchemaType]class{
	event.TypeBoolean: classBoolean,
	event.TypeInt8:    classInt16, event.TypeInt16: classInt16, event.TypeInt32: classInt32, event.TypeInt64: classInt64,
	event.TypeFloat32: classFloat32, event.TypeFloat64: classFloat64,
	event.TypeString: classText, event.TypeBytes: classBytes,
	event.TypeArray: classJSON, event.TypeMap: classJSON, event.TypeStruct: classJSON,
}

// typeFor chooses a new column's type. It is classOther for a null that has no schema.
func typeFor(v event.Value, declared *event.Schema, inKey bool) columnType {
	schema := declared.Fit(v)
	if schema == nil {
		return columnType{}
	}
	switch schema.Name {
	case event.LogicalDecimal:
		scale, _ := strconv.Atoi(schema.Parameters["scale"])
		return columnType{class: classDecimal, scale: max(scale, 0)}
	case event.LogicalDate:
		return columnType{class: classDate}
	case event.LogicalTime:
		return columnType{class: classTime}
	case event.LogicalTimestamp:
		return columnType{class: classTimestamp}
	}
	// A key, or a number too large for a double, is an identifier.
	const largestInDouble = 1 << 53
	if declared == nil && v.Kind() == event.KindInt && !inKey && -largestInDouble <= v.Int() && v.Int() <= largestInDouble {
		return columnType{class: classInferredInteger}
	}
	if declared == nil && schema.Type == event.TypeFloat64 {
		if _, err := exact.Float(v, 64); errors.Is(err, exact.ErrRounded) {
			return columnType{class: classDecimal, scale: anyScale}
		}
	}
	return columnType{class: schemaClasses[schema.Type]}
}

// widen returns a type for numbers of both types. Otherwise the first one seen stands.
func (t columnType) widen(other columnType) columnType {
	isNumber := func(c class) bool { return c >= classInt16 && c <= classDecimal }
	isFloat := func(c class) bool { return c == classFloat32 || c == classFloat64 }
	switch {
	case t.class == classOther:
		return other
	case !isNumber(t.class) || !isNumber(other.class):
		return t
	}
	wider := columnType{class: max(t.class, other.class), scale: max(t.scale, other.scale)}
	if wider.class == classFloat32 && t.class != other.class {
		wider.class = classFloat64
	}
	if narrower := min(t.class, other.class); isFloat(wider.class) && narrower == classInt64 || wider.class == classDecimal && isFloat(narrower) {
		return columnType{class: classDecimal, scale: anyScale}
	}
	return wider
}
