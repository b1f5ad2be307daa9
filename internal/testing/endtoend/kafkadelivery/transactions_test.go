package kafkadelivery

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/app/catalog"
	"weir/internal/testing/fakekafka"
	"weir/internal/testing/settingstest"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

// expand writes out the shorthands of these tests' files.
func expand(address, yaml string) string {
	kafka := fmt.Sprintf("type: kafka, brokers: '%s'", address)
	return strings.NewReplacer("READ", kafka+", topics: in, group: g, session_timeout: 4s", "ONCE", kafka+", delivery: exactly_once", "KAFKA", kafka).Replace(yaml)
}

func start(t *testing.T, c *fakekafka.Cluster, yaml string) *pipelinetest.Run {
	t.Helper()
	return pipelinetest.Start(t, expand(c.Address, yaml), catalog.Standard...)
}

func wantValues(t *testing.T, c *fakekafka.Cluster, topic string, want ...string) {
	t.Helper()
	if got := c.Values(topic); !slices.Equal(got, want) {
		t.Errorf("%s holds %q; want %q", topic, got, want)
	}
}

func sinkMetric(run *pipelinetest.Run, name string) (value float64) {
	for _, metric := range run.Status().Node("out").Metrics {
		if metric.Name == "weir_kafka_sink_"+name {
			value += metric.Value
		}
	}
	return value
}

func TestValidateSaysWhyExactlyOnceCannotHold(t *testing.T) {
	const windows = "sources: {in: {READ}}\nprocessors: {a: {type: reduce, inputs: [in], interval: 7s}, b: {type: reduce, inputs: [in], interval: %s}}\nsinks: {out: {ONCE, inputs: [a, b], topic: out, %s}}"
	parse := func(yaml string) (*pipeline.Graph, error) {
		return pipelinetest.Parse(expand("b:1", yaml), catalog.Standard...)
	}
	settingstest.WantErrors(t, parse, settingstest.Errors{
		"sources: {in: {type: stdin}}\nsinks: {out: {ONCE, inputs: [in], topic: out}}":                                            "has no position to commit",
		"sources: {in: {type: http, ack: received}}\nsinks: {out: {ONCE, inputs: [in], topic: out}}":                              "ack: durable",
		"sources: {in: {READ}, web: {type: http}}\nsinks: {out: {ONCE, inputs: [in, web], topic: out}}":                           "a transaction follows one position",
		"sources: {in: {READ, isolation: read_uncommitted}}\nsinks: {out: {ONCE, inputs: [in], topic: out}}":                      "reads aborted transactions",
		"sources: {in: {type: kafka, brokers: 'other:1', topics: in, group: g}}\nsinks: {out: {ONCE, inputs: [in], topic: out}}":  "cannot span two clusters",
		"sources: {in: {READ}}\nsinks: {a: {ONCE, inputs: [in], topic: a}, b: {ONCE, inputs: [in], topic: b, compression: zstd}}": "need the same compression",
		"sources: {in: {READ}}\nsinks: {out: {KAFKA, inputs: [in], topic: in}}":                                                   "go round for ever",
		fmt.Sprintf(windows, "10s", ""):                           "only every 1m10s",
		fmt.Sprintf(windows, "14s", "transaction: {events: 5}"):   "ends when the windows do",
		fmt.Sprintf(windows, "14s", "transaction: {timeout: 9s}"): "would time out",
	})
}

func TestCommitByCount(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	c.ProduceValues("in", 0, "a", "b", "c", "d", "e")
	run := start(t, c, "sources: {in: {READ}}\nsinks: {out: {ONCE, inputs: [in], topic: out, encoding: text, transaction: {events: 2, interval: 60s}}}")
	pipelinetest.Eventually(t, "the last record to be written", func() bool { return run.Status().Node("out").Out == 5 })
	c.AwaitCommitted("g", "in", 0, 4)
	wantValues(t, c, "out", "a", "b", "c", "d")
	for name, want := range map[string]float64{
		"retries_total": 0, "messages_total": 4, "transactions_total": 2, "transaction_average_messages": 2, "transaction_max_bytes": 2, "last_transaction_partitions": 1,
		"last_transaction_partition_messages": 2, "last_transaction_partition_latest_offset": 4, "partition_messages_total": 4, "topic_messages_total": 4,
	} {
		if got := sinkMetric(run, name); got != want {
			t.Errorf("%s is %v; want %v", name, got, want)
		}
	}
	run.Finish()
	wantValues(t, c, "out", "a", "b", "c", "d", "e")
}

