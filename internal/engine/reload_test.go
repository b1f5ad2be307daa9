package engine_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestReloadFinishesWhileASinkIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, journaled+"sinks: {out: {type: test_sink, inputs: in, down: true}}")
		journal(t, r, "a", "b")
		expectStats(t, r, "out", retrying)
		if err := r.ReloadFile("reload_timeout: 100ms\n" + journaled + "sinks: {out: {type: test_sink, inputs: in}}"); err != nil {
			t.Fatal(err)
		}
		journal(t, r, "c")
		r.Finish()
		expectLines(t, "the new sink", r.Sink("out").Events(), "a", "b", "c")
	})
}

func TestFailedReloadLeavesTheOldPipeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const file = "sources: {in: {type: test_source}}\nsinks: {out: {type: test_sink, inputs: check}}\n"
		r := start(t, file+"processors: {check: {type: check, inputs: in}}")
		if err := r.ReloadFile(file + "processors: {check: {type: check, inputs: in, panic: when built}}"); err == nil || !strings.Contains(err.Error(), "check: cannot be built") {
			t.Errorf("the reload gave %v", err)
		}
		send(r, "a")
		r.Finish()
		expectLines(t, "the old sink", r.Sink("out").Events(), "a")
	})
}

func TestReloadUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const file = journaled + `
processors: {count: {type: count, inputs: in, interval: 1h}}
sinks:
  lines: {type: test_sink, inputs: in}
  counts: {type: test_sink, inputs: count}`
		r := start(t, file)
		intake, oldLines, oldCounts := r.Source("in").Env.Journal(), r.Sink("lines"), r.Sink("counts")
		sent := []string{"first"}
		journal(t, r, sent...)
		reloaded := make(chan error, 1)
		go func() { reloaded <- r.ReloadFile(file) }()
		for len(reloaded) == 0 {
			sent = append(sent, strconv.Itoa(len(sent)))
			if err := intake.Append(framed(sent[len(sent)-1]), 1); err != nil {
				t.Fatal(err)
			}
			time.Sleep(10 * time.Millisecond) // the fake clock moves only while the sender waits
		}
		if err := <-reloaded; err != nil {
			t.Fatal(err)
		}
		r.Finish()
		expectLines(t, "both sinks", append(oldLines.Events(), r.Sink("lines").Events()...), sent...)
		if total := lastWrites(oldCounts.Events(), r.Sink("counts").Events()); total != int64(len(sent)) {
			t.Errorf("the points add up to %d, of %d", total, len(sent))
		}
	})
}
