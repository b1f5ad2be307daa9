package http

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"
	"github.com/valyala/fasthttp"
	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/format/framing"
	"weir/internal/transport/intake"
	"weir/pipeline/event"
)

// binaryFormat is a format that would turn into garbage if it were split into lines.
type binaryFormat struct {
	name string
	// words are what it is called in a Content-Type.
	words  []string
	remedy string
}

const sendText = "send text or JSON"

var (
	protobuf      = &binaryFormat{"protobuf", []string{"protobuf", "grpc"}, "for OpenTelemetry use a source of type otlp, and otherwise " + sendText}
	messagePack   = &binaryFormat{"MessagePack", []string{"msgpack", "messagepack"}, "for Fluent Bit or Fluentd use their forward output with a source of type fluent_forward, or set their format to JSON"}
	snappy        = &binaryFormat{"compressed with Snappy", []string{"snappy"}, "no source takes Loki's push or Prometheus's remote write, so use a source of type otlp, or " + sendText}
	binaryFormats = []*binaryFormat{
		protobuf, messagePack, snappy, {"CBOR", []string{"cbor"}, sendText}, {"Avro", []string{"avro"}, sendText},
		{"Thrift", []string{"thrift"}, sendText}, {"BSON", []string{"bson"}, sendText}, {"Smile", []string{"smile"}, sendText},
	}
)

// refuseBinary returns nil for a nil format.
func refuseBinary(request intake.HTTPRequest, format *binaryFormat) *intake.Refusal {
	if format == nil {
		return nil
	}
	if format == protobuf && bytes.HasSuffix(request.Ctx.Path(), []byte("/loki/api/v1/push")) {
		format = snappy // which Loki's clients do not declare
	}
	return intake.Refuse(fasthttp.StatusUnsupportedMediaType, "binary_protocol", "the body is %s, which the http source cannot read; %s", format.name, format.remedy)
}

func declaredFormat(request intake.HTTPRequest) *binaryFormat {
	if strings.EqualFold(event.Freeze(request.Ctx.Request.Header.ContentEncoding()), "snappy") {
		return snappy
	}
	if strings.Contains(request.MediaType, "json") { // as in application/vnd.kafka.avro.v2+json
		return nil
	}
	for _, format := range binaryFormats {
		if slices.ContainsFunc(format.words, func(word string) bool { return strings.Contains(request.MediaType, word) }) {
			return format
		}
	}
	return nil
}

// formatOf recognises a body by its structure from end to end, so text with stray bytes is still text.
func formatOf(body []byte) *binaryFormat {
	switch {
	case len(body) == 0:
		return nil
	case isProtobuf(body):
		return protobuf
	case isMessagePack(body):
		return messagePack
	case bytes.HasPrefix(body, []byte("\xff\x06\x00\x00sNaPpY")):
		return snappy
	}
	if packing := framing.PackedWith(body); packing != "" {
		return &binaryFormat{name: "compressed with " + packing, remedy: "decompress it, or send gzip or zstd with a Content-Encoding header"}
	}
	return nil
}

// isProtobuf recognises a list of messages in field 1, as every protocol for logs and metrics has.
// Its tag is a line feed, so the tag of a nested field 2, a control character, must be there too.
func isProtobuf(body []byte) bool {
	for rest := body; len(rest) > 0; {
		if rest[0] != '\n' {
			return false
		}
		_, n := protowire.ConsumeBytes(rest[1:])
		if n < 0 {
			return false
		}
		rest = rest[1+n:]
	}
	return bytes.IndexByte(body, 0x12) >= 0
}

// isMessagePack recognises a run of maps and arrays. It counts their members itself, since
// msgp.Skip would take stack for each level of nesting.
func isMessagePack(body []byte) bool {
	members := 0
	for err := error(nil); len(body) > 0; {
		var n uint32
		switch kind := msgp.NextType(body); {
		case kind == msgp.MapType:
			n, body, err = msgp.ReadMapHeaderBytes(body)
			members = max(members-1, 0) + 2*int(n)
		case kind == msgp.ArrayType:
			n, body, err = msgp.ReadArrayHeaderBytes(body)
			members = max(members-1, 0) + int(n)
		case members == 0:
			return false
		default:
			body, err = msgp.Skip(body)
			members--
		}
		if err != nil {
			return false
		}
	}
	return members == 0
}
