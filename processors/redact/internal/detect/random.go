package detect

import "strings"

// Most random strings in logs are IDs, which users search by. With no secret's name or prefix to
// go by, one is taken only for the size or the place that keys have.

const (
	// minRandomRun is the shortest run that is secret for its place.
	minRandomRun = 20
	// minBareKey is longer than most random IDs, such as a UUID in base64, and no longer than most keys.
	minBareKey = 32
)

// randomRun reads the run of base64 that includes i.
func (s *Scanner) randomRun(i int) {
	if i < s.read.run {
		return
	}
	start, end, seen := i+1-minRandomRun, i+1-minRandomRun, class(0)
	for text := s.text; end < len(text) && tokenChar.has(text[end]); end++ {
		seen |= classes[text[end]]
	}
	if s.read.run = end; seen&upper == 0 {
		return
	}
	run, padded := s.text[start:end], s.paddingEnd(end)
	if isTwilio := len(run) == len("SK")+minBareKey && hex.all(run[2:]); isTwilio && run[:2] == "SK" {
		s.add(Token, start, end)
	} else if isTwilio && run[:2] == "AC" { // an account, which its token follows
		s.nearby(start, end, true)
	}
	isShortPart := len(run) < minBareKey && start > 0 && !oneOf(s.at(start-1), `=: "'`) && s.at(end) != '.'
	if isShortPart || end <= s.read.secret || upper.count(run) < 3 || strings.Contains(s.certificate, run) {
		return
	}
	if isKeyLine(s.text[start:padded]) && s.standsAsLine(start, padded) && !isWordLike(run) && !s.nameBefore(start).is(isIdentifier|isTrace) {
		s.expectKeyLine(start)
		s.add(Token, start, padded)
		return
	}
	if !looksRandom(run) || spellsWords(run) {
		return
	}
	// A signed token has several parts.
	parts := 1
	for ; s.at(end) == '.' && s.skip(end+1, tokenChar) > end+5; parts++ {
		end = s.skip(end+1, tokenChar)
	}
	s.read.run, padded = end, s.paddingEnd(end)
	name := s.nameBefore(start)
	if name.is(isIdentifier|isTrace|isSubject) || hasPrefixFold(run, "sha") || strings.HasPrefix(run, "AAAA") || s.before(start, len("base64,")) == "base64," {
		return
	}
	isSigned := parts == 3 && looksRandom(s.text[start+len(run):end])
	isLastKeyLine := name.is(isLine) && quote.has(s.at(start-1)) && quote.has(s.at(padded)) && (padded-start)%4 == 0 && len(run) < maxKeyLine && base64.all(run)
	isInPlace := name.is(isPlaceOfKey) && (start == 0 || strings.ContainsAny(s.before(start, 3), ":="))
	if isInPlace || isLastKeyLine || (isSigned || hasSizeOfKey(s.text[start:padded])) && s.standsAlone(start, padded) {
		s.add(Token, start, padded)
	}
}

// hasSizeOfKey knows AWS's secret keys, 256 and 512 bits in base64, and round numbers of letters and digits.
func hasSizeOfKey(text string) bool {
	switch len(text) {
	case 40:
		return base64.all(text)
	case 44, 88:
		return strings.HasSuffix(text, "=")
	case 32, 48, 64:
		return alnum.all(text)
	}
	return false
}

// standsAlone reports whether a run is no part of a URL, a path or a longer name.
func (s *Scanner) standsAlone(start, end int) bool {
	return !s.isInQuery(start) && !oneOf(s.at(start-1), `.\$@~`) && !oneOf(s.at(end), `\@`) && (s.at(end) != '.' || !alnum.has(s.at(end+1)))
}

func (s *Scanner) isInQuery(value int) bool {
	return s.at(value-1) == '=' && oneOf(s.at(s.skipBack(value-1, value-maxName, nameChar)-1), "?&")
}

// shortKeyNames stand for token and key, or are a JSON Web Key's or OAuth's words for one.
var shortKeyNames = setOf("t k d tk tok refresh access")

// namesPlaceOfKey reports whether a name is an X- header's, an environment variable's, a session cookie's or a shortened one.
func namesPlaceOfKey(name string) bool {
	return hasPrefixFold(name, "x-") || shortKeyNames[name] || strings.Contains(name, "SESS") || strings.Contains(name, "_") && (upper|digit|joiner).all(name)
}

var certificateCues = []string{"x.509", "cert", "gpg", "fingerprint", "public"}

// isFingerprint reports whether a key in hexadecimal only identifies one, as in certificate 'Signing key: 1a2b'
// and, in any language, gpg: key 1A2B.
func (s *Scanner) isFingerprint(start, end int) bool {
	const longestSHA1 = 40
	if label := s.before(start, len("gpg: Schlüssel ")); strings.Contains(label, "gpg: ") && !strings.Contains(label, "pass") && s.skip(start, upper|digit) >= start+8 {
		return true
	}
	return end-start <= longestSHA1 && hex.all(s.text[start:end]) && hasSuffixFold(strings.TrimRight(s.before(start, 12), ":= s)0123456789"), "key") &&
		containsAny(strings.ToLower(s.before(start, 2*maxName)), certificateCues) && !hasSuffixFold(strings.TrimRight(s.before(start, 16), ":= "), "api key") &&
		(!joiner.has(s.at(start-len("_key="))) || lower.count(s.text[start:end]) == 0 && end-start == longestSHA1)
}
