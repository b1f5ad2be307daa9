package file

import (
	"strings"
	"testing"

	"weir/pipeline/pipelinetest"
)

func messages(run *pipelinetest.Run) (lines []string) {
	for _, e := range run.Sink("out").Events() {
		message, _ := e.Get("message")
		lines = append(lines, message.Str())
	}
	return lines
}

func TestCharset(t *testing.T) {
	for _, c := range []struct {
		charset, text, want string
		invalid             int64
	}{
		{"windows-1251", "\xe4\xe8\xf1\xea\nok\n", "диск ok", 0},
		{"shift_jis", gzipped("\x83\x8d\x83\x4f\n\x83\n"), "ログ \uFFFD", 1},
		{"utf-16le", "a\x00\r\x00\n\x00b\x00", "a b", 0},
		{"windows-1251", "\uFEFFé\n", "é", 0},
		{"utf-8", "\xe4\xe8\nok\n\xff", "\xe4\xe8 ok \xff", 2},
	} {
		write(t, map[string]string{"a.log": c.text})
		run := pipelinetest.Start(t, pipelineOf("paths: a.log, charset: "+c.charset), Type)
		if err := run.Wait(); err != nil {
			t.Fatal(err)
		}
		got, invalid := strings.Join(messages(run), " "), run.Stats("in").Counts["invalid_text"]
		if got != c.want || invalid != c.invalid || strings.Contains(run.Log(), "set `charset`") != (c.invalid > 0) {
			t.Errorf("%q as %s gave %q, and %d invalid lines", c.text, c.charset, got, invalid)
		}
	}
}

func TestGzipIsReadAsZcatReadsIt(t *testing.T) {
	padding := strings.Repeat("\x00", 70_000)
	write(t, map[string]string{
		"a.gz": gzipped("a\n") + padding, "b.gz": gzipped("b") + gzipped("") + padding + gzipped("1\n") + "\x00", "c.gz": gzipped("c\n") + "signature",
	})
	run := pipelinetest.Start(t, pipelineOf("paths: '*.gz'"), Type)
	if err := run.Wait(); err != nil || run.Stats("in").Counts["gzip_trailing_data"] != 1 {
		t.Errorf("%v, with %v", err, run.Stats("in").Counts)
	}
	expectLines(t, "the files", messages(run), []string{"a", "b1", "c"})
}

func TestABadFileDoesNotStopTheOthers(t *testing.T) {
	torn := gzipped("a\n")
	write(t, map[string]string{"a.log": torn[:len(torn)-3], "c.log": "c\n", "d.log": "BZh91AY&SY\x80\n\x01"})
	symlink(t, "nowhere", "b.log")
	for _, want := range [][]string{{"a", "c"}, nil} {
		run := pipelinetest.Start(t, "data_dir: data\n"+pipelineOf("paths: '*.log'"), Type)
		if err := run.Wait(); err == nil || !strings.Contains(err.Error(), "a.log: the gzip data is cut short") || !strings.Contains(err.Error(), "b.log") ||
			!strings.Contains(err.Error(), "d.log: it is compressed with bzip2") {
			t.Errorf("the run ended with %v", err)
		}
		expectLines(t, "the run", messages(run), want)
	}
}

func TestMultilineOnJSONObjectsGetsANotice(t *testing.T) {
	for text, want := range map[string]bool{`{"log":"a\n"}`: true, "a\n{\"b\":1}\n": false} {
		write(t, map[string]string{"a.log": text})
		run := pipelinetest.Start(t, pipelineOf("paths: a.log, multiline: {start: '^[a{]'}"), Type)
		if err := run.Wait(); err != nil || strings.Contains(run.Log(), "multiline processor") != want {
			t.Errorf("%q: %v", text, err)
		}
	}
}
