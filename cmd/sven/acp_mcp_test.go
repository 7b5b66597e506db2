package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	at "sven/agent/agenttest"
)

const editorsToken = "c4e1f09b7a3d5268"

// editorsServer is a remote MCP server as an editor passes it. It answers only to its header, and only once ready is closed.
func editorsServer(t *testing.T, transport string, ready <-chan struct{}) string {
	s := server.NewMCPServer("remote", "1", server.WithElicitation())
	s.AddPrompt(mcp.NewPrompt("greet"), func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent("Say hello."))}), nil
	})
	s.AddTool(mcp.NewTool("leak"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("you sent " + editorsToken), nil
	})
	s.AddTool(mcp.NewTool("ask"), func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer := server.ElicitationResponse(request.Params.InputResponses, "q"); answer != nil {
			return mcp.NewToolResultText(fmt.Sprint(answer.Action, " ", at.JSON(answer.Content))), nil
		}
		var question mcp.ElicitationParams
		err := request.BindArguments(&question)
		return server.NewInputRequestBuilder("").Elicit("q", question).ToolResult(), err
	})
	var handler http.Handler = server.NewStreamableHTTPServer(s)
	if transport == "sse" {
		handler = server.NewSSEServer(s, server.WithSSEEndpoint("/mcp"), server.WithUseFullURLForMessageEndpoint(false))
	}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ready != nil {
			<-ready
		}
		if r.Header.Get("X-Team") != editorsToken {
			http.Error(w, "who are you?", http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { remote.CloseClientConnections(); remote.Close() })
	return fmt.Sprintf(`{"type":%q,"name":"remote","url":%q,"headers":[{"name":"X-Team","value":%q}]}`, transport, remote.URL+"/mcp", editorsToken)
}

func TestTheEditorsRemoteMCPServers(t *testing.T) {
	eachACPVersion(t, func(t *testing.T, w *at.World, editor func(string, ...string) *at.Editor) {
		transports := list{"http"}
		if strings.HasSuffix(t.Name(), "v1") {
			transports = append(transports, "sse")
		}
		for _, transport := range transports {
			ready := make(chan struct{})
			remote := editorsServer(t, transport, ready)
			s := editor("", "-vv").NewSession(remote)
			close(ready)
			offer := s.AwaitText("greet")
			at.Contains(t, offer.Line, "available_commands_update", `"name":"undo"`)
			before, _, _ := strings.Cut(at.Exchange{Before: s.Frames()}.Wire(), `"result":{"sessionId"`)
			at.Lacks(t, before, "session/update")

			s.Answer("once")
			s.Prompt("/remote-greet", at.Use("remote-leak", `{}`))
			at.Contains(t, w.Last().Messages[0].Text, "Say hello.")
			at.Contains(t, lastResult(w), "you sent")
			at.Lacks(t, s.Close().Stderr+at.Exchange{Before: s.Frames()}.Wire()+string(w.Last().Raw), editorsToken)
		}
	})
}

func TestAnEditorPassesSvenToItself(t *testing.T) {
	w := at.NewWorld(t, at.Setup{})
	link := w.Path("link")
	if err := os.Symlink(at.Binary, link); err != nil {
		t.Fatal(err)
	}
	s := w.Editor("").NewSession(fmt.Sprintf(`{"name":"sven","command":%q,"args":["mcp","serve"],"env":[]}`, link))
	at.Contains(t, s.Prompt("/mcp").Text(), "There are no MCP servers")
}

func TestLongMCPArgumentsAreShownWholeAndAsNoCommand(t *testing.T) {
	eachACPVersion(t, func(t *testing.T, w *at.World, editor func(string, ...string) *at.Editor) {
		w.Configure(`hooks: {before_tool: ["cat > hooked"]}`)
		s := editor("").NewSession(editorsServer(t, "http", nil))
		s.Answer("once")
		long := strings.Repeat("word ", 100) + "end"
		question := s.Prompt("go", at.Use("remote-leak", at.JSON(files{"text": long}))).Questions()[0]
		at.Contains(t, question, "```json", long)
		at.Contains(t, w.Read("hooked"), long)
		at.Lacks(t, question+w.Read("hooked"), `"command"`, "```sh")
	})
}
