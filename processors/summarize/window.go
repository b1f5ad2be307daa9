package summarize

import (
	"fmt"

	"weir/internal/match/expression"
	"weir/internal/match/logpattern"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
)

const (
	// fewestToReview new tallies, and four times as many as there were, call for a review in mid-window.
	// So does a full window.
	fewestToReview = 8192
	// A window holds back this many events of the shapes that have had no more, until a review can
	// judge each by the events after it too.
	mostHeld = 4096
)

// window counts the routine events of one window.
type window struct {
	judge      *judge
	tallies    []*tally // in order of their first events
	byIdentity map[uint64]*tally
	bytes      int
	// reviewed is how many tallies the last review left.
	reviewed int
	// held counts the events that were held back.
	held int
	// volume is for the report alone, and starts afresh after a restart.
	volume volume
}

// NewWindow implements pipeline.Sharing.
func (w *window) NewWindow() pipeline.Windowed { return &window{judge: w.judge} }

// Shared implements pipeline.Sharing.
func (w *window) Shared() pipeline.Stateful { return w.judge }

func (w *window) Process(events []event.Event, out pipeline.Emitter) {
	j, maxBytes := w.judge, w.judge.env.MaxState()
	learnt := min(maxBytes/2, mostLearnt)
	j.learner.SetLimit(learnt - j.trails.size())
	var batch volume
	for _, e := range events {
		isExempt, err := groups.Passes(j.Exempt, e)
		if err != nil {
			out.Fail(e, expression.Reason(err, "condition_failed"), fmt.Errorf("exempt: %w", err))
			continue
		}
		v, size := j.decide(e, isExempt), int64(e.Body.Size())
		if v.reason == routine {
			v.reason = w.count(e, v, size, maxBytes-learnt, out)
		}
		if batch.add(v.reason, size); v.reason != routine {
			out.Emit(e)
		}
	}
	if added := len(w.tallies) - w.reviewed; added > max(4*w.reviewed, fewestToReview) || batch.events[lackOfMemory] > 0 && added > w.reviewed/4 {
		w.review()
	}
	w.volume.merge(&batch)
	j.report.noteBatch(&batch, j.learner.Shapes())
}

func (w *window) count(e event.Event, v verdict, size int64, maxBytes int, out pipeline.Emitter) reason {
	identity := identityOf(e, v.Reading, v.pattern)
	t, mayHold := w.byIdentity[identity], w.held < mostHeld && v.Seen <= mostHeld && 4*w.bytes < maxBytes
	switch {
	case t != nil && !mayHold:
		w.bytes += t.add(e, v.Reading, size, w.bytes < maxBytes/2)
	case w.bytes+groups.Footprint(e) > maxBytes:
		out.Count("passed_for_lack_of_memory")
		return lackOfMemory
	default:
		t = &tally{Tally: logpattern.NewTally(e, v.Reading), identity: identity, pattern: v.pattern, bytes: size, isHeld: mayHold}
		if w.keep(t); mayHold {
			w.held++
		}
	}
	return routine
}

func (w *window) keep(t *tally) {
	if w.byIdentity == nil {
		w.byIdentity = map[uint64]*tally{}
	}
	if w.tallies, w.bytes = append(w.tallies, t), w.bytes+t.size(); !t.isHeld {
		w.byIdentity[t.identity] = t
	}
}

// Flush implements pipeline.Windowed.
func (w *window) Flush(_ pipeline.Span, out pipeline.Emitter) {
	var costliest ranking
	w.review()
	for _, t := range w.tallies {
		name := fmt.Sprintf("%08x", t.identity>>32)
		if t.pattern != noPattern {
			name = w.judge.Patterns[t.pattern].Key
		}
		var summary event.Event
		if t.Count > 1 {
			summary = t.Summary(name, t.pattern != noPattern)
		}
		if size := int64(summary.Body.Size()); t.Count > 1 && (size < t.bytes || !t.hasAll()) {
			out.EmitTo(1, summary)
			for range t.Count - 1 {
				out.Drop("summarized")
			}
			w.volume.summaries += size
			costliest.consider(name, t, summary)
			continue
		}
		out.Emit(t.Example)
		for _, e := range t.others {
			out.Emit(e)
		}
		w.volume.release(t.Count, t.bytes)
	}
	w.judge.report.noteWindow(&w.volume, costliest)
	*w = window{judge: w.judge}
}

// review joins the tallies that were kept apart only for want of evidence, which has come since.
func (w *window) review() {
	j, tallies := w.judge, w.tallies
	clear(w.byIdentity)
	w.tallies = nil
	for _, t := range tallies {
		// One that no longer fits its reading takes no further events, lest they hide it.
		r := j.learner.Review(t.Example.Body, j.groupOf(t.Example))
		if t.isHeld = r == nil || !t.Widen(r); !t.isHeld {
			t.identity = identityOf(t.Example, r, t.pattern)
			if first := w.byIdentity[t.identity]; first != nil && first.merge(t) {
				continue
			}
		}
		w.keep(t)
	}
	w.bytes = 0
	for _, t := range w.tallies {
		w.bytes += t.size()
	}
	w.reviewed = len(w.tallies)
}
