package reduce

import (
	"math"

	"weir/pipeline"
	"weir/pipeline/event"
)

// sessions is a reducer whose groups end after a silence in event time, as session windows do.
type sessions struct{ *reducer }

var _ pipeline.Holder = sessions{}

// expiredBy lets a backlog, which outruns the watermark, end the groups that live reading would.
func (r *reducer) expiredBy(g *group, time int64) bool {
	return r.config.ExpireAfter > 0 && g.time <= time-int64(r.config.ExpireAfter)
}

// Hold implements pipeline.Holder.
func (s sessions) Hold(batch int64, events []event.Event, out pipeline.Emitter) int64 {
	s.batch, s.earliest = batch, batch
	s.Process(events, out)
	return s.earliest
}

// Release implements pipeline.Holder.
func (s sessions) Release(watermark, clock int64, out pipeline.Emitter) int64 {
	earliest := int64(math.MaxInt64)
	var silent []*entry
	for current := range s.open.All {
		g := &current.State
		// A time in the future must not hold a group until then.
		if g.quietSince = min(g.quietSince, clock); g.quietSince <= watermark-int64(s.config.ExpireAfter) {
			silent = append(silent, current)
		} else {
			earliest = min(earliest, g.batch)
		}
	}
	for _, current := range silent {
		s.emit(current, out)
	}
	return earliest
}

// Held implements pipeline.Holder.
func (s sessions) Held() int { return s.open.Len() }
