package engine

import (
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// holding is what the one window of a pipeline.Holder has beyond the others.
type holding struct {
	batch int64
	// lastBatch is the latest that came with each of the window's tokens.
	lastBatch map[*token]int64
	// outputs, if set, are those of the last batch, on their way to flushExcess.
	outputs [][]event.Event
}

// holdSeconds is how far a source's watermark is set back for a holder with that interval, so
// that what it releases is not late for the windows after it.
func holdSeconds(interval int64) int64 { return interval + 1 }

// holdOf is 0 for a node that is no holder.
func holdOf(node *pipeline.Node) int64 {
	if !node.Traits.Holds {
		return 0
	}
	return holdSeconds(int64(node.Traits.Window / time.Second))
}

// longestHold is that of the holders downstream, or 0.
func (f *feed) longestHold() (seconds int64) {
	for _, n := range f.windows {
		seconds = max(seconds, holdOf(n.node))
	}
	return seconds
}

func (f *feed) watermark(now int64) watermark {
	w := f.clock.watermark(now)
	if w.second != unknownTime.second {
		w.second -= f.longestHold()
	}
	return w
}

func (ws *windows) processInHolder(events []event.Event, held *token, now clock, out *emitter) {
	w, err := ws.obtain(windowKey{}, 0, false, now)
	if err != nil {
		for _, e := range events {
			out.Fail(e, "internal_error", err)
		}
		return
	}
	if w.batch++; w.lastBatch == nil {
		w.lastBatch = map[*token]int64{}
	}
	holder := w.processor.(pipeline.Holder)
	earliest := holder.Hold(w.batch, events, out)
	w.tokens.add(held)
	w.lastBatch[held] = w.batch
	ws.measureHolder(w)

	// A batch carries only its own token. Output that others went into leaves as a result,
	// which carries them too, from a window that is flushed at once.
	for t := range w.tokens {
		if t != held && w.lastBatch[t] >= earliest {
			outbox := &window{holding: holding{outputs: out.outputs}}
			for _, emitted := range out.outputs {
				ws.hold(outbox, outbox.held+int64(len(emitted)))
			}
			ws.open, out.outputs = append(ws.open, outbox), make([][]event.Event, len(out.outputs))
			return
		}
	}
}

func (ws *windows) measureHolder(w *window) {
	ws.hold(w, int64(w.processor.(pipeline.Holder).Held()))
	ws.resize(w, w.processor.Size()+windowOverhead)
}

// heldResult takes what has been emitted since the windows held so many events.
func (ws *windows) heldResult(before int64, out *emitter) []result {
	if before == ws.held {
		return nil
	}
	var tokens tokenSet
	for t := range ws.open[0].tokens {
		tokens.add(t)
	}
	return []result{{outputs: out.take(before-ws.held, ws), token: tokens.take()}}
}

func (ws *windows) flushOutbox(out *emitter) []result {
	outbox, before := ws.open[1], ws.held
	ws.hold(outbox, 0)
	ws.open[1], ws.open, out.outputs = nil, ws.open[:1], outbox.outputs
	return ws.heldResult(before, out)
}

// isResuming reports whether a restored holder still waits for its sources, which may not have
// resumed. The windows after it must wait too. ws may be nil.
func (ws *windows) isResuming(now clock) bool {
	return ws != nil && ws.holds && len(ws.open) > 0 && now.monotonic.Before(ws.open[0].gatherUntil)
}

func (ws *windows) releaseDue(now clock, out *emitter) []result {
	if len(ws.open) == 0 || ws.second == unknownTime.second || ws.isResuming(now) {
		return nil
	}
	w, before, reached := ws.open[0], ws.held, now.wall
	if second := ws.second + holdSeconds(ws.interval); second <= secondOf(now.wall) {
		reached = second * 1e9
	}
	earliest := w.processor.(pipeline.Holder).Release(reached, now.wall, out)
	ws.measureHolder(w)
	results := ws.heldResult(before, out)
	for t := range w.tokens {
		if w.lastBatch[t] < earliest {
			delete(w.tokens, t)
			delete(w.lastBatch, t)
			t.release()
		}
	}
	if w.held == 0 {
		ws.closeHolder()
	}
	return results
}

func (ws *windows) releaseAll(out *emitter) []result {
	if len(ws.open) == 0 {
		return nil
	}
	w, before := ws.open[0], ws.held
	w.processor.Flush(pipeline.Span{}, out)
	ws.measureHolder(w)
	defer ws.closeHolder()
	return ws.heldResult(before, out)
}

func (ws *windows) closeHolder() {
	w := ws.open[0]
	w.tokens.take().release()
	ws.resize(w, 0)
	ws.open, ws.spare = nil, append(ws.spare, w.processor)
}
