package logpattern

// What a place has learnt of its values, beside their counts.
const (
	sawSuccess uint8 = 1 << iota // an HTTP status below 400
	fell                         // a value was no integer, or less than the one before
	// From the words around the place:
	hasUnit
	isDuration
	namedOutcome
	suffix // it ends a name, as in worker-7
)

// place is the evidence on one position of a pattern: whether its values are identifiers or
// measurements, which a summary may leave out, or tell one kind of event from another.
type place struct {
	counts
	// opaque counts the values that are not numbers, and short those that could be codes or words.
	opaque, short int32
	// statuses counts the values that could be HTTP statuses, and others those that could not.
	statuses, others int32
	least, greatest  int32 // of the short integers
	// usual is the last value that nearly all had for a while. It stays apart when others take over.
	usual uint32
	forms majority
	flags uint8
	last  float64 // the operand's value
}

// column is a place of one shape, with the evidence on which of its values may share a summary.
type column struct {
	place
	sizes     magnitudes
	stretches stretches
	repeats   *repeats // nil unless it has many identifiers
	// pairs compare it with the values before it, nearest first, and lastly with its twin.
	pairs [nearPairs + 1]pair
}

// observe notes a value, and returns its count.
func (p *place) observe(x *operand) int32 {
	if p.isDueToHalve() {
		p.opaque, p.short, p.statuses, p.others = p.opaque/2, p.short/2, p.statuses/2, p.others/2
	}
	count := p.count(x.hash)
	if count >= 16 && 5*count >= 4*p.seen {
		p.usual = uint32(x.hash)
	}
	if x.kind > kindDecimal {
		p.opaque++
	}
	if !x.isNumber || !p.isNumeric() {
		p.forms.vote(x.form())
	}
	if x.kind != kindInteger || x.value < p.last {
		p.flags |= fell
	}
	p.last = x.value
	if len(x.text) < 5 && x.kind != kindDecimal || !p.overflowed && x.isWordy() {
		p.short++
		if x.isNumber && !p.overflowed {
			if p.greatest = max(p.greatest, int32(x.value)); p.short == 1 || int32(x.value) < p.least {
				p.least = int32(x.value)
			}
		}
	}
	// Proxies write 0 where they had no answer.
	if status := httpStatus(x.text); status != 0 {
		if p.statuses++; status >= 200 && status < 400 {
			p.flags |= sawSuccess
		}
	} else if x.text != "0" && x.text != "000" {
		p.others++
	}
	return count
}

var zeroHash = Hash("0")

// varies reports whether the place has many values. Codes are short and come from a small set,
// so short values need more evidence than long ones, or than those with a unit.
//
// That a few values have all been new is evidence only in hindsight, once no more are coming.
func (p *place) varies(x *lexeme, hindsight bool) bool {
	distinct, k := int32(len(p.values)), x.kind
	switch {
	case p.holdsStatuses():
		return false
	case p.flags&hasUnit != 0:
		return p.hasAtLeast(2)
	case p.flags&namedOutcome != 0:
		return p.overflowed && (k != kindInteger || 2*p.short <= p.seen || p.usual == 0 && !p.hasDominant())
	case p.overflowed || p.isCounter():
		return true
	case x.isLong():
		return distinct >= 2
	case k == kindAddress:
		return distinct >= 3
	case k == kindDecimal:
		return distinct >= 6 || distinct >= 2 && len(x.text) > len("0.25") || hindsight && distinct >= 3 && 4*distinct >= 3*p.seen
	case p.flags&suffix != 0:
		return distinct >= 5 || distinct >= 3 && (p.short == 0 || p.least >= 100)
	case 2*p.short <= p.seen:
		return distinct >= 12 || hindsight && distinct >= 3 && 4*distinct >= 3*p.seen
	case distinct < 5:
		return false
	default:
		consecutive := p.opaque == 0 && p.greatest-p.least < distinct+distinct/2
		// Brokers and shards are numbered from 1, and share the work. Codes start at 0.
		numbered := consecutive && p.greatest-p.least < distinct && p.least > 0
		// Beside a dominant code the others are codes too. Beside zero they may be counts.
		if (p.hasDominant() || !consecutive && distinct >= 16 && 4*p.commonest() >= p.seen) && p.countOf(zeroHash) < p.commonest() {
			return false
		}
		return numbered || distinct >= 16 || distinct >= 8 && consecutive || hindsight && distinct >= 6 && 4*distinct >= 3*p.seen
	}
}

// isConstant is true of the only value that a place has had, in more events than make a shape young.
func (p *place) isConstant(x *lexeme) bool {
	return len(p.values) == 1 && p.values[0].hash == uint32(x.hash) && !p.overflowed && p.values[0].count == p.seen && p.seen > youngShape
}

// isCounter is true of a number that keeps rising, however slowly, as an offset or a date does.
func (p *place) isCounter() bool {
	return p.flags&fell == 0 && p.hasAtLeast(5)
}

func (p *place) holdsStatuses() bool { return p.statuses > 4*p.others }

func (p *place) mayBeOutcome() bool {
	return p.flags&namedOutcome != 0 || p.holdsStatuses()
}

// isUnsettled is true while so many values are new that another is no surprise.
func (p *place) isUnsettled() bool {
	return !p.mayBeOutcome() && p.seen <= 4*int32(len(p.values)*min(len(p.values), 4))
}

// setsApart reports whether a value is kept from a place that varies: the success among many
// codes, a stranger in a fixed set, or a blank, since none is not some. Other addresses, names and long identifiers are no codes.
func (p *place) setsApart(x *lexeme, count int32) bool {
	if x.isBlank() && p.flags&(suffix|isDuration) == 0 {
		return true
	}
	if x.kind == kindAddress || x.isLong() || (p.flags&(hasUnit|suffix) != 0 || p.isCounter()) && x.text != "0" {
		return false
	}
	return p.dominates(count) || p.usual == uint32(x.hash) || p.isRare(count) && x.kind != kindDecimal
}

func (p *place) isNumeric() bool { return 4*p.opaque <= p.seen }

// isServerError is true of a 5xx among HTTP statuses, some of them successes.
func (p *place) isServerError(x *lexeme) bool {
	return p.flags&(sawSuccess|hasUnit) == sawSuccess && p.holdsStatuses() && httpStatus(x.text) >= 500
}
