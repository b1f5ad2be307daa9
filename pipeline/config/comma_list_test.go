package config

import (
	"slices"
	"testing"
)

func TestListsAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []CommaList{{"a:1", "b:2"}, {"b:2,a:1"}, {" a:1 , b:2,\r\n"}, {"a:1\nb:2", "a:1"}} {
		if got := typed.Items(); !slices.Equal(got, []string{"a:1", "b:2"}) {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}
