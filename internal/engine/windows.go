package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

const (
	// Beyond mostWindows, or its share of memory, a node flushes its earliest window.
	mostWindows = 16384
	// windowOverhead approximates an open window's memory beside its processor's state.
	windowOverhead = 1024
)

var errLate = errors.New("its window has had a result at every one of its seconds, and another would replace one; " +
	"raise allowed_lateness or the interval")

// windows sorts a processor's events into tumbling windows by their time.
type windows struct {
	interval int64 // seconds
	build    func() (pipeline.Windowed, error)
	// distinct is set if results must not share a timestamp, unless additive allows it.
	distinct bool
	additive pipeline.Additive // may be nil
	// holds is set for a pipeline.Holder, which has a single window.
	holds bool

	open  []*window // by key
	spare []pipeline.Windowed
	size  int
	held  int64 // by all of them
	// second is the watermark.
	second int64
	// closedTo is the end of the last window that the watermark closed. Unlike the watermark,
	// it outlasts a restart, and moves back only with the clock.
	closedTo int64
	used     usedSeconds
	// lastEarlyFlush is where an early flush ended the window that the clock was in. The
	// rest of that window starts there.
	lastEarlyFlush int64
}

type windowKey struct {
	start int64 // a multiple of the interval
	// added marks a further result that the sinks add to the first.
	added bool
}

func (k windowKey) compare(other windowKey) int {
	if k.added != other.added && k.start == other.start {
		if k.added {
			return 1
		}
		return -1
	}
	return cmp.Compare(k.start, other.start)
}

type window struct {
	windowKey
	// timestamp is the start of its result's span.
	timestamp int64
	processor pipeline.Windowed
	tokens    tokenSet
	size      int
	// held is the events that it has taken, and neither emitted nor dropped.
	held int64
	// gatherUntil lets late events share a further result. flushBy is for a window that
	// the watermark will not reach soon. They are by the stage's clock, and may be zero.
	gatherUntil, flushBy time.Time
	holding
}

// result is what a window's flush made.
type result struct {
	span    pipeline.Span
	outputs [][]event.Event
	token   *token
}

func (ws *windows) find(key windowKey) (int, bool) {
	return slices.BinarySearchFunc(ws.open, key, func(w *window, key windowKey) int { return w.compare(key) })
}

// process gives each run of events to its window. held is the token of them all.
func (ws *windows) process(events []event.Event, held *token, now clock, out *emitter) {
	if ws.holds {
		ws.processInHolder(events, held, now, out)
		return
	}
	for len(events) > 0 {
		w, from, to, err := ws.windowFor(events[0], now)
		n := 1
		for n < len(events) && from <= events[n].Time && events[n].Time < to {
			n++
		}
		switch {
		case errors.Is(err, errLate):
			out.Fail(events[0], "late", err)
		case err != nil:
			n = 1
			out.Fail(events[0], "internal_error", err)
		default:
			before := out.settled()
			w.processor.Process(events[:n], out)
			ws.hold(w, max(w.held+int64(n)+before-out.settled(), 0))
			w.tokens.add(held)
			ws.resize(w, w.processor.Size()+windowOverhead)
		}
		events = events[n:]
	}
}

func (ws *windows) hold(w *window, events int64) { ws.held, w.held = ws.held-w.held+events, events }

// eventsHeld is 0 for a nil ws.
func (ws *windows) eventsHeld() int64 {
	if ws == nil {
		return 0
	}
	return ws.held
}

// eventsOfEach follows the order of a snapshot.
func (ws *windows) eventsOfEach() (events []int64) {
	for _, w := range ws.open {
		events = append(events, w.held)
	}
	return events
}

func (ws *windows) resize(w *window, size int) { ws.size, w.size = ws.size-w.size+size, size }

// windowFor also returns the event times that are sure to go to the same window.
func (ws *windows) windowFor(e event.Event, now clock) (_ *window, from, to int64, _ error) {
	second := secondOf(e.Time)
	for start := floorTo(second, ws.interval); ; start += ws.interval {
		end := start + ws.interval
		if second >= start && end < 9e9 && start > -9e9 { // so that nanoseconds fit
			from, to = start*1e9, end*1e9
		} else {
			from, to = 0, 0
		}
		i, isOpen := ws.find(windowKey{start: start})
		if isOpen && ws.open[i].timestamp == start {
			return ws.open[i], from, to, nil
		}
		passed, reopened := end <= ws.second, ws.used.has(start)
		continues := ws.distinct && start < ws.lastEarlyFlush && ws.lastEarlyFlush <= end && !passed
		if reopened && ws.additive != nil && !continues {
			if from, to = 0, 0; ws.additive.IsAdditive(e) {
				w, err := ws.obtain(windowKey{start, true}, start, passed, now)
				return w, from, to, err
			}
		}
		if isOpen {
			return ws.open[i], from, to, nil
		}
		timestamp, free := start, true
		if continues {
			timestamp, free = ws.used.firstFree(ws.lastEarlyFlush, ws.lastEarlyFlush, end)
		} else if ws.distinct {
			timestamp, free = ws.used.firstFree(start, start, end)
		}
		if free {
			if !ws.used.has(timestamp) {
				ws.used.add(timestamp, ws.interval)
			}
			w, err := ws.obtain(windowKey{start: start}, timestamp, passed && reopened, now)
			return w, from, to, err
		}
		// A window that is still current, and has no second left, runs on into the next.
		if ws.closedTo = min(ws.closedTo, secondOf(now.wall)); passed || end <= ws.closedTo {
			return nil, 0, 0, errLate
		}
	}
}

