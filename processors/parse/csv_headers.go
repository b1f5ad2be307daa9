package parse

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/internal/format/delimited"
	"weir/pipeline/event"
)

func (r *csvReader) isHeader(cells []string) bool {
	return !slices.ContainsFunc(r.named, func(column string) bool { return cellNaming(cells, column) < 0 })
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
		cells, rest, err := delimited.Dialect{Separator: separator, Quote: r.quote}.Record(nil, text, event.DefaultMaxFields)
		if err == nil && strings.TrimSpace(rest) == "" && r.isHeader(cells) {
			return cells, separator
		}
	}
	return nil, ""
}

// follow reads the rows under a header by its order and its separator.
func (r *csvReader) follow(header []string, separator string) error {
	r.passHeader()
	found := layout{separator: separator, width: r.listed.width}
	if err := r.checkWidth(header, &found); err != nil {
		return err
	}
	for i, column := range r.named {
		at := r.listed.cells[i]
		if best := cellNaming(header, column); header[at] != column && (header[best] == column || !delimited.SameName(header[at], column)) {
			at = best
		}
		found.cells, found.width = append(found.cells, at), max(found.width, at+1)
	}
	switch inOrder := slices.Equal(found.cells, r.listed.cells); {
	case inOrder && separator == r.listed.separator:
		r.forget()
	case len(r.named) == 1: // One word may as well be data.
		return errors.New("it may be a header that has the column in another place than `columns` does; name a second column")
	default:
		r.remember(found, inOrder)
	}
	return noRow("csv_header")
}

// partialHeader is for a stream's first record. It returns nil unless that names most of the columns.
func (r *csvReader) partialHeader(cells []string) error {
	var missing []string
	inPlace := len(cells) >= r.listed.width
	for i, column := range r.named {
		if cellNaming(cells, column) < 0 {
			missing = append(missing, column)
		} else {
			inPlace = inPlace && delimited.SameName(cells[r.listed.cells[i]], column)
		}
	}
	if found := len(r.named) - len(missing); found < 2 || found <= len(missing) {
		return nil
	}
	if r.passHeader(); !inPlace {
		return fmt.Errorf("it seems to be a header, but has no column %q, and the others are not where `columns` has them; make `columns` agree with it", missing[0])
	}
	r.forget()
	return noRow("csv_header")
}

func cellNaming(cells []string, column string) int {
	if i := slices.Index(cells, column); i >= 0 {
		return i
	}
	return slices.IndexFunc(cells, func(cell string) bool { return delimited.SameName(cell, column) })
}
