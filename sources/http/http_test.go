package http

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"weir/internal/testing/tlstest"
	"weir/internal/transport/intake"
	"weir/internal/transport/tlsconfig"
	"weir/pipeline/pipelinetest"
	"weir/processors/reduce"
)

// bed is a running source with a test sink behind it.
type bed struct {
	*pipelinetest.Run
	t       testing.TB
	address string
	url     string
	client  *http.Client
}

func file(settings string) string {
	return "sources: {in: {type: http, address: '127.0.0.1:0', " + settings + "}}\nsinks: {out: {type: test_sink, inputs: [in]}}\n"
}

func start(t testing.TB, yaml string) *bed {
	t.Helper()
	b := &bed{Run: pipelinetest.Start(t, yaml, Type), t: t, client: &http.Client{Transport: &http.Transport{}}}
	b.address = regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(b.Log())[1]
	b.url = "http://" + b.address
	t.Cleanup(b.client.CloseIdleConnections)
	return b
}

// send returns the status and the body, or the error. headers are names and values.
func (b *bed) send(method, path string, body io.Reader, headers ...string) string {
	request, err := http.NewRequest(method, b.url+path, body)
	if err != nil {
		return err.Error()
	}
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	response, err := b.client.Do(request)
	if err != nil {
		return err.Error()
	}
	return b.describe(response)
}

func (b *bed) describe(response *http.Response) string {
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	retryable := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable
	if response.Header.Get("Content-Type") != "application/json" || retryable != (response.Header.Get("Retry-After") != "") {
		b.t.Errorf("a %d has the headers %v", response.StatusCode, response.Header)
	}
	return strconv.Itoa(response.StatusCode) + " " + strings.TrimSpace(string(reply))
}

func (b *bed) post(body string, headers ...string) string {
	return b.send(http.MethodPost, "/", strings.NewReader(body), headers...)
}

func (b *bed) expect(got string, status int, text string) {
	b.t.Helper()
	if !strings.HasPrefix(got, strconv.Itoa(status)+" ") || !strings.Contains(got, text) {
		b.t.Errorf("got %s, want %d with %s", got, status, text)
	}
}

func (b *bed) dial(request string) *net.TCPConn {
	b.t.Helper()
	conn, err := net.Dial("tcp", b.address)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, request)
	return conn.(*net.TCPConn)
}

func (b *bed) reply(conn net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	return b.describe(response)
}

func (b *bed) finishWith(want ...string) {
	b.t.Helper()
	b.Finish()
	if got := pipelinetest.JSON(b.Sink("out").Events()); !slices.Equal(got, want) {
		b.t.Errorf("delivered %.500q, want %q", got, want)
	}
}

func head(length int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: weir\r\nContent-Length: %d\r\n\r\n", length)
}

