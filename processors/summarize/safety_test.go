package summarize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weir/internal/match/logpattern"
	"weir/internal/match/severity"
	"weir/internal/testing/statetest"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

// outputs keeps what one window makes.
type outputs struct {
	statetest.Output
	whole, summaries []event.Event
}

func (o *outputs) Emit(e event.Event)          { o.whole = append(o.whole, e) }
func (o *outputs) EmitTo(_ int, e event.Event) { o.summaries = append(o.summaries, e) }

func noLevels(event.Event) severity.Level { return severity.Unknown }

// summarise also checks that the whole events and the counts add up to the input. The earlier
// events have a window of their own.
func summarise(t *testing.T, settings string, levelOf func(event.Event) severity.Level, events []event.Event, earlier ...event.Event) *outputs {
	t.Helper()
	w, out := statetest.NewBare(t, Type, settings, 64<<20).Processor.(*window), &outputs{}
	w.judge.levelOf = levelOf
	w.Process(earlier, &outputs{})
	w.Flush(pipeline.Span{}, &outputs{})
	w.Process(events, out)
	w.Flush(pipeline.Span{}, out)
	if got := len(out.whole) + countOf(out.summaries...); got != len(events) {
		t.Fatalf("%d events stand for %d", got, len(events))
	}
	return out
}

func countOf(summaries ...event.Event) (n int) {
	for _, e := range summaries {
		count, _ := e.Get(logpattern.CountField)
		n += int(count.Int())
	}
	return n
}

func jsonBytes(events []event.Event) (n float64) {
	var buffer []byte
	for _, e := range events {
		buffer = e.Body.AppendJSON(buffer[:0])
		n += float64(len(buffer) + 1)
	}
	return n
}

func (o *outputs) saving(input []event.Event) float64 {
	return 1 - (jsonBytes(o.whole)+jsonBytes(o.summaries))/jsonBytes(input)
}

func queryOf(t *testing.T, summary event.Event) *logpattern.Query {
	t.Helper()
	q, err := logpattern.ParseQuery(summary.Body.String())
	if err != nil {
		t.Fatal(err)
	}
	return q
}

// checkLayout plants failures in 2,000 lines: scattered, in a burst, or from the first line. Each must come
// out whole, or in a summary that fits no success.
func checkLayout(t *testing.T, seed uint64) (saving float64) {
	const lines = 2000
	l := newLayout(seed)
	fails, burst, scattered := make([]bool, lines), pick(l.r, 0, l.r.IntN(lines-300), l.r.IntN(lines-300)), l.r.IntN(3)
	planted := pick(l.r, 1, 1, 2, 5, 60, 300)
	if planted == 60 && l.isLikeAName { // scattered, it would be as common as each name, and so one of them
		scattered = 0
	}
	for i := range planted {
		if l.r.IntN(2) < scattered {
			fails[l.r.IntN(lines)] = true
		} else {
			fails[burst+i] = true
		}
	}
	var events, failures, successes []event.Event
	for i := range lines {
		if events = append(events, l.event(i, fails[i])); fails[i] {
			failures = append(failures, events[i])
		} else {
			successes = append(successes, events[i])
		}
	}
	var earlier []event.Event
	for i := range pick(l.r, 0, 0, mostHeld+500) { // then no event is held back for a review
		earlier = append(earlier, l.event(i-mostHeld-500, false))
	}
	out := summarise(t, pick(l.r, "interval: 1m", "interval: 1m", "patterns: {all: '<...>'}\nlearn: true"), noLevels, events, earlier...)
	shown := 0
	for _, e := range out.whole {
		if slices.ContainsFunc(failures, func(f event.Event) bool { return f.Time == e.Time }) {
			shown++
		}
	}
	for _, summary := range out.summaries {
		q := queryOf(t, summary)
		// A query lets an event have further fields, since an archive's may.
		fits := func(e event.Event) bool { return q.Fits(e) && scalars(e.Body) == scalarsOfEach(summary) }
		if slices.ContainsFunc(failures, fits) && !slices.ContainsFunc(successes, fits) {
			shown += countOf(summary)
		}
	}
	if saving = out.saving(events); shown != len(failures) || saving < 0.8 {
		t.Errorf("layout %d: %d of %d failures show, and %.1f%% is cut\nsuccess: %s\nfailure: %s",
			seed, shown, len(failures), 100*saving, successes[0].Body, failures[0].Body)
	}
	return saving
}

