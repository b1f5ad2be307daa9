package expression

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pipeline/event"
)

// prefilteredMatch compiles `x matches "constant"` so that it runs the pattern only on text that
// holds one of its words. It returns nil for any other shape, or if the words say too little.
func (c *closures) prefilteredMatch(name string, args []ast.Node) testFunc {
	const shortestWord, mostWords = 4, 64
	if !strings.HasPrefix(name, "matches ") { // as apply names it once it is prepared
		return nil
	}
	pattern, _ := constantOf(args[1])
	parsed, err := syntax.Parse(pattern.Str(), syntax.Perl)
	if err != nil || strings.HasPrefix(pattern.Str(), "^") { // an anchor rules text out sooner
		return nil
	}
	words := requiredWords(parsed)
	if shortest(words) < shortestWord || len(words) > mostWords {
		return nil
	}
	search := &finder{needles: convertAll(words, func(word string) needle { return needle{word, 1} })}
	search.build()
	subject, matches := c.value(args[0]), c.tree.functions[name].call
	return func(e event.Event, r *run) (bool, error) {
		v, err := subject(e, r)
		if err != nil {
			return false, err
		}
		if found, ascii := search.find(v.Str()); found == 0 && isText(v) && (ascii || !recasesToASCII(v.Str())) {
			return false, nil
		}
		v, err = matches(v, pattern, event.Value{})
		return v.Bool(), err
	}
}

// requiredWords returns lower-case ASCII texts, of which every match holds one in some case.
// It returns none if it knows of none.
func requiredWords(pattern *syntax.Regexp) (words []string) {
	switch pattern.Op {
	case syntax.OpLiteral:
		if text := string(pattern.Rune); isASCII(text) {
			return []string{strings.ToLower(text)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredWords(pattern.Sub[0])
	case syntax.OpConcat:
		for _, part := range pattern.Sub {
			if own := requiredWords(part); shortest(own) > shortest(words) {
				words = own
			}
		}
	case syntax.OpAlternate:
		for _, part := range pattern.Sub {
			own := requiredWords(part)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	}
	return words
}

func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}
