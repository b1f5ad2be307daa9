package detect

import (
	"slices"
	"strings"
)

// command says where programs take a secret that has no telling name.
type command struct {
	programs string
	// after is a word that must come before the flags count.
	after string
	// flags take the secret as their next word, and joined ones as the rest of their own.
	flags, joined string
	// pairs take a user and a secret, as in -u ann:a.
	pairs string
	// positional is set if the secret is an argument, which only its looks can pick out.
	positional bool
	// last, if set, is how many arguments there are when the last is the secret.
	last int
	// logon is set if an argument may be user/secret.
	logon bool
}

var commands = []command{
	{programs: "mysql mariadb mydumper xtrabackup 7za 7zz unrar", joined: "-p"},
	{programs: "sshpass mongo cqlsh rabbitmqadmin beeline nats-", flags: "-p", joined: "-p"},
	{programs: "docker podman nerdctl buildah skopeo helm oras crane", after: "login", flags: "-p"},
	{programs: "sqlcmd osql isql bcp ipmitool mosquitto_ zip unzip", flags: "-P", joined: "-P"}, //nolint:misspell // the broker's name
	{programs: "redis-cli valkey-cli keydb-cli", flags: "-a", positional: true},
	{programs: "ldap", flags: "-w -s"},
	{programs: "snmp", flags: "-c -A -X"},
	{programs: "ssh-keygen", flags: "-N -P"},
	{programs: "openssl", flags: "-k -K -passin -passout -hmac"},
	{programs: "security", after: "import", flags: "-P"},
	{programs: "smbpasswd", flags: "-w"},
	{programs: "useradd usermod", flags: "-p"},
	{programs: "-keychain -generic-password -internet-password", flags: "-p -w"},
	{programs: "schtasks psexec signtool", flags: "/rp /RP /p /P -p"},
	{programs: "xfreerdp wfreerdp -freerdp", joined: "/p:"},
	{programs: "nuget", flags: "-k"},
	{programs: "curl wget etcdctl lftp", pairs: "-u -U --user --proxy-user -E --cert", flags: "-b --oauth2-bearer"},
	{programs: "smbclient rpcclient smbget winexe", pairs: "-U --user"},
	{programs: "sqlplus expdp impdp sqlldr rman dgmgrl", logon: true},
	{programs: "securestring setuser unseal chpasswd samba-tool iwconfig", positional: true},
	{programs: "add_user change_password authenticate_user wpa_passphrase", positional: true, last: 2},
	{programs: "htpasswd", positional: true, last: 3},
	{programs: "-admin-password key-string", last: 1},
}

// phrases are followed by a secret among their next few words.
var phrases = []string{"alias set", "addauth", "cf auth", "snyk auth", "bundle config", "config http-basic", "APOP ", "IDENTIFY ", "net user", "vault login", "AUTH ", `AUTH"`, "LOGIN ", "login with", "login using", "logging in with", "logged in with", "authenticate with", "authenticating with"}

// calls take a secret as the argument of that index.
var calls = map[string]int{
	"login(": 1, "authenticate(": 1, "getconnection(": 2, "mysqli(": 2, "_connect(": 2, "pdo(": 2, "pdo->__construct(": 2,
	"crypt(": 0, "_encrypt(": 1, "_decrypt(": 1, "simple_bind_s(": 1, "ldap_bind(": 2, "attempt(": 1, "hashpw(": 0, "jwt.sign(": 1, "jwt.verify(": 1, "jwt.encode(": 1, "jwt.decode(": 1,
}

const maxCommandWords = 48

