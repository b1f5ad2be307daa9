package suggest

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"weir/internal/app/catalog"
	"weir/internal/tools/preview"
)

const minimal = "sources:\n  in: {type: stdin}\nsinks:\n  out: {type: console, inputs: [in]}\n"

// logOf repeats lines in which @ is the time in that layout, and # a number.
func logOf(layout string, lines ...string) string {
	var log strings.Builder
	for i := range 200 {
		now := time.Date(2024, 3, 15, 10, 0, 0, i*1e8, time.UTC).Format(layout)
		log.WriteString(strings.NewReplacer("@", now, "#", fmt.Sprint(i)).Replace(strings.Join(lines, "\n")) + "\n")
	}
	return log.String()
}

var plainLog = logOf(time.DateTime, "@ INFO Rolled segment #", "@ INFO Flushed # bytes")

func attempt(t *testing.T, yaml, log string) (*Suggestion, error) {
	t.Helper()
	sample, err := preview.OpenSample("-", strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	defer sample.Close()
	lookup := func(name string) (string, bool) { return "value-of-" + name, name == "TOKEN" }
	return Make(t.Context(), Request{Loader: catalog.Loader{Offline: true, Lookup: lookup}, Path: "p.yaml", Text: []byte(yaml), Sample: sample})
}

func suggestion(t *testing.T, yaml, log string) *Suggestion {
	t.Helper()
	s, err := attempt(t, yaml, log)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (catalog.Loader{Offline: true}).Parse("s.yaml", s.Text); err != nil {
		t.Fatalf("%v in:\n%s", err, s.Text)
	}
	return s
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func stock(t *testing.T) string {
	text, err := os.ReadFile("../../../../examples/kafka-logs.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOtherSystemsLogs(t *testing.T) {
	for name, log := range map[string]string{
		"access":  logOf("02/Jan/2006:15:04:05 -0700", `10.0.0.# - - [@] "GET /items/# HTTP/1.1" 200 # "-" "curl"`, `10.0.0.# - - [@] "GET /items/# HTTP/1.1" 502 # "-" "curl"`),
		"syslog":  logOf(time.Stamp, "@ web cron[#]: session opened for root", "@ web cron[#]: error: session opened for root"),
		"JSON":    logOf(time.RFC3339, `{"time":"@","level":30,"msg":"request done","ms":#}`, `{"time":"@","level":40,"msg":"request done","ms":#}`),
		"logfmt":  logOf(time.RFC3339, `time=@ level=info msg="request done" ms=#`, `time=@ level=Warning msg="request done" ms=#`),
		"glog":    logOf("0102 15:04:05.000000", "I@ # main.go:1] synced pod #", "E@ # main.go:1] synced pod #"),
		"traces":  logOf(time.DateTime, "@ INFO Running task #", "@ ERROR Lost task #\nthe disk is gone\n\tat a.B.c(B.java:#)"),
		"Python":  logOf("", "INFO:root:served page #", "ERROR:root:failed\nTraceback (most recent call last):\n  File \"a.py\", line 3\n    return load the(page)\nKeyError: #"),
		"queries": logOf(time.DateTime, "@ INFO Running task #", "@ ERROR A query failed\nselect the column\nfrom the table\nwhere the id is #"),
		"undated": logOf("", "served page # from the cache", "ERROR served page # from the cache"),
	} {
		for _, yaml := range []string{minimal, stock(t)} {
			s := suggestion(t, yaml, log)
			r := s.After
			if kept := r.Logs.Events - r.Routine.Output.Events; !s.Summarises || r.Routine.Saving < 0.9 || r.Problems.Events != 200 || kept != 200 {
				t.Errorf("%s: it saves %.2f; %d of %d problems kept:\n%s", name, r.Routine.Saving, kept, r.Problems.Events, s.Text)
			}
		}
	}
}

func TestTheFileIsOtherwiseUnchanged(t *testing.T) {
	yaml := stock(t)
	log := logOf(time.DateTime, "[@,000] INFO Rolled segment #", "[@,000] INFO Deleted segment #", "[@,000] INFO Loaded partition #")
	s := suggestion(t, strings.ReplaceAll(yaml, "\n", "\r\n"), log)
	rest := string(s.Text)
	for line := range strings.Lines(yaml) {
		_, after, found := strings.Cut(rest, line)
		if found {
			rest = after
		} else if !strings.HasPrefix(line, "  logs:") && !strings.HasPrefix(line, "  deletions:") {
			t.Fatalf("lost %q in:\n%s", line, s.Text)
		}
	}
	if !s.Summarises || s.After.Metrics != s.Before.Metrics {
		t.Errorf("the metrics were %v, and are %v", s.Before.Metrics, s.After.Metrics)
	}
	if again := suggestion(t, string(s.Text), log); string(again.Text) != string(s.Text) {
		t.Errorf("a second suggestion changed it to:\n%s", again.Text)
	}
}

func TestLogTextStaysText(t *testing.T) {
	// The test has the suggestion write a pattern.
	test := "tests: [{name: kept, input: [" + strings.Repeat("same, ", 9) + "same], expect: {out: {count: 10}}}]"
	s := suggestion(t, minimal+test, logOf(time.DateTime, `@ INFO it's ${TOKEN} or $${TOKEN:-x} {{ a }} "q": \ .* <*> <...> `+"\xff\x1b %{WORD} #"))
	if s.Patterns != 1 || s.After.Logs.Events != 2 || strings.Contains(string(s.Text), "value-of") {
		t.Errorf("%d events are left by:\n%s", s.After.Logs.Events, s.Text)
	}
}

func TestVariablesStayAndSecretsGo(t *testing.T) {
	s := suggestion(t, `
x-key: &key written-out-key
admin: {token: "${ADMIN:-default-admin-token}"}
sources:
  in: {type: stdin}
sinks:
  a: {type: http, inputs: [in], url: "http://127.0.0.1:1", auth: {token: "${TOKEN}"}}
  b: {type: http, inputs: [in], url: "${UNSET}", auth: {token: *key}}
  c: {type: sql, inputs: [in], table: t, url: "postgres://u:url-password@${HOST}/db"}
`, plainLog)
	text := string(s.Text)
	wantText(t, text, `"${TOKEN}"`, `"${UNSET}"`, `"${ADMIN}"`, "&key ${WEIR_B_AUTH_TOKEN}", "http://127.0.0.1:1")
	wantText(t, strings.Join(s.Notes, "\n"), "Set WEIR_B_AUTH_TOKEN", "Set ADMIN")
	for _, secret := range []string{"value-of-TOKEN", "written-out-key", "default-admin-token", "url-password"} {
		if strings.Contains(text, secret) {
			t.Errorf("%s is in:\n%s", secret, text)
		}
	}
}

func TestLayouts(t *testing.T) {
	for name, yaml := range map[string]string{
		"JSON":             `{"sources": {"in": {"type": "stdin"}}, "sinks": {"out": {"type": "console", "inputs": ["in"]}}}`,
		"empty processors": "\ufeff---\nSources:\n    in:\n        type: stdin\nprocessors:\nSINKS:\n    out:\n        type: console\n        Inputs: in\n",
		"block list":       "sources:\n  in: {type: stdin}\nsinks:\n  out:\n    type: console\n    inputs:\n      - in # all\n\n      - in.errors\n",
		"anchors": `
sources: {in: {type: stdin}}
sinks:
  a: &sink {type: console, inputs: &all [in]}
  b: {<<: *sink}
  c: *sink
  dropped: {type: blackhole, inputs: *all}`,
	} {
		s := suggestion(t, yaml, plainLog)
		for sink, got := range s.After.Sinks {
			if want := map[bool]int64{true: 4, false: 400}[got.Counted]; got.Events != want {
				t.Errorf("%s: %s gets %d events, want %d, from:\n%s", name, sink, got.Events, want, s.Text)
			}
		}
	}
}

func TestPatternsThatATestNeedsAreSpared(t *testing.T) {
	s := suggestion(t, minimal+`tests:
- name: rolls are kept
  input: [`+strings.Repeat("2024-03-15 10:00:00 INFO Rolled segment 1, ", 10)+`]
  expect: {out: {count: 10}}`, plainLog)
	wantText(t, strings.Join(s.Notes, "\n"), `rolled_segment is not cut, as the test "rolls are kept"`)
	if s.Patterns != 1 || s.After.Logs.Events != 202 {
		t.Errorf("%s", s.Text)
	}
}

func TestWhatIsLeftAlone(t *testing.T) {
	const start = "sources: {in: {type: stdin}}\n"
	for name, yaml := range map[string]string{
		"no level": start + `processors: {p: {type: grok, inputs: in, pattern: 'INFO %{GREEDYDATA:text}', drop_source: true}}
sinks: {out: {type: console, inputs: p}}`,
		"counted already": start + "processors: {p: {type: dedupe, inputs: in}}\nsinks: {out: {type: console, inputs: p}}",
		"a table":         start + "sinks: {out: {type: sql, inputs: in, url: 'sqlite:a.db', table: t}}",
	} {
		if s := suggestion(t, yaml, plainLog); s.Summarises {
			t.Errorf("%s:\n%s", name, s.Text)
		}
	}
}

func TestExamplesAreRedacted(t *testing.T) {
	s := suggestion(t, `sources: {in: {type: stdin}}
processors: {hide: {type: redact, inputs: in, detect: [email]}}
sinks: {out: {type: console, inputs: hide}}`, strings.Repeat("INFO Sent mail to ann@example.com\n", 50))
	if text := string(s.Text); !s.Summarises || !strings.Contains(text, "inputs: [hide]") || strings.Contains(text, "ann@") {
		t.Error(text)
	}
}

func TestAPipelineThatCannotTakeAWindowSaysWhy(t *testing.T) {
	_, err := attempt(t, strings.Replace(minimal, "stdin", "http, ack: delivered", 1), plainLog)
	wantText(t, fmt.Sprint(err), "needs a window", "sources.in.ack")
}

func TestArchivesAreLeftUncut(t *testing.T) {
	for name, sinks := range map[string]string{
		"beside another store": "{kept: {type: file, path: a, inputs: in}, out: {type: console, inputs: in}}",
		"by its name":          "{kept_raw: {type: file, path: a, inputs: in}, out: {type: file, path: b, inputs: in}}",
	} {
		s := suggestion(t, "sources: {in: {type: stdin}}\nsinks: "+sinks, plainLog)
		for sink, got := range s.After.Sinks {
			if want := map[bool]int64{true: 4, false: 400}[sink == "out"]; got.Events != want {
				t.Errorf("%s: %s gets %d events, want %d", name, sink, got.Events, want)
			}
		}
	}
}

func TestFixedPatternsAreNotStackedButLearn(t *testing.T) {
	s := suggestion(t, `sources: {in: {type: stdin}}
processors:
  routine_out:
    type: summarize
    inputs: [in]
    interval: 1m
    patterns:
      rolled_segment: '<#> INFO Rolled segment <#>'
sinks: {out: {type: console, inputs: [routine_out, routine_out.summaries]}}`, plainLog)
	if text := string(s.Text); strings.Count(text, "type: summarize") != 1 || !strings.Contains(text, "learn: true") || s.After.Logs.Events != 4 {
		t.Errorf("%d events are left by:\n%s", s.After.Logs.Events, text)
	}
}

func TestASuggestionIsTheSameEachTime(t *testing.T) {
	first := suggestion(t, minimal, plainLog)
	for _, yaml := range []string{minimal, string(first.Text)} {
		if again := suggestion(t, yaml, plainLog); string(again.Text) != string(first.Text) {
			t.Errorf("it became:\n%s", again.Text)
		}
	}
}
