package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

const (
	testKey  = "a key for these tests"
	hashMode = "mode: hash\nkey: " + testKey
)

func redactOne(t testing.TB, p *pipelinetest.Processor, in event.Event) event.Event {
	t.Helper()
	p.Process(in)
	out := p.Take("")
	if len(out) != 1 || len(p.Take("errors")) > 0 {
		t.Fatalf("%d events came out for %.100v", len(out), in.Body)
	}
	return out[0]
}

func redactLine(t testing.TB, p *pipelinetest.Processor, line string) string {
	t.Helper()
	message, _ := redactOne(t, p, pipelinetest.Lines(line)[0]).Get(event.MessageField)
	return message.Str()
}

func hashed(label, text string) string {
	mac := hmac.New(sha256.New, []byte(testKey))
	mac.Write([]byte(text))
	return fmt.Sprintf("[%s:%x]", label, mac.Sum(nil)[:hashBytes])
}

func TestDetects(t *testing.T) {
	filler := strings.Repeat("x7", 18)
	p := pipelinetest.NewProcessor(t, Type, "")
	for label, lines := range map[string][]string{
		"email": {
			"to <«a.b+tag@mail.example.co.uk»>, '«o'neil@example.org»'.", "«jürgen@bücher.example».", "?to=«bob%40example.com»&x=1",
			"«a@example.com»,«b@example.com»", `«ann\u0040example.com»`, "«ann&#64;example.com»", "\x1b[32m«ann@example.org»\x1b[0m", "«a@example.com+b@example.com»", "«m\xfcller@example.com»",
			"left@1.2.3 root@localhost kafka.Log@5e91993f @example.com",
		},
		"ip": {
			"«5.6.7.8»-«5.6.7.9» «5.6.7.8»-51234 if ip >= «10.0.0.1» bound 0.0.0.0 DIRECT/«5.6.7.8» > «5.6.7.8».53",
			"Ban «5.6.1.2», resolver «8.8.4.4», seen «9.9.9.9», user root «3.5.7.1», Visitor «3.120.7.1»",
			"?q=%22«10.1.2.3»%22", "ip-«10-1-2-3».internal", `a\n«10.1.2.3»`, "x%20«10.1.2.3»", "db/«10.1.2.3» HIER_DIRECT/«203.0.113.9»", "from «10.1.2.3».51234", "\x1b[31m«2001:db8::1»\x1b[0m",
			"from «10.0.0.1»:9092-«192.168.1.255»:51234", "«10.0.0.1».443 > x«8.8.8.8».", "1.2.3 999.1.2.3 1.2.3.456",
			"[«2001:db8::1»]:80 «::1» «fe80::1ff:fe23:4567:890a»%eth0", "peer:«::ffff:10.1.2.3».", "/«0:0:0:0:0:0:0:1»:9092",
			`a\n«2001:db8::8a2e:370:7334»`, "«2001:db8::1».443 «2001:db8:1:2:3:4:5::»", "09:27:11 std::vector Face::add Vec3::add 00:1a:2b:3c:4d:5e ::",
		},
		"card": {
			"«4111111111111111» «4111 1111 1111 1111» 12/29", "no«5555-5555-5555-4444»x «3782 822463 10005»", "«2223003122003222»,«4222222222222»",
			"?a=%22«4111111111111111»%22&b=«4111+1111+1111+1111» 5%«4111111111111111»",
			"«4111.1111.1111.1111» pan_«4111111111111111» «4111\u00a01111\u00a01111\u00a01111» card «4111111111111111110»",
			"Order(cardNumber=«4000123412341235», n=1) card_no: «4000-1234-1234-1235»", "?ord=6799990000000001 user_id=4111111111111111 card_created=4000123412341235",
			"2024 «4111 1111 1111 1111» 123", "4111111111111112 1700000000004 0.4111111111111111 41111111111111110000",
		},
		"token": {
			"password=«p&ss,w;rd» next", `{"api_key": "«a \" b»", "n": 1}`, `{\"clientSecret\":\"«a\\\"b»\",\"n\":1}`, "DB_PASSWORD='«a b»' x",
			`{"token": ["«a»", "«b»"]}`, "Authorization: Basic «dXNlcjpwYXNz» ok", "sent Bearer «abc.def-123»", "Cookie: «a=1; b=2»\nnext",
			`secret="«never closed»`, "postgres://app:«p@ss:w»@db/x", "«eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln» ok", "id «AKIA" + strings.Repeat("Q", 16) + "»",
			"«ghp_" + filler + "» «xoxb-" + filler + "» «sk-" + filler + "»",
			"k «-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY-----» k", "«-----BEGIN PRIVATE" + " KEY-----\nMIIEvQ»",
			"Authorization: «Splunk abc» ok", `Authorization: «Digest username="a b", response="c"» ok`, "authorization=«AWS4-HMAC-SHA256 Credential=a/b, Signature=c» ok",
			"{'password': b'«a b»', 'n': 1}", `{"password": «p@ss» }`, `{\\\"password\\\":\\\"«a b»\\\",\\\"n\\\":1}`, "password := «a» password=«[a]b» ok",
			`{"secret":{"old": "«a»", "new": {"v": "«b»"}}, "n": 1}`, `{'secret': {'a': {'b': '«c»'}}, 'n': 1}`, "\x1b[36mpassword\x1b[0m=«a» ok",
			`<wsse:Password Type="text">«a b»</wsse:Password><n>1</n>`, "<token><![CDATA[«a<b»]]></token>", "run --db-password «a» --token '«a b»' --no-password --x",
			"DB_PASS=«a» pass=«b» dbPass=«b» bypass=1 password_confirmation=«c» SECRET_KEY_BASE=«d» AccountKey=«e»", "basic.auth.user.info = «key:secret»",
			"?next=%2F%3Fpassword%3D«a» ?X-Amz-Signature=«b»", "app:«p@ss»@tcp(db:3306)/x",
			"tokens=3 token expired; basic configuration task-" + filler + " http://example.com:80/a",
		},
	} {
		for _, line := range lines {
			in, want := unmarked(line), marked.ReplaceAllString(line, "[REDACTED:"+label+"]")
			if got := redactLine(t, p, in); got != want {
				t.Errorf("%s\n got %s\nwant %s", in, got, want)
			}
		}
	}
}

