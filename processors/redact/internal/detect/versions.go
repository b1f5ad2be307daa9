package detect

import (
	"slices"
	"strings"
)

var (
	versionSuffixes = setOf("ubuntu dfsg build jar war dll exe so zip tar tgz gem rpm deb nupkg whl final release snapshot ga rc beta alpha py cp")
	// architectures follow a package's name, and come before its version.
	architectures = setOf("all amd64 arm64 armhf armel i386 ppc64el s390x riscv64")
)

// isPackageVersion reports whether a word starts as 4.2-3ubuntu5 or 1:4.2 does.
func isPackageVersion(word string) bool {
	if word = strings.TrimLeft(word, "^~=v"); len(word) < len("1.2") || !digit.has(word[0]) {
		return false
	}
	if word[1] == ':' {
		word = word[2:]
	}
	major, rest, _ := strings.Cut(word, ".")
	after := strings.TrimLeft(rest, "0123456789")
	return len(major) <= 2 && digit.all(major) && len(after) < len(rest) && (after == "" || oneOf(after[0], ".-+~")) && upper.count(rest) == 0
}

// shortPorts may follow an address and a dot, as tcpdump prints them. Other small numbers continue a version.
var shortPorts = setOf("21 22 23 25 53 67 68 80 88")

// readsAsVersion tells four numbers that are a version from an address, by what stands around them.
func (s *Scanner) readsAsVersion(start, end int) bool {
	numbers := s.text[start:end]
	// Few addresses start with one digit, and most versions do.
	isLow := numbers[1] == '.'
	switch previous := s.at(start - 1); {
	case numbers[0] == '0' && isLow: // no host has such an address
		return true
	case s.at(end) == ':' && digit.has(s.at(end+1)):
		return false
	case toLower(previous) == 'v' && !letter.has(s.at(start-2)), previous == '=' && oneOf(s.at(start-2), "=<>~") && alnum.has(s.at(start-3)):
		return true
	case previous == '~', oneOf(previous, "-_") && alnum.has(s.at(start-2)) && (len(numbers) <= len("1.2.3.45") || isLow && s.at(end) == '-' && letter.has(s.at(end+1))) && !digit.has(s.at(start-2)):
		return true // a package's name comes before it
	case s.hasVersionSuffix(end), s.followsProduct(start, end):
		return true
	case previous == '/' && s.at(end) == '/' && strings.Contains(s.text[end:min(end+maxName, len(s.text))], "-"+numbers): // a path in Maven
		return true
	case isLow && (s.hasRevision(end) || letter.has(previous) && digit.has(s.at(s.skipBack(start, start-16, letter)-1))):
		return true
	case isLow && strings.HasSuffix(numbers, ".0") && s.at(end) != '/', isLow && previous == '-' && strings.Contains(numbers, ".0."), hasPaddedPair(numbers):
		return true
	case previous == '@': // a module in a stack trace
		module := s.text[s.skipBack(start-1, start-32, nameChar):start]
		return strings.HasPrefix(module, "java.") || strings.HasPrefix(module, "jdk.")
	case previous == '/':
		// A product, as in a user agent. Java prints host/address, but hosts are in lower case.
		product := s.skipBack(start-1, start-32, nameChar)
		return upper.has(s.at(product)) && s.at(product-1) != '/' && !strings.HasPrefix(numbers, "10.") && !strings.HasPrefix(numbers, "127.0.0.1") &&
			(strings.Contains(numbers, ".0.0.") || strings.HasSuffix(numbers, ".0") && s.at(end) != '/' || isLow && lower.count(s.text[product:start]) > 0 ||
				strings.Contains(s.before(start, 256), "Mozilla/"))
	}
	return s.followsPackage(start, isLow) || s.nameBefore(start).is(isVersion) || s.nameBefore(s.skipBack(start, start-32, blank)).is(isVersion)
}

// networkCues are parts of the words that stand near an address.
var networkCues = strings.Fields(`ip addr host client peer remote src dst source dest gateway gw dns ns resolv proxy connect ping port route
	user login auth ban block deny denied allow reject accept found request forward listen bind tcp udp icmp http ssh relay node via from`)

