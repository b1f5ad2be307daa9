package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/internal/format/delimited"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// mostTitleLines is how far down the header may be.
const mostTitleLines = 20

// csvReader reads a file from its header on.
type csvReader struct {
	dialect delimited.Dialect
	header  []string
	rest    string
}

func (r *csvReader) next(cells []string) ([]string, error) {
	cells, rest, err := r.dialect.Record(cells[:0], r.rest, event.DefaultMaxFields)
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	r.rest = rest
	return cells, err
}

func (r *csvReader) column(name string) int {
	return delimited.IndexOfName(r.header, name)
}

// findHeader takes the first line that names the key columns, and the separator with which it does.
// That line was part of a preamble if another, with other cells, names them after a blank line.
func findHeader(text string, keys []string) (found *csvReader, _ error) {
	var firstLine []string
	for range mostTitleLines {
		line := strings.TrimLeft(text, "\r\n")
		ends := text[:len(text)-len(line)]
		followsBlank := len(ends) > 1 && ends != "\r\n"
		text = line
		var widest []string
		for _, separator := range delimited.Separators {
			r := &csvReader{dialect: delimited.Dialect{Separator: separator, Quote: '"'}, rest: text}
			var err error
			if r.header, err = r.next(nil); err == nil && !slices.ContainsFunc(keys, func(key string) bool { return r.column(key) < 0 }) {
				if found == nil || followsBlank && !slices.Equal(r.header, found.header) {
					found = r
				}
				break
			}
			if len(r.header) > len(widest) {
				widest = r.header
			}
		}
		if len(firstLine) < 2 {
			firstLine = widest
		}
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			break
		}
		text = text[end:]
	}
	if found != nil {
		return found, nil
	}
	const shown = 20
	return nil, fmt.Errorf("no header names %q; the file seems to start with the columns %.40q, and must separate them with commas, semicolons, tabs or bars",
		keys, firstLine[:min(len(firstLine), shown)])
}

// outputs returns for each cell the builder's number for its column, or -1.
func (r *csvReader) outputs(b *builder, keys []int) ([]int, error) {
	numbers := slices.Repeat([]int{-1}, len(r.header))
	for _, name := range b.Columns {
		i := r.column(name)
		if i < 0 {
			return nil, fmt.Errorf("the header has no column %q; %s", name, config.Remedy(name, r.header))
		}
		numbers[i] = b.column(name)
	}
	used := map[string]bool{}
	for i, name := range r.header {
		isKey := slices.Contains(keys, i)
		if used[name] {
			return nil, fmt.Errorf("the header has two columns called %q; rename one", name)
		}
		if b.Columns == nil && name != "" && !isKey {
			numbers[i] = b.column(name)
		}
		used[name] = isKey || numbers[i] >= 0
	}
	return numbers, nil
}

func readCSV(b *builder, text string) error {
	r, err := findHeader(text, b.Keys)
	if err != nil {
		return err
	}
	var keys []int
	for _, key := range b.Keys {
		keys = append(keys, r.column(key))
	}
	numbers, err := r.outputs(b, keys)
	if err != nil {
		return err
	}
	// Spreadsheets pad rows with empty cells, the header too.
	width := len(delimited.WithoutPadding(r.header))
	firstRow := 0 // its cells
	for cells := []string(nil); r.rest != ""; {
		offset := len(text) - len(r.rest)
		if cells, err = r.next(cells); err != nil {
			return fmt.Errorf("%s: %w", b.place(offset), err)
		}
		switch filled := delimited.WithoutPadding(cells); {
		case len(filled) == 0 || slices.Equal(filled, r.header[:width]):
			continue
		// Where only some rows are padded, a stray separator has pushed their last cell out.
		case len(filled) > width || len(cells) < width || len(cells) > max(len(r.header), cmp.Or(firstRow, len(cells))):
			return fmt.Errorf("%s has %d cells, but the header has %d; give each row a cell for each column, and quote any cell that holds %q",
				b.place(offset), len(cells), width, r.dialect.Separator)
		}
		firstRow = cmp.Or(firstRow, len(cells))
		for _, i := range keys {
			b.addKeyPart(cells[i])
		}
		for i, cell := range cells[:width] {
			if numbers[i] >= 0 && cell != "" {
				b.addCell(numbers[i], cell, false)
			}
		}
		b.endRow(offset)
	}
	return nil
}
