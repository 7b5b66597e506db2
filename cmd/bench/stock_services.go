package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	at "sven/agent/agenttest"
	"sven/tools/calendar/calendartest"
	"sven/tools/email/emailtest"
	"sven/tools/email/gmail/gmailtest"
	"sven/tools/google/googletest"
	"sven/tools/oauth/oauthtest"
	"sven/tools/voice/voicetest"
)

const (
	owner      = "12"
	onLoopback = "listen: /ip4/127.0.0.1/tcp/0, mdns: false"
	grants     = `["tool:calendar", "tool:big-*", "recipient:*", "private:127.0.0.1", "web:127.0.0.1", "unsandboxed:gdbserver *"]`
)

// browser agrees to a sign-in, and hands the last address to the sven that waits for it.
const browser = `#!/bin/sh
end=$(curl -so /dev/null -w '%{redirect_url}' "$1")
port=${end#http://*:}
SVEN_OAUTH_CALLBACK_PORT=${port%%/*} exec sven oauth-callback "$end"
`

// startServices starts a stand-in for each service, and writes the user's settings for them.
func (s *stock) startServices() {
	s.Model.Lenient()
	s.Model.Handle("POST /v1/embeddings", http.NotFound) // the recall suite times them
	servePage(s.World, "/v1/models", "application/json", `{"data":[`+lines(5*s.size, `{"id":"model-%d"},`)+`{"id":"scripted"}]}`)
	servePage(s.World, "/search", "application/json", `{"results":[`+lines(s.size, `{"url":"https://example.com/%d","title":"A page","content":"It follows links."},`)+`{"url":"https://example.com"}]}`)
	servePage(s.World, "/manual", "text/html", htmlPage(5000*s.size))

	mail := emailtest.Start(s.b, nil)
	for i := range 50 * s.size {
		mail.Deliver(fmt.Sprintf("From: ann@example.org\nTo: %s\nSubject: Note %d\nMessage-ID: <%[2]d@example.org>\n\nThe text of note %[2]d.\n", emailtest.User, i))
	}
	mail.Deliver("From: ann@example.org\nSubject: Manual\nMessage-ID: <m@example.org>\nContent-Type: text/html\n\n" + htmlPage(2000*s.size))
	events := map[string]string{}
	for i := range 20 * s.size {
		day := time.Date(2030, 1, 1, i*8000/(20*s.size), 0, 0, 0, time.UTC).Format("20060102T15")
		events[fmt.Sprint(i, ".ics")] = calendartest.ICal(strconv.Itoa(i), fmt.Sprintf("SUMMARY:Meeting %d\nDTSTART:%s0000Z\nDTEND:%[2]s3000Z", i, day))
	}
	s.Configure(fmt.Sprintf("web: {search_backend: searxng}\ntools:\n  auto_approve_patterns: %s\n  email: {%s}\n  voice: %s\n  calendar: {url: %q, username: %q, password: %q}",
		grants, mail.Config(), voicetest.Start(s.b).Config(), s.b.site(calendartest.NewCalDAV(events)), calendartest.User, calendartest.Password))
	s.Write("../google.yaml", fmt.Sprintf("tools: {email: {api_url: %q}, calendar: {api_url: %q}}", gmailtest.New(s.b).URL, googletest.New(s.b, "calendar.events", &calendartest.Google{}).URL))

	big := server.NewStreamableHTTPServer(bigServer(100 + 5*s.size))
	s.Write("../servers.yaml", fmt.Sprintf("mcp_servers: {big: {url: %s}}", s.b.site(big)))
	s.Write("../guarded.yaml", fmt.Sprintf("mcp_servers: {big: {url: %s}}", s.b.site(oauthtest.New(s.b, oauthtest.Options{}).Protect(big))))
	s.Write("../alone.yaml", "http: {bind: '127.0.0.1:0', tls_mode: local-ca}\nswarm: {"+onLoopback+"}\n")
	s.Write("../relay.yaml", s.self.SwarmYAML([]*at.MeshNode{s.peer}, nil, onLoopback))

	s.Write("../bin/browser", browser)
	for _, manager := range []string{"systemctl", "loginctl", "launchctl"} { // so that nothing reaches the machine's own
		s.Write("../bin/"+manager, "#!/bin/sh\n")
	}
	s.Env = append(s.Env, "SEARXNG_URL="+s.Model.URL(), "BROWSER=browser", "SVEN_OAUTH_CALLBACK_PORT=0")
	s.names["SITE"], s.names["CLIENT"] = s.Model.URL(), googletest.ClientID+`\n`+googletest.ClientSecret
}

// site serves a handler on loopback.
func (b *bench) site(handler http.Handler) (url string) {
	site := httptest.NewServer(handler)
	b.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	return site.URL
}

// bigServer has so many tools, and as many resources.
func bigServer(count int) *server.MCPServer {
	s := server.NewMCPServer("big", "1")
	for i := range count {
		name := fmt.Sprint("job", i)
		s.AddTool(mcp.NewTool(name, mcp.WithDescription("Does "+name+". "+strings.Repeat("More words. ", 20)), mcp.WithString("text")), echo)
		s.AddResource(mcp.NewResource("note://"+name, name), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: "note://" + name, Text: lines(count, "line %d of a note\n")}}, nil
		})
	}
	return s
}

// serve starts the stock's node, with a chat channel and the peer "lab", unless it runs.
// The node has the mock model, so that its jobs take no reply that is scripted for another.
func (s *stock) serve() *at.Node {
	if s.self.Node != nil {
		return s.self.Node
	}
	both := []*at.MeshNode{s.self, s.peer}
	s.peer.Model.Lenient()
	s.peer.Node = s.peer.World.Node(s.peer.SwarmYAML(both, nil, onLoopback))
	s.phone = s.Telegram()
	s.b.must(os.RemoveAll(s.Path("~/.config/sven/node/token.yaml"))) // a node shows only a new token
	s.self.Node = s.Node(s.self.SwarmYAML(both, nil, onLoopback+", bootstrap: ["+s.peer.Status().Addresses[0]+"]")+
		"owner: telegram:"+owner+"\nchannels:\n  "+s.phone.Config(owner)+"\n", "--model", "mock")
	s.self.AwaitPeers(s.peer)
	s.Env = append(s.Env, "SVEN_NODE_TOKEN="+s.self.Token)
	return s.self.Node
}
