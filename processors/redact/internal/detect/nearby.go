package detect

import "strings"

// No rule knows every syntax. So where a text speaks of secrets or of logging in, any word
// nearby that can hardly be anything but a password is taken too.

// loginWords are cues when they stand alone.
const loginWords = `login logon signin connect connecting user username admin root kinit ftp smtp ssh vpn wifi sp_addlogin bind
	authenticate authenticating authenticated logged`

// A cue reaches this many bytes, and only a secret's name reaches back.
const reachAfter, reachBefore = 96, 48

func (s *Scanner) loginWord(start, end int) {
	if !alnum.has(s.at(start-1)) && !alnum.has(s.at(end)) && (s.at(start-1) != '.' || s.at(end) != '.') && (s.at(end) != ' ' || s.escapes.depth(end) < percentDepth) {
		s.nearby(start, end, false)
	}
}

// unannounced reads the word that has a sign at i. With no cue, it must have every mark of a password.
func (s *Scanner) unannounced(i int) {
	if i < s.read.sign || i <= s.read.secret {
		return
	}
	start, end := i, s.looseWordEnd(i, len(s.text))
	for start > s.read.sign && !wordBreak.has(s.text[start-1]) {
		start--
	}
	s.read.sign = end
	word := strings.TrimSuffix(s.text[start:end], ".")
	if len(word) < 8 || len(word) > 32 || upper.count(word) == 0 || digit.count(word) == 0 || dot.count(word) > 0 {
		return
	}
	if (spellsWithDigits(word) || strings.HasSuffix(word, "!") && digit.count(word) > 2) && isPlainlyPassword(word) && s.mayBeLoose(start, start+len(word)) {
		s.add(Token, start, start+len(word))
	}
}

// nearby reads the words around a cue. If the cue is a secret's name, a key may follow it too.
func (s *Scanner) nearby(start, end int, isName bool) {
	last := min(end+reachAfter, len(s.text))
	read, i := &s.read.nearLogin, s.looseWordEnd(end, last)
	if isName {
		if read, i = &s.read.nearName, 0; start > reachBefore {
			i = s.looseWordEnd(start-reachBefore, start)
		}
	}
	for i = max(i, *read); i < last && s.kinds&Token != 0; {
		if i >= end && s.text[i] == '}' || !isName && oneOf(s.text[i], "|{") { // another object or column
			break
		}
		if wordBreak.has(s.text[i]) {
			i++
			continue
		}
		first, seen := i, class(0)
		for text := s.text; i < len(text) && !wordBreak.has(text[i]); i++ {
			seen |= classes[text[i]]
		}
		if i-first < 8 || i-first > maxJudged || seen&letter == 0 || seen&(digit|emphasis) == 0 && !isName {
			continue
		}
		word := strings.TrimRight(s.text[first:i], ".")
		// Letters and digits alone are more likely an ID if they are many, or in the line's prefix.
		mayBeID := !isName && len(word) >= 16 && alnum.all(word) || first < start && nameChar.all(word) && !letter.has(s.at(first-2))
		// After a user, or the name of a password, a word and a number are enough.
		isAnnounced := first > end && (oneOf(s.at(first-1), ":/") && lower.has(s.at(first-2)) || quote.has(s.at(first-1)) && s.before(first-1, 2) == ", " || isName && first-end < 32)
		if (isPlainlyPassword(word) || isAnnounced && isWordAndNumber(word)) && !mayBeID && s.mayBeLoose(first, first+len(word)) || isName && first > end && s.isLooseKey(first, word) {
			s.add(Token, first, first+len(word))
		}
	}
	*read = max(*read, i)
}

func (s *Scanner) looseWordEnd(i, most int) int {
	for i < most && !wordBreak.has(s.text[i]) {
		i++
	}
	return i
}

