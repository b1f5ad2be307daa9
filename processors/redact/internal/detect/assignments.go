package detect

import "strings"

// named reads the name that includes a trigger, and then the value that it is given.
func (s *Scanner) named(start, end int) {
	if start < s.read.name || s.kinds&Token == 0 || s.deepInSecret(start) {
		return
	}
	if nonASCII.has(s.text[start]) { // such scripts may put no space after a word
		s.read.name = end
	} else {
		start = s.skipBack(start, s.read.name, nameChar)
		for nameChar.has(s.at(end)) && !strings.HasPrefix(s.text[end:], "..") {
			end++
		}
		s.read.name = end
		end = s.skipBack(end, start, dot)
	}
	name := s.Name(s.text[start:end])
	if s.at(start-1) == '*' && strings.Contains(s.text[start:end], ".") {
		return // a type in Go
	}
	if name.secrecy < password && s.at(start-1) == ' ' && end-start <= len("phrase") {
		// Two words may be one name, such as "API key" or "security code".
		if first := s.skipBack(start-1, start-maxName/2, letter|joiner); first < start-1 && s.text[first] != '-' {
			if both := s.Name(s.text[first:end]); both.secrecy >= shortCode && name.secrecy < credential || both.secrecy == public && (name.secrecy == ifRandom || name.secrecy == credential) {
				name = both
			}
		}
	}
	if name.secrecy == public || s.isInResourceName(start) || name.is(isProgram) && hasPrefixFold(s.before(start, len("etc/")), "etc") ||
		oneOf(s.at(start-1), "/=") && (s.at(end) == ' ' || strings.HasPrefix(s.text[end:], "/ ")) && s.isInRequest(start) {
		return
	}
	if name.secrecy > ifRandom && name.isIssued() && !name.is(isSession) && s.at(end) != '=' && s.at(start-1) == ' ' &&
		(sources.has(s.text[s.skipBack(start-1, start-6, letter):start-1]) || hasSuffixFold(s.text[:start], "from jwt ")) {
		name = Name{secrecy: ifRandom} // what follows is from it: a user from a token, or rows from a table
	}
	if name.is(isKey) && name.is(isPart) && strings.Contains(s.before(start, 3), "{") {
		name = name.Within(s.nameBefore(start - len(s.before(start, 3)) + strings.Index(s.before(start, 3), "{")))
	}
	if name.is(isActivity) {
		for _, id := range [...]string{" id", " with id"} {
			if hasPrefixFold(s.text[end:], id) && !nameChar.has(s.at(end+len(id))) {
				end += len(id)
			}
		}
	}
	// A weak name that has a value of its own says nothing of its neighbours.
	found, hasValue := len(s.spans), name.secrecy < shortCode && quote.has(s.at(end)) || name.is(isPass) && s.at(end) == ':'
	if s.valueOf(name, start, end); len(s.spans) == found && name.secrecy >= ifRandom && !hasValue || name.secrecy == password && blank.has(s.at(end)) {
		if name.secrecy >= shortCode {
			s.statedFirst(name, start)
		}
		s.nearby(start, end, name.secrecy >= credential)
	}
}

var methods, sources = setOf("GET POST PUT PATCH DELETE OPTIONS"), setOf("from join into table")

// isInRequest reports whether i is in a URL, which a status or a request's ID follows.
func (s *Scanner) isInRequest(i int) bool {
	word := s.before(i, maxJudged)
	word = word[strings.LastIndexAny(word, " \t\n\"")+1:]
	i -= len(word) + 1
	return strings.HasPrefix(word, "http") && strings.Contains(word, "://") || i > 0 && strings.HasPrefix(word, "/") && methods[s.text[s.skipBack(i, i-8, upper):i]]
}

