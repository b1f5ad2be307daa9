package detect

import (
	"slices"
	"strings"
	"unicode"
)

var placeholders = setOf(`null nil none undef undefined empty true false yes no auto n/a na unset hidden redacted masked filtered removed omitted
	scrubbed protected sensitive enabled disabled required optional expired missing invalid valid present absent unknown configured always on_create str string
	ugfzc3dvcmq6 vxnlcm5hbwu6`) // the last two are SASL's prompts, in base64

// variableWords tell $token from a password such as $ecret.
var variableWords = []string{"token", "pass", "pwd", "secret", "cred", "key", "cookie", "csrf", "null", "true", "false"}

// isPlaceholder reports whether a value stands for a secret that is absent or already hidden.
func isPlaceholder(value string) bool {
	bare := strings.Trim(value, "*[]<>(){}-?.:#•_= ")
	switch {
	case bare == "" || placeholders.has(bare) || len(bare) >= 3 && strings.Trim(bare, "xX") == "", len(bare) >= 16 && strings.Trim(bare, "0-") == "":
		return true
	case len(bare) < maxJudged && blank.count(bare) > 1 && containsAny(bare, formErrors), isMasked(bare, value):
		return true
	case nonASCII.has(bare[0]): // marks, such as a tick
		return strings.TrimFunc(bare, func(r rune) bool { return unicode.In(r, unicode.S, unicode.P, unicode.Mn) }) == ""
	case strings.HasPrefix(value, "[REDACTED:"):
		return letter.all(bare[min(len("REDACTED:"), len(bare)):])
	case !oneOf(value[0], "$@:") && strings.Contains(bare, "_") && (upper | joiner).all(bare): // HIDDEN_FOR_SECURITY, or a variable such as GITHUB_TOKEN
		last := bare[strings.LastIndexByte(bare, '_')+1:]
		return placeholders.has(bare[:strings.IndexByte(bare, '_')]) || strings.HasPrefix(bare, "NOT_") || last == "PARAMETER" || (last == "TOKEN" || last == "PASSWORD") && strings.Count(bare, "_") == 1 && !strings.Contains(bare, "SECRET")
	case value[0] == '<' && len(bare) == len(value)-2 && (lower | joiner).all(bare) && containsAny(bare, variableWords), value == "<not", value == "<set", strings.HasPrefix(value, "{{") && strings.HasSuffix(value, "}}"): // <not set>, or a template
		return true
	case strings.HasPrefix(value, "%%"): // a message's number in Windows
		return digit.all(value[2:])
	case oneOf(value[0], "$@:") || strings.HasPrefix(value, "%("): // a variable, or a parameter of a query
		name := strings.Trim(value[1:], "{}")
		stem := strings.TrimRight(name, "0123456789")
		return len(name)-len(stem) <= 3 && (stem == "" || stem == "p" || strings.HasPrefix(stem, "__")) || value[0] == '$' && (upper|joiner).all(name) && len(name) > 2 ||
			strings.HasPrefix(name, "(") || (letter|joiner).all(stem) && (stem == name || value[0] == ':') && containsAny(strings.ToLower(name), variableWords)
	}
	return value[0] == '%' && strings.TrimLeft(value[1:], "123456789$") == "s" || len(value) == len("{0}") && value[0] == '{' && value[2] == '}'
}

var formErrors = []string{" must be ", " must contain ", " is required", " not match", " is too ", "t be blank"}

// isMasked reports whether a program has hidden all of a value but its ends, or all that is secret in an AWS signature.
func isMasked(bare, value string) bool {
	const longestEnd = 6
	start, end, found := strings.Cut(bare, "***")
	if !found {
		return false
	}
	end = strings.TrimLeft(end, "*")
	return max(len(start), len(end)) <= longestEnd && (alnum|joiner).all(start) && alnum.all(end) ||
		strings.Contains(bare, "****") && len(bare)-strings.Count(bare, "*") <= 8 ||
		strings.Contains(bare, "********") && strings.Contains(bare, "/aws4_request") && (!strings.Contains(bare, " ") || strings.HasSuffix(value, "Signature=*****"))
}

// ordinaryWords follow a secret's name in sentences that do not give the secret.
var ordinaryWords = setOf(`a an the is was are were be been has have had not no too for from to of in on at by with as and or but if it its
	this that then than when while will would can cannot could must should may does did do via using after before because still now
	invalid valid incorrect correct wrong bad good ok weak strong short long blank absent present unknown error failure success
	successful mismatch mandatory optional necessary insecure unsafe secure set sent reset given found stale old new same different
	user users please unable permission access file connection context timeout unexpected unauthorized forbidden about due out over
	up off only also already always never again here there true false exist exists match matches case-sensitive auth authentication login check
	read write list create update delete complete illegal default requires needs option argument parameter instead together`)