func TestOffsetsAreCommittedWhenNothingIsWritten(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	run := start(t, c, `
sources: {in: {READ}}
processors: {few: {type: filter, inputs: [in], condition: 'message == "keep"'}}
sinks: {out: {ONCE, inputs: [few], topic: out, encoding: text, transaction: {interval: 10ms}}}`)
	for i, value := range []string{"drop", "keep", "drop", strings.Repeat("x", 10), "keep"} {
		c.ProduceValues("in", 0, value)
		c.AwaitCommitted("g", "in", 0, int64(i+1))
	}
	run.Finish()
	if wantValues(t, c, "out", "keep", "keep"); strings.Contains(run.Log(), "restarting") {
		t.Error("a transaction was aborted")
	}
}

func TestFailedTransactionIsRepeatedWhole(t *testing.T) {
	for _, fault := range []kfake.Fault{
		{Keys: []kmsg.Key{kmsg.Produce}, Topic: "sums", Err: kerr.TopicAuthorizationFailed},
		{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.UnknownMemberID},
		{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.InvalidTxnState},
	} {
		t.Run(fault.Keys[0].Name(), func(t *testing.T) {
			t.Parallel()
			c := fakekafka.Start(t, kfake.SeedTopics(1, "in", "sums"))
			c.ProduceValues("in", 0, "a", "b", "c")
			c.Fault(fault)
			run := start(t, c, `
sources: {in: {READ}}
processors: {all: {type: reduce, inputs: [in], interval: 1s, merge: {message: array}}}
sinks: {out: {ONCE, inputs: [in], topic: out, encoding: text}, sums: {ONCE, inputs: [all], topic: sums, encoding: text}}`)
			c.AwaitCommitted("g", "in", 0, 3)
			pipelinetest.Eventually(t, "the commit to be counted", func() bool { return sinkMetric(run, "messages_total") == 3 })
			run.Finish()
			wantValues(t, c, "out", "a", "b", "c")
			if wantValues(t, c, "sums", `["a","b","c"]`); !strings.Contains(run.Log(), "restarting") {
				t.Error("no transaction failed")
			}
		})
	}
}

func TestLostPartitionsAbortTheTransaction(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	c.ProduceValues("in", 0, "a", "b")
	run := start(t, c, "sources: {in: {READ}}\nsinks: {out: {ONCE, inputs: [in], topic: out, encoding: text, transaction: {interval: 60s}}}")
	pipelinetest.Eventually(t, "the first attempt", func() bool { return run.Status().Node("out").Out == 2 })
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.UnknownMemberID})
	pipelinetest.Eventually(t, "the second attempt", func() bool { return run.Status().Node("out").Out == 4 })
	run.Finish()
	wantValues(t, c, "out", "a", "b")
}

