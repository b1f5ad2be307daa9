package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"weir/internal/match/logpattern"
	"weir/pipeline/event"
)

const (
	// A position holds outcomes if at least fewestEvents give it no more than mostOutcomes values.
	mostOutcomes, fewestEvents = 4, 20
	// mostTokens is how many different tokens a position counts, and mostAudited bounds each of an audit's tables.
	mostTokens, mostAudited = 256, 200_000
)

// audit checks a summarising node by counting, with none of the node's own judgement: no levels
// and no learnt patterns. Over the whole sample it finds what stands out at each position: one of a
// few words or short numbers, a stranger among many, a number beyond a gap, or two that differ where
// they are usually equal. Each must come out as often as it went in, a summary counting for all
// that it stands for.
type audit struct {
	in map[position]*column
	// out counts tokens wherever they stand in a field, since placeholders shift positions.
	out map[fieldValue]int64
	// kept counts the tokens of all columns.
	kept    int
	numbers numberAudit
}

// position is so many tokens after a word, in a field. A directory comes after those above it too.
type position struct {
	field, after string
	offset       int
}

type fieldValue struct{ field, value string }

// column is what one position has had.
type column struct {
	tokens map[string]*Hidden // nil once there are too many
	events int64
	// isPlain is set while each token could be an outcome.
	isPlain bool
}

func newAudit() *audit {
	return &audit{in: map[position]*column{}, out: map[fieldValue]int64{}, numbers: numberAudit{series: map[slot]*series{}}}
}

func exampleOf(e event.Event) string {
	text, _ := textOf(e)
	return strings.Clone(prefixOf(text))
}

func (a *audit) seeInput(e event.Event) {
	a.numbers.seeInput(e)
	eachTokenAndDirectory(e, func(at position, token string, mayBeOutcome bool) {
		c := a.in[at]
		if c == nil && len(a.in) < mostAudited {
			c = &column{tokens: map[string]*Hidden{}, isPlain: true}
			a.in[position{strings.Clone(at.field), strings.Clone(at.after), at.offset}] = c
		}
		if c == nil || c.tokens == nil {
			return
		}
		h := c.tokens[token]
		if h == nil && (len(c.tokens) == mostTokens || a.kept == mostAudited || !mayBeOutcome && !isName(token)) {
			c.tokens, a.kept = nil, a.kept-len(c.tokens)
			return
		} else if h == nil {
			h = &Hidden{Value: strings.Clone(token), Example: exampleOf(e)}
			c.tokens[h.Value], c.isPlain, a.kept = h, c.isPlain && mayBeOutcome, a.kept+1
		}
		c.events++
		h.Events++
	})
}

func (a *audit) seeOutput(e event.Event) {
	count, _ := e.Get(logpattern.CountField)
	a.numbers.seeOutput(e, count.Int())
	eachTokenAndDirectory(e, func(at position, token string, _ bool) {
		key := fieldValue{at.field, token}
		if _, known := a.out[key]; (isPlain(token) || isName(token)) && (known || len(a.out) < mostAudited) {
			a.out[fieldValue{strings.Clone(at.field), strings.Clone(token)}] += max(count.Int(), 1)
		}
	})
}

// outcomes returns all of a few tokens, or the names that come far less or more often than the rest of an even set.
func (c *column) outcomes() []*Hidden {
	tokens := slices.SortedFunc(maps.Values(c.tokens), func(a, b *Hidden) int { return cmp.Compare(a.Events, b.Events) })
	switch n := len(tokens); {
	case n < 2 || c.events < fewestEvents:
		return nil
	case n <= mostOutcomes && c.isPlain:
		return tokens
	case tokens[n-1-n/8].Events > 2*tokens[n/8].Events || n < 4*mostOutcomes:
		return nil
	default:
		const far = 8
		usual := tokens[n/2].Events
		return slices.DeleteFunc(tokens, func(h *Hidden) bool {
			return !isName(h.Value) || far*h.Events > min(usual, 32) && (h.Events < far*usual || usual < far)
		})
	}
}

