package logpattern

// measure keeps a number from those of another size: beyond a gap, in another band, or at a limit.
func (l *Learner) measure(h *Hole, c *column, x *operand, i int) {
	r, m := &l.reading, c.stretches.modeOf(x.value, x.unit)
	h.Measured, h.Value, h.floor, h.ceiling = c.isQuantity(x), x.value, m.floor, m.ceiling
	class := uint64(m.id) << 8
	if m.isUnusual || m.isOutlying && h.Measured {
		r.Outlier, r.surprise = r.Outlier || m.isOutlying && h.Measured, mix(r.surprise+uint64(x.leaf), class)
	}
	if isCounter := c.isCounter(); c.flags&isDuration != 0 || !isCounter && c.sizes.hasUsualSize() {
		band, floor, ceiling := c.sizes.band(powerOf(max(x.value, x.unit)))
		class, h.floor, h.ceiling = mix(class, uint64(band)), max(h.floor, floor), min(h.ceiling, ceiling)
		if x.value >= c.sizes.peak && !isCounter && l.isLimit(c, x, i) {
			class, h.floor = mix(class, x.hash), x.value
		}
	}
	r.Identity = mix(r.Identity, class)
}

// isLimit reports whether the greatest number of a place is all there is room for: the whole of a
// percentage or a ratio, a number that its event also states, or one that comes far more often than others.
func (l *Learner) isLimit(c *column, x *operand, i int) bool {
	const often, around = 4, 8
	if x.value == 100 || x.value == 1 && x.unit < 1 || c.sizes.atPeak < often && l.learning && c.stretches.isStill() {
		return true // a review decides on a new peak
	}
	if c.sizes.atPeak >= often && x.value == c.sizes.peak {
		top := c.stretches.all[len(c.stretches.all)-1]
		choices, others := (x.value-valueAt(top.from+1))/x.unit, float64(top.hits-c.sizes.atPeak)
		if others < often || float64(c.sizes.atPeak)*choices >= often*max(others, choices) {
			return true
		}
	}
	for _, step := range [...]int{-1, 1} {
		lexemes, n := l.reading.lexemes, len(l.operands)-1
		for j := i + step; j >= max(i-around, 0) && j <= min(i+around, len(lexemes)-1); j += step {
			if lexemes[j].kind < kindInteger {
				continue
			}
			if n += step; lexemes[j].hash == x.hash && n < len(l.columns) && !l.columns[n].hasAtLeast(often) {
				return c.stretches.isEstablished()
			}
		}
	}
	return false
}

// isQuantity is false for numbers that only an identifier or a time would be: padded ones, and long
// ones where there are no others.
func (c *column) isQuantity(x *operand) bool {
	const long = 1e9
	if x.text[0] == '0' && isDigit(at(x.text, 1)) && at(x.text, 2) != ':' {
		return false
	}
	return x.value < long || len(c.stretches.all) > 1 && c.stretches.all[0].to < scaleOf(long)
}
