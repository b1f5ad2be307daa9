package detect

import "strings"

// tokenPrefixes are grouped by the least length of what follows them.
var tokenPrefixes = map[int]string{
	10: `xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_`,
	16: `ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- glsa_ glc_ GR1348941 AIza ya29. GOCSPX- 1//0 sk- sk_ gsk_ xai-
		pplx- hf_ r8_ npm_ pypi- rubygems_ dckr_pat_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ sq0atp- sq0csp- EAAA EAAC EAAG
		SG. xkeysib- hvs. hvb. hvr. dapi dp.pt. dp.st. lin_api_ ntn_ secret_ NRAK- NRII- PMAK- ATATT ATBB AKCp sntrys_ sntryu_ sbp_
		pscale_pw_ pscale_tkn_ tskey- pul- sqp_ squ_ sqa_ figd_ nfp_ fo1_ fm2_ CFPAT- dt0c01. pat- LTAI AGE-SECRET-KEY- SWMTKN- phx_
		live_ oy2 gAAAAA pk_ ak_ api_ tok_ token_ key_ sec_ v2.local. v4.local. bkua_ rpa_ key- ops_ CfDJ8 FwoGZXIv IQoJb3Jp`,
}

// hashPrefixes start hashes of passwords, which can be cracked.
const hashPrefixes = `$2a$ $2b$ $2y$ $1$ $5$ $6$ $y$ $P$ $apr1$ $argon2 $scrypt$ $pbkdf2 pbkdf2_sha {SSHA {SHA} aad3b435b51404ee SCRAM-SHA-256$ $ANSIBLE_VAULT`

// secretPaths are followed by the part of a URL that lets its holder in.
const secretPaths = `hooks.slack.com/ /api/webhooks/ /IncomingWebhook/ /webhookb2/ telegram.org/bot hooks.zapier.com/ /hooks/ /live2/ /webhooks/ /webhook/
	/reset? /reset-password? /verify? /confirm? /invite? /activate? /magic? /reset/ /reset-password/ /password-reset/ /verify/ /verify-email/ /confirm/ /activate/ /invite/ /magic-link/ /magic/ hc-ping.com/
	/receiver/v1/http/ /v1/input/ infura.io/ alchemy.com/ pagerduty.com/integration/`

func (t *triggers) addTokenPrefixes() {
	for least, prefixes := range tokenPrefixes {
		for prefix := range strings.FieldsSeq(prefixes) {
			t.addWord(prefix, func(s *Scanner, start, end int) {
				if s.text[start:end] == prefix {
					s.prefixed(start, end, least)
				}
			})
		}
	}
	t.addWords("akia asia", (*Scanner).awsKey)
	t.addWord("!AQ", (*Scanner).salesforceToken)
	t.addWord("-us", (*Scanner).regionalKey)
	t.addWords("eyj", (*Scanner).webToken)
	t.addWords(hashPrefixes, (*Scanner).passwordHash)
	t.addWords(secretPaths, (*Scanner).secretPath)
	t.addWord("bearer ", (*Scanner).bearer)
	t.addWord("add-mask::", func(s *Scanner, start, end int) {
		if !s.deepInSecret(start) {
			s.take(s.valueAt(end, syntax{}))
		}
	})
	t.addWord("basic ", (*Scanner).basic)
}

// tokenEnd returns the end of the token whose prefix is text[start:end], or 0 if it was read before.
func (s *Scanner) tokenEnd(start, end int) int {
	if start < s.read.prefixed {
		return 0
	}
	s.read.prefixed = s.skip(end, nameChar)
	return s.skipBack(s.read.prefixed, end, dot)
}

func (s *Scanner) prefixed(start, end, least int) {
	if alnum.has(s.at(start-1)) && (end-start < len("glpat-") || alnum.all(s.text[start:end])) || joiner.has(s.at(start-1)) && (s.text[end-1] == '_' && s.text[start:end] != "live_" || s.text[start:end] == "key-") && least > 10 {
		return
	}
	last := s.tokenEnd(start, end)
	if last-end < least || hex.all(s.text[start:last]) { // a digest may start with any such letters
		return
	}
	// Short prefixes also start ordinary names, such as npm_config_user_agent.
	rest, longest := s.text[end:last], 0
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return !alnum.has(byte(r)) }) {
		longest = max(longest, len(part))
	}
	isName := longest < 16 && (caseChanges(rest) < 2 || joiner.count(rest) > 3 && !looksRandom(rest)) ||
		digit.count(rest) == 0 && !looksRandom(rest) && upper.count(rest)*3 < len(rest) && longest < 20
	if !isName || len(rest) >= 32 && hex.count(rest)*10 >= len(rest)*8 || s.text[start] == 'x' && s.text[start+1] == 'o' || least < 16 && joiner.count(rest) == 0 {
		s.add(Token, start, s.paddingEnd(last))
	}
}

