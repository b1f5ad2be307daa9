// Package kafka is the source that reads Kafka topics as a member of a consumer group.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/format/charset"
	"weir/internal/format/codec"
	"weir/internal/format/framing"
	"weir/internal/transport/kafka"
	"weir/pipeline"
	"weir/pipeline/config"
)

// Type is the `kafka` source.
var Type = pipeline.Type{
	Name: "kafka",
	Summary: "Reads topics as a member of a consumer group, and commits an offset only once everything before it is delivered. " +
		"Run more instances to share the partitions. The topic, partition, offset, timestamp, key and headers are under `meta`.",
	New: func() pipeline.Config { return &Config{} },
}

// Config is the source's settings.
type Config struct {
	kafka.Connection `yaml:",inline"`
	Topics           config.CommaList `yaml:"topics" doc:"The topics to read, as a list or with commas between them. The source waits for one that is missing."`
	TopicPattern     TopicPattern     `yaml:"topic_pattern" doc:"In place of topics: a regular expression that a topic's whole name must match. New topics are found within 30 seconds."`
	Group            string           `yaml:"group" required:"true" doc:"The consumer group, which holds the position. To take over from a Kafka Connect sink, use connect-NAME."`
	Start            Start            `yaml:"start" default:"earliest" doc:"Where to begin a partition in which the group has no position: earliest, latest, or a time such as 2026-01-31T09:00:00Z."`
	Isolation        Isolation        `yaml:"isolation" default:"read_committed" enum:"read_committed,read_uncommitted" doc:"With read_uncommitted, the records of open and aborted transactions are read too."`

	Decoding    codec.Format       `yaml:"decoding" default:"auto" doc:"How values are read. With auto, a JSON object is one and anything else is text."`
	KeyDecoding codec.Format       `yaml:"key_decoding" default:"text" doc:"How keys are read."`
	Charset     charset.Charset    `yaml:"charset" default:"utf-8" doc:"The encoding of values that are read as auto, text or json, such as windows-1252. Those that are not valid in it are counted as invalid_text. A Kafka sink writes an unchanged value as it was read, and a changed one in UTF-8."`
	Multiline   *framing.Multiline `yaml:"multiline" doc:"Joins the records of a partition that belong together, such as the lines of a stack trace."`

	CommitInterval  time.Duration `yaml:"commit_interval" default:"500ms" min:"10ms" doc:"The shortest time between two commits. If a killed instance's partitions move, what it delivered since the last one is repeated. Not used with an exactly_once sink."`
	SessionTimeout  time.Duration `yaml:"session_timeout" default:"15s" min:"500ms" max:"30m" doc:"How long the group waits for an instance that has died before sharing out its partitions. An instance that restarts with its data_dir before then keeps them."`
	HandoverTimeout time.Duration `yaml:"handover_timeout" default:"10s" min:"10ms" max:"5m" doc:"How long a partition that is moving to another instance waits for its events to be delivered. The new owner repeats what is left."`
	MaxBatchSize    config.Size   `yaml:"max_batch_size" default:"64MiB" min:"1KiB" max:"1GiB" doc:"The most that one of a producer's record batches may decompress to. A larger one stops the pipeline, and is not skipped."`
}

// Isolation is the `isolation` setting.
type Isolation string

const readUncommitted Isolation = "read_uncommitted"

// TopicPattern matches whole names, as Kafka's own patterns do.
type TopicPattern struct{ whole *regexp.Regexp }

// UnmarshalText lets a TopicPattern be a setting.
func (p *TopicPattern) UnmarshalText(text []byte) (err error) {
	if _, err = regexp.Compile(string(text)); err == nil {
		p.whole, err = regexp.Compile("^(?:" + string(text) + ")$")
	}
	return err
}

// Start is the `start` setting. The zero Start is the earliest offset.
type Start struct {
	latest bool
	time   time.Time
}

// UnmarshalText lets a Start be a setting.
func (s *Start) UnmarshalText(text []byte) (err error) {
	switch word := strings.ToUpper(string(text)); word {
	case "EARLIEST", "LATEST":
		*s = Start{latest: word == "LATEST"}
	default:
		if s.time, err = time.Parse(time.RFC3339, strings.Replace(word, " ", "T", 1)); err != nil {
			return fmt.Errorf("%q is not earliest, latest, or a time with its zone such as 2026-01-31T09:00:00Z", text)
		}
	}
	return nil
}

