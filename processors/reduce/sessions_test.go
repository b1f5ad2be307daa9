package reduce

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/testing/statetest"
	"weir/pipeline/pipelinetest"
)

const byRequest = `
sources: {in: {type: test_source, replayable: true}}
processors:
  requests: {type: reduce, inputs: [in], expire_after: 30s, group_by: [id], merge: {n: sum}, ends_when: done}
sinks: {out: {type: test_sink, inputs: [requests]}}
`

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func expectJSON(t *testing.T, run *pipelinetest.Run, want string) {
	t.Helper()
	if got := strings.Join(pipelinetest.JSON(run.Sink("out").Events()), " "); got != want {
		t.Fatalf("got %s\nwant %s", got, want)
	}
}

func TestAGroupLastsUntilItsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := pipelinetest.Start(t, byRequest, Type)
		var acknowledged atomic.Bool
		for i := range 5 {
			if run.Source("in").Send(pipelinetest.Events(t, `{"id":1,"n":2}`)...); i == 0 {
				run.Source("in").Feed.Mark(acknowledged.Store)
			}
			pass(29 * time.Second)
		}
		if expectJSON(t, run, ""); acknowledged.Load() {
			t.Error("its first event was acknowledged while it was held")
		}
		pass(5 * time.Second)
		expectJSON(t, run, `{"id":1,"n":10,"merged_count":5}`)
		if totals := run.Status().Totals; !acknowledged.Load() || totals.Waiting != 0 || totals.Merged != 4 {
			t.Errorf("acknowledged: %t, and the totals are %+v", acknowledged.Load(), totals)
		}
	})
}

func TestAGroupThatEndsIsAcknowledgedOnlyOnceDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := pipelinetest.Start(t, byRequest, Type)
		var acknowledged atomic.Bool
		run.Sink("out").SetDown(true)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":1,"n":1}`)...)
		run.Source("in").Feed.Mark(acknowledged.Store)
		pass(time.Second)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":1,"n":1,"done":true}`)...)
		if pass(time.Minute); acknowledged.Load() {
			t.Error("its first event was acknowledged while the sink was down")
		}
		run.Sink("out").SetDown(false)
		if pass(time.Minute); !acknowledged.Load() {
			t.Error("it was never acknowledged")
		}
		expectJSON(t, run, `{"id":1,"n":2,"done":true,"merged_count":2}`)
	})
}

func TestAnOpenGroupOutlastsAnAbort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := "data_dir: " + t.TempDir() + byRequest
		run := pipelinetest.Start(t, file, Type)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":1,"n":1}`)...)
		pass(5 * time.Second)
		run.Abort()
		_ = run.Wait()
		run = pipelinetest.Start(t, file, Type)
		pass(5 * time.Second)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":1,"n":1}`)...)
		pass(time.Minute)
		expectJSON(t, run, `{"id":1,"n":2,"merged_count":2}`)
	})
}

func TestABacklogIsCutAtItsOwnSilences(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "expire_after: 10s")
	for _, second := range []time.Duration{0, 9, 18, 12, 28, 29} {
		p.Process(statetest.At(t, second*time.Second, `{}`))
	}
	if got := pipelinetest.JSON(p.Take("")); len(got) != 1 || got[0] != `{"merged_count":4}` {
		t.Errorf("got %s", got)
	}
}
