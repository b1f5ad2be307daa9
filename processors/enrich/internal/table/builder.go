package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"weir/pipeline/event"
)

// builder gathers the rows that a reader finds.
type builder struct {
	Spec
	// place describes a position that the reader gave to endRow.
	place func(position int) string

	data    []byte
	columns []string
	numbers map[string]int // of columns
	entries []entry
	summary Summary

	key, cells []byte
	keyless    bool
}

type entry struct {
	row      rowID
	position uint32
}

func newBuilder(spec Spec, text string) *builder {
	return &builder{
		Spec: spec, numbers: map[string]int{},
		place:   func(offset int) string { return lineAt(text, offset) },
		data:    make([]byte, noRow+1, len(text)+len(text)/4+1),
		entries: make([]entry, 0, min(strings.Count(text, "\n"), len(text)/8)+1),
	}
}

// column returns the number for addCell.
func (b *builder) column(name string) int {
	number, known := b.numbers[name]
	if !known {
		name, number = strings.Clone(name), len(b.columns)
		b.columns, b.numbers[name] = append(b.columns, name), number
	}
	return number
}

func (b *builder) addKeyPart(part string) {
	part = KeyPart(part)
	b.key, b.keyless = AppendKeyPart(b.key, part, b.IgnoreCase), b.keyless || part == ""
}

func (b *builder) addCell(column int, text string, isJSON bool) {
	if column *= 2; isJSON {
		column++
	}
	b.cells = appendText(binary.AppendUvarint(b.cells, uint64(column)), text)
}

func (b *builder) endRow(position int) {
	if b.keyless {
		if b.summary.Keyless++; b.summary.Keyless == 1 {
			b.summary.FirstKeyless = b.place(position)
		}
	} else {
		b.entries = append(b.entries, entry{rowID(len(b.data)), uint32(position)})
		b.data = appendText(appendText(b.data, event.Freeze(b.key)), event.Freeze(b.cells))
	}
	b.key, b.cells, b.keyless = b.key[:0], b.cells[:0], false
}

func (b *builder) finish() (Table, Summary, error) {
	b.summary.Rows = len(b.entries)
	switch {
	case uint64(len(b.data)) > math.MaxUint32:
		return nil, b.summary, errors.New("its rows would take over 4 GiB; list fewer `columns`")
	case b.summary.Rows == 0 && b.summary.Keyless > 0:
		return nil, b.summary, fmt.Errorf("no row has a value for %s; check the columns under `match`", strings.Join(b.Keys, " and "))
	case cap(b.data) > len(b.data)+len(b.data)/4:
		b.data = append([]byte(nil), b.data...)
	}
	index := newExact
	if b.CIDR {
		index = newRanges
	}
	t, err := index(b, rows{event.Freeze(b.data), b.columns})
	return t, b.summary, err
}

// choose returns which of two rows with one key to keep.
func (b *builder) choose(r *rows, earlier, later rowID) (rowID, error) {
	switch {
	case b.Duplicates == "last":
		return later, nil
	case b.Duplicates == "first" || r.cells(earlier) == r.cells(later):
		return earlier, nil
	default:
		return noRow, fmt.Errorf("%s and %s differ, and both have the key %.100q; remove one, match on more columns, or set `duplicates`",
			b.placeOf(earlier), b.placeOf(later), strings.ToValidUTF8(r.key(later), ", "))
	}
}

func (b *builder) placeOf(row rowID) string {
	i, _ := slices.BinarySearchFunc(b.entries, row, func(e entry, row rowID) int { return cmp.Compare(e.row, row) })
	return b.place(int(b.entries[i].position))
}
