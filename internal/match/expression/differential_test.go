package expression

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr"

	"weir/pipeline/event"
)

// generator draws conditions and events from one small vocabulary, so that they often match.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) text(pieces int) string {
	var b strings.Builder
	for range g.IntN(pieces + 1) {
		b.WriteString(g.pick("k", "K", "is", "IS", "kiss", "KISS", "Disk", "disk full", "partition", "PartitioN", " ", "@", "`", "[", "{", "\x00"))
		if g.IntN(12) == 0 {
			b.WriteString(g.pick("\u212a", "\u0130", "\u0131", "\u017f", "é", "É", "\xff", "\xe2\x84"))
		}
	}
	return b.String()
}

func (g generator) literal() string {
	return strconv.Quote([]func(string) string{strings.ToLower, strings.ToLower, strings.ToUpper, strings.Clone}[g.IntN(4)](g.text(2)))
}

func (g generator) value() event.Value {
	switch g.IntN(16) {
	case 0:
		v, _ := event.ParseJSON(g.pick("null", "true", "false", "3", "3.0", "-1", "9223372036854775807", "18446744073709551615", `["k",3]`, `{"k":"kiss"}`))
		return v
	case 1:
		return event.Bytes([]byte(g.text(3)))
	case 2, 3, 4, 5, 6, 7:
		return event.String(g.text(2))
	default:
		return event.String(g.text(20))
	}
}

func (g generator) event() event.Event {
	e := event.New(event.Field{Name: "a", Value: g.value()}, event.Field{Name: "b", Value: g.value()},
		event.Field{Name: "o", Value: event.New(event.Field{Name: "k", Value: g.value()}).Body})
	e.Meta = &event.Meta{Key: g.value()}
	return e
}

func (g generator) operand() string {
	field := g.pick("a", "a", "b", "o.k", "a.k", "missing", "meta.key", "(missing ?? b)")
	return fmt.Sprintf(g.pick("%s", "lower(%s)", "lower(%s)", "upper(%s)"), field)
}

func (g generator) pattern(depth int) string {
	switch n := g.IntN(5); {
	case n < 2 && depth > 0:
		return "(" + g.pattern(depth-1) + "|" + g.pattern(depth-1) + ")" + g.pick("", "", "+", "*", "?", "{0,2}")
	case n == 2 && depth > 0:
		return g.pattern(depth-1) + g.pattern(depth-1)
	default:
		return g.pick("kiss", "KISS", "disk", "Disk full", "(?i:partition)", "(?-i:PartitioN)", "isk[ k]", `\bkiss`, "is", ".", "kiss\u212a", "\u212aiss", "isé", "", "$", `@\x00is`)
	}
}

func (g generator) condition(depth int) string {
	switch n := g.IntN(12); {
	case n < 3 && depth > 0:
		return "(" + g.condition(depth-1) + g.pick(" && ", " || ", " == ") + g.condition(depth-1) + ")"
	case n == 3 && depth > 0:
		return "!(" + g.condition(depth-1) + " ? " + g.condition(depth-1) + " : " + g.pick("a", "nil", "true") + ")"
	case n == 4:
		items := make([]string, g.IntN(14))
		for i := range items {
			items[i] = strconv.Quote(strings.ToLower("k" + g.text(1)))
		}
		return "(" + g.operand() + g.pick(" in [", " not in [") + strings.Join(items, ",") + "])"
	case n == 5:
		return "(" + g.pick("len(a)", "len(b) * 2 - 1", "b") + g.pick(" < ", " >= ", " == ") + g.pick("3", "len(o.k)", "18446744073709551615") + ")"
	case n == 6:
		return "(" + g.operand() + " matches " + strconv.Quote(g.pick("", "(?i)")+g.pattern(2)) + ")"
	default:
		return "(" + g.operand() + g.pick(" contains ", " contains ", " contains ", " startsWith ", " endsWith ", " == ", " != ", " <= ") + g.literal() + ")"
	}
}

