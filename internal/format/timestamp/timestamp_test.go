package timestamp

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var reference = time.Date(2024, time.June, 1, 0, 0, 0, 0, time.UTC)

func zone(t *testing.T, name string) Zone {
	t.Helper()
	z, err := ParseZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func layouts(t *testing.T, texts ...string) (all []Layout) {
	t.Helper()
	for _, text := range texts {
		l, err := ParseLayout(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, l)
	}
	return all
}

func TestCommonSpellings(t *testing.T) {
	r := Reader{Reference: reference}
	for want, spellings := range map[string][]string{
		"2024-03-15T14:07:09Z": {
			"2024-03-15T14:07:09Z", "2024-03-15t14:07:09z", " 2024-03-15 14:07:09\r\n", "2024/3/15 14:07:09", "2024.03.15 14.07.09",
			"2024-03-15T16:07:09+02:00", "2024-03-15 09:07:09 -0500", "2024-03-15 17:07:09+03", "2024-03-15 14:07:09 +0000 UTC",
			"2024-03-15T15:07:09+01:00[Europe/Paris]", "2024-03-15 15:07:09 CET", "20240315T140709Z", "20240315140709",
			"[15/Mar/2024:07:07:09 -0700]", "Fri, 15 Mar 2024 14:07:09 GMT", "Friday, 15-Mar-24 14:07:09 UTC", "15 MARCH 2024 14:07:09",
			"Fri Mar 15 14:07:09 2024", "Fri Mar 15 10:07:09 EDT 2024", "Mar 15 14:07:09", "Mar 15, 2024 2:07:09 PM", "March 15th, 2024 at 2:07:09\u202fpm",
			"Fri Mar 15 2024 15:07:09 GMT+0100 (Central European Standard Time)", "15/03/2024 14:07:09", "3/15/2024, 2:07:09 PM", "15.03.2024 14:07:09",
			"2024-03-15 15:07:09 +0100 CET m=+0.001", "2024-03-15 17:37:09 +0330 +0330", "2024-03-15 11:07:09 -0300 -03 m=-12.5", "2024-03-16 00:07:09 +1000 ChST",
			"15-Mar-2024 15:07:09 Europe/Berlin", "[15-Mar-2024 11:07:09 America/Argentina/Buenos_Aires]", "2024-03-15T15:07:09[Europe/Paris]", "2024-03-15 09:07:09 Etc/GMT+5",
			"Fri, 15 Mar 2024 22:07:09.000000000 CST +08:00", "Fri, 15 Mar 2024 14:07:09 UTC +00:00", "2024-03-15 14:07:09.0 +00:00:00", "Fri Mar 15 11:07:09 -03 2024",
			"/Date(1710511629000)/", "/Date(1710511629000+0100)/", "15-MAR-24 03.07.09.000000 PM +01:00", "15MAR2024:14:07:09", "15-Mar-2024::14:07:09", "2024-03-15-14.07.09.000000",
			"2024年3月15日 14:07:09", "2024-03-15, 2:07:09 p.m.", "14:07:09.000 UTC Fri Mar 15 2024", "14:07:09 15/03/2024", "<Mar 15, 2024 3:07:09,000 PM CET>",
			"I0315 14:07:09.000000", "0315 14:07:09.000000", "03-15 14:07:09.000", "240315 14:07:09", "Fri 2024-03-15 14:07:09 UTC", "2024/03/15 - 14:07:09",
			"1710511629", "1710511629000", "1710511629000000", "1710511629000000000", "1.710511629e9",
		},
		"2024-03-15T14:07:09.123Z":       {"2024-03-15 14:07:09,123", "2024-03-15 14:07:09:123", "15-Mar-2024 14:07:09.123", "1710511629.123", "1710511629123"},
		"2024-03-15T14:07:09.123456789Z": {"2024-03-15T14:07:09.1234567891Z", "1710511629123456789", "1710511629123.456789"},
		"2024-03-03T00:00:00Z":           {"2024-03-03", "20240303", "03/03/2024", "3 Mar 2024", "Mar. 3, 2024", "2024-03-03 12:00 AM", "2024-03-02T24:00:00Z"},
		"2023-12-31T23:59:59Z":           {"Dec 31 23:59:59"},
	} {
		for _, text := range spellings {
			if got, err := r.Parse(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q: got %v, %v, want %s", text, got, err, want)
			}
		}
	}
}

func TestSettings(t *testing.T) {
	paris := zone(t, "europe/paris")
	for _, c := range []struct {
		reader     Reader
		text, want string
	}{
		{Reader{Order: "dmy"}, "01/02/2024", "2024-02-01T00:00:00Z"},
		{Reader{Order: "mdy"}, "01/02/24", "2024-01-02T00:00:00Z"},
		{Reader{Order: "ymd"}, "17/06/09 20:10:40", "2017-06-09T20:10:40Z"},
		{Reader{Unit: "ms"}, "-1500", "1969-12-31T23:59:58.5Z"},
		{Reader{Unit: "s"}, "20240303", "1970-08-23T06:18:23Z"},
		{Reader{Unit: "ns"}, "5", "1970-01-01T00:00:00.000000005Z"},
		{Reader{Zone: paris}, "2024-07-01 12:00:00", "2024-07-01T10:00:00Z"},
		{Reader{Zone: paris}, "2024-07-01 12:00:00Z", "2024-07-01T12:00:00Z"},
		{Reader{Zone: paris}, "2024-10-27 02:30:00 CET", "2024-10-27T01:30:00Z"},
		{Reader{Zone: paris, RepeatedHour: "earlier"}, "2024-10-27 02:30:00", "2024-10-27T00:30:00Z"},
		{Reader{Zone: paris, RepeatedHour: "later"}, "2024-10-27 02:30:00", "2024-10-27T01:30:00Z"},
		{Reader{Zone: zone(t, "-03:30")}, "2024-07-01 12:00", "2024-07-01T15:30:00Z"},
		{Reader{Zone: zone(t, "Asia/Shanghai")}, "2024-07-01 12:00:00 CST", "2024-07-01T04:00:00Z"},
		{Reader{Reference: time.Date(2025, 12, 31, 23, 0, 0, 0, time.UTC)}, "Jan  1 00:00:01", "2026-01-01T00:00:01Z"},
		{Reader{Reference: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}, "Feb 29 00:00:01", "2024-02-29T00:00:01Z"},
		{Reader{Layouts: layouts(t, "%Y%m%d", "%d/%m/%Y %H:%M:%S.%f")}, "1/2/2024 03:04:05.25", "2024-02-01T03:04:05.25Z"},
		{Reader{Layouts: layouts(t, "%Y%m%d%H%M%S")}, "20240102030405", "2024-01-02T03:04:05Z"},
		{Reader{Layouts: layouts(t, "%F %H:%M:%S %L %z")}, "2024-02-01 03:04:05 120 +0100", "2024-02-01T02:04:05.12Z"},
		{Reader{Layouts: layouts(t, "%Y%m%d%H%M%S%3f")}, "20240102030405678", "2024-01-02T03:04:05.678Z"},
		{Reader{Layouts: layouts(t, "%+")}, "2024-02-01T03:04:05.5+01:00", "2024-02-01T02:04:05.5Z"},
		{Reader{Layouts: layouts(t, "%+")}, "Thu Feb  1 03:04:05 UTC 2024", "2024-02-01T03:04:05Z"},
		{Reader{Layouts: layouts(t, "%FT%T%.f%:z")}, "2024-02-01T03:04:05Z", "2024-02-01T03:04:05Z"},
		{Reader{Layouts: layouts(t, "%F %T,%3f")}, "2024-02-01 03:04:05", "2024-02-01T03:04:05Z"},
		{Reader{Layouts: layouts(t, "%F %T")}, "2024-02-01 03:04:05.25", "2024-02-01T03:04:05.25Z"},
		{Reader{Layouts: layouts(t, "%T.%d.%m.%y")}, "03:04:05.01.02.24", "2024-02-01T03:04:05Z"},
		{Reader{Layouts: layouts(t, "%s%.3f"), Zone: paris}, "86400.5", "1970-01-02T00:00:00.5Z"},
		{Reader{Layouts: layouts(t, "%Y.%j %p %l:%M")}, "2024.060 PM  2:07", "2024-02-29T14:07:00Z"},
		{Reader{Layouts: layouts(t, "%a %v %r %Z")}, "Thu  1-Feb-2024 12:04:05 AM Asia/Tokyo", "2024-01-31T15:04:05Z"},
		{Reader{Zone: zone(t, "Asia/Makassar")}, "2024-07-01 12:00:00 WITA", "2024-07-01T04:00:00Z"},
		{Reader{Layouts: layouts(t, "%F %T%z")}, "2024-02-01 03:04:05+01:00", "2024-02-01T02:04:05Z"},
		{Reader{Layouts: layouts(t, "%F %T %Z")}, "2024-02-01 03:04:05 PST", "2024-02-01T11:04:05Z"},
		{Reader{Layouts: layouts(t, "%FT%TZ"), Zone: paris}, "2024-02-01T03:04:05Z", "2024-02-01T03:04:05Z"},
		{Reader{Layouts: layouts(t, "02.01. 15:04"), Zone: paris, Reference: reference}, "01.02. 03:04", "2024-02-01T02:04:00Z"},
	} {
		if got, err := c.reader.Parse(c.text); err != nil || got.Format(time.RFC3339Nano) != c.want {
			t.Errorf("%q: got %v, %v, want %s", c.text, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	r := Reader{Zone: zone(t, "Europe/Paris")}
	for text, want := range map[string]string{
		"01/02/2024":                         "1 February 2024 or 2 January 2024; set date_order",
		"17/06/09":                           "ambiguous",
		"2024-07-01 12:00:00 IST":            "IST does not name one offset",
		"2024-10-27 02:30:00":                "set repeated_hour",
		"2024-03-31 02:30:00":                "skipped",
		"12345":                              "set its unit",
		"202403151407":                       "%Y%m%d%H%M, or set its unit",
		"133549852290000000":                 "ticks",
		"638461084290000000":                 "ticks",
		"17105116290":                        "set its unit",
		"2023-02-29":                         "exists",
		"31/31/2024":                         "exists",
		"2024-03-15 25:00:00":                "exists",
		"2024-03-15 12:00:00 XYZ":            "XYZ does not name one offset",
		"2024-03-15 12:00:00 Europe/Nowhere": `" Europe/Nowhere" follows`,
		"2024-10-27 02:30:00 Europe/Berlin":  "twice in Europe/Berlin",
		"2024-03-15 12:00:00 +0100 +0200":    `" +0200" follows`,
		"14:07:09.123":                       "no date",
		"Mar 15":                             "give its layout",
		"":                                   "give its layout",
	} {
		if got, err := r.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v, want an error with %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"yyyy-MM-dd": "%Y-%m-%d", "%H:%M": "no month", "%F %q": "%q is not", "%F %I:%M": "AM or PM"} {
		if _, err := ParseLayout(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("layout %q: got %v, want %q", text, err, want)
		}
	}
	if _, err := ParseZone("Mars/Olympus"); err == nil {
		t.Error("an unknown zone was accepted")
	}
}

func TestReadsWhatTheStandardLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := time.Unix(random.Int64N(4e9)+86400, 0).In(time.FixedZone("", (random.IntN(96)-48)*900))
		for _, layout := range []string{time.RFC3339, time.RFC1123Z, time.RubyDate, "02/Jan/2006:15:04:05 -0700", "January 2, 2006 3:04:05 PM -07:00"} {
			if got, err := new(Reader).Parse(want.Format(layout)); err != nil || !got.Equal(want) {
				t.Fatalf("%q: got %v, %v", want.Format(layout), got, err)
			}
		}
	}
}

func TestFind(t *testing.T) {
	r, want := Reader{Reference: reference}, time.Date(2024, time.March, 15, 14, 7, 9, 0, time.UTC)
	for _, marked := range []string{
		"[«2024-03-15 14:07:09,123»] INFO started at 2020-01-01 00:00:00",
		"\ufeff«2024-03-15T14:07:09.123456789Z» stdout F hello",
		"\x1b[32m«2024-03-15 14:07:09»\x1b[0m - ready",
		"<34>«Mar 15 14:07:09» host su[12]: failed",
		"<165>1 «2024-03-15T14:07:09.003Z» host app - - - hello",
		`192.0.2.10 - ada [«15/Mar/2024:16:07:09 +0200»] "GET / HTTP/1.1" 200 5`,
		"«2024/03/15 14:07:09» [error] 7#7: open() failed",
		"[«Fri Mar 15 14:07:09.123456 2024»] [core:error] denied",
		"«2024-03-15 14:07:09.123 UTC» [41] LOG:  checkpoint",
		"[«15-Mar-2024 15:07:09 Europe/Berlin»] PHP Warning:  oops",
		"«2024-03-15 14:07:09» INFO GET/POST allowed",
		"1:M «15 Mar 2024 14:07:09.123» * Ready",
		"«I0315 14:07:09.123456»       1 main.go:9] up",
		"«03-15 14:07:09.811»  1702  2395 D Window: shown",
		"«240315 140709» 148 INFO dfs.DataNode: up",
		"INFO  [main] «2024-03-15 14:07:09,123» Daemon.java:1 - up",
		"«Mar 15, 2024 2:07:09 PM» org.example.Main run",
		`{"level":"info","id":1234567890,"ts":«1710511629.5»,"msg":"up"}`,
		`{"t":{"$date":"«2024-03-15T14:07:09.123+00:00»"}}`,
		"type=SYSCALL msg=audit(«1710511629.243»:24287): ok",
		"«1710511629.123»    12 192.0.2.1 TCP_MISS/200",
		`level=info version=1.2.24 time="«2024-03-15T14:07:09Z»"`,
	} {
		before, rest, _ := strings.Cut(marked, "«")
		stamp, after, _ := strings.Cut(rest, "»")
		line := before + stamp + after
		m, err := r.Find(line)
		if err != nil || !m.Time.Truncate(time.Second).Equal(want) || line[m.Start:m.End] != stamp {
			t.Errorf("%q: got %v from %q, %v", line, m.Time, line[m.Start:m.End], err)
		}
	}
	for _, line := range []string{"", "\tat a.B.run(B.java:12)", "order 1710511629 is due on 2024-03-15", strings.Repeat("x ", 100) + "2024-03-15 14:07:09"} {
		if m, err := r.Find(line); !errors.Is(err, ErrUnrecognized) {
			t.Errorf("%q: got %v, %v", line, m, err)
		}
	}
	if _, err := r.Find("01/02/2024 10:00:00 up"); !errors.Is(err, ErrAmbiguous) {
		t.Errorf("an ambiguous date gave %v", err)
	}
}

func TestReadingDoesNotAllocate(t *testing.T) {
	var r Reader
	allocations := testing.AllocsPerRun(10, func() {
		_, _ = r.Parse("2024-03-15T14:07:09.123+01:00")
		_, _ = r.Find("[2024-03-15 14:07:09,123] INFO up")
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"2024-03-15T14:07:09.1+01:00", "Fri Mar 15 2:07:09 PM CET 2024", "1.7e9", "I0315 14:07:09", "13/1/24", "%d %b %Y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := Reader{Reference: reference}
		if m, err := r.Find(text); err == nil && (m.Start >= m.End || m.End > len(text)) {
			t.Fatalf("match %v is outside the line", m)
		}
		if l, err := ParseLayout(text); err == nil {
			l.read(text)
		}
		got, err := r.Parse(text)
		if err != nil {
			return
		}
		if again, err := r.Parse(got.Format(time.RFC3339Nano)); err != nil || !again.Equal(got) {
			t.Fatalf("%v was read back as %v, %v", got, again, err)
		}
	})
}

func TestAFractionHasTheFewestGroupsOfDigitsThatHoldIt(t *testing.T) {
	for nanoseconds, want := range map[int64]string{0: "07", 5e8: "07.500", 1000: "07.000001", 738544600: "07.738544600"} {
		if got := Formatter("%S%.f")(time.Unix(7, nanoseconds)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
