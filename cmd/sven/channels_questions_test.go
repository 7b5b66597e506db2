package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// question waits for a new message with buttons.
func (w chatWorld) question(user string, after int) at.Bubble {
	w.t.Helper()
	return w.tg.AwaitThat(user, "a question", func(b at.Bubble) bool { return b.ID > after && len(b.Buttons) > 0 })
}

// settled waits until a question shows its outcome, and has no buttons.
func (w chatWorld) settled(question at.Bubble, outcome string) {
	w.t.Helper()
	w.tg.AwaitThat(question.Chat, outcome, func(b at.Bubble) bool {
		return b.ID == question.ID && len(b.Buttons) == 0 && strings.Contains(b.Text, "→ "+outcome)
	})
}

// telegram/approval
func TestChatApproval(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Use("write_file", `{"path":".env.example2","content":"<b>A</b>=*1*\u202e\n"}`), at.Shell("touch second"), at.Say("Done."))
	w.tg.Say(chatOwner, "write it")
	first := w.question(chatOwner, 0)
	at.Contains(t, first.Text, "+<b>A</b>=*1*<U+202E>", w.Path(at.NodeWorkspace+"/.env.example2"))

	w.tg.Press(chatStranger, first, "once")
	elsewhere := first
	elsewhere.Chat = chatGuest
	w.tg.Press(chatGuest, elsewhere, "once")
	w.talk(chatOwner, "/status", "Waiting for your answer")
	at.Contains(t, first.Text, "Answer within 60 s")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/.env.example2": at.Absent})

	w.tg.Press(chatOwner, first, "once")
	w.settled(first, "Allow once")
	second := w.question(chatOwner, first.ID)
	w.tg.Press(chatOwner, first, "once")
	w.talk(chatOwner, "Yes", "To be sure which question you mean")
	w.tg.Press(chatOwner, second, "deny")
	w.hear(chatOwner, second.ID, "Done.")
	at.Contains(t, lastResult(w.World), "the user denied this")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/.env.example2": "<b>A</b>=*1*\u202e\n", at.NodeWorkspace + "/second": at.Absent})
}

func TestChatSaysThatAMessageWaitsBehindAQuestion(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "go", "Approval needed", at.Shell("touch made"), at.Say("Left it."))
	w.talk(chatOwner, "what is it for?", "once the question above is settled")
	w.talk(chatOwner, "no", "Left it.")
	at.Contains(t, w.Last().LastText(), "what is it for?")
}

func TestChatSilenceIsANo(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{Env: []string{"AKVAN_APPROVAL_TIMEOUT=1"}})
	w.talk(chatOwner, "go", "Left it.", at.Shell("touch made"), at.Say("Left it."))
	w.settled(w.tg.Await(chatOwner, "touch made"), "No answer came in 1 s")
	at.Contains(t, lastResult(w.World), "did not answer within 1 s")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/made": at.Absent})
}

func TestChatAnswerFromBeforeARestartSettlesNothing(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Shell("touch first"), at.Shell("touch second"), at.Say("Done."))
	w.tg.Say(chatOwner, "go")
	stale := w.question(chatOwner, 0)
	w.node.Kill()
	w.tg.Press(chatOwner, stale, "once")
	w.node.Start()
	fresh := w.question(chatOwner, stale.ID)
	_, code, _ := strings.Cut(w.talk(chatOwner, "yes", "To be sure").Text, "yes ")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/first": at.Absent, at.NodeWorkspace + "/second": at.Absent})
	w.talk(chatOwner, strings.ToUpper("yes "+code), "Done.")
	w.settled(fresh, "Allow once")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/first": at.Absent, at.NodeWorkspace + "/second": ""})
	w.talk(chatOwner, "yes "+code, "That question is closed")
}

func TestChatShowsAllOfALongCommand(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Shell("touch "+strings.Repeat("made ", 2000)+"last"), at.Shell("touch "+strings.Repeat("made ", 7000)), at.Say("Done."))
	w.tg.Say(chatOwner, "go")
	w.question(chatOwner, 0)
	var shown string
	for _, bubble := range w.tg.Bubbles(chatOwner) {
		shown += bubble.Text + " "
	}
	if strings.Count(shown, "made") < 2000 || !strings.Contains(shown, "last") {
		t.Errorf("the question left some out: %s", shown)
	}
	w.talk(chatOwner, "y", "Done.")
	at.Contains(t, lastResult(w.World), "too long to be read in a chat")
	w.WantFiles(map[string]string{at.NodeWorkspace + "/last": ""})
}

func TestChatForms(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	ask := at.Use("ask_question", `{"questions":[{"prompt":"Colour?","options":["Red","Blue, as deep as the sea at night"]},
		{"prompt":"Days?","options":["Mon","Tue","Wed"],"allow_multiple":true},{"prompt":"Name?","options":["A","B"]}]}`)
	w.Model.Play(ask, at.Say("Thanks."), ask, at.Say("As you like."))
	w.tg.Say(chatOwner, "go")
	colour := w.question(chatOwner, 0)
	at.Contains(t, colour.Text, "1. Red\n2. Blue, as deep as the sea at night")
	w.tg.Press(chatOwner, colour, "2. Blue")
	w.hear(chatOwner, 0, "Days?")
	w.talk(chatOwner, "1, 3", "Name?")
	done := w.talk(chatOwner, "Model x12", "Thanks.")
	at.Contains(t, lastResult(w.World), "Answer: Blue", "Answer: Mon; Wed", "Answer: Model x12")

	w.tg.Say(chatOwner, "again")
	w.tg.Press(chatOwner, w.question(chatOwner, done.ID), "Cancel")
	w.hear(chatOwner, 0, "As you like.")
	at.Contains(t, lastResult(w.World), "chose not to answer")
}
