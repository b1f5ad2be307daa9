package syslog

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"weir/internal/format/timestamp"
	"weir/pipeline/event"
)

func testEncoder(zone string, now time.Time) *encoder {
	cfg := &Config{}
	cfg.Zone, _ = timestamp.ParseZone(zone)
	e := newEncoder(cfg, netip.MustParseAddr("192.0.2.7"))
	e.parser.Timestamps.Reference = now
	return e
}

var march = time.Date(2026, 3, 5, 12, 0, 0, 0, time.UTC)

func (e *encoder) json(text string) string {
	decoded, _, err := new(event.FrameDecoder).Next(new(event.Arena), string(e.appendFrame(nil, text, false)))
	if err != nil {
		return err.Error()
	}
	return decoded.Body.String()
}

const (
	notice    = `"facility":"user","severity":"notice",`
	bsdTime   = `"timestamp":"2026-03-05T09:08:07Z",`
	anonymous = `"hostname":"192.0.2.7",`
)

var parseCases = []struct{ name, text, want string }{
	{"3164", "<13>Mar  5 09:08:07 web sshd[41]: hello", bsdTime + `"hostname":"web","appname":"sshd","procid":"41",` + notice + `"message":"hello"`},
	{"3164, day not padded", "<13>Mar 5 09:08:07 web app: a", bsdTime + `"hostname":"web","appname":"app",` + notice + `"message":"a"`},
	{"3164, with a year", "<13>Mar 05 2026 09:08:07: %ASA-6-1: a", bsdTime + anonymous + `"appname":"%ASA-6-1",` + notice + `"message":"a"`},
	{"3164, with a fraction", "<13>Mar  5 09:08:07.250 web app: a", `"timestamp":"2026-03-05T09:08:07.250Z","hostname":"web","appname":"app",` + notice + `"message":"a"`},
	{"3164, from last year", "<13>Dec 31 23:59:59 web app: a", `"timestamp":"2025-12-31T23:59:59Z","hostname":"web","appname":"app",` + notice + `"message":"a"`},
	{"3164, with an RFC 3339 time", "<13>2026-03-05T10:08:07.1+01:00 web app: a", `"timestamp":"2026-03-05T10:08:07.1+01:00","hostname":"web","appname":"app",` + notice + `"message":"a"`},
	{"3164, indented text", "<13>Mar  5 09:08:07 web app:   at x", bsdTime + `"hostname":"web","appname":"app",` + notice + `"message":"  at x"`},
	{"3164, no text", "<13>Mar  5 09:08:07 web app:", bsdTime + `"hostname":"web","appname":"app",` + notice + `"message":""`},
	{"3164, no host", "<13>Mar  5 09:08:07 chronyd[9]: a b: c", bsdTime + anonymous + `"appname":"chronyd","procid":"9",` + notice + `"message":"a b: c"`},
	{"3164, no host or pid", "<13>Mar  5 09:08:07 kernel: a", bsdTime + anonymous + `"appname":"kernel",` + notice + `"message":"a"`},
	{"3164, no tag", "<13>Mar  5 09:08:07 sw-2 link is up", bsdTime + `"hostname":"sw-2",` + notice + `"message":"link is up"`},
	{"3164, a URL is no tag", "<13>Mar  5 09:08:07 web1 http://a/b", bsdTime + `"hostname":"web1",` + notice + `"message":"http://a/b"`},
	{"3164, IPv6 host that ends in colons", "<13>Mar  5 09:08:07 2001:db8:: app: a", bsdTime + `"hostname":"2001:db8::","appname":"app",` + notice + `"message":"a"`},
	{"3164, bracket after the tag", "<13>Mar  5 09:08:07 web app[1]: [x y=\"z\"] a", bsdTime + `"hostname":"web","appname":"app","procid":"1",` + notice + `"message":"[x y=\"z\"] a"`},
	{"3164, bracket with no space", "<13>Mar  5 09:08:07 web app[1]:[warn] a", bsdTime + `"hostname":"web","appname":"app","procid":"1",` + notice + `"message":"[warn] a"`},
	{"3164, bracket after the host", "<13>Mar  5 09:08:07 web [ 12.5] a", bsdTime + `"hostname":"web",` + notice + `"message":"[ 12.5] a"`},
	{"3164, first word is no host", "<13>Mar  5 09:08:07 Connection was refused", bsdTime + anonymous + notice + `"message":"Connection was refused"`},
	{"3164, CEF after a plain host", "<13>Mar  5 09:08:07 firewall CEF:0|a|b", bsdTime + `"hostname":"firewall",` + notice + `"message":"CEF:0|a|b"`},
	{"3164, impossible date", "<13>Feb 30 09:08:07 web app: a", anonymous + notice + `"message":"Feb 30 09:08:07 web app: a"`},
	{"3164, impossible second", "<13>Mar  5 09:08:71 a", anonymous + notice + `"message":"Mar  5 09:08:71 a"`},
	{"no header", "<13>User logged in. Name: x", anonymous + notice + `"message":"User logged in. Name: x"`},
	{"no header, and a level", "<13>ERROR: a", anonymous + notice + `"message":"ERROR: a"`},
	{"only a tag", "<13>app[7]: a", anonymous + `"appname":"app","procid":"7",` + notice + `"message":"a"`},
	{"a 1 that is no version", "<13>1 of the 5 disks has now failed", anonymous + notice + `"message":"1 of the 5 disks has now failed"`},

	{"5424", "<191>1 2026-03-05T09:08:07.000001-07:00 web app 41 ID7 - hello",
		`"timestamp":"2026-03-05T09:08:07.000001-07:00","hostname":"web","appname":"app","procid":"41","msgid":"ID7","facility":"local7","severity":"debug","message":"hello"`},
	{"5424, everything absent", "<0>1 - - - - - -", `"facility":"kern","severity":"emerg","message":""`},
	{"5424, byte order mark", "<13>1 - - - - - - \uFEFFZürich", notice + `"message":"Zürich"`},
	{"5424, IPv6 host that ends in colons", "<13>1 - fe80:: - - - - a", `"hostname":"fe80::",` + notice + `"message":"a"`},
	{"5424, escapes", `<13>1 - - - - - [a@1 q="\"\\\]" path="C:\dir" e=""][b] [text]`,
		notice + `"structured_data":{"a@1":{"q":"\"\\]","path":"C:\\dir","e":""},"b":{}},"message":"[text]"`},
	{"5424, repeats", `<13>1 - - - - - [o ip="1" x="2" ip="3"][p ip="4"][o ip="5"]`, notice + `"structured_data":{"o":{"ip":["1","3","5"],"x":"2"},"p":{"ip":"4"}},"message":""`},
	{"5424, broken element", `<13>1 - - - - - [a b="c"][d e="f] g`, notice + `"structured_data":{"a":{"b":"c"}},"message":"[d e=\"f] g"`},
	{"5424, no structured data", "<13>1 - web app - - State changed", `"hostname":"web","appname":"app",` + notice + `"message":"State changed"`},

	{"text", "plain \"text\"", `"message":"plain \"text\""`},
	{"priority too high", "<192>a", `"message":"<192>a"`},
	{"markup", "<b>a</b>", `"message":"<b>a</b>"`},
}

