package intake_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/tlstest"
	"weir/internal/transport/intake"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

// lineSource is a protocol over TCP that responds to each line with "ok" or a reason.
type lineSource struct {
	intake.Config `yaml:",inline"`
	Prefix        string `yaml:"prefix"`
}

var lineType = pipeline.Type{Name: "lines", New: func() pipeline.Config { return &lineSource{} }}

func (c *lineSource) NewSource(env pipeline.Env) (pipeline.Source, error) { return c.Listen(env, c) }

func (*lineSource) Refuse(conn *intake.Conn, r *intake.Refusal) { fmt.Fprintln(conn, r.Reason) }

func (*lineSource) Serve(conn *intake.Conn) {
	for reader := bufio.NewReader(conn); ; {
		line, err := reader.ReadSlice('\n')
		if err != nil {
			return
		}
		response, refused := "ok", commitLine(conn, bytes.TrimSpace(line))
		if refused != nil {
			conn.CountRefusal(refused)
			response = refused.Reason
		}
		if conn.Respond([]byte(response+"\n")) != nil || refused != nil && refused.Disconnect {
			return
		}
	}
}

func commitLine(conn *intake.Conn, line []byte) *intake.Refusal {
	latest, request, refused := intake.Begin[*lineSource](conn)
	defer request.Release()
	if refused != nil {
		return refused
	}
	text := latest.Prefix + string(line)
	out := request.Take(event.FrameHeaderSize + len(text))
	if out == nil {
		return intake.OverBudget
	}
	return request.Commit(out, event.AppendFrame(out.Data, event.TextFrame, text), 1)
}

type lineClient struct {
	t    *testing.T
	conn net.Conn
}

func (h *harness) dial() lineClient {
	conn, err := net.Dial("tcp", h.address)
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return lineClient{h.t, conn}
}

func (c lineClient) send(text, want string) {
	c.t.Helper()
	fmt.Fprint(c.conn, text)
	if got, err := bufio.NewReader(c.conn).ReadString('\n'); got != want+"\n" {
		c.t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
	}
}

func (c lineClient) expectClosed() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.conn); err != nil || len(rest) > 0 {
		c.t.Errorf("got %q and %v, want the end of the stream", rest, err)
	}
}

func TestStreamConnectionFollowsReloads(t *testing.T) {
	h := start(t, "type: lines")
	client := h.dial()
	client.send("a\n", "ok")
	h.expectDelivered("a")
	for _, ack := range []intake.Ack{intake.Durable, intake.Received, intake.Delivered, intake.Durable} {
		h.reload(fmt.Sprintf("type: lines, ack: %s, prefix: %[1]s-", ack))
		client.send("b\n", "ok")
		h.expectDelivered(string(ack) + "-b")
	}
	h.Stop()
	client.expectClosed()
	h.Finish()
}

func TestANewStreamTakesAnIdleOnesPlace(t *testing.T) {
	h := start(t, "type: lines, max_connections: 1")
	first := h.dial()
	first.send("a\n", "ok")
	second := h.dial()
	second.send("b\n", "ok")
	first.expectClosed()
	h.expectDelivered("a", "b")
}

func TestStreamMustReconnectWhenTLSChanges(t *testing.T) {
	ca := tlstest.NewCA(t)
	h := start(t, "type: lines")
	plain := h.dial()
	plain.send("a\n", "ok")
	h.expectDelivered("a")
	pair := ca.Issue()
	h.reload(fmt.Sprintf("type: lines, tls: {cert_file: %q, key_file: %q}", pair.CertFile, pair.KeyFile))
	plain.send("b\n", "tls_changed")
	plain.expectClosed()

	dialer, err := ca.Client().Build()
	if err != nil {
		t.Fatal(err)
	}
	secure, settings := h.dial(), dialer.Config()
	settings.ServerName = "127.0.0.1"
	secure.conn = tls.Client(secure.conn, settings)
	secure.send("c\n", "ok")
	h.expectDelivered("c")
}

func TestStreamRemedyNamesNoAuthSetting(t *testing.T) {
	_, err := pipelinetest.Parse(strings.Replace(file("type: lines"), "127.0.0.1", "", 1), lineType)
	if err == nil || !strings.Contains(err.Error(), "set tls.client_ca_file, or allow_unauthenticated") {
		t.Errorf("got %v", err)
	}
}
