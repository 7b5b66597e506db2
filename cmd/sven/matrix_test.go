package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	at "sven/agent/agenttest"
)

const (
	matrixPassword = "correct-horse-93ab"
	matrixBot      = "@sven:localhost"
)

// matrixPerson uses a homeserver's client API, whether it is real or not.
type matrixPerson struct {
	t          *testing.T
	url, token string
}

func registerOnMatrix(t *testing.T, url, name string) matrixPerson {
	p := matrixPerson{t: t, url: url}
	p.token = p.field("POST", "client/v3/register", matrixObject{"username": name, "password": matrixPassword, "auth": matrixObject{"type": "m.login.dummy"}}, "access_token")
	return p
}

func (p matrixPerson) call(method, path string, body any) []byte {
	p.t.Helper()
	data, isFile := body.([]byte)
	if !isFile && body != nil {
		data, _ = json.Marshal(body)
	}
	request, _ := http.NewRequest(method, p.url+"/_matrix/"+path, bytes.NewReader(data))
	request.Header = http.Header{"Authorization": {"Bearer " + p.token}, "User-Agent": {"person"}, "Content-Type": {http.DetectContentType(data)}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	// A real server takes a moment to show a new room.
	if response.StatusCode != http.StatusOK && !strings.Contains(path, "/messages") {
		p.t.Fatalf("%s %s: %s", method, path, answer)
	}
	return answer
}

func (p matrixPerson) field(method, path string, body any, name string) string {
	p.t.Helper()
	var answer matrixObject
	_ = json.Unmarshal(p.call(method, path, body), &answer)
	return answer[name].(string)
}

type matrixRoom struct {
	matrixPerson
	id string
}

func (p matrixPerson) invite(users ...string) matrixRoom {
	return matrixRoom{p, p.field("POST", "client/v3/createRoom", matrixObject{"preset": "private_chat", "invite": users}, "room_id")}
}

func (r matrixRoom) send(kind string, content matrixObject) string {
	return r.field("PUT", "client/v3/rooms/"+r.id+"/send/"+kind+"/"+rand.Text(), content, "event_id")
}

func (r matrixRoom) say(text string) {
	r.send("m.room.message", matrixObject{"msgtype": "m.text", "body": text})
}

func (r matrixRoom) fromBot() []matrixEvent {
	var page struct {
		Chunk []matrixEvent `json:"chunk"`
	}
	_ = json.Unmarshal(r.call("GET", "client/v3/rooms/"+r.id+"/messages?dir=b&limit=30", nil), &page)
	return slices.DeleteFunc(page.Chunk, func(e matrixEvent) bool { return e.Sender != matrixBot })
}

func (r matrixRoom) shown() (text string) {
	defer time.Sleep(20 * time.Millisecond) // it is polled, and must leave a real server time for sven
	for _, e := range r.fromBot() {
		text += fmt.Sprintln(e.Content)
	}
	return text
}

func TestMatrix(t *testing.T) {
	t.Parallel()
	talkOnMatrix(t, startMatrixStandIn(t))
}

func matrixConfig(url string) string {
	return fmt.Sprintf("channels: {matrix: {homeserver: %q, allowed_users: ['@alice:localhost'], username: sven, password: %s}}", url, matrixPassword)
}

func TestMatrixAfterAFirstStartWithTheClockAhead(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(startMatrixStandIn(t))
	t.Cleanup(server.Close)
	w := roomWorld(t)
	registerOnMatrix(t, server.URL, "sven")
	room := registerOnMatrix(t, server.URL, "alice").invite(matrixBot)
	room.say("history")
	node := w.Node(matrixConfig(server.URL))
	node.AwaitLog("the channel is connected")
	room.say("hello")
	awaitShown(w, room.shown, "heard hello.")
	node.Stop()
	alter(t, w, "UPDATE channel_cursors SET value = value + 365 * 86400000 WHERE name LIKE '%began'")

	// More follows the message than a sync holds, so that only its time says whether it is from before the first start.
	room.say("buried")
	for range 11 {
		room.send("m.room.message", matrixObject{"msgtype": "m.notice", "body": "filler"})
	}
	node.Start()
	awaitShown(w, room.shown, "heard buried.")
	at.Lacks(t, roomPrompts(w), "history")
}

func TestMatrixLogsInAgain(t *testing.T) {
	t.Parallel()
	var requests roomLog
	url := flakyMatrix(t, startMatrixStandIn(t), &requests)
	w := roomWorld(t)
	bot, room := registerOnMatrix(t, url, "sven"), registerOnMatrix(t, url, "alice").invite(matrixBot)
	node := w.Node(matrixConfig(url))
	node.AwaitLog("the channel is connected")
	held, arrived, release := heldReply(t, at.Say("Under way."))
	w.Model.Play(held)
	room.say("before")
	<-arrived
	bot.call("POST", "client/v3/logout/all", matrixObject{})
	release()
	room.say("after")
	awaitShown(w, room.shown, "Under way.")
	awaitShown(w, room.shown, "heard after.")
	if logins := strings.Count(requests.String(), "/login"); logins != 2 {
		t.Errorf("sven logged in %d times", logins)
	}
}

func talkOnMatrix(t *testing.T, server http.Handler) {
	var requests roomLog
	url := flakyMatrix(t, server, &requests)
	w := roomWorld(t)
	bot, alice, mallory := registerOnMatrix(t, url, "sven"), registerOnMatrix(t, url, "alice"), registerOnMatrix(t, url, "mallory")
	room := alice.invite(matrixBot)
	room.say("history")
	awaitShown(w, func() string {
		return string(alice.call("GET", "client/v3/rooms/"+room.id+"/messages?dir=b&limit=1", nil))
	}, "history")
	config := fmt.Sprintf("channels: {matrix: {homeserver: %q, allowed_users: ['@alice:localhost'], ", url)
	node := w.Node(config + "username: sven, password: " + matrixPassword + "}}")
	awaitShown(w, room.shown, "membership:join")

	// The first answer is limited and then lost on its way back, and still shows once.
	w.Model.Play(at.Say("**bold** <b>"))
	room.say("hello")
	awaitShown(w, room.shown, "<b>bold</b> &lt;b&gt;")
	approveInRoom(w, room.say, room.shown, ".env", func() { room.say("yes") })
	if count := len(slices.DeleteFunc(room.fromBot(), func(e matrixEvent) bool { return e.Content["body"] != "bold <b>" })); count > 1 {
		t.Errorf("the answer shows %d times:\n%s", count, room.shown())
	}

	at.Contains(t, room.shown(), "rel_type:m.replace")

	uri := alice.field("POST", "media/v3/upload?filename=notes.txt", []byte("from alice"), "content_uri")
	room.send("m.room.message", matrixObject{"msgtype": "m.file", "filename": "notes.txt", "body": "caption", "url": uri})
	awaitShown(w, room.shown, "msgtype:m.file")
	awaitShown(w, room.shown, "done.")
	for _, e := range room.fromBot() {
		if uri, ok := e.Content["url"].(string); ok {
			at.Contains(t, string(alice.call("GET", "client/v1/media/download/"+strings.TrimPrefix(uri, "mxc://"), nil)), "from alice")
		}
	}

	awaitShown(w, mallory.invite(matrixBot).shown, "membership:leave")
	node.AwaitLog("@mallory:localhost")
	sealed := alice.invite(matrixBot)
	sealed.send("m.room.encrypted", matrixObject{"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AwgA"})
	awaitShown(w, sealed.shown, "cannot read encrypted messages")

	group := alice.invite(matrixBot, "@mallory:localhost")
	group.say("chatter")
	group.send("m.room.message", matrixObject{"msgtype": "m.text", "body": "odd", "m.mentions": "odd"})
	quoted := group.send("m.room.message", matrixObject{"msgtype": "m.text", "body": "earlier-words"})
	group.send("m.room.message", matrixObject{"msgtype": "m.text", "body": "> <@alice:localhost> stale\n\n" + matrixBot + ": public",
		"m.relates_to": matrixObject{"m.in_reply_to": matrixObject{"event_id": quoted}}})
	awaitShown(w, group.shown, "heard public.")

	// While the node is down, a message is buried under more than a sync holds, and a new room is opened.
	node.Kill()
	room.say("buried")
	for range 21 {
		room.send("m.room.message", matrixObject{"msgtype": "m.notice", "body": "filler"})
	}
	late := alice.invite(matrixBot)
	late.say("early")
	node.Start()
	awaitShown(w, room.shown, "heard buried.")
	awaitShown(w, late.shown, "heard early.")

	node.Stop()
	w.Write("~/.config/sven/node.yaml", config+"access_token: "+bot.token+", room_ids: ['"+group.id+"']}}")
	group.say("listed")
	node.Start()
	awaitShown(w, group.shown, "heard listed.")

	// A user as the recipient is reached where they last spoke in private.
	w.Model.Play(at.Use("send_message", `{"recipient":"@alice:localhost","text":"by-name"}`))
	late.say("send")
	awaitShown(w, late.shown, "body:by-name")

	at.Contains(t, roomPrompts(w), "earlier-words", "caption")
	at.Lacks(t, roomPrompts(w), "history", "chatter", "filler", "stale")
	at.Lacks(t, node.Log(), matrixPassword, bot.token)
	if pages := strings.Count(requests.String(), room.id+"/messages"); pages > 6 {
		t.Errorf("a gap of 22 messages took %d pages", pages)
	}
	if logins := strings.Count(requests.String(), "/login"); logins != 1 {
		t.Errorf("sven logged in %d times", logins)
	}
}