func TestFields(t *testing.T) {
	const ip = `"[REDACTED:ip]"`
	for name, c := range map[string]struct{ settings, in, want string }{
		"nested":             {"", `{"a":[{"b":"10.0.0.1"},7,null],"c":true}`, `{"a":[{"b":` + ip + `},7,null],"c":true}`},
		"no object":          {"", `"10.0.0.1"`, ip},
		"tombstone":          {"", `null`, `null`},
		"numbers":            {"", `{"a":4111111111111111,"b":1.50}`, `{"a":"[REDACTED:card]","b":1.50}`},
		"secret names":       {"", `{"Password":1234,"x-api-key":["k"],"token":"","secret":false,"tokens":2}`, `{"Password":"[REDACTED:token]","x-api-key":["[REDACTED:token]"],"token":"","secret":false,"tokens":2}`},
		"labelled values":    {"", `[{"name":"DB_PASSWORD","value":"a"},{"name":"HOME","value":"b"},{"cookies":{"id":"c"}}]`, `[{"name":"DB_PASSWORD","value":"[REDACTED:token]"},{"name":"HOME","value":"b"},{"cookies":{"id":"[REDACTED:token]"}}]`},
		"data in names":      {"key: " + testKey, `{"10.0.0.1":1,"10.0.0.2":2}`, `{"` + hashed("ip", "10.0.0.1") + `":1,"` + hashed("ip", "10.0.0.2") + `":2}`},
		"chosen kinds":       {"detect: [IPv4]", `{"token":"a@example.com ::1","b":"10.0.0.1"}`, `{"token":"a@example.com ::1","b":` + ip + `}`},
		"chosen fields":      {"fields: [u.ip, v.w, v]", `{"u":{"ip":"::1","x":"::1"},"v":{"y":"::1"},"z":"::1"}`, `{"u":{"ip":` + ip + `,"x":"::1"},"v":{"y":` + ip + `},"z":"::1"}`},
		"other spellings":    {"fields: [u.ip]", `{"u.ip":"::1","u":[{"ip":"::1","ip":"::1"},"::1"]}`, `{"u.ip":` + ip + `,"u":[{"ip":` + ip + `,"ip":` + ip + `},` + ip + `]}`},
		"flat under chosen":  {"fields: [u]", `{"u.ip":"::1","v":"::1"}`, `{"u.ip":` + ip + `,"v":"::1"}`},
		"wildcards":          {"fields: ['**.ip', 'x_*']", `{"a":{"b":[{"ip":"::1","c":"::1"}]},"x_y":"::1","z":"::1"}`, `{"a":{"b":[{"ip":` + ip + `,"c":"::1"}]},"x_y":` + ip + `,"z":"::1"}`},
		"every item":         {"fields: ['u[*].ip', 'v[*]']\nexclude: ['v[*].b']", `{"u":[{"ip":"::1","x":"::1"},{"ip":"::1"}],"v":[{"a":"::1","b":"::1"}]}`, `{"u":[{"ip":` + ip + `,"x":"::1"},{"ip":` + ip + `}],"v":[{"a":` + ip + `,"b":"::1"}]}`},
		"random text":        {"", `{"k":"aB3dE5gH7jK9mN1pQ3sT5v","docRef":"aB3dE5gH7jK9mN1pQ3sT5v"}`, `{"k":"[REDACTED:token]","docRef":"aB3dE5gH7jK9mN1pQ3sT5v"}`},
		"named cards":        {"", `{"cardNumber":4111111111111112,"card":{"number":"4111 1111 1111 1112","id":"4111111111111112"}}`, `{"cardNumber":"[REDACTED:card]","card":{"number":"[REDACTED:card]","id":"4111111111111112"}}`},
		"short session IDs":  {"", `{"session_id":"65f1a2b3.1c2d","session":{"id":"a1b2c3d4"}}`, `{"session_id":"65f1a2b3.1c2d","session":{"id":"a1b2c3d4"}}`},
		"excluded":           {"exclude: [host.ip, 'k8s_*', secret.name]", `{"host":{"ip":"::1","x":"::1"},"host.ip":"::1","k8s_a":["::1"],"secret":{"name":"a","b":"c"}}`, `{"host":{"ip":"::1","x":` + ip + `},"host.ip":"::1","k8s_a":["::1"],"secret":{"name":"a","b":"[REDACTED:token]"}}`},
		"excluded, unparsed": {"fields: [u]\nexclude: [u.ip]", `{"u":"::1"}`, `{"u":` + ip + `}`},
		"weaker names":       {"", `{"key":"orders-7","session":{"id":"a1b2c3d4e5f6a7b8","user":"ann"},"auth":"basic","pin":1234,"code":404}`, `{"key":"orders-7","session":{"id":"[REDACTED:token]","user":"ann"},"auth":"basic","pin":"[REDACTED:token]","code":404}`},
		"arguments":          {"", `{"args":["mysql","--password","a","-h","b"],"names":["password","email"]}`, `{"args":["mysql","--password","[REDACTED:token]","-h","b"],"names":["password","email"]}`},
		"described secrets": {"", `{"userIdentity":{"accessKeyId":"ASIA` + strings.Repeat("Q", 16) + `"},"secret":{"name":"db","data":"a"}}`,
			`{"userIdentity":{"accessKeyId":"ASIA` + strings.Repeat("Q", 16) + `"},"secret":{"name":"db","data":"[REDACTED:token]"}}`},
		"IDs and versions": {"", `{"dd":{"trace_id":"4111111111111111","span_id":4111111111111111},"version":"1.2.3.4"}`, `{"dd":{"trace_id":"4111111111111111","span_id":4111111111111111},"version":"1.2.3.4"}`},
		"custom":           {`patterns: {ssn: '\d{3}-\d\d-\d{4}', user: 'user=%{USER:secret}|anon\d*'}`, `{"m":"078-05-1120 user=ann anon7 ::1"}`, `{"m":"[REDACTED:ssn] user=[REDACTED:user] [REDACTED:user] [REDACTED:ip]"}`},
		"overlap":          {"detect: []\npatterns: {a: abc, b: cde, empty: 'x*'}", `{"m":"-abcde-::1"}`, `{"m":"-[REDACTED:a]-::1"}`},
		"repeated secrets": {"detect: []\npatterns: {id: 'ids(?: (?<secret>\\d+))+'}", `{"m":"ids 1 2 3."}`, `{"m":"ids [REDACTED:id] [REDACTED:id] [REDACTED:id]."}`},
	} {
		t.Run(name, func(t *testing.T) {
			in := pipelinetest.Events(t, c.in)[0]
			out := redactOne(t, pipelinetest.NewProcessor(t, Type, c.settings), in)
			if got := pipelinetest.JSON([]event.Event{out, in}); !slices.Equal(got, []string{c.want, c.in}) {
				t.Errorf("got %s, want %s; the input is now %s", got[0], c.want, got[1])
			}
		})
	}
}

