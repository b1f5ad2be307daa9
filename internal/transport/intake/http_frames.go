package intake

import (
	"net/http"

	"weir/pipeline/event"
)

// mostGrowth bounds a request's events, as a multiple of max_decompressed_size. A protocol may
// state once what then goes into every event, so a small body can stand for gigabytes.
const mostGrowth = 4

// FrameWriter collects a request's events, within the memory budget and the source's limits.
type FrameWriter struct {
	// Memory is the request's, for scratch space.
	Memory *Memory

	cfg     *HTTPConfig
	out     *Buffer
	events  int
	refused *Refusal
}

// AddJSON copies an event, which must be valid JSON or a field list. After false the request is refused,
// whatever Convert returns.
func (w *FrameWriter) AddJSON(body []byte) bool {
	size, limit := len(w.out.Data)+event.FrameHeaderSize+len(body), mostGrowth*w.cfg.MaxDecompressedSize
	switch {
	case w.refused != nil:
	case w.events == w.cfg.MaxEvents:
		w.refused = w.cfg.tooManyEvents()
	case size > int(limit):
		w.refused = Refuse(http.StatusRequestEntityTooLarge, "body_too_large",
			"the request's events take more than %s as JSON; send less at a time, or raise max_decompressed_size", limit)
	case size > cap(w.out.Data) && !w.grow(size, int(limit)):
		w.refused = OverBudget
	default:
		w.out.Data = event.AppendFrame(w.out.Data, event.JSONFrame, event.Freeze(body))
		w.events++
	}
	return w.refused == nil
}

func (w *FrameWriter) grow(size, limit int) bool {
	room := limit // a large buffer takes no memory until it fills
	if !w.Memory.isLarge(size) {
		room = min(2*size, w.Memory.largestBudgeted())
	}
	larger := w.Memory.Take(room)
	if larger == nil {
		return false
	}
	larger.Data = append(larger.Data, w.out.Data...)
	w.Memory.Free(w.out)
	w.out = larger
	return true
}
