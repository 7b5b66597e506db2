//go:build e2e

package main

import (
	"regexp"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestDevicesPairWorkAndAreRevoked(t *testing.T) {
	w, phone := nodeWorld(t, at.Setup{}), at.NewWorld(t, at.Setup{})
	n := w.Node(onLoopback)
	shown := phone.Run("", "node", "id", "--uri")
	_, fingerprint, _ := strings.Cut(shown.Stderr, "fingerprint ")
	for _, answer := range []string{"", "\n", "no\n"} {
		out := w.Run(answer, "node", "authorize", deviceURI(phone))
		at.Contains(t, out.Stdout+out.Stderr, "fingerprint: "+fingerprint, "[y/N]", "nothing was paired")
	}
	equal(t, w.Read(pairedDevices), at.Absent)
	at.Lacks(t, nodeSays(t, w, 0, "node", "status"), "/tcp/")

	pairDevice(t, w, phone, "-l", "my: #phone")
	wantPrivate(t, w, pairedDevices)
	at.Contains(t, nodeSays(t, w, 0, "node", "list-operators"), "operator", strings.TrimSpace(fingerprint), "my: #phone")
	n.Restart()
	var url string
	w.Eventually("the node to listen again", func() bool {
		url = regexp.MustCompile(`sven://\S+`).FindString(w.Run("", "node", "status").Stdout)
		return url != ""
	})

	w.Model.Play(at.Say("done on the node"))
	at.Contains(t, nodeSays(t, phone, 0, "node", "exec", "--url", url, "a task"), "done on the node")
	id, way, _ := strings.Cut(strings.TrimPrefix(url, "sven://"), "/")
	editor := phone.Editor("", "--node-url", "/"+way+"/p2p/"+id)
	session := editor.NewSession()
	w.Model.Play(at.Say("an answer"))
	at.Contains(t, session.Prompt("from an editor").Text(), "runs on another machine", "an answer")

	stranger := at.NewWorld(t, at.Setup{})
	at.Contains(t, nodeSays(t, stranger, 1, "node", "exec", "--url", url, "x"), "turned this device away", "sven node authorize "+deviceURI(stranger))
	pairDevice(t, w, stranger)

	held, asked, _ := heldReply(t, at.Say("never seen"))
	w.Model.Play(held)
	turn := session.Begin("more")
	<-asked
	at.Contains(t, nodeSays(t, w, 0, "node", "revoke", "MY: #phone"), "Revoked")
	at.Contains(t, turn.Wait().Line, "revoked")
	at.Contains(t, nodeSays(t, phone, 1, "node", "sessions", "--url", url), "turned this device away")
	at.Contains(t, nodeSays(t, w, 1, "node", "revoke", deviceURI(phone)), "0 paired devices match")

	nodeSays(t, w, 0, "node", "revoke", deviceURI(stranger))
	w.Eventually("the node to stop listening", func() bool { return !strings.Contains(w.Run("", "node", "status").Stdout, "/tcp/") })
}
