package detect

import "strings"

// The less a context says, the more a value must show. A name that is given a value takes any.
// A sentence that leads up to a password takes anything but code. Any weaker hint, such as a
// word nearby, takes nothing that reads as an identifier, since logs are full of those.

// readsAsIdentifier reports whether a word is what people call things: code, a row of cells, a term
// such as sha256, or words and short numbers joined as in prod-db-01 and app.Main.
func readsAsIdentifier(word string) bool {
	// A pattern may end in a star, and a computer's account in a dollar.
	word = strings.TrimRight(word, ".:*$")
	return isCode(word) || isTerm(word) || isResourceID(word) || strings.Count(word, ",") > 1 || strings.Count(word, "|") > 1 || isWords(word)
}

func isWords(word string) bool {
	parts, words := 0, 0
	for part := range strings.FieldsFuncSeq(word, isJoint) {
		stem := strings.TrimRight(part, "0123456789")
		switch parts++; {
		case len(stem) >= 3 && len(part)-len(stem) <= 2 && isWordLike(stem):
			words++
		case stem == "" && len(part) <= 8, len(part) <= 5 && (lower | digit).all(part), len(stem) < 3 && len(part) <= 5 && letter.all(stem), isTerm(part):
		default:
			return false
		}
	}
	return parts > 1 && words*3 >= parts && (lower.count(word) > 0 || strings.Contains(word, "_")) &&
		!isCapitalisedWithNumber(word) && !isTwoWords(word) && !strings.Contains(word, "secret-")
}

// isCapitalisedWithNumber knows how people meet a password policy: Dragon64, Blue-Falcon-42.
func isCapitalisedWithNumber(word string) bool {
	return len(word) > len("Base64") && upper.has(word[0]) && lower.has(word[1]) && digit.has(word[len(word)-1])
}

// isCommonWord reports whether a word is like default, Bearer, ECONNRESET, auth_time or john.doe.
func isCommonWord(word string) bool {
	isSpoken := len(word) > 1 && letter.all(word) && (len(word) <= 8 && lower.all(word[1:]) || len(word) <= 12 && upper.all(word)) && (len(word) < 5 || (vowel.count(strings.ToLower(word))+1)*4 > len(word))
	return (isSpoken || digit.count(word) == 0 && !strings.ContainsAny(word, "-/") && isWords(word)) && !containsAny(strings.ToLower(word), secretStems)
}

// isLookupKey reports whether a key is a number, or starts with a namespace as cart:7f and sha256:1a do.
func isLookupKey(key string) bool {
	n := strings.IndexAny(key, ":/|.")
	return digit.all(key) || n > 2 && (isCommonWord(key[:n]) || isWords(key[:n]) || isTerm(key[:n])) && !containsAny(key[:n], keyStems) && !looksRandom(key[n:])
}

func isJoint(r rune) bool { return r == '-' || r == '_' || r == '.' || r == '/' }

// isCode reports whether a word has the syntax of a program: a flag, a type, a call, a variable or a tag.
func isCode(word string) bool {
	isTag := strings.HasPrefix(word, "[") && strings.HasSuffix(word, "]") && lower.all(word[1:len(word)-1])
	isAlias := len(word) > 2 && strings.HasSuffix(word, "_") && digit.has(word[len(word)-2]) && (lower | digit | joiner).all(word) // as Hibernate writes SQL
	return isTag || isAlias || strings.HasPrefix(word, "--") || strings.HasPrefix(word, "%{") || strings.HasPrefix(word, "${") || isCall(word) || isVariable(word) || strings.HasSuffix(word, "^M") || strings.Count(word, ")(") > 1 ||
		strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Error") || isQualified(strings.TrimLeft(word, "*&")) || strings.Count(word, "::") > 1
}

// storedKinds end the names under which secrets are stored, and seldom a passphrase.
var storedKinds = setOf("tls ca cert certs certificate creds credentials config registry server replication")

