package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/ncruces/go-sqlite3"

	at "sven/agent/agenttest"
)

const (
	nodeYAML  = "~/.config/sven/node.yaml"
	nodeToken = "~/.config/sven/node/token.yaml"
	nodeTLS   = "~/.config/sven/node/tls/"
)

func nodeWorld(t *testing.T, setup at.Setup) *at.World {
	t.Parallel()
	return at.NewWorld(t, setup)
}

func nodeAnswers(t *testing.T, n *at.Node, token string, want int) {
	t.Helper()
	if status, body := n.Request("GET", "/api/v1/sessions", token, ""); status != want {
		t.Errorf("want status %d, got %d: %s", want, status, body)
	}
}

func shownToken(output string) string {
	_, rest, _ := strings.Cut(output, "SVEN_NODE_TOKEN=")
	token, _, _ := strings.Cut(rest, "\n")
	return token
}

func wantPrivate(t *testing.T, w *at.World, names ...string) {
	t.Helper()
	for _, name := range names {
		if info, err := os.Stat(w.Path(name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v %v", name, info, err)
		}
	}
}

func TestNodeLifeCycle(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("web: {rp_id: a}\nslack:\nschedule: {}\n", "--max-iterations", "7")
	at.Contains(t, nodeSays(t, w, 0, "node", "status"), n.URL, w.Path(at.NodeWorkspace), "--max-iterations=7")
	at.Contains(t, nodeSays(t, w, 1, "node", "start"), "already running")
	wantPrivate(t, w, nodeToken, nodeTLS+"ca-key.pem", nodeTLS+"node-key.pem")
	at.Lacks(t, w.Read(nodeToken), n.Token)

	n.Kill()
	at.Contains(t, nodeSays(t, w, 1, "node", "status"), "no node is running")
	at.Contains(t, nodeSays(t, w, 0, "node", "stop"), "No node")
	n.Start()
	nodeAnswers(t, n, n.Token, http.StatusOK)
	at.Contains(t, nodeSays(t, w, 0, "node", "stop"), "has stopped")
	nodeSays(t, w, 1, "node", "status")
	for _, log := range []string{n.Log(), nodeSays(t, w, 0, "logs"), nodeSays(t, w, 0, "logs", "gateway")} {
		at.Contains(t, log, "is listening", "is stopping", "web has no effect", "slack has no effect", "did you mean scheduler")
		at.Lacks(t, log, n.Token)
	}
}

func TestNodeStopsInMidTurn(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("")
	w.Model.Play(at.Reply{Text: list{"thinking"}, Stall: true})
	wait := w.Start(w.Command(at.Binary, "node", "exec", "--token", n.Token, "work"))
	w.Eventually("the turn", func() bool { return len(w.Model.Requests()) > 0 })
	equal(t, n.Stop(), 0)
	if out := wait(); out.Code == 0 {
		t.Errorf("the client took it for a success: %+v", out)
	}
}

func TestNodeRoutesAreGuarded(t *testing.T) {
	t.Parallel()
	const settings = "hooks: {token: hook-token-0123456789, mappings: {ci: {path: /hooks/ci, prompt: '{payload}'}}}\nhttp: {max_body_bytes: 100}\n"
	for _, route := range []string{"GET /ws", "GET /api/v1/sessions", "POST /hooks/wake", "POST /hooks/agent", "POST /hooks/ci"} {
		t.Run(route, func(t *testing.T) {
			w := nodeWorld(t, at.Setup{})
			n := w.Node(settings)
			method, path, _ := strings.Cut(route, " ")
			own, other := n.Token, "hook-token-0123456789"
			if method == http.MethodPost {
				own, other = other, own
			}
			want := func(status int, token, body string) {
				t.Helper()
				if got, text := n.Request(method, path, token, body); got != status {
					t.Errorf("token %q: want status %d, got %d: %s", token, status, got, text)
				}
			}
			want(http.StatusRequestEntityTooLarge, own, strings.Repeat("x", 101))
			for _, token := range []string{"", "wrong", other, own[1:], own + "x"} {
				want(http.StatusUnauthorized, token, `{"prompt": "hi"}`)
			}
			want(http.StatusTooManyRequests, own, `{"prompt": "hi"}`)
			nodeSays(t, w, 0, "node", "status") // /healthz stays open
			n.AwaitLog("locked out")
			equal(t, len(w.Model.Requests()), 0)
		})
	}
}

func TestNodeRoutesOfWhatsAppAreGuarded(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("http: {max_body_bytes: 100}\nchannels: {" + w.WhatsApp().Config("4670123") + "}")
	const subscribe = "/channels/whatsapp?hub.mode=subscribe&hub.challenge=1"
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"GET", subscribe, strings.Repeat("x", 101), 413}, {"POST", "/channels/whatsapp", strings.Repeat("x", 101), 413},
		{"GET", subscribe, "", 403}, {"GET", subscribe + "&hub.verify_token=", "", 403}, {"GET", subscribe + "&hub.verify_token=wrong", "", 403},
		{"POST", "/channels/whatsapp", "{}", 403}, {"POST", "/channels/whatsapp", "", 403},
		{"GET", subscribe, "", 403}, {"GET", subscribe, "", 403}, {"GET", subscribe, "", 429},
	} {
		status, _ := n.Request(c.method, c.path, "", c.body)
		equal(t, status, c.status)
	}
}

