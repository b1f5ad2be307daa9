package queue

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/internal/storage/disk"
	"weir/internal/storage/seglog"
	"weir/pipeline/event"
)

func open(t *testing.T, dir string, state State) *Log {
	t.Helper()
	l, err := Open(dir, state, seglog.Options{FS: disk.OS{}, Logger: slog.New(slog.DiscardHandler), Now: time.Now, MaxSegment: recordSize})
	if err != nil {
		t.Fatal(err)
	}
	l.SetMaxSize(1 << 30)
	t.Cleanup(l.Close)
	return l
}

var padding = event.String(strings.Repeat("x", recordSize/3))

// add stores events that carry their sequence numbers, in one call.
func add(t *testing.T, l *Log, sequences ...int64) {
	t.Helper()
	var runs []Run
	for _, n := range sequences {
		runs = append(runs, Run{n, 100 + n, []event.Event{{Body: event.Array([]event.Value{event.Int(n), padding}), Time: 200 + n}}})
	}
	if err := l.Append(runs); err != nil {
		t.Fatal(err)
	}
}

func readRest(t *testing.T, l *Log) (sequences []int64) {
	t.Helper()
	for {
		runs, err := l.Read()
		if err != nil {
			t.Fatal(err)
		} else if len(runs) == 0 {
			return sequences
		}
		for _, run := range runs {
			if e := run.Events[0]; len(run.Events) != 1 || e.Body.Items()[0].Int() != run.First || run.Received != 100+run.First || e.Time != 200+run.First {
				t.Fatalf("the run at %d came back changed", run.First)
			}
			sequences = append(sequences, run.First)
		}
	}
}

func TestSeekStartsWithinARecordOfTheEvent(t *testing.T) {
	l, stored := open(t, t.TempDir(), State{}), []int64{0, 1, 2, 5, 6, 7, 8, 20, 21, 22, 23, 24}
	add(t, l, stored[:1]...)
	add(t, l, stored[1:]...)
	for i, sequence := range stored {
		l.SeekTo(sequence)
		if got := readRest(t, l); len(got) < len(stored)-i || len(got) > len(stored)-i+3 || !slices.Equal(got, stored[len(stored)-len(got):]) {
			t.Errorf("from %d it read %v", sequence, got)
		}
	}
}

func TestALongRunComesBackInOrder(t *testing.T) {
	l, events := open(t, t.TempDir(), State{}), make([]event.Event, 5000)
	for i := range events {
		events[i].Body = event.Array([]event.Value{event.Int(int64(7 + i)), event.String(padding.Str()[:200])})
	}
	if err := l.Append([]Run{{7, 1, events}}); err != nil {
		t.Fatal(err)
	}
	l.SeekTo(7)
	for next := int64(7); next < 5007; {
		runs, err := l.Read()
		if err != nil || len(runs) == 0 {
			t.Fatalf("at %d: %v", next, err)
		}
		for _, run := range runs {
			for i, e := range run.Events {
				if run.First+int64(i) != next || e.Body.Items()[0].Int() != next || run.Received != 1 {
					t.Fatalf("event %d came back as %d", next, run.First+int64(i))
				}
				next++
			}
		}
	}
}

func TestOpenRollsBackToTheCheckpoint(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir, State{})
	add(t, l, 0, 1)
	state := State{Next: 2}
	state.Start, state.End = l.Extent(0)
	add(t, l, 2, 3, 4)
	add(t, l, 5)
	l.Close()

	l = open(t, dir, state)
	add(t, l, 3)
	if got := readRest(t, l); !slices.Equal(got, []int64{0, 1, 3}) {
		t.Errorf("the queue holds %v", got)
	}
}

func TestReleaseFreesOnlyWhatIsFinished(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir, State{})
	for n := range int64(4) {
		add(t, l, 3*n, 3*n+1, 3*n+2)
	}
	state, whole := State{End: l.End(), Next: 12}, l.Size()
	l.Close()

	// A restored log knows its places only once it has read them.
	l = open(t, dir, state)
	readRest(t, l)
	state.Start, _ = l.Extent(7)
	if err := l.Release(state.Start); err != nil || l.Size() > whole*2/3 {
		t.Errorf("%d bytes of %d are left: %v", l.Size(), whole, err)
	}
	l.Close()

	l = open(t, dir, state)
	if got := readRest(t, l); !slices.Equal(got, []int64{6, 7, 8, 9, 10, 11}) {
		t.Errorf("the queue holds %v", got)
	}
	start, _ := l.Extent(12)
	if err := l.Release(start); err != nil || l.Size() != 0 {
		t.Errorf("%d bytes are left of an empty queue: %v", l.Size(), err)
	}
}
