package event

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strings"
)

// IsInteger reports whether v is an int64 or a larger whole number written without
// a fraction or exponent.
func (v Value) IsInteger() bool {
	return v.Kind() == KindInt || v.Kind() == KindNumber && !strings.ContainsAny(v.Str(), ".eE")
}

// CompareNumbers orders two numeric values. Integers of any size compare
// exactly; a fraction counts as its nearest float64. NaN sorts first.
func CompareNumbers(a, b Value) int {
	if a.Kind() == KindInt && b.Kind() == KindInt {
		return cmp.Compare(a.Int(), b.Int())
	}
	x, y := a.Float(), b.Float()
	if x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	// Equal as floats, but too large for that to settle it.
	p, q := a.integerDigits(), b.integerDigits()
	if p == "" || q == "" {
		return 0
	}
	order := cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q))
	if x < 0 {
		return -order
	}
	return order
}

// integerDigits returns a whole number in decimal, and "" for any other number.
func (v Value) integerDigits() string {
	if v.IsInteger() {
		return v.String()
	}
	f := v.Float()
	if f != math.Trunc(f) || math.IsInf(f, 0) {
		return ""
	}
	return big.NewFloat(f).Text('f', 0)
}

// Equal reports whether two values hold the same data. Numbers compare by
// value, and the order of an object's fields does not count.
func Equal(a, b Value) bool {
	if a.IsNumeric() && b.IsNumeric() {
		return CompareNumbers(a, b) == 0
	}
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.Kind() {
	case KindString, KindBytes:
		return a.Str() == b.Str()
	case KindArray:
		return slices.EqualFunc(a.Items(), b.Items(), Equal)
	default:
		var x, y [64]byte
		return string(a.AppendKey(x[:0])) == string(b.AppendKey(y[:0]))
	}
}

// AppendKey appends a self-delimiting form of v that two values share exactly
// when they are Equal. It is a stored format: processors' snapshots hold such keys.
func (v Value) AppendKey(dst []byte) []byte {
	kind := v.Kind()
	switch kind {
	case KindInt:
		return binary.AppendVarint(append(dst, byte(KindInt)), v.Int())
	case KindFloat, KindNumber:
		return v.appendNumberKey(dst)
	case KindString, KindBytes:
		return appendText(append(dst, byte(kind)), v.Str())
	case KindTime:
		dst = binary.AppendVarint(append(dst, byte(kind)), v.Time().Unix())
		return binary.AppendUvarint(dst, uint64(v.Time().Nanosecond()))
	case KindArray:
		dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(v.length()))
		for _, item := range v.Items() {
			dst = item.AppendKey(dst)
		}
		return dst
	case KindObject:
		dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(len(v.Fields())))
		fields := v.Fields()
		var room [32]uint64
		for _, rank := range orderByName(room[:0], fields) {
			f := &fields[uint32(rank)]
			if dst = appendText(dst, f.Name); f.Value.Kind() == KindString {
				dst = appendText(append(dst, byte(KindString)), f.Value.Str())
			} else {
				dst = f.Value.AppendKey(dst)
			}
		}
		return dst
	default:
		return append(dst, byte(kind), byte(v.bits))
	}
}

func (v Value) appendNumberKey(dst []byte) []byte {
	f, digits := v.Float(), ""
	if math.Abs(f) >= 1<<53 {
		digits = v.integerDigits()
	} else if f == math.Trunc(f) {
		return Int(int64(f)).AppendKey(dst)
	}
	if digits == "" {
		return binary.BigEndian.AppendUint64(append(dst, byte(KindFloat)), math.Float64bits(f))
	}
	if whole, _ := ParseNumber(digits); whole.Kind() == KindInt {
		return whole.AppendKey(dst)
	}
	return appendText(append(dst, byte(KindNumber)), digits)
}

// orderByName returns a rank for each field: the first bytes of its name, which settle most
// comparisons, above its index. Fields of one name stay in their order.
func orderByName(ranks []uint64, fields []Field) []uint64 {
	for i := range fields {
		ranks = append(ranks, uint64(prefixOf(fields[i].Name))<<32|uint64(i))
	}
	slices.Sort(ranks)
	for start, end := 0, 1; start < len(ranks); start, end = end, end+1 {
		for end < len(ranks) && ranks[end]>>32 == ranks[start]>>32 {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(ranks[start:end], func(a, b uint64) int {
				return cmp.Or(strings.Compare(fields[uint32(a)].Name, fields[uint32(b)].Name), cmp.Compare(a, b))
			})
		}
	}
	return ranks
}

func prefixOf(name string) (prefix uint32) {
	if len(name) >= 4 {
		return binary.BigEndian.Uint32([]byte(name[:4]))
	}
	for i := range len(name) {
		prefix |= uint32(name[i]) << (24 - 8*i)
	}
	return prefix
}

func appendText(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}
