package detect

import "strings"

// bracketed takes a list, a tuple or an object. It returns false if there is none at i.
func (s *Scanner) bracketed(name Name, i int) bool {
	kind := strings.IndexByte("[{(", s.at(i))
	if kind < 0 {
		return false
	}
	first := s.skip(i+1, space)
	if strings.HasPrefix(s.text[i:], "{{ ") { // a template
		return true
	}
	if n, _ := s.nodeAt(i); n.kind != jsonDocument && !quote.has(s.at(first)) {
		// Go prints a header as [a b], and ODBC quotes a password as {a b}.
		const longestList = 4 * maxJudged
		rest := s.text[i:min(i+longestList, s.limit(i))]
		n := strings.IndexByte(rest, "]})"[kind])
		if n < 0 || s.at(i+n+1) != 0 && !oneOf(s.at(i+n+1), " \t\r\n,;]})\"'") {
			return false
		}
		item, _, _ := strings.Cut(rest[1:n], ",")
		if (name.Hides(item) || name.IsSecret() && name.Hides(rest[1:n])) && (n > 4 || !digit.all(rest[1:n]) || !nameChar.has(s.at(i-1))) && !isPlaceholder(rest[:n+1]) && (blank.count(rest[:n]) < 4 || !isSentence(rest[1:n])) && (kind != 2 || !(lower | blank).all(rest[1:n]) || nameChar.has(s.at(i-1))) {
			s.add(Token, i+1, i+n)
		}
		return true
	}
	if !name.IsSecret() || name.is(isPass) && kind == 1 {
		if kind != 1 && s.at(first) != '{' {
			s.arguments(name, i)
		}
		return true
	}
	if i < s.read.nested {
		return true
	}
	end, limit := i, s.limit(i)
	for open := 0; end < limit; end++ {
		switch b := s.text[end]; {
		case quote.has(b):
			end = min(s.closingQuote(end, limit), limit-1)
		case oneOf(b, "[{("):
			open++
		case oneOf(b, "]})"):
			open--
		}
		if open == 0 {
			break
		}
	}
	s.takeScalars(name, i+1, end)
	s.read.nested = end
	return true
}

// takeScalars takes the values in a printed list or object, and leaves its keys, its punctuation and what only describes it.
func (s *Scanner) takeScalars(name Name, i, end int) {
	for i < end {
		first, last := i, s.looseWordEnd(i, end)
		if i = max(last, i+1); quote.has(s.text[first]) {
			first, last = first+1, s.closingQuote(first, end)
			i = last + 1
		} else if quote.has(s.at(last)) || s.at(last) == '(' {
			continue // a type, or the prefix of a string
		}
		if next := s.from(s.skipBlanks(i)); first == last || name.isIssued() && isCall(s.text[first:last]) || strings.HasPrefix(next, ":") || strings.HasPrefix(next, "=>") {
			continue
		}
		if key := s.nameBefore(first); !key.is(isDescription) || !strings.ContainsAny(s.before(first, 3), ":=") || key.Within(name).Hides(s.text[first:last]) {
			s.add(Token, first, last)
		}
	}
}

// indented takes a value that is on the lines below its name, as YAML allows.
func (s *Scanner) indented(nameStart, i int) bool {
	isBlock := oneOf(s.at(i), "|>")
	if isBlock {
		i = s.skip(i+1, joiner)
	}
	if !oneOf(s.at(i), "\r\n") {
		return false
	}
	indent, limit := nameStart-s.skipBack(nameStart, nameStart-maxJudged, blank), s.limit(i)
	start, end := 0, 0
	for i < limit {
		line := s.skip(i, lineBreak)
		text := s.skip(line, blank)
		if text >= limit || text-line <= indent {
			break
		}
		if !isBlock {
			if v := s.valueAt(text, syntax{}); looksOpaque(s.textOf(v)) && !strings.HasSuffix(s.textOf(v), ":") {
				s.take(v)
			}
			break
		}
		if start == 0 {
			start = text
		}
		for i = text; i < limit && !lineBreak.has(s.text[i]); {
			i++
		}
		end = i
	}
	s.add(Token, start, end)
	return true
}

// element takes the content of an XML element, if the name is its tag or in its attributes.
func (s *Scanner) element(name Name, start, end int) bool {
	opener := start - 1
	if s.at(opener) == ':' {
		opener = s.skipBack(opener, opener-maxName, nameChar) - 1
	}
	if isAttribute := quote.has(s.at(end)) && s.at(end+1) == '>' && s.at(start-2) == '='; s.at(opener) != '<' && !isAttribute {
		return false
	}
	tag := s.text[end:min(end+maxJudged+maxName, len(s.text))]
	n := strings.IndexAny(tag, "<>")
	if n < 0 || tag[n] == '<' || n > 0 && tag[n-1] == '/' {
		return false
	}
	content := s.skip(end+n+1, space)
	if strings.HasPrefix(s.from(content), "<string>") {
		content += len("<string>")
	}
	rest, closer := s.text[content:max(content, s.limit(end))], "<"
	if strings.HasPrefix(rest, "<![CDATA[") {
		content, rest, closer = content+len("<![CDATA["), rest[len("<![CDATA["):], "]]>"
	}
	inner, after, closed := strings.Cut(rest, closer)
	if !closed && closer == "<" {
		inner, _, _ = strings.Cut(inner, " ")
	}
	if inner = strings.TrimRight(inner, " \t\r\n"); (closer != "<" || strings.HasPrefix(after, "/") || !closed && content == end+1 && looksOpaque(inner)) && name.Hides(inner) {
		s.add(Token, content, content+len(inner))
	}
	return true
}

// labelled takes the value in name="password" value="a", and in the like of JSON, YAML and XML.
func (s *Scanner) labelled(name Name, i int) bool {
	rest := s.from(i)
	if rest = rest[:min(len(rest), maxName)]; strings.HasPrefix(rest, "</") {
		_, after, _ := strings.Cut(rest, ">")
		i, rest = i+len(rest)-len(after), after
	}
	if n := strings.Index(rest, " value="); n > 0 && quote.has(s.at(i-1)) && !strings.ContainsAny(rest[:n], "<>") && strings.Contains(s.before(i, maxName), "<") {
		i, rest = i+n, rest[n:] // past an element's other attributes
	}
	start := i + len(rest) - len(strings.TrimLeft(rest, " \t\r\n,\"'<-"))
	end := s.skip(start, letter)
	if key := s.text[min(start, end):end]; start == i || !hasSuffixFold(key, "value") && key != "val" && (key != "string" || s.at(start-1) != '<') {
		return false
	}
	if s.at(start-1) == '<' {
		return s.element(name, start, end)
	}
	separator := s.skipBlanks(s.skip(end, quote))
	n := separatorAt(s.from(separator))
	if n > 0 {
		s.assigned(name, start, separator, separator+n)
	}
	return n > 0
}
