package detect

import (
	"slices"
	"strings"
)

// secrecy is what a name says of its value. The less it says, the more the value must show.
type secrecy uint8

const (
	public     secrecy = iota
	inQuery            // secret as a parameter of a URL, or if long and random: code
	ifRandom           // secret if plainly random: key
	ifOpaque           // secret unless it reads as words: session, auth
	shortCode          // a few digits: pin, cvv
	credential         // any value but a description: token, secret
	password           // any value, even plain words
)

// Name is what the name of a field, key, flag or element says of its value.
type Name struct {
	secrecy secrecy
	traits  trait
}

// trait is a set of things that a name's words say, besides its secrecy.
type trait uint32

const (
	// isClean marks a name that has nothing sensitive in it.
	isClean trait = 1 << iota
	// isLine marks a field that holds a log's line.
	isLine
	isIdentifier
	isTrace
	isVersion
	isCard
	// isCardNumber marks a name whose digits are a card's, whatever their checksum.
	isCardNumber
	// isPlaceOfKey marks a name under which random text is more likely a key than an ID.
	isPlaceOfKey
	isNumber
	// isQuantity marks a name whose number is a measure or a set of bits.
	isQuantity
	isID
	isSession
	isCookie
	isAuth
	// isKeyOwner marks an object whose "key" is a secret.
	isKeyOwner
	isKey
	// isSecretWord marks a secret that a person may have chosen, unlike a token.
	isSecretWord
	isAuthorization
	// isProgram marks a name that is also a program's, and so starts its messages.
	isProgram
	// isPass marks a word that is as often a verb, or a count of tests.
	isPass
	// isActivity marks a word that sentences use for what happens, and not only for a secret.
	isActivity
	// isDirectory marks a name that shells use for a path, and ODBC for a password.
	isDirectory
	// isSubject marks whose secret it is, or where it is used.
	isSubject
	isLabel
	isValue
	// isPart marks a field that stands for the object that holds it, as in session.id.
	isPart
	// isDescription marks a name that says something about a secret, and does not hold it.
	isDescription
	// isStored marks a secret that programs refer to by an ID.
	isStored
	// mayBeID marks a name that as often holds an ID: a user's key, or the token that makes a request to AWS safe to repeat.
	mayBeID
	// isCompound marks a name in which the secret's word only says what kind of thing the last is, as in TokenService.
	isCompound
	// isCaller marks who made a request, in an audit record.
	isCaller
)

func (n Name) is(t trait) bool { return n.traits&t != 0 }

// traitsByLastWord gives the traits of the names that end in these words.
var traitsByLastWord = map[trait]wordSet{
	isLine: setOf("message msg log line text body"),
	isIdentifier: setOf(`id ids uuid guid hash sha md digest checksum etag fingerprint integrity cursor nonce thumbprint commit revision
		state kid jti ref marker h rsa ed nistp certificate cert challenge file path name token`),
	isTrace:         traceWords,
	isVersion:       setOf("version ver versions firmware build release revision rev rv kernel oid"),
	isCookie:        setOf("cookie cookies"),
	isSecretWord:    setOf("secret"),
	isKeyOwner:      setOf("api jwt encryption signing access license hmac private master crypto"),
	isNumber:        setOf("number num no nr"),
	isQuantity:      setOf("permissions flags mask bitmask bits size bytes length count offset position sequence seq duration elapsed nanos micros ns time timestamp ticks"),
	isKey:           setOf("key"),
	isAuth:          setOf("auth"),
	isAuthorization: setOf("authorization"),
	isProgram:       setOf("passwd chpasswd gpasswd htpasswd smbpasswd"),
	isPass:          setOf("pass passe"),
	isActivity:      setOf("session authentication authorization auth signature"),
	isSubject:       setOf("user username account host hostname server for from on at in by as class method thread logger order job event customer client pod namespace algorithm cipher tenant member company organization"),
	isLabel:         setOf("name key field header type path attribute param parameter property variable setting"),
	isValue:         setOf("value values val"),
	isDescription:   descriptions,
	isStored:        setOf("credential credentials"),
}

