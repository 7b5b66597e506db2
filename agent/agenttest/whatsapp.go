package agenttest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// The secrets of the one number that a WhatsApp knows.
const (
	WhatsAppToken       = "EAAG-standin-3b7e1f9c5a2d"
	WhatsAppVerifyToken = "verify-8d2f6a1c"
	WhatsAppSecret      = "0f3a9c5e7b1d4a6c8e2f"
	whatsAppNumberID    = "106540352242922"
)

// WhatsApp stands in for Meta's Cloud API. A user is a phone number with its plus sign. The test fails if sven sends anything malformed.
type WhatsApp struct {
	phones
	URL string

	node   *Node
	lastID int
	// open holds the users who have written, and so may be written to.
	open   map[string]bool
	media  map[string]Bubble
	faults []int
	typing int
}

// WhatsApp starts a stand-in.
func (w *World) WhatsApp() *WhatsApp {
	s := &WhatsApp{phones: phones{t: w.t}, open: map[string]bool{}, media: map[string]Bubble{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	w.t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config gives the entry for the channels of node.yaml, on one line.
func (s *WhatsApp) Config(allowed ...string) string {
	return fmt.Sprintf("whatsapp: {phone_number_id: %s, access_token: %s, verify_token: %s, app_secret: %s, api_url: %q, allowed_users: [%s]}",
		whatsAppNumberID, WhatsAppToken, WhatsAppVerifyToken, WhatsAppSecret, s.URL, strings.Join(allowed, ", "))
}

// Subscribe points the webhook at a node.
func (s *WhatsApp) Subscribe(node *Node) {
	s.t.Helper()
	status, body := node.Request("GET", "/channels/whatsapp?hub.mode=subscribe&hub.challenge=1158201444&hub.verify_token="+WhatsAppVerifyToken, "", "")
	if status != http.StatusOK || body != "1158201444" {
		s.t.Fatalf("the webhook was not verified: %d %s", status, body)
	}
	s.change(func() { s.node = node })
}

// Say sends the number a text, and gives the notification.
func (s *WhatsApp) Say(user, text string) string {
	s.t.Helper()
	return s.Post(user, fmt.Sprintf(`"type":"text","text":{"body":%q}`, text))
}

// Press chooses the first of a message's buttons or rows whose label holds part.
func (s *WhatsApp) Press(user string, bubble Bubble, part string) {
	s.t.Helper()
	button := s.button(bubble, part)
	s.Post(user, fmt.Sprintf(`"type":"interactive","interactive":{"type":"%s_reply","%[1]s_reply":{"id":%q,"title":%q}}`, bubble.Kind, button.Data, button.Label))
}

// Post sends the number a message with these JSON members, and gives the notification.
func (s *WhatsApp) Post(user, members string) (notification string) {
	s.t.Helper()
	s.change(func() {
		s.lastID++
		s.open[user] = true
		notification = whatsAppChange(fmt.Sprintf(`"contacts":[{"wa_id":%q,"profile":{"name":"User"}}],"messages":[{"from":%[1]q,"id":"wamid.in%d","timestamp":"%d",%s}]`,
			user[1:], s.lastID, time.Now().Unix(), members))
	})
	if status := s.Notify(notification, WhatsAppSecret); status != http.StatusOK {
		s.t.Fatalf("the webhook answered %d", status)
	}
	return notification
}

func whatsAppChange(members string) string {
	return `{"object":"whatsapp_business_account","entry":[{"id":"1","changes":[{"field":"messages","value":{"messaging_product":"whatsapp",` +
		`"metadata":{"phone_number_id":"` + whatsAppNumberID + `"},` + members + `}}]}]}`
}

// Notify calls the webhook, signing unless the secret is empty. It gives the status, or 0 if the node does not answer.
func (s *WhatsApp) Notify(notification, secret string) int {
	var node *Node
	s.until(nil, patience, func() bool { node = s.node; return node != nil })
	request, _ := http.NewRequest(http.MethodPost, node.URL+"/channels/whatsapp", strings.NewReader(notification))
	if secret != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(notification))
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	response, err := node.Client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// Host keeps a file that a message can then name, and gives its id.
func (s *WhatsApp) Host(data []byte) string { return s.keep(Bubble{Data: data}) }

func (s *WhatsApp) keep(file Bubble) (id string) {
	s.change(func() {
		id = fmt.Sprint(9000 + len(s.media))
		s.media[id] = file
	})
	return id
}

// Fail answers the next messages with these error codes.
func (s *WhatsApp) Fail(codes ...int) { s.change(func() { s.faults = append(s.faults, codes...) }) }

// AwaitTyping waits for the typing sign.
func (s *WhatsApp) AwaitTyping() {
	if !s.until(nil, patience, func() bool { return s.typing > 0 }) {
		s.t.Errorf("sven never showed that it is typing")
	}
}

func (s *WhatsApp) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client hung up
	}
	id, download := strings.CutPrefix(r.URL.Path[1:], "download/")
	var file Bubble
	s.change(func() { file = s.media[id] })
	var answer any
	code := 0
	switch route := r.Method + " " + id; {
	case r.Header.Get("Authorization") != "Bearer "+WhatsAppToken:
		code = 190
	case route == "GET "+whatsAppNumberID:
		answer = map[string]string{"id": id}
	case route == "POST "+whatsAppNumberID+"/media":
		answer, err = s.upload(r, body)
	case route == "POST "+whatsAppNumberID+"/messages":
		answer = map[string]string{"messaging_product": "whatsapp"}
		code, err = s.message(body)
	case file.Data != nil && download:
		_, _ = w.Write(file.Data)
		return
	case file.Data != nil:
		answer = map[string]string{"url": s.URL + "/download/" + id}
	default:
		err = errors.New("no such route")
	}
	if err != nil {
		s.t.Errorf("WhatsApp refused %s %.300s: %v", r.URL.Path, body, err)
		code = 100
	}
	if code != 0 {
		answerJSON(w, http.StatusBadRequest, map[string]any{"error": map[string]any{"code": code, "type": "OAuthException", "message": fmt.Sprintf("(#%d)", code)}})
		return
	}
	answerJSON(w, http.StatusOK, answer)
}

func (s *WhatsApp) upload(r *http.Request, body []byte) (any, error) {
	file, mediaType, err := formFile(r, body, "file")
	file.Kind = map[string]string{
		"image/png": "image", "image/jpeg": "image", "video/mp4": "video", "audio/mpeg": "audio", "text/plain": "document", "application/pdf": "document",
	}[mediaType]
	mebibytes := map[string]int{"image": 5, "video": 16, "audio": 16, "document": 100}[file.Kind]
	if err != nil || file.Kind == "" || r.FormValue("messaging_product") != "whatsapp" || len(file.Data) > mebibytes<<20 {
		return nil, cmp.Or(err, fmt.Errorf("no such upload of %s is taken", mediaType))
	}
	return map[string]string{"id": s.keep(file)}, nil
}

type whatsAppRow struct{ ID, Title, Description string }

type whatsAppMessage struct {
	Product          string `json:"messaging_product"`
	To, Type, Status string
	Callback         string                `json:"biz_opaque_callback_data"`
	Read             string                `json:"message_id"`
	Typing           struct{ Type string } `json:"typing_indicator"`
	Text             struct{ Body string }
	Image            struct{ ID string }
	Video, Audio     struct{ ID string }
	Document         struct{ ID, Filename string }
	Interactive      struct {
		Type   string
		Body   struct{ Text string }
		Action struct {
			Button  string
			Buttons []struct {
				Type  string
				Reply whatsAppRow
			}
			Sections []struct{ Rows []whatsAppRow }
		}
	}
}

// message takes a message even outside the 24-hour window, as Meta does, and says in a status what became of it.
func (s *WhatsApp) message(body []byte) (code int, err error) {
	var m whatsAppMessage
	if err := strictly(body, &m); err != nil || m.Product != "whatsapp" {
		return 0, cmp.Or(err, errors.New("messaging_product is required"))
	}
	if m.Status == "read" && strings.HasPrefix(m.Read, "wamid.in") && m.Typing.Type == "text" {
		s.change(func() { s.typing++ })
		return 0, nil
	}
	status := `"status":"failed","errors":[{"code":131047,"title":"Re-engagement message"}]`
	s.change(func() {
		var bubble Bubble
		switch bubble, err = s.bubble(m); {
		case err != nil:
		case len(s.faults) > 0:
			code, s.faults = s.faults[0], s.faults[1:]
		case s.open[m.To]:
			s.show(bubble)
			status = `"status":"sent"`
		}
	})
	if err == nil && code == 0 {
		s.Notify(whatsAppChange(fmt.Sprintf(`"statuses":[{"id":"wamid.out","recipient_id":%q,"biz_opaque_callback_data":%q,%s}]`, m.To, m.Callback, status)), WhatsAppSecret)
	}
	return code, err
}

func (s *WhatsApp) bubble(m whatsAppMessage) (bubble Bubble, err error) {
	within := func(what, text string, most int) {
		if text == "" || utf8.RuneCountInString(text) > most {
			err = fmt.Errorf("%s must have 1 to %d characters", what, most)
		}
	}
	switch m.Type {
	case "text":
		bubble.Text = m.Text.Body
		within("text.body", bubble.Text, 4096)
	case "interactive":
		action, mostRows, longestTitle := m.Interactive.Action, 3, 20
		bubble.Text, bubble.Kind = m.Interactive.Body.Text, m.Interactive.Type
		within("body.text", bubble.Text, 1024)
		var rows []whatsAppRow
		for _, button := range action.Buttons {
			rows = append(rows, button.Reply)
		}
		if bubble.Kind == "list" && len(action.Sections) == 1 && rows == nil {
			within("action.button", action.Button, 20)
			rows, mostRows, longestTitle = action.Sections[0].Rows, 10, 24
		}
		for _, row := range rows {
			within("title", row.Title, longestTitle)
			within("id", row.ID, 200)
			if bubble.Kind == "button" && slices.ContainsFunc(bubble.Buttons, func(b BubbleButton) bool { return b.Label == row.Title }) {
				err = errors.New("duplicate button title")
			}
			bubble.Buttons = append(bubble.Buttons, BubbleButton{row.Title, row.ID})
		}
		if len(rows) == 0 || len(rows) > mostRows {
			err = fmt.Errorf("there must be 1 to %d choices", mostRows)
		}
	default:
		if bubble = s.media[m.Image.ID+m.Video.ID+m.Audio.ID+m.Document.ID]; bubble.Kind != m.Type {
			err = errors.New("the media is not of the message's type")
		}
	}
	within("to", m.To, 16)
	bubble.Chat = m.To
	return bubble, err
}