func TestDeadLetterTopicKeepsTheOriginalBytes(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	big := `{"pad": "` + strings.Repeat("x", 3000) + `"}`
	c.Produce(
		&kgo.Record{Topic: "in", Value: []byte(`{"a":1}`)},
		&kgo.Record{Topic: "in", Key: []byte("k"), Value: []byte("{oops\xff"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		&kgo.Record{Topic: "in", Value: []byte(big)},
	)
	run := start(t, c, `
sources: {in: {READ, decoding: json}}
sinks:
  out: {ONCE, inputs: [in], topic: out, create_topics: {config: {max.message.bytes: 2000}}}
  dead: {ONCE, inputs: [in.errors, out.errors], topic: dead}`)
	c.AwaitCommitted("g", "in", 0, 3)
	run.Finish()
	wantValues(t, c, "out", `{"a":1}`)
	wantValues(t, c, "dead", "{oops\xff", big)
	for i, want := range []string{
		"k h=v topic=in partition=0 offset=1 connector.name=in task.id=0 stage=VALUE_CONVERTER class.name=kafka exception.class.name=undecodable_value exception.message=cannot read",
		" topic=in partition=0 offset=2 connector.name=out task.id=0 stage=TASK_PUT class.name=kafka exception.class.name=too_large exception.message=topic out: MESSAGE_TOO_LARGE",
	} {
		record := c.Records("dead")[i]
		got := string(record.Key)
		for _, header := range record.Headers {
			got += fmt.Sprintf(" %s=%s", strings.TrimPrefix(header.Key, "__connect.errors."), header.Value)
		}
		if !strings.HasPrefix(got, want) || !record.Timestamp.Equal(c.Records("in")[i+1].Timestamp) {
			t.Errorf("got  %s at %v\nwant %s", got, record.Timestamp, want)
		}
	}
}

func TestDeadLettersNameTheConnectorWhoseGroupReadThem(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	c.ProduceValues("in", 0, "{oops", `{"a":1}`)
	run := start(t, c, `
sources: {in: {KAFKA, topics: in, group: connect-orders, decoding: json}}
sinks:
  out: {KAFKA, inputs: [in], topic: '{{ missing }}'}
  dead: {KAFKA, inputs: [in.errors, out.errors], topic: dead}`)
	c.AwaitCommitted("connect-orders", "in", 0, 2)
	run.Finish()
	var names []string
	for _, record := range c.Records("dead") {
		for _, header := range record.Headers {
			if header.Key == "__connect.errors.connector.name" {
				names = append(names, string(header.Value))
			}
		}
	}
	if !slices.Equal(names, []string{"orders", "orders"}) {
		t.Errorf("the connectors are %q", names)
	}
}

func TestTemplateCannotWriteToItsOwnInput(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	c.ProduceValues("in", 0, "a")
	run := start(t, c, "sources: {in: {READ}}\nsinks: {out: {KAFKA, inputs: [in], topic: '{{ meta.topic }}'}}")
	c.AwaitCommitted("g", "in", 0, 1)
	run.Finish()
	if wantValues(t, c, "in", "a"); run.Status().Node("out").Failed["topic_loop"] != 1 {
		t.Errorf("failed: %v", run.Status().Node("out").Failed)
	}
}

func TestWindowHoldsItsOffsets(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	c.ProduceValues("in", 0, "a", "b", "c", "d", "e")
	const yaml = `
sources: {in: {KAFKA, topics: in, group: g, session_timeout: 1s, commit_interval: 10ms}}
processors: {all: {type: reduce, inputs: [in], interval: 24h, merge: {message: array}}}
sinks: {out: {KAFKA, inputs: [all], topic: out, encoding: text}}`
	crashed := start(t, c, yaml)
	pipelinetest.Eventually(t, "the window to fill", func() bool { return crashed.Status().Node("all").In == 5 })
	crashed.Abort()
	if err := crashed.Wait(); err == nil || c.Committed("g", "in", 0) > 0 {
		t.Fatalf("the abort gave %v at offset %d", err, c.Committed("g", "in", 0))
	}
	run := start(t, c, yaml)
	pipelinetest.Eventually(t, "the window to fill again", func() bool { return run.Status().Node("all").In == 5 })
	run.Finish()
	wantValues(t, c, "out", `["a","b","c","d","e"]`)
}

const fromJournal = "sources: {in: {type: test_source, journaled: true}}\nsinks: {out: {ONCE, inputs: [in], topic: out, encoding: text, transaction: {interval: 10ms}}}"

func appendLine(t *testing.T, run *pipelinetest.Run, source, line string) {
	t.Helper()
	if err := run.Source(source).Env.Journal().Append(event.AppendFrame(nil, event.TextFrame, line), 1); err != nil {
		t.Fatal(err)
	}
}

// A copy of data_dir from before the commit is what a crash just after the commit leaves.
func TestCheckpointTopicOutranksTheLocalCheckpoint(t *testing.T) {
	t.Parallel()
	c, live, crashed := fakekafka.Start(t), filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "data")
	var writing, copied atomic.Bool
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1, When: func(kmsg.Request) bool {
		writing.Store(true)
		return !copied.Load()
	}})
	first := start(t, c, "data_dir: "+live+"\n"+fromJournal)
	appendLine(t, first, "in", "once")
	pipelinetest.Eventually(t, "the write", writing.Load)
	if err := os.CopyFS(crashed, os.DirFS(live)); err != nil {
		t.Fatal(err)
	}
	copied.Store(true)
	first.Finish()

	second := start(t, c, "data_dir: "+crashed+"\n"+fromJournal)
	appendLine(t, second, "in", "later")
	second.Finish()
	wantValues(t, c, "out", "once", "later")
	if policy := c.TopicInfo("weir-checkpoints").Configs["cleanup.policy"]; policy == nil || *policy != "compact" {
		t.Errorf("the checkpoint topic's policy is %v", policy)
	}
}

