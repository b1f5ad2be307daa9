package dedupe

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"weir/internal/testing/statetest"
	"weir/pipeline/pipelinetest"
)

func TestRecoveryChangesNothing(t *testing.T) {
	statetest.RecoveryChangesNothing(t, Type, func(r *rand.Rand) string {
		return []string{fmt.Sprintf(`{"k":%d,"t":%d}`, r.IntN(20), r.IntN(3)), `{"k":1,"repeat_count":2}`, `{"t":1}`, `null`}[max(0, r.IntN(8)-4)]
	}, "ignore: t", "fields: k\nmax_memory: 2KiB", "mode: immediate", "mode: immediate\ninterval: 1s\nmax_memory: 8KiB")
}

func TestStoredForm(t *testing.T) {
	bodies := []string{`{"b":1.5,"a":["x",true]}`, `null`, `{"a":["x",true],"b":1.5}`, `{"a":7}`}
	statetest.WantStoredForm(t, Type, "",
		"01020380187b2262223a312e352c2261223a5b2278222c747275655d7d008080d0dfbd94b9863100020080a8d6b907000080077b2261223a377d0080d0acf30e0000",
		bodies...)
	statetest.WantStoredForm(t, Type, "mode: immediate",
		"0102088080d0dfbd94b98631021e09020161080205017801010162033ff8000000000000000000000a8892808080d0dfbd94b986310e09010161020e"+
			"000000000a88928080f882ad16",
		bodies...)
}

func TestEventsStoredFieldByFieldAreRestored(t *testing.T) {
	snapshot, _ := hex.DecodeString("010203090201620403312e350161080205017801018080d0dfbd94b9863100020080a8d6b907000009010161020e80d0acf30e0000")
	p := statetest.NewBare(t, Type, "", 1<<20)
	if err := p.Load(string(snapshot)); err != nil || p.Saved() != string(snapshot) {
		t.Fatalf("restoring gave %v and %x", err, p.Saved())
	}
	size := p.Size()
	if p.Take(statetest.At(t, 0, `{"a":["x",true],"b":1.50}`)); p.Size() != size {
		t.Error("a repeat was held")
	}
}

func TestSizeIsHonest(t *testing.T) {
	for _, settings := range []string{"", "mode: immediate"} {
		statetest.WantHonestSize(t, Type, settings, 20_000, func(i int) string {
			return fmt.Sprintf(`{"level":"info","message":"request %d was served from the cache","status":200}`, i)
		})
	}
}

func TestImmediateModeFollowsEventTimeThroughABacklog(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "mode: immediate")
	for partition := range 2 {
		for second := range 1800 {
			at := time.Duration(second) * time.Second
			p.Process(statetest.At(t, at, `{"partition":%d,"i":%d}`, partition, second))
			if second%60 == 0 {
				// The second partition has a copy of each, from just before or after.
				p.Process(statetest.At(t, at+time.Duration(partition*(second%120-30)/10)*time.Second, `{"m":"heartbeat"}`))
			}
			if second == 900 {
				p.Process(statetest.At(t, statetest.FarFuture, `{"partition":%d,"i":0}`, partition))
			}
		}
		if stats := p.Stats(); stats.Dropped["duplicate"] != int64(30*partition) || len(stats.Counts) > 0 {
			t.Fatalf("after partition %d: %+v", partition, stats)
		}
	}
}
