//go:build integration

package kafkadelivery

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/testing/realkafka"
)

func (w watched) peakMiB() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.Cmd.Process.Pid))
	if err != nil {
		w.t.Fatal(err)
	}
	kib, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))
	return kib >> 10
}

func TestCompressedBacklogStaysInsideTheBudget(t *testing.T) {
	const (
		budgetMiB                = 256 // the default
		baseMiB                  = 72  // as docs/concepts/delivery.md states
		partitions               = 30
		noise, records, lineSize = 3000, 120_000, 8 << 10 // nearly a gigabyte
	)
	address := realkafka.Shared(t)
	input := realkafka.Topic(t, address, "compressed", partitions)
	producer := realkafka.Client(t, address, kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing())
	line := bytes.Repeat([]byte("INFO all is well "), lineSize)[:lineSize]
	for i := range noise + records {
		record := &kgo.Record{Topic: input, Partition: int32(i % partitions), Value: line}
		if i < noise { // each partition starts with records that teach the source to expect no expansion
			record.Value = make([]byte, lineSize)
			_, _ = rand.Read(record.Value) // it never fails
		}
		producer.Produce(t.Context(), record, func(_ *kgo.Record, err error) {
			if err != nil {
				t.Error(err)
			}
		})
		if (i+1)%noise == 0 {
			if err := producer.Flush(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(20 * time.Millisecond)
	}))
	defer slow.Close()
	running := runWatched(t, fmt.Sprintf(`
memory_budget: %dMiB
sources: {in: {type: kafka, brokers: '%s', topics: %s, group: %s, decoding: text}}
processors: {few: {type: filter, inputs: [in], condition: 'meta.offset %% 20 == 0'}}
sinks: {out: {type: http, inputs: [few], url: '%s'}}`, budgetMiB, address, input, realkafka.Name("compressed"), slow.URL))
	await(t, "the backlog to be read", func() bool { return running.node("in").In >= noise+records })
	peak, read := running.peakMiB(), running.node("in").In
	running.Stop()
	if t.Logf("peak resident memory: %d MiB", peak); peak > budgetMiB*5/4+baseMiB || read != noise+records {
		t.Errorf("read %d of %d records in %d MiB, with a budget of %d", read, noise+records, peak, budgetMiB)
	}
}
