package parse

import (
	"bytes"
	"errors"
	"slices"

	"weir/pipeline/event"
)

// mostTitleRows is how far down a stream its first header may be.
const mostTitleRows = 20

var errTitle = errors.New("it stands above the header and has empty cells, so it is a title and not a row")

// streamTop follows the records that stand above the first header of the stream that is being read.
// No record waits for a later one, so a title is known only by a header in the same batch.
type streamTop struct {
	stream []byte
	// rows counts those read as data before any header.
	rows      int
	hasHeader bool
	// next are the batch's further events.
	next []event.Event
}

func (r *csvReader) enterStream() {
	if stream := r.stream(); !bytes.Equal(stream, r.top.stream) {
		r.top.stream, r.top.rows, r.top.hasHeader, r.inQuote = append(r.top.stream[:0], stream...), 0, false, false
	}
}

// isTitle reports whether a record is a title, or the upper row of a header. It counts any other as data.
func (r *csvReader) isTitle(cells []string) bool {
	if r.top.hasHeader || r.top.rows > mostTitleRows {
		return false
	}
	if r.top.rows == 0 && (len(cells) < r.listed.width || slices.Contains(cells[:r.listed.width], "")) && r.headerFollows() {
		return true
	}
	r.top.rows++
	return false
}

func (r *csvReader) headerFollows() bool {
	for _, e := range r.top.next[:min(len(r.top.next), mostTitleRows)] {
		if !bytes.Equal(r.streamOf(e.Meta), r.top.stream) {
			break
		}
		if text, _ := r.Field.Read(e); text.Kind() == event.KindString || text.Kind() == event.KindBytes {
			if cells, _, err := r.dialect.Record(nil, text.Str(), event.DefaultMaxFields); err == nil && r.isHeader(cells) {
				return true
			}
		}
	}
	return false
}

func (r *csvReader) passHeader() {
	if !r.top.hasHeader && r.top.rows > 0 && r.top.rows <= mostTitleRows {
		r.env.Notice("above_header", "records above a header were read as rows; if they are a title or a part of the header, drop them with a filter before this processor")
	}
	r.top.hasHeader = true
}
