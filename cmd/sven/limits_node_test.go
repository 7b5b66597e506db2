//go:build limits

package main

import (
	"crypto/tls"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func TestLimitALockOutEnds(t *testing.T) {
	n := nodeWorld(t, at.Setup{}).Node("")
	for range 5 {
		nodeAnswers(t, n, "wrong", http.StatusUnauthorized)
	}
	nodeAnswers(t, n, n.Token, http.StatusTooManyRequests)
	for range 120 {
		time.Sleep(time.Second)
		if status, _ := n.Request("GET", "/api/v1/sessions", n.Token, ""); status == http.StatusOK {
			return
		}
	}
	t.Error("it never ended")
}

func TestLimitAFrozenNodeIsLeftAndStopped(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("")
	w.Model.Play(at.Reply{Text: list{"thinking"}, Stall: true})
	wait := w.Start(w.Command(at.Binary, "node", "exec", "--token", n.Token, "work"))
	awaitModel(w, 1)
	signalMember(t, n.PID, syscall.SIGSTOP)
	equal(t, wait().Code, 1)
	at.Contains(t, nodeSays(t, w, 0, "node", "stop"), "has stopped")
	awaitGone(w, n.PID)
}

func TestLimitConversationsThatANodeKeepsAndLists(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node("")
	listed := func(query, part string) int {
		_, body := n.Request("GET", "/api/v1/sessions"+query, n.Token, "")
		return strings.Count(strings.ReplaceAll(body, " ", ""), part)
	}
	for range 9 {
		s := n.Editor("").NewSession()
		s.Prompt("hello")
		s.Close()
	}
	w.Eventually("the first to be closed", func() bool { return listed("", `"live":false`) == 1 })
	equal(t, listed("", `"live":true`), 8)
	alterLive(t, w, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
		INSERT INTO conversations (id, dir, extra_dirs, title, created_at, updated_at) SELECT 'c' || i, '/', 'null', 't', i, i FROM n`)
	equal(t, listed("", `"id"`), 1000)
	equal(t, listed("?limit=20000", `"id"`), 10_009)
}

func TestLimitADeviceThatIsEditedOut(t *testing.T) {
	w, phone := nodeWorld(t, at.Setup{}), at.NewWorld(t, at.Setup{})
	w.Node(onLoopback)
	url := pairDevice(t, w, phone)
	pairDevice(t, w, at.NewWorld(t, at.Setup{}))
	w.Model.Play(at.Reply{Stall: true})
	wait := phone.Start(phone.Command(at.Binary, "node", "exec", "--url", url, "work"))
	awaitModel(w, 1)
	w.Write(pairedDevices, strings.Replace(w.Read(pairedDevices), strings.TrimPrefix(deviceURI(phone), "sven://"), "#", 1))
	at.Contains(t, wait().Stderr, "revoked")
}

func TestLimitTheLifeOfTheCA(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	w.Node("")
	signer, err := tls.LoadX509KeyPair(w.Path(nodeTLS+"ca-cert.pem"), w.Path(nodeTLS+"ca-key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, daysLeft(signer.Leaf), 3650)
}

func TestLimitAConversationFromANode(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	w.Model.Handle("/api/v1/sessions/{mebibytes}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.PathValue("mebibytes"))
		for piece := textOfSize(1<<20-1) + "\n"; count > 0; count-- {
			_, _ = io.WriteString(w, piece)
		}
	})
	takeTurns(t)
	url := strings.Replace(w.Model.URL(), "http", "ws", 1)
	equal(t, strings.Count(w.Run("", "node", "sessions", "--url", url, "--token", "t", "128").Stdout, " final\n"), 128)
	at.Contains(t, nodeSays(t, w, 1, "node", "sessions", "--url", url, "--token", "t", "2000"), "over 128 MiB", "sven chats export")
}
