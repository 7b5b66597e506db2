package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"sven/agent/node/mesh"
)

// scriptedPeer opens a session, and then sends its text in answer to the prompt. With none, it hangs up.
type scriptedPeer struct {
	mesh.Reach
	text string
}

func (p scriptedPeer) Open(context.Context, string, string) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		requests := bufio.NewReader(theirs)
		for _, answer := range []string{`{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}`, p.text} {
			if _, err := requests.ReadString('\n'); err != nil || answer == "" {
				return
			}
			go func() { _, _ = io.WriteString(theirs, answer+"\n") }()
		}
		_, _ = io.Copy(io.Discard, requests)
	}()
	return ours, nil
}

func said(message, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","messageId":%q,"content":{"type":"text","text":"%s"}}}}`+"\n", message, text)
}

const finished = `{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}`

func TestFaultyPeerGivesAnErrorAtOnce(t *testing.T) {
	for want, text := range map[string]string{
		"not valid JSON":                 "<html>",
		"a message is over the limit":    strings.Repeat("x", mostPayload+1),
		"it is over the limit":           strings.Repeat(said(answerID, strings.Repeat("x", 1<<20)), 3),
		"the peer refused: no [2J room":  `{"jsonrpc":"2.0","id":3,"error":{"code":1,"message":"no\u001b[2J\nroom"}}`,
		"the task did not finish: other": `{"jsonrpc":"2.0","id":3,"result":{"stopReason":"other"}}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := Delegate(t.Context(), scriptedPeer{text: text}, "id", Task{Text: "go"}, nil)
			if err == nil || !strings.Contains(err.Error(), want) || time.Since(start) > 0 {
				t.Errorf("got %v after %v, want %q", err, time.Since(start), want)
			}
		})
	}
}

func TestPeerThatNeverAnswersIsGivenUp(t *testing.T) {
	for _, text := range []string{"", said("remark", "and then silence")} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			if _, err := Delegate(t.Context(), scriptedPeer{text: text}, "id", Task{Text: "go"}, nil); !errors.Is(err, errLost) || time.Since(start) != mostWait {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
		})
	}
}

func FuzzPeersAnswer(f *testing.F) {
	f.Add(said("remark", `a\u001b[2Jb\u202e`) + said(answerID, "done"))
	f.Add(`{"jsonrpc":"2.0","id":9,"method":"fs/read_text_file","params":{"path":"/f"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var progress strings.Builder
		_, _ = Delegate(t.Context(), scriptedPeer{text: text + "\n" + finished}, "id", Task{Text: "go"}, &progress)
		if strings.ContainsFunc(progress.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("the progress is %q", progress.String())
		}
	})
}