// valueOf tries each way in which the name at text[start:end] may be given a value.
func (s *Scanner) valueOf(name Name, start, end int) {
	closed := end
	for closed < end+3 && (quote.has(s.at(closed)) || s.at(closed) == ']' || s.at(closed) == '>' && s.before(start, 3) == `<<"`) {
		closed++
	}
	isFlag := s.text[start] == '-'
	if s.element(name, start, end) || name.secrecy >= ifOpaque && s.labelled(name, closed) {
		return
	}
	i := s.skipBlanks(closed)
	if separator := separatorAt(s.from(i)); separator > 0 {
		s.assigned(name, start, i, i+separator)
		return
	}
	switch {
	case name.secrecy == inQuery:
		s.oneTimeCode(start, end)
	case strings.HasPrefix(s.text[end:], "..."): // a table
		s.assigned(name, start, end, s.skip(end, dot))
	case alnum.has(s.at(end+1)) && (s.at(end) == '[' && name.IsSecret() || s.text[start:end] == "PASSWORD" && s.at(end) == '(' && !quote.has(s.at(end+2))):
		s.bracketed(name, end)
	case strings.HasPrefix(s.text[end:], "'s "):
		s.prose(name, start, end+len("'s"))
	case closed > end && strings.HasPrefix(s.from(closed), ";s:"): // PHP's serialize
		s.assigned(name, start, closed, s.skip(closed+len(";s:"), digit|colon))
	case s.at(end) == '(':
		s.arguments(name, end)
	case s.at(end) == '/' && s.at(start-1) == '/':
		if v := s.valueAt(end+1, syntax{stops: "/?]"}); name.secrecy >= ifRandom && !name.is(isCompound) && looksGenerated(s.textOf(v)) {
			s.take(v)
		}
	case isFlag:
		v, found := s.nextWord(value{next: end})
		if found && (v.quoted || s.at(v.start) != '-' && (v.end == v.start+1 || !ordinaryWords[s.textOf(v)])) && !strings.HasPrefix(s.text[start:end], "--no-") && name.Hides(s.textOf(v)) {
			s.take(v)
		}
	case closed > end && s.before(start, len(`name="`)) == `name="` && lineBreak.has(s.at(closed)):
		// A part of a form.
		if v := s.valueAt(s.skip(closed, lineBreak), syntax{}); name.Hides(s.textOf(v)) {
			s.take(v)
		}
	case (closed > end || oneOf(s.at(start-1), "{(")) && s.at(i) == ',':
		// A pair, or a list of names.
		v, found := s.nextWord(value{next: end})
		if text := s.textOf(v); found && v.quoted && name.Hides(text) && (s.at(start-2) == '(' && s.at(v.next) == ')' || s.at(start-1) == '{' && s.at(v.next) == '}' || s.at(v.next) == '>' || looksOpaque(text) || s.skipScheme(v.start) > v.start) {
			s.take(v)
		}
	case closed == end && s.directive(name, start, end):
	case closed == end || closed < s.limit(start) && name.secrecy >= shortCode && s.at(start-1) != '/' && (s.at(end) != ']' || !strings.Contains(s.text[start:end], "-")): // not a line's tag, or the end of a URL
		s.prose(name, start, closed)
	}
}

// directive takes the a of DB_PASSWORD a, where the name is not a word that a sentence would use.
func (s *Scanner) directive(name Name, start, end int) bool {
	word := s.text[start:end]
	startsLine := name.secrecy == password && !name.is(isPass) && lineBreak.has(s.at(s.skipBack(start, start-maxName, blank)-1))
	isSetting := name.IsSecret() && (strings.Contains(word, "_") || s.at(start-1) == '/' || lower.all(word) && (startsLine || !sentenceNames[word]))
	if !isSetting && !name.is(isAuth) {
		return false
	}
	v, found := s.nextWord(value{next: end})
	if found && strings.HasPrefix(s.textOf(v), "--") {
		v, found = s.nextWord(v)
	}
	text := s.textOf(v)
	if !found || !blank.has(s.at(end)) || text == "" || !s.endsLine(v.next) || s.startsPair(v.start) {
		return false
	}
	if user, secret, _ := strings.Cut(text, ":"); name.is(isAuth) && len(secret) >= 6 && nameChar.all(user) && alnum.has(secret[0]) {
		s.takeAfter(v, ":")
		return true
	}
	if !isSetting || !v.quoted && (!isPlainWord(text) || descriptions[text] || strings.HasSuffix(text, ".") ||
		text[0] == '(' || isCode(text) || strings.Count(text, "_") > 1 && (upper|joiner).all(text) || name.isIssued() && isCommonWord(text) || !name.Hides(text) || letter.count(text) < 2) {
		return false
	}
	s.take(v)
	return true
}