func (ws *windows) obtain(key windowKey, timestamp int64, late bool, now clock) (_ *window, err error) {
	i, isOpen := ws.find(key)
	if isOpen {
		return ws.open[i], nil
	}
	w := &window{windowKey: key, timestamp: timestamp}
	if last := len(ws.spare) - 1; last >= 0 {
		w.processor, ws.spare = ws.spare[last], ws.spare[:last]
	} else if w.processor, err = ws.build(); err != nil {
		return nil, err
	}
	if late {
		w.gatherUntil = ws.deadline(now)
	}
	ws.noteIfAhead(w, now)
	ws.open = slices.Insert(ws.open, i, w)
	return w, nil
}

func (ws *windows) deadline(now clock) time.Time {
	return now.monotonic.Add(min(time.Duration(ws.interval)*time.Second, time.Minute))
}

// noteIfAhead is for events from the future, and for a window that was open when the clock
// was set back.
func (ws *windows) noteIfAhead(w *window, now clock) {
	if w.flushBy.IsZero() && w.start > secondOf(now.wall+int64(furthestAhead)) {
		w.flushBy = ws.deadline(now)
	}
}

// flushDue flushes the windows that the watermark has passed, or whose time is up.
func (ws *windows) flushDue(now clock, out *emitter) (results []result) {
	if ws.holds {
		return ws.releaseDue(now, out)
	}
	ws.open = slices.DeleteFunc(ws.open, func(w *window) bool {
		end := w.start + ws.interval
		if ws.noteIfAhead(w, now); end <= ws.second {
			ws.closedTo = max(ws.closedTo, end)
		}
		due := end <= ws.second && !now.monotonic.Before(w.gatherUntil) || !w.flushBy.IsZero() && !now.monotonic.Before(w.flushBy)
		if due {
			results = append(results, ws.flush(w, end, out))
		}
		return due
	})
	return results
}

// flushExcess keeps the open windows within a limit. A processor bounds a single one itself.
func (ws *windows) flushExcess(limit int, out *emitter) (results []result) {
	if ws.holds {
		return ws.flushOutbox(out)
	}
	for len(ws.open) > mostWindows || len(ws.open) > 1 && ws.size > limit {
		out.Count("windows_flushed_early")
		results = append(results, ws.flush(ws.open[0], ws.open[0].start+ws.interval, out))
		ws.open[0], ws.open = nil, ws.open[1:]
	}
	return results
}

// flushAll is an early flush. It ends the window that the clock is in at the next whole second.
func (ws *windows) flushAll(now clock, out *emitter) (results []result) {
	if ws.holds {
		return ws.releaseAll(out)
	}
	for _, w := range ws.open {
		end := w.start + ws.interval
		if second := secondOf(now.wall); max(w.start-1, ws.second-1) <= second && second < end && !w.added {
			end = min(end, max(second, w.timestamp)+1)
			ws.lastEarlyFlush = end
		}
		results = append(results, ws.flush(w, end, out))
	}
	ws.open = nil
	return results
}

func (ws *windows) flush(w *window, end int64, out *emitter) result {
	const mostSpare = 2
	span := pipeline.Span{Start: w.timestamp, End: end}
	w.processor.Flush(span, out)
	if ws.resize(w, 0); len(ws.spare) < mostSpare {
		ws.spare = append(ws.spare, w.processor)
	}
	finished := w.held
	ws.hold(w, 0)
	outputs := out.take(finished, ws)
	// So timed, a result falls into the window downstream that ends with it.
	for _, events := range outputs {
		for i := range events {
			events[i].Time = end*1e9 - 1
		}
	}
	return result{span, outputs, w.tokens.take()}
}

func (ws *windows) snapshot(w *event.BinaryWriter) {
	w.Int(ws.lastEarlyFlush)
	w.Int(ws.closedTo)
	ws.used.snapshot(w)
	w.Count(len(ws.open))
	for _, open := range ws.open {
		w.Int(open.start)
		w.Bool(open.added)
		w.Int(open.timestamp)
		open.processor.Snapshot(w)
	}
}

// restoreTimestamps reads the first part of a snapshot, which holds under any settings,
// and returns the number of windows that follow.
func (ws *windows) restoreTimestamps(r *event.BinaryReader) int {
	ws.lastEarlyFlush, ws.closedTo, ws.used = r.Int(), r.Int(), nil
	ws.used.restore(r)
	return r.Count()
}

func (ws *windows) restore(r *event.BinaryReader, events []int64, held *token, now clock) error {
	for i := range ws.restoreTimestamps(r) {
		w, err := ws.obtain(windowKey{r.Int(), r.Bool()}, r.Int(), ws.holds, now)
		if err == nil {
			err = cmp.Or(w.processor.Restore(r), r.Err())
		}
		if err != nil {
			return fmt.Errorf("restoring a window: %w", err)
		}
		if ws.holds {
			ws.measureHolder(w)
		} else if i < len(events) {
			ws.hold(w, events[i])
		}
		w.tokens.add(held)
		ws.resize(w, w.processor.Size()+windowOverhead)
	}
	return r.Err()
}

// startAfter keeps a new node from repeating the timestamps of one that it may replace.
func (ws *windows) startAfter(lastEarlyFlush int64) {
	if ws.lastEarlyFlush = lastEarlyFlush; lastEarlyFlush != 0 && ws.distinct {
		ws.used.add(floorTo(lastEarlyFlush-1, ws.interval), ws.interval)
	}
}
