package otlp

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"weir/pipeline/event"
)

// The fields that a metric event may have beside those of event.Metric.
const (
	unitField = "unit"
	// temporalityField is runningTotal on a gauge that has counted since startField.
	temporalityField = "temporality"
	runningTotal     = "cumulative"
	startField       = "start_timestamp"
)

// scopePrefix starts the tags that a scope gives.
const scopePrefix = "otel.scope."

// pointLayout is where a kind of point has the fields that most kinds have.
type pointLayout struct {
	attribute, flags, exemplar, min, max tag
	// ownTags are those that tell the series of one point apart.
	ownTags []string
}

func layoutOf(kind tag) pointLayout {
	switch kind {
	case metricHistogram:
		return pointLayout{histogramAttribute, histogramFlags, histogramExemplar, histogramMin, histogramMax, []string{"le"}}
	case metricExponential:
		return pointLayout{exponentialAttribute, exponentialFlags, exponentialExemplar, exponentialMin, exponentialMax, []string{"lower", "upper"}}
	case metricSummary:
		return pointLayout{attribute: numberAttribute, flags: numberFlags, ownTags: []string{"quantile"}}
	}
	return pointLayout{attribute: numberAttribute, flags: numberFlags, exemplar: numberExemplar}
}

type metric struct {
	name, unit  string
	kind        tag
	temporality uint64
	monotonic   bool
	pointLayout
}

// point has null for a value that it lacks.
type point struct {
	message     []byte
	start, time uint64
	// value is a number's, or else the count.
	value, sum, min, max event.Value
	stale                bool
}

// sharedTag is an attribute of the resource or the scope.
type sharedTag struct {
	name  string
	value []byte // JSON
	// hiddenAt is the last point that had an attribute of the same name.
	hiddenAt int
}

type metricDecoder struct {
	*decoder
	resourceTags []sharedTag
	byName       map[string]int // indexes of resourceTags
	scopeTags    []sharedTag

	metric metric
	point  point
	points int
	// tags are the point's members.
	tags, scratch []byte
}

// appendTagValue writes any value as text.
func (d *metricDecoder) appendTagValue(dst, value []byte) []byte {
	v := d.choice(value)
	text := v.bytes
	if v.tag != anyString {
		d.scratch = d.appendAny(d.scratch[:0], v, 0)
		text = d.scratch
	}
	return event.AppendJSONString(dst, event.Freeze(text))
}

func (d *metricDecoder) resource(message []byte, _ string) {
	d.resourceTags, d.byName = d.resourceTags[:0], map[string]int{}
	for r := d.read(message); r.next(); {
		switch r.tag {
		case resourceAttribute:
			name, value := d.pair(r.bytes)
			shared := sharedTag{name: name, value: d.appendTagValue(nil, value)}
			if i, repeated := d.byName[name]; repeated {
				d.resourceTags[i] = shared
				d.report.RepeatedAttributes++
			} else {
				d.byName[name], d.resourceTags = len(d.resourceTags), append(d.resourceTags, shared)
			}
		case resourceEntityRef:
			d.report.EntityRefs++
		}
	}
}

func (d *metricDecoder) scope(message []byte, _ string) {
	d.scopeTags = d.scopeTags[:0]
	for r := d.read(message); r.next(); {
		switch r.tag {
		case scopeName:
			d.addScopeText(nameField, r.text())
		case scopeVersion:
			d.addScopeText(versionField, r.text())
		case scopeAttribute:
			name, value := d.pair(r.bytes)
			d.scopeTags = append(d.scopeTags, sharedTag{name: scopePrefix + attributesField + "." + name, value: d.appendTagValue(nil, value)})
		}
	}
}

func (d *metricDecoder) addScopeText(field, text string) {
	if text != "" {
		d.scopeTags = append(d.scopeTags, sharedTag{name: scopePrefix + field, value: event.AppendJSONString(nil, text)})
	}
}

func (d *metricDecoder) item(message []byte) {
	var m metric
	var data []byte
	for r := d.read(message); r.next(); {
		switch r.tag {
		case metricName:
			m.name = r.text()
		case metricUnit:
			m.unit = r.text()
		case metricGauge, metricSum, metricHistogram, metricExponential, metricSummary:
			m.kind, data = r.tag, r.bytes
		}
	}
	for r := d.read(data); r.next(); {
		switch r.tag {
		case dataTemporality:
			m.temporality = r.bits
		case dataMonotonic:
			m.monotonic = r.bits != 0
		}
	}
	if m.kind == metricSummary {
		m.temporality = cumulative
	}
	m.pointLayout = layoutOf(m.kind)
	d.metric = m
	for r := d.read(data); r.next(); {
		if r.tag == dataPoint {
			if d.readPoint(r.bytes); d.isUsable() {
				d.readTags()
				d.emitPoint()
			}
		}
	}
}

