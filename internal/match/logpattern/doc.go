// Package logpattern finds the templates that log messages were printed from,
// and matches messages against them.
//
// A template is a message with placeholders: <#> is a value or a list of them, <*> any
// one word or value, and a closing <...> the rest of the text. A value is a word
// with a digit in it, the name of a month or day, or anything unprintable.
//
// The package has two parts, which split text by different rules:
//
//   - Templates describe a message's text. A scanner splits it into tokens, a Set matches fixed
//     templates, and a Miner finds those of a sample, for reports.
//   - A Learner judges whole events in a stream, by their lexemes. A Tally counts the events that it
//     finds alike and writes their summary, and a Query finds those events again.
package logpattern
