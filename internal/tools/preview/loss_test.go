package preview

import (
	"fmt"
	"strings"
	"testing"

	"weir/internal/match/logpattern"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestAWarningWithoutItsTextIsLost(t *testing.T) {
	for keep, want := range map[string]int64{"[level, message]": 1, "[level, description]": 0} {
		r := run(t, parsed+"  x: {type: transform, inputs: [parse], keep: "+keep+"}\nsinks:\n  out: {type: console, inputs: [x]}",
			"Mar 15 10:00:00 WARN Shrinking the set of replicas")
		if p := r.Problems; p.Lost != want || want > 0 && p.LostEvents[0].Outcome != "reaches out without its text" {
			t.Errorf("%s: %+v", keep, p)
		}
	}
}

func TestTheAuditFindsAnOutcomeUnderAnother(t *testing.T) {
	for _, c := range []struct{ success, failure, want string }{
		{`{"message":"answered 200 in # ms"}`, `{"message":"answered 403 in # ms"}`, "403"},
		{`{"msg":"paid","outcome":"ok","order":#}`, `{"msg":"paid","outcome":"declined","order":#}`, "declined"},
		{`{"job":#,"exit":0}`, `{"job":#,"exit":137}`, "137"},
	} {
		a := newAudit()
		for i := range 100 {
			body := c.success
			if i%25 == 24 {
				body = c.failure
			}
			a.seeInput(pipelinetest.Events(t, strings.ReplaceAll(body, "#", fmt.Sprint(i)))[0])
		}
		example := pipelinetest.Events(t, strings.ReplaceAll(c.success, "#", "7000"))[0]
		a.seeOutput(example.WithFields(append(example.Fields(), event.Field{Name: logpattern.CountField, Value: event.Int(100)})))
		if got := a.hidden(); len(got) != 1 || got[0].Value != c.want || got[0].Events != 4 {
			t.Errorf("%s: %+v", c.failure, got)
		}
	}
}

func TestTheAuditFindsWhatStandsOutAmongManyValues(t *testing.T) {
	name := func(i int) string { return fmt.Sprintf("%c%cra", 'a'+i%40/8, 'a'+i%8) }
	for _, c := range []struct {
		success                func(i int) string
		failure, summary, want string
	}{
		{func(i int) string { return fmt.Sprintf(`{"message":"disk at %d%%"}`, 40+i%51) }, `{"message":"disk at 100%"}`, `{"message":"disk at <40..100>%"`, "100"},
		{func(i int) string { return fmt.Sprintf(`{"a":{"batt":%d}}`, 60+i%40) }, `{"a":{"batt":9}}`, `{"a":{},"pattern_ranges":{"a.batt":[9,99,0]}`, "9"},
		{func(i int) string { return fmt.Sprintf(`{"message":"ready %d/%[1]d"}`, 2+i%7) }, `{"message":"ready 3/5"}`, `{"message":"ready <2..8>/<2..8>"`, "3 against 5"},
		{func(i int) string { return fmt.Sprintf(`{"sent":%d,"acked":%[1]d}`, 2+i%70) }, `{"sent":9,"acked":8}`, `{"pattern_ranges":{"sent":[2,71,0],"acked":[2,71,0]}`, "9 against 8"},
		{func(i int) string { return `{"message":"session for ` + name(i) + `"}` }, `{"message":"session for nobody"}`, `{"message":"session for <*>"`, "nobody"},
		{func(i int) string { return `{"message":"moved to /` + name(i) + `/in"}` }, `{"message":"moved to /held/in"}`, `{"message":"moved to <*>"`, "/held/in"},
		{func(i int) string {
			return `{"message":"moved to /out/new/` + name(i) + strings.Repeat("-"+name(i/40), 1+i%7) + `"}`
		}, `{"message":"moved to /out/held/a-1"}`, `{"message":"moved to /out/new/<*>"`, "held"},
	} {
		a := newAudit()
		var lines []string
		for i := range 2000 {
			if lines = append(lines, c.success(i)); i%700 == 699 {
				lines[i] = c.failure
			}
			a.seeInput(pipelinetest.Events(t, lines[i])[0])
		}
		a.seeOutput(pipelinetest.Events(t, c.summary+`,"pattern_count":2000}`)[0])
		if got := a.hidden(); len(got) != 1 || got[0].Value != c.want || got[0].Events != 2 {
			t.Errorf("%s: %+v", c.failure, got)
		}
		r := run(t, "sources: {in: {type: stdin, decoding: json}}\nprocessors: {x: {type: summarize, inputs: in}}\nsinks: {out: {type: console, inputs: [x, x.summaries]}}", lines...)
		if r.Problems.AnyLoss() || r.Saving < 0.9 {
			t.Errorf("%s: summarize saves %.2f, and loses %+v", c.failure, r.Saving, r.Problems)
		}
	}
}

func TestSummariesPassTheAudit(t *testing.T) {
	var lines []string
	for i := range 500 {
		lines = append(lines, fmt.Sprintf("Mar %d 10:00:00 request %d answered %d in %d ms", 1+i/250, i, []int{200, 200, 304, 403}[i%4], i%3))
	}
	r := run(t, "sources: {in: {type: stdin}}\nprocessors: {x: {type: summarize, inputs: in}}\nsinks: {out: {type: console, inputs: [x, x.summaries]}}", lines...)
	if r.Problems.AnyLoss() || r.Saving < 0.7 {
		t.Errorf("it saves %.2f, and loses %+v", r.Saving, r.Problems)
	}
}

func TestSeriesAreACost(t *testing.T) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf(`{"message":"%s","user":"u%d"}`, strings.Repeat("text ", 50), i/2))
	}
	r, err := attempt(t, `sources: {in: {type: stdin}}
processors:
  count: {type: event_to_metric, inputs: in, metrics: [{name: visits, type: counter, tags: {user: "{{ user }}"}}]}
  totals: {type: aggregate, inputs: count}
sinks: {out: {type: console, inputs: totals}}`, strings.Join(lines, "\n"), Options{SeriesBytes: 1000})
	if err != nil || r.Series != (Series{1500, 1_500_000, "visits"}) || r.Output.Bytes > r.Input.Bytes/2 || r.Saving > 0 {
		t.Errorf("%v: %+v", err, r)
	}
}
