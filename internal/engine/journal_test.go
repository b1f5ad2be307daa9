package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/engine"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestJournalReplaysOnlyWhatIsUnfinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := inDir(t) + journaled + "sinks: {out: {type: test_sink, inputs: in}}"
		r := start(t, file)
		journal(t, r, "a")
		advance(time.Second)
		if backlog := r.Status().JournalBacklog; backlog != 0 {
			t.Fatalf("the checkpoint is %d bytes behind", backlog)
		}
		r.Sink("out").SetDown(true)
		journal(t, r, "b", "c")
		crash(t, r)

		r = start(t, file)
		r.Finish()
		expectLines(t, "the replay", r.Sink("out").Events(), "b", "c")
		r = start(t, file)
		r.Finish()
		expectLines(t, "the run after", r.Sink("out").Events())
	})
}

func TestWindowsOfDifferentLengthsSurviveACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := inDir(t) + journaled + `
processors:
  short: {type: count, inputs: in, interval: 1s}
  long: {type: count, inputs: in, interval: 1m}
sinks:
  shorts: {type: test_sink, inputs: short}
  longs: {type: test_sink, inputs: long}`
		first := start(t, file)
		const sent = 10
		for range sent {
			journal(t, first, "a")
			advance(250 * time.Millisecond)
		}
		if windows := len(first.Sink("shorts").Events()); windows != 2 {
			t.Fatalf("%d short windows closed in 2.5 s", windows)
		}
		crash(t, first)
		second := start(t, file)
		journal(t, second, "a")
		second.Finish()
		for _, sink := range []string{"shorts", "longs"} {
			if total := lastWrites(first.Sink(sink).Events(), second.Sink(sink).Events()); total != sent+1 {
				t.Errorf("%s add up to %d, of %d", sink, total, sent+1)
			}
		}
	})
}

func TestRestartWithinAWindowOverwritesNoPoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, isJournaled := range []bool{true, false} {
			file := inDir(t) + fmt.Sprintf("sources: {in: {type: test_source, journaled: %v}}", isJournaled) + `
processors: {count: {type: count, inputs: in, interval: 1h}}
sinks: {out: {type: test_sink, inputs: count}}`
			var runs []*pipelinetest.Sink
			for range 3 {
				r := start(t, file)
				if isJournaled {
					journal(t, r, "a", "b")
				} else {
					send(r, "a", "b")
				}
				r.Finish()
				runs = append(runs, r.Sink("out"))
			}
			if total := lastWrites(runs[0].Events(), runs[1].Events(), runs[2].Events()); total != 6 {
				t.Errorf("journaled=%v: the points add up to %d", isJournaled, total)
			}
		}
	})
}

func TestFullJournalRefusesAndEvictsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "journal: {max_size: 64KiB}\n"+journaled+"sinks: {out: {type: test_sink, inputs: in, down: true}}")
		line, accepted := strings.Repeat("x", 1000), 0
		for ; ; accepted++ {
			if err := r.Source("in").Env.Journal().Append(framed(line), 1); errors.Is(err, pipeline.ErrJournalFull) {
				break
			} else if err != nil || accepted > 100 {
				t.Fatalf("after %d records: %v", accepted, err)
			}
		}
		r.Sink("out").SetDown(false)
		advance(time.Second)
		journal(t, r, line)
		r.Finish()
		if got := len(r.Sink("out").Events()); got != accepted+1 {
			t.Errorf("%d of %d arrived", got, accepted+1)
		}
	})
}

func TestALongWindowDoesNotFillTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "journal: {max_size: 64KiB}\n"+journaled+`
processors: {count: {type: count, inputs: in, interval: 1m}}
sinks: {out: {type: test_sink, inputs: count}}`)
		accepted := overfillJournal(t, r)
		r.Finish()
		if total := lastWrites(r.Sink("out").Events()); total != accepted {
			t.Errorf("the points add up to %d, of %d", total, accepted)
		}
	})
}

func TestRecordsOfARemovedSourceAreDeadLettered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := inDir(t)
		r := start(t, dir+journaled+"sinks: {out: {type: test_sink, inputs: in, down: true}}")
		journal(t, r, "a")
		crash(t, r)
		r = start(t, dir+"sources: {other: {type: test_source}}\nsinks: {out: {type: test_sink, inputs: other}}")
		r.Finish()
		expectLines(t, "the dead letters", r.DeadLetters(), "a")
	})
}

func TestABadFrameStopsNoOtherRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, journaled+"sinks: {out: {type: test_sink, inputs: in}}")
		for _, frames := range [][]byte{append(event.AppendFrame(framed("a"), event.JSONFrame, "{oops"), framed("b")...), []byte("no frame"), framed("c")} {
			if err := r.Source("in").Env.Journal().Append(frames, 1); err != nil {
				t.Fatal(err)
			}
		}
		r.Finish()
		expectLines(t, "the output", r.Sink("out").Events(), "a", "b", "c")
		if failed := r.Stats("in").Failed["invalid_frame"]; failed != 2 || len(r.DeadLetters()) != 2 {
			t.Errorf("%d frames failed", failed)
		}
	})
}

func TestDataDirIsLocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, journaled+"sinks: {out: {type: test_sink, inputs: in}}")
		if _, err := engine.Start(r.Graph(), engine.Options{}); err == nil || !strings.Contains(err.Error(), "another Weir") {
			t.Errorf("a second engine gave %v", err)
		}
	})
}
