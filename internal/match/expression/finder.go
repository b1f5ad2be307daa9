package expression

import (
	byteorder "encoding/binary"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// finder looks for several needles at once, ignoring ASCII case.
//
// It samples the text: a gram of up to four bytes at every stride-th offset.
// The stride is such that any occurrence of a needle covers a whole sample, so
// only samples that hash like one of a needle's first grams need a closer look.
type finder struct {
	needles []needle
	all     uint64

	gramMask uint32
	stride   int
	slots    [1 << slotBits]uint16 // indexes into chains; 0 is empty
	chains   [][]candidate
}

// needle is lower-case ASCII text that is not empty, and its bit in a result.
type needle struct {
	text string
	bit  uint64
}

// candidate is a needle that has a given gram at offset.
type candidate struct {
	needle
	offset int
}

const (
	slotBits  = 12
	maxStride = 8 // so that the samples' words cover the text
)

func (f *finder) build() {
	shortest := shortest(convertAll(f.needles, func(n needle) string { return n.text }))
	for _, n := range f.needles {
		f.all |= n.bit
	}
	gram := min(shortest, 4)
	if shortest == 4 || shortest == 5 {
		gram = 3 // a few more false alarms, for far fewer samples
	}
	f.gramMask = uint32(uint64(1)<<(8*gram) - 1)
	f.stride = min(shortest-gram+1, maxStride)
	f.chains = [][]candidate{nil}
	for _, n := range f.needles {
		for offset := range f.stride {
			slot := &f.slots[hashGram(uint32(loadPadded(n.text, offset)), f.gramMask)]
			if *slot == 0 {
				*slot, f.chains = uint16(len(f.chains)), append(f.chains, nil)
			}
			f.chains[*slot] = append(f.chains[*slot], candidate{n, offset})
		}
	}
}

// hashGram sets the bit that tells the cases apart. It also confuses some
// punctuation, which only costs a closer look.
func hashGram(word, mask uint32) uint32 {
	return ((word | 0x20202020) & mask) * 0x9E3779B1 >> (32 - slotBits)
}

// find returns the bits of the needles that text contains. Unless it has found them
// all, it has also seen whether text is ASCII.
func (f *finder) find(text string) (found uint64, ascii bool) {
	var seen uint64
	for i := 0; ; i += f.stride {
		var chain uint16
		if i, chain, seen = f.nextSample(text, i, seen); chain == 0 {
			return found, seen&highBits == 0
		}
		for _, c := range f.chains[chain] {
			start := i - c.offset
			if found&c.bit == 0 && start >= 0 && start+len(c.text) <= len(text) && equalsLower(text[start:start+len(c.text)], c.text) {
				if found |= c.bit; found == f.all {
					return found, false
				}
			}
		}
	}
}

// nextSample returns the first sample from offset i that has candidates. It adds
// the bits of the bytes that it passes to seen.
func (f *finder) nextSample(text string, i int, seen uint64) (int, uint16, uint64) {
	mask, stride, slots := f.gramMask, f.stride, &f.slots
	for last := len(text) - 8; i <= last; i += stride {
		word := load64(text, i)
		seen |= word
		if chain := slots[hashGram(uint32(word), mask)]; chain != 0 {
			return i, chain, seen
		}
	}
	if i >= len(text) {
		return i, 0, seen
	}
	word := loadPadded(text, i)
	for seen |= word; i < len(text); i, word = i+stride, word>>(8*stride) {
		if chain := slots[hashGram(uint32(word), mask)]; chain != 0 {
			return i, chain, seen
		}
	}
	return i, 0, seen
}

const ones, highBits = 0x0101010101010101, 0x8080808080808080

// load64 returns the eight bytes from offset i, which the caller has checked are there.
func load64(s string, i int) uint64 {
	return byteorder.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// loadPadded is load64 with zeros past the end of s.
func loadPadded(s string, i int) (word uint64) {
	if from := min(i, len(s)-8); from >= 0 {
		return load64(s, from) >> (8 * (i - from))
	}
	for n := range len(s) - i {
		word |= uint64(s[i+n]) << (8 * n)
	}
	return word
}

var lowerASCII = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if 'A' <= c && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()

// equalsLower reports whether text, with its ASCII letters lowered, is lower.
func equalsLower(text, lower string) bool {
	if len(text) != len(lower) {
		return false
	}
	if last := len(text) - 8; last >= 0 {
		for i := 0; i < last; i += 8 {
			if lowerWord(load64(text, i)) != load64(lower, i) {
				return false
			}
		}
		return lowerWord(load64(text, last)) == load64(lower, last)
	}
	for i := range len(text) {
		if lowerASCII[text[i]] != lower[i] {
			return false
		}
	}
	return true
}

// lowerWord lowers the ASCII letters among eight bytes.
func lowerWord(word uint64) uint64 {
	low := word &^ highBits
	capitals := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ word & highBits
	return word | capitals>>2
}

func isASCII(s string) bool {
	var seen uint64
	if len(s) < 8 {
		for i := range len(s) {
			seen |= uint64(s[i])
		}
		return seen < utf8.RuneSelf
	}
	for i := 0; i < len(s)-8; i += 8 {
		seen |= load64(s, i)
	}
	return (seen|load64(s, len(s)-8))&highBits == 0
}

// foreignCases are all the characters outside ASCII whose upper or lower case is in it.
var foreignCases = []string{"\u0130", "\u0131", "\u017f", "\u212a"}

// recasesToASCII reports whether changing the case of s could make an ASCII
// letter out of something else, which a finder would miss.
func recasesToASCII(s string) bool {
	for _, letter := range foreignCases {
		if strings.Contains(s, letter) {
			return true
		}
	}
	return false
}