func scalars(v event.Value) (n int) {
	for _, f := range v.Fields() {
		n += scalars(f.Value)
	}
	for _, item := range v.Items() {
		n += scalars(item)
	}
	if v.Kind() != event.KindObject && v.Kind() != event.KindArray {
		return 1
	}
	return n
}

// scalarsOfEach is how many a summary says that its events had.
func scalarsOfEach(summary event.Event) int {
	n := scalars(logpattern.WithoutSummaryFields(summary.Body))
	if has(summary, logpattern.PatternField) {
		return n - 1
	}
	ranges, _ := summary.Get(logpattern.RangesField)
	omitted, _ := summary.Get(logpattern.OmittedField)
	return n + len(ranges.Fields()) + len(omitted.Items())
}

func checkLayouts(t *testing.T, n uint64) {
	var savings []float64
	for seed := range n {
		savings = append(savings, checkLayout(t, seed))
	}
	slices.Sort(savings)
	t.Logf("%d layouts: the least cut is %.1f%%, and the median %.1f%%", n, 100*savings[0], 100*savings[n/2])
}

func TestNoFailureIsCountedUnderASuccess(t *testing.T) { checkLayouts(t, 60) }

// repeated returns the lines n times over, with # for a number that differs each time.
func repeated(n int, lines ...string) (events []event.Event) {
	for i := range n {
		for _, line := range lines {
			line = strings.ReplaceAll(line, "#", fmt.Sprint(1000+i))
			e := pipelinetest.Lines(strings.ReplaceAll(line, "♯", "#"))[0]
			if body, err := event.ParseJSON(line); err == nil {
				e.Body = body
			}
			events = append(events, e)
		}
	}
	return events
}

func TestProblemsOfOtherLayoutsPassWhole(t *testing.T) {
	const cri, syslog = "2024-03-05T14:07:09.000Z stderr F ", "Mar  5 14:07:09 node "
	// The first line is routine, and the others are a problem.
	for name, lines := range map[string][]string{
		"HAProxy":       {syslog + "haproxy[7]: 10.1.1.1:# web app/a 0/0/1/0/1 200 412", syslog + "haproxy[7]: 10.1.1.1:# web app/a 0/0/1/0/1 503 412"},
		"load balancer": {`https 10.1.1.1:# 0.001 200 200 51 "GET / HTTP/2.0"`, `https 10.1.1.1:# 0.001 502 502 51 "GET / HTTP/2.0"`},
		"IIS":           {"GET /cart - 443 - curl - 200 0 0 #", "GET /cart - 443 - curl - 500 0 0 #"},
		"Gin":           {"[GIN] | 200 | 1.#ms | GET /cart", "[GIN] | 500 | 1.#ms | GET /cart"},
		"Envoy":         {`{"path":"/cart/#","response_code":200}`, `{"path":"/cart/#","response_code":503}`},
		"klog":          {cri + "I0305 14:07:09.1 1 a.go:1] pod #", cri + "E0305 14:07:09.1 1 a.go:1] pod #", syslog + "kubelet[8]: W0305 14:07:09.1 8 a.go:2] pod #"},
		"klog's JSON":   {`{"msg":"pod #","v":0}`, `{"msg":"pod #","err":"no route"}`},
		"octet count":   {"40 <14>1 - h app - - - task #", "40 <11>1 - h app - - - task #"},
		"Cisco":         {syslog + "%ASA-6-302013: session #", syslog + "%ASA-2-106001: session #"},
		"Redis":         {cri + "1:M 05 Mar 2024 14:07:09.123 * Replica # synced", cri + "1:M 05 Mar 2024 14:07:09.123 ♯ Replica # gone"},
		"Windows":       {`{"EventID":7036,"Level":4,"Message":"task #"}`, `{"EventID":7036,"Level":2,"Message":"task #"}`},
		"Nextcloud":     {`{"reqId":"r#","app":"files","level":1,"message":"read"}`, `{"reqId":"r#","app":"files","level":2,"message":"read"}`},
		"PostgreSQL":    {"[#] LOG:  checkpoint starting", "[#] ERROR:  deadlock detected", "[#] DETAIL:  Process # waits.", "[#] STATEMENT:  select #"},
		"Go":            {cri + "INFO task # done", cri + "panic: task #", cri + "goroutine # [running]:", cri + "main.run(0x#)", cri + "\t/src/main.go:9 +0x1d"},
		".NET":          {cri + "INFO task # done", cri + "fail: Shop.Tasks[#]", cri + "      task # gave up"},
		"no levels":     {"task # done", "Traceback (most recent call last):", "  return load(#)", "no such key #"},
	} {
		const n = 100
		out := summarise(t, "interval: 1m", severity.Of, repeated(n, lines...))
		routine := countOf(out.summaries...)
		if routine < n-3 || routine >= n || len(out.summaries) > 2 {
			t.Errorf("%s: %d routine events were counted in %q", name, routine, pipelinetest.JSON(out.summaries))
		}
		for _, summary := range out.summaries {
			if slices.ContainsFunc(repeated(n, lines[1:]...), queryOf(t, summary).Fits) {
				t.Errorf("%s: a problem fits %s", name, summary.Body)
			}
		}
	}
}

