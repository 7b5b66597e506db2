//go:build limits

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/tools/oauth/oauthtest"
)

// serveResults makes the server m of one that gives a result for each method, with the cursor as its argument.
func serveResults(w trial, results map[string]func(cursor string) string) {
	url := mcpSite(w.t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var request mcpRequest
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			out.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		answer := `"error":{"code":-32601,"message":"unknown"}`
		switch result := results[request.Method]; {
		case request.ID == nil:
			out.WriteHeader(http.StatusAccepted)
			return
		case result != nil:
			answer = `"result":` + result(request.Params.Cursor)
		case request.Method == "initialize":
			answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"m","version":"1"}}`
		case request.Method == "tools/list":
			answer = `"result":{"tools":[{"name":"t"}]}`
		}
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
	}))
	w.Configure(noApprovals + "\nmcp_servers: {m: {url: " + url + "}}")
}

// withResult runs sven with a server that has such a result for a method. It adds what the model was last offered and told.
func withResult(method string, result func(int) string, script replies, args ...string) func(trial, int) string {
	return func(w trial, n int) string {
		serveResults(w, map[string]func(string) string{method: func(string) string { return result(n) }})
		w.Model.Play(script...)
		out := w.Run("", args...)
		said := out.Stderr + out.Stdout
		if len(w.Model.Requests()) > 0 {
			said += fmt.Sprint(w.Last().Tools, w.Last().Results(), strings.Count(w.Last().LastText(), "§"), " signs")
		}
		return said
	}
}

func TestLimitWhatAnMCPServerOffers(t *testing.T) {
	tools := func(result func(int) string) func(trial, int) string {
		return withResult("tools/list", result, replies{loadMCP("m")}, "go")
	}
	schema := func(text func(int) string) func(int) string {
		return func(n int) string { return `{"tools":[{"name":"t","inputSchema":` + text(n) + `}]}` }
	}
	many := func(key string) func(int) string {
		return func(n int) string {
			return counted(`{"`+key+`":[`, `{"name":"n@","uri":"n:@","inputSchema":`+nestedSchema+`},`, `{"name":"last","uri":"n:last"}]}`)(n - 1)
		}
	}
	forGemini := func(text func(int) string) func(trial, int) string {
		return func(w trial, n int) string {
			w.Write("g.yaml", "model: {name: "+nativeGemini.name+"}")
			return withResult("tools/list", schema(text), replies{loadMCP("m")}, "-c", "g.yaml", "go")(w, n)
		}
	}
	tryEdges(t, map[string]edge{
		"tools offered whole": {64, tools(many("tools")), "m-last", "m-find_tools"},
		"tools":               {5000, withResult("tools/list", many("tools"), nil, "mcp", "list"), "  5000 tools", "it lists over 5000"},
		"prompts":             {5000, withResult("prompts/list", many("prompts"), nil, "mcp", "list"), "1 tool, 5000 prompts", "1 tool\n"},
		"resources": {5000, withResult("resources/list", many("resources"), replies{at.Use("m-list_resources", `{}`)}, "go"),
			"and 4900 more", "the list is not whole"},
		"pages": {500, func(w trial, n int) string {
			serveResults(w, map[string]func(string) string{"tools/list": func(cursor string) string {
				return fmt.Sprintf(`{"tools":[{"name":"t%d"}],"nextCursor":%q}`, len(cursor), strings.Repeat(".", (len(cursor)+1)%n))
			}})
			return w.Run("", "mcp", "list").Stdout
		}, "500 tools", "over 500 pages"},
		"a schema's bytes": {256 << 10, tools(schema(func(n int) string {
			return sized(counted(`{"properties":{`, `"p@":{"type":"string"},`, `"z":{}},"title":"`)(9000), "x", `"}`)(n)
		})), "m-t]", "over 256 KiB or 100 levels"},
		"a schema's levels": {100, tools(schema(nested("", `{"not":`, "{}", "}", "", 1))), "m-t]", "over 256 KiB or 100 levels"},
		"Gemini's levels":   {64, forGemini(nested(`{"properties":{"a":`, `{"type":"array","items":`, "{}", "}", "}}", 1)), "m-t]", "m-t is left out"},
		"Gemini's parts": {10_000, forGemini(func(n int) string { return counted(`{"properties":{`, `"p@":{},`, `"z":{}}}`)(n - 2) }),
			"m-t]", "m-t is left out"},
		"a message": {32 << 20, withResult("tools/call", func(n int) string {
			return sized(`{"content":[{"type":"text","text":"`, `a line\n`, `the end"}]}`)(n - len(`{"jsonrpc":"2.0","id":1,"result":}`))
		}, replies{at.Use("m-t", `{}`)}, "go"), "the end", "over 32 MiB"},
		"an attachment": {1 << 20, func(w trial, n int) string {
			contents := func(n int) string { return `{"contents":[{"uri":"n:a","text":"` + sized("", "§", "")(n) + `"}]}` }
			w.Write(".sven.yaml", "model: {max_tokens: 4000000}")
			return withResult("resources/read", contents, nil, "/mcp-attach m n:a look")(w, n)
		}, "524288 signs", "over 1 MiB of text"},
		"days that a file is kept": {6, func(w trial, n int) string {
			const old = "~/.cache/sven/mcp/old.wav"
			w.Write(old, "kept")
			then := time.Now().Add(-time.Duration(n)*24*time.Hour - time.Hour)
			equal(t, os.Chtimes(w.Path(old), then, then), nil)
			audio := counted(`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`, "", "")
			at.Contains(t, withResult("tools/call", audio, replies{at.Use("m-t", `{}`)}, "go")(w, 0), "saved as")
			return w.Read(old)
		}, "kept", at.Absent},
		"a header's value that is not masked": {11, func(w trial, n int) string {
			w.Configure(fmt.Sprintf("%s\nmcp_servers: {m: {url: %s, headers: {X-Team: %s}}}", noApprovals, mcpSite(w.t, mcpOverHTTP(at.NewEra)), "abcdefghijkl"[:n]))
			w.Model.Play(at.Use("m-headers", `{}`))
			w.Run("", "go")
			return lastResult(w.World)
		}, "team=abcdefghijk", "team=[secret"},
	})
}

// chatty is a server that runs a command before it answers a call.
const chatty = `#!/bin/sh
while read -r line; do
	id=$(printf %%s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*server/discover*) answer='"error":{"code":-32601,"message":"unknown"}';;
	*'"initialize"'*) answer='"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"m","version":"1"}}';;
	*tools/list*) answer='"result":{"tools":[{"name":"t"}]}';;
	*tools/call*) answer='"result":{"content":[{"type":"text","text":"answered"}]}'; exec 3<&0; cat <&3 >/dev/null &
		%s;;
	*) continue;;
	esac
	echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$answer}"
