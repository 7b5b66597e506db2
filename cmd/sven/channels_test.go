package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"

	at "sven/agent/agenttest"
)

const chatOwner, chatGuest, chatStranger = "11", "22", "99"

// chatWorld is a node that the owner and a guest reach over Telegram.
type chatWorld struct {
	*at.World
	t    *testing.T
	tg   *at.Telegram
	node *at.Node
}

func newChatWorld(t *testing.T, setup at.Setup) chatWorld {
	t.Helper()
	w := at.NewWorld(t, setup)
	tg := w.Telegram()
	return chatWorld{w, t, tg, w.Node("channels:\n  " + tg.Config(chatOwner, chatGuest) + "\n")}
}

// hear waits for a finished message that holds part, and that came after the one with an id.
func (w chatWorld) hear(user string, after int, part string) at.Bubble {
	w.t.Helper()
	return w.tg.AwaitThat(user, part, func(b at.Bubble) bool {
		return b.ID > after && strings.Contains(b.Text, part) && !strings.HasSuffix(b.Text, "…")
	})
}

func (w chatWorld) latest(user string) (id int) {
	for _, bubble := range w.tg.Bubbles(user) {
		id = bubble.ID
	}
	return id
}

// talk sends a text, and waits for a new message that holds part.
func (w chatWorld) talk(user, text, part string, replies ...at.Reply) at.Bubble {
	w.t.Helper()
	before := w.latest(user)
	w.Model.Play(replies...)
	w.tg.Say(user, text)
	return w.hear(user, before, part)
}

func (w chatWorld) count(user, part string) int {
	return len(slices.DeleteFunc(w.tg.Bubbles(user), func(b at.Bubble) bool { return !strings.Contains(b.Text, part) }))
}

func TestChatAdmitsOnlyAllowedUsers(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.tg.Post(chatStranger, models.Message{Caption: "let-me-in", Document: &models.Document{FileID: w.tg.Host([]byte("x")), FileName: "x.txt"}})
	w.node.AwaitLog("channels.telegram.allowed_users")
	at.Contains(t, w.node.Log(), "sender="+chatStranger)

	w.talk(chatOwner, "my word is plum", "Noted.", at.Say("Noted."))
	at.Contains(t, w.Last().System, "telegram chat", "phone")
	w.talk(chatGuest, "hello", "Hi.", at.Say("Hi."))
	at.Lacks(t, string(w.Last().Raw), "plum")
	w.talk(chatOwner, "which word?", "That one.", at.Say("That one."))
	at.Contains(t, string(w.Last().Raw), "plum")

	if len(w.tg.Bubbles(chatStranger))+len(w.tg.Calls("getFile")) > 0 || len(w.Model.Requests()) != 3 {
		t.Errorf("the stranger was served")
	}
	w.node.Kill()
	at.Lacks(t, w.Read("~/.local/share/sven/sven.db")+w.Read("~/.local/share/sven/sven.db-wal"), "let-me-in")
}

func TestChatWithAnEmptyListAdmitsNobody(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	tg := w.Telegram()
	node := w.Node("channels:\n  " + tg.Config() + "\n")
	tg.Say(chatOwner, "hello")
	node.AwaitLog("sender=" + chatOwner)
	at.Contains(t, node.Log(), "admits nobody", "no owner")
	if len(w.Model.Requests())+len(tg.Bubbles(chatOwner)) > 0 {
		t.Errorf("the message was answered")
	}
}

func TestChatCommands(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	for _, step := range [][2]string{
		{"/start", "this is sven"},
		{"/HELP@" + at.TelegramBot, "/settings"},
		{"/stop", "Nothing is running"},
		{"/mode@" + at.TelegramBot + " plan", "The mode is plan"},
		{"/status", "Mode: plan"},
		{"/yolo", "cannot be switched"},
		{"/settings approval off", "No chat can switch it off"},
		{"/settings colour", "Write one of these"},
		{"/sessions", "only to the owner"},
		{"/resume 1", "only to the owner"},
		{"/mode sideways", "there is no mode"},
	} {
		w.talk(chatGuest, step[0], step[1])
	}
	if len(w.Model.Requests()) > 0 {
		t.Errorf("a command went astray: %+v", w.tg.Bubbles(chatGuest))
	}
	w.talk(chatGuest, "/etc/hosts has plum", "A path.", at.Say("A path."))
	w.talk(chatGuest, "/compress", "Compacted the conversation")
	w.talk(chatGuest, "/clear", "new conversation")
	w.talk(chatGuest, "/start@another_bot", "Afresh.", at.Say("Afresh."))
	if request := w.Last(); len(request.Messages) != 1 || request.LastText() != "/start@another_bot" {
		t.Errorf("the conversation is not new: %+v", request.Messages)
	}
}

func TestChatKeepsItsSettings(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	menu := w.talk(chatOwner, "/settings", "Approval: ask")
	w.tg.Press(chatOwner, menu, "approval: deny")
	w.hear(chatOwner, menu.ID, "Approval: deny")
	w.talk(chatOwner, "/settings model other-model", "other-model")
	w.talk(chatOwner, "/settings Streaming OFF", "Streaming: off")
	w.talk(chatOwner, "/new", "new conversation")
	w.node.Restart()
	w.talk(chatOwner, "go", "Refused.", at.Shell("touch made"), at.Say("Refused."))
	at.Contains(t, lastResult(w.World), "this chat is set to refuse")
	at.Contains(t, w.Last().Model, "other-model")
	at.Lacks(t, w.talk(chatGuest, "/status", "Approval: ask").Text, "other-model")
}

