package logpattern

import (
	"strings"
	"testing"

	"weir/pipeline/event"
)

func eventOf(text string) event.Event {
	if body, err := event.ParseJSON(text); err == nil && body.Kind() == event.KindObject {
		return event.Event{Body: body}
	}
	return new(event.Arena).Text(text)
}

func TestQuery(t *testing.T) {
	const (
		learnt  = `{"msg":"paid <#>","outcome":"ok","pattern_name":"0a1b2c3d","pattern_count":2,"pattern_ranges":{"ms":[5,9,14]}}`
		related = `{"message":"ready <1..4>/<2..5>","pattern_count":9,"pattern_relations":["message#1 < message#2"]}`
		fixed   = `{"message":"took 5 ms","pattern":"took <5..9> ms","pattern_name":"took","pattern_count":2}`
	)
	for _, c := range []struct {
		pattern, event string
		want           bool
	}{
		{"<#> answered 200 in <5..80> ms", "Mar  5 14:07:09 answered 200 in 12 ms", true},
		{"<#> answered 200 in <5..80> ms", "Mar  5 14:07:09 answered 503 in 12 ms", false},
		{"<#> answered 200 in <5..80> ms", "Mar  5 14:07:09 answered 200 in 30000 ms", false},
		{"GET <*> by <*>", "GET /a/b.css?v=2 by ann", true},
		{"to <*>.in.example", "to ann.in.example", true},
		{"to <*>.in.example", "to ann.out.example", false},
		{"to /home/<*>/junk/<*>.eml", "to /home/ann/old-1/junk/a.b-7.eml", true},
		{"to /home/<*>/junk/<*>.eml", "to /home/ann/inbox/a.b-7.eml", false},
		{"to /<*>/<#>/<*>", "to /a/b/7/c/d", true},
		{strings.Repeat("/<*>", 20) + " x", strings.Repeat("/a", 80) + " y", false},
		{"to <*>-dlq", "to orders-eu-dlq", true},
		{"to <*>-dlq", "to orders-eu", false},
		{"from 10.<#> <#>", "from 10.12.03.20 14:07:09", true},
		{"from 10.<#>", "from 169.254.3.20", false},
		{"got 6 <#>", "got 6a03f1", false},
		{related, "ready 3/5", true},
		{related, "ready 3/3", false},
		{"Values: <...>", "Values: a\nb", true},
		{learnt, `{"msg":"paid 7","outcome":"ok","ms":6,"trace":"x"}`, true},
		{learnt, `{"msg":"paid 7","outcome":"declined","ms":6}`, false},
		{learnt, `{"msg":"paid 7","outcome":"ok","ms":600}`, false},
		{learnt, "14:07:09 INFO paid 7", true},
		{fixed, "took 7 ms", true},
		{fixed, "took 70 ms", false},
	} {
		q, err := ParseQuery(c.pattern)
		if err != nil || q.Fits(eventOf(c.event)) != c.want {
			t.Errorf("%s against %s: want %v (%v)", c.pattern, c.event, c.want, err)
		}
	}
	if _, err := ParseQuery(" "); err == nil {
		t.Error("an empty pattern was taken")
	}
}

// Any lines give summaries that they fit. Each line has another number for #, and another name for $.
func FuzzSummariesFitTheirEvents(f *testing.F) {
	for _, seed := range []string{
		"Tue Mar  5 14:07:09 2024 ip-10-0-3-# sshd[#]: from 10.0.0.# port #", `[17/May/2015:14:05:34 +0000] "GET /a/#?b=c HTTP/1.1" 200 # "-" "curl/8.#"`,
		`{"a":[#,"x#"],"b":{"c":-#.5,"d":null},"msg":"R07-M#-NC blk_-912345678901234567#"}`, "<#> <*> <1..2> \xff# 1.2.# 12ms E010#",
		"put s3://lake/$/new/$.csv to $-dlq", `url="https://$/a,b/$?c=$&d=1" by $@$.com`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var l Learner
		l.SetLimit(1 << 20)
		tallies, members := map[uint64]*Tally{}, map[uint64][]event.Event{}
		for i := range 80 {
			name := string([]byte{'g' + byte(i/9), 'g' + byte(i%9)}) + strings.Repeat("-zo", i%4) + strings.Repeat(".mu", i%3)
			e := eventOf(strings.NewReplacer("#", string([]byte{'1' + byte(i/9), '1' + byte(i%9)}), "$", name).Replace(line))
			r := l.Read(e.Body, 0)
			if r == nil || !isLine(e.Body) && strings.ContainsAny(line, `<\`) || strings.Contains(line, "pattern") {
				return
			}
			if members[r.Identity] = append(members[r.Identity], e); tallies[r.Identity] == nil {
				tallies[r.Identity] = NewTally(e, r)
			} else {
				tallies[r.Identity].Add(0, r)
			}
		}
		for identity, tally := range tallies {
			summary := tally.Summary("0a1b2c3d", false).Body
			q := &Query{body: WithoutSummaryFields(summary), texts: map[string]textPattern{}}
			q.parseTexts(q.body)
			for _, e := range members[identity] {
				if !q.Fits(e) {
					t.Fatalf("%s does not fit %s", e.Body, summary)
				}
			}
		}
	})
}
