package summarize

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/match/logpattern"
	"weir/internal/match/severity"
	"weir/internal/testing/samplelog"
	"weir/internal/testing/statetest"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func expect(t *testing.T, p *pipelinetest.Processor, output string, want ...string) {
	t.Helper()
	if got := pipelinetest.JSON(p.Take(output)); !slices.Equal(got, want) {
		t.Errorf("output %q carried %q, want %q", output, got, want)
	}
}

func TestRepeatsBecomeAPatternAndACount(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "interval: 1m")
	for i := range 20 {
		p.Process(statetest.At(t, time.Duration(i)*time.Second, `{"at":"2026-01-01T00:00:%02dZ","msg":"sent 200 in %d ms","svc":"cart","size":%d}`, i, 10+i, 2000+i))
	}
	if whole := p.Take(""); len(whole) != 1 || whole[0].Time != pipelinetest.Epoch.UnixNano() {
		t.Errorf("these passed at once: %v", whole)
	}
	p.Wait(time.Minute)
	expect(t, p, "")
	summaries := p.Take(Summaries)
	name, _ := summaries[0].Get(logpattern.NameField)
	want := `{"msg":"sent 200 in <11..29> ms","svc":"cart","pattern_name":"` + name.Str() + `","pattern_count":19,` +
		`"pattern_first":"2026-01-01T00:00:01Z","pattern_last":"2026-01-01T00:00:19Z","pattern_sums":[380],"pattern_ranges":{"size":[2001,2019,38190]},"pattern_omitted":["at"]}`
	if got := pipelinetest.JSON(summaries); !slices.Equal(got, []string{want}) {
		t.Errorf("got %s", got)
	}
}

const atEpoch = `"pattern_first":"2026-01-01T00:00:00Z"`

func TestFixedPatternsGiveAnExampleAndACount(t *testing.T) {
	const patterns = "patterns: {rolled: 'Rolled segment <#>', left: 'User <*> left'}"
	events := repeated(10, "Rolled segment #", "Rolled segment # twice")
	p := pipelinetest.NewProcessor(t, Type, patterns)
	p.Process(append(events, pipelinetest.Lines("User ann left")...)...)
	if got := len(p.Take("")); got != 12 {
		t.Errorf("%d passed, want the first of each pattern and the 10 that fit none", got)
	}
	p.Wait(time.Minute)
	expect(t, p, Summaries, `{"message":"Rolled segment 1001","pattern":"Rolled segment <1001..1009>","pattern_name":"rolled","pattern_count":9,`+atEpoch+`,"pattern_sums":[9045]}`)

	p = pipelinetest.NewProcessor(t, Type, patterns+"\nlearn: true")
	p.Process(events...)
	if p.Wait(time.Minute); len(p.Take("")) != 2 || len(p.Take(Summaries)) != 2 {
		t.Errorf("with learning: %+v", p.Stats())
	}
}

func TestGroupByAndExempt(t *testing.T) {
	var events []event.Event
	for i := range 1000 {
		events = append(events, pipelinetest.Events(t, fmt.Sprintf(`{"msg":"synced","tenant":%d}`, 7000+i%50))...)
	}
	for settings, want := range map[string][2]int{"interval: 1m": {1, 1}, "group_by: [tenant]": {50, 50}, "exempt: tenant == 7003": {21, 1}} {
		if out := summarise(t, settings, noLevels, events); [2]int{len(out.whole), len(out.summaries)} != want {
			t.Errorf("%s: %d whole and %d summaries, want %v", settings, len(out.whole), len(out.summaries), want)
		}
	}
}

func TestAnEventAfterASilencePassesAtOnce(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "interval: 1m")
	for range 10 {
		p.Process(pipelinetest.Lines("backup started")...)
		p.Wait(time.Hour)
	}
	if got := len(p.Take("")); got != 10 {
		t.Errorf("%d of 10 passed whole", got)
	}
}

// minute gives a processor 600 events, and returns the share that it cut.
func minute(p *pipelinetest.Processor, lines ...string) float64 {
	events := repeated(600/len(lines), lines...)
	p.Process(events...)
	p.Wait(time.Minute)
	return (&outputs{whole: p.Take(""), summaries: p.Take(Summaries)}).saving(events)
}

func TestTheSavingIsBackWithinAMinuteOfARenamedLogger(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "interval: 1m")
	for _, logger := range []string{"shop.Orders", "shop.Orders", "store.OrderService"} {
		if got := minute(p, "INFO "+logger+" placed order #", "INFO "+logger+" packed order # in # ms", "INFO "+logger+" shipped #"); got < 0.95 {
			t.Errorf("%s: %.2f is cut", logger, got)
		}
	}
}

