package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
)

// nodeConfig is the settings of each simulated component.
type nodeConfig struct {
	Node int `yaml:"node" doc:"The node's index in the scenario."`
	w    *world
}

func (c *nodeConfig) node() *node { return c.w.nodes[c.Node] }

type sourceConfig struct {
	nodeConfig `yaml:",inline"`
}

func (c *sourceConfig) Traits() pipeline.Traits {
	if c.node().kind == push {
		return pipeline.Traits{Reads: pipeline.FromRequests, Journaled: true, Replayable: true}
	}
	return pipeline.Traits{Reads: pipeline.FromRecords, Replayable: true}
}

func (c *sourceConfig) NewSource(env pipeline.Env) (pipeline.Source, error) {
	if c.node().kind == push {
		return &intake{c.w.current(), c.node(), env.Journal()}, nil
	}
	return &consumer{process: c.w.current(), node: c.node(), partitions: c.w.topics[c.node()]}, nil
}

// client sends a push source its requests, one at a time, each until it is acknowledged.
type client struct {
	// turn guards requests, since one may still be in flight from before a reload.
	turn     chan struct{}
	requests []request
}

type request struct {
	ids []int
	due time.Duration
}

// intake is a journaled push source.
type intake struct {
	*process
	node    *node
	journal pipeline.Journal
}

func (s *intake) Run(ctx context.Context, _ pipeline.Feed) error {
	var serving sync.WaitGroup
	for _, c := range s.clients[s.node] {
		serving.Add(1)
		s.background.Go(func() {
			defer serving.Done()
			s.serve(ctx, c)
		})
	}
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), pipeline.ErrReload) {
		serving.Wait()
	}
	return nil
}

func (s *intake) serve(ctx context.Context, c *client) {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	for len(c.requests) > 0 && sleep(ctx, c.requests[0].due-s.elapsed()) && !s.crashed.Load() {
		ids, began := c.requests[0].ids, s.wallClock()
		err := s.journal.Append(s.frames(ids), len(ids))
		uncertain := s.crashed.Load() || errors.Is(err, pipeline.ErrJournalUncertain)
		s.note("%s: request %d-%d: %v, uncertain: %t", s.node, ids[0], ids[len(ids)-1], err, uncertain)
		s.mu.Lock()
		for _, id := range ids {
			if f := &s.fates[id]; uncertain {
				f.uncertain++
			} else if err == nil {
				f.accept(began, s.wallClock())
			}
		}
		s.mu.Unlock()
		if err == nil && !uncertain {
			c.requests = c.requests[1:]
		} else {
			sleep(ctx, 500*time.Millisecond)
		}
	}
}

func (s *scenario) frames(ids []int) (frames []byte) {
	for _, id := range ids {
		frames = event.AppendFrame(frames, event.JSONFrame, s.body(id))
	}
	return frames
}

// partition is a broker's log, with the consumer group's place in it. The world's lock guards it.
type partition struct {
	records []record
	// nonce is the commit's metadata, and names the assignment that made it.
	committed, nonce int
	// fetched is the end of what Weir has ever read.
	fetched int
}

type record struct {
	id  int
	due time.Duration
	// copies counts the event's records up to this one.
	copies int
}

// consumer is a pull source with two positions. The group's offset moves past what has been
// delivered. The checkpoint has the read position, which holds while the group has its nonce.
type consumer struct {
	*process
	node       *node
	partitions []*partition
	feed       pipeline.Feed
	// assigned is nil between sessions.
	assigned []*assignment
}

type assignment struct {
	*partition
	stream              string
	nonce, read, marked int
	// finished is guarded by the world's lock.
	finished int
}

func (c *consumer) Run(ctx context.Context, feed pipeline.Feed) error {
	c.feed = feed
	for wait := time.Duration(0); sleep(ctx, wait) && !c.crashed.Load(); {
		switch wait = time.Second; {
		case c.suffers(c.node, brokerDown):
		case c.suffers(c.node, lostSession):
			c.leave()
		case c.suffers(c.node, rebalance):
			c.revoke(ctx)
		default:
			if c.assigned == nil {
				c.join()
			}
			wait = c.fetch()
			c.commit()
		}
	}
	if !errors.Is(context.Cause(ctx), pipeline.ErrReload) {
		c.drain(feed.DrainContext())
	}
	<-ctx.Done()
	return nil
}

func (c *consumer) join() {
	positions := c.feed.Positions()
	for i, p := range c.partitions {
		a := &assignment{partition: p, stream: strconv.Itoa(i)}
		_, err := fmt.Sscan(positions[a.stream], &a.nonce, &a.read)
		c.mu.Lock()
		if (err != nil || a.nonce != p.nonce) && !c.crashed.Load() {
			p.nonce++
			a.nonce, a.read = p.nonce, 0
		}
		a.read, a.marked, a.finished = max(a.read, p.committed), p.committed, p.committed
		c.mu.Unlock()
		c.note("%s: partition %d resumes at %d, committed %d", c.node, i, a.read, a.marked)
		c.assigned = append(c.assigned, a)
		c.feed.OpenStream(a.stream)
	}
}

