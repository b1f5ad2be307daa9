// Package delimited reads CSV records without copying their cells, which encoding/csv cannot do.
package delimited

import (
	"errors"
	"fmt"
	"strings"
)

// Dialect is how cells are written. A quote inside a quoted cell is doubled, as in RFC 4180.
type Dialect struct {
	// Separator is not empty.
	Separator string
	// Quote is 0 if cells are never quoted.
	Quote byte
}

// Separators are those that spreadsheets and databases write.
var Separators = []string{",", ";", "\t", "|"}

// ErrTooManyCells is for a record that is longer than the caller allows.
var ErrTooManyCells = errors.New("it has too many cells")

// ErrOpenQuote is for a record that ends inside a quoted cell.
var ErrOpenQuote = errors.New("its quote is never closed")

// Record appends at most limit cells of the record that text starts with, and returns the text after
// its line ending: LF, CRLF or CR. Spaces around a cell are dropped, unless they are inside its quotes.
func (d Dialect) Record(cells []string, text string, limit int) (_ []string, rest string, err error) {
	for n := 1; n <= limit; n++ {
		var cell string
		if text = d.skipSpaces(text); text != "" && text[0] == d.Quote && d.Quote != 0 {
			if cell, text, err = d.quoted(text[1:]); err != nil {
				return cells, "", fmt.Errorf("cell %d: %w", n, err)
			}
		} else {
			end := d.cellEnd(text)
			cell, text = strings.TrimRight(text[:end], " "), text[end:]
		}
		cells = append(cells, cell)
		switch {
		case strings.HasPrefix(text, d.Separator):
			text = text[len(d.Separator):]
		case text == "" || text[0] == '\n' || text[0] == '\r':
			return cells, strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n"), nil
		default:
			return cells, "", fmt.Errorf("cell %d: text follows its closing quote; a quote inside a cell is written twice", n)
		}
	}
	return cells, "", ErrTooManyCells
}

// WithoutPadding leaves out the blank cells with which spreadsheets pad a record.
func WithoutPadding(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (d Dialect) skipSpaces(text string) string {
	for text != "" && text[0] == ' ' && d.Separator[0] != ' ' {
		text = text[1:]
	}
	return text
}

func (d Dialect) cellEnd(text string) int {
	first := d.Separator[0]
	for i := range len(text) {
		if c := text[i]; c == '\n' || c == '\r' || c == first && strings.HasPrefix(text[i:], d.Separator) {
			return i
		}
	}
	return len(text)
}

// quoted reads from just after an opening quote.
func (d Dialect) quoted(text string) (cell, rest string, err error) {
	for end, doubled := 0, false; ; end, doubled = end+2, true {
		i := strings.IndexByte(text[end:], d.Quote)
		if i < 0 {
			return "", "", ErrOpenQuote
		}
		if end += i; end+1 < len(text) && text[end+1] == d.Quote {
			continue
		}
		if cell = text[:end]; doubled {
			quote := text[end : end+1]
			cell = strings.ReplaceAll(cell, quote+quote, quote)
		}
		return cell, d.skipSpaces(text[end+1:]), nil
	}
}