// Traits implements pipeline.Config.
func (*Config) Traits() pipeline.Traits {
	return pipeline.Traits{Reads: pipeline.FromRecords, Replayable: true}
}

// Check implements config.Checkable.
func (c *Config) Check(check config.Checker) {
	c.CheckConnection(check, config.Map[codec.Format]{{Key: "decoding", Value: c.Decoding}, {Key: "key_decoding", Value: c.KeyDecoding}})
	if check.IsSet("topics") == check.IsSet("topic_pattern") {
		check.Errorf("", "set either topics or topic_pattern")
	} else if check.IsSet("topics") && len(c.topics()) == 0 {
		check.Errorf("topics", "name at least one topic")
	}
	for _, topic := range c.topics() {
		if err := kafka.CheckTopicName(topic); err != nil {
			check.Errorf("topics", "%v, or set topic_pattern instead", err)
		}
	}
	if !c.Charset.IsUTF8() && c.Decoding != "" && !c.Decoding.IsText() {
		check.Errorf("charset", "%s is not plain text; remove this, or set decoding to auto, text or json", c.Decoding)
	} else if c.Charset.UnitSize() > 1 && c.Multiline != nil {
		check.Errorf("multiline", "records in %s cannot be joined here; use the multiline processor", c.Charset)
	}
	if c.Multiline != nil && c.Decoding != "" && c.Decoding != codec.Auto && c.Decoding != codec.Text {
		check.Errorf("multiline", "only text can be joined; remove this, or set decoding to auto or text")
	}
}

// CheckGraph implements pipeline.GraphChecker. An aborted transaction's records are read again,
// so their windows must be given up with it, which would lose another source's events.
func (*Config) CheckGraph(self *pipeline.Node, check config.Checker) {
	downstream := self.Downstream()
	sink := slices.IndexFunc(downstream, func(n *pipeline.Node) bool { return n.Traits.Transactional })
	if sink < 0 {
		return
	}
	for _, node := range downstream {
		for _, other := range node.Upstream() {
			if node.Traits.Window > 0 && other.Role == pipeline.RoleSource && other != self {
				check.Errorf("", "the windows of %q would count records twice after a crash, since %q also feeds them, and this source follows the transactions of %q; "+
					"feed them from a second kafka source, with a group of its own", node.Name, other.Name, downstream[sink].Name)
				return
			}
		}
	}
}

func (c *Config) topics() []string { return c.Topics.Items() }

// Reads implements kafka.Reader.
func (c *Config) Reads(topic string) bool {
	if c.TopicPattern.whole != nil {
		return c.TopicPattern.whole.MatchString(topic)
	}
	return slices.Contains(c.topics(), topic)
}

// ReadsAborted implements kafka.Reader.
func (c *Config) ReadsAborted() bool { return c.Isolation == readUncommitted }

// ConsumerGroup implements kafka.Reader.
func (c *Config) ConsumerGroup() string { return c.Group }

// Framing implements framing.Source, so that a sample file is read as the topic would be.
func (c *Config) Framing() *framing.Settings {
	settings := framing.Defaults()
	settings.Charset = c.Charset
	switch settings.Multiline = c.Multiline; c.Decoding {
	case codec.Auto:
	case codec.Text, codec.Bytes:
		settings.Decoding = framing.Text
	default:
		settings.Decoding = framing.JSON
	}
	return settings
}

// ListedTopics implements kafka.Reader.
func (c *Config) ListedTopics() []string { return c.topics() }

// Probe implements pipeline.Prober. It does not join the group.
func (c *Config) Probe(ctx context.Context) error {
	return c.ProbeWith(ctx, func(client *kgo.Client) error { return c.ProbeAccess(ctx, client) })
}

// ProbeAccess implements kafka.Reader.
func (c *Config) ProbeAccess(ctx context.Context, client *kgo.Client) (problems error) {
	topics := c.topics()
	if c.TopicPattern.whole != nil {
		listed, err := kadm.NewClient(client).ListTopics(ctx)
		if err != nil {
			return fmt.Errorf("listing the topics: %w", err)
		}
		topics = slices.DeleteFunc(listed.Names(), func(topic string) bool { return !c.Reads(topic) })
	}
	for _, topic := range topics {
		problems = errors.Join(problems, kafka.FindTopic(ctx, client, topic, kafka.Read))
	}
	return errors.Join(problems, kafka.CheckGroup(ctx, client, c.Group))
}