func (c *consumer) leave() {
	for _, a := range c.assigned {
		c.feed.CloseStream(a.stream)
	}
	c.assigned = nil
}

// fetch sends a batch from each partition that has one, and returns the wait for the next.
func (c *consumer) fetch() time.Duration {
	const mostRecords = 16
	wait := time.Second
	for _, a := range c.assigned {
		batch, asOf, now := pipeline.Batch{Stream: a.stream}, c.wallClock(), c.elapsed()
		isDue := func() bool { return a.read < len(a.records) && a.records[a.read].due <= now }
		if isDue() && c.feed.IsAhead(a.stream) {
			wait = min(wait, 100*time.Millisecond)
			continue
		}
		for ; isDue() && len(batch.Events) < mostRecords; a.read++ {
			text := c.body(a.records[a.read].id)
			body, _ := event.ParseJSON(text) // it is our own
			batch.Events, batch.Bytes = append(batch.Events, event.Event{Body: body, Time: c.timestampOf(a.records[a.read]).UnixNano()}), batch.Bytes+len(text)
		}
		if len(batch.Events) > 0 {
			c.mu.Lock()
			a.fetched = max(a.fetched, a.read)
			c.mu.Unlock()
			batch.Position = fmt.Sprint(a.nonce, a.read)
			c.feed.Send(batch)
		}
		if !isDue() {
			c.feed.CaughtUp(a.stream, asOf)
		}
		if a.read < len(a.records) {
			wait = min(wait, a.records[a.read].due-c.elapsed())
		}
		c.mark(a)
	}
	return wait
}

func (w *world) timestampOf(r record) time.Time { return w.began.Add(r.due + w.inputs[r.id].skew) }

// mark checks the acknowledgement as it comes.
func (c *consumer) mark(a *assignment) {
	if a.marked == a.read {
		return
	}
	from, to := a.marked, a.read
	a.marked = to
	c.feed.Mark(func(finished bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if finished && !c.crashed.Load() {
			if a.finished = to; (a.stream == "0" || c.prompt) && !c.suffers(c.node, brokerDown, lostSession) {
				a.committed = max(a.committed, to) // as a commit that happens to be due just then would
			}
			for _, r := range a.records[from:to] {
				c.checkProcessed(r.id, min(r.copies, c.fates[r.id].accepted), "was acknowledged")
			}
		}
	})
}

func (c *consumer) commit() bool {
	if c.suffers(c.node, brokerDown, lostSession) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.crashed.Load() {
		return false
	}
	for _, a := range c.assigned {
		a.committed = max(a.committed, a.finished)
	}
	return true
}

func (c *consumer) drain(ctx context.Context) bool {
	for _, a := range c.assigned {
		c.mark(a)
	}
	err := c.feed.Drain(ctx)
	return c.commit() && err == nil
}

// revoke hands the partitions to another member, which takes a few records. If the drain
// is too slow, the session is lost instead.
func (c *consumer) revoke(ctx context.Context) {
	defer c.leave()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if c.assigned == nil || !c.drain(ctx) {
		return
	}
	for _, a := range c.assigned {
		c.feed.ForgetPosition(a.stream)
		c.mu.Lock()
		a.partition.nonce++
		if a.committed == a.fetched {
			a.committed = min(a.committed+2, len(a.records))
			for _, r := range a.records[a.fetched:a.committed] {
				c.fates[r.id].accepted--
			}
			a.fetched = a.committed
		}
		c.mu.Unlock()
	}
}

// prepareInput gives each client its requests, and each partition its records.
func (w *world) prepareInput() {
	w.clients, w.topics = map[*node][]*client{}, map[*node][]*partition{}
	for _, n := range w.nodes {
		for range n.partitions {
			if n.kind == push {
				w.clients[n] = append(w.clients[n], &client{turn: make(chan struct{}, 1)})
			} else {
				w.topics[n] = append(w.topics[n], &partition{})
			}
		}
	}
	var records []record
	for id, in := range w.inputs {
		if records = append(records, record{id, in.due, 1}); in.again > 0 {
			records = append(records, record{id, in.again, 2})
		}
	}
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.due, b.due) })
	for _, r := range records {
		in := w.inputs[r.id]
		if in.source.kind == pull {
			p := w.topics[in.source][in.partition]
			p.records = append(p.records, r)
			w.fates[r.id].accept(w.timestampOf(r))
		} else if c := w.clients[in.source][in.partition]; r.due >= 0 {
			if len(c.requests) == 0 || c.requests[len(c.requests)-1].due != r.due {
				c.requests = append(c.requests, request{due: r.due})
			}
			last := &c.requests[len(c.requests)-1]
			last.ids = append(last.ids, r.id)
		}
	}
}

// sleep reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}
