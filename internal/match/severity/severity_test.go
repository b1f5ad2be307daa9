package severity

import (
	"strings"
	"testing"

	"weir/pipeline/event"
)

func line(text string) event.Event {
	return event.New(event.Field{Name: event.MessageField, Value: event.String(text)})
}

var lines = map[Level][]string{
	Unknown: {
		"",
		"Mar  5 14:07:09 web sshd[12]: Accepted publickey for deploy",
		`10.0.0.1 - - [05/Mar/2024:14:07:09 +0000] "GET /error HTTP/1.1" 200 512`,
		`10.0.0.1 - - [05/Mar/2024:14:07:09 +0000] "GET /a HTTP/1.1" 404 512`,
		"errors=0 error=none warning_count=0",
		"I think so",
	},
	Debug: {"2024-03-05 14:07:09 DEBUG no error here", "03-05 14:07:09.123  1702  2618 D Power: released"},
	Info: {
		"[2024-03-05 14:07:09,123] INFO Socket error occurred (unknown error)",
		"[2024-03-05 14:07:09,123] INFO Setting the level to WARN",
		"[2024-03-05 14:07:09,123] INFO values:\n\tlog.level = WARN\n\tx = ERROR",
		"[2024-03-05 14:07:09,123] INFO retrying\njava.io.IOException: reset\n\tat a.B.c(B.java:1)",
		"2024-03-05 14:07:09, Info   CBS  an error was ignored",
		"2024-03-05 14:07:09 [ERROR-reporter] INFO started",
		`time=2024-03-05T14:07:09Z level=info msg="no error"`,
		"I0305 14:07:09.123456 1 main.go:10] error budget is fine",
		"[2024-03-05 14:07:09] production.INFO: an error was ignored []",
		"[14:07:09] [Server thread/INFO]: an error was ignored",
		"<14>Mar  5 14:07:09 web app: hello",
		"[Tue Mar 05 14:07:09 2024] [notice] child started",
		"2024-03-05 14:07:09.123 UTC [12] LOG:  checkpoint starting",
	},
	Warn: {
		"[2024-03-05 14:07:09,123] WARN slow",
		"[2024-03-05 14:07:09,123] warn slow",
		"[2024-03-05 14:07:09,123] Warning slow INFO request",
		"2024-03-05 14:07:09,123 - app - WARNING - slow",
		"WARNING:root:slow",
		"[2024-03-05 14:07:09,123]\u00a0WARN\u00a0slow",
		"2024-03-05 14:07:09【WARN】很慢",
		"2024-03-05 14:07:09 Warning：很慢",
		"[2024-03-05 14:07:09] production.WARNING: slow INFO request []",
		"[14:07:09] [Server thread/WARN]: slow",
		"2024-03-05 14:07:09 [I/O dispatcher 1] [orders] [tenant] WARN slow",
		"2024-03-05 14:07:09,123-app-WARNING-slow",
		"warn: Microsoft.Hosting[0] slow",
		"[agent 2024-03-05 14:07:09,123] [worker of the http pool/...] WARN slow",
		"2024/03/05 14:07:09 [warn] 12#12: slow",
		"[Tue Mar 05 14:07:09 2024] [ssl:warn] [pid 1] slow",
		"2024-03-05 14:07:09 [info] WARN slow",
		"2024-03-05 14:07:09 INFO [stdout] 2024-03-05 14:07:09 WARN slow",
		"\x1b[33mWARN\x1b[0m[0001] slow",
		"2:07PM WRN slow",
		"W0305 14:07:09.123456 1 main.go:10] slow",
		"03-05 14:07:09.123  1702  2618 W Power: slow",
		"W/Power( 1702): slow",
		"2024-03-05T14:07:09Z W! slow",
		"<12>1 2024-03-05T14:07:09Z web app - - - slow",
		"Mar  5 14:07:09 web daemon.warn app: slow",
		"Mar  5 14:07:09 web postfix/smtpd[12]: warning: slow",
		`ts=2024-03-05T14:07:09Z msg="INFO request" lvl=Warn`,
		`{"msg":"slow","level": "warning"}`,
		`prefix {\"level\":\"warn\"}`,
		"1:M 05 Mar 2024 14:07:09.123 # memory is low",
		"[2024-03-05 14:07:09,123] INFO fine\n2024-03-05 14:07:09 WARN joined by mistake",
	},
	Error: {
		"2024-03-05T14:07:09Z\terror\tfailed",
		"20240305|Sync|ERROR|failed",
		"SEVERE: failed",
		"2024-03-05 14:07:09 ERROR连接失败",
		"fail: Microsoft.Hosting[0] failed",
		"E0305 14:07:09.123456 1 main.go:10] failed",
		"Mar  5 14:07:09 web kernel: disk sda reported an I/O error",
		"Mar  5 14:07:09 web app: user info lookup ended in error",
		`10.0.0.1 - - [05/Mar/2024:14:07:09 +0000] "GET /a HTTP/1.1" 503 512`,
		"level=info status=502",
		"java.io.IOException: reset",
		"\tat a.B.c(B.java:1)",
		"Traceback (most recent call last):",
		"2024-03-05T14:07:09Z stdout F \tat a.B.c(B.java:1)",
		"2024-03-05T14:07:09Z stderr F     at next (/app/route.js:1:2)",
		"Mar  5 14:07:09 web java[12]: #011at a.B.c(B.java:1)",
		`Mar  5 14:07:09 web python[12]:   File "a.py", line 3, in f`,
	},
	Fatal: {"2024-03-05 14:07:09 CRITICAL down", "panic: nil map", "<8>down", "2024/03/05 14:07:09 [emerg] down"},
}

