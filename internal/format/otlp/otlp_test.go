package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"weir/pipeline/event"
)

// The generated message types are the oracle of these tests.

type failer interface{ Fatal(...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func decode(signal Signal, request []byte) (events []string, _ Report, _ error) {
	report, err := Decode(signal, request, func(text []byte) bool {
		if text[0] == '{' {
			events = append(events, string(text))
		} else if e, _, err := new(event.FrameDecoder).Next(new(event.Arena), string(event.AppendFrame(nil, event.JSONFrame, string(text)))); err == nil {
			events = append(events, e.Body.String())
		} else {
			events = append(events, err.Error())
		}
		return len(events) < 10_000
	})
	return events, report, err
}

var base64ID = regexp.MustCompile(`"(traceId|spanId|trace_id|span_id)":\s*"([^"]*)"`)

// decodeBoth checks that a message gives the same events as protobuf and as each spelling of JSON.
func decodeBoth(t failer, signal Signal, message proto.Message) ([]string, Report) {
	request, err := proto.Marshal(message)
	check(t, err)
	events, report, err := decode(signal, request)
	check(t, err)
	for _, options := range []protojson.MarshalOptions{{UseEnumNumbers: true}, {UseProtoNames: true, Multiline: true}} {
		text := base64ID.ReplaceAllStringFunc(options.Format(message), func(member string) string {
			parts := base64ID.FindStringSubmatch(member)
			id, err := base64.StdEncoding.DecodeString(parts[2])
			check(t, err)
			return fmt.Sprintf(`%q:%q`, parts[1], hex.EncodeToString(id))
		})
		request, err = FromJSON(nil, signal, text)
		check(t, err)
		fromJSON, jsonReport, err := decode(signal, request)
		if err != nil || !slices.Equal(fromJSON, events) || fmt.Sprint(jsonReport) != fmt.Sprint(report) {
			t.Fatal(fmt.Sprintf("%s gave %q and %v, want %q and %v: %v", text, fromJSON, jsonReport, events, report, err))
		}
	}
	return events, report
}

func encode(t failer, signal Signal, events []string, into proto.Message) {
	var encoder Encoder
	var items [][]byte
	for _, text := range events {
		body, err := (&event.Decoder{MaxDepth: 1000}).Decode(new(event.Arena), text)
		check(t, err)
		if e := (event.Event{Body: body}); signal == Logs {
			items = append(items, encoder.AppendLog(nil, e))
		} else {
			m, err := e.Metric()
			check(t, err)
			items = append(items, encoder.AppendMetric(nil, e, m))
		}
	}
	check(t, proto.Unmarshal(AppendRequest(nil, items), into))
}

func drawValue(t *rapid.T, depth int) *common.AnyValue {
	v := &common.AnyValue{}
	switch rapid.IntRange(0, 7-2*min(depth/2, 1)).Draw(t, "kind") {
	case 0:
		v.Value = &common.AnyValue_StringValue{StringValue: rapid.StringN(0, 200, -1).Draw(t, "text")}
	case 1:
		v.Value = &common.AnyValue_BoolValue{BoolValue: rapid.Bool().Draw(t, "bool")}
	case 2:
		v.Value = &common.AnyValue_IntValue{IntValue: rapid.Int64().Draw(t, "int")}
	case 3:
		v.Value = &common.AnyValue_DoubleValue{DoubleValue: rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{1, 1e20, math.NaN(), math.Inf(-1)})).Draw(t, "double")}
	case 4:
		v.Value = &common.AnyValue_BytesValue{BytesValue: rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")}
	case 5:
		v.Value = &common.AnyValue_StringValue{}
	case 6:
		v.Value = &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: []*common.AnyValue{drawValue(t, depth+1), {}, drawValue(t, depth+1)}}}
	case 7:
		v.Value = &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: drawPairs(t, depth+1)}}
	}
	return v
}

func drawPairs(t *rapid.T, depth int) (pairs []*common.KeyValue) {
	for _, key := range rapid.SliceOfNDistinct(rapid.String(), 0, 3, rapid.ID).Draw(t, "keys") {
		pairs = append(pairs, &common.KeyValue{Key: key, Value: drawValue(t, depth)})
	}
	return pairs
}

