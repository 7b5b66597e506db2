package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Guarded adds a route, in the patterns of http.ServeMux, that needs the node's token.
// A request's context also ends when its token is replaced.
func (s *Server) Guarded(pattern string, handler http.Handler) {
	s.Open(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, drop := context.WithCancel(r.Context())
		defer drop()
		own := &admission{Bearer(r), drop}
		s.admitted.Store(own, nil) // before the check, so that no change of token slips between them
		defer s.admitted.Delete(own)
		if !s.settings.Token.accepts(own.token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "The node's token is missing or wrong. Set SVEN_NODE_TOKEN; `sven node regenerate-token` makes a new one.", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r.WithContext(ctx))
	}))
}

// Bearer is the token that a request shows, or "".
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

type admission struct {
	token string
	drop  context.CancelFunc
}

func (s *Server) dropOldTokens(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.settings.Rings:
		}
		for key := range s.admitted.Range {
			if client, ok := key.(*admission); ok && !s.settings.Token.accepts(client.token) {
				client.drop()
			}
		}
	}
}

// Open adds a route that checks its callers itself. Each 401 or 403 that it gives counts towards the lock-out.
// A body of no stated length fails with *http.MaxBytesError at the limit: answer that with 413.
// A request's context ends when the node stops.
func (s *Server) Open(pattern string, handler http.Handler) {
	s.routes.Handle(pattern, s.underLockout(s.limited(handler)))
}

// Signed is Open for a route whose callers may sign the body with a secret that is too long to guess.
// The lock-out holds only for those that show a token: behind a proxy, it would let any stranger keep the signers out.
func (s *Server) Signed(pattern string, handler http.Handler) {
	handler = s.limited(handler)
	counted := s.underLockout(handler)
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if Bearer(r) == "" {
			handler.ServeHTTP(w, r)
		} else {
			counted.ServeHTTP(w, r)
		}
	})
}

func (s *Server) limited(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.serving.RLock()
		defer s.serving.RUnlock()
		if r.ContentLength > s.settings.MaxBody {
			http.Error(w, fmt.Sprintf("The body is over %d bytes, the node's http.max_body_bytes.", s.settings.MaxBody), http.StatusRequestEntityTooLarge)
			return
		}
		http.MaxBytesHandler(handler, s.settings.MaxBody).ServeHTTP(w, r)
	})
}

func (s *Server) underLockout(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		source := sourceOf(r.RemoteAddr)
		if left := s.lockout.left(source, time.Now()); left > 0 {
			seconds := strconv.Itoa(int((left + time.Second - 1) / time.Second))
			w.Header().Set("Retry-After", seconds)
			http.Error(w, "Too many wrong tokens came from this address. Try again in "+seconds+" s.", http.StatusTooManyRequests)
			return
		}
		// A copy, since the server tells from its own request's body whether the client still waits for leave to send it.
		r = r.WithContext(r.Context())
		r.Body = lockableBody{r.Body, func() bool { return s.lockout.left(source, time.Now()) > 0 }}
		handler.ServeHTTP(refusalWatcher{w, func() {
			if s.lockout.fail(source, time.Now()) {
				slog.Warn("too many wrong tokens: an address is locked out", "address", source, "for", lockTime)
			}
		}}, r)
	})
}

// lockableBody fails once its sender is locked out, who could otherwise begin any number of signed guesses before ending one.
type lockableBody struct {
	io.ReadCloser
	locked func() bool
}

func (b lockableBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.locked() {
		return 0, errors.New("too many wrong tokens came from this address; try again in a minute")
	}
	return n, err
}

type refusalWatcher struct {
	http.ResponseWriter
	refused func()
}

func (w refusalWatcher) WriteHeader(status int) {
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		w.refused()
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a handler flush, or take the connection over.
func (w refusalWatcher) Unwrap() http.ResponseWriter { return w.ResponseWriter }