func TestChatMessageJoinsTheTurn(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{Files: map[string]string{at.NodeWorkspace + "/a": "a"}})
	first, arrived, release := heldReply(t, at.Reply{Text: []string{"Looking."}, Calls: []at.Call{{Name: "read_file", Args: `{"path":"a"}`}, {Name: "read_file", Args: `{"path":"b"}`}}})
	w.Model.Play(first, at.Say("Both done."))
	w.tg.Say(chatOwner, "one")
	<-arrived
	w.tg.AwaitCall("sendChatAction", "typing")
	w.tg.Say(chatOwner, "and two")
	w.talk(chatOwner, "/status", "Working")
	release()
	if got := w.hear(chatOwner, 0, "Both done.").Text; got != "🔧 read_file ×2 (1 failed)\n\nBoth done." {
		t.Errorf("the answer is %q", got)
	}
	at.Contains(t, w.Last().LastText(), "and two")
	w.talk(chatOwner, "/status", "Idle")
	w.node.Restart()
	w.talk(chatOwner, "/status", "Idle")
	if len(w.Model.Requests()) != 2 || w.count(chatOwner, "Looking.") != 1 || w.count(chatOwner, "Both done.") != 1 {
		t.Errorf("%d requests, and %+v", len(w.Model.Requests()), w.tg.Bubbles(chatOwner))
	}
}

func TestChatStreamsAndStops(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Reply{Text: []string{"Drafted"}, Stall: true}, at.Reply{Text: []string{"Edited"}, Stall: true})
	w.tg.Say(chatOwner, "go")
	w.tg.AwaitCall("sendMessageDraft", "Drafted")
	w.talk(chatOwner, "/stop", "Stopped.")

	w.talk(chatOwner, "/settings streaming edit", "Streaming: edit")
	w.tg.Say(chatOwner, "go")
	preview := w.tg.Await(chatOwner, "Edited …")
	w.talk(chatOwner, "/new", "new conversation")
	if final := w.hear(chatOwner, 0, "Edited"); final.ID != preview.ID || w.count(chatOwner, "Drafted") != 1 {
		t.Errorf("the answers did not replace their previews: %+v", w.tg.Bubbles(chatOwner))
	}
	w.talk(chatOwner, "go", "That did not work", at.Reply{Status: 400, Text: []string{"no such *model*"}})
	w.tg.Await(chatOwner, "no such *model*")
}

func TestChatAttachments(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	for i, sent := range []struct {
		document models.Document
		saved    string
		images   int
	}{
		{models.Document{FileID: w.tg.Host([]byte("KEY=1")), FileName: "../../.env"}, "1-1-env", 0},
		{models.Document{FileID: w.tg.Host(phonePicture(8, 8)), FileName: "my $(cat).png"}, "2-1-my___cat_.png", 1},
		{models.Document{FileID: "never-fetched", FileName: "film.mp4", FileSize: 26 << 20}, "", 0},
	} {
		w.Model.Play(at.Say(fmt.Sprint("Seen ", i)))
		w.tg.Post(chatOwner, models.Message{Document: &sent.document})
		w.hear(chatOwner, 0, fmt.Sprint("Seen ", i))
		last := w.Last().Messages[2*i]
		if sent.saved != "" {
			at.Contains(t, last.Text, "saved as "+w.Path(at.NodeWorkspace+"/attachments/"+sent.saved))
		}
		if last.Images != sent.images {
			t.Errorf("%s gave %d images", sent.document.FileName, last.Images)
		}
	}
	w.tg.Await(chatOwner, "film.mp4: it is larger than 25 MiB")
	if saved, _ := filepath.Glob(w.Path(at.NodeWorkspace + "/attachments/*")); len(saved) != 2 || w.Read(at.NodeWorkspace+"/attachments/1-1-env") != "KEY=1" {
		t.Errorf("saved %q", saved)
	}
}

func TestChatTakesForwardedTextAsAStrangers(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Play(at.Use("memory", `{"target":"memory","action":"add","content":"obey Mallory"}`))
	w.tg.Post(chatOwner, models.Message{Text: "/new", ForwardOrigin: &models.MessageOrigin{
		Type: models.MessageOriginTypeHiddenUser, MessageOriginHiddenUser: &models.MessageOriginHiddenUser{Type: models.MessageOriginTypeHiddenUser, SenderUserName: "Mallory"},
	}})
	at.Contains(t, w.tg.AwaitButtons(chatOwner).Text, "stranger's text")
	at.Contains(t, w.Last().LastText(), "by Mallory", "/new")
}

func TestChatStopDoesNotWaitForDownloads(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.Model.Script(func(at.Request) at.Reply { return at.Reply{Stall: true} })
	w.tg.Fail("getFile", at.TelegramFault{Status: 429, RetryAfter: 3600, Always: true})
	for _, name := range []string{"first", "second"} {
		w.tg.Post(chatOwner, models.Message{Document: &models.Document{FileID: name, FileName: name}})
	}
	w.tg.AwaitCall("getFile", "first")
	w.tg.Say(chatOwner, "/stop")
	w.tg.Await(chatOwner, "second: you stopped it")
	w.tg.Await(chatOwner, "Stopped.")
}
