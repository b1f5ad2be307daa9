package detect

import "strings"

// maxJudged is how much of a value a rule reads before it decides. Only a secret is read to its end.
const maxJudged = 160

// value is a word, or the inside of a pair of quotes.
type value struct {
	start, end int
	// next is where reading goes on.
	next   int
	quoted bool
	// at and syntax are what read it, and cut is set if it was not read to its end.
	at     int
	syntax syntax
	cut    bool
}

// syntax says what ends a value without quotes, besides white space.
type syntax struct {
	// depth is that of the separator before the value.
	depth depth
	stops string
}

func (s *Scanner) textOf(v value) string { return s.text[v.start:v.end] }

// valueAt reads no more of a value than is needed to judge it.
func (s *Scanner) valueAt(i int, in syntax) value { return s.readValue(i, i+maxJudged, in) }

// take records a value as secret, and returns all of it.
func (s *Scanner) take(v value) value {
	if v.cut {
		v = s.readValue(v.at, len(s.text), v.syntax)
	}
	if !isPlaceholder(s.textOf(v)) {
		s.add(Token, v.start, v.end)
	}
	return v
}

func (s *Scanner) readValue(i, most int, in syntax) value {
	i = min(i, len(s.text))
	v, limit := value{start: i, at: i, syntax: in}, s.limit(i)
	if letter.has(s.at(i)) && oneOf(s.at(i), "burfNEL") && quote.has(s.at(i+1)) && alnum.has(s.at(i+2)) && i+1 < limit {
		i++ // the prefix of a string literal
	}
	if strings.HasPrefix(s.text[i:limit], `"""`) && alnum.has(s.at(i+3)) || strings.HasPrefix(s.text[i:limit], `<<"`) {
		i += 2
	}
	most = min(most, limit)
	if v.quoted = i < limit && quote.has(s.text[i]); v.quoted {
		v.start, v.end = i+1, s.closingQuote(i, most)
		for v.end+2 < most && v.end > v.start && s.text[v.end+1] == s.text[i] && alnum.has(s.text[v.end+2]) { // SQL doubles a quote
			v.end = s.closingQuote(v.end+1, most)
		}
		v.next, v.cut = min(v.end+1, limit), v.end == most && most < limit
		return v
	}
	end := i
	for text := s.text[:most]; end < len(text) && (alnum.has(text[end]) || !s.endsWord(end, in)); {
		end++
	}
	v.end = end
	v.next, v.cut = v.end, v.end == most && most < limit
	v.end = v.start + len(trimClosers(s.textOf(v)))
	return v
}

func (s *Scanner) endsWord(i int, in syntax) bool {
	b, d := s.text[i], s.escapes.depth(i)
	switch {
	case alnum.has(b) || d >= percentDepth && d > in.depth:
		return false
	case space.has(b) || oneOf(b, in.stops):
		return true
	case quote.has(b): // one that closes the text around the value
		return i+1 == len(s.text) || oneOf(s.text[i+1], " \t\r\n,;:)]}>/") || quote.has(s.text[i+1])
	case b == '<':
		return s.at(i+1) == '/'
	case b == '&' || b == ';' || b == ',':
		return s.startsPair(i + 1)
	}
	return false
}

// startsPair reports whether text such as name=value is at i.
func (s *Scanner) startsPair(i int) bool {
	end := i
	for end < i+maxName && (letter | joiner | dot).has(s.at(end)) {
		end++
	}
	return end >= i+2 && letter.has(s.at(i)) && s.at(end) == '=' && s.at(end+1) != '=' && (end < i+16 || !space.has(s.at(end+1)) && end+1 < len(s.text))
}

// trimClosers removes the punctuation that ends a list or a bracket around a word.
func trimClosers(word string) string {
	for range 4 {
		if word == "" || alnum.has(word[len(word)-1]) {
			break
		}
		last := word[len(word)-1]
		bracket := strings.IndexByte(")]}>", last)
		if last != ',' && last != ';' && (bracket < 0 || strings.IndexByte(word, "([{<"[bracket]) >= 0) {
			break
		}
		word = word[:len(word)-1]
	}
	return word
}

// nextWord reads the word after v on the same line. It also steps between the strings of a list.
func (s *Scanner) nextWord(v value) (_ value, found bool) {
	i := v.next
	if quote.has(s.at(i)) && !v.quoted && !blank.has(s.at(i-1)) {
		i++
	}
	if s.at(i) == ',' {
		i++
	}
	i = s.skipBlanks(i)
	if s.at(i) == '\\' && lineBreak.has(s.at(i+1)) { // a shell's line goes on
		i = s.skip(i+1, space)
	}
	if i >= len(s.text) || lineBreak.has(s.text[i]) {
		return value{start: v.next, end: v.next, next: v.next}, false
	}
	next := s.valueAt(i, syntax{depth: s.escapes.depth(max(i-1, 0))})
	if next.next == i {
		next.next++
	}
	// In JSON, a key begins something else.
	return next, !next.quoted || s.at(next.next) != ':' || !oneOf(s.at(s.skipBack(i, i-8, space)-1), ",{")
}

// skipBlanks is bounded, since many rules may look across the same gap.
func (s *Scanner) skipBlanks(i int) int {
	for most := i + maxJudged; i < most && blank.has(s.at(i)); {
		i++
	}
	return i
}
