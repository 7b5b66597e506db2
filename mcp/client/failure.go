package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"sven/tools/backoff"
	"sven/tools/neat"
	"sven/tools/oauth"
	"sven/tools/permission"
)

const (
	maxError = 1000
	// A header's value may be a key under any name, but a short one could be part of any text.
	minHeaderSecret = 12
)

// silence is a timeout.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("it did not answer in %v", time.Duration(s)) }

// failure is an error in other words.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

// cause finds what lies behind an error of the link's transport.
func (l *link) cause(err error) error {
	_, unauthorized := errors.AsType[*transport.AuthorizationRequiredError](err)
	switch {
	case unauthorized:
		return refusal(http.StatusUnauthorized)
	case errors.Is(err, transport.ErrLegacySSEServer):
		return failure{refusal(l.lastStatus.Load()).Error(), err}
	case errors.Is(err, transport.ErrSessionTerminated):
		return failure{"it has ended the session", err}
	case strings.Contains(err.Error(), "unexpected content type: text/html"): // the transport has no type for it
		return failure{"it answered with a web page; check its url", err}
	case errors.Is(err, transport.ErrTransportClosed), errors.Is(err, syscall.EPIPE), errors.Is(err, os.ErrClosed):
		_ = backoff.Wait(l.ctx, 2*stopGrace) // the reader is about to learn why
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the address, which may hold a key
	} else if inner, ok := errors.AsType[*transport.Error](err); ok {
		err = inner.Err
	}
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	return err
}

// explain makes an error fit for the user, the model and the log.
func (s *server) explain(err error) error {
	if !errors.Is(err, oauth.ErrSignInNeeded) {
		return failure{strings.TrimSuffix(oneLine(s.masker()(err.Error()), maxError), "."), err}
	}
	text := fmt.Sprintf("it needs a sign-in; run `sven mcp login %s`, or send `/mcp login %[1]s` in a chat", s.Name)
	if len(s.Headers) > 0 {
		text += ". If it takes a key instead, check its headers"
	}
	return failure{text, err}
}

// masker hides the workspace's secrets, and the server's own headers and tokens.
func (s *server) masker() func(string) string {
	var secrets []string
	if s.auth != nil {
		secrets = s.auth.Secrets()
	}
	for name, value := range s.Headers {
		value = value[strings.LastIndexByte(strings.TrimSpace(value), ' ')+1:] // less a scheme such as Bearer
		if len(value) >= minHeaderSecret && !slices.Contains([]string{"Accept", "Content-Type", "User-Agent"}, http.CanonicalHeaderKey(name)) {
			secrets = append(secrets, value)
		}
	}
	return func(text string) string {
		return s.mask(permission.MaskValues(text, secrets))
	}
}

// oneLine fits a server's text into a line that cannot steer a terminal.
func oneLine(text string, limit int) string {
	return neat.Cut(neat.Line(text), limit)
}