func mustCondition(t testing.TB, text string) Condition {
	t.Helper()
	c, err := ParseCondition(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return c
}

func TestClosuresAgreeWithTheVM(t *testing.T) {
	g, outcomes := generator{rand.New(rand.NewPCG(1, 1))}, map[string]int{}
	for range 600 {
		var conditions []Condition
		var oracles []valueFunc
		for range 1 + g.IntN(6) {
			c, err := ParseCondition(g.condition(2))
			if _, isSlip := errors.AsType[event.Slip](err); err != nil && !isSlip { // A slip can still be run.
				t.Fatal(err)
			}
			conditions, oracles = append(conditions, c), append(oracles, c.tree.onVM(c.tree.root))
		}
		group := NewConditions(conditions)
		for range 40 {
			e := g.event()
			var matches []int
			var firstErr error
			for i, c := range conditions {
				v, wantErr := oracles[i](e, nil)
				want := fmt.Sprint(v.Bool(), wantErr)
				if got := fmt.Sprint(c.Match(e)); got != want {
					t.Fatalf("%s on %q: closures give %s, the VM %s", c, e.Body, got, want)
				}
				outcomes[fmt.Sprint(v.Bool(), wantErr != nil)]++
				if firstErr == nil {
					if firstErr = wantErr; v.Bool() {
						matches = append(matches, i)
					}
				}
			}
			if got, _, err := group.Match(nil, e, false); !slices.Equal(got, matches) || fmt.Sprint(err) != fmt.Sprint(firstErr) {
				t.Fatalf("%v on %q: together they give %v, %v; alone %v, %v", conditions, e.Body, got, err, matches, firstErr)
			}
		}
	}
	if outcomes["true false"] < 5000 || outcomes["false false"] < 5000 || outcomes["false true"] < 500 {
		t.Errorf("the cases are lopsided: %v", outcomes)
	}
}

// looping draws an expression that may use the names, which are in scope.
func (g generator) looping(depth int, names ...string) string {
	if depth == 0 {
		return g.pick(slices.Concat(names, names, []string{"l", "1", "n", "o.k", "nil", "meta.key"})...)
	}
	part := func(more ...string) string { return g.looping(g.IntN(depth), slices.Concat(names, more)...) }
	list := g.pick("l", "l", "l", "ll", "e", "missing", "["+part()+", "+part()+"]", part())
	outer := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "#acc" })
	body := func(more ...string) string {
		return g.looping(depth-1, slices.Concat(outer, more, []string{"#", "#", "#index"})...)
	}
	switch g.IntN(10) {
	case 0, 1, 2:
		test := "(" + body() + g.pick(" == ", " != ", " < ") + body() + ")"
		loop := g.pick("all", "any", "none", "one", "count", "filter", "find", "findIndex", "findLast", "findLastIndex")
		return loop + "(" + list + ", " + g.pick(test, test, "!"+test, test+" && # != 1", test+" || # == 1", "#") + ")"
	case 3, 4:
		return g.pick("map", "map", "sum", "sortBy") + "(" + list + ", " + body() + ")"
	case 5:
		return g.pick("groupBy("+list+", "+body()+" ?? 0)", "map_values(o, "+body()+")")
	case 6:
		return "reduce(" + list + ", " + body("#acc", "#acc") + g.pick(")", ", "+part()+")")
	case 7:
		name := g.pick("x", "y")
		return "(let " + name + " = " + part() + "; " + g.looping(depth-1, append(slices.Clone(names), name)...) + ")"
	default:
		return fmt.Sprintf(g.pick("(%s + %s)", "[%s, %s]", "(%s ?? %s)", "try(%s * 2, %s)", "(%s == 1 ? 0 : %s)", "[%s, %s][0].k.j", "join([string(%s), string(%s)], '-')"), part(), part())
	}
}

func TestLoopsAgreeWithTheVM(t *testing.T) {
	g, outcomes := generator{rand.New(rand.NewPCG(4, 4))}, map[bool]int{}
	events := []event.Event{
		eventOf(t, `{"l":[1,0,2,1],"ll":[[1],[],[2,1]],"e":[],"n":2,"o":{"k":1,"j":2}}`),
		eventOf(t, `{"l":[true,null,false],"ll":[{"k":{"j":1}},"x",1.50],"e":[],"n":"x","o":{"k":[1]}}`),
	}
	for range 4000 {
		text := g.looping(1 + g.IntN(3))
		x, _ := ParseExpression(text) // a slip can still be run
		if x.IsZero() {
			continue
		}
		oracle := x.tree.onVM(x.tree.root)
		for _, e := range slices.Concat(events, events) {
			got, err := x.Eval(e)
			want, wantErr := oracle(e, nil)
			if strings.Contains(text, "try") && strings.Contains(fmt.Sprint(wantErr), "reduce of empty") {
				continue // the VM's try cannot catch it
			}
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got.String() != want.String() {
				t.Fatalf("%s on %s: closures give %v, %v; the VM %v, %v", text, e.Body, got, err, want, wantErr)
			}
			outcomes[err == nil]++
		}
	}
	if outcomes[true] < 6000 || outcomes[false] < 1000 {
		t.Errorf("the cases are lopsided: %v", outcomes)
	}
}

func TestThePrefilterRulesOutNoMatch(t *testing.T) {
	g, filtered := generator{rand.New(rand.NewPCG(3, 3))}, 0
	for range 1000 {
		pattern := g.pick("", "(?i)") + g.pattern(2)
		c, _ := ParseCondition("a matches " + strconv.Quote(pattern)) // a slip can still be run
		if (&closures{tree: c.tree}).prefilteredMatch(callOf(c.tree.root)) == nil {
			continue
		}
		filtered++
		oracle := regexp.MustCompile(pattern)
		for range 60 {
			text := strings.Replace(g.text(6), g.pick("k", "s", "S", "none"), g.pick("\u212a", "\u017f"), 1)
			if got, err := c.Match(event.New(event.Field{Name: "a", Value: event.String(text)})); err != nil || got != oracle.MatchString(text) {
				t.Fatalf("%q on %q: got %v, %v", pattern, text, got, err)
			}
		}
	}
	if filtered < 200 {
		t.Errorf("only %d patterns had a prefilter", filtered)
	}
}

