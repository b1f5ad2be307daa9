package engine

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"weir/internal/storage/queue"
	"weir/pipeline"
	"weir/pipeline/event"
)

// spillAfter is how long a barrier, or the sources, wait for a working sink before its
// queue goes to disk.
const spillAfter = time.Second

// sinkQueue is the goroutine between a sink's edges and its driver. It always takes what
// comes, and pauses the sources instead. This file keeps the events that are in memory,
// and sink_spill.go those that a checkpoint or a slow sink puts on disk. sink_handover.go
// gives them to the driver, and takes in what it has finished.
//
// Events are numbered as they come, and stand in this order: sending (with the driver),
// ready, the backlog that is only on disk, and behind.
type sinkQueue struct {
	g      *generation
	node   *pipeline.Node
	in     *inbox
	out    *outlet
	stats  *nodeStats
	pause  *pause
	driver *sinkDriver
	watch  *watch
	// These are the sink, if it is one.
	syncer   pipeline.Syncer
	preparer pipeline.Preparer

	// transient is set if the sink writes in its source's transaction. The queue then stays
	// in memory, and is given up with the transaction.
	transient bool
	// allowance is the memory for sending and waiting events together.
	allowance int
	full      atomic.Bool

	next                       int64
	finished                   queue.Ranges
	sending, ready, behind     []*entry
	sendingBytes, waitingBytes int
	charged                    int // to the budget
	// offer is what the driver is to take next: the first entries of ready.
	offer work
	// flushTo is the event before which the driver should not wait for more, and syncTo that
	// before which acknowledgements should not wait for a checkpoint. They are 0 when done.
	flushTo, syncTo int64
	// resultsTo is the event after the last result of a window, or 0 once that is finished.
	resultsTo int64
	// unsynced holds the tokens of what a Syncer has sent. needsSync is set even without any.
	unsynced  tokenSet
	needsSync bool
	// awaited is set if the last barrier found the queue still draining.
	awaited bool
	// stagedSince is when the oldest event that waits to be published was received, or 0.
	// Those events come before stagedTo, and before sending.
	stagedSince, stagedTo int64

	spill
	arena   event.Arena
	state   *stateAccount
	changed bool // the preparer's state
}

// entry is one message's events.
type entry struct {
	queue.Run
	token    *token
	bytes    int
	enqueued time.Time
	stored   bool
}

func (q *sinkQueue) run() {
	defer q.close()
	q.watch = newWatch(q.node, q.g.engine.registry)
	defer q.watch.stopWaiting()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		q.collect()
		m, received := q.in.poll()
		if received && m.kind == kindEnd {
			return
		} else if received {
			q.receive(&m)
		}
		deadline := q.tend()
		if received && q.tryOffer() {
			continue
		}
		var take chan<- work
		if q.prepareOffer() {
			take = q.driver.work
		}
		if received {
			continue
		}
		var due <-chan time.Time
		if !deadline.IsZero() {
			timer.Reset(time.Until(deadline))
			due = timer.C
		}
		select {
		case <-q.in.wake:
		case <-due:
		case take <- q.offer:
			q.offered()
		}
	}
}

func (q *sinkQueue) receive(m *message) {
	switch m.kind {
	case kindEvents:
		q.watch.see(m.events, nil)
		q.add(m)
		m.release()
	case kindWatermark:
		q.out.sendWatermark(m.watermark)
	case kindFlush:
		if q.flushTo, q.syncTo = q.next, q.next; q.heldFrom < q.next {
			q.g.coordinator.requestSoon()
		}
		q.out.sendFlush()
	case kindBarrier:
		q.reachBarrier(m.barrier)
	}
}

func (q *sinkQueue) add(m *message) {
	q.stats.in.Add(int64(len(m.events)))
	if q.node.Queue.WhenFull == "drop" && q.isFull() {
		q.stats.recordDropped("queue_full", len(m.events))
		return
	}
	events := m.events
	if q.preparer != nil {
		events = q.prepare(m)
	}
	if len(events) == 0 {
		return
	}
	e := &entry{Run: queue.Run{First: q.next, Received: m.received, Events: events}, token: m.token.retain(), enqueued: time.Now()}
	const longWait = 100 * time.Millisecond
	switch waits := q.driver.policy.Batch.Timeout >= longWait; {
	case m.lease != nil && (!waits || 4*len(events) >= m.lease.events):
		e.bytes = int(m.lease.bytes.Load())
	case m.lease != nil:
		// A few rare events that wait for a batch to fill would each pin a source's whole batch.
		e.Events = make([]event.Event, len(events))
		for i := range events {
			e.Events[i] = events[i].Clone()
		}
		fallthrough
	default:
		e.bytes = footprint(e.Events)
	}
	if m.isResult && !q.transient || q.holdsAll() {
		q.holdUntilCheckpoint()
	}
	if q.next, q.waitingBytes = q.next+int64(len(events)), q.waitingBytes+e.bytes; q.hasBacklog() {
		q.behind = append(q.behind, e)
	} else {
		q.ready = append(q.ready, e)
	}
	if q.sinceBarrier += e.bytes; q.sinceBarrier > q.heldLimit()/2 && q.keepsHeld() {
		q.g.coordinator.requestNow()
	}
	if m.isResult {
		if q.resultsTo = q.next; q.syncer != nil {
			q.syncTo = q.next // a whole window's acknowledgements wait for it
		}
	}
}

