//go:build e2e

package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	at "sven/agent/agenttest"
)

func TestAttachingFailsWithCauseAndRemedy(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	stranger := at.NewWorld(t, at.Setup{})
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	redirects := httptest.NewServer(http.RedirectHandler(n.URL+"/ws", http.StatusFound))
	t.Cleanup(func() { hangsUp.Close(); redirects.Close() })
	for _, c := range []struct {
		world *at.World
		args  list
		want  string
	}{
		{w, list{"--node-url", n.SocketURL, "--token", "wrong"}, "regenerate-token"},
		{w, list{"--node-url", n.SocketURL}, "set SVEN_NODE_TOKEN"},
		{w, n.Flags("--yolo"), "--yolo has no effect on a node"},
		{stranger, n.Flags(), "sven node export-ca"},
		{stranger, list{"--token", "t"}, "no node is running"},
		{w, list{"--node-url", hangsUp.URL, "--token", "t"}, "Start it with `sven node start`"},
		{w, list{"--node-url", redirects.URL, "--token", n.Token}, "is no node"},
		{w, list{"--node-url", "ftp://user:" + n.Token + "@localhost"}, "must look like"},
	} {
		for _, e := range []*at.Editor{c.world.Launch(c.args...), c.world.LaunchMCP(c.args...)} {
			at.Contains(t, string(e.Call("initialize", `{"protocolVersion":1}`).Error), c.want)
			output := e.Wait()
			at.Contains(t, output.Stderr, c.want)
			at.Lacks(t, output.Stderr, n.Token)
		}
		at.Contains(t, c.world.Run("", append(list{"nvim"}, c.args...)...).Stderr, c.want)
	}
	stranger.Env = append(stranger.Env, "SVEN_NODE_INSECURE=True")
	stranger.Editor("", n.Flags()...).NewSession()
}