func TestCheckpointTopicMustNotExpire(t *testing.T) {
	t.Parallel()
	run := start(t, fakekafka.Start(t, kfake.SeedTopics(1, "weir-checkpoints")), fromJournal)
	if err := run.Wait(); err == nil || !strings.Contains(err.Error(), "set its cleanup.policy to compact") {
		t.Errorf("got %v", err)
	}
}

func TestMergedEventIsDeadLetteredWhole(t *testing.T) {
	t.Parallel()
	c := fakekafka.Start(t, kfake.SeedTopics(1, "in"))
	a, b := strings.Repeat("a", 600), strings.Repeat("b", 600)
	c.ProduceValues("in", 0, a, b)
	run := start(t, c, `
sources: {in: {READ}}
processors: {all: {type: reduce, inputs: [in], interval: 24h, merge: {message: array}}}
sinks:
  out: {KAFKA, inputs: [all], topic: out, max_record_size: 1KiB}
  dead: {KAFKA, inputs: [out.errors], topic: dead, encoding: text}`)
	pipelinetest.Eventually(t, "the window to fill", func() bool { return run.Status().Node("all").In == 2 })
	run.Finish()
	wantValues(t, c, "dead", fmt.Sprintf(`[%q,%q]`, a, b))
}

func TestLeadersMoveBetweenBrokers(t *testing.T) {
	const partitions, rounds = 8, 5
	for _, sink := range []string{"KAFKA", "ONCE, transaction: {interval: 10ms}"} {
		t.Run(strings.Split(sink, ",")[0], func(t *testing.T) {
			t.Parallel()
			c := fakekafka.Start(t, kfake.NumBrokers(4), kfake.SeedTopics(partitions, "in", "out"))
			run := start(t, c, "sources: {in: {READ}}\nsinks: {out: {"+sink+", inputs: [in], topic: out, partition_key: meta.partition}}")
			for round := range rounds {
				var records []*kgo.Record
				for partition := range int32(partitions) {
					records = append(records, &kgo.Record{Topic: "in", Partition: partition, Key: fmt.Append(nil, partition), Value: fmt.Appendf(nil, `{"round":%d}`, round)})
				}
				c.Produce(records...)
				// Only the output's: kfake tells a consumer that a new leader has lost the log.
				for partition := range int32(partitions) {
					if err := c.MoveTopicPartition("out", partition, (partition+int32(round))%4); err != nil {
						t.Fatal(err)
					}
				}
				pipelinetest.Eventually(t, "the round", func() bool { return sinkMetric(run, "messages_total") >= float64((round+1)*partitions) })
			}
			run.Finish()
			next, records := map[string]int{}, c.Records("out")
			for _, record := range records {
				if key := string(record.Key); string(record.Value) == fmt.Sprintf(`{"round":%d}`, next[key]) {
					next[key]++
				} else {
					t.Errorf("key %s has %s where round %d is due", key, record.Value, next[key])
				}
			}
			if len(records) != partitions*rounds {
				t.Errorf("%d records", len(records))
			}
		})
	}
}