func TestAFallInTheSavingIsReported(t *testing.T) {
	b := statetest.NewBare(t, Type, "patterns: {placed: 'shop placed order <#>'}", 1<<20)
	w := b.Processor.(*window)
	for logger, line := range []string{"shop placed order #", "store placed order #"} {
		b.Take(repeated(600, line)...)
		w.Flush(pipeline.Span{}, &b.Out)
		values := map[string]float64{}
		for _, m := range w.Metrics() {
			values[strings.TrimPrefix(m.Name, "weir_summarize_")+m.Labels["reason"]+m.Labels["pattern_name"]] = m.Value
		}
		renamed := logger == 1
		if values["saving_fallen"] != float64(logger) || (values["saving_ratio"] > 0.9) == renamed || (values["pattern_bytesplaced"] > 0) == renamed ||
			values["whole_events_totalunmatched"] != float64(600*logger) || strings.Contains(string(w.Details()), "shop placed order") == renamed {
			t.Errorf("%s: %v, %s", line, values, w.Details())
		}
	}
}

func TestASummaryFindsItsEvents(t *testing.T) {
	events := brokerLog(1000)
	out := summarise(t, "interval: 1m", severity.Of, events)
	for _, summary := range out.summaries {
		q := queryOf(t, summary)
		fitting := slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return !q.Fits(e) })
		if len(fitting) < countOf(summary) {
			t.Errorf("%d events fit %s", len(fitting), summary.Body)
		}
	}
	if len(out.summaries) == 0 {
		t.Error("there are no summaries")
	}
}

func TestWhatIsNeverSummarised(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "patterns: {rolled: '<*> Rolled segment <#>', more: 'Values: <...>'}")
	bodies := []string{
		`{"message":"WARN Rolled segment 1"}`,
		`{"level":"error","msg":"Just Rolled segment 1"}`,
		`{"message":"Values:\n\ta\n2024-03-05 14:07:09 FATAL joined"}`,
		`{"message":"INFO Rolled segment 1","pattern_count":7}`,
		`"INFO Rolled segment 1"`,
		`null`,
	}
	bodies = append(bodies, bodies...)
	p.Process(pipelinetest.Events(t, bodies...)...)
	expect(t, p, "", bodies...)
}

func TestField(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "field: a.b\npatterns: {ok: 'took <#> ms'}")
	p.Process(append(repeated(20, `{"a":{"b":"took # ms"}}`), repeated(1, `{"message":"took 3 ms"}`)...)...)
	p.Wait(time.Minute)
	expect(t, p, "", `{"a":{"b":"took 1000 ms"}}`, `{"message":"took 3 ms"}`)
	expect(t, p, Summaries, `{"a":{"b":"took 1001 ms"},"pattern":"{\"a\":{\"b\":\"took <1001..1019> ms\"}}","pattern_name":"ok","pattern_count":19,`+atEpoch+`,"pattern_sums":[19190]}`)
}

func TestASummaryIsNeverLargerThanItsEvents(t *testing.T) {
	for _, settings := range []string{"interval: 1m", "patterns: {all: '<...>'}"} {
		for _, line := range []string{"ok", "took # ms", "#,#,#,#,#,#,#,#,#,#,#,#", `{"a":#,"b":[#,#],"id":"f00d#"}`} {
			for n := range 30 {
				events := repeated(n+1, line)
				if out := summarise(t, settings, noLevels, events); out.saving(events) < 0 || n == 29 && len(out.summaries) != 1 {
					t.Errorf("%d of %q give %q", n+1, line, pipelinetest.JSON(out.summaries))
				}
			}
		}
	}
}

func brokerLog(n int) []event.Event {
	generator := samplelog.New(1)
	generator.OneLine = true
	lines := strings.Split(strings.TrimSpace(string(generator.Append(nil, n))), "\n")
	return pipelinetest.Lines(lines...)
}

func TestARepeatDoesNotAllocate(t *testing.T) {
	b, events := statetest.NewBare(t, Type, "interval: 1m", 1<<20), repeated(500, "INFO served # in # ms", `{"msg":"paid","order":#}`)
	b.Take(events...)
	if n := testing.AllocsPerRun(3, func() { b.Take(events...) }); n > float64(len(events))/20 {
		t.Errorf("%v allocations for %d events", n, len(events))
	}
}

func BenchmarkLearning(b *testing.B) {
	var layouts []event.Event
	for seed := range uint64(20) {
		l := newLayout(seed)
		for i := range 1000 {
			layouts = append(layouts, l.event(i, false))
		}
	}
	for name, events := range map[string][]event.Event{"broker": brokerLog(50_000), "layouts": layouts, "all different": differentLines(0, 200_000)} {
		b.Run(name, func(b *testing.B) {
			p, began := statetest.NewBare(b, Type, "interval: 1m", 64<<20), cpuTime(b)
			for b.Loop() {
				p.Take(events...)
				p.Processor.(*window).Flush(pipeline.Span{}, &p.Out)
			}
			b.ReportMetric(float64(b.N*len(events))/(cpuTime(b)-began).Seconds(), "lines/CPU-s")
			b.ReportMetric(jsonBytes(events)/float64(len(events)), "B/line")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
