package parse

import (
	"strings"
	"testing"

	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

func linesOf(file string, lines ...string) []event.Event {
	events := pipelinetest.Lines(lines...)
	for i := range events {
		events[i].Meta = &event.Meta{File: file}
	}
	return events
}

func TestRowsFollowTheirOwnFilesHeader(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "format: csv\ncolumns: [a, '', b]\ndrop_source: true")
	p.Process(linesOf("new", "B, a,x,,", "2,1,x")...)
	p.Process(linesOf("old", "1,x,2")...)
	p.Recover()
	p.Process(linesOf("new", "2,1,x,,", ",,", " , ,,,", "a,x,b", "1,x,2")...)
	if got := strings.Join(pipelinetest.JSON(p.Take("")), ""); got != strings.Repeat(`{"a":"1","b":"2"}`, 4) {
		t.Errorf("got %s, and errors %v", got, p.Take("errors"))
	}
	if dropped := p.Stats().Dropped; dropped["csv_empty"] != 2 || dropped["csv_header"] != 2 {
		t.Errorf("dropped %v", dropped)
	}
}

func TestAFieldMayBeMetadata(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "format: csv\nfield: meta.file\nseparator: /\ncolumns: [app, name]")
	p.Process(linesOf("shop/a.log", "x")...)
	p.Process(pipelinetest.Events(t, `{"meta":{"file":"own/b"}}`)...)
	want := `{"message":"x","app":"shop","name":"a.log"} {"meta":{"file":"own/b"},"app":"own","name":"b"}`
	if got := strings.Join(pipelinetest.JSON(p.Take("")), " "); got != want {
		t.Errorf("got %s", got)
	}
	if _, err := pipelinetest.ParseProcessor(Type, "format: timestamp\ntarget: meta.time"); err == nil || !strings.Contains(err.Error(), "event_time") {
		t.Errorf("got %v", err)
	}
}

func TestWhatStandsAboveAHeaderIsNoSilentRow(t *testing.T) {
	for name, c := range map[string]struct {
		batches               [][]string
		rows, errors, notices int
	}{
		"a title":             {[][]string{{"Report 7,,", "March", ",,", "a,b,c", "1,2,3"}}, 1, 2, 0},
		"a header of two":     {[][]string{{"Who,Values,", "a,b,c", "1,2,3"}}, 1, 1, 0},
		"a full upper row":    {[][]string{{"Who,Values,Values", "a,b,c", "1,2,3"}}, 2, 0, 1},
		"a title on its own":  {[][]string{{"Report,,"}, {"a,b,c", "1,2,3"}}, 2, 0, 1},
		"no header":           {[][]string{{"1,,", "1,2,3"}}, 2, 0, 0},
		"files joined by cat": {[][]string{{"a,b,c", "1,,", "a,b,c", "1,2,3"}}, 2, 0, 0},
		"a cell of two lines": {[][]string{{`"one`, `two",2,3`, `27",2,3`}}, 1, 2, 0},
	} {
		p := pipelinetest.NewProcessor(t, Type, "format: csv\ncolumns: [a, b, c]")
		for _, lines := range c.batches {
			p.Process(linesOf("a.csv", lines...)...)
		}
		if rows, failed, notices := p.Take(""), p.Take("errors"), p.Stats().Notices; len(rows) != c.rows || len(failed) != c.errors || len(notices) != c.notices {
			t.Errorf("%s: got %v, errors %v and notices %v", name, pipelinetest.JSON(rows), pipelinetest.JSON(failed), notices)
		}
	}
}