func drawLogs(t *rapid.T) *logs.LogsData {
	text := func() string { return rapid.String().Draw(t, "text") }
	count := func() uint32 { return rapid.Uint32().Draw(t, "count") }
	nanoseconds := func() uint64 { return rapid.Uint64Max(math.MaxInt64).Draw(t, "time") }
	id := func(n int) []byte { return rapid.SliceOfN(rapid.Byte(), n, n).Draw(t, "id") }
	data := &logs.LogsData{}
	for i := range rapid.IntRange(1, 2).Draw(t, "resources") {
		r := &logs.ResourceLogs{Resource: &resource.Resource{Attributes: drawPairs(t, 0), DroppedAttributesCount: count()}, SchemaUrl: fmt.Sprint(i)}
		for j := range rapid.IntRange(1, 2).Draw(t, "scopes") {
			s := &logs.ScopeLogs{Scope: &common.InstrumentationScope{Name: text(), Version: text(), Attributes: drawPairs(t, 0), DroppedAttributesCount: count()}, SchemaUrl: fmt.Sprint(j)}
			for range rapid.IntRange(1, 3).Draw(t, "records") {
				s.LogRecords = append(s.LogRecords, &logs.LogRecord{
					TimeUnixNano: nanoseconds(), ObservedTimeUnixNano: nanoseconds(), SeverityNumber: logs.SeverityNumber(count() % 25), SeverityText: text(),
					Body: drawValue(t, 0), Attributes: drawPairs(t, 0), DroppedAttributesCount: count(), Flags: count(), TraceId: id(16), SpanId: id(8), EventName: text(),
				})
			}
			s.LogRecords = append(s.LogRecords, &logs.LogRecord{})
			r.ScopeLogs = append(r.ScopeLogs, s)
		}
		data.ResourceLogs = append(data.ResourceLogs, r)
	}
	return data
}

func TestLogsComeBackIntact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent, got := drawLogs(t), &logs.LogsData{}
		events, _ := decodeBoth(t, Logs, sent)
		encode(t, Logs, events, got)
		slices.SortFunc(got.ResourceLogs, func(a, b *logs.ResourceLogs) int { return strings.Compare(a.SchemaUrl, b.SchemaUrl) })
		for _, r := range got.ResourceLogs {
			slices.SortFunc(r.ScopeLogs, func(a, b *logs.ScopeLogs) int { return strings.Compare(a.SchemaUrl, b.SchemaUrl) })
		}
		if !proto.Equal(sent, got) {
			t.Fatalf("sent %v\ngot %v", sent, got)
		}
	})
}

const logText = `resource_logs { resource { attributes { key: "service.name" value { string_value: "api" } } }
	scope_logs { scope { name: "lib" version: "1" } log_records { time_unix_nano: 1767225600000000001 severity_number: 17 severity_text: "ERROR"
		body { string_value: "failed" } trace_id: "0123456789abcdef" span_id: "01234567" attributes { key: "ratio" value { double_value: 2 } } } } }`

func parse[M proto.Message](t failer, text string, message M) M {
	check(t, prototext.Unmarshal([]byte(text), message))
	return message
}

func TestFieldsOfALog(t *testing.T) {
	want := `{"message":"failed","timestamp":"2026-01-01T00:00:00.000000001Z","severity_text":"ERROR","severity_number":17,"trace_id":"30313233343536373839616263646566",` +
		`"span_id":"3031323334353637","attributes":{"ratio":2.0},"resource":{"service.name":"api"},"scope":{"name":"lib","version":"1"}}`
	if events, _ := decodeBoth(t, Logs, parse(t, logText, &logs.LogsData{})); !slices.Equal(events, []string{want}) {
		t.Errorf("got %s", events)
	}
}

