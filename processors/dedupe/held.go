package dedupe

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"weir/pipeline/event"
)

// firstEvent is an event that is held until its window ends.
type firstEvent struct {
	event   event.Packed
	repeats int64
	bytes   int
	// key is zero for an event that repeats no other. It still has its place in the order,
	// or a tombstone would overtake the record that it deletes.
	key fixedKey
}

// heldEvents is a queue of events that can also be found by key. Most events are new, and leave
// without having been found, so each touches the index once: it is not told when they leave.
// The zero heldEvents is ready.
type heldEvents struct {
	// Events are numbered as they come. The first page holds the number oldest.
	pages        [][]firstEvent
	oldest, next uint64
	bytes        int

	// slots is probed linearly. Each that is used holds the high bits of a key's hash, and 1 more
	// than its event's distance from the number base.
	slots []uint32
	base  uint64
}

const (
	pageSize = 128
	// The index is rebuilt when half full, with from 4 to 8 slots for each event.
	slotsPerEvent = 4
	entryBytes    = int(unsafe.Sizeof(firstEvent{})) + 8*4
)

var seed = maphash.MakeSeed()

func (h *heldEvents) len() int { return int(h.next - h.oldest) }

func (h *heldEvents) at(number uint64) *firstEvent {
	return &h.pages[number/pageSize-h.oldest/pageSize][number%pageSize]
}

// probe returns a key's event, or else the free slot for it and the bits of its hash to put there.
func (h *heldEvents) probe(key *fixedKey) (_ *firstEvent, free *uint32, tag uint32) {
	hash, mask := maphash.Bytes(seed, key[:]), uint32(len(h.slots)-1)
	tag = uint32(hash>>32) &^ mask
	for i := uint32(hash); ; i++ {
		slot := &h.slots[i&mask]
		if *slot == 0 {
			return nil, slot, tag
		}
		if number := h.base + uint64(*slot&mask) - 1; *slot&^mask == tag && number >= h.oldest && h.at(number).key == *key {
			return h.at(number), nil, 0
		}
	}
}

// find returns the event with a key, or nil. It is valid until the next push.
func (h *heldEvents) find(key *fixedKey) (found *firstEvent) {
	if h.len() > 0 {
		found, _, _ = h.probe(key)
	}
	return found
}

// push adds the newest event.
func (h *heldEvents) push(e firstEvent) {
	if h.next-h.base >= uint64(len(h.slots)/2) {
		h.reindex()
	}
	if h.next == 0 {
		h.pages = append(h.pages, nil) // a window may get few events
	} else if h.next%pageSize == 0 {
		h.pages = append(h.pages, make([]firstEvent, 0, pageSize))
	}
	last := &h.pages[len(h.pages)-1]
	*last, h.bytes = append(*last, e), h.bytes+e.bytes+entryBytes
	h.next++
	h.index(h.next - 1)
}

func (h *heldEvents) index(number uint64) {
	if key := &h.at(number).key; *key != (fixedKey{}) {
		if _, free, tag := h.probe(key); free != nil {
			*free = tag | uint32(number-h.base+1)
		}
	}
}

func (h *heldEvents) reindex() {
	h.slots, h.base = make([]uint32, slotsPerEvent<<bits.Len(uint(h.len()))), h.oldest
	for number := h.oldest; number < h.next; number++ {
		h.index(number)
	}
}

// pop removes the oldest event.
func (h *heldEvents) pop() firstEvent {
	place := h.at(h.oldest)
	e := *place
	*place, h.bytes = firstEvent{}, h.bytes-e.bytes-entryBytes
	if h.oldest++; h.oldest%pageSize == 0 {
		h.pages[0], h.pages = nil, h.pages[1:]
	}
	return e
}

// all yields the events from oldest to newest.
func (h *heldEvents) all(yield func(*firstEvent) bool) {
	for number := h.oldest; number < h.next && yield(h.at(number)); {
		number++
	}
}
