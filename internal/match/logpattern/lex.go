package logpattern

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// kind is what a lexeme is, by its form alone.
type kind uint8

const (
	kindMark kind = iota // in a generalized line, a word or name that varies
	kindWord
	kindTime
	// The kinds from here on are values: what they mean is a matter of evidence.
	kindInteger
	kindDecimal // or a duration such as 04:59
	kindAddress
	kindOpaque // letters and digits together, or a version
)

// Classes of byte for lex. A run's class is the union of its bytes'.
const (
	byteDigit = 1 << iota
	byteHex   // a to f
	byteLetter
	byteWide // part of a character beyond ASCII
	byteSpace
	byteMark
)

var byteClasses = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c >= '0' && c <= '9':
			table[c] = byteDigit
		case c >= 'a' && c <= 'f':
			table[c] = byteHex
		case c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
			table[c] = byteLetter
		case c >= utf8.RuneSelf:
			table[c] = byteLetter | byteWide
		case c == ' ' || c == '\t' || c == '\r' || c == 0:
			table[c] = byteSpace
		default:
			table[c] = byteMark
		}
	}
	return table
}()

// at is 0 beyond the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' < 10 }

func skipSpace(text string, i int) int {
	for i < len(text) && byteClasses[text[i]] == byteSpace {
		i++
	}
	return i
}

func skipDigits(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// run returns the end and the class of the letters and digits at i. It stops once it has met
// both a digit and a character beyond ASCII, which lex never joins.
func run(text string, i int) (end int, class uint8) {
	for ; i < len(text) && byteClasses[text[i]] < byteSpace && ^class&(byteDigit|byteWide) != 0; i++ {
		class |= byteClasses[text[i]]
	}
	return i, class
}

// plainWord returns the end and the Hash of the ASCII letters at i if lex could only take them for
// a word, or else i. It reads eight bytes at a time, since a branch for each is what costs most.
func plainWord(text string, i int) (end int, hash uint64) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for end = i; end+8 <= len(text); end += 8 {
		chunk := load64(text[end:])
		lower := chunk&^tops | 0x20*ones
		others := (chunk | ^(lower + (0x80-'a')*ones) | (lower + (0x7f-'z')*ones)) & tops
		if others == 0 {
			hash = mix(hash, chunk)
			continue
		}
		n := bits.TrailingZeros64(others) / 8
		end += n
		if c := text[end]; end == i || byteClasses[c] < byteSpace || c == '-' && end-i == 8 || c == ':' && end-i == 2 || end-i == 3 && text[i] <= 'Z' {
			break
		}
		return end, mix(hash+uint64(end-i), chunk&(1<<(8*n&63)-1))
	}
	return i, 0
}

// lexWide reads a word with characters beyond ASCII, or a mark that is one. Many scripts put
// no space around a number or a foreign name, so neither is a part of their words.
func lexWide(text string, i int) (end int, _ kind) {
	first, width := utf8.DecodeRuneInString(text[i:])
	if !isWordPart(first) {
		return i + width, kindMark
	}
	for end = i + width; end < len(text); end += width {
		var r rune
		if r, width = utf8.DecodeRuneInString(text[end:]); !isWordPart(r) || isUnspaced(r) != isUnspaced(first) {
			break
		}
	}
	return end, kindWord
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) || r == utf8.RuneError }

// isUnspaced is true of the scripts that put no space between words: Thai to Tibetan, and the CJK ones.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && r < 0x10a0 || r >= 0x2e80 && r < 0xac00 || r >= 0xf900 && r < utf8.RuneError
}

// colourEnd returns the end of the terminal's colour code at i, or else i+1.
func colourEnd(text string, i int) int {
	end := i + 2
	for isDigit(at(text, end)) || at(text, end) == ';' {
		end++
	}
	if at(text, i+1) != '[' || at(text, end) != 'm' {
		return i + 1
	}
	return end + 1
}

const escape = 0x1b

