package follow

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"

	"weir/internal/format/framing"
	"weir/internal/match/regex"
	"weir/pipeline"
	"weir/pipeline/event"
)

// bench runs a Source in a temporary directory, on a fake clock. It stands in for an engine whose
// checkpoint may fall after any batch.
type bench struct {
	pipeline.Feed
	pipeline.Env
	t      *testing.T
	source Source
	cancel context.CancelCauseFunc
	done   chan struct{}
	// room, if set, holds events up until it is closed or the source is stopped.
	room    chan struct{}
	stopped <-chan struct{}

	mu      sync.Mutex
	events  []event.Event
	history []checkpoint // of this run, the last being the present
	counts  map[string]int
	notices map[string]string
}

type checkpoint struct {
	positions map[string]string
	events    int
}

func runBench(t *testing.T, glob string, test func(b *bench)) {
	t.Helper()
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, history: []checkpoint{{positions: map[string]string{}}}, counts: map[string]int{}, notices: map[string]string{}}
		b.source = Source{Globs: strings.Fields(glob), Settings: framing.Defaults(), MaxOpen: 100, Kept: &Kept{}, Env: b}
		defer b.stop(pipeline.ErrShutdown)
		test(b)
	})
}

func (b *bench) joinLines(start string) {
	b.source.Settings.Multiline = &framing.Multiline{Start: *regex.MustCompile(start), MaxLines: 100, MaxSize: 1 << 20, Timeout: time.Second}
}

func (b *bench) start() {
	if b.done != nil {
		return
	}
	var ctx context.Context
	ctx, b.cancel = context.WithCancelCause(context.Background())
	b.stopped = ctx.Done()
	b.done, b.history = make(chan struct{}), b.history[len(b.history)-1:]
	go func() {
		defer close(b.done)
		if err := b.source.Run(ctx, b); err != nil {
			b.t.Error(err)
		}
	}()
	synctest.Wait()
}

func (b *bench) stop(cause error) {
	if b.done != nil {
		b.cancel(cause)
		<-b.done
		b.done = nil
	}
}

// crash undoes so many of the last batches.
func (b *bench) crash(batches int) {
	b.stop(pipeline.ErrShutdown)
	b.history = b.history[:max(len(b.history)-batches, 1)]
	b.events = b.events[:b.history[len(b.history)-1].events]
}

func (b *bench) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (b *bench) lines() (lines []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.events {
		message, _ := e.Get("message")
		lines = append(lines, message.Str())
	}
	return lines
}

// expect waits for half a second, and compares all that has been read.
func (b *bench) expect(want ...string) {
	b.t.Helper()
	b.wait(500 * time.Millisecond)
	got, same := b.lines(), 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("got %d events, want %d; after %d they go on with\n%.60q, and not\n%.60q", len(got), len(want), same, got[same:min(same+4, len(got))], want[same:min(same+4, len(want))])
	}
}

func (b *bench) change(edit func(positions map[string]string), events []event.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	positions := maps.Clone(b.history[len(b.history)-1].positions)
	edit(positions)
	b.events = append(b.events, events...)
	b.history = append(b.history, checkpoint{positions, len(b.events)})
}

func (b *bench) Send(batch pipeline.Batch) {
	if b.room != nil && len(batch.Events) > 0 {
		select {
		case <-b.room:
		case <-b.stopped:
		}
	}
	b.change(func(positions map[string]string) { positions[batch.Stream] = batch.Position }, append(batch.Events, batch.Failed...))
}

func (b *bench) ForgetPosition(stream string) {
	b.change(func(positions map[string]string) { delete(positions, stream) }, nil)
}

func (b *bench) Positions() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.history[len(b.history)-1].positions
}

func (b *bench) Failure(e event.Event, _ string, _ error) event.Event { return e }
func (*bench) OpenStream(string)                                      {}
func (*bench) CloseStream(string)                                     {}
func (*bench) CaughtUp(string, time.Time)                             {}
func (*bench) IsAhead(string) bool                                    { return false }

func (*bench) Logger() *slog.Logger { return slog.New(slog.DiscardHandler) }

func (b *bench) Count(name string, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.counts[name] += n
}

func (b *bench) counted() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.counts)
}

func (b *bench) Notice(key, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notices[key] = text
}

func (b *bench) notice(key string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notices[key]
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// open returns a writer's handle, which is closed when the test ends.
func (b *bench) open(path string, flags int) *os.File {
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	b.must(err)
	b.t.Cleanup(func() { file.Close() })
	return file
}

func (b *bench) append(path, text string) {
	file := b.open(path, os.O_APPEND)
	_, err := file.WriteString(text)
	b.must(err)
	b.must(file.Close())
}

func (b *bench) read(path string) string {
	data, err := os.ReadFile(path)
	b.must(err)
	return string(data)
}

func (b *bench) compress(path string) {
	b.append(path+".gz", gzipped(b.read(path)))
	b.must(os.Remove(path))
}

var compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)

func gzipped(text string) string {
	var packed bytes.Buffer
	compressor.Reset(&packed)
	_, _ = compressor.Write([]byte(text))
	compressor.Close()
	return packed.String()
}

func numbered(prefix string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%s %d %s", prefix, i, strings.Repeat("x", 60)))
	}
	return lines
}

func textOf(lines []string) string { return strings.Join(lines, "\n") + "\n" }
