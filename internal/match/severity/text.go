package severity

import (
	"strconv"
	"strings"
)

// reading is what free text says about its level.
type reading struct {
	// stated is written as a logger writes it: WARN, [warn], level=warn, <12>.
	stated Level
	// hinted is a word in prose or a stack trace. It counts if nothing is stated.
	hinted Level
	// regardless counts even beside a stated level: a 5xx status.
	regardless Level
}

// headerWords is how many plain words, such as a host and a program, may stand
// between the date and a problem's level that is not in capitals or brackets.
const headerWords = 2

// A word is all ASCII, or has none. So a no-break space or a full-width colon ends a level's
// name, and so does Chinese text that follows it with no space.
const (
	betweenWords = iota
	asciiWord
	otherWord
)

var wordOf = func() (table [256]uint8) {
	for c := range table {
		if c >= 0x80 {
			table[c] = otherWord
		} else if isDigit(byte(c)) || isUpper(byte(c)&^0x20) || strings.IndexByte("_-.@$", byte(c)) >= 0 {
			table[c] = asciiWord
		}
	}
	return table
}()

// read takes the worst of the lines, as a wrong multi-line rule may have joined
// a problem to a routine line.
func (r *reading) read(text string) {
	for first := true; text != ""; first = false {
		var line string
		if end := strings.IndexByte(text, '\n'); end >= 0 {
			line, text = text[:end], text[end+1:]
		} else {
			line, text = text, ""
		}
		line = withoutRuntimePrefix(line)
		indented := line != "" && (line[0] == ' ' || line[0] == '\t')
		if isStackTrace(line, indented) {
			r.hinted = max(r.hinted, Error)
		} else if first || !indented {
			r.readLine(line)
			if r.stated == Unknown && hasFrame(line) {
				r.hinted = max(r.hinted, Error)
			}
		}
	}
}

// withoutRuntimePrefix removes what a container runtime puts first: 2024-03-05T14:07:09.1Z stdout F.
func withoutRuntimePrefix(line string) string {
	if len(line) < 30 || line[10] != 'T' {
		return line
	}
	_, rest, _ := strings.Cut(line, " ")
	if len(rest) > len("stdout F ") && (rest[:7] == "stdout " || rest[:7] == "stderr ") && rest[8] == ' ' {
		return rest[len("stdout F "):]
	}
	return line
}

func isStackTrace(line string, indented bool) bool {
	if indented {
		line = strings.TrimLeft(line, " \t")
		return strings.HasPrefix(line, "at ") || strings.HasPrefix(line, `File "`) || strings.HasPrefix(line, "... ")
	}
	return strings.HasPrefix(line, "Caused by: ") || strings.HasPrefix(line, "Traceback (") || strings.HasPrefix(line, "goroutine ")
}

// hasFrame finds a line of a stack trace behind the prefix that syslog or a
// container runtime gives every line. rsyslog writes a tab as #011.
func hasFrame(line string) bool {
	// A search is fastest for a text whose first byte is rare.
	return strings.Contains(line, "\tat ") || strings.Contains(line, "#011at ") ||
		strings.Contains(line, "  ") && (strings.Contains(line, "  at ") || strings.Contains(line, `  File "`)) ||
		strings.Contains(line, "Traceback (") || strings.Contains(line, "Caused by: ")
}

