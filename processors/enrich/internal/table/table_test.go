package table

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"

	"weir/pipeline/event"
)

func lookUp(t Table, keys ...string) []event.Value {
	rows := make([]event.Value, len(keys))
	t.Find(new(event.Arena), keys, rows)
	return rows
}

func mustParse(t testing.TB, text string, spec Spec) Table {
	t.Helper()
	table, _, err := parse([]byte(text), spec)
	if err != nil {
		t.Fatalf("%.200q: %v", text, err)
	}
	return table
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for format, files := range map[string][]string{
		CSV: {
			"host,team\nweb,shop\ndb,data\n", "\ufeffhost,team\r\nweb,shop\r\n\r\ndb,data", "host,team\rweb,shop\rdb,data\r",
			"sep=;\nhost;team\nweb;shop\n;\n", "team\tHOST\nshop\tweb\n", "Hosts, by team\n\nhost | team\n web | \"shop\"\n",
			"host,team,,\nweb,shop,,\nhost,team,,\nweb,shop\n", ",host,team\n0,web,shop\n", "Sorted by,Host\r\n\r\nhost,team\r\nweb,shop,\r\ndb,data,\r\n",
			"\xff\xfeh\x00o\x00s\x00t\x00,\x00t\x00e\x00a\x00m\x00\n\x00w\x00e\x00b\x00,\x00s\x00h\x00o\x00p\x00",
		},
		JSON: {
			`[{"host":"db"},{"host":"web","team":"shop"}]`, "{\"host\":\"db\"}\r\n\r\n{\"team\":\"shop\",\"Host\":\"web\"}\r\n",
			"\ufeff" + `{"web":{"team":"shop"},"db":{}}`, `{"host":"web","team":"shop"}`,
		},
	} {
		for _, text := range files {
			rows := lookUp(mustParse(t, text, Spec{Format: format, Keys: []string{"host"}}), "web", "host", "")
			if got := fmt.Sprint(rows); got != `[{"team":"shop"} null null]` {
				t.Errorf("%q: got %s", text, got)
			}
		}
	}
}

