package file

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// leastUncached is the size from which a write costs less if the kernel does not keep its pages.
const leastUncached = 256 << 10

// write appends to a regular file in one call, so that no other writer's line or truncation
// falls inside one of its lines. That rules out O_DIRECT, which takes only whole blocks.
func (o *output) write(lines []byte) (written int, err error) {
	if len(lines) >= leastUncached {
		o.allocate(len(lines))
		// Before Linux 6.14 this writes nothing. The ordinary write then works, or reports the fault.
		n, _ := unix.Pwritev2(int(o.file.Fd()), [][]byte{lines}, -1, unix.RWF_DONTCACHE)
		if written = max(n, 0); written == len(lines) {
			return written, nil
		}
	}
	rest, err := o.file.Write(lines[written:])
	o.cached += rest
	return written + rest, err
}

// allocate spares ext4 reserving an append's blocks one by one, which is a third of its cost. Other
// file systems may lose by it: btrfs does not compress such blocks.
func (o *output) allocate(n int) {
	var fs unix.Statfs_t
	if fd := int(o.file.Fd()); unix.Fstatfs(fd, &fs) == nil && fs.Type == unix.EXT4_SUPER_MAGIC {
		if size, err := o.file.Seek(0, io.SeekEnd); err == nil {
			_ = unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, size, int64(n)) // the write reports a full disk
		}
	}
}

// uncache lets the kernel reuse the pages that hold a file's synced lines.
func uncache(file *os.File) {
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // only advice
}