func (a *audit) hidden() []Hidden {
	found := a.numbers.hidden()
	for at, c := range a.in {
		for _, h := range c.outcomes() {
			if out, known := a.out[fieldValue{at.field, h.Value}]; h.Events > out && (known || len(a.out) < mostAudited) {
				found = append(found, Hidden{Value: h.Value, Events: h.Events - out, Example: h.Example})
			}
		}
	}
	slices.SortFunc(found, func(a, b Hidden) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.Example, b.Example), cmp.Compare(a.Value, b.Value))
	})
	// A path and its directory are one outcome.
	found = slices.CompactFunc(found, func(a, b Hidden) bool { return a.Events == b.Events && a.Example == b.Example })
	return found[:min(len(found), maxLostListed)]
}

// isName is true of a word, and of a path or a host's name without digits.
func isName(token string) bool {
	return len(token) <= 80 && !strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("/._-@", r) })
}

func isSeparator(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'=,|:;()[]{}`, r) }

func isWord(token string) bool {
	return !strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
}

// isPlain is true of a word, and of a number as short as a code.
func isPlain(token string) bool {
	return len(token) <= 3 && strings.Trim(token, "-.0123456789") == "" || len(token) <= 40 && isWord(token)
}

var dateWords = strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun")

func isDateWord(word string) bool {
	word = strings.TrimPrefix(word, "[")
	return len(word) == 3 && slices.Contains(dateWords, word)
}

// eachTokenAndDirectory leaves out the directories of a request, which say what was asked and not how it went.
func eachTokenAndDirectory(e event.Event, visit func(at position, token string, mayBeOutcome bool)) {
	const deepest = 4
	paths, isRequest := map[position]string{}, false
	eachToken(e.Body, "", func(at position, token string, mayBeOutcome bool) {
		visit(at, token, mayBeOutcome)
		if isRequest = isRequest || logpattern.IsRequestMethod(token); strings.HasPrefix(token, "/") {
			paths[at] = token[1:]
		}
	})
	if isRequest {
		return
	}
	for at, path := range paths {
		directories := strings.SplitN(path, "/", deepest+1)
		for _, directory := range directories[:len(directories)-1] {
			at.after += "/"
			visit(at, directory, isWord(directory))
			at.after += directory
		}
	}
}

func eachToken(v event.Value, field string, visit func(at position, token string, mayBeOutcome bool)) {
	switch v.Kind() {
	case event.KindObject:
		for _, f := range v.Fields() {
			eachToken(f.Value, f.Name, visit)
		}
	case event.KindArray:
		for _, item := range v.Items() {
			eachToken(item, field, visit)
		}
	case event.KindString:
		eachTokenOfText(v.Str(), field, visit)
	default:
		visit(position{field: field}, v.String(), isPlain(v.String()))
	}
}

// eachTokenOfText parts a text only at spaces and the marks that end a value, so that no piece
// of a time, a path or a name is taken for an outcome. Nor is a quantity, or a word in quotes.
func eachTokenOfText(text, field string, visit func(at position, token string, mayBeOutcome bool)) {
	at := position{field: field}
	for i, part := range strings.Split(text, `"`) {
		tokens := strings.FieldsFunc(part, func(r rune) bool { return r <= ' ' || r == '=' || r == '|' })
		for j, token := range tokens {
			token = cmp.Or(strings.TrimRight(token, ",;"), token)
			isQuantity := j+1 < len(tokens) && logpattern.IsUnit(strings.TrimRight(tokens[j+1], ",;.)"))
			isDate := isDateWord(token) || isDateWord(at.after) && at.offset == 0
			visit(at, token, isPlain(token) && !isQuantity && !isDate && i%2 == 0)
			if at.offset++; isWord(token) || isDateWord(token) {
				at.after, at.offset = token, 0
			}
		}
	}
}