// endings give a name its secrecy even when they are joined to other letters, as in PGPASSWORD.
var endings = [...][]string{
	password: strings.Fields(`password passwd passphrase passcode passwort passw0rd passw authtok pasword pswd psswd pwd storepass keypass requirepass
		dbpass userpass adminpass rootpass newpass masterauth rootpw bindpw mnemonic seedphrase recoveryphrase secretphrase kennwort contraseña contrasena motdepasse wachtwoord
		lösenord hasło şifre пароль Пароль 密码 密碼 口令 パスワード 비밀번호 securityanswer secretanswer`),
	credential: strings.Fields(`secret token credential creds cookie authorization apikey accesskey accountkey secretkey privatekey
		privkey signingkey encryptionkey appkey applicationkey masterkey authkey licensekey licencekey sharedkey subscriptionkey clientkey
		sessionkey hmackey sshkey secretstring secretbinary authuserinfo amzsignature keymaterial unsealkey recoverykey 密钥 令牌 токен`),
	shortCode: strings.Fields(`pincode otpcode mfacode authcode 2facode totpcode smscode securitycode verificationcode verifycode resetcode
		recoverycode backupcode accesscode confirmationcode activationcode authorizationcode authenticationcode onetimecode logincode tokencode invitecode invitationcode
		socialsecuritynumber 验证码`),
	ifOpaque: strings.Fields(`session sessionid sessid signature bearer authentication oauth csrf xsrf codeverifier devicecode clientassertion
		samlresponse samlart secretid community communitystring rememberme hmac ntlmhash authstring`),
	ifRandom: {"key"},
}

// lastWords give a name its secrecy only as words of their own: pass, but not bypass.
var lastWords = [...]wordSet{
	password:   setOf("pass pw psk senha passe haslo parola"),
	credential: setOf("cred"),
	shortCode:  setOf("pin otp totp cvv cvc ssn puk"),
	ifOpaque:   setOf("auth sess sid sig jwt pat sas salt pepper nthash"),
	ifRandom:   setOf("login assertion seed ticket license licence webhook dek kek"),
	inQuery:    setOf("code codes appid"),
}

var (
	// qualifiers may follow the word that matters.
	qualifiers = setOf(`value val hash hashed digest base confirm confirmation again repeat b base64 hex raw plain plaintext cleartext text
		data string str new old enc encoded encrypted header pem json bytes prod production staging dev test live attempt input`)
	// descriptions end names that describe a secret without holding it.
	descriptions = setOf(`id ids name names type kind file path dir url uri endpoint ref arn version length len size count limit ttl age
		timeout expiry expires expiration at time date ms seconds policy provider algorithm alg method mode class enabled required
		status state error source store location host user username email format prefix scope issuer audience fingerprint uuid
		uid guid identifier action role created updated description namespace title usage link mail form page strength`)
	// plainKeys come before a "key" that opens nothing.
	plainKeys = setOf(`partition sort range row cache primary foreign idempotency object s3 public pub host message record
		dedup shard lock group metric map index hash bucket file issue project get by unique aggregation correlation registry process entity socket websocket log`)
	traceWords   = setOf("trace traceid traceparent span spanid parent correlation request req txn transaction offset timestamp snowflake")
	cardWords    = setOf("card pan cc ccnum ccnumber cardno cardnum cardnumber creditcard visa")
	sessionWords = setOf("session sessions sessionid sess sid")
	// pageWords come before a "token" that is a place in a list or a text.
	pageWords = setOf("page next continuation pagination unexpected idempotency cancellation fencing sync sequence forward backward elevated unrecognized bos eos pad unk postman progress resume cursor elevation")
)

func (t *triggers) addNames() {
	var stems []string
	for _, words := range endings {
		stems = append(stems, words...)
	}
	// These are parts of endings that may be written as several words.
	stems = append(stems, "phrase", "answer", "social", "remember", "saml", "ntlm", "auth", "pass", "code", "sess", "cred")
	for _, stem := range stems {
		if !slices.ContainsFunc(stems, func(other string) bool { return other != stem && strings.Contains(stem, other) }) {
			t.addWord(stem, (*Scanner).named)
		}
	}
	for _, words := range lastWords {
		for word := range words {
			if len(word) >= gramSize-1 && !slices.Contains(stems, word) {
				t.addWordBefore(word, firstSignCode, (*Scanner).named)
			}
		}
	}
	t.addWord("&p=", (*Scanner).shortParameter)
	t.addWord(" p=", (*Scanner).shortParameter)
	for _, word := range []string{"pw=", "pw:", "pw ", `pw"`, "pw'", "pw>"} {
		t.addWord(word, func(s *Scanner, start, end int) { s.named(start, end-1) })
	}
}

// maxName is how much of a name's end is read.
const maxName = 64

// maxCleanName is too short for a token of words.
const maxCleanName = 18

