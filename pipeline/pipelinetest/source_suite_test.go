package pipelinetest_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestSourceSuiteCatchesFlaws(t *testing.T) {
	const (
		order    = "delivers every record once and in order"
		acks     = "acknowledges only what is delivered or journaled"
		reload   = "a reload loses and repeats nothing"
		rewind   = "never takes an acknowledgement back"
		badInput = "sets malformed input aside"
	)
	checkFlaws(t, []flaw{
		{"swaps records", order, "every record once, in order"},
		{"buffers without limit", "stops reading while the sink is stalled", "must stop taking input"},
		{"acks early", acks, "with the sink stalled, it had acknowledged 20"},
		{"acks what was abandoned", acks, "after an abort, it had acknowledged 20"},
		{"acks before it journals", acks, "Journal.Append has returned nil"},
		{"acks only at the end", "acknowledges while it runs", "without waiting for a shutdown"},
		{"acks 0 when it starts", rewind, "went back from 10 to 0"},
		{"acks 0 when it stops idle", rewind, "went back from 10 to 0"},
		{"acks early", "an abort loses nothing", "must send unfinished records again"},
		{"drops its buffer", "an abort loses nothing", "must send all that it has taken"},
		{"gives up in an outage", "waits out an outage", "must keep retrying"},
		{"gives up in an outage", "starts during an outage", "must keep retrying"},
		{"stops at malformed input", badInput, "the pipeline ended before record 10"},
		{"hides malformed input", badInput, "its errors output had []"},
		{"drops on reload", reload, "lose and repeat nothing in a reload"},
		{"does not drain", reload, "lose and repeat nothing in a reload"},
		{"consumes when closed unused", "a failed reload does no harm", "must consume nothing"},
		{"does not drain", "shutdown finishes what was read", "acknowledge exactly what was delivered"},
		{"leaks a goroutine", "leaves no goroutine", "a source must end its goroutines"},
		{"has no SetDown", "waits out an outage", `the "outage" feature needs Upstream.SetDown`},
		{"has no Offer", order, "either Offer or Load"},
	}, func(t *testing.T, flaw string) {
		var current *queue
		pipelinetest.RunSourceSuite(t, pipelinetest.SourceSuite{
			Type:      pipeline.Type{Name: "queue", New: func() pipeline.Config { return &queueSource{flaw: flaw, queue: current} }},
			FakeClock: true,
			New: func(t *testing.T) pipelinetest.Upstream {
				current = &queue{testEnded: t.Context().Done()}
				upstream := current.upstream()
				switch flaw {
				case "has no SetDown":
					upstream.SetDown = nil
				case "has no Offer":
					upstream.Offer = nil
				}
				return upstream
			},
		})
	})
}

// queue is a broker with one partition.
type queue struct {
	testEnded          <-chan struct{}
	fetched, committed atomic.Int64
	down               atomic.Bool

	mu      sync.Mutex
	records []pipelinetest.Record
}

func (q *queue) upstream() pipelinetest.Upstream {
	return pipelinetest.Upstream{
		Offer: func(_ context.Context, records []pipelinetest.Record) error {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.records = append(q.records, records...)
			return nil
		},
		Taken:        func() int { return int(q.fetched.Load()) },
		Acknowledged: func() int { return int(q.committed.Load()) },
		SetDown:      q.down.Store,
		Malformed:    "{oops",
	}
}

func (q *queue) fetch(from, most int64) []pipelinetest.Record {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.down.Load() {
		return nil
	}
	to := min(from+most, int64(len(q.records)))
	q.fetched.Store(to)
	return q.records[from:to]
}

// queueSource reads a queue correctly, but for its flaw.
type queueSource struct {
	flaw  string
	queue *queue
	env   pipeline.Env
	ran   bool
}

func (s *queueSource) Traits() pipeline.Traits {
	return pipeline.Traits{Replayable: s.flaw != "drops its buffer", Journaled: s.flaw == "acks before it journals"}
}

func (s *queueSource) NewSource(env pipeline.Env) (pipeline.Source, error) {
	if s.env = env; s.flaw == "leaks a goroutine" {
		go func() { <-s.queue.testEnded }()
	}
	return s, nil
}

func (s *queueSource) Close() error {
	if !s.ran && s.flaw == "consumes when closed unused" {
		s.queue.mu.Lock()
		defer s.queue.mu.Unlock()
		s.queue.records = append(s.queue.records[:2000:2000], s.queue.records[2001:]...)
	}
	return nil
}

func (s *queueSource) Run(ctx context.Context, feed pipeline.Feed) error {
	s.ran = true
	position, most := s.queue.committed.Load(), int64(32)
	if s.flaw == "buffers without limit" {
		most = 1 << 20
	}
	first := position
	if s.flaw == "acks 0 when it starts" {
		s.queue.committed.Store(0)
	}
	for ctx.Err() == nil {
		if s.flaw == "gives up in an outage" && s.queue.down.Load() {
			return errors.New("connection refused")
		}
		records := s.queue.fetch(position, most)
		if len(records) == 0 {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		position += int64(len(records))
		if s.flaw == "acks before it journals" {
			s.queue.committed.Store(position)
			if position > 10 {
				records = records[:len(records)-1] // still in memory
			}
			if err := s.env.Journal().Append(frames(records), len(records)); err != nil {
				return err
			}
			continue
		}
		batch, err := s.decode(records, feed)
		if err != nil {
			return err
		}
		feed.Send(batch)
		s.acknowledge(position, feed)
	}
	if feed == nil || s.flaw == "does not drain" {
		return nil
	}
	if feed.Drain(feed.DrainContext()) == nil {
		if s.flaw == "drops on reload" && errors.Is(context.Cause(ctx), pipeline.ErrReload) {
			position++
		}
		if s.flaw == "acks 0 when it stops idle" && position == first {
			position = 0
		}
		s.queue.committed.Store(position)
	}
	return nil
}

func frames(records []pipelinetest.Record) (frames []byte) {
	for _, record := range records {
		frames = event.AppendFrame(frames, event.JSONFrame, record.Text)
	}
	return frames
}

func (s *queueSource) decode(records []pipelinetest.Record, feed pipeline.Feed) (batch pipeline.Batch, _ error) {
	for _, record := range records {
		batch.Bytes += len(record.Text)
		switch body, err := event.ParseJSON(record.Text); {
		case s.flaw == "drops its buffer" && record.ID > 15:
		case err == nil:
			batch.Events = append(batch.Events, event.Event{Body: body})
		case s.flaw == "stops at malformed input":
			return batch, err
		case s.flaw != "hides malformed input":
			batch.Failed = append(batch.Failed, feed.Failure(pipelinetest.Lines(record.Text)[0], "bad_json", err))
		}
	}
	if events := batch.Events; s.flaw == "swaps records" && len(events) > 1 {
		events[0], events[1] = events[1], events[0]
	}
	return batch, nil
}

func (s *queueSource) acknowledge(position int64, feed pipeline.Feed) {
	switch s.flaw {
	case "acks early":
		s.queue.committed.Store(position)
	case "acks only at the end", "does not drain":
	default:
		feed.Mark(func(finished bool) {
			if finished || s.flaw == "acks what was abandoned" {
				s.queue.committed.Store(position)
			}
		})
	}
}