var sentenceNames = setOf("password passwords passwd passphrase passcode pass secret secrets token credential credentials creds cookie cookies authorization mnemonic key passe senha cred")

// shortParameter reads the p of ?u=ann&p=a, which more often numbers a page.
func (s *Scanner) shortParameter(_, end int) {
	if v := s.valueAt(end, syntax{stops: "&"}); strings.Contains(s.before(end, maxName), "u=") && looksLikePassword(s.textOf(v)) {
		s.take(v)
	}
}

// separatorAt returns the length of the sign that text starts with, if it gives a name its value.
func separatorAt(text string) int {
	if text == "" || !oneOf(text[0], "=:-\xef") || strings.HasPrefix(text, "::") || strings.HasPrefix(text, "://") {
		return 0
	}
	for _, separator := range [...]string{"=>", ":=", "->", "== ", "=", ":", "："} {
		if strings.HasPrefix(text, separator) {
			return len(separator)
		}
	}
	return 0
}

// assigned reads the value after the separator at text[separator:after].
func (s *Scanner) assigned(name Name, nameStart, separator, after int) {
	in, i := syntax{depth: s.escapes.depth(separator)}, s.skipBlanks(after)
	inURL := oneOf(s.at(nameStart-1), "?&#") && s.text[separator] == '='
	if inURL {
		in.stops = "&"
	} else if s.at(nameStart-1) == ';' && name.secrecy == ifOpaque {
		in.stops = "?" // a parameter of a path
	}
	if i > after && s.text[separator] == '=' && !blank.has(s.at(separator-1)) && (inURL || s.startsPair(i)) {
		return // the value is empty
	}
	if s.text[separator:after] == "== " && oneOf(s.at(separator-1), "AQgw") && separator-s.skipBack(separator, separator-16, base64) == 16 {
		return // the end of padded base64
	}
	if i > after && s.text[separator] == ':' && s.isBetweenFields(nameStart, i) {
		return
	}
	if s.text[separator] == '-' && s.at(nameStart-1) == '/' || name.secrecy >= credential && s.indented(nameStart, i) { // a file's link, or a block
		return
	}
	i = s.skipType(i)
	if name.secrecy >= ifOpaque && s.bracketed(name, i) {
		return
	}
	if digit.has(s.at(i)) && quote.has(s.at(separator-1)) { // a number in JSON
		in.stops = ",}]"
	}
	v := s.valueAt(i, in)
	hasScheme := false
	if afterScheme := s.skipScheme(i); afterScheme > i && (name.secrecy >= credential || name.secrecy >= ifOpaque && !s.startsPair(afterScheme)) {
		v, hasScheme = s.valueAt(afterScheme, in), true
	}
	text := s.textOf(v)
	switch {
	case text == "" || v.quoted && oneOf(text[0], " ,;)") && s.at(after-1) != '=' && i == after:
		// The quote closes a prompt.
	case hasScheme && !isOrdinaryWord(text) && (name.secrecy >= credential || looksOpaque(text)):
		s.takeParameters(v, ',')
	case inURL && name.secrecy < ifOpaque:
		// A parameter with a short name is what that says, and a longer name says that it is something else.
		isShort := separator-nameStart <= len("appid") || name.secrecy > inQuery && separator-nameStart <= len("assertion")
		if name.secrecy > inQuery && name.Hides(text) || isShort && looksOpaque(text) && (name.secrecy > inQuery || lower.count(text) > 0 || len(text) >= 12) {
			s.take(v)
		}
	case v.quoted:
		// A short token that is also in the line's URL is the ID of what was requested.
		isID := len(text) <= 8 && name.isIssued() && hex.all(text) && strings.Contains(s.text[v.end:min(v.end+maxJudged, len(s.text))], "/"+text)
		if name.Hides(text) && !isID || name.secrecy >= ifOpaque && s.skipScheme(v.start) > v.start {
			s.take(v)
		}
	case i > after && s.text[separator:after] == ":" && s.continuesMessage(name, nameStart, separator, v),
		s.text[separator:after] == "：" && isOrdinaryWord(text):
		s.prose(name, nameStart, after)
	case name.secrecy == inQuery && !name.Hides(text):
		s.oneTimeCode(nameStart, after)
	case !name.Hides(text) || name.secrecy < password && isObjectDump(text), s.isNoSecret(name, nameStart, separator, text):
	default:
		s.takeUnquoted(name, nameStart, v)
	}
}