func TestTheLastOfARepeatedAttributeIsKept(t *testing.T) {
	pairs := func(field string, keys ...string) (text string) {
		for i, key := range keys {
			text += fmt.Sprintf(`%s { key: %q value { string_value: "%d" } } `, field, key, i)
		}
		return text
	}
	repeated, many := pairs("attributes", "a", "b", "a"), pairs("attributes", slices.Repeat([]string{"a", "b"}, 50)...)
	events, report := decodeBoth(t, Logs, parse(t, `resource_logs { resource { `+repeated+`} scope_logs { scope { `+many+`} log_records { `+
		repeated+`attributes { key: "b" value { kvlist_value { `+pairs("values", "b", "b")+`} } } } } }`, &logs.LogsData{}))
	want := `{"attributes":{"a":"2","b":{"b":"1"}},"resource":{"b":"1","a":"2"},"scope":{"attributes":{"a":"98","b":"99"}}}`
	if events[0] != want || report.RepeatedAttributes != 102 {
		t.Errorf("got %s and %+v", events, report)
	}
	events, report = decodeBoth(t, Metrics, parse(t, `resource_metrics { resource { `+repeated+`} scope_metrics { scope { name: "lib" } metrics { name: "m" gauge { data_points { `+
		interval+`as_int: 1 `+pairs("attributes", "a", "a", "otel.scope.name")+`} } } } }`, &metrics.MetricsData{}))
	if want = `"tags":{"a":"1","resource.a":"2","b":"1","otel.scope.name":"lib"}`; !strings.Contains(events[0], want) || report.RepeatedAttributes != 3 {
		t.Errorf("got %s and %+v", events, report)
	}
}

func TestAnyEventBecomesARecordAndLosesNoField(t *testing.T) {
	for text, want := range map[string]string{
		`{"message":"a","level":"warn","ts":1767225600,"trace_id":"short","scope":{"read":true},"resource":"/x"}`: `{"message":"a","timestamp":"2026-01-01T00:00:00Z","severity_text":"warn",` +
			`"severity_number":13,"attributes":{"level":"warn","ts":1767225600,"trace_id":"short","scope":{"read":true},"resource":"/x"}}`,
		`{"timestamp":"soon","big":18446744073709551616,"exact":0.123456789012345678901,"k":2,"attributes":{"k":1.5}}`: `{"attributes":{"k":1.5,"timestamp":"soon",` +
			`"big":"18446744073709551616","exact":"0.123456789012345678901","field.k":2}}`,
		"{\"message\":\"bad \xff\"}": "{\"message\":\"bad \uFFFD\"}",
		`[1]`:                        `{"message":[1]}`,
	} {
		var sent logs.LogsData
		encode(t, Logs, []string{text}, &sent)
		if events, _ := decodeBoth(t, Logs, &sent); events[0] != want {
			t.Errorf("%s gave\n%s, want\n%s", text, events[0], want)
		}
	}
}

const interval = "start_time_unix_nano: 100000000000 time_unix_nano: 110000000000 "

// metricCases give each event as its name, type, value, tags and temporality.
var metricCases = [][]string{
	{`gauge { data_points { @ as_double: 1.5 } }`, "m gauge 1.5 {}"},
	{`sum { aggregation_temporality: 1 is_monotonic: true data_points { @ as_int: 9007199254740993 } }`, "m counter 9007199254740993 {}"},
	{`sum { aggregation_temporality: 2 is_monotonic: true data_points { @ as_int: 5 } }`, "m gauge 5 {} cumulative"},
	{`sum { aggregation_temporality: 2 data_points { @ as_int: -5 } }`, "m gauge -5 {}"},
	{
		`histogram { aggregation_temporality: 1 data_points { @ count: 6 sum: 20 min: 0.1 max: 11 explicit_bounds: [0.5, 10] bucket_counts: [1, 2, 3] } }`,
		"m.count counter 6 {}", "m.sum counter 20 {}", "m.min gauge 0.1 {}", "m.max gauge 11 {}",
		`m.bucket counter 1 {"le":"0.5"}`, `m.bucket counter 3 {"le":"10"}`, `m.bucket counter 6 {"le":"+Inf"}`,
	},
	{
		`histogram { aggregation_temporality: 2 data_points { @ count: 1 explicit_bounds: [inf] bucket_counts: [1, 0] attributes { key: "le" value { int_value: 3 } } } }`,
		`m.count gauge 1 {"exported_le":"3"} cumulative`, `m.bucket gauge 1 {"exported_le":"3","le":"+Inf"} cumulative`,
	},
	{
		`exponential_histogram { aggregation_temporality: 1 data_points { @ count: 7 scale: -1 zero_count: 1 positive { offset: -1 bucket_counts: [2, 0, 3] } negative { bucket_counts: [1] } } }`,
		"m.count counter 7 {}", `m.exponential_bucket counter 1 {"lower":"-4","upper":"-1"}`, `m.exponential_bucket counter 1 {"lower":"0","upper":"0"}`,
		`m.exponential_bucket counter 2 {"lower":"0.25","upper":"1"}`, `m.exponential_bucket counter 3 {"lower":"4","upper":"16"}`,
	},
	{
		`summary { data_points { @ count: 2 sum: 3 quantile_values { quantile: 0.99 value: 2 } } }`,
		"m.count gauge 2 {} cumulative", "m.sum gauge 3 {} cumulative", `m.quantile gauge 2 {"quantile":"0.99"}`,
	},
}

