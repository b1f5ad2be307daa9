package file

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/storage/checkpoint"
	"weir/internal/storage/disk"
	"weir/pipeline/pipelinetest"
	"weir/processors/aggregate"
	"weir/processors/eventtometric"
)

func TestWhereFollowingStartedIsStoredAtOnce(t *testing.T) {
	write(t, map[string]string{"a.log": "old\n"})
	synctest.Test(t, func(t *testing.T) {
		pipelinetest.Start(t, "data_dir: data\n"+pipelineOf("paths: a.log, follow: true, start: end"), Type)
		time.Sleep(150 * time.Millisecond)
		if last, err := checkpoint.Read(disk.OS{}, "data/checkpoint"); err != nil || len(last.Nodes["in"].Positions) != 2 {
			t.Errorf("the checkpoint is %+v, %v", last, err)
		}
	})
}

func TestABacklogOfContainersGivesOnePointForEachWindow(t *testing.T) {
	const minutes, perSecond = 5, 20
	var log strings.Builder
	for i := range minutes * 60 * perSecond {
		at := time.Date(1999, 1, 1, 0, 0, i/perSecond, 0, time.UTC) // before the fake clock's start
		log.WriteString(at.Format(time.RFC3339) + " stdout F " + strings.Repeat("x", 100) + "\n")
	}
	write(t, map[string]string{"a.log": log.String(), "b.log": strings.ReplaceAll(log.String(), "x", "yy")})
	synctest.Test(t, func(t *testing.T) {
		run := pipelinetest.Start(t, `
sources: {in: {type: file, paths: '*.log', follow: true, container: true}}
processors:
  count: {type: event_to_metric, inputs: [in], metrics: [{name: lines, type: counter}]}
  total: {type: aggregate, inputs: [count], interval: 1m}
sinks: {out: {type: test_sink, inputs: [total]}}`, Type, eventtometric.Type, aggregate.Type)
		time.Sleep(3 * time.Second)
		points := pipelinetest.JSON(run.Sink("out").Events())
		if len(points) != minutes || strings.Count(strings.Join(points, ""), `"value":2400`) != minutes {
			t.Errorf("got %s", points)
		}
	})
}

func TestSettingsThatWouldDoNothingAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"start: end":            "set follow: true",
		"ignore_older: 1h":      "set follow: true",
		"docker_labels: [team]": "set container: true",
		"container: true, docker_labels: ['*.team']": "may only end a name",
	} {
		if _, err := pipelinetest.Parse(pipelineOf("paths: a.log, "+settings), Type); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
