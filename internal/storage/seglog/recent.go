package seglog

// recent holds copies of synced records, so that a reader that keeps up never
// reads the disk. The Log's lock guards it.
type recent struct {
	limit  int64
	readTo int64 // how far the reader has got, as of its last take
	chunks []chunk
}

// chunk is whole records, as they are stored.
type chunk struct {
	start int64
	data  []byte
}

// wants reports whether the reader is close enough to records that end there. One that is
// far behind would leave them in memory for as long as it takes to catch up.
func (r *recent) wants(end int64) bool { return end-r.readTo <= r.limit }

// take returns the records from position on, or nil, and forgets those and earlier ones.
func (r *recent) take(position int64) (data []byte) {
	for len(r.chunks) > 0 && r.chunks[0].start <= position {
		c := r.chunks[0]
		r.chunks[0], r.chunks = chunk{}, r.chunks[1:]
		data = c.data[min(position-c.start, int64(len(c.data))):]
	}
	r.readTo = position + int64(len(data))
	return data
}
