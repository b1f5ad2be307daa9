package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

const roundTrip = 100 * time.Millisecond

var (
	refusal   = pipeline.Refused("refused", errors.New("400"))
	suspicion = pipeline.Suspect(errors.New("500"))
)

// remote is a sink across a network. Its events are numbers.
type remote struct {
	policy pipeline.SinkPolicy
	// answer runs under the lock, as a request arrives.
	answer func(ids []int) error
	// latency, if set, depends on the requests in flight.
	latency func(inFlight int) time.Duration

	mu                               sync.Mutex
	stored                           []int
	requests, inFlight, mostInFlight int
}

type remoteConfig struct{ remote *remote }

func (*remoteConfig) Traits() pipeline.Traits                       { return pipeline.Traits{} }
func (c *remoteConfig) NewSink(pipeline.Env) (pipeline.Sink, error) { return c.remote, nil }

func (s *remote) Policy() pipeline.SinkPolicy { return s.policy }
func (*remote) Close() error                  { return nil }

func (*remote) Encode(_ context.Context, dst []byte, _ event.Event) ([]byte, error) {
	return append(dst, '.'), nil
}

func (s *remote) Send(_ context.Context, payload pipeline.Payload) (err error) {
	ids, latency := idsOf(payload.Events()), roundTrip
	s.with(func() {
		s.requests, s.inFlight, s.mostInFlight = s.requests+1, s.inFlight+1, max(s.mostInFlight, s.inFlight+1)
		if s.answer != nil {
			err = s.answer(ids)
		}
		if err == nil {
			s.stored = append(s.stored, ids...)
		}
		if s.latency != nil {
			latency = s.latency(s.inFlight)
		}
	})
	time.Sleep(latency)
	s.with(func() { s.inFlight-- })
	return err
}

func (s *remote) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func idsOf(events []event.Event) (ids []int) {
	for _, e := range events {
		id, _ := strconv.Atoi(lineOf(e))
		ids = append(ids, id)
	}
	return ids
}

// The drain timeout is long enough that no draw of the retry jitter runs into it.
const remoteFile = "drain_timeout: 24h\nsources: {in: {type: test_source}}\nsinks: {out: {type: remote, inputs: in}}"

func (s *remote) start(t *testing.T) *pipelinetest.Run {
	return pipelinetest.Start(t, remoteFile, pipeline.Type{Name: "remote", New: func() pipeline.Config { return &remoteConfig{s} }})
}

func newRemote(concurrency, batch int) *remote {
	return &remote{policy: pipeline.SinkPolicy{Concurrency: concurrency, Batch: pipeline.Batching{MaxEvents: batch}}}
}

func sendIDs(r *pipelinetest.Run, from, to int) {
	for ; from < to; from += 1000 {
		var lines []string
		for id := from; id < min(from+1000, to); id++ {
			lines = append(lines, strconv.Itoa(id))
		}
		send(r, lines...)
	}
}

func failOn(err error, isBad func(id int) bool) func([]int) error {
	return func(ids []int) error {
		if slices.ContainsFunc(ids, isBad) {
			return err
		}
		return nil
	}
}

func noneBad(int) bool { return false }

// expectSorted finishes the run. Of the ids below n, the bad must be dead letters and the rest stored once.
func (s *remote) expectSorted(t *testing.T, r *pipelinetest.Run, n int, isBad func(id int) bool) {
	t.Helper()
	r.Finish()
	var good, bad []int
	for id := range n {
		if isBad(id) {
			bad = append(bad, id)
		} else {
			good = append(good, id)
		}
	}
	if got := slices.Sorted(slices.Values(idsOf(r.DeadLetters()))); !slices.Equal(got, bad) {
		t.Fatalf("the dead letters are %.200s; want %.200s", fmt.Sprint(got), fmt.Sprint(bad))
	}
	if got := slices.Sorted(slices.Values(s.stored)); !slices.Equal(got, good) {
		t.Fatalf("%d events are stored; want %d", len(got), len(good))
	}
}

// eachWay runs a test for both kinds of failure, with and without concurrency.
func eachWay(t *testing.T, name string, test func(t *testing.T, concurrency int, err error)) {
	for _, err := range []error{refusal, suspicion} {
		for _, concurrency := range []int{1, 1024} {
			t.Run(fmt.Sprint(name, " ", err, " by ", concurrency), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, concurrency, err) })
			})
		}
	}
}

