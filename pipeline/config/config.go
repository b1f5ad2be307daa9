// Package config holds the types that a component's settings are made of.
//
// A component declares its settings as one struct. Weir decodes the YAML into it,
// and derives validation, the reference and the JSON Schema from its tags:
//
//	yaml:"name"       the key; ",inline" lifts an embedded struct's settings
//	doc:"..."         one or two sentences for the reference and the JSON Schema
//	default:"10s"     written as in a file; applies if the field is still zero
//	required:"true"
//	nonempty:"true"   for text that has a default, and must not be given as ""
//	literal:"true"    for text in which {{ }}, %Y and * are not mistakes
//	wildcards:"true"  for names in which the component expands *
//	enum:"a,b"        matched in any letter case, stored as listed
//	min:"1" max:"9"   for numbers, durations and sizes
//
// A field may be a string, bool, signed integer, float, time.Duration, Size,
// Secret, event.Path, event.Value (any literal), a struct, a pointer (nil if
// absent), a slice (a lone value counts as a list of one), a CommaList, a Map, or
// any type with UnmarshalText. A program refuses to start if a field has any other
// type, or a default, min or max that does not fit it.
package config

// Checkable is a config struct with rules that span its settings. Check runs
// even if some settings failed to decode, and finds those zero. A struct that
// declares Check must call the Check of each struct that it embeds.
type Checkable interface {
	Check(c Checker)
}

// Checker reports problems with one struct's settings. A setting is named as
// in the file, relative to the struct: `pattern`, `metrics[1].name`,
// `routes.slow`, or "" for the struct itself.
type Checker interface {
	// Errorf reports a problem, unless the setting could not even be decoded. The
	// message should end with the remedy.
	Errorf(setting, format string, args ...any)
	// IsSet reports whether the file gives the setting, even wrongly or misspelt.
	IsSet(setting string) bool
	// Dir returns the directory of the file being checked.
	Dir() string
}

// Enum is a string type with a fixed set of values. A setting of that type is
// checked as if it had them in an `enum` tag.
type Enum interface {
	Choices() []string
}
