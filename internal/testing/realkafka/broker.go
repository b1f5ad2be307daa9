package realkafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/weirtest"
)

// BrokerConfig is what sets a private broker apart from the shared one.
type BrokerConfig struct {
	// Listeners maps the names of extra listeners to their security protocols: {"SECURE": "SASL_SSL"}.
	Listeners map[string]string
	// Properties override those in broker.properties.
	Properties map[string]string
	// FormatArgs go to `kafka-storage format`: "--add-scram", "SCRAM-SHA-256=[name=a,password=b]".
	FormatArgs []string
	// JavaFlags go to the JVM, and may not have spaces.
	JavaFlags []string
}

// Broker is a broker of one test's own. It keeps its ports and data across restarts.
type Broker struct {
	// Address is its plain-text listener.
	Address string
	// Listeners holds the address of each extra listener, by name.
	Listeners map[string]string

	t          testing.TB
	dir        string
	formatArgs []string
	javaFlags  []string
	jvm        *jvm
	controller *Broker // nil if the broker is a controller itself
}

// StartBroker starts a broker on free ports, and ends it with the test.
func StartBroker(t testing.TB, cfg BrokerConfig) *Broker {
	t.Helper()
	controller := weirtest.FreeAddress(t)
	b := newBroker(t, cfg, controller, map[string]string{"controller.quorum.voters": "1@" + controller})
	b.Start()
	return b
}

// StartBrokerToCrash starts a lone broker whose controller is another process. One that is its
// own controller comes back from a crash still leading, and is fenced while it finishes
// transactions. From 4.3 on, Kafka then drops their markers, whatever the client does.
func StartBrokerToCrash(t testing.TB) *Broker {
	t.Helper()
	address := weirtest.FreeAddress(t)
	voters := "2@" + address
	logFencing := BrokerConfig{JavaFlags: []string{"-Dorg.slf4j.simpleLogger.log.org.apache.kafka.controller.ReplicationControlManager=info"}}
	controller := newBroker(t, logFencing, address, map[string]string{
		"controller.quorum.voters": voters, "process.roles": "controller", "node.id": "2", "listeners": "CONTROLLER://" + address,
	})
	controller.launch()
	b := newBroker(t, BrokerConfig{}, "", map[string]string{"controller.quorum.voters": voters, "process.roles": "broker"})
	b.controller = controller
	b.Start()
	return b
}

// StartCluster starts three brokers, each also a controller, that keep three replicas of
// every topic. Any one of them may be down.
func StartCluster(t testing.TB) (brokers []*Broker) {
	t.Helper()
	var controllers, voters []string
	for id := 1; id <= 3; id++ {
		address := weirtest.FreeAddress(t)
		controllers, voters = append(controllers, address), append(voters, fmt.Sprintf("%d@%s", id, address))
	}
	for i, controller := range controllers {
		b := newBroker(t, BrokerConfig{}, controller, map[string]string{
			"node.id": fmt.Sprint(i + 1), "controller.quorum.voters": strings.Join(voters, ","),
			"default.replication.factor": "3", "offsets.topic.replication.factor": "3", "transaction.state.log.replication.factor": "3",
			"min.insync.replicas": "2", "transaction.state.log.min.isr": "2",
		})
		b.launch() // none listens until they have a quorum
		brokers = append(brokers, b)
	}
	for _, b := range brokers {
		b.await(b.Address)
	}
	return brokers
}

func newBroker(t testing.TB, cfg BrokerConfig, controller string, quorum map[string]string) *Broker {
	t.Helper()
	b := &Broker{Address: weirtest.FreeAddress(t), Listeners: map[string]string{}, t: t, dir: t.TempDir(), formatArgs: cfg.FormatArgs, javaFlags: cfg.JavaFlags}
	listeners := []string{"PLAINTEXT://" + b.Address}
	if controller != "" {
		listeners = append(listeners, "CONTROLLER://"+controller)
	}
	protocols := []string{"PLAINTEXT:PLAINTEXT", "CONTROLLER:PLAINTEXT"}
	for name, protocol := range cfg.Listeners {
		b.Listeners[name] = weirtest.FreeAddress(t)
		listeners = append(listeners, name+"://"+b.Listeners[name])
		protocols = append(protocols, name+":"+protocol)
	}
	common, err := os.ReadFile(sourceFile(t, "broker.properties"))
	if err != nil {
		t.Fatal(err)
	}
	writeProperties(t, filepath.Join(b.dir, "server.properties"), string(common), map[string]string{
		"listeners":                      strings.Join(listeners, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
		"log.dirs":                       filepath.Join(b.dir, "data"),
		// After a crash, the broker is let back in only once its old session has lapsed.
		"broker.session.timeout.ms":    "4000",
		"broker.heartbeat.interval.ms": "500",
	}, quorum, cfg.Properties)
	return b
}

func (b *Broker) launch() {
	b.t.Helper()
	b.jvm = startJVM(b.t, b.dir, b.javaFlags, append([]string{"broker", b.dir}, b.formatArgs...)...)
}

// Start runs a stopped broker again, and waits until it accepts connections.
func (b *Broker) Start() {
	b.t.Helper()
	b.launch()
	b.await(b.Address)
	for _, address := range b.Listeners {
		b.await(address)
	}
}

func (b *Broker) await(address string) {
	b.t.Helper()
	deadline := time.After(waitTimeout)
	for dial(b.t.Context(), address) != nil {
		select {
		case <-b.jvm.exited:
			b.t.Fatal("the broker ended while starting")
		case <-deadline:
			b.t.Fatalf("the broker does not listen on %s after %s", address, waitTimeout)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Stop shuts the broker down cleanly.
func (b *Broker) Stop() { b.jvm.end(syscall.SIGTERM) }

// Kill ends the broker as a crash would, and waits for a controller of its own to notice.
func (b *Broker) Kill() {
	b.t.Helper()
	if b.controller == nil {
		b.jvm.end(os.Kill)
		return
	}
	fencings := func() int { return strings.Count(b.controller.jvm.log(), "because its session has timed out") }
	before := fencings()
	b.jvm.end(os.Kill)
	for deadline := time.Now().Add(waitTimeout); fencings() == before; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("the controller has not fenced the broker after %s", waitTimeout)
		}
	}
}

// Restart is Stop, then Start.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Stop()
	b.Start()
}
