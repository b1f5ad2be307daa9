package redact

import (
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func TestJSONInTextStaysValid(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, `patterns: {n: '987\d+'}`)
	for in, want := range map[string]string{
		`{"token":12345678,"card":4111111111111111,"n":1}`:   `{"token":"[REDACTED:token]","card":"[REDACTED:card]","n":1}`,
		`got {"a":"{\"pin\":1234,\"b\":[-19876]}"} back`:     `got {"a":"{\"pin\":\"[REDACTED:token]\",\"b\":[\"[REDACTED:n]\"]}"} back`,
		`{"m":"password=a","c":"Cookie: a=1; b=2","n":1}`:    `{"m":"password=[REDACTED:token]","c":"Cookie: [REDACTED:token]","n":1}`,
		`{"m":"enter password:","token":null,"secret":true}`: `{"m":"enter password:","token":null,"secret":true}`,
		`{"password":"a\\","n":1}`:                           `{"password":"[REDACTED:token]","n":1}`,
		`{"n":1,"password":"cut sho`:                         `{"n":1,"password":"[REDACTED:token]`,
	} {
		if got := redactLine(t, p, in); got != want {
			t.Errorf("%s\n got %s\nwant %s", in, got, want)
		}
	}
}

// keyLines returns random bytes in the form of a private key.
func keyLines(random *rand.Rand, width int) (begin string, body []string, end string) {
	data := make([]byte, 100+random.IntN(1200))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	for text := base64.StdEncoding.EncodeToString(data); text != ""; text = text[min(width, len(text)):] {
		body = append(body, text[:min(width, len(text))])
	}
	const label = "PRIVATE" + " KEY-----"
	return "-----BEGIN " + label, body, "-----END " + label
}

func TestKeyWithAnEventForEachLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := pipelinetest.NewProcessor(t, Type, "")
	forms := []string{
		"%s", "2024-03-01T10:11:12Z stdout F %s", "web_1  |   %s", `level=info msg="%s" app=web`, "level=info line=%s app=web",
		`app: {"m":"%s","n":1}`, `{"log":"%s\n","stream":"stdout"}`,
	}
	// A few letters that read as a word cannot be told from one.
	wordLike := regexp.MustCompile(`^([A-Z]?[a-z]{0,8}|[A-Z]{1,8})\d{0,4}$|^=+$`)
	for n := range 400 {
		form := forms[n%len(forms)]
		begin, body, end := keyLines(random, []int{64, 70}[n%2])
		for i, line := range append([]string{begin}, body...) {
			if got := redactLine(t, p, fmt.Sprintf(form, line)); got != fmt.Sprintf(form, "[REDACTED:token]") && !wordLike.MatchString(line) {
				t.Fatalf("line %d of %d: got %s", i, len(body), got)
			}
			if other := fmt.Sprintf(form, "served"); redactLine(t, p, other) != other {
				t.Fatal("a line between the key's was changed")
			}
		}
		redactLine(t, p, fmt.Sprintf(form, end))
		if after := fmt.Sprintf(form, "x86b"); redactLine(t, p, after) != after {
			t.Fatal("a line after the key was changed")
		}
	}
}

func TestKeyWithNoEndLeavesLaterLines(t *testing.T) {
	begin, _, _ := keyLines(rand.New(rand.NewPCG(1, 2)), 64)
	for _, first := range []string{"SSH_KEY=" + begin + `\nb3BlbnNz`, "SSH_KEY=" + begin} {
		p := pipelinetest.NewProcessor(t, Type, "")
		redactLine(t, p, first)
		for n := range 50 {
			lines := []string{"session created", "session closed", "request 1234", "failure NullPointerException"}
			if n > 10 {
				lines = append(lines, "machine x86b")
			}
			for _, line := range lines {
				if got := redactLine(t, p, line); got != line {
					t.Fatalf("after %s: got %s", first, got)
				}
			}
		}
	}
}