func TestParse(t *testing.T) {
	e := testEncoder("UTC", march)
	for _, c := range parseCases {
		for range 2 { // the second finds its time remembered
			if got := e.json(c.text); got != "{"+c.want+"}" {
				t.Errorf("%s:\n got %s\nwant {%s}", c.name, got, c.want)
			}
		}
	}
}

func TestAsTextNoHeaderIsRead(t *testing.T) {
	const line = "<38>Jan  2 11:00:00 router sshd[77]: Failed password"
	if got := newEncoder(&Config{Decoding: "text"}, netip.Addr{}).json(line); got != `{"message":"`+line+`"}` {
		t.Errorf("got %s", got)
	}
}

func TestLocalTimes(t *testing.T) {
	for now, want := range map[string]string{"2026-10-25T00:31:00Z": "2026-10-25T00:30:00Z", "2026-10-25T01:31:00Z": "2026-10-25T01:30:00Z"} {
		reference, _ := time.Parse(time.RFC3339, now)
		if got := testEncoder("Europe/Paris", reference).json("<13>Oct 25 02:30:00 web app: a"); !strings.Contains(got, want) {
			t.Errorf("at %s, in the hour that repeats: got %s, want %s", now, got, want)
		}
	}
}

func TestStructuredDataPastTheLimitStaysInTheText(t *testing.T) {
	element := "[a" + strings.Repeat(` b="c"`, 256) + "]"
	body, err := event.ParseJSON(testEncoder("UTC", march).json("<13>1 - - - - - " + element))
	if text, _ := body.Get("message"); err != nil || text.Str() != element {
		t.Errorf("got %.100s, %v", body, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got struct{ Message string }
		written := testEncoder("Europe/Paris", march).json(text)
		if err := json.Unmarshal([]byte(written), &got); err != nil {
			t.Fatalf("%s: %v", written, err)
		}
		if utf8.ValidString(text) && !strings.HasSuffix(text, got.Message) {
			t.Errorf("the message %q is not the end of the text", got.Message)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	text := strings.Repeat("the quick brown fox ", 8)
	for name, header := range map[string]string{"3164": "<13>Mar  5 09:08:07 web-1 sshd[41]: ", "5424": `<13>1 2026-03-05T09:08:07.123456+01:00 web-1 sshd 41 - [meta sequenceId="7"] `} {
		b.Run(name, func(b *testing.B) {
			e, line := testEncoder("UTC", march), header+text
			var frames []byte
			for b.ReportAllocs(); b.Loop(); {
				frames = e.appendFrame(frames[:0], line, false)
			}
		})
	}
}
