package file

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"weir/internal/storage/disk"
)

// leastDirect is the size from which a write costs less if it bypasses the page cache.
const leastDirect = 256 << 10

var alignedBuffers = sync.Pool{New: func() any { return (*[largestWrite]byte)(disk.NewBlocks(largestWrite)) }}

// write appends to a regular file. The whole blocks of a large write go straight to the disk,
// for a third of the CPU that it takes to cache them, sync them and let go of them.
func (o *output) write(lines []byte) (written int, err error) {
	if len(lines) >= leastDirect {
		size, err := o.file.Seek(0, io.SeekEnd)
		if err == nil {
			written, err = o.file.Write(lines[:-size&(disk.BlockSize-1)])
		}
		if err != nil {
			return written, err
		}
		written += o.writeBlocks(lines[written:])
	}
	rest, err := o.file.Write(lines[written:])
	o.cached += rest
	return written + rest, err
}

// writeBlocks writes what whole blocks it can. It leaves the rest to an ordinary write, which
// works where direct ones do not, and reports any other fault of theirs.
func (o *output) writeBlocks(lines []byte) (written int) {
	fd := o.file.Fd()
	// What is cached goes first, or a power cut could leave a hole before the blocks.
	if err := unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT); err != nil {
		if !errors.Is(err, errors.ErrUnsupported) {
			o.lost = &os.PathError{Op: "sync", Path: o.file.Name(), Err: err}
		}
		return 0
	}
	if _, err := unix.FcntlInt(fd, unix.F_SETFL, unix.O_APPEND|unix.O_DIRECT); err != nil {
		return 0
	}
	defer func() { _, _ = unix.FcntlInt(fd, unix.F_SETFL, unix.O_APPEND) }() // failing that, the next write does
	buffer := alignedBuffers.Get().(*[largestWrite]byte)
	defer alignedBuffers.Put(buffer)
	for err := error(nil); err == nil && len(lines)-written >= disk.BlockSize; {
		var n int
		n, err = o.file.Write(buffer[:copy(buffer[:], lines[written:])&^(disk.BlockSize-1)])
		written += n
	}
	return written
}

// uncache lets the kernel reuse the pages that hold a file's synced lines.
func uncache(file *os.File) {
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // only advice
}