// Another worker, or the process before a crash, may have seen the key begin.
func TestKeyLinesAreKnownAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	p := pipelinetest.NewProcessor(t, Type, "")
	for n := range 300 {
		_, body, _ := keyLines(random, []int{64, 70, 76}[n%3])
		for _, line := range body[:len(body)-1] {
			for _, prefix := range []string{"", "10:11:12 INFO "} {
				if got := redactLine(t, p, prefix+line); got != prefix+"[REDACTED:token]" {
					t.Fatalf("got %s", got)
				}
			}
		}
	}
}

func TestCertificateLinesStay(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"shop.example.com"}}
	der, err := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	certificate := strings.Split(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), "\n")
	_, key, _ := keyLines(rand.New(rand.NewPCG(1, 2)), 64)
	changed := func(lines ...string) (n int) {
		p := pipelinetest.NewProcessor(t, Type, "")
		p.Process(pipelinetest.Lines(lines...)...)
		for _, e := range p.Take("") {
			n += strings.Count(e.Body.String(), "REDACTED")
		}
		return n
	}
	for _, prefix := range []string{"", "10:11:12 INFO "} {
		if n := changed(strings.Split(prefix+strings.Join(append(certificate, key[0]), "\n"+prefix), "\n")...); n != 1 {
			t.Errorf("%d lines changed, want only the key's", n)
		}
	}
	// A partition may get the start of a certificate, and then a part of a key.
	if n := changed(certificate[0], key[0], key[1], certificate[len(certificate)-2]); n != 2 {
		t.Errorf("%d of the key's 2 lines changed", n)
	}
}

func addSamples(f *testing.F) {
	for _, line := range sampleLines(f, "secrets.txt", 0) {
		f.Add(unmarked(line), "password")
	}
}

// Any text is scanned without a panic, and stays valid as JSON or inside it.
func FuzzJSONStaysValid(f *testing.F) {
	addSamples(f)
	f.Add(`{"secret":[1,{"a":-2e5}],"b":"4111111111111111"}`, "a")
	p := pipelinetest.NewProcessor(f, Type, "")
	f.Fuzz(func(t *testing.T, text, name string) {
		checkJSONStaysValid(t, p, text, name)
	})
}

func TestSplicedSamplesKeepJSONValid(t *testing.T) {
	random, lines := rand.New(rand.NewPCG(5, 6)), sampleLines(t, "secrets.txt", 0)
	piece := func() string {
		line := unmarked(lines[random.IntN(len(lines))])
		start := random.IntN(len(line))
		return line[start : start+1+random.IntN(len(line)-start)]
	}
	p := pipelinetest.NewProcessor(t, Type, "")
	for range 3000 {
		checkJSONStaysValid(t, p, piece()+piece()+piece(), piece())
	}
}

func checkJSONStaysValid(t *testing.T, p *pipelinetest.Processor, text, name string) {
	object := event.New(event.Field{Name: name, Value: event.String(text)}, event.Field{Name: "n", Value: event.Int(4111111111111111)})
	for _, in := range []string{text, inJSON(text), inJSON(inJSON(text)), string(object.Body.AppendJSON(nil))} {
		isDocument := json.Valid([]byte(in)) && strings.ContainsAny(in[:1], "{[")
		if got := redactLine(t, p, in); isDocument && !json.Valid([]byte(got)) {
			t.Fatalf("%s\n got %s", in, got)
		}
	}
}

// A rule that read the rest of the text at each trigger would take minutes over these.
func TestRepeatedTriggersTakeLinearTime(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "")
	for _, unit := range repeatedUnits {
		if got := redactLine(t, p, "start "+strings.Repeat(unit, 100_000/len(unit))); !strings.HasPrefix(got, "start ") {
			t.Errorf("%q: got %.60s", unit, got)
		}
	}
}

var repeatedUnits = []string{"key=", "mysql ", `{"a":`, `["`, `\`, "%25", "\x1b[", "token ", "login ", "<password>", "-----BEGIN ", "-----BEGIN PRIVATE" + " KEY----- a, ", "net use ", "ldap_", "aB1!", "auth(", ") values ("}
