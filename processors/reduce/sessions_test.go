package reduce

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"weir/internal/testing/statetest"
	"weir/pipeline/pipelinetest"
	"weir/processors/aggregate"
	"weir/processors/eventtometric"
)

const byRequest = `
sources: {in: {type: test_source, replayable: true}}
processors:
  requests: {type: reduce, inputs: [in], expire_after: 30s, group_by: [id], merge: {n: sum}, ends_when: done}
sinks: {out: {type: test_sink, inputs: [requests]}}
`

const counted = `
  count: {type: event_to_metric, inputs: [requests], metrics: [{name: requests, type: counter}]}
  total: {type: aggregate, inputs: [count], interval: 10s}
sinks: {out: {type: test_sink, inputs: [total]}}`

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

func TestAWindowWaitsForRestoredGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := "data_dir: " + t.TempDir() + strings.Replace(byRequest, "sinks: {out: {type: test_sink, inputs: [requests]}}", counted, 1)
		run := pipelinetest.Start(t, file, Type, eventtometric.Type, aggregate.Type)
		run.Source("in").Send(pipelinetest.Events(t, `{"id":1}`, `{"id":2,"done":true}`)...)
		pass(5 * time.Second)
		run.Abort()
		_ = run.Wait()
		pass(time.Hour)
		run = pipelinetest.Start(t, file, Type, eventtometric.Type, aggregate.Type)
		pass(5 * time.Minute)
		if points := pipelinetest.JSON(run.Sink("out").Events()); len(points) != 1 || !strings.Contains(points[0], `"value":2`) {
			t.Errorf("got %s", points)
		}
	})
}

// The model sorts each key's times, and cuts them at every gap.
func TestGroupsDoNotDependOnTheOrderOfEvents(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := pipelinetest.NewProcessor(t, Type, "expire_after: 5s\ngroup_by: k\nmerge: {at: array, n.sum: sum, text: concat_raw}")
		times := map[int][]int{}
		for range 40 {
			key, second := random.IntN(2), random.IntN(80)
			times[key] = append(times[key], second)
			if p.Process(statetest.At(t, time.Duration(second)*time.Second, `{"k":%d,"at":%d,"n":{"sum":2},"text":"x"}`, key, second)); random.IntN(9) == 0 {
				p.Recover()
			}
		}
		var got, want []string
		for key, seconds := range times {
			slices.Sort(seconds)
			for from, to := 0, 1; to <= len(seconds); to++ {
				if to == len(seconds) || seconds[to]-seconds[to-1] >= 5 {
					want, from = append(want, fmt.Sprint(key, seconds[from:to], to-from, 2*(to-from), to-from)), to
				}
			}
		}
		p.Cut()
		for _, text := range pipelinetest.JSON(p.Take("")) {
			var g struct {
				K     int
				At    []int
				N     struct{ Sum int }
				Text  string
				Count int `json:"merged_count"`
			}
			if err := json.Unmarshal([]byte(text), &g); err != nil {
				t.Fatal(err)
			}
			got = append(got, fmt.Sprint(g.K, slices.Sorted(slices.Values(g.At)), g.Count, g.N.Sum, len(g.Text)))
		}
		if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("seed %d: got %q\nwant %q", seed, got, want)
		}
	}
}

func TestALargeGroupTakesInTheSmallOneBeforeIt(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "expire_after: 5s\nmerge: {n: retain}")
	for second := 600; second > 0; second -= 6 {
		p.Process(statetest.At(t, time.Duration(second)*time.Second, `{"n":%d}`, second), statetest.At(t, time.Duration(second+3)*time.Second, `{"n":%d}`, second+3))
	}
	if p.Cut(); strings.Join(pipelinetest.JSON(p.Take("")), " ") != `{"n":9,"merged_count":200}` {
		t.Error("the groups were not joined in the order of arrival")
	}
}

func TestNothingEarlierJoinsAGroupThatWasStarted(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "expire_after: 5s\nstarts_when: begins\nmerge: {n: array}\ncount_field: ''")
	p.Process(statetest.At(t, 4*time.Second, `{"n":4,"begins":true}`), statetest.At(t, 2*time.Second, `{"n":2}`), statetest.At(t, time.Second, `{"n":1,"begins":true}`))
	p.Wait(time.Minute)
	if got := strings.Join(pipelinetest.JSON(p.Take("")), " "); got != `{"n":[1,2],"begins":true} {"n":[4],"begins":true}` {
		t.Errorf("got %s", got)
	}
}

func TestTheSizeOfSessionsIsHonest(t *testing.T) {
	statetest.WantHonestSize(t, Type, "group_by: k\nexpire_after: 1m", 9000, func(i int) string { return fmt.Sprintf(`{"k":%d,"message":"served"}`, i) })
}
