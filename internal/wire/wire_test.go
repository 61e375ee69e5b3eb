package wire

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestCompressionFollowsWhatTheReaderAccepts(t *testing.T) {
	body := bytes.Repeat([]byte("note "), 1000)
	for accepted, want := range map[string]string{
		"gzip, deflate, br, zstd": "zstd", "GZIP": "gzip", "zstd;q=0, gzip; q=0.5": "gzip", "br": "", "": "",
	} {
		compressed, encoding := Compress(body, accepted)
		back, err := ReadBody(bytes.NewReader(compressed), encoding, len(body))
		if encoding != want || err != nil || !bytes.Equal(back, body) {
			t.Errorf("%q: got %q, want %q: %v", accepted, encoding, want, err)
		}
		if _, err := ReadBody(bytes.NewReader(compressed), encoding, len(body)-1); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%q, a byte past the limit: %v", accepted, err)
		}
		if _, err := ReadBody(bytes.NewReader(compressed[:len(compressed)-1]), encoding, len(body)); err == nil && encoding != "" {
			t.Errorf("%q: a body cut short passed", accepted)
		}
	}
}

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"", "3.9.tag", "0.1.t", "9.3.tag", "1.1.", "-1.1.t", "1.9223372036854775808.t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var c, again Cursor
		if c.UnmarshalText([]byte(text)) != nil {
			return
		}
		written, _ := c.MarshalText()
		if err := again.UnmarshalText(written); err != nil || again != c || c.Scanned < 0 || c.Scanned > c.Head.Position {
			t.Fatalf("%q reads as %+v, and then as %+v: %v", text, c, again, err)
		}
	})
}

func FuzzLink(f *testing.F) {
	for _, seed := range []string{" https://h.example/sub/join#code\n", "http://[::1]:1/join#c", "ftp://h/join#SECRET", "http://h/join#", "http://u@h/join#SECRET"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		link, err := ParseLink(text)
		if err != nil {
			if strings.Contains(err.Error(), "SECRET") {
				t.Fatalf("the error quotes the code: %v", err)
			}
			return
		}
		if again, err := ParseLink(link.String()); err != nil || again != link {
			t.Fatalf("%q reads as %+v, and then as %+v: %v", text, link, again, err)
		}
	})
}
