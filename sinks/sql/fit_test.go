package sql

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pipeline/event"
)

func timeOf(t *testing.T, text string) event.Value {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return event.Time(at)
}

// fitting says what a column type stores of some values, and that it rejects others.
type fitting struct {
	// on holds the letters of target.is.
	on, declared string
	stored       map[string]string
	rejected     []string
}

var fittings = []fitting{
	{"pms", "BIGINT", map[string]string{`"42"`: "42", `4.0`: "4", `-9223372036854775808`: "-9223372036854775808", `true`: "1"},
		[]string{`1.5`, `"007"`, `"12abc"`, `"1e3"`, `""`, `9223372036854775808`, `[1]`}},
	{"pm", "SMALLINT", map[string]string{`32767`: "32767"}, []string{`32768`}},
	{"m", "BIGINT UNSIGNED", map[string]string{`18446744073709551615`: "18446744073709551615"}, []string{`-1`}},
	{"pms", "DOUBLE PRECISION", map[string]string{`0.1`: "0.1", `3`: "3", `"2.5"`: "2.5", `"2.5e-1"`: "0.25"}, []string{`9007199254740993`, `1e400`, `1e-400`, `"x"`}},
	{"pm", "FLOAT(24)", map[string]string{`0.5`: "0.5"}, []string{`0.123456789`, `16777217`}},
	{"m", "DOUBLE(6,2)", map[string]string{`1.25`: "1.25"}, []string{`1.255`, `123456.0`}},
	{"pm", "DECIMAL(5,2)", map[string]string{`1.230`: "1.23", `"25.79"`: "25.79", `1e2`: "100.00"}, []string{`1.234`, `1000`, `1e999999999`, `true`}},
	{"p", "NUMERIC", map[string]string{`1.50`: "1.50", `1e-30`: "0.000000000000000000000000000001"}, nil},
	{"p", "NUMERIC(5,-2)", map[string]string{`1200`: "1200", `0`: "0"}, []string{`1234`}},
	{"p", "cents", map[string]string{`1.25`: "1.25"}, []string{`1.255`}},
	{"s", "DECIMAL(30,2)", map[string]string{`1.25`: "1.25", `"1.50"`: "1.5", `"abc"`: "abc"}, []string{`12345678901234567890.12`, `"007"`, `" 7"`}},
	{"s", "", map[string]string{`"007"`: "007", `1.5`: "1.5"}, []string{`12345678901234567890.12`}},
	{"pm", "VARCHAR(3)", map[string]string{`"éé "`: "éé ", `123`: "123"}, []string{`"abcd"`, `"abc "`, `1234`}},
	{"p", "TEXT", map[string]string{`{"a":1}`: `{"a":1}`}, []string{`"a\u0000b"`}},
	{"ms", "TEXT", map[string]string{`"a\u0000b"`: "a\x00b"}, nil},
	{"m", "TINYTEXT CHARACTER SET latin1", nil, []string{`"語"`, `"` + strings.Repeat("a", 255) + ` "`}},
	{"m", "ENUM('a','b')", map[string]string{`"b"`: "b"}, []string{`"c"`, `2`}},
	{"m", "YEAR", map[string]string{`2024`: "2024"}, []string{`2024.5`, `24`}},
	{"p", "BOOLEAN", map[string]string{`true`: "true", `"FALSE"`: "false", `1`: "true"}, []string{`2`, `"yes"`}},
	{"pm", "TIMESTAMP(3) NULL", map[string]string{`"2024-01-02T03:04:05.678+02:00"`: "2024-01-02 01:04:05.678", `1704164645678`: "2024-01-02 03:04:05.678"},
		[]string{`"2024-01-02T03:04:05.6789Z"`, `"01/02/2024"`, `"now"`, `"2024-02-30 00:00:00"`, `true`}},
	{"pms", "DATE", map[string]string{`"2024-01-02"`: "2024-01-02"}, []string{`"2024-01-02T03:04:05Z"`}},
	{"pm", "TIME(0)", map[string]string{`"03:04:05"`: "03:04:05"}, []string{`"03:04:05.5"`, `"2024-01-02T03:04:05Z"`}},
	{"y", "JSON", map[string]string{`[18446744073709551615,0.30000000000000004,1.10]`: `[18446744073709551615, 0.30000000000000004, 1.1]`},
		[]string{`[1234567890.1234567891]`, `"[18446744073709551617]"`, `[9088544342.689998]`, `[1e400]`, `{"a":1,"a":2}`, `"not JSON"`}},
	{"p", "JSONB", map[string]string{`[1234567890.1234567891]`: `[1234567890.1234567891]`}, []string{`[{"a":1,"a":2}]`}},
	{"m", "CHAR(3)", map[string]string{`" a"`: " a"}, []string{`"a "`, `"ab "`}},
	{"p", "CHAR(3)", map[string]string{`"a"`: "a", `"ab "`: "ab"}, []string{`"a "`}},
	{"m", "BINARY(3)", map[string]string{`"abc"`: "abc"}, []string{`"ab"`, `"abcd"`}},
	{"m", `ENUM('It''s','a\\b','a)b','😀') CHARACTER SET utf8mb4`, map[string]string{`"It's"`: "It's", `"a\\b"`: `a\b`, `"a)b"`: "a)b", `"😀"`: "😀"},
		[]string{`"it's"`, `"It's "`}},
	{"m", "SET('a','b')", map[string]string{`"a,b"`: "a,b", `""`: ""}, []string{`"A"`, `3`, `"b,a"`, `"a,a"`, `"a,"`}},
	{"m", "SET('z','2','1','')", map[string]string{`"z,1"`: "z,1", `1`: "1"}, []string{`"1,2"`, `"z,"`}},
	{"p", "POINT", map[string]string{`"(0.1,-2)"`: "(0.1,-2)", `"+.5, 007.e1"`: "(0.5,70)", `"(NaN,-Infinity)"`: "(NaN,-Infinity)"},
		[]string{`"(9007199254740993,0)"`, `"(0,0.12345678901234567891)"`, `"(0x1.00000000000001p0,0)"`, `"(1e-400,0)"`}},
	{"p", "POINT[]", map[string]string{`["(1,2)"]`: `{"(1,2)"}`}, []string{`["(1,9007199254740993)"]`}},
	{"p", "CIRCLE", map[string]string{`"<(1,2),0.3>"`: "<(1,2),0.3>"}, []string{`"<(1,2),9007199254740993>"`}},
	{"p", "PATH", map[string]string{`"[(1,2),(3,4)]"`: "[(1,2),(3,4)]"}, []string{`"[(1,2),(3,9007199254740993)]"`}},
	{"p", "LINE", map[string]string{`"{1,-1,0.5}"`: "{1,-1,0.5}"}, []string{`"[(0,0),(3,1)]"`}},
	{"p", "INTERVAL", map[string]string{`"1.5 years 1.25 d"`: "1 year 6 mons 1 day 06:00:00", `"P0.25YT1.1S"`: "3 mons 00:00:01.1", `"0.1 decade"`: "1 year",
		`"1.1 milliseconds"`: "00:00:00.0011", `1.1`: "00:00:01.1", `"1.0000001 s"`: "00:00:01", `"P0000-00-00T00:00:01.1"`: "00:00:01.1"},
		[]string{`"1.55 years"`, `"0.01 Y"`, `"1 day .001 centuries"`, `"P1.1Y"`, `"P1.1YT1H"`, `"P11e-1Y"`, `"P1.1-00-00"`}},
	{"p", "INTERVAL(3)", nil, []string{`"1.55 years"`}},
	{"p", "JSONB", map[string]string{`["\ufffd","\\ud"]`: "[\"\ufffd\", \"\\\\ud\"]"}, []string{`["\ud83d"]`, "{\"\xff\":1}"}},
	{"m", "BIT(64)", nil, []string{`-1`}},
	{"m", "FLOAT(10,0)", map[string]string{`5`: "5"}, []string{`16777217`, `1.5`}},
	{"m", "TIMESTAMP NOT NULL", nil, []string{`null`}},
	{"m", "TEXT CHARACTER SET utf8mb3", map[string]string{`"語"`: "語"}, []string{`"😀"`}},
	{"p", "OID", map[string]string{`1`: "1"}, []string{`-1`}},
	{"p", "cents[]", map[string]string{`[1.25]`: "{1.25}"}, []string{`[1.255]`}},
	{"p", "INTERVAL(0)", map[string]string{`"90 s"`: "00:01:30"}, []string{`"1.5 s"`, `"soon"`}},
	{"p", "INTERVAL DAY", map[string]string{`"2 days"`: "2 days"}, []string{`"2 days 1 hour"`}},
	{"p", "INTERVAL MINUTE", map[string]string{`"60"`: "00:01:00"}, []string{`"61"`}},
	{"p", "INTERVAL MINUTE[]", map[string]string{`["60"]`: "{00:01:00}"}, nil},
	{"p", "BYTEA[]", map[string]string{`["a",""]`: `{"\\x61","\\x"}`}, nil},
	{"pms", "TEXT", map[string]string{`"\\N"`: `\N`, `"a\n\\.\r\n\tb\\"`: "a\n\\.\r\n\tb\\", `""`: ""}, nil},
	{"p", "TIMETZ(0)", map[string]string{`"01:02:03+02"`: "01:02:03+02"}, []string{`"01:02:03.5+02"`}},
	{"p", "TIMETZ", map[string]string{`"01:02:03Z"`: "01:02:03+00"}, []string{`"now"`, `"2024-01-02 01:02:03+02"`}},
	{"p", "TSRANGE", map[string]string{`"[\"2024-01-02 10:00:00\",2024-01-03T10:00:00Z)"`: `["2024-01-02 10:00:00","2024-01-03 10:00:00")`, `"empty"`: "empty"},
		[]string{`"[2024-01-02T10:00:00+02:00,)"`, `"[2024-01-02 10:00 PST,)"`, `"[now,)"`}},
	{"p", "DATERANGE", map[string]string{`"[2024-01-02,infinity)"`: "[2024-01-02,infinity)"}, []string{`"[2024-01-02 10:00,)"`, `"[01/02/2024,)"`}},
	{"s", "NUMERIC", map[string]string{`"E42"`: "E42", `"42"`: "42", `1e3`: "1000"}, []string{`"1e3"`, `"1.10"`, `"-0"`, `"1.5e3"`}},
	{"pa", "JSON", map[string]string{`{"a":[18446744073709551616]}`: `{"a":[18446744073709551616]}`, `"[1]"`: "[1]"}, []string{`"not JSON"`}},
	{"p", "UUID", map[string]string{`"123e4567-e89b-12d3-a456-426614174000"`: "123e4567-e89b-12d3-a456-426614174000"}, []string{`"x"`}},
	{"p", "TEXT[]", map[string]string{`["a\",\\b",null,"NULL"]`: `{"a\",\\b",NULL,"NULL"}`}, []string{`"{a}"`}},
	{"p", "NUMERIC(3,1)[]", map[string]string{`[1.5]`: `{1.5}`}, []string{`[1.55]`}},
}

