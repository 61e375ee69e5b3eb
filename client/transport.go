package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/causeway/causeway/internal/wire"
)

// Errors of joining and syncing. After any of them the device keeps all that it
// had. Test for them with [errors.Is].
var (
	// ErrUnreachable means that the server did not answer, or that something
	// else did, such as a proxy or the sign-in page of a network.
	ErrUnreachable = errors.New("cannot reach the server")

	// ErrShutOut means that the server no longer takes the device's token. The
	// device needs a new join link.
	ErrShutOut = errors.New("the server has shut this device out")

	// ErrOtherServer and ErrOtherName mean that the device is not dealing with
	// the server, or under the name, that it joined. See [Device.Move].
	ErrOtherServer = errors.New("this is a different server")
	ErrOtherName   = errors.New("this is a different device name")
)

// A setback is a failed request that might succeed if it were smaller.
type setback struct {
	error
	cause cause
}

func (s *setback) Unwrap() error { return s.error }

type cause int

const (
	tooLarge   cause = iota // something said so
	unanswered              // the connection broke or went silent, or a proxy gave up
	cutShort                // the reply began and did not end
)

// What has left the process may still wait in buffers, where its progress cannot
// be seen. So an upload gets one more Options.Timeout for each bufferBytes of it.
const (
	bufferBytes = 64 << 10
	maxBuffers  = 4
)

// post sends one message to the server of who. wait is how long the server has
// been asked to hold its answer.
func (d *Device) post(ctx context.Context, who self, path string, wait time.Duration, message, reply any) error {
	body, err := wire.Marshal(message)
	if err != nil {
		return err
	}
	body, encoding := wire.Compress(body, "zstd")

	var connected, silent atomic.Bool
	attempt, cancel := context.WithCancel(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	defer cancel()
	timeout := d.options.Timeout
	allowance := wait + timeout*time.Duration(1+min(len(body)/bufferBytes, maxBuffers))
	patience := time.AfterFunc(allowance, func() {
		silent.Store(true)
		cancel()
	})
	defer patience.Stop()
	failed := func(err error, why cause) error {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		if silent.Load() {
			err = fmt.Errorf("no answer for %s", timeout)
		}
		switch err := fmt.Errorf("%w at %s: %w", ErrUnreachable, who.url, err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case connected.Load() || why == cutShort:
			return &setback{err, why}
		default:
			return err
		}
	}

	response, err := d.send(attempt, who, path, body, encoding, func() { patience.Reset(allowance) })
	if err != nil {
		return failed(err, unanswered)
	}
	defer response.Body.Close()
	moving := progressReader{response.Body, func() { patience.Reset(timeout) }}
	body, err = wire.ReadBody(moving, response.Header.Get("Content-Encoding"), wire.MaxReplyBytes)
	switch {
	case response.StatusCode != http.StatusOK:
		return refusal(who, response, body)
	case err != nil:
		return failed(err, cutShort)
	case wire.Unmarshal(body, reply) != nil:
		return impostor(who)
	}
	return nil
}

func (d *Device) send(ctx context.Context, who self, path string, body []byte, encoding string, moved func()) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, who.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if len(body) > bufferBytes {
		request.Body = io.NopCloser(progressReader{request.Body, moved})
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept-Encoding", "zstd, gzip")
	request.Header.Set("User-Agent", "causeway")
	if encoding != "" {
		request.Header.Set("Content-Encoding", encoding)
	}
	if who.token != "" {
		request.Header.Set("Authorization", "Bearer "+who.token)
	}
	// Following a redirect would hand the notes to whoever it names.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return (&http.Client{Transport: d.options.Transport, CheckRedirect: stay}).Do(request)
}

type progressReader struct {
	io.Reader
	moved func()
}

func (p progressReader) Read(b []byte) (int, error) {
	p.moved()
	return p.Reader.Read(b)
}

func impostor(who self) error {
	return fmt.Errorf("%w at %s: something else answered, such as the sign-in page of a network", ErrUnreachable, who.url)
}

// refusal explains a reply whose status is not 200.
func refusal(who self, response *http.Response, body []byte) error {
	var said wire.Error
	if wire.Unmarshal(body, &said) != nil || said.Server == "" {
		err := fmt.Errorf("%w at %s: something else answered with status %d %s",
			ErrUnreachable, who.url, response.StatusCode, http.StatusText(response.StatusCode))
		switch response.StatusCode {
		case http.StatusRequestEntityTooLarge:
			return &setback{err, tooLarge}
		case http.StatusBadRequest, http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
			return &setback{err, unanswered}
		}
		return err
	}
	switch {
	case said.Code == wire.OtherServer:
		return fmt.Errorf("%w: %w", ErrOtherServer, &said)
	case said.Code == wire.OtherName:
		return fmt.Errorf("%w: %w", ErrOtherName, &said)
	case who.server != "" && said.Server != who.server:
		return fmt.Errorf("%w: the one at %s is not the one that this device joined, so nothing was delivered or removed", ErrOtherServer, who.url)
	case said.Code == wire.Revoked:
		return fmt.Errorf("%w: %w", ErrShutOut, &said)
	case said.Code == wire.UnknownToken:
		return fmt.Errorf("%w: %s has joined again elsewhere, or the server was restored to before it joined", ErrShutOut, who.name)
	case said.Code == wire.TooLarge:
		return &setback{&said, tooLarge}
	}
	return &said
}
