package syslog

import (
	"errors"
	"strings"
	"time"

	"weir/internal/format/timestamp"
	"weir/pipeline/event"
)

// clock reads the timestamps of headers. It converts each minute once, since a stream has few at
// a time even if its hosts' clocks disagree.
type clock struct {
	Timestamps timestamp.Reader
	minutes    [8]minute
	next       int // the one to replace
	converted  []byte
	// valid is the last time in RFC 3339, without its seconds.
	valid []byte
}

// minute is a time up to the colon before its seconds, as written and in UTC.
type minute struct{ written, converted string }

// ForgetTimes drops the times that have been converted, whose year and repeated hour went by Timestamps.Reference.
func (c *clock) ForgetTimes() { c.minutes = [len(c.minutes)]minute{} }

// isRFC3339 reads only the seconds of a time that has the minute and the zone of the last valid one.
func (c *clock) isRFC3339(word string) bool {
	const seconds = len("2006-01-02T15:04:")
	n := secondsLength(word[min(seconds, len(word)):])
	zone := seconds + n
	if n > 0 && len(c.valid) > 0 && string(c.valid[:seconds]) == word[:seconds] && string(c.valid[seconds:]) == word[zone:] {
		return true
	}
	_, err := time.Parse(time.RFC3339, word)
	if err == nil && n > 0 && zone < len(word) && strings.IndexByte("Z+-", word[zone]) >= 0 {
		c.valid = append(append(c.valid[:0], word[:seconds]...), word[zone:]...)
	}
	return err == nil
}

// secondsLength returns that of the seconds and any fraction that text starts with, or 0.
func secondsLength(text string) int {
	seconds, n := LeadingNumber(text, 2)
	if n < 2 || seconds > 59 {
		return 0
	}
	if strings.HasPrefix(text[n:], ".") {
		if _, digits := LeadingNumber(text[n+1:], 9); digits > 0 {
			n += 1 + digits
		}
	}
	return n
}

// cutTimestamp returns the time that an RFC 3164 header starts with, in RFC 3339. The result is
// valid until the next call. Without a time, rest is text.
func (c *clock) cutTimestamp(text string) (stamp, rest string) {
	header := strings.TrimPrefix(text, " ")
	if header != "" && isDigit(header[0]) {
		if word, rest := cutWord(header); c.isRFC3339(word) {
			return word, rest
		}
	}
	m, ok := c.minuteOf(header)
	rest = header[len(m.written):]
	n := secondsLength(rest)
	if !ok || n == 0 {
		return "", text
	}
	c.converted = append(append(append(c.converted[:0], m.converted...), rest[:n]...), 'Z')
	if rest = strings.TrimPrefix(rest[n:], ":"); rest != "" && rest[0] != ' ' {
		return "", text
	}
	return event.Freeze(c.converted), strings.TrimPrefix(rest, " ")
}

func (c *clock) minuteOf(header string) (_ minute, ok bool) {
	for i := range c.minutes {
		if m := &c.minutes[(c.next+len(c.minutes)-1-i)%len(c.minutes)]; m.written != "" && strings.HasPrefix(header, m.written) {
			return *m, true
		}
	}
	colon := strings.IndexByte(header[:min(len(header), len("Jan  2 2006 15:"))], ':')
	end := colon + len(":04:")
	if colon < len("Jan 2 15") || end > len(header) || header[end-1] != ':' {
		return minute{}, false
	}
	t, err := c.Timestamps.Parse(header[:end] + "00")
	if errors.Is(err, timestamp.ErrAmbiguous) {
		t, err = c.nearer(header[:end] + "00")
	}
	if err != nil {
		return minute{}, false
	}
	m := minute{strings.Clone(header[:end]), t.Format("2006-01-02T15:04:")}
	c.minutes[c.next], c.next = m, (c.next+1)%len(c.minutes)
	return m, true
}

// nearer reads a time in the hour that repeats as the one that is nearer to now.
func (c *clock) nearer(written string) (time.Time, error) {
	reader, now := c.Timestamps, c.Timestamps.Reference
	if now.IsZero() {
		now = time.Now()
	}
	reader.RepeatedHour = "earlier"
	earlier, _ := reader.Parse(written) // it fails only if the next does
	reader.RepeatedHour = "later"
	later, err := reader.Parse(written)
	if now.Sub(earlier).Abs() < now.Sub(later).Abs() {
		return earlier, err
	}
	return later, err
}
