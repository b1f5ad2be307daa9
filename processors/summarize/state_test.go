package summarize

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/testing/statetest"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

const twoPatterns = "patterns: {served: 'served request <#>', polled: 'polled queue <#>'}"

func TestRecoveryChangesNothing(t *testing.T) {
	statetest.RecoveryChangesNothing(t, Type, func(r *rand.Rand) string {
		return fmt.Sprintf(`{"message":"%s %d"}`, []string{"served request", "polled queue", "something else", "ERROR lost", "  at line"}[r.IntN(5)], r.IntN(99))
	}, twoPatterns, twoPatterns+"\ninterval: 1s", "interval: 10s")
}

func TestStoredForm(t *testing.T) {
	statetest.WantStoredForm(t, Type, twoPatterns,
		"0106020001020901076d657373616765050e706f6c6c6564207175657565203280a8a699c594b98631000281afb2fd9e9588dc163801010080a8a699c594b9863180a8a699c594b986310000",
		`{"message":"polled queue 1"}`, `{"message":"polled queue 2"}`)
}

// What is learnt is stored as hashes, so a change to how lines are read needs a new version too.
func TestWhatIsLearntKeepsItsStoredForm(t *testing.T) {
	b := statetest.NewBare(t, Type, "interval: 1m", 1<<20)
	b.Take(repeated(40, "2024-03-05 14:07:09 WARN worker-# took 1.5 ms for /a/b", `{"id":"a1b2c3d4#","ok":true}`)...)
	var w event.BinaryWriter
	b.Processor.(*window).Shared().Snapshot(&w)
	if got := fmt.Sprintf("%x", sha256.Sum256(w.Bytes())); got != "e911697b11652fec5c120ce3fe4f7d0934e0ffe66949432452916aca6ec4a0ca" {
		t.Errorf("the stored form changed, to %s", got)
	}
}

// differentLines returns lines that share no pattern.
func differentLines(seed uint64, n int) []event.Event {
	r, lines := rand.New(rand.NewPCG(seed, 3)), make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprint(madeUpWord(r), " ", madeUpWord(r), " ", r.IntN(1e6), pick(r, " ", ": ", "="), madeUpWord(r), " ", madeUpWord(r), " ", madeUpWord(r))
	}
	return pipelinetest.Lines(lines...)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func checkFlatMemory(t *testing.T, lines, budget int) {
	const batch, checks = 1000, 10
	b, before := statetest.NewBare(t, Type, "interval: 1m", budget), liveHeap()
	var heaps []int
	for i := 1; i <= lines/batch; i++ {
		if b.Take(differentLines(uint64(i), batch)...); i%(lines/batch/checks) != 0 {
			continue
		}
		size, held := b.Size()+b.Processor.(*window).Shared().Size(), liveHeap()-before
		if heaps = append(heaps, held>>10); size > budget || held > size*3/2 || held < size/2 {
			t.Fatalf("after %d lines it holds %d bytes, and reports %d", i*batch, held, size)
		}
	}
	t.Logf("KiB held: %v", heaps)
}

func TestMemoryIsFlatOnLinesThatAllDiffer(t *testing.T) { checkFlatMemory(t, 100_000, 2<<20) }

func TestAFullWindowPassesEventsWhole(t *testing.T) {
	const budget = 1 << 20
	b := statetest.NewBare(t, Type, "interval: 1m", budget)
	for i := range 600 {
		b.Take(statetest.At(t, 0, `{"%c%c":"%s"}`, 'a'+i/2/26, 'a'+i/2%26, strings.Repeat("x", 9000)))
	}
	if b.Size() > budget/2+1000 || b.Out.Counts["passed_for_lack_of_memory"] < 200 {
		t.Errorf("the window takes %d bytes, after %v", b.Size(), b.Out.Counts)
	}
}

func TestEachSummaryOfABacklogIsOfItsOwnWindow(t *testing.T) {
	const minutes = 24 * 60
	p := pipelinetest.NewProcessor(t, Type, "interval: 1m")
	for i := -1; i < 2*minutes; i++ {
		p.Process(statetest.At(t, time.Duration(max(i, 0))*30*time.Second, `{"message":"served request 7","note":"%s"}`, strings.Repeat("long ", 40)))
	}
	p.Cut()
	summaries := p.Take(Summaries)
	if len(summaries) != minutes {
		t.Fatalf("got %d summaries", len(summaries))
	}
	for i, summary := range summaries {
		start := pipelinetest.Epoch.Add(time.Duration(i) * time.Minute)
		if q := queryOf(t, summary); countOf(summary) != 2 || !q.From.Equal(start) || !q.To.Equal(start.Add(31*time.Second)) {
			t.Fatalf("summary %d is %s", i, summary.Body)
		}
	}
}

func TestWhatIsLearntOutlastsReloadsAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		file := func(interval string) string {
			return fmt.Sprintf("data_dir: %q\nsources: {in: {type: test_source}}\nprocessors: {p: {type: summarize, inputs: in, interval: %s}}\n"+
				"sinks: {whole: {type: test_sink, inputs: p}, counts: {type: test_sink, inputs: p.summaries}}", dir, interval)
		}
		var whole, counted int
		r := pipelinetest.Start(t, file("1m"), Type)
		for _, change := range []func(){
			func() { check(t, r.ReloadFile(file("1m"))) },
			func() { check(t, r.ReloadFile(file("5m"))) },
			func() { r.Finish(); r = pipelinetest.Start(t, file("5m"), Type) },
			func() { r.Finish() },
		} {
			wholeSink, countsSink := r.Sink("whole"), r.Sink("counts")
			r.Source("in").Send(repeated(50, "served request #")...)
			synctest.Wait()
			change()
			whole, counted = whole+len(wholeSink.Events()), counted+countOf(countsSink.Events()...)
		}
		if whole != 1 || counted != 199 {
			t.Errorf("%d passed whole and %d were counted, of 200", whole, counted)
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
