package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestChatAnswersOnceAcrossDowntime(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	for round, end := range []func(){w.node.Kill, func() { w.node.Stop() }} {
		held, arrived, release := heldReply(t, at.Say("Never seen."))
		w.Model.Play(held)
		w.tg.Say(chatOwner, "begin")
		<-arrived
		end()
		release()
		w.Model.Script(func(r at.Request) at.Reply {
			return at.Say(fmt.Sprint("Round ", round, ": ", strings.Contains(r.LastText(), "restarted")))
		})
		w.tg.Say(chatGuest, "while it was down")
		w.tg.Reoffer()
		w.node.Start()
		w.hear(chatOwner, 0, fmt.Sprint("Round ", round, ": true"))
		w.hear(chatGuest, 0, fmt.Sprint("Round ", round, ": false"))
		w.talk(chatOwner, "/status", "Idle")
		w.talk(chatGuest, "/status", "Idle")
	}
	if w.count(chatOwner, "Round") != 2 || w.count(chatGuest, "Round") != 2 || w.count(chatOwner, "Stopped") > 0 || len(w.Model.Requests()) != 6 {
		t.Errorf("%d requests, and %+v", len(w.Model.Requests()), w.tg.Bubbles(chatOwner))
	}
}

func TestChatGivesUpAMessageThatCrashes(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	for attempt := range 5 {
		held, arrived, release := heldReply(t, at.Say("Never seen."))
		if w.Model.Play(held); attempt == 0 {
			w.tg.Say(chatOwner, "poison")
		} else {
			w.node.Start()
		}
		<-arrived
		w.node.Kill()
		release()
	}
	w.node.Start()
	w.hear(chatOwner, 0, "went down 5 times while it worked on “poison”")
	w.talk(chatOwner, "hello", "Alive.", at.Say("Alive."))
}

func TestChatOutboxOutlastsFailures(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "/settings streaming off", "off")
	w.tg.Fail("sendMessage", at.TelegramFault{Status: 429, Description: "Too Many Requests", RetryAfter: 3600})
	w.Model.Play(at.Say(strings.Repeat("a", 4000) + "\n\n" + strings.Repeat("b", 4000) + "\n\n" + strings.Repeat("c", 4000)))
	w.tg.Say(chatOwner, "go")
	w.node.AwaitLog("retry_in=1h")
	w.talk(chatGuest, "and I?", "Undisturbed.", at.Say("Undisturbed."))

	w.node.Kill()
	w.tg.Fail("sendMessage", at.TelegramFault{Status: 502, Description: "Bad Gateway"})
	w.node.Start()
	w.hear(chatOwner, 0, "ccc")
	var order string
	for _, bubble := range w.tg.Bubbles(chatOwner)[1:] {
		order += bubble.Text[:1]
	}
	if order != "abc" || len(w.Model.Requests()) != 2 {
		t.Errorf("the parts are %q, after %d requests", order, len(w.Model.Requests()))
	}
}

func TestSendMessageFromAChat(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{Files: map[string]string{
		at.NodeWorkspace + "/report.csv": "a,b\n", at.NodeWorkspace + "/leak.txt": at.TelegramToken, at.NodeWorkspace + "/empty": "", "~/.ssh/id_rsa": "private",
	}})
	send := func(args string) at.Reply { return at.Use("send_message", args) }
	w.talk(chatGuest, "the report", "Sent.", send(`{"file":"report.csv"}`), at.Say("Sent."))
	if file := w.tg.Await(chatGuest, "report.csv"); string(file.Data) != "a,b\n" {
		t.Errorf("the file holds %q", file.Data)
	}
	for args, want := range map[string]string{
		`{"file":"~/.ssh/id_rsa"}`: "refused", `{"file":"leak.txt"}`: "holds a secret", `{"file":"."}`: "not a regular file", `{"file":"empty"}`: "is empty",
		`{}`: "give text", `{"channel":"irc","text":"x"}`: "use telegram", `{"recipient":"1\r\nQUIT","text":"x"}`: "not an address",
	} {
		w.talk(chatGuest, "try", "Tried.", send(args), at.Say("Tried."))
		at.Contains(t, lastResult(w.World), want)
	}

	before := w.latest(chatGuest)
	w.Model.Play(send(`{"channel":"Telegram","recipient":"33","text":"Dear new"}`), send(`{"recipient":"33","text":"Dear again"}`), send(`{"recipient":"nobody","text":"Lost"}`))
	w.tg.Say(chatGuest, "write to them")
	question := w.question(chatGuest, before)
	at.Contains(t, question.Text, "Dear new", "recipient:telegram:33")
	w.tg.Press(chatGuest, question, "session")
	w.tg.Await("33", "Dear again")
	w.tg.Press(chatGuest, w.question(chatGuest, question.ID), "once")
	w.tg.Await(chatOwner, "“Lost” was not delivered to telegram:nobody")
}

