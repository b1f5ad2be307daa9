package framing

import "bytes"

var packings = []struct{ name, magic string }{
	{"zstd", "\x28\xb5\x2f\xfd"}, {"xz", "\xfd7zXZ\x00"}, {"lz4", "\x04\x22\x4d\x18"}, {"zip", "PK\x03\x04"}, {"7z", "7z\xbc\xaf\x27\x1c"},
}

// PackedWith names the compression, other than gzip, that data starts as. It is "" for text.
func PackedWith(head []byte) string {
	for _, p := range packings {
		if bytes.HasPrefix(head, []byte(p.magic)) {
			return p.name
		}
	}
	// Its magic alone could be text, so the mark of the first block must follow the digit for its size.
	if bytes.HasPrefix(head, []byte("BZh")) && len(head) > 4 && bytes.HasPrefix(head[4:], []byte("1AY&SY")) {
		return "bzip2"
	}
	return ""
}
