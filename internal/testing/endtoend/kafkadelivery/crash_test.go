//go:build integration || soak

package kafkadelivery

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/testing/realkafka"
	"weir/internal/testing/weirtest"
)

// A round's records are fed in this many slices, with a pause after each, so that
// its kills find records in flight.
const (
	slicesPerRound = 20
	slicePause     = 75 * time.Millisecond
)

// replicaSet is the replicas of one pipeline.
type replicaSet struct {
	name                          string
	exactlyOnce, windows, viaHTTP bool

	yaml, records, totals, listen string
	replicas                      []*replica
	kills, restarts               int
	// acknowledged and nextID are the HTTP client's.
	acknowledged []int
	nextID       int
}

type replica struct {
	dir *weirtest.Dir
	*weirtest.Process
}

// crashRun puts every kind of pipeline through the same rounds, against one broker.
type crashRun struct {
	t        *testing.T
	broker   *realkafka.Broker
	producer *kgo.Client
	admin    *kadm.Client
	input    string
	random   *rand.Rand
	fleets   []*replicaSet
}

// survivesCrashes kills a replica of each pipeline in each round. With abandon, one replica
// of each group is also killed for good, and the others must wait out its timeouts.
func survivesCrashes(t *testing.T, records, rounds int, abandon bool) {
	r := &crashRun{t: t, broker: realkafka.StartBrokerToCrash(t), random: rand.New(rand.NewPCG(1, 2)), fleets: []*replicaSet{
		{name: "kafka-exactly-once", exactlyOnce: true},
		{name: "kafka-exactly-once-windows", exactlyOnce: true, windows: true},
		{name: "kafka-at-least-once"},
		{name: "http-exactly-once", exactlyOnce: true, viaHTTP: true},
		{name: "http-exactly-once-windows", exactlyOnce: true, windows: true, viaHTTP: true},
		{name: "http-at-least-once", viaHTTP: true},
	}}
	r.producer = realkafka.Client(t, r.broker.Address, kgo.MetadataMinAge(250*time.Millisecond), kgo.UnknownTopicRetries(-1))
	r.admin, r.input = kadm.NewClient(r.producer), realkafka.Topic(t, r.broker.Address, "input", 6)
	for _, f := range r.fleets {
		r.launch(f)
	}
	for round := range rounds {
		began := time.Now()
		r.round(round*records/rounds, (round+1)*records/rounds, round == rounds/2)
		t.Logf("round %d of %d took %s", round+1, rounds, time.Since(began).Round(time.Second))
		for _, f := range r.fleets {
			switch {
			case f.viaHTTP:
			case round%4 == 0:
				r.addReplica(f)
			case round%4 == 3:
				r.removeReplica(f, abandon && round == 3)
			}
		}
	}
	for _, f := range r.fleets {
		r.check(f, records)
	}
}

func (r *crashRun) launch(f *replicaSet) {
	address := r.broker.Address
	f.records, f.totals = realkafka.Topic(r.t, address, f.name, 3), realkafka.Topic(r.t, address, f.name+"-totals", 1)
	source := fmt.Sprintf("{type: kafka, brokers: '%s', topics: %s, group: %s}", address, r.input, f.name)
	if f.viaHTTP {
		f.listen = weirtest.FreeAddress(r.t)
		source = fmt.Sprintf("{type: http, address: '%s'}", f.listen)
	}
	sink := fmt.Sprintf("type: kafka, brokers: '%s'", address)
	if f.exactlyOnce {
		sink += ", delivery: exactly_once"
	}
	f.yaml = fmt.Sprintf("drain_timeout: 3m\nsources: {in: %s}\nsinks:\n  records: {%s, inputs: [in], topic: %s, key: user}\n", source, sink, f.records)
	if f.windows {
		f.yaml += fmt.Sprintf("  totals: {%s, inputs: [sum], topic: %s}", sink, f.totals) + counting("2s")
	}
	if r.addReplica(f); !f.viaHTTP {
		r.addReplica(f)
	}
}

func (r *crashRun) addReplica(f *replicaSet) {
	dir := weirtest.NewDir(r.t, f.yaml)
	f.replicas = append(f.replicas, &replica{dir, dir.Start("run", "pipeline.yaml")})
}

func (r *crashRun) removeReplica(f *replicaSet, kill bool) {
	leaving := f.replicas[0]
	if f.replicas = f.replicas[1:]; kill {
		r.kill(f, leaving)
		return
	}
	leaving.AwaitLog("msg=running", 1)
	leaving.Signal(syscall.SIGTERM)
	leaving.Wait()
}

