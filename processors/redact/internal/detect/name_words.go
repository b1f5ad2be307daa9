package detect

import (
	"slices"
	"strings"
)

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

// lookalikes only end as a secret's name does.
var lookalikes = setOf(`hotkey monkey donkey turkey hockey jockey whiskey pubkey publickey hostkey
	bypass compass surpass overpass underpass trespass encompass multipass renderpass subpass`)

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
