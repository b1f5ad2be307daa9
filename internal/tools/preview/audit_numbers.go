package preview

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"weir/internal/match/logpattern"
	"weir/pipeline/event"
)

// A summary of fewer than fewestJudged events may span a gap or a relation: they are too few to show one.
const fewestJudged = 200

// numberAudit finds the summaries whose ranges hide something: they span a wide gap in the input's
// numbers, or count pairs that are usually equal together with those that are not.
type numberAudit struct {
	series  map[slot]*series
	kept    int
	scratch []number
}

// slot is a numeric field, or one of the numbers after a word in a text.
type slot struct {
	path, after string
	index       int
}

// series is the numbers of one slot.
type series struct {
	values map[float64]*Hidden // nil once there are too many
	// ranges are those of large summaries.
	ranges []span
	pairs  map[slot]*pair
}

type span struct{ least, greatest float64 }

// pair compares a slot with one that comes shortly before it.
type pair struct {
	// equal counts the events where they are, and with another value than the time before.
	equal   int64
	last    float64
	unequal Hidden
	// isBlurred is set once a summary has overlapping ranges for the two, and does not say how they compare.
	isBlurred bool
}

type number struct {
	slot
	span
}

// nextPart returns a word, a placeholder, or a number with all that is joined to it.
func nextPart(text string) (part, rest string) {
	start := strings.IndexFunc(text, func(r rune) bool { return r == '<' || isAlphanumeric(r) })
	if start < 0 {
		return "", ""
	}
	text, joiners := text[start:], "_"
	if text[0] == '<' {
		const longestRange = 64
		end := strings.IndexByte(text[:min(len(text), longestRange)], '>')
		if end < 2 || strings.Trim(text[1:end], "#*.0123456789") != "" {
			return "<", text[1:]
		}
		return text[:end+1], strings.TrimLeftFunc(text[end+1:], unicode.IsLetter)
	} else if unicode.IsDigit(rune(text[0])) {
		joiners = "_.:-"
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune(joiners, r) })
	return text[:len(text)-len(rest)], rest
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// numbersOf reads an event or a summary. A number after a varying word or identifier is not matched up, and so not checked.
func numbersOf(v event.Value, path string, found []number) []number {
	for _, f := range v.Fields() {
		found = numbersOf(f.Value, path+"."+f.Name, found)
	}
	for i, item := range v.Items() {
		found = numbersOf(item, path+"."+strconv.Itoa(i), found)
	}
	if v.IsNumeric() {
		return append(found, number{slot{path: path}, span{v.Float(), v.Float()}})
	} else if v.Kind() != event.KindString {
		return found
	}
	at := slot{path: path}
	for part, rest := nextPart(v.Str()); part != ""; part, rest = nextPart(rest) {
		if part == "<" || part[0] != '<' && !unicode.IsDigit(rune(part[0])) {
			at.after, at.index = part, 0
			continue
		}
		at.index++
		from, to, _ := strings.Cut(strings.TrimFunc(part, func(r rune) bool { return !unicode.IsDigit(r) }), "..")
		if strings.Trim(from, ".0123456789") != "" {
			continue
		}
		least, err := strconv.ParseFloat(from, 64)
		if greatest, _ := strconv.ParseFloat(cmp.Or(to, from), 64); err == nil {
			found = append(found, number{at, span{least, greatest}})
		}
	}
	return found
}

const pairReach = 3

func (a *numberAudit) seeInput(e event.Event) {
	numbers := numbersOf(e.Body, "", a.scratch[:0])
	a.scratch = numbers
	for i, n := range numbers {
		s := a.series[n.slot]
		if s == nil && a.kept >= mostAudited {
			continue
		} else if s == nil {
			s = &series{values: map[float64]*Hidden{}, pairs: map[slot]*pair{}}
			a.series[n.clone()], a.kept = s, a.kept+1
		}
		a.count(s, n.least, e)
		for _, before := range numbers[max(i-pairReach, 0):i] {
			p := s.pairs[before.slot]
			if p == nil && a.kept < mostAudited {
				p = new(pair)
				s.pairs[before.clone()], a.kept = p, a.kept+1
			}
			if p != nil {
				p.see(before.least, n.least, e)
			}
		}
	}
}

func (s slot) clone() slot { return slot{s.path, strings.Clone(s.after), s.index} }