func TestHashIsKeyedAndIgnoresSpelling(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, hashMode)
	for line, want := range map[string]string{
		"Ann%40Example.com":    hashed("email", "ann@example.com"),
		"4111-1111-1111-1111":  hashed("card", "4111111111111111"),
		"2001:DB8:0:0:0:0:0:1": hashed("ip", "2001:db8::1"),
		"::ffff:10.0.0.1":      hashed("ip", "10.0.0.1"),
	} {
		if got := redactLine(t, p, line); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestUnsearchableTextIsReplacedWhole(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, `patterns: {slow: '(?<x>a+)+\k<x>[bc]'}`)
	if got := redactLine(t, p, strings.Repeat("a", 100)+" ann@example.com"); got != "[REDACTED:unsearchable]" {
		t.Errorf("got %s", got)
	}
}

func TestLongTextIsSearchedToTheEnd(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "")
	for _, unit := range []string{"a", "a@", "a%40", "1", "1.", "1:", "a::", "4111 ", "eyJ", "://a:", "sk-", "pwd=x ", "10.0.0.1 ", "é", "eyJabcdefgh pwd=x ", "-", "--a", "</a", "<pwd ", "%22", "authorization=a b=c, d ", `token:{name:"a",`, "a 1.5.1.2 "} {
		got := redactLine(t, p, "start "+strings.Repeat(unit, 200_000/len(unit))+" ann@example.com")
		if !strings.HasPrefix(got, "start ") || !strings.HasSuffix(got, " [REDACTED:email]") {
			t.Errorf("%q: got %.60s", unit, got)
		}
	}
}

