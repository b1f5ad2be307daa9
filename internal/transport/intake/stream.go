package intake

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"
)

// Input is gathered for up to gatherTime or gatherBytes, so that many messages share a sync of the disk.
const gatherTime, gatherBytes = 25 * time.Millisecond, 1 << 20

// StreamState says what may follow the input that a decoder is given.
type StreamState uint8

// The states.
const (
	// Flowing means that the rest of a message that is incomplete may yet arrive.
	Flowing StreamState = iota
	// Stalled means that it has not arrived within read_timeout. The decoder uses it or refuses it.
	Stalled
	// Ended means that nothing will follow.
	Ended
)

// DecodeStream turns the whole messages at the start of input into frames, which it gives to
// s.Keep. It returns how many bytes they took, and gets the rest again once there is more. It must
// use or refuse a message that outgrows its limit. A refusal closes the connection, once what
// was kept is stored.
type DecodeStream[P Protocol] func(latest P, s *Stream, input []byte) (used int, _ *Refusal)

// Stream is a connection on which messages follow one another. When the journal or the memory
// budget is full it is left unread, so that TCP holds the sender back and nothing is refused.
type Stream struct {
	State StreamState

	conn *Conn
	streamBuffers
	// begin starts a request, which lasts until the connection is back to its own small buffer.
	begin   func() *Refusal
	replies []byte

	// flushAt is when to store what has been gathered, and stallAt when to give up on an
	// incomplete message. Either may be zero.
	flushAt, stallAt    time.Time
	deadline            time.Time // of reads, as last set
	halfClosed, evicted bool
	sawInput            bool
}

// ServeStream sends the greeting, if there is one, and reads conn to its end.
func ServeStream[P Protocol](conn *Conn, greeting []byte, decode DecodeStream[P]) {
	s := &Stream{conn: conn, replies: greeting}
	var latest P
	s.begin = func() (refused *Refusal) {
		if !s.begun {
			conn.listener.awaitJournal()
			latest, s.request, refused = Begin[P](conn)
			s.begun, s.request.overflows = true, true
		}
		return refused
	}
	refused := s.handshake()
	for refused == nil && s.State != Ended {
		if s.isDue() {
			s.flush()
		}
		var arrived int
		if arrived, refused = s.read(); refused != nil || len(s.input) == 0 || arrived == 0 && s.State == Flowing {
			continue
		}
		if refused = s.begin(); refused == nil {
			refused = s.checkOpening()
		}
		if refused == nil {
			var used int
			used, refused = decode(latest, s, s.input)
			if s.consume(used); refused == nil {
				s.pauseIfTrickling()
			}
		}
	}
	if refused != nil && !s.evicted { // which is why its message is incomplete
		s.Report(refused)
	}
	s.input = nil
	s.flush()
}

// Sender returns the address at the other end.
func (s *Stream) Sender() netip.Addr {
	return s.conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
}

// Report counts and logs a refusal, for a decoder that can carry on after it.
func (s *Stream) Report(r *Refusal) {
	s.conn.CountRefusal(r)
	s.conn.listener.warn(s.conn.RemoteAddr(), r)
}

// CanReply is false once the source is closing, and has told the sender so.
func (s *Stream) CanReply() bool { return !s.halfClosed }

// Reply sends a message once all that has been kept is on disk, and never if storing it fails.
func (s *Stream) Reply(message []byte) { s.replies = append(s.replies, message...) }

func (s *Stream) handshake() *Refusal {
	s.deadline = time.Now().Add(s.conn.listener.latest.Load().cfg.ReadTimeout)
	_ = s.conn.SetDeadline(s.deadline) // the read fails too, if this does
	// An empty read does nothing but the handshake.
	switch _, err := s.conn.Read(nil); {
	case errors.Is(err, io.EOF): // a health check
		s.State = Ended
	case err != nil:
		s.replies = nil
		return Refuse(http.StatusBadRequest, "tls_handshake", "%v; check that the sender uses TLS, and that each side trusts the other's certificate", err)
	}
	return nil
}

var (
	speaksTLS  = Refuse(http.StatusBadRequest, "wrong_protocol", "the sender uses TLS; set tls on this source, or turn it off in the sender")
	speaksHTTP = Refuse(http.StatusBadRequest, "wrong_protocol", "the sender uses HTTP; send it to an http source")
)

