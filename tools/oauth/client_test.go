package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sven/tools/oauth/oauthtest"
)

type (
	options = oauthtest.Options
	counts  = oauthtest.Counts
)

// world is a provider and a resource that echoes the body. /write needs the scope write.
type world struct {
	*testing.T
	provider *oauthtest.Server
	mux      *http.ServeMux
	config   Config
}

func newWorld(t *testing.T, o options) *world {
	t.Setenv("SVEN_OAUTH_CALLBACK_PORT", "0")
	w := &world{T: t, provider: oauthtest.New(t, o), mux: http.NewServeMux()}
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	w.mux.Handle("/", w.provider.Protect(echo))
	w.mux.Handle("/write", w.provider.Protect(echo, "write"))
	w.config = Config{Resource: w.serve(w.mux) + "/mcp", Store: filepath.Join(t.TempDir(), "sven", StoreName)}
	return w
}

func (w *world) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

func (w *world) at(path string) string { return strings.TrimSuffix(w.config.Resource, "/mcp") + path }

func (w *world) client() *Client {
	c, err := New(w.config)
	w.must(err)
	w.Cleanup(c.Close)
	return c
}

func (w *world) signedIn() *Client {
	w.Helper()
	c := w.client()
	w.must(c.Login(w.Context(), browse))
	return c
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) fails(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (w *world) counted(want counts) {
	w.Helper()
	if got := w.provider.Counts(); got != want {
		w.Fatalf("got %+v, want %+v", got, want)
	}
}

func browse(_ context.Context, signIn SignIn) error { return oauthtest.Visit(signIn.URL) }

// post sends a body that cannot be read twice.
func post(ctx context.Context, c *Client, address string) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, io.MultiReader(strings.NewReader("hello")))
	response, err := (&http.Client{Transport: c}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "hello" {
		return errors.New(response.Status)
	}
	return nil
}

func (w *world) post(c *Client, path string) error { return post(w.Context(), c, w.at(path)) }

func postTogether(t *testing.T, c *Client, address string) {
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			if err := post(t.Context(), c, address); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestFromLoginToLogout(t *testing.T) {
	w := newWorld(t, options{Scopes: []string{"read"}})
	c := w.client()
	if err := w.post(c, "/mcp"); !errors.Is(err, ErrSignInNeeded) {
		t.Fatal(err)
	}
	w.counted(counts{})
	w.signedIn()
	w.must(w.post(c, "/mcp"))
	first := c.Secrets()
	w.provider.Expire()
	w.must(w.post(c, "/mcp"))
	if now := c.Secrets(); len(first) != 2 || len(now) != 4 || !slices.Contains(now, first[0]) {
		t.Errorf("secrets were %v, then %v", first, now)
	}
	if status, err := c.Status(); err != nil || !status.SignedIn || status.Issuer != w.provider.URL || !slices.Equal(status.Scopes, []string{"read"}) {
		t.Error(status, err)
	}
	for _, want := range []bool{true, false} {
		if had, err := w.client().Logout(t.Context()); had != want || err != nil {
			t.Error(had, err)
		}
	}
	w.counted(counts{Registrations: 1, SignIns: 1, Refreshes: 1, Revocations: 1})
	w.fails(w.post(c, "/mcp"), "sign-in needed")
	if data, _ := os.ReadFile(w.config.Store); strings.Contains(string(data), "token") {
		t.Errorf("left behind: %s", data)
	}
}

func TestOneRefreshForTwoProcesses(t *testing.T) {
	if store := os.Getenv("TEST_STORE"); store != "" {
		c, _ := New(Config{Resource: os.Getenv("TEST_RESOURCE"), Store: store})
		postTogether(t, c, c.config.Resource)
		return
	}
	w := newWorld(t, options{})
	c := w.signedIn()
	w.provider.Expire()
	// All six hold the expired token before any hears that it is refused.
	var arrived sync.WaitGroup
	arrived.Add(6)
	stale := c.Secrets()[0]
	w.mux.HandleFunc("/mcp", func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Authorization"), stale) {
			arrived.Done()
			arrived.Wait()
		}
		r.URL.Path = "/"
		w.mux.ServeHTTP(out, r)
	})
	var processes sync.WaitGroup
	for range 2 {
		processes.Go(func() {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), "TEST_STORE="+w.config.Store, "TEST_RESOURCE="+w.config.Resource)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	processes.Wait()
	w.must(w.post(c, "/mcp"))
	w.counted(counts{Registrations: 1, SignIns: 1, Refreshes: 1})
}

func TestRefreshComesEarly(t *testing.T) {
	for name, test := range map[string]struct{ first, later, want int }{
		"not yet": {600, 0, 0}, "in the last minute": {59, 0, 1}, "once, for tokens that are all short": {59, 59, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{FirstLife: test.first, Life: test.later})
			c := w.signedIn()
			postTogether(t, c, w.config.Resource)
			w.must(w.post(c, "/mcp"))
			w.counted(counts{Registrations: 1, SignIns: 1, Refreshes: test.want})
		})
	}
}