// ordinaryEndings end participles, adverbs and abstract nouns, which few people choose as passwords.
var ordinaryEndings = strings.Fields("ed ing ly ble tion tions sion sions ure ures")

// isOrdinaryWord reports whether a word is more likely prose than a password.
func isOrdinaryWord(word string) bool {
	if word = strings.TrimRight(word, ".!?:"); word != "" && nonASCII.has(word[0]) { // few password fields take these scripts
		return strings.TrimFunc(word, func(r rune) bool { return unicode.In(r, unicode.P, unicode.Han, unicode.Hangul) }) == ""
	}
	return ordinaryWords.has(word) || len(word) > 4 && letter.all(word) && lower.all(word[1:]) &&
		slices.ContainsFunc(ordinaryEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isReference reports whether a word is a path, a URL, a version, a time, a GUID or a pointer.
func isReference(word string) bool {
	switch {
	case strings.Contains(word, ":/"), strings.HasPrefix(word, "0x") && (len(word) <= 18 || len(word) == len("0x")+40), strings.HasPrefix(word, "arn:"), strings.Count(word, `\`) > 1:
		return true
	case word[0] == '{' && isUUID(strings.Trim(word, "{}")), isFilePath(word), isPackageVersion(word), isFileName(word), strings.HasPrefix(word, "HTTP/"):
		return true
	}
	if host, _, found := strings.Cut(word, "/"); found && (lower|dot|joiner).all(host) && hasTopLevelDomain(host) ||
		word[0] == '@' && strings.Contains(word, ":") && (nameChar|colon).all(word[1:]) && upper.count(word) == 0 { // @user:server
		return true
	}
	return digit.has(word[0]) && strings.HasSuffix(word, "s") && strings.Trim(word, "0123456789.hms") == "" || len(word) >= 10 && digit.all(word[:4]) && word[4] == '-' && word[7] == '-'
}

var fileEndings = setOf("txt pem crt key json yaml yml xml conf cfg ini env properties jks p12 pfx keytab sh py js ts go rb php java class html zip jar aar gz tgz")

func isFileName(word string) bool {
	n := strings.LastIndexByte(word, '.')
	return n > 0 && (fileEndings[word[n+1:]] || fileEndings[strings.TrimSuffix(strings.TrimRight(word[n+1:], "0123456789"), ":")] && strings.Contains(word, ":")) && !looksRandom(word[:n])
}

func isFilePath(word string) bool {
	return (word[0] == '/' || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || strings.HasPrefix(word, "~/") || strings.HasPrefix(word[1:], `:\`)) && !looksRandom(word)
}

// looksOpaque reports whether a value is unlike words, names and small numbers.
func looksOpaque(value string) bool {
	if len(value) < 6 || isReference(value) || space.count(value) > 0 {
		return false
	}
	digits, letters := digit.count(value), letter.count(value)
	switch {
	case digits == len(value):
		return digits >= 14
	case letters == 0:
		return false
	case digits > 0:
		return len(value) >= 8 && (!isNumberedName(value) || len(value) >= 20 && dot.count(value) == 0) || looksLikePassword(value)
	}
	return looksLikePassword(value) || len(value) >= 12 && caseChanges(value) >= len(value)/5 || len(value) >= 20 && letters == len(value) && caseChanges(value) == 0
}

// isNumberedName reports whether a value is words and short numbers, such as worker-12 or SCRAM-SHA-256.
func isNumberedName(value string) bool {
	if lower.count(value) > 0 && upper.count(value) > 1 {
		return false
	}
	parts := 0
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return isJoint(r) || r == ':' }) {
		if parts++; !alnum.all(part) || len(part) > 5 && !letter.all(strings.TrimRight(part, "0123456789")) {
			return false
		}
	}
	return parts > 1
}

// looksLikePassword reports whether a word mixes characters as passwords do, and names do not.
func looksLikePassword(word string) bool {
	if len(word) < 6 || isReference(word) || space.count(word) > 0 || letter.count(word) == 0 {
		return false
	}
	if _, domain, _ := strings.Cut(word, "@"); hasTopLevelDomain(domain) || dot.count(domain) > 2 {
		return false
	}
	if strings.ContainsAny(strings.Trim(word, "!$*"), "!#$%^&*@~+") && !isObjectDump(word) {
		return true
	}
	if n := strings.IndexAny(word, ":/"); n > 0 && len(word)-n > 8 && alnum.all(word[n+1:]) && looksOpaque(word[n+1:]) && !hex.all(word[n+1:]) {
		return true // a user and a password
	}
	digits := digit.count(word)
	return isTwoWords(word) || digits > 0 && !strings.ContainsAny(word, "()[]{}<>") &&
		(!isNumberedName(word) || upper.count(word) > 0 && lower.count(word) > 0 && dot.count(word) == 0)
}

// isTwoWords reports whether a word is like Blue_falcon, which no convention for names allows.
func isTwoWords(word string) bool {
	first, second, _ := strings.Cut(word, "_")
	return len(first) > 3 && len(second) > 3 && lower.all(first[1:]) && lower.all(second[1:]) && letter.count(word) == len(word)-1 && upper.count(word) > 0
}

// isLogin reports whether a value is a user and a password, as neo4j/Chosen is.
func isLogin(value string) bool {
	n := strings.IndexAny(value, ":/")
	secret := value[n+1:]
	return n > 1 && (lower | digit).all(value[:n]) && len(secret) >= 8 && wordBreak.count(secret) == 0 && dot.count(secret) == 0 && !isOrdinaryWord(secret) && !isCode(secret)
}

// isSentence reports whether a text is several words, none of them a machine's.
func isSentence(text string) bool {
	return blank.count(text) > 1 && lower.count(text)*2 > len(text) && !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return alnum.all(word) && looksOpaque(word) || looksGenerated(word) })
}

// looksGenerated reports whether a value has a long stretch that only a machine would write.
func looksGenerated(value string) bool {
	if len(value) < 12 || space.count(value) > 0 || isReference(value) {
		return false
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r > 0x7f || !base64.has(byte(r)) }) {
		digits := digit.count(part)
		if (len(part) >= 16 && digits > 0 && digits < len(part) && !strings.ContainsAny(part, "/+") || len(part) >= 12 && looksRandom(part)) && !spellsWords(part) {
			return true
		}
	}
	return looksRandom(value) && !spellsWords(value)
}

// spellsWords reports whether most of a text is capitalised words that can be spoken, as in OAuth2LoginFilter.
func spellsWords(text string) bool {
	words, spelled, vowels := 0, 0, 0
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if n := vowel.count(word); len(word) >= 3 && n > 0 {
			words, spelled, vowels = words+1, spelled+len(word), vowels+n
		}
	}
	return len(text) >= 16 && words > 1 && spelled*5 >= len(text)*3 && vowels*3 >= spelled && upper.count(text) > 0
}

// looksLikeSessionID reports whether a value is too long and random to guess, as one that lets its holder in
// must be. Others only tie a connection's lines together, as do those that mail servers put in angle brackets.
func looksLikeSessionID(value string) bool {
	return value != "" && value[0] != '<' && (looksGenerated(value) || isUUID(value) || len(value) >= minRandomRun && alnum.all(value) && looksOpaque(value))
}

// isWordLike reports whether text is a number, a word, or words joined as in NullPointerException or Base64.
func isWordLike(text string) bool {
	text = strings.TrimRight(text, "0123456789")
	return letter.all(text) && (lower.count(text) == 0 || upper.count(text[1:]) == 0 || (caseChanges(text)+1)*4 <= len(text) && upper.count(text)*3 <= len(text))
}

// looksRandom reports whether text changes between letter cases and digits as often as base64 does.
func looksRandom(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		if a, b := classes[text[i-1]]&alnum, classes[text[i]]&alnum; a != b && a != 0 && b != 0 && (a != upper || b != lower) {
			changes++
		}
	}
	n := len(text)
	return changes*4 >= n && upper.count(text)*7 >= n && lower.count(text)*7 >= n && caseChanges(text)*24 >= n
}

func isUUID(text string) bool {
	return len(text) == 36 && joiner.count(text) == 4 && hex.count(text) == 32
}

// caseChanges counts the capitals that follow a small letter.
func caseChanges(text string) (n int) {
	for i := 1; i < len(text); i++ {
		if lower.has(text[i-1]) && upper.has(text[i]) {
			n++
		}
	}
	return n
}

// isObjectDump reports whether a value starts as programs print objects: Type{, pkg.Type@1f or a.b.c.
func isObjectDump(value string) bool {
	value, end := strings.TrimPrefix(strings.TrimLeft(value, "#<"), "["), 0
	for end < len(value) && ((letter | dot).has(value[end]) || value[end] == '_' && end < 16 && dot.count(value[:end]) == 0 || end > 0 && (value[end] == '$' || digit.has(value[end])) && strings.Contains(value[:end], ".")) {
		end++
	}
	name, rest := value[:end], value[end:]
	if rest != "" && oneOf(rest[0], "{([") || strings.HasPrefix(rest, "::") {
		return len(name) >= 3
	}
	return strings.Count(name, ".") >= 2 && lower.all(name[:strings.IndexByte(name, '.')]) && (rest == "" || oneOf(rest[0], "@_/:"))
}