func TestALineOfALaterTimeContinuesNoProblem(t *testing.T) {
	for clock, want := range map[string]int{"23:59:59": 100, "00:00:01": 100, "00:02:00": 51} {
		events := repeated(50, "Mar  5 23:59:59 node app[7]: error: task # gave up", "Mar  5 "+clock+" node app[7]: while reading block #")
		if got := len(summarise(t, "interval: 1m", severity.Of, events).whole); got != want {
			t.Errorf("at %s, %d lines passed whole, want %d", clock, got, want)
		}
	}
}

func TestAnOutcomeBesideAnIdentifierIsNoPartOfIt(t *testing.T) {
	for success, failure := range map[string]string{
		"订单#支付成功，耗时#ms":                           "订单#支付失败，耗时#ms",
		"job#shipped":                             "job#refused",
		"заказ#принят":                            "заказ#отклонён",
		"owner 6fa459ea-#-3ca4-894e-db77e160355e": "owner 00000000-0000-0000-0000-000000000000",
	} {
		events := repeated(300, success)
		failures := repeated(3, failure)
		out := summarise(t, "interval: 1m", noLevels, slices.Concat(events, failures))
		if saving := out.saving(events); saving < 0.8 {
			t.Errorf("%s: %.0f%% is cut", success, 100*saving)
		}
		for _, summary := range out.summaries {
			if countOf(summary) >= len(events) {
				t.Errorf("%s is counted in %s", failure, summary.Body)
			}
		}
	}
}

