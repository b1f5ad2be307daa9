package event

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStoredFormOfFrames(t *testing.T) {
	payload := ExtendFrame(AppendFrame(nil, TextFrame, "a"), 0, "\nb")
	if payload = AppendFrame(payload, JSONFrame, `{"n":1}`); string(payload) != "\x06\x00\x00\x00a\nb\x0f\x00\x00\x00{\"n\":1}" {
		t.Fatalf("the frames are %q", payload)
	}
	var decoder FrameDecoder
	rest := string(payload)
	for _, want := range []string{`{"message":"a\nb"}`, `{"n":1}`} {
		e, next, err := decoder.Next(&Arena{}, rest)
		if rest = next; err != nil || string(e.Body.AppendJSON(nil)) != want {
			t.Errorf("got %v, %v; want %s", e.Body, err, want)
		}
	}
}

func TestStoredFormOfAFieldList(t *testing.T) {
	list := ListName("own").AppendJSON(ListName("timestamp").AppendText(OpenFieldList(nil), `"`), []byte("[1]"))
	if string(list) != "\x00\x81\x02\"\x03own\x07[1]" {
		t.Fatalf("the list is %q", list)
	}
	const stored = "message timestamp hostname appname procid msgid facility severity structured_data source_ip " +
		"observed_timestamp severity_text severity_number trace_id span_id trace_flags attributes resource scope"
	if !strings.HasPrefix(strings.Join(commonNames[:], " "), stored) {
		t.Error("a name that journals refer to has moved")
	}
	for cut := 1; cut <= len(list); cut++ {
		e, _, err := new(FrameDecoder).Next(&Arena{}, string(AppendFrame(nil, JSONFrame, string(list[:cut]))))
		want := map[int]string{1: `{}`, 4: `{"timestamp":"\""}`, len(list): `{"timestamp":"\"","own":[1]}`}[cut]
		if (err == nil) != (want != "") || err == nil && e.Body.String() != want {
			t.Errorf("%d bytes gave %v, %v", cut, e.Body, err)
		}
	}
}

func TestFieldListsComeBackWhateverTheyShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var decoder FrameDecoder
	var arena Arena
	var got, want []Value
	for range 500 {
		list, fields := OpenFieldList(nil), []Field{}
		for range random.IntN(40) {
			f := Field{[]string{"resource", "scope", "own", ""}[random.IntN(4)], String(strings.Repeat("\x00", random.IntN(200)))}
			if random.IntN(2) == 0 {
				list = ListName(f.Name).AppendText(list, f.Value.Str())
			} else {
				f.Value = Object([]Field{{"n", Int(random.Int64N(2))}})
				list = ListName(f.Name).AppendJSON(list, f.Value.AppendJSON(nil))
			}
			fields = append(fields, f)
		}
		e, _, err := decoder.Next(&arena, string(AppendFrame(nil, JSONFrame, string(list))))
		if err != nil {
			t.Fatal(err)
		}
		if got, want = append(got, e.Body), append(want, Object(fields)); random.IntN(20) == 0 {
			arena.Reset()
		}
	}
	for i := range got {
		if !identical(got[i], want[i]) {
			t.Fatalf("got %v, want %v", got[i], want[i])
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add("\x19\x00\x00\x00\x00\x81\x02\"\x03own\x07[1]")
	f.Add("\x06\x00\x00\x00a")
	f.Fuzz(func(t *testing.T, payload string) {
		var decoder FrameDecoder
		if _, rest, err := decoder.Next(&Arena{}, payload); err == nil && len(rest) > len(payload)-FrameHeaderSize {
			t.Error("a frame was read from nothing")
		}
	})
}
