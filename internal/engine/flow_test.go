package engine_test

import (
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/engine"
	"weir/pipeline/event"
)

func TestFanOutFanInAndStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
sources: {in: {type: test_source}}
processors:
  wired: {type: check, inputs: in, fail: b, drop: c}
  unwired: {type: check, inputs: in, fail: [a, b]}
sinks:
  both: {type: test_sink, inputs: [wired, unwired]}
  failures: {type: test_sink, inputs: wired.errors}`)
		send(r, "a", "b", "c", "d")
		r.Finish()

		expectLines(t, "the wired errors", r.Sink("failures").Events(), "b")
		expectLines(t, "the dead letters", r.DeadLetters(), "a", "b")
		if got := *r.DeadLetters()[1].Meta.Failure; got != (event.Failure{Node: "unwired", Reason: "bad_b", Message: "it is bad"}) {
			t.Errorf("the failure is %+v", got)
		}
		status := r.Status()
		if n := status.Node("wired"); n.In != 4 || n.Out != 2 || n.Dropped["unwanted"] != 1 || n.Failed["bad_b"] != 1 || n.DeadLettered != 0 {
			t.Errorf("wired: %+v", n)
		}
		if n := status.Node("unwired"); n.In != 4 || n.Out != 2 || n.DeadLettered != 2 {
			t.Errorf("unwired: %+v", n)
		}
		if n := status.Node("both"); n.In != 4 || n.Out != 4 {
			t.Errorf("both: %+v", n)
		}
	})
}

func TestWorkersKeepOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
		r := start(t, `
sources: {in: {type: test_source}}
processors: {check: {type: check, inputs: in}}
sinks: {out: {type: test_sink, inputs: check}}`)
		var all []string
		for batch := range 500 {
			first := len(all)
			for range 1 + batch*7%50 {
				all = append(all, strconv.Itoa(len(all)))
			}
			send(r, all[first:]...)
		}
		r.Finish()
		expectLines(t, "the output", r.Sink("out").Events(), all...)
	})
}

func TestPanicFailsOneEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
sources: {in: {type: test_source}}
processors: {check: {type: check, inputs: in, panic: c, drop: b}}
sinks: {out: {type: test_sink, inputs: check}}`)
		send(r, "a", "b", "c", "d")
		r.Finish()
		expectLines(t, "the output", r.Sink("out").Events(), "a", "d")
		expectLines(t, "the dead letters", r.DeadLetters(), "c")
		if dropped := r.Status().Node("check").Dropped["unwanted"]; dropped != 1 {
			t.Errorf("%d drops were counted", dropped)
		}
	})
}

func TestAFullQueuePausesItsSourceWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
memory_budget: 4MiB
sources: {in: {type: test_source}}
sinks: {out: {type: test_sink, inputs: in, down: true, queue: {max_size: 1MiB}}}`)
		const batches = 40
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			for range batches {
				send(r, strings.Repeat("x", 300<<10))
			}
		}()
		advance(time.Minute) // the queue may wait a second before each spill
		expectStats(t, r, "out", func(n engine.NodeStatus) bool { return n.Retries > 1 })
		if status := r.Status(); status.Memory.Bytes > status.Memory.Limit || status.Node("in").In > 12 || !status.Node("out").SinkQueue.Full {
			t.Errorf("%d events and %d bytes are in flight", status.Node("in").In, status.Memory.Bytes)
		}
		r.Sink("out").SetDown(false)
		<-sent
		r.Finish()
		if got := len(r.Sink("out").Events()); got != batches {
			t.Errorf("%d events arrived", got)
		}
	})
}

func TestWindowHoldsAcknowledgementsButNotMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
memory_budget: 1MiB
sources: {in: {type: test_source, replayable: true}}
processors: {count: {type: count, inputs: in, interval: 1m}}
sinks: {out: {type: test_sink, inputs: count}}`)
		var acknowledged atomic.Int64
		for range 100 {
			send(r, strings.Repeat("x", 300<<10))
			r.Source("in").Feed.Mark(func(finished bool) {
				if finished && len(r.Sink("out").Events()) == 1 {
					acknowledged.Add(1)
				}
			})
		}
		r.Finish()
		if total := lastWrites(r.Sink("out").Events()); total != 100 || acknowledged.Load() != 100 {
			t.Errorf("%d were counted, and %d acknowledged after the count left", total, acknowledged.Load())
		}
	})
}

func TestBusyWindowStillCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
sources: {in: {type: test_source}}
processors: {count: {type: count, inputs: in, interval: 10s}}
sinks: {out: {type: test_sink, inputs: count}}`)
		const sent = 50
		for range sent {
			send(r, "a")
			advance(500 * time.Millisecond)
		}
		if windows := len(r.Sink("out").Events()); windows != 2 {
			t.Errorf("%d windows closed in 25 s", windows)
		}
		r.Finish()
		if total := lastWrites(r.Sink("out").Events()); total != sent {
			t.Errorf("%d of %d were counted", total, sent)
		}
	})
}

func TestTapSeesBatchesUntilRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "sources: {in: {type: test_source}}\nsinks: {out: {type: test_sink, inputs: in}}")
		if _, err := r.Tap("inn", nil); err == nil || !strings.Contains(err.Error(), `did you mean "in"`) {
			t.Errorf("a misspelt output gave %v", err)
		}
		var seen []event.Event
		remove, err := r.Tap("in", func(events []event.Event) { seen = append(seen, events...) })
		if err != nil {
			t.Fatal(err)
		}
		send(r, "a")
		remove()
		send(r, "b")
		r.Finish()
		expectLines(t, "the tap", seen, "a")
	})
}