// lex reads the lexeme at i, which is not a space. It joins digits across punctuation only in
// the known forms of times, addresses and identifiers, so that a status beside an identifier,
// as in 81723,503 or 0/0/1/503, is judged by itself.
func lex(text string, i int) (end int, _ kind) {
	if byteClasses[text[i]] == byteMark {
		if text[i] == '-' && skipDigits(text, i+1) > i+16 { // a signed 64-bit identifier
			return skipDigits(text, i+1), kindOpaque
		}
		if text[i] == escape {
			return colourEnd(text, i), kindMark
		}
		return i + 1, kindMark
	}
	end, class := run(text, i)
	if class&byteWide != 0 {
		if class&byteDigit == 0 || isDigit(text[end-1]) {
			return lexWide(text, i)
		}
		return lex(text[:end-1], i)
	}
	if end-i == 8 && at(text, end) == '-' && isUUID(text[i:]) {
		return i + uuidLength, kindOpaque
	}
	if end-i == 2 && at(text, end) == ':' && isMAC(text[i:]) {
		return i + macLength, kindAddress
	}
	if class&byteDigit == 0 {
		if end-i == 3 && text[i] <= 'Z' {
			if timeEnd := lexNamedTime(text, i); timeEnd > i {
				return timeEnd, kindTime
			}
		}
		return end, kindWord
	}
	digits := skipDigits(text, i)
	if digits > i {
		if timeEnd := lexTime(text, i, digits); timeEnd > i && mayBeDuration(text[i:timeEnd]) {
			return timeEnd, kindDecimal
		} else if timeEnd > i && standsForNoTime(text[i:timeEnd]) {
			return timeEnd, kindWord
		} else if timeEnd > i {
			return timeEnd, kindTime
		}
		if at(text, digits) == '.' && isDigit(at(text, digits+1)) {
			return lexDotted(text, i)
		}
		if digits == end {
			if isMinutesAndSeconds(text, i) {
				return i + len("04:59"), kindDecimal
			}
			if last := lexHyphenatedAddress(text, i); last > i {
				return last, kindAddress
			}
			return end, kindInteger
		}
	}
	return lexMixed(text, i, end, class)
}

// lexMixed parts a number from its unit, and from the letters before it, as in 12ms and E0101.
// A long number is parted from whole words too, as in job81723denied.
func lexMixed(text string, i, end int, class uint8) (int, kind) {
	const longestUnit, longNumber = 5, 4
	if class&byteLetter == 0 && end-i >= 4 {
		return end, kindOpaque
	}
	if digits := skipDigits(text, i); digits > i {
		if _, rest := run(text, digits); rest&byteDigit == 0 && (end-digits <= longestUnit || digits-i >= longNumber) || isMinutesThenSeconds(text, digits) {
			return digits, kindInteger
		}
		return end, kindOpaque
	}
	letters := i
	for !isDigit(text[letters]) {
		letters++
	}
	// A name such as R07-M1-NC is one value, for as long as no part is a number or a word.
	joined := end
	for letters-i <= 2 && at(text, joined) == '-' {
		next, class := run(text, joined+1)
		if class == 0 || class == byteDigit || class&byteWide != 0 || class&byteDigit == 0 && next-joined > 3 {
			break
		}
		joined = next
	}
	digits := skipDigits(text, letters)
	if _, rest := run(text, digits); joined == end && (digits == end || digits-letters >= longNumber && rest&byteDigit == 0) {
		return letters, kindWord
	}
	return joined, kindOpaque
}

func lexDotted(text string, i int) (end int, _ kind) {
	parts := 1
	for end = skipDigits(text, i); at(text, end) == '.' && isDigit(at(text, end+1)); parts++ {
		end = skipDigits(text, end+1)
	}
	switch parts {
	case 2:
		return end, kindDecimal
	case 4:
		return end, kindAddress
	default:
		return end, kindOpaque
	}
}

func isAddress(text string, i int) bool {
	_, k := lexDotted(text, i)
	return k == kindAddress
}

// lexHyphenatedAddress returns the end of the address in a host's name, as in ip-10-0-3-17, or else i.
func lexHyphenatedAddress(text string, i int) int {
	end := i - 1
	for range 4 {
		next := skipDigits(text, end+1)
		if width := next - end - 1; at(text, end) != '-' || width == 0 || width > 3 || width == 3 && text[end+1:next] > "255" {
			return i
		}
		end = next
	}
	return end
}

func isMAC(text string) bool {
	for i := 0; i < macLength; i += 3 {
		if end, _ := run(text, i); end != i+2 || end < macLength && at(text, end) != ':' {
			return false
		}
	}
	return true
}

const uuidLength, macLength = 36, 17

func isUUID(text string) bool {
	return len(text) >= uuidLength && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		!strings.ContainsFunc(text[:uuidLength], func(r rune) bool {
			return r != '-' && (r > 'f' || byteClasses[r|0x20]&(byteDigit|byteHex) == 0)
		})
}
