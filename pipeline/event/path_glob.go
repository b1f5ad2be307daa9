package event

import (
	"slices"
	"strings"
)

// Glob is a Path that may have wildcards. `*` stands for any part of one key, and a name
// that is `**` for any number of names, or none. `[*]` stands for every item of an array.
type Glob struct {
	text  string
	names []string
}

const (
	anyDepth  = wildcard + wildcard
	everyItem = "[" + wildcard + "]"
)

// UnmarshalText lets a Glob be a setting.
func (g *Glob) UnmarshalText(text []byte) error {
	names, err := splitPath(string(text))
	*g = Glob{string(text), names}
	switch deep := slices.Index(names, anyDepth); {
	case err != nil:
		return err
	case strings.Contains(string(text), "{{") && strings.Contains(string(text), "}}"):
		return Slipf("%q is a template, but this setting takes a field's path; write the path alone, without {{ }}", text)
	case strings.HasPrefix(string(text), "$."):
		return Slipf(`a field path starts with its first name; write %s, or ["$"]%s if that name is $`, text[2:], text[1:])
	case deep >= 0 && slices.Contains(names[deep+1:], anyDepth):
		return Slipf("%q has ** twice; use it once", text)
	}
	return nil
}

// Glob returns the glob that matches p alone.
func (p Path) Glob() Glob { return Glob{p.text, p.names} }

func (g Glob) String() string { return g.text }

// Path returns the one path that g matches, if it has no wildcard.
func (g Glob) Path() (Path, bool) {
	return PathOf(g.names...), !strings.Contains(flatKey(g.names), wildcard)
}

// Hop is one step along a Glob: into a field or, if IsItem is set, into an array's item.
type Hop struct {
	// Key is the field's name. With wildcards, it is only the text before the first.
	Key    string
	IsItem bool
	Index  int
	// To is where the step leads.
	To *Place

	afterWildcards []string
}

// Place is a point along a Glob. It has no Hops where the glob ends.
type Place struct{ Hops []Hop }

// Start returns the place from which Hops lead along every spelling of g, which must be set.
func (g Glob) Start() *Place {
	deep := slices.Index(g.names, anyDepth)
	start := placesOf(g.names)
	if deep >= 0 && deep < len(g.names)-1 {
		return &Place{Hops: slices.Concat(start.Hops, placesOf(slices.Delete(slices.Clone(g.names), deep, deep+1)).Hops)}
	}
	return start
}

// placesOf takes ** for one name or more.
func placesOf(names []string) *Place {
	places := make([]Place, len(names)+1)
	for i := range names {
		for key, n := range leadingKeys(names[i:], flatKey(names[i:])) {
			places[i].Hops = appendHops(places[i].Hops, key, &places[i+n])
			if names[i+n-1] == anyDepth {
				places[i].Hops = appendHops(places[i].Hops, key, &places[i+n-1])
			}
		}
	}
	return &places[0]
}

func appendHops(hops []Hop, key string, to *Place) []Hop {
	parts := strings.Split(key, wildcard)
	hops = append(hops, Hop{Key: parts[0], To: to, afterWildcards: parts[1:]})
	if array, ok := strings.CutSuffix(key, everyItem); ok && array != "" {
		return appendHops(hops, array, to) // a path with no index leads into every item
	}
	if array, index, ok := cutIndex(key); ok {
		return appendHops(hops, array, &Place{Hops: []Hop{{IsItem: true, Index: index, To: to}}})
	}
	return hops
}

// HasWildcard reports whether the hop can match more than Key.
func (h *Hop) HasWildcard() bool { return len(h.afterWildcards) > 0 }

// Matches reports whether the hop leads into the field of that name.
func (h *Hop) Matches(name string) bool {
	rest, ok := strings.CutPrefix(name, h.Key)
	if !ok || !h.HasWildcard() {
		return ok && rest == "" && !h.IsItem
	}
	last := len(h.afterWildcards) - 1
	for _, part := range h.afterWildcards[:last] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, h.afterWildcards[last])
}

// Stem returns what the first wildcard stands for in a name that matches, if it is the only one.
func (h *Hop) Stem(name string) string { return name[len(h.Key) : len(name)-len(h.afterWildcards[0])] }

// Split takes apart a glob whose only wildcard is in its last name: `a.b_*_c` gives the
// path a, "b_" and "_c".
func (g Glob) Split() (parent Path, prefix, suffix string, ok bool) {
	if strings.Count(flatKey(g.names), wildcard) != 1 {
		return Path{}, "", "", false
	}
	last := len(g.names) - 1
	prefix, suffix, ok = strings.Cut(g.names[last], wildcard)
	return PathOf(g.names[:last]...), prefix, suffix, ok
}
