//go:build limits

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/go-telegram/bot/models"

	at "sven/agent/agenttest"
)

// fileChat is one user's chat on any service.
type fileChat struct {
	*at.World
	t     *testing.T
	say   func(text string)
	shown func() string
	// post sends the bot a file, and received gives one that the bot has sent, or "".
	post     func(data []byte)
	received func(name string) string
}

func phoneChat(t *testing.T, w *at.World, user string, say func(user, text string), bubbles func(string) []at.Bubble, post func([]byte)) fileChat {
	return fileChat{w, t, func(text string) { say(user, text) }, func() (all string) {
		for _, bubble := range bubbles(user) {
			all += fmt.Sprintln(bubble.Text, bubble.Kind, bubble.FileName)
		}
		return all
	}, post, func(name string) (data string) {
		for _, bubble := range bubbles(user) {
			if bubble.FileName == name {
				data = string(bubble.Data)
			}
		}
		return data
	}}
}

// takes checks that a file of the limit's size is saved whole, and that the user hears why a larger one is not.
func (c fileChat) takes(limit int, why string) {
	takeTurns(c.t)
	for _, size := range []int{limit + 1, limit} {
		c.Model.Play(at.Say(fmt.Sprint("Took ", size)))
		c.post([]byte(textOfSize(size)))
		awaitShown(c.World, c.shown, fmt.Sprint("Took ", size))
	}
	at.Contains(c.t, c.shown(), "I could not take", why)
	saved, _ := filepath.Glob(c.Path(at.NodeWorkspace + "/attachments/*"))
	if len(saved) != 1 || c.Read("~"+strings.TrimPrefix(saved[0], c.Home)) != textOfSize(limit) {
		c.t.Errorf("want one file, and that whole; saved are %v", saved)
	}
}

// send has the model send a file that starts with head, and returns its content.
func (c fileChat) send(name, head string, size int) string {
	content := head + textOfSize(size-len(head))
	c.Write(at.NodeWorkspace+"/"+name, content)
	c.Model.Play(at.Use("send_message", at.JSON(files{"file": name})), at.Say("Tried "+name))
	c.say("go")
	awaitShown(c.World, c.shown, "Tried "+name)
	return content
}

// sends checks that a file of the limit's size arrives whole, and that the model or the user hears why a larger one does not.
func (c fileChat) sends(ending, head string, limit int, why string) {
	if c.send("over"+ending, head, limit+1); !strings.Contains(lastResult(c.World), why) {
		awaitShown(c.World, c.shown, why)
	}
	content := c.send("fits"+ending, head, limit)
	equal(c.t, c.received("fits"+ending) == content, true)
	equal(c.t, len(c.received("over"+ending)), 0)
}

// answersAtLength leaves it to the stand-in to refuse a part that is too long.
func (c fileChat) answersAtLength() {
	c.Model.Play(at.Say(strings.Repeat("é🎩 **b** `<` \"&\" ", 4000) + "finis"))
	c.say("go")
	awaitShown(c.World, c.shown, "finis")
	equal(c.t, strings.Count(c.shown(), "🎩") >= 4000, true) // a preview or a second format may repeat some
}

func TestLimitTelegram(t *testing.T) {
	w, s, _ := startTelegram(t)
	c := phoneChat(t, w, telegramUser, s.Say, s.Bubbles, func(data []byte) {
		s.Post(telegramUser, models.Message{Document: &models.Document{FileID: s.Host(data), FileName: "a.txt"}})
	})
	c.takes(20<<20, "at most 20 MB")
	c.sends(".txt", "", 25<<20, "25 MiB")
	c.send("small.png", string(phonePicture(8, 8)), 10_000_000)
	c.send("large.png", string(phonePicture(8, 8)), 10_000_001)
	at.Contains(t, c.shown(), "photo small.png", "document large.png")
	c.answersAtLength()
}

func TestLimitSignal(t *testing.T) {
	w, s, n := startSignal(t)
	c := phoneChat(t, w, signalUser, s.Say, s.Bubbles, func(data []byte) {
		s.Post(fmt.Sprintf(`"sourceNumber":%q,"dataMessage":{"attachments":[{"id":%q,"filename":"a.txt","size":%d}]}`, signalUser, s.Host(data), len(data)))
	})
	c.takes(20<<20, "larger than 20 MiB")
	c.sends(".txt", "", 14<<20, "at most 14 MiB")
	c.answersAtLength()
	s.Fail("RATE_LIMIT_FAILURE")
	c.say("again")
	n.AwaitLog("retry_in=1m0s")
}

