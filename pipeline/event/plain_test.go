package event

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Every text ends at or just before a page that cannot be read.
func TestPlainScansAgreeAndStayInBounds(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil || unix.Mprotect(memory[page:], unix.PROT_NONE) != nil {
		t.Fatal("cannot map a guard page", err)
	}
	copy(memory, bytes.Repeat([]byte("x"), page))
	check := func(text []byte, want int) {
		s, dst := Freeze(text), make([]byte, len(text)+copySlack+1)
		for _, copyPlain := range []func(*byte, string) int{copyPlain, portableCopyPlain} {
			clear(dst)
			if copied := copyPlain(&dst[0], s); copied != want || string(dst[:want]) != s[:want] || dst[len(dst)-1] != 0 {
				t.Fatalf("%q: got %q; want %d bytes", s, dst[:copied], want)
			}
		}
		for _, mark := range []func(*byte, string) (int, int){markSpecials, portableMarkSpecials} {
			var window specials
			if s == "" {
				continue
			}
			before, size := mark(&window.bits[0], s)
			for i := range len(s) {
				if marked := window.bits[(before+i)/8]>>((before+i)%8)&1 == 1; marked != (i == want) || before+len(s) > size {
					t.Fatalf("%q: byte %d is wrong in %d bits of %b, from bit %d", s, i, size, window.bits, before)
				}
			}
		}
	}
	for _, gap := range []int{0, 1, 15, 16} {
		for _, length := range []int{0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65} {
			text := memory[page-gap-length : page-gap]
			check(text, length)
			for at := range text {
				for c := range 256 {
					if text[at] = byte(c); c < ' ' || c > 127 || c == '"' || c == '\\' {
						check(text, at)
					} else {
						check(text, length)
					}
				}
				text[at] = 'x'
			}
		}
	}
}
