//go:build e2e

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func TestTheReferenceFilesystemServerUnderSven(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		t.Parallel()
		setup.Files = files{"a.txt": "alpha", "dot.png": pixel()}
		w := at.NewWorld(t, setup)
		equal(t, w.Run("", "mcp", "add", `{"mcpServers": {"fs": {"command": "mcp-server-filesystem", "args": ["."]}}}`).Code, 0)
		at.Contains(t, w.Run("", "mcp", "list").Stdout, "fs  stdio  ready")
		w.Model.Play(loadMCP("fs"), at.Use("fs-read_text_file", `{"path":"a.txt"}`), at.Use("fs-write_file", `{"path":"b.txt","content":"beta"}`),
			at.Use("fs-read_media_file", `{"path":"dot.png"}`), at.Use("fs-read_text_file", `{"path":"absent"}`))
		at.Lacks(t, w.Run("", "--allow", "tool:fs-*", "go").Stderr, "MCP server")
		results := w.Last().Results()
		equal(t, results[1].Text, "alpha")
		equal(t, results[4].Failed, true)
		at.Contains(t, string(w.Last().Raw), "image/png")
		w.WantFiles(files{"b.txt": "beta"})
	})
}

// askingServer is on the reference SDK, and serves both of its HTTP transports.
const askingServer = `
const sdk = name => require('@modelcontextprotocol/sdk/server/' + name + '.js');
const connect = async transport => {
  const server = new (sdk('mcp').McpServer)({name: 'asking', version: '1'});
  server.registerTool('ask', {}, async ({requestId}) => {
    const form = {message: 'Who?', requestedSchema: {type: 'object', properties: {name: {type: 'string'}}}};
    const answer = await server.server.elicitInput(form, {relatedRequestId: requestId, timeout: 600000});
    return {content: [{type: 'text', text: 'hello ' + answer.content.name}]};
  });
  await server.connect(transport);
  return transport;
};
let old;
const streamable = connect(new (sdk('streamableHttp').StreamableHTTPServerTransport)({sessionIdGenerator: () => 'one'}));
const site = require('http').createServer(async (request, response) => {
  if (request.url === '/mcp') await (await streamable).handleRequest(request, response);
  else if (request.url.startsWith('/messages')) await old.handlePostMessage(request, response);
  else if (request.method === 'GET') await connect(old = new (sdk('sse').SSEServerTransport)('/messages', response));
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', '' + site.address().port));
`

func TestAUserThinksLongAboutTheReferenceSDKsQuestion(t *testing.T) {
	t.Parallel()
	for _, path := range (list{"mcp", "sse"}) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{})
			installed, err := exec.LookPath("mcp-server-filesystem")
			equal(t, err, nil)
			node := w.Command("node", "-e", askingServer)
			node.Env = append(node.Env, "NODE_PATH="+filepath.Dir(filepath.Dir(installed)))
			wait := w.Start(node)
			t.Cleanup(func() { _ = node.Process.Kill(); wait() })
			w.Configure(fmt.Sprintf("%s\nmcp_servers: {m: {url: 'http://127.0.0.1:%d/%s'}}", noApprovals, pidIn(w, "port"), path))
			s := w.Editor(asksAnything).NewSession()
			s.Handle("elicitation/create", func(at.Frame) string {
				time.Sleep(31 * time.Second) // past the default timeout, and past mcp-go's own
				return `{"action":"accept","content":{"name":"Ada"}}`
			})
			s.Prompt("go", at.Use("m-ask", `{}`))
			equal(t, lastResult(w), "hello Ada")
		})
	}
}

func TestAnMCPServerThatKeepsCrashingIsGivenUp(t *testing.T) {
	w, s := start(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "dying", "")})
	var said string
	w.Eventually("the last restart", func() bool {
		time.Sleep(200 * time.Millisecond)
		said += s.Prompt("/mcp").Text()
		return strings.Contains(said, "has stopped: it exited with code 9")
	})
	equal(t, strings.Count(w.Read("dying.starts"), "\n"), 6)
	equal(t, strings.Count(said, "is being restarted"), 1)
}

func TestAUserThinksLongerThanAnMCPCallMayTake(t *testing.T) {
	eachMCPTransport(t, strings.TrimSuffix(allMCPWays, " sse"), ", timeout_secs: 10", func(t *testing.T, config string) {
		w := at.NewWorld(t, at.Setup{Config: config + "\n" + noApprovals})
		s := w.Editor(asksAnything).NewSession()
		s.Handle("elicitation/create", func(at.Frame) string {
			time.Sleep(11 * time.Second)
			return `{"action":"accept","content":{"name":"Ada"}}`
		})
		s.Prompt("go", at.Use("m-form", `{}`))
		at.Contains(t, lastResult(w), `accept {"name":"Ada"`)
	})
}

func TestAnMCPServerThatHangsIsRestarted(t *testing.T) {
	w, s := start(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("m", "hanging", ", timeout_secs: 10")})
	s.Prompt("go", at.Use("m-echo", `{}`))
	at.Contains(t, lastResult(w), "did not answer in 10s (its timeout_secs). The call may have run")
	w.Eventually("a new process", func() bool { return strings.Count(w.Read("hanging.starts"), "\n") == 2 })
	s.Prompt("go", at.Use("m-echo", `{}`))
	equal(t, lastResult(w), "recovered")
}

func TestAScriptGoesOnWithoutASilentMCPServer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "silent", ", timeout_secs: 600")})
	output := w.Run("", "go")
	equal(t, output.Code, 0)
	equal(t, len(w.Model.Requests()), 1)
	equal(t, strings.Count(output.Stderr, `The MCP server "m" has not started in 20s`), 1)
}
