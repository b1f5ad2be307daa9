package framing

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// GzipMagic starts gzipped data, and no text.
const GzipMagic = "\x1f\x8b"

// members reads gzip as zcat does: every member, and then nothing of what follows. It reads
// headers and trailers itself, since gzip.Reader refuses a name or a comment of over 511 bytes.
type members struct {
	settings *Settings
	input    *bufio.Reader
	member   io.Reader
	inMember bool
	// sum and size are those of what the member has given so far.
	sum, size uint32
	err       error
}

// Gunzip decompresses input. Data that is cut short gives io.ErrUnexpectedEOF.
func (s *Settings) Gunzip(input io.Reader) io.Reader {
	return &members{settings: s, input: bufio.NewReaderSize(input, 32<<10)}
}

func (m *members) Read(p []byte) (n int, _ error) {
	for n == 0 && m.err == nil && len(p) > 0 {
		if !m.inMember {
			m.err = m.next()
			continue
		}
		n, m.err = m.member.Read(p)
		m.sum, m.size = crc32.Update(m.sum, crc32.IEEETable, p[:n]), m.size+uint32(n)
		if errors.Is(m.err, io.EOF) {
			m.err = m.finish()
		}
	}
	if errors.Is(m.err, io.ErrUnexpectedEOF) {
		return n, fmt.Errorf("the gzip data is cut short: %w", m.err)
	}
	return n, m.err
}

// next passes over the zeros with which tapes and block devices pad a member.
func (m *members) next() error {
	for {
		head, err := m.input.Peek(len(GzipMagic))
		switch {
		case len(head) == 0 || err != nil && !errors.Is(err, io.EOF):
			return err
		case head[0] == 0:
			_, _ = m.input.Discard(1) // it was peeked at
		case string(head) == GzipMagic[:len(head)]:
			return m.start()
		default:
			if to := m.settings.Reporter; to != nil {
				to.Count("gzip_trailing_data", 1)
				to.Notice("gzip", "an input has other data after its gzip data, which was left unread, as zcat leaves it; write plain text to a file of its own")
			}
			return io.EOF
		}
	}
}

// The flags of a header, from RFC 1952.
const (
	hasHeaderSum = 2 << iota
	hasExtra
	hasName
	hasComment
)

// start passes over a member's header.
func (m *members) start() error {
	const deflate = 8
	var fixed [10]byte
	if _, err := io.ReadFull(m.input, fixed[:]); err != nil {
		return err
	} else if fixed[2] != deflate {
		return gzip.ErrHeader
	}
	// If the input fails or ends within these, the decompressor finds that it does.
	flags := fixed[3]
	if size, err := m.input.Peek(2); flags&hasExtra != 0 && err == nil {
		_, _ = m.input.Discard(len(size) + int(binary.LittleEndian.Uint16(size)))
	}
	for _, text := range [...]byte{hasName, hasComment} {
		for more := flags&text != 0; more; {
			_, err := m.input.ReadSlice(0)
			more = errors.Is(err, bufio.ErrBufferFull)
		}
	}
	if flags&hasHeaderSum != 0 {
		_, _ = m.input.Discard(2)
	}
	m.inMember, m.sum, m.size = true, 0, 0
	if used, ok := m.member.(flate.Resetter); ok {
		return used.Reset(m.input, nil)
	}
	m.member = flate.NewReader(m.input)
	return nil
}

// finish checks a member's trailer.
func (m *members) finish() error {
	m.inMember = false
	var trailer [8]byte
	switch _, err := io.ReadFull(m.input, trailer[:]); {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	case binary.LittleEndian.Uint32(trailer[:]) != m.sum || binary.LittleEndian.Uint32(trailer[4:]) != m.size:
		return gzip.ErrChecksum
	}
	return nil
}
