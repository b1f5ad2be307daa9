package logpattern

import (
	"strings"
	"unicode/utf8"
)

// generalize finds the words and names of the line that are known to vary, such as users and
// paths. If there are any, it leaves the line in l.general with a kindMark for each, and returns
// that shape. kind is the shape also without the words that are no surprise.
//
// Words tell messages apart far more often than values do, so they need more evidence: many
// different ones that keep coming, with none dominant, in lines that have the same punctuation, the
// same words before, and the same word after.
func (l *Learner) generalize(group uint64) (key, kind uint64, changed bool) {
	lexemes := l.line.lexemes
	skeleton, context := l.line.skeleton(), group
	// A name's evidence does not depend on the names before it, so all of a line's are learnt at once.
	nameContext := context
	l.general = l.general[:0]
	// A new word is new to its own place, and to the place before it. From there on every
	// context is new, and only a name's is worth remembering.
	novel, anyOrdinary := 0, false
	names, compoundEnd := l.line.names, 0
	for i := 0; i < len(lexemes); {
		x, next := &lexemes[i], i+1
		hash, marks := x.masked(), x.marks
		var n *name
		if len(names) > 0 && names[0].first == i {
			n, names = &names[0], names[1:]
			next, marks, hash = n.next, n.marks, wordsOf(0, lexemes[i:n.next])
		}
		role, place := literal, uint64(0)
		if n != nil || novel < 2 && !x.fixed && x.kind == kindWord {
			before, after := nameContext, uint64(0)
			if n == nil { // a name's form is evidence enough of its position, and of its words'
				before, after = context, skeleton+letterCase(x.text)
				if next < len(lexemes) && i >= compoundEnd && (len(names) == 0 || names[0].first != next) {
					after += lexemes[next].masked()
				}
			}
			place = mix(before+marks, after)
			role = l.roleOf(place, hash, lexemes[i:next], n, i < compoundEnd)
			switch {
			case role == compound:
				compoundEnd = next
				continue // its words are next
			case role == varying && !mayVary(lexemes, i, next, n):
				role = stranger
			case (role == ordinary || role == unsettled) && !mayVary(lexemes, i, next, n):
				role = literal
			}
			if role >= unsettled {
				novel = 0
			} else if role == unheardOf && n == nil {
				novel++
			}
		}
		kept := uint64(0)
		switch {
		case n != nil && role == varying:
			kept, changed = l.generalizeName(place, n), true
		case n == nil && role >= stranger:
			hole := *x
			hole.kind, hole.isStranger, changed = kindMark, role == stranger, true
			l.general = append(l.general, hole)
		default:
			if end := len(l.general); n != nil && role >= unsettled {
				l.generalizeName(place, n) // for the evidence alone
				l.general = l.general[:end]
			}
			l.general = append(l.general, lexemes[i:next]...)
		}
		if role == ordinary || role == unsettled || role == varying {
			kind, anyOrdinary = mix(kind+marks, kept), anyOrdinary || role != varying
		} else {
			kind = mix(kind+marks, hash)
		}
		if i = next; role >= unsettled {
			hash = 0
		}
		if context = mix(context, hash); n == nil && i > compoundEnd {
			nameContext = mix(nameContext, hash)
		} else if n != nil || i == compoundEnd {
			nameContext = mix(nameContext, 0)
		}
	}
	if key = l.line.shape; changed {
		key = mix(wordsOf(mix(group, 1), l.general), l.line.marks)
	}
	if !anyOrdinary {
		return key, key, changed
	}
	return key, mix(kind+group, l.line.marks), changed
}

// wordsOf extends a hash. It is the same for lexemes that differ only in their values and times.
func wordsOf(hash uint64, lexemes []lexeme) uint64 {
	for i := range lexemes {
		hash = mix(hash+lexemes[i].marks, lexemes[i].masked())
	}
	return hash
}

// mayVary is false where the words themselves say that they are an outcome, and for a word that
// is all of a message.
func mayVary(lexemes []lexeme, first, next int, n *name) bool {
	isName, isPath := n != nil, n.isPath()
	for i := first; i < next; i++ {
		if x := &lexemes[i]; x.kind == kindWord && (isPhrase(x.text) || !isPath && soundsLikeOutcome(x.text) || soundsLikeFailure(x.text)) {
			return false
		}
	}
	if first == 0 || lexemes[first-1].kind != kindWord {
		return true
	}
	before := &lexemes[first-1]
	alone := before.fixed && isTextField(before.text) && (next == len(lexemes) || lexemes[next].fixed)
	return !introducesOutcome(before.text) && (isName || !alone)
}

// letterCase tells lower, Capital, UPPER and CamelCase apart. A word needs many others of its
// own case to vary, so a code among names does not.
func letterCase(word string) (style uint64) {
	for i := range len(word) {
		if isUpper := word[i]-'A' < 26; isUpper && i == 0 {
			style |= 1
		} else if isUpper {
			style |= 2
		} else {
			style |= 4
		}
	}
	return style
}

// isPhrase is true of text without spaces that is too long to be only a name.
func isPhrase(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return isUnspaced(first) && utf8.RuneCountInString(word) > 3
}

func (n *name) isPath() bool { return n != nil && strings.Contains(n.text, "/") }

func (n *name) isAgent() bool { return n != nil && n.agent }

// skeleton is the same for lines that differ only in their words, names and values.
func (l *line) skeleton() (h uint64) {
	names := l.names
	for i := 0; i < len(l.lexemes); i++ {
		if x := &l.lexemes[i]; len(names) > 0 && names[0].first == i {
			h, i, names = mix(h, names[0].marks), names[0].next-1, names[1:]
		} else if x.fixed {
			h = mix(h+x.marks, x.hash)
		} else {
			h = mix(h+x.marks, uint64(min(x.kind, kindInteger)))
		}
	}
	return mix(h, l.marks)
}
