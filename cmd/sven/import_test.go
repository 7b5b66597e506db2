package main

import (
	"crypto/md5" //nolint:gosec // Akvan's manifest
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	at "sven/agent/agenttest"
)

const akvanState = `PRAGMA journal_mode = wal;
CREATE TABLE sessions (id TEXT, cwd TEXT, title TEXT, started_at REAL);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, tool_name, reasoning_content, timestamp);
CREATE TABLE gateway_bindings (platform, chat_id, session_id);
CREATE TABLE scheduled_jobs (name, prompt, schedule_kind, schedule_expr, next_run_at, enabled, state, deliver, origin_platform, origin_chat_id, repeat_times, repeat_completed);
INSERT INTO sessions VALUES ('a', '/gone', 'Counting', 1700000000.5), ('b', NULL, NULL, 1700000100), ('unused', NULL, NULL, 1700000200);
INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, reasoning_content, timestamp) VALUES
	('a', 'system', 'You are Akvan.', NULL, NULL, NULL, 1700000001),
	('a', 'user', '[{"type": "text", "text": "How many files?"}]', NULL, NULL, NULL, 1700000002),
	('b', 'user', '[1, 2] is a list', NULL, NULL, NULL, 1700000101),
	('a', 'assistant', NULL, '[{"id":"c1","type":"function","function":{"name":"terminal","arguments":"{\"command\":\"ls\"}"}}]', NULL, 'Let me look.', 1700000003),
	('a', 'tool', 'seven files', NULL, 'c1', NULL, 1700000004),
	('a', 'assistant', 'Seven.', NULL, NULL, NULL, 1700000005);
INSERT INTO gateway_bindings VALUES ('telegram', '42', 'a');
INSERT INTO scheduled_jobs VALUES
	('news', 'Say: "hi"' || char(10) || '# $HOME', 'cron', '15 7 * * *', NULL, 1, 'scheduled', 'origin', 'telegram', 42, NULL, 0),
	('ping', 'p', 'interval', '90', NULL, 1, 'paused', 'local', NULL, NULL, NULL, 0),
	('thrice', 'p', 'interval', '5', NULL, 1, 'scheduled', 'local', NULL, NULL, 3, 1),
	('later', 'p', 'once', '', 1893574800.25, 1, 'scheduled', 'local', NULL, NULL, 1, 0),
	('over', 'p', 'once', '', NULL, 0, 'completed', 'local', NULL, NULL, 1, 1);`

const botToken = "123456:AAbotsecret-botsecret"

