package preview_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weir/internal/testing/samplelog"
	"weir/internal/testing/weirtest"
)

// eachLog runs a test on a generated broker log, and on each real one.
func eachLog(t *testing.T, test func(t *testing.T, log string)) {
	t.Run("generated", func(t *testing.T) { test(t, string(samplelog.New(1).Append(nil, 3000))) })
	t.Run("real", func(t *testing.T) {
		folder := filepath.Dir(weirtest.RealData(t, "kafka-logs/expected.json"))
		paths, _ := filepath.Glob(filepath.Join(folder, "*.log"))
		if len(paths) == 0 {
			t.Fatal("no logs in ", folder)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { test(t, read(t, path)) })
		}
	})
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// mainExample reads server.log and writes logs.jsonl. extraSinks is YAML.
func mainExample(t *testing.T, extraSinks string) string {
	return strings.NewReplacer(
		"type: http", "type: file", "address: 127.0.0.1:8080", "paths: [server.log]",
		"logs: {type: blackhole", "logs: {type: file, path: logs.jsonl", "\nsinks:\n", "\nsinks:\n"+extraSinks,
	).Replace(read(t, filepath.Join(weirtest.Root(t), "examples/kafka-logs.yaml")))
}

func TestCountsEqualARealRun(t *testing.T) {
	outputs := []string{"ingest", "parse", "parse.errors", "route.generating", "route.partition", "route.problems", "route.deleted", "route.unmatched", "count_partition"}
	var sinks string
	for i, output := range outputs {
		sinks += fmt.Sprintf("  copy%d: {type: file, path: %s.jsonl, inputs: [%[2]s]}\n", i, output)
	}
	eachLog(t, func(t *testing.T, log string) {
		dir := weirtest.NewDir(t, mainExample(t, sinks))
		dir.Write("server.log", log)
		var report struct {
			Outputs  map[string]struct{ Events, Bytes int }
			Patterns []struct{ Bytes int }
		}
		if err := json.Unmarshal([]byte(dir.Output("preview", "pipeline.yaml", "--input", "server.log", "--json")), &report); err != nil {
			t.Fatal(err)
		}
		if files, _ := os.ReadDir(dir.Path); slices.ContainsFunc(files, func(f os.DirEntry) bool { return f.Name() == "weir-data" || f.Name() == "logs.jsonl" }) {
			t.Errorf("the preview left %v", files)
		}
		if p := report.Patterns; len(p) != 20 || !slices.IsSortedFunc(p, func(a, b struct{ Bytes int }) int { return b.Bytes - a.Bytes }) {
			t.Errorf("patterns: %v", p)
		}
		dir.Output("run", "pipeline.yaml")
		for _, output := range outputs {
			written := dir.Read(output + ".jsonl")
			if got := report.Outputs[output]; got.Events != strings.Count(written, "\n") || got.Bytes != len(written) {
				t.Errorf("%s: previewed %+v; the run wrote %d events, %d bytes", output, got, strings.Count(written, "\n"), len(written))
			}
		}
	})
}

var (
	problemHeader = regexp.MustCompile(`^[^\n]{0,160}\] (WARN|ERROR|FATAL) `)
	infoLine      = regexp.MustCompile(`(?m)^\[[^\]]+\] INFO [^\r\n]+`)
)

type written struct {
	Timestamp, Level, Message string
	Description               json.RawMessage
	PatternName               string `json:"pattern_name"`
	PatternCount              int    `json:"pattern_count"`
	MergedCount               int    `json:"merged_count"`
}

// measured is what a run wrote, worked out with none of the preview's code.
type measured struct {
	routineBytes, represented int
	problems                  []string
	patterns                  map[string]bool
}

func measure(t *testing.T, dir *weirtest.Dir, file string) measured {
	dir.Write("logs.jsonl", "")
	dir.Output("run", file)
	m := measured{patterns: map[string]bool{}}
	for line := range strings.Lines(dir.Read("logs.jsonl")) {
		var w written
		if err := json.Unmarshal([]byte(line), &w); err != nil {
			t.Fatal(err)
		}
		m.represented += max(w.PatternCount, w.MergedCount, 1)
		if w.PatternName != "" {
			m.patterns[w.PatternName] = true
		}
		if w.MergedCount == 0 && problemHeader.MatchString(w.Message+"] "+w.Level+" ") {
			m.problems = append(m.problems, line)
		} else {
			m.routineBytes += len(line)
		}
	}
	slices.Sort(m.problems)
	return m
}

func TestSuggestionOnARealRun(t *testing.T) {
	const minimal = "sources:\n  in: {type: file, paths: [server.log], multiline: {start: '^\\['}}\nsinks:\n  logs: {type: file, path: logs.jsonl, inputs: [in]}\n"
	for name, yaml := range map[string]string{"main example": mainExample(t, ""), "minimal": minimal} {
		t.Run(name, func(t *testing.T) {
			eachLog(t, func(t *testing.T, log string) { checkSuggestion(t, yaml, log) })
		})
	}
}