func kafkaEvent(t *testing.T) event.Event {
	e := pipelinetest.Events(t, `{"to":"ann@example.com"}`)[0]
	e.Meta = &event.Meta{
		Key:     event.String("ann@example.com"),
		Headers: []event.Header{{Name: "from", Value: []byte("ann@example.com")}, {Name: "Authorization", Value: []byte("ann")}, {Name: "null"}},
		Origin:  &event.Origin{Offset: 7, Key: []byte(`"ann\u0040example.com"`), Value: []byte(`{"to":"ann\u0040example.com","removed":"ann"}`)},
		Failure: &event.Failure{Reason: "bad", Message: "cannot parse ann@example.com"},
	}
	return e
}

func TestMetadataDoesNotLeak(t *testing.T) {
	describe := func(m *event.Meta) string {
		return fmt.Sprintf("%s %s %s %s %d", event.Event{Meta: m}.MetaObject(), m.Headers, m.Origin.Key, m.Origin.Value, m.Origin.Offset)
	}
	in := kafkaEvent(t)
	before := describe(in.Meta)
	m := redactOne(t, pipelinetest.NewProcessor(t, Type, "key: "+testKey), in).Meta
	if strings.Contains(strings.ReplaceAll(describe(m), "cannot", ""), "ann") || describe(in.Meta) != before {
		t.Errorf("got %s from %s", describe(m), describe(in.Meta))
	}
	if m.Key.Str() != hashed("email", "ann@example.com") || m.Headers[2].Value != nil || m.Origin.Offset != 7 {
		t.Errorf("got %s", describe(m))
	}
	for _, settings := range []string{"keep_kafka_key: true", "fields: [to]"} {
		m := redactOne(t, pipelinetest.NewProcessor(t, Type, settings), in).Meta
		if m.Key.Str() != "ann@example.com" || string(m.Origin.Value) != `{"to":"[REDACTED:email]"}` {
			t.Errorf("%s: got %s", settings, describe(m))
		}
	}
}

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"mode: hash":               "set `key`",
		"mode: hash\nkey: hunter2": "at least 16",
		"detect: [emial]":          `did you mean "email"?`,
		"detect: []":               "nothing to look for",
		"fields: []":               "the list is empty",
		"patterns: {a: '('}":       "missing closing )",
	} {
		_, err := pipelinetest.ParseProcessor(Type, settings)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func cleanBatch() []event.Event {
	return pipelinetest.Lines(slices.Repeat([]string{
		"[2024-03-01 10:11:07,123] INFO [Log partition=orders-7, dir=/var/lib/kafka/data] Rolled new log segment at offset 3401534 in 1 ms. (kafka.log.LocalLog)",
	}, 1000)...)
}

func TestCleanEventsAreNotCopied(t *testing.T) {
	p, batch := pipelinetest.NewProcessor(t, Type, ""), cleanBatch()
	p.Discard = true
	if n := testing.AllocsPerRun(5, func() { p.Process(batch...) }); n > 20 {
		t.Errorf("%v allocations for %d events", n, len(batch))
	}
}

func BenchmarkCleanLines(b *testing.B) {
	p, batch := pipelinetest.NewProcessor(b, Type, ""), cleanBatch()
	p.Discard = true
	b.ReportAllocs()
	for b.Loop() {
		p.Process(batch...)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch)), "ns/event")
}

// Whatever stands around a value, the value goes.
func FuzzSurroundings(f *testing.F) {
	f.Add("password=", "@example.org 4111")
	f.Add("1234 5678 a@", "%40\xff::")
	p := pipelinetest.NewProcessor(f, Type, "")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, value := range []string{"ann@example.com", "203.0.113.9", "2001:db8::7", "4111 1111 1111 1111"} {
			if got := redactLine(t, p, before+" "+value+" "+after); strings.Contains(got, " "+value+" ") {
				t.Fatalf("got %q", got)
			}
		}
	})
}