func (r *crashRun) kill(f *replicaSet, victim *replica) {
	if victim.Exited() {
		r.t.Fatalf("a copy of %s stopped by itself:\n%s", f.name, victim.Stderr())
	}
	victim.Kill()
	f.kills++
	f.restarts += strings.Count(victim.Stderr(), "restarting the pipeline")
}

// round feeds the ids from first to before end, and kills a replica of each pipeline
// once that pipeline is seen to be writing.
func (r *crashRun) round(first, end int, crashBroker bool) {
	before := map[*replicaSet]int64{}
	for _, f := range r.fleets {
		await(r.t, "the end of "+f.records, func() bool {
			before[f] = written(r.t, r.admin, f.records)
			return before[f] >= 0
		})
	}
	var feeding sync.WaitGroup
	feed := func(slice func(first, end int)) {
		feeding.Go(func() {
			for i := range slicesPerRound {
				slice(first+(end-first)*i/slicesPerRound, first+(end-first)*(i+1)/slicesPerRound)
				time.Sleep(slicePause)
			}
		})
	}
	r.t.Cleanup(feeding.Wait)
	feed(func(first, end int) {
		if err := r.producer.ProduceSync(r.t.Context(), numbered(r.input, first, end)...).FirstErr(); err != nil {
			r.t.Errorf("producing: %v", err)
		}
	})
	for _, f := range r.fleets {
		if f.viaHTTP {
			feed(func(first, end int) { r.post(f, end-first) })
		}
	}
	if crashBroker {
		time.Sleep(slicePause * slicesPerRound / 2)
		r.broker.Kill()
		r.broker.Start()
		r.t.Logf("the broker is back at %s", time.Now().Format(time.TimeOnly))
	}
	waiting := slices.Clone(r.fleets)
	await(r.t, "every pipeline to write", func() bool {
		r.random.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
		waiting = slices.DeleteFunc(waiting, func(f *replicaSet) bool {
			if written(r.t, r.admin, f.records) <= before[f] {
				return false
			}
			time.Sleep(time.Duration(r.random.Int64N(int64(200 * time.Millisecond))))
			victim := f.replicas[r.random.IntN(len(f.replicas))]
			r.kill(f, victim)
			victim.Process = victim.dir.Start("run", "pipeline.yaml")
			return true
		})
		return len(waiting) == 0
	})
	feeding.Wait()
}

// post sends fresh ids until that many are acknowledged. Those of a failed request are not sent again.
func (r *crashRun) post(f *replicaSet, count int) {
	for r.t.Context().Err() == nil {
		var lines []byte
		ids := make([]int, count)
		for i := range ids {
			ids[i], lines = f.nextID, append(body(lines, f.nextID), '\n')
			f.nextID++
		}
		if response, err := http.Post("http://"+f.listen, "application/x-ndjson", bytes.NewReader(lines)); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				f.acknowledged = append(f.acknowledged, ids...)
				return
			}
		}
		time.Sleep(slicePause)
	}
}

func (r *crashRun) check(f *replicaSet, records int) {
	t, expected := r.t, f.acknowledged
	if !f.viaHTTP {
		awaitCommitted(t, r.admin, f.name, records)
		for id := range records {
			expected = append(expected, id)
		}
	}
	for _, running := range f.replicas {
		running.AwaitLog("msg=running", 1)
		running.Stop()
	}
	awaitDecided(t, r.admin, f.records)
	counts, total := readIDs(t, r.broker.Address, f.records)
	missing := len(slices.DeleteFunc(slices.Clone(expected), func(id int) bool { return counts[id] > 0 }))
	repeats := total - len(counts)
	t.Logf("%s: %d kills, %d rebuilds; %d acknowledged, %d read, %d missing, %d repeated; %d offsets hold aborted records and markers",
		f.name, f.kills, f.restarts, len(expected), total, missing, repeats, written(t, r.admin, f.records)-int64(total))
	if len(expected) != records || missing > 0 || f.exactlyOnce && repeats > 0 {
		t.Errorf("%s broke its promise", f.name)
	}
	if f.windows {
		awaitDecided(t, r.admin, f.totals)
		if _, sum := readTotals(t, r.broker.Address, f.totals); sum != total {
			t.Errorf("%s: the windows add up to %d, and there are %d records", f.name, sum, total)
		}
	}
}