func checkSuggestion(t *testing.T, yaml, log string) {
	dir := weirtest.NewDir(t, yaml)
	dir.Write("server.log", log)
	dir.Write("lean.yaml", dir.Output("preview", "pipeline.yaml", "--input", "server.log", "--suggest"))
	if strings.Contains(yaml, "\ntests:") {
		dir.Output("test", "lean.yaml")
	}
	routineBytes := 0
	for text := range strings.SplitSeq(log, "\n[") {
		if !problemHeader.MatchString(text) {
			routineBytes += len(text) + len("\n[")
		}
	}
	// In one log, a line of each kind and one more for each summary are 41% of the routine bytes.
	least := 0.65
	if strings.Contains(t.Name(), "kafka-2.8.0") {
		least = 0.45
	} else if strings.HasSuffix(t.Name(), "generated") {
		least = 0.75
	}
	before, after := measure(t, dir, "pipeline.yaml"), measure(t, dir, "lean.yaml")
	cut := 1 - float64(after.routineBytes)/float64(routineBytes)
	if t.Logf("%d patterns cut %.1f%% of the routine bytes", len(after.patterns), 100*cut); cut < least {
		t.Errorf("that is under %.0f%%", 100*least)
	}
	if after.represented != before.represented || len(after.patterns) == 0 {
		t.Errorf("%v stand for %d events, want %d", slices.Collect(maps.Keys(after.patterns)), after.represented, before.represented)
	}
	if len(after.problems) == 0 || !slices.Equal(after.problems, before.problems) {
		t.Errorf("%d problems are written, want the same %d", len(after.problems), len(before.problems))
	}

	// Every routine line again: once as a WARN, and once with words that were never seen.
	var unseen strings.Builder
	for _, line := range infoLine.FindAllString(log, -1) {
		if len(line) < 250 {
			fmt.Fprintf(&unseen, "%s\n%s\n", strings.Replace(line, "] INFO ", "] WARN ", 1), strings.Replace(line, "] INFO ", "] INFO quite new ", 1))
		}
	}
	dir.Write("server.log", unseen.String())
	before, after = measure(t, dir, "pipeline.yaml"), measure(t, dir, "lean.yaml")
	if after.represented != before.represented || !slices.Equal(after.problems, before.problems) {
		t.Errorf("of unseen lines, %d of %d events and %d of %d problems are left", after.represented, before.represented, len(after.problems), len(before.problems))
	}
}

func TestCommandLine(t *testing.T) {
	dir := weirtest.NewDir(t, strings.Replace(mainExample(t, "  dropped: {type: blackhole, inputs: [route.problems]}\n"), "[route.problems, ", "[", 1))
	log := "[2024-03-15 10:00:00,000] WARN \x1b]0;title\a gone\n[2024-03-15 10:00:00,000] INFO \x1b[2J fine\n[odd\x1b[2J"
	dir.Write("server.log", log)
	for _, c := range []struct {
		args, want string
		code       int
	}{
		{"preview pipeline.yaml --input -", "WARN or worse that reach no log sink: 1 of 1", 0},
		{"preview pipeline.yaml --input - --fail-on-loss", "discarded by the sink dropped", 1},
		{"preview pipeline.yaml --input - --html -", "<svg", 0},
		{"preview pipeline.yaml --input - --suggest", "none is summarised", 0},
		{"preview pipeline.yaml", "--input", 1},
		{"preview pipeline.yaml --input absent.log", "absent.log", 1},
		{"preview pipeline.yaml --input .", ". is a directory; give", 1},
		{"preview pipeline.yaml --input server.log --html --json", "needs a file", 1},
		{"preview pipeline.yaml --input server.log --html ./server.log", "would overwrite", 1},
		{"test pipeline.yaml --run DELETIONS", "1 of 1 tests passed", 0},
		{"test pipeline.yaml --run absent", "no test", 1},
		{"test broken.yaml", "value: want 3, got 2", 1},
	} {
		dir.Write("broken.yaml", strings.Replace(dir.Read("pipeline.yaml"), "value: 2", "value: 3", 1))
		cmd := exec.Command(weirtest.Binary(t), strings.Fields(c.args)...)
		cmd.Stdin = strings.NewReader(log)
		process := dir.StartCommand(cmd)
		code := process.Wait()
		if output := process.Stdout() + process.Stderr(); code != c.code || !strings.Contains(output, c.want) || strings.ContainsAny(output, "\x1b\a") {
			t.Errorf("weir %s: exit %d:\n%q", c.args, code, output)
		}
	}
}
