// Package rest is the HTTP plumbing of the chat adapters: JSON in and out, uploads, and errors that hold no URL, since a URL may hold a token.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/node/channels"
	"sven/tools/backoff"
	"sven/tools/neat"
)

const (
	callTimeout   = 90 * time.Second // a long poll must ask for less
	fileTimeout   = 10 * time.Minute
	largestAnswer = 64 << 20
)

// Client calls one service.
type Client struct {
	// Base goes before each path.
	Base   string
	Header http.Header
	// Explain reads an answer whose status is not 2xx. If it is nil or returns nil, the error is the Failure's Err.
	Explain func(Failure) error
}

// Body is a request body that is not JSON.
type Body struct {
	MediaType string
	Data      []byte
}

// Form gives a multipart body of pairs of names and values, and a file.
func Form(fileField string, file channels.File, pairs ...string) Body {
	var b bytes.Buffer // which no write can fail on
	form := multipart.NewWriter(&b)
	for i := 0; i < len(pairs); i += 2 {
		_ = form.WriteField(pairs[i], pairs[i+1])
	}
	part, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(fileField, file.Name)},
		"Content-Type":        {cmp.Or(file.MediaType, "application/octet-stream")},
	})
	_, _ = part.Write(file.Data)
	_ = form.Close()
	return Body{form.FormDataContentType(), b.Bytes()}
}

// Call makes one request. in is nil, a Body, or a value to send as JSON. out is nil, or takes the JSON answer.
func (c Client) Call(ctx context.Context, method, path string, in, out any) error {
	timeout := fileTimeout
	body, isBody := in.(Body)
	if !isBody {
		timeout = callTimeout
	}
	if !isBody && in != nil {
		data, err := json.Marshal(in, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		body = Body{"application/json", data}
	}
	answer, err := c.open(ctx, timeout, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	data, err := io.ReadAll(io.LimitReader(answer, largestAnswer))
	if err != nil || out == nil {
		return err
	}
	if err := Decode(data, out); err != nil {
		return fmt.Errorf("the answer is not the service's JSON (check api_url): %w", err)
	}
	return nil
}

// Decode reads a service's JSON. It lets half a surrogate pair through, or one message with that would block all that follow it.
func Decode(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true))
}

// Download opens a file.
func (c Client) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	return c.open(ctx, fileTimeout, http.MethodGet, path, Body{})
}

func (c Client) open(ctx context.Context, timeout time.Duration, method, path string, body Body) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.Base+path, bytes.NewReader(body.Data))
	if err != nil {
		return nil, fmt.Errorf("%w: the address is not a URL: check api_url and the token", channels.ErrRefused)
	}
	maps.Copy(request.Header, c.Header)
	if body.MediaType != "" {
		request.Header.Set("Content-Type", body.MediaType)
	}
	response, err := (&http.Client{Timeout: timeout, CheckRedirect: withoutReferer}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", request.URL.Host, neat.WithoutURL(err))
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := Failure{Status: response.StatusCode, Header: response.Header}
	failure.Body, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough if this fails
	if c.Explain != nil {
		if err := c.Explain(failure); err != nil {
			return nil, err
		}
	}
	return nil, failure.Err("")
}

func withoutReferer(next *http.Request, via []*http.Request) error {
	if len(via) > 5 {
		return errors.New("too many redirects")
	}
	next.Header.Del("Referer")
	return nil
}

// Failure is an answer whose status is not 2xx.
type Failure struct {
	Status int
	Header http.Header
	Body   []byte
}

// Err gives the error that the status stands for, with the service's own reason if there is one:
// a channels.RetryAfter, a channels.ErrRefused for a fault of the request, or else a passing one.
func (f Failure) Err(reason string) error {
	reason = fmt.Sprintf("%s (HTTP %d)", cmp.Or(reason, http.StatusText(f.Status)), f.Status)
	if wait, _ := backoff.Asked(f.Header); wait > 0 {
		return fmt.Errorf("%s: %w", reason, channels.RetryAfter(wait))
	}
	if f.Status/100 == 4 && f.Status != http.StatusTooManyRequests && f.Status != http.StatusRequestTimeout {
		return fmt.Errorf("%w: %s", channels.ErrRefused, reason)
	}
	return errors.New(reason)
}
