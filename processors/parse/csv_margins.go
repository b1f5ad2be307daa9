package parse

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/pipeline/event"
)

// An exported table has records around its rows that are not data: titles above the header, units
// below it, and totals at the end. One that is plainly such is an error. One that may as well be
// a row is read as a row, with a notice.

// mostTitleRows is how far down a stream its first header may be.
const mostTitleRows = 20

var (
	errTitle = errors.New("it stands above the header and has empty cells, so it is a title and not a row")
	errTotal = errors.New("it is labelled as a total and has only numbers and empty cells, so it is not a row")
)

// totalLabels are what spreadsheets and reports call a row of sums.
var totalLabels = []string{"total", "totals", "subtotal", "grand total", "sum", "totale", "totaal", "summe", "gesamt", "итого", "合計", "合计", "총계"}

// streamTop follows the first records of the stream that is being read.
// No record waits for a later one, so a title is known only by a header in the same batch.
type streamTop struct {
	stream []byte
	// rows counts those read as data, since the stream began or since its header.
	rows      int
	hasHeader bool
	// headerCells and firstCells count those of the header and of the first row.
	headerCells, firstCells int
	// words are the cells of the first row, if it has no digit.
	words []string
	// next are the batch's further events.
	next []event.Event
}

func (r *csvReader) enterStream() {
	if stream := r.stream(); !bytes.Equal(stream, r.top.stream) {
		r.top, r.inQuote = streamTop{stream: append(r.top.stream[:0], stream...), next: r.top.next}, false
	}
}

func (r *csvReader) passHeader() {
	if !r.top.hasHeader && r.top.rows > 0 && r.top.rows <= mostTitleRows {
		r.env.Notice("above_header", "records above a header were read as rows; if they are a title or a part of the header, drop them with a filter before this processor")
	}
	r.top.hasHeader, r.top.rows, r.top.words = true, 0, nil
}

// checkMargin returns why a record stands above the rows, or nil.
func (r *csvReader) checkMargin(cells []string) error {
	isFirst := !r.top.hasHeader && r.top.rows == 0
	if isFirst && !r.isFull(cells) && r.headerFollows() {
		return errTitle
	}
	if !isFirst && slices.ContainsFunc(cells, hasDigit) { // nearly every row, and much the quicker test
		return nil
	}
	return r.partialHeader(cells)
}

func (r *csvReader) isFull(cells []string) bool {
	return len(cells) >= r.listed.width && !slices.Contains(cells[:r.listed.width], "")
}

// headerFollows reports whether a header comes before any full row.
func (r *csvReader) headerFollows() bool {
	for _, e := range r.top.next[:min(len(r.top.next), mostTitleRows)] {
		if !bytes.Equal(r.streamOf(e.Meta), r.top.stream) {
			break
		}
		if text, _ := r.Field.Read(e); text.Kind() == event.KindString || text.Kind() == event.KindBytes {
			if header, _ := r.headerIn(text.Str()); header != nil {
				return true
			}
			if cells, _, _ := r.dialect(r.listed.separator).Record(nil, text.Str(), event.DefaultMaxFields); r.isFull(cells) {
				return false
			}
		}
	}
	return false
}

// checkRow is for a record that has a cell for each column.
func (r *csvReader) checkRow(cells []string) error {
	if r.top.rows++; r.top.rows == 1 {
		r.top.firstCells = len(cells)
	}
	if r.top.rows <= 2 {
		r.noticeWordsAboveNumbers(cells)
	}
	if r.top.rows == 1 || !isTotal(cells) {
		return nil
	}
	if r.top.hasHeader && slices.Contains(cells, "") {
		return errTotal
	}
	r.env.Notice("total_row", "a record that is labelled as a total was read as a row; if it sums the others, drop it with a filter before this processor")
	return nil
}

func (r *csvReader) noticeWordsAboveNumbers(cells []string) {
	if r.top.rows == 1 && !slices.ContainsFunc(cells, hasDigit) {
		for _, cell := range cells {
			r.top.words = append(r.top.words, strings.Clone(cell))
		}
		return
	}
	for i, word := range r.top.words {
		if word != "" && i < len(cells) && isNumber(cells[i]) {
			r.env.Notice("words_above_numbers", fmt.Sprintf("the first row has text in cell %d, where the next has a number; "+
				"if it gives units, drop it with a filter before this processor, and if it is a header, use its names in `columns`", i+1))
			break
		}
	}
	r.top.words = nil
}

func isTotal(cells []string) bool {
	label := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	if len(cells[label]) > len("grand total:") || isDigit(rune(cells[label][0])) {
		return false
	}
	figures := cells[label+1:]
	return !slices.ContainsFunc(figures, func(cell string) bool { return cell != "" && !isNumber(cell) }) && slices.ContainsFunc(figures, isNumber) &&
		slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(cells[label], ":")))
}

// isNumber allows for any locale's marks, and for a currency or a percent sign.
func isNumber(cell string) bool {
	return hasDigit(cell) && strings.Trim(cell, "0123456789.,'+- \u00a0$€£¥%") == ""
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, isDigit) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
