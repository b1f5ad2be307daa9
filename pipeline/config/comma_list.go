package config

import (
	"slices"
	"strings"
)

// CommaList is a list of names whose entries may themselves be lists with commas, as Kafka's
// own settings and environment variables have them.
type CommaList []string

// Items returns the names, sorted and without repeats.
func (l CommaList) Items() []string {
	names := strings.Fields(strings.ReplaceAll(strings.Join(l, " "), ",", " "))
	slices.Sort(names)
	return slices.Compact(names)
}