// Each log has 200 successes, then 1,000 lines of which the given share fail, then 200 successes.
func TestAnOutageNeverJoinsTheSuccesses(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	number := func(format string, least, most int) func() string {
		return func() string { return fmt.Sprintf(format, least+r.IntN(most-least+1)) }
	}
	name := func(format string) func() string { return func() string { return fmt.Sprintf(format, madeUpWord(r)) } }
	one := func(texts ...string) func() string { return func() string { return pick(r, texts...) } }
	for title, c := range map[string]struct {
		success, failure func() string
		share            float64
	}{
		"many exit codes":       {one("job ended with 0"), number("job ended with %d", 1, 16), 1},
		"many codes beside 100": {one("job ended with 100"), number("job ended with %d", 80, 99), 1},
		"a count of failures":   {one("batch done bad=0"), number("batch done bad=%d", 1, 30), 0.9},
		"nothing done":          {number("wrote %d rows", 1, 900), one("wrote 0 rows"), 0.02},
		"a score":               {one("probe up=1.0"), one("probe up=0.5", "probe up=0.2"), 0.7},
		"a clock's duration":    {number("elapsed 00:00:00.0%d", 10, 40), number("elapsed 00:07:%d.500", 10, 59), 0.2},
		"an unset time":         {number("ended 2026-01-01T10:00:%dZ", 10, 59), one("ended 0001-01-01T00:00:00Z"), 0.02},
		"another network":       {number("lease is 10.0.3.%d", 1, 254), number("lease is 169.254.7.%d", 1, 254), 0.05},
		"Chinese":               {name("支付成功，用户：%s"), name("支付失败，用户：%s"), 0.1},
		"Chinese, unpunctuated": {name("用户%s登录成功"), name("用户%s登录失败"), 0.1},
		"colour":                {name("test \x1b[32m%s\x1b[0m"), name("test \x1b[31m%s\x1b[0m"), 0.1},
		"a word among names":    {name("lookup gave %s"), one("lookup gave SERVFAIL", "lookup gave OOMKilled", "lookup gave bounced"), 0.02},
	} {
		var lines, failed, succeeded []string
		for i := range 1400 {
			if i >= 200 && i < 1200 && r.Float64() < c.share {
				failed = append(failed, c.failure())
				lines = append(lines, failed[len(failed)-1])
			} else {
				succeeded = append(succeeded, c.success())
				lines = append(lines, succeeded[len(succeeded)-1])
			}
		}
		out := summarise(t, "interval: 1m", noLevels, pipelinetest.Lines(lines...))
		shown := 0
		for _, e := range out.whole {
			if slices.Contains(failed, logpattern.Text(e)) {
				shown++
			}
		}
		for _, summary := range out.summaries {
			if !slices.ContainsFunc(pipelinetest.Lines(succeeded...), queryOf(t, summary).Fits) {
				shown += countOf(summary)
			}
		}
		if saving := out.saving(pipelinetest.Lines(lines...)); shown != len(failed) || saving < 0.8 {
			t.Errorf("%s: %d of %d failures show, and %.0f%% is cut", title, shown, len(failed), 100*saving)
		}
	}
}

func TestALongTailDoesNotJoinTimeoutsToOrdinaryAnswers(t *testing.T) {
	for title, timesOut := range map[string]func(i int) bool{
		"now and then":  func(i int) bool { return i%20 == 7 },
		"at the start":  func(i int) bool { return i < 150 },
		"a long outage": func(i int) bool { return i > 500 && i < 2500 },
	} {
		r := rand.New(rand.NewPCG(5, 6))
		var lines []string
		for i := range 3000 {
			ms := 1 + int(80*math.Exp(r.NormFloat64()))
			if timesOut(i) {
				ms = 5000 + r.IntN(10)
			}
			lines = append(lines, fmt.Sprintf("took %d ms", ms))
		}
		events, probes := pipelinetest.Lines(lines...), pipelinetest.Lines("took 100 ms", "took 5005 ms")
		out := summarise(t, "interval: 1m", noLevels, events)
		for _, summary := range out.summaries {
			if q := queryOf(t, summary); q.Fits(probes[0]) && q.Fits(probes[1]) {
				t.Errorf("%s: %s", title, summary.Body)
			}
		}
		if saving := out.saving(events); saving < 0.9 {
			t.Errorf("%s: %.0f%% is cut", title, 100*saving)
		}
	}
}

