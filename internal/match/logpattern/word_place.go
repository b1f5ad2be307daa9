package logpattern

import "slices"

// role is what a word or a name is to its place.
type role uint8

const (
	literal   role = iota
	unheardOf      // a literal that the place has not had before
	ordinary       // a literal that is one of several, and no surprise
	compound       // a name of a fixed form, whose words are judged one by one
	// With the roles from here on, the places that follow have one body of evidence whatever the word.
	unsettled // the place has had little else than new words
	stranger  // it stands out from many that vary
	varying
)

const fewestWords = 16

// wordPlace is the evidence on the words or names of one position.
type wordPlace struct {
	counts
	*vocabulary // nil while there are few
}

// vocabulary is what tells an odd word from the many of its place.
type vocabulary struct {
	// once counts the words that have come only once, and so estimates how many new ones to expect.
	total, distinct, once int64
	// last is the latest word, and repeats counts those that came twice in a row.
	last    uint32
	repeats int64
	squares float64 // the sum of the squares of the uses
	// isOpen is set once there were many with none dominant. One that dominates later is a stranger.
	isOpen bool
	// newcomers are the last words to come when none was expected.
	newcomers [8]uint32
	// forms are the first few ways in which names were punctuated.
	forms [6]uint32
	// lengths counts the different words of each length.
	lengths [24]uint8
}

// use counts one word in one place.
type use struct {
	count int64
	// repeats counts the times that it came twice in a row.
	repeats int64
}

// roleOf learns from a word, or from the name that the lexemes make up.
func (l *Learner) roleOf(key, hash uint64, lexemes []lexeme, n *name, inPath bool) role {
	p := l.words.lookUp(key, l.learning)
	if p == nil {
		return unheardOf
	}
	var count int32
	if l.learning {
		count = p.count(hash)
	} else {
		count = p.countOf(hash)
	}
	length, u := min(len(lexemes[0].text), len(p.lengths)-2), use{}
	if l.learning && p.hasAtLeast(fewestWords/4) {
		known := l.uses.obtain(mix(key, hash))
		p.observe(uint32(hash), known, length, formOf(lexemes))
		u = *known
	} else if p.vocabulary != nil {
		if known := l.uses.find(mix(key, hash)); known != nil {
			u = *known
		}
	}
	distinct, isPath := int32(len(p.values)), inPath || n.isPath()
	// Beside a dominant word the others may be failures, but other paths are only other paths.
	varies := p.vocabulary != nil && p.hasAtLeast(fewestWords) && (isPath || p.isOpen || (p.overflowed || 3*distinct >= 2*p.seen) && !p.hasDominant())
	if varies && l.learning && p.overflowed {
		p.isOpen = true
	}
	switch {
	case varies && n.isAgent():
		return varying
	case varies && n != nil && p.hasFewForms(isPath):
		return compound
	case varies && (p.isUnexpected(uint32(hash), u.count) || p.dominates(count) || p.isFrequent(u, n.isPath()) || n == nil && p.isOddLength(length)):
		return stranger
	case varies:
		return varying
	case !p.overflowed && distinct >= 3 && 3*distinct >= p.seen || isPath && distinct >= 5:
		return unsettled
	case !p.overflowed && distinct >= 3 && count > 1 && 8*count*distinct > p.seen:
		return ordinary
	case l.learning && count == 1:
		return unheardOf
	default:
		return literal
	}
}

func formOf(name []lexeme) uint32 {
	form := uint64(1)
	for i := 1; i < len(name); i++ {
		form = mix(form+name[i].marks, uint64(min(name[i].kind, kindInteger)))
	}
	return uint32(form) | 1
}

func (p *wordPlace) observe(hash uint32, u *use, length int, form uint32) {
	if p.vocabulary == nil {
		p.vocabulary = new(vocabulary)
	}
	if p.total++; p.total%halveAfter == 0 {
		p.once /= 2
	}
	if i := slices.Index(p.forms[:], 0); i >= 0 && !slices.Contains(p.forms[:i], form) {
		p.forms[i] = form
	}
	p.squares += float64(2*u.count + 1)
	if u.count++; hash == p.last { // it says nothing of how many words are yet to come
		u.repeats, p.repeats = u.repeats+1, p.repeats+1
		return
	}
	switch p.last = hash; u.count - u.repeats {
	case 1:
		if p.isClosed() {
			copy(p.newcomers[1:], p.newcomers[:])
			p.newcomers[0] = hash
		}
		p.distinct, p.once, p.lengths[length] = p.distinct+1, p.once+1, min(p.lengths[length], 99)+1
	case 2:
		p.once = max(p.once-1, 0)
	}
}

// isClosed is true once a new word is to be expected in no more than one line of 64.
func (v *vocabulary) isClosed() bool { return 64*(v.once+1) <= min(v.total-v.repeats, halveAfter) }

func (v *vocabulary) usualUses() int64 { return v.total / max(v.distinct, 1) }

// isUnexpected is true of a word that came after all the others, or comes far less often than they do.
func (v *vocabulary) isUnexpected(hash uint32, uses int64) bool {
	return slices.Contains(v.newcomers[:], hash) || v.isClosed() && 6*uses <= min(v.usualUses(), 64)
}

// isFrequent is true of a word that comes far more often than the others, or in a burst while they do not.
// Some pages are always more popular than others, so a path must also stand alone.
func (v *vocabulary) isFrequent(u use, isPath bool) bool {
	if isPath && 3*float64(u.count)*float64(u.count) < v.squares {
		return false
	}
	return 64*u.count >= v.total && u.count >= 2*v.usualUses()+16 || u.repeats >= 2 && 4*u.repeats >= u.count && 16*(v.repeats-u.repeats) <= v.total
}

func (v *vocabulary) hasFewForms(isPath bool) bool {
	return v.forms[1] == 0 || isPath && v.forms[len(v.forms)-1] == 0
}

// isOddLength is true if hardly any other word is of about that length.
func (v *vocabulary) isOddLength(length int) bool {
	return v.distinct >= 2*fewestWords && int(v.lengths[max(length-1, 0)])+int(v.lengths[length])+int(v.lengths[length+1]) <= 3
}
