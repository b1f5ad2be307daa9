package pipeline

import "weir/pipeline/event"

// Holder is a Windowed with Traits.Holds. It keeps an event for as long as it chooses, and not until a window
// ends. The engine builds one, gives it every event through Hold, and calls Flush only for an
// early flush. What it emits keeps its time.
//
// Batches are numbered from 1, and what was restored is of batch 0. The numbers tell the
// engine which input may be acknowledged.
type Holder interface {
	Windowed
	// Hold is Process. It returns the earliest batch that went into what it emitted, or batch.
	Hold(batch int64, events []event.Event, out Emitter) (earliest int64)
	// Release emits what has waited long enough by the watermark. That and the clock are in
	// Unix nanoseconds. It returns the earliest batch of what it still holds, or math.MaxInt64.
	Release(watermark, clock int64, out Emitter) (earliest int64)
	// Held returns how many events Flush would emit.
	Held() int
}