func compress(format, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "raw deflate":
		w, _ = flate.NewWriter(&out, flate.DefaultCompression)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

const contentType, contentEncoding = "Content-Type", "Content-Encoding"

func TestFormats(t *testing.T) {
	for _, ack := range intake.Durable.Choices() {
		t.Run(ack, func(t *testing.T) {
			b := start(t, file("ack: "+ack))
			b.expect(b.post("a raw line", contentType, "application/x-www-form-urlencoded"), 200, `{"accepted":1}`)
			b.expect(b.post("[2024-05-01 10:00:00,000] INFO x"), 200, `{"accepted":1}`)
			b.expect(b.post(`["a\n", {"b":1}]`), 200, `{"accepted":2}`)
			b.expect(b.post("{\"a\":1}\r\n{\"a\":2}{\"a\":3}", contentType, "Application/JSON; charset=utf-8"), 200, `{"accepted":3}`)
			b.expect(b.post(`{"a":9223372036854775807,"b":18446744073709551615}`), 200, `{"accepted":1}`)
			b.expect(b.post(""), 200, `{"accepted":0}`)
			b.expect(b.post("{\"taken\":1}\n{oops", contentType, "application/x-ndjson"), 400, `"reason":"invalid_json","line":2,"column":2`)
			b.finishWith(`{"message":"a raw line"}`, `{"message":"[2024-05-01 10:00:00,000] INFO x"}`, `{"message":"a"}`, `{"b":1}`,
				`{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":9223372036854775807,"b":18446744073709551615}`)
		})
	}
}

func TestNoFramingStateCrossesRequests(t *testing.T) {
	b := start(t, file(`multiline: {start: '^\S'}`))
	b.expect(b.post("a\nb"), 200, `:2}`)
	b.expect(b.post("c\n d\n"), 200, `:1}`)
	b.expect(b.post(" e\n"), 200, `:1}`)
	b.finishWith(`{"message":"a"}`, `{"message":"b"}`, `{"message":"c\n d"}`, `{"message":" e"}`)
}

func TestEncodings(t *testing.T) {
	b := start(t, file(""))
	for format, header := range map[string]string{"gzip": "GZIP", "deflate": "deflate", "raw deflate": "deflate", "zstd": "zstd"} {
		whole := compress(format, "é\n")
		b.expect(b.post(whole[:len(whole)-3], contentEncoding, header), 400, "bad_compression")
		b.expect(b.post(whole, contentEncoding, header), 200, `:1}`)
	}
	b.expect(b.post(compress("gzip", "é")), 200, `:1}`)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("é\r\n")
	b.expect(b.post(wide), 200, `:1}`)
	b.expect(b.post("x", contentEncoding, "br"), 415, "gzip, deflate and zstd")
	b.expect(b.post("x", contentType, "multipart/form-data; boundary=x"), 415, "--data-binary")
	b.finishWith(slices.Repeat([]string{`{"message":"é"}`}, 6)...)
}

func TestBodyLimitsAreExactAndTakeNothing(t *testing.T) {
	b := start(t, file("max_body_size: 2KiB, max_decompressed_size: 1KiB, max_line_size: 100, max_depth: 2, max_events: 2, max_header_size: 1KiB"))
	padded := func(size int) string { return "a" + strings.Repeat("\n", size-1) }
	chunked := func(body string) string { return b.send(http.MethodPost, "/", io.MultiReader(strings.NewReader(body))) }
	b.expect(b.post(padded(2048)), 200, `:1}`)
	b.expect(b.post(padded(2049)), 413, "max_body_size")
	b.expect(b.post(padded(8<<20)), 413, "max_body_size")
	b.expect(chunked(padded(2048)), 200, `:1}`)
	b.expect(chunked(padded(2049)), 413, "max_body_size")
	b.expect(b.post(compress("gzip", padded(1024)), contentEncoding, "gzip"), 200, `:1}`)
	b.expect(b.post(compress("gzip", padded(1025)), contentEncoding, "gzip"), 413, "max_decompressed_size")
	b.expect(b.post("b\n"+strings.Repeat("x", 101)), 413, `"line":2`)
	b.expect(b.post("b\nb\nb"), 413, "max_events")
	b.expect(b.post("[{},{},{}]"), 413, "max_events")
	b.expect(b.post("a\na"), 200, `:2}`)
	b.expect(b.post(`{"a":[[1]]}`), 400, "nested more than 2 deep")
	b.expect(b.post("b", "Padding", strings.Repeat("x", 2000)), 431, "max_header_size")
	b.finishWith(slices.Repeat([]string{`{"message":"a"}`}, 5)...)
}

func TestAnUnfinishedRequestTakesNothing(t *testing.T) {
	b := start(t, file("read_timeout: 500ms"))
	for _, request := range []string{
		head(10) + "a\n", head(50_000) + strings.Repeat("a\n", 10_000),
		"POST / HTTP/1.1\r\nHost: weir\r\nTransfer-Encoding: chunked\r\n\r\n2\r\na\n\r\n",
	} {
		slow, closed := b.dial(request), b.dial(request)
		_ = closed.CloseWrite()
		b.expect(b.reply(closed), 400, "ended before its body")
		b.expect(b.reply(slow), 408, "read_timeout")
	}
	b.finishWith()
}

func TestANewClientTakesThePlaceOfTheLongestIdle(t *testing.T) {
	b := start(t, file("max_connections: 2"))
	oldest := b.dial(head(1) + "a")
	b.expect(b.reply(oldest), 200, "")
	newer := b.dial(head(1) + "b")
	b.expect(b.reply(newer), 200, "")
	b.expect(b.post("c"), 200, "")
	if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest connection gave %v", err)
	}
	fmt.Fprint(newer, head(1)+"d")
	b.expect(b.reply(newer), 200, "")
	b.finishWith(`{"message":"a"}`, `{"message":"b"}`, `{"message":"c"}`, `{"message":"d"}`)
}

func TestABusyConnectionKeepsItsPlace(t *testing.T) {
	b := start(t, file("max_connections: 1, ack: delivered"))
	b.Sink("out").SetDown(true)
	first := b.dial(head(1) + "a")
	pipelinetest.Eventually(t, "a retry", func() bool { return b.Stats("out").Retries > 0 })
	b.expect(b.post("b"), 503, "max_connections")
	b.Sink("out").SetDown(false)
	b.expect(b.reply(first), 200, "")
	b.finishWith(`{"message":"a"}`)
}

func TestAnAnnouncedLengthHoldsNoMemory(t *testing.T) {
	b := start(t, "memory_budget: 1MiB\n"+file(""))
	for range 10 {
		defer b.dial(head(1<<20) + strings.Repeat("\n", 10_000)).Close()
	}
	b.expect(b.post("a"+strings.Repeat("\n", 20_000)), 200, "")
	b.finishWith(`{"message":"a"}`)
}