func TestConcurrencyAdapts(t *testing.T) {
	const capacity = 16
	for name, c := range map[string]struct {
		prepare     func(*remote)
		least, most int
	}{
		"to a backlog": {func(*remote) {}, 200, 1024},
		"to latency": {func(s *remote) {
			s.latency = func(inFlight int) time.Duration { return roundTrip * time.Duration(max(inFlight, capacity)) / capacity }
		}, capacity, 10 * capacity},
		"to 429s": {func(s *remote) {
			s.answer = func([]int) error {
				if s.inFlight > capacity {
					return pipeline.RetryAfter(0, errors.New("429"))
				}
				return nil
			}
		}, capacity, 3 * capacity},
	} {
		synctest.Test(t, func(t *testing.T) {
			const requests = 2000
			s := newRemote(1024, 5)
			c.prepare(s)
			r, began := s.start(t), time.Now()
			sendIDs(r, 0, 5*requests)
			s.expectSorted(t, r, 5*requests, noneBad)
			rounds := int(time.Since(began) / roundTrip)
			if s.mostInFlight < c.least || s.mostInFlight > c.most || s.requests > requests*11/10 || rounds > 2*requests/capacity {
				t.Errorf("%s: %d requests in %d rounds, and %d at once", name, s.requests, rounds, s.mostInFlight)
			}
		})
	}
}

func TestRetryAfterHoldsUpEveryRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newRemote(1024, 1)
		var refusedAt time.Time
		s.answer = func([]int) error {
			if waited := time.Since(refusedAt); s.requests == 50 {
				refusedAt = time.Now()
				return pipeline.RetryAfter(time.Minute, errors.New("429"))
			} else if waited > roundTrip && waited < time.Minute {
				t.Errorf("a request came after %v", waited)
			}
			return nil
		}
		r := s.start(t)
		sendIDs(r, 0, 500)
		s.expectSorted(t, r, 500, noneBad)
	})
}

func TestABadEventIsIsolatedWhereverItStands(t *testing.T) {
	for name, c := range map[string]struct{ events, batch, from, to int }{
		"first":               {300, 100, 0, 1},
		"in the middle":       {300, 100, 150, 151},
		"at a batch's end":    {300, 100, 99, 100},
		"last":                {300, 100, 299, 300},
		"the last two":        {300, 100, 298, 300},
		"in its own request":  {30, 1, 10, 11},
		"a run of requests":   {90, 1, 10, 25},
		"a run over a batch":  {600, 40, 60, 170},
		"a run in one batch":  {1000, 1000, 250, 313},
		"the first of a pair": {2, 100, 0, 1},
	} {
		eachWay(t, name, func(t *testing.T, concurrency int, err error) {
			isBad := func(id int) bool { return id >= c.from && id < c.to }
			s := newRemote(concurrency, c.batch)
			s.answer = failOn(err, isBad)
			r := s.start(t)
			sendIDs(r, 0, c.events)
			events := c.events
			// The good events may all overtake a long run of 500s, which then looks like an outage until more come.
			if errors.Is(err, suspicion) && concurrency > 1 && c.to-c.from > 3 {
				advance(10 * time.Minute)
				events += 1000
				sendIDs(r, c.events, events)
			}
			s.expectSorted(t, r, events, isBad)
			if concurrency == 1 && (s.mostInFlight > 1 || c.to-c.from == 1 && !slices.IsSorted(s.stored)) {
				t.Errorf("the order was not kept: %v", s.stored)
			}
		})
	}
}

func TestABadEventAloneIsIsolatedOnceAnotherComes(t *testing.T) {
	eachWay(t, "", func(t *testing.T, concurrency int, err error) {
		isBad := func(id int) bool { return id == 0 }
		s := newRemote(concurrency, 100)
		s.answer = failOn(err, isBad)
		r := s.start(t)
		sendIDs(r, 0, 1)
		if advance(10 * time.Minute); r.Stats("out").Alarm == "" || len(r.DeadLetters()) > 0 {
			t.Fatalf("with nothing to tell it from an outage: %+v", r.Stats("out"))
		}
		sendIDs(r, 1, 2)
		if advance(time.Minute); r.Stats("out").Alarm != "" {
			t.Error("the alarm stays")
		}
		s.expectSorted(t, r, 2, isBad)
	})
}

func TestAGoodEventGetsPastALongRunOfRefusedOnes(t *testing.T) {
	for _, concurrency := range []int{1, 1024} {
		for _, bad := range []int{300, 900} {
			synctest.Test(t, func(t *testing.T) {
				isBad := func(id int) bool { return id < bad }
				s := newRemote(concurrency, 100)
				s.answer = failOn(refusal, isBad)
				r := s.start(t)
				sendIDs(r, 0, bad)
				advance(5 * time.Minute)
				sendIDs(r, bad, bad+1)
				advance(2 * time.Minute)
				s.with(func() {
					if len(s.stored) != 1 {
						t.Errorf("by %d: the event after %d refused ones still waits", concurrency, bad)
					}
				})
				sendIDs(r, bad+1, 2*bad)
				s.expectSorted(t, r, 2*bad, isBad)
			})
		}
	}
}

