package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

// fixtures stands in for a test, so that the benchmark can start the servers of internal/testing.
// It has only the methods that those call.
type fixtures struct {
	testing.TB
	// dir holds the temporary directories.
	dir      string
	cleanups []func()
}

// fixtureFailure is what Fatal panics with, since it must not return.
type fixtureFailure struct{ error }

func (f *fixtures) Helper()                {}
func (f *fixtures) Failed() bool           { return false } // a failure panics
func (f *fixtures) Cleanup(cleanup func()) { f.cleanups = append(f.cleanups, cleanup) }
func (f *fixtures) Fatal(args ...any)      { panic(fixtureFailure{errors.New(fmt.Sprint(args...))}) }

func (f *fixtures) Fatalf(format string, args ...any) { f.Fatal(fmt.Sprintf(format, args...)) }

func (f *fixtures) TempDir() string {
	dir, err := os.MkdirTemp(f.dir, "fixture")
	if err != nil {
		f.Fatal(err)
	}
	return dir
}

// catch, when deferred, turns a call of Fatal into an error.
func (f *fixtures) catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case fixtureFailure:
		*err = cause.error
	default:
		panic(cause)
	}
}

func (f *fixtures) close() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}
