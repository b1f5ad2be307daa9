package engine

import (
	"cmp"
	"fmt"
	"time"

	"weir/internal/storage/queue"
	"weir/pipeline/event"
)

type pendingBarrier struct {
	*barrier
	report report
	// at is the first event after the barrier.
	at       int64
	deadline time.Time
	// failures are of events after the barrier, and so must follow it.
	failures []message
}

func (q *sinkQueue) holdUntilCheckpoint() {
	if q.waiting != nil || q.passed != nil {
		q.nextHeldFrom = min(q.nextHeldFrom, q.next)
	}
	q.heldFrom = min(q.heldFrom, q.next)
	if q.driver.publisher != nil {
		if interval, _ := q.driver.publisher.Limits(); interval > checkpointInterval && q.waitingBytes < q.waitingLimit()/4 && !q.hasBacklog() {
			return // the next one is soon enough
		}
	}
	q.g.coordinator.requestSoon()
}

// holdsAll reports whether every event waits for a checkpoint, and not only the results of windows.
func (q *sinkQueue) holdsAll() bool {
	return (q.preparer != nil || q.driver.transactor != nil) && !q.transient
}

// keepsHeld reports whether events should wait for their checkpoint in memory. While snapshots
// are small, a checkpoint for each half of heldLimit costs less than reading them back.
func (q *sinkQueue) keepsHeld() bool {
	return q.holdsAll() && q.driver.publisher == nil && !q.isStuck() &&
		q.g.coordinator.snapshotBytes.Load() <= int64(q.heldLimit()/16)
}

func (q *sinkQueue) heldLimit() int { return min(q.allowance/4, 16<<20) }

func (q *sinkQueue) barrierAt() int64 {
	if q.waiting == nil {
		return 0
	}
	return q.waiting.at
}

func (q *sinkQueue) reachBarrier(b *barrier) {
	q.noteCheckpoint()
	q.sinceBarrier = 0
	q.waiting = &pendingBarrier{barrier: b, at: q.next, deadline: time.Now().Add(spillAfter), report: report{node: q.node, hasState: q.preparer != nil}}
	if q.changed {
		began := time.Now()
		var w event.BinaryWriter
		q.preparer.Snapshot(&w)
		q.changed, q.waiting.report.snapshot, q.waiting.report.cost = false, w.Bytes(), time.Since(began)
	}
	// A batch that was meant to wait for longer goes to disk instead, unless someone is
	// waiting for it.
	if b.hurry || q.driver.policy.Batch.Timeout <= checkpointInterval && !q.transient && q.driver.transactor == nil {
		q.flushTo = q.next
	} else {
		q.waiting.deadline = time.Now()
	}
	if b.hurry {
		q.syncTo = q.next
	}
}

// fail sends events to the errors output, on the same side of the barrier as they came.
func (q *sinkQueue) fail(sequence int64, events []event.Event, t *token) {
	if len(events) == 0 {
		return
	}
	m := message{events: events, received: q.g.now(), token: t}
	followsBarrier := q.waiting != nil && sequence >= q.waiting.at
	if q.failedFrom = min(q.failedFrom, sequence); followsBarrier || q.passed != nil {
		q.nextFailedFrom = min(q.nextFailedFrom, sequence)
	}
	if followsBarrier {
		t.retain()
		q.waiting.failures = append(q.waiting.failures, m)
		return
	}
	q.out.fail(events, m)
}

// isBehind reports whether there is no hope that the events before end leave soon.
func (q *sinkQueue) isBehind(end int64) bool { return q.heldFrom < end || q.isStuck() }

// isStuck reports whether a checkpoint would not be enough to let new events leave soon.
func (q *sinkQueue) isStuck() bool {
	return q.hasBacklog() || q.stats.isAlarmed.Load() || q.pause.has(deadLettersFull|deadLettersPending) || q.g.ctx.Err() != nil
}

// tryToPass passes the barrier once every event before it is finished or on disk.
func (q *sinkQueue) tryToPass() (deadline time.Time) {
	w := q.waiting
	if q.log != nil && len(q.unstored(w.at)) > 0 {
		aborted := q.g.ctx.Err() != nil
		if due := later(w.deadline, q.retryAt); !aborted && time.Now().Before(due) {
			if !q.isBehind(w.at) && q.waitingBytes <= q.allowance {
				return due
			} else if time.Now().Before(q.retryAt) {
				return q.retryAt
			}
		}
		if err := q.store(w.at); err != nil && !aborted {
			return q.retryAt
		} else if err != nil {
			q.broken = cmp.Or(q.broken, fmt.Errorf("%s: %w", q.node.Name, err))
		}
	}
	q.sync()
	if w.report.err = q.broken; q.log != nil {
		state := queue.State{ID: q.id, Next: w.at, Finished: q.finished.Below(w.at)}
		if state.Start, state.End = q.log.Extent(state.Finished.Prefix()); state.Depth() == 0 {
			state.Start = state.End
		}
		w.report.queue = &state
	}
	q.awaited = q.isWorthWaitingFor()
	w.report.draining = q.awaited
	q.waiting, q.passed = nil, w
	q.out.passBarrier(w.barrier, w.report)
	for _, m := range w.failures {
		q.out.fail(m.events, m)
		m.release()
	}
	w.failures = nil
	return time.Time{}
}

// noteCheckpoint lets go of what the last checkpoint has made safe.
func (q *sinkQueue) noteCheckpoint() {
	if q.passed == nil || !q.passed.committed.Load() {
		return
	}
	if state := q.passed.report.queue; state != nil {
		q.driver.checkpointed.Store(state.Finished.Prefix())
		q.release(state.Start)
	}
	q.passed, q.heldFrom, q.nextHeldFrom = nil, q.nextHeldFrom, never
	q.failedFrom, q.nextFailedFrom = q.nextFailedFrom, never
}