func TestABadFileNamesItsFault(t *testing.T) {
	for _, c := range []struct {
		spec       Spec
		text, want string
	}{
		{Spec{}, " \n", "empty"},
		{Spec{}, "name,team\nweb,shop\n", `start with the columns ["name" "team"]`},
		{Spec{}, "host,team\nweb,shop\ndb", "line 3 has 1 cells, but the header has 2"},
		{Spec{}, "host,text,note\nweb,ok,\ndb,slow, then fine,\n", "line 3 has 4 cells"},
		{Spec{}, "host,cost\nweb,1,5\n", "line 2 has 3 cells"},
		{Spec{}, "host,team\nweb,\"shop\ndb,data\n", "line 2: cell 2: its quote is never closed"},
		{Spec{}, "host,team\nweb,a\n\nweb,b\n", `line 2 and line 4 differ, and both have the key "web"`},
		{Spec{}, "host,team,team\n", `two columns called "team"`},
		{Spec{}, "host,team\nweb,caf\xe9\n", "line 2 is not utf-8 text"},
		{Spec{Columns: []string{"taem"}}, "host,team\n", `"team"`},
		{Spec{CIDR: true}, "host\n10.0.0.0/8\n10.0.0.0/33\n", `line 3: "10.0.0.0/33" is not a network`},
		{Spec{CIDR: true}, "host,n\n10.0.0.0/8,1\n10.1.0.0/8,2\n", "line 2 and line 3 differ"},
		{Spec{Format: JSON}, "[{\"host\":\"a\"},\n{\"host\":", "line 2 is not valid JSON"},
		{Spec{Format: JSON}, `[{"host":"a"}`, "not valid JSON"},
		{Spec{Format: JSON}, `[["a"]]`, "expected an object"},
		{Spec{Format: JSON}, `[{"name":"a"}]`, "no row has a value for host"},
		{Spec{Format: JSON}, `[{"host":["a"]}]`, "cannot be a key"},
		{Spec{Format: JSON}, `{"v":1,"hosts":[{"host":"a"}]}`, "in the field \"hosts\"; set `rows`"},
		{Spec{Format: JSON, Columns: []string{"x"}}, `[{"host":"a"}]`, `no row has the column "x"`},
		{Spec{Format: MaxMind}, "host", "not a whole MaxMind database"},
	} {
		c.spec.Keys = []string{"host"}
		if _, _, err := parse([]byte(c.text), c.spec); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestEveryKeyFindsItsOwnRow(t *testing.T) {
	var text strings.Builder
	text.WriteString("k,v\n")
	keys := make([]string, 3000)
	for i := range keys {
		if keys[i] = fmt.Sprint(strings.Repeat("k", i%300), i); i%3 > 0 {
			fmt.Fprintf(&text, "%s,%d\n", keys[i], i)
		}
	}
	for i, row := range lookUp(mustParse(t, text.String(), Spec{Keys: []string{"k"}}), keys...) {
		if v, found := row.Get("v"); found != (i%3 > 0) || found && v.Str() != fmt.Sprint(i) {
			t.Fatalf("key %d found %v", i, row)
		}
	}
}

func TestRangesAgreeWithASearchOfEveryNetwork(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Addresses are mostly zeros or ones, so that networks nest, touch, and reach both ends.
	address := func() netip.Addr {
		b := make([]byte, []int{4, 16}[random.IntN(2)])
		fill := byte(-random.IntN(2))
		for i := range b {
			b[i] = fill
		}
		b[random.IntN(len(b))] ^= byte(random.IntN(3)) << random.IntN(7)
		ip, _ := netip.AddrFromSlice(b)
		return ip
	}
	for range 200 {
		text, networks := "net\n", make([]netip.Prefix, random.IntN(40))
		for i := range networks {
			ip := address()
			networks[i], _ = ip.Prefix(random.IntN(ip.BitLen() + 1))
			text += networks[i].String() + "\n"
		}
		keys := make([]string, 100)
		for i := range keys {
			keys[i] = address().String()
		}
		for i, row := range lookUp(mustParse(t, text, Spec{Keys: []string{"net"}, Columns: []string{"net"}, CIDR: true}), keys...) {
			want, bits := "", -1
			for _, n := range networks {
				if n.Contains(netip.MustParseAddr(keys[i])) && n.Bits() > bits {
					want, bits = n.String(), n.Bits()
				}
			}
			if got, _ := row.Get("net"); got.Str() != want {
				t.Fatalf("%s found %v, want %q, in\n%s", keys[i], row, want, text)
			}
		}
	}
}

func TestMaxMind(t *testing.T) {
	text := func(s string) string { return string(rune(0x40+len(s))) + s }
	const mapOfOne, mapOfTwo, mapOfThree, oneByteNumber = "\xe1", "\xe2", "\xe3", "\xa1"
	// The tree's one node gives 0.0.0.0/1 the first record, and the rest none.
	database := "\x00\x00\x11\x00\x00\x01" + strings.Repeat("\x00", 16) +
		mapOfTwo + text("as") + oneByteNumber + "\x07" + text("country") + mapOfOne + text("iso_code") + text("NO") +
		"\xab\xcd\xefMaxMind.com" + mapOfThree +
		text("node_count") + oneByteNumber + "\x01" + text("record_size") + oneByteNumber + "\x18" + text("ip_version") + oneByteNumber + "\x04"
	for want, columns := range map[string][]string{
		`{"as":7,"country":{"iso_code":"NO"}}`: nil,
		`{"country":{"iso_code":"NO"}}`:        {"country.iso_code", "city.name"},
	} {
		rows := lookUp(mustParse(t, database, Spec{Format: MaxMind, Columns: columns}), "10.0.0.1", "::ffff:10.0.0.2", "192.0.2.1", "::1", "-")
		if got := fmt.Sprint(rows); got != fmt.Sprintf("[%s %[1]s null null null]", want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"k,v\n\"a\",1\n", "t\nv;k\n1;10.0.0.0/8\n", `[{"k":1,"v":[2]}]`, `{"::/0":{"v":null}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		for _, spec := range []Spec{{Format: CSV}, {Format: JSON}, {Format: CSV, CIDR: true}, {Format: JSON, CIDR: true}} {
			spec.Keys = []string{"k"}
			if table, _, err := parse([]byte(text), spec); err == nil {
				lookUp(table, "a", "1", "10.0.0.1", "::1")
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for _, size := range []int{1000, 1_000_000} {
		var text strings.Builder
		text.WriteString("k,team,zone\n")
		keys := make([]string, size)
		for i := range keys {
			keys[i] = netip.AddrFrom4([4]byte{byte(i >> 16), byte(i >> 8), byte(i), 1}).String()
			fmt.Fprintf(&text, "%s,team-%d,zone-%d\n", keys[i], i, i%7)
		}
		wanted := make([]string, 1<<20)
		for i := range wanted {
			wanted[i] = strings.Clone(keys[rand.IntN(size)])
		}
		for _, cidr := range []bool{false, true} {
			b.Run(fmt.Sprintf("rows=%d/cidr=%t", size, cidr), func(b *testing.B) {
				table, rows := mustParse(b, text.String(), Spec{Keys: []string{"k"}, CIDR: cidr}), make([]event.Value, 1024)
				for i := 0; b.Loop(); i = (i + len(rows)) % len(wanted) {
					table.Find(new(event.Arena), wanted[i:i+len(rows)], rows)
				}
			})
		}
	}
}
