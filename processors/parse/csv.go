package parse

import (
	"cmp"
	"errors"
	"fmt"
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
	env   pipeline.Env
	quote byte
	cells []string
	// named are the columns that are not skipped, and listed is where `columns` puts them.
	named  []string
	listed layout
	streamLayouts
	top streamTop
	// inQuote is set if the stream's last record ended inside a quoted cell.
	inQuote bool
}

// layout says which cell holds each named column.
type layout struct {
	separator string
	cells     []int
	width     int
	// unknown is set under a header that does not say where the columns are.
	unknown bool
}

func newCSVReader(c *Config, env pipeline.Env) *csvReader {
	r := &csvReader{Config: c, env: env}
	if c.Quotes == nil {
		r.quote = '"'
	} else if len(c.Quotes) > 0 {
		r.quote = c.Quotes[0][0]
	}
	for i, name := range c.Columns {
		if name != "" {
			r.named, r.listed.cells = append(r.named, name), append(r.listed.cells, i)
		}
	}
	r.listed.separator, r.listed.width = cmp.Or(c.Separator, ","), len(c.Columns)
	return r
}

func (r *csvReader) dialect(separator string) delimited.Dialect {
	return delimited.Dialect{Separator: separator, Quote: r.quote}
}

func (r *csvReader) read(arena *event.Arena, text string) (event.Value, error) {
	at := r.layoutOr(&r.listed)
	cells, rest, err := r.dialect(at.separator).Record(r.cells[:0], text, event.DefaultMaxFields)
	r.cells = cells
	defer clear(cells)
	if len(r.named) > 1 && (err != nil || len(cells) < at.width || at.unknown) {
		if header, separator := r.headerIn(text); header != nil {
			return event.Value{}, r.follow(header, separator)
		}
	}
	isRest := r.inQuote && strings.Count(text, string(r.quote))%2 == 1
	r.inQuote = !isRest && errors.Is(err, delimited.ErrOpenQuote)
	switch {
	case isRest:
		return event.Value{}, errors.New("it ends a quoted cell that an earlier line began; join such lines with the source's `multiline`")
	case err != nil:
		return event.Value{}, err
	case strings.TrimSpace(rest) != "":
		return event.Value{}, errors.New("it holds several lines; make an event of each with the split processor")
	case len(delimited.WithoutPadding(cells)) == 0:
		return event.Value{}, noRow("csv_empty")
	case len(r.Columns) == 0:
		items := arena.Values(len(cells))
		for _, cell := range cells {
			items = append(items, event.String(cell))
		}
		return event.Array(items), nil
	case r.isHeader(cells):
		return event.Value{}, r.follow(cells, at.separator)
	}
	if err := cmp.Or(r.checkMargin(cells), r.checkWidth(cells, at)); err != nil {
		return event.Value{}, err
	}
	if err := r.checkRow(cells); err != nil {
		return event.Value{}, err
	}
	fields := arena.Fields(len(r.named))
	for i, name := range r.named {
		fields = append(fields, event.Field{Name: name, Value: event.String(cells[at.cells[i]])})
	}
	return event.Object(fields), nil
}

// isPadded tells the empty cells with which a program pads every row from those that a stray
// separator has pushed out of one.
func (r *csvReader) isPadded(cells []string, width int) bool {
	return len(delimited.WithoutPadding(cells)) <= width && (r.top.rows == 0 || len(cells) == r.top.headerCells || len(cells) == r.top.firstCells)
}

func (r *csvReader) checkWidth(cells []string, at *layout) error {
	if at.unknown {
		return errUnknownOrder
	}
	if len(cells) < at.width || len(cells) > at.width && !r.isPadded(cells, at.width) && r.ExtraColumns != "ignore" {
		return fmt.Errorf("`columns` names %d cells, but it has %d when cut at %q; check `columns` and `separator`", at.width, len(cells), at.separator)
	}
	return nil
}