func footprint(events []event.Event) int {
	bytes := len(events) * eventOverhead
	for i := range events {
		bytes += events[i].Body.Footprint()
	}
	return bytes
}

func (q *sinkQueue) prepare(m *message) []event.Event {
	prepared, failed := make([]event.Event, 0, len(m.events)), []event.Event(nil)
	for _, e := range m.events {
		if ready, err := q.preparer.Prepare(&q.arena, e); err == nil {
			prepared = append(prepared, ready)
		} else if failure, settled := q.driver.refuse(e, err); !settled {
			prepared = append(prepared, e) // the pipeline is stopping, and the event stays queued
		} else if failure.Meta != nil {
			failed = append(failed, failure)
		}
	}
	q.arena.Reset()
	q.changed = true
	q.state.set(q.preparer.Size())
	q.fail(q.next, failed, m.token)
	return prepared
}

// waitingLimit is how much may wait for the driver before the sources do.
func (q *sinkQueue) waitingLimit() int {
	if q.keepsHeld() {
		return q.heldLimit()
	}
	return min(q.allowance/4, 4<<20)
}

// tend does what is due, and returns when to look again, or the zero time.
func (q *sinkQueue) tend() time.Time {
	q.noteCheckpoint()
	q.releaseStaged()
	if q.syncTo > 0 && q.finished.Prefix() >= q.syncTo {
		q.syncTo = 0
		q.sync()
	}
	if q.resultsTo > 0 && q.finished.Prefix() >= q.resultsTo {
		q.resultsTo = 0
		q.g.coordinator.requestSoon() // until then, a crash would repeat a whole window
	}
	deadline := q.tendDisk()
	waiting := q.waitingBytes
	// The first entry stays in memory when the rest spills. If it is a large window's result,
	// the sources would wait for its checkpoint, which large state puts off for seconds.
	if len(q.ready) > 0 && q.ready[0].stored && q.ready[0].First >= q.heldFrom {
		waiting -= q.ready[0].bytes
	}
	if limit := q.waitingLimit(); waiting > limit || waiting <= limit/2 {
		q.pause.set(queueBusy, waiting > limit)
	}
	if q.full.Store(q.isFull()); q.full.Load() && q.driver.publisher != nil {
		q.flushTo = min(q.next, q.heldFrom) // only a commit makes room, which a checkpoint may need
	}
	q.pause.set(queueFull, q.full.Load() && q.node.Queue.WhenFull != "drop")
	q.publish()
	return deadline
}

// publish updates the budget, the stats and a coordinator that waits for the queue to drain.
func (q *sinkQueue) publish() {
	if held := q.sendingBytes + q.waitingBytes; held != q.charged {
		q.g.engine.budget.queued.Add(int64(held - q.charged))
		q.charged = held
	}
	depth, oldest := q.next-q.finished.Count(), int64(0)
	switch {
	case q.stagedSince != 0:
		oldest = q.stagedSince
	case len(q.sending) > 0:
		oldest = q.sending[0].Received
	case len(q.ready) > 0:
		oldest = q.ready[0].Received
	}
	q.stats.queueOldest.Store(oldest)
	q.stats.queueEvents.Store(depth)
	if q.awaited && !q.isWorthWaitingFor() {
		q.awaited = false
		nudge(q.g.coordinator.settled)
	}
}

// isWorthWaitingFor reports whether a generation that is stopping should give the sink more time.
func (q *sinkQueue) isWorthWaitingFor() bool {
	switch plan := q.g.plan.Load(); {
	case q.finished.Prefix() == q.next:
		return false
	case plan == nil || plan.next == nil:
		return true
	case q.stats.isAlarmed.Load():
		return false // the next graph may be what mends it
	default:
		return len(q.sending)+len(q.ready) > 0 || q.stagedSince != 0 && !q.hasBacklog() || !plan.keeps(q.node)
	}
}

func (q *sinkQueue) close() {
	q.noteCheckpoint()
	q.out.close()
	q.g.engine.budget.queued.Add(int64(-q.charged))
}

var errSinkRemoved = errors.New("it was queued for a sink that this pipeline no longer has")

const never = math.MaxInt64
