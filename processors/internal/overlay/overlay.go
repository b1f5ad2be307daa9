// Package overlay merges fields by name.
package overlay

import "weir/pipeline/event"

// few is how many fields are quicker to search than to index.
const few = 64

// Fields returns base with each added field replacing the one of its name, or going last.
func Fields(arena *event.Arena, base, added []event.Field) []event.Field {
	fields := append(arena.Fields(len(base)+len(added)), base...)
	if cap(fields) <= few || len(added) <= few/8 {
		var names event.NameFilter
		for i := range base {
			names.Add(base[i].Name)
		}
		for _, f := range added {
			if names.Add(f.Name) {
				fields = event.Put(fields, f.Name, f.Value)
			} else {
				fields = append(fields, f)
			}
		}
		return fields
	}
	positions := make(map[string]int, cap(fields))
	for i, f := range base {
		positions[f.Name] = i
	}
	for _, f := range added {
		if i, ok := positions[f.Name]; ok {
			fields[i] = f
		} else {
			positions[f.Name], fields = len(fields), append(fields, f)
		}
	}
	return fields
}
