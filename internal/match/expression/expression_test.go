package expression

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"

	"weir/pipeline/event"
)

func eventOf(t testing.TB, json string) event.Event {
	t.Helper()
	body, err := event.ParseJSON(json)
	if err != nil {
		t.Fatal(err)
	}
	return event.Event{Body: body}
}

func sample(t testing.TB) event.Event {
	e := eventOf(t, `{"level":"WARN","type":"audit","count":3,"date":"2024-03-05","price":1.50,"ok":true,"none":null,
		"max":9223372036854775807,"big":18446744073709551615,"text":"Größe 42 KB","user-agent":"curl","meta":{"own":1},
		"http":{"status":503,"path":"/a"},"tags":["b","a","b"],"items":[{"n":2.0,"k":"x"},{"n":1,"k":"y"}],"ip":"10.1.2.3",
		"log.level":"debug","http.path":"flat","http.method":"GET"}`)
	e.Meta = &event.Meta{
		Topic: "orders", Key: event.Bytes([]byte("k1")), Origin: &event.Origin{Partition: 2, Offset: 7},
		Headers: []event.Header{{Name: "trace-id", Value: []byte("abc")}},
	}
	return e
}

func TestValues(t *testing.T) {
	e := sample(t)
	for _, c := range [][2]string{
		{`[type, count, date, type(count), count(tags, # == "b")]`, `["audit",3,"2024-03-05","int",2]`},
		{`[log.level, log.level == "debug", http.path, http.method, lower(log.level) contains "bug", log]`, `["debug",true,"/a","GET",true,null]`},
		{`[missing, missing.a.b, missing[0], level.a, tags[9], missing?.a, missing[1:]]`, `[null,null,null,null,null,null,null]`},
		{`[lower(missing), len(missing), trim(missing), missing + 1, -missing, map(missing, #), int(none)]`, `[null,null,null,null,null,null,null]`},
		{`[missing contains "", missing < 1, missing >= 1, missing matches ".*", missing startsWith "", 1 in missing]`, `[false,false,false,false,false,false]`},
		{`[missing == nil, missing != 1, !missing, missing || ok, missing not in ["a"]]`, `[true,true,true,true,true]`},
		{`["none" in $env, "missing" in $env, missing ?? "d", missing ? 1 : 2]`, `[true,false,"d",2]`},
		{`[max == 9223372036854775807, max == 9223372036854775806, big == 18446744073709551615, big > 18446744073709551614]`, `[true,false,true,true]`},
		{`[big in [18446744073709551614], max + 1, big - max, max * 2, big % 10, -9223372036854775808]`, `[false,9223372036854775808,9223372036854775808,18446744073709551614,5,-9223372036854775808]`},
		{`[int("18446744073709551615.9"), int(" 007 "), int(-2.7), float("1e3"), bool("No"), string(price), max(big, max)]`, `[18446744073709551615,7,-2,1000,false,"1.50",18446744073709551615]`},
		{`[price, price == 1.5, price * 2, count / 2, 2 ** 3, round(price), abs(-count), mean(count, price)]`, `[1.50,true,3,1.5,8,2,3,2.25]`},
		{`[meta.topic, meta.partition, meta["offset"], meta.key == "k1", meta.headers["trace-id"], meta.tombstone, meta.error.reason]`, `["orders",2,7,true,"abc",false,null]`},
		{`[field("user-agent"), $env["user-agent"], field("meta").own, http.status in 500..599]`, `["curl","curl",1,true]`},
		{`[text[:5], text[-2:], len(text), tags[-1], tags[1:], 1 < count < 5]`, `["Größe","KB",11,"b",["a","b"],true]`},
		{`{z: level, a: http}`, `{"z":"WARN","a":{"status":503,"path":"/a"}}`},
		{`let level = lower(level); level + "!"`, `"warn!"`},
		{`[any(items, .n > 1), sum(items, .n), sortBy(items, .n)[0].k, groupBy(tags, #), reduce(tags, #acc + #, "")]`, `[true,3,"y",{"a":["a"],"b":["b","b"]},"bab"]`},
		{`[filter(items, .k == "x"), find(tags, # == "z"), map(tags, #index), map(items, count(tags, # == "b"))]`, `[[{"n":2.0,"k":"x"}],null,[0,1,2],[2,2]]`},
		{`[uniq(tags), sort(tags, "desc"), keys(http), merge(http, {path: 1}), fromPairs(toPairs(http)) == http]`, `[["b","a"],["b","b","a"],["status","path"],{"status":503,"path":1},true]`},
		{`[split(text, " ")[1], tags | join("+"), replace(level, "W", "w"), toBase64(level), reverse(tags)[0], bitand(count, 1)]`, `["42","b+a+b","wARN","V0FSTg==","b",1]`},
		{"[extract(text, `(\\d+) KB`), extract(text, `x`), replace_regex(text, `\\d`, `#`), level matches type]", `["42",null,"Größe ## KB",false]`},
		{`[in_cidr(ip, "10.0.0.0/8"), in_cidr(ip, ["192.168.0.0/16"]), in_cidr(level, "::/0")]`, `[true,false,false]`},
		{`[toJSON(http), fromJSON("[18446744073709551615]"), sha256("abc")[:8], hash(level) == hash("WARN")]`, `["{\"status\":503,\"path\":\"/a\"}",[18446744073709551615],"ba7816bf",true]`},
		{`[len(uuid()), uuid() == uuid(), random_int(4, 4), pick([level]), random_float(1, 2) >= 1]`, `[36,false,4,"WARN",true]`},
		{`[date(date), date("01/02/2024 10:00", "%d/%m/%Y %H:%M", "Europe/Paris"), date(missing), date(date) + 1.5, date(date) - date("2024-03-04")]`, `["2024-03-05T00:00:00Z","2024-02-01T09:00:00Z",null,"2024-03-05T00:00:01.5Z",86400]`},
		{`[format_time(date, "%Y.%m.%d %H", "-05:00"), format_time(date, "Jan 2006"), unix(date), unix_milli(date)]`, `["2024.03.04 19","Mar 2024",1709596800,1709596800000]`},
		{`[md5("abc"), sha1("abc")[:8], sha512("abc")[:8], sha3("abc")[:8], crc32("123456789"), md5(missing), md5(count) == md5("3")]`, `["900150983cd24fb0d6963f7d28e17f72","a9993e36","ddaf35a1","b751850b",3421780262,null,true]`},
		{`[hmac("what do ya want for nothing?", "Jefe")[:16], hmac("what do ya want for nothing?", "Jefe", "md5"), hmac(level, type) == hmac("WARN", "audit")]`, `["5bdcc146bf60754e","750c783e6ab0b503eaa86e310a5db738",true]`},
		{`[toBase64("??>"), toBase64("??>?", "url"), fromBase64("Pz8-Pw"), fromBase64("Pz8+Pw=="), encode_base16(level), decode_base16("4f4B")]`, `["Pz8+","Pz8-Pw","??>?","??>?","5741524e","OK"]`},
		{`[encode_percent("a b+é/"), decode_percent("a%20b+c"), decode_gzip(fromBase64("H4sIAAAAAAAAA8vIBACsKpPYAgAAAA==")), encode_logfmt({a: "x y", n: none, l: [1]})]`, `["a%20b%2B%C3%A9%2F","a b+c","hi","a=\"x y\" n= l=[1]"]`},
		{`[truncate(text, 4, "…"), truncate(text, 11, "…"), strip_ansi("\x1b[1;31mred\x1b[0m\x1b]0;t\a!"), snakecase("HTTPStatus-code2Go"), camelcase("user_ID"), kebabcase("ÜberMaß")]`, `["Größ…","Größe 42 KB","red!","http_status_code2_go","userId","über-maß"]`},
		{`[parse_int("0xFF", 16), parse_int("ffffffffffffffff", 16), format_int(big, 16), format_int(-count, 2), parse_bytes("1.5 KiB"), round(2.346, 2), round(count, 2)]`, `[255,18446744073709551615,"ffffffffffffffff","-11",1536,2.35,3]`},
		{`[to_syslog_level(count), to_syslog_facility("23"), to_syslog_severity(level)]`, `["err","local7",4]`},
		{"[captures(text, `(?P<n>\\d+) (?P<u>\\w+)(?P<x>!)?`), captures(text, `(?P<z>z)`), extract_all(ip, `(\\d)\\.`), split_regex(text, ` +\\d*`)]", `[{"n":"42","u":"KB"},null,["0","1","2"],["Größe","","KB"]]`},
		{`[is_ipv4(ip), is_ipv6(ip), is_ipv6("::1"), is_ipv4(missing), is_private_ip(ip), is_private_ip("8.8.8.8"), ip_subnet(ip, 16), ip_subnet("2001:db8:1:2::1", 24, 48), ip_ntoa(ip_aton(ip) + 1)]`, `[true,false,true,false,true,false,"10.1.0.0","2001:db8:1::","10.1.2.4"]`},
		{`[exists(none), exists(missing), exists(http.method), exists(tags[2]), exists(tags[3]), exists(items[0].k), exists(field("http.status")), is_empty(""), is_empty(0), is_nullish(" - ")]`, `[true,false,true,true,false,true,true,true,false,true]`},
		{`[try(int(level), -1), try(int(level)), try(count, 0), try(missing, 1), try(level > 1 ? 1 : 2, 3), try(!(level > 1), 4), try(map(level, #), 5), map(["1", "x"], try(int(#), try(int(level), 0)))]`, `[-1,null,3,1,3,4,5,[1,0]]`},
		{`[compact({a: [none, "", 0], b: {c: {}}, d: false}), merge_deep({a: {x: 1}, b: {x: 1}}, {a: {y: 2}, b: 2}, {a: {x: 3}})]`, `[{"a":[0],"d":false},{"a":{"x":3,"y":2},"b":2}]`},
		{`[unflatten({"a.b.c": 1, "a.d": 2, "e": 3, "e.f": 4, "g": {"h.i": 5}, "g.j": 6}), unflatten({a_b: 1}, "_")]`, `[{"a":{"b":{"c":1},"d":2},"e":3,"e.f":4,"g":{"h":{"i":5},"j":6}},{"a":{"b":1}}]`},
		{`[map_keys(http, upper(#)), {a: items} | map_keys(# + "_", true), map_values(http, string(#)), map_values({a: [1, {b: 2}]}, # + count, true), map_keys(missing, #), try(map_keys(level, #), 1)]`,
			`[{"STATUS":503,"PATH":"/a"},{"a_":[{"n_":2.0,"k_":"x"},{"n_":1,"k_":"y"}]},{"status":"503","path":"/a"},{"a":[4,{"b":5}]},null,1]`},
		{`[map_keys(http, # + type), map_keys(http, # + string(#index)), map(items, map_values(#, string(#) + "!")), map_values({a: http}, .status)]`,
			`[{"statusaudit":503,"pathaudit":"/a"},{"status0":503,"path1":"/a"},[{"n":"2.0!","k":"x!"},{"n":"1!","k":"y!"}],{"a":503}]`},
		{`[from_unix(86400), from_unix(1500, "ms"), unix_micro(date), unix_nano(date), len(uuid_v7()), len(hostname()) > 0]`, `["1970-01-02T00:00:00Z","1970-01-01T00:00:01.5Z",1709596800000000,1709596800000000000,36,true]`},
		{`[duration("1m30s"), now() - duration("1h") < now()]`, `[90,true]`},
	} {
		x, err := ParseExpression(c[0])
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		for path, eval := range map[string]valueFunc{"closures": x.value, "VM": x.tree.onVM(x.tree.root)} {
			v, err := eval(e, nil)
			if got := string(v.AppendJSON(nil)); err != nil || got != c[1] {
				t.Errorf("%s on %s\n got %s, %v\nwant %s", c[0], path, got, err, c[1])
			}
		}
	}
}

