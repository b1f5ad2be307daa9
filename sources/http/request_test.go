package http

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"weir/internal/format/framing"
	"weir/internal/testing/pushtest"
	"weir/pipeline/event"
)

func TestBinaryProtocolsAreRefusedWithTheRightSource(t *testing.T) {
	const otlp, packed = "\n\x0b\x12\x09\x12\x07\x2a\x05\n\x03abc", "\x81\xa3log\xa2hi"
	s := pushtest.Start(t, Type, "")
	s.Expect("415 .*protobuf.*type otlp", "POST /v1/logs", "x", "Content-Type", "application/x-protobuf")
	s.Expect("415 .*protobuf.*type otlp", "POST /", otlp)
	s.Expect("415 .*protobuf.*type otlp", "POST /", pushtest.Compress("gzip", otlp), "Content-Encoding", "gzip")
	s.Expect("415 .*MessagePack.*fluent_forward", "POST /", "x", "Content-Type", "application/msgpack")
	s.Expect("415 .*MessagePack.*fluent_forward", "POST /", packed+packed, "Content-Type", "application/octet-stream")
	s.Expect("415 .*Snappy.*Loki", "POST /loki/api/v1/push", "x", "Content-Type", "application/x-protobuf")
	s.Expect("415 .*Snappy.*Prometheus", "POST /api/v1/write", "x", "Content-Encoding", "snappy")
	s.Expect("415 .*CBOR", "POST /", "x", "Content-Type", "application/cbor")
	// Each of these starts as one of the formats does.
	for _, text := range []string{"\n\ttab first", "\x93quoted\x94", "8=FIX\x0135=A\x12"} {
		s.Expect("200", "POST /", text, "Content-Type", "application/octet-stream")
	}
	if s.Finish(); s.Stats("in").Counts["refused_binary_protocol"] != 8 || len(s.Sink("out").Events()) != 3 {
		t.Errorf("counted %v, and delivered %v", s.Stats("in").Counts, s.Sink("out").Events())
	}
}

func TestFormBecomesFieldsAndOtherTextStaysALine(t *testing.T) {
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	s := pushtest.Start(t, Type, "max_fields: 10")
	s.Expect("200", "POST /", "name=app&msg=disk+%22a%22%0Ais+f%C3%BCll&args=%28%29&exc_text=&tag=a&tag=b", form...)
	want := []string{`{"name":"app","msg":"disk \"a\"\nis füll","args":"()","exc_text":"","tag":["a","b"]}`}
	for _, line := range []string{"level=info msg=hi", "/search?q=a&page=2", "load=100%", "aGk=", "aA==", "a=1&b", "a=f%FCll&b=1", "level=info", "sum=1+2", "at=09:00+01:00&n=1"} {
		s.Expect("200", "POST /", line, form...)
		want = append(want, `{"message":"`+line+`"}`)
	}
	s.Expect("400 .*json_limit", "POST /", strings.Repeat("a=1&", 50)+"b=2", form...)
	s.FinishWith(want...)

	s = pushtest.Start(t, Type, "charset: windows-1252")
	s.Expect("200", "POST /", "a=f%C3%BCll&b=", form...)
	s.FinishWith(`{"a":"füll","b":""}`)

	s = pushtest.Start(t, Type, "decoding: text")
	s.Expect("200", "POST /", "a=1&b=2", form...)
	s.FinishWith(`{"message":"a=1&b=2"}`)
}

func TestHeadersAndQueryParametersGoIntoEachEvent(t *testing.T) {
	s := pushtest.Start(t, Type, "headers: [X-*, 'a*'], query_parameters: [app, 'tag[]'], max_decompressed_size: 1KiB")
	s.Expect(`200 .*"accepted":2`, "POST /?app=a+b&key=secret&tag[]=1&tag[]=2", "line\n"+`{"http_query":1,"n":1.10}`,
		"X-Team", "shop", "Other", "no", "Authorization", "Bearer secret", "apikey", "secret", "Accept-Encoding", "identity")
	s.Expect("413 .*as JSON", "POST /?app="+strings.Repeat("x", 1000), strings.Repeat("a\n", 10))
	s.Expect("400 .*invalid_json", "POST /", "{oops", "Content-Type", "application/json")
	s.Expect("415 .*compressed with xz", "POST /", "\xfd7zXZ\x00\x00\x04\n")
	const details = `"http_headers":{"accept-encoding":"identity","x-team":"shop"},"http_query":{"app":"a b","tag[]":["1","2"]}}`
	s.FinishWith(`{"message":"line",`+details, `{"body_http_query":1,"n":1.10,`+details)
}

func TestRefusalComesBeforeContinue(t *testing.T) {
	b := start(t, file("path: /in, max_body_size: 1KiB, auth: {token: sesame-1}"))
	const token = "apikey: sesame-1\r\n"
	head := func(path, headers string, length int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: weir\r\nExpect: 100-continue\r\n%sContent-Length: %d\r\n\r\n", path, headers, length)
	}
	b.expect(b.reply(b.dial(head("/in", "", 2))), 401, "unauthorized")
	b.expect(b.reply(b.dial(head("/other", token, 2))), 404, "path")
	b.expect(b.reply(b.dial(head("/in", token, 2000))), 413, "body_too_large")
	b.expect(b.reply(b.dial(head("/in", token+"Content-Encoding: br\r\n", 2))), 415, "content_encoding")
	b.expect(b.reply(b.dial(head("/in", token+"Content-Type: application/x-protobuf\r\n", 2))), 415, "otlp")
	conn := b.dial(head("/in", token, 2))
	if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, " 100 ") {
		t.Fatalf("got %q, %v", line, err)
	}
	fmt.Fprint(conn, "hi")
	b.expect(b.reply(conn), 200, `"accepted":1`)
	b.finishWith(`{"message":"hi"}`)
}

func FuzzPrintableTextIsNeverBinary(f *testing.F) {
	for _, seed := range []string{"a=1&b=%20", "\n\x03abc", "\x92\x01\x80", "\n\x01\x12"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if format := formatOf([]byte(body)); format != nil && len(body) < 1<<15 && utf8.ValidString(body) &&
			!strings.Contains(body, "\x12") && framing.PackedWith([]byte(body)) == "" {
			t.Errorf("%q was taken for %s", body, format.name)
		}
		if form, ok := readForm(body, 100); ok {
			if _, err := event.ParseJSON(form.String()); err != nil {
				t.Error(err)
			}
		}
	})
}
