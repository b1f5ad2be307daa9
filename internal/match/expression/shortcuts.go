package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// subject is the left side of a test against constant text: a value, and the
// change of case that is applied to it.
type subject struct {
	path   event.Path // the field, if value is nil
	value  valueFunc  // anything else
	recase callFunc   // nil for no change
	upper  bool
}

func (s *subject) read(e event.Event, r *run) (event.Value, error) {
	if s.value != nil {
		return s.value(e, r)
	}
	return follow(e.Body, &s.path), nil
}

// evalGeneral does what the tree says, for a value that has no shortcut.
func (s *subject) evalGeneral(v event.Value, compare comparison, want event.Value) (bool, error) {
	if s.recase != nil {
		var err error
		if v, err = s.recase(v, event.Value{}, event.Value{}); err != nil {
			return false, err
		}
	}
	return compare(v, want)
}

// shortcut compiles tests such as `lower(x) contains "text"` so that they copy
// nothing, and `x in [...]` to a set. It returns nil for any other shape.
func (c *closures) shortcut(node ast.Node) testFunc {
	if c.scope != nil {
		return nil
	}
	operator, args := callOf(node)
	if test := c.prefilteredMatch(operator, args); test != nil {
		return test
	}
	if !slices.Contains([]string{"==", "in", "contains", "startsWith", "endsWith"}, operator) {
		return nil
	}
	want, ok := constantOf(args[1])
	texts := []event.Value{want}
	if operator == "in" {
		texts = want.Items()
	}
	if !ok || len(texts) == 0 {
		return nil
	}
	s, operand := &subject{}, args[0]
	if name, inner := callOf(operand); name == "lower" || name == "upper" {
		s.recase, s.upper, operand = functions[name].call, name == "upper", inner[0]
	} else if operator != "in" {
		return nil
	}
	for _, text := range texts {
		if text.Kind() != event.KindString || s.recase != nil && !s.canFold(text.Str()) {
			return nil
		}
	}
	if s.path, ok = pathOf(operand); !ok {
		s.value = c.value(operand)
	}
	switch operator {
	case "contains":
		return c.foldedContains(s, want)
	case "startsWith", "endsWith":
		return foldedAffix(s, operator, want)
	default:
		return memberOfSet(s, convertAll(texts, event.Value.Str), tests[operator], want)
	}
}

// canFold reports whether ignoring ASCII case is the same as recasing and then
// comparing with text.
func (s *subject) canFold(text string) bool {
	recased := strings.ToLower(text)
	if s.upper {
		recased = strings.ToUpper(text)
	}
	return text != "" && isASCII(text) && recased == text
}

func foldedAffix(s *subject, operator string, want event.Value) testFunc {
	affix, atEnd, compare := strings.ToLower(want.Str()), operator == "endsWith", tests[operator]
	return func(e event.Event, r *run) (bool, error) {
		v, err := s.read(e, r)
		if err != nil {
			return false, err
		}
		text := v.Str()
		n := min(len(text), len(affix))
		if atEnd {
			text = text[len(text)-n:]
		}
		if text = text[:n]; !isText(v) || !isASCII(text) {
			return s.evalGeneral(v, compare, want)
		}
		return equalsLower(text, affix), nil
	}
}

func memberOfSet(s *subject, texts []string, compare comparison, want event.Value) testFunc {
	const longest, few = 64, 8
	set := map[string]bool{}
	for i := range texts {
		if s.recase != nil {
			texts[i] = strings.ToLower(texts[i])
		}
		set[texts[i]] = true
	}
	return func(e event.Event, r *run) (bool, error) {
		v, err := s.read(e, r)
		if err != nil {
			return false, err
		}
		switch text := v.Str(); {
		case !isText(v):
		case s.recase == nil && len(texts) <= few:
			return slices.Contains(texts, text), nil
		case s.recase == nil:
			return set[text], nil
		case !isASCII(text):
		case len(texts) <= few || len(text) > longest:
			for _, candidate := range texts {
				if equalsLower(text, candidate) {
					return true, nil
				}
			}
			return false, nil
		default:
			var lowered [longest]byte
			for i := range len(text) {
				lowered[i] = lowerASCII[text[i]]
			}
			return set[string(lowered[:len(text)])], nil
		}
		return s.evalGeneral(v, compare, want)
	}
}

func (c *closures) foldedContains(s *subject, want event.Value) testFunc {
	search, bit, shared := c.shared.add(s, strings.ToLower(want.Str()))
	return func(e event.Event, r *run) (bool, error) {
		if shared && r.known&bit != 0 {
			return r.found&bit != 0, nil
		}
		v, err := s.read(e, r)
		if err != nil {
			return false, err
		}
		text := v.Str()
		found, ascii := search.find(text)
		// A needle that is found as ASCII is there whatever else the text holds.
		if !isText(v) || !ascii && found != search.all && recasesToASCII(text) {
			return s.evalGeneral(v, contains, want)
		}
		if shared {
			r.known |= search.all
			r.found = r.found&^search.all | found
		}
		return found&bit != 0, nil
	}
}

// memo holds the results of the current event's shared searches, a bit for each needle.
type memo struct{ known, found uint64 }

// sharedSearches gathers the needles that several conditions look for in the
// same field, so that one pass finds them all.
type sharedSearches struct {
	fields  [][]string
	finders []*finder
	needles int
}

// add returns the finder and bit for a needle, and whether it is in the memo.
// s may be nil.
func (s *sharedSearches) add(in *subject, text string) (*finder, uint64, bool) {
	if s == nil || in.value != nil || s.needles == 64 {
		lone := &finder{needles: []needle{{text, 1}}}
		lone.build()
		return lone, 1, false
	}
	i := slices.IndexFunc(s.fields, func(names []string) bool { return slices.Equal(names, in.path.Names()) })
	if i < 0 {
		i, s.fields, s.finders = len(s.fields), append(s.fields, in.path.Names()), append(s.finders, &finder{})
	}
	bit := uint64(1) << s.needles
	s.needles++
	s.finders[i].needles = append(s.finders[i].needles, needle{text, bit})
	return s.finders[i], bit, true
}

func (s *sharedSearches) build() {
	for _, f := range s.finders {
		f.build()
	}
}