func TestSendMessageFromOtherDoors(t *testing.T) {
	t.Parallel()
	plain := at.NewWorld(t, at.Setup{})
	plain.Run("", "hello")
	at.Lacks(t, string(plain.Last().Raw), "send_message")

	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Use("send_message", `{"text":"The **build** is green"}`))
	w.Run("", "tell me")
	at.Contains(t, w.Last().System, "send_message")
	w.tg.Await(chatOwner, "The build is green")

	w.talk(chatOwner, "/status", "Idle")
	w.node.Stop()
	at.Contains(t, w.Run("", "tool", "call", "send_message", "--json", `{"recipient":"11","text":"Held back"}`).Stdout, "no node is running")
	w.Model.Play(at.Use("send_message", `{"recipient":"33","text":"x"}`))
	at.Contains(t, w.Run("", "tell them").Stderr, "--allow", "recipient:telegram:33")
	w.node.Start()
	w.tg.Await(chatOwner, "Held back")
	w.talk(chatOwner, "/status", "Idle")

	w.talk(chatOwner, "which build?", "That one.", at.Say("That one."))
	at.Contains(t, w.Last().LastText(), "The **build** is green", "Held back")
	w.talk(chatOwner, "thanks", "Welcome.", at.Say("Welcome."))
	at.Lacks(t, w.Last().LastText(), "green")
}

func TestChatMessageThatJoinedATurnOutlastsACrash(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{Files: map[string]string{at.NodeWorkspace + "/a": "a"}})
	first, asked, goOn := heldReply(t, at.Use("read_file", `{"path":"a"}`))
	second, joined, release := heldReply(t, at.Say("Never seen."))
	w.Model.Play(first, second, at.Say("Both done."))
	w.tg.Say(chatOwner, "plums")
	<-asked
	w.tg.Say(chatOwner, "and pears")
	w.talk(chatOwner, "/status", "Working")
	goOn()
	<-joined
	w.node.Kill()
	release()
	w.node.Start()
	w.hear(chatOwner, 0, "Both done.")
	w.talk(chatOwner, "thanks", "Welcome.", at.Say("Welcome."))
	if all := fmt.Sprint(w.Last().Messages); strings.Count(all, "and pears") != 1 || w.count(chatOwner, "Both done.") != 1 || len(w.Model.Requests()) != 4 {
		t.Errorf("%s gave %+v", all, w.tg.Bubbles(chatOwner))
	}
}

// An edit can be made twice, so an answer that has a preview is never repeated.
func TestChatAnswerTakesItsPreviewsPlaceAfterACrash(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "/settings streaming edit", "Streaming: edit")
	w.Model.Play(at.Reply{Text: []string{"Half"}, Stall: true})
	w.tg.Say(chatOwner, "go")
	preview := w.tg.Await(chatOwner, "Half …")
	w.tg.Fail("editMessageText", at.TelegramFault{Status: 429, Description: "Too Many Requests", RetryAfter: 3600})
	w.tg.Say(chatOwner, "/stop")
	w.node.AwaitLog("retry_in=1h")
	w.node.Kill()
	w.node.Start()
	if final := w.hear(chatOwner, 0, "Half"); final.ID != preview.ID {
		t.Errorf("the preview was left behind: %+v", w.tg.Bubbles(chatOwner))
	}
}
