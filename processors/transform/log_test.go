package transform

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/pipeline/pipelinetest"
)

func TestLogIsThrottledAndFailsNoEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := pipelinetest.Start(t, `
sources: {in: {type: test_source}}
processors: {check: {type: transform, inputs: in, when: price == nil, log: 'no price in {{ id }}', drop: true}}
sinks: {out: {type: test_sink, inputs: check}}`, Type)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":"a\nb"}`, `{"id":"skipped"}`, `{"id":"sold","price":1}`)...)
		time.Sleep(time.Minute)
		run.Source("in").Send(pipelinetest.Events(t, `{}`)...)
		run.Finish()
		log := run.Log()
		if !strings.Contains(log, `text="no price in a\nb"`) || !strings.Contains(log, "has no value") || strings.Count(log, "no price") != 2 {
			t.Errorf("the log is %s", log)
		}
		if dropped := run.Stats("check").Dropped["filtered"]; dropped != 3 || len(run.Sink("out").Events()) != 1 {
			t.Errorf("%d were dropped, and %d delivered", dropped, len(run.Sink("out").Events()))
		}
	})
}
