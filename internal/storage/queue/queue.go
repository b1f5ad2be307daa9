// Package queue is the disk behind a sink's queue. It holds events, not their encoded
// form, so a reload can still change how they are sent.
//
// Every event that enters a queue has a sequence number, and only those that had to wait
// are written. A record is a block in the binary encoding of events. It holds runs, each
// as its first sequence number, its time of receipt, its count and its events.
package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"weir/internal/storage/seglog"
	"weir/pipeline/event"
)

// recordSize is where a record ends, after the run that reaches it.
const recordSize = 256 << 10

// State is a queue's part of a checkpoint. Every event before Next is either in
// Finished, or in the log between Start and End.
type State struct {
	// ID tells the queue from any earlier one of its name.
	ID         string
	Start, End int64
	Next       int64
	Finished   Ranges
}

// Depth returns the number of events that are not finished.
func (s State) Depth() int64 { return s.Next - s.Finished.Count() }

// Run is events with consecutive sequence numbers.
type Run struct {
	First int64
	// Received is when they entered the pipeline, in Unix nanoseconds.
	Received int64
	Events   []event.Event
}

// Range returns the run's sequence numbers.
func (r Run) Range() Range { return Range{r.First, r.First + int64(len(r.Events))} }

// Log is one queue's records. It is for one goroutine.
type Log struct {
	log   *seglog.Log
	start int64
	// index lists places in the log, in order, with the sequence number after all that precedes them.
	index   []place
	encoder event.BinaryWriter
	decoder event.BinaryReader
	reader  *seglog.Reader
}

type place struct{ position, sequence int64 }

// Open rolls the log in dir back to a checkpoint.
func Open(dir string, state State, options seglog.Options) (*Log, error) {
	log, err := seglog.OpenRange(dir, state.Start, state.End, options)
	if err != nil {
		return nil, err
	}
	return &Log{log: log, start: state.Start, index: []place{{state.End, state.Next}}, reader: log.NewReader(state.Start)}, nil
}

// SetMaxSize sizes the segments. The caller enforces the limit, since a checkpoint must
// be able to write past it.
func (l *Log) SetMaxSize(size int64) { l.log.SetMaxSize(size) }

// Size returns the bytes on disk.
func (l *Log) Size() int64 {
	size, _ := l.log.Size()
	return size
}

// End returns the position after the last record.
func (l *Log) End() int64 { return l.log.End() }

// Append durably stores runs, which follow those stored before. With an error it has
// stored none.
func (l *Log) Append(runs []Run) error {
	if len(runs) == 0 {
		return nil
	}
	var records [][]byte
	var places []place
	position := l.End()
	runs = shorten(runs)
	for i, run := range runs {
		l.encoder.Int(run.First)
		l.encoder.Int(run.Received)
		l.encoder.Count(len(run.Events))
		for _, e := range run.Events {
			l.encoder.Event(e)
		}
		if l.encoder.Len() >= recordSize || i == len(runs)-1 {
			records = append(records, slices.Clone(l.encoder.Bytes()))
			position += seglog.RecordSize(l.encoder.Len())
			places = append(places, place{position, run.Range().End})
			l.encoder.Reset()
		}
	}
	if slices.ContainsFunc(records, func(record []byte) bool { return len(record) > 8*recordSize }) {
		l.encoder = event.BinaryWriter{}
	}
	if err := l.log.Force(records...); err != nil {
		return err
	}
	for _, p := range places {
		// The last place moves on until it is a record's size past the one before.
		if n := len(l.index); n >= 2 && l.index[n-1].position-l.index[n-2].position < recordSize {
			l.index = l.index[:n-1]
		}
		l.index = append(l.index, p)
	}
	return nil
}

// shorten splits a window's result, which as one record would be copied many times as it grew.
func shorten(runs []Run) (short []Run) {
	for _, run := range runs {
		start, size := 0, 0
		for i, e := range run.Events {
			if size > 2*recordSize {
				short = append(short, Run{run.First + int64(start), run.Received, run.Events[start:i]})
				start, size = i, 0
			}
			size += e.Body.SizeUpTo(2 * recordSize)
		}
		short = append(short, Run{run.First + int64(start), run.Received, run.Events[start:]})
	}
	return short
}

// SeekTo makes Read start at or before the record with that sequence number.
func (l *Log) SeekTo(sequence int64) {
	l.reader.Close()
	l.reader = l.log.NewReader(l.positionOf(sequence))
}

// positionOf returns a position before which every event is earlier than sequence.
func (l *Log) positionOf(sequence int64) int64 {
	i, found := slices.BinarySearchFunc(l.index, sequence, func(p place, n int64) int { return cmp.Compare(p.sequence, n) })
	if found {
		i++
	}
	if i == 0 {
		return l.start
	}
	return max(l.index[i-1].position, l.start)
}

// Read returns the runs of the next record, or none at the end.
func (l *Log) Read() (runs []Run, _ error) {
	record, ok, err := l.reader.Next(l.End())
	if !ok {
		return nil, err
	}
	for l.decoder.Reset(record.Data); l.decoder.More(); {
		run := Run{First: l.decoder.Int(), Received: l.decoder.Int()}
		run.Events = make([]event.Event, l.decoder.Count())
		for i := range run.Events {
			run.Events[i] = l.decoder.Event()
		}
		runs = append(runs, run)
	}
	if err := l.decoder.Err(); err != nil || len(runs) == 0 {
		return nil, fmt.Errorf("reading the queue: %w", cmp.Or(err, errEmptyRecord))
	}
	// The places in a restored log are learnt as it is read.
	if i, found := slices.BinarySearchFunc(l.index, record.End, func(p place, n int64) int { return cmp.Compare(p.position, n) }); !found {
		l.index = slices.Insert(l.index, i, place{record.End, runs[len(runs)-1].Range().End})
	}
	return runs, nil
}

var errEmptyRecord = errors.New("a record holds no events")

// Extent returns the part of the log that holds the events from sequence on.
func (l *Log) Extent(sequence int64) (start, end int64) { return l.positionOf(sequence), l.End() }

// Release frees the log before a position that Extent gave.
func (l *Log) Release(position int64) error {
	if position > l.start {
		l.start = position
		for len(l.index) > 1 && l.index[1].position <= position {
			l.index = l.index[1:]
		}
		l.reader.Close() // an open segment frees no space
	}
	return l.log.Release(l.start)
}

// Close closes the files.
func (l *Log) Close() {
	l.reader.Close()
	l.log.Close()
}
