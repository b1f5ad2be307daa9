package expression

import (
	"fmt"
	"math"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pipeline/event"
)

const unlimited = -1

// callFunc takes up to three arguments; those left out are nil.
type callFunc func(a, b, c event.Value) (event.Value, error)

// function is an operator or a named function. It has call or variadic.
type function struct {
	least, most int
	call        callFunc
	variadic    func([]event.Value) (event.Value, error)
	// varies is set if the same arguments can give another result.
	varies bool
	// prepare, if set, does once the work that depends only on the second
	// argument or, if prepared is 2, on the second and third.
	prepare  func(b, c event.Value) (*function, error)
	prepared int
	cost
}

func (f *function) invoke(args []event.Value) (event.Value, error) {
	if f.variadic != nil {
		return f.variadic(args)
	}
	fixed := argumentsOf(args)
	return f.call(fixed[0], fixed[1], fixed[2])
}

var functions = map[string]*function{
	"type": {least: 1, most: 1, cost: readsNothing, call: func(v, _, _ event.Value) (event.Value, error) {
		return event.String(typeName(v)), nil
	}},
	"int":    unary(ToInteger),
	"float":  unary(ToFloat),
	"bool":   unary(ToBool),
	"string": unary(func(v event.Value) (event.Value, error) { return event.String(v.String()), nil }),
	"len":    costing(readsLength, unary(length)),

	"lower":       textToText("lower", strings.ToLower),
	"upper":       textToText("upper", strings.ToUpper),
	"trim":        costing(trims, exprBuiltin("trim", 1, 2, asGo)),
	"trimPrefix":  exprBuiltin("trimPrefix", 2, 2, asGo),
	"trimSuffix":  exprBuiltin("trimSuffix", 2, 2, asGo),
	"split":       exprBuiltin("split", 2, 3, asGo),
	"splitAfter":  exprBuiltin("splitAfter", 2, 3, asGo),
	"replace":     costing(cost{size: replaceSize}, replacing(exprBuiltin("replace", 3, 4, asGo))),
	"repeat":      costing(cost{size: repeatSize}, exprBuiltin("repeat", 2, 2, asGo)),
	"join":        costing(cost{size: joinSize}, joining(exprBuiltin("join", 1, 2, asGo))),
	"indexOf":     exprBuiltin("indexOf", 2, 2, asGo),
	"lastIndexOf": exprBuiltin("lastIndexOf", 2, 2, asGo),
	"hasPrefix":   operatorAsFunction("startsWith"),
	"hasSuffix":   operatorAsFunction("endsWith"),
	"truncate":    {least: 2, most: 3, call: truncate},
	"strip_ansi":  textToText("strip_ansi", stripANSI),
	"snakecase":   textToText("snakecase", joinWords("_")),
	"kebabcase":   textToText("kebabcase", joinWords("-")),
	"camelcase":   textToText("camelcase", joinWords("")),

	"parse_int":          binary(parseInt),
	"format_int":         binary(formatInt),
	"parse_bytes":        ofText("parse_bytes", parseBytes),
	"to_syslog_level":    keywordOf("to_syslog_level", syslogLevels),
	"to_syslog_facility": keywordOf("to_syslog_facility", syslogFacilities),
	"to_syslog_severity": ofText("to_syslog_severity", syslogSeverity),

	"extract":       withPattern("extract", 2, event.Value{}, extract, nil),
	"extract_all":   withPattern("extract_all", 2, event.Value{}, extractAll, listedSize),
	"captures":      withPattern("captures", 2, event.Value{}, captures, nil),
	"split_regex":   withPattern("split_regex", 2, event.Value{}, splitRegex, listedSize),
	"replace_regex": withPattern("replace_regex", 3, event.Value{}, replaceRegex, replacedSize),

	"in_cidr":       preparing(2, 2, 1, inNetworks),
	"is_ipv4":       addressTest(netip.Addr.Is4),
	"is_ipv6":       addressTest(netip.Addr.Is6),
	"is_private_ip": addressTest(isPrivate),
	"ip_subnet":     {least: 2, most: 3, call: subnet},
	"ip_aton":       unary(addressToNumber),
	"ip_ntoa":       unary(numberToAddress),

	"toBase64":       ofTextAnd("toBase64", toBase64),
	"fromBase64":     ofText("fromBase64", fromBase64),
	"encode_base16":  textToText("encode_base16", toHex),
	"decode_base16":  ofText("decode_base16", fromHex),
	"encode_percent": textToText("encode_percent", encodePercent),
	"decode_percent": ofText("decode_percent", decodePercent),
	"decode_gzip":    costing(inflates, ofText("decode_gzip", decodeGzip)),
	"encode_logfmt":  ofObject("encode_logfmt", encodeLogfmt),
	"toJSON":         unary(func(v event.Value) (event.Value, error) { return event.String(event.Freeze(v.AppendJSON(nil))), nil }),
	"fromJSON":       costing(parsesJSON, ofText("fromJSON", event.ParseJSON)),

	"md5":    digest("md5"),
	"sha1":   digest("sha1"),
	"sha256": digest("sha256"),
	"sha512": digest("sha512"),
	"sha3":   digest("sha3"),
	hmacCall: preparing(2, 3, 2, keyedDigest),
	"crc32":  unary(checksum),
	"hash": unary(func(v event.Value) (event.Value, error) {
		return event.Int(int64(xxhash.Sum64String(v.String()) >> 1)), nil
	}),

	"abs":     unary(absolute),
	"ceil":    rounding("ceil", math.Ceil),
	"floor":   rounding("floor", math.Floor),
	"round":   roundTo(rounding("round", math.Round)),
	"min":     costing(findsExtreme, extreme(-1)),
	"max":     costing(findsExtreme, extreme(1)),
	"log2":    exprBuiltin("log2", 1, 1, asGoFloats),
	"mean":    exprBuiltin("mean", 1, unlimited, asGoFloats),
	"median":  costing(sorts, exprBuiltin("median", 1, unlimited, asGoFloats)),
	"bitand":  exprBuiltin("bitand", 2, 2, asGo),
	"bitor":   exprBuiltin("bitor", 2, 2, asGo),
	"bitxor":  exprBuiltin("bitxor", 2, 2, asGo),
	"bitnand": exprBuiltin("bitnand", 2, 2, asGo),
	"bitnot":  exprBuiltin("bitnot", 1, 1, asGo),
	"bitshl":  exprBuiltin("bitshl", 2, 2, asGo),
	"bitshr":  exprBuiltin("bitshr", 2, 2, asGo),
	"bitushr": exprBuiltin("bitushr", 2, 2, asGo),

	getCall:     costing(readsOne, binary(get)),
	"first":     costing(readsNothing, unary(func(v event.Value) (event.Value, error) { return get(v, event.Int(0)) })),
	"last":      costing(readsNothing, unary(func(v event.Value) (event.Value, error) { return get(v, event.Int(-1)) })),
	"take":      exprBuiltin("take", 2, 2, asGo),
	"reverse":   exprBuiltin("reverse", 1, 1, asGo),
	"concat":    exprBuiltin("concat", 1, unlimited, asGo),
	"flatten":   exprBuiltin("flatten", 1, 1, asGo),
	"uniq":      ofArray("uniq", unique),
	"sort":      {least: 1, most: 2, cost: sorts, call: sortArray},
	"keys":      perField("keys", func(f event.Field) event.Value { return event.String(f.Name) }),
	"values":    perField("values", func(f event.Field) event.Value { return f.Value }),
	"toPairs":   perField("toPairs", func(f event.Field) event.Value { return event.Array([]event.Value{event.String(f.Name), f.Value}) }),
	"fromPairs": ofArray("fromPairs", objectFromPairs),
	"merge":     {least: 1, most: unlimited, variadic: merge},

	"merge_deep": {least: 1, most: unlimited, variadic: mergeDeep},
	"unflatten":  {least: 1, most: 2, call: unflattenObject},
	"compact":    {least: 1, most: 2, call: compactTo},
	"is_empty":   valueTest(isEmpty),
	"is_nullish": valueTest(isNullish),

	"now":         varying(&function{call: now}),
	"duration":    ofText("duration", duration),
	"date":        preparing(1, 3, 2, date),
	"format_time": preparing(2, 3, 2, formatTime),
	"unix":        sinceEpoch(time.Time.Unix),
	"unix_milli":  sinceEpoch(time.Time.UnixMilli),
	"unix_micro":  sinceEpoch(time.Time.UnixMicro),
	"unix_nano":   sinceEpoch(time.Time.UnixNano),
	"from_unix":   preparing(1, 2, 1, fromEpoch),

	"hostname": {call: func(_, _, _ event.Value) (event.Value, error) {
		name, err := os.Hostname()
		return event.String(name), err
	}},

	"uuid":         varying(&function{call: newUUID}),
	"uuid_v7":      varying(&function{call: newOrderedUUID}),
	"random_int":   varying(binary(randomInt)),
	"random_float": varying(binary(randomFloat)),
	"pick":         varying(ofArray("pick", pick)),
}