func TestALockOutKeepsNoSignerOut(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	const long = "0123456789abcdef0123456789abcdef"
	phone := w.WhatsApp()
	n := w.Node(strings.Replace(hooksConfig, hookToken, long, 1) + "channels: {" + phone.Config(whatsAppUser) + "}")
	phone.Subscribe(n)
	signed := func(secret string, headers ...string) int {
		return postHook(t, n, "github", "{}", append(headers, "X-Hub-Signature-256", signatureBy(secret, "{}"), "X-GitHub-Event", "ping")...)
	}
	for range 6 {
		equal(t, signed("wrong"), 401)
		equal(t, phone.Notify("{}", "wrong"), 403)
	}
	for range 5 {
		equal(t, signed("wrong", "Authorization", "Bearer guess"), 401)
	}
	equal(t, signed("wrong", "Authorization", "Bearer "+long), 429)
	nodeAnswers(t, n, n.Token, 429)
	equal(t, signed(long), 202)
	w.Model.Play(at.Say("still here"))
	phone.Say(whatsAppUser, "hi")
	phone.Await(whatsAppUser, "still here")
}

func TestSignaturesCannotGuessAShortToken(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node(hooksConfig)
	n.AwaitLog("hooks.token is short")
	for range 5 {
		equal(t, postHook(t, n, "github", "{}", "X-Hub-Signature-256", signatureBy("guess", "{}")), 401)
	}
	equal(t, postHook(t, n, "github", "{}", "X-Hub-Signature-256", hookSignature("{}")), 429)
}

func TestOtherCommandsFollowTheNodesConfig(t *testing.T) {
	w := nodeWorld(t, at.Setup{Files: files{
		"extra.yaml": "http: {token_file: hash.yaml}\nowner: bob\nscheduler: {jobs_file: jobs.yaml}\nhooks: {token: hook-word-8d31c0}",
		"jobs.yaml":  "[{id: a, name: Filed, schedule: {type: interval, every: 45m}, prompt: p}]",
		"note":       "it is hook-word-8d31c0",
	}})
	n := w.Node("", "-c", "extra.yaml")
	n.AwaitLog("is not an address")
	w.Write("jobs.yaml", "[{id: b, name: Added, schedule: {type: interval, every: 45m}, prompt: p}]")
	at.Contains(t, nodeSays(t, w, 0, "schedule", "list"), "Added")
	at.Contains(t, nodeSays(t, w, 1, "node", "exec", "--token", n.Token, "--url", strings.Replace(n.URL, "https", "ws", 1), "hi"), "wss://")
	nodeAnswers(t, n, shownToken(nodeSays(t, w, 0, "node", "regenerate-token")), http.StatusOK)
	w.Model.Play(read(w.Path("note")), at.Say("done"))
	nodeSays(t, w, 0, "look")
	at.Contains(t, lastResult(w), "it is ")
	at.Lacks(t, lastResult(w), "hook-word-8d31c0")
}

func TestNodeLimitsABodyOfNoStatedLength(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("http: {max_body_bytes: 100}\nhooks: {token: hook-token-0123456789}")
	request, _ := http.NewRequest(http.MethodPost, n.URL+"/hooks/wake", io.MultiReader(strings.NewReader(strings.Repeat(" ", 101))))
	request.Header.Set("Authorization", "Bearer hook-token-0123456789")
	response, err := n.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, response.StatusCode, http.StatusRequestEntityTooLarge)
}

