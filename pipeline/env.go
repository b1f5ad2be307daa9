package pipeline

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
)

// Env is what the engine gives a component when it builds it. Apart from
// Resource, it is safe for concurrent use.
type Env interface {
	Node() *Node
	// Logger names the node in each line, and removes the file's secrets.
	Logger() *slog.Logger
	// Instance tells this instance of the pipeline from its replicas, across restarts.
	Instance() string
	// DataDir is where a source or sink may keep files of its own.
	DataDir() string
	// Budget is for a source that buffers input before it calls Feed.Send.
	Budget() Budget
	// MaxState is the most memory that a Stateful may take now: the part of the budget
	// that is for state, less what other nodes use. Read it once a batch.
	MaxState() int
	// Journal is for a source with Traits.Journaled. It stays usable across reloads.
	Journal() Journal

	// Count adds to one of the node's own counters, such as "files_opened". The
	// name is snake_case, from a fixed set.
	Count(name string, n int)
	// Dropped counts events that a source discards on purpose.
	Dropped(reason string, n int)
	// Refused counts a request that a source turned away as refused_<reason>, and shows the
	// latest message for each reason on the live page.
	Refused(reason, message string)
	// Retried counts an attempt that a Streamer repeats by itself.
	Retried()
	// Alarm says that the node cannot make progress, and why. It logs at a bounded
	// rate, and shows in the status until ClearAlarm.
	Alarm(cause error)
	// ClearAlarm says that the node works again.
	ClearAlarm()
	// Notice says something that the user should know though the node works, such as a
	// setting that seems not to fit the data. The text names the setting and a remedy. It
	// is logged once, and shows in the status and in preview until an empty text or a
	// reload withdraws it. Another text for the same key replaces it. A node has at most
	// 32 keys, and secrets are removed. It takes a lock, so do not call it for each event.
	Notice(key, text string)

	// Resource is the untyped form of AcrossReloads and PerGraph. Call those instead.
	Resource(lifetime Lifetime, key string, open func() (io.Closer, error)) (io.Closer, error)
}

// Budget bounds the event data in flight. It is safe for concurrent use.
type Budget interface {
	// TryReserve takes n bytes if they are free. An idle budget grants any amount.
	TryReserve(n int) bool
	// Release returns bytes taken with TryReserve.
	Release(n int)
	// Usage returns the bytes reserved, and the limit.
	Usage() (used, limit int64)
}

// Journal is a push source's write-ahead log. The engine reads it into the graph,
// and again after a crash. It is safe for concurrent use.
type Journal interface {
	// Append returns once a request's frames (see event.AppendFrame) are on disk. events is
	// their number, for the stats. The caller may then reuse the buffer. With any error but
	// ErrJournalUncertain, nothing was stored.
	Append(frames []byte, events int) error
}

// Errors of Journal.Append.
var (
	ErrJournalFull      = errors.New("the journal is full")
	ErrJournalUncertain = errors.New("the write failed, and may be in the journal all the same")
)

// Lifetime says how long the engine keeps a resource open.
type Lifetime uint8

// The lifetimes.
const (
	LifetimePerGraph Lifetime = iota
	LifetimeAcrossReloads
)

// AcrossReloads returns a resource that outlives a reload, such as a listener or a
// read position. It is opened on first use of its key, and closed once a graph no
// longer asks for it. Call it only from NewSource or NewSink.
func AcrossReloads[T io.Closer](env Env, key string, open func() (T, error)) (T, error) {
	return resource(env, LifetimeAcrossReloads, key, open)
}

// PerGraph returns a resource that several nodes of one graph use, such as a Kafka
// transaction. It is closed after them. Call it only from NewSource or NewSink.
func PerGraph[T io.Closer](env Env, key string, open func() (T, error)) (T, error) {
	return resource(env, LifetimePerGraph, key, open)
}

func resource[T io.Closer](env Env, lifetime Lifetime, key string, open func() (T, error)) (T, error) {
	found, err := env.Resource(lifetime, key, func() (io.Closer, error) { return open() })
	typed, ok := found.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s is in use by a component of another type", key)
	}
	return typed, err
}

// Claim fails if another node of the graph has claimed the same thing, such as
// "standard input". Call it only from NewSource or NewSink.
func Claim(env Env, thing string) error {
	first, err := PerGraph(env, "claim "+thing, func() (claimant, error) { return claimant(env.Node().Name), nil })
	if err == nil && string(first) != env.Node().Name {
		err = fmt.Errorf("%q already uses %s", first, thing)
	}
	return err
}

type claimant string

func (claimant) Close() error { return nil }
