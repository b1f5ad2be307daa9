package framing

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weir/pipeline/event"
)

func containerSettings(start string) *Settings {
	s := settings(Auto, start)
	s.Container, s.MaxLineSize = true, 64
	return s
}

func criLine(output, flag, text string) string {
	return fmt.Sprintf("2026-01-01T01:00:00.5+01:00 %s %s %s\n", output, flag, text)
}

func dockerLine(output, log string) string {
	return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2026-01-01T00:00:00.5Z"}`+"\n", log, output)
}

func TestContainerLogs(t *testing.T) {
	id := strings.Repeat("0f", 32)
	for name, c := range map[string]struct {
		path, start, input string
		want, failed       []string
	}{
		"fragments of two outputs": {
			input: criLine("stdout", "P", "a ") + criLine("stderr", "P", "x") + criLine("stdout", "F", "b\r") + criLine("stderr", "F", "") + criLine("stdout", "F", " "),
			want:  []string{`{"message":"a b","stream":"stdout"}`, `{"message":"x","stream":"stderr"}`},
		},
		"Docker": {
			path: "/var/lib/docker/containers/" + id + "/" + id + "-json.log.1", input: dockerLine("stdout", "a") + dockerLine("stdout", "b\r\n") + dockerLine("stderr", "unfinished"),
			want: []string{`{"message":"ab","stream":"stdout","container":"` + id + `"}`, `{"message":"unfinished","stream":"stderr","container":"` + id + `"}`},
		},
		"saved with CRs": {
			input: "\uFEFF" + strings.ReplaceAll(criLine("stdout", "F", "a")+criLine("stdout", "F", "b"), "\n", "\r"),
			want:  []string{`{"message":"a","stream":"stdout"}`, `{"message":"b","stream":"stdout"}`},
		},
		"Docker's attributes": {
			input: `{"log":"a\n","stream":"stdout","attrs":{"tag":"web"},"time":"2026-01-01T00:00:00.5Z"}`,
			want:  []string{`{"message":"a","stream":"stdout","attrs":{"tag":"web"}}`},
		},
		"a stack trace with the other output in between": {
			start: `^\S`, input: dockerLine("stderr", "ERROR\n") + dockerLine("stdout", "ok\n") + dockerLine("stderr", "\tat a\n") + dockerLine("stdout", "{\"a\":1}\n"),
			want: []string{`{"message":"ok","stream":"stdout"}`, `{"a":1,"stream":"stdout"}`, `{"message":"ERROR\n\tat a","stream":"stderr"}`},
		},
		"JSON that names another pod, in a static pod": {
			path: "/var/log/pods/kube-system_etcd-node1_5d1f/etcd/3.log", input: criLine("stdout", "F", `{"pod":"other","log_pod":1}`) + criLine("stdout", "F", "{oops"),
			want: []string{
				`{"log_log_pod":"other","log_pod":1,"stream":"stdout","namespace":"kube-system","pod":"etcd-node1","container":"etcd"}`,
				`{"message":"{oops","stream":"stdout","namespace":"kube-system","pod":"etcd-node1","container":"etcd"}`,
			},
		},
		"other text, and a line that is too long": {
			input: "plain text\n{}\n" + strings.Repeat(criLine("stdout", "P", strings.Repeat("x", 40)), 2) + criLine("stdout", "F", "") + criLine("stdout", "F", "ok"),
			want:  []string{`{"message":"ok","stream":"stdout"}`}, failed: []string{"1 invalid_container_record 10", "2 invalid_container_record 2", "4 line_too_long 64", "5 line_too_long 16"},
		},
	} {
		var got, failed []string
		err := containerSettings(c.start).Read(t.Context(), strings.NewReader(c.input), &event.Meta{File: c.path}, func(b Batch) {
			for _, e := range b.Events {
				if got = append(got, e.Body.String()); e.Time != 1767225600_500_000_000 {
					t.Errorf("%s: the time is %d", name, e.Time)
				}
			}
			for _, f := range b.Failed {
				failed = append(failed, fmt.Sprint(f.Fault.Line, " ", f.Fault.Reason, " ", len(show(f.Event))))
			}
		})
		if err != nil || !slices.Equal(got, c.want) || !slices.Equal(failed, c.failed) {
			t.Errorf("%s: got %s, with the failures %q and %v", name, got, failed, err)
		}
	}
}

func TestDockerGivesANameAnImageAndChosenLabelsButNoEnvironment(t *testing.T) {
	dir, id := t.TempDir(), strings.Repeat("ab", 32)
	config := `{"Name":"/web","Image":"sha256:0f","Config":{"Image":"nginx:1.27","Env":["KEY=hidden"],"Labels":{"team":"a","teams":"b","c.d/e":"f"}}}`
	if err := os.WriteFile(filepath.Join(dir, "config.v2.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for wanted, labels := range map[string]string{"": "", "team c.*": `,"label":{"c.d/e":"f","team":"a"}`} {
		got := event.Object(labelsOf(filepath.Join(dir, id+"-json.log"), strings.Fields(wanted))).String()
		if want := `{"container":"` + id + `","container_name":"web","image":"nginx:1.27"` + labels + `}`; got != want {
			t.Errorf("%q: got %s", wanted, got)
		}
	}
}

// readContainer stops after each batch, and resumes from its position.
func readContainer(s *Settings, input string, readSize int) (got reading, err error) {
	for at, more := (Position{}), true; more && err == nil; {
		more = false
		err = s.Resume(context.Background(), shortReads{strings.NewReader(input), readSize}, at, nil, func(b Batch) {
			if !more {
				got.add(b)
				at, more = b.Position, true
			}
		})
	}
	return got, err
}

func TestAContainerLogResumesAfterAnyBatch(t *testing.T) {
	var parts []string
	for _, output := range outputNames {
		parts = append(parts, criLine(output, "P", strings.Repeat("p", 30)), criLine(output, "F", "head"), criLine(output, "F", " more"), dockerLine(output, "\n"), dockerLine(output, "{}\n"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := containerSettings(rapid.SampledFrom([]string{"", `^\S`}).Draw(rt, "start"))
		input := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(parts, "oops\n")), 1, 25).Draw(rt, "parts"), "")
		want, _ := readContainer(s, input, len(input))
		if got, err := readContainer(s, input, rapid.IntRange(20, 200).Draw(rt, "size")); err != nil || !slices.Equal(got.events, want.events) || !slices.Equal(got.failures, want.failures) {
			rt.Fatalf("got  %q, %v\nwant %q", got, err, want)
		}
	})
}

func FuzzContainerLog(f *testing.F) {
	f.Add(criLine("stdout", "P", "a")+dockerLine("stdout", "{}\n")+criLine("stderr", "F:x", " b"), uint8(7))
	f.Fuzz(func(t *testing.T, input string, cut uint8) {
		read := func(pieces ...string) (got reading) {
			tail, _ := containerSettings(`^\S`).NewTail(Position{}, Defaults().Charset, nil, got.add)
			for _, piece := range pieces {
				tail.Add([]byte(piece), true)
			}
			tail.Finish()
			return got
		}
		at := min(int(cut), len(input))
		if whole, parts := read(input), read(input[:at], input[at:]); !slices.Equal(whole.events, parts.events) || !slices.Equal(whole.failures, parts.failures) {
			t.Errorf("whole: %q\nin parts: %q", whole, parts)
		}
	})
}