// checkOpening also keeps a web page from writing events through a browser.
func (s *Stream) checkOpening() *Refusal {
	if s.sawInput {
		return nil
	}
	s.sawInput = true
	line, rest, _ := bytes.Cut(s.input, []byte("\r\n"))
	switch {
	case bytes.HasPrefix(s.input, []byte("\x16\x03")):
		return speaksTLS
	case bytes.HasSuffix(line, []byte(" HTTP/1.1")) && bytes.HasPrefix(rest, []byte("Host:")):
		return speaksHTTP
	}
	return nil
}

// isDue does not keep a sender waiting for its reply, unless it has evidently sent more.
func (s *Stream) isDue() bool {
	return s.kept >= gatherBytes || len(s.replies) > 0 && !s.filled || hasPassed(s.flushAt)
}

// pauseIfTrickling leaves messages that come one by one to gather in the socket, which costs far less
// than waking for each. All streams wake together, and so share a sync.
func (s *Stream) pauseIfTrickling() {
	const readTime = time.Millisecond
	trickling := s.kept > 0 && s.kept < readBytes && len(s.input)+len(s.replies) == 0 && !s.filled && s.State == Flowing
	if trickling && time.Until(s.flushAt) > readTime && !hasInput(s.conn.tcp) {
		time.Sleep(gatherTime - time.Since(started)%gatherTime)
		s.flushAt = time.Now().Add(readTime)
	}
}

func (s *Stream) flushSoon() {
	if s.flushAt.IsZero() {
		s.flushAt = time.Now().Add(gatherTime)
	}
}

func hasPassed(t time.Time) bool { return !t.IsZero() && time.Until(t) <= 0 }

func (s *Stream) flush() {
	stored := s.kept == 0 || s.conn.listener.store(s.out.Data[:s.kept], s.events)
	s.shrink()
	if s.flushAt = (time.Time{}); !stored || len(s.replies) > 0 && s.conn.Respond(s.replies) != nil {
		s.State = Ended
	}
	if s.replies = s.replies[:0]; cap(s.replies) > ownBytes {
		s.replies = nil
	}
}

// read adds to the input, or returns when it is time to do something else.
func (s *Stream) read() (arrived int, refused *Refusal) {
	if s.State == Ended {
		return 0, nil
	}
	if refused = s.makeRoom(); refused != nil {
		return 0, refused
	}
	s.State = Flowing
	if len(s.input) > 0 && s.stallAt.IsZero() {
		s.stallAt = time.Now().Add(s.conn.listener.latest.Load().cfg.ReadTimeout)
	}
	deadline := s.flushAt
	if deadline.IsZero() {
		deadline = s.stallAt
	}
	s.setDeadline(deadline)
	// This follows setDeadline, which would otherwise undo the deadline with which a drain wakes it.
	if end := s.conn.listener.drainEnd.Load(); end != nil {
		if deadline = s.drainUntil(*end); s.State == Ended {
			return 0, nil
		}
	}
	room := s.input[len(s.input):min(cap(s.input), len(s.input)+s.readSize())]
	arrived, err := s.conn.Read(room)
	s.input, s.filled = s.input[:len(s.input)+arrived], arrived == len(room)
	if arrived > 0 {
		s.flushSoon()
	}
	switch {
	case err == nil:
	case errors.Is(err, errEvicted):
		s.State = Ended
		s.Report(slowMessage)
		s.evicted = true
	case !errors.Is(err, os.ErrDeadlineExceeded), s.halfClosed && hasPassed(deadline) && !hasInput(s.conn.tcp):
		s.State = Ended
	case !hasPassed(s.stallAt):
	case hasInput(s.conn.tcp):
		s.stallAt = time.Time{} // it is the source that was slow
	default:
		s.State = Stalled
	}
	return arrived, nil
}

var slowMessage = disconnect("slow_upload", "a message was arriving slowly, and others needed its memory")

func (s *Stream) setDeadline(deadline time.Time) {
	if deadline != s.deadline {
		s.deadline = deadline
		_ = s.conn.SetReadDeadline(deadline) // the read fails too, if this does
	}
}

// drainUntil tells the sender to stop, and returns how long to wait for what it has already written.
func (s *Stream) drainUntil(end time.Time) (deadline time.Time) {
	if !s.halfClosed {
		if len(s.replies) > 0 {
			s.flush()
			s.State = Ended // a sender that waits for replies sends the rest again
		}
		s.conn.closeWrite()
		s.halfClosed = true
	}
	if hasPassed(end) {
		s.Report(stillSending)
		s.State = Ended
	}
	s.setDeadline(time.Now().Add(drainQuiet))
	return s.deadline
}

var stillSending = disconnect("stopping", "the source has closed while the sender was still writing; what it had not read is lost")
