package logpattern

import (
	"net/http"
	"slices"
	"strings"
)

// These lists do not decide what is a failure. Those of outcomes and failures only keep apart
// what the evidence alone would let vary.

func hashes(words string) map[uint64]bool {
	set := map[uint64]bool{}
	for word := range strings.FieldsSeq(words) {
		set[Hash(word)] = true
	}
	return set
}

const timeUnitNames = "ns us µs μs ms msec millis milliseconds microseconds nanoseconds s sec secs seconds"

var timeUnits, units = hashes(timeUnitNames), hashes(timeUnitNames + " B kB KB MB GB KiB MiB GiB bytes Bytes")

// IsUnit reports whether a word is a unit of time or size.
func IsUnit(word string) bool { return units[Hash(word)] }

// IsRequestMethod is true of the words that show an event to be an HTTP request.
func IsRequestMethod(word string) bool {
	switch word {
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS":
		return true
	default:
		return false
	}
}

// outcomeEndings end the word before an outcome, as in exit_code=2 or "answered 503".
var outcomeEndings = strings.Fields("status code state result outcome reason error err errno exit exited signal level severity " +
	"priority verdict action event answered returned responded response")

func introducesOutcome(word string) bool {
	return strings.EqualFold(word, "rc") || slices.ContainsFunc(outcomeEndings, func(ending string) bool {
		return len(word) >= len(ending) && strings.EqualFold(word[len(word)-len(ending):], ending)
	})
}

var failureStems = strings.Fields("fail err den refus reject declin abort timeout timed kill crash invalid unabl cannot unreach unavail " +
	"unauth forbid expir lost corrupt cancel block drop panic fatal exceed missing broken down dead null none nil unknown false")

// soundsLikeOutcome is true of an English verb in the past, which a name rarely is.
func soundsLikeOutcome(word string) bool {
	return len(word) > len("ahmed") && strings.HasSuffix(word, "ed")
}

func soundsLikeFailure(word string) bool {
	return strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Error") || slices.ContainsFunc(failureStems, func(stem string) bool {
		const longestEnding = 5
		return len(word) >= len(stem) && word[0]|0x20 == stem[0] && len(word) <= len(stem)+longestEnding && strings.EqualFold(word[:len(stem)], stem)
	})
}

// httpStatus returns the status that a value could be, or 0. Proxies add some to the standard's.
func httpStatus(text string) int {
	if len(text) != 3 || skipDigits(text, 0) != 3 {
		return 0
	}
	n := int(text[0]-'0')*100 + int(text[1]-'0')*10 + int(text[2]-'0')
	if http.StatusText(n) != "" || n == 444 || n == 460 || n >= 494 && n <= 499 || n >= 520 && n <= 530 {
		return n
	}
	return 0
}
