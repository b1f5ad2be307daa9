package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"weir/internal/storage"
	"weir/internal/storage/checkpoint"
	"weir/internal/storage/journal"
	"weir/internal/storage/seglog"
	"weir/pipeline"
	"weir/pipeline/event"
)

var errSourceRemoved = errors.New("it was journaled by a source that this pipeline no longer has")

// journalReader is the pull source behind a push source. Events get their record's time,
// so live traffic and a replay take the same path.
type journalReader struct {
	feed    *feed
	journal *journal.Journal
	// orphaned is set if the source has left the pipeline, and its events are dead-lettered.
	orphaned bool
	// stopAt is the position at which to end, or -1.
	stopAt atomic.Int64
	wake   chan struct{}
	ctx    context.Context
	cancel context.CancelFunc

	batcher  frameBatcher
	received int64
	// requestedAt is the position at which it last asked for a checkpoint.
	requestedAt int64
	// at follows what is in the batcher.
	at checkpoint.JournalPosition
}

// stop leaves the rest of the backlog.
func (r *journalReader) stop() { r.cancel() }

func (r *journalReader) stopAtEnd() {
	r.stopAt.Store(r.journal.End())
	nudge(r.wake)
}

// run returns at stopAt, or when it is stopped.
func (r *journalReader) run() error {
	ctx := r.ctx
	r.at = *r.feed.journalAt
	reader := r.journal.NewReader(r.at.Record)
	defer reader.Close()
	reader.ReadInParts()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		stopAt := r.stopAt.Load()
		end, asOf := r.journal.Horizon()
		for ctx.Err() == nil {
			record, ok, err := reader.Next(end)
			if err == nil && ok {
				err = r.consume(ctx, reader, record)
			}
			if err != nil {
				r.send(ctx)
				return fmt.Errorf("journal: %w", err)
			} else if !ok {
				r.at = checkpoint.JournalPosition{Record: max(end, r.at.Record)}
				break
			}
		}
		if r.send(ctx); ctx.Err() != nil || stopAt >= 0 {
			break
		}
		r.feed.clock.caughtUp(&r.feed.clock.unnamed, asOf)
		timer.Reset(untilNextSecond(r.feed.g.now()))
		select {
		case <-r.journal.Grown():
		case <-r.wake:
		case <-ctx.Done():
		case <-timer.C:
			reader.Close() // a removed segment frees no space while it is open
			_, asOf = r.journal.Horizon()
			if r.journal.End() == end {
				r.feed.CaughtUp("", time.Unix(0, asOf))
			}
		}
	}
	return nil
}

func (r *journalReader) consume(ctx context.Context, reader *seglog.Reader, record seglog.Record) error {
	frames, err := r.journal.Frames(record)
	if err != nil {
		return err
	}
	skip := r.at.Skip
	if record.Start != r.at.Record {
		skip = 0
	}
	// unread is the bytes that follow frames, in a large record of this source's.
	unread := 0
	if frames != "" {
		unread = record.Size() - len(record.Data)
	}
	for read := 0; len(frames)+unread > 0 && ctx.Err() == nil; read++ {
		for unread > 0 && event.FrameSize(frames) > len(frames) {
			left := len(frames) + unread
			if frames, err = reader.ReadPart(record, record.Size()-left, event.FrameSize(frames)); err != nil {
				return err
			}
			unread = left - len(frames)
		}
		if r.batcher.isEmpty() {
			r.received = record.Time
		}
		rest, err := r.batcher.add(frames, record.Time)
		if err != nil {
			// A source wrote this wrongly. It must not stop the records behind it.
			e := r.batcher.arena.Text(frames[:len(frames)-len(rest)])
			e.Time = record.Time
			r.batcher.batch.Failed = append(r.batcher.batch.Failed, r.feed.Failure(e, "invalid_frame", err))
		}
		if frames = rest; read < skip {
			r.batcher.take()
			continue
		}
		if r.at = (checkpoint.JournalPosition{Record: record.Start, Skip: read + 1}); r.batcher.isFull() {
			r.send(ctx)
		}
	}
	if len(frames)+unread == 0 {
		r.at = checkpoint.JournalPosition{Record: record.End}
	}
	return nil
}

