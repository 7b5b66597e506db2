//go:build e2e

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
	"sven/tools/email/gmail/gmailtest"
)

func TestOneLargeEventReachesAnEditorInFrames(t *testing.T) {
	_, s := start(t, at.Setup{Unchecked: true})
	answer := strings.Repeat("é🎩x", 100_000)
	turn := s.Prompt("go", at.Say(answer))
	equal(t, turn.Text() == answer, true)
	for _, update := range turn.Updates("agent_message_chunk") {
		equal(t, len(update.Text()) <= 64<<10, true)
	}
}

func TestGmailRefusesAMessagePastTheLimit(t *testing.T) {
	t.Parallel()
	server := gmailtest.New(t)
	account := server.Account()
	w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf("tools: {email: {backend: gmail, api_url: %q, oauth_client_id: %s, oauth_client_secret: %s, oauth_token_path: %q}}",
		server.URL, account.ClientID, account.ClientSecret, account.TokenPath)})
	id := server.Deliver("Subject: Large\r\n\r\n" + strings.Repeat("x", 73<<20))
	at.Contains(t, w.Run("", "tool", "call", "email", "action=read", "id="+id).Stdout, "over 64 MiB")
}

func TestALeaseFromBeforeARestartHasEnded(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(1)+"tasks: [{title: x}]")
	w.Model.Play(at.Reply{Stall: true}, at.Say("second attempt"))
	teamSays(t, w, 0, "start", "t")
	awaitModel(w, 1)
	alter(t, w, "PRAGMA busy_timeout = 60000; UPDATE team_tasks SET lease = lease + 2 * 86400000000")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "second attempt")
}
