package event

// Arena hands out the slices that events are built from, many to one
// allocation. It never reuses memory, so what it returns stays valid for as
// long as it is referenced. The zero Arena is ready; it is for one goroutine.
type Arena struct {
	fields slab[Field]
	values slab[Value]
	bytes  slab[byte]
	levels []level
}

// level holds the objects and arrays that are decoded at one depth. So each is built in
// place, whatever is nested in it.
type level struct {
	fields slab[Field]
	items  slab[Value]
}

const fieldsInSlab, valuesInSlab = 1024, 2048

// Fields returns an empty slice with room for n fields.
func (a *Arena) Fields(n int) []Field { return a.fields.take(n, fieldsInSlab) }

// Values returns an empty slice with room for n values.
func (a *Arena) Values(n int) []Value { return a.values.take(n, valuesInSlab) }

// Bytes returns an empty slice with room for n bytes.
func (a *Arena) Bytes(n int) []byte { return a.bytes.take(n, 32<<10) }

// Text returns an event that holds one line as its message.
func (a *Arena) Text(line string) Event {
	return Event{Body: Object(append(a.Fields(1), Field{MessageField, String(line)}))}
}

// Used returns the bytes handed out since the last Reset.
func (a *Arena) Used() int {
	fields, values := a.fields.used, a.values.used
	for i := range a.levels {
		fields, values = fields+a.levels[i].fields.used, values+a.levels[i].items.used
	}
	return fields*32 + values*16 + a.bytes.used
}

// Reset starts a new batch, so that no slab ties the memory of two batches together.
func (a *Arena) Reset() {
	a.fields.reset()
	for i := range a.levels {
		a.levels[i].fields.reset()
		a.levels[i].items.reset()
	}
	a.values.reset()
	a.bytes.reset()
}

func (a *Arena) level(depth int) *level {
	for depth >= len(a.levels) {
		a.levels = append(a.levels, level{})
	}
	return &a.levels[depth]
}

type slab[T Field | Value | byte] struct {
	free     []T
	used     int
	expected int // what the previous batch used
}

func (s *slab[T]) take(n, largest int) []T {
	if n > len(s.free) {
		s.refill(n, largest)
	}
	taken := s.free[:0:n]
	s.free = s.free[n:]
	s.used += n
	return taken
}

// open returns room for a slice of unknown length, which grow extends and keep takes.
func (s *slab[T]) open() []T { return s.free[:0] }

func (s *slab[T]) grow(full []T, largest int) []T {
	s.refill(max(2*len(full), 16), largest)
	return append(s.open(), full...)
}

func (s *slab[T]) keep(n int) { s.free, s.used = s.free[n:], s.used+n }

func (s *slab[T]) refill(n, largest int) {
	size := s.expected - s.used
	if size <= 0 {
		size = (s.used - s.expected) + s.used/8
	}
	s.free = make([]T, max(n, min(size+size/16, largest)))
}

func (s *slab[T]) reset() { *s = slab[T]{expected: s.used} }
