package logpattern

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"weir/pipeline/event"
)

// mostLexemes bounds the work and the memory that one event takes.
const mostLexemes = 4000

// The hashes are stored in snapshots, so they must be the same in every process and release.

func mix(h, v uint64) uint64 {
	hi, lo := bits.Mul64(h^0x9e3779b97f4a7c15, v^0xd1b54a32d192ed03)
	return hi ^ lo + h
}

// Hash returns a hash of a text that is the same in every process.
func Hash(text string) uint64 {
	h, length := uint64(0), uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		h = mix(h, load64(text))
	}
	switch n := len(text); {
	case n >= 4:
		return mix(h+length, load32(text)|load32(text[n-4:])<<(8*(n-4)))
	case n > 0:
		return mix(h+length, uint64(text[0])|uint64(text[n/2])<<(8*(n/2))|uint64(text[n-1])<<(8*(n-1)))
	default:
		return mix(h+length, 0)
	}
}

func load64(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

func load32(text string) uint64 {
	_ = text[3]
	return uint64(uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24)
}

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

// name is a run of lexemes that nameEnd found.
type name struct {
	first, next int // indexes of lexemes
	text        string
	start       int32 // its offset in the scalar
	agent       bool
	// marks is what came before it, without any punctuation of its own.
	marks uint64
}

// line is an event, taken apart. It points into the event, and into its own scratch space.
type line struct {
	lexemes []lexeme
	names   []name
	// shape is the same for events that differ only in their values and times.
	shape uint64
	// marks is the punctuation since the last lexeme.
	marks   uint64
	leaf    int32
	numbers []byte
}

// read reports whether the event is small enough to have a pattern.
func (l *line) read(body event.Value, seed uint64) bool {
	l.lexemes, l.names, l.numbers, l.shape, l.marks, l.leaf = l.lexemes[:0], l.names[:0], l.numbers[:0], seed, 0, 0
	l.readValue(body)
	l.shape = mix(l.shape, l.marks)
	return len(l.lexemes) < mostLexemes
}

func (l *line) add(text string, start int, k kind) *lexeme {
	hash := uint64(0)
	if k != kindTime {
		hash = Hash(text)
	}
	return l.addHashed(text, start, k, hash)
}

func (l *line) addHashed(text string, start int, k kind, hash uint64) *lexeme {
	// Filling it in place is much faster than appending a copy.
	n := len(l.lexemes)
	if n == cap(l.lexemes) {
		l.lexemes = slices.Grow(l.lexemes, 1)
	}
	l.lexemes = l.lexemes[:n+1]
	x := &l.lexemes[n]
	x.text, x.hash, x.marks, x.leaf, x.start, x.kind, x.fixed, x.isKey = text, hash, l.marks, l.leaf, int32(start), k, false, false
	l.shape, l.marks = mix(l.shape+l.marks, x.masked()), 0
	return x
}

func withMark(marks, c uint64) uint64 { return (marks + c) * 0x100000001b3 }

func (l *line) mark(c uint64) { l.marks = withMark(l.marks, c) }

func (l *line) readValue(v event.Value) {
	if len(l.lexemes) >= mostLexemes {
		return
	}
	// Structure has marks that no byte has.
	const firstKind, closing = 256, 512
	k := v.Kind()
	if v.IsNumeric() {
		k = event.KindNumber
	}
	l.mark(firstKind + uint64(k))
	switch k {
	case event.KindObject:
		fields := v.Fields()
		for i := range fields {
			l.add(fields[i].Name, 0, kindWord).fixed = true
			l.readValue(fields[i].Value)
		}
		l.leaf--
	case event.KindArray:
		for _, item := range v.Items() {
			l.readValue(item)
		}
		l.leaf--
	case event.KindString, event.KindBytes:
		l.readText(v.Str(), l.followsAgentKey())
	case event.KindNumber:
		l.readNumber(v)
	case event.KindTime:
		l.add("", 0, kindTime)
	case event.KindBool:
		l.add(strconv.FormatBool(v.Bool()), 0, kindWord).fixed = true
	case event.KindNull:
	}
	l.mark(closing)
	l.leaf++
}

// readNumber makes a negative number another shape, as its sign does in a text.
func (l *line) readNumber(v event.Value) {
	start := len(l.numbers)
	k := kindInteger
	switch v.Kind() {
	case event.KindInt:
		l.numbers = strconv.AppendInt(l.numbers, v.Int(), 10)
	case event.KindFloat:
		l.numbers = strconv.AppendFloat(l.numbers, v.Float(), 'g', -1, 64)
	default:
		l.numbers = append(l.numbers, v.Str()...)
	}
	text := event.Freeze(l.numbers[start:]) // not written again until the next event
	if at(text, 0) == '-' {
		l.mark('-')
		text = text[1:]
	}
	if skipDigits(text, 0) < len(text) {
		if k = kindDecimal; math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			k = kindWord
		}
	}
	l.add(text, 0, k).fixed = k == kindWord
}

// followsAgentKey is true of a field such as user_agent, whose value is one name.
func (l *line) followsAgentKey() bool {
	n := len(l.lexemes)
	return n > 0 && l.lexemes[n-1].leaf == l.leaf && strings.HasSuffix(l.lexemes[n-1].text, "gent")
}

func (l *line) readText(text string, isAgentField bool) {
	var open name
	openEnd := 0
	if isAgentField && strings.Contains(text, "/") {
		open, openEnd = name{first: len(l.lexemes), text: text, agent: true, marks: l.marks}, len(text)
	}
	for i := skipSpace(text, 0); i < len(text) && len(l.lexemes) < mostLexemes; i = skipSpace(text, i) {
		c := text[i]
		if byteClasses[c] == byteMark && c != escape && (c != '-' || !isDigit(at(text, i+1))) && (c != '/' || openEnd > 0) && i+1 != openEnd {
			l.mark(uint64(c))
			i++
			continue
		}
		end, hash, k := i, uint64(0), kindWord
		if !isDigit(c) {
			end, hash = plainWord(text, i)
		}
		if end == i {
			if end, k = lex(text, i); k != kindTime && k != kindMark {
				hash = Hash(text[i:end])
			}
		}
		after := at(text, end)
		if openEnd == 0 && (k == kindWord && (mayContinueName[after] || at(text, i-1) == '"') || c == '/') {
			if last := nameEnd(text, i, end, k); last > i {
				open, openEnd = name{first: len(l.lexemes), text: text[i:last], start: int32(i), agent: at(text, i-1) == '"' && k == kindWord && after != ':' && isAgent(text, i), marks: l.marks}, last
			}
		}
		if k == kindMark {
			for _, c := range []byte(text[i:end]) {
				l.mark(uint64(c))
			}
		} else {
			l.addHashed(text[i:end], i, k, hash).isKey = after == '=' || after == ':'
		}
		if i = end; openEnd > 0 && i >= openEnd {
			// A lexeme that reaches past the name's end leaves no name.
			if open.next = len(l.lexemes); open.next > open.first && i == openEnd {
				// Punctuation that ends the name belongs to its last lexeme, and not to what follows.
				l.lexemes[open.next-1].marks += 3 * l.marks
				l.names, l.shape, l.marks = append(l.names, open), l.shape+l.marks, 0
			}
			openEnd = 0
		}
	}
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
