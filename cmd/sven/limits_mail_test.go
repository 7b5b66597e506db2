//go:build limits

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/tools/email/emailtest"
	"sven/tools/email/gmail/gmailtest"
)

func mailWorld(t *testing.T, more string) (*at.World, *emailtest.Server) {
	server := emailtest.Start(t, nil)
	return nodeWorld(t, at.Setup{Config: "tools: {auto_approve_patterns: ['recipient:email:*'], email: {" + server.Config() + more + "}}"}), server
}

// mailOfSize has so many bytes, most of them in a part with the given fields.
func mailOfSize(size int, fields string) string {
	head, tail := "From: a@example.org\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"+fields+"\r\n", "\r\n--b\r\n\r\nThe end."
	line, closing := strings.Repeat("AAAA", 19)+"\r\n", "\r\n--b--\r\n"
	room := size - len(head+tail+closing)
	return head + strings.Repeat(line, room/len(line)) + tail + strings.Repeat(".", room%len(line)) + closing
}

func TestLimitMailThatIsRead(t *testing.T) {
	const zip = "Content-Type: application/zip\r\nContent-Transfer-Encoding: base64\r\n"
	t.Parallel()
	takeTurns(t)
	for backend, deliver := range map[string]func(t *testing.T, raw string) (settings, id string){
		"imap": func(t *testing.T, raw string) (string, string) {
			server := emailtest.Start(t, nil)
			server.Deliver(strings.ReplaceAll(raw, "\r", ""))
			return "{" + server.Config() + "}", "INBOX/1/1"
		},
		"gmail": func(t *testing.T, raw string) (string, string) {
			server := gmailtest.New(t)
			return googleSettings("gmail", server.Account()), server.Deliver(raw)
		},
	} {
		for _, c := range []struct {
			size                 int
			fields, offset, want string
		}{{64<<20 + 1, zip, "0", "over 64 MiB"}, {64 << 20, zip, "0", "(application/zip, 4904"}, {64 << 20, "", "66240000", "The end."}} {
			t.Run(backend, func(t *testing.T) { // one at a time, since a stand-in holds several copies
				settings, id := deliver(t, mailOfSize(c.size, c.fields))
				w := at.NewWorld(t, at.Setup{Config: "tools: {email: " + settings + "}"})
				at.Contains(t, toolSays(w, "email", "action=read", "id="+id, "offset="+c.offset), c.want)
			})
		}
	}
}

func TestLimitMailParts(t *testing.T) {
	w, server := mailWorld(t, "")
	wide := func(parts int) string { // the message itself is one
		return "Content-Type: multipart/mixed; boundary=b\n" + strings.Repeat("\n--b\n\nx", parts-2) + "\n--b\n\ninmost\n--b--\n"
	}
	deep := func(depth int) string {
		return strings.Repeat("Content-Type: message/rfc822\n\n", depth) + "Subject: s\n\ninmost"
	}
	for i, raw := range (list{wide(1000), deep(20), wide(1001), deep(21), wide(1_000_000), deep(100_000)}) {
		server.Deliver("Subject: Readable\n" + raw)
		got := toolSays(w, "email", "action=read", fmt.Sprint("id=INBOX/1/", i+1))
		at.Contains(t, got, "Readable")
		equal(t, strings.Contains(got, "inmost"), i < 2)
		equal(t, strings.Contains(got, "over 1000 parts, or nests them over 20 deep"), i >= 2)
	}
}

func TestLimitMailThatIsSent(t *testing.T) {
	w, server := mailWorld(t, "")
	send := func(recipients, subject, body int) string {
		var to list
		for i := range recipients {
			to = append(to, fmt.Sprintf("r%d@example.org", i))
		}
		w.Model.Play(at.Use("email", at.JSON(files{"action": "send", "to": strings.Join(to, ","), "subject": textOfSize(subject), "body": textOfSize(body)})))
		w.Run("", "send it")
		return lastResult(w)
	}
	at.Contains(t, send(101, 20, 20), "100 recipients; send several")
	at.Contains(t, send(1, 901, 20), "at most 900 bytes")
	for _, size := range []int{1<<20 + 1, 1 << 20} {
		args := files{"action": "send", "to": "a@example.org", "subject": "s", "body": textOfSize(size)}
		got := w.Host(at.OldEra, "").Use("email", at.JSON(args)) // no model's context holds such a call
		equal(t, strings.Contains(got.Text(), "at most 1 MiB"), size > 1<<20)
	}
	at.Contains(t, send(100, 900, 20), "Sent to r0@example.org", "r99@example.org")
	equal(t, len(server.Sent()), 2)
	at.Contains(t, strings.ReplaceAll(server.Sent()[0], "=\r\n", ""), textOfSize(1<<20))
}

func TestLimitMailLists(t *testing.T) {
	w, server := mailWorld(t, "")
	for i := range 201 {
		server.Deliver(fmt.Sprintf("From: ann@example.org\nSubject: Number %d\n\nx", i))
	}
	equal(t, strings.Count(toolSays(w, "email", "action=list"), "Number"), 20)
	equal(t, strings.Count(toolSays(w, "email", "action=list", "limit=200"), "Number"), 200)
	at.Contains(t, toolSays(w, "email", "action=list", "limit=201"), "from 1 to 200", "search with before:")
}

func TestLimitAgesOfMailNotes(t *testing.T) {
	w, server := mailWorld(t, "")
	age := func(folder string, by time.Duration) {
		notes, _ := filepath.Glob(w.Path("~/.local/share/sven/email/*/" + folder + "/*"))
		more, _ := filepath.Glob(w.Path("~/.local/share/sven/email/" + folder + "/*"))
		for _, note := range append(notes, more...) {
			equal(t, os.Chtimes(note, time.Time{}, time.Now().Add(-by)), nil)
		}
	}
	send := func(body string) string {
		return toolSays(w, "email", "action=send", "to=a@example.org", "subject=s", "body="+body)
	}
	send("sure")
	age("sent", 25*time.Minute)
	at.Contains(t, send("sure"), "already sent")
	age("sent", 31*time.Minute)
	at.Contains(t, send("sure"), "Sent to")

	server.Fail(0)
	send("unsure")
	age("unsure", 11*time.Hour+50*time.Minute)
	at.Contains(t, send("unsure"), "may already have been sent")
	age("unsure", 12*time.Hour+time.Minute)
	at.Contains(t, send("unsure"), "Sent to")

	for range 2 {
		server.Deliver("From: ann@example.org\nSubject: s\n\nx")
	}
	toolSays(w, "email", "action=read", "id=INBOX/1/1")
	for by, want := range []string{"Saved in Drafts", "read"} {
		age("read", time.Duration(23+2*by)*time.Hour)
		toolSays(w, "email", "action=read", "id=INBOX/1/2")
		got := toolSays(w, "email", "action=draft", "id=INBOX/1/1", "body=b")
		at.Contains(t, got, want)
		equal(t, strings.Contains(got, "Saved"), by == 0)
	}
}

func TestLimitWakesByOneSender(t *testing.T) {
	w, server := mailWorld(t, ", wake: {allowed_senders: ['@example.org'], verified_by: nobody}")
	n := w.Node("")
	n.AwaitLog("watching for new mail")
	began := time.Now()
	for range 21 {
		server.Deliver("From: ann@example.org\nSubject: s\n\nx")
	}
	server.Deliver("From: bob@example.org\nSubject: s\n\nx")
	if runs := awaitRuns(t, w, n, 21); time.Now().Day() == began.Day() { // midnight starts the count again
		n.AwaitLog("ann@example.org has woken the node 20 times today")
		equal(t, len(runs), 21)
	}
}
