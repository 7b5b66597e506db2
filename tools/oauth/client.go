// Package oauth signs the user in to a protected resource, such as an MCP server, and keeps its tokens fresh.
//
// A Client is an http.RoundTripper. It asks nothing of anyone until the resource answers 401, so it can front a server
// that may need no sign-in at all.
package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
)

// StoreName is the file in sven's data folder that holds the tokens of MCP servers.
const StoreName = "mcp-credentials.json"

// ErrSignInNeeded matches the error of a request that only a sign-in can help.
var ErrSignInNeeded = errors.New("sign-in needed")

// Config describes one resource. Only Resource and Store are required.
type Config struct {
	// Resource is the URL that the tokens are for.
	Resource string
	// Store is the absolute path of the file of tokens, in a folder that no tool can read. Any number of resources and processes can share it.
	Store string
	// Scopes replace those that the resource suggests.
	Scopes []string
	// ClientID and ClientSecret come from a registration made by hand, or the id is the URL of a metadata document.
	// Without them the client registers itself.
	ClientID, ClientSecret string
	// RedirectURI is http://127.0.0.1:PORT/callback by default.
	RedirectURI string
	// CallbackPort is that PORT. If it is 0 or the usual 5598, SVEN_OAUTH_CALLBACK_PORT overrides it.
	CallbackPort int
	// Provider gives fixed endpoints. If it is nil they are discovered from the resource.
	Provider *Provider
	// Base carries the requests that pass through the Client, and never those to the provider, so it may add private
	// headers. It is http.DefaultTransport by default.
	Base http.RoundTripper
}

// Client holds the sign-in to one resource. It is safe for concurrent use.
type Client struct {
	config    Config
	resource  *url.URL
	store     store
	signingIn chan struct{} // a lock that a context can give up on
	refreshes sync.RWMutex  // each refresh holds it for reading

	mu         sync.Mutex
	challenged *challenge // the last 401
	secrets    []string
}

// New opens no file and no connection.
func New(config Config) (*Client, error) {
	resource, err := url.Parse(config.Resource)
	if err != nil || !isWeb(resource) {
		return nil, errors.New("its url must start with https:// or http://")
	}
	if !filepath.IsAbs(config.Store) { // else tokens would land in whichever project is open
		return nil, fmt.Errorf("the file for its tokens needs an absolute path, and not %q", config.Store)
	}
	config.Base = cmp.Or(config.Base, http.DefaultTransport)
	return &Client{config: config, resource: canonical(resource), store: store(config.Store), signingIn: make(chan struct{}, 1)}, nil
}

// Close waits until any refresh whose caller gave up has stored its token. Call it before the process ends.
func (c *Client) Close() {
	c.refreshes.Lock()
	defer c.refreshes.Unlock()
}

// RoundTrip adds the token to a request for the resource, and repeats the request after a refresh. A request
// for another place, or with an Authorization header of its own, passes untouched.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	if !c.covers(request) || request.Header.Get("Authorization") != "" {
		return c.config.Base.RoundTrip(request)
	}
	body, err := rewindable(request)
	if err != nil {
		return nil, err
	}
	ctx := request.Context()
	held, trouble := c.current(ctx) // which matters only if the resource wants a token
	for refreshed := false; ; {
		attempt := request.Clone(ctx)
		if attempt.Body, err = body(); err != nil {
			return nil, err
		}
		if held.AccessToken != "" {
			attempt.Header.Set("Authorization", "Bearer "+held.AccessToken)
		}
		response, err := c.config.Base.RoundTrip(attempt)
		if err != nil {
			return nil, err
		}
		asked, refused := c.refusal(response)
		if !refused {
			return response, nil
		}
		response.Body.Close()
		if trouble == nil && !asked.wantsMore && held.RefreshToken != "" && !refreshed {
			var fresh grant
			if fresh, trouble = c.refresh(ctx, held); fresh.AccessToken != "" {
				held, refreshed = fresh, true
				continue
			}
		}
		switch {
		case trouble != nil:
			return nil, trouble
		case asked.wantsMore:
			return nil, c.widen(ctx, held, asked)
		}
		return nil, fmt.Errorf("%w at %s", ErrSignInNeeded, c.name())
	}
}

// covers takes in the whole origin, as an SSE server names another path for messages, but no redirect to a neighbour's path.
func (c *Client) covers(request *http.Request) bool {
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	to := request.URL
	return within(to, c.resource) || origin(first.URL) == origin(c.resource) && within(to, first.URL)
}

func rewindable(request *http.Request) (func() (io.ReadCloser, error), error) {
	if request.Body == nil || request.Body == http.NoBody {
		return func() (io.ReadCloser, error) { return request.Body, nil }, nil
	}
	defer request.Body.Close()
	if request.GetBody != nil {
		return request.GetBody, nil
	}
	data, err := io.ReadAll(request.Body)
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }, err
}

// refusal tells whether another token could change the response.
func (c *Client) refusal(response *http.Response) (asked challenge, refused bool) {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return asked, false
	}
	asked = parseChallenge(response.Header.Values("WWW-Authenticate"))
	if response.StatusCode == http.StatusForbidden {
		asked.wantsMore = asked.code == "insufficient_scope"
		return asked, asked.wantsMore && c.config.Provider == nil // Google names every scope that would do, the widest too
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.challenged = &asked
	return asked, true
}

// widen notes the scopes that a request lacked, so that the next sign-in asks for them, whichever process makes it.
// It gives the request's error.
func (c *Client) widen(ctx context.Context, held grant, asked challenge) error {
	if len(union(held.Scopes, asked.scopes)) == len(held.Scopes) {
		return fmt.Errorf("%s wants more access than signing in gives (scopes %q)%s; check what this account may do there", c.name(), asked.scopes, asked.reason())
	}
	err := c.change(ctx, func(stored *grant) { stored.Wanted = union(stored.Wanted, asked.scopes) })
	return cmp.Or(err, fmt.Errorf("%w: %s wants more access (scopes %q)", ErrSignInNeeded, c.name(), asked.scopes))
}

// Issuer names who gave the stored sign-in, or is empty if there is none. It opens no connection.
func (c *Client) Issuer() (string, error) {
	held, err := c.stored()
	return held.Issuer, err
}

// Secrets lists the values to mask: the stored tokens and client secret, and the last few that they replaced.
func (c *Client) Secrets() []string {
	_, _ = c.stored() // a store that cannot be read is reported by the request that needs it
	c.mu.Lock()
	defer c.mu.Unlock()
	return union(c.secrets, []string{c.config.ClientSecret})
}

func (c *Client) remember(held grant) {
	const kept = 16
	now := []string{held.AccessToken, held.RefreshToken, held.Client.Secret}
	c.mu.Lock()
	defer c.mu.Unlock()
	all := union(now, c.secrets)
	c.secrets = all[:min(len(all), kept)]
}

// name leaves out the query, which may hold a key.
func (c *Client) name() string { return c.resource.Host + c.resource.Path }

// union keeps the order, and drops repeats and empty strings.
func union(lists ...[]string) (all []string) {
	for _, item := range slices.Concat(lists...) {
		if item != "" && !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
