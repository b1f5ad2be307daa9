package event

import (
	"slices"
	"testing"
)

func TestAReplacedValueDoesNotSurviveInARepeatedName(t *testing.T) {
	const text = `{"u":{"p":"old"},"a":1,"u":{"p":"old","p":"old"},"b":2}`
	v := mustParse(t, text)
	if got, err := PathOf("u", "p").Set(new(Arena), v, Int(0)); err != nil || got.String() != `{"a":1,"u":{"p":0},"b":2}` || v.String() != text {
		t.Errorf("Set gave %v, %v, and left %v", got, err, v)
	}
	if got := Object(Put(slices.Clone(v.Fields()), "u", Int(0))).String(); got != `{"a":1,"u":0,"b":2}` {
		t.Errorf("Put gave %s", got)
	}
}

func TestSetAndRemoveFollowTheEventsSpelling(t *testing.T) {
	for _, c := range [][4]string{
		{`a.b.c`, `{"a.b":{"c":1}}`, `{"a.b":{"c":0}}`, `{"a.b":{}}`},
		{`a.b.d`, `{"a.b":{"c":1}}`, `{"a.b":{"c":1,"d":0}}`, `{"a.b":{"c":1}}`},
		{`a.b.c`, `{"a.b":1}`, `{"a.b":1,"a":{"b":{"c":0}}}`, `{"a.b":1}`},
		{`a.b`, `{"a.b":1,"a":{"b":2}}`, `{"a.b":1,"a":{"b":0}}`, `{"a.b":1,"a":{}}`},
		{`l[0][-1]`, `{"l":[[1,2],3]}`, `{"l":[[1,0],3]}`, `{"l":[[1],3]}`},
		{`l[0].x`, `{"l":[{"y":1}]}`, `{"l":[{"y":1,"x":0}]}`, `{"l":[{"y":1}]}`},
		{`l[0]`, `{"l":[1],"l[0]":2}`, `{"l":[1],"l[0]":0}`, `{"l":[1]}`},
		{`l[0].x`, `{}`, `{"l":[{"x":0}]}`, `{}`},
		{`l[2]`, `{"l":[1]}`, `{"l":[1,null,0]}`, `{"l":[1]}`},
		{`l[-3]`, `{"l":[1]}`, `{"l":[0,null,1]}`, `{"l":[1]}`},
		{`l[0][1]`, `{"l":null}`, `{"l":[[null,0]]}`, `{"l":null}`},
		{`a.l[1].x`, `{"a.l":[1]}`, `{"a.l":[1,{"x":0}]}`, `{"a.l":[1]}`},
		{`size[bytes]`, `{}`, `{"size[bytes]":0}`, `{}`},
	} {
		path, err := ParsePath(c[0])
		if err != nil {
			t.Fatal(err)
		}
		v := mustParse(t, c[1])
		set, err := path.Set(new(Arena), v, Int(0))
		if removed := path.Remove(new(Arena), v); err != nil || set.String() != c[2] || removed.String() != c[3] || v.String() != c[1] {
			t.Errorf("%s in %s: Set gave %v, %v, and Remove %v", c[0], c[1], set, err, removed)
		}
	}
}

func TestAnIndexOverwritesNothingThatIsNotAnArray(t *testing.T) {
	v := mustParse(t, `{"s":"text","o":{},"l":[1]}`)
	for _, text := range []string{`s[0]`, `o[0].x`, `l[0].x`, `l[0][0]`, `l[1025]`, `l[-9223372036854775808]`, `l[9223372036854775807]`} {
		path, _ := ParsePath(text)
		if got, err := path.Set(new(Arena), v, Int(0)); err == nil || !Equal(got, v) {
			t.Errorf("%s: got %.80v, %v", text, got, err)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{`a.b`, `a\.b.l[0]`, `a["b.c"].d`, `"a.b"[1]`, `**.x*`, `count(*)`, `a\*`, `l[-1][0].`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var glob Glob
		if len(text) < 100 && glob.UnmarshalText([]byte(text)) == nil {
			glob.Start()
		}
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		v, err := path.Set(new(Arena), mustParse(t, `{"a.b":{"l":[[1],{"x":2}]},"a":{"b.c":{}},"l":[[0]]}`), String("set"))
		if got, _ := path.Get(v); err == nil && got.Str() != "set" {
			t.Errorf("%q gave %v after Set made %v", text, got, v)
		}
		path.Remove(new(Arena), v)
	})
}

func BenchmarkPathGet(b *testing.B) {
	v, _ := ParseJSON(`{"time":1,"level":"x","http":{"status":200,"req":{"method":"GET"}},"host":"h","service":"s","message":"m"}`)
	for _, text := range []string{"level", "http.status", "http.req.method", "gone", "http.gone", "gone.a.b"} {
		path, _ := ParsePath(text)
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				path.Get(v)
			}
		})
	}
}
