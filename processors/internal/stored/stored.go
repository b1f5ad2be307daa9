// Package stored holds what the processors' snapshots have in common.
package stored

import (
	"errors"
	"fmt"
	"strings"
	"unique"

	"weir/pipeline/event"
)

// ErrMismatch is for a snapshot that the processor's settings cannot have made.
var ErrMismatch = errors.New("the saved state is damaged, or does not fit the settings")

// CheckVersion reads the number that starts a snapshot.
func CheckVersion(r *event.BinaryReader, known int64) error {
	if version := r.Int(); version != known && r.Err() == nil {
		return fmt.Errorf("the state is saved in version %d, and this release reads version %d; run the release that wrote it", version, known)
	}
	return r.Err()
}

// ReadEvent returns an event that does not pin the snapshot's memory.
func ReadEvent(r *event.BinaryReader) event.Event { return ReadEventToCopy(r).Clone() }

// ReadEventToCopy returns an event whose clone, or packed form, does not pin the snapshot's memory.
func ReadEventToCopy(r *event.BinaryReader) event.Event {
	e := r.Event()
	m := e.Meta
	if m == nil {
		return e
	}
	// Clone leaves these shared, since a source's never point into a batch.
	m.File, m.Topic = intern(m.File), intern(m.Topic)
	if m.Origin != nil {
		m.Origin.Topic = intern(m.Origin.Topic)
	}
	if f := m.Failure; f != nil {
		m.Failure = &event.Failure{Node: intern(f.Node), Reason: intern(f.Reason), Message: strings.Clone(f.Message)}
	}
	return e
}

func intern(text string) string { return unique.Make(text).Value() }
