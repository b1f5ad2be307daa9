package logpattern

import (
	"cmp"
	"math"
)

// magnitudes is the usual size of a place's numbers, and the greatest of them.
type magnitudes struct {
	// median follows the numbers, and spread their distance from it, in parts of a power of two. base, in
	// powers, and narrowest are the least of each since there were enough: no outage becomes usual.
	median, spread, base, narrowest, count int32
	// atPeak counts the numbers that were the peak.
	atPeak int32
	peak   float64
}

const smallestPower, parts = -20, 16

func powerOf(value float64) int32 {
	const bias = 1023
	return min(max(int32(math.Float64bits(value)>>52)-bias-smallestPower, 0), 63)
}

func (m *magnitudes) observe(value float64, power int32) {
	if value > m.peak {
		m.peak, m.atPeak = value, 0
	}
	if value == m.peak {
		m.atPeak++
	}
	m.followMedian(power)
}

// age forgets a peak that has stopped coming.
func (m *magnitudes) age() {
	if m.atPeak == 0 {
		m.peak = 0
	}
	m.atPeak /= 2
}

func (m *magnitudes) followMedian(power int32) {
	const enough = 16
	if m.count == 0 {
		m.median = power * parts
	}
	step := int32(1)
	if m.count = min(m.count+1, enough); m.count < enough {
		step, m.base, m.narrowest = parts/2, math.MaxInt32, math.MaxInt32
	}
	distance := power*parts - m.median
	m.median += step * int32(cmp.Compare(distance, 0))
	m.spread += step * int32(cmp.Compare(max(distance, -distance), m.spread))
	m.base, m.narrowest = min(m.base, (m.median+parts/2)/parts), min(m.narrowest, m.spread)
}

// hasUsualSize is false if half of the numbers have always been over 6 times off the median, as offsets are.
func (m *magnitudes) hasUsualSize() bool { return 2*m.narrowest <= 5*parts }

// band numbers the sizes that may share a range with one, and returns their bounds.
// However long a tail is, it thus never joins timeouts to ordinary numbers.
func (m *magnitudes) band(power int32) (index int32, floor, ceiling float64) {
	const width = 3
	valueOf := func(power int32) float64 { return math.Float64frombits(uint64(power+smallestPower+1023) << 52) }
	if power < m.base+width {
		return m.base, 0, valueOf(m.base + width)
	}
	least := power - (power-m.base)%width
	return least, valueOf(least), valueOf(least + width)
}
