package expression

import (
	"regexp/syntax"
	"strings"

	"weir/pipeline/event"
)

// cost says where a function differs from the rule: that it reads its arguments once, and
// makes something of about their size. Each part may be nil.
type cost struct {
	// glance returns all the work of a call, if that call reads little and makes nothing.
	glance func(a, b event.Value) (work int, ok bool)
	// size bounds the bytes of the result.
	size func(args arguments) int
	// work is in addition to reading the arguments.
	work func(a, b event.Value) int
}

// arguments are the first of a call's. Those left out are nil.
type arguments [4]event.Value

func argumentsOf(values []event.Value) (args arguments) {
	copy(args[:], values)
	return args
}

func (c *cost) isMetered() bool { return c.size != nil || c.work != nil }

func costing(c cost, f *function) *function {
	f.cost = c
	return f
}

// searchWork is for passing over one field on the way to another.
const searchWork = 4

var (
	readsNothing = cost{glance: func(_, _ event.Value) (int, bool) { return 0, true }}
	readsOne     = cost{glance: func(v, key event.Value) (int, bool) { return lookupWork(v, key.Str()), true }}
	readsLength  = cost{glance: func(v, _ event.Value) (int, bool) { return len(v.Str()), true }}
	// A comparison stops at the end of the shorter text.
	readsShorter = cost{glance: func(a, b event.Value) (int, bool) {
		return min(len(a.Str()), len(b.Str())), a.IsNull() || b.IsNull() || isText(a) && isText(b)
	}}
	readsNames = cost{glance: func(name, v event.Value) (int, bool) {
		return lookupWork(v, name.Str()), v.Kind() == event.KindObject
	}}

	sorts      = cost{work: func(v, _ event.Value) int { return 2 * stepWork * len(v.Items()) }}
	parsesJSON = cost{work: func(text, _ event.Value) int { return 32 * len(text.Str()) }}
	inflates   = cost{size: func(args arguments) int { return len(args[0].Str()) }, work: func(data, _ event.Value) int { return 8 * len(data.Str()) }}
	// Each character that is trimmed is looked for among the others.
	trims = cost{work: func(text, characters event.Value) int {
		if isASCII(characters.Str()) {
			return 0
		}
		return len(text.Str()) * len(characters.Str())
	}}
	// The best so far is read again for each item, which counts if it has many digits.
	findsExtreme = cost{work: func(v, _ event.Value) int {
		longest := 0
		for _, item := range v.Items() {
			if item.Kind() == event.KindNumber {
				longest = max(longest, len(item.Str()))
			}
		}
		return longest * len(v.Items())
	}}
)

func lookupWork(v event.Value, name string) int { return (searchWork + len(name)/16) * len(v.Fields()) }

func metaWork(v event.Value) int {
	headers, _ := v.Get("headers")
	return stepWork * (len(v.Fields()) + len(headers.Fields()))
}

func pathWork(v event.Value, names []string) (work int) {
	work = lookupWork(v, "") // for a flat key
	for _, name := range names {
		work += lookupWork(v, name)
		v, _ = v.Get(name)
	}
	return work
}

// times multiplies a size by a count from an event, without overflowing.
func times(size int, count float64) int {
	if product := float64(size) * count; product > 0 {
		return int(min(product, 1<<60))
	}
	return 0
}

func repeatSize(args arguments) int { return times(len(args[0].Str()), args[1].Float()) }

func rangeSize(args arguments) int {
	return times(max(args[0].Size(), args[1].Size())+1, args[1].Float()-args[0].Float())
}

func replaceSize(args arguments) int {
	text, old, replacement, count := args[0], args[1], args[2], args[3]
	growth := len(replacement.Str()) - len(old.Str())
	if growth <= 0 {
		return len(text.Str())
	}
	matches := strings.Count(text.Str(), old.Str())
	if count.IsNumeric() && count.Float() >= 0 {
		matches = min(matches, times(1, count.Float()))
	}
	return len(text.Str()) + growth*matches
}

func joinSize(args arguments) int {
	list, separator := args[0], args[1]
	return list.Size() + len(list.Items())*len(separator.Str())
}

// patternWork is for a pattern that comes from an event. A search takes the length of
// the text times that of the pattern, with its counted repeats written out.
func patternWork(text, pattern event.Value) int {
	length := len(pattern.Str())
	if strings.Contains(pattern.Str(), "{") && length < baseWork/stepWork {
		if parsed, err := syntax.Parse(pattern.Str(), syntax.Perl); err == nil {
			length = expandedLength(parsed)
		}
	}
	return length * (len(text.Str()) + 4*stepWork)
}

func expandedLength(pattern *syntax.Regexp) int {
	length := 1
	if pattern.Op == syntax.OpLiteral {
		length = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		length += expandedLength(part)
	}
	return length * max(1, pattern.Min, pattern.Max)
}
