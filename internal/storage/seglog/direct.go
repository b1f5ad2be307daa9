package seglog

import (
	"cmp"
	"io"

	"weir/internal/storage/disk"
)

// Segments bypass the page cache where the file system allows. A record is synced
// at once and seldom read from disk, and caching it would cost several times the
// CPU of writing it. In return, all reads and writes are of whole, aligned blocks.
// These are how much is read, and at most written, at once.
const readSize, writeSize = 1 << 20, 1 << 20

// readAt returns size bytes of a file, in new memory.
func readAt(file disk.File, offset, size int64) ([]byte, error) {
	skip := offset % disk.BlockSize
	blocks := disk.NewBlocks(int(skip + size))
	if n, err := file.ReadAt(blocks, offset-skip); int64(n) < skip+size {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return blocks[skip : skip+size], nil
}

// blockWriter appends to a file. It pads the last block with zeros, and writes that
// block again as it fills.
type blockWriter struct {
	file    disk.File
	offset  int64 // of pending
	pending []byte
}

func (w *blockWriter) reset(file disk.File) {
	if w.pending == nil {
		w.pending = disk.NewBlocks(disk.BlockSize)
	}
	w.file, w.offset, w.pending = file, 0, w.pending[:0]
}

func (w *blockWriter) write(pieces [][]byte, size int64) error {
	// The buffer grows with the writes, since most logs see only small ones.
	if need := min(len(w.pending)+int(size), writeSize); need > cap(w.pending) {
		w.pending = append(disk.NewBlocks(min(2*need, writeSize))[:0], w.pending...)
	}
	for _, piece := range pieces {
		for len(piece) > 0 {
			n := min(len(piece), cap(w.pending)-len(w.pending))
			if w.pending, piece = append(w.pending, piece[:n]...), piece[n:]; len(piece) > 0 {
				if err := w.flush(); err != nil {
					return err
				}
			}
		}
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	padded := w.pending[:disk.WholeBlocks(len(w.pending))]
	clear(padded[len(w.pending):])
	_, err := w.file.WriteAt(padded, w.offset)
	full := len(w.pending) &^ (disk.BlockSize - 1)
	w.offset, w.pending = w.offset+int64(full), append(w.pending[:0], w.pending[full:]...)
	return err
}
