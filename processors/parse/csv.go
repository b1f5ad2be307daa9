package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/internal/format/delimited"
	"weir/pipeline"
	"weir/pipeline/event"
)

// noRow is the error for a record that holds no data. It is the reason for dropping it.
type noRow string

func (reason noRow) Error() string { return string(reason) }

// csvReader reads one record. Its cells are text.
type csvReader struct {
	*Config
	dialect delimited.Dialect
	cells   []string
	// named are the columns that are not skipped, and listed is where `columns` puts them.
	named  []string
	listed layout
	headers
	top streamTop
	// inQuote is set if the stream's last record ended inside a quoted cell.
	inQuote bool
}

// layout says which cell holds each named column.
type layout struct {
	cells []int
	width int
}

func newCSVReader(c *Config, env pipeline.Env) *csvReader {
	r := &csvReader{Config: c, headers: headers{env: env}, dialect: delimited.Dialect{Separator: cmp.Or(c.Separator, ",")}}
	if c.Quotes == nil {
		r.dialect.Quote = '"'
	} else if len(c.Quotes) > 0 {
		r.dialect.Quote = c.Quotes[0][0]
	}
	for i, name := range c.Columns {
		if name != "" {
			r.named, r.listed.cells = append(r.named, name), append(r.listed.cells, i)
		}
	}
	r.listed.width = len(c.Columns)
	return r
}

func (r *csvReader) read(arena *event.Arena, text string) (event.Value, error) {
	cells, rest, err := r.dialect.Record(r.cells[:0], text, event.DefaultMaxFields)
	r.cells = cells
	defer clear(cells)
	filled := filledCells(cells)
	isRest := r.inQuote && strings.Count(text, string(r.dialect.Quote))%2 == 1
	r.inQuote = !isRest && errors.Is(err, delimited.ErrOpenQuote)
	switch {
	case isRest:
		return event.Value{}, errors.New("it ends a quoted cell that an earlier line began; join such lines with the source's `multiline`")
	case err != nil:
		return event.Value{}, err
	case strings.TrimSpace(rest) != "":
		return event.Value{}, errors.New("it holds several lines; make an event of each with the split processor")
	case filled == 0:
		return event.Value{}, noRow("csv_empty")
	case len(r.Columns) == 0:
		items := arena.Values(len(cells))
		for _, cell := range cells {
			items = append(items, event.String(cell))
		}
		return event.Array(items), nil
	case r.isHeader(cells):
		r.passHeader()
		return event.Value{}, r.follow(cells, filled)
	case r.isTitle(cells):
		return event.Value{}, errTitle
	}
	at := r.layoutOr(&r.listed)
	if err := r.checkWidth(len(cells), filled, at.width); err != nil {
		return event.Value{}, err
	}
	fields := arena.Fields(len(r.named))
	for i, name := range r.named {
		fields = append(fields, event.Field{Name: name, Value: event.String(cells[at.cells[i]])})
	}
	return event.Object(fields), nil
}

// filledCells leaves out the empty cells with which spreadsheets pad rows.
func filledCells(cells []string) int {
	n := len(cells)
	for n > 0 && strings.TrimSpace(cells[n-1]) == "" {
		n--
	}
	return n
}

func (r *csvReader) checkWidth(cells, filled, width int) error {
	if cells < width || filled > width && r.ExtraColumns != "ignore" {
		return fmt.Errorf("`columns` names %d cells, but it has %d when cut at %q; check `columns` and `separator`", width, cells, r.dialect.Separator)
	}
	return nil
}

func (r *csvReader) isHeader(cells []string) bool {
	return !slices.ContainsFunc(r.named, func(column string) bool { return cellNaming(cells, column) < 0 })
}

// follow reads the rows under a header by its order.
func (r *csvReader) follow(header []string, filled int) error {
	if err := r.checkWidth(len(header), filled, r.listed.width); err != nil {
		return err
	}
	found := layout{width: r.listed.width}
	for i, column := range r.named {
		at := r.listed.cells[i]
		if !namesColumn(header[at], column) {
			at = cellNaming(header, column)
		}
		found.cells, found.width = append(found.cells, at), max(found.width, at+1)
	}
	switch {
	case slices.Equal(found.cells, r.listed.cells):
		r.forget()
	case len(r.named) == 1: // One word may as well be data.
		return errors.New("it may be a header that has the column in another place than `columns` does; name a second column")
	default:
		r.remember(found)
	}
	return noRow("csv_header")
}

func cellNaming(cells []string, column string) int {
	return slices.IndexFunc(cells, func(cell string) bool { return namesColumn(cell, column) })
}

func namesColumn(cell, column string) bool { return strings.EqualFold(strings.TrimSpace(cell), column) }
