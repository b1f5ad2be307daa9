package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/internal/format/delimited"
	"weir/pipeline/event"
)

func (r *csvReader) isHeader(cells []string) bool {
	return !slices.ContainsFunc(r.named, func(column string) bool { return delimited.IndexOfName(cells, column) < 0 })
}

// headerIn reads text as a header: with the separator that is set, or else with any of the usual ones.
func (r *csvReader) headerIn(text string) (cells []string, separator string) {
	separators := delimited.Separators
	if r.Separator != "" || len(r.named) == 1 {
		separators = []string{r.listed.separator}
	}
	for _, separator := range separators {
		if len(r.named) > 1 && !strings.Contains(text, separator) {
			continue
		}
		cells, rest, err := r.dialect(separator).Record(nil, text, event.DefaultMaxFields)
		if err == nil && strings.TrimSpace(rest) == "" && r.isHeader(cells) {
			return cells, separator
		}
	}
	return nil, ""
}

// follow reads the rows under a header by its order and its separator.
func (r *csvReader) follow(header []string, separator string) error {
	r.passHeader()
	r.top.headerCells = len(header)
	found := layout{separator: separator, width: r.listed.width}
	if err := r.checkWidth(header, &found); err != nil {
		return err
	}
	for i, column := range r.named {
		at := r.listed.cells[i]
		if best := delimited.IndexOfName(header, column); header[at] != column && (header[best] == column || !delimited.SameName(header[at], column)) {
			at = best
		}
		found.cells, found.width = append(found.cells, at), max(found.width, at+1)
	}
	switch {
	case slices.Equal(found.cells, r.listed.cells) && separator == r.listed.separator:
		r.forget()
	case len(r.named) == 1: // One word may as well be data.
		return errors.New("it may be a header that has the column in another place than `columns` does; name a second column")
	default:
		r.remember(found)
		r.noticeOrder(&found)
	}
	return noRow("csv_header")
}

func (r *csvReader) noticeOrder(at *layout) {
	if !slices.Equal(at.cells, r.listed.cells) {
		r.env.Notice("column_order", "a header names the columns in another order than `columns` does; the rows under it are read by the header's order")
	}
}

// partialHeader returns nil unless a record names most of the columns. It may be a header or a
// row, so it is an error. If it has them out of place, so are the rows under it.
func (r *csvReader) partialHeader(cells []string) error {
	missing, firstMissing, inPlace := 0, "", len(cells) >= r.listed.width
	for i, column := range r.named {
		if delimited.IndexOfName(cells, column) >= 0 {
			inPlace = inPlace && delimited.SameName(cells[r.listed.cells[i]], column)
		} else if missing, firstMissing = missing+1, cmp.Or(firstMissing, column); 2*missing >= len(r.named) {
			return nil
		}
	}
	if r.passHeader(); inPlace {
		r.forget()
	} else {
		r.remember(layout{separator: r.listed.separator, unknown: true})
	}
	return fmt.Errorf("it seems to be a header, but has no column %q; use its names in `columns`", firstMissing)
}

var errUnknownOrder = errors.New("the header above it has other columns than `columns`, in another order; use its names in `columns`")