func (d *metricDecoder) readPoint(message []byte) {
	const noRecordedValue = 1
	m, p := &d.metric, point{message: message}
	isNumber := m.kind == metricGauge || m.kind == metricSum
	if !isNumber {
		p.value = event.Int(0)
	}
	if m.kind == metricSummary { // a histogram's sum is optional
		p.sum = event.Int(0)
	}
	for r := d.read(message); r.next(); {
		switch {
		case r.tag == pointStart:
			p.start = r.bits
		case r.tag == pointTime:
			p.time = r.bits
		case r.tag == m.flags:
			p.stale = r.bits&noRecordedValue != 0
		case r.tag == m.exemplar:
			d.report.Exemplars++
		case r.tag == m.min:
			p.min = event.Float(r.float())
		case r.tag == m.max:
			p.max = event.Float(r.float())
		case isNumber && r.tag == numberDouble:
			p.value = event.Float(r.float())
		case isNumber && r.tag == numberInt:
			p.value = event.Int(int64(r.bits))
		case !isNumber && r.tag == pointCount:
			p.value = countValue(r.bits)
		case !isNumber && r.tag == pointSum:
			p.sum = event.Float(r.float())
		}
	}
	if p.time == 0 {
		p.time = uint64(time.Now().UnixNano())
	}
	d.point = p
}

func countValue(n uint64) event.Value {
	if n > math.MaxInt64 {
		return event.Number(strconv.FormatUint(n, 10))
	}
	return event.Int(int64(n))
}

// isUsable reports a point that is not.
func (d *metricDecoder) isUsable() bool {
	switch m, p := &d.metric, &d.point; {
	case p.stale:
		d.report.Stale++
	case m.name == "":
		d.reject("no_name", "has no name")
	case m.kind != metricGauge && m.temporality != delta && m.temporality != cumulative:
		d.reject("no_temporality", "does not say whether it is delta or cumulative")
	case p.value.IsNull():
		d.reject("no_value", "has a point without a value")
	case !isFinite(p.value.Float()): // before the tags, whose cost only the limit on events bounds
		d.rejectNotFinite()
	case m.kind == metricHistogram && !d.bucketsFitBounds():
		d.reject("bad_buckets", "needs ascending bounds, and one more bucket than bounds")
	default:
		return true
	}
	return false
}

func (d *metricDecoder) reject(reason, explanation string) {
	if d.report.Rejected == nil {
		d.report.Rejected = map[string]int{}
		d.report.Explanation = fmt.Sprintf("the metric %.100q %s", d.metric.name, explanation)
	}
	d.report.Rejected[reason]++
}

func (d *metricDecoder) rejectNotFinite() {
	d.reject("not_finite", "has a value that is NaN or infinite")
}

func (d *metricDecoder) bucketsFitBounds() bool {
	fields := d.read(d.point.message)
	counts, bounds := fields.numbers(histogramCounts), fields.numbers(histogramBounds)
	_, hasBuckets := counts.next()
	for last := math.Inf(-1); ; {
		_, hasCount := counts.next()
		bits, hasBound := bounds.next()
		if !hasBound || !hasCount || !hasBuckets {
			return hasBound == hasCount
		}
		bound := math.Float64frombits(bits)
		if !(bound > last) {
			return false
		}
		last = bound
	}
}

// readTags keeps every attribute, since together they are the series' identity. One that would
// hide another gets a prefix.
func (d *metricDecoder) readTags() {
	d.points++
	d.tags, d.valuesLeft = d.tags[:0], event.DefaultMaxFields
	for r := d.read(d.point.message); r.next(); {
		if r.tag != d.metric.attribute {
			continue
		}
		name, value := d.pair(r.bytes)
		if slices.Contains(d.metric.ownTags, name) {
			name = "exported_" + name
		}
		if i, found := d.byName[name]; found {
			d.resourceTags[i].hiddenAt = d.points
		}
		d.tags = d.appendTagValue(d.appendName(d.tags, name), value)
	}
	for _, shared := range d.resourceTags {
		name := shared.name
		if shared.hiddenAt == d.points || slices.Contains(d.metric.ownTags, name) {
			name = resourceField + "." + name
		}
		d.tags = append(d.appendName(d.tags, name), shared.value...)
	}
	for _, shared := range d.scopeTags {
		d.tags = append(d.appendName(d.tags, shared.name), shared.value...)
	}
	d.tags = d.endMembers(d.tags, 0)
}
