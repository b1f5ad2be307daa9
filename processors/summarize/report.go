package summarize

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"weir/internal/match/logpattern"
	"weir/pipeline"
	"weir/pipeline/event"
)

const (
	patternsListed, longestListed = 10, 300
	// The saving has fallen if a window of fewestToJudge events saves this much less than is usual.
	fall, fewestToJudge = 0.2, 100
	// usualWindows is about how many windows the usual saving follows.
	usualWindows = 30
)

type costlyPattern struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
	Events  int64  `json:"events"`
	Bytes   int64  `json:"bytes"`
}

// ranking is the patterns that stood for the most bytes, costliest first.
type ranking []costlyPattern

func (r *ranking) consider(name string, t *tally, summary event.Event) {
	i, _ := slices.BinarySearchFunc(*r, t.bytes, func(p costlyPattern, bytes int64) int { return cmp.Compare(bytes, p.Bytes) })
	if i == patternsListed {
		return
	}
	pattern := summary.WithBody(logpattern.WithoutSummaryFields(summary.Body))
	text := pattern.Body.String()
	if own, _ := pattern.Get(logpattern.PatternField); t.pattern != noPattern {
		text = own.Str()
	} else if len(pattern.Fields()) == 1 {
		text = logpattern.Text(pattern)
	}
	*r = slices.Insert(*r, i, costlyPattern{name, strings.Clone(text[:min(len(text), longestListed)]), t.Count, t.bytes})
	*r = (*r)[:min(len(*r), patternsListed)]
}

// details is the node's part of the status. The saving and the patterns are the last window's.
type details struct {
	Windows     int64   `json:"windows"`
	Saving      float64 `json:"saving_ratio"`
	UsualSaving float64 `json:"usual_saving_ratio"`
	Fallen      bool    `json:"saving_fallen"`
	Shapes      int     `json:"shapes_remembered"`
	// Whole is the bytes that passed whole, by reason.
	Whole     map[string]int64 `json:"passed_whole"`
	Costliest ranking          `json:"costliest_patterns"`
}

// report is written by the processor, and read by the admin server.
type report struct {
	mu    sync.Mutex
	total volume
	details
	judged int64
}

func (r *report) noteBatch(batch *volume, shapes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.merge(batch)
	r.Shapes = shapes
}

func (r *report) noteWindow(v *volume, costliest ranking) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.summaries += v.summaries
	r.total.release(v.events[tooFew], v.bytes[tooFew])
	if total(v.bytes) == 0 {
		return
	}
	r.Windows, r.Costliest, r.Whole = r.Windows+1, costliest, map[string]int64{}
	for reason := problem; reason < reasons; reason++ {
		if v.bytes[reason] > 0 {
			r.Whole[reasonNames[reason]+"_bytes"] = v.bytes[reason]
		}
	}
	r.Saving = 1 - float64(v.out())/float64(total(v.bytes))
	if r.Fallen = false; total(v.events) >= fewestToJudge {
		r.Fallen, r.judged = r.judged > 0 && r.Saving < r.UsualSaving-fall, r.judged+1
		r.UsualSaving += (r.Saving - r.UsualSaving) / float64(min(r.judged, usualWindows))
	}
}

// Details implements pipeline.Reporter.
func (w *window) Details() json.RawMessage {
	r := &w.judge.report
	r.mu.Lock()
	defer r.mu.Unlock()
	text, _ := json.Marshal(r.details) // its numbers are finite
	return text
}

// Metrics implements pipeline.Reporter.
func (w *window) Metrics() []pipeline.Metric {
	r := &w.judge.report
	r.mu.Lock()
	defer r.mu.Unlock()
	const prefix = "weir_summarize_"
	metrics := []pipeline.Metric{
		{Name: prefix + "in_bytes_total", Help: "Size of the events taken in.", Counter: true, Value: float64(total(r.total.bytes))},
		{Name: prefix + "out_bytes_total", Help: "Size of the whole events and summaries sent on.", Counter: true, Value: float64(r.total.out())},
		{Name: prefix + "shapes", Help: "Kinds of event that are remembered.", Value: float64(r.Shapes)},
	}
	for reason := problem; reason < reasons; reason++ {
		metrics = append(metrics, pipeline.Metric{
			Name: prefix + "whole_events_total", Help: "Events that passed whole, by reason.", Counter: true,
			Labels: map[string]string{"reason": reasonNames[reason]}, Value: float64(r.total.events[reason]),
		})
	}
	if r.Windows == 0 {
		return metrics
	}
	fallen := 0.0
	if r.Fallen {
		fallen = 1
	}
	metrics = append(metrics,
		pipeline.Metric{Name: prefix + "saving_ratio", Help: "Share of the last window's bytes that was cut.", Value: r.Saving},
		pipeline.Metric{Name: prefix + "usual_saving_ratio", Help: "Moving average of the saving.", Value: r.UsualSaving},
		pipeline.Metric{Name: prefix + "saving_fallen", Help: "1 if the last window saved 20 points less than is usual.", Value: fallen},
	)
	byName := map[string]float64{} // a fixed pattern may have several summaries
	for _, p := range r.Costliest {
		byName[p.Name] += float64(p.Bytes)
	}
	for name, bytes := range byName {
		metrics = append(metrics, pipeline.Metric{
			Name: prefix + "pattern_bytes", Help: "Size of the events that the last window's costliest patterns stood for.",
			Labels: map[string]string{"pattern_name": name}, Value: bytes,
		})
	}
	return metrics
}