func (r *reading) readLine(line string) {
	r.stated = max(r.stated, ofPrefix(line))
	// A second level soon after the first may still raise it: the first may be the
	// name of a thread, or that of a logger that wraps another's line.
	numbersEnd, dated := skipNumbers(line)
	plain, plainAtLevel := 0, -1
	for start, end := nextWord(line, numbersEnd); start < len(line); start, end = nextWord(line, end) {
		word, rest := line[start:end], line[end:]
		if rest != "" && (rest[0] == '=' || rest[0] == '"' || rest[0] == '\\') {
			r.readPair(word, rest)
		}
		if plainAtLevel >= 0 && plain >= plainAtLevel+headerWords {
			end = beforeNextPair(line, end)
			continue
		}
		// Most words of a header are numbers, which name no level.
		if isDigit(word[0]) && isDigit(word[len(word)-1]) && (len(word) < len("1-WRN-1") || !strings.ContainsFunc(word, isLevelCapital)) {
			dated = dated || plain == 0
			continue
		}
		if word == "HTTP" {
			r.regardless = max(r.regardless, ofAccessLog(rest))
		}
		level, marked := ofMarker(line, start, end, plain)
		inHeader := plainAtLevel < 0 && plain <= headerWords
		switch {
		case level != Unknown && (marked || inHeader && dated && (level.IsProblem() || plain == 0)):
			r.stated, plainAtLevel = max(r.stated, level), plain
		case level.IsProblem():
			r.hinted = max(r.hinted, level)
		case strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Error"):
			r.hinted = max(r.hinted, Error)
		case r.stated == Unknown && ofHyphenated(word).IsProblem():
			r.hinted = max(r.hinted, ofHyphenated(word))
		case isDigit(word[0]):
			dated = dated || plain == 0
		case len(word) > 3:
			plain++
		}
	}
}

// skipNumbers passes the date that starts most lines, in one loop. It stops after a space.
func skipNumbers(line string) (end int, found bool) {
	digits := false
	for i := range len(line) {
		switch c := line[i]; {
		case c == ' ':
			end, found = i+1, digits
		case isDigit(c):
			digits = true
		case c != '[' && c != ']' && (c < ',' || c > ':' || i == 0 || !isDigit(line[i-1])):
			return end, found
		}
	}
	return end, found
}

// beforeNextPair skips to the next word after i that may be a key.
func beforeNextPair(line string, i int) int {
	for end := indexOfPairMark(line, i+1); end < len(line); end = indexOfPairMark(line, end+1) {
		if wordOf[line[end-1]] == asciiWord {
			for end > i && wordOf[line[end-1]] == asciiWord {
				end--
			}
			// The word may start with the end of a colour, which nextWord must see whole.
			if end > i && (line[end-1] == '[' || line[end-1] == ';') {
				return i
			}
			return end
		}
	}
	return len(line)
}

// indexOfPairMark finds a byte that may follow a key. It looks a little way at a time, as one of them may be far off.
func indexOfPairMark(line string, i int) int {
	const reach = 256
	for ; i < len(line); i += reach {
		part, found := line[i:min(i+reach, len(line))], false
		for _, c := range [...]byte{'=', '"', '\\'} {
			if n := strings.IndexByte(part, c); n >= 0 {
				part, found = part[:n], true
			}
		}
		if found {
			return i + len(part)
		}
	}
	return len(line)
}

func nextWord(line string, i int) (start, end int) {
	for i < len(line) && wordOf[line[i]] == betweenWords {
		if line[i] == 0x1b { // a colour, which ends in m
			i += max(strings.IndexByte(line[i:min(i+16, len(line))], 'm'), 0)
		}
		i++
	}
	for end = i; end < len(line) && wordOf[line[end]] == wordOf[line[i]]; end++ {
	}
	return i, end
}

// readPair reads logfmt's level=warn, and JSON's "level":"warn" that is still text.
func (r *reading) readPair(name, rest string) {
	k := keyOf(name)
	if k == otherKey {
		return
	}
	start, end := nextWord(rest, 0)
	if start > len(`\" : \"`) || !strings.ContainsAny(rest[:start], "=:") {
		return
	}
	if k == errorKey {
		if value := strings.TrimLeft(rest[:start], `\": =`); value == "" && !strings.Contains(rest[:start], `""`) && namesError(rest[start:end]) {
			r.hinted = max(r.hinted, Error)
		}
	} else if level := ofValue(k, rest[start:end]); k == statusKey {
		r.regardless = max(r.regardless, level)
	} else {
		r.stated = max(r.stated, level)
	}
}

