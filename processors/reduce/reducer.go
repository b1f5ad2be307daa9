package reduce

import (
	"fmt"
	"strings"

	"weir/internal/match/expression"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/groups"
)

// Estimates, in bytes.
const (
	slotBytes   = 128
	fieldBytes  = 32
	countLength = 20 // the longest count, as JSON
)

type entry = groups.Entry[group]

// rule is one entry of `merge`, with what it takes from the current event.
type rule struct {
	path     event.Path
	strategy Strategy

	applies bool
	value   event.Value
	growth  int
}

type reducer struct {
	config *Config
	env    pipeline.Env
	rules  []rule
	merged map[string]bool // top-level fields that have a rule
	key    *groups.Key
	open   groups.Table[group]
	names  [indexAbove]string

	sessions *sessions // nil without expire_after

	maxMemory int // for this batch
	space     scratch
	newFields []int // positions, in the current event, of fields that its group lacks
}

func (r *reducer) Process(events []event.Event, out pipeline.Emitter) {
	r.maxMemory = min(int(r.config.MaxMemory), r.env.MaxState())
	for _, e := range events {
		if reason, err := r.take(e, out); err != nil {
			out.Fail(e, reason, err)
		}
	}
	r.space.endBatch()
	for i := range r.rules {
		r.rules[i].value = event.Value{}
	}
}

// take makes every check before any change, so that a failed event leaves no trace.
func (r *reducer) take(e event.Event, out pipeline.Emitter) (reason string, err error) {
	if e.Body.Kind() != event.KindObject {
		return "not_an_object", fmt.Errorf("the event is of type %s, and has no fields to merge", e.Body.Kind())
	}
	starts, err := groups.Passes(r.config.StartsWhen, e)
	if err != nil {
		return expression.Reason(err, "condition_failed"), fmt.Errorf("starts_when: %w", err)
	}
	ends, err := groups.Passes(r.config.EndsWhen, e)
	if err != nil {
		return expression.Reason(err, "condition_failed"), fmt.Errorf("ends_when: %w", err)
	}
	count := int64(1)
	if r.config.CountField != "" {
		if count, err = groups.CountIn(e, r.config.CountField, "count_field", 1); err != nil {
			return "field_taken", err
		}
	}
	key, _ := r.key.Of(e)
	var current *entry
	if r.sessions == nil {
		current = r.open.Find(key)
	} else {
		current = r.sessions.find(key, e.Time, starts || ends)
	}
	var joined *group
	if current != nil && !starts {
		joined = &current.State
	}
	if err := r.readValues(e, joined); err != nil {
		return "wrong_type", err
	}

	growth := 0
	if joined != nil {
		// A group that its first event made too large still takes what adds nothing.
		if growth = r.measure(e, joined); growth > 0 && joined.size+growth > int(r.config.MaxBytes) {
			out.Count("flushed_early_max_bytes")
			joined = nil
		}
	}
	if joined == nil {
		if current != nil {
			r.emit(current, out)
		}
		current = r.start(key, e)
		current.State.started = starts
		growth = r.measure(e, &current.State)
	}
	r.merge(e, current, count, growth)
	if r.sessions != nil {
		current = r.sessions.extend(current, e.Time, ends)
	}

	if ends {
		r.emit(current, out)
	} else if current.State.events >= r.config.MaxEvents {
		out.Count("flushed_early_max_events")
		r.emit(current, out)
	}
	r.makeRoom(out)
	return "", nil
}

// readValues gives each rule its value. g is nil for an event that starts a group.
func (r *reducer) readValues(e event.Event, g *group) error {
	for i := range r.rules {
		rule := &r.rules[i]
		rule.value, rule.applies = rule.path.Get(e.Body)
		if rule.applies = rule.applies && !rule.strategy.ignores(rule.value); !rule.applies {
			continue
		}
		err := rule.strategy.check(rule.value)
		if err == nil && g != nil {
			err = g.check(i, rule)
		}
		if err != nil {
			return fmt.Errorf("cannot merge %s with %s: %w", rule.path, rule.strategy, err)
		}
	}
	return nil
}

