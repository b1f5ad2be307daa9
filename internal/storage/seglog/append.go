package seglog

import (
	"bytes"
	"errors"
	"hash/crc32"
)

// Errors of Append. With any error but ErrUncertain, nothing was stored.
var (
	ErrFull      = errors.New("the store is full")
	ErrClosed    = errors.New("the store is closed")
	ErrUncertain = errors.New("a failed write could not be undone, so it may be read after a restart")
)

// group is the records that share one write and one fsync.
type group struct {
	records []pending
	size    int64
	time    int64
	done    chan struct{}
	err     error
}

// pending borrows its caller's bytes until the group is done.
type pending struct {
	prefix, data []byte
	checksum     uint32
}

// RecordSize returns the positions that a record with so many bytes takes up.
func RecordSize(bytes int) int64 { return int64(headerSize + bytes) }

// Append stores prefix and data as one record, and returns once it is on disk.
// An empty log takes a record of any size, so that none is refused for ever.
func (l *Log) Append(prefix, data []byte) error {
	return l.append(false, pending{prefix, data, crc32.Update(crc32.Checksum(prefix, castagnoli), castagnoli, data)})
}

// Force stores all of the records or none, whatever the size limit.
func (l *Log) Force(records ...[]byte) error {
	all := make([]pending, len(records))
	for i, data := range records {
		all[i] = pending{nil, data, crc32.Checksum(data, castagnoli)}
	}
	return l.append(true, all...)
}

func (l *Log) append(force bool, records ...pending) error {
	var size int64
	for _, r := range records {
		size += RecordSize(len(r.prefix) + len(r.data))
	}
	l.mu.Lock()
	if used := l.size() + l.reserved; !force && used > 0 && used+size > l.maxSize {
		l.mu.Unlock()
		return ErrFull
	}
	leads := l.queued == nil
	if leads {
		l.queued = &group{done: make(chan struct{})}
	}
	g := l.queued
	g.records = append(g.records, records...)
	g.size += size
	l.reserved += size
	if leads {
		l.commit(g)
	}
	l.mu.Unlock()
	<-g.done
	return g.err
}

// commit writes g, which keeps growing until the previous group is done. The
// caller holds l.mu, which is released during the write.
func (l *Log) commit(g *group) {
	l.awaitIdle()
	l.queued, l.writing, g.time = nil, g, l.options.Now().UnixNano()
	g.err = ErrClosed
	written := chunk{start: l.end}
	if !l.closed {
		segmentSize, keep := min(l.maxSize/16, l.options.MaxSegment), l.recent.wants(l.end+g.size)
		l.mu.Unlock()
		pieces := g.pieces()
		if g.err = l.writer.store(pieces, written.start, g.size, segmentSize); g.err == nil && keep {
			written.data = bytes.Join(pieces, nil)
		}
		l.mu.Lock()
	}
	if g.err == nil {
		if last := l.writer.current; last.start == l.end {
			l.segments = append(l.segments, last)
		} else {
			l.segments[len(l.segments)-1] = last
		}
		if written.data != nil {
			l.recent.chunks = append(l.recent.chunks, written)
		}
		l.end += g.size
		select {
		case l.grown <- struct{}{}:
		default:
		}
	}
	l.reserved -= g.size
	l.writing = nil
	l.idle.Broadcast()
	close(g.done)
}

// pieces returns the group's stored form, without copying its data.
func (g *group) pieces() [][]byte {
	pieces, headers := make([][]byte, 0, 3*len(g.records)), make([]byte, 0, headerSize*len(g.records))
	for _, r := range g.records {
		headers = header{length: uint32(len(r.prefix) + len(r.data)), time: g.time, checksum: r.checksum}.append(headers)
		pieces = append(pieces, headers[len(headers)-headerSize:], r.prefix, r.data)
	}
	return pieces
}
