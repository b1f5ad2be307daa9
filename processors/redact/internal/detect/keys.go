package detect

import "strings"

// A private key may come as one text, or as an event for each line. Lines may be interleaved
// with other logs, spread over workers or partitions, and cut by a restart, so no state could
// follow every key. Its lines are therefore known by their own shape. openKey only adds to that.

// openKey remembers a key's latest line, for a last line that is too short to tell alone.
type openKey struct {
	// field holds the lines.
	field Name
	// patience is how many more texts of that field may be the key's. Only a full line renews it.
	patience int
	// column is where the key began in its line, after any prefix.
	column int
}

const (
	keyPatience = 32
	// maxKeyLine is the width of MIME, which is more than PEM's and OpenSSH's.
	maxKeyLine = 76
)

func (s *Scanner) expectKeyLine(column int) { s.openKey = openKey{s.field, keyPatience, column} }

// OpenedPublicBlock reports whether a text since the last call had a line such as -----BEGIN CERTIFICATE-----.
func (s *Scanner) OpenedPublicBlock() (opened bool) {
	opened, s.opensPublicBlock = s.opensPublicBlock, false
	return opened
}

// ExpectCertificate takes the base64 of a certificate, whose lines are then no key's.
func (s *Scanner) ExpectCertificate(body string) { s.certificate = body }

// armoured reads from a line such as -----BEGIN RSA PRIVATE KEY-----.
func (s *Scanner) armoured(start, end int) {
	label := s.skip(end, upper|digit|blank)
	marker := s.skip(label, joiner)
	if start < s.read.key {
		return
	}
	if !strings.Contains(s.text[end:label], "PRIVATE") && !strings.Contains(s.text[end:label], "SECRET") {
		// A certificate or a public key.
		s.opensPublicBlock = true
		if last := s.skip(s.paddingEnd(s.skip(marker, base64|space)), space); marker > label && strings.HasPrefix(s.text[last:], "-----END ") {
			s.read.run = max(s.read.run, last)
		}
		return
	}
	start = s.skipBack(start, start-4, joiner)
	limit := max(marker, s.limit(start))
	if marker >= s.read.noKeyEnd {
		if n := strings.Index(s.text[marker:limit], "-END "); n >= 0 {
			s.read.key = s.skip(s.skip(marker+n+1, upper|digit|blank), joiner)
			s.add(Token, start, s.read.key)
			return
		}
		s.read.noKeyEnd = limit
	}
	if s.read.key = s.truncatedKeyEnd(marker, limit); s.read.key == marker {
		s.expectKeyLine(start)
	}
	s.add(Token, start, s.read.key)
}

// truncatedKeyEnd returns the end of the base64 after i. Headers and prefixes may stand between its lines.
func (s *Scanner) truncatedKeyEnd(i, limit int) (end int) {
	const longestGap = 128
	for end = i; i < min(limit, end+longestGap) && !quote.has(s.text[i]); {
		unpadded := s.skip(i, base64)
		if unpadded == i {
			i++
			continue
		}
		word, padded := s.text[i:unpadded], s.paddingEnd(unpadded)
		isWhole := (i == end || space.has(s.text[i-1])) && !alnum.has(s.at(padded)) && !oneOf(s.at(padded), ":-_")
		if isWhole && (len(word) >= minRandomRun || !isWordLike(word) && letter.count(word) > 1 || lineBreak.has(s.at(i-1)) && s.endsLine(padded)) {
			end = padded
		}
		i = padded
	}
	return end
}

// isKeyLine reports whether text has the width and alphabet of a line of PEM, OpenSSH or MIME.
func isKeyLine(text string) bool {
	n := len(text)
	return (n == 64 || n == 70 || n == maxKeyLine) && base64.all(strings.TrimRight(text, "=")) && lower.count(text) > 0 && upper.count(text) > 0 &&
		(upper.count(text)*5 >= n || strings.HasPrefix(text, "MI") || looksRandom(text))
}

func (s *Scanner) endsLine(i int) bool {
	return lineBreak.has(s.at(s.skipBlanks(i))) || s.at(i) == '"' && i == s.limit(i)
}

// standsAsLine reports whether a word ends a line, or is all of a value in logfmt or JSON.
func (s *Scanner) standsAsLine(start, end int) bool {
	switch previous := s.at(start - 1); {
	case previous == '=':
		return (space.has(s.at(end)) || end == len(s.text)) && !s.isInQuery(start)
	case start == 0 || space.has(previous) || quote.has(previous):
		return s.endsLine(end) || quote.has(s.at(end))
	}
	return false
}

// lastKeyLine takes the last word of a text if, with nothing else to go by, it is the end of a key.
func (s *Scanner) lastKeyLine() {
	end := s.skipBack(len(s.text), 0, space)
	unpadded := len(strings.TrimRight(s.text[:end], "="))
	if unpadded == end && (end > maxKeyLine || end%4 != 0) {
		return
	}
	start := s.skipBack(unpadded, end-maxKeyLine, base64)
	if start == unpadded || end <= s.read.secret || (end-start)%4 != 0 || start > 0 && !space.has(s.text[start-1]) || strings.Contains(s.certificate, s.text[start:end]) {
		return
	}
	word, isAlone := s.text[start:unpadded], s.skipBack(start, 0, blank) == 0
	if end > unpadded && (isAlone && !isWordLike(word) || looksRandom(word) && !s.nameBefore(start).is(isIdentifier)) ||
		isAlone && len(word) >= 8 && looksRandom(word) && digit.count(word) > 0 {
		s.add(Token, start, end)
	}
}

// openKeyLine takes a word that stands where the open key's lines do, and is no ordinary word.
func (s *Scanner) openKeyLine() {
	// A timestamp before it may vary in length.
	const drift = 10
	s.openKey.patience--
	if strings.Contains(s.text, "-END ") {
		s.openKey.patience = 0
		return
	}
	for i := 0; i < len(s.text); i++ {
		start := i
		i = s.skip(i, base64)
		word, end := s.text[start:i], s.paddingEnd(i)
		if word == "" || (end-start)%2 != 0 || end-start > maxKeyLine || !s.standsAsLine(start, end) {
			continue
		}
		offset := max(start-s.openKey.column, s.openKey.column-start)
		if offset == 0 && (end > i || !isWordLike(word)) || (offset <= drift || end > i) && !isWordLike(word) && (end > i || looksRandom(word)) {
			s.add(Token, start, end)
		}
	}
}
