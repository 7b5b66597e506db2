//go:build e2e

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestEachDoorReportsAndKeepsAnUnusableDatabase(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		damage func(*testing.T, *at.World)
		want   string
	}{
		"a bad header": {func(_ *testing.T, w *at.World) { w.Write(database, "garbage"+w.Read(database)[7:]) }, "it is damaged"},
		"bad pages": {func(_ *testing.T, w *at.World) {
			const page = 4096 // the second and third hold the conversations
			whole := w.Read(database)
			w.Write(database, whole[:page]+strings.Repeat("\xAA", 2*page)+whole[3*page:])
		}, "it is damaged"},
		"cut short":    {func(_ *testing.T, w *at.World) { w.Write(database, w.Read(database)[:20_000]) }, "it is damaged"},
		"a newer sven": {func(t *testing.T, w *at.World) { alter(t, w, "PRAGMA user_version = 999") }, "upgrade sven"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: files{"f": "", "a.go": lspSample, "../port.yaml": "http: {bind: '127.0.0.1:0'}"}})
			nodeSays(t, w, 0, "hello")
			c.damage(t, w)
			before := w.Read(database)

			at.Contains(t, nodeSays(t, w, 1, "hello"), w.Path(database), c.want)
			at.Contains(t, nodeSays(t, w, 1, "chats"), c.want)
			e := w.Editor("")
			at.Contains(t, e.Call("session/new", `{"cwd":%q,"mcpServers":[]}`, w.Dir).Line, c.want)
			h := w.Host(at.OldEra, "")
			hostGets(t, h, "read_file", `{"path":"f"}`, "!", c.want)
			at.Contains(t, h.Begin("sven_task", `{"prompt":"go"}`).Wait().Line, c.want)
			at.Contains(t, lspJoin(t, w, "{}").run("sven.review", "a.go").Wait().Wire(), c.want)
			joinStandInVim(t, w).shows(c.want)
			if name != "bad pages" { // which the node meets only at its first conversation
				at.Contains(t, nodeSays(t, w, 1, "node", "start", "-c", "../port.yaml"), c.want)
			}
			e.Close()
			h.Close()
			equal(t, fmt.Sprint("unchanged: ", w.Read(database) == before), "unchanged: true")
		})
	}
}