func metricsOf(t failer, data string) *metrics.MetricsData {
	return parse(t, `resource_metrics { scope_metrics { metrics { name: "m" `+strings.ReplaceAll(data, "@", interval)+`} } }`, &metrics.MetricsData{})
}

func TestOnlyDeltasBecomeCounters(t *testing.T) {
	for _, c := range metricCases {
		events, _ := decodeBoth(t, Metrics, metricsOf(t, c[0]))
		var got []string
		for _, text := range events {
			body, err := event.ParseJSON(text)
			check(t, err)
			m, err := event.Event{Body: body}.Metric()
			if err != nil || m.Timestamp+m.Interval != 110 || (m.Interval == 10) != (m.Type == event.Counter) {
				t.Errorf("%s: %v", text, err)
			}
			temporality, _ := body.Get(temporalityField)
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s %s", m.Name, m.Type, m.Value, event.Object(m.Tags), temporality.Str())))
		}
		if !slices.Equal(got, c[1:]) {
			t.Errorf("%s gave %q", c[0], got)
		}
		// Through the sink and the source again, each series keeps its meaning.
		var sent metrics.MetricsData
		encode(t, Metrics, events, &sent)
		if again, _ := decodeBoth(t, Metrics, &sent); !slices.Equal(slices.Sorted(slices.Values(again)), slices.Sorted(slices.Values(events))) {
			t.Errorf("%q came back as %q", events, again)
		}
	}
}

func TestWhatHasNoPlaceIsReported(t *testing.T) {
	for data, want := range map[string]string{
		`sum { data_points { @ as_int: 1 } }`:                          `{map[no_temporality:1] the metric "m" does not say`,
		`gauge { data_points { @ as_double: nan } }`:                   "{map[not_finite:1]",
		`gauge { data_points { @ } }`:                                  "{map[no_value:1]",
		`gauge { data_points { @ flags: 1 exemplars { as_int: 1 } } }`: "{map[]  1 1 0 0}",
		`histogram { aggregation_temporality: 1 data_points { @ explicit_bounds: [1, 2] bucket_counts: [1, 2] } }`:    "{map[bad_buckets:1]",
		`histogram { aggregation_temporality: 1 data_points { @ explicit_bounds: [2, 1] bucket_counts: [1, 2, 3] } }`: "{map[bad_buckets:1]",
	} {
		if events, report := decodeBoth(t, Metrics, metricsOf(t, data)); len(events) > 0 || !strings.HasPrefix(fmt.Sprint(report), want) {
			t.Errorf("%s gave %q and %v", data, events, report)
		}
	}
}

func TestTagsKeepSeriesApart(t *testing.T) {
	events, _ := decodeBoth(t, Metrics, parse(t, `resource_metrics {
		resource { attributes { key: "host" value { string_value: "a" } } attributes { key: "pid" value { int_value: 1 } } }
		scope_metrics { scope { name: "lib" } metrics { name: "m" unit: "s" gauge {
			data_points { `+interval+` as_int: 1 attributes { key: "host" value { string_value: "b" } } } data_points { `+interval+` as_int: 2 } } } } }`, &metrics.MetricsData{}))
	if want := []string{
		`{"name":"m","type":"gauge","value":1,"timestamp":110,"interval":0,"tags":{"host":"b","resource.host":"a","pid":"1","otel.scope.name":"lib"},"unit":"s"}`,
		`{"name":"m","type":"gauge","value":2,"timestamp":110,"interval":0,"tags":{"host":"a","pid":"1","otel.scope.name":"lib"},"unit":"s"}`,
	}; !slices.Equal(events, want) {
		t.Errorf("got %s", events)
	}
}

