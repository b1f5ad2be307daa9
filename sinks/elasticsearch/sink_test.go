package elasticsearch_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"weir/internal/testing/settingstest"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
	"weir/sinks/elasticsearch"
)

const apiKey = "a-secret-api-key"

type item struct {
	action, document string
	ID               string `json:"_id"`
	Index            string `json:"_index"`
	Pipeline         string
}

// cluster is a mock of the bulk API.
type cluster struct {
	*pipelinetest.HTTPServer
	mu        sync.Mutex
	requests  [][]item
	documents map[string]string
	// fault may give an item another status and type of error. It is called with mu held.
	fault func(item) (status int, kind string)
	// lostReplies is how many requests are stored without an answer.
	lostReplies int
}

func newCluster(t *testing.T, fault func(item) (int, string)) *cluster {
	c := &cluster{documents: map[string]string{}, fault: fault}
	c.HTTPServer = pipelinetest.NewHTTPServer(t, c)
	return c
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _, err := pipelinetest.ReadBody(r)
	if err != nil || r.URL.Path != "/_bulk" || !bytes.HasSuffix(body, []byte("}\n")) || r.Header.Get("Authorization") != "ApiKey "+apiKey {
		http.Error(w, "a request body is required, with its last newline", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var items []item
	var results []string
	for lines := strings.Split(strings.TrimSuffix(string(body), "\n"), "\n"); len(lines) > 0; lines = lines[2:] {
		var actions map[string]item
		if json.Unmarshal([]byte(lines[0]), &actions) != nil || !json.Valid([]byte(lines[1])) {
			http.Error(w, "malformed", http.StatusBadRequest)
			return
		}
		for action, it := range actions {
			it.action, it.document = action, lines[1]
			items, results = append(items, it), append(results, fmt.Sprintf(`{%q:%s}`, action, c.apply(it)))
		}
	}
	if c.requests = append(c.requests, items); c.lostReplies > 0 {
		c.lostReplies--
		panic(http.ErrAbortHandler)
	}
	joined := strings.Join(results, ",")
	fmt.Fprintf(w, `{"errors":%t,"items":[%s]}`, strings.Contains(joined, `"error"`), joined)
}

func (c *cluster) apply(it item) string {
	status, kind := 0, ""
	if strings.Contains(it.document, "poison") {
		status, kind = 400, "document_parsing_exception"
	} else if c.fault != nil {
		status, kind = c.fault(it)
	}
	if _, exists := c.documents[it.ID]; status == 0 && exists && it.action == "create" {
		status, kind = 409, "version_conflict_engine_exception"
	}
	if status != 0 {
		return fmt.Sprintf(`{"status":%d,"error":{"type":%q,"reason":"no","caused_by":{"type":"cause","reason":"key %s"}}}`, status, kind, apiKey)
	}
	c.documents[it.ID] = it.document
	return `{"status":201}`
}

func (c *cluster) stored() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Values(c.documents))
}

func file(settings string) string {
	return "sources: {in: {type: test_source}}\nsinks: {out: {type: elasticsearch, inputs: [in], " + settings + "}}"
}

func (c *cluster) deliver(t *testing.T, settings string, events ...event.Event) *pipelinetest.Run {
	t.Helper()
	run := pipelinetest.Start(t, file(fmt.Sprintf("url: %q, api_key: %s, %s", c.URL, apiKey, settings)), elasticsearch.Type)
	run.Source("in").Send(events...)
	run.Finish()
	return run
}

func TestConformance(t *testing.T) {
	pipelinetest.RunSinkSuite(t, pipelinetest.SinkSuite{Type: elasticsearch.Type, New: func(t *testing.T) pipelinetest.Destination {
		c := newCluster(t, nil)
		return c.WithFaults(pipelinetest.Destination{
			Settings: "url: " + c.URL + "\napi_key: " + apiKey, Secret: apiKey,
			Stored: func() []int { return pipelinetest.LineIDs(t, strings.Join(append(c.stored(), ""), "\n")) },
			Poison: func() event.Event { return pipelinetest.Lines("poison")[0] },
		})
	}})
}

func TestALostReplyRepeatsNothingAndIdenticalLinesStay(t *testing.T) {
	c := newCluster(t, nil)
	c.lostReplies = 1
	run := c.deliver(t, "", pipelinetest.Lines("same", "same", "same")...)
	if len(c.requests) != 2 || len(c.stored()) != 3 || run.Stats("out").Out != 3 {
		t.Errorf("%d requests stored %q", len(c.requests), c.stored())
	}
}

func TestASharedIDRaisesANotice(t *testing.T) {
	c := newCluster(t, nil)
	run := c.deliver(t, "id: '{{ k }}'", pipelinetest.Events(t, `{"k":1,"v":"first"}`, `{"k":1,"v":"second"}`)...)
	if len(c.stored()) != 1 || !strings.Contains(run.Log(), "action: index") {
		t.Errorf("stored %q, and logged %s", c.stored(), run.Log())
	}
}

func TestAKafkaRecordKeepsItsID(t *testing.T) {
	c := newCluster(t, nil)
	e := pipelinetest.Lines("same")[0]
	e.Time, e.Meta = 1e18, &event.Meta{Origin: &event.Origin{Topic: "logs", Partition: 1, Offset: 2}}
	c.deliver(t, "", e, e)
	if got, want := []string{c.requests[0][0].ID, c.requests[0][1].ID}, []string{"ACjTbolJAAAAAAACa7kQRcH-", "ACjTbolJAAAAAAACDwgbuwv9"}; !slices.Equal(got, want) {
		t.Errorf("the IDs are %q; an upgrade must keep them %q", got, want)
	}
}

