// Package detect finds credentials and personal data in text.
//
// One pass looks for triggers: words such as "password", and shapes such as a run of digits.
// Each trigger has a rule, which reads the text around it. A rule reads a bounded stretch, or
// moves a mark that keeps it from reading the same bytes again, so time is linear in the text.
package detect

// Kind is a kind of sensitive text, or a set of them.
type Kind uint8

// The kinds.
const (
	Token Kind = 1 << iota
	Email
	IPv4
	IPv6
	Card
)

// Span is a stretch of text to replace. Spans may overlap.
type Span struct {
	Start, End int
	Kind       Kind
	// Plain is the stretch without its escapes. It is valid until the next Scan.
	Plain string
}

// Scanner is for one goroutine.
type Scanner struct {
	kinds    Kind
	triggers *triggers
	names    nameCache
	openKey  openKey
	// certificate is the body of the latest one that came a line at a time.
	certificate      string
	opensPublicBlock bool

	// text is what the rules read: the input with its escapes decoded.
	text    string
	field   Name
	escapes escapes
	json    outline
	read    marks
	spans   []Span
	// isUsed is set once any of the above must be reset, which most texts never need.
	isUsed bool
}

// marks say how far each rule has read.
type marks struct {
	secret, nested, name, nearName, nearLogin, sign, command, values, url, userInfo, prefixed, key, noKeyEnd, run, email, ipv4, ipv6, card int
	lastCommand                                                                                                                            *command
}

// NewScanner returns a scanner for a set of kinds.
func NewScanner(kinds Kind) *Scanner { return &Scanner{kinds: kinds, triggers: allTriggers()} }

// Scan returns what is sensitive in the text of a field. The result is valid until the next Scan.
func (s *Scanner) Scan(text string, field Name) []Span {
	if s.isUsed {
		s.escapes.reset()
		s.restart()
	}
	s.text, s.field = text, field
	if !s.pass() {
		s.restart()
		s.text = s.escapes.decode(text)
		s.pass()
		s.isUsed = true
	}
	if s.kinds&Token != 0 {
		if s.openKey.patience > 0 && s.openKey.field == field {
			s.openKeyLine()
		}
		if field.is(isLine) {
			s.lastKeyLine()
		}
	}
	return s.spans
}

func (s *Scanner) restart() {
	s.read, s.spans, s.json.built, s.isUsed = marks{}, s.spans[:0], false, false
}

// pass returns false, having stopped, if the text must be decoded first.
func (s *Scanner) pass() bool {
	var at cursor
	for t := s.triggers; t.advance(s.text, &at); {
		s.isUsed = true
		shapes, last := at.shapes&t.shapeEnds, at.next-1
		at.shapes &^= shapes
		if shapes&t.escape != 0 {
			if s.text[last] == '@' {
				s.userInfoWithoutScheme(last)
				if last+1 == s.read.userInfo {
					s.read.email = last + 1 // a host follows
				} else if !s.email(last) {
					s.unannounced(last)
				}
			} else if !s.escapes.decoded && escapeNear(s.text, last) {
				return false
			}
		}
		if shapes&t.ipv4 != 0 {
			s.dottedAddress(last)
		}
		if shapes&t.ipv6 != 0 {
			s.ipv6(last)
		}
		if shapes&t.card != 0 {
			s.cards(last)
		}
		if shapes&t.sign != 0 {
			s.unannounced(last)
		}
		if shapes&t.run != 0 {
			at.shapes &= t.run>>(minRandomRun-1) - 1 // the last shape, which would match at each further byte
			s.randomRun(last)
		}
		if start := at.next - gramSize; at.startsWord && start >= 0 {
			words := *t.wordsLike(at.gram)
			for i := range words {
				if w := &words[i]; w.gram == at.gram && w.continuesIn(s.text[start:]) {
					w.rule(s, start, start+len(w.text))
				}
			}
		}
	}
	return true
}

// add records a stretch of s.text, less any part that is the syntax of JSON.
func (s *Scanner) add(kind Kind, start, end int) {
	if start >= end || s.kinds&kind == 0 || kind == Token && s.isFingerprint(start, end) {
		return
	}
	if kind == Token {
		s.read.secret = max(s.read.secret, end)
	}
	record := func(start, end int) {
		if kind != Token || !isPlaceholder(s.text[start:end]) {
			s.spans = append(s.spans, Span{s.escapes.rawStart(start), s.escapes.rawEnd(end), kind, s.text[start:end]})
		}
	}
	if kind&(Token|Card) == 0 { // an address can only be inside a string
		record(start, end)
		return
	}
	s.eachReplaceable(start, end, record)
}

// deepInSecret reports whether all that a rule would read from i is already to be replaced.
func (s *Scanner) deepInSecret(i int) bool { return i+maxJudged < s.read.secret }

// at returns a byte of the text, or 0 outside it.
func (s *Scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

// skip returns the end of the run of a class that starts at i.
func (s *Scanner) skip(i int, c class) int {
	for text := s.text; uint(i) < uint(len(text)) && c.has(text[i]); {
		i++
	}
	return i
}

// skipBack returns the start of the run of a class that ends at i, but no less than floor.
func (s *Scanner) skipBack(i, floor int, c class) int {
	floor = max(floor, 0)
	for text := s.text; i > floor && c.has(text[i-1]); {
		i--
	}
	return i
}

// from returns the text from i, which may be past its end.
func (s *Scanner) from(i int) string { return s.text[min(i, len(s.text)):] }

// before returns up to n bytes that end at i.
func (s *Scanner) before(i, n int) string { return s.text[max(i-n, 0):i] }
