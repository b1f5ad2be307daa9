//go:build !amd64

package event

func markSpecials(dst *byte, s string) (before, size int) { return portableMarkSpecials(dst, s) }

func copyPlain(dst *byte, s string) int { return portableCopyPlain(dst, s) }

func copyPlainFields(room []byte, fields []Field) (copied, size int, named bool) {
	return portableCopyPlainFields(room, fields)
}
