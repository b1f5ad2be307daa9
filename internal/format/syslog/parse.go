// Package syslog reads messages of RFC 3164 and RFC 5424.
package syslog

import (
	"net/netip"
	"strings"
)

// message is the parts of a syslog message, each empty if absent. They point into its text.
type message struct {
	header [structuredData]string
	params []param
	text   string
	// isRFC5424 is set if the header has a place for every part, so that what is absent is meant to be.
	isRFC5424 bool
}

// Parser takes from a message only what is clearly a header, and leaves the rest in its text.
type Parser struct {
	clock
	message
	structured []byte // scratch
}

const byteOrderMark = "\uFEFF"

// Parse reads a message, or reports that text does not start with a priority.
func (p *Parser) Parse(text string) bool {
	const highestPriority = 191
	text, ok := strings.CutPrefix(text, "<")
	priority, n := LeadingNumber(text, 3)
	if !ok || n == 0 || priority > highestPriority || !strings.HasPrefix(text[n:], ">") {
		return false
	}
	p.reset()
	p.header[facility], p.header[severity] = facilities[priority/8], severities[priority%8]
	if text = text[n+1:]; !p.parseRFC5424(text) {
		p.parseRFC3164(text)
	}
	p.text = strings.TrimPrefix(p.text, byteOrderMark)
	return true
}

func (m *message) reset() {
	m.header, m.params, m.isRFC5424 = [len(m.header)]string{}, m.params[:0], false
}

// ParseStored reads a line as daemons write it to their files, with a time and no priority.
func (p *Parser) ParseStored(text string) bool {
	p.reset()
	p.parseRFC3164(text)
	return p.header[timestampField] != ""
}

// Text returns what follows the last message's header.
func (p *Parser) Text() string { return p.text }

func (p *Parser) parseRFC5424(text string) bool {
	text, ok := strings.CutPrefix(text, "1 ")
	if !ok {
		return false
	}
	var header [msgid + 1]string
	for i := range header {
		var word string
		if word, text = cutWord(text); word == "" {
			return false
		} else if word != "-" {
			header[i] = word
		}
	}
	if header[timestampField] != "" && !p.isRFC3339(header[timestampField]) {
		return false
	}
	copy(p.header[:], header[:])
	if p.isRFC5424 = true; text == "-" || strings.HasPrefix(text, "- ") {
		text = text[1:]
	} else if p.params, text = parseStructuredData(p.params, text); len(p.params) == 0 {
		p.text = text
		return true
	}
	p.text = strings.TrimPrefix(text, " ")
	return true
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexByte(text, ' '); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}

func (p *Parser) parseRFC3164(text string) {
	if p.header[timestampField], p.text = p.cutTimestamp(text); p.header[timestampField] == "" {
		// With no header, a word and a colon is as likely a level as a program.
		if app, pid, rest := cutTag(text); pid != "" {
			p.header[appname], p.header[procid], p.text = app, pid, rest
		}
		return
	}
	if word, rest := cutWord(p.text); isHost(word) {
		app, pid, afterTag := cutTag(rest)
		if app != "" || !isOrdinaryWord(word) || strings.HasPrefix(rest, "[") || startsSecurityEvent(rest) {
			p.header[hostname], p.header[appname], p.header[procid], p.text = word, app, pid, afterTag
		}
		return
	}
	p.header[appname], p.header[procid], p.text = cutTag(p.text)
}

// startsSecurityEvent is true of the two formats that appliances send with no tag.
func startsSecurityEvent(text string) bool {
	return strings.HasPrefix(text, "CEF:") || strings.HasPrefix(text, "LEEF:")
}

// cutTag reads "app: ", "app[pid]: " or "app[pid] ". Without one, rest is text.
func cutTag(text string) (app, pid, rest string) {
	const longest = 128
	n := 0
	for n < min(len(text), longest) && text[n] > ' ' && text[n] != '[' && text[n] != ':' {
		n++
	}
	app, rest = text[:n], text[n:]
	if strings.HasPrefix(rest, "[") {
		end := 1
		for end < min(len(rest), longest) && rest[end] > ' ' && rest[end] != ']' {
			end++
		}
		if end > 1 && strings.HasPrefix(rest[end:], "]") {
			pid, rest = rest[1:end], rest[end+1:]
		}
	}
	rest, colon := strings.CutPrefix(rest, ":")
	rest, space := strings.CutPrefix(rest, " ")
	ended := space || rest == ""
	if app != "" && (colon && (ended || pid != "") || ended && pid != "" && isDigit(pid[0])) {
		return app, pid, rest
	}
	return "", "", text
}

// isHost reports whether word is spelt as a host name or an IP address is.
func isHost(word string) bool {
	for i := range len(word) {
		switch c := word[i]; {
		case c == ':':
			if strings.Count(word, ":") < 2 {
				return false
			}
			_, err := netip.ParseAddr(word)
			return err == nil
		case !isLetter(c) && !isDigit(c) && (i == 0 || c != '.' && c != '-' && c != '_'):
			return false
		}
	}
	return word != ""
}

// isOrdinaryWord reports whether a host name could as well start a sentence: it is all letters, or all digits.
func isOrdinaryWord(word string) bool {
	word = strings.TrimRight(word, ".")
	for i := range len(word) {
		if sameKind := isLetter(word[i]) && isLetter(word[0]) || isDigit(word[i]) && isDigit(word[0]); !sameKind {
			return false
		}
	}
	return word != "localhost"
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// LeadingNumber reads up to so many digits, and says how many there were.
func LeadingNumber(text string, mostDigits int) (value, digits int) {
	for ; digits < min(len(text), mostDigits) && isDigit(text[digits]); digits++ {
		value = value*10 + int(text[digits]-'0')
	}
	return value, digits
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
