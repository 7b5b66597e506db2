package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// Login signs in afresh. Tokens that are stored stay until it has succeeded.
func (c *Client) Login(ctx context.Context, prompt Prompt) (err error) {
	select {
	case c.signingIn <- struct{}{}:
		defer func() { <-c.signingIn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var asked challenge
	if c.config.Provider == nil {
		if asked, err = c.probe(ctx); err != nil {
			return err
		}
	}
	return c.signIn(ctx, prompt, asked)
}

func (c *Client) signIn(ctx context.Context, prompt Prompt, asked challenge) error {
	old, err := c.stored()
	if err != nil {
		return err
	}
	provider, guard, err := c.findProvider(ctx, asked)
	if err != nil {
		return err
	}
	if old.Issuer != provider.Issuer && old.Issuer != "" {
		if c.config.ClientID != "" {
			return fmt.Errorf("%s now signs in at %q, but oauth.client_id was used with %q; if it is meant for the new one, log out first", c.name(), provider.Issuer, old.Issuer)
		}
		old.Scopes = nil
	}
	back, err := c.listen(provider)
	if err != nil {
		return err
	}
	defer back.close()
	next := grant{Issuer: provider.Issuer, TokenURL: provider.TokenURL, RevokeURL: provider.RevokeURL, Audience: guard.Resource}
	next.Scopes = c.scopes(provider, guard, asked, old)
	if next.Client, err = c.identify(ctx, provider, back.uri, next.Scopes); err != nil {
		return err
	}
	token, err := c.authorize(ctx, prompt, provider, back, next)
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		if len(old.Wanted) > 0 {
			err = fmt.Errorf("%w (it asked for the further scopes %q, which logging out forgets)", err, old.Wanted)
		}
		// A provider that has forgotten a registration says so only in the browser, so the next try makes a new one.
		return errors.Join(err, c.forgetClient(ctx, next))
	}
	next.take(token, 0)
	c.remember(next)
	return c.locked(ctx, func() error {
		return c.store.update(ctx, func(all *contents) {
			all.Grants[c.resource.String()] = next
			if len(next.Client.RedirectURIs) > 0 {
				all.Clients[next.Issuer] = next.Client
			}
		})
	})
}

func (c *Client) findProvider(ctx context.Context, asked challenge) (provider Provider, guard protection, err error) {
	if err := c.checkAddress(c.config.Resource); err != nil {
		return provider, guard, err
	}
	if c.config.Provider != nil {
		provider = *c.config.Provider
	} else if provider, guard, err = c.discover(ctx, asked); err != nil {
		return provider, guard, err
	}
	if c.checkAddress(provider.RevokeURL) != nil {
		provider.RevokeURL = ""
	}
	if err := c.checkAddress(provider.AuthURL); err != nil {
		return provider, guard, err
	}
	return provider, guard, c.checkAddress(provider.TokenURL)
}

// scopes starts from the configured ones, else the challenge's, else all that the resource lists. Widening loses none.
func (c *Client) scopes(provider Provider, guard protection, asked challenge, old grant) []string {
	scopes := c.config.Scopes
	if len(scopes) == 0 {
		scopes = asked.scopes
	}
	if len(scopes) == 0 {
		scopes = guard.Scopes[:min(len(guard.Scopes), maxScopes)]
	}
	if len(old.Wanted) > 0 {
		scopes = union(old.Scopes, scopes, old.Wanted)
	}
	// Alone, it would take the place of the provider's default scopes.
	if len(scopes) > 0 && slices.Contains(provider.Scopes, offlineAccess) {
		return union(scopes, []string{offlineAccess})
	}
	return union(scopes)
}

// offlineAccess is the scope for which OpenID providers give a refresh token.
const offlineAccess = "offline_access"

// authorize runs the authorization code flow with PKCE.
func (c *Client) authorize(ctx context.Context, prompt Prompt, provider Provider, back *callback, next grant) (*oauth2.Token, error) {
	secret, style := c.secretOf(next.Client)
	flow := oauth2.Config{
		ClientID: next.Client.ID, ClientSecret: secret, RedirectURL: back.uri, Scopes: next.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: provider.AuthURL, TokenURL: provider.TokenURL, AuthStyle: style},
	}
	verifier := oauth2.GenerateVerifier()
	ask, redeem := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}, []oauth2.AuthCodeOption{oauth2.VerifierOption(verifier)}
	if next.Audience != "" {
		resource := oauth2.SetAuthURLParam("resource", next.Audience)
		ask, redeem = append(ask, resource), append(redeem, resource)
	}
	if slices.Contains(next.Scopes, offlineAccess) {
		ask = append(ask, oauth2.ApprovalForce) // OpenID ignores that scope without it
	}
	for name, value := range provider.AuthParams {
		ask = append(ask, oauth2.SetAuthURLParam(name, value))
	}
	code, err := back.await(ctx, prompt, flow.AuthCodeURL(back.state, ask...))
	if err != nil {
		return nil, err
	}
	token, err := c.fetchToken(ctx, func(ctx context.Context) (*oauth2.Token, error) { return flow.Exchange(ctx, code, redeem...) })
	if err != nil {
		return nil, fmt.Errorf("the sign-in to %s gave no token: %w; sign in again, and check oauth.client_secret if it is set", c.name(), err)
	}
	return token, nil
}

// Logout erases the tokens, and asks the provider to revoke them. It tells whether there were any.
func (c *Client) Logout(ctx context.Context) (bool, error) {
	var old grant
	if all, err := c.store.read(); err != nil || len(all.Grants) == 0 {
		return false, err
	}
	if err := c.change(ctx, func(stored *grant) { old, *stored = *stored, grant{} }); err != nil || old.AccessToken == "" {
		return false, err
	}
	if old.RevokeURL != "" {
		c.revoke(ctx, old)
	}
	return true, c.forgetClient(context.WithoutCancel(ctx), old)
}

// revoke is a courtesy (RFC 7009): logging out must work while the provider is down.
func (c *Client) revoke(ctx context.Context, old grant) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout/6)
	defer cancel()
	form := url.Values{"token": {old.AccessToken}}
	if old.RefreshToken != "" {
		form.Set("token", old.RefreshToken)
	}
	secret, style := c.secretOf(old.Client)
	if style == oauth2.AuthStyleInParams {
		form["client_id"], form["client_secret"] = []string{old.Client.ID}, union([]string{secret})
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, old.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if style == oauth2.AuthStyleInHeader {
		request.SetBasicAuth(url.QueryEscape(old.Client.ID), url.QueryEscape(secret))
	}
	if response, err := c.web().Do(request); err == nil {
		response.Body.Close()
	}
}