// count keeps eight bits of a number, which is enough to show a gap.
func (a *numberAudit) count(s *series, value float64, e event.Event) {
	rounded := math.Float64frombits(math.Float64bits(value) >> 44 << 44)
	h := s.values[rounded]
	if h == nil && (s.values == nil || a.kept >= mostAudited) {
		s.values, a.kept = nil, a.kept-len(s.values)
		return
	} else if h == nil {
		h = &Hidden{Value: strconv.FormatFloat(value, 'f', -1, 64), Example: exampleOf(e)}
		s.values[rounded], a.kept = h, a.kept+1
	}
	h.Events++
}

func (p *pair) see(left, right float64, e event.Event) {
	if left != right {
		if p.unequal.Events++; p.unequal.Value == "" {
			p.unequal.Value = strconv.FormatFloat(left, 'f', -1, 64) + " against " + strconv.FormatFloat(right, 'f', -1, 64)
			p.unequal.Example = exampleOf(e)
		}
	} else if left != p.last {
		p.equal, p.last = p.equal+1, left
	}
}

func (a *numberAudit) seeOutput(e event.Event, count int64) {
	if count < fewestJudged {
		return
	}
	numbers := numbersOf(logpattern.WithoutSummaryFields(e.Body), "", nil)
	for i := range numbers { // a fixed pattern's ranges are beside its example
		if numbers[i].path == "."+logpattern.PatternField {
			numbers[i].path = "." + event.MessageField
		}
	}
	ranges, _ := e.Get(logpattern.RangesField)
	for _, f := range ranges.Fields() {
		if r := f.Value.Items(); len(r) >= 2 {
			numbers = append(numbers, number{slot{path: "." + f.Name}, span{r[0].Float(), r[1].Float()}})
		}
	}
	_, statesRelations := e.Get(logpattern.RelationsField)
	for _, n := range numbers {
		s := a.series[n.slot]
		if s == nil || n.least == n.greatest {
			continue
		}
		if a.kept < mostAudited {
			s.ranges, a.kept = append(s.ranges, n.span), a.kept+1
		}
		for _, other := range numbers {
			if p := s.pairs[other.slot]; p != nil && !statesRelations && other.least < n.greatest && n.least < other.greatest && other.least < other.greatest {
				p.isBlurred = p.isBlurred || p.unequal.Events > 0
			}
		}
	}
}

func (a *numberAudit) hidden() (found []Hidden) {
	for _, s := range a.series {
		found = append(found, s.beyondGaps()...)
		for _, p := range s.pairs {
			if p.isBlurred && p.equal >= fewestJudged && p.equal >= p.unequal.Events {
				found = append(found, p.unequal)
			}
		}
	}
	return found
}

// beyondGaps finds a range that spans the one gap which is many times wider than any other in it.
func (s *series) beyondGaps() (found []Hidden) {
	all := slices.Sorted(maps.Keys(s.values))
	for _, r := range s.ranges {
		const rounding, fewestValues, wider, leastRatio, leastShare = 1.005, 16, 5, 1.08, 0.11
		from, _ := slices.BinarySearch(all, r.least/rounding)
		to, _ := slices.BinarySearch(all, r.greatest*rounding)
		if r.least <= 0 || to-from < fewestValues {
			continue
		}
		values, widest, next := all[from:to], 1, 0.0
		gap := func(i int) float64 { return values[i] - values[i-1] }
		for i := 2; i < len(values); i++ {
			if next = max(next, min(gap(i), gap(widest))); gap(i) > gap(widest) {
				widest = i
			}
		}
		// A long tail has wide gaps too, but they are a small share of it on a logarithmic scale.
		ratio := values[widest] / values[widest-1]
		if gap(widest) < wider*next || ratio < max(leastRatio, math.Pow(r.greatest/r.least, leastShare)) {
			continue
		}
		// The side with fewer different numbers is the one that stands out.
		side, edge := values[widest:], values[widest]
		if 2*widest < len(values) {
			side, edge = values[:widest], values[widest-1]
		}
		h := Hidden{Value: s.values[edge].Value, Example: s.values[edge].Example}
		for _, v := range side {
			h.Events += s.values[v].Events
		}
		if !slices.Contains(found, h) {
			found = append(found, h)
		}
	}
	return found
}
