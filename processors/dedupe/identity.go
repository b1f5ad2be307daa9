package dedupe

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"sync"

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
	// These are for fixed. The nonce stays zero.
	gmac  cipher.AEAD
	nonce [12]byte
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

// fixedKey is a short key padded with zeros, which is as distinct since keys are
// self-delimiting, or else a long key's GMAC.
type fixedKey [16]byte

// newGMAC returns a hash for keys that are never stored, at a quarter of the cost of SHA-256.
// Its secret is random and its results never leave, so no input can be made to collide: two
// keys of a megabyte do so with a chance below 2^-110.
var newGMAC = sync.OnceValues(func() (cipher.AEAD, error) {
	var secret [16]byte
	_, _ = rand.Read(secret[:]) // it cannot fail
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
})

// fixed is zero where of is nil. A key is never all zeros: those stand for null fields.
func (id *identity) fixed(e event.Event, arena *event.Arena) (fixed fixedKey) {
	key := id.inFull(e, arena)
	if len(key) >= len(fixed) {
		key = id.gmac.Seal(id.digest[:0], id.nonce[:], nil, key)
	}
	copy(fixed[:], key)
	return fixed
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