done
wait
`

func callChatty(w *at.World, command, more string) string {
	w.Write("../server", fmt.Sprintf(chatty, command))
	w.Configure(fmt.Sprintf("%s\nmcp_servers: {m: {command: %q%s}}", noApprovals, w.Path("../server"), more))
	w.Model.Play(at.Use("m-t", `{}`))
	w.Run("", "go")
	return lastResult(w)
}

// The three rates share one budget, of which the handshake takes a little.
func TestLimitWhatAnMCPServerSendsInAMinute(t *testing.T) {
	t.Parallel()
	const progress = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"debug","data":"%s"}}`
	for name, c := range map[string]struct {
		line         string
		within, past int
	}{
		"lines":    {fmt.Sprintf(progress, "x"), 98_000, 500_000},
		"requests": {`{"jsonrpc":"2.0","id":"p","method":"ping"}`, 980, 5000},
		"bytes":    {strings.Repeat("x", 1e6), 980, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for count, want := range map[int]string{c.within: "answered", c.past: "flooded sven"} {
				w := at.NewWorld(t, at.Setup{Files: files{"line": c.line + "\n"}})
				at.Contains(t, callChatty(w, fmt.Sprintf(`awk '{for (i = 0; i < %d; i++) print}' line`, count), ", timeout_secs: 120"), want)
			}
		})
	}
}