// unary makes a function that nil passes through.
func unary(f func(event.Value) (event.Value, error)) *function {
	return &function{least: 1, most: 1, call: func(v, _, _ event.Value) (event.Value, error) {
		if v.IsNull() {
			return v, nil
		}
		return f(v)
	}}
}

// binary makes a function that gives nil if either argument is nil.
func binary(f func(a, b event.Value) (event.Value, error)) *function {
	return &function{least: 2, most: 2, call: func(a, b, _ event.Value) (event.Value, error) {
		if a.IsNull() || b.IsNull() {
			return event.Value{}, nil
		}
		return f(a, b)
	}}
}

func varying(f *function) *function {
	f.varies = true
	return f
}

// preparing makes a function whose later arguments are costly to read.
func preparing(least, most, prepared int, prepare func(b, c event.Value) (callFunc, error)) *function {
	f := &function{least: least, most: most, prepared: prepared}
	f.prepare = func(b, c event.Value) (*function, error) {
		call, err := prepare(b, c)
		return &function{call: call}, err
	}
	f.call = func(a, b, c event.Value) (event.Value, error) {
		call, err := prepare(b, c)
		if err != nil {
			return event.Value{}, err
		}
		return call(a, b, c)
	}
	f.work = func(_, _ event.Value) int { return 8 * stepWork }
	return f
}

