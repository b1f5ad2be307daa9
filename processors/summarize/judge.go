package summarize

import (
	"weir/internal/match/logpattern"
	"weir/internal/match/severity"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
)

// mostLearnt bounds what is learnt, which each checkpoint may have to write.
const mostLearnt = 64 << 20

// noPattern stands for the index of a fixed pattern, where none fits.
const noPattern = -1

// reason says why an event passes whole.
type reason uint8

const (
	routine reason = iota // it does not
	problem
	continuation
	newOrRare
	outlier
	exempt
	unmatched
	unsuitable
	lackOfMemory
	tooFew
	reasons
)

var reasonNames = [reasons]string{"", "problem", "continuation", "new_or_rare", "outlier", "exempt", "unmatched", "unsuitable", "lack_of_memory", "too_few"}

// judge decides which events are routine. All of a node's windows share it.
type judge struct {
	*Config
	env     pipeline.Env
	fixed   logpattern.Set
	group   *groups.Key
	levelOf func(event.Event) severity.Level

	learner logpattern.Learner
	trails  trails
	report  report
}

// verdict is valid until the next.
type verdict struct {
	// Reading is nil if the event has no pattern.
	*logpattern.Reading
	reason  reason
	pattern int
}

func (j *judge) decide(e event.Event, isExempt bool) verdict {
	v := verdict{pattern: noPattern}
	group := j.groupOf(e)
	stream := j.trails.stream(streamOf(e) ^ group)
	level, suitable := j.levelOf(e), canHoldCount(e)
	if len(j.Patterns) > 0 {
		v.pattern, _ = j.fixed.Match(j.text(e))
	}
	switch {
	case !suitable || level.IsProblem() && stream.statesLevels():
	case level.IsProblem(): // it passes whole, so its shape need take no room
		v.Reading = j.learner.Review(e.Body, group)
	case v.pattern != noPattern || j.Learns() || level == severity.Unknown:
		v.Reading = j.learner.Read(e.Body, group)
		suitable = v.Reading != nil
	}
	follows := j.trails.follows(stream, e, level, v.Reading)
	switch {
	case level.IsProblem() || v.Reading != nil && v.ServerError:
		v.reason = problem
	case follows:
		v.reason = continuation
	case isExempt:
		v.reason = exempt
	case !suitable || v.pattern != noPattern && has(e, logpattern.PatternField):
		v.reason = unsuitable
	case v.pattern == noPattern && !j.Learns():
		v.reason = unmatched
	case j.learner.IsRoutine(v.Reading, e.Time, j.Interval):
	case v.Outlier:
		v.reason = outlier
	default:
		v.reason = newOrRare
	}
	return v
}

func (j *judge) groupOf(e event.Event) uint64 {
	if len(j.GroupBy) == 0 {
		return 0
	}
	key, _ := j.group.Of(e)
	return logpattern.Hash(event.Freeze(key))
}

// identityOf keeps files and topics apart, since a summary has its first event's metadata.
func identityOf(e event.Event, r *logpattern.Reading, pattern int) uint64 {
	return r.Identity + uint64(pattern+1) + originOf(e)
}

func (j *judge) text(e event.Event) string {
	if j.Field.IsZero() {
		return logpattern.Text(e)
	}
	v, _ := j.Field.Get(e.Body)
	return v.Str()
}

func has(e event.Event, field string) bool {
	_, found := e.Get(field)
	return found
}

// canHoldCount is false for an earlier summary, whose count would be lost.
func canHoldCount(e event.Event) bool {
	fields := e.Fields()
	for i := range fields {
		if logpattern.IsSummaryField(fields[i].Name) {
			return false
		}
	}
	return e.Body.Kind() == event.KindObject
}

// originOf identifies an event's file or topic, and is 0 if it has neither.
func originOf(e event.Event) uint64 {
	if e.Meta == nil || e.Meta.File == "" && e.Meta.Topic == "" {
		return 0
	}
	return logpattern.Hash(e.Meta.File) + 3*logpattern.Hash(e.Meta.Topic)
}

// streamOf identifies the file or partition within which events are in order.
func streamOf(e event.Event) uint64 {
	if e.Meta != nil && e.Meta.Origin != nil {
		return originOf(e) + uint64(e.Meta.Origin.Partition)
	}
	return originOf(e)
}
