package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	discordToken = "MTAw.stand-in.b7e41c09d2"
	// A user's direct chat has their id with a 7 before it. Any other channel is in the guild of its first digit.
	discordBot, discordAlice, discordMallory = "100", "101", "102"
	discordChat                              = "7" + discordAlice
)

// discordStandIn is the gateway and the REST API. It speaks in discordgo's types, so as to check sven's own.
type discordStandIn struct {
	*httptest.Server
	t *testing.T
	// shown holds "channel <- text" for each message and edit, and a line for each other thing that sven does.
	shown roomLog
	// deaf has the next connection answer nothing.
	deaf atomic.Bool
	// sessionsUsed is how many of the day's 1,000 are gone.
	sessionsUsed atomic.Int64

	mu       sync.Mutex
	socket   *websocket.Conn
	intents  discordgo.Intent
	granted  bool
	events   []map[string]any
	messages []*discordgo.Message
	nonces   map[string]*discordgo.Message
	buttons  []string
	posts    int
}

func startDiscordStandIn(t *testing.T, contentIntent bool) *discordStandIn {
	s := &discordStandIn{t: t, granted: contentIntent, nonces: map[string]*discordgo.Message{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket/", s.gateway)
	mux.HandleFunc("GET /cdn", func(w http.ResponseWriter, r *http.Request) {
		s.require(r.Header.Get("Authorization") == "", "the token went to the CDN")
		fmt.Fprint(w, "from alice")
	})
	for pattern, handle := range map[string]func(*http.Request) (int, any){
		"GET /gateway/bot": func(*http.Request) (int, any) {
			sessions := discordgo.SessionInformation{Remaining: 1000 - int(s.sessionsUsed.Load()), ResetAfter: 3600_000}
			return 200, discordgo.GatewayBotResponse{URL: s.URL + "/socket", SessionStartLimit: sessions}
		},
		"POST /users/@me/channels": func(r *http.Request) (int, any) {
			var body map[string]string
			s.require(json.NewDecoder(r.Body).Decode(&body) == nil, "no JSON")
			return 200, discordgo.Channel{ID: "7" + body["recipient_id"]}
		},
		"GET /channels/{chat}": func(r *http.Request) (int, any) {
			channel := discordgo.Channel{ID: r.PathValue("chat"), GuildID: discordGuild(r.PathValue("chat"))}
			for _, m := range s.after(channel.ID, 0) {
				channel.LastMessageID = m.ID
			}
			return 200, channel
		},
		"GET /channels/{chat}/messages": func(r *http.Request) (int, any) {
			after, _ := strconv.Atoi(r.FormValue("after"))
			limit, _ := strconv.Atoi(r.FormValue("limit"))
			s.require(limit >= 1 && limit <= 100, "a page holds 1 to 100 messages")
			page := s.after(r.PathValue("chat"), after)
			page = page[:min(limit, len(page))]
			slices.Reverse(page)
			return 200, page
		},
		"POST /channels/{chat}/messages": s.post, "PATCH /channels/{chat}/messages/{id}": s.post,
		"POST /channels/{chat}/typing": func(*http.Request) (int, any) { s.shown.add("typing"); return 204, nil },
		"POST /interactions/1/once/callback": func(r *http.Request) (int, any) {
			var answer discordgo.InteractionResponse
			s.require(json.NewDecoder(r.Body).Decode(&answer) == nil, "no JSON")
			s.require(answer.Type == discordgo.InteractionResponseDeferredMessageUpdate || answer.Data.Flags == discordgo.MessageFlagsEphemeral, "a toast is public")
			s.shown.add("press answered")
			return 204, nil
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.require(strings.HasPrefix(r.UserAgent(), "DiscordBot ("), "the User-Agent")
			s.mu.Lock()
			defer s.mu.Unlock()
			status, answer := 401, any(map[string]any{"code": 0, "message": "401: Unauthorized"})
			if r.Header.Get("Authorization") == "Bot "+discordToken {
				status, answer = handle(r)
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *discordStandIn) require(holds bool, complaint string) {
	if !holds {
		s.t.Errorf("Discord objects: %s", complaint)
	}
}

func discordGuild(chat string) string { return strings.TrimPrefix(chat[:1], "7") }

func (s *discordStandIn) after(chat string, id int) []*discordgo.Message {
	return slices.DeleteFunc(slices.Clone(s.messages[id:]), func(m *discordgo.Message) bool { return m.ChannelID != chat })
}

// post limits the first message, and loses the answer to the second.
func (s *discordStandIn) post(r *http.Request) (int, any) {
	chat, body := r.PathValue("chat"), []byte(r.FormValue("payload_json"))
	if file, header, err := r.FormFile("files[0]"); err == nil {
		data, _ := io.ReadAll(file)
		s.shown.add(fmt.Sprintf("file %s: %s", header.Filename, data))
	} else {
		body, _ = io.ReadAll(r.Body)
	}
	var m discordgo.Message
	var more struct {
		Nonce    string
		Enforce  bool                             `json:"enforce_nonce"`
		Mentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	}
	if json.Unmarshal(body, &m) != nil || json.Unmarshal(body, &more) != nil {
		return 400, nil // as when sven is killed in mid-request
	}
	s.require(more.Mentions.Parse != nil && len(more.Mentions.Parse) == 0, "mentions are on")
	s.require(len(utf16.Encode([]rune(m.Content))) <= 2000 && len(more.Nonce) <= 25 && len(m.Components) <= 5, "too long")
	s.require(r.MultipartForm != nil || m.Content != "" && m.Flags == discordgo.MessageFlagsSuppressEmbeds, "empty, or with embeds")
	for _, row := range m.Components {
		s.require(len(row.(*discordgo.ActionsRow).Components) <= 5, "a row is too long")
		for _, button := range row.(*discordgo.ActionsRow).Components {
			s.buttons = append(s.buttons, button.(*discordgo.Button).CustomID)
		}
	}
	if r.Method == http.MethodPatch {
		s.shown.add(chat + " <- " + m.Content)
		return 200, m
	}
	if s.posts++; s.posts == 1 {
		return 429, map[string]any{"message": "You are being rate limited.", "retry_after": 0.01, "global": false}
	}
	if first := s.nonces[more.Nonce]; first != nil && more.Enforce {
		return 200, first
	}
	m.ChannelID, m.Author, s.nonces[more.Nonce] = chat, &discordgo.User{ID: discordBot, Bot: true}, &m
	s.create(&m)
	s.shown.add(chat + " <- " + m.Content)
	if s.posts == 2 {
		return 502, nil
	}
	return 200, m
}

func (s *discordStandIn) create(m *discordgo.Message) {
	s.messages = append(s.messages, m)
	m.ID = strconv.Itoa(len(s.messages))
	event := *m
	if event.GuildID = discordGuild(m.ChannelID); event.GuildID != "" && s.intents&discordgo.IntentMessageContent == 0 && m.Mentions == nil {
		event.Content = ""
	}
	s.dispatch("MESSAGE_CREATE", event)
}

func (s *discordStandIn) dispatch(name string, data any) {
	s.events = append(s.events, map[string]any{"op": 0, "t": name, "s": len(s.events) + 1, "d": data})
	if s.socket != nil {
		_ = wsjson.Write(context.Background(), s.socket, s.events[len(s.events)-1])
	}
}

func (s *discordStandIn) say(user, chat, text string, files ...*discordgo.MessageAttachment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := &discordgo.Message{ChannelID: chat, Author: &discordgo.User{ID: user}, Content: text, Attachments: files}
	if strings.Contains(text, "<@"+discordBot+">") {
		m.Mentions = []*discordgo.User{{ID: discordBot}}
	}
	s.create(m)
}

func (s *discordStandIn) press(user string, button int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dispatch("INTERACTION_CREATE", discordgo.Interaction{
		ID: "1", Token: "once", Type: discordgo.InteractionMessageComponent, ChannelID: discordChat, User: &discordgo.User{ID: user},
		Data: discordgo.MessageComponentInteractionData{CustomID: s.buttons[button], ComponentType: discordgo.ButtonComponent},
	})
}

func (s *discordStandIn) hangUp(code websocket.StatusCode) {
	s.mu.Lock()
	socket := s.socket
	s.socket = nil
	s.mu.Unlock()
	socket.Close(code, "")
}

func (s *discordStandIn) gateway(w http.ResponseWriter, r *http.Request) {
	s.require(r.URL.RawQuery == "v=10&encoding=json", "the gateway's version")
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close(websocket.StatusGoingAway, "")
	send := func(frame any) { _ = wsjson.Write(r.Context(), socket, frame) }
	if s.deaf.Swap(false) {
		send(map[string]any{"op": 10, "d": map[string]any{"heartbeat_interval": 10}})
		for err == nil {
			_, _, err = socket.Read(r.Context())
		}
		return
	}
	send(map[string]any{"op": 10, "d": map[string]any{"heartbeat_interval": 41250}})
	for {
		var frame discordgo.Event
		var who struct {
			discordgo.Identify
			Session string `json:"session_id"`
			Seq     int
		}
		if wsjson.Read(r.Context(), socket, &frame) != nil {
			return
		}
		if frame.Operation == 1 {
			s.shown.add("heartbeat")
			send(map[string]any{"op": 11})
			continue
		}
		s.require(json.Unmarshal(frame.RawData, &who) == nil && who.Token == discordToken, "the token")
		if who.Intents&discordgo.IntentMessageContent != 0 && !s.granted {
			socket.Close(4014, "Disallowed intent(s).")
			return
		}
		s.mu.Lock()
		if s.socket = socket; frame.Operation == 2 {
			const needed = discordgo.IntentDirectMessages | discordgo.IntentGuildMessages
			s.require(who.Intents&needed == needed, "the intents")
			s.intents, s.events = who.Intents, nil
			s.dispatch("READY", map[string]any{"session_id": "s1", "resume_gateway_url": s.URL + "/socket/again", "user": discordgo.User{ID: discordBot}})
		} else {
			s.require(frame.Operation == 6 && who.Session == "s1" && r.URL.Path == "/socket/again/", "the resume")
			for _, event := range s.events[who.Seq:] {
				send(event)
			}
			s.dispatch("RESUMED", nil)
		}
		s.mu.Unlock()
		s.shown.add(fmt.Sprint("op ", frame.Operation))
		send(map[string]any{"op": 1})
	}
}
