package detect

import "strings"

// maxProseWords is how far after its name a sentence may give a secret.
const maxProseWords = 9

var (
	// links come just before a secret.
	links = setOf("is are was to as be now = : -> => - / | ist est es lautet é tried used entered provided supplied given got value expected --value --body")
	// subjects come just before something else, such as whose secret it is.
	subjects = setOf("for of in at on by user id name named called file path port table column field key type version request service role sha fingerprint email constraint index")
)

// prose reads a sentence such as "the password for ann is a1b2c3", from the end of its name.
func (s *Scanner) prose(name Name, start, end int) {
	if nonASCII.has(s.text[start]) {
		for most := end + maxName; end < most && nonASCII.has(s.at(end)); {
			end++
		}
		end += separatorAt(s.from(end))
	} else if !blank.has(s.at(end)) && s.at(end) != '[' && s.at(end) != ',' {
		return
	}
	if name.is(isCompound) && !name.is(isPlaceOfKey) || s.at(end) == '[' && strings.HasPrefix(s.from(s.skip(end+1, digit)), "]:") {
		return // a class, a service, or a program with its process ID
	}
	words := maxProseWords
	if s.isInPath(start) || isFileName(s.text[start:end]) {
		words = 1
	} else if name.secrecy < shortCode || name.is(isPass) && s.at(end-1) != 'e' {
		words = 3
	}
	v, previous, isLinked := value{next: end}, "", s.at(end) != ','
	if s.at(start-1) == ' ' && prepositions[s.text[s.skipBack(start-1, start-9, letter):start-1]] {
		previous = "with"
	}
	for n := range words {
		var found bool
		if v, found = s.nextWord(v); !found || s.at(v.next-1) != '=' && strings.Contains(s.textOf(v), "=") && (s.startsPair(v.at) || s.at(v.at) == '@' || s.at(v.at+1) == '=') {
			break
		}
		word := s.withoutPunctuation(v)
		text := s.textOf(word)
		isObject := s.at(v.start) == '{' && quote.has(s.at(v.start+1)) || name.secrecy < password && !name.is(isCookie) && s.startsPair(v.start+strings.IndexAny(text, "([{")+1) && !strings.HasSuffix(text, "=")
		if isColumn := n == 0 && strings.EqualFold(text, "as") && (quote.has(s.at(start-1)) || dot.count(s.text[start:end]) > 0); isObject || isColumn || previous == "not" && text == "set" ||
			upper.all(text) && levels.has(text) && previous == "-" || n == 0 && (text == "true" || text == "false") || len(text) > len("password") && strings.Contains(s.before(end, maxName), text) {
			break // an object, an alias, a state, a line's level or the name again: none leads to a secret
		}
		if strings.EqualFold(previous, "from") && name.secrecy >= credential && letter.count(text) > 0 {
			next, _ := s.nextWord(v)
			isLinked = strings.EqualFold(s.textOf(next), "to")
		}
		if n == 0 && name.is(isActivity) && !name.is(isSession) && isOrdinaryWord(text) && !links.has(text) && !prepositions[text] {
			if next, _ := s.nextWord(v); !prepositions[s.textOf(next)] {
				break // it says what happened: authentication failed
			}
		}
		if name.IsSecret() && (n == 0 && s.isModified(v, text) || n == 1 && letter.all(previous) && !links.has(previous) && !subjects.has(previous) && !prepositions[previous] && descriptions.has(text) && !s.Name(text).is(isSubject)) {
			name = Name{secrecy: ifRandom}
		}
		isListed := false
		if len(text) >= 3 && (isLinked || len(text) >= 6 && !lower.all(text)) || isLinked && word.quoted && text != "" {
			isName := strings.Contains(text, "_") && (letter | joiner).all(text) && s.Name(text).IsSecret() // db_password
			isChosen := isLinked && (name.secrecy == password || name.is(isSecretWord))
			if (isChosen && (previous == "is" || !isCode(text) && !isName) || !readsAsIdentifier(text)) && !s.introducesOther(previous) && s.isStated(name, word, previous, isLinked, n == 0) {
				if name.secrecy == password && !word.quoted && letter.all(text) {
					word.end = s.phraseEnd(word)
				}
				s.take(word)
				isListed = s.at(v.end) == ','
				if next, _ := s.nextWord(v); !links.has(s.textOf(next)) && !isListed {
					return
				}
			}
		}
		if s.at(v.next-1) == ';' {
			break
		}
		isField := n > 0 && upper.has(s.at(v.start)) && !subjects.has(previous) // Attempts: 1000
		if previous = s.textOf(v); s.at(v.next) == ':' {
			v.next, previous = v.next+1, ":"
		}
		isEncoding := n == 0 && len(previous) == 1 && digit.has(previous[0]) // as routers print it
		isLinked = isListed || isEncoding || links.has(previous)
		if label, isLabel := strings.CutSuffix(previous, ":"); isLabel || previous == "=" { // after a comma, or another name, the value is not ours
			isLinked = s.at(end) != ',' && (caseChanges(label) == 0 && !isField || !letter.all(label) || s.Name(label).MayBeSecret())
		}
	}
}