func TestANewTokenCountsAtOnce(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("")
	socket, _, err := websocket.Dial(t.Context(), n.SocketURL, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient: n.Client, HTTPHeader: http.Header{"Authorization": {"Bearer " + n.Token}},
	})
	if err != nil {
		t.Fatal(err)
	}
	token := shownToken(nodeSays(t, w, 0, "node", "regenerate-token"))
	nodeAnswers(t, n, n.Token, http.StatusUnauthorized)
	nodeAnswers(t, n, token, http.StatusOK)
	if _, data, err := socket.Read(t.Context()); err == nil {
		t.Errorf("the old token's client got %s", data)
	}

	hash := w.Read(nodeToken)
	w.Write(nodeToken, "\ufeff"+strings.ReplaceAll(strings.ToUpper(hash), "\n", "\r\n"))
	nodeAnswers(t, n, token, http.StatusOK)
	w.Write(nodeToken, "")
	nodeAnswers(t, n, token, http.StatusUnauthorized)
	nodeAnswers(t, n, "", http.StatusUnauthorized)
}

func TestNodeConfiguration(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		yaml, stored string
		env, want    list
		lacks        list
	}{
		"defaults": {want: list{"127.0.0.1:18790", "max_body_bytes: 4194304", "tls_mode: auto", "sven-workspace"}},
		"variables in any value": {
			yaml:   "http: {bind: '${HOST}:1'}\nchannels:\n  irc:\n    server: ${IRC}\n    password: ${PASS}\n    allowed_users: ${WHO}\n",
			stored: "variables: {IRC: stored.example, HOST: stored, PASS: open-sesame}", env: list{"HOST=shell", "WHO=ann, bob"},
			want: list{"shell:1", "stored.example", "- ann\n", "- bob\n", `password: "********"`}, lacks: list{"open-sesame"},
		},
		"Akvan's variables": {
			env:  list{"TELEGRAM_BOT_TOKEN=1:from-the-shell", "TELEGRAM_ALLOWED_USERS=12, 34", "AKVAN_GATEWAY_STREAM_TRANSPORT=Edit", "AKVAN_GATEWAY_STREAM_EDIT_INTERVAL=2.5"},
			want: list{`- "12"`, `- "34"`, "stream_transport: edit", "stream_edit_interval: 2.5", `bot_token: "********"`}, lacks: list{"from-the-shell"},
		},
		"a token alone starts no bot": {env: list{"TELEGRAM_BOT_TOKEN=1:another-bot"}, lacks: list{"telegram"}},
		"the shell admits nobody to the file's bot": {
			yaml: "channels: {telegram: {bot_token: own, allowed_users: []}}", env: list{"TELEGRAM_ALLOWED_USERS=66600011122"}, lacks: list{"66600011122"},
		},
		"an unset address is not every interface": {yaml: "http: {bind: '${UNSET}'}", want: list{"127.0.0.1:18790", "${UNSET}, which is not set"}},
		"an id as a number or a string":           {yaml: `channels: {telegram: {bot_token: x, allowed_users: [12, "34", '56']}}`, want: list{`- "12"`, `- "34"`, `- "56"`}},
		"long ids stay whole":                     {yaml: "channels: {discord: {allowed_users: [1234567890123456789]}, signal: {phone_number: +4670}}", want: list{"1234567890123456789", "+4670"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := nodeWorld(t, at.Setup{Env: c.env, Files: files{nodeYAML: c.yaml, "~/.config/sven/secrets.yaml": c.stored}})
			shown := nodeSays(t, w, 0, "node", "show-config")
			at.Contains(t, shown, c.want...)
			at.Lacks(t, shown, c.lacks...)
		})
	}
}

