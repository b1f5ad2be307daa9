package transform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/internal/match/expression"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/processors/internal/overlay"
	"weir/processors/internal/selection"
)

// NewProcessor implements pipeline.ProcessorConfig.
func (c *Config) NewProcessor(env pipeline.Env) (pipeline.Processor, error) {
	root, err := newBlock(env, "", &Step{Changes: c.Changes, Steps: c.Steps})
	return &transformer{root: root}, err
}

func newBlock(env pipeline.Env, prefix string, s *Step) (block, error) {
	steps, err := s.compile(env)
	b := block{prefix: prefix, when: s.When, otherwise: s.Else, steps: steps, inner: make([]block, len(s.Steps))}
	for i := 0; i < len(s.Steps) && err == nil; i++ {
		b.inner[i], err = newBlock(env, fmt.Sprintf("%ssteps[%d].", prefix, i), &s.Steps[i])
	}
	return b, err
}

// compile returns the steps that the settings make, in their fixed order.
func (c *Changes) compile(env pipeline.Env) (steps []step, err error) {
	target, kept := part(c.Target == "key"), slices.Clone(c.Keep)
	add := func(setting, detail string, run func(*draft) error) {
		steps = append(steps, step{strings.TrimSpace(setting + " " + detail), setting + "_failed", run})
	}
	connectNulls := c.NullRules == "connect"
	if !c.Log.IsZero() {
		add("log", "", logLine(env.Logger(), c.Log))
	}
	if c.Drop {
		add("drop", "", func(*draft) error { return dropped("filtered") })
	}
	if c.Debezium != nil {
		add("unwrap_debezium", "", unwrapDebezium(c.Debezium))
	}
	if !c.Extract.IsZero() {
		add("extract", "", target.extract(c.Extract, connectNulls))
	}
	if c.BinaryNumber != "" {
		add("binary_number", "", target.binaryNumber(c.BinaryNumber))
	}
	if c.Wrap != "" {
		add("wrap", "", target.wrap(c.Wrap, connectNulls))
	}
	if !c.Replace.IsZero() {
		add("replace", "", target.replace(c.Replace))
	}
	if !c.Merge.IsZero() {
		add("merge", "", target.merge(c.Merge))
	}
	for _, entry := range c.Set {
		switch entry.Key {
		case metaTopic:
			add("set", entry.Key, setTopic(entry.Value))
		case metaKey:
			add("set", entry.Key, setKey(entry.Value))
		case metaTime:
			add("set", entry.Key, setTime(entry.Value))
		default:
			kept = append(kept, pathOf(entry.Key).Glob())
			add("set", entry.Key, target.set(pathOf(entry.Key), entry.Value))
		}
	}
	if len(c.RemoveHeaders) > 0 {
		add("remove_headers", "", removeHeaders(c.RemoveHeaders))
	}
	for _, entry := range c.AddHeaders {
		add("add_headers", entry.Key, addHeader(entry.Key, entry.Value))
	}
	if len(c.KeyFrom) > 0 {
		add("key_from", "", keyFrom(c.KeyFrom))
	}
	if len(c.Keep) > 0 {
		add("keep", "", target.filter(selection.Matching(kept...), true))
	}
	if len(c.Remove) > 0 {
		add("remove", "", target.filter(selection.Matching(c.Remove...), false))
	}
	if exact := c.exactRenames(); len(exact) > 0 {
		r := &renaming{}
		for _, m := range exact {
			r.add(m.from, m.to)
		}
		add("rename", "", target.rename(r))
	}
	for _, entry := range c.Rename {
		if _, exact := entry.Value.Path(); !exact {
			add("rename", entry.Key, target.renameMatching(globOf(entry.Key), entry.Value))
		}
	}
	if changed := c.changedFields(); connectNulls && len(changed) > 0 {
		add("null_rules", "", target.addMissing(changed))
	}
	for _, entry := range c.Cast {
		to := c.castType(entry.Value)
		add("cast", entry.Key+" to "+entry.Value, target.changeField(globOf(entry.Key), to.convert, to.retype))
	}
	if c.CastWhole != "" {
		to := c.castType(c.CastWhole)
		add("cast", "to "+c.CastWhole, target.changeWhole(to.convert, to.retype))
	}
	if c.ConvertTime != nil {
		add("convert_time", c.ConvertTime.Field.String(), target.convertTime(c.ConvertTime))
	}
	if len(c.Mask) > 0 {
		add("mask", "", target.mask(selection.Matching(c.Mask...), masker(c.MaskWith)))
	}
	if c.Flatten != nil {
		add("flatten", "", target.flatten(c.Flatten.Separator))
	}
	if c.SetSchema != nil {
		add("set_schema", "", target.setSchema(*c.SetSchema))
	}
	if c.RewriteTopic != nil {
		pattern, err := c.RewriteTopic.compile()
		if err != nil {
			return nil, err
		}
		add("rewrite_topic", "", rewriteTopic(pattern, c.RewriteTopic.template()))
	}
	if c.DatedTopic != nil {
		add("dated_topic", "", c.DatedTopic.apply)
	}
	return steps, nil
}

