package event

// markSpecials fills a window's bits from the start of s, which is not empty. It returns how many
// of them stand for bytes before s, and how many there are: a multiple of 8, up to windowSize.
//
//go:noescape
func markSpecials(dst *byte, s string) (before, size int)

// copyPlain copies and counts the plain bytes that s starts with. dst has room for
// len(s)+copySlack bytes.
//
//go:noescape
func copyPlain(dst *byte, s string) int

// copyPlainFields writes fields as JSON, each after a comma, while their names are plain, their values
// are plain strings and there is room. It returns how many it wrote, in how many bytes. With named,
// those end with the next one's name and colon.
//
//go:noescape
func copyPlainFields(room []byte, fields []Field) (copied, size int, named bool)
