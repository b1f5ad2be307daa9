package otlp

import (
	"encoding/hex"
	"strconv"
	"time"

	"weir/pipeline/event"
)

// The fields of a log event, beside event.MessageField, and those of its scope.
const (
	timestampField         = "timestamp"
	observedField          = "observed_timestamp"
	severityTextField      = "severity_text"
	severityNumberField    = "severity_number"
	eventNameField         = "event_name"
	traceIDField           = "trace_id"
	spanIDField            = "span_id"
	flagsField             = "trace_flags"
	attributesField        = "attributes"
	droppedField           = "dropped_attributes_count"
	resourceField          = "resource"
	resourceSchemaURLField = "resource_schema_url"
	resourceDroppedField   = "resource_dropped_attributes_count"
	scopeField             = "scope"

	nameField      = "name"
	versionField   = "version"
	schemaURLField = "schema_url"
)

// listed has the names of a log event's fields, which is a field list.
var listed = struct {
	message, timestamp, observed, severityText, severityNumber, eventName, traceID, spanID, flags,
	attributes, dropped, resource, resourceSchemaURL, resourceDropped, scope event.ListedName
}{
	event.ListName(event.MessageField), event.ListName(timestampField), event.ListName(observedField), event.ListName(severityTextField),
	event.ListName(severityNumberField), event.ListName(eventNameField), event.ListName(traceIDField), event.ListName(spanIDField),
	event.ListName(flagsField), event.ListName(attributesField), event.ListName(droppedField), event.ListName(resourceField),
	event.ListName(resourceSchemaURLField), event.ListName(resourceDroppedField), event.ListName(scopeField),
}

type logDecoder struct {
	*decoder
	// These are fields that each event of the present resource and scope ends with.
	resourceFields, scopeFields []byte
	// attributes are the members of the message being read.
	attributes []byte
	scratch    []byte
}

// takeAttributes returns them as an object, or nothing if there are none. It is valid until the next is read.
func (d *logDecoder) takeAttributes() (object []byte) {
	if len(d.attributes) > 0 {
		object = closeJSON(d.endMembers(d.attributes, 0), 0, "{}")
		d.attributes = object[:0]
	}
	return object
}

func (d *logDecoder) resource(message []byte, schemaURL string) {
	var dropped uint32
	for r := d.read(message); r.next(); {
		switch r.tag {
		case resourceAttribute:
			d.attributes = d.appendPair(d.attributes, r.bytes, 0)
		case resourceDropped:
			dropped = uint32(r.bits)
		case resourceEntityRef:
			d.report.EntityRefs++
		}
	}
	dst := listJSON(d.resourceFields[:0], listed.resource, d.takeAttributes())
	dst = listText(dst, listed.resourceSchemaURL, schemaURL)
	d.resourceFields = listCount(dst, listed.resourceDropped, int64(dropped))
}

func (d *logDecoder) scope(message []byte, schemaURL string) {
	var name, version string
	var dropped uint32
	for r := d.read(message); r.next(); {
		switch r.tag {
		case scopeName:
			name = r.text()
		case scopeVersion:
			version = r.text()
		case scopeAttribute:
			d.attributes = d.appendPair(d.attributes, r.bytes, 0)
		case scopeDropped:
			dropped = uint32(r.bits)
		}
	}
	object := appendTextMember(appendTextMember(d.scratch[:0], nameField, name), versionField, version)
	if attributes := d.takeAttributes(); attributes != nil {
		object = append(appendKey(object, attributesField), attributes...)
	}
	if dropped > 0 {
		object = strconv.AppendUint(appendKey(object, droppedField), uint64(dropped), 10)
	}
	if object = appendTextMember(object, schemaURLField, schemaURL); len(object) > 0 {
		object = closeJSON(object, 0, "{}")
	}
	d.scratch, d.scopeFields = object, listJSON(d.scopeFields[:0], listed.scope, object)
}

func (d *logDecoder) item(message []byte) {
	var (
		body                    anyValue
		at, observed            uint64
		severity                int32
		flags, dropped          uint32
		severityText, eventName string
		traceID, spanID         []byte
	)
	for r := d.read(message); r.next(); {
		switch r.tag {
		case logBody:
			body = d.choice(r.bytes)
		case logAttribute:
			d.attributes = d.appendPair(d.attributes, r.bytes, 0)
		case logTime:
			at = r.bits
		case logObservedTime:
			observed = r.bits
		case logSeverityNumber:
			severity = int32(r.bits)
		case logSeverityText:
			severityText = r.text()
		case logEventName:
			eventName = r.text()
		case logTraceID:
			traceID = r.bytes
		case logSpanID:
			spanID = r.bytes
		case logFlags:
			flags = uint32(r.bits)
		case logDropped:
			dropped = uint32(r.bits)
		}
	}
	dst := event.OpenFieldList(d.event[:0])
	if body.tag == anyString {
		dst = listed.message.AppendText(dst, event.Freeze(body.bytes))
	} else if body.tag != 0 {
		d.scratch = d.appendAny(d.scratch[:0], body, 0)
		dst = listed.message.AppendJSON(dst, d.scratch)
	}
	dst = d.listTime(dst, listed.timestamp, at)
	dst = d.listTime(dst, listed.observed, observed)
	dst = listText(dst, listed.severityText, severityText)
	dst = listCount(dst, listed.severityNumber, int64(severity))
	dst = listText(dst, listed.eventName, eventName)
	dst = d.listHex(dst, listed.traceID, traceID)
	dst = d.listHex(dst, listed.spanID, spanID)
	dst = listCount(dst, listed.flags, int64(flags))
	dst = listJSON(dst, listed.attributes, d.takeAttributes())
	dst = listCount(dst, listed.dropped, int64(dropped))
	d.event = append(append(dst, d.resourceFields...), d.scopeFields...)
	d.send()
}

// These leave out what is empty or zero, which protobuf cannot tell from no value.

func listText(dst []byte, name event.ListedName, text string) []byte {
	if text == "" {
		return dst
	}
	return name.AppendText(dst, text)
}

func listJSON(dst []byte, name event.ListedName, value []byte) []byte {
	if len(value) == 0 {
		return dst
	}
	return name.AppendJSON(dst, value)
}

func listCount(dst []byte, name event.ListedName, n int64) []byte {
	if n == 0 {
		return dst
	}
	var digits [20]byte
	return name.AppendJSON(dst, strconv.AppendInt(digits[:0], n, 10))
}

func (d *logDecoder) listTime(dst []byte, name event.ListedName, nanoseconds uint64) []byte {
	if nanoseconds == 0 {
		return dst
	}
	d.scratch = time.Unix(int64(nanoseconds/1e9), int64(nanoseconds%1e9)).UTC().AppendFormat(d.scratch[:0], time.RFC3339Nano)
	return name.AppendText(dst, event.Freeze(d.scratch))
}

func (d *logDecoder) listHex(dst []byte, name event.ListedName, id []byte) []byte {
	d.scratch = hex.AppendEncode(d.scratch[:0], id)
	return listText(dst, name, event.Freeze(d.scratch))
}