func TestTheWordsOfDifferentMessagesAreNoEvidenceForEachOther(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var kinds, lines []string
	for range 8 {
		subject := madeUpWord(r)
		for range 6 {
			kinds = append(kinds, subject+" "+madeUpWord(r))
		}
	}
	for i := range 4000 {
		lines = append(lines, fmt.Sprintf("%s %d", pick(r, kinds...), 1000+i))
	}
	for _, summary := range summarise(t, "interval: 1m", noLevels, pipelinetest.Lines(lines...)).summaries {
		if strings.Contains(logpattern.Text(summary), "<*>") {
			t.Errorf("a summary is %s", summary.Body)
		}
	}
}

func TestEveryFieldTellsOutcomesApart(t *testing.T) {
	lines := slices.Repeat([]string{`{"msg":"payment processed","outcome":"ok","order":#}`}, 9)
	lines = append(lines, `{"msg":"payment processed","outcome":"declined","order":#}`)
	for _, service := range []string{"cart", "auth", "search", "checkout"} {
		lines = append(lines, `{"msg":"cache refreshed","service":"`+service+`","keys":#}`)
	}
	for _, status := range []string{"304", "403", "429"} {
		lines = append(lines, `10.0.0.1 "GET /a/# HTTP/1.1" `+status+" 0")
	}
	for _, settings := range []string{"interval: 1m", "patterns: {all: '<...>'}"} {
		out := summarise(t, settings, noLevels, repeated(100, lines...))
		for value, want := range map[string]int{`"ok"`: 900, "declined": 100, `"cart"`: 100, `"search"`: 100, " 304 ": 100, " 403 ": 100, " 429 ": 100} {
			got := 0
			for _, e := range slices.Concat(out.whole, out.summaries) {
				if strings.Contains(e.Body.String(), value) {
					got += max(countOf(e), 1)
				}
			}
			if got != want || len(out.summaries) != 9 {
				t.Errorf("%s: %s shows %d times, want %d, in %d summaries", settings, value, got, want, len(out.summaries))
			}
		}
	}
}

func TestSlowAnswersNeverJoinFastOnes(t *testing.T) {
	var lines []string
	for i := range 1500 {
		if lines = append(lines, fmt.Sprintf("answered in %d ms", 10+i%40)); i >= 500 && i < 1000 {
			lines[i] = fmt.Sprintf("answered in %d ms", 30000+i%9)
		}
	}
	out := summarise(t, "interval: 1m", noLevels, pipelinetest.Lines(lines...))
	if len(out.whole) < 20 || out.saving(pipelinetest.Lines(lines...)) < 0.8 {
		t.Errorf("%d events passed whole", len(out.whole))
	}
	for _, summary := range out.summaries {
		if text := logpattern.Text(summary); text != "answered in <10..49> ms" && text != "answered in <30000..30008> ms" {
			t.Errorf("a summary is %s", summary.Body)
		}
	}
}

func TestThinMessagesAreCut(t *testing.T) {
	events := repeated(200, `{"path":"/a/#","status":200,"msg":""}`, `{"message":"GET /a/#"}`)
	if got := summarise(t, "interval: 1m", severity.Of, events).saving(events); got < 0.9 {
		t.Errorf("%.2f is cut", got)
	}
}

func TestOutcomesThatLookLikeQuantitiesOrIdentifiersStayApart(t *testing.T) {
	for _, pair := range [][2]string{
		{"job # rc 0 bytes=512", "job # rc 3 bytes=512"},
		{"job # 200 bytes 512", "job # 404 bytes 512"},
		{"job # S3UploadSucceeded", "job # S3UploadWithheld"},
		{"job # 0x0000000000000000", "job # 0xffffffffc0000005"},
		{"/jobs/#;0", "/jobs/#;4"},
		{"10:00:00,200,#", "10:00:00,404,#"},
	} {
		events := repeated(100, pair[0], pair[0], pair[1])
		for _, summary := range summarise(t, "interval: 1m", noLevels, events).summaries {
			if q := queryOf(t, summary); q.Fits(events[150]) == q.Fits(events[152]) {
				t.Errorf("%q and %q give %s", pair[0], pair[1], summary.Body)
			}
		}
	}
}