func TestLimitWhatsApp(t *testing.T) {
	w, s, n := startWhatsApp(t)
	c := phoneChat(t, w, whatsAppUser, func(user, text string) { s.Say(user, text) }, s.Bubbles, func(data []byte) {
		s.Post(whatsAppUser, fmt.Sprintf(`"type":"document","document":{"id":%q,"filename":"a.txt"}`, s.Host(data)))
	})
	c.takes(25<<20, "larger than 25 MiB")
	c.sends(".txt", "", 25<<20, "25 MiB")
	c.sends(".png", string(phonePicture(8, 8)), 5<<20, "image files of at most 5 MiB")
	c.sends(".mp4", "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom", 16<<20, "video files of at most 16 MiB")
	c.sends(".mp3", "ID3", 16<<20, "audio files of at most 16 MiB")
	at.Contains(t, c.shown(), "image fits.png", "video fits.mp4", "audio fits.mp3")
	c.answersAtLength()

	for count, want := range map[int]string{2: "button 3", 3: "list 4", 9: "list 10", 10: " 0"} { // Cancel is one more
		question := fmt.Sprint("Which of ", count, "?")
		w.Model.Play(at.Use("ask_question", fmt.Sprintf(`{"questions":[{"prompt":%q,"options":%s}]}`, question, at.JSON(strings.Split("abcdefghij"[:count], "")))),
			at.Say(fmt.Sprint("Chose of ", count)))
		c.say("ask")
		asked := s.Await(whatsAppUser, question)
		equal(t, fmt.Sprint(asked.Kind, " ", len(asked.Buttons)), want)
		c.say(fmt.Sprint(count, " ", regexp.MustCompile(`\b[a-z]\d\d\b`).FindString(asked.Text)))
		s.Await(whatsAppUser, fmt.Sprint("Chose of ", count))
	}
	s.Fail(131056) // too many to one user
	c.say("/status")
	n.AwaitLog("retry_in=6s")
	s.Await(whatsAppUser, "Idle")
}

func TestLimitWhatsAppWithNoStatus(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	s := w.WhatsApp()
	s.Subscribe(nodeWithWhatsApp(at.NewWorld(t, at.Setup{}), s)) // which takes the statuses
	s.Say(whatsAppUser, "/start")
	nodeWithWhatsApp(w, s)
	nodeSays(t, w, 0, "tool", "call", "send_message", "text=one")
	nodeSays(t, w, 0, "tool", "call", "send_message", "text=two")
	s.Await(whatsAppUser, "two")
	equal(t, len(s.Bubbles(whatsAppUser)), 3)
}

func nodeWithWhatsApp(w *at.World, s *at.WhatsApp) *at.Node {
	return w.Node("channels: {" + s.Config(whatsAppUser) + "}")
}

func TestLimitDiscord(t *testing.T) {
	w, s := nodeWorld(t, at.Setup{}), startDiscordStandIn(t, false)
	w.Node(s.config(""))
	awaitShown(w, s.shown.String, "heartbeat")
	lines := func() list {
		s.shown.mu.Lock()
		defer s.shown.mu.Unlock()
		return slices.Clone(s.shown.texts)
	}
	c := fileChat{w, t, func(text string) { s.say(discordAlice, discordChat, text) }, func() string {
		return strings.Join(slices.DeleteFunc(lines(), func(line string) bool { return strings.HasPrefix(line, "file ") }), "\n")
	}, func(data []byte) {
		cdn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }))
		t.Cleanup(cdn.Close)
		s.say(discordAlice, discordChat, "", &discordgo.MessageAttachment{Filename: "a.txt", URL: cdn.URL})
	}, func(name string) string {
		for _, line := range lines() {
			if data, ok := strings.CutPrefix(line, "file "+name+": "); ok {
				return data
			}
		}
		return ""
	}}
	c.takes(25<<20, "larger than 25 MiB")
	c.sends(".txt", "", 20<<20, "at most 20 MiB")
	c.answersAtLength()
}

func TestLimitDiscordSessions(t *testing.T) {
	t.Parallel()
	for left, want := range map[int64]string{11: "the channel is connected", 10: "used up its sessions"} {
		s := startDiscordStandIn(t, false)
		s.sessionsUsed.Store(1000 - left)
		roomWorld(t).Node(s.config("")).AwaitLog(want)
	}
}

func TestLimitMatrix(t *testing.T) {
	w, server := nodeWorld(t, at.Setup{}), httptest.NewServer(startMatrixStandIn(t))
	t.Cleanup(server.Close)
	registerOnMatrix(t, server.URL, "sven")
	room := registerOnMatrix(t, server.URL, "alice").invite(matrixBot)
	w.Node(matrixConfig(server.URL)).AwaitLog("the channel is connected")
	c := fileChat{w, t, room.say, room.shown, func(data []byte) {
		room.send("m.room.message", matrixObject{"msgtype": "m.file", "body": "a.txt", "url": room.field("POST", "media/v3/upload", data, "content_uri")})
	}, func(name string) string {
		for _, e := range room.fromBot() {
			if uri, ok := e.Content["url"].(string); ok && e.Content["body"] == name {
				return string(room.call("GET", "client/v1/media/download/"+strings.TrimPrefix(uri, "mxc://"), nil))
			}
		}
		return ""
	}}
	c.takes(25<<20, "larger than 25 MiB")
	c.sends(".txt", "", 25<<20, "25 MiB")
	c.answersAtLength()
}

