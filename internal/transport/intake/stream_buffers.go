package intake

import (
	"cmp"
	"slices"
	"time"

	"weir/pipeline/config"
)

const (
	// ownBytes is the buffer that a connection waits with. It is outside the budget.
	ownBytes = 2 << 10
	// readBytes is what is read at a time, and mostReadBytes the same for a stream that is very busy. Each
	// read has the kernel answer the sender, but what it brings should be decoded from the cache.
	readBytes, mostReadBytes = 64 << 10, 256 << 10
)

// streamBuffers are a Stream's input and frames, and the memory that they take.
type streamBuffers struct {
	request Request
	begun   bool

	// input is in own, or else in in, or for a moment in neither.
	input []byte
	own   [ownBytes]byte
	in    *Buffer
	// filled is set if the last read took all the room that it had.
	filled bool
	// advanced is set if input was used since in was taken.
	advanced bool

	// plain is what Decompress has lent out.
	plain *Buffer

	// out starts with so many bytes of frames, which hold so many events.
	out          *Buffer
	kept, events int
	lastKept     int
}

// Frames returns the frames that have been kept, with room to append so many bytes.
func (s *Stream) Frames(room int) []byte {
	if s.out == nil {
		s.out = s.take(max(room, s.lastKept))
	}
	return s.Grow(s.out.Data[:s.kept], room)
}

// Grow makes room after frames, which were appended to the result of Frames. Appending more than
// there is room for is safe, and is charged to the budget on the next call.
func (s *Stream) Grow(frames []byte, room int) []byte {
	if cap(frames) == cap(s.out.Data) && cap(frames)-len(frames) >= room {
		return frames
	}
	larger := s.take(2*len(frames) + room)
	frames = append(larger.Data, frames...)
	s.request.Free(s.out)
	s.out = larger
	return frames
}

// Keep accepts the events that were appended to the result of Frames.
func (s *Stream) Keep(frames []byte, events int) {
	s.kept, s.events = len(s.Grow(frames, 0)), s.events+events
	s.flushSoon()
}

// Decompress gives use the expansion of data, which is valid until it returns.
func (s *Stream) Decompress(encoding string, data []byte, limit config.Size, use func([]byte) *Refusal) (refused *Refusal) {
	s.awaitMemory(func() bool {
		s.plain, refused = s.request.Decompress(encoding, data, limit)
		return refused != OverBudget
	})
	if refused != nil {
		return refused
	}
	refused = use(s.plain.Data)
	s.request.Free(s.plain)
	s.plain = nil
	return refused
}

// DiscardBefore says that what precedes rest will not be read again, so that a large message shrinks
// as its frames grow. rest is cut from the input, or within Decompress from the expansion.
func (s *Stream) DiscardBefore(rest []byte) {
	if b := cmp.Or(s.plain, s.in); b != nil && b.mapping != nil && cap(rest) > 0 && isEndOf(b.mapping, rest) {
		b.discard(len(b.mapping) - cap(rest))
	}
}

func isEndOf(whole, part []byte) bool { return &whole[len(whole)-1] == &part[:cap(part)][cap(part)-1] }

// awaitMemory gives up only when the listener stops.
func (s *Stream) awaitMemory(try func() bool) {
	const pause = 5 * time.Millisecond
	if try() {
		return
	}
	l := s.conn.listener
	l.awaitingMemory.Lock()
	defer l.awaitingMemory.Unlock()
	for !try() && !l.isStopped() {
		time.Sleep(pause)
	}
	s.forgiveDelay()
}

// forgiveDelay keeps the source's own waiting from counting against the sender.
func (s *Stream) forgiveDelay() {
	s.conn.touch()
	s.stallAt = time.Time{}
}

func (s *Stream) take(n int) (b *Buffer) {
	if s.awaitMemory(func() bool { b = s.request.Take(n); return b != nil }); b == nil {
		_, size := sizeClass(n)
		b = &Buffer{Data: make([]byte, 0, size)} // for the last input of a listener that has stopped
	}
	return b
}

// makeRoom moves the input to a larger buffer if the sender is busy, or its message is long.
func (s *Stream) makeRoom() *Refusal {
	if s.input == nil {
		s.input = s.own[:0]
	}
	if len(s.input) < cap(s.input) && (s.in != nil || !s.filled) {
		return nil
	}
	if refused := s.begin(); refused != nil {
		return refused
	}
	larger := s.take(max(2*len(s.input), min(4*len(s.input), largestPooled), s.readSize()))
	if s.input = append(larger.Data, s.input...); s.in != nil {
		s.request.Free(s.in)
	}
	s.in, s.advanced = larger, false
	s.flushSoon() // to give it back if nothing comes
	return nil
}

func (s *Stream) readSize() int { return min(max(s.lastKept/4, readBytes), mostReadBytes) }

func (s *Stream) consume(n int) {
	if n > 0 {
		s.input = s.input[:copy(s.input, s.input[n:])]
		if s.advanced, s.stallAt = true, (time.Time{}); s.in != nil {
			s.in.discarded = 0 // its pages are written again
		}
	}
}

// shrink gives back the frames' memory and, unless a long message is arriving, all the rest.
func (s *Stream) shrink() {
	if !s.begun {
		return
	}
	if s.kept > 0 {
		s.forgiveDelay()
	}
	if s.out != nil {
		s.request.Free(s.out)
		s.out, s.lastKept, s.kept, s.events = nil, min(s.kept, 2*gatherBytes), 0, 0
	}
	switch {
	case len(s.input) < ownBytes:
		s.input = append(s.own[:0], s.input...)
	case s.advanced && len(s.input) <= readBytes:
		s.input = slices.Clip(slices.Clone(s.input)) // until the next request, so that no stream keeps the turn
	default:
		return
	}
	if s.in != nil {
		s.request.Free(s.in)
	}
	s.request.Release()
	s.in, s.begun = nil, false
}
