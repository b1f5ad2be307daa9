package logpattern

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/pipeline/event"
)

// Query finds the events that a summary stands for.
type Query struct {
	// From and To bound the events' times, To being exclusive. They are zero if unknown.
	From, To time.Time

	// A query has either a text or a body.
	text      textPattern
	body      event.Value
	texts     map[string]textPattern // of the body
	ranges    []fieldRange
	relations []statedRelation
}

type fieldRange struct {
	path            event.Path
	least, greatest float64
}

// ParseQuery reads a whole summary as JSON, which also gives its times and its other fields,
// or only the text of its pattern.
func ParseQuery(text string) (*Query, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the pattern is empty; give a summary's JSON, or its message")
	}
	body, err := new(event.Decoder).Decode(new(event.Arena), text)
	if err != nil || body.Kind() != event.KindObject {
		return &Query{text: parseText(text)}, nil //nolint:nilerr // what is not JSON is a text
	}
	q := &Query{texts: map[string]textPattern{}}
	_, isSummary := body.Get(CountField)
	if pattern, _ := body.Get(PatternField); isSummary && hasExample(body) {
		const lineAndPattern = 2
		if example := WithoutSummaryFields(body).Fields(); len(example) == lineAndPattern && isLine(event.Object(example[:1])) {
			q.body = event.Object([]event.Field{{Name: event.MessageField, Value: pattern}})
			q.parseTexts(q.body)
		} else if q, err = ParseQuery(pattern.Str()); err != nil {
			return nil, err
		}
	} else {
		q.body = WithoutSummaryFields(body)
		q.parseTexts(q.body)
	}
	first, _ := body.Get(FirstField)
	last, _ := body.Get(LastField)
	q.From, _ = time.Parse(time.RFC3339, first.Str())
	if to, err := time.Parse(time.RFC3339, cmp.Or(last.Str(), first.Str())); err == nil {
		q.To = to.Add(time.Second)
	}
	relations, _ := body.Get(RelationsField)
	for _, text := range relations.Items() {
		if r, ok := parseRelation(text.Str()); ok {
			q.relations = append(q.relations, r)
		}
	}
	ranges, _ := body.Get(RangesField)
	for _, f := range ranges.Fields() {
		if path, err := event.ParsePath(f.Name); err == nil && len(f.Value.Items()) >= 2 {
			q.ranges = append(q.ranges, fieldRange{path, f.Value.Items()[0].Float(), f.Value.Items()[1].Float()})
		}
	}
	return q, nil
}

// hasExample tells PatternField from a field of the events' own by that name: a learnt
// pattern's name is a hash, or absent.
func hasExample(summary event.Value) bool {
	pattern, _ := summary.Get(PatternField)
	name, _ := summary.Get(NameField)
	return pattern.Kind() == event.KindString && !learntName.MatchString(name.Str())
}

var learntName = regexp.MustCompile(`^([0-9a-f]{8})?$`)

func (q *Query) parseTexts(v event.Value) {
	if v.Kind() == event.KindString {
		q.texts[v.Str()] = parseText(v.Str())
	}
	for _, f := range v.Fields() {
		q.parseTexts(f.Value)
	}
	for _, item := range v.Items() {
		q.parseTexts(item)
	}
}

// Fits reports whether an event fits the pattern, whatever its time. It is safe for concurrent use.
// A line that was stored before it was parsed fits if it holds the pattern's message.
func (q *Query) Fits(e event.Event) bool {
	return q.fitsPattern(e) && !slices.ContainsFunc(q.relations, func(r statedRelation) bool {
		left, right := q.operand(e, r.left), q.operand(e, r.right)
		return left.lexeme != nil && right.lexeme != nil && orderOf(left.value, right.value, r.order != unequal) != r.order
	})
}

// operand has no lexeme if the event has no such value.
func (q *Query) operand(e event.Event, ref reference) (o operand) {
	v, found := ref.path.Get(e.Body)
	text, start := v.Str(), 0
	if ref.placeholder > 0 {
		p := q.text
		if pattern, _ := ref.path.Get(q.body); !q.body.IsNull() {
			p = q.texts[pattern.Str()]
		}
		if found = found && ref.placeholder < len(p); found {
			start = append(slices.Clip(p[:ref.placeholder-1]), piece{literal: p[ref.placeholder-1].literal}).match(text, 0)
		}
	} else if v.IsNumeric() {
		text = strings.TrimPrefix(v.String(), "-")
	}
	if found && start >= 0 && start < len(text) {
		end, k := lex(text, start)
		o.set(&lexeme{text: text[start:end], hash: Hash(text[start:end]), kind: k})
	}
	return o
}

func (q *Query) fitsPattern(e event.Event) bool {
	message, _ := Message(e)
	if q.body.IsNull() {
		return q.text.fits(message) || isLine(e.Body) && q.text.isWithin(message)
	}
	if isLine(e.Body) && !isLine(q.body) {
		pattern, found := Message(event.Event{Body: q.body})
		return found && q.texts[pattern].isWithin(message)
	}
	return q.fits(q.body, e.Body) && !slices.ContainsFunc(q.ranges, func(r fieldRange) bool {
		v, _ := r.path.Get(e.Body)
		return v.IsNumeric() && (v.Float() < r.least || v.Float() > r.greatest)
	})
}

func (q *Query) fits(pattern, v event.Value) bool {
	switch pattern.Kind() {
	case event.KindObject:
		return v.Kind() == event.KindObject && !slices.ContainsFunc(pattern.Fields(), func(f event.Field) bool {
			// Some loggers repeat a name.
			return !slices.ContainsFunc(v.Fields(), func(g event.Field) bool { return g.Name == f.Name && q.fits(f.Value, g.Value) })
		})
	case event.KindArray: // without the items that varied
		wanted := pattern.Items()
		for _, item := range v.Items() {
			if len(wanted) > 0 && q.fits(wanted[0], item) {
				wanted = wanted[1:]
			}
		}
		return v.Kind() == event.KindArray && len(wanted) == 0
	case event.KindString:
		return q.texts[pattern.Str()].fits(v.Str())
	default:
		return event.Equal(pattern, v)
	}
}

// statedRelation is a relation as a summary states it.
type statedRelation struct {
	left, right reference
	order       order
}

// reference is a field, or the placeholder of that number in its text.
type reference struct {
	path        event.Path
	placeholder int
}

func parseRelation(text string) (_ statedRelation, ok bool) {
	for o, sign := range orderSigns {
		if before, after, found := strings.Cut(text, sign); found {
			left, leftOK := parseReference(before)
			right, rightOK := parseReference(after)
			return statedRelation{left, right, order(o)}, leftOK && rightOK
		}
	}
	return statedRelation{}, false
}

func parseReference(text string) (_ reference, ok bool) {
	field, number, _ := strings.Cut(text, "#")
	path, err := event.ParsePath(field)
	placeholder, _ := strconv.Atoi(number)
	return reference{path, placeholder}, err == nil
}