func (s *Scanner) classify(text string) Name {
	words := splitWords(text)
	if len(words) == 0 {
		return Name{}
	}
	var name Name
	last, previous := lastTwo(words)
	for t, words := range traitsByLastWord {
		if words[last] {
			name.traits |= t
		}
	}
	for _, c := range [...]struct {
		trait trait
		holds bool
	}{
		{isIdentifier, slices.Contains(words, "public") || strings.HasSuffix(last, "id") && !strings.HasSuffix(last, "valid")},
		{isTrace, last == "id" && slices.ContainsFunc(words, traceWords.has)},
		{isVersion, strings.HasSuffix(last, "version")},
		{isCard, slices.ContainsFunc(words, cardWords.has)},
		{isCardNumber, cardWords[last] || name.is(isNumber) && cardWords[previous]},
		{isID, last == "id" || last == "ids"},
		{isSession, sessionWords[last] || last == "id" && sessionWords[previous]},
		{isPlaceOfKey, namesPlaceOfKey(text)},
		{isClean, needsNoScan(text)},
		{isDirectory, text == "PWD" || text == "OLDPWD"},
		{mayBeID, last == "key" && traitsByLastWord[isSubject][previous] && !namesPlaceOfKey(text) && !hasEnding(previous+last, credential)},
		{mayBeID, text == "clientToken" || text == "ClientToken" || hasSuffixFold(text, "clientrequesttoken")},
		{isCaller, text == "userIdentity"},
		{isPart, len(words) == 1 && (last == "id" || last == "value" || last == "key")},
	} {
		if c.holds {
			name.traits |= c.trait
		}
	}
	// A short word may end random text by chance. With a number, it is a product or a parameter of another meaning: auth0, sig2.
	isChance := len(last) <= 3 && len(text) >= 16 && alnum.all(text) && looksRandom(text)
	if isNumbered := len(words) == 1 && lastWords[ifOpaque][last] && digit.has(text[len(text)-1]); s.kinds&Token == 0 || isChance || isNumbered {
		return name
	}
	if name.secrecy = secrecyOf(words); name.secrecy == public && !descriptions[last] {
		if name.secrecy = secrecyOfCompound(words); name.secrecy > public {
			name.traits |= isCompound
		}
	}
	return name
}

// needsNoScan reports whether a name is too short and plain to hold anything sensitive.
func needsNoScan(name string) bool {
	return len(name) <= maxCleanName && (letter|joiner|dot).all(strings.TrimPrefix(name, "@")) && upper.count(name) <= 3 ||
		len(name) < minCardDigits && (alnum|joiner).all(name) && !strings.Contains(name, "-")
}

func secrecyOf(words []string) secrecy {
	for n := len(words); n > 0; n-- {
		if level := secrecyOfEnd(words[:n]); level != public {
			return level
		}
		if !qualifiers[words[n-1]] {
			break
		}
	}
	return public
}

// secrecyOfCompound looks for a word that comes earlier, as in TOKEN_GITHUB.
func secrecyOfCompound(words []string) secrecy {
	least := public
	for n := len(words) - 1; n > 0; n-- {
		if level := secrecyOfEnd(words[:n]); level >= credential {
			return ifOpaque
		} else if level == ifOpaque && words[n-1] != "key" {
			least = ifRandom
		}
	}
	return least
}

func lastTwo(words []string) (last, previous string) {
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	return words[len(words)-1], previous
}

func secrecyOfEnd(words []string) secrecy {
	joined := strings.Join(words, "")
	last, previous := lastTwo(words)
	switch {
	case last == "token" && pageWords[previous], last == "key" && plainKeys[previous], lookalikes[last], lookalikes[strings.TrimSuffix(last, "s")], joined == "publickeytoken":
		return public
	case last == "tokens", last == "authorizations": // more often a count, or a list of what is allowed
		return ifOpaque
	case last == "key" && previous != "" && secrecyOfEnd(words[:len(words)-1]) < ifOpaque && !hasEnding(joined, credential):
		return ifOpaque
	}
	for level := password; level > public; level-- {
		if lastWords[level][last] || lastWords[level][joined] || hasEnding(joined, level) || level != ifOpaque && hasEnding(strings.TrimSuffix(joined, "s"), level) {
			return level
		}
	}
	if strings.HasSuffix(last, "pass") || strings.HasSuffix(last, "pw") || strings.Contains(last, "sessionid") {
		return ifOpaque
	}
	return public
}

// lookalikes only end as a secret's name does.
var lookalikes = setOf(`hotkey monkey donkey turkey hockey jockey whiskey pubkey publickey hostkey
	bypass compass surpass overpass underpass trespass encompass multipass renderpass subpass`)

func hasEnding(joined string, level secrecy) bool {
	for _, ending := range endings[level] {
		if n := len(joined) - len(ending); n >= 0 && joined[n] == ending[0] && joined[n:] == ending {
			return true
		}
	}
	return false
}

// splitWords returns the words of a name in lower case, without its numbers.
func splitWords(name string) (words []string) {
	const wordChar = letter | nonASCII
	for i := 0; i < len(name); i++ {
		if !wordChar.has(name[i]) {
			continue
		}
		start := i
		for i++; i < len(name) && wordChar.has(name[i]); i++ {
			if upper.has(name[i]) && (lower.has(name[i-1]) || i > start+1 && i+2 < len(name) && lower.has(name[i+1]) && lower.has(name[i+2])) {
				break
			}
		}
		words = append(words, strings.ToLower(name[start:i]))
		i--
	}
	return words
}

