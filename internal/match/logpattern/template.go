package logpattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxTokens bounds a template, and so the depth of a match.
const maxTokens = 1000

// Template is a parsed pattern.
type Template struct {
	text   string
	tokens []string
}

// Parse reads a template. A message as it stands is one: its values are placeholders.
func Parse(text string) (Template, error) {
	t := Template{text: text}
	s := scanner{text: text, template: true}
	for token := s.next(); token != ""; token = s.next() {
		switch {
		case token == lineBreak:
			return Template{}, errors.New("a pattern is one line; end it with " + restPlaceholder + " to match further lines")
		case len(t.tokens) > 0 && t.tokens[len(t.tokens)-1] == restPlaceholder:
			return Template{}, errors.New(restPlaceholder + " stands for the rest of the text, so it must come last; use " + wordPlaceholder + " for one word")
		case len(t.tokens) == maxTokens:
			return Template{}, fmt.Errorf("the pattern has more than %d words and marks; end it sooner with %s", maxTokens, restPlaceholder)
		case embedsPlaceholder(token):
			return Template{}, fmt.Errorf("a placeholder stands for a whole word, so %q would never match; write the placeholder alone", token)
		}
		t.tokens = append(t.tokens, token)
	}
	if len(t.tokens) == 0 {
		return Template{}, errors.New("the pattern is empty; paste a message, and write " + wordPlaceholder + " for each word that varies")
	}
	return t, nil
}

// UnmarshalText lets a Template be a setting.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}

func (t Template) String() string { return t.text }

// Words returns the fixed words, without marks and placeholders.
func (t Template) Words() []string { return fixedWords(t.tokens) }

// IsSpecific reports whether enough of the template is fixed that a message of
// another kind is unlikely to fit it.
func (t Template) IsSpecific() bool { return isSpecific(t.tokens) }

func fixedWords(tokens []string) []string {
	return slices.DeleteFunc(slices.Clone(tokens), func(token string) bool {
		return isMark(token) || token == valuePlaceholder || token == wordPlaceholder || token == restPlaceholder || strings.Trim(token, "-.*>") == ""
	})
}

func isSpecific(tokens []string) bool {
	placeholders := 0
	for _, token := range tokens {
		if token == wordPlaceholder {
			placeholders++
		}
	}
	words := len(fixedWords(tokens))
	return words >= max(2, 2*placeholders+1) || words == 1 && len(tokens) == 1
}
