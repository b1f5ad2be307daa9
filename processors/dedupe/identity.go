package dedupe

import (
	"crypto/sha256"

	"weir/pipeline/event"
	"weir/processors/internal/groups"
	"weir/processors/internal/selection"
)

// identity says which events are the same.
type identity struct {
	fields *groups.Key     // nil to compare whole events
	ignore *selection.Tree // may be nil

	key    []byte
	digest [sha256.Size]byte
}

// of returns an event's key, valid until the next call, or nil for an event that
// has nothing to compare and so repeats no other.
// A long key is its digest, since keys are most of the memory.
func (id *identity) of(e event.Event, arena *event.Arena) []byte {
	key := id.inFull(e, arena)
	if len(key) < sha256.Size {
		return key
	}
	id.digest = sha256.Sum256(key)
	return id.digest[:]
}

// fixedKey is a key padded with zeros, which is as distinct since keys are self-delimiting.
type fixedKey [sha256.Size]byte

// fixed is zero where of is nil. A key is never all zeros: those stand for null fields.
func (id *identity) fixed(e event.Event, arena *event.Arena) (key fixedKey) {
	copy(key[:], id.of(e, arena))
	return key
}

func (id *identity) inFull(e event.Event, arena *event.Arena) []byte {
	if e.Body.Kind() != event.KindObject {
		return nil
	}
	if id.fields != nil {
		if key, blank := id.fields.Of(e); !blank {
			return key
		}
		return nil
	}
	body := e.Body
	if id.ignore != nil {
		body = id.ignore.Filter(arena, body, false)
	}
	id.key = body.AppendKey(id.key[:0])
	if e.Meta != nil && e.Meta.Topic != "" {
		id.key = e.Meta.Key.AppendKey(event.String(e.Meta.Topic).AppendKey(id.key))
	}
	return id.key
}
