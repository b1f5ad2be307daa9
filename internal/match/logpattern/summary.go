package logpattern

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/pipeline/event"
)

// The fields that a summary adds.
const (
	NameField  = "pattern_name"
	CountField = "pattern_count"
	FirstField = "pattern_first"
	LastField  = "pattern_last"
	// SumsField lists the sums of the ranges in the summary's texts, in their order.
	SumsField = "pattern_sums"
	// RangesField holds the least, the greatest and the sum of each numeric field that varied.
	RangesField = "pattern_ranges"
	// OmittedField names the other fields that varied as a whole, so that one which was missing shows.
	OmittedField = "pattern_omitted"
	// RelationsField says how two values that go together compare, as in "ready < desired".
	RelationsField = "pattern_relations"
	// PatternField holds the pattern of a summary that is otherwise an example.
	PatternField = "pattern"
)

// IsSummaryField reports whether a name is one of those above, apart from PatternField.
func IsSummaryField(name string) bool {
	rest, ok := strings.CutPrefix(name, "pattern_")
	return ok && slices.Contains([]string{"name", "count", "first", "last", "sums", "ranges", "omitted", "relations"}, rest)
}

// WithoutSummaryFields returns what a summary says of its events' own fields.
func WithoutSummaryFields(summary event.Value) event.Value {
	return event.Object(slices.DeleteFunc(slices.Clone(summary.Fields()), func(f event.Field) bool { return IsSummaryField(f.Name) }))
}

// Summary returns an event that holds only what is true of all those counted: their texts with
// placeholders, and the fields that did not vary. With asExample it is the first event instead,
// and has all that in PatternField.
func (t *Tally) Summary(name string, asExample bool) event.Event {
	added := []event.Field{{Name: NameField, Value: event.String(name)}, {Name: CountField, Value: event.Int(t.Count)}}
	g := generalizer{holes: t.holes}
	if len(t.relations) > 0 {
		g.names = map[position]string{}
	}
	pattern, _ := g.value(t.Example.Body, "")
	fields := pattern.Fields()
	if asExample {
		text := pattern.String()
		if isLine(pattern) {
			text = fields[0].Value.Str()
		}
		fields = append(slices.Clip(t.Example.Fields()), event.Field{Name: PatternField, Value: event.String(text)})
	}
	added = append(added, event.Field{Name: FirstField, Value: timeOf(t.first)})
	if t.last/1e9 != t.first/1e9 {
		added = append(added, event.Field{Name: LastField, Value: timeOf(t.last)})
	}
	if len(g.sums) > 0 {
		added = append(added, event.Field{Name: SumsField, Value: event.Array(g.sums)})
	}
	if len(g.ranges) > 0 {
		added = append(added, event.Field{Name: RangesField, Value: event.Object(g.ranges)})
	}
	if len(g.omitted) > 0 {
		added = append(added, event.Field{Name: OmittedField, Value: event.Array(g.omitted)})
	}
	var relations []event.Value
	for _, r := range t.relations {
		if left, right := g.names[r.left], g.names[r.right]; r.isTelling && left != "" && right != "" {
			relations = append(relations, event.String(left+orderSigns[r.order]+right))
		}
	}
	if len(relations) > 0 {
		added = append(added, event.Field{Name: RelationsField, Value: event.Array(relations)})
	}
	return t.Example.WithFields(slices.Concat(fields, added))
}

// isLine is true of a body that has only a message.
func isLine(body event.Value) bool {
	fields := body.Fields()
	return len(fields) == 1 && fields[0].Name == event.MessageField && fields[0].Value.Kind() == event.KindString
}

func timeOf(nanoseconds int64) event.Value {
	return event.String(time.Unix(0, nanoseconds).UTC().Format(time.RFC3339))
}

// generalizer takes the holes out of an event.
type generalizer struct {
	holes         []tallyHole
	leaf          int32
	sums, omitted []event.Value
	ranges        []event.Field
	// names says what relations call the holes: a field's path, with # and a placeholder's number in a text.
	names map[position]string
}