func TestASlowUploadGivesWay(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1 << 20, 6 << 20} { // within the budget's share, and beyond it
		b := start(t, "memory_budget: 1MiB\n"+file(""))
		blank := strings.Repeat(" ", 1023) + "\n"
		// On a busy machine the other request may get the memory first, and the upload is then refused for that.
		pipelinetest.Eventually(t, "the upload to be cut off", func() bool {
			holder, answer := b.dial(head(size)+strings.Repeat(blank, size>>10-1)), make(chan string, 1)
			go func() { answer <- b.reply(holder) }()
			for {
				select {
				case reply := <-answer:
					return strings.HasPrefix(reply, "503") && strings.Contains(reply, "slow_upload")
				case <-time.After(100 * time.Millisecond):
					b.post(strings.Repeat(blank, size>>10))
				}
			}
		})
		b.expect(b.post("a\n"+strings.Repeat(blank, size>>10)), 200, "")
		b.finishWith(`{"message":"a"}`)
	}
}

func TestABodyFarLargerThanTheBudgetIsTakenWhole(t *testing.T) {
	var items []string
	for i := range 5000 {
		items = append(items, fmt.Sprintf(`{"n":%d,"text":"%s"}`, i, strings.Repeat("x", 1000+i%100)))
	}
	items[2500] = `{"long":"` + strings.Repeat("y", 2<<20) + `"}`
	lines, array := strings.Join(items, "\n"), "["+strings.Join(items, ",")+"]"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, lines)
	w.Close()
	for _, ack := range []string{"durable", "received"} {
		b := start(t, "memory_budget: 1MiB\n"+file("ack: "+ack))
		for i, body := range []string{lines, array, packed.String()} {
			b.expect(b.post(body), 200, "")
			// The reply may come first, and until then the next request would rightly get a 429.
			pipelinetest.Eventually(t, "the body to leave the budget", func() bool {
				return b.Stats("out").Out == int64((i+1)*len(items)) && b.Status().Memory.Bytes == 0
			})
		}
		b.expect(b.post(lines+"\n"+strings.Repeat("z", 5<<20)), 413, `"line":5001`)
		b.finishWith(slices.Repeat(items, 3)...)
	}
}

func TestAFullJournalIs503AndEvictsNothing(t *testing.T) {
	b := start(t, "journal: {max_size: 64KiB}\n"+file(""))
	b.Sink("out").SetDown(true)
	line, accepted := strings.Repeat("x", 10_000), 0
	for accepted < 100 && strings.HasPrefix(b.post(line), "200") {
		accepted++
	}
	b.expect(b.post(line), 503, "journal_full")
	b.Sink("out").SetDown(false)
	pipelinetest.Eventually(t, "room in the journal", func() bool { return strings.HasPrefix(b.post(line), "200") })
	b.finishWith(slices.Repeat([]string{`{"message":"` + line + `"}`}, accepted+1)...)
}

func TestDeliveredWaitsForTheSink(t *testing.T) {
	b := start(t, file("ack: delivered"))
	b.expect(b.post("a"), 200, "")
	if n := len(b.Sink("out").Events()); n != 1 {
		t.Errorf("the sink had %d events at the time of the response", n)
	}
	b = start(t, file("ack: delivered, ack_timeout: 50ms"))
	b.Sink("out").SetDown(true)
	b.expect(b.post("b"), 503, "undelivered")
}

func TestAReloadRefusesNothing(t *testing.T) {
	b := start(t, file(""))
	var accepted atomic.Int64
	var done atomic.Bool
	var clients sync.WaitGroup
	b.client.Transport.(*http.Transport).DisableKeepAlives = true
	for range 4 {
		clients.Go(func() {
			for !done.Load() && !t.Failed() {
				b.expect(b.post(strconv.FormatInt(accepted.Add(1), 10)), 200, `:1}`)
			}
		})
	}
	sinks := []*pipelinetest.Sink{b.Sink("out")}
	for _, ack := range []intake.Ack{intake.Durable, intake.Received, intake.Received, intake.Delivered, intake.Delivered, intake.Durable} {
		before := accepted.Load()
		pipelinetest.Eventually(t, "more requests", func() bool { return accepted.Load() > before+20 || t.Failed() })
		if err := b.ReloadFile(file("ack: " + string(ack))); err != nil {
			t.Error(err)
		}
		sinks = append(sinks, b.Sink("out"))
	}
	done.Store(true)
	clients.Wait()
	b.Finish()
	var got []string
	for _, sink := range sinks {
		got = append(got, pipelinetest.JSON(sink.Events())...)
	}
	slices.Sort(got)
	if all, distinct := len(got), len(slices.Compact(got)); all != distinct || int64(all) != accepted.Load() {
		t.Errorf("accepted %d; delivered %d, of which %d distinct", accepted.Load(), all, distinct)
	}
}

