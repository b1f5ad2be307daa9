package logpattern

import "slices"

// A position is a placeholder only if it has at least fewestVariants different words, none
// of them in commonShare of the messages. Drain's similarity alone would merge
// one "Connection reset" into a thousand "Connection closed".
const (
	fewestVariants = 5
	commonShare    = 0.4
)

// generalize appends the patterns of a group of clusters that share a skeleton.
// It splits the group at positions whose words tell messages apart, until those that
// still differ look like variables.
func generalize(patterns, group []*cluster) []*cluster {
	if len(group) == 1 {
		return append(patterns, group[0])
	}
	merged := &cluster{tokens: slices.Clone(group[0].tokens), spaced: group[0].spaced, example: group[0].example}
	for _, s := range group {
		merged.count += s.count
		merged.bytes += s.bytes
	}
	var narrowest, telling variation
	for i := range merged.tokens {
		if !slices.ContainsFunc(group, func(s *cluster) bool { return s.tokens[i] != merged.tokens[i] }) {
			continue
		}
		merged.tokens[i] = wordPlaceholder
		p := describeVariation(group, i, merged.count)
		if narrowest.variants == 0 || p.variants < narrowest.variants {
			narrowest = p
		}
		if (p.variants < fewestVariants || p.common != "") && (telling.variants == 0 || p.variants < telling.variants) {
			telling = p
		}
	}
	if telling.variants == 0 {
		if isSpecific(merged.tokens) {
			return append(patterns, merged)
		}
		telling = narrowest
	}
	for _, part := range telling.split(group) {
		patterns = generalize(patterns, part)
	}
	return patterns
}

// variation describes the words at one index of a group's tokens.
type variation struct {
	index, variants int
	// common is the word that commonShare of the messages have, if any.
	common string
}

func describeVariation(group []*cluster, index int, total int64) variation {
	counts, most := map[string]int64{}, int64(0)
	p := variation{index: index}
	for _, s := range group {
		word := s.tokens[index]
		counts[word] += s.count
		if counts[word] > most && float64(counts[word]) >= commonShare*float64(total) {
			p.common, most = word, counts[word]
		}
	}
	p.variants = len(counts)
	return p
}

// split parts the group by word. Of many words, only a common one is set apart.
func (p variation) split(group []*cluster) [][]*cluster {
	var parts [][]*cluster
	indexes := map[string]int{}
	for _, s := range group {
		word := s.tokens[p.index]
		if p.variants > fewestVariants && p.common != "" && word != p.common {
			word = ""
		}
		i, ok := indexes[word]
		if !ok {
			i, indexes[word], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], s)
	}
	return parts
}
