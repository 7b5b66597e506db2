package google

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/tools/backoff"
	"sven/tools/oauth"
)

const (
	callTimeout  = 2 * time.Minute
	mostBytes    = 96 << 20 // above Gmail's largest message, in base64
	retries      = 3
	longestPause = 8 * time.Second
)

// ErrUnsure matches the failure of a change that Google may have made all the same.
var ErrUnsure = errors.New("the request may have been carried out, so look before you repeat it")

// ErrTooLarge matches an answer that was not read to its end.
var ErrTooLarge = errors.New("it has over 96 MiB")

// Request is one call. Only Path is required.
type Request struct {
	// Method is GET by default.
	Method string
	// Path starts with a slash, and is escaped.
	Path  string
	Query url.Values
	// IfMatch is the etag that the resource must still have. If it has another, the Error's Status is 412.
	IfMatch string
	// Body is sent as JSON.
	Body any
}

// Do decodes the answer into result, unless that is nil. A refusal is an *Error. Only a GET is repeated after a rate limit or an outage.
func (c *Client) Do(ctx context.Context, request Request, result any) error {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	for try := 0; ; try++ {
		err := c.once(ctx, request, result)
		refusal, refused := errors.AsType[*Error](err)
		if !refused || !refusal.passing() || request.Method != http.MethodGet || try == retries {
			return err
		}
		pause := time.Second << try
		if refusal.retryAfter != nil {
			pause = *refusal.retryAfter
		}
		if pause > longestPause {
			return err
		}
		if err := backoff.Wait(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Client) once(ctx context.Context, request Request, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("there was no answer within %v", callTimeout))
	defer cancel()
	tokens, err := c.tokens(ctx)
	if err != nil {
		return err
	}
	sent, err := c.encode(ctx, request)
	if err != nil {
		return err
	}
	response, err := tokens.RoundTrip(sent)
	if errors.Is(err, oauth.ErrSignInNeeded) {
		return fmt.Errorf("%s is not signed in, or the sign-in has expired or was revoked (%w). The user can sign in with `sven tools`", c.name, err)
	} else if err != nil {
		return fmt.Errorf("no answer from %s: %w", c.name, err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, mostBytes+1))
	if response.StatusCode >= http.StatusMultipleChoices {
		if err = newError(c.name, response, data); response.StatusCode >= http.StatusInternalServerError {
			return unsure(sent, err)
		}
		return err
	}
	if len(data) > mostBytes {
		err = ErrTooLarge
	}
	if err == nil && result != nil && response.StatusCode != http.StatusNoContent {
		err = json.Unmarshal(data, result, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		return unsure(sent, fmt.Errorf("the answer of %s was cut short or unreadable: %w", c.name, err))
	}
	return nil
}

func (c *Client) encode(ctx context.Context, request Request) (*http.Request, error) {
	var body bytes.Buffer
	if request.Body != nil {
		if err := json.MarshalWrite(&body, request.Body, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
	}
	sent, err := http.NewRequestWithContext(ctx, request.Method, c.base+request.Path, &body)
	if err != nil {
		return nil, err
	}
	sent.URL.RawQuery = request.Query.Encode()
	sent.Header.Set("User-Agent", "sven (gzip)") // Google compresses only for an agent that says so
	if request.Body != nil {
		sent.Header.Set("Content-Type", "application/json")
	}
	if request.IfMatch != "" {
		sent.Header.Set("If-Match", request.IfMatch)
	}
	return sent, nil
}

func unsure(request *http.Request, err error) error {
	if request.Method == http.MethodGet {
		return err
	}
	return fmt.Errorf("%w; %w", err, ErrUnsure)
}

// transport carries the calls, and not the requests for tokens.
type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") == "" { // Google would refuse it, though not always with the 401 that asks for a token
		return &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody, Request: request}, nil
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil && connected.Load() {
		err = unsure(request, fmt.Errorf("the connection was lost: %w", err))
	}
	return response, err
}
