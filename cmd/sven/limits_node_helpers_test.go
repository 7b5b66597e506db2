//go:build limits

package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	at "sven/agent/agenttest"
	"sven/tools/google"
)

// textOfSize is one line of so many bytes, from "first" to "final".
func textOfSize(size int) string {
	return "first " + strings.Repeat("word ", size/5)[:size-12] + " final"
}

// wantWholeOrCut checks that text holds what was sent if that fits, and otherwise only its two ends.
func wantWholeOrCut(t *testing.T, text, sent string, fits bool) {
	t.Helper()
	at.Contains(t, text, "first word", " final")
	if strings.Contains(text, sent) != fits {
		t.Errorf("%d bytes were sent, and %d came; want them whole: %v", len(sent), len(text), fits)
	}
}

// alterLive changes a database that a node may be writing.
func alterLive(t *testing.T, w *at.World, format string, args ...any) {
	alter(t, w, "PRAGMA busy_timeout = 60000; "+fmt.Sprintf(format, args...))
}

var bulkyTests sync.Mutex

// takeTurns keeps apart the tests whose stand-ins hold hundreds of megabytes.
func takeTurns(t *testing.T) {
	bulkyTests.Lock()
	t.Cleanup(bulkyTests.Unlock)
}

// holdModel keeps every reply back until held is closed.
func holdModel(t *testing.T, w *at.World) (held chan struct{}) {
	held = make(chan struct{})
	w.Model.Script(func(at.Request) at.Reply {
		select {
		case <-held:
		case <-t.Context().Done():
		}
		return at.Say("done")
	})
	return held
}

// toolSays calls a tool from the command line, and gives all that it printed.
func toolSays(w *at.World, args ...string) string {
	out := w.Run("", toolCall(args...)...)
	return out.Stdout + out.Stderr
}

func googleSettings(backend string, account google.Account) string {
	return fmt.Sprintf("{backend: %s, api_url: %q, oauth_client_id: %q, oauth_client_secret: %q, oauth_token_path: %q}",
		backend, account.APIURL, account.ClientID, account.ClientSecret, account.TokenPath)
}
