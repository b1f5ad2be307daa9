package expression

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"weir/pipeline/event"
)

func largeEvent(t *testing.T) event.Event {
	var numbers []string
	for i := range 20_000 {
		numbers = append(numbers, fmt.Sprint(i))
	}
	return eventOf(t, fmt.Sprintf(`{"l":[%s],"text":%q,"n":900000,"pattern":"(a|b){900}c","words":["x","y","z"],"digits":[0.%s1%s]}`,
		strings.Join(numbers, ","), strings.Repeat("a", 200_000), strings.Repeat("0", 20_000), strings.Repeat(",1", 10_000)))
}

func TestWhatExpandsOrRunsTooLongFailsInLittleMemory(t *testing.T) {
	e := largeEvent(t)
	for reason, texts := range map[string][]string{
		"too_large": {
			`map(l, [#, text])`, `toJSON(map(l, text))`, `reduce(l, [#acc, #acc])`, `sha256(reduce(l, [#acc, #acc]))`,
			`reduce(l, let a = #acc; map(words, a))`, `groupBy(map(l, text), 1)`, `reduce(l, #acc + #acc, "x")`, `flatten(map(l, l))`,
			`repeat(text, 300)`, `repeat("abcdefgh", n)`, `replace(text, "a", text)`, `replace(text, "", "0123456789012345678901234567890")`,
			`join(split(text, ""), text)`, `replace_regex(text[:9000], "", text)`, `replace_regex(text[:9000], text[:1], text)`, `1..n`,
			`reduce(l, [#acc])`,
		},
		"too_much_work": {
			`filter(l, # in l)`, `map(l, map(l, 1))`, `any(l, any(l, false))`, `count(l, text contains "b")`, `map(l, upper(text))`,
			`count(l, text matches "a*b")`, `map(l, sort(l))`, `reduce(l, concat(#acc, [#]), [])`, `count(l, l == reverse(l))`,
			`text matches pattern`, `extract(text, text)`, `trim(text, "é" + text)`, `min(digits)`,
		},
	} {
		for _, text := range texts {
			x, err := ParseExpression(text)
			if err != nil {
				t.Fatal(err)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err = x.Eval(e)
			runtime.ReadMemStats(&after)
			if Reason(err, "") != reason || !strings.Contains(err.Error(), "the limit for this event is") {
				t.Errorf("%s: got %v, want %s", text, err, reason)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 128<<20 { // garbage included
				t.Errorf("%s allocated %d MiB", text, allocated>>20)
			}
		}
	}
}

func TestLinearWorkOnALargeEventIsAllowed(t *testing.T) {
	e := largeEvent(t)
	for _, text := range []string{
		`len(filter(l, # % 2 == 0 && # != n)) == 10000`, `sum(map(l, # * 2)) == 399980000`, `none(l, string(#) == text)`,
		`sortBy(l, -#)[0] == 19999`, `len(groupBy(l, # % 7)) == 7`, `!any(words, lower(text) contains #)`, `count(l, "text" in $env) == 20000`,
		`len(replace(text, "a", "bcd")) == 600000`, `len(replace(text, "a", text, 1)) == 399999`, `len(replace_regex(text, "^a", text)) == 399999`,
		`let copy = fromJSON(toJSON($env)); copy.l == l`, `l not in map(l, [#])`, `[7] in map(l, [#])`, `len(repeat(text, 10)) == 2000000`,
		`len(reduce(l[:10000], [#acc], 0)) == 1`,
	} {
		if ok, err := mustCondition(t, text).Match(e); !ok {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestATemplateHasTheLimitsOfItsPlaceholders(t *testing.T) {
	template, _ := ParseTemplate(`logs-{{ map(l, text) }}`)
	if _, err := template.Render(largeEvent(t)); Reason(err, "") != "too_large" {
		t.Errorf("got %v", err)
	}
}
