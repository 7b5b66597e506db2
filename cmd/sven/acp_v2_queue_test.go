package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func sendKeyed(s at.Session, key, text string) at.Pending {
	return s.Start("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}],"idempotencyKey":%q}`, s.ID, text, key)
}

// stallTurn begins a turn that goes on until it is cancelled.
func stallTurn(w *at.World, s at.Session) at.Pending {
	w.Model.Play(at.Reply{Text: list{"so far"}, Stall: true})
	turn := s.Begin("go")
	turn.Until("so far")
	turn.Accepted()
	return turn
}

func TestV2ARetryInsertsNothing(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	leaveQuestionsOpen(s)
	w.Model.Play(at.Shell("touch m"))
	key := strings.Repeat("é", 255)
	first := acpMessageID(sendKeyed(s, key, "first").Wait())
	question := s.AwaitText("session/request_permission")
	equal(t, acpMessageID(sendKeyed(s, key, "running retry").Wait()), first)

	held, again := sendKeyed(s, "k", "second"), sendKeyed(s, "k", "held retry")
	s.Must("session/list", `{}`) // is answered only after the prompts have been taken
	s.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, at.Chosen("once"))
	second := acpMessageID(held.Wait())
	equal(t, acpMessageID(again.Wait()), second)
	s.AwaitText(`"idle"`)
	equal(t, acpMessageID(sendKeyed(s, "k", "late retry").Wait()), second)
	command := acpMessageID(sendKeyed(s, "K", "/yolo").Wait())
	s.Kill()

	s, replay := w.EditorV2("").Load(s.ID)
	for key, id := range map[string]string{key: first, "k": second, "K": command} {
		retry := sendKeyed(s, key, "retry after a restart").Wait()
		equal(t, acpMessageID(retry)+acpStory(retry), id+"answer")
	}
	equal(t, fmt.Sprint(len(replay.Updates("user_message")), len(w.Model.Requests())), "2 2")
	at.Lacks(t, fmt.Sprint(w.Last().Messages), "retry")
	at.Lacks(t, acpMessageID(sendKeyed(s.NewSession(), "k", "elsewhere").Wait()), second)
}

func TestV2ARetryAfterACancelGetsInOnce(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	const rounds = 30
	for round := range rounds {
		key := fmt.Sprint("key", round)
		first := sendKeyed(s, key, key)
		s.Cancel()
		id := acpMessageID(sendKeyed(s, key, key).Wait())
		if answer := first.Wait(); id == "" || answer.Code() != -32800 && acpMessageID(answer) != id {
			t.Fatalf("the retry got %q after %s", id, answer.Line)
		}
	}
	_, replay := w.EditorV2("").Load(s.ID)
	equal(t, len(replay.Updates("user_message")), rounds)
}