// ofMarker returns the level that a word names, and whether it is set off as a
// logger would: in capitals, in brackets, or as a letter in the header.
func ofMarker(line string, start, end, plain int) (level Level, marked bool) {
	word := line[start:end]
	before, after := byte(' '), byte(' ')
	if start > 0 {
		before = line[start-1]
	}
	if end < len(line) {
		after = line[end]
	}
	switch {
	// A path is no level, but log4j's [main/WARN] is.
	case after == '=' || before == '/' && (after != ']' || len(word) == 1 || !isCapitals(word)):
		return Unknown, false
	case len(word) == 1: // Android's "W Tag:" and "W/Tag", Telegraf's "W!"
		if plain > 0 || start == 0 && after == ' ' || strings.IndexByte(" /!]", after) < 0 || strings.HasPrefix(line[start:], "I/O ") {
			return Unknown, false
		}
		return ofLetter(word[0]), true
	case isGlogHeader(line[start:]):
		return ofLetter(word[0]), true
	case before == '%' && after == ':':
		level = ofCisco(word)
		return level, level != Unknown
	case word == "LOG" && after == ':': // PostgreSQL
		return Info, true
	case word == "fail" && after == ':' && plain == 0: // .NET
		return Error, true
	}
	// Syslog daemons write facility.level, and Monolog channel.LEVEL:.
	if plain <= headerWords {
		if facility, name, ok := strings.Cut(word, "."); ok && (isFacility(facility) || after == ':' && isCapitals(name)) {
			return OfWord(name), true
		}
	}
	level = OfWord(strings.TrimRight(word, "."))
	bracketed := after == ']' || after == '>' || after == '|' || after == '\t' || start == 0 && after == ':'
	return level, level != Unknown && (isCapitals(word) || bracketed)
}

// isLevelCapital is true of letters of which every problem's level has one.
func isLevelCapital(r rune) bool { return r == 'R' || r == 'F' || r == 'P' }

func afterDigits(text string) string {
	for text != "" && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

func isCapitals(word string) bool { return len(word) > 1 && isUpper(word[0]) && isUpper(word[1]) }

// isGlogHeader finds "E0305 14:07:" wherever it stands.
func isGlogHeader(text string) bool {
	return len(text) > 12 && text[5] == ' ' && text[8] == ':' && text[11] == ':' &&
		ofLetter(text[0]) != Unknown && afterDigits(text[1:5]) == ""
}

// ofCisco reads the syslog severity in ASA-2-106001 or LINK-3-UPDOWN.
func ofCisco(word string) Level {
	if _, rest, _ := strings.Cut(word, "-"); len(rest) > 2 && isDigit(rest[0]) && rest[1] == '-' {
		return ofNumber(levelKey, int(rest[0]-'0'))
	}
	return Unknown
}

// ofHyphenated finds the level in a header whose parts only hyphens divide: app-WARN-slow.
func ofHyphenated(word string) (level Level) {
	if strings.IndexByte(word, '-') < 0 {
		return Unknown
	}
	for part := range strings.SplitSeq(word, "-") {
		if isCapitals(part) {
			level = max(level, OfWord(part))
		}
	}
	return level
}

func isFacility(name string) bool {
	switch name {
	case "kern", "user", "mail", "daemon", "auth", "authpriv", "syslog", "cron":
		return true
	default:
		return strings.HasPrefix(name, "local")
	}
}

// ofPrefix reads the forms that mean a level only at the start of a line.
func ofPrefix(line string) Level {
	if rest := afterDigits(line); strings.HasPrefix(rest, " <") { // syslog's octet count
		line = rest[1:]
	}
	if len(line) < 6 {
		return Unknown
	}
	if end := strings.IndexByte(line[:5], '>'); line[0] == '<' && end > 1 { // syslog's <PRI>
		if priority, err := strconv.ParseUint(line[1:end], 10, 8); err == nil {
			return ofNumber(levelKey, int(priority%8))
		}
	}
	if isDigit(line[1]) && isDigit(line[2]) && isDigit(line[3]) && isDigit(line[4]) { // glog's W0305
		if level := ofLetter(line[0]); level != Unknown {
			return level
		}
	}
	if role := afterDigits(line); len(role) > 30 && role[0] == ':' && role[2] == ' ' && role[28] == '#' {
		return Warn // Redis: 1:M 05 Mar 2024 14:07:09.123 #
	}
	return Unknown
}

// ofAccessLog reads the status after the HTTP in `"GET / HTTP/1.1" 503`.
func ofAccessLog(rest string) Level {
	_, after, _ := strings.Cut(rest[:min(len(rest), len(`/1.1\" 503`))], `" `)
	return ofValue(statusKey, after[:min(len(after), 3)])
}
