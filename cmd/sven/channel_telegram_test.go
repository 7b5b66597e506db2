package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"

	"sven/agent/agenttest"
)

const telegramUser = "4242"

// phoneWrite is a call that needs approval, and phoneWritten is the file that it makes.
func phoneWrite(content string) agenttest.Reply {
	return agenttest.Use("write_file", fmt.Sprintf(`{"path":".env","content":%q}`, content))
}

const phoneWritten = agenttest.NodeWorkspace + "/.env"

// phoneNode starts a node with one channel, and fails the test if its log ever holds a secret.
func phoneNode(t *testing.T, w *agenttest.World, channel string) *agenttest.Node {
	node := w.Node("channels:\n  " + channel + "\n")
	t.Cleanup(func() {
		node.Stop()
		agenttest.Lacks(t, node.Log(), agenttest.TelegramToken, agenttest.WhatsAppToken, agenttest.WhatsAppSecret)
		if t.Failed() {
			t.Log(node.Log())
		}
	})
	return node
}

func startTelegram(t *testing.T) (*agenttest.World, *agenttest.Telegram, *agenttest.Node) {
	t.Parallel()
	w := agenttest.NewWorld(t, agenttest.Setup{})
	tg := w.Telegram()
	// A pace that no test reaches keeps previews out of the counts.
	return w, tg, phoneNode(t, w, strings.Replace(tg.Config(telegramUser), "{", "{stream_edit_interval: 3600, ", 1))
}

func TestTelegramLength(t *testing.T) {
	w, tg, _ := startTelegram(t)
	hats, code := strings.Repeat("\U0001F3A9", 3000), strings.Repeat("if a < b && c { d }\n", 300)
	w.Model.Play(agenttest.Say(hats + "\n\n```go\n" + code + "```\n\nThe end."))
	tg.Say(telegramUser, "hello")
	tg.Await(telegramUser, "The end.")
	var shown string
	for _, bubble := range tg.Bubbles(telegramUser) {
		if shown += bubble.Text; strings.Contains(bubble.Text, "if a") {
			agenttest.Contains(t, bubble.Markup, `<pre><code class="language-go">if a`, "}</code></pre>")
		}
	}
	if strings.ReplaceAll(shown, "\n", "") != strings.ReplaceAll(hats+code+"The end.", "\n", "") {
		t.Errorf("the parts add up to %q", shown)
	}
}

func TestTelegramFormatting(t *testing.T) {
	w, tg, _ := startTelegram(t)
	const reply, shown = "**From** <a@example.test> & snake_case_name", "From <a@example.test> & snake_case_name"
	w.Model.Play(agenttest.Say(reply), agenttest.Say(reply+" again"), agenttest.Say("last"))
	tg.Say(telegramUser, "one")
	if got := tg.Await(telegramUser, shown).Markup; got != "<b>From</b> &lt;a@example.test&gt; &amp; snake_case_name" {
		t.Errorf("sent %q", got)
	}
	tg.Fail("sendMessage", agenttest.TelegramFault{Status: 400, Description: `Bad Request: can't parse entities: Unsupported start tag "b" at byte offset 0`})
	tg.Say(telegramUser, "two")
	plain := tg.Await(telegramUser, shown+" again")
	tg.Fail("sendMessage", agenttest.TelegramFault{Status: 429, Description: "Too Many Requests: retry after 1", RetryAfter: 1})
	tg.Say(telegramUser, "three")
	tg.Await(telegramUser, "last")
	if all := tg.Bubbles(telegramUser); plain.Markup != "" || len(all) != 3 {
		t.Errorf("want one plain copy among three messages, got %+v", all)
	}
}

func TestTelegramDuplicates(t *testing.T) {
	w, tg, node := startTelegram(t)
	w.Model.Play(agenttest.Say("re: seven"), agenttest.Say("re: eight"))
	tg.Say(telegramUser, "seven")
	tg.Await(telegramUser, "seven")
	// Telegram cannot drop a repeat, so a kill must not fall between a send and its record. The next send proves that record.
	tg.Say(telegramUser, "/help")
	tg.Await(telegramUser, "/status")
	node.Kill()
	tg.Reoffer()
	tg.Say(telegramUser, "eight")
	node.Start()
	tg.Await(telegramUser, "eight")
	tg.AwaitConfirmed()
	replies := fmt.Sprint(tg.Calls("sendMessage"))
	if turns := len(w.Model.Requests()); turns != 2 || strings.Count(replies, "re: seven") != 1 || strings.Count(replies, "re: eight") != 1 {
		t.Errorf("%d turns gave %s", turns, replies)
	}
}

func TestTelegramButtons(t *testing.T) {
	w, tg, _ := startTelegram(t)
	w.Model.Play(phoneWrite("A=<b>"), agenttest.Say("written"))
	tg.AwaitCall("setMyCommands", `"new"`)
	tg.Say(telegramUser, "write it")
	question := tg.AwaitButtons(telegramUser)
	agenttest.Contains(t, question.Text, "A=<b>")
	tg.Press(telegramUser, question, "once")
	tg.Await(telegramUser, "written")
	tg.AwaitCall("answerCallbackQuery", "press-"+telegramUser)
	tg.AwaitThat(telegramUser, "the question without buttons", func(b agenttest.Bubble) bool { return b.ID == question.ID && b.Buttons == nil })
	w.WantFiles(map[string]string{phoneWritten: "A=<b>"})
}

