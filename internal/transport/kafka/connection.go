// Package kafka holds what the Kafka source and sink share: connection settings,
// the producer, and the transaction that ties a sink's output to a source's position.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/format/codec"
	"weir/internal/transport/tlsconfig"
	"weir/pipeline/config"
)

const dialTimeout = 10 * time.Second

// Connection is how a source or sink reaches its cluster.
type Connection struct {
	Brokers        config.CommaList     `yaml:"brokers" required:"true" doc:"Brokers to find the cluster through, as host:port. An entry may list several, with commas."`
	ClientID       string               `yaml:"client_id" default:"weir" doc:"The name that brokers use in their logs and quotas."`
	TLS            *tlsconfig.Client    `yaml:"tls" doc:"Turns on TLS. Write tls: {} to trust the system's CAs."`
	SASL           *SASL                `yaml:"sasl" doc:"Turns on SASL authentication."`
	SchemaRegistry codec.RegistryConfig `yaml:"schema_registry" doc:"The registry that avro, protobuf and json_schema need."`
}

// Reader is the settings of a Kafka source, as a sink's checks see them.
type Reader interface {
	Cluster() *Connection
	Reads(topic string) bool
	ReadsAborted() bool
	ConsumerGroup() string
	// ListedTopics is empty for a source that has a pattern.
	ListedTopics() []string
	// ProbeAccess checks that the client may read the topics and commit for the group.
	ProbeAccess(ctx context.Context, client *kgo.Client) error
}

// Cluster returns c, for the structs that embed it.
func (c *Connection) Cluster() *Connection { return c }

// CheckConnection is for the Check of a struct that embeds c. formats maps that
// struct's settings to their values.
func (c *Connection) CheckConnection(check config.Checker, formats config.Map[codec.Format]) {
	if check.IsSet("brokers") && len(c.Brokers.Items()) == 0 {
		check.Errorf("brokers", "name at least one broker, such as localhost:9092")
	}
	for _, seed := range c.Brokers.Items() {
		host, port, err := net.SplitHostPort(seed)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
			check.Errorf("brokers", "%q is not host:port; write it like localhost:9092, with no scheme", seed)
		}
	}
	if c.SASL != nil && c.SASL.Mechanism == MSKIAM && c.TLS == nil {
		check.Errorf("sasl.mechanism", "MSK takes IAM logins only over TLS; add tls: {}")
	}
	for _, format := range formats {
		if format.Value.NeedsRegistry() && !check.IsSet("schema_registry.url") {
			check.Errorf(format.Key, "%s needs a schema registry; set schema_registry.url", format.Value)
		}
	}
}

// SameCluster reports whether the two name a broker in common.
func (c *Connection) SameCluster(other *Connection) bool {
	theirs := other.Brokers.Items()
	return slices.ContainsFunc(c.Brokers.Items(), func(seed string) bool { return slices.Contains(theirs, seed) })
}

// Options loads the files that the settings name, and contacts nothing.
func (c *Connection) Options(errorLog *ErrorLog) ([]kgo.Opt, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers.Items()...), kgo.ClientID(c.ClientID), kgo.WithLogger(errorLog),
		kgo.DialTimeout(dialTimeout), kgo.MetadataMinAge(250 * time.Millisecond), kgo.DisableClientMetrics(),
	}
	if c.TLS != nil {
		dialer, err := c.TLS.Build()
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		options = append(options, kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			return dialer.DialContext(ctx, network, address)
		}))
	}
	if c.SASL != nil {
		options = append(options, kgo.SASL(c.SASL.mechanism()))
	}
	return options, nil
}

// ProbeWith checks the brokers, the credentials and the registry, and then runs more.
func (c *Connection) ProbeWith(ctx context.Context, more func(*kgo.Client) error) error {
	return c.WithClient(ctx, func(client *kgo.Client) error {
		registry, err := codec.NewRegistry(c.SchemaRegistry)
		if err != nil {
			return err
		}
		defer registry.Close()
		return errors.Join(more(client), registry.Check(ctx))
	})
}

// WithClient calls use with a client that has reached the brokers.
func (c *Connection) WithClient(ctx context.Context, use func(*kgo.Client) error) error {
	var errorLog ErrorLog
	options, err := c.Options(&errorLog)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Ping(ctx); err != nil {
		return errorLog.Explain(fmt.Errorf("reaching the brokers: %w", err))
	}
	return use(client)
}
