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

func TestRowsFollowTheirOwnFilesSeparator(t *testing.T) {
	p := pipelinetest.NewProcessor(t, Type, "format: csv\ncolumns: [host, took_ms]\ndrop_source: true")
	p.Process(linesOf("excel", `"Host";"Took (ms)"`, "a;1,5")...)
	p.Process(linesOf("plain", `a,"1,5"`)...)
	p.Recover()
	p.Process(linesOf("excel", "a;1,5", "tookMs\thost", "1,5\ta", "host,took_ms", `a,"1,5"`)...)
	if got := strings.Join(pipelinetest.JSON(p.Take("")), ""); got != strings.Repeat(`{"host":"a","took_ms":"1,5"}`, 5) {
		t.Errorf("got %s, and errors %v", got, p.Take("errors"))
	}
	set := pipelinetest.NewProcessor(t, Type, "format: csv\ncolumns: [a, b]\nseparator: ','")
	if set.Process(linesOf("excel", "a;b", "1;2")...); len(set.Take("errors")) != 2 {
		t.Error("a separator that is set gave way to a header's")
	}
}

func TestWhatSurroundsATableIsNoSilentRow(t *testing.T) {
	for name, c := range map[string]struct {
		batches               [][]string
		rows, errors, notices int
	}{
		"a title":               {[][]string{{"Report 7,,", "March", ",,", "a,b,c", "1,2,3"}}, 1, 2, 0},
		"a header of two":       {[][]string{{"Who,Values,", "a,b,c", "1,2,3"}}, 1, 1, 0},
		"a full upper row":      {[][]string{{"Who,Values,Values", "a,b,c", "1,2,3"}}, 2, 0, 1},
		"a title on its own":    {[][]string{{"Report,,"}, {"a,b,c", "1,2,3"}}, 2, 0, 1},
		"no header":             {[][]string{{"1,,", "1,2,3"}}, 2, 0, 0},
		"files joined by cat":   {[][]string{{"a,b,c", "1,,", "a,b,c", "1,2,3"}}, 2, 0, 0},
		"a renamed column":      {[][]string{{"a,b,See", "1,2,3"}}, 1, 1, 0},
		"renamed and moved":     {[][]string{{"1,2,3", "b,a,See", "2,1,3"}, {"2,1,3", "a,b,c", "1,2,3"}}, 2, 3, 1},
		"rows above a header":   {[][]string{{"1,2,", "1,2,3", "a,b,c"}}, 2, 0, 1},
		"a stray separator":     {[][]string{{"a,b,c", "1,ok,", "2,slow, then fine,"}}, 1, 1, 0},
		"a separator ends rows": {[][]string{{"a,b,c", "1,2,3,", "1,2,3,"}}, 2, 0, 0},
		"all renamed":           {[][]string{{"x,y,z"}, {"1,2,3"}}, 2, 0, 1},
		"units":                 {[][]string{{"a,b,c", ",ms,kB"}, {"web,2,3"}}, 2, 0, 1},
		"only words":            {[][]string{{"a,b,c", "u,v,w", "x,y,z"}}, 2, 0, 0},
		"a missing number":      {[][]string{{"a,b,c", "web,-,3", "db,2,3"}}, 2, 0, 0},
		"totals":                {[][]string{{"a,b,c", "web,up,3", "db,up,4", "Total:,,7"}}, 2, 1, 0},
		"totals or a row":       {[][]string{{"a,b,c", "web,2,3", `TOTAL,2,"1,300.5"`}}, 2, 0, 1},
		"a row called total":    {[][]string{{"a,b,c", "web,up,3", "total,up,3"}}, 2, 0, 0},
		"a cell of two lines":   {[][]string{{`"one`, `two",2,3`, `27",2,3`}}, 1, 2, 0},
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