// changedFields lists those that are cast, converted or masked by name.
func (c *Changes) changedFields() (paths []event.Path) {
	globs := slices.Clone(c.Mask)
	for _, entry := range c.Cast {
		globs = append(globs, globOf(entry.Key))
	}
	for _, glob := range globs {
		if path, exact := glob.Path(); exact {
			paths = append(paths, path)
		}
	}
	if c.ConvertTime != nil && !c.ConvertTime.Field.IsZero() {
		paths = append(paths, c.ConvertTime.Field)
	}
	return paths
}

func (c *Changes) castType(name string) castType {
	if c.CastRules == "connect" {
		return castTypes[name].asInConnect()
	}
	return castTypes[name]
}

func needsObject(v event.Value) error {
	return fmt.Errorf("a value of type %s has no fields; decode it as an object, or leave it out with `when`", v.Kind())
}

// editFields makes a step that changes an object, and its schema by derive. A null is left alone.
func (p part) editFields(edit func(*draft, event.Value, *event.Schema) (event.Value, error), derive func(*event.Schema) *event.Schema) func(*draft) error {
	schemas := cached(derive)
	return func(d *draft) error {
		v, schema := p.get(d)
		if v.IsNull() {
			return nil
		}
		if v.Kind() != event.KindObject {
			return needsObject(v)
		}
		v, err := edit(d, v, schema)
		if err == nil {
			p.put(d, v, schemas.get(schema))
		}
		return err
	}
}

func sameSchema(s *event.Schema) *event.Schema { return s }

func (p part) set(path event.Path, x expression.Expression) func(*draft) error {
	eval := refusingUnquotedText(x)
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		result, err := eval(d.Event)
		if err != nil {
			return v, err
		}
		// Otherwise each entry could multiply what the one before has made.
		const harmless = 4 << 10
		if v, err = path.Set(d.arena, v, result); err == nil && x.CanExpand() && result.SizeUpTo(harmless) > harmless {
			err = expression.CheckGrowth(*d.original, v)
		}
		return v, err
	}, sameSchema)
}

func (p part) filter(fields *selection.Tree, keep bool) func(*draft) error {
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		return fields.Filter(d.arena, v, keep), nil
	}, func(s *event.Schema) *event.Schema { return filterSchema(fields, s, keep) })
}

func (p part) rename(r *renaming) func(*draft) error {
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		return r.apply(d.arena, v)
	}, r.applySchema)
}

func (p part) renameMatching(from, to event.Glob) func(*draft) error {
	r := newGlobRenaming(from, to)
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		return r.apply(d.arena, v)
	}, func(s *event.Schema) *event.Schema { return r.applySchema(from, s) })
}

func (p part) changeField(glob event.Glob, change changeFunc, retype func(*event.Schema) *event.Schema) func(*draft) error {
	field := selection.Matching(glob)
	path, exact := glob.Path()
	return p.editFields(func(d *draft, v event.Value, s *event.Schema) (event.Value, error) {
		return update(field, d.arena, v, s, change)
	}, func(s *event.Schema) *event.Schema {
		if !exact {
			return filterSchema(field, s, false) // a sink infers the new types
		}
		return replaceSchema(s, namesIn(s, path), retype)
	})
}

// replace makes an expression's result the whole key or value, which leaves it no schema.
func (p part) replace(x expression.Expression) func(*draft) error {
	return func(d *draft) error {
		if d.IsTombstone() && x.ReadsBody() {
			return nil
		}
		v, err := x.Eval(d.Event)
		switch {
		case err != nil:
			return err
		case v.IsNull():
			return errors.New("the result is nil; to leave such an event as it is, add `?? $env`")
		case v.Kind() != event.KindObject && p == valuePart && (d.Meta == nil || d.Meta.Origin == nil):
			return fmt.Errorf("the result is of type %s, and an event is an object; give it a name with `set`", v.Kind())
		}
		p.put(d, v, nil)
		return expression.CheckGrowth(*d.original, v)
	}
}

// merge writes each field of an expression's result. Nil adds none.
func (p part) merge(x expression.Expression) func(*draft) error {
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		result, err := x.Eval(d.Event)
		if err != nil || result.IsNull() {
			return v, err
		}
		if result.Kind() != event.KindObject {
			return v, fmt.Errorf("the result is of type %s, which has no fields to merge; give it a name with `set`", result.Kind())
		}
		if v = event.Object(overlay.Fields(d.arena, v.Fields(), result.Fields())); x.CanExpand() {
			err = expression.CheckGrowth(*d.original, v)
		}
		return v, err
	}, sameSchema)
}

func (p part) changeWhole(change changeFunc, retype func(*event.Schema) *event.Schema) func(*draft) error {
	schemas := cached(retype)
	return func(d *draft) error {
		v, schema := p.get(d)
		if v.IsNull() {
			return nil
		}
		v, err := change(v, schema)
		if err == nil {
			p.put(d, v, schemas.get(schema))
		}
		return err
	}
}

func (p part) mask(fields *selection.Tree, hide changeFunc) func(*draft) error {
	return p.editFields(func(d *draft, v event.Value, _ *event.Schema) (event.Value, error) {
		return update(fields, d.arena, v, nil, hide)
	}, sameSchema)
}
