package archive

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pipeline/event"
)

func TestAFilterHoldsEveryPartOfItsText(t *testing.T) {
	var grams gramSet
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 5, 6, 7, 8, 9, 100, 20000} {
		text := make([]byte, size)
		_, _ = random.Read(text)
		filter := grams.filter(text, 0)
		for start := range text {
			if part := text[start:min(start+1+start%20, size)]; !filter.MayContain(string(part)) || !filter.MayContain(string(text[max(start, size-9):])) {
				t.Fatalf("of %d bytes, those at %d are missed", size, start)
			}
		}
	}
}

func TestAFilterRulesOutOtherIdentifiers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for range 30000 {
		text = fmt.Appendf(text, "trace %016x done\n", random.Uint64())
	}
	filter, passed := new(gramSet).filter(text, 0), 0
	for range 1000 {
		if filter.MayContain(fmt.Sprintf("%016x", random.Uint64())) {
			passed++
		}
	}
	if passed > 5 {
		t.Errorf("%d of 1000 absent identifiers pass", passed)
	}
}

func TestAnIndexOfVersion1(t *testing.T) {
	const stored = "57454952494458012800000000000000020000000000000001000000000000000900000000000000100000000000000002040400010b000000002aac0800049141e843f5"
	data, _ := hex.DecodeString(stored)
	want := Index{{BlockHeader{40, 2, 1, 9, 16}, new(gramSet).filter([]byte("the first line\nthe second\n"), 16)}}
	if got, err := ParseIndex(data); err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(want.Bytes(), data) {
		t.Fatalf("got %v, %v; it is now written as %x", got, err, want.Bytes())
	}
	for i := range data {
		damaged := slices.Clone(data)
		damaged[i] ^= 0x10
		_, cut := ParseIndex(data[:i])
		if _, err := ParseIndex(damaged); err == nil || !errors.Is(cut, ErrDamagedIndex) {
			t.Errorf("damage at %d gives %v, and a cut there %v", i, err, cut)
		}
	}
}

func TestALineKeepsItsMetadata(t *testing.T) {
	e := event.Event{Body: event.Int(1), Time: 1767225600123456789, Meta: &event.Meta{
		File: "a.log", Topic: "orders", Key: event.String("k"), Headers: []event.Header{{Name: "h", Value: []byte("v")}, {Name: "none"}},
		Origin:  &event.Origin{Topic: "orders", Partition: 3, Offset: 7, Timestamp: time.Unix(5, 0).UTC()},
		Failure: &event.Failure{Node: "n", Reason: "r", Message: "m"},
	}}
	got, err := new(LineDecoder).Decode(fmt.Sprintf(`{"event":1,"meta":%s}`+"\n", e.MetaObject()))
	if err != nil || got.Time != e.Time || got.Body.Int() != 1 || got.MetaObject().String() != e.MetaObject().String() {
		t.Errorf("got %s, %v; want %s", got.MetaObject(), err, e.MetaObject())
	}
}

func TestALineMayBeDeeperThanASourceAllows(t *testing.T) {
	body := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	if got, err := new(LineDecoder).Decode(`{"event":` + body + "}\n"); err != nil || got.Body.String() != body {
		t.Errorf("it did not come back: %v", err)
	}
}