func TestTelegramPreviews(t *testing.T) {
	t.Parallel()
	w := agenttest.NewWorld(t, agenttest.Setup{})
	tg := w.Telegram()
	phoneNode(t, w, strings.Replace(tg.Config(telegramUser), "{", "{stream_edit_interval: 0.01, ", 1))
	w.Model.Play(agenttest.Reply{Text: []string{"**first** `half"}, Stall: true}, agenttest.Reply{Text: []string{"second"}, Stall: true})
	tg.Say(telegramUser, "one")
	tg.AwaitCall("sendChatAction", "typing")
	tg.AwaitCall("sendMessageDraft", "<b>first</b> `half")
	tg.Fail("sendMessageDraft", agenttest.TelegramFault{Status: 400, Description: "Bad Request: TEXTDRAFT_PEER_INVALID", Always: true})
	tg.Say(telegramUser, "/stop")
	tg.Await(telegramUser, "Stopped")
	tg.Say(telegramUser, "two")
	preview := tg.Await(telegramUser, "second")
	tg.Say(telegramUser, "/stop")
	tg.AwaitThat(telegramUser, "an edit", func(b agenttest.Bubble) bool { return b.ID == preview.ID && b.Edits > 0 })
}

func TestTelegramMessages(t *testing.T) {
	w, tg, _ := startTelegram(t)
	tg.Post(telegramUser, models.Message{Text: "in a group", Chat: models.Chat{ID: -5, Type: models.ChatTypeGroup}})
	forwarded := &models.MessageOrigin{Type: models.MessageOriginTypeHiddenUser, MessageOriginHiddenUser: &models.MessageOriginHiddenUser{SenderUserName: "Somebody"}}
	for i, c := range []struct {
		message models.Message
		want    []string
		images  int
	}{
		{models.Message{Caption: "what is it", Photo: []models.PhotoSize{{FileID: "small"}, {FileID: tg.Host(phonePicture(8, 8))}}}, []string{"what is it", "photo.jpg"}, 1},
		{models.Message{Document: &models.Document{FileID: tg.Host([]byte("notes")), FileName: "../a b.txt"}}, []string{"a_b.txt", "5 bytes"}, 0},
		{models.Message{Voice: &models.Voice{FileID: tg.Host([]byte("OggS"))}}, []string{"voice.ogg"}, 0},
		{models.Message{Text: "why", ReplyToMessage: &models.Message{Text: "earlier words", From: &models.User{ID: 4242}}}, []string{"why", "their own", "earlier words"}, 0},
		{models.Message{Text: "/new", ForwardOrigin: forwarded}, []string{"Somebody", "not a request", "/new"}, 0},
		{models.Message{Text: "see this", Entities: []models.MessageEntity{{Type: "text_link", URL: "https://e.test/x"}}}, []string{"https://e.test/x"}, 0},
	} {
		w.Model.Play(agenttest.Say(fmt.Sprint("answer ", i)))
		tg.Post(telegramUser, c.message)
		tg.Await(telegramUser, fmt.Sprint("answer ", i))
		request := w.Model.Requests()[i]
		agenttest.Contains(t, request.LastText(), c.want...)
		agenttest.Lacks(t, string(request.Raw), "in a group")
		if got := request.Messages[len(request.Messages)-1].Images; got != c.images {
			t.Errorf("message %d gave the model %d images", i, got)
		}
	}
}

func TestTelegramFilesOut(t *testing.T) {
	w, tg, _ := startTelegram(t)
	for _, c := range []struct {
		name, kind string
		data       []byte
	}{{"chart.png", "photo", phonePicture(8, 8)}, {"strip.png", "document", phonePicture(400, 2)}, {`é "x".csv`, "document", []byte("a,b")}} {
		w.Write(agenttest.NodeWorkspace+"/"+c.name, string(c.data))
		w.Model.Play(agenttest.Use("send_message", fmt.Sprintf(`{"file":%q}`, c.name)), agenttest.Say("sent a "+c.name[:2]))
		tg.Say(telegramUser, "send it")
		if got := tg.Await(telegramUser, c.name); got.Kind != c.kind || !bytes.Equal(got.Data, c.data) {
			t.Errorf("%s came as %+v", c.name, got)
		}
		tg.Await(telegramUser, "sent a "+c.name[:2])
	}
}

func TestTelegramTrouble(t *testing.T) {
	for want, fault := range map[string]agenttest.TelegramFault{
		"another program is polling":   {Status: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request"},
		"the bot has a webhook":        {Status: http.StatusConflict, Description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"},
		"does not know this bot_token": {Status: http.StatusUnauthorized, Description: "Unauthorized"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := agenttest.NewWorld(t, agenttest.Setup{})
			tg := w.Telegram()
			tg.Fail("getUpdates", fault)
			phoneNode(t, w, tg.Config(telegramUser)).AwaitLog(want)
			if strings.Contains(want, "polling") {
				tg.Say(telegramUser, "still there?")
				tg.Await(telegramUser, "ok")
			}
		})
	}
}

func TestAChannelThatIsDownIsReported(t *testing.T) {
	t.Parallel()
	w := agenttest.NewWorld(t, agenttest.Setup{})
	tg := w.Telegram()
	tg.Fail("getUpdates", agenttest.TelegramFault{Status: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request", Always: true})
	node := phoneNode(t, w, tg.Config(telegramUser))
	node.AwaitLog("the channel is down")
	agenttest.Contains(t, w.Run("", "node", "status").Stderr, "telegram is down", "another program is polling with this bot_token; stop it")
	agenttest.Contains(t, w.Run("", "doctor", "node").Stdout, "telegram is down")
	tg.Mend("getUpdates")
	node.AwaitLog("the channel is connected")
	agenttest.Lacks(t, w.Run("", "node", "status").Stderr, "is down", "has changed")

	w.Write(nodeYAML, "owner: telegram:1\n")
	agenttest.Contains(t, w.Run("", "node", "status").Stderr, "node.yaml has changed since the node started")
}