func (t *triggers) addCommands() {
	for i := range commands {
		t.addWords(commands[i].programs, func(s *Scanner, start, end int) { s.command(&commands[i], start, end) })
	}
	for _, phrase := range phrases {
		t.addWord(phrase, func(s *Scanner, start, end int) {
			if lower.has(phrase[0]) || s.text[start:end] == phrase {
				s.positional(start, s.skipBack(end, start, quote))
			}
		})
	}
	// These commands of Redis, FTP, POP3, SMTP and routers end in their secret.
	for _, verb := range []string{"AUTH ", `AUTH"`, "PASS ", "IDENTIFY ", "AUTH LOGIN ", "AUTH PLAIN ", "server community ", "with community ", "password 0 ", "secret 0 "} {
		t.addWord(verb, func(s *Scanner, start, end int) {
			if s.text[start:end] == verb && !alnum.has(s.at(start-1)) && !oneOf(s.at(start-1), `_\`) && !s.deepInSecret(start) && !strings.Contains(s.textOf(s.valueAt(end, syntax{})), ".test") {
				s.lastArgument(value{next: end - 1}, 1)
			}
		})
	}
	t.addWord(" LOGIN ", func(s *Scanner, start, end int) { // IMAP's, after a tag such as a001
		if tag := s.skipBack(start, start-8, alnum); s.text[start:end] == " LOGIN " && letter.has(s.at(tag)) && digit.has(s.at(start-1)) && !nameChar.has(s.at(tag-1)) && !s.deepInSecret(start) {
			s.lastArgument(value{next: end - 1}, 2)
		}
	})
	t.addWord("net use ", (*Scanner).netUse)
	t.addWord("net.exe use ", (*Scanner).netUse)
	t.addWord("user_", (*Scanner).jaasUsers)
	for call, index := range calls {
		t.addWord(call, func(s *Scanner, start, end int) {
			if call == "crypt(" && letter.has(s.at(start-1)) || s.deepInSecret(start) {
				return
			}
			s.eachArgument(end-1, end+2*maxJudged, func(n int, v value) {
				if n == index && v.quoted {
					s.take(v)
				}
			})
		})
	}
	for _, flag := range []string{" -p", `"-p`, "'-p", " -u", " -w", " -a", " -t ", " -k ", " -hp"} {
		t.addWord(flag, (*Scanner).shortFlag)
	}
	t.addWord("echo ", (*Scanner).piped)
	t.addWord("printf ", (*Scanner).piped)
}

func inList(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// command reads the words after a program's name.
func (s *Scanner) command(c *command, start, end int) {
	v := value{next: end}
	for v.next < end+maxName && nameChar.has(s.at(v.next)) {
		v.next++
	}
	isWord := (!letter.has(s.at(start-1)) || !letter.has(s.at(start))) && ((blank | quote).has(s.at(v.next)) || s.at(v.next) == ',')
	if !isWord || start < s.read.command && c == s.read.lastCommand || s.deepInSecret(start) {
		return
	}
	if c.positional {
		s.positional(start, v.next)
	}
	if c.last > 0 {
		s.lastArgument(v, c.last)
	}
	active, previous := c.after == "", ""
	for range maxCommandWords {
		var found bool
		if v, found = s.nextWord(v); !found {
			break
		}
		s.read.command, s.read.lastCommand = v.start, c
		text := s.textOf(v)
		switch {
		case text == "|" || text == "&&":
			return
		case !active:
			active = text == c.after
		case strings.HasPrefix(previous, "-") || strings.HasPrefix(previous, "/"):
			if inList(c.flags, previous) && !strings.HasPrefix(text, "-") && (v.quoted || !ordinaryWords[text]) && (previous != "-b" || strings.Contains(text, "=")) {
				s.take(v)
				if previous == "-p" && c.joined != "" {
					return // what follows may be another program's -p
				}
			} else if inList(c.pairs, previous) {
				s.takeAfter(v, ":%,")
			}
		}
		switch {
		case !active || len(text) < 3:
		case c.joined != "" && strings.HasPrefix(text, c.joined):
			s.take(s.valueAt(v.start+len(c.joined), syntax{}))
			return
		case text[0] == '-' && c.pairs != "":
			if flag, _, _ := strings.Cut(text, "="); inList(c.pairs, flag) || inList(c.pairs, text[:2]) {
				s.takeAfter(v, ":%")
			}
		case c.logon && letter.has(text[0]) && !strings.Contains(text, "=/"):
			if host := strings.LastIndexByte(text, '@'); host > 0 {
				v.end = v.start + host
			}
			s.takeAfter(v, "/")
		}
		previous = text
	}
}

// lastArgument takes the nth word after v that is not a flag, if the command ends there.
func (s *Scanner) lastArgument(v value, n int) {
	for flags := 0; n > 0; {
		var found bool
		if v, found = s.nextWord(v); !found || flags > 4 {
			return
		}
		if s.at(v.start) == '-' {
			flags++
		} else {
			n--
		}
	}
	next, more := s.nextWord(v)
	text := s.textOf(v)
	if ends := !more || quote.has(s.at(v.next)) || oneOf(s.at(v.end), ");") || oneOf(s.at(next.start), "|&>") || s.textOf(next) == "RO" || s.textOf(next) == "RW"; ends &&
		len(text) >= 4 && (v.quoted || !isOrdinaryWord(text) && !isReference(text) && !strings.Contains(text, "/") && !upper.all(text) && !s.startsPair(v.start)) {
		s.take(v)
	}
}

// netUse takes the argument that follows the share. In \\nas and CORP\tom, an escape is no space.
func (s *Scanner) netUse(start, i int) {
	hasShare, most := false, min(i+2*maxJudged, s.limit(start))
	isGap := func(i int) bool { return space.has(s.text[i]) && s.escapes.depth(i) == 0 }
	for ; i < most && !lineBreak.has(s.text[i-1]); i++ {
		first := i
		for isQuoted := false; i < most && (isQuoted || !isGap(i)); i++ {
			isQuoted = isQuoted != (s.text[i] == '"')
		}
		switch word := strings.Trim(s.text[first:i], `"`); {
		case len(word) <= len("Z:") || word[0] == '/':
		case !hasShare:
			if hasShare = space.has(word[0]) || strings.Contains(word, `\`); !hasShare {
				return
			}
		default:
			if !isOrdinaryWord(word) && !oneOf(word[0], "|&>") && !s.startsPair(first) {
				s.take(s.valueAt(first, syntax{}))
			}
			return
		}
	}
}

// jaasUsers reads the user_ann="a" of a JAAS login module.
func (s *Scanner) jaasUsers(start, end int) {
	if !space.has(s.at(start - 1)) {
		return
	}
	if name := s.skip(end, nameChar); s.at(name) == '=' && s.at(name+1) == '"' && !s.deepInSecret(start) && strings.Contains(s.before(start, maxColumns), "LoginModule") {
		s.take(s.valueAt(name+1, syntax{}))
	}
}

// takeAfter takes what follows the first of some separators in a value.
func (s *Scanner) takeAfter(v value, separators string) {
	n := strings.IndexAny(s.textOf(v), separators)
	if n < 0 || strings.HasPrefix(s.textOf(v)[n:], "://") {
		return
	}
	if v.start+n+1 == v.end && looksGenerated(s.text[v.start:v.start+n]) { // a key in place of the user
		v.end--
	} else {
		v.start += n + 1
	}
	s.take(v)
}

// positional takes those of the next few arguments that look like passwords.
func (s *Scanner) positional(start, end int) {
	v, found := value{next: end}, !s.deepInSecret(start)
	for n := 0; n < 6 && found; n++ {
		previous, isArgument := s.textOf(v), v.quoted
		if v, found = s.nextWord(v); found && (isArgument || s.at(v.start) == '>' || !s.introducesOther(previous)) && previous != "from" && previous != "-h" {
			text := strings.TrimPrefix(s.textOf(v), ">") // Redis adds a password so
			if looksLikePassword(text) && (v.quoted || s.at(v.start) != '>' || hasSuffixFold(s.text[:end], "setuser")) && !isCode(text) && !oneOf(text[0], `-\`) && !s.startsPair(v.start) || looksGenerated(text) || v.quoted && hasSuffixFold(s.text[:end], "securestring") {
				s.take(v)
			}
		}
	}
}

// shortFlag reads -p and its like of any program, where only the value's looks can tell.
func (s *Scanner) shortFlag(start, _ int) {
	end := start + len(" -p")
	if s.at(end-1) == 'h' {
		end++
	}
	if s.deepInSecret(start) {
		return
	}
	if alnum.has(s.at(end)) {
		v := s.valueAt(end, syntax{})
		text := s.textOf(v)
		if s.text[end-1] == 'p' && len(text) >= 8 && looksLikePassword(text) && !strings.ContainsAny(text, "/:=") && (upper.count(text) > 0 || joiner.count(text) == 0) {
			s.take(v)
		}
		return
	}
	v, found := s.nextWord(value{next: end})
	text := s.textOf(v)
	if !found || text == "" || text[0] == '-' || isCode(text) {
		return
	}
	flag, before := toLower(s.text[end-1]), s.before(start+1, maxJudged)
	if user, secret, _ := strings.Cut(text, ":"); (flag == 'u' || flag == 'a') && letter.count(user) > 1 && looksLikePassword(secret) && !isReference(text) {
		s.takeAfter(v, ":")
	}
	isKey := (flag == 't' || flag == 'k') && len(text) >= minRandomRun && (alnum.all(text) && looksGenerated(text) || isUUID(text))
	followsUser := (flag == 'p' || flag == 'w') && (strings.Contains(before, " -u ") || strings.Contains(before, " -U ") || strings.Contains(before, " --user") || strings.Contains(before, " login "))
	if isKey || followsUser && letter.count(text) > 3 && !isReference(text) && !strings.Contains(before, "mysql") && !strings.Contains(before, "psql") ||
		oneOf(flag, "pwa") && looksLikePassword(text) && !strings.ContainsAny(text, "/:=") && (upper.count(text) > 0 || !nameChar.all(text)) {
		s.take(v)
	}
}

var secretReaders = []string{"sudo -S", "passwd", "-stdin", "kinit", "login", "cryptsetup", "passphrase", "base64", "secret"}

// piped reads echo a | sudo -S.
func (s *Scanner) piped(start, end int) {
	v, found := s.nextWord(value{next: end})
	if text := s.textOf(v); found && (strings.HasPrefix(text, "-") || strings.HasPrefix(text, "%s")) {
		v, found = s.nextWord(v)
	}
	rest := s.from(s.skipBlanks(v.next))
	if found && strings.HasPrefix(rest, "|") && containsAny(rest[:min(len(rest), maxJudged)], secretReaders) && !s.deepInSecret(start) {
		s.take(v)
	}
}