func TestMistakesAreFoundWhenCompiling(t *testing.T) {
	for text, want := range map[string]string{
		` `:                                      "is empty",
		`level = "x"`:                            "at character 7: unexpected token Operator(\"=\"); compare with ==",
		"ok &&\n  meta.topik == 1":               "at line 2, character 8: meta has no \"topik\"; did you mean meta.topic?",
		`meta.user == 1`:                         `field("meta")`,
		`lowr(level) == "x"`:                     "did you mean lower?",
		`md4(a) == "x"`:                          "md4; docs",
		`ent(a) == 1`:                            "ent; docs",
		`encode_gzip(a) == "x"`:                  "encode_gzip; docs",
		`downcase(a) == "x"`:                     "use lower",
		`from_json(a) == "x"`:                    "did you mean fromJSON?",
		`env("A") == "x"`:                        `"${NAME}"`,
		`.level == "x"`:                          "without the leading dot",
		`fromJSON!(a) == 1`:                      "no ! after",
		`contains(a, "x")`:                       "this is an operator",
		`{{ level }} == "x"`:                     "without {{ }}",
		`hmac(a, "") == b`:                       "not empty",
		"captures(a, `(b)`) != nil":              "named groups",
		`user-agent == "curl"`:                   `field("user-agent")`,
		`"curl" != http.user-agent`:              `field("http.user-agent")`,
		`labels.app.kubernetes.io/name in ["a"]`: `field("labels.app.kubernetes.io/name")`,
		`x-forwarded-for contains ip`:            `field("x-forwarded-for")`,
		`lower(user-agent) == a`:                 `field("user-agent")`,
		`(user-agent ?? "none") == a`:            `field("user-agent")`,
		`"ua " + user-agent == a`:                `field("user-agent")`,
		`!is-bot`:                                `field("is-bot")`,
		`ok && is-bot`:                           `field("is-bot")`,
		`a - b`:                                  "arithmetic",
		`ERROR`:                                  `level == "ERROR"`,
		`level == ERROR`:                         `write "ERROR"`,
		`lower(log.level) in [warn, error]`:      `write "warn"`,
		`message contains FATAL`:                 `write "FATAL"`,
		`method != GET`:                          `write "GET"`,
		`ok == True`:                             "write true",
		`exists(a + 1)`:                          "takes one field",
		`lower(a, b) == "x"`:                     "lower takes 1 argument, not 2",
		`@timestamp > 1`:                         `field("its name")`,
		`a matches "("`:                          "bad pattern",
		`a matches "\d"`:                         "backticks",
		`a == "x" || "y"`:                        `a in ["x", "y"]`,
		`(tenant || "none") == a`:                `a ?? "none"`,
		`a != "x" || a != "y"`:                   `always true; write a not in ["x", "y"]`,
		`a.b == 1 && a.b == 2`:                   `never true; write a.b in [1, 2]`,
		`int(a) == "5"`:                          "compares a number with text",
		`string(a) not in [5, 6]`:                "compares text with a number",
		`date(a) > "2024-01-01"`:                 "compares a timestamp with text",
		`!a == "x"`:                              "write ! (a == b)",
		`not a in ["x"]`:                         "write not (a in b)",
		`a < 200 && a >= 300`:                    "never true",
		`a >= 200 or a < 300`:                    "true of every number",
		`lower(level) == "ERROR"`:                "in lower case",
		`upper(level) not in ["WARN", "error"]`:  "in upper case",
		`lower(a) contains "Timeout"`:            "in lower case",
		`type(a) == "object"`:                    "array, map",
		`!a contains "x"`:                        "a not contains b",
		`a in "warn,error"`:                      "needs an array",
		`a matches "\bx"`:                        "backspace",
		`extract(a, "x\b") != nil`:               "backspace",
		`in_cidr("10.0.0.0/8", a)`:               "address comes first",
		`replace_regex(a, "(x)", "$1_y") == a`:   "no group 1_y",
		`replace_regex(a, "(x)", "$2") == a`:     "no group 2",
		`replace_regex(a, "(x)", "\\1") == a`:    "write $1",
		`"error"`:                                "must be true or false",
		`a.startsWith("x")`:                      "no methods",
		`(a == 1`:                                "ends too soon",
		`in_cidr(a, "10.0.0.0")`:                 "10.0.0.0/8",
		`a > duration("1 day")`:                  "1h30m",
		`random_int(5, 1) == 1`:                  "smaller first",
		`format_time(a, "yyyy") == ""`:           "%Y-%m-%d",
		`date(a, nil, "Nowhere") > b`:            "not a time zone",
		`any(a, #acc)`:                           "#acc is unknown here",
		strings.Repeat("(", 40) + "a" + strings.Repeat(" ?: b)", 40): "too large",
	} {
		_, err := ParseCondition(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one line with %q", text, err, want)
		}
	}
}

func TestWrongTypesAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		`map_keys(http, len(#)) == 1`:                                "must give text",
		`map_values(http, int(#)) == 1`:                              "not a number",
		`map_values($env, repeat("x" + type(#), 100000), true) == 1`: "too large",
		`level > 3`:            "cannot compare a string with an integer",
		`lower(count) == "a"`:  "lower needs text, not an integer",
		`tags contains "a"`:    "look in an array with `in`",
		`level`:                "expected true or false",
		`count / 0 > 1`:        "division by zero",
		`any(level, # == 1)`:   "only an array",
		`trim(count) == "a"`:   "trim cannot take an integer",
		`int(level) == 1`:      "not a number",
		`!(level + count > 1)`: "cannot work out a string + an integer",
	} {
		c, err := ParseCondition(text)
		if err != nil {
			t.Fatal(err)
		}
		if ok, err := c.Match(sample(t)); ok || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v, want an error with %q", text, ok, err, want)
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/concepts/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range functionNames() {
		if !strings.Contains(string(page), "`"+name+"(") {
			t.Errorf("%s is missing from the page", name)
		}
	}
}

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		``:                                   ``,
		`plain }} text`:                      `plain }} text`,
		`{{level}}`:                          `WARN`,
		`{{ meta.topic }}-{{ count + 1 }}.x`: `orders-4.x`,
		`{{ "{{" }} {{ '}}' }} {{ big }}`:    `{{ }} 18446744073709551615`,
		`{{ {a: {b: 1}} }}`:                  `{"a":{"b":1}}`,
	} {
		template, err := ParseTemplate(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := template.Render(sample(t)); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
		if _, constant := template.Constant(); constant == strings.Contains(text, "{{") {
			t.Errorf("%s: Constant is %v", text, constant)
		}
	}
	for text, want := range map[string]string{`a-{{ b`: "at character 3: {{ is never closed", `é{{ a }}{{ lowr(b) }}`: "at character 12:", `{{}}`: "empty"} {
		if _, err := ParseTemplate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	template, _ := ParseTemplate(`logs-{{ missing }}`)
	if _, err := template.Render(sample(t)); !errors.Is(err, ErrNilPlaceholder) {
		t.Errorf("a nil placeholder gave %v", err)
	}
	template, _ = ParseTemplate(`{{ count }}`)
	if v, err := template.Value(sample(t)); err != nil || v.Int() != 3 {
		t.Errorf("a lone placeholder gave %v, %v", v, err)
	}
}

func TestWhatCouldBeMeantIsAccepted(t *testing.T) {
	for _, text := range []string{
		`end-start > 5`, `bytes/count == limit`, `string(end-start) == "5"`, `abs(a-b) < 1`, `a-b in 1..5`, `a-b == nil`, `is-bot`, `DEBUG`,
		`PRIORITY == "3"`, `ERROR != nil`, `ERROR == "x"`, `id == PARENT_ID`, `STATE == INFO`, `message == error`, `level == field("ERROR")`,
		`let ERROR = 3; level == ERROR`, `format_time(at-offset, "%H") == "1"`, `(a-b > 1 ? "x" : "y") == c`,
		`a != "x" || b != "y"`, `a == "x" || a == "y"`, `lower(a) == "é 1"`, `type(a) in ["map", "nil"]`, "a matches `\\bx`", `a contains "{{ x }}"`,
		`replace_regex(a, "(x)(?P<n>y)", "${1}_$n $0 $$5 $") == a`, `replace_regex(a, "x", "\\1") == a`,
	} {
		if _, err := ParseCondition(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAWholeExpressionMayBeAnyPath(t *testing.T) {
	e := eventOf(t, `{"user-agent":"curl","@timestamp":1,"a":{"x.io/name":"web"},"end":5,"start":3,"logged-in":true}`)
	template, err := ParseTemplate(`{{ user-agent }} {{@timestamp}} {{ a.x.io/name }} {{ end-start }} {{ logged-in }} {{ field("a." + "x.io/name") }}`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := template.Render(e); got != "curl 1 web 2 true web" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestGzipDataCannotGrowWithoutLimit(t *testing.T) {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	if _, err := w.Write(make([]byte, 4<<20)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	x, _ := ParseExpression(`try(decode_gzip(data))`)
	if _, err := x.Eval(event.New(event.Field{Name: "data", Value: event.Bytes(data.Bytes())})); Reason(err, "") != "too_large" {
		t.Errorf("got %v", err)
	}
}

func TestPlaceholdersInAResultAreRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		`"{{ a }}:{{ b }}"`: true, `a ?? "x-{{ .b }}"`: true, `a ? "{{b}}" + c : d`: true,
		"`{{ a }}`": false, `replace(a, "{{ b }}", b)`: false, `"{{1}}"`: false,
	} {
		if _, err := ParseExpression(text); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := ParseTemplate(`{{ "{{ a }}" }}`); err != nil {
		t.Error(err)
	}
}
