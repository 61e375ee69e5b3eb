package testbed

import (
	"errors"
	"strings"
	"testing"
)

// Want fails the test unless got is want.
func Want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// WantErr fails the test unless err wraps target, if that is not nil, and says
// each of the phrases.
func WantErr(t testing.TB, err, target error, phrases ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v %q", err, target, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("the error %q does not say %q", err, phrase)
		}
	}
}

// Err returns the error of a call that also has a result.
func Err[T any](_ T, err error) error { return err }
