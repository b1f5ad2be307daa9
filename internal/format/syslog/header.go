package syslog

import (
	"net/netip"

	"weir/pipeline/event"
)

var (
	facilities = [...]string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

// The header's fields, in their order. All before structuredData are text.
const (
	timestampField = iota
	hostname
	appname
	procid
	msgid
	facility
	severity
	structuredData
)

var headerNames = [...]string{"timestamp", "hostname", "appname", "procid", "msgid", "facility", "severity", "structured_data"}

var listedNames = func() (listed [len(headerNames)]event.ListedName) {
	for i, name := range headerNames {
		listed[i] = event.ListName(name)
	}
	return listed
}()

// ListHeader adds the last message's fields to a field list. sender may be empty.
func (p *Parser) ListHeader(list []byte, sender string) []byte {
	p.defaultHostname(sender)
	for i := range p.header {
		if text := p.header[i]; text != "" {
			list = listedNames[i].AppendText(list, text)
		}
	}
	if len(p.params) > 0 {
		p.structured = appendStructuredData(p.structured[:0], p.params)
		list = listedNames[structuredData].AppendJSON(list, p.structured)
	}
	return list
}

// AppendHeader writes the last message's fields as JSON, each with a comma after it. sender may be zero.
func (p *Parser) AppendHeader(dst []byte, sender netip.Addr) []byte {
	p.defaultHostname(Address(sender))
	for i := range p.header {
		if text := p.header[i]; text != "" {
			dst = append(event.AppendJSONString(appendName(dst, i), text), ',')
		}
	}
	if len(p.params) > 0 {
		dst = append(appendStructuredData(appendName(dst, structuredData), p.params), ',')
	}
	return dst
}

// defaultHostname does as RFC 3164 has a relay do.
func (p *Parser) defaultHostname(sender string) {
	if p.header[hostname] == "" && !p.isRFC5424 {
		p.header[hostname] = sender
	}
}

func appendName(dst []byte, i int) []byte {
	return append(append(append(dst, '"'), headerNames[i]...), `":`...)
}

// Address returns a sender's address as events have it, or "" if it is zero.
func Address(sender netip.Addr) string {
	if !sender.IsValid() {
		return ""
	}
	return sender.WithZone("").String()
}