// nameBefore returns the name of the value at i: the word before it, or else the field's name.
func (s *Scanner) nameBefore(i int) Name {
	end := i
	for end > max(i-6, 0) && oneOf(s.text[end-1], " \t\"':=<>[(") {
		end--
	}
	if end == 0 {
		return s.field
	}
	return s.Name(s.text[s.skipBack(end, end-maxName, nameChar):end])
}

// IsClean reports whether the name itself is known to need no scan.
func (n Name) IsClean() bool { return n.is(isClean) }

// IsLabel reports whether a field of this name may name the value that is beside it.
func (n Name) IsLabel() bool { return n.is(isLabel) }

// IsValue reports whether a field of this name may be named by a label beside it.
func (n Name) IsValue() bool { return n.is(isValue) }

// Within returns what the name says of a field in an object named parent.
func (n Name) Within(parent Name) Name {
	if n.is(isKey) && n.is(isPart) && parent.is(isKeyOwner) && n.MayBeSecret() {
		n.secrecy = credential
	}
	if parent.secrecy == credential && n.is(isDescription) && !n.is(isPart) {
		n.secrecy = max(n.secrecy, ifRandom)
	} else if parent.IsSecret() || n.is(isPart) {
		n.secrecy = max(n.secrecy, parent.secrecy)
		n.traits |= parent.traits & isSession
	}
	if n.is(isID) {
		n.traits |= parent.traits & isCaller
	}
	if n.is(isNumber) {
		n.traits |= parent.traits & (isCard | isCardNumber)
	}
	return n
}

// IsSecret reports whether what is nested under the name is secret too.
func (n Name) IsSecret() bool { return n.secrecy >= credential }

// isIssued reports whether a machine makes the secret. People choose plain words, and machines do not.
func (n Name) isIssued() bool { return n.secrecy < password && !n.is(isSecretWord) }

// MayBeSecret reports whether Hides is true of any value.
func (n Name) MayBeSecret() bool { return n.secrecy > public }

// Hides reports whether a field of this name is secret if it holds that value.
func (n Name) Hides(value string) bool {
	switch {
	case !n.MayBeSecret(), isPlaceholder(value), n.is(isDirectory) && value[0] == '/', n.is(mayBeID) && (isUUID(value) || isNumberedName(value)):
		return false
	case n.secrecy == credential && (isNoCredential(value) || isNameInStore(value)), n.is(isPass) && (strings.Contains(value, "://") || strings.HasPrefix(value, "0x0")),
		n.isIssued() && !n.is(isCookie|isAuthorization|isStored) && (isSentence(value) || strings.Contains(value, "(") && isObjectDump(value)):
		return false
	case n.secrecy >= credential, n.is(isAuth) && isLogin(value):
		return true
	case n.is(isKey) && !n.is(isPlaceOfKey) && isLookupKey(value):
		return false
	case n.secrecy == shortCode:
		return len(value) >= 3 && digit.count(value) > 0 && !isReference(value) || looksOpaque(value)
	case n.is(isSession):
		return looksLikeSessionID(value)
	case n.secrecy == ifOpaque:
		isID := n.is(isKey) && !n.is(isPlaceOfKey) && len(value) < minRandomRun && hex.all(value) && lower.count(value) == 0
		return looksOpaque(value) && !isID && !isResourceID(value) && !isObjectDump(value) && !isRelativePath(value) &&
			(!readsAsIdentifier(value) || looksGenerated(value))
	case n.secrecy == inQuery:
		return len(value) >= 16 && looksRandom(value) && space.count(value) == 0
	default:
		return looksGenerated(value) && !isResourceID(value) || isPlainlyPassword(value) && wordBreak.count(value) == 0
	}
}

// isNoCredential knows the flags, paths, versions and marks that no machine issues as a secret.
func isNoCredential(value string) bool {
	switch {
	case strings.HasPrefix(value, "0x"):
		return len(value) <= len("0x")+8
	case isFilePath(value): // base64 may start with a slash too
		return dot.count(value) > 0 || strings.Count(value, "/") > 2 && caseChanges(value) == 0
	case value[0] == '@' && isReference(value), strings.HasSuffix(value, "+password"): // a user, or one with the kind of credential
		return true
	case strings.HasPrefix(value, "http") && strings.Contains(value, "://"):
		return !strings.ContainsAny(value, "@?") && !looksOpaque(value[strings.LastIndexAny(value, "/:")+1:])
	case oneOf(value[0], "<(") && oneOf(value[len(value)-1], ">)"):
		return digit.count(value) == 0 && !looksRandom(value)
	}
	return len(value) < 5 && upper.all(value) || len(value) < 12 && isPackageVersion(value) || isRelativePath(value) || isFileName(value)
}
