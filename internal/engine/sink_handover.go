package engine

import (
	"fmt"
	"slices"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// prepareOffer reports whether the driver has something to take.
func (q *sinkQueue) prepareOffer() bool {
	q.offer = work{}
	room, bytes, handedTo := q.allowance-q.waitingLimit()-q.sendingBytes, 0, q.handedTo()
	for _, e := range q.ready {
		if e.First >= q.heldFrom || q.pause.has(deadLettersFull|deadLettersPending) || bytes >= 2*pipeline.BatchBytes {
			break
		}
		if bytes >= room && (bytes > 0 || len(q.sending) > 0) {
			if q.driver.publisher != nil {
				break // it makes room without a commit
			}
			// The driver must not wait for events that it has no room for.
			q.flushTo = max(q.flushTo, handedTo)
			if q.flushedTo == handedTo {
				q.flushTo = max(q.syncTo, q.barrierAt())
			}
			break
		}
		q.offer.runs, bytes, handedTo = append(q.offer.runs, e.Run), bytes+e.bytes, e.Range().End
	}
	q.offer.flush = q.flushTo > q.flushedTo && handedTo >= q.flushTo
	q.offer.end = handedTo
	return len(q.offer.runs) > 0 || q.offer.flush
}

// handedTo returns the first event that the driver has not been given.
func (q *sinkQueue) handedTo() int64 {
	switch {
	case len(q.ready) > 0:
		return q.ready[0].First
	case q.hasBacklog():
		return q.backlog.First
	default:
		return q.next
	}
}

func (q *sinkQueue) tryOffer() bool {
	if !q.prepareOffer() {
		return true
	}
	select {
	case q.driver.work <- q.offer:
		q.offered()
		return true
	default:
		return false
	}
}

func (q *sinkQueue) offered() {
	n := len(q.offer.runs)
	for _, e := range q.ready[:n] {
		q.sending, q.sendingBytes, q.waitingBytes = append(q.sending, e), q.sendingBytes+e.bytes, q.waitingBytes-e.bytes
	}
	clear(q.ready[:n])
	if q.ready = q.ready[n:]; q.offer.flush {
		q.flushedTo = q.offer.end
	}
	q.offer = work{}
}

// collect takes in what the driver has finished.
func (q *sinkQueue) collect() {
	outcomes := q.driver.outcomes.take()
	for _, o := range outcomes {
		for i, e := range o.failed {
			q.fail(o.failedAt[i], []event.Event{e}, q.tokenOf(o.failedAt[i]))
		}
		for _, r := range o.finished {
			q.finished.Add(r)
		}
		q.needsSync = q.syncer != nil
	}
	if len(outcomes) == 0 {
		return
	}
	q.sending = slices.DeleteFunc(q.sending, func(e *entry) bool {
		done := q.finished.Covers(e.Range())
		if done {
			q.sendingBytes -= e.bytes
			q.acknowledge(e.token)
		}
		return done
	})
	q.releaseHolds()
}

func (q *sinkQueue) acknowledge(t *token) {
	if q.syncer != nil {
		q.unsynced.add(t)
	}
	t.release()
}

func (q *sinkQueue) tokenOf(sequence int64) *token {
	i, _ := slices.BinarySearchFunc(q.sending, sequence+1, func(e *entry, end int64) int { return int(e.Range().End - end) })
	if i < len(q.sending) && !q.sending[i].stored {
		return q.sending[i].token
	}
	return q.holdOf(sequence)
}

func (q *sinkQueue) sync() {
	if !q.needsSync || q.broken != nil {
		return
	}
	began := time.Now()
	err := q.syncer.Sync()
	q.stats.busy.add(time.Since(began))
	if err != nil {
		// The events have left memory, so only the last checkpoint still has them.
		q.broken = fmt.Errorf("%s: recent writes may not have reached the disk: %w", q.node.Name, err)
		q.g.halt(q.broken)
		return
	}
	q.needsSync = false
	q.unsynced.take().release()
}