// isBetweenFields reports whether a name is an empty field of a struct as Go prints it: {A:1 Key: B:2}.
func (s *Scanner) isBetweenFields(nameStart, next int) bool {
	previous := s.text[s.skipBack(max(nameStart-1, 0), nameStart-maxName, nameChar|colon):nameStart]
	return upper.has(s.at(next)) && upper.has(s.at(nameStart)) && s.at(s.skip(next, alnum)) == ':' &&
		(s.at(nameStart-1) == '{' || strings.Contains(previous, ":") && upper.has(previous[0]))
}

var failures = []string{"ailed to ", "nable to ", "annot ", "ould not ", "rror ", "nvalid "}

// continuesMessage reports whether the colon after a name only joins the parts of a message, so that v is no value.
func (s *Scanner) continuesMessage(name Name, nameStart, colon int, v value) bool {
	text := s.textOf(v)
	label, rest, isPair := strings.Cut(strings.TrimPrefix(text, "@"), "=")
	if isOrdinaryWord(text) || isCode(text) || strings.HasSuffix(text, ":") && ((letter|joiner).all(text[:len(text)-1]) || !name.is(isPass) && readsAsIdentifier(text)) ||
		isPair && rest != "" && rest != "=" && (letter.all(label) && isWordLike(label) || isWords(label)) && (name.isIssued() || len(label) > 3) && !name.is(isAuthorization|isCookie) {
		return true
	}
	goesOn := s.at(v.end) == ' ' && !s.startsPair(v.end+1)
	if len(text) < 12 && letter.all(text) && lower.all(text[1:]) && goesOn && (lower | quote).has(s.at(v.end+1)) &&
		(name.is(isProgram) || quote.has(s.at(colon-1)) || name.isIssued() && !name.is(isAuthorization|isCookie)) {
		return true
	}
	clause := s.text[s.skipBack(nameStart, nameStart-maxName, alnum|blank):nameStart]
	hasFailed := containsAny(clause, failures)
	if name.isIssued() {
		return hasFailed && (readsAsIdentifier(text) || len(text) < 8 && letter.all(text)) || isCommonWord(text) && !name.is(isAuthorization) && letter.count(clause) > 0 && !strings.HasPrefix(s.from(v.end), " /") // failed to read token: db-01
	}
	next, _ := s.nextWord(v)
	isClause := goesOn && len(text) < 8 && (name.is(isPass) || next.quoted || ordinaryWords[s.textOf(next)] && !afterSecret[s.textOf(next)]) // password: field is required
	return isCommonWord(text) && (isClause || hasFailed && (goesOn || upper.all(text)) && !containsAny(clause, []string{"nvalid ", "with ", "using "}))
}

var declarations = setOf("let const var val mut")

