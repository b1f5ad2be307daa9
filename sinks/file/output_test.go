package file

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestLargeAndSmallWritesKeepEveryByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	out, err := openOutput(path)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	var want []byte
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{largestWrite, 1, largestWrite/4 - 1, largestWrite / 4, 4095, 3*largestWrite + 5, largestWrite - 1} {
		lines := make([]byte, size)
		_, _ = random.Read(lines)
		if want = append(want, lines...); out.append(t.Context(), lines) != nil {
			t.Fatalf("writing %d bytes failed", size)
		}
		if got, err := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Fatalf("after %d bytes the file has %d, not %d, or other ones: %v", size, len(got), len(want), err)
		}
	}
	if err := out.sync(); err != nil {
		t.Error(err)
	}
}
