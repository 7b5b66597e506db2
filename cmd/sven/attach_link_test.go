package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	at "sven/agent/agenttest"
)

func TestAttachedClientsHearOfALostLink(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	var turns []at.Pending
	for _, e := range []*at.Editor{n.Editor(""), n.EditorV2("")} {
		w.Model.Play(at.Reply{Text: list{"stalling"}, Stall: true})
		turn := e.NewSession().Begin("go")
		turn.Until("stalling")
		turns = append(turns, turn)
	}
	equal(t, n.Stop(), 0)
	for _, turn := range turns {
		at.Contains(t, turn.Wait().Line, "the link to the node was lost", "sven node status", "send your request again")
	}
}

// attachAnywhere finds the node at each attempt, since a restart changes its port.
func attachAnywhere(n *at.Node) list { return list{"--token", n.Token} }

func TestAttachedEditorsOutliveARestart(t *testing.T) {
	t.Parallel()
	for version, attach := range map[string]func(*at.World, string, ...string) *at.Editor{"v1": (*at.World).Editor, "v2": (*at.World).EditorV2} {
		t.Run(version, func(t *testing.T) {
			w, n := startAttached(t, at.Setup{})
			e := attach(w, "", attachAnywhere(n)...)
			e.Handle(attachQuestion, func(at.Frame) string { return "" })
			unused, s := e.NewSession(), e.NewSession()
			s.Prompt("remember this", at.Say("an old answer"))
			w.Model.Play(at.Shell("touch old"))
			turn := s.Begin("cut short")
			old := turn.Until(attachQuestion)
			n.Kill()
			at.Contains(t, turn.Wait().Wire(), "$/cancel_request")
			at.Contains(t, e.Call("session/list", "{}").Line, "no node is running")

			n.Start()
			w.Model.Play(at.Shell("touch new"), at.Say("carried on"))
			turn = s.Begin("go on")
			question := turn.Until(attachQuestion)
			at.Lacks(t, turn.SoFar().Wire(), `"idle"`, "an old answer")
			const answer = `{"jsonrpc":"2.0","id":%s,"result":%s}`
			e.Send(answer, old.ID, at.Chosen("once"))
			e.Send(answer, question.ID, at.Chosen("deny"))
			at.Contains(t, turn.Wait().Text(), "carried on")
			w.WantFiles(files{"old": at.Absent, "new": at.Absent})
			equal(t, len(w.Model.Requests()), 4)
			at.Contains(t, at.JSON(w.Last()), "an old answer")
			at.Contains(t, unused.Prompt("first words", at.Say("heard")).Text(), "heard")
			equal(t, e.Close().Code, 0)
		})
	}
}

func TestAttachedMCPHostsOutliveARestart(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{"f": "still here"}})
	hosts := []*at.Host{w.Host(at.OldEra, "", attachAnywhere(n)...), w.Host(at.NewEra, "", attachAnywhere(n)...)}
	work := func() {
		for _, host := range hosts {
			at.Contains(t, host.Use("read_file", `{"path":"f"}`).Text(), "still here")
		}
	}
	work()
	n.Stop()
	for _, host := range hosts {
		at.Contains(t, string(host.Call("tools/list", "{%s}", host.Meta()).Error), "node")
	}
	n.Start()
	work()
}

func attachSocket(t *testing.T, n *at.Node, header http.Header) (*websocket.Conn, int) {
	socket, response, _ := websocket.Dial(t.Context(), n.SocketURL, &websocket.DialOptions{HTTPClient: n.Client, HTTPHeader: header}) //nolint:bodyclose // the library does
	if socket != nil {
		t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return socket, response.StatusCode
}

func TestAttachingByWebSocketAlone(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	bearer := list{"Bearer " + n.Token}
	_, status := attachSocket(t, n, nil)
	equal(t, status, http.StatusUnauthorized)
	status, _ = n.Request("GET", "/api/v1/sessions", "wrong", "")
	equal(t, status, http.StatusUnauthorized)
	_, status = attachSocket(t, n, http.Header{"Authorization": bearer, "Origin": {"https://elsewhere.invalid"}})
	equal(t, status, http.StatusForbidden)

	socket, _ := attachSocket(t, n, http.Header{"Authorization": bearer})
	call := func(message string) string {
		err := socket.Write(t.Context(), websocket.MessageText, []byte(message))
		kind, answer, readErr := socket.Read(t.Context())
		if err != nil || readErr != nil || kind != websocket.MessageText || strings.Contains(string(answer), "\n") {
			t.Fatal(err, readErr, kind, string(answer))
		}
		return string(answer)
	}
	at.Contains(t, call("{\r\n \"jsonrpc\": \"2.0\", \"id\": 1,\n \"method\": \"initialize\", \"params\": {\"protocolVersion\": 1}\n}\n"), "agentCapabilities")
	at.Contains(t, call("not JSON"), "-32700")

	// From here on it reads nothing, and holds nobody up.
	s := n.Editor("").NewSession()
	at.Contains(t, call(`{"jsonrpc":"2.0","id":2,"method":"session/resume","params":`+at.JSON(files{"sessionId": s.ID, "cwd": w.Dir})+"}"), "configOptions")
	long := strings.Repeat("a long answer ", 20_000)
	equal(t, s.Prompt(long, at.Say(long)).Text() == long, true)
}