// isNoSecret knows the counts, test results and source code that follow a secret's name.
func (s *Scanner) isNoSecret(name Name, nameStart, separator int, text string) bool {
	isCount := digit.all(text) && (len(text) == 1 || len(text) < 4 && (name.is(isPass) || name.secrecy == credential) || len(text) < 6 && name.is(isIdentifier))
	// A program's variable would be given a string in quotes.
	isDeclared := s.at(nameStart-1) == '$' || declarations[strings.TrimSpace(s.text[s.skipBack(max(nameStart-1, 0), nameStart-8, lower):nameStart])]
	isSource := (blank.has(s.at(separator-1)) || dot.count(text) > 0) && (isObjectDump(text) && strings.ContainsAny(text, "([") && lower.has(text[0]) || strings.Contains(text, "]::")) ||
		isDeclared && s.text[separator] == '=' && (letter.all(text) || oneOf(text[0], "$(") || strings.Contains(text, "("))
	isPackage := architectures[strings.TrimSuffix(text, ".")] || name.is(isProgram) && isPackageVersion(text)
	// As in secrets:read, and in auth-service:1f2e, where no space follows the colon.
	isScope := name.secrecy < password && ordinaryWords[text] || name.secrecy == ifRandom && name.is(isCompound) && alnum.has(s.at(separator+1))
	// Code passes a variable of the same name, and a mapping names its table so.
	own := strings.TrimSuffix(strings.Join(splitWords(s.text[s.skipBack(s.skipBack(separator, nameStart, blank), nameStart, alnum|joiner):separator]), ""), "s")
	isEcho := own != "" && (letter | joiner | dot).all(text) && (dot.count(text) > 0 || s.text[separator] == '-' || name.isIssued() && len(text) <= separator-nameStart) &&
		strings.HasSuffix(strings.TrimSuffix(strings.Join(splitWords(text), ""), "s"), own)
	return isCount || isSource || isEcho || s.text[separator] == ':' && (isPackage || isScope || s.isTag(separator+1)) ||
		name.is(isPass) && (s.before(nameStart, len("--- ")) == "--- " || s.text[nameStart:separator+1] == "PASS:" && (nameStart == 0 && strings.ContainsAny(text, "/.:") || readsAsIdentifier(text)))
}

var levels = setOf("trace debug info notice warn warning error fatal critical")

// isTag reports whether the word at i is the rest of a line's prefix, as in pam_unix(passwd:auth): and creds:ERROR:.
func (s *Scanner) isTag(i int) bool {
	end := s.skip(i, letter)
	return end > i && strings.HasPrefix(s.text[end:], "):") || s.at(end) == ':' && levels.has(s.text[i:end])
}

var schemes = setOf("basic bearer token negotiate ntlm apikey")

// skipScheme returns the position of the credential, if a scheme of HTTP authentication is at i.
func (s *Scanner) skipScheme(i int) int {
	if end := s.skip(i, letter); oneOf(s.at(end), " +") && schemes.has(s.text[i:end]) {
		return s.skipBlanks(end + 1)
	}
	return i
}

// skipType returns the position of a string that follows its type, as in Some("a") or string(1) "a", but not a lookup's argument.
func (s *Scanner) skipType(i int) int {
	head := s.text[i:min(i+32, s.limit(i))]
	n := strings.IndexAny(head, `"'`)
	if n < 2 || space.has(s.at(i+n+1)) {
		return i
	}
	kind := head[:n]
	isCall := strings.HasSuffix(kind, "(") && len(kind) > 3 && !containsAny(kind, []string{".get", "env(", "code("}) && (nameChar | colon).all(strings.ReplaceAll(kind, "(", ""))
	if isCall || hasPrefixFold(strings.TrimPrefix(kind, "("), "str") && (strings.HasSuffix(kind, ") ") || strings.HasSuffix(kind, " = ")) {
		return i + n
	}
	return i
}
