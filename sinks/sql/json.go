package sql

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"weir/pipeline/event"
	"weir/sinks/internal/exact"
)

var errNotUTF8 = errors.New("it is not UTF-8; only a binary column can hold it")

// bindJSON takes a string as JSON text.
func (b *binder) bindJSON(v event.Value, t *columnType) (text event.Value, err error) {
	var valid bool
	if v.Kind() == event.KindString {
		text, valid = v, utf8.ValidString(v.Str())
	} else {
		text, valid = b.encodeJSON(v)
	}
	switch {
	case !valid:
		return null, errNotUTF8
	case v.Kind() == event.KindString && t.parsesJSON:
		if v, err = event.ParseJSON(text.Str()); err != nil {
			return null, fmt.Errorf("the string is not JSON: %w", err)
		}
	}
	if !t.parsesJSON {
		return text, nil
	}
	return text, b.checkParsed(v, t)
}

// encodeJSON also reports whether v is UTF-8. What is not shows in the text as U+FFFD or as
// an escaped surrogate, so most values need no walk.
func (b *binder) encodeJSON(v event.Value) (text event.Value, valid bool) {
	text = b.keep(v.AppendJSON(b.scratch))
	return text, !strings.Contains(text.Str(), "\uFFFD") && !strings.Contains(text.Str(), `\ud`) || isUTF8(v)
}

// checkParsed refuses what a column that parses JSON would lose.
func (b *binder) checkParsed(v event.Value, t *columnType) error {
	for _, f := range v.Fields() {
		if f.Value.Kind() == event.KindString {
			continue
		}
		if err := b.checkParsed(f.Value, t); err != nil {
			return err
		}
	}
	for _, item := range v.Items() {
		if err := b.checkParsed(item, t); err != nil {
			return err
		}
	}
	if t.altered != nil && v.IsNumeric() {
		return b.checkJSONNumber(v, t)
	}
	if name, repeated := repeatedName(v.Fields()); repeated {
		return fmt.Errorf("an object has the key %.80q twice, and the column would keep only the last", name)
	}
	return nil
}

// isUTF8 is false if v has a string or a name with bytes that JSON text would replace.
func isUTF8(v event.Value) bool {
	switch v.Kind() {
	case event.KindString:
		return utf8.ValidString(v.Str())
	case event.KindObject:
		for _, f := range v.Fields() {
			if !utf8.ValidString(f.Name) || !isUTF8(f.Value) {
				return false
			}
		}
	case event.KindArray:
		for _, item := range v.Items() {
			if !isUTF8(item) {
				return false
			}
		}
	default:
	}
	return true
}

func repeatedName(fields []event.Field) (string, bool) {
	// Up to here, comparing is cheaper than a map.
	const few = 32
	if len(fields) <= few {
		var names event.NameFilter
		for i := range fields {
			if !names.Add(fields[i].Name) {
				continue
			}
			if _, seen := event.Object(fields[:i]).Get(fields[i].Name); seen {
				return fields[i].Name, true
			}
		}
		return "", false
	}
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		if seen[f.Name] {
			return f.Name, true
		}
		seen[f.Name] = true
	}
	return "", false
}

// checkJSONNumber is for MySQL, which keeps a 64-bit integer or else a double. Its parser is
// sure to find the nearest double only for a short number, so the server is asked about the rest.
func (b *binder) checkJSONNumber(v event.Value, t *columnType) error {
	const surelyExact = 15
	text := v.String()
	if _, err := strconv.ParseUint(text, 10, 64); err == nil || v.Kind() == event.KindInt || v.Kind() == event.KindFloat && !exact.IsFinite(v.Float()) {
		return nil
	}
	if _, err := exact.Float(v, 64); errors.Is(err, exact.ErrRounded) {
		return b.allowRounding()
	} else if err != nil {
		return err
	}
	if len(text) > surelyExact || hasExponent(text) {
		b.doubt(text, t)
	}
	return nil
}
