package detect

import "strings"

// takeUnquoted takes a value, with the further words that its name or its place allows.
func (s *Scanner) takeUnquoted(name Name, nameStart int, v value) {
	text, rest := s.textOf(v), s.text[v.end:max(v.end, min(v.end+maxName, s.limit(v.start)))]
	line, _, _ := strings.Cut(rest, "\n")
	line, _, _ = strings.Cut(line, " }")
	switch {
	case name.is(isCookie):
		s.takeParameters(v, ';')
		return
	case name.is(isAuthorization) && len(text) < 24 && (alnum | joiner).all(text):
		// The first word may be a scheme or the credential itself.
		if next, found := s.nextWord(v); found && s.at(v.end) == ' ' && !next.quoted {
			s.add(Token, v.start, next.start+1)
			s.takeParameters(next, ',')
			return
		}
	case s.at(s.skipBack(nameStart, nameStart-2, blank)-1) == ';' && v.next == v.end:
		// In a connection string, only a semicolon ends the value.
		if n := strings.IndexAny(rest, ";=\n\"'"); n > 0 && (rest[n] == ';' || rest[n] == '"' && !blank.has(rest[n-1])) {
			v.end += n
		}
	case s.at(v.start-1) == ':' && hostAfter(text) > 0: // the name is a user, as in oauth2:a@host/path
		s.takeUserInfo(v.start, v.start+hostAfter(text))
		return
	case strings.HasPrefix(s.from(v.end), " / "): // a user, and then the secret
		s.take(s.valueAt(v.end+len(" / "), v.syntax))
	case name.secrecy == password && s.before(v.start, 3) == " = " && v.next == v.end && len(line) < maxName && !strings.ContainsAny(line, `=:#,;()[]"'`):
		v.end += len(strings.TrimSuffix(line, "\r")) // no other setting is on the line
	case name.secrecy == password && letter.all(text):
		v.end = s.phraseEnd(v)
	}
	s.take(v)
}

// hostAfter returns the position of an @ that a host follows, with a port or a path, or else 0.
func hostAfter(text string) int {
	at := strings.LastIndexByte(text, '@')
	if n := strings.IndexAny(text[at+1:], ":/"); at > 0 && n > 0 && isHost(text[at+1:at+1+n]) && hasTopLevelDomain(text[at+1:at+1+n]) {
		return at
	}
	return 0
}

// phraseEnd returns the end of a password that is made of words, of which v is the first.
func (s *Scanner) phraseEnd(v value) int {
	const longestMnemonic = 24
	for range longestMnemonic - 1 {
		next, found := s.nextWord(v)
		text := s.textOf(next)
		if !found || next.start != v.end+1 || text == "" || !alnum.has(text[0]) || ordinaryWords.has(text) || isReference(text) || strings.ContainsAny(text, "=:") {
			break
		}
		v = next
	}
	return v.end
}

// takeParameters takes a value and the parameters that follow it, as in a=1; b=2.
func (s *Scanner) takeParameters(v value, separator byte) {
	v = s.take(v)
	if v.quoted || !strings.Contains(s.textOf(v), "=") && (separator != ';' || s.at(v.end) != ';') {
		return
	}
	end, limit := v.start, s.limit(v.start)
	for ; end < limit && !lineBreak.has(s.text[end]); end++ {
		if b := s.text[end]; b == '"' && s.at(end-1) == '=' && base64.has(s.at(end+1)) {
			end = min(s.closingQuote(end, limit), limit-1)
		} else if blank.has(b) && s.at(end-1) != separator || quote.has(b) && s.endsWord(end, v.syntax) {
			break
		}
	}
	s.add(Token, v.start, v.start+len(trimClosers(s.text[v.start:end])))
}
