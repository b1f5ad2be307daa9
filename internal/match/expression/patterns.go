package expression

import (
	"errors"
	"fmt"
	"strings"

	"weir/internal/match/regex"
	"weir/pipeline/event"
)

// withPattern makes a function of text, a regular expression and perhaps one more value.
// It gives forNil if the text or the pattern is nil. size, if set, bounds its result: for any
// pattern, if it is given none.
func withPattern(name string, arity int, forNil event.Value,
	apply func(*regex.RE2, string, event.Value) event.Value, size func(*regex.RE2, string, event.Value) int,
) *function {
	// searchFactor is how much slower a pattern reads than other functions do.
	const searchFactor = 16
	f := &function{least: arity, most: arity, prepared: 1, cost: cost{work: patternWork}}
	f.prepare = func(source, _ event.Value) (*function, error) {
		if !isText(source) && !source.IsNull() {
			return nil, needsText(name, source)
		}
		pattern, err := regex.CompileRE2(source.Str())
		if err != nil {
			return nil, fmt.Errorf("%s has a bad pattern: %q; patterns use RE2 syntax, without lookarounds", name, err.Error())
		}
		if name == "captures" && !source.IsNull() && strings.Join(pattern.SubexpNames(), "") == "" {
			return nil, errors.New("captures needs named groups, as in (?P<status>\\d+); for one group, use extract")
		}
		bound := &function{call: func(text, _, extra event.Value) (event.Value, error) {
			if text.IsNull() || source.IsNull() {
				return forNil, nil
			}
			if !isText(text) {
				return event.Value{}, needsText(name, text)
			}
			return apply(pattern, text.Str(), extra), nil
		}}
		if size == nil {
			bound.glance = func(text, _ event.Value) (int, bool) { return searchFactor * len(text.Str()), true }
		} else {
			bound.work = func(text, _ event.Value) int { return searchFactor * len(text.Str()) }
			bound.size = func(args arguments) int { return size(pattern, args[0].Str(), args[2]) }
		}
		return bound, nil
	}
	f.call = func(text, source, extra event.Value) (event.Value, error) {
		bound, err := f.prepare(source, event.Value{})
		if err != nil {
			return event.Value{}, err
		}
		return bound.call(text, source, extra)
	}
	if size != nil {
		f.size = func(args arguments) int {
			// This spares compiling the pattern twice.
			if most := size(nil, args[0].Str(), args[2]); most <= baseSize {
				return most
			}
			bound, err := f.prepare(args[1], event.Value{})
			if err != nil {
				return 0 // the call reports it
			}
			return bound.size(args)
		}
	}
	return f
}

// extract gives the first group of the first match, or all of it if the pattern has no group.
func extract(pattern *regex.RE2, text string, _ event.Value) event.Value {
	return group(text, pattern.FindStringSubmatchIndex(text), min(pattern.NumSubexp(), 1))
}

func replaceRegex(pattern *regex.RE2, text string, replacement event.Value) event.Value {
	if replacement.IsNull() {
		return replacement
	}
	return event.String(pattern.ReplaceAllString(text, replacement.String()))
}

// listedSize is for an array of parts of the text, each of which may be one character.
func listedSize(_ *regex.RE2, text string, _ event.Value) int {
	return len(`"x",`) * (len(text) + 1)
}

// replacedSize searches the text only if the worst case is large.
func replacedSize(pattern *regex.RE2, text string, replacement event.Value) int {
	with := replacement.String()
	// Matches do not overlap, so each $ repeats the text at most once.
	references := strings.Count(with, "$")
	if most := len(text)*(1+references) + (len(text)+1)*len(with); most <= baseSize || pattern == nil {
		return most
	}
	size := len(text)
	pattern.ReplaceAllStringFunc(text, func(match string) string {
		size += len(with) + (references-1)*len(match)
		return ""
	})
	return size
}

// extractAll is extract for every match.
func extractAll(pattern *regex.RE2, text string, _ event.Value) event.Value {
	return event.Array(convertAll(pattern.FindAllStringSubmatchIndex(text, -1), func(match []int) event.Value {
		return group(text, match, min(pattern.NumSubexp(), 1))
	}))
}

// captures gives the named groups of the first match as an object, or nil.
func captures(pattern *regex.RE2, text string, _ event.Value) event.Value {
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return event.Value{}
	}
	fields := make([]event.Field, 0, pattern.NumSubexp())
	for i, name := range pattern.SubexpNames() {
		if v := group(text, match, i); name != "" && !v.IsNull() {
			fields = event.Put(fields, name, v)
		}
	}
	return event.Object(fields)
}

func splitRegex(pattern *regex.RE2, text string, _ event.Value) event.Value {
	return event.Array(convertAll(pattern.Split(text, -1), event.String))
}

// group is nil if that group, or the whole pattern, did not match.
func group(text string, match []int, i int) event.Value {
	if match == nil || match[2*i] < 0 {
		return event.Value{}
	}
	return event.String(text[match[2*i]:match[2*i+1]])
}
