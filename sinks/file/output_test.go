package file

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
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

func TestTwoWritersOfOneFileCutNoLine(t *testing.T) {
	path, lines := filepath.Join(t.TempDir(), "out"), [2]string{strings.Repeat("a", 999) + "\n", "b\n"}
	var writers sync.WaitGroup
	for i, line := range lines {
		out, err := openOutput(path)
		if err != nil {
			t.Fatal(err)
		}
		defer out.Close()
		out.mu = new(sync.Mutex) // as in another process
		writers.Go(func() {
			for range [...]int{20, 5000}[i] {
				if err := out.append(t.Context(), []byte(strings.Repeat(line, [...]int{1000, 1}[i]))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	written, err := os.ReadFile(path)
	if len(written) != 20_010_000 {
		t.Fatalf("the file has %d bytes: %v", len(written), err)
	}
	for line := range strings.Lines(string(written)) {
		if line != lines[0] && line != lines[1] {
			t.Fatalf("a line of %d bytes was cut or joined", len(line))
		}
	}
}

func TestARepairUnderAnotherNameCutsNoAppend(t *testing.T) {
	dir := t.TempDir()
	out, err := openOutput(filepath.Join(dir, "out"))
	if err = errors.Join(err, os.Symlink("out", filepath.Join(dir, "alias"))); err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	alias, err := openOutput(filepath.Join(dir, "alias"))
	if err != nil {
		t.Fatal(err)
	}
	defer alias.Close()
	lines, done := []byte(strings.Repeat(`{"text":"`+strings.Repeat("a", 988)+"\"}\n", 1000)), make(chan struct{})
	go func() {
		defer close(done)
		for range 30 {
			if err := out.append(t.Context(), lines); err != nil {
				t.Error(err)
			}
		}
	}()
	for repairing := true; repairing; {
		select {
		case <-done:
			repairing = false
		default:
			if trimmed, err := alias.endLastLine(); trimmed > 0 || err != nil {
				t.Errorf("%d bytes were cut: %v", trimmed, err)
			}
		}
	}
}