func TestCancelKeepsTheRotatedToken(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	w := newWorld(t, options{Refreshed: func() { cancel(); <-returned }})
	c := w.signedIn()
	w.provider.Expire()
	w.fails(post(ctx, c, w.config.Resource), "canceled")
	close(returned)
	c.Close()
	w.provider.Expire()
	w.must(w.post(w.client(), "/mcp"))
	w.counted(counts{Registrations: 1, SignIns: 1, Refreshes: 2})
}

func TestAnOutageEndsNoSignIn(t *testing.T) {
	w := newWorld(t, options{FirstLife: 30})
	c := w.signedIn()
	down := w.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	w.must(c.change(t.Context(), func(g *grant) { g.TokenURL = down }))
	w.must(w.post(c, "/mcp"))
	w.provider.Expire()
	w.fails(w.post(c, "/mcp"), "try again later")
	w.must(c.change(t.Context(), func(g *grant) { g.TokenURL = w.provider.URL + "/token" }))
	w.must(w.post(c, "/mcp"))
}

func TestARevokedSignInIsNeededAgain(t *testing.T) {
	w := newWorld(t, options{})
	c := w.signedIn()
	w.provider.Revoke()
	w.fails(w.post(c, "/mcp"), "sign-in needed")
	if status, _ := c.Status(); status.SignedIn {
		t.Error("still signed in")
	}
}

func TestAnyRefusedRefreshLeadsToASignIn(t *testing.T) {
	w := newWorld(t, options{})
	refusing := w.serve(http.NotFoundHandler())
	w.must(w.signedIn().change(t.Context(), func(g *grant) { g.TokenURL = refusing }))
	w.provider.Expire()
	w.fails(w.post(w.client(), "/mcp"), "sign-in needed")
	w.must(w.post(w.signedIn(), "/mcp"))
}

func TestScopesWidenAtTheNextLogin(t *testing.T) {
	w := newWorld(t, options{Scopes: []string{"read"}})
	c := w.signedIn()
	w.fails(w.post(c, "/write"), "sign-in needed")
	w.must(w.post(c, "/mcp"))
	w.signedIn()
	w.must(w.post(c, "/write"))
	if status, _ := c.Status(); !slices.Equal(status.Scopes, []string{"read", "write"}) {
		t.Error(status.Scopes)
	}
}

func TestRefusalsAreBounded(t *testing.T) {
	for status, want := range map[int]string{403: "wants more access than signing in gives", 401: "sign-in needed"} {
		w := newWorld(t, options{Scopes: []string{"read"}})
		c := w.signedIn()
		w.mux.HandleFunc("/mcp", func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="read"`)
			out.WriteHeader(status)
		})
		w.fails(w.post(c, "/mcp"), want)
		if got := w.provider.Counts().Refreshes; got > 1 {
			t.Errorf("%d refreshes", got)
		}
	}
}

func TestTheTokenGoesOnlyToItsResource(t *testing.T) {
	w := newWorld(t, options{})
	c := w.signedIn()
	tell := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) })
	elsewhere := w.serve(tell)
	w.mux.Handle("/tell/", tell)
	w.mux.Handle("/mcp/away", http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	w.mux.Handle("/mcp/neighbour", http.RedirectHandler("/tell/", http.StatusTemporaryRedirect))
	for address, want := range map[string]bool{w.at("/tell/"): true, w.at("/tell"): true, elsewhere: false, w.at("/mcp/away"): false, w.at("/mcp/neighbour"): false} {
		response, err := (&http.Client{Transport: c}).Get(address)
		w.must(err)
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if strings.HasPrefix(string(got), "Bearer access-") != want {
			t.Errorf("%s got %q", address, got)
		}
	}
}

func TestTheStoreNeedsAnAbsolutePath(t *testing.T) {
	w := newWorld(t, options{})
	for _, w.config.Store = range []string{"", StoreName} {
		_, err := New(w.config)
		w.fails(err, "absolute path")
	}
}

func TestTheStore(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"empty": {"", ""}, "saved by an editor": {"\uFEFF{\r\n}\r\n", ""},
		"cut short": {`{"grants": {"secret`, "is damaged"}, "newer": {`{"format": 2}`, "newer sven"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{})
			target := w.config.Store
			w.must(errors.Join(os.Mkdir(filepath.Dir(target), 0o700), os.WriteFile(target, []byte(test.content), 0o644)))
			err := w.client().Login(t.Context(), browse)
			data, _ := os.ReadFile(target)
			if test.want == "" {
				w.must(err)
				if info, _ := os.Stat(target); info.Mode() != 0o600 {
					t.Errorf("%v: %s", info.Mode(), data)
				}
				return
			}
			w.fails(err, test.want)
			w.fails(w.post(w.client(), "/mcp"), test.want)
			w.mux.HandleFunc("/open", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
			w.must(w.post(w.client(), "/open"))
			if string(data) != test.content {
				t.Errorf("changed to %s", data)
			}
		})
	}
}