func TestLimitTheTimeOfAnMCPCall(t *testing.T) {
	t.Parallel()
	const progress = `token=$(printf %s "$line" | sed 's/.*"progressToken":\([^,}]*\).*/\1/'); i=0
		while echo '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":'$token',"progress":'$((i+=1))'}}'; do sleep 0.5; done`
	for name, c := range map[string]struct{ command, more, want string }{
		"silence":          {"sleep 600", "", "did not answer in 30s"},
		"endless progress": {progress, ", timeout_secs: 5", "did not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at.Contains(t, callChatty(at.NewWorld(t, at.Setup{}), c.command, c.more), c.want)
		})
	}
}

func TestLimitToolsPickedOfALargeServer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("m", "many", "")})
	w.Model.Play(loadMCP("m"))
	for i := range 25 {
		w.Model.Play(at.Use(fmt.Sprintf("m-tool_%03d", i), `{}`))
	}
	chatsOutput(t, w, "go")
	offered := fmt.Sprint(w.Last().Tools)
	equal(t, strings.Count(offered, "m-tool_"), 24)
	at.Lacks(t, offered, "m-tool_000")
}

func TestLimitAMinuteOfRunningForgivesCrashes(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	self, _ := os.Executable()
	// The sixth start would be the last, but lasts over a minute. The seventh stays.
	w.Write("../server", fmt.Sprintf("#!/bin/sh\necho >>starts\nexport TEST_MCP_SERVER=plain\ncase $(wc -l <starts) in\n"+
		"[1-5]) TEST_MCP_SERVER=dying exec %q;;\n6) exec timeout 70 %[1]q;;\nesac\nexec %[1]q\n", self))
	w.Configure(fmt.Sprintf("mcp_servers: {m: {command: %q}}", w.Path("../server")))
	w.Editor("").NewSession()
	w.Eventually("the sixth start", func() bool { return len(w.Read("starts")) == 6 })
	time.Sleep(time.Minute)
	w.Eventually("the seventh start", func() bool { return len(w.Read("starts")) == 7 })
}

func TestLimitAnOAuthProvidersAnswers(t *testing.T) {
	tryEdges(t, map[string]edge{"in steps of 4 KiB": {255, func(w trial, n int) string {
		provider := oauthtest.New(w.t, oauthtest.Options{Metadata: map[string]any{"padding": strings.Repeat("x", n<<12)}})
		w.Configure("mcp_servers: {m: {url: " + mcpSite(w.t, provider.Protect(mcpOverHTTP(at.NewEra))) + "}}")
		w.Write("../browser", "#!/bin/sh\nkill -INT $PPID\n")
		w.Env = append(w.Env, "BROWSER="+w.Path("../browser"), "SVEN_OAUTH_CALLBACK_PORT=0")
		out := w.Run("", "mcp", "login", "m")
		return out.Stdout + out.Stderr
	}, "/authorize?", "over 1 MiB"}})
}

func TestLimitAnOAuthProviderThatStalls(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	site := mcpSite(t, http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, ".well-known") {
			<-r.Context().Done()
		}
		answer.WriteHeader(http.StatusUnauthorized)
	}))
	w.Configure("mcp_servers: {m: {url: " + site + "}}")
	out := w.Run("", "mcp", "login", "m")
	equal(t, out.Code, 1)
	at.Contains(t, out.Stderr, "no answer in time")
}

func TestLimitALookThatOutlastsTheInput(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals})
	var asked atomic.Bool
	page := mcpSite(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		<-r.Context().Done()
	}))
	out := w.Run(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{}}}`+"\n"+
		`{"jsonrpc":"2.0","id":"late","method":"tools/call","params":{"name":"web_fetch","arguments":{"url":"`+page+`"}}}`+"\n", "mcp", "serve", "--tools", "all")
	equal(t, out.Code, 0)
	equal(t, asked.Load(), true)
	// The call was cancelled, and may go unanswered. Had sven stayed, the fetch would have run out of its own time.
	if _, answer, answered := strings.Cut(out.Stdout, `"id":"late"`); answered {
		at.Contains(t, answer, "canceled")
	}
}
