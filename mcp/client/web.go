package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"sven/tools/oauth"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// webClient sends the configured headers and the tokens to the server's origin, and nothing to any other.
func (s Settings) webClient() (web *http.Client, auth *oauth.Client, err error) {
	headers := http.Header{}
	for name, value := range s.Headers {
		headers.Set(name, value)
	}
	home, _ := url.Parse(s.URL) // oauth.New refuses a bad one
	config := s.OAuth
	config.Resource, config.Base = s.URL, roundTripFunc(func(request *http.Request) (*http.Response, error) {
		if to := request.URL; to.Scheme != home.Scheme || !strings.EqualFold(to.Hostname(), home.Hostname()) || port(to) != port(home) {
			return nil, fmt.Errorf("it points to another origin, %s://%s; if you trust that one, put its address in the settings", to.Scheme, to.Host)
		}
		request = request.Clone(request.Context())
		for name, values := range headers {
			if request.Header[name] == nil {
				request.Header[name] = values
			}
		}
		return http.DefaultTransport.RoundTrip(request)
	})
	auth, err = oauth.New(config)
	switch {
	case err != nil:
		return nil, nil, err
	case headers.Get("Authorization") != "":
		return &http.Client{Transport: config.Base}, nil, nil
	}
	return &http.Client{Transport: auth}, auth, nil
}

func port(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

// refusal is an HTTP status that no message came with.
type refusal int

func (r refusal) Error() string {
	text := fmt.Sprintf("it answered %d %s", int(r), http.StatusText(int(r)))
	switch r {
	case http.StatusUnauthorized, http.StatusForbidden:
		return text + "; check the key in its headers"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return text + "; check the path of its url"
	}
	return text
}

// RoundTrip meters the server's streams, and notes which calls it has taken.
func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.server.web.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodPost {
		if response.StatusCode == http.StatusBadRequest && request.Header.Get(transport.HeaderKeySessionID) != "" {
			markEndedSession(response)
		}
		l.lastStatus.Store(int32(response.StatusCode))
	}
	if c, ok := request.Context().Value(callKey{}).(*call); ok && response.StatusCode < http.StatusMultipleChoices {
		c.taken.Store(true)
	}
	if isStream(response) {
		response.Body = &metered{ReadCloser: response.Body, link: l}
	} else {
		response.Body = &bounded{ReadCloser: response.Body, link: l}
	}
	return response, nil
}

// markEndedSession gives the status that the protocol asks for to the 400 with which many servers refuse an unknown session.
func markEndedSession(response *http.Response) {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxMessage)) // it is a refusal either way
	if bytes.Contains(bytes.ToLower(body), []byte("session")) {
		response.StatusCode = http.StatusNotFound
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
}

func isStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

func (l *link) openStreamable() (transport.BidirectionalInterface, error) {
	return transport.NewStreamableHTTP(l.server.URL, transport.WithHTTPBasicClient(&http.Client{Transport: l}), transport.WithHTTPLogger(quiet()),
		transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Second, steady)) //nolint:staticcheck // for old servers: wire hides it from the choice of era
}

// respond answers a server's request. The transport would drop an answer that the user took over 30 s to give.
func (l *link) respond(web *transport.StreamableHTTP, response *transport.JSONRPCResponse) error {
	header := http.Header{}
	header.Set(transport.HeaderKeyProtocolVersion, l.wire.protocol())
	if session := web.GetSessionId(); session != "" {
		header.Set(transport.HeaderKeySessionID, session)
	}
	message, err := json.Marshal(response)
	if err != nil {
		return err
	}
	return l.post(l.server.URL, header, message)
}

// post sends a message whose answer, if it has one, comes another way.
func (l *link) post(address string, header http.Header, message []byte) error {
	ctx, cancel := context.WithTimeoutCause(l.ctx, l.server.Timeout, silence(l.server.Timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(message))
	if err != nil {
		return err
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	request.Header = header
	response, err := (&http.Client{Transport: l}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return transport.ErrSessionTerminated
	case response.StatusCode >= http.StatusMultipleChoices:
		return refusal(response.StatusCode)
	}
	_, _ = io.CopyN(io.Discard, response.Body, 1<<10) // so that the connection can be used again
	return nil
}
