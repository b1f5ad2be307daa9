package dedupe

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHeldEventsAgreeWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var held heldEvents
	var list []firstEvent
	for _, limit := range []int{0, 1, 3, pageSize, 700, 2, pageSize - 1, 0, 300} {
		for step := range int64(5000) {
			n := random.IntN(2*limit + 3)
			key := fixedKey{byte(n), byte(n >> 8)}
			i := slices.IndexFunc(list, func(e firstEvent) bool { return n > 0 && e.key == key })
			if found := held.find(&key); (found != nil) != (i >= 0) || i >= 0 && *found != list[i] {
				t.Fatalf("with at most %d, key %d gave %v and is at %d", limit, n, found, i)
			}
			if i < 0 {
				list = append(list, firstEvent{key: key, repeats: step, bytes: 1})
				held.push(list[len(list)-1])
			}
			for ; len(list) > limit; list = list[1:] {
				if got := held.pop(); got != list[0] {
					t.Fatalf("%v left, not %v", got, list[0])
				}
			}
			if held.len() != len(list) || held.bytes != len(list)*(1+entryBytes) {
				t.Fatalf("%d events of %d bytes stand for %d", held.len(), held.bytes, len(list))
			}
		}
	}
}
