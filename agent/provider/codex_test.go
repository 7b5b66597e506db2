package provider

import (
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sven/agent/model"
	"sven/index/testkit"
)

func codexToken(account string, life time.Duration) string {
	claims := fmt.Appendf(nil, `{"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":%q}}`, time.Now().Add(life).Unix(), account)
	return "head." + base64.RawURLEncoding.EncodeToString(claims) + ".seal"
}

func codexFile(token string) string {
	return fmt.Sprintf(`{"OPENAI_API_KEY":null,"tokens":{"access_token":%q,"refresh_token":"refresh-secret"}}`, token)
}

func saveUnder(t *testing.T, dir, name, content string) {
	t.Helper()
	testkit.WriteFile(t, filepath.Join(dir, name), content, 0o600)
}

func TestCodexChoosesItsCredentials(t *testing.T) {
	const usual, mode, path = ".codex/auth.json", "AKVAN_CODEX_AUTH_MODE", "AKVAN_CODEX_AUTH_PATH"
	const plan, api = "https://chatgpt.com/backend-api/codex/responses ", "https://api.openai.com/v1/responses "
	expired := codexFile(codexToken("a", -time.Hour))
	type list = []string
	for name, c := range map[string]struct {
		files, env list
		want       string
	}{
		"sign-in before a key": {list{usual, codexFile("T")}, list{"OPENAI_API_KEY", "K"}, plan + "T"},
		"only a key":           {nil, list{"OPENAI_API_KEY", "K"}, api + "K"},
		"key by choice":        {list{usual, codexFile("T")}, list{"OPENAI_API_KEY", "K", mode, " API-Key"}, api + "K"},
		"sign-in by choice":    {nil, list{"OPENAI_API_KEY", "K", mode, "cli"}, "Run `codex login`"},
		"unknown mode":         {nil, list{mode, "oauth"}, "cli or api-key"},
		"expired is no key":    {list{usual, expired}, list{"OPENAI_API_KEY", "K"}, plan},
		"CODEX_HOME first":     {list{usual, codexFile("T"), "x/auth.json", codexFile("X")}, list{"CODEX_HOME", "HOME/x"}, plan + "X"},
		"first usable":         {list{usual, expired, "codex/auth.json", codexFile("T")}, nil, plan + "T"},
		"named file":           {list{usual, codexFile("T"), "a.json", codexFile("A")}, list{path, "~/a.json"}, plan + "A"},
		"named file alone":     {list{usual, codexFile("T")}, list{path, "~/a.json", "OPENAI_API_KEY", "K"}, "does not exist"},
		"BOM and CRLF":         {list{usual, "\ufeff\r\n" + codexFile("T") + "\r\n"}, nil, plan + "T"},
		"no refresh token":     {list{usual, `{"tokens":{"access_token":"T"}}`}, nil, "lacks tokens"},
		"damaged":              {list{usual, `{"tokens":{"refresh_token":"refresh-secret`}, nil, "auth.json is not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for i := 0; i < len(c.files); i += 2 {
				saveUnder(t, home, c.files[i], c.files[i+1])
			}
			env := environment(append(c.env, "HOME", "HOME/")...)
			p, err := New(Settings{Provider: "openai-codex", Getenv: func(name string) string { return strings.Replace(env(name), "HOME/", home+"/", 1) }})
			if err != nil {
				contains(t, err, c.want)
				lacks(t, []byte(err.Error()), "refresh-secret")
				return
			}
			equal(t, p.(*client).url.String()+" "+p.(*client).key, c.want)
		})
	}
}

func TestCodexFollowsTheFile(t *testing.T) {
	home := t.TempDir()
	saveUnder(t, home, ".codex/auth.json", codexFile(codexToken("old", -time.Minute)))
	f := reach(t, "openai-codex/gpt-5.5", Settings{Getenv: environment("HOME", home), MaxOutputTokens: 100, Temperature: new(0.5)})
	err := collect(t, f, request()).err
	contains(t, err, "has expired. Run `codex login`")
	equal(t, errors.Is(err, model.ErrCredentials), true)

	token := codexToken("new", time.Hour)
	saveUnder(t, home, ".codex/auth.json", codexFile(token))
	o, got := f.busyRound(t)
	equal(t, got.Header.Get("Authorization")+" "+got.Header.Get("Chatgpt-Account-Id"), "Bearer "+token+" new")
	equal(t, fmt.Sprint(o.last.Usage.Cost, f.Info().Priced, f.server.Rejected()), "0 false []")

	saveUnder(t, home, ".codex/auth.json", `{"tokens":{"access_token":"T","refresh_token":"R","account_id":"chosen"}}`)
	equal(t, f.sent(t, request()).Header.Get("Chatgpt-Account-Id"), "chosen")
	f.server.Play(refusal(401, "revoked"))
	contains(t, collect(t, f, request()).err, "revoked. Run `codex login`")

	contains(t, f.listed(t), "gpt-5.5=0 gpt-5.4=0")
	f.server.Handle("GET /v1/models", servesJSON(`{"models":[{"slug":"a","context_window":9,"visibility":"list"},{"slug":"b","visibility":"hide"}]}`))
	equal(t, f.listed(t), "a=9 ")
}

func FuzzCodexFile(f *testing.F) {
	f.Add(codexFile(codexToken("a", time.Hour)))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		saveUnder(t, dir, "auth.json", content)
		login, err := findCodexLogin(environment("CODEX_HOME", dir))
		equal(t, login.Access == "", errors.Is(err, model.ErrCredentials))
	})
}
