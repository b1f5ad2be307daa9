package syslog

import (
	"strings"

	"weir/internal/format/syslog"
)

// cut says why a message lacks its end.
type cut uint8

const (
	whole cut = iota
	atLimit
	bySender
)

// splitter finds the messages in a TCP stream, in either framing of RFC 6587: after their
// length and a space, or before LF or NUL.
type splitter struct {
	// linesOnly is for text, in which any line may start with a number.
	linesOnly bool
	// counts is set once the sender has counted octets. Until then a line of text that starts
	// with a number must not pass for a length, so a priority has to follow it.
	counts bool
	// searched is how much of an incomplete line is known to hold no trailer.
	searched int
	// The rest of a message that was too long is so many bytes, or runs to a trailer.
	skipBytes int
	skipLine  bool
}

// split emits the messages at the start of input, none longer than limit, and returns how many bytes
// they took. The rest must come again, with what follows it. With final there is no rest.
func (s *splitter) split(input string, limit int, final bool, emit func(text string, cut cut)) (used int) {
	trailers := trailers{input: input, lineFeed: -1, null: -1}
	send := func(text string, cut cut) {
		if text = trimTrailer(text); len(text) > limit {
			text, cut = text[:limit], atLimit
		}
		if text != "" {
			emit(text, cut)
		}
	}
	// Past this, a message is too long whatever trailer it turns out to have.
	longest := limit + len("\r\n\x00")
	for used < len(input) {
		rest := input[used:]
		if s.skipBytes > 0 {
			n := min(s.skipBytes, len(rest))
			s.skipBytes, used = s.skipBytes-n, used+n
			continue
		}
		if length, start := s.octetCount(rest); start > 0 && !s.skipLine {
			body := rest[start:min(start+length, len(rest))]
			switch {
			case length > longest && len(body) >= limit:
				emit(body[:limit], atLimit)
				s.skipBytes = length - len(body)
			case len(body) == length:
				send(body, whole)
			case final:
				send(body, bySender)
			default:
				return used
			}
			s.counts, s.searched, used = true, 0, used+start+len(body)
			continue
		}
		end := trailers.next(used + s.searched)
		line, ended := input[used:end], end < len(input) || final
		switch {
		case s.skipLine:
		case len(line) > longest:
			emit(line[:limit], atLimit)
		case ended:
			send(line, whole)
		default:
			s.searched = len(line)
			return used
		}
		s.skipLine, s.searched, used = !ended, 0, min(end+1, len(input))
	}
	return used
}

// octetCount returns the length that text states, and where the message starts, or else zeros.
func (s *splitter) octetCount(text string) (length, start int) {
	const mostDigits = 9
	length, n := syslog.LeadingNumber(text, mostDigits)
	if n == 0 || s.linesOnly || text[0] == '0' || !strings.HasPrefix(text[n:], " ") || !s.counts && !startsWithPriority(text[n+1:]) {
		return 0, 0
	}
	return length, n + 1
}

func startsWithPriority(text string) bool {
	text, ok := strings.CutPrefix(text, "<")
	_, n := syslog.LeadingNumber(text, 3)
	return ok && n > 0 && strings.HasPrefix(text[n:], ">")
}

// trailers remembers where the next of each kind is, so that input is searched only once for either.
type trailers struct {
	input          string
	lineFeed, null int
}

// next returns the offset of the first trailer at or after from, or the input's length.
func (t *trailers) next(from int) int {
	if t.lineFeed < from {
		t.lineFeed = from + indexOrEnd(t.input[from:], '\n')
	}
	if t.null < from {
		t.null = from + indexOrEnd(t.input[from:], 0)
	}
	return min(t.lineFeed, t.null)
}

func indexOrEnd(text string, c byte) int {
	if i := strings.IndexByte(text, c); i >= 0 {
		return i
	}
	return len(text)
}

// trimTrailer removes the line ending that many senders add even to a counted message or a datagram.
func trimTrailer(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(text, "\x00"), "\n"), "\r")
}
