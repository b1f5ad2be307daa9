package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"weir/internal/engine"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var types = []pipeline.Type{
	{Name: "check", New: func() pipeline.Config { return &check{} }},
	{Name: "count", New: func() pipeline.Config { return &count{} }},
}

func start(t *testing.T, yaml string) *pipelinetest.Run {
	t.Helper()
	return pipelinetest.Start(t, yaml, types...)
}

// check fails, drops or panics on the lines that it is told to, and passes the rest.
type check struct {
	Fail  []string `yaml:"fail"`
	Drop  string   `yaml:"drop"`
	Panic string   `yaml:"panic"`
}

func (c *check) Traits() pipeline.Traits {
	return pipeline.Traits{Stateless: true, Accepts: pipeline.Logs}
}

func (c *check) NewProcessor(pipeline.Env) (pipeline.Processor, error) {
	if c.Panic == "when built" {
		return nil, errors.New("cannot be built")
	}
	return c, nil
}

func (c *check) Process(events []event.Event, out pipeline.Emitter) {
	for _, e := range events {
		switch line := lineOf(e); {
		case slices.Contains(c.Fail, line):
			out.Fail(e, "bad_"+line, errors.New("it is bad"))
		case line == c.Drop:
			out.Drop("unwanted")
		case line == c.Panic:
			panic("a bug")
		default:
			out.Emit(e)
		}
	}
}

// count emits the number of events in each window.
type count struct {
	Interval time.Duration `yaml:"interval"`
	seen     int64
}

func (c *count) Traits() pipeline.Traits {
	return pipeline.Traits{Window: c.Interval, Emits: pipeline.Metrics, Aggregates: true}
}

func (c *count) NewProcessor(pipeline.Env) (pipeline.Processor, error) { return &count{}, nil }

func (c *count) Process(events []event.Event, _ pipeline.Emitter) {
	c.seen += int64(len(events))
}

func (c *count) Flush(window pipeline.Span, out pipeline.Emitter) {
	out.Emit(event.New(event.Field{Name: "start", Value: event.Int(window.Start)}, event.Field{Name: "count", Value: event.Int(c.seen)}))
	c.seen = 0
}

func (c *count) Snapshot(w *event.BinaryWriter) { w.Int(c.seen) }
func (c *count) Size() int                      { return 8 }

func (c *count) Restore(r *event.BinaryReader) error {
	c.seen = r.Int()
	return nil
}

// points returns each count by the seconds from the bubble's first to its timestamp.
func points(events []event.Event) map[int64]int64 {
	counts := map[int64]int64{}
	for _, e := range events {
		start, _ := e.Get("start")
		n, _ := e.Get("count")
		counts[start.Int()-epoch.Unix()] = n.Int()
	}
	return counts
}

// epoch is where the clock of a synctest bubble starts.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func inDir(t *testing.T) string { return fmt.Sprintf("data_dir: %q\n", t.TempDir()) }

// crash leaves data_dir as it is at this instant, as kill -9 would.
func crash(t *testing.T, r *pipelinetest.Run) {
	t.Helper()
	synctest.Wait()
	dir, copied := r.Graph().Settings.DataDir, t.TempDir()
	if err := errors.Join(os.Remove(filepath.Join(dir, "reserve")), os.CopyFS(copied, os.DirFS(dir))); err != nil {
		t.Fatal(err)
	}
	r.Abort()
	_ = r.Wait() // it reports what is unfinished
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(copied))); err != nil {
		t.Fatal(err)
	}
}

func reload(t *testing.T, r *pipelinetest.Run, file string) {
	t.Helper()
	if err := r.ReloadFile(file); err != nil {
		t.Fatal(err)
	}
}

func expectTotal(t *testing.T, want int64, points ...[]event.Event) {
	t.Helper()
	if total := lastWrites(points...); total != want {
		t.Errorf("the points add up to %d, of %d", total, want)
	}
}

const (
	live      = "sources: {in: {type: test_source}}\n"
	journaled = "sources: {in: {type: test_source, journaled: true}}\n"
)

func counting(inputs, interval string) string {
	return fmt.Sprintf("processors: {count: {type: count, inputs: %s, interval: %s}}\nsinks: {out: {type: test_sink, inputs: count}}\n", inputs, interval)
}

// lastWrites sums counts as a store would that keeps the last one for each second.
func lastWrites(points ...[]event.Event) (total int64) {
	store := map[int64]int64{}
	for _, e := range slices.Concat(points...) {
		start, _ := e.Get("start")
		n, _ := e.Get("count")
		total += n.Int() - store[start.Int()]
		store[start.Int()] = n.Int()
	}
	return total
}

func lineOf(e event.Event) string {
	message, _ := e.Get(event.MessageField)
	return message.Str()
}

func expectLines(t *testing.T, what string, events []event.Event, want ...string) {
	t.Helper()
	var got []string
	for _, e := range events {
		got = append(got, lineOf(e))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %d events, %.300s; want %d, %.300s", what, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func send(r *pipelinetest.Run, lines ...string) { r.Source("in").Send(pipelinetest.Lines(lines...)...) }

func framed(lines ...string) (payload []byte) {
	for _, line := range lines {
		payload = event.AppendFrame(payload, event.TextFrame, line)
	}
	return payload
}

func journal(t *testing.T, r *pipelinetest.Run, lines ...string) {
	t.Helper()
	if err := r.Source("in").Env.Journal().Append(framed(lines...), len(lines)); err != nil {
		t.Fatal(err)
	}
}

// advance moves the fake clock, and lets the pipeline do all that it then can.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expectStats checks a node once the pipeline can do no more without the clock moving.
func expectStats(t *testing.T, r *pipelinetest.Run, node string, holds func(engine.NodeStatus) bool) {
	t.Helper()
	synctest.Wait()
	if stats := r.Stats(node); !holds(stats) {
		t.Fatalf("the stats of %s are %+v", node, stats)
	}
}

// overfillJournal appends more than a journal of 64 KiB holds, waiting for room as a client would.
func overfillJournal(t *testing.T, r *pipelinetest.Run) (accepted int64) {
	t.Helper()
	const records, seconds = 25, 5
	for waited := 0; accepted < records; {
		if err := r.Source("in").Env.Journal().Append(framed(strings.Repeat("x", 4000)), 1); err == nil {
			accepted++
		} else if waited++; waited > seconds {
			t.Fatalf("after %d records: %v", accepted, err)
		} else {
			advance(time.Second)
		}
	}
	return accepted
}

func retrying(n engine.NodeStatus) bool { return n.Retries > 0 }
