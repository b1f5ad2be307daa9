package framing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/text/transform"

	"weir/internal/format/charset"
	"weir/pipeline"
	"weir/pipeline/event"
)

// Batch is events that were read together. The receiver owns it.
type Batch struct {
	Events []event.Event
	// Failed is text that could not be decoded. A source sends it to its errors output.
	Failed []Failure
	// Bytes is the size of the events' text, and Decoded that of their fields.
	Bytes, Decoded int
	// Position is where Resume carries on after this batch.
	Position Position
}

// ToUTF8 follows a byte order mark, and leaves text without one as it is. The mark stays,
// so that the text is not converted again from a source's charset.
func ToUTF8() transform.Transformer { return &marked{} }

// marked converts from the charset that a byte order mark declares, or else from its own.
type marked struct {
	charset charset.Charset
	decoder transform.Transformer // nil until the start has been seen
}

func (m *marked) Reset() { m.decoder = nil }

func (m *marked) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	if m.decoder == nil {
		if len(src) < charset.MarkSize && !atEOF && (len(src) == 0 || src[0] >= byteOrderMark[0]) {
			return 0, 0, transform.ErrShortSrc
		}
		m.charset = m.charset.For(event.Freeze(src))
		m.decoder = m.charset.NewDecoder()
	}
	return m.decoder.Transform(dst, src, atEOF)
}

