package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
)

// A Link is a one-time invitation to a server.
type Link struct {
	URL  string // of the server, with no slash at the end
	Code string
}

// String returns "URL/join#CODE". The code is in the fragment, which browsers
// do not send and so proxies do not log.
func (l Link) String() string { return l.URL + "/join#" + l.Code }

// ParseLink reads the form of [Link.String]. Its errors never quote the code.
func ParseLink(text string) (Link, error) {
	address, code, ok := strings.Cut(strings.TrimSpace(text), "/join#")
	address, err := ParseURL(address)
	if !ok || err != nil || code == "" {
		return Link{}, errors.New("that is not a join link, which looks like https://HOST/join#CODE")
	}
	return Link{address, code}, nil
}

// ParseURL checks the address of a server, and returns it with no slash at the end.
func ParseURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, "?#@") {
		return "", fmt.Errorf("%q is not the address of a server, which looks like https://notes.example.org", text)
	}
	return strings.TrimRight(text, "/"), nil
}

// Sizes of random texts, in bytes before encoding.
const (
	SecretBytes = 18 // a token, or the code of a link
	TagBytes    = 9  // a tag, a nonce or a server's id
)

// RandomText returns n random bytes as text that is safe in a URL or a header.
func RandomText(random io.Reader, n int) (string, error) {
	drawn := make([]byte, n)
	if _, err := io.ReadFull(random, drawn); err != nil {
		return "", fmt.Errorf("drawing random bytes: %w", err)
	}
	return base64.RawURLEncoding.EncodeToString(drawn), nil
}

// Hash returns the form in which a token or a link's code is stored. They are
// long and random, so they need no salt and no slow hash.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