// once fails the first attempt of each document that holds text.
func once(text string, status int) func(item) (int, string) {
	failed := map[string]bool{}
	return func(it item) (int, string) {
		if !strings.Contains(it.document, text) || failed[it.document] {
			return 0, ""
		}
		failed[it.document] = true
		return status, "busy"
	}
}

func TestResendsOnlyWhatFailed(t *testing.T) {
	for _, status := range []int{429, 500, 503, 403, 404} {
		c := newCluster(t, once("later", status))
		letters := c.deliver(t, "", pipelinetest.Lines("a", "later", "poison", "b")...).DeadLetters()
		if len(c.requests) != 2 || len(c.requests[1]) != 1 || c.requests[1][0] != c.requests[0][1] || len(c.stored()) != 3 {
			t.Errorf("after %d, the requests were %v", status, c.requests)
		}
		if len(letters) != 1 || !strings.Contains(letters[0].Meta.Failure.Message, "400 document_parsing_exception: no; cause: key [redacted]") {
			t.Errorf("after %d, the dead letters are %v", status, letters)
		}
	}
}

func TestARetryDoesNotUndoALaterVersion(t *testing.T) {
	c := newCluster(t, once("old", 429))
	c.deliver(t, "id: '{{ k }}', action: index, add_timestamp: false", pipelinetest.Events(t, `{"k":1,"v":"old"}`, `{"k":1,"v":"new"}`)...)
	if got := c.stored(); !slices.Equal(got, []string{`{"k":1,"v":"new"}`}) {
		t.Errorf("stored %q", got)
	}
}

func TestAForbiddenIndexThatAnEventNamesBlocksNoOther(t *testing.T) {
	c := newCluster(t, func(it item) (int, string) {
		if it.Index == "logs-secret" {
			return 403, "security_exception"
		}
		return 0, ""
	})
	run := c.deliver(t, "index: 'logs-{{ message }}'", pipelinetest.Lines("Secret", "a \"b\"\n")...)
	if len(run.DeadLetters()) != 1 || len(c.stored()) != 1 || c.requests[0][1].Index != "logs-a__b__" {
		t.Errorf("the requests were %v", c.requests)
	}
}

func TestARunOfEventsForAClosedIndexTakesFewRequests(t *testing.T) {
	c := newCluster(t, func(it item) (int, string) {
		if it.Index == "closed" {
			return 400, "index_closed_exception"
		}
		return 0, ""
	})
	lines := slices.Concat([]string{"open"}, slices.Repeat([]string{"closed"}, 2000), []string{"open"})
	run := c.deliver(t, "index: '{{ message }}', batch: {max_events: 100}", pipelinetest.Lines(lines...)...)
	if letters := len(run.DeadLetters()); letters != 2000 || len(c.stored()) != 2 || len(c.requests) > 50 {
		t.Errorf("%d requests stored %d events, and rejected %d", len(c.requests), len(c.stored()), letters)
	}
}

func TestProbeLooksForTheIngestPipeline(t *testing.T) {
	server := pipelinetest.NewHTTPServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.EscapedPath() {
		case "POST /_bulk":
			http.Error(w, "request body is required", http.StatusBadRequest)
		case "GET /_ingest/pipeline/a%2Fb":
		case "GET /_ingest/pipeline/unreadable":
			w.WriteHeader(http.StatusForbidden)
		default:
			http.NotFound(w, r)
		}
	}))
	for name, passes := range map[string]bool{"a/b": true, "unreadable": true, "_none": true, "missing": false} {
		node := pipelinetest.Graph(t, file("url: '"+server.URL+"', pipeline: "+name), elasticsearch.Type).Node("out")
		if err := node.Config.(pipeline.Prober).Probe(t.Context()); (err == nil) != passes {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestDocuments(t *testing.T) {
	c := newCluster(t, nil)
	events := pipelinetest.Events(t, `{}`, `{"@timestamp":null,"a":1}`, `{"@timestamp":"own"}`, `[1]`, `null`)
	for i := range events {
		events[i].Time = 1_500_000_000
	}
	c.deliver(t, "deduplicate: false, pipeline: enrich, compression: gzip", events...)
	const added = `"@timestamp":"1970-01-01T00:00:01.5Z"}`
	var want []item
	for _, document := range []string{`{` + added, `{"a":1,` + added, `{"@timestamp":"own"}`, `{"message":"[1]",` + added} {
		want = append(want, item{action: "create", document: document, Index: "logs-weir-default", Pipeline: "enrich"})
	}
	if !slices.Equal(c.requests[0], want) {
		t.Errorf("got %v; want %v", c.requests[0], want)
	}
}

func TestAnAnswerThatIsNotTheBulkAPIsDeliversNothing(t *testing.T) {
	for _, answer := range []string{"OK", `{}`, `{"errors":true,"items":[]}`} {
		server := pipelinetest.NewHTTPServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		run := pipelinetest.Start(t, file("batch: {timeout: 1ms}, url: "+server.URL), elasticsearch.Type)
		run.Source("in").Send(pipelinetest.Lines("a")...)
		pipelinetest.Eventually(t, "an alarm", func() bool { return strings.Contains(run.Stats("out").Alarm, "not as the bulk API does") })
	}
}

func TestBadSettings(t *testing.T) {
	settingstest.WantErrors(t, func(settings string) (*pipeline.Graph, error) {
		return pipelinetest.Parse(file("url: 'http://127.0.0.1', "+settings), elasticsearch.Type)
	}, settingstest.Errors{
		"index: Logs":                  `write "logs"`,
		"index: 'logs-%Y.%m.%d'":       "format_time",
		"index: _all":                  "start it with a letter",
		"index: ''":                    "empty",
		"id: key":                      "every event",
		"action: index":                "set id too",
		"api_key: ''":                  "empty",
		"api_key: k, auth: {token: t}": "keep one",
	})
}
