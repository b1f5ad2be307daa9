package intake

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// commit gives frames to the active source. During a reload it waits for the next one.
func (l *listener) commit(frames []byte, events int) (confirm func() *Refusal, refused *Refusal) {
	deadline := deadline{after: l.latest.Load().cfg.AckTimeout}
	for {
		l.mu.Lock()
		s, opened := l.active, l.opened
		if s != nil {
			l.committing.Add(1)
		}
		l.mu.Unlock()
		if s != nil {
			confirm, refused = s.commit(frames, events, &deadline)
			if l.committing.Done(); refused != stopping {
				return confirm, refused
			}
		}
		select {
		case <-opened:
		case <-l.stopped:
			return nil, stopping
		case <-deadline.passed():
			return nil, busy
		}
	}
}

// commit hands over a request's frames, which the caller may then reuse. If confirm
// is not nil, the response must wait for it.
func (s *source) commit(frames []byte, events int, deadline *deadline) (confirm func() *Refusal, _ *Refusal) {
	if s.cfg.Ack == Durable {
		return nil, s.store(frames, events)
	}
	select {
	case s.sendLock <- struct{}{}:
	default:
		select {
		case s.sendLock <- struct{}{}:
		case <-s.stopped:
			return nil, stopping
		case <-deadline.passed():
			return nil, busy
		}
	}
	defer func() { <-s.sendLock }()
	// Each part is copied only once the pipeline has room for the one before.
	for rest := event.Freeze(frames); rest != ""; {
		size := len(rest)
		if size > 4*pipeline.BatchBytes {
			for size = 0; size < 4*pipeline.BatchBytes; {
				size += event.FrameSize(rest[size:])
			}
			size = min(size, len(rest))
		}
		if err := s.feed.SendFrames(strings.Clone(rest[:size])); err != nil {
			return nil, Refuse(http.StatusInternalServerError, "internal", "%v; please report this", err)
		}
		rest = rest[size:]
	}
	if s.cfg.Ack == Received {
		if s.feed.DrainContext().Err() != nil {
			return nil, undelivered
		}
		return nil, nil
	}
	finished, passed := make(chan bool, 1), deadline.passed()
	s.feed.Mark(func(ok bool) { finished <- ok })
	s.feed.Flush()
	return func() *Refusal {
		select {
		case ok := <-finished:
			if ok {
				return nil
			}
		case <-passed:
		}
		return undelivered
	}, nil
}

func (s *source) store(frames []byte, events int) *Refusal {
	err := s.env.Journal().Append(frames, events)
	if err == nil {
		if s.alarmed.Load() && s.alarmed.Swap(false) {
			s.env.ClearAlarm()
		}
		return nil
	}
	s.env.Alarm(fmt.Errorf("%s: journal: %w", s.refusing, err))
	s.alarmed.Store(true)
	switch {
	case errors.Is(err, pipeline.ErrJournalFull):
		return journalFull
	case errors.Is(err, pipeline.ErrJournalUncertain):
		return journalUncertain
	}
	return journalFailed
}

// deadline starts when a request first has to wait, which most never do.
type deadline struct {
	after time.Duration
	timer <-chan time.Time
}

func (d *deadline) passed() <-chan time.Time {
	if d.timer == nil {
		d.timer = time.After(d.after)
	}
	return d.timer
}
