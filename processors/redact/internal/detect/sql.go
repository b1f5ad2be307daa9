package detect

import "strings"

// identifiedBy reads IDENTIFIED BY a, and IDENTIFIED WITH plugin AS 'a' REPLACE 'b'.
func (s *Scanner) identifiedBy(start, end int) {
	isSQL := s.text[start:end] == "IDENTIFIED" || strings.Contains(strings.ToLower(s.before(start, maxName)), "user ")
	v, previous := value{next: end}, ""
	for n := 0; n < 6 && !s.deepInSecret(start); n++ {
		var found bool
		if v, found = s.nextWord(v); !found {
			return
		}
		text := s.textOf(v)
		switch previous {
		case "by", "as", "replace", "values", "using":
			if v.quoted || isSQL && previous != "as" && !inList("password values random", strings.ToLower(text)) && !isOrdinaryWord(text) {
				s.take(v)
			}
		}
		if previous = strings.ToLower(text); n == 0 && previous != "by" && previous != "with" && previous != "via" {
			return
		}
	}
}

// maxColumns bounds the list of columns that is read, in bytes.
const maxColumns = 1024

// insertedValues pairs the columns with the values in (name, password) VALUES ('a', 'b').
func (s *Scanner) insertedValues(start, end int) {
	closer, i := s.skipBack(start, start-maxName, space)-1, s.skipBlanks(end)
	if s.at(closer) != ')' || s.at(i) != '(' || s.deepInSecret(start) {
		return
	}
	list := s.before(closer, maxColumns)
	var columns []Name
	for column := range strings.SplitSeq(list[strings.LastIndexByte(list, '(')+1:], ",") {
		columns = append(columns, s.Name(strings.Trim(column, " \t\r\n\"`[]")))
	}
	for s.at(i) == '(' && i >= s.read.values {
		i = s.eachArgument(i, len(s.text), func(n int, v value) {
			if n < len(columns) && columns[n].Hides(s.textOf(v)) {
				s.take(v)
			}
		})
		const parameters = "] [parameters: " // as SQLAlchemy prints them
		if s.read.values = i; strings.HasPrefix(s.from(i), parameters) {
			i += len(parameters)
		} else if s.at(i) == ',' {
			i = s.skip(i+1, space)
		}
	}
}

// eachArgument yields the strings and numbers in the brackets that open at i, each with the index
// of the argument that holds it. It returns where it stopped.
func (s *Scanner) eachArgument(i, most int, yield func(n int, v value)) int {
	most = min(most, s.limit(i))
	for open, n := 0, 0; i < most; i++ {
		switch b := s.text[i]; {
		case b == '(' || b == '[':
			open++
		case b == ')' || b == ']':
			if open--; open == 0 {
				return i + 1
			}
		case b == ',' && open == 1:
			n++
		case quote.has(b):
			v := s.readValue(i, most, syntax{})
			yield(n, v)
			i = max(i, v.next-1)
		case digit.has(b) && oneOf(s.at(i-1), "(, ") && open == 1:
			v := value{start: i, end: s.skip(i, alnum|dot)}
			yield(n, v)
			i = v.end - 1
		}
	}
	return i
}

// arguments takes the last string of a call, such as login("ann", "a"), if it is secret.
func (s *Scanner) arguments(name Name, open int) {
	var last value
	count := 0
	s.eachArgument(open, open+2*maxJudged, func(_ int, v value) {
		if v.quoted {
			last, count = v, count+1
		}
	})
	isLogin := count == 2 && name.is(isAuth)
	if isLogin || count > 0 && name.secrecy >= ifOpaque && name.Hides(s.textOf(last)) && (!name.is(isIdentifier) || looksOpaque(s.textOf(last))) {
		s.take(last)
	}
}
