package logpattern

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/pipeline/event"
)

// mostLexemes bounds the work and the memory that one event takes.
const mostLexemes = 4000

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
