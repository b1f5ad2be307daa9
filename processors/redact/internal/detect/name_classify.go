package detect

import (
	"slices"
	"strings"
)

// maxName is how much of a name's end is read.
const maxName = 64

// maxCleanName is too short for a token of words.
const maxCleanName = 18

func (s *Scanner) classify(text string) Name {
	words := splitWords(text)
	if len(words) == 0 {
		return Name{}
	}
	var name Name
	last, previous := lastTwo(words)
	for t, words := range traitsByLastWord {
		if words[last] {
			name.traits |= t
		}
	}
	for _, c := range [...]struct {
		trait trait
		holds bool
	}{
		{isIdentifier, slices.Contains(words, "public") || strings.HasSuffix(last, "id") && !strings.HasSuffix(last, "valid")},
		{isTrace, last == "id" && slices.ContainsFunc(words, traceWords.has)},
		{isVersion, strings.HasSuffix(last, "version")},
		{isCard, slices.ContainsFunc(words, cardWords.has)},
		{isCardNumber, cardWords[last] || name.is(isNumber) && cardWords[previous]},
		{isID, last == "id" || last == "ids"},
		{isSession, sessionWords[last] || last == "id" && sessionWords[previous]},
		{isPlaceOfKey, namesPlaceOfKey(text)},
		{isClean, needsNoScan(text)},
		{isDirectory, text == "PWD" || text == "OLDPWD"},
		{mayBeID, last == "key" && traitsByLastWord[isSubject][previous] && !namesPlaceOfKey(text) && !hasEnding(previous+last, credential)},
		{mayBeID, text == "clientToken" || text == "ClientToken" || hasSuffixFold(text, "clientrequesttoken")},
		{isCaller, text == "userIdentity"},
		{isPart, len(words) == 1 && (last == "id" || last == "value" || last == "key")},
	} {
		if c.holds {
			name.traits |= c.trait
		}
	}
	// A short word may end random text by chance. With a number, it is a product or a parameter of another meaning: auth0, sig2.
	isChance := len(last) <= 3 && len(text) >= 16 && alnum.all(text) && looksRandom(text)
	if isNumbered := len(words) == 1 && lastWords[ifOpaque][last] && digit.has(text[len(text)-1]); s.kinds&Token == 0 || isChance || isNumbered {
		return name
	}
	if name.secrecy = secrecyOf(words); name.secrecy == public && !descriptions[last] {
		if name.secrecy = secrecyOfCompound(words); name.secrecy > public {
			name.traits |= isCompound
		}
	}
	return name
}

// needsNoScan reports whether a name is too short and plain to hold anything sensitive.
func needsNoScan(name string) bool {
	return len(name) <= maxCleanName && (letter|joiner|dot).all(strings.TrimPrefix(name, "@")) && upper.count(name) <= 3 ||
		len(name) < minCardDigits && (alnum|joiner).all(name) && !strings.Contains(name, "-")
}

func secrecyOf(words []string) secrecy {
	for n := len(words); n > 0; n-- {
		if level := secrecyOfEnd(words[:n]); level != public {
			return level
		}
		if !qualifiers[words[n-1]] {
			break
		}
	}
	return public
}

// secrecyOfCompound looks for a word that comes earlier, as in TOKEN_GITHUB.
func secrecyOfCompound(words []string) secrecy {
	least := public
	for n := len(words) - 1; n > 0; n-- {
		if level := secrecyOfEnd(words[:n]); level >= credential {
			return ifOpaque
		} else if level == ifOpaque && words[n-1] != "key" {
			least = ifRandom
		}
	}
	return least
}

func lastTwo(words []string) (last, previous string) {
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	return words[len(words)-1], previous
}

func secrecyOfEnd(words []string) secrecy {
	joined := strings.Join(words, "")
	last, previous := lastTwo(words)
	switch {
	case last == "token" && pageWords[previous], last == "key" && plainKeys[previous], lookalikes[last], lookalikes[strings.TrimSuffix(last, "s")], joined == "publickeytoken":
		return public
	case last == "tokens", last == "authorizations": // more often a count, or a list of what is allowed
		return ifOpaque
	case last == "key" && previous != "" && secrecyOfEnd(words[:len(words)-1]) < ifOpaque && !hasEnding(joined, credential):
		return ifOpaque
	}
	for level := password; level > public; level-- {
		if lastWords[level][last] || lastWords[level][joined] || hasEnding(joined, level) || level != ifOpaque && hasEnding(strings.TrimSuffix(joined, "s"), level) {
			return level
		}
	}
	if strings.HasSuffix(last, "pass") || strings.HasSuffix(last, "pw") || strings.Contains(last, "sessionid") {
		return ifOpaque
	}
	return public
}

func hasEnding(joined string, level secrecy) bool {
	for _, ending := range endings[level] {
		if n := len(joined) - len(ending); n >= 0 && joined[n] == ending[0] && joined[n:] == ending {
			return true
		}
	}
	return false
}

// splitWords returns the words of a name in lower case, without its numbers.
func splitWords(name string) (words []string) {
	const wordChar = letter | nonASCII
	for i := 0; i < len(name); i++ {
		if !wordChar.has(name[i]) {
			continue
		}
		start := i
		for i++; i < len(name) && wordChar.has(name[i]); i++ {
			if upper.has(name[i]) && (lower.has(name[i-1]) || i > start+1 && i+2 < len(name) && lower.has(name[i+1]) && lower.has(name[i+2])) {
				break
			}
		}
		words = append(words, strings.ToLower(name[start:i]))
		i--
	}
	return words
}