// mayBeLoose reports whether a word has no other part to play, such as a name, an ID or a user.
func (s *Scanner) mayBeLoose(start, end int) bool {
	if oneOf(s.at(end), "=/") || s.at(end) == '(' && !strings.HasSuffix(s.text[:end], "!") || s.at(end) == ':' && s.at(end+1) != 0 && !space.has(s.at(end+1)) && !digit.has(s.at(end+1)) {
		return false
	}
	if readsAsIdentifier(s.text[start:end]) || s.isInPath(start) || s.at(end) == '[' && strings.Contains(s.text[start:end], "&") { // a query, as in a=b&c[1]=d
		return false
	}
	name := s.nameBefore(start)
	if n, _ := s.nodeAt(start); n.kind == jsonKey || name.is(isDescription) && strings.ContainsAny(s.before(start, 3), ":=") && n.kind == jsonString && n.start == start {
		return false
	}
	if !nameChar.all(s.text[start:end]) {
		// Syslog's structured data starts as in [origin@6876.
		return !name.is(isIdentifier) && (s.at(start-1) != '[' || s.at(end) == ']')
	}
	// Letters and digits alone may be anything that has a name of its own.
	if first := s.skipBack(start, start-16, base64); start-first == 16 || oneOf(s.at(first-1), "[<") && oneOf(s.at(end), "]>") && !name.is(isValue) && (first == start || s.at(end) == '>') {
		return false
	}
	isPair := oneOf(s.at(s.skipBack(start, start-2, quote)-1), "=") || s.at(s.skipBack(start, start-3, quote|blank)-1) == ':' && quote.has(s.at(start-1))
	return !name.is(isIdentifier|isTrace|isVersion|isSubject|isNumber) && (!isPair || name.is(isValue) || name.MayBeSecret())
}

func (s *Scanner) isInPath(start int) bool {
	before := s.before(start, maxName)
	return s.at(start-1) == '/' && strings.Count(before[strings.LastIndexByte(before, ' ')+1:], "/") > 1
}

func (s *Scanner) isLooseKey(start int, word string) bool {
	return len(word) >= 20 && (looksRandom(word) || hex.all(word) && len(word) >= 32 && !digit.all(word)) &&
		s.at(start-1) != '[' && s.at(start-1) != ':' && s.mayBeLoose(start, start+len(word))
}

// isPlainlyPassword is stricter than looksLikePassword, which has a name or a flag to go by.
func isPlainlyPassword(word string) bool {
	if len(word) < 7 || len(word) > 40 || strings.Count(word, ".") > 1 {
		return false
	}
	lowers, uppers, digits := lower.count(word), upper.count(word), digit.count(word)
	if lowers < 2 || digits > 8 || strings.HasSuffix(word, "@localhost") || nonASCII.count(word) > 0 || word[0] == '-' || word[0] == 'v' && digit.has(word[1]) || isReference(word) {
		return false
	}
	if nameChar.all(word) {
		if dot.count(word) > 0 || (hex | joiner).all(word) {
			return false
		}
		stem := strings.TrimRight(word, "0123456789")
		isWordAndYear := uppers > 0 && letter.all(stem) && len(word)-len(stem) >= 3 && len(word)-len(stem) <= 4 && lowers >= 4
		return isWordAndYear || (uppers > 0 || joiner.count(word) == 0 && len(word) < 16) && spellsWithDigits(word) && (uppers > 0 || digits >= 2 && digits <= 4) && len(word) < 20
	}
	isPattern := alnum.count(word)+strings.Count(word, "*") == len(word) && !spellsWithDigits(word) && !looksRandom(word)
	if isPattern || strings.ContainsAny(word, `\?`) || !strings.ContainsAny(word[1:], "!#$%^&*@") {
		return false
	}
	// Programs print Type$Inner, Type@1f2e, Type#method and user@host.
	if n := strings.IndexAny(word, "$@#"); n > 0 && !strings.ContainsAny(word, "!%^&*") {
		head, sign, tail := word[:n], word[n], word[n+1:]
		if sign == '$' && letter.count(head) >= n-1 && n > 5 || sign == '#' && (uppers == 0 || len(tail) < 3 && digit.count(head) == 0) ||
			sign == '@' && (uppers == 0 && n > 2 || strings.Contains(tail, ".")) || hex.all(tail) && (sign == '@' && (len(tail) > 4 || n > 10) || len(tail) > 6) {
			return false
		}
	}
	return digits > 0 && (uppers > 0 || lowers >= 4) || uppers > 0 && strings.ContainsAny(strings.TrimRight(word, "!"), "!^")
}

func isWordAndNumber(word string) bool {
	stem := strings.TrimRight(word, "0123456789")
	return len(stem) >= 6 && len(word)-len(stem) >= 2 && len(word)-len(stem) <= 4 && lower.all(stem[1:]) && letter.has(stem[0])
}

// spellsWithDigits reports whether a digit stands among the small letters of a word, as in s3cret.
func spellsWithDigits(word string) bool {
	for i := 1; i+1 < len(word); i++ {
		if digit.has(word[i]) && letter.has(word[i-1]) && lower.has(word[i+1]) && !technicalTerms.has(word[i-1:i+2]) {
			return true
		}
	}
	return false
}

// technicalTerms are the middles of names such as log4j, k8s, neo4j, e2e and p2p.
var technicalTerms = setOf("g4j f4j o4j e4j k8s k3s e2e p2p b2b b2c s3a s3n l2t w3c l2b e0n e1n n2i n2d")
