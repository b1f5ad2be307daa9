package detect

import "strings"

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
