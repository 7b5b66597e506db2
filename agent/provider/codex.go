package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sven/agent/model"
	"sven/index/pathname"
)

// codex is the Responses dialect behind the Codex CLI's sign-in, or a key.
type codex struct{ responses }

const (
	codexRemedy = "Run `codex login`"
	// codexVersion decides which models the backend lists.
	codexVersion = "0.145.0"
)

var errCodexExpired = errors.New("has expired")

// connect prefers the sign-in to OPENAI_API_KEY, and never turns to that key
// for a sign-in that has lapsed, as the key is billed and the plan is paid for.
func (codex) connect(c *client) error {
	mode := strings.ToLower(strings.TrimSpace(c.Getenv("AKVAN_CODEX_AUTH_MODE")))
	if mode != "" && mode != "cli" && mode != "api-key" {
		return fmt.Errorf("AKVAN_CODEX_AUTH_MODE is %q: set it to cli or api-key", mode)
	}
	login, err := findCodexLogin(c.Getenv)
	keyOnly := errors.Is(err, fs.ErrNotExist) && c.Getenv("AKVAN_CODEX_AUTH_PATH") == "" && c.Getenv(c.vendor.KeyEnv) != ""
	if mode == "api-key" || mode == "" && (c.APIKey != "" || c.APIKeyEnv != "" || keyOnly) {
		c.dialect, c.vendor.BaseURL = responses{}, "https://api.openai.com/v1"
		return c.findKey()
	}
	if err != nil && !errors.Is(err, errCodexExpired) { // which may be renewed before the first request
		return err
	}
	c.dialect, c.key, c.keySource, c.signIn = codex{responses{onPlan: true}}, login.Access, "the Codex CLI's sign-in", codexRemedy
	known := c.known
	c.known = func() Listing { // the catalogue's prices are those of the API
		l := known()
		l.Priced, l.InputPrice, l.OutputPrice, l.CacheReadPrice, l.CacheWritePrice = false, 0, 0, 0, 0
		return l
	}
	return nil
}

// authorize reads the file each time, as the Codex CLI renews it.
func (codex) authorize(c *client, request *http.Request, _ body) error {
	login, err := findCodexLogin(c.Getenv)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+login.Access)
	request.Header.Set("Originator", "sven")
	if login.Account != "" {
		request.Header.Set("Chatgpt-Account-Id", login.Account)
	}
	return nil
}

func (codex) models(ctx context.Context, c *client) (listings []Listing, err error) {
	var answer struct {
		Models []struct {
			listedModel
			Visibility string `json:"visibility"`
			Levels     []struct {
				Effort string `json:"effort"`
			} `json:"supported_reasoning_levels"`
		} `json:"models"`
	}
	err = c.get(ctx, withQuery(c.base.JoinPath("models"), "client_version", codexVersion), &answer)
	if f, ok := errors.AsType[*failure](err); err != nil && (!ok || f.status != http.StatusNotFound) {
		return nil, err
	}
	var unlisted []Listing
	for _, m := range answer.Models {
		l := m.listing()
		for _, level := range m.Levels {
			l.Levels = append(l.Levels, level.Effort)
		}
		if m.Visibility == "list" {
			listings = append(listings, l)
		} else {
			unlisted = append(unlisted, l)
		}
	}
	switch {
	case listings != nil:
		return listings, nil
	case unlisted != nil:
		return unlisted, nil
	}
	return []Listing{{ID: "gpt-5.5"}, {ID: "gpt-5.4"}, {ID: "gpt-5.4-mini"}, {ID: "gpt-5.3-codex"}, {ID: "gpt-5.3-codex-spark"}}, nil
}

type codexLogin struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Account string `json:"account_id"`
}

// findCodexLogin takes the first usable file. Failing that, it tells of the first that exists.
func findCodexLogin(getenv func(string) string) (codexLogin, error) {
	var unusable error
	files := codexFiles(getenv)
	for _, file := range files {
		login, err := readCodexLogin(file)
		if err == nil {
			return login, nil
		}
		if unusable == nil && !errors.Is(err, fs.ErrNotExist) {
			unusable = fmt.Errorf("%w: the Codex CLI's sign-in in %s %w. %s", model.ErrCredentials, file, err, codexRemedy)
		}
	}
	return codexLogin{}, cmp.Or(unusable, fmt.Errorf("%w: the Codex CLI's sign-in %w (%s). %s, or set api_key_env to use a key",
		model.ErrCredentials, fs.ErrNotExist, strings.Join(files, ", "), codexRemedy))
}

func codexFiles(getenv func(string) string) (files []string) {
	home := getenv("HOME")
	if file := strings.TrimSpace(getenv("AKVAN_CODEX_AUTH_PATH")); file != "" {
		return []string{pathname.ExpandHome(home, file)}
	}
	if dir := getenv("CODEX_HOME"); dir != "" {
		files = append(files, filepath.Join(dir, "auth.json"))
	}
	if home != "" {
		files = append(files, filepath.Join(home, ".codex", "auth.json"), filepath.Join(home, "codex", "auth.json"))
	}
	return files
}

// readCodexLogin's errors complete a sentence about the file, and never quote it.
func readCodexLogin(file string) (codexLogin, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return codexLogin{}, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	var saved struct {
		Tokens codexLogin `json:"tokens"`
	}
	if unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &saved) != nil {
		return codexLogin{}, errors.New("is not valid JSON")
	}
	login := saved.Tokens
	if login.Access = strings.TrimSpace(login.Access); login.Access == "" || blank(login.Refresh) {
		return codexLogin{}, errors.New("lacks tokens.access_token or tokens.refresh_token")
	}
	var claims struct {
		Expires float64 `json:"exp"`
		Auth    struct {
			Account string `json:"chatgpt_account_id"`
		} `json:"https://api.openai.com/auth"`
	}
	if sections := strings.Split(login.Access, "."); len(sections) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(sections[1], "="))
		_ = unmarshal(payload, &claims) // the server judges a token that is no JWT
	}
	if claims.Expires != 0 && claims.Expires <= float64(time.Now().Unix()) {
		return codexLogin{}, errCodexExpired
	}
	login.Account = cmp.Or(login.Account, claims.Auth.Account)
	return login, nil
}
