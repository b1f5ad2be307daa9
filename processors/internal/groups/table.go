package groups

import (
	"unsafe"

	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// slotBytes estimates an entry's part of the map, and what the allocator rounds up.
const slotBytes = 64

// Limits bound a Table.
type Limits struct{ Entries, Bytes int }

// LimitsOf returns the limits for one batch.
func LimitsOf(env pipeline.Env, entries int, memory config.Size) Limits {
	return Limits{entries, min(int(memory), env.MaxState())}
}

// Table holds a state for each key, in a queue from oldest to newest, and adds up
// their memory. Its owner decides what to evict. The zero Table is ready.
type Table[T any] struct {
	entries        map[string]*Entry[T]
	oldest, newest *Entry[T]
	bytes          int
}

// Entry is one key's place in a Table.
type Entry[T any] struct {
	State T

	key          string
	bytes        int
	older, newer *Entry[T]
}

// Key returns the entry's key.
func (e *Entry[T]) Key() string { return e.key }

// Find returns a key's entry, or nil.
func (t *Table[T]) Find(key []byte) *Entry[T] { return t.entries[string(key)] }

// Add makes the newest entry, for a key that has none.
func (t *Table[T]) Add(key []byte) *Entry[T] {
	if t.entries == nil {
		t.entries = map[string]*Entry[T]{}
	}
	e := &Entry[T]{key: string(key)}
	t.entries[e.key] = e
	t.link(e)
	t.Charge(e, int(unsafe.Sizeof(*e))+slotBytes+Allocated(len(key)))
	return e
}

// Charge adds to the memory that an entry is said to hold, until it is removed.
func (t *Table[T]) Charge(e *Entry[T], bytes int) {
	e.bytes += bytes
	t.bytes += bytes
}

// Touch makes an entry the newest.
func (t *Table[T]) Touch(e *Entry[T]) {
	if e != t.newest {
		t.unlink(e)
		t.link(e)
	}
}

// Remove forgets an entry.
func (t *Table[T]) Remove(e *Entry[T]) {
	t.unlink(e)
	delete(t.entries, e.key)
	t.bytes -= e.bytes
}

// Oldest returns the head of the queue, or nil.
func (t *Table[T]) Oldest() *Entry[T] { return t.oldest }

// Len returns the number of entries.
func (t *Table[T]) Len() int { return len(t.entries) }

// Bytes estimates the memory of all entries.
func (t *Table[T]) Bytes() int { return t.bytes }

// All yields the entries, from oldest to newest.
func (t *Table[T]) All(yield func(*Entry[T]) bool) {
	for e := t.oldest; e != nil && yield(e); {
		e = e.newer
	}
}

// Exceeds reports whether the table is beyond either limit.
func (t *Table[T]) Exceeds(limits Limits) bool {
	return len(t.entries) > limits.Entries || t.bytes > limits.Bytes
}

// Recent returns a key's entry as the newest, adding it if need be. It then evicts
// the least recently used of the others until the table is within its limits.
func (t *Table[T]) Recent(key []byte, limits Limits, evicted func(*Entry[T])) *Entry[T] {
	e := t.Find(key)
	if e != nil {
		t.Touch(e)
	} else {
		e = t.Add(key)
	}
	for t.oldest != e && t.Exceeds(limits) {
		evicted(t.oldest)
		t.Remove(t.oldest)
	}
	return e
}

// Snapshot writes the keys in order, and calls write after each.
func (t *Table[T]) Snapshot(w *event.BinaryWriter, write func(*Entry[T])) {
	w.Count(len(t.entries))
	for e := range t.All {
		w.Text(e.key)
		write(e)
	}
}

// Restore reads what Snapshot wrote.
func (t *Table[T]) Restore(r *event.BinaryReader, read func(*Entry[T]) error) error {
	for range r.Count() {
		if err := read(t.Add([]byte(r.Text()))); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table[T]) link(e *Entry[T]) {
	if e.older = t.newest; e.older != nil {
		e.older.newer = e
	} else {
		t.oldest = e
	}
	t.newest = e
}

func (t *Table[T]) unlink(e *Entry[T]) {
	if e.older != nil {
		e.older.newer = e.newer
	} else {
		t.oldest = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		t.newest = e.older
	}
	e.older, e.newer = nil, nil
}
