package pipeline

import (
	"time"

	"weir/pipeline/event"
)

// Traits is what a component declares about itself. The engine, the graph's rules,
// preview and the live page go by these, and never by a type's name. The zero
// value takes anything and passes it to one unnamed output.
type Traits struct {
	// Accepts is zero for anything.
	Accepts Data
	// Emits is zero for whatever came in; for a source, logs.
	Emits Data
	// Outputs are named in the order of their indexes, "" being the node's own
	// name. Nil means {""}. The engine adds `errors`.
	Outputs []string

	// Sources:

	// Reads is the form in which the input arrives.
	Reads Input
	// Journaled marks a source that hands its events to Env.Journal. The engine
	// reads them from there, so the source sends nothing to its Feed.
	Journaled bool
	// Replayable marks a source that can read again what a crash interrupted. Any other
	// loses the events since the last checkpoint.
	Replayable bool
	// IsMetric is for a source that reads both kinds of event, and has two Outputs. The
	// engine sends the logs to the first, and the metrics to the second.
	IsMetric func(event.Event) bool

	// Processors:

	// Stateless lets the engine run several copies of a processor, keeping order.
	Stateless bool
	// Window, a whole number of seconds, marks a processor that is a Windowed.
	Window time.Duration
	// Holds marks a Holder. Window is then how long it usually keeps an event, and windows
	// downstream wait that much longer.
	Holds bool
	// SetsTime marks a processor that may change Event.Time. The engine derives a new
	// watermark from what it emits.
	SetsTime bool
	// KeepsBody marks a processor that changes no event's body or its schema.
	KeepsBody bool
	// Aggregates marks a processor that emits one point for each series and window.
	Aggregates bool
	// Merges marks a processor whose events may each stand for several.
	Merges bool
	// Concatenates marks one that may put a message inside a longer text.
	Concatenates bool
	// Collects lists the fields of a processor that does nothing but gather them
	// from all of a window's events into one.
	Collects []event.Path
	// Summaries is the name of the output, if any, on which a processor counts
	// routine events by their pattern.
	Summaries string
	// Cuts marks a processor that exists to cut volume, as any with Summaries does. During
	// a bypass, the engine takes events past it to its first output.
	Cuts bool

	// Sinks:

	// Writes is what the destination makes of an event.
	Writes Destination
	// AddsCounts marks a sink that adds up the counts of one series and timestamp, where
	// others would keep only the last.
	AddsCounts bool
	// Transactional marks a sink that writes only inside transactions: its own, if it has
	// a Transactor, and otherwise its source's.
	Transactional bool
}

// Data is a set of the kinds of event that an edge can carry.
type Data uint8

// The kinds of event.
const (
	Logs Data = 1 << iota
	Metrics
)

// Input is the form in which a source gets its events.
type Input uint8

// The inputs.
const (
	// FromStream is a stream of text, or anything not listed here.
	FromStream Input = iota
	// FromFiles sets Meta.File on each event.
	FromFiles
	// FromRequests is for a source whose senders retry what it has not acknowledged.
	FromRequests
	// FromRecords is for a broker's records, which arrive whole, in large fetches,
	// and with a topic, key and headers.
	FromRecords
)

// Destination is what a sink's events become. Preview uses it to decide what
// counts as written, and where a summary may replace events.
type Destination uint8

// The destinations.
const (
	// ToLogStore is for logs that people read, or anything not listed here.
	ToLogStore Destination = iota
	// ToDatabase makes a row or point of each event, so every event is needed.
	ToDatabase
	// ToTopic is read by other programs. One that gets only failures is a
	// dead-letter queue, and needs every event.
	ToTopic
	// ToFile is a log store, or an archive if its events also go to one.
	ToFile
	// ToArchive keeps every event, so that what is cut elsewhere can be had back.
	ToArchive
	// ToNowhere discards the events.
	ToNowhere
)
