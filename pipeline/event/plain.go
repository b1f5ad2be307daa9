package event

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
	"unsafe"
)

// A plain byte is ASCII that stands for itself in a JSON string. Finding runs of
// them is most of the work of reading and writing JSON, so amd64 does it in
// assembly. The functions here define what that must do, and serve elsewhere.

// copySlack is how far past the copied bytes copyPlain may write.
const copySlack = 16

// fieldSlack is the room that copyPlainFields needs beyond a name or value.
const fieldSlack = copySlack + len(`,"":"`)

// specials is a window on a text, with a bit for each byte that is not plain.
type specials struct {
	// from and size place the window, which may start before the text and end after it.
	from, size int
	bits       [windowSize/8 + 8]byte
}

const windowSize = 512

// near returns the bits from offset i. They are zero past the window, and may be after 56 bytes.
func (s *specials) near(i int) uint64 {
	at := uint(i - s.from)
	if at >= uint(s.size) {
		return 0
	}
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(&s.bits), at/8))[:]) >> (at % 8)
}

// next returns the first offset from i that is not plain, or the end of the text.
func (s *specials) next(text string, i int) int {
	for i < len(text) {
		if uint(i-s.from) >= uint(s.size) {
			before, size := markSpecials(&s.bits[0], text[i:])
			s.from, s.size = i-before, size
			binary.LittleEndian.PutUint64(s.bits[size/8:], 0)
		}
		if near := s.near(i); near != 0 {
			return min(i+bits.TrailingZeros64(near), len(text))
		}
		i = min(i+56, s.from+s.size)
	}
	return len(text)
}

// endOfWide returns the first offset from i that is ASCII, or the end of the text.
func endOfWide(text string, i int) int {
	const highs = 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		if ascii := ^binary.LittleEndian.Uint64([]byte(text[i:i+8])) & highs; ascii != 0 {
			return i + bits.TrailingZeros64(ascii)/8
		}
	}
	for i < len(text) && text[i] >= utf8.RuneSelf {
		i++
	}
	return i
}

func portableMarkSpecials(dst *byte, s string) (before, size int) {
	const gather = 0x0002040810204081 // moves each byte's high bit to the top byte
	marks, src := unsafe.Slice(dst, windowSize/8), unsafe.Slice(unsafe.StringData(s), min(len(s), windowSize))
	for ; size+8 <= len(src); size += 8 {
		marks[size/8] = byte(specialsOfWord(binary.LittleEndian.Uint64(src[size:])) * gather >> 56)
	}
	if size < len(src) {
		var last [8]byte
		copy(last[:], src[size:])
		marks[size/8] = byte(specialsOfWord(binary.LittleEndian.Uint64(last[:])) * gather >> 56)
		size += 8
	}
	return 0, size
}

// specialsOfWord sets the high bit of each byte that is not plain.
func specialsOfWord(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	low := word &^ highs
	// Flipping bit 1 moves the quote to 0x20, next to the control characters. No sum carries.
	plain := ((low ^ ones*2) + ones*(0x80-0x21)) & ((low ^ ones*'\\') + ones*0x7f)
	return (word | ^plain) & highs
}

func portableCopyPlain(dst *byte, s string) int {
	src, n := unsafe.Slice(unsafe.StringData(s), len(s)), 0
	for n+8 <= len(s) && specialsOfWord(binary.LittleEndian.Uint64(src[n:])) == 0 {
		n += 8
	}
	for n < len(s) && byte(specialsOfWord(uint64(s[n]))) == 0 {
		n++
	}
	return copy(unsafe.Slice(dst, len(s)), s[:n])
}

func portableCopyPlainFields(room []byte, fields []Field) (copied, size int, named bool) {
	for i := range fields {
		name, text := fields[i].Name, fields[i].Value.Str()
		if size+len(name)+fieldSlack > len(room) || portableCopyPlain(&room[size+2], name) < len(name) {
			return i, size, false
		}
		room[size], room[size+1] = ',', '"'
		size += len(name) + len(`,"":`)
		room[size-2], room[size-1], room[size] = '"', ':', '"'
		if fields[i].Value.Kind() != KindString || size+len(text)+fieldSlack > len(room) || portableCopyPlain(&room[size+1], text) < len(text) {
			return i, size, true
		}
		size += len(text) + len(`""`)
		room[size-1] = '"'
	}
	return len(fields), size, false
}