// isModified reports whether the word after a secret's name is what the sentence is about: the password policy.
func (s *Scanner) isModified(v value, word string) bool {
	word, _, _ = strings.Cut(word, ":")
	isLabel := s.at(v.end-1) == ':' && lower.all(s.text[v.start:v.end-1]) && !isOrdinaryWord(word) && !qualifiers[word] && !s.Name(word).MayBeSecret()
	return (isLabel || descriptions.has(word)) && !s.Name(word).is(isSubject)
}

// introducesOther reports whether a word says that the next is something else than the secret.
func (s *Scanner) introducesOther(word string) bool {
	label, isLabel := strings.CutSuffix(strings.TrimLeft(word, "[("), ":")
	if isLabel = isLabel || strings.Contains(label, "_"); subjects.has(label) {
		return true
	}
	name := s.Name(label)
	return (isLabel && name.is(isIdentifier|isSubject|isTrace|isVersion) || name.is(isID) || name.is(isSubject) && !ordinaryWords.has(label)) && !name.MayBeSecret()
}

// afterSecret are the words with which a sentence goes on once it has given a secret.
var afterSecret = setOf("for and but so")

var prepositions = setOf("with using and tried trying entered typed")

var oneTimeCues = []string{"sign in", "log in", "login", "verif", "2fa", "mfa", "one-time", "your code", "sms", "do not share", "expires in"}

// oneTimeCode reads a sentence about a code, if it is the kind that a person logs in with.
func (s *Scanner) oneTimeCode(start, end int) {
	v := value{next: end}
	for range 4 {
		v, _ = s.nextWord(v)
		if word := s.withoutPunctuation(v); len(s.textOf(word)) >= 6 && len(s.textOf(word)) <= 8 && digit.all(s.textOf(word)) {
			around := strings.ToLower(s.text[max(start-maxName, 0):min(v.end+maxName, len(s.text))])
			if containsAny(around, oneTimeCues) && !strings.Contains(around, "error code") {
				s.take(word)
			}
			return
		}
	}
}

func (s *Scanner) withoutPunctuation(v value) value {
	if text := strings.TrimRight(s.textOf(v), ".:"); !v.quoted && !v.cut {
		if len(text) > 2 && oneOf(text[0], "[(<") && oneOf(text[len(text)-1], "])>") && !isPlaceholder(text) {
			v.start, text = v.start+1, text[1:len(text)-1]
		}
		v.end = v.start + len(text)
	}
	return v
}