// value returns false if nothing is left of v. A field that is one hole is left out, since a
// placeholder would not have the type that a store expects there.
func (g *generalizer) value(v event.Value, path string) (_ event.Value, kept bool) {
	switch v.Kind() {
	case event.KindObject:
		fields := make([]event.Field, 0, len(v.Fields()))
		for _, f := range v.Fields() {
			if value, kept := g.value(f.Value, path+"."+f.Name); kept {
				fields = append(fields, event.Field{Name: f.Name, Value: value})
			}
		}
		return event.Object(fields), true
	case event.KindArray:
		items := make([]event.Value, 0, len(v.Items()))
		for i, item := range v.Items() {
			if value, kept := g.value(item, path+"."+strconv.Itoa(i)); kept {
				items = append(items, value)
			}
		}
		return event.Array(items), true
	}
	n := 0
	for n < len(g.holes) && g.holes[n].Leaf == g.leaf {
		n++
	}
	holes, text := g.holes[:n], v.Str()
	if g.holes, g.leaf = g.holes[n:], g.leaf+1; n == 0 {
		return v, true
	}
	h := holes[0]
	isText := v.Kind() == event.KindString || v.Kind() == event.KindBytes
	if isText && (int(h.End-h.Start) < len(text) || isTextField(path[1:])) {
		return event.String(g.text(text, path[1:], holes)), true
	}
	if h.isConstant() {
		return v, true
	}
	if g.names != nil {
		g.names[h.position] = path[1:]
	}
	if h.Measured {
		least, greatest, sum := h.Value, h.greatest, h.sum
		if v.IsNumeric() && v.Float() < 0 {
			least, greatest, sum = -greatest, -least, -sum
		}
		g.ranges = append(g.ranges, event.Field{Name: path[1:], Value: event.Array([]event.Value{numberOf(least), numberOf(greatest), numberOf(rounded(sum))})})
	} else {
		g.omitted = append(g.omitted, event.String(path[1:]))
	}
	return event.Value{}, false
}

func (g *generalizer) text(text, path string, holes []tallyHole) string {
	var out strings.Builder
	done, placeholders := 0, 0
	for _, h := range holes {
		if int(h.Start) < done || h.End < h.Start || int(h.End) > len(text) || h.isConstant() {
			continue
		}
		if placeholders++; g.names != nil {
			g.names[h.position] = path + "#" + strconv.Itoa(placeholders)
		}
		out.WriteString(text[done:h.Start])
		switch done = int(h.End); {
		case h.Word:
			out.WriteString(wordPlaceholder)
		case h.Measured:
			out.WriteString("<" + numberOf(h.Value).Str() + ".." + numberOf(h.greatest).Str() + ">")
			g.sums = append(g.sums, numberOf(rounded(h.sum)))
		default:
			// Summaries that are kept apart by their networks must not read alike.
			if network, _, _ := strings.Cut(text[h.Start:h.End], "."); h.Value > 0 && h.Value == h.greatest && isAddress(text, int(h.Start)) {
				out.WriteString(network + ".")
			}
			out.WriteString(valuePlaceholder)
		}
	}
	return out.String() + text[done:]
}

func numberOf(f float64) event.Value { return event.Number(strconv.FormatFloat(f, 'f', -1, 64)) }

// rounded removes the error that adding up fractions leaves.
func rounded(sum float64) float64 {
	if sum == math.Trunc(sum) {
		return sum
	}
	sum, _ = strconv.ParseFloat(strconv.FormatFloat(sum, 'g', 12, 64), 64)
	return sum
}

// MostBytes is about the most that the summary could take, however many events are added.
func (t *Tally) MostBytes(asExample bool) int64 {
	const added, perRange, perRelation = 160, 24, 32
	example := t.Example.Body.Size()
	if asExample {
		example *= 2
	}
	bytes := example + added + perRelation*len(t.relations)
	for i := range t.holes {
		if h := &t.holes[i]; h.Measured {
			bytes += perRange + 2*int(h.End-h.Start)
		}
	}
	return int64(bytes)
}