// followsProduct reports whether small numbers follow a word, with nothing near that speaks of a network.
// One address in a thousand has such numbers, and nearly every version does.
func (s *Scanner) followsProduct(start, end int) bool {
	var n [4]int
	for i, part := start, 0; i < end && part < len(n); i++ {
		if s.text[i] == '.' {
			part++
		} else {
			n[part] = n[part]*10 + int(s.text[i]-'0')
		}
	}
	isWellKnown := n[0] == n[1] && (n[2] == n[3] || n[1] == n[2]) || n[1] == n[0]+1 && n[2] == n[1]+1 || n[0] == n[3] && n[1] == n[2] // 8.8.4.4, 1.2.3.4, 1.0.0.1
	if isSmall := n[0] < 10 && n[1] < 32 && n[2] < 100 || n[0] > 10 && n[0] < 32 && n[1] < 10 && n[2] < 10; !isSmall || isWellKnown {
		return false
	}
	wordEnd := start
	for wordEnd > start-2 && oneOf(s.at(wordEnd-1), " /(-_:") {
		wordEnd--
	}
	word := s.text[s.skipBack(wordEnd, wordEnd-maxName, alnum):wordEnd]
	if wordEnd == start || s.text[wordEnd:start] == ": " || letter.count(word) < 2 || len(word) < 3 || ordinaryWords.has(word) && word != "over" && !strings.Contains(s.text[end:min(end+24, len(s.text))], "version") {
		return false
	}
	around := splitWords(s.before(start, 40) + " " + s.text[end:min(end+16, len(s.text))])
	return !slices.ContainsFunc(around, func(word string) bool {
		return slices.ContainsFunc(networkCues, func(cue string) bool { return strings.HasPrefix(word, cue) })
	})
}

// hasVersionSuffix reports whether the like of .jar, -beta, ubuntu1 or _amd64 is at i.
func (s *Scanner) hasVersionSuffix(i int) bool {
	if s.at(i) == '_' {
		return architectures[s.text[i+1:s.skip(i+1, alnum)]]
	}
	if oneOf(s.at(i), ".-") {
		i++
	}
	return letter.has(s.at(i)) && versionSuffixes.has(s.text[i:s.skip(i, letter)])
}

// packageActions follow the time in each line of dpkg's log.
var packageActions = setOf("install upgrade configure trigproc remove purge")

// isInPackageLog reports whether the text is such a line, with a package and its versions after the action.
func (s *Scanner) isInPackageLog() bool {
	const action = len("2006-01-02 15:04:05 ")
	return len(s.text) > action && len(s.text) < maxJudged && s.text[4] == '-' && packageActions[s.text[action:s.skip(action, lower)]] && strings.Count(s.text, " ") == 5
}

// hasPaddedPair reports whether a number is written as 06. An address is padded to three digits, if at all.
func hasPaddedPair(numbers string) bool {
	for i := 1; i+1 < len(numbers); i++ {
		if numbers[i] == '0' && numbers[i-1] == '.' && numbers[i+1] != '.' && (i+2 == len(numbers) || numbers[i+2] == '.') {
			return true
		}
	}
	return false
}

// hasRevision reports whether the like of -2, .4, +dfsg or ~rc1 is at i, and not a port or the end of a range.
func (s *Scanner) hasRevision(i int) bool {
	switch s.at(i) {
	case '-', '.':
		number := s.text[i+1 : s.skip(i+1, digit)]
		return number != "" && len(number) <= 3 && s.octetsEnd(i+1, '.') == 0 && (s.text[i] == '-' && len(number) <= 2 || s.text[i] == '.' && !shortPorts[number] && (len(number) <= 2 || s.at(i+4) != ':' && !strings.Contains(s.text, " > ")))
	case '+': // or else a space in a URL
		return s.at(s.skip(i+1, alnum)) == '-' || oneOf(s.at(i+1), "bdn") && s.at(s.skip(i+1, alnum)) != '+'
	case ')': // as dpkg prints it
		return strings.HasPrefix(s.text[i:], ") ...") || s.at(i+1) == ' ' && strings.HasPrefix(s.from(s.skip(i+2, lower)), " (") && strings.HasSuffix(s.text, ") ...")
	}
	return s.at(i) == '~'
}

// followsPackage reports whether i comes after the like of "(>= ", "socat:amd64 " or the epoch in " 1:".
func (s *Scanner) followsPackage(i int, isLow bool) bool {
	if isLow && (s.isInPackageLog() || s.at(i-1) == ':' && digit.has(s.at(i-2)) && oneOf(s.at(i-3), " (_-")) {
		return true
	}
	if list := s.before(i, maxName); strings.HasSuffix(list, ", ") && s.at(s.skip(i, digit|dot)) == ')' { // the second of two, in apt's history
		i -= len(list) - strings.LastIndexByte(list, '(') - 1
	}
	end := s.skipBack(i, i-1, blank)
	if s.at(i-1) == '(' {
		end = s.skipBack(i-1, i-2, blank)
	}
	start := end
	for start > end-2 && oneOf(s.at(start-1), "<=>~") {
		start--
	}
	if start < end {
		return s.at(start-1) == '(' || strings.HasSuffix(s.text[:end], "<none>")
	}
	start = s.skipBack(end, end-8, alnum)
	return architectures[s.text[start:end]] && (s.at(start-1) == ':' || s.text[start:end] != "all")
}
