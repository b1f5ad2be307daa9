package syslog

import (
	"testing"
	"time"
)

func FuzzAnEarlierTimeChangesNoVerdict(f *testing.F) {
	for _, second := range []string{"07Z", "07.5Z", "60Z", "7Z", "07.Z", "07,5Z", "07.1234567891Z", "07+01:00", "07", ""} {
		f.Add("2026-03-05T09:08:01.25Z", "2026-03-05T09:08:"+second)
		f.Add("2026-03-05T09:08:"+second, "2026-03-05T09:08:02.11Z")
	}
	f.Add("2026-03-05T9:08:01.25Z", "2026-03-05T9:08:059Z")
	f.Fuzz(func(t *testing.T, earlier, word string) {
		var c clock
		c.isRFC3339(earlier)
		if _, err := time.Parse(time.RFC3339, word); c.isRFC3339(word) != (err == nil) {
			t.Errorf("after %q, %q is judged otherwise than by time.Parse: %v", earlier, word, err)
		}
	})
}
