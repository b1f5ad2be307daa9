package kafka

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSlotIsJavasHash(t *testing.T) {
	// The values of Java's Utils.murmur2, made positive as its partitioner does.
	for key, hash := range map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107} {
		if got := PartitionHash([]byte(key)); got != hash&0x7fffffff {
			t.Errorf("%s: got %d; want %d", key, got, hash&0x7fffffff)
		}
	}
}

func TestTokenFileFollowsARotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	next := (&SASL{TokenFile: path}).tokens()
	for saved, want := range map[string]string{"one": "one", "\uFEFFtwo\r\n": "two", "\n three \n\n": "three"} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := next(); got != want || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	backoff := Backoff{First: time.Second, Longest: 5 * time.Second}
	for failures, most := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 5 * time.Second} {
		if got := backoff.After(failures); got > most || got < most*3/4 {
			t.Errorf("after %d failures: %s", failures, got)
		}
	}
}
