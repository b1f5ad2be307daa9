package detect

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// email grows an address outwards from its @.
func (s *Scanner) email(at int) (found bool) {
	start := len(strings.TrimRightFunc(s.text[s.read.email:s.skipBack(at, s.read.email, nameChar)], isLocalPart)) + s.read.email
	end := len(s.text) - len(strings.TrimLeftFunc(s.text[s.skip(at+1, alnum|dot):], isDomainPart))
	s.read.email = at + 1
	local, domain := strings.TrimLeft(s.text[start:at], "'."), strings.TrimRight(s.text[at+1:end], ".-")
	if found = local != "" && local != "git" && isMailDomain(domain); found && !s.isMessageID(at-len(local)) {
		s.add(Email, at-len(local), at+1+len(domain))
	}
	return found
}

// An invalid byte is most likely a letter in another encoding.
func isDomainPart(r rune) bool {
	return r == '.' || r == '-' || r == utf8.RuneError || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isLocalPart(r rune) bool { return isDomainPart(r) || strings.ContainsRune("_%+'", r) }

// isMessageID reports whether what has the form of an address at i names a message.
func (s *Scanner) isMessageID(i int) bool {
	label := strings.TrimRight(s.before(i, len(`message-id": "<`)), `=: <"`)
	return hasSuffixFold(label, "message-id") || hasSuffixFold(label, "message_id") || hasSuffixFold(label, "msgid") ||
		strings.HasSuffix(label, " 2.6.0") // the status with which a mail server takes a message
}

var (
	// otherEndings are systemd's kinds of unit, as in getty@tty1.service, and kinds of file, as in logo@2x.png.
	otherEndings = setOf("service socket target timer mount automount slice scope device swap path png jpg jpeg gif svg webp js mjs css json jar tgz gz log conf utf-8")
	// algorithmDomains end the names of SSH's algorithms.
	algorithmDomains = setOf("openssh.com libssh.org")
)

func isMailDomain(domain string) bool {
	first, rest, _ := strings.Cut(strings.TrimPrefix(domain, "v"), ".")
	isVersion := digit.all(first) && (len(first) > 6 || rest != "" && digit.has(rest[0]))
	last := domain[strings.LastIndexByte(domain, '.')+1:]
	isPackage := (first == "com" || first == "org") && len(last) > 3 // written backwards, as in Java
	return hasTopLevelDomain(domain) && !isVersion && !isPackage && !otherEndings.has(last) && !algorithmDomains[domain]
}

// hasTopLevelDomain tells example.com from the 1.2.3 of package@1.2.3.
func hasTopLevelDomain(domain string) bool {
	_, rest, _ := strings.Cut(domain, ".")
	for label := range strings.SplitSeq(rest, ".") {
		if first, _ := utf8.DecodeRuneInString(label); len(label) > 1 && unicode.IsLetter(first) {
			return true
		}
	}
	return false
}

// dottedAddress reads the run of numbers and dots that includes i.
func (s *Scanner) dottedAddress(i int) {
	if i < s.read.ipv4 {
		return
	}
	start, end := s.skip(s.skipBack(i, s.read.ipv4, digit|dot), dot), s.skip(i, digit|dot)
	s.read.ipv4 = end
	for start < end {
		numbers, _, _ := strings.Cut(s.text[start:end], "..")
		// A fifth number may be a port, and a sixth a counter. More make an OID.
		if dots := strings.Count(strings.TrimSuffix(numbers, "."), "."); dots >= 3 && dots <= 5 && !strings.HasPrefix(numbers, "1.3.6.1.") {
			for first := start; dots >= 3; first, dots = s.skip(first, digit)+1, dots-1 {
				if last := s.octetsEnd(first, '.'); last > 0 {
					if !s.readsAsVersion(first, last) && (first == start || !s.readsAsVersion(start, last)) {
						s.add(IPv4, first, last)
					}
					break
				}
			}
		}
		start = s.skip(start+len(numbers), dot)
	}
}

// dashedAddress reads a host name such as ip-10-1-2-3.
func (s *Scanner) dashedAddress(start, end int) {
	if last := s.octetsEnd(end, '-'); last > 0 && !letter.has(s.at(start-1)) {
		s.add(IPv4, end, last)
	}
}

// octetsEnd returns the end of the four octets at i, or 0.
func (s *Scanner) octetsEnd(i int, separator byte) int {
	for n := 1; ; n++ {
		end := s.skip(i, digit)
		if size := end - i; size == 0 || size > 3 || size == 3 && s.text[i:end] > "255" {
			return 0
		}
		if n == 4 {
			return end
		}
		if s.at(end) != separator {
			return 0
		}
		i = end + 1
	}
}

// ipv6 reads the run of hexadecimal groups that includes i.
func (s *Scanner) ipv6(i int) {
	if i < s.read.ipv6 {
		return
	}
	start, end := s.skipBack(i, s.read.ipv6, hex|colon), s.skip(i, hex|colon)
	s.read.ipv6 = end
	if letter.has(s.at(start-1)) || s.skip(start, hex) > start+4 { // the end of a word, as in node:
		start = s.skip(start, hex) + 1
	} else if s.at(start) == ':' && s.at(start+1) != ':' {
		start++
	}
	if last := s.octetsEnd(s.skipBack(end, start, digit), '.'); last > 0 {
		end = last
	} else if letter.has(s.at(end)) {
		end = s.skipBack(end, start, hex) - 1
	}
	// What follows the last colon may be a port, or nothing.
	for tries := 0; tries < 2 && start < end; tries++ {
		text := s.text[start:end]
		// Without a digit it is more likely a name, such as Face::add.
		if digit.count(text) == 0 || !strings.Contains(text, "::") && strings.Count(text, ":") < 6 {
			return
		}
		if _, err := netip.ParseAddr(text); err == nil {
			s.add(IPv6, start, end)
			return
		}
		end = start + strings.LastIndexByte(text, ':')
	}
}

const minCardDigits, maxCardDigits = 13, 19

// cards tries each group of the digits around i, alone and with the groups that follow it,
// so a card is found beside an expiry date or another card.
func (s *Scanner) cards(i int) {
	if i < s.read.card {
		return
	}
	start := s.skipBack(i, s.read.card, digit)
	if start > s.read.card && s.continuesCard(start-1) {
		start = s.skipBack(start-1, s.read.card, digit)
	}
	s.namedCard(start)
	for {
		end := s.skip(start, digit)
		// No issuer's prefix starts with 0 or 1, as Unix times do.
		if length := end - start; (length == 4 || length >= minCardDigits && length <= maxCardDigits) && s.text[start] >= '2' {
			if last := s.longestCard(start, end); last > end || last == end && s.standsAsCard(start, end) {
				s.add(Card, start, last)
			}
		}
		if s.read.card = end; !s.continuesCard(end) {
			return
		}
		start = end + 1
	}
}

// namedCard takes a number that is called a card's. One that is mistyped still gives the card away.
func (s *Scanner) namedCard(start int) {
	end := s.skip(start, digit)
	digits := end - start
	for digits < 16 && end-start > 3 && s.continuesCard(end) && s.text[end] != '.' {
		next := s.skip(end+1, digit)
		digits, end = digits+next-end-1, next
	}
	isTime := s.text[start] == '1' && digits != 16 || strings.Count(s.text[start:min(end, start+len("2006-01-"))], "-") > 1
	if digits >= minCardDigits && digits <= maxCardDigits && !isTime && !letter.has(s.at(end)) && s.nameBefore(start).is(isCardNumber) {
		s.add(Card, start, end)
	}
}

func (s *Scanner) continuesCard(i int) bool { return oneOf(s.at(i), " .+-") && digit.has(s.at(i+1)) }

// longestCard returns the end of the card whose first group is text[start:end], or 0.
func (s *Scanner) longestCard(start, end int) (cardEnd int) {
	digits, separator := make([]byte, 0, maxCardDigits), s.at(end)
	for group := start; len(digits)+end-group <= maxCardDigits; {
		digits = append(digits, s.text[group:end]...)
		// Other groups are more likely a list of numbers, or a UUID.
		isGrouped := end-group <= 4 && (group-start)%5 == 0 || group-start == len("1234 123456 ") && len(digits) <= 15 && digits[0] == '3'
		if (group == start || isGrouped && (separator != '-' || !hexLetter.has(s.at(end)))) && isValidCard(digits) && (group == start || !isSeries(digits)) {
			cardEnd = end
		}
		if end-group < 4 || end-group > 6 || !s.continuesCard(end) || (s.at(end) == '.') != (separator == '.') {
			break
		}
		group, end = end+1, s.skip(end+1, digit)
	}
	return cardEnd
}

// isSeries reports whether groups of four digits rise in small steps, as years, ports and frequencies do.
func isSeries(digits []byte) bool {
	previous := 0
	for group := range slices.Chunk(digits, 4) {
		n, _ := strconv.Atoi(string(group))
		if previous > 0 && (n <= previous || n > previous+100) {
			return false
		}
		previous = max(n, 1)
	}
	return true
}

// standsAsCard tells an unbroken card number from an ID, a fraction or a part of a hash.
func (s *Scanner) standsAsCard(start, end int) bool {
	if s.at(start-1) == '.' && digit.has(s.at(start-2)) || s.at(start-1) == '-' && (!alnum.has(s.at(start-2)) || digit.has(s.at(start-2)) && end-start < 16) {
		return false
	}
	if first := s.skipBack(start, start-32, hex); s.skip(start, hex)-first >= 32 || s.before(first, 2) == "0x" {
		return false
	}
	name := s.nameBefore(start)
	hasUnit := lower.has(s.at(end)) && s.skip(end, alnum) <= end+len("ns")
	return name.is(isCard) || !name.is(isTrace|isID|isQuantity) && !hasUnit && (isCommonCard(s.text[start:end]) ||
		strings.Contains(strings.ToLower(s.before(start, 32)), "card"))
}

// commonPrefixes are those of the large networks, as ranges. One number in ten passes Luhn's sum,
// so any other unbroken number is more likely an ID than a card.
var commonPrefixes = [...][2]string{
	{"2200", "2204"}, {"2221", "2720"}, {"3400", "3499"}, {"3528", "3589"}, {"3700", "3799"}, {"4000", "4999"}, {"5100", "5599"},
	{"6011", "6011"}, {"6200", "6299"}, {"6440", "6599"}, {"6759", "6763"},
}

func isCommonCard(number string) bool {
	const diners = 14
	return len(number) == diners && number[0] == '3' || len(number) <= 16 && (len(number) == 16 || number[0] < '5') &&
		slices.ContainsFunc(commonPrefixes[:], func(r [2]string) bool { return r[0] <= number[:4] && number[:4] <= r[1] })
}

// issues reports whether cards that start with those two digits have that length.
func issues(issuer, length int) bool {
	switch {
	case issuer == 34 || issuer == 37: // American Express
		return length == 15
	case issuer == 30 || issuer == 36 || issuer == 38 || issuer == 39: // Diners Club
		return length == 14 || length >= 16
	case issuer >= 40 && issuer <= 49: // Visa
		return length == 13 || length == 16 || length == 19
	case issuer >= 51 && issuer <= 55, issuer >= 22 && issuer <= 27, issuer == 81, issuer == 82: // Mastercard, Mir and RuPay
		return length == 16
	}
	return issuer == 35 && length >= 16 || issuer >= 50 && issuer <= 69 // JCB; Maestro, Discover and UnionPay
}

// isValidCard checks the issuer's prefix, which rules out dates and Unix times, and Luhn's sum.
func isValidCard(digits []byte) bool {
	if len(digits) < minCardDigits {
		return false
	}
	issuer := int(digits[0]-'0')*10 + int(digits[1]-'0')
	if !issues(issuer, len(digits)) {
		return false
	}
	sum := 0
	for i, c := range slices.Backward(digits) {
		n := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}