func (r *journalReader) send(ctx context.Context) {
	b, at := r.batcher.take(), r.at
	if r.orphaned {
		for _, e := range b.Events {
			b.Failed = append(b.Failed, r.feed.Failure(e, "source_removed", errSourceRemoved))
		}
		b.Events = nil
	}
	for ctx.Err() == nil && r.feed.IsAhead("") {
		sleep(ctx, 100*time.Millisecond)
	}
	r.feed.send(b, r.received, func() { *r.feed.journalAt = at })
	// Only a checkpoint frees the journal, so a small one cannot wait a second for it.
	if _, limit := r.journal.Size(); at.Record-r.requestedAt >= limit/4 {
		r.requestedAt = at.Record
		r.feed.g.coordinator.requestSoon()
	}
}

// frameBatcher decodes frames into batches of the usual size.
type frameBatcher struct {
	decoder event.FrameDecoder
	arena   event.Arena
	batch   pipeline.Batch
	last    int // events in the last batch
}

// add decodes the first frame, and returns the rest. Even with an error, that is shorter.
func (b *frameBatcher) add(frames string, received int64) (rest string, _ error) {
	e, rest, err := b.decoder.Next(&b.arena, frames)
	if err != nil {
		if len(rest) == len(frames) {
			rest = ""
		}
		return rest, err
	}
	if b.batch.Events == nil {
		b.batch.Events = make([]event.Event, 0, min(b.last+b.last/8+1, pipeline.BatchEvents))
	}
	e.Time = received
	b.batch.Events = append(b.batch.Events, e)
	b.batch.Bytes += len(frames) - len(rest) - event.FrameHeaderSize
	return rest, nil
}

func (b *frameBatcher) isEmpty() bool { return len(b.batch.Events)+len(b.batch.Failed) == 0 }

func (b *frameBatcher) isFull() bool {
	return len(b.batch.Events)+len(b.batch.Failed) >= pipeline.BatchEvents || b.batch.Bytes+b.arena.Used() >= pipeline.BatchBytes
}

func (b *frameBatcher) take() pipeline.Batch {
	batch := b.batch
	if batch.Decoded = b.arena.Used(); !b.isEmpty() {
		b.batch, b.last = pipeline.Batch{}, len(batch.Events)
		b.arena.Reset()
	}
	return batch
}

// journalWriter is the pipeline.Journal of one source.
type journalWriter struct {
	journal *journal.Journal
	reserve *storage.Reserve
	stats   *nodeStats
}

var errDiskFull = errors.New("the disk of data_dir is full")

func (w *journalWriter) Append(frames []byte, events int) error {
	err := w.append(frames)
	if errors.Is(err, pipeline.ErrJournalFull) {
		w.stats.unjournaled.Store(seglog.RecordSize(1 + len(w.stats.name) + len(frames)))
		return err
	}
	if w.stats.unjournaled.Store(0); err == nil {
		w.stats.bookJournaled(int64(events))
	}
	return err
}

func (w *journalWriter) append(frames []byte) error {
	if w.reserve.Spent() {
		return &journalError{pipeline.ErrJournalFull, errDiskFull}
	}
	switch err := w.journal.Append(frames); {
	case errors.Is(err, seglog.ErrFull):
		return &journalError{pipeline.ErrJournalFull, err}
	case errors.Is(err, seglog.ErrUncertain):
		return &journalError{pipeline.ErrJournalUncertain, err}
	default:
		return err
	}
}

// journalError gives a storage error its meaning in the contract, and keeps its text.
type journalError struct{ meaning, cause error }

func (e *journalError) Error() string   { return e.cause.Error() }
func (e *journalError) Unwrap() []error { return []error{e.meaning, e.cause} }
