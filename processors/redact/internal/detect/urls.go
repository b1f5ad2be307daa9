package detect

import "strings"

// userInfo reads scheme://user:secret@host. The secret may hold any sign, even @ or a slash.
func (s *Scanner) userInfo(_, start int) {
	if start < s.read.url {
		return
	}
	end, at := start, -1
	for ; end < len(s.text) && !strings.HasPrefix(s.text[end:], "://"); end++ {
		b := s.text[end]
		if alnum.has(b) || s.escapes.depth(end) >= percentDepth && s.escapes.depth(end) > s.escapes.depth(start-1) {
			continue
		}
		if space.has(b) || b == '"' || at >= 0 && oneOf(b, "/?") && isHost(s.text[at+1:end]) {
			break
		}
		if b == '@' {
			at = end
		}
	}
	if s.read.url = end; at < 0 {
		return
	}
	user, secret, found := strings.Cut(s.text[start:at], ":")
	port, _, hasPath := strings.Cut(strings.Replace(strings.Replace(secret, "?", "/", 1), ";", "/", 1), "/")
	switch {
	case strings.ContainsAny(user, "/?[") || hasPath && port != "" && digit.all(port):
		// The @ is in a path or a query.
	case len(user) >= 16 && looksGenerated(user) && !strings.Contains(user, "@"):
		s.takeUserInfo(start, at)
	case found:
		s.takeUserInfo(at-len(secret), at)
	}
}

// takeUserInfo takes a secret that ends at an @, and keeps other rules from reading on into the host.
func (s *Scanner) takeUserInfo(start, at int) {
	if s.kinds&Token != 0 {
		s.add(Token, start, at)
		// With a name and its value in it, the @ may be in the middle of that value.
		if s.read.userInfo = at + 1; !strings.Contains(s.text[start:at], "=") {
			s.read.name = max(s.read.name, at)
		}
	}
}

func isHost(text string) bool { return len(text) <= 255 && text != "" && (nameChar | colon).all(text) }

// userInfoWithoutScheme reads user:secret@host and user/secret@host, from the @.
func (s *Scanner) userInfoWithoutScheme(at int) {
	if at < s.read.url || s.deepInSecret(at) {
		return
	}
	word, host := s.before(at, maxJudged), s.from(at+1)
	if start := s.skipBack(at, at-maxJudged, nameChar); start == 0 || space.has(s.text[start-1]) {
		return
	}
	word = word[strings.LastIndexAny(word, " \t\r\n\"'=(")+1:]
	isDataSource := strings.HasPrefix(host, "tcp(") || strings.HasPrefix(host, "unix(") || strings.HasPrefix(host, "(") || strings.HasPrefix(host, "//")
	separators := ":/"
	if hasPrefixFold(word, "jdbc:") {
		isDataSource, separators = true, "/"
	}
	n := strings.IndexAny(word, separators)
	if n <= 0 || !(nameChar | colon).all(word[:n]) {
		return
	}
	secret, name := word[n+1:], host[:s.skip(at+1, nameChar)-at-1]
	isLogin := looksLikePassword(secret) && !strings.ContainsAny(secret, ":/") && (!nameChar.all(secret) || !isNumberedName(secret) && dot.count(secret) == 0) &&
		name != "" && !hex.all(name) && !strings.HasPrefix(name, "sha") && (word[n] == ':' || upper.count(secret) > 0)
	// After a word such as to: or mailto:, it is an e-mail address.
	isAddress := hasTopLevelDomain(name) && nameChar.all(secret) && upper.count(secret) == 0 && !oneOf(s.at(at+1+len(name)), ":/")
	hasPort := s.at(at+1+len(name)) == ':' && digit.has(s.at(at+2+len(name)))
	isService := hasPort && word[n] == ':' && hasTopLevelDomain(name) && letter.count(secret) > 0 && !strings.ContainsAny(secret, ":/")
	if isDataSource || isLogin && !isAddress || isService {
		s.takeUserInfo(at-len(secret), at)
	}
}