func TestWeirsOwnMetrics(t *testing.T) {
	var got metrics.MetricsData
	encode(t, Metrics, []string{
		`{"name":"m","type":"counter","value":3,"timestamp":100,"interval":10,"tags":{"service.name":"api"}}`,
		`{"name":"m","type":"distribution","value":2.5,"timestamp":110,"interval":0,"tags":{"service.name":"api"}}`,
	}, &got)
	if want := parse(t, `resource_metrics { resource { attributes { key: "service.name" value { string_value: "api" } } } scope_metrics { scope {}
		metrics { name: "m" sum { aggregation_temporality: 1 is_monotonic: true data_points { `+interval+` as_int: 3 } } }
		metrics { name: "m" histogram { aggregation_temporality: 1
			data_points { start_time_unix_nano: 110000000000 time_unix_nano: 110000000000 count: 1 sum: 2.5 min: 2.5 max: 2.5 bucket_counts: 1 } } } } }`, &metrics.MetricsData{}); !proto.Equal(&got, want) {
		t.Errorf("got %v", &got)
	}
}

func TestBadRequestsNameTheCause(t *testing.T) {
	record := func(members string) string {
		return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{` + members + `}]}]}]}`
	}
	nested := func(n int) string {
		return record(`"body":` + strings.Repeat(`{"arrayValue":{"values":[`, n) + strings.Repeat(`]}}`, n))
	}
	for text, want := range map[string]string{
		record(`"timeUnixNano":1.7e18,"new":{"a":[1]},"body":null`): "",
		"\ufeff" + record("") + "\r\n" + record(""):                 "",
		nested(event.DefaultMaxDepth):                               "",
		nested(event.DefaultMaxDepth + 1):                           "nested more than 128",
		nested(100_000):                                             "nested too deeply",
		record(`"traceId":"W47/95gDgQPSabYzgT/GDA=="`):              "traceId must be hexadecimal",
		record(`"timeUnixNano":"-1"`):                               "timeUnixNano must be a whole number",
		record(`"body":"text"`):                                     "expected an object",
		`{"message":"plain"}`:                                       "source of type http",
		`{"resourceMetrics":[{}]}`:                                  "no OTLP logs",
		record(`"body":{"arrayValue":{"values":[{}` + strings.Repeat(",{}", event.DefaultMaxFields) + `]}}`): "more than 65536",
	} {
		request, err := FromJSON(nil, Logs, text)
		if err == nil {
			_, _, err = decode(Logs, request)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %q", text, err, want)
		}
	}
}

func TestResponses(t *testing.T) {
	for _, p := range []PartialSuccess{{}, {3, `too "old"`}} {
		for _, asJSON := range []bool{false, true} {
			if got, err := ReadResponse(p.AppendResponse(nil, Metrics, asJSON)); got != p || err != nil {
				t.Errorf("%v came back as %v: %v", p, got, err)
			}
		}
	}
}

// Whatever the bytes, events are valid JSON, and what the encoder makes of them is valid protobuf.
func FuzzDecode(f *testing.F) {
	seeds := []proto.Message{parse(f, logText, &logs.LogsData{})}
	for _, c := range metricCases {
		seeds = append(seeds, metricsOf(f, c[0]))
	}
	for _, message := range seeds {
		request, err := proto.Marshal(message)
		check(f, err)
		f.Add(request)
		f.Add([]byte(protojson.MarshalOptions{}.Format(message)))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for signal, message := range map[Signal]proto.Message{Logs: &logs.LogsData{}, Metrics: &metrics.MetricsData{}} {
			request := body
			if bytes.HasPrefix(body, []byte("{")) {
				request, _ = FromJSON(nil, signal, string(body)) // what it leaves is input too
			}
			events, _, _ := decode(signal, request)
			encode(t, signal, events, message)
		}
		_, _ = ReadResponse(body)
	})
}
