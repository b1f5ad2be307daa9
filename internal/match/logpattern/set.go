package logpattern

import "slices"

// Set matches a message against many templates in one pass, without allocating.
// The zero Set is empty. Once filled, it is safe for concurrent use.
type Set struct{ root node }

type node struct {
	tokens   []string // sorted
	children []*node
	anyWord  *node
	// end and rest are one more than the id of a template that ends here.
	end, rest int
}

// Add files a template under an id, which must not be negative. Of equal templates, the first counts.
func (s *Set) Add(t Template, id int) {
	n := &s.root
	for _, token := range t.tokens {
		switch token {
		case restPlaceholder:
			if n.rest == 0 {
				n.rest = id + 1
			}
			return
		case wordPlaceholder:
			if n.anyWord == nil {
				n.anyWord = &node{}
			}
			n = n.anyWord
		default:
			i, found := slices.BinarySearch(n.tokens, token)
			if !found {
				n.tokens, n.children = slices.Insert(n.tokens, i, token), slices.Insert(n.children, i, &node{})
			}
			n = n.children[i]
		}
	}
	if n.end == 0 {
		n.end = id + 1
	}
}

// Match returns the id of the template that fits the whole message. A fixed word
// is preferred to a placeholder.
func (s *Set) Match(message string) (id int, ok bool) {
	id = s.root.match(scanner{text: message})
	return id - 1, id > 0
}

func (n *node) match(s scanner) int {
	for {
		token := s.next()
		if token == "" {
			return n.end
		}
		child := n.child(token)
		if child != nil && n.anyWord == nil && n.rest == 0 {
			n = child
			continue
		}
		found := 0
		if child != nil {
			found = child.match(s)
		}
		if found == 0 && n.anyWord != nil && !isMark(token) {
			found = n.anyWord.match(s)
		}
		if found == 0 {
			return n.rest
		}
		return found
	}
}

func (n *node) child(token string) *node {
	const few = 8
	if len(n.tokens) > few {
		if i, found := slices.BinarySearch(n.tokens, token); found {
			return n.children[i]
		}
	} else if i := slices.Index(n.tokens, token); i >= 0 {
		return n.children[i]
	}
	return nil
}