func TestNodeRefusesToStart(t *testing.T) {
	t.Parallel()
	for yaml, want := range map[string]string{
		"channels: {telegram: {allowed_users: [1]}}":                                                "node.yaml:1: channels.telegram needs bot_token",
		"channels: {discord: {bot_token: '${NONE}'}}":                                               "${NONE}, which is not set",
		"channels: {discord: {bot_token: $NONE}}":                                                   "needs bot_token",
		"http: {bind: 18790}":                                                                       "write HOST:PORT",
		"scheduler: {heartbeat: {enabled: true, every: soon}}":                                      "scheduler.heartbeat.every",
		"hooks: {token: x, mappings: {a: {path: /hooks/wake, prompt: p}}}":                          "is taken",
		"channels: {telegram: {bot_token: x, allowed_users: [bob], api_url: 'http://127.0.0.1:1'}}": "not a numeric user id",
		"http: {tls_mode: acme}":                                                                    "must be one of auto, tailscale",
	} {
		t.Run(want, func(t *testing.T) {
			w := nodeWorld(t, at.Setup{Files: files{nodeYAML: yaml}})
			at.Contains(t, nodeSays(t, w, 2, "node", "start"), want)
			at.Contains(t, nodeSays(t, w, 2, "node", "install"), want)
		})
	}
}

func TestAProjectsNodeFileNeedsTrust(t *testing.T) {
	w := nodeWorld(t, at.Setup{Files: files{".sven/node.yaml": "workspace: here\nhttp: {insecure_dev_mode: true}\n"}})
	at.Contains(t, nodeSays(t, w, 0, "node", "show-config"), "insecure_dev_mode: false", "sven-workspace", "Skipped until you trust")
	at.Contains(t, nodeSays(t, w, 0, "trust"), "http.insecure_dev_mode: true")
	at.Contains(t, nodeSays(t, w, 0, "node", "show-config"), "insecure_dev_mode: true", w.Path("here"))
	w.Write(".sven/node.yaml", "workspace: /\n")
	at.Contains(t, nodeSays(t, w, 0, "node", "show-config"), "sven-workspace")
}

func TestToolsCannotReachTheNodesSecrets(t *testing.T) {
	w := nodeWorld(t, at.Setup{Config: noApprovals, Env: list{"KNOCK=hook-word-8d31c0"}, Files: files{"note": "it is hook-word-8d31c0"}})
	w.Write("extra.yaml", "http: {bind: '127.0.0.1:0', tls_mode: local-ca, token_file: hash.yaml, tls_cert_dir: .}\n")
	n := w.Node("hooks: {token: '${KNOCK}'}\n", "-c", "extra.yaml")
	for _, args := range []list{{"node", "exec", "--token", n.Token, "look"}, {"look"}} {
		w.Model.Play(together(read(w.Path("hash.yaml")), read(w.Path("ca-key.pem")), read(w.Path(nodeYAML)), read(w.Path("extra.yaml")),
			write(w.Path("hash.yaml"), "mine"), read(w.Path("note")), at.Shell("echo knock=$KNOCK.")), at.Say("done"))
		nodeSays(t, w, 3, args...)
		results := w.Last().Results()
		for _, result := range results[:5] {
			at.Contains(t, result.Text, "refused")
		}
		at.Contains(t, results[5].Text, "it is ")
		at.Contains(t, results[6].Text, "knock=.")
		at.Lacks(t, string(w.Last().Raw), "hook-word-8d31c0")
	}
	nodeAnswers(t, n, n.Token, http.StatusOK)
}

// Closing any descriptor of a file drops the process's POSIX locks on it, after which another process may delete the WAL in use.
func TestTheNodeKeepsItsDatabaseLock(t *testing.T) {
	w := nodeWorld(t, at.Setup{Config: noApprovals})
	n := w.Node("")
	exec := func(prompt string, code int, replies ...at.Reply) {
		w.Model.Play(replies...)
		nodeSays(t, w, code, "node", "exec", "--token", n.Token, prompt)
	}
	exec("before", 3, together(read(w.Path(database)), read(w.Path(database+"-shm")),
		at.Use("grep", at.JSON(files{"pattern": "SQLite", "path": w.Home})),
		at.Use("search_codebase", at.JSON(files{"query": "SQLite", "path": w.Path(database + "/..")}))), at.Say("looked"))
	nodeSays(t, w, 0, "chats")
	exec("afterwards", 0, at.Say("written"))
	at.Contains(t, nodeSays(t, w, 0, "chats"), "before", "afterwards")
	n.Kill()
	at.Contains(t, nodeSays(t, w, 0, "chats"), "before", "afterwards")

	db, err := sqlite3.Open(w.Path(database))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	query, _, err := db.Prepare("PRAGMA integrity_check")
	if err != nil || !query.Step() {
		t.Fatal(err, query.Err())
	}
	defer query.Close()
	equal(t, query.ColumnText(0), "ok")
}
