// Package jsoncursor walks the outer structure of a JSON text, so that a protocol can take
// its envelope apart without building the values inside it.
package jsoncursor

import (
	"iter"

	"weir/pipeline/event"
)

// Cursor is a place in a text. After an error it reads nothing more, so check Err once at the end.
type Cursor struct {
	text    string
	at      int
	depth   int
	decoder event.Decoder
	arena   event.Arena
	err     error
}

// New returns a cursor at the start of text.
func New(text string) *Cursor { return &Cursor{text: text} }

// Err returns the first error, an *event.SyntaxError.
func (c *Cursor) Err() error { return c.err }

// Fail records an error at the cursor, unless there is one.
func (c *Cursor) Fail(message string) {
	if c.err == nil {
		c.err = &event.SyntaxError{Offset: c.at, Message: message}
	}
}

// More reports whether there is neither an error nor only white space ahead.
func (c *Cursor) More() bool {
	c.at = event.SkipSpace(c.text, c.at)
	return c.err == nil && c.at < len(c.text)
}

// Peek returns the first byte of the next value, or 0.
func (c *Cursor) Peek() byte {
	if !c.More() {
		return 0
	}
	return c.text[c.at]
}

// Value decodes the next value.
func (c *Cursor) Value() event.Value { return c.next(&c.arena) }

// Skip checks the next value, and returns its text.
func (c *Cursor) Skip() string {
	return c.Span(func() { c.next(nil) })
}

// Span returns the text that read moves over.
func (c *Cursor) Span(read func()) string {
	c.More()
	start := c.at
	read()
	return c.text[start:c.at]
}

func (c *Cursor) next(arena *event.Arena) (v event.Value) {
	if c.err == nil {
		v, c.at, c.err = c.decoder.NextInSame(arena, c.text, c.at)
	}
	return v
}

func (c *Cursor) take(b byte) bool {
	if c.Peek() != b {
		return false
	}
	c.at++
	return true
}

// Members yields the names in an object. The loop must read or skip each value.
func (c *Cursor) Members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := c.open('{', '}', "expected an object"); more; more = c.another('}', "expected ',' or '}'") {
			if c.Peek() != '"' {
				c.Fail("expected a field name in double quotes")
			}
			name := c.Value().Str()
			if !c.take(':') {
				c.Fail("expected ':'")
			}
			if c.err != nil || !yield(name) {
				return
			}
		}
	}
}

// Items yields once for each item of an array, which the loop must read or skip.
func (c *Cursor) Items() func(yield func() bool) {
	return func(yield func() bool) {
		for more := c.open('[', ']', "expected an array"); more && yield(); {
			more = c.another(']', "expected ',' or ']'")
		}
	}
}

func (c *Cursor) open(opening, closing byte, otherwise string) (more bool) {
	// Envelopes take several levels for each one of the value that they describe.
	const deepest = 5 * event.DefaultMaxDepth
	if !c.take(opening) {
		c.Fail(otherwise)
	} else if c.take(closing) {
		return false
	} else if c.depth++; c.depth > deepest {
		c.Fail("JSON is nested too deeply")
	}
	return c.err == nil
}

func (c *Cursor) another(closing byte, otherwise string) bool {
	if c.take(',') {
		return true
	}
	if c.depth--; !c.take(closing) {
		c.Fail(otherwise)
	}
	return false
}
