package logpattern

import (
	"slices"
	"strings"
)

// part is a piece of a name that has evidence of its own.
type part uint8

const (
	middle  part = iota // between the first word and the last, which is not judged
	segment             // a directory, or a query's parameter, that another follows
	firstWord
	lastWord
)

const segmentEnds = "/?&"

// generalizeName appends to l.general a name that varies, with a kindMark for each run of parts that
// vary. The other parts may say what became of the rest, as in /spool/held/a-1.eml or orders-eu-dlq.
// It returns a hash of those.
func (l *Learner) generalizeName(place uint64, n *name) (kept uint64) {
	lexemes, open, inRun := l.line.lexemes, n.first, false
	// What a client asked for, and with what, does not say how it went.
	isFromClient := n.agent || n.isPath() && slices.ContainsFunc(lexemes, func(x lexeme) bool { return IsRequestMethod(x.text) })
	for first, next := n.first, 0; first < n.next && !isFromClient; first = next {
		var p part
		if next, p = n.partEnd(lexemes, first); p == middle {
			continue
		}
		hash := mix(lexemes[first].masked(), wordsOf(0, lexemes[first+1:next])) // whatever mark comes before
		role := l.roleOfPart(mix(place, uint64(p)), hash, lexemes[first:next])
		if role != varying {
			l.appendHole(n, open, first)
			l.general, kept, open = append(l.general, lexemes[first:next]...), mix(kept, hash), next
		}
		// Each fixed segment leads to evidence of its own, and a run of the others to one body of it.
		if p == segment && role == literal {
			place, inRun = mix(place, hash), false
		} else if p == segment && !inRun {
			place, inRun = mix(place, 0), true
		}
	}
	l.appendHole(n, open, n.next)
	return kept
}

// roleOfPart is literal for one of a few, or the usual one. The name is known to vary, so until
// there is evidence its part does too.
func (l *Learner) roleOfPart(place, hash uint64, lexemes []lexeme) role {
	const few = 6
	role := l.roleOf(place, hash, lexemes, nil, true)
	if p := l.words.find(place); p != nil && p.seen >= fewestWords && (!p.hasAtLeast(few) || p.dominates(p.countOf(hash))) {
		return literal
	}
	if role == stranger {
		return stranger
	}
	return varying
}

// appendHole appends one kindMark for the name's lexemes from first up to next, if there are any.
func (l *Learner) appendHole(n *name, first, next int) {
	if first == next {
		return
	}
	lexemes, from, to, marks := l.line.lexemes, 0, len(n.text), n.marks
	if first > n.first {
		from, marks = int(lexemes[first].start-n.start), Hash(n.before(lexemes, first))
	}
	if next < n.next {
		to = int(lexemes[next].start-n.start) - len(n.before(lexemes, next))
	}
	text := n.text[from:to]
	l.general = append(l.general, lexeme{text: text, hash: Hash(text), marks: marks, leaf: lexemes[first].leaf, start: n.start + int32(from), kind: kindMark})
}

// partEnd returns the end of the part that starts with a lexeme, and which it is.
func (n *name) partEnd(lexemes []lexeme, first int) (next int, _ part) {
	last := n.next - 1
	if length := strings.IndexAny(n.text[lexemes[first].start-n.start:], segmentEnds); length >= 0 {
		for next = first + 1; next <= last && lexemes[next].start < lexemes[first].start+int32(length); {
			next++
		}
		return next, segment
	}
	isWord := func(i int) bool {
		return lexemes[i].kind == kindWord && (i == n.first || n.before(lexemes, i) != "") && (i == last || n.before(lexemes, i+1) != "")
	}
	switch {
	case first == last && isWord(first):
		return n.next, lastWord
	case isWord(first) && (first == n.first || strings.ContainsAny(n.before(lexemes, first), segmentEnds)):
		return first + 1, firstWord
	case isWord(last):
		return last, middle
	default:
		return n.next, middle
	}
}

// before returns the punctuation between a lexeme of the name and the one before it.
func (n *name) before(lexemes []lexeme, i int) string {
	return n.text[int(lexemes[i-1].start-n.start)+len(lexemes[i-1].text) : lexemes[i].start-n.start]
}