func (s *Scanner) awsKey(start, end int) {
	const length = 16
	if rest := s.from(end); len(rest) >= length && upper.all(s.text[start:end]) && (upper | digit).all(rest[:length]) && !s.namesCaller(start) {
		s.add(Token, start, end+length)
	}
}

// namesCaller reports whether the ID of a key only says who made a request, as in each record of CloudTrail.
func (s *Scanner) namesCaller(i int) bool {
	_, fields, found := strings.Cut(s.before(i, 3*maxJudged), `"userIdentity"`)
	return s.field.is(isCaller) || found && !strings.Contains(fields, "}")
}

// regionalKey reads a key of Mailchimp's, which ends in its data centre.
func (s *Scanner) regionalKey(start, end int) {
	if key := s.before(start, minBareKey); digit.has(s.at(end)) && len(key) == minBareKey && hex.all(key) {
		s.add(Token, start-len(key), start)
	}
}

// salesforceToken reads a token that starts with its organisation's ID.
func (s *Scanner) salesforceToken(start, end int) {
	if id := s.before(start, 15); strings.HasPrefix(id, "00D") {
		s.add(Token, start-len(id), s.tokenEnd(start, end))
	}
}

// webToken reads a JWT, whose first part is JSON in base64.
func (s *Scanner) webToken(start, end int) {
	if s.text[start:end] != "eyJ" {
		return
	}
	last := s.tokenEnd(start, end)
	if last > 0 && strings.Count(s.text[start:s.read.prefixed], ".") >= 2 && last-start >= 12 {
		s.add(Token, start, last)
	}
	// Some programs write the parts in ordinary base64, with its signs and padding.
	if last > 0 && oneOf(s.at(last), "=+/") && !tokenChar.has(s.at(start-1)) {
		partEnd := func(i int) int { return s.paddingEnd(s.skip(i, tokenChar)) }
		if header := partEnd(start); strings.HasPrefix(s.from(header), ".eyJ") {
			if claims := partEnd(header + 1); s.at(claims) == '.' {
				s.add(Token, start, partEnd(claims+1))
			}
		}
	}
}

func (s *Scanner) passwordHash(start, _ int) {
	if v := s.valueAt(start, syntax{stops: `"'`}); v.end-start >= 24 && !alnum.has(s.at(start-1)) && !s.deepInSecret(start) {
		s.take(v)
	}
}

func (s *Scanner) secretPath(start, end int) {
	if s.text[end-1] == '?' { // the first parameter
		end = min(s.skip(end, nameChar)+1, len(s.text))
	}
	v := s.valueAt(end, syntax{stops: `?&"'`})
	isKnownHost := s.text[start] != '/'
	for part := range strings.SplitSeq(s.textOf(v), "/") {
		if !s.deepInSecret(start) && (isKnownHost && strings.Contains(s.textOf(v), "/") || len(part) >= 16 && looksOpaque(part) && !readsAsIdentifier(part)) {
			s.take(v)
			return
		}
	}
}

// bearer reads a scheme of HTTP where no header's name comes before it.
func (s *Scanner) bearer(start, end int) {
	v := s.valueAt(s.skipBlanks(end), syntax{})
	if text := s.textOf(s.withoutPunctuation(v)); len(text) >= 8 && !lower.all(text[1:]) && !s.startsPair(v.start) && !isReference(text) && !s.deepInSecret(start) {
		s.take(v)
	}
}

// basic reads a scheme of HTTP where no header's name comes before it.
func (s *Scanner) basic(start, end int) {
	v := s.valueAt(end, syntax{})
	if text := s.textOf(v); len(text) >= 12 && len(text)%4 == 0 && base64.all(strings.TrimRight(text, "=")) && caseChanges(text) > 0 &&
		(digit.count(text) > 0 || strings.HasSuffix(text, "=") || looksRandom(text)) && !s.deepInSecret(start) {
		s.take(v)
	}
}

func (s *Scanner) paddingEnd(i int) int {
	for most := i + 2; i < most && s.at(i) == '='; {
		i++
	}
	return i
}
