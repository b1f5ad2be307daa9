package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/engine"
	"weir/pipeline"
	"weir/pipeline/pipelinetest"
)

func TestADeadSinkStopsNeitherItsSiblingsNorOtherSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, `
memory_budget: 4MiB
sources: {in: {type: test_source, journaled: true}, other: {type: test_source}}
processors: {count: {type: count, inputs: [in, other], interval: 10s}}
sinks:
  dead: {type: test_sink, inputs: in, down: true}
  sibling: {type: test_sink, inputs: [in, other]}
  counts: {type: test_sink, inputs: count}`)
		const seconds = 600
		var sent []string
		for second := range seconds {
			sent = append(sent, strconv.Itoa(second)+strings.Repeat("x", 20<<10))
			journal(t, r, sent[second])
			r.Source("other").Send(pipelinetest.Lines("b")...)
			advance(time.Second)
			expectStats(t, r, "sibling", func(n engine.NodeStatus) bool { return n.Out == int64(2*len(sent)) })
		}
		advance(time.Second)
		expectTotal(t, 2*seconds, r.Sink("counts").Events())
		expectStats(t, r, "dead", func(n engine.NodeStatus) bool {
			return n.SinkQueue.Events == seconds && n.SinkQueue.OldestSeconds >= seconds
		})
		if memory := r.Status().Memory; memory.Bytes > memory.Limit/2 {
			t.Errorf("the queue holds %d bytes of memory", memory.Bytes)
		}
		r.Sink("dead").SetDown(false)
		advance(15 * time.Second)
		expectStats(t, r, "dead", func(n engine.NodeStatus) bool { return n.SinkQueue.Events == 0 && n.SinkQueue.Disk.Bytes == 0 })
		r.Finish()
		expectLines(t, "the sink that was dead", r.Sink("dead").Events(), sent...)
	})
}

func TestAHealthySinkWritesNothingToItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startSink(t, "", "batch: {timeout: 1s}")
		r.Sink("out").Before(func(pipeline.Payload) error {
			if files, err := os.ReadDir(filepath.Join(r.Graph().Settings.DataDir, "queues", "out")); err != nil || len(files) > 0 {
				t.Errorf("the queue holds %v, %v", files, err)
			}
			return nil
		})
		for range 30 {
			send(r, "a")
			advance(170 * time.Millisecond)
		}
		r.Finish()
	})
}

func TestAFullQueueDropsOnlyOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startSink(t, "", "down: true, queue: {max_size: 64KiB, when_full: drop}")
		for range 10 {
			send(r, strings.Repeat("x", 40<<10))
			advance(time.Second)
		}
		r.Sink("out").SetDown(false)
		r.Finish()
		if n := r.Stats("out"); n.Out != 2 || n.Dropped["queue_full"] != 8 {
			t.Errorf("got %+v", n)
		}
	})
}

func TestAShutdownLeavesUndeliveredEventsForTheNextStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := inDir(t) + live + "sinks: {out: {type: test_sink, inputs: in, batch: {max_events: 2}}}"
		r := start(t, file)
		r.Sink("out").Before(func(p pipeline.Payload) error {
			if lineOf(p.Events()[0]) == "a" {
				return nil
			}
			return errors.New("down")
		})
		send(r, "a", "b", "c", "d", "e")
		finished := make(chan bool, 1)
		r.Source("in").Feed.Mark(func(ok bool) { finished <- ok })
		r.Stop()
		if err := r.Wait(); !errors.Is(err, pipeline.ErrUnfinished) || <-finished || r.Stats("out").Deferred != 3 {
			t.Errorf("the shutdown gave %v, with %+v", err, r.Stats("out"))
		}
		r = start(t, file)
		r.Finish()
		expectLines(t, "the next run", r.Sink("out").Events(), "c", "d", "e")
		expectLines(t, "the dead letters", r.DeadLetters())
	})
}

func TestTheQueueOfARemovedSinkIsDeadLetteredAndFailsTheExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startSink(t, "", "down: true")
		send(r, "a", "b")
		reload(t, r, live+"sinks: {renamed: {type: test_sink, inputs: in}}")
		advance(time.Second)
		expectLines(t, "the dead letters", r.DeadLetters(), "a", "b")
		r.Stop()
		if err := r.Wait(); !errors.Is(err, pipeline.ErrUnfinished) {
			t.Errorf("the shutdown gave %v", err)
		}
	})
}

func TestACheckpointSoonFollowsAResultsDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := inDir(t) + journaled + `
processors: {count: {type: count, inputs: in, interval: 10s}}
sinks: {out: {type: test_sink, inputs: count}}`
		r := start(t, file)
		journal(t, r, "a")
		for len(r.Sink("out").Events()) == 0 {
			advance(10 * time.Millisecond)
		}
		advance(150 * time.Millisecond)
		crash(t, r)
		r = start(t, file)
		r.Finish()
		expectTotal(t, 0, r.Sink("out").Events())
	})
}

func TestACrashRepeatsOnlyTheLastSecondHoweverLongTheWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := inDir(t) + journaled + `
processors: {count: {type: count, inputs: in, interval: 1h}}
sinks: {lines: {type: test_sink, inputs: in}, out: {type: test_sink, inputs: count}}`
		r := start(t, file)
		journal(t, r, "early")
		advance(40500 * time.Millisecond)
		journal(t, r, "last")
		crash(t, r)
		r = start(t, file)
		r.Finish()
		expectLines(t, "what is repeated", r.Sink("lines").Events(), "last")
		expectTotal(t, 2, r.Sink("out").Events())
	})
}
