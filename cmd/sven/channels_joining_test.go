package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestChatAndEditorHoldOneConversation(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	editor := w.node.Editor("{}")
	session := editor.NewSession()
	session.Prompt("Mend the parser", at.Say("The parser is mended."))

	w.talk(chatOwner, "/resume 1", "Send /sessions")
	w.talk(chatOwner, "/sessions", "1. ")
	at.Contains(t, w.talk(chatOwner, "/resume 1", "Joined").Text, "Mend the parser", "The parser is mended.")

	w.talk(chatOwner, "And the lexer?", "The lexer too.", at.Say("The lexer too."))
	at.Contains(t, string(w.Last().Raw), "Mend the parser", "on a phone")
	at.Lacks(t, w.Last().System, "on a phone")
	editor.AwaitText("And the lexer?")
	editor.AwaitText("The lexer too.")

	editor.Handle("session/request_permission", func(at.Frame) string { return "" })
	w.Model.Play(at.Shell("touch by-phone"), at.Say("Made it."))
	turn := session.Begin("Make a file")
	turn.Until("request_permission")
	w.tg.Await(chatOwner, "💻 Make a file")
	w.tg.Press(chatOwner, w.question(chatOwner, 0), "once")
	at.Contains(t, turn.Wait().Text(), "Made it.")
	made := w.hear(chatOwner, 0, "Made it.")

	editor.Handle("session/request_permission", func(at.Frame) string {
		w.question(chatOwner, made.ID)
		return at.Chosen("deny")
	})
	session.Prompt("Another", at.Shell("touch by-editor"), at.Say("Left it."))
	w.settled(w.tg.Await(chatOwner, "touch by-editor"), "Answered elsewhere")
	w.WantFiles(map[string]string{"by-phone": "", "by-editor": at.Absent})

	editor.Close()
	w.node.Restart()
	w.talk(chatOwner, "/status", "Joined: ")
	session, _ = w.node.Editor("{}").Load(session.ID)
	session.Prompt("Still there?", at.Say("Still followed."))
	w.hear(chatOwner, 0, "Still followed.")
	w.talk(chatOwner, "/resume", "back in this chat's own")
	session.Prompt("Alone now", at.Say("Not followed."))
	w.talk(chatOwner, "hello", "Hi.", at.Say("Hi."))
	if len(w.Last().Messages) != 1 || w.count(chatOwner, "Not followed.") > 0 {
		t.Errorf("the chat has not left: %+v", w.tg.Bubbles(chatOwner))
	}
}

func TestChatOwnerGetsTheQuestionOfAnEditorThatLeft(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	editor := w.node.Editor("{}")
	editor.Handle("session/request_permission", func(at.Frame) string { return "" })
	w.Model.Play(at.Shell("touch made"))
	editor.NewSession().Begin("Make a file").Until("request_permission")
	editor.Kill()
	question := w.question(chatOwner, 0)
	at.Contains(t, question.Text, "From the conversation “Make a file”", "touch made")

	w.talk(chatOwner, "yes", "Yes to what?", at.Say("Yes to what?"))
	w.WantFiles(map[string]string{"made": at.Absent})
	w.tg.Press(chatOwner, question, "once")
	w.Eventually("the command to run", func() bool { return w.Read("made") == "" })
}

func TestChatLeavesItsOwnConversationAfterJoiningIt(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "hello", "Hi.", at.Say("Hi."))
	w.talk(chatOwner, "/sessions", "you are here")
	w.talk(chatOwner, "/resume 1", "Joined")
	w.talk(chatOwner, "/resume 1", "already")
	w.talk(chatOwner, "/resume", "back in this chat's own")
}

func TestChatMessageInAJoinedConversationOutlastsACrash(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	editor := w.node.Editor("{}")
	editor.NewSession().Prompt("Mend the parser", at.Say("Mended."))
	editor.Close()
	w.talk(chatOwner, "/sessions", "1. ")
	w.talk(chatOwner, "/resume 1", "Joined")
	held, arrived, release := heldReply(t, at.Say("Never seen."))
	w.Model.Play(held, at.Say("The lexer too."))
	w.tg.Say(chatOwner, "And the lexer?")
	<-arrived
	w.node.Kill()
	release()
	w.node.Start()
	w.hear(chatOwner, 0, "The lexer too.")
	if asked := string(w.Last().Raw); strings.Count(asked, "And the lexer?") != 1 || !strings.Contains(asked, "Mend the parser") {
		t.Errorf("the model was asked %+v", w.Last().Messages)
	}
}
