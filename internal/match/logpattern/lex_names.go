package logpattern

import "strings"

// mayContinueName holds the bytes that can follow the first word of a name that is not in quotes.
var mayContinueName = func() (table [256]bool) {
	for _, c := range ":.-@0123456789" {
		table[c] = true
	}
	return table
}()

// nameEnd returns the end of the path, URL, user agent, or dotted or hyphenated name that starts
// with the lexeme text[i:end], or else i. Such a name may vary as one word does, whatever its form.
func nameEnd(text string, i, end int, k kind) int {
	before, after := at(text, i-1), at(text, end)
	switch {
	case k == kindWord && before == '"' && strings.HasPrefix(text[end:], "://"):
		return i + max(strings.IndexAny(text[i:], `" `), 0)
	case k == kindWord && before == '"' && isAgent(text, i):
		return i + max(strings.IndexByte(text[i:], '"'), 0)
	case text[i] == '/' && before == ' ' && requestTargetEnd(text, i) > i+1:
		return requestTargetEnd(text, i)
	case text[i] == '/' && (i == 0 || before == ' ' || before == '"' || before == '=') && byteClasses[after] < byteSpace,
		k == kindWord && strings.HasPrefix(text[skipDigits(text, end):], "://"):
		return pathEnd(text, end)
	case k == kindWord && (after == '.' || after == '-' || after == '@' || isDigit(after)):
		dots, isHyphenated := 0, false
		for end, _ = run(text, end); ; {
			c := at(text, end)
			if c != '.' && c != '-' && c != '@' || byteClasses[at(text, end+1)] >= byteSpace {
				break
			}
			if c != '-' {
				dots++
			} else if !isDigit(text[end+1]) { // unlike in worker-7
				isHyphenated = true
			}
			end, _ = run(text, end+1)
		}
		if dots >= 2 || isHyphenated {
			return end
		}
	}
	return i
}

// isAgent reports whether the quoted text at i is a user agent: it holds a product's version,
// and follows a quoted referrer or its own name.
func isAgent(text string, i int) bool {
	if before := text[:i]; !strings.HasSuffix(before, `" "`) && !strings.HasSuffix(strings.TrimRight(before, `"=: `), "gent") {
		return false
	}
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '/' && isDigit(at(text, i+1)) {
			return !strings.HasSuffix(text[:i], "HTTP")
		}
	}
	return false
}

// requestTargetEnd returns the end of the path at i in an HTTP request line, or else i.
func requestTargetEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], ' '); n > 0 && strings.HasPrefix(text[i+n:], " HTTP/") {
		return i + n
	}
	return i
}

// pathEnd stops at any mark that could part the path from a next column.
func pathEnd(text string, i int) int {
	for inQuery := false; i < len(text); i++ {
		switch c := text[i]; c {
		case '/', '.', '-', '_', '%', '~', '+', '@':
		case '?':
			inQuery = true
		case '=', '&':
			if !inQuery {
				return i
			}
		case ':': // of a scheme or a port
			if at(text, skipDigits(text, i+1)) != '/' {
				return i
			}
		default:
			if byteClasses[c] >= byteSpace {
				return i
			}
		}
	}
	return i
}