func (r *reducer) start(key []byte, first event.Event) *entry {
	var current *entry
	if r.sessions == nil {
		current = r.open.Add(key)
	} else {
		current = r.sessions.add(key, first.Time)
	}
	g := &current.State
	g.fields = make([]event.Field, 0, len(first.Fields())+1)
	g.slots = make([]slot, len(r.rules))
	g.meta, g.time = mergedMeta(first.Meta), first.Time
	metaBytes := groups.MetaFootprint(g.meta) // a Kafka record's limit covers its key and headers
	g.size = len("{}") + metaBytes
	if r.config.CountField != "" {
		g.size += r.nameSize(r.config.CountField) + countLength
	}
	r.charge(current, 2*fieldBytes+len(r.rules)*slotBytes+metaBytes)
	return current
}

func (r *reducer) nameSize(name string) int { return r.space.size(event.String(name)) + len(":,") }

// measure returns at least what e would add to g's size, and readies merge.
func (r *reducer) measure(e event.Event, g *group) (growth int) {
	r.newFields = r.newFields[:0]
	for i, f := range e.Fields() {
		if g.find(f.Name, i) < 0 {
			r.newFields = append(r.newFields, i)
			growth += r.nameSize(f.Name) + r.space.size(r.firstValue(f))
		}
	}
	for i := range r.rules {
		rule, s := &r.rules[i], &g.slots[i]
		if !rule.applies {
			continue
		}
		rule.growth = s.growth(rule.strategy, rule.value, &r.space)
		growth += rule.growth
		if names := rule.path.Names(); !s.filled && len(names) > 1 {
			for _, name := range names {
				growth += r.nameSize(name) + len("{}")
			}
		}
	}
	return growth
}

func (r *reducer) firstValue(f event.Field) event.Value {
	if r.merged[f.Name] {
		return event.Value{}
	}
	return f.Value
}

func (r *reducer) merge(e event.Event, current *entry, count int64, growth int) {
	g, memory := &current.State, 0
	g.events++
	g.time = max(g.time, e.Time)
	g.count += count
	g.size += growth
	for _, i := range r.newFields {
		f := e.Fields()[i]
		value := r.firstValue(f).Clone()
		memory += fieldBytes + groups.Allocated(len(f.Name)+value.Footprint())
		if repeated := g.find(f.Name, i); repeated >= 0 {
			g.fields[repeated].Value = value // as everywhere, the last of an event's repeated names counts
		} else {
			g.addField(event.Field{Name: r.ownName(f.Name, i), Value: value})
			if g.index != nil {
				memory += uniqueBytes
			}
		}
	}
	for i := range r.rules {
		if rule := &r.rules[i]; rule.applies {
			memory += g.slots[i].add(rule.strategy, rule.value, rule.growth, &g.arena, &r.space)
		}
	}
	r.charge(current, memory)
}

// ownName returns a copy of the name at a position. Groups of one shape share theirs, which
// stay in the cache however many groups there are.
func (r *reducer) ownName(name string, position int) string {
	shared := &r.names[position%len(r.names)]
	if *shared != name {
		*shared = strings.Clone(name)
	}
	return *shared
}

func (r *reducer) charge(current *entry, memory int) {
	current.State.memory += memory
	r.open.Charge(current, memory)
}

func (r *reducer) makeRoom(out pipeline.Emitter) {
	for r.open.Len() > r.config.MaxGroups {
		out.Count("flushed_early_max_groups")
		r.emit(r.open.Oldest(), out)
	}
	for r.open.Bytes() > r.maxMemory {
		out.Count("flushed_early_max_memory")
		r.emit(r.open.Oldest(), out)
	}
}

func (r *reducer) emit(current *entry, out pipeline.Emitter) {
	if r.open.Remove(current); r.sessions != nil {
		r.sessions.remove(current)
	}
	g := &current.State
	if r.config.CountField != "" {
		g.fields = event.Put(g.fields, r.config.CountField, event.Int(g.count))
	}
	body := event.Object(g.fields)
	for i := range r.rules {
		if rule, s := &r.rules[i], &g.slots[i]; s.filled {
			body, _ = rule.path.Set(out.Arena(), body, s.result(rule.strategy)) // readValues saw that there is room
		}
	}
	out.Emit(event.Event{Body: body, Meta: g.meta, Time: g.time})
}

// Flush emits the groups in the order in which they started or, with expire_after, last had an event.
func (r *reducer) Flush(_ pipeline.Span, out pipeline.Emitter) {
	for r.open.Len() > 0 {
		r.emit(r.open.Oldest(), out)
	}
	r.open, r.space = groups.Table[group]{}, scratch{}
	clear(r.names[:])
}