func TestAReloadThatRewritesTheAddressSaysSo(t *testing.T) {
	b := start(t, file(""))
	err := b.ReloadFile(strings.Replace(file(""), "127.0.0.1:0", b.address, 1))
	if err == nil || !strings.Contains(err.Error(), "this pipeline already holds the port of "+b.address+", as 127.0.0.1:0") {
		t.Errorf("got %v", err)
	}
	b.expect(b.post("a"), 200, "")
	b.finishWith(`{"message":"a"}`)
}

func TestAccess(t *testing.T) {
	b := start(t, file("path: /, auth: {token: sesame-1, username: ann, password: sesame-2}"))
	const authorization, basic = "Authorization", "YW5uOnNlc2FtZS0y"
	for _, header := range [][]string{{authorization, "Bearer sesame-1"}, {authorization, "sesame-1"}, {"apikey", "sesame-1"}, {authorization, "basic " + basic}} {
		b.expect(b.post("a", header...), 200, "")
	}
	for _, wrong := range []string{"", "Bearer", "Bearer sesame-2", "sesame-", "Basic sesame-1", "Bearer " + basic} {
		b.expect(b.post("b", authorization, wrong), 401, "unauthorized")
	}
	b.expect(b.send(http.MethodPost, "/other", nil, authorization, "sesame-1"), 404, "path")
	b.expect(b.send(http.MethodGet, "/", nil, authorization, "sesame-1"), 405, "POST")
	b.finishWith(slices.Repeat([]string{`{"message":"a"}`}, 4)...)
}

func TestAWebPageCannotPost(t *testing.T) {
	b := start(t, file(""))
	for _, origin := range []string{"https://page.example", "null", b.url} {
		b.expect(b.post("a", "Origin", origin, contentType, "text/plain"), 403, "web_page")
	}
	b.finishWith()
}

func TestMutualTLSHoldsForConnectionsFromBeforeAReload(t *testing.T) {
	ca := tlstest.NewCA(t)
	server, known, stranger := ca.Issue(), ca.Issue(), tlstest.NewCA(t).Issue()
	files := fmt.Sprintf("cert_file: %q, key_file: %q", server.CertFile, server.KeyFile)
	b := start(t, file("tls: {"+files+"}"))
	b.url = "https://" + b.address
	connectWith := func(pair tlstest.Pair) {
		dialer, err := (&tlsconfig.Client{CAFile: ca.File, CertFile: pair.CertFile, KeyFile: pair.KeyFile}).Build()
		if err != nil {
			t.Fatal(err)
		}
		b.client.Transport = &http.Transport{TLSClientConfig: dialer.Config()}
	}
	connectWith(tlstest.Pair{})
	b.expect(b.post("a"), 200, "")
	pipelinetest.Eventually(t, "the old graph to finish it", func() bool { return b.Status().JournalBacklog == 0 })
	if err := b.ReloadFile(file(fmt.Sprintf("tls: {%s, client_ca_file: %q}", files, ca.File))); err != nil {
		t.Fatal(err)
	}
	b.expect(b.post("b"), 503, "tls_changed")
	for _, pair := range []tlstest.Pair{{}, stranger} {
		if connectWith(pair); strings.HasPrefix(b.post("c"), "200") {
			t.Errorf("a client with %v got in", pair)
		}
	}
	connectWith(known)
	b.expect(b.post("d"), 200, "")
	b.finishWith(`{"message":"d"}`)
}

func TestSettingsAreChecked(t *testing.T) {
	for settings, want := range map[string]string{
		"address: ':8080'":                              "set auth or tls.client_ca_file",
		"address: '0.0.0.0:8080', auth: {token: x}":     "",
		"address: ':8080', allow_unauthenticated: true": "",
		"address: '[::1]:8080'":                         "",
		"address: 8080":                                 "write it like 127.0.0.1:8080",
		"auth: {}":                                      "set token, or username and password",
		"auth: {token: ''}":                             "the token is empty",
		"auth: {username: ann}":                         "go together",
		"address: ':8080', auth: null":                  "this section is empty",
		"ack: delivered":                                `the window of "merge"; use ack: durable`,
	} {
		_, err := pipelinetest.Parse("sources: {in: {type: http, "+settings+"}}\n"+
			"processors: {merge: {type: reduce, inputs: [in], interval: 30s}}\nsinks: {out: {type: test_sink, inputs: [merge]}}", Type, reduce.Type)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