// isStated reports whether a word of a sentence is the secret that the sentence names.
func (s *Scanner) isStated(name Name, word value, previous string, isLinked, isNext bool) bool {
	text := s.textOf(word)
	if !isLinked {
		return name.secrecy >= shortCode && (looksGenerated(text) && !isObjectDump(text) ||
			name.secrecy == password && looksLikePassword(text) && (word.quoted || upper.count(text) > 0 && lower.count(text) > 0))
	}
	switch name.secrecy {
	case password:
		if word.quoted { // one may pass `anything`
			return !isReference(text) && (!name.is(isPass) || isNext && s.at(word.end) != '`' && !readsAsIdentifier(text) && !isCommonWord(text) || isPlainlyPassword(text))
		}
		if looksLikePassword(text) || len(text) >= 4 && digit.all(text) && !name.is(isPass) {
			return true
		}
		if hasSuffixFold(s.text[:word.start], "phrase is ") && s.phraseEnd(word)-word.end > 12 {
			return true
		}
		return !name.is(isPass) && isPlainWord(text) && (previous == "with" && !subjects.has(text) && s.endsSentence(word) || s.isConclusion(word, previous) ||
			strings.Count(text, "-") >= 2 && lower.count(text) > 0)
	case shortCode:
		return digit.count(text) >= 3 && (alnum|joiner).all(text) && !isReference(text) || looksLikePassword(text)
	case credential:
		if name.is(isSecretWord) && (isPlainWord(text) && s.isConclusion(word, previous) && previous != ":" || word.quoted && space.count(text) > 0) {
			return true
		}
		if previous == "with" && len(text) >= 6 && alnum.all(text) && !isOrdinaryWord(text) && (word.quoted || s.endsLine(word.end) && name.is(isSecretWord)) {
			return true
		}
		return looksOpaque(text) && !isNoCredential(text) && !isObjectDump(text) && (!name.is(isStored) || !isUUID(text))
	}
	if name.is(isSession) {
		return looksLikeSessionID(text) && !isUUID(text)
	}
	if (Name{ifRandom, name.traits & (isKey | isPlaceOfKey)}).Hides(text) || name.is(isKey) && isWordAndNumber(text) && s.endsLine(word.end) {
		return true
	}
	// So weak a name vouches for less only in the word that it leads straight to.
	if !isNext && previous != "is" && !digit.all(previous) || !looksLikePassword(text) || strings.ContainsAny(text, ",=:") {
		return false
	}
	return name.secrecy == ifOpaque && !name.is(isActivity) || len(text) >= 8 && upper.count(text) > 0 && (lower.count(text) > 0 && !word.quoted || hex.all(text))
}

func isPlainWord(text string) bool {
	return len(text) >= 6 && !isOrdinaryWord(text) && !isReference(text) && !strings.Contains(text, "@") && letter.count(text) > 0
}

// isConclusion reports whether a sentence leads up to a word, so that nothing else is left for it to be.
func (s *Scanner) isConclusion(word value, previous string) bool {
	return s.endsSentence(word) &&
		(strings.EqualFold(previous, "is") || strings.HasSuffix(previous, ":") || previous == "=" || hasSuffixFold(s.text[:word.start], "set to ") ||
			previous == "to" && word.end-word.start > len("database") && containsAny(strings.ToLower(s.before(word.start, maxName)), []string{"set ", "setting ", "chang", "updat"}))
}

func (s *Scanner) endsSentence(word value) bool {
	next, more := s.nextWord(word)
	return !more || word.next > word.end || s.textOf(next) == "" || afterSecret.has(s.textOf(next))
}

// statedFirst reads a sentence such as "123456 is your security code", from the start of its name.
func (s *Scanner) statedFirst(name Name, start int) {
	before := s.before(start, maxName)
	n := max(strings.LastIndex(before, " is your "), strings.LastIndex(before, " is the "), strings.LastIndex(before, " as "))
	if n < 0 || strings.Count(before[n:], " ") > 5 {
		return
	}
	end := start - len(before) + n
	first := end - len(s.before(end, maxJudged)) + strings.LastIndexAny(s.before(end, maxJudged), " =\"") + 1
	v := value{start: first, end: end}
	if text := s.textOf(v); looksLikePassword(text) && (!readsAsIdentifier(text) || strings.Count(before[n:], " ") > 2 && !isCode(text)) && !s.nameBefore(first).is(isSubject|isIdentifier) || len(text) >= 4 && digit.all(text) && name.secrecy == shortCode {
		s.take(v)
	}
}
