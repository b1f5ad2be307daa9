// Package syslog is the source that takes RFC 3164 and RFC 5424 messages over TCP, TLS or UDP.
package syslog

import (
	"net/netip"

	"weir/internal/format/charset"
	"weir/internal/format/timestamp"
	"weir/internal/transport/intake"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// Type is the `syslog` source.
var Type = pipeline.Type{
	Name: "syslog",
	Summary: "Takes syslog messages, of RFC 3164 or RFC 5424, over TCP, TLS or UDP. It recognises each message's format and framing, " +
		"and keeps a line that is not syslog as text. Syslog has no acknowledgements, so a crash loses what is not yet in the journal.",
	New: func() pipeline.Config {
		c := &Config{}
		c.Address = "127.0.0.1:5514"
		return c
	},
}

// Config is the source's settings.
type Config struct {
	intake.StreamConfig `yaml:",inline"`

	Protocol       string          `yaml:"protocol" enum:"tcp,udp" default:"tcp" doc:"The transport. To take both on one port, use two sources."`
	Decoding       string          `yaml:"decoding" enum:"syslog,text" default:"syslog" doc:"With text, no header or length is read, and message is the whole line."`
	MaxMessageSize config.Size     `yaml:"max_message_size" default:"1MiB" min:"480B" max:"64MiB" doc:"The longest message. A longer one is cut to this size, and gets the field truncated."`
	Zone           timestamp.Zone  `yaml:"timezone" default:"Local" doc:"The zone of RFC 3164 times, which name none, such as Europe/Paris or UTC. Local is this machine's."`
	Charset        charset.Charset `yaml:"charset" default:"utf-8" doc:"The encoding of messages that have no byte order mark, such as windows-1252 or shift_jis. Those that are not valid in it are kept, and counted as invalid_text."`
	IncludeSender  bool            `yaml:"include_sender" doc:"Adds the field source_ip, the address that the message came from."`
}

// Check implements config.Checkable.
func (c *Config) Check(check config.Checker) {
	if c.Charset.UnitSize() > 1 {
		check.Errorf("charset", "syslog's headers and framing are ASCII, which %s cannot hold; write the charset of the messages' text", c.Charset)
	}
	if c.Protocol == "udp" {
		c.CheckUDP(check)
	} else {
		c.StreamConfig.Check(check)
	}
}

// NewSource implements pipeline.SourceConfig.
func (c *Config) NewSource(env pipeline.Env) (pipeline.Source, error) {
	p := &protocol{Config: c, env: env, tooLong: intake.Refuse(0, "message_too_large",
		"a message is longer than %s, and only its start is kept; raise max_message_size", c.MaxMessageSize)}
	if c.Protocol == "tcp" {
		return c.Listen(env, p)
	}
	e := newEncoder(c, netip.Addr{})
	return c.ListenUDP(env, func(dst, datagram []byte, sender netip.Addr) (frames []byte, events int, refused *intake.Refusal) {
		whole := trimTrailer(event.Freeze(datagram))
		if whole == "" {
			return dst, 0, nil
		}
		text := whole[:min(len(whole), int(c.MaxMessageSize))]
		if len(text) < len(whole) {
			refused = p.tooLong
		}
		e.setSender(sender)
		e.expire()
		frames = e.appendFrame(dst, text, refused != nil)
		e.reportInvalid(env)
		return frames, 1, refused
	})
}

// protocol serves one graph's TCP connections.
type protocol struct {
	*Config
	intake.Unanswered
	env     pipeline.Env
	tooLong *intake.Refusal
}

var incomplete = intake.Refuse(0, "incomplete_message", "a message ended before its stated length, and the part that arrived is kept")

// Serve implements intake.Protocol.
func (*protocol) Serve(conn *intake.Conn) {
	var split splitter
	var e *encoder
	intake.ServeStream(conn, nil, func(latest *protocol, s *intake.Stream, input []byte) (int, *intake.Refusal) {
		if e == nil || e.cfg != latest.Config {
			e = newEncoder(latest.Config, s.Sender())
			split.linesOnly = !e.readsHeaders
		}
		e.expire()
		frames, events := s.Frames(0), 0
		used := split.split(event.Freeze(input), int(latest.MaxMessageSize), s.State != intake.Flowing, func(text string, cut cut) {
			const usualFields = 256
			frames = e.appendFrame(s.Grow(frames, len(text)+usualFields), text, cut != whole)
			switch events++; cut {
			case atLimit:
				s.Report(latest.tooLong)
			case bySender:
				s.Report(incomplete)
			}
		})
		e.reportInvalid(latest.env)
		s.Keep(frames, events)
		return used, nil
	})
}
