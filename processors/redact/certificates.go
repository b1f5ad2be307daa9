package redact

import (
	"crypto/x509"
	"encoding/base64"
	"slices"
	"strings"

	"weir/pipeline/event"
)

// maxCertificate bounds the text in which later runs of base64 are looked up.
const maxCertificate = 16 << 10

// certificateAt returns the base64 of the certificate that comes a line at a time at the start of
// events, or "". A key's lines look the same, and may follow a certificate's BEGIN line if a log is
// spread over workers or partitions. So the lines must all be here, and must parse.
func certificateAt(events []event.Event) string {
	line := func(e event.Event) event.Value { return e.Body }
	if first := events[0].Body; first.Kind() == event.KindObject {
		n := slices.IndexFunc(first.Fields(), func(f event.Field) bool { return lastWord(f.Value) == "CERTIFICATE-----" })
		if n < 0 {
			return ""
		}
		line = func(e event.Event) event.Value {
			v, _ := e.Body.Get(first.Fields()[n].Name)
			return v
		}
	}
	var body strings.Builder
	for _, e := range events[1:] {
		word := lastWord(line(e))
		if word == "" || strings.Contains(word, "-") || body.Len()+len(word) > maxCertificate {
			break
		}
		body.WriteString(word)
	}
	if der, err := base64.StdEncoding.DecodeString(body.String()); err == nil {
		if _, err := x509.ParseCertificate(der); err == nil {
			return body.String()
		}
	}
	return ""
}

// lastWord returns "" for a value that is no text.
func lastWord(v event.Value) string {
	if v.Kind() != event.KindString {
		return ""
	}
	text := strings.TrimSpace(v.Str())
	return text[strings.LastIndexAny(text, " \t")+1:]
}
