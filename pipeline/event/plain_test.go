package event

import (
	"bytes"
	"os"
	"strings"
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
		checkPlainFields(t, s, want == len(s))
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

// checkPlainFields tries a text as a name and as a value, with room for all and with little.
func checkPlainFields(t *testing.T, s string, plain bool) {
	const guard, lookalike = "\xff", int64(KindString)<<kindShift | 1
	fields := []Field{{"a", String(s)}, {s, String("b")}, {"c", Int(lookalike)}}
	parts := []string{"", `,"a":`, `"` + s + `"`, `,"` + s + `":`, `"b"`, `,"c":`}
	for _, copyFields := range []func([]byte, []Field) (int, int, bool){copyPlainFields, portableCopyPlainFields} {
		for _, room := range []int{0, len(s) + 5 + fieldSlack, 256} {
			var memory [257]byte
			memory[room] = guard[0]
			copied, size, named := copyFields(memory[:room], fields)
			written := 1 + 2*copied
			if named {
				written++
			}
			if written > len(parts) || !plain && copied > 0 || plain && room == 256 && written < len(parts) || string(memory[:size]) != strings.Join(parts[:written], "") || memory[room] != guard[0] {
				t.Fatalf("%q in %d bytes: got %d fields in %q, named: %v", s, room, copied, memory[:size], named)
			}
		}
	}
}