// ReadFile is Read for a path, which it names in its errors.
func (s *Settings) ReadFile(ctx context.Context, path string, emit func(Batch)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.Read(ctx, file, &event.Meta{File: path}, emit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Read turns plain or gzipped text into events that carry meta, until the input or
// ctx ends. Even with an error, everything that was read has been emitted. If ctx
// ends, one read of r may still be waiting.
func (s *Settings) Read(ctx context.Context, r io.Reader, meta *event.Meta, emit func(Batch)) error {
	return s.newStream(ctx, r, meta, emit).decode(0)
}

// Resume is Read for a file, from a batch's position or the zero one.
func (s *Settings) Resume(ctx context.Context, file io.ReadSeeker, from Position, meta *event.Meta, emit func(Batch)) error {
	st := s.newStream(ctx, file, meta, emit)
	if st.startAt(from); from.Offset == 0 {
		return st.decode(0)
	}
	var head [len(byteOrderMark)]byte
	if _, err := io.ReadFull(file, head[:]); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	// Converted text has other offsets than its bytes.
	if st.charset = s.Charset.For(string(head[:])); !st.charset.IsUTF8() || string(head[:2]) == GzipMagic {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return st.decode(from.Offset)
	}
	if string(head[:]) == byteOrderMark {
		from.Offset += int64(len(head))
	}
	if _, err := file.Seek(from.Offset, io.SeekStart); err != nil {
		return err
	}
	_, err := io.CopyBuffer(st, st, make([]byte, pipeline.BatchBytes))
	st.finish()
	return err
}

func (s *Settings) newStream(ctx context.Context, r io.Reader, meta *event.Meta, emit func(Batch)) *stream {
	st := &stream{framer: s.framer(s.Decoding), ctx: ctx, input: r, meta: meta, emit: emit}
	if file, ok := r.(interface{ Stat() (os.FileInfo, error) }); ok {
		info, err := file.Stat()
		st.regular = err == nil && info.Mode().IsRegular()
	}
	if s.Container {
		st.container = newContainerLog(st, s.ContainerLabels)
	}
	return st
}

// decode reads the input from its start, and passes over so many bytes of its text.
func (s *stream) decode(skip int64) error {
	buffered := bufio.NewReaderSize(s, pipeline.BatchBytes)
	var plain io.Reader = buffered
	magic, err := buffered.Peek(len(GzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		s.pending = slices.Clone(magic)
		s.finish()
		return err
	}
	head, _ := buffered.Peek(buffered.Buffered())
	if packing := PackedWith(head); packing != "" {
		return fmt.Errorf("it is compressed with %s, and only gzip is read; decompress it first", packing)
	}
	if string(magic) == GzipMagic {
		plain = s.settings.Gunzip(buffered)
	}
	conversion, text := &marked{charset: s.settings.Charset}, buffered
	// Passing through a conversion that changes nothing would still copy the text three times.
	if plain != buffered || len(magic) == 0 || magic[0] >= byteOrderMark[0] || !conversion.charset.IsUTF8() {
		text = bufio.NewReader(transform.NewReader(plain, conversion))
	}
	// Offsets start after a byte order mark.
	first, _, err := text.ReadRune()
	if s.charset = conversion.charset; err == nil && string(first) != byteOrderMark {
		err = text.UnreadRune()
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	if err == nil {
		_, err = io.CopyN(io.Discard, text, skip)
	}
	if err == nil {
		_, err = io.Copy(s, text)
	}
	s.finish()
	return err
}

// stream stands at both ends of the decoders. As their output it collects text,
// and as their input it knows when a read is about to wait.
type stream struct {
	framer
	progress
	ctx   context.Context
	input io.Reader
	// regular is set for a regular file, which is never silent, however slow its disk.
	regular bool
	meta    *event.Meta
	emit    func(Batch)

	pending []byte
	left    int // of pending, when it was last framed
	decoder event.FrameDecoder
	fields  event.Arena
	// container, if set, takes the place of the framer.
	container *containerLog
}

func (s *stream) Write(p []byte) (int, error) {
	// Doubling keeps a long line from being scanned over and over.
	if s.pending = append(s.pending, p...); len(s.pending) >= max(pipeline.BatchBytes, 2*s.left) {
		s.process()
	}
	return len(p), nil
}

func (s *stream) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.regular {
		return s.input.Read(p)
	}
	type result struct {
		n   int
		err error
	}
	done := make(chan result, 1)
	go func() {
		n, err := s.input.Read(p)
		done <- result{n, err}
	}()
	if len(s.pending) >= 2*s.left {
		s.process()
	}
	const lull = 10 * time.Millisecond
	var silent <-chan time.Time
	if s.multiline != nil {
		silent = time.After(s.multiline.Timeout)
	}
	for paused := time.After(lull); ; {
		select {
		case r := <-done:
			return r.n, r.err
		case <-s.ctx.Done():
			select {
			case r := <-done: // a pipe does not offer these bytes again
				return r.n, r.err
			case <-time.After(lull):
				return 0, s.ctx.Err()
			}
		case <-paused:
			s.process()
		case <-silent:
			// It stops waiting for more lines, though not for the rest of a line or of JSON.
			if len(done) == 0 {
				s.processAndEnd(true)
			}
		}
	}
}

func (s *stream) finish() { s.processAndEnd(false) }

// process frames what is pending, and emits the events that are complete.
func (s *stream) process() { s.framePending(true, false) }

// processAndEnd also ends the open event. With more, the rest of a line may yet follow.
func (s *stream) processAndEnd(more bool) { s.framePending(more, true) }

func (s *stream) framePending(more, end bool) {
	if s.container != nil {
		s.container.read(more, end)
		return
	}
	text := s.withLineFeeds(event.Freeze(s.pending), more)
	s.out = slices.Grow(s.out, len(text)+len(text)/16)
	used, _ := s.frame(text, more) // a stream's faults are in its failures
	if end {
		// A read from before this place would join later lines to an event that has left.
		s.end()
		s.noteBoundary(used)
	}
	s.forget(text, used)
	s.advancePast(text[:used])
	s.pending = s.pending[:copy(s.pending, s.pending[used:])]
	s.left = len(s.pending)
	s.emitComplete()
}

func (s *stream) emitComplete() {
	for i := range s.failures {
		s.failures[i].Event.Meta = s.meta
	}
	for failed := range slices.Chunk(s.failures, pipeline.BatchEvents) {
		batch := Batch{Failed: failed}
		for _, failure := range failed {
			batch.Bytes += failure.Event.Body.Size()
		}
		s.emitNew(batch)
	}
	s.failures = nil
	s.arena.Reset()
	decoded, index := s.decoded, 0
	for payload := s.take(); payload != ""; {
		batch := Batch{Events: make([]event.Event, 0, min(s.events, pipeline.BatchEvents))}
		for ; payload != "" && len(batch.Events) < pipeline.BatchEvents && batch.Decoded+s.fields.Used() < 2*pipeline.BatchBytes; index++ {
			e, size := event.Event{Meta: s.meta}, event.FrameSize(payload)
			if len(decoded) > 0 && decoded[0].index == index {
				e.Body, batch.Decoded, decoded = decoded[0].value, batch.Decoded+decoded[0].bytes, decoded[1:]
			} else if framed, _, err := s.decoder.Next(&s.fields, payload); err == nil {
				e.Body = framed.Body
			} else {
				panic("framing: a checked frame does not decode: " + err.Error())
			}
			batch.Events, batch.Bytes, payload = append(batch.Events, e), batch.Bytes+size-event.FrameHeaderSize, payload[size:]
		}
		s.events, batch.Decoded = s.events-len(batch.Events), batch.Decoded+s.fields.Used()
		s.fields.Reset()
		s.emitNew(batch)
	}
	clear(s.decoded[:cap(s.decoded)])
	s.decoded = s.decoded[:0]
}