func TestLimitIRCLineFromTheServer(t *testing.T) {
	t.Parallel()
	w := roomWorld(t)
	s := startIRCStandIn(t, w, true)
	s.set("alice", ircUser{"home", "alice"})
	w.Node(ircConfig(s.port, "ca_file: ~/irc.crt, password: "+ircPassword))
	awaitShown(w, s.shown.String, "JOIN #room")
	s.raw(":irc NOTICE sven :" + textOfSize(8<<20))
	w.Eventually("sven to connect again", func() bool { return strings.Count(s.shown.String(), "JOIN #room") == 2 })
	s.say("alice", "sven", textOfSize(60<<10))
	awaitShown(w, s.shown.String, "heard final.")
}

func TestLimitChatQuestions(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "go", "Too long.", at.Shell("touch "+textOfSize(32<<10)), at.Say("Too long."))
	at.Contains(t, lastResult(w.World), "over 32 KiB; do it in smaller steps")

	held, arrived, release := heldReply(t, at.Say("Left it."))
	w.Model.Play(at.Shell("touch made; # "+textOfSize(31<<10)), held)
	w.tg.Say(chatOwner, "go")
	w.tg.Await(chatOwner, " final")
	<-arrived
	release()
	at.Contains(t, lastResult(w.World), "did not answer within 60 s")
	w.WantFiles(files{at.NodeWorkspace + "/made": at.Absent})
}

func TestLimitWhatAChatWasSent(t *testing.T) {
	w, phone, node := ownedNode(t, at.Setup{}, "")
	n := node()
	for i := range 11 {
		w.Model.Play(at.Say(fmt.Sprintf("%s no%02d", textOfSize(16<<10-5+i/10), i)))
		sendHook(t, n, "agent", `{"prompt":"p","deliver_to":"owner"}`)
		phone.Await("7", fmt.Sprintf("no%02d", i))
	}
	phone.Say("7", "/sessions")
	phone.Await("7", "conversation") // so the last letter is on record
	phone.Say("7", "and?")
	awaitModel(w, 12)
	told := w.Last().LastText()
	at.Contains(t, told, "no01", "no10")
	at.Lacks(t, told, "no00")
	equal(t, strings.Count(told, textOfSize(16<<10-5)), 9)
}

func TestLimitConversationsThatAChatLists(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	for range 11 {
		nodeSays(t, w.World, 0, "hello")
	}
	equal(t, strings.Count(w.talk(chatOwner, "/sessions", " ago").Text, " ago"), 10)
}

func TestLimitAgeOfARepeatedMessage(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, at.Setup{})
	w.talk(chatOwner, "old", "One.", at.Say("One."))
	w.talk(chatOwner, "young", "Two.", at.Say("Two."))
	w.node.Stop()
	alter(t, w.World, "UPDATE channel_inbox SET at = at - iif(seq = 1, 31, 29) * 86400000000")
	w.node.Start()
	w.talk(chatOwner, "/status", "Idle")
	w.node.Stop()
	alter(t, w.World, "DELETE FROM channel_cursors")
	w.tg.Reoffer()
	w.node.Start()
	w.hear(chatOwner, 0, "ok")
	w.tg.AwaitConfirmed()
	w.talk(chatOwner, "more", "Last.", at.Say("Last."))
	equal(t, len(w.Model.Requests()), 4)
	at.Contains(t, w.Model.Requests()[2].LastText(), "old")
}

func TestLimitAnIRCWhoisThatComesLate(t *testing.T) {
	t.Parallel()
	w := roomWorld(t)
	s := startIRCStandIn(t, w, false)
	s.set("alice", ircUser{"home", "alice"})
	w.Node(ircConfig(s.port, "ca_file: ~/irc.crt"))
	awaitShown(w, s.shown.String, "JOIN #room")
	s.mu.Lock() // so that the server answers nothing
	fmt.Fprint(s.conn, ":alice!u@home PRIVMSG sven :overdue\r\n")
	time.Sleep(45 * time.Second)
	s.mu.Unlock()
	s.say("alice", "sven", "prompt")
	awaitShown(w, s.shown.String, "heard prompt.")
	at.Lacks(t, roomPrompts(w), "overdue")
}
