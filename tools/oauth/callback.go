package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// signInPatience is how long a sign-in waits for the user.
const signInPatience = 300 * time.Second

const usualPort = 5598

// A Prompt sends the user to a sign-in page. It may return nil at once, or stay to take a pasted address; its context ends
// with the sign-in, which does not wait for it. An error ends the sign-in.
type Prompt func(context.Context, SignIn) error

// SignIn is a sign-in that waits for the user.
type SignIn struct {
	// URL is the page to open.
	URL string
	// Paste takes the address at which a browser on another machine ended. After an error the user can try again.
	Paste func(address string) error
}

// callback takes the provider's answer, from the browser or the user.
type callback struct {
	uri, state string
	provider   Provider
	server     *http.Server
	outcomes   chan outcome
}

type outcome struct {
	code string
	err  error
}

func callbackPort(configured int) (string, error) {
	if configured != 0 && configured != usualPort {
		return strconv.Itoa(configured), nil
	}
	port := cmp.Or(strings.TrimSpace(os.Getenv("SVEN_OAUTH_CALLBACK_PORT")), strconv.Itoa(usualPort))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("SVEN_OAUTH_CALLBACK_PORT is %q; set it to a port number, or unset it", port)
	}
	return port, nil
}

func (c *Client) listen(provider Provider) (*callback, error) {
	host := "127.0.0.1"
	port, err := callbackPort(c.config.CallbackPort)
	if err != nil {
		return nil, err
	}
	if u, err := url.Parse(c.config.RedirectURI); err == nil && u.Scheme == "http" && isLoopback(u) {
		if port = cmp.Or(u.Port(), "80"); net.ParseIP(u.Hostname()) != nil {
			host = u.Hostname()
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	// Providers of MCP servers often hold an app that was registered by hand to its port.
	if fixed := c.config.RedirectURI != "" || c.config.ClientID != "" && c.config.Provider == nil; err != nil && !fixed {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser on port %s: %w; end the program or sign-in that holds it, or change oauth.callback_port or oauth.redirect_uri", port, err)
	}
	back := &callback{
		uri:   cmp.Or(c.config.RedirectURI, "http://"+listener.Addr().String()+"/callback"),
		state: rand.Text(), provider: provider, outcomes: make(chan outcome, 1),
	}
	back.server = &http.Server{Handler: back, ReadHeaderTimeout: requestTimeout}
	go back.server.Serve(listener) //nolint:errcheck // it ends by close, and a paste works without it
	return back, nil
}

func (b *callback) close() { _ = b.server.Close() }

func (b *callback) await(ctx context.Context, prompt Prompt, page string) (code string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInPatience, fmt.Errorf("nobody finished the sign-in within %.0f s; start it again", signInPatience.Seconds()))
	defer cancel()
	go func() {
		if err := prompt(ctx, SignIn{page, b.paste}); err != nil && ctx.Err() == nil {
			b.finish(outcome{err: err})
		}
	}()
	select {
	case result := <-b.outcomes:
		return result.code, result.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (b *callback) finish(result outcome) {
	select {
	case b.outcomes <- result:
	default: // the first one counts
	}
}

// read fails on an answer that is not meant for this sign-in, which then goes on waiting.
func (b *callback) read(answer url.Values) (outcome, error) {
	switch issuer := answer.Get("iss"); {
	case answer.Get("code") == "" && !answer.Has("error"):
		return outcome{}, errors.New("that address has no code; it should be the whole address at which the browser ended, after you agreed")
	case subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(b.state)) != 1:
		return outcome{}, errors.New("that address is cut short or belongs to another sign-in; use the newest link")
	case (answer.Has("iss") || b.provider.PromisesIssuer) && issuer != b.provider.Issuer:
		return outcome{err: fmt.Errorf("the sign-in was answered by the issuer %.200q in place of %q, so it was not used; tell the server's operator", issuer, b.provider.Issuer)}, nil
	case answer.Has("error"):
		return outcome{err: fmt.Errorf("the sign-in was refused with %.80q%s", answer.Get("error"), challenge{description: answer.Get("error_description")}.reason())}, nil
	}
	return outcome{code: answer.Get("code")}, nil
}

func (b *callback) paste(address string) error {
	result, err := b.read(queryOf(address))
	if err == nil {
		b.finish(result)
	}
	return err
}

// queryOf forgives the quotes and spaces that come with a copied address.
func queryOf(address string) url.Values {
	address, _, _ = strings.Cut(strings.Trim(address, " \t\r\n\"'<>"), "#")
	query, _ := url.ParseQuery(address[strings.Index(address, "?")+1:]) // what parses is enough
	return query
}

func (b *callback) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	result, stray := b.read(request.URL.Query())
	status, text := http.StatusOK, "sven has your answer. You can close this page.\n"
	if err := cmp.Or(stray, result.err); err != nil {
		status, text = http.StatusBadRequest, err.Error()+"\n"
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush() // before the sign-in closes the server
	if stray == nil {
		b.finish(result)
	}
}

// Forward hands a redirect, such as sven://sven.mcp/callback?code=..., to the sign-in that waits on this machine.
func Forward(ctx context.Context, address string) error {
	port, err := callbackPort(0)
	if err != nil {
		return err
	}
	query := queryOf(address)
	if !query.Has("state") {
		return errors.New("that address has no state; give the whole address at which the browser ended, in quotes")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:"+port+"/callback?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil { // whose text holds the code
		return fmt.Errorf("no sign-in is waiting on port %s; start one with sven mcp login, or set SVEN_OAUTH_CALLBACK_PORT to its port", port)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("port %s answered %q", port, strings.TrimSpace(string(text)))
	}
	return nil
}
