package logpattern

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// maxClusters bounds a Miner's memory.
	maxClusters = 20_000
	// A template ends in restPlaceholder after this many words and values, or tokens.
	minedWords, minedTokens = 60, 300
	longestExample          = 1000
)

// Pattern is a template with the messages that fitted it.
type Pattern struct {
	Template     Template
	Count, Bytes int64
	// Example is the start of one of the messages.
	Example string
}

// Miner groups messages by template, in bounded memory. As in Drain, values are
// masked, messages are grouped by their number of tokens, and a position where the
// words of a group differ becomes a placeholder. It is stricter about that last step:
// see generalize. The zero Miner is ready.
type Miner struct {
	// Evicted counts the messages whose rare clusters were evicted to bound memory.
	Evicted int64

	clusters map[string]*cluster
	// general holds the clusters with a wordPlaceholder that an earlier compaction found.
	general    []*cluster
	generalSet Set

	tokens []string
	spaced []bool
	key    []byte
}

// cluster is the messages that are the same once their values are masked.
type cluster struct {
	tokens []string
	// spaced says which tokens follow a space, for printing.
	spaced       []bool
	count, bytes int64
	example      string
}

// Add counts a message that costs that many bytes.
func (m *Miner) Add(message string, bytes int) {
	m.scan(message)
	s := m.clusters[string(m.key)]
	if s == nil {
		if i, ok := m.generalSet.Match(message); ok {
			s = m.general[i]
		} else {
			s = m.newCluster(message)
		}
	}
	s.count++
	s.bytes += int64(bytes)
	if len(m.clusters) >= maxClusters {
		m.compact()
	}
}

func (m *Miner) scan(message string) {
	m.tokens, m.spaced, m.key = m.tokens[:0], m.spaced[:0], m.key[:0]
	s := scanner{text: message}
	for words := 0; ; {
		spaced := s.at < len(message) && classes[message[s.at]] == classSpace
		token := s.next()
		if token == "" {
			return
		}
		if token == lineBreak || words == minedWords || len(m.tokens) == minedTokens {
			token, spaced, s.at = restPlaceholder, true, len(message)
		} else if !isMark(token) {
			words++
		}
		if embedsPlaceholder(token) {
			token = wordPlaceholder // Parse would take it for a mistake
		}
		m.tokens, m.spaced, m.key = append(m.tokens, token), append(m.spaced, spaced), append(append(m.key, token...), 0)
	}
}

func (m *Miner) newCluster(message string) *cluster {
	if m.clusters == nil {
		m.clusters = map[string]*cluster{}
	}
	key := string(m.key)
	s := &cluster{
		tokens: strings.Split(key, "\x00")[:len(m.tokens)], spaced: slices.Clone(m.spaced),
		example: strings.Clone(message[:min(len(message), longestExample)]),
	}
	m.clusters[key] = s
	return s
}

// compact merges what it can, and keeps the costliest clusters, up to half the limit.
func (m *Miner) compact() {
	merged := m.merged()
	m.clusters, m.general, m.generalSet = map[string]*cluster{}, nil, Set{}
	for i, s := range merged {
		if i >= maxClusters/2 {
			m.Evicted += s.count
			continue
		}
		m.clusters[strings.Join(s.tokens, "\x00")+"\x00"] = s
		if slices.Contains(s.tokens, wordPlaceholder) {
			m.generalSet.Add(Template{tokens: s.tokens}, len(m.general))
			m.general = append(m.general, s)
		}
	}
}

// merged returns the generalized clusters, costliest first.
func (m *Miner) merged() []*cluster {
	groups := map[string][]*cluster{}
	for _, key := range slices.Sorted(maps.Keys(m.clusters)) {
		s := m.clusters[key]
		groups[s.skeleton()] = append(groups[s.skeleton()], s)
	}
	var merged []*cluster
	for _, group := range groups {
		merged = generalize(merged, group)
	}
	slices.SortFunc(merged, func(a, b *cluster) int {
		if a.bytes != b.bytes {
			return cmp.Compare(b.bytes, a.bytes)
		}
		return slices.Compare(a.tokens, b.tokens)
	})
	return merged
}

// Patterns returns the patterns so far, costliest first.
func (m *Miner) Patterns() []Pattern {
	var patterns []Pattern
	for _, s := range m.merged() {
		patterns = append(patterns, Pattern{s.template(), s.count, s.bytes, s.example})
	}
	return patterns
}

// skeleton is the same for clusters that differ only in words and values.
func (s *cluster) skeleton() string {
	skeleton := make([]byte, len(s.tokens))
	for i, token := range s.tokens {
		if token == restPlaceholder {
			skeleton[i] = '.'
		} else if isMark(token) {
			skeleton[i] = token[0]
		}
	}
	return string(skeleton)
}

func (s *cluster) template() Template {
	var text strings.Builder
	for i, token := range s.tokens {
		if i > 0 && (s.spaced[i] || !isMark(token) && !isMark(s.tokens[i-1])) {
			text.WriteByte(' ')
		}
		text.WriteString(token)
	}
	return Template{text: text.String(), tokens: s.tokens}
}
