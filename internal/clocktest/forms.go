// Package clocktest holds what the tests of the clock packages share: one suite
// for the forms of a type, and generated histories whose true order is known.
package clocktest

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // forms are tried on a real database
)

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Formed is a pointer to a type that has every form.
type Formed[T any] interface {
	*T
	fmt.Stringer
	encoding.TextMarshaler
	encoding.TextUnmarshaler
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	driver.Valuer
	sql.Scanner
	slog.LogValuer
}

type form[P any] struct {
	name  string
	write func(P) ([]byte, error)
	read  func(P, []byte) error
}

func formsOf[T any, P Formed[T]]() []form[P] {
	return []form[P]{
		{"text", P.MarshalText, P.UnmarshalText},
		{"binary", P.MarshalBinary, P.UnmarshalBinary},
		{"JSON", func(p P) ([]byte, error) { return json.Marshal(*p) }, func(p P, data []byte) error { return json.Unmarshal(data, p) }},
		{"column", P.MarshalText, func(p P, data []byte) error { return p.Scan(data) }},
	}
}

// Forms checks that each value comes back from each of its forms and from
// SQLite, that it logs as valid JSON, and that NULL and huge input are refused.
func Forms[T any, P Formed[T]](t *testing.T, values ...T) {
	t.Helper()
	db := Must(sql.Open("sqlite", ":memory:"))
	defer func() { _ = db.Close() }()
	for _, value := range values {
		want := P(&value).String()
		roundTrip[T, P](t, &value)
		var scanned T
		if err := db.QueryRow(`SELECT ?`, value).Scan(&scanned); err != nil || P(&scanned).String() != want {
			t.Errorf("%s comes back from SQLite as %v: %v", want, scanned, err)
		}
		var logged bytes.Buffer
		slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "value", value)
		if !json.Valid(logged.Bytes()) || strings.Contains(logged.String(), "!ERROR") {
			t.Errorf("%s logs as %s", want, &logged)
		}
	}
	if err := db.QueryRow(`SELECT NULL`).Scan(new(T)); err == nil {
		t.Error("NULL is read as a value")
	}
	huge := make([]byte, 64<<20+1)
	for _, f := range formsOf[T, P]() {
		copy(huge, Must(f.write(&values[len(values)-1])))
		if f.read(new(T), huge) == nil {
			t.Errorf("64 MiB of %s are read as a value", f.name)
		}
	}
}

func roundTrip[T any, P Formed[T]](t *testing.T, value P) {
	t.Helper()
	for _, f := range formsOf[T, P]() {
		back := P(new(T))
		data, err := f.write(value)
		if err == nil {
			err = f.read(back, data)
		}
		if err != nil || back.String() != value.String() {
			t.Fatalf("%s comes back from its %s form, %q, as %s: %v", value, f.name, data, back, err)
		}
	}
}

// Fuzz feeds every decoder of a type. What one accepts must come back from all
// forms, and what it refuses must change nothing.
func Fuzz[T any, P Formed[T]](f *testing.F, seeds ...T) {
	for _, seed := range seeds {
		for _, form := range formsOf[T, P]() {
			data := Must(form.write(&seed))
			f.Add(data)
			f.Add(data[:len(data)-1])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, form := range formsOf[T, P]() {
			value := seeds[0]
			if err := form.read(&value, data); err == nil {
				roundTrip[T, P](t, &value)
			} else if P(&value).String() != P(&seeds[0]).String() {
				t.Fatalf("refusing the %s %q changed the value to %v", form.name, data, value)
			}
		}
	})
}
