package timestamp

import (
	"regexp"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// chronoDirective matches what Rust's chrono, and so Vector, adds to strftime for writing.
var chronoDirective = regexp.MustCompile(`%%|%\+|%\.[369]?f|%[369]f`)

var strftimeSpelling = map[string]string{
	"%%":   "%%",
	"%.3f": ".%L", "%.6f": ".%f", "%.9f": ".%N", "%3f": "%L", "%6f": "%f", "%9f": "%N",
}

// Formatter returns the function that writes times in a strftime layout, or one of Go's.
func Formatter(layout string) func(time.Time) string {
	if !strings.Contains(layout, "%") {
		return func(t time.Time) string { return t.Format(layout) }
	}
	// %.f has no digits, or 3, 6 or 9: the fewest that lose nothing.
	var layouts [4]string
	for i, fraction := range [...]string{"", ".%L", ".%f", ".%N"} {
		layouts[i] = chronoDirective.ReplaceAllStringFunc(layout, func(directive string) string {
			switch directive {
			case "%.f":
				return fraction
			case "%+":
				return "%FT%T" + fraction + "%:z"
			default:
				return strftimeSpelling[directive]
			}
		})
	}
	return func(t time.Time) string {
		groups := 0
		for unit := int(time.Second); t.Nanosecond()%unit != 0; unit /= 1000 {
			groups++
		}
		return strftime.Format(layouts[groups], t)
	}
}
