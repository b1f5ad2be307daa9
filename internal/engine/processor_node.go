package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// processorNode is the goroutine of one processor.
type processorNode struct {
	g      *generation
	node   *pipeline.Node
	stages []*stage // several only for a stateless processor
	in     *inbox
	out    *outlet
	// transient is set if a source's transaction decides what counts, so that the state of
	// an abandoned one must not come back.
	transient   bool
	followsSink bool
	retimer     *retimer // may be nil
	watch       *watch

	// carried are the results of windows that were restored under other settings.
	carried []result
	// changed is set if the state differs from its last snapshot. The events that changed it
	// are not acknowledged before that, or a source could resume from beyond the state.
	changed bool
	unsaved tokenSet
	// discardAt is a barrier at which to drop the state.
	discardAt atomic.Pointer[barrier]
	// crowdedAfter, if not 0, is the second beyond which streams should wait for the others.
	crowdedAfter   atomic.Int64
	watermarkMoved time.Time
}

func (n *processorNode) run() {
	defer n.out.close()
	n.watch = newWatch(n.node, n.g.engine.registry)
	defer n.watch.stopWaiting()
	if len(n.stages) > 1 {
		n.runWorkers()
		return
	}
	s := n.stages[0]
	n.emitResults(n.carried)
	for n.carried = nil; ; {
		switch m := n.in.receive(); m.kind {
		case kindEvents:
			outputs := s.process(m.events, m.token, n.g.clock())
			m.lease.cover(s.out.allocated)
			if n.changed = s.hasState(); s.stateful != nil && !n.transient {
				n.unsaved.add(m.token)
			}
			n.forward(&m, outputs)
			n.emitResults(s.flushExcess())
			n.noteCrowding(s)
			handOver(len(m.events))
		case kindWatermark:
			n.watermarkMoved = time.Now()
			now := n.g.clock()
			n.emitResults(s.advance(m.watermark, now))
			if n.noteCrowding(s); s.windows.isResuming(now) {
				m.watermark.second = unknownTime.second
			}
			n.forward(&m, nil)
		case kindBarrier:
			n.passBarrier(s, m.barrier)
		case kindFlush:
			if len(n.unsaved) > 0 {
				n.g.coordinator.requestSoon()
			}
			n.forward(&m, nil)
		case kindEnd:
			return
		}
	}
}

// forward passes on a message, or what was made of its events.
func (n *processorNode) forward(m *message, outputs [][]event.Event) {
	switch m.kind {
	case kindEvents:
		n.watch.see(m.events, outputs)
		for i, events := range outputs {
			n.out.send(i, events, *m)
		}
		if n.retimer != nil {
			n.retimer.observe(m, outputs, n.g.now())
			n.out.sendWatermark(n.retimer.watermark(n.retimer.input))
		}
		m.release()
	case kindWatermark:
		if n.retimer != nil {
			n.retimer.input = m.watermark
			m.watermark = n.retimer.watermark(m.watermark)
		}
		n.out.sendWatermark(m.watermark)
	case kindBarrier:
		n.out.passBarrier(m.barrier, report{node: n.node})
	case kindFlush:
		n.out.sendFlush()
	}
}

func (n *processorNode) emitResults(results []result) {
	for _, r := range results {
		n.watch.see(nil, r.outputs)
		from := message{isResult: true, received: n.g.now(), token: r.token}
		for i, events := range r.outputs {
			n.out.send(i, events, from)
		}
		r.token.release()
		n.changed = true
	}
}

func (n *processorNode) passBarrier(s *stage, b *barrier) {
	r := report{node: n.node, hasState: s.hasState() && !n.transient}
	if n.discardAt.CompareAndSwap(b, nil) && s.hasState() {
		r.err = n.discardState(s)
	}
	if s.windows != nil {
		if b.flush[n] {
			n.emitResults(s.flushAll(n.g.clock()))
		} else if n.in.watermark != unknownTime {
			n.emitResults(s.advance(n.in.watermark, n.g.clock())) // for those that go by a deadline
		}
		n.noteCrowding(s)
		r.lastEarlyFlush, r.windowEvents = s.windows.lastEarlyFlush, s.windows.eventsOfEach()
	}
	if n.changed && r.hasState {
		began := time.Now()
		r.snapshot, r.token = s.snapshot(), n.unsaved.take()
		r.cost = time.Since(began)
	}
	n.changed = false
	n.out.passBarrier(b, r)
}

// noteCrowding holds back the streams that run ahead once their windows take real memory.
// A watermark that has stopped moving is not worth waiting for.
func (n *processorNode) noteCrowding(s *stage) {
	var after int64
	if ws := s.windows; ws != nil && len(ws.open) > 4 && time.Since(n.watermarkMoved) < idleAfter &&
		(len(ws.open) > mostWindows/2 || ws.size > s.state.limit()/2) {
		after = max(ws.second, ws.open[0].start) + 2*ws.interval
	}
	n.crowdedAfter.Store(after)
}

// runWorkers deals messages to the stages in rotation, and collects the results in
// the same rotation, which keeps their order.
func (n *processorNode) runWorkers() {
	type done struct {
		from    message
		outputs [][]event.Event
	}
	var running sync.WaitGroup
	defer running.Wait()
	jobs, results := make([]chan message, len(n.stages)), make([]chan done, len(n.stages))
	for i, s := range n.stages {
		jobs[i], results[i] = make(chan message, 1), make(chan done, 1)
		running.Go(func() {
			for m := range jobs[i] {
				d := done{from: m}
				if m.kind == kindEvents {
					d.outputs = s.process(m.events, nil, clock{})
					m.lease.cover(s.out.allocated)
				}
				results[i] <- d
			}
		})
	}
	running.Go(func() {
		for next, kind := 0, kindEvents; kind != kindEnd; next++ {
			m := n.in.receive()
			jobs[next%len(jobs)] <- m
			kind = m.kind
		}
		for _, job := range jobs {
			close(job)
		}
	})
	for next := 0; ; next++ {
		d := <-results[next%len(results)]
		if d.from.kind == kindEnd {
			return
		}
		n.forward(&d.from, d.outputs)
	}
}