func operatorAsFunction(operator string) *function {
	return &function{least: 2, most: 2, call: operators[operator].call, cost: operators[operator].cost}
}

func ofText(name string, f func(string) (event.Value, error)) *function {
	return unary(func(v event.Value) (event.Value, error) {
		if !isText(v) {
			return event.Value{}, needsText(name, v)
		}
		return f(v.Str())
	})
}

func textToText(name string, f func(string) string) *function {
	return ofText(name, func(text string) (event.Value, error) { return event.String(f(text)), nil })
}

func ofArray(name string, f func([]event.Value) (event.Value, error)) *function {
	return unary(func(v event.Value) (event.Value, error) {
		if v.Kind() != event.KindArray {
			return event.Value{}, fmt.Errorf("%s needs an array, not %s", name, describe(v))
		}
		return f(v.Items())
	})
}

func ofObject(name string, f func([]event.Field) (event.Value, error)) *function {
	return unary(func(v event.Value) (event.Value, error) {
		if v.Kind() != event.KindObject {
			return event.Value{}, needsObject(name, v)
		}
		return f(v.Fields())
	})
}

func perField(name string, f func(event.Field) event.Value) *function {
	return ofObject(name, func(fields []event.Field) (event.Value, error) { return event.Array(convertAll(fields, f)), nil })
}

// ofTextAnd is ofText with a second argument, which may be left out.
func ofTextAnd(name string, f func(string, event.Value) (event.Value, error)) *function {
	return &function{least: 1, most: 2, call: func(v, option, _ event.Value) (event.Value, error) {
		switch {
		case v.IsNull():
			return v, nil
		case !isText(v):
			return event.Value{}, needsText(name, v)
		default:
			return f(v.Str(), option)
		}
	}}
}

// valueTest makes a function that is true or false, even of nil.
func valueTest(test func(event.Value) bool) *function {
	return &function{least: 1, most: 1, cost: readsLength, call: func(v, _, _ event.Value) (event.Value, error) {
		return event.Bool(test(v)), nil
	}}
}