func TestARefusedEventInAQuietStreamNeedsNoWitness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		isBad := func(id int) bool { return id == 1 }
		s := newRemote(1, 100)
		s.answer = failOn(refusal, isBad)
		r := s.start(t)
		for id := range 2 {
			sendIDs(r, id, id+1)
			advance(time.Minute)
		}
		s.expectSorted(t, r, 2, isBad)
	})
}

func TestEverythingFailingRaisesAnAlarmAndLosesNothing(t *testing.T) {
	for _, before := range []int{0, 3000} {
		eachWay(t, fmt.Sprint("after ", before), func(t *testing.T, concurrency int, err error) {
			s := newRemote(concurrency, 1000)
			r := s.start(t)
			sendIDs(r, 0, before)
			advance(time.Minute)
			s.with(func() { s.answer = func([]int) error { return err } })
			sendIDs(r, before, before+2000)
			advance(5 * time.Minute)
			s.with(func() {
				if s.answer = nil; s.requests >= 200 || r.Stats("out").Alarm == "" {
					t.Errorf("%d requests, and the alarm %q", s.requests, r.Stats("out").Alarm)
				}
			})
			if err := r.ReloadFile(remoteFile); err != nil {
				t.Fatal(err)
			}
			s.expectSorted(t, r, before+2000, noneBad)
			if concurrency == 1 && !slices.IsSorted(s.stored) {
				t.Error("the order was not kept")
			}
		})
	}
}

func TestAFlappingOutageBlamesNoGoodEvent(t *testing.T) {
	downFor := func(down, period time.Duration) func(int) bool {
		return func(int) bool { return time.Duration(time.Now().UnixNano())%period < down }
	}
	for name, isDown := range map[string]func(request int) bool{
		"every other request": func(request int) bool { return request%2 == 1 },
		"five in six":         func(request int) bool { return request%6 > 0 },
		"at random":           func(int) bool { return rand.N(2) == 0 },
		"for moments":         downFor(700*time.Millisecond, time.Second),
		"for a minute":        downFor(time.Minute, 63*time.Second),
	} {
		for _, batch := range []int{1, 50} {
			for _, concurrency := range []int{1, 1024} {
				t.Run(fmt.Sprint(name, " in ", batch, " by ", concurrency), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						s := newRemote(concurrency, batch)
						s.answer = func([]int) error {
							if isDown(s.requests) {
								return suspicion
							}
							return nil
						}
						r := s.start(t)
						sendIDs(r, 0, 200)
						s.expectSorted(t, r, 200, noneBad)
					})
				})
			}
		}
	}
}

func TestRefusingEverythingInMidSearchBlamesFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newRemote(1, 1000)
		s.answer = func(ids []int) error {
			if s.requests > 6 || slices.Contains(ids, 700) {
				return refusal
			}
			return nil
		}
		r := s.start(t)
		sendIDs(r, 0, 2000)
		if advance(5 * time.Minute); len(r.DeadLetters()) > 1 || r.Stats("out").Alarm == "" {
			t.Errorf("%d dead letters, and the alarm %q", len(r.DeadLetters()), r.Stats("out").Alarm)
		}
	})
}

func TestAWitnessIsSentAgainWhereTheLastWriteWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newRemote(1, 10)
		s.policy.Overwrites = true
		s.answer = func(ids []int) error {
			if len(s.stored) == 0 && ids[0] == 0 {
				return refusal
			}
			return nil
		}
		r := s.start(t)
		sendIDs(r, 0, 4)
		if r.Finish(); !slices.Equal(s.stored, []int{1, 0, 1, 2, 3}) {
			t.Errorf("stored %v", s.stored)
		}
	})
}

func TestOneInAHundredRefusedIsSortedOutInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const events = 50_000
		random, bad := rand.New(rand.NewPCG(1, 2)), map[int]bool{}
		for len(bad) < events/100 {
			bad[random.IntN(events)] = true
		}
		isBad := func(id int) bool { return bad[id] }
		s := newRemote(1024, 1000)
		s.answer = failOn(refusal, isBad)
		r := s.start(t)
		sendIDs(r, 0, events)
		s.expectSorted(t, r, events, isBad)
		if s.requests > 16*len(bad) || s.mostInFlight < 300 {
			t.Errorf("%d requests, and %d at once", s.requests, s.mostInFlight)
		}
	})
}
