package framing

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
)

func gunzip(data []byte) (string, error) {
	text, err := io.ReadAll(new(Settings).Gunzip(bytes.NewReader(data)))
	return string(text), err
}

func gzippedUnder(header gzip.Header, text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Header = header
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.Bytes()
}

func TestAGzipHeaderMayBeLong(t *testing.T) {
	member := gzippedUnder(gzip.Header{Name: strings.Repeat("n", 600), Comment: strings.Repeat("c", 100_000), Extra: make([]byte, 60_000)}, "a\n")
	if got, err := gunzip(bytes.Repeat(member, 2)); got != "a\na\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamagedGzipIsAnError(t *testing.T) {
	member := gzippedUnder(gzip.Header{Name: "name", Comment: "comment", Extra: []byte("extra")}, "a\n")
	for size := 1; size < len(member); size++ {
		if _, err := gunzip(member[:size]); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("the first %d bytes gave %v", size, err)
		}
	}
	for _, fromEnd := range []int{8, 4} {
		damaged := bytes.Clone(member)
		damaged[len(damaged)-fromEnd]++
		if _, err := gunzip(damaged); err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("a wrong trailer gave %v", err)
		}
	}
}