// On present fields of the right type, the patches must change nothing.
func TestPatchesAgreeWithStockExpr(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(2, 2))}
	for _, text := range []string{
		`[m + n * 2 - -m, m / 4, m % 7, n ** 2, m + 0.5, abs(m), max(m, n), min([m, n]), round(m / 3), floor(m / 3), int(m / 3)]`,
		`[m < n, m <= n, m > n, m >= n, m == n, m != n, -5 < m < 5, m in 1..5, m in [n, 2.0], m > 0 ? m : n]`,
		`[a < b, a + b, a contains b, a startsWith b, a endsWith b, a matches "^k|s$", lower(a), upper(a), len(a), string(m)]`,
		`[split(a, "s"), trim(a), indexOf(a, b), hasPrefix(a, b), replace(a, "k", b), {"x": a}.x, [a, b][-1]]`,
		`let l = [m, n, 3]; [all(l, # > 0), one(l, # == 3), count(l, # < 0), sum(l), sort(l), sortBy(l, -#), uniq(l), l[1:], findIndex(l, # == n), mean(l)]`,
	} {
		ours, err := ParseExpression(text)
		if err != nil {
			t.Fatal(err)
		}
		program, err := expr.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		for range 300 {
			env := map[string]any{"a": g.text(3), "b": g.text(1), "m": g.IntN(21) - 10, "n": g.IntN(21) - 10}
			var fields []event.Field
			for name, v := range env {
				fields = append(fields, event.Field{Name: name, Value: fromVM(v)})
			}
			want, wantErr := expr.Run(program, env)
			got, err := ours.Eval(event.New(fields...))
			if err != nil || wantErr != nil || !event.Equal(got, fromVM(want)) {
				t.Fatalf("%s on %v:\n got %v, %v\nwant %v, %v", text, env, got, err, fromVM(want), wantErr)
			}
		}
	}
}

func TestForeignCasesAreComplete(t *testing.T) {
	var found []string
	for r := rune(utf8.RuneSelf); r <= unicode.MaxRune; r++ {
		if unicode.ToLower(r) < utf8.RuneSelf || unicode.ToUpper(r) < utf8.RuneSelf {
			found = append(found, string(r))
		}
	}
	if !slices.Equal(found, foreignCases) {
		t.Errorf("Unicode has %q", found)
	}
}

func TestMoreNeedlesThanTheMemoHolds(t *testing.T) {
	var conditions []Condition
	for i := range 100 {
		conditions = append(conditions, mustCondition(t, fmt.Sprintf(`lower(a) contains "code %d;"`, i)))
	}
	got, _, err := NewConditions(conditions).Match(nil, eventOf(t, `{"a":"CODE 3; Code 63; code 64; CODE 99;"}`), false)
	if err != nil || !slices.Equal(got, []int{3, 63, 64, 99}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzFinder(f *testing.F) {
	f.Add("Deleted PARTITION 7", "partition", "7")
	f.Add("\u212aelvin", "kelvin", "elvin")
	f.Fuzz(func(t *testing.T, text, first, second string) {
		first, second = strings.ToLower(first), strings.ToLower(second)
		if first == "" || second == "" || !isASCII(first+second) || recasesToASCII(text) {
			return
		}
		search := finder{needles: []needle{{first, 1}, {second, 2}}}
		search.build()
		found, ascii := search.find(text)
		if found != search.all && ascii == strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			t.Fatalf("%q: ascii is %v", text, ascii)
		}
		for _, n := range search.needles {
			if got := found&n.bit != 0; got != strings.Contains(strings.ToLower(text), n.text) {
				t.Fatalf("%q in %q: got %v", n.text, text, got)
			}
		}
	})
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		`lower(level) in ["warn"] && big > 18446744073709551614`, `let x = items[0]; x?.n ?? text[1:-1]`,
		`sortBy(items, .n, "desc") | map({k: .k}) | first()`, `date(date) - 1 < date(1710511629)`, `{{ meta.topic }}-{{ "}}" }}`,
	} {
		f.Add(seed)
	}
	e := sample(f)
	f.Fuzz(func(t *testing.T, text string) {
		if template, err := ParseTemplate(text); err == nil {
			_, _ = template.Render(e)
		}
		x, err := ParseExpression(text)
		if err != nil {
			return
		}
		for _, function := range x.tree.functions {
			if function.varies {
				return
			}
		}
		got, err := x.Eval(e)
		want, wantErr := x.tree.onVM(x.tree.root)(e, nil)
		if (err == nil) != (wantErr == nil) || err == nil && !event.Equal(got, want) {
			t.Fatalf("closures give %v, %v; the VM %v, %v", got, err, want, wantErr)
		}
	})
}
