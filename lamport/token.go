package lamport

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"
)

// ErrToken means that a token was misheard or mistyped, or is from another scope.
var ErrToken = errors.New("lamport: the token is mistyped, or from another scope")

// A token, read as one number, leaves a remainder that depends on the scope.
// The modulus is prime, so any one wrong digit or swapped pair changes it.
const (
	tokenModulus = 997
	checkDigits  = 3
)

// Token returns s's time as digits that a person can read out, such as "42-871".
// It carries order through a channel that the system does not see, like a phone
// call: the listener passes it to [ParseToken], and the result to [Clock.Receive].
//
// The last three digits are a check on the others and on the scope.
func (s Stamp) Token() string {
	digits := s.digits()
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "-" + digits[i:]
	}
	return digits
}

func (s Stamp) digits() string {
	remainder := uint64(crc32.ChecksumIEEE([]byte(s.Scope.String()))+1) % tokenModulus
	check := (remainder + tokenModulus - uint64(s.Time)%tokenModulus*1000%tokenModulus) % tokenModulus
	return fmt.Sprintf("%d%03d", uint64(s.Time), check)
}

// ParseToken reads a [Stamp.Token] of the given scope, as people type it: with
// any spaces, dashes, dots or commas, and in the digits of any script. The stamp
// has no node.
func ParseToken(scope Scope, token string) (Stamp, error) {
	digits := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Dash, r) || r == '.' || r == ',' {
			return -1
		}
		return asciiDigit(r)
	}, token[:min(len(token), 256)])
	s := Stamp{Scope: scope}
	if len(token) > 256 || s.Time.UnmarshalText([]byte(digits[:max(0, len(digits)-checkDigits)])) != nil || s.digits() != digits {
		return Stamp{}, ErrToken
	}
	return s, nil
}

// asciiDigit relies on Unicode's rule that digits come in runs from 0 to 9.
func asciiDigit(r rune) rune {
	if !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}
