package syslog

import (
	"net/netip"
	"strings"
	"time"

	"weir/internal/format/charset"
	"weir/internal/format/syslog"
	"weir/internal/transport/intake"
	"weir/pipeline/event"
)

const byteOrderMark = "\uFEFF"

var senderName, truncatedName, messageName = event.ListName("source_ip"), event.ListName("truncated"), event.ListName(event.MessageField)

// encoder turns messages into the journal's frames. It is for one goroutine.
type encoder struct {
	cfg    *Config
	sender netip.Addr
	// address is sender as text.
	address      string
	parser       syslog.Parser
	readsHeaders bool
	// checkedAt is when the parser last forgot its times.
	checkedAt time.Time
	// invalid counts the messages that were not valid in their charset.
	invalid int
}

func newEncoder(cfg *Config, sender netip.Addr) *encoder {
	e := &encoder{cfg: cfg, readsHeaders: cfg.Decoding != "text"}
	e.setSender(sender)
	e.parser.Timestamps.Zone = cfg.Zone
	return e
}

func (e *encoder) setSender(sender netip.Addr) {
	if sender != e.sender {
		e.sender, e.address = sender, syslog.Address(sender)
	}
}

func (e *encoder) reportInvalid(to charset.Reporter) {
	e.cfg.Charset.ReportInvalid(to, e.invalid)
	e.invalid = 0
}

func (e *encoder) appendFrame(dst []byte, text string, truncated bool) []byte {
	written := e.cfg.Charset
	if !written.IsUTF8() && strings.Contains(text, byteOrderMark) {
		written = charset.Charset{} // RFC 5424 puts the mark after the header
	}
	if text = strings.TrimPrefix(written.Decode(text), byteOrderMark); !truncated && !written.IsValid(text) {
		e.invalid++
	}
	dst, start := intake.OpenFrame(dst)
	if dst = event.OpenFieldList(dst); e.readsHeaders && e.parser.Parse(text) {
		dst, text = e.parser.ListHeader(dst, e.address), e.parser.Text()
	}
	if e.cfg.IncludeSender {
		dst = senderName.AppendText(dst, e.address)
	}
	if truncated {
		dst = truncatedName.AppendJSON(dst, []byte("true"))
	}
	return intake.CloseFrame(messageName.AppendText(dst, text), start)
}

// expire has the parser forget what it converted a while ago, since the year and the repeated hour go by the present.
func (e *encoder) expire() {
	if time.Since(e.checkedAt) > time.Minute {
		e.parser.ForgetTimes()
		e.checkedAt = time.Now()
	}
}