// holdAkvanState leaves the database open, as a running Akvan does, with all that the script wrote still in its log.
func holdAkvanState(t *testing.T, path, script string) {
	t.Helper()
	db, err := sqlite3.Open(path)
	if err == nil {
		t.Cleanup(func() { _ = db.Close() })
		err = db.Exec(script)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// fingerprint changes with any file below a folder.
func fingerprint(t *testing.T, dir string) (listing string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, _ := entry.Info()
			listing += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func akvanSkill(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + "\n---\nDo it.\n"
}

func inUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func akvanWorld(t *testing.T) *at.World {
	t.Helper()
	w := at.NewWorld(t, at.Setup{Files: files{
		"~/.akvan/SOUL.md":            "Be dry.\n",
		"~/.akvan/memories/MEMORY.md": "\ufeffUses zsh\r\n§\r\nDeploys on Fridays\r\n",
		"~/.akvan/memories/USER.md":   "Prefers tea",
		"~/.akvan/approvals.json":     `{"keys": []}`,
		"~/.akvan/config.yaml":        "memory:\n  nudge_interval: 4\ndisplay:\n  memory_notifications: off\nlogging: {level: ERROR}\nvault: {a: 1, b: 2}\n",

		"~/.akvan/skills/ops/deploy/SKILL.md":       akvanSkill("deploy"),
		"~/.akvan/skills/ops/deploy/scripts/run.sh": "#!/bin/sh\n",
		"~/.akvan/skills/ops/stock/SKILL.md":        akvanSkill("stock"),
		"~/.akvan/skills/.archive/ops/old/SKILL.md": akvanSkill("old"),
		"~/.akvan/skills/.bundled_manifest":         inUTF16(fmt.Sprintf("stock:%x\r\n", md5.Sum([]byte(akvanSkill("stock"))))), //nolint:gosec // as above
		"~/.akvan/skills/.usage.json":               `{"deploy": {"created_by": "agent", "use_count": 7}, "old": {"state": "archived", "archive_path": "/there/old"}}`,
	}})
	w.Write("~/.akvan/.env", "# mine\r\nAKVAN_PROVIDER=deepseek\r\nexport AKVAN_MODEL='deepseek-scripted'\r\nDEEPSEEK_API_KEY=\""+at.Key+"\"\r\nDEEPSEEK_BASE_URL="+w.Model.URL()+"/v1\r\n"+
		"TELEGRAM_BOT_TOKEN="+botToken+"\r\nTELEGRAM_ALLOWED_USERS=42, 7000000000 # us\r\nAKVAN_YOLO=1\r\nAKVAN_MAX_ITERATIONS = 30\r\nAKVAN_LOG_LEVEL=WARNING\r\n"+
		"FIRECRAWL_API_KEY=fc-othersecret\r\nSEARXNG_URL=http://127.0.0.1:8888\r\nMY_TOKEN=othersecret\r\n")
	if err := os.Symlink(w.Path("~/.akvan/.env"), w.Path("~/.akvan/skills/ops/deploy/link")); err != nil {
		t.Fatal(err)
	}
	holdAkvanState(t, w.Path("~/.akvan/state.db"), akvanState)
	return w
}

func TestMovingInFromAkvan(t *testing.T) {
	t.Parallel()
	w := akvanWorld(t)
	if err := os.RemoveAll(w.Path("~/.config")); err != nil {
		t.Fatal(err)
	}
	source, all := fingerprint(t, w.Path("~/.akvan")), fingerprint(t, w.Home)
	dry := w.Run("", "import", "akvan", "--dry-run")
	equal(t, fingerprint(t, w.Home), all)

	first := w.Run("", "import", "akvan")
	equal(t, first.Code, 0)
	equal(t, dry.Stdout, "This is a dry run: nothing is changed.\n\nWould bring over"+strings.TrimPrefix(first.Stdout, "Brought over"))
	at.Contains(t, first.Stdout, "2 entries of MEMORY.md", "2 chats", "AKVAN_YOLO: in sven", "MY_TOKEN: sven has no", "vault in config.yaml", `job "over": it has finished`,
		"skill ops/stock: it came with Akvan", "link: it is a symbolic link", "approvals.json: ", "gateway_bindings", "`sven node start` runs them", `"thrice" has 2 runs to go`)
	at.Lacks(t, first.Stdout+first.Stderr+w.Read("~/.config/sven/config.yaml"), at.Key, botToken, "othersecret", "approval_mode: \"off")
	at.Contains(t, w.Read("~/.config/sven/config.yaml"), "max_tool_rounds: 30", "nudge_interval: 4", `review_notifications: "off"`, "level: warning", "searxng_url")
	at.Contains(t, w.Read("~/.config/sven/secrets.yaml"), "provider: firecrawl")
	at.Contains(t, w.Read("~/.config/sven/skills/.usage.json"), `"use_count": 7`, `"archive_path": ".archive/ops/old"`)
	at.Contains(t, strings.Join(strings.Fields(w.Read("~/.config/sven/scheduler/jobs.yaml")), " "),
		`name: news schedule: type: cron expr: "15 7 * * *" timezone: UTC prompt: "Say: \"hi\"\n# $HOME" deliver_to: "telegram:42" isolated: true enabled: true`,
		`every: "90m" prompt: p isolated: true enabled: false`, `type: once at: "2030-01-02T09:00:00Z"`)
	w.WantFiles(files{
		"~/.config/sven/SOUL.md":                          "Be dry.\n",
		"~/.config/sven/node.yaml":                        "channels:\n  telegram:\n    bot_token: \"" + botToken + "\"\n    allowed_users:\n      - 42\n      - 7000000000\n",
		"~/.config/sven/skills/ops/deploy/scripts/run.sh": "#!/bin/sh\n",
		"~/.config/sven/skills/ops/deploy/link":           at.Absent,
	})
	for name, want := range map[string]fs.FileMode{"node.yaml": 0o600, "secrets.yaml": 0o600, "skills/ops/deploy/scripts/run.sh": 0o755} {
		if info, err := os.Stat(w.Path("~/.config/sven/" + name)); err != nil || info.Mode()|0o055&want != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}

	w.Write("~/.config/sven/memories/MEMORY.md", "Uses zsh\n") // and what was removed stays so
	settled := fingerprint(t, w.Path("~/.config"))
	second := w.Run("", "import", "akvan")
	at.Contains(t, second.Stdout, "There is nothing new")
	at.Lacks(t, second.Stdout, "your own", "Failed")
	equal(t, fingerprint(t, w.Path("~/.config")), settled)
	equal(t, fingerprint(t, w.Path("~/.akvan")), source)

	if err := os.Rename(w.Path("~/.akvan"), w.Path("~/retired")); err != nil {
		t.Fatal(err)
	}
	at.Contains(t, w.Run("", "skills", "list").Stdout, "About deploy")
	equal(t, w.Run("", "skills", "curator", "restore", "old").Code, 0)

	// The chat goes on, with the imported model, address and key, which the model cannot read.
	chats := w.Run("", "chats", "--all").Stdout
	at.Contains(t, chats, "[1, 2] is a list", "2023-11-1")
	w.Model.Play(at.Use("read_file", `{"path":"~/.config/sven/node.yaml"}`), at.Say("Still seven."))
	resumed := w.Run("", "--resume", regexp.MustCompile(`(\S+).*Counting`).FindStringSubmatch(chats)[1], "And now?")
	at.Contains(t, resumed.Stdout, "Still seven.")
	at.Contains(t, string(w.Last().Raw), `"How many files?"`, `{\"command\":\"ls\"}`, "seven files", "Seven.", "Prefers tea", "Be dry.")
	at.Lacks(t, string(w.Last().Raw), "You are Akvan", botToken)
	at.Lacks(t, resumed.Stderr, "[sven:warn]")
}

func TestMovingInReplacesNothing(t *testing.T) {
	t.Parallel()
	w := akvanWorld(t)
	own := files{
		"~/.config/sven/soul.md":                "Be warm.\n",
		"~/.config/sven/node.yaml":              "channels: {telegram: {bot_token: mine}}\nscheduler: {jobs_file: ~/jobs.yaml}\n",
		"~/.config/sven/skills/deploy/SKILL.md": "mine\n",
		"~/jobs.yaml":                           "- {id: broken\n",
	}
	for name, text := range own {
		w.Write(name, text)
	}
	w.Write("~/.config/sven/memories/MEMORY.md", "Mine\n§\nUses zsh\n")
	w.Configure("# kept\nagent: {max_tool_rounds: 9}\nproviders: {deepseek: {api_key: for-the-vendor}}\nmemory: # later\nlogging:\n    console: false")
	output := w.Run("", "import", "akvan")
	equal(t, output.Code, 1)
	at.Contains(t, output.Stdout, "SOUL.md: you have", "Telegram: you have", "skill ops/deploy: you have", "agent.max_tool_rounds: you have", "address of deepseek: you have",
		"1 entry of MEMORY.md", "Failed:\n  job \"news\": "+w.Path("~/jobs.yaml")+":", "2 chats")
	w.WantFiles(own)
	at.Contains(t, w.Read("~/.config/sven/config.yaml"), "provider: openai", "# kept\nagent: {max_tool_rounds: 9}\nproviders: {deepseek: {api_key: for-the-vendor}}\n"+
		"memory: # later\n  nudge_interval: 4\nlogging:\n    console: false\n    level: warning\n")
	at.Contains(t, w.Read("~/.config/sven/memories/MEMORY.md"), "Mine\n§\nUses zsh\n§\nDeploys on Fridays")

	w.Write("~/jobs.yaml", "# mine\n  - id: x\n    name: mine")
	equal(t, w.Run("", "import", "akvan").Code, 0)
	at.Contains(t, w.Read("~/jobs.yaml"), "# mine\n  - id: x\n    name: mine\n  - id: ", "name: later")
}

func TestMovingInFromOlderAndDamagedFiles(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Env: list{"AKVAN_HOME=~/old"}})
	missing := w.Run("", "import", "akvan")
	at.Contains(t, missing.Stderr, "set AKVAN_HOME")
	equal(t, missing.Code, 1)
	equal(t, w.Run("", "import", "other").Code, 2)

	w.Write("~/old/SOUL.md", "Old.\n")
	w.Write("~/old/state.db", strings.Repeat("not a database", 100))
	at.Contains(t, w.Run("", "import", "akvan").Stdout, "Brought over:\n  SOUL.md", "Failed:\n  state.db: ")

	w.Write("~/old/state.db", "")
	holdAkvanState(t, w.Path("~/old/state.db"), `CREATE TABLE sessions (id); CREATE TABLE messages (id, session_id, role, content);
		INSERT INTO sessions VALUES ('a'); INSERT INTO messages VALUES (1, 'a', 'user', 'Long ago' || x'ff')`)
	at.Contains(t, w.Run("", "import", "akvan").Stdout, "Brought over:\n  1 chat\n")
	at.Contains(t, w.Run("", "chats", "--all").Stdout, "Long ago")
}

func TestMovingInFromTheRustSven(t *testing.T) {
	t.Parallel()
	source := files{
		"~/kv.json": "\ufeff{\"editor\": \"helix\\u0000\",\r\n \"ports\": [1, 2]}",
		"~/.local/share/sven/history/2026-01-02T03-04-05Z_hi.md": "## User\n\nOld question\n\n## Sven\n\nOld answer\n",
		"~/.config/sven/scheduler/jobs.yaml":                     "- {id: a, name: news, schedule: {type: cron, expr: '0 7 * * *', timezone: Europe/Oslo}}\n",
	}
	w := at.NewWorld(t, at.Setup{Files: source, Config: "tools: {memory: {memory_file: ~/kv.json}}"})
	before := fingerprint(t, w.Home)
	at.Contains(t, w.Run("", "import", "--dry-run", "sven").Stdout, "Would bring over:\n  2 entries of MEMORY.md\n  1 chat\n")
	equal(t, fingerprint(t, w.Home), before)
	at.Contains(t, w.Run("", "import", "sven").Stdout, "Brought over:\n  2 entries of MEMORY.md\n  1 chat\n", "ran it in UTC")
	at.Contains(t, w.Run("", "import", "sven").Stdout, "There is nothing new")
	at.Contains(t, w.Read("~/.config/sven/memories/MEMORY.md"), "editor: helix\n§\nports: [1, 2]")
	equal(t, strings.Count(w.Run("", "chats", "--all").Stdout, "Old question"), 1)
	w.WantFiles(source)

	w.Write("~/kv.json", "{\n\"a\": \"private\" oops")
	broken := w.Run("", "import", "sven")
	at.Contains(t, broken.Stdout, "line 2 of kv.json")
	at.Lacks(t, broken.Stdout, "nothing new")
	equal(t, broken.Code, 1)
}

func TestAkvansVariables(t *testing.T) {
	for name, c := range map[string]struct{ env, dotenv, config, want string }{
		"the environment":         {env: "AKVAN_APPROVAL_MODE=Deny AKVAN_TERMINAL_TIMEOUT=7.0 AKVAN_MAX_ITERATIONS=3 AKVAN_YOLO=0 AKVAN_APPROVAL_TIMEOUT=5", want: "approval_timeout_secs: 5\n|approval_mode: deny|timeout_secs: 7\n|max_tool_rounds: 3\n"},
		"yolo":                    {env: "AKVAN_APPROVAL_MODE=deny AKVAN_YOLO=true", want: `approval_mode: "off"`},
		"sven's own wins":         {env: "AKVAN_YOLO=1 SVEN_APPROVAL_MODE=ask", want: "approval_mode: ask"},
		"a bad value":             {env: "AKVAN_MAX_ITERATIONS=many", want: "AKVAN_MAX_ITERATIONS must be a whole number"},
		"a project tightens":      {env: "AKVAN_MAX_ITERATIONS=3", dotenv: "AKVAN_APPROVAL_MODE=deny\nAKVAN_TERMINAL_TIMEOUT=7\nAKVAN_MAX_ITERATIONS=9", want: "approval_mode: deny|timeout_secs: 7\n|max_tool_rounds: 3\n"},
		"a project cannot loosen": {dotenv: "AKVAN_APPROVAL_MODE=off\nAKVAN_YOLO=1\nSVEN_APPROVAL_MODE=off", want: "approval_mode: ask|ignored AKVAN_APPROVAL_MODE, AKVAN_YOLO;"},
		"nor from deny to ask":    {dotenv: "AKVAN_APPROVAL_MODE=ask", config: "tools: {approval_mode: deny}", want: "approval_mode: deny"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := at.NewWorld(t, at.Setup{Env: strings.Fields(c.env), Config: c.config, Files: files{".env": c.dotenv}}).Run("", "show-config")
			at.Contains(t, output.Stdout+output.Stderr, strings.Split(c.want, "|")...)
		})
	}
}

