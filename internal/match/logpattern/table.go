package logpattern

import (
	"maps"
	"slices"

	"weir/pipeline/event"
)

// entry is what a table holds.
type entry[T any] interface {
	*T
	// size is the most memory that it will take, with its slot in the table.
	size() int
	snapshot(w *event.BinaryWriter)
	restore(r *event.BinaryReader)
}

// table forgets what is not used, in two generations: what is found moves to the young one,
// and a rotation discards the old one.
type table[T any, P entry[T]] struct {
	young, old           map[uint64]P
	youngBytes, oldBytes int
	limit                int
	// cache holds some of young, since it is several times faster than a map.
	cache *[cacheSlots]slot[P]
}

const cacheSlots = 1024

type slot[P any] struct {
	key   uint64
	entry P
}

func (t *table[T, P]) find(key uint64) P {
	if t.cache == nil {
		t.cache = new([cacheSlots]slot[P])
	}
	cached := &t.cache[key%cacheSlots]
	if cached.key == key && cached.entry != nil {
		return cached.entry
	}
	e := t.young[key]
	*cached = slot[P]{key, e}
	if e == nil {
		if e = t.old[key]; e != nil {
			delete(t.old, key)
			t.oldBytes -= e.size()
			t.add(key, e)
		}
	}
	return e
}

func (t *table[T, P]) add(key uint64, e P) P {
	if t.youngBytes+e.size() > t.limit/2 {
		t.rotate()
	}
	if t.young == nil {
		t.young = map[uint64]P{}
	}
	t.young[key] = e
	t.youngBytes += e.size()
	return e
}

func (t *table[T, P]) obtain(key uint64) P {
	if e := t.find(key); e != nil {
		return e
	}
	return t.add(key, new(T))
}

// lookUp returns nil only if it may not add.
func (t *table[T, P]) lookUp(key uint64, mayAdd bool) P {
	if mayAdd {
		return t.obtain(key)
	}
	return t.find(key)
}

func (t *table[T, P]) rotate() {
	t.cache = nil
	t.young, t.old, t.youngBytes, t.oldBytes = nil, t.young, 0, t.youngBytes
}

func (t *table[T, P]) setLimit(limit int) {
	for t.limit = max(limit, 0); t.bytes() > t.limit; {
		t.rotate()
	}
}

func (t *table[T, P]) bytes() int { return t.youngBytes + t.oldBytes }

func (t *table[T, P]) snapshot(w *event.BinaryWriter) {
	for _, generation := range []map[uint64]P{t.old, t.young} {
		w.Count(len(generation))
		for _, key := range slices.Sorted(maps.Keys(generation)) {
			w.Int(int64(key))
			generation[key].snapshot(w)
		}
	}
}

func (t *table[T, P]) restore(r *event.BinaryReader) {
	for range 2 {
		t.rotate()
		t.young = map[uint64]P{}
		for range r.Count() {
			key, e := uint64(r.Int()), P(new(T))
			e.restore(r)
			t.young[key] = e
			t.youngBytes += e.size()
		}
	}
}
