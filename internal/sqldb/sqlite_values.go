package sqldb

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
)

// bind appends the arguments of a statement, as SQLite's driver takes them.
func bind(bound []driver.NamedValue, args []any) ([]driver.NamedValue, error) {
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		bound = append(bound, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return bound, nil
}

// A sqliteRow is one result, as the driver gives it.
type sqliteRow []driver.Value

// Scan fills scanners, strings, bytes, whole numbers and booleans. A column that
// does not fit is [ErrDamaged].
func (r *sqliteRow) Scan(dest ...any) error {
	if len(dest) != len(*r) {
		return fmt.Errorf("a row of %d columns is read as %d", len(*r), len(dest))
	}
	for i, value := range *r {
		if err := assign(dest[i], value); err != nil {
			return err
		}
	}
	return nil
}

func assign(dest any, value driver.Value) error {
	if scanner, ok := dest.(sql.Scanner); ok {
		return scanner.Scan(value)
	}
	to := reflect.ValueOf(dest).Elem()
	switch value := value.(type) {
	case string:
		if to.Kind() == reflect.String {
			to.SetString(value)
			return nil
		}
	case []byte:
		switch {
		case to.Kind() == reflect.Slice:
			to.SetBytes(bytes.Clone(value))
			return nil
		case to.Kind() == reflect.String: // one flipped bit makes text a blob, and does it no other harm
			to.SetString(string(value))
			return nil
		}
	case int64:
		switch {
		case to.CanInt() && !to.OverflowInt(value):
			to.SetInt(value)
			return nil
		case to.CanUint() && value >= 0 && !to.OverflowUint(uint64(value)):
			to.SetUint(uint64(value))
			return nil
		case to.Kind() == reflect.Bool && (value == 0 || value == 1):
			to.SetBool(value == 1)
			return nil
		}
	}
	return fmt.Errorf("%w: a column holds %T, which does not fit %s", ErrDamaged, value, to.Type())
}
