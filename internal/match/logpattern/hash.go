package logpattern

import "math/bits"

// The hashes are stored in snapshots, so they must be the same in every process and release.

func mix(h, v uint64) uint64 {
	hi, lo := bits.Mul64(h^0x9e3779b97f4a7c15, v^0xd1b54a32d192ed03)
	return hi ^ lo + h
}

// Hash returns a hash of a text that is the same in every process.
func Hash(text string) uint64 {
	h, length := uint64(0), uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		h = mix(h, load64(text))
	}
	switch n := len(text); {
	case n >= 4:
		return mix(h+length, load32(text)|load32(text[n-4:])<<(8*(n-4)))
	case n > 0:
		return mix(h+length, uint64(text[0])|uint64(text[n/2])<<(8*(n/2))|uint64(text[n-1])<<(8*(n-1)))
	default:
		return mix(h+length, 0)
	}
}

func load64(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

func load32(text string) uint64 {
	_ = text[3]
	return uint64(uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24)
}