func TestText(t *testing.T) {
	for want, texts := range lines {
		for _, text := range texts {
			if got := Of(line(text)); got != want {
				t.Errorf("%q is %q, want %q", text, got, want)
			}
		}
	}
}

func TestFields(t *testing.T) {
	for text, want := range map[string]Level{
		`{"level":"INFO","description":"Error while reading; will retry"}`: Info,
		`{"level":"info","outcome":"error"}`:                               Info,
		`{"level":"info","message":"WARN from a library"}`:                 Warn,
		`{"Level":"Warning"}`:                                              Warn,
		`{"log":{"level":"warn"}}`:                                         Warn,
		`{"log.level":"error"}`:                                            Error,
		`{"kind":"warn","text":"an INFO request"}`:                         Warn,
		`{"level":30}`:                                                     Info,
		`{"level":40}`:                                                     Warn,
		`{"level":3}`:                                                      Error,
		`{"level":300}`:                                                    Warn,
		`{"levelno":30}`:                                                   Warn,
		`{"PRIORITY":"4"}`:                                                 Warn,
		`{"severityNumber":17}`:                                            Error,
		`{"s":"W","msg":"slow"}`:                                           Warn,
		`{"status":"error"}`:                                               Error,
		`{"status":503,"level":"info"}`:                                    Error,
		`{"status":200}`:                                                   Unknown,
		`{"log":"W0305 14:07:09.1 slow"}`:                                  Warn,
		`null`:                                                             Unknown,
	} {
		body, err := event.ParseJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := Of(event.Event{Body: body}); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestOfDoesNotAllocate(t *testing.T) {
	e := line(lines[Info][0])
	if n := testing.AllocsPerRun(10, func() { Of(e) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// Nothing that follows a problem's header, or stands on the lines before it, hides it.
func FuzzProblemStaysOne(f *testing.F) {
	for _, texts := range lines {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Add(strings.Repeat("level=", 100))
	f.Fuzz(func(t *testing.T, text string) {
		if !Of(line(text + "\n[2024-03-05 14:07:09,123] WARN " + text)).IsProblem() {
			t.Errorf("%q hides a WARN", text)
		}
	})
}
