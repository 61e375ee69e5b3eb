package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var (
	// ErrTooLarge means that a body inflates past its limit.
	ErrTooLarge = errors.New("the body is too large")

	// ErrEncoding means that a body is compressed in a way that we do not read.
	ErrEncoding = errors.New("the Content-Encoding must be gzip, zstd or none")
)

// MinCompressBytes is the size below which compression costs more than it saves.
const MinCompressBytes = 256

// maxWindowBytes is the most that RFC 9659 lets zstd use over HTTP.
const maxWindowBytes = 8 << 20

// The envelope lets through what only one version may be guilty of. Versions
// are then decoded strictly, one by one.
var envelope = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Marshal returns a message as JSON.
func Marshal(message any) ([]byte, error) { return json.Marshal(message, envelope) }

// Unmarshal reads a message from JSON.
func Unmarshal(body []byte, message any) error { return json.Unmarshal(body, message, envelope) }

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(MaxPageBytes)) // the options are valid
	return encoder
})

// Compress returns body as it should travel, and its Content-Encoding.
func Compress(body []byte) (compressed []byte, encoding string) {
	if len(body) < MinCompressBytes {
		return body, ""
	}
	return compressor().EncodeAll(body, nil), "zstd"
}

var decompressors = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes)) // the options are valid
	return decoder
}}

// ReadBody returns a body with the given Content-Encoding undone. It stops with
// [ErrTooLarge] as soon as the result passes limit.
func ReadBody(body io.Reader, encoding string, limit int) (_ []byte, err error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
	case "gzip":
		body, err = gzip.NewReader(body)
	case "zstd":
		decoder := decompressors.Get().(*zstd.Decoder)
		defer func() {
			_ = decoder.Reset(nil) // lets go of the body; it cannot fail
			decompressors.Put(decoder)
		}()
		body, err = decoder, decoder.Reset(body)
	default:
		err = ErrEncoding
	}
	if err != nil {
		return nil, err
	}
	var inflated bytes.Buffer
	n, err := inflated.ReadFrom(io.LimitReader(body, int64(limit)+1))
	if n > int64(limit) || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, fmt.Errorf("%w: it inflates past %d bytes", ErrTooLarge, limit)
	}
	return inflated.Bytes(), err
}