func fitsExactly(x *target) {
	if x.dialect == postgres {
		x.exec("CREATE DOMAIN amount AS NUMERIC(5,2)", "CREATE DOMAIN cents AS amount")
	}
	for i, f := range fittings {
		if !x.is(f.on) {
			continue
		}
		table := fmt.Sprint("t", i)
		x.exec("CREATE TABLE " + table + " (id BIGINT, v " + f.declared + ")")
		var bodies, want []string
		for value, stored := range f.stored {
			bodies, want = append(bodies, fmt.Sprintf(`{"id":%d,"v":%s}`, len(bodies), value)), append(want, stored)
		}
		for _, value := range f.rejected {
			bodies = append(bodies, `{"v":`+value+`}`)
		}
		run := x.start("table: " + table)
		run.Source("in").Send(x.events(bodies...)...)
		run.Finish()
		got := x.query("SELECT " + x.pick("v::text", "v", "CAST(v AS BLOB)") + " FROM " + table + " ORDER BY id")[1:]
		if x.dialect == sqlite && f.declared == "DOUBLE PRECISION" {
			got = x.query("SELECT v FROM " + table + " ORDER BY id")[1:]
		}
		if letters := run.DeadLetters(); !slices.Equal(got, want) || len(letters) != len(f.rejected) {
			x.Errorf("%s stored %q and rejected %d; want %q and %d", f.declared, got, len(letters), want, len(f.rejected))
		}
	}

	x.exec("CREATE TABLE odd (f DOUBLE PRECISION, s " + x.pick("TEXT", "TEXT CHARACTER SET utf8mb4", "TEXT") + ")")
	x.write("table: odd", []event.Event{object("s", event.String("a\xffb")), object("s", event.Bytes([]byte{0xff})),
		object("s", event.Array([]event.Value{event.String("\xff")}))}, "does_not_fit", "does_not_fit", "does_not_fit")
	if nan := []event.Event{object("f", event.Float(math.NaN()))}; x.dialect == postgres {
		x.write("table: odd", nan)
		x.wantRows("SELECT f FROM odd WHERE s IS NULL", "NaN")
	} else {
		x.write("table: odd", nan, "does_not_fit")
	}

	if x.dialect == postgres {
		x.exec("CREATE TABLE keyed (k INTERVAL PRIMARY KEY, p POINT)")
		x.write("table: keyed, mode: upsert, key: {fields: [k]}, round: true",
			x.events(`{"k":"1.000001 s","p":"(9007199254740993,0)"}`, `{"k":"1.0000011 s"}`, `{"k":"1.55 years"}`), "does_not_fit", "does_not_fit")
		x.wantRows("SELECT k::text, p::text FROM keyed", "00:00:01.000001|(9.007199254740992e+15,0)")
	}

	x.exec("CREATE TABLE rounded (f DOUBLE PRECISION, day DATE, n BIGINT)")
	x.write("table: rounded, round: true", x.events(`{"f":0.1234567890123456789,"day":"2024-01-02T23:00:00Z"}`, `{"n":1.5}`), "does_not_fit")
	x.wantRows("SELECT f FROM rounded WHERE day = '2024-01-02'", "0.12345678901234568")
}