// isNameInStore reports whether a word is like web-tls, the name of a Kubernetes Secret.
func isNameInStore(word string) bool {
	n := strings.LastIndexByte(word, '-')
	return n > 0 && storedKinds[word[n+1:]] && upper.count(word) == 0 && readsAsIdentifier(word) && !containsAny(word, secretStems)
}

func isCall(word string) bool {
	name, _, found := strings.Cut(word, "(")
	return found && (letter | joiner | dot).all(name) && len(name) > 2 && (strings.HasSuffix(strings.TrimSuffix(word, ":"), ")") || strings.Contains(name, "."))
}

// isVariable tells $HostName and $OUT/a from a password such as $ecret.
func isVariable(word string) bool {
	name, found := strings.CutPrefix(word, "$")
	if n := strings.IndexAny(name, ",/"); found && n >= 0 {
		name = name[:n]
	}
	return found && len(name) > 2 && upper.count(name) > 0 && digit.count(name) == 0 && (isWordLike(name) || (upper | joiner).all(name))
}

// isQualified reports whether a word starts as pkg.SomeType and var.some_name do.
func isQualified(word string) bool {
	if name, address, found := strings.Cut(word, "@"); found && hex.all(address) { // as Java prints an object
		word = name
	}
	owner, member, _ := strings.Cut(word, ".")
	if len(owner) < 3 || len(member) < 3 || !(lower | joiner).all(strings.TrimRight(owner, "0123456789_")) {
		return false
	}
	return nameChar.all(member) && ((caseChanges(member) > 0 || dot.count(member) > 0 && upper.count(member) > 0) && digit.count(member) == 0 || strings.Contains(word, "_")) && !looksRandom(member)
}

// termNumbers are the sizes and versions that end technical terms.
var termNumbers = setOf("0 1 2 3 4 5 6 8 16 32 64 128 192 224 256 384 512 1024 2048 4096 509 25519")

// isTerm reports whether a word is like oauth2, SHA256 or libssl11.
func isTerm(word string) bool {
	stem := strings.TrimRight(word, "0123456789")
	isLibrary := strings.HasPrefix(stem, "lib") && (lower | digit).all(word) && !strings.HasPrefix(stem, "liber")
	return (isLibrary || stem != "" && termNumbers[word[len(stem):]] && isWordLike(stem) && !isCapitalisedWithNumber(word)) &&
		!containsAny(strings.ToLower(stem), secretStems)
}

// secretStems are what people put in a secret that they make up.
var secretStems = []string{"pass", "secret", "pw", "hunter", "welcome", "admin", "root", "changeme", "qwerty", "letmein"}

// isRelativePath reports whether a word is like .ssh/id_rsa, prod/db/main or default/db-creds.
func isRelativePath(word string) bool {
	first, rest, found := strings.Cut(word, "/")
	return found && len(first) > 2 && (lower | joiner | dot).all(first) && upper.count(rest) == 0 && readsAsIdentifier(rest)
}

// isResourceID reports whether a word is a kind and a number, as AWS's i-0123456789abcdef0 is, or a few words and a digest, as a cache's key is.
func isResourceID(word string) bool {
	word = strings.TrimRight(word, ".:")
	n := strings.LastIndexByte(word, '-')
	kind, number := word[:max(n, 0)], word[n+1:]
	return n > 0 && hex.all(number) && !containsAny(strings.ToLower(kind), keyStems) &&
		((len(number) == 8 || len(number) == 17) && lower.all(kind) || len(number) >= minBareKey && n >= len("Linux-pip") && isWords(kind))
}

var keyStems = []string{"key", "api", "secret", "token", "live", "prod"}

// isInResourceName reports whether i is in the like of arn:aws:secretsmanager:x:1:secret:db, where no word has a value.
func (s *Scanner) isInResourceName(i int) bool {
	if !oneOf(s.at(i-1), ":/") {
		return false
	}
	word := s.before(i, maxJudged)
	return strings.Contains(word[strings.LastIndexAny(word, " \t\r\n\"'=,([")+1:], "arn:aws")
}
