package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	at "sven/agent/agenttest"
)

func TestNoMCPServerDelaysTheFirstAnswer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("good", "plain", "") + mcpProgram("slow", "slow", ", timeout_secs: 600") +
		mcpProgram("silent", "silent", ", timeout_secs: 600") + "\n  missing: {command: /no/such/program}"})
	s := w.Editor("").NewSession()
	said := s.Prompt("go", at.Use("good-echo", `{}`), at.Use("missing-x", `{}`)).Text()
	w.Write("wake", "")
	said += s.Prompt("go", loadMCP("slow")).Text()
	at.Contains(t, fmt.Sprint(w.Last().Tools), "slow-echo")
	equal(t, strings.Count(said, "MCP server"), 1)
	at.Contains(t, said, "there is no program /no/such/program")
}

func TestNoMCPServerDelaysAResumedConversation(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"wake": ""}, Config: "mcp_servers:" + mcpProgram("slow", "slow", ", timeout_secs: 600")})
	s.Prompt("go", loadMCP("slow"))
	s.Close()
	if err := os.Remove(w.Path("wake")); err != nil {
		t.Fatal(err)
	}
	s, _ = w.Editor("").Load(s.ID)
	s.Prompt("go", after(func() { w.Write("wake", "") }, loadMCP("slow"))) // which fails once the time for a start is used up
	equal(t, lastResult(w), "Loaded 5 tools.")
	at.Contains(t, fmt.Sprint(w.Last().Tools), "slow-echo")
}

func TestAnMCPServerIsRestartedAndNoCallRepeated(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T, kind string) (*at.World, at.Session) {
		return start(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("m", kind, "")})
	}
	call := at.Use("m-echo", `{}`)
	t.Run("crash", func(t *testing.T) {
		w, s := begin(t, "fragile")
		turn := s.Prompt("go", call, call)
		at.Contains(t, fmt.Sprint(w.Last().Results()), "it exited with code 7. The call may have run", "recovered")
		equal(t, strings.Count(turn.Text(), "is being restarted"), 1)
		equal(t, w.Read("calls"), "echo\necho\n")
	})
	t.Run("cancel", func(t *testing.T) {
		w, s := begin(t, "stalling")
		w.Model.Play(call)
		s.Begin("go")
		pidIn(w, "calls")
		s.Cancel()
		w.Eventually("the cancellation", func() bool { return strings.HasSuffix(w.Read("calls"), "cancelled\n") })
	})
}

func TestAnMCPServerThatForgetsItsSession(t *testing.T) {
	t.Parallel()
	var current atomic.Value
	current.Store(mcpOverHTTP("2025-11-25"))
	var sloppy atomic.Bool // as the reference SDK's examples are
	url := mcpSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && sloppy.Swap(false) {
			http.Error(w, "Bad Request: No valid session ID provided", http.StatusBadRequest)
			return
		}
		current.Load().(http.Handler).ServeHTTP(w, r)
	}))
	w := at.NewWorld(t, at.Setup{Config: noApprovals})
	s := w.Editor("").NewSession(fmt.Sprintf(`{"type":"http","name":"m","url":%q,"headers":[{"name":"X-Team","value":"core"}]}`, url))
	call := at.Use("m-headers", `{}`)
	turn := s.Prompt("go", call, after(func() { current.Store(mcpOverHTTP("2025-11-25")) }, call))
	equal(t, lastResult(w), "team=core auth=")
	at.Lacks(t, turn.Text(), "MCP server")

	current.Store(mcpOverHTTP("2025-11-25"))
	sloppy.Store(true)
	s.Prompt("go", call)
	equal(t, lastResult(w), "team=core auth=")
}

func TestMCPHeadersStayWithTheirServer(t *testing.T) {
	t.Parallel()
	const team, key, query = "team-5f0c9e21d7b3", "key-77a1c3e9b0d4", "q-4d2e8f6a1c5b"
	elsewhere := mcpSite(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was reached") }))
	site := http.NewServeMux()
	site.Handle("/good", mcpOverHTTP("2026-07-28"))
	site.Handle("/moved", http.RedirectHandler("/good", http.StatusTemporaryRedirect))
	site.Handle("/away", http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	site.HandleFunc("/stray", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\r\ndata: %s\r\n\r\n", elsewhere)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	site.HandleFunc("/telling", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("\x1b[2J", r.Header, r.URL), http.StatusInternalServerError)
	})
	site.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })
	site.HandleFunc("/refusing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	url, config := mcpSite(t, site), noApprovals+"\nmcp_servers:\n  off: {command: x, enabled: false}\n  odd: {url: 'ftp://x'}\n  line: {command: node a.js}\n  plain: {command: /dev/null}"
	for name := range strings.FieldsSeq("moved away stray telling refusing absent page") {
		config += fmt.Sprintf("\n  %s: {url: '%s/%[1]s?token=%[3]s', headers: {X-Team: %s, Authorization: Bearer %s}}", name, url, query, team, key)
	}
	w := at.NewWorld(t, at.Setup{Config: config})
	w.Model.Play(at.Use("moved-headers", `{}`), loadMCP("telling"), loadMCP("away"))
	run, table, listed := w.Run("", "-v", "go"), w.Run("", "mcp", "list"), w.Run("", "mcp", "list", "--json")
	equal(t, w.Last().Results()[0].Text, "team=[secret hidden by sven] auth=Bearer [secret hidden by sven]")
	at.Lacks(t, fmt.Sprint(run, table, listed, string(w.Last().Raw)), team, key, query, "\x1b")

	var statuses []struct{ Name, State, Error string }
	_ = json.Unmarshal([]byte(listed.Stdout), &statuses)
	at.Contains(t, fmt.Sprint(statuses), "{moved ready }", "{off disabled }", "{away failed it points to another origin", "{stray failed it points to another origin",
		"{absent failed it answered 404 Not Found; check the path", "{refusing failed it answered 401", "{odd failed its url must start", "status 500",
		"{page failed it answered with a web page", "the other words as args", "{plain failed /dev/null cannot be run")
	at.Contains(t, table.Stdout, "moved     http   ready          11 tools, 1 prompt\n", "  last error: it answered 404")
}
