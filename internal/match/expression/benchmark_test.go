package expression

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/pipeline/event"
)

func logConditions(t testing.TB) []Condition {
	return []Condition{
		mustCondition(t, `lower(description) contains "generating" || lower(description) contains "generated"`),
		mustCondition(t, `lower(description) contains "partition"`),
		mustCondition(t, `lower(level) in ["warn", "error", "fatal"]`),
		mustCondition(t, `lower(description) contains "deleted"`),
	}
}

// logEvents vary, so that branch prediction cannot learn them.
func logEvents() []event.Event {
	g := generator{rand.New(rand.NewPCG(3, 3))}
	words := strings.Fields("Loading producer state from offset with message format version segment leader epoch for group in milliseconds (kafka.log.Log) [Broker id=1] dir=/var/lib/data")
	events := make([]event.Event, 4096)
	for i := range events {
		text := g.pick(words...)
		for special := g.IntN(12); len(text) < 135; special-- {
			if text += " " + g.pick(words...); special == 0 {
				text += " " + g.pick("Partition", "Deleted", "Generated", fmt.Sprint(g.Int32()))
			}
		}
		events[i] = event.New(
			event.Field{Name: "timestamp", Value: event.String("2024-03-15 14:07:09,123")},
			event.Field{Name: "level", Value: event.String(g.pick("INFO", "INFO", "INFO", "INFO", "INFO", "INFO", "WARN"))},
			event.Field{Name: "description", Value: event.String(text)},
		)
	}
	return events
}

func TestCommonShapesDoNotAllocate(t *testing.T) {
	e := sample(t)
	for _, text := range []string{
		`lower(text) contains "42 kb" && !(lower(level) contains "zzz")`,
		`lower(level) in ["warn", "error"] && upper(type) startsWith "AU" && lower(type) endsWith "it" && lower(level) == "warn"`,
		`lower(level) in ["a", "b", "c", "d", "e", "f", "g", "h", "warn"]`,
		`http.status >= 500 and http.status in 1..99999999 and http.path in ["/a", "/b"] and count in [1, 3] and missing == nil`,
		`meta.topic == "orders" && meta.offset % 7 == 0 && len(tags) > 2 && (missing ?? count) + 1 < 5`,
		`text contains "KB" && in_cidr(ip, "10.0.0.0/8")`,
	} {
		c := mustCondition(t, text)
		allocations := testing.AllocsPerRun(20, func() {
			if ok, err := c.Match(e); !ok {
				t.Fatalf("%s did not match: %v", text, err)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", text, allocations)
		}
	}
}

func BenchmarkLogConditions(b *testing.B) {
	conditions, events := logConditions(b), logEvents()
	b.Run("together", func(b *testing.B) {
		group, matches := NewConditions(conditions), make([]int, 0, len(conditions))
		for i := 0; b.Loop(); i++ {
			_, _, _ = group.Match(matches, events[i%len(events)], false)
		}
	})
	b.Run("alone", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			for _, c := range conditions {
				_, _ = c.Match(events[i%len(events)])
			}
		}
	})
	b.Run("VM", func(b *testing.B) {
		programs := convertAll(conditions, func(c Condition) valueFunc { return c.tree.onVM(c.tree.root) })
		for i := 0; b.Loop(); i++ {
			for _, run := range programs {
				_, _ = run(events[i%len(events)], nil)
			}
		}
	})
}

func BenchmarkExpressions(b *testing.B) {
	e := sample(b)
	for _, c := range [][2]string{
		{"comparisons", `http.status >= 500 && len(tags) > 2 && (missing ?? count) + 1 < 5`},
		{"meta and path", `[meta.topic, try(items[0].k, 0)][1]`},
		{"let", `let n = count + 1; n > 2 && n < 9 ? n * n : http.status`},
		{"any", `any(tags, # == "none" || !(# != level))`},
		{"map", `sum(map(filter(1..50, # % 2 == 0), # * count))`},
	} {
		x, err := ParseExpression(c[1])
		if err != nil {
			b.Fatal(err)
		}
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				if _, err := x.Eval(e); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
