package event

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Many loggers write nested fields as one flat key: {"user.email": ...} for
// {"user": {"email": ...}}, and {"tags[0]": ...} for an array's item. This file defines
// how the forms correspond, for every reader of a path.

const flatSeparator = "."

func flatKey(names []string) string { return strings.Join(names, flatSeparator) }

// CutFlatKey returns the first name in a flat key, and the rest if there is more.
func CutFlatKey(key string) (first, rest string, more bool) { return strings.Cut(key, flatSeparator) }

// mayBeFlat is a quick test, true of every v that spells the names with a flat key.
func mayBeFlat(v Value, names []string) bool {
	for ; len(names) > 1; names = names[1:] {
		fields, end := v.Fields(), len(names[0])
		for i := range fields {
			if name := fields[i].Name; len(name) > end && name[end] == flatSeparator[0] {
				return true
			}
		}
		if len(names) == 2 || len(fields) == 0 {
			break
		}
		var found bool
		if v, found = v.Get(names[0]); !found {
			break
		}
	}
	return false
}

// leadingKeys yields each key that can spell the first names, longest first, with how many it
// spells. flat is all the names as one key.
func leadingKeys(names []string, flat string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for n, end := len(names), len(flat); n > 0 && yield(flat[:end], n); n-- {
			end -= len(names[n-1]) + len(flatSeparator)
		}
	}
}

// search tries each spelling of names in v, and appends to keys, last first, the one that
// it finds. Unless nestedToo is set, it skips the one with no flat key.
func search(v Value, names []string, flat string, keys *[]string, nestedToo bool) (Value, bool) {
	for key, n := range leadingKeys(names, flat) {
		if n == 1 && len(names) <= 2 && !nestedToo {
			break
		}
		found, ok := getKey(v, key)
		if ok && n < len(names) {
			found, ok = search(found, names[n:], flat[len(key)+len(flatSeparator):], keys, nestedToo || n > 1)
		}
		if ok {
			if keys != nil {
				*keys = append(*keys, key)
			}
			return found, true
		}
	}
	return Value{}, false
}

func hasIndex(key string) bool { return key != "" && key[len(key)-1] == ']' }

// cutIndex splits `tags[0]` into the array's key and the index.
func cutIndex(key string) (array string, index int, ok bool) {
	open := strings.LastIndexByte(key, '[')
	if open <= 0 || !hasIndex(key) {
		return "", 0, false
	}
	index, err := strconv.Atoi(key[open+1 : len(key)-1])
	return key[:open], index, err == nil
}

// Position returns where in n items an index points. A negative one counts from the end.
func Position(index, n int) (int, bool) {
	if index < 0 {
		index += n
	}
	return index, index >= 0 && index < n
}

// getKey returns the field of that name or, failing that, the item that its index picks.
func getKey(v Value, key string) (Value, bool) {
	if found, ok := v.Get(key); ok || !hasIndex(key) {
		return found, ok
	}
	if name, index, ok := cutIndex(key); ok {
		array, _ := getKey(v, name)
		if i, ok := Position(index, len(array.Items())); ok {
			return array.Items()[i], true
		}
	}
	return Value{}, false
}

// spliceItem returns v with other items in place of the one that getKey finds by an index.
func spliceItem(arena *Arena, v Value, key string, with ...Value) Value {
	name, index, _ := cutIndex(key)
	array, _ := getKey(v, name)
	i, _ := Position(index, len(array.Items()))
	items := append(arena.Values(len(array.Items())), array.Items()...)
	v, _ = set(arena, v, []string{name}, Array(slices.Replace(items, i, i+1, with...)))
	return v
}

// maxGrowth bounds the items that one write adds to an array.
const maxGrowth = 1024

// setItem is set within an item of the array of that name. A negative index grows the array at its start.
func setItem(arena *Arena, v Value, name string, index int, names []string, value Value) (Value, bool) {
	array, _ := getKey(v, name)
	old := array.Items()
	if array.Kind() != KindArray && !array.IsNull() || index >= len(old)+maxGrowth || index < -len(old)-maxGrowth {
		return v, false
	}
	n := max(len(old), index+1, -index)
	items := append(arena.Values(n), make([]Value, n)...)
	if index < 0 {
		copy(items[n-len(old):], old)
	} else {
		copy(items, old)
	}
	i, _ := Position(index, n)
	var ok bool
	if items[i], ok = set(arena, items[i], names, value); !ok {
		return v, false
	}
	return set(arena, v, []string{name}, Array(items))
}

// flatArrayIn returns the keys that lead to the item that names end in, if v has its array,
// however spelt and however short.
func flatArrayIn(v Value, names []string, flat string) (keys []string) {
	last := len(names) - 1
	name, _, ok := cutIndex(names[last])
	if !ok {
		return nil
	}
	index := names[last][len(name):]
	if _, ok := search(v, append(names[:last:last], name), flat[:len(flat)-len(index)], &keys, true); !ok {
		return nil
	}
	keys[0] += index
	slices.Reverse(keys)
	return keys
}
