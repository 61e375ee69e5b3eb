package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"strconv"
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

// minCompressBytes is the size below which compression costs more than it saves.
const minCompressBytes = 256

// maxWindowBytes is the most that RFC 9659 lets zstd use over HTTP.
const maxWindowBytes = 8 << 20

// The envelope lets through what only one version may be guilty of. Versions
// are then decoded strictly, one by one.
var envelope = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// Marshal returns a message as JSON.
func Marshal(message any) ([]byte, error) {
	return json.Marshal(message, envelope, json.Deterministic(true))
}

// Unmarshal reads a message from JSON. It holds a [SyncRequest] to its limits
// as it goes, before they cost memory. Its errors name no Go type.
func Unmarshal(body []byte, message any) error {
	options := envelope
	if _, ok := message.(*SyncRequest); ok {
		options = json.JoinOptions(envelope, json.WithUnmarshalers(json.JoinUnmarshalers(
			atMost[jsontext.Value](MaxVersions, "versions"), atMost[SpaceRequest](MaxSpaces, "spaces"), atMost[Status](MaxWaiting, "waiting ids"))))
	}
	return Plain(json.Unmarshal(body, message, options))
}

func atMost[T any](limit int, what string) *json.Unmarshalers {
	seen := 0
	return json.UnmarshalFromFunc(func(*jsontext.Decoder, *T) error {
		if seen++; seen > limit {
			return fmt.Errorf("too many %s; the limit is %d", what, limit)
		}
		return errors.ErrUnsupported // so it is decoded as usual
	})
}

// Plain returns an error of decoding in words for people who know the protocol
// and not our code.
func Plain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON after byte %d: %w", syntax.ByteOffset, syntax.Err)
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("at %.200q: %w", meaning.JSONPointer, cmp.Or(meaning.Err, errors.New("the value has the wrong type")))
	}
	return err
}

// Bodies are compressed whole, so that a slow reader holds on to no compressor.
// Replies favour bytes over time, since devices pay for data. Requests give up 4%
// in bytes for a third of the time, since their senders are slow.
var (
	replyCompressor   = zstdCompressor(zstd.SpeedBetterCompression)
	requestCompressor = zstdCompressor(zstd.SpeedDefault)

	gzipCompressors = sync.Pool{New: func() any {
		writer, _ := gzip.NewWriterLevel(nil, 7) // the level is valid
		return writer
	}}
)

func zstdCompressor(level zstd.EncoderLevel) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithAllLitEntropyCompression(true), // the options are valid
			zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(MaxPageBytes), zstd.WithLowerEncoderMem(true))
		return encoder
	})
}

// CompressRequest returns body as it should travel to a server, and its Content-Encoding.
func CompressRequest(body []byte) (_ []byte, encoding string) {
	if len(body) < minCompressBytes {
		return body, ""
	}
	return requestCompressor().EncodeAll(body, nil), "zstd"
}

// Compress returns body as it should travel to a reader with the given
// Accept-Encoding, and its Content-Encoding.
func Compress(body []byte, accepted string) (_ []byte, encoding string) {
	switch {
	case len(body) < minCompressBytes:
	case accepts(accepted, "zstd"):
		return replyCompressor().EncodeAll(body, nil), "zstd"
	case accepts(accepted, "gzip"):
		var compressed bytes.Buffer
		writer := gzipCompressors.Get().(*gzip.Writer)
		defer gzipCompressors.Put(writer)
		writer.Reset(&compressed)
		_, _ = writer.Write(body) // a bytes.Buffer cannot fail
		_ = writer.Close()
		return compressed.Bytes(), "gzip"
	}
	return body, ""
}

func accepts(header, encoding string) bool {
	for offer := range strings.SplitSeq(header, ",") {
		if name, params, _ := mime.ParseMediaType(offer); name == encoding {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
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
	inflated, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if len(inflated) > limit || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, fmt.Errorf("%w: it inflates past %d bytes", ErrTooLarge, limit)
	}
	return inflated, err
}
