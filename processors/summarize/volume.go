package summarize

// volume is events and their bytes by what became of them, with the bytes of their summaries.
type volume struct {
	events, bytes [reasons]int64
	summaries     int64
}

func (v *volume) add(r reason, bytes int64) {
	v.events[r]++
	v.bytes[r] += bytes
}

// release notes that events which were taken for routine came out whole after all.
func (v *volume) release(events, bytes int64) {
	v.events[routine], v.events[tooFew] = v.events[routine]-events, v.events[tooFew]+events
	v.bytes[routine], v.bytes[tooFew] = v.bytes[routine]-bytes, v.bytes[tooFew]+bytes
}

func (v *volume) merge(other *volume) {
	for r := range reasons {
		v.events[r] += other.events[r]
		v.bytes[r] += other.bytes[r]
	}
}

func total(counts [reasons]int64) (sum int64) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

func (v *volume) out() int64 { return total(v.bytes) - v.bytes[routine] + v.summaries }