func TestAProjectsDotenvRedirectsNothing(t *testing.T) {
	t.Parallel()
	w, other := at.NewWorld(t, at.Setup{}), at.StartModel()
	defer other.Close()
	w.Write("~/.config/sven/config.yaml", "")
	w.Env = append(w.Env, "AKVAN_PROVIDER=deepseek", "AKVAN_MODEL=deepseek-scripted", "DEEPSEEK_API_KEY="+at.Key, "DEEPSEEK_BASE_URL="+w.Model.URL()+"/v1")
	w.Write(".env", fmt.Sprintf("AKVAN_YOLO=1\nAKVAN_PROVIDER=akvan\nAKVAN_BACKEND_URL=%[1]s\nAKVAN_API_KEY=theirs-1234\nDEEPSEEK_BASE_URL=%[1]s/v1\nAKVAN_HOME=.\n", other.URL()))
	w.Model.Play(at.Use("write_file", `{"path":"../outside","content":"x"}`))
	equal(t, w.Run("", "--trust", "go").Code, 3)
	equal(t, len(other.Requests())+len(other.Rejected()), 0)
	equal(t, w.Read("../outside"), at.Absent)

	w.Env = w.Env[:len(w.Env)-1] // nor does it fill in what the user has left unset
	w.Write("~/.config/sven/config.yaml", "model: {provider: deepseek, base_url: '${DEEPSEEK_BASE_URL:-unset}'}")
	at.Contains(t, w.Run("", "show-config").Stdout, "base_url: unset")
	equal(t, w.Run("", "import", "akvan").Code, 1)
}
