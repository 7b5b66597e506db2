package provider

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"sven/agent/model"
)

const (
	// maxEvent bounds one event, or an answer that comes whole.
	maxEvent     = 32 << 20
	maxStream    = 256 << 20
	readBuffer   = 32 << 10
	maxErrorBody = 64 << 10
	maxRedirects = 5
	// callLimit bounds a request that is not for a reply.
	callLimit = 30 * time.Second
	// drainLimit is how long the end of a response is worth waiting for, to keep its connection.
	drainLimit = 20 * time.Millisecond
)

var (
	errStalled = errors.New("the stream stalled")
	errNotAPI  = errors.New("the answer is not a model's")
	errEndless = fmt.Errorf("a reply of over %d MiB of text, or %d MiB in all", maxEvent>>20, maxStream>>20)
)

var httpClient = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns // agents side by side each keep their connection
	// Without pings, a retry would be sent down the same dead connection.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: time.Minute}
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// The key and the conversation go only where the user pointed them.
		first := via[0]
		if next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
})

// exchange makes one HTTP request and emits its answer.
func (c *client) exchange(ctx context.Context, b body, emit func(model.Delta) bool) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.IdleTimeout, func() { cancel(errStalled) })
	defer func() {
		watchdog.Stop()
		if errors.Is(err, context.Canceled) {
			err = errors.Join(err, context.Cause(ctx))
		}
	}()
	response, err := c.send(ctx, c.url, b)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := &watchedReader{response.Body, watchdog, c.IdleTimeout}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(answer, maxErrorBody)) // the status says enough without it
		return responseError(response, text)
	}
	if err := c.decode(ctx, answer, emit); err != nil {
		return err
	}
	if response.ProtoMajor == 1 {
		watchdog.Reset(drainLimit)
		_, _ = io.Copy(io.Discard, response.Body) // a failure only costs the connection
	}
	return nil
}

// get decodes the JSON at an address of the client's server.
func (c *client) get(ctx context.Context, at *url.URL, answer any) error {
	return c.call(ctx, at, nil, answer)
}

// call is one try at a request whose answer is JSON, or of no interest if answer is nil.
func (c *client) call(ctx context.Context, at *url.URL, b body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	response, err := c.send(ctx, at, b)
	if err != nil {
		return c.explain(at, err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxEvent))
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return c.explain(at, responseError(response, data))
	case err != nil:
		return c.explain(at, err)
	case answer != nil && unmarshal(data, answer) != nil:
		return c.explain(at, errNotAPI)
	}
	return nil
}

// send posts a body, or gets the address if there is none.
func (c *client) send(ctx context.Context, to *url.URL, b body) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, to.String(), nil)
	if err != nil {
		return nil, err
	}
	if b != nil {
		request.Method, request.Body, request.ContentLength = http.MethodPost, b.open(), b.size()
		request.GetBody = func() (io.ReadCloser, error) { return b.open(), nil }
		request.Header.Set("Content-Type", "application/json")
	}
	request.Header.Set("User-Agent", orElse(c.UserAgent, "sven"))
	for name, value := range c.vendor.headers {
		request.Header.Set(name, value)
	}
	if err := c.dialect.authorize(c, request, b); err != nil {
		return nil, &failure{cause: err.Error(), kind: err}
	}
	// With no value this is not sent. It lets net/http resend at once when the
	// server had closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	return httpClient().Do(request)
}

// watchedReader runs the watchdog only while it waits for the server, so that
// a slow consumer is not taken for a stall.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
	limit    time.Duration
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.limit)
	defer r.watchdog.Stop()
	return r.Reader.Read(p)
}

// decode emits the deltas of a 200 answer. It goes by the first byte, since
// servers and proxies label their answers carelessly.
func (c *client) decode(ctx context.Context, answer io.Reader, emit func(model.Delta) bool) error {
	r := &reply{origin: c.origin}
	d := c.dialect.decoder(r)
	flush := func() error {
		if r.said > maxEvent {
			return errEndless
		}
		for _, delta := range r.ready {
			if !emit(delta) {
				return errAbandoned
			}
		}
		r.ready = r.ready[:0]
		return ctx.Err()
	}
	buffered := bufio.NewReaderSize(answer, readBuffer)
	first, err := firstByte(buffered)
	own, framed := c.dialect.(framer)
	switch {
	case err != nil:
	case first == '{':
		err = decodeWhole(buffered, d, r)
	case framed && first != '<':
		err = decodeEvents(own.frames(buffered), d, r, flush)
	case strings.IndexByte(":deir\xef", first) >= 0: // a comment, one of the four fields, or a BOM
		err = decodeEvents(serverSent(buffered), d, r, flush)
	default:
		err = errNotAPI
	}
	if err != nil {
		return err
	}
	d.finish()
	if err := flush(); err != nil {
		return err
	}
	emit(model.Delta{Usage: r.usage, Stop: r.stop})
	return nil
}

func firstByte(r *bufio.Reader) (byte, error) {
	for {
		b, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		if strings.IndexByte(spaces, b) < 0 {
			return b, r.UnreadByte()
		}
	}
}

func decodeWhole(answer io.Reader, d decoder, r *reply) error {
	data, err := io.ReadAll(io.LimitReader(answer, maxEvent+1))
	if err != nil {
		return err
	}
	if len(data) > maxEvent {
		return bufio.ErrTooLong
	}
	_, err = d.event(data)
	if refusal, ok := errors.AsType[*serverError](err); ok {
		if refusal.status == 0 { // such as LM Studio's answer to a wrong path
			refusal.status = http.StatusBadRequest
		}
		return refusal
	}
	if err != nil || r.stop == "" {
		return errNotAPI
	}
	return nil
}

func decodeEvents(frames iter.Seq2[[]byte, error], d decoder, r *reply, flush func() error) error {
	broken, size := io.ErrUnexpectedEOF, 0
	for data, err := range frames {
		if err != nil {
			broken = err
			break
		}
		if size += len(data); size > maxStream {
			return errEndless
		}
		last, err := d.event(data)
		if err != nil || last {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
	}
	if r.stop != "" {
		return nil // at most the token counts are missing
	}
	return broken
}