func TestV2HeldPromptsKeepTheirOrder(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	leaveQuestionsOpen(s)
	w.Model.Play(at.Shell("touch m"), at.Say("Both."), at.Say("Last."))
	first := s.Begin("first")
	question := first.Until("session/request_permission")
	takenBack := s.Begin("/clear")
	s.Send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%s}}`, takenBack.ID)
	joins, command, last := s.Begin("joins"), s.Begin("/help me"), s.Begin("last")
	s.Must("session/list", `{}`)
	equal(t, joins.SoFar().Line+command.SoFar().Line, "")
	s.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, at.Chosen("once"))
	at.Contains(t, acpTurn(last.Wait()), "completed|user_message joins|agent_message_chunk Both.|idle end_turn|"+
		"user_message /help me|running|agent_message_chunk /help takes no argument, so nothing was done.|idle end_turn|"+
		"user_message last|running|agent_message_chunk Last.|idle end_turn")
	at.Contains(t, joins.Wait().Wire(), fmt.Sprintf(`"user_message","messageId":%q`, acpMessageID(joins.Accepted())))
}

func TestV2Cancel(t *testing.T) {
	t.Parallel()
	ask := at.Use("ask_question", `{"questions":[{"prompt":"Which?","options":["a","b"]}]}`)
	for name, test := range map[string]struct {
		reply       at.Reply
		until, want string
	}{
		"streaming": {at.Reply{Text: list{"so far"}, Stall: true}, "so far", ""},
		"command":   {at.Shell("echo begun; sleep 600"), "terminal_output_chunk", "cancelled|"},
		"question":  {at.Shell("touch m"), "session/request_permission", "$/cancel_request|cancelled|"},
		"form":      {ask, "elicitation/create", "$/cancel_request|cancelled|"},
	} {
		for _, how := range (list{"cancel", "close"}) {
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				w := at.NewWorld(t, at.Setup{})
				s := w.EditorV2(`{"elicitation":{"form":{}}}`).NewSession()
				leaveQuestionsOpen(s)
				s.Handle("elicitation/create", func(at.Frame) string { return "" })
				w.Model.Play(test.reply)
				turn := s.Begin("go")
				turn.Until(test.until)
				turn.Accepted()
				held := s.Begin("held")
				var end at.Exchange
				if how == "close" {
					end = s.Must("session/close", `{"sessionId":%q}`, s.ID)
					s.Load(s.ID)
				} else {
					s.Cancel()
					end = s.Begin("next").Wait() // without waiting for idle
					equal(t, end.Stop(), "end_turn")
				}
				equal(t, held.Wait().Code(), -32800)
				at.Contains(t, acpStory(turn.Wait()), "-32800|")
				if story := strings.Replace(acpStory(turn.Wait()), "-32800|", "", 1); !strings.HasSuffix(story, test.want+"idle cancelled") {
					t.Errorf("the turn went %s", story)
				}
				if how == "close" {
					at.Contains(t, acpStory(end), "idle cancelled|answer")
				}
				s.Prompt("again")
				at.Lacks(t, fmt.Sprint(w.Last().Messages), "held")
				w.WantFiles(files{"m": at.Absent})
			})
		}
	}
}

func TestV2CancelRequestTakesBackOnlyAHeldPrompt(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	turn := stallTurn(w, s)
	held := sendKeyed(s, "k", "held")
	for _, id := range (list{turn.ID, held.ID}) {
		s.Send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%s}}`, id)
	}
	equal(t, held.Wait().Code(), -32800)
	equal(t, acpStory(s.Must("session/resume", `{"sessionId":%q,"cwd":%q}`, s.ID, w.Dir)), "running|answer")
	s.Cancel()
	equal(t, sendKeyed(s, "k", "held").Wait().Code(), 0)
}

func TestV2TheEndOfInputEndsTheTurn(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	turn := stallTurn(w, s)
	equal(t, s.Close().Code, 0)
	equal(t, turn.SoFar().Stop(), "cancelled")
}

func TestV2AFailureBeforeTheMessageIsIn(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	w.Configure("tools: [")
	broken := s.NewSession()
	equal(t, sendKeyed(broken, "k", "hi").Wait().Code(), -32603)
	at.Contains(t, s.AwaitText(`"notice"`).Line, "config.yaml")
	w.Configure("")
	equal(t, sendKeyed(broken, "k", "hi").Wait().Code(), 0)
	s.AwaitText(`"stopReason":"end_turn"`)
	at.Lacks(t, at.Exchange{Before: s.Frames()}.Wire(), `"stopReason":"error"`)

	stallTurn(w, s)
	elsewhere, _ := w.EditorV2("").Load(s.ID)
	at.Contains(t, string(elsewhere.Prompt("hi").Error), "busy")
}

func TestV2AQuestionBeforeTheMessageIsIn(t *testing.T) {
	_, s := startV2(t, at.Setup{Files: files{"sven.yaml": "hooks: {turn_end: ['true']}"}})
	leaveQuestionsOpen(s)
	turn := s.Begin("go")
	at.Lacks(t, turn.Until("session/request_permission").Line, "subject", "toolCall")
	s.Cancel()
	equal(t, acpStory(turn.Wait()), "requires_action|session/request_permission|$/cancel_request|-32800")
	s.AwaitText(`"stopReason":"cancelled"`)
	s.Answer("once")
	equal(t, acpTurn(s.Prompt("go", at.Say("Hi."))), "requires_action|session/request_permission|running|user_message go|agent_message_chunk Hi.|idle end_turn")
}

func TestV2Commands(t *testing.T) {
	_, s := startV2(t, at.Setup{})
	at.Contains(t, s.Prompt("/mode turbo").Line, `"stopReason":"error","error":{"code":-32602`)
	s.Prompt("one", at.Use("todo", `{"action":"set","todos":[{"id":"1","content":"Read","status":"pending"}]}`))
	s.Prompt("two")
	at.Contains(t, s.Prompt("/compact").Wire(), `"compaction_update"`, `"status":"completed"`)
	at.Contains(t, s.Prompt("/undo").Text(), "Undid")
	at.Contains(t, s.Prompt("/clear").Wire(), "plan_removed")
	_, replay := s.Load(s.ID)
	at.Contains(t, replay.Wire(), "plan_removed")
	at.Lacks(t, acpStory(replay), "two", "/undo")
}
