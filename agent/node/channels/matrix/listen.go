package matrix

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"sven/agent/node/channels"
)

const (
	// longPoll is how long the server may hold a sync.
	longPoll    = 30 * time.Second
	eventFilter = `{"types":["m.room.message","m.sticker","m.room.encrypted","m.room.member"],"lazy_load_members":true,"limit":10}`
	syncFilter  = `{"presence":{"not_types":["*"]},"account_data":{"not_types":["*"]},"room":{"ephemeral":{"not_types":["*"]},` +
		`"account_data":{"not_types":["*"]},"state":{"types":["m.room.member"],"lazy_load_members":true},"timeline":` + eventFilter + `}}`
)

type update struct {
	NextBatch string `json:"next_batch"`
	Rooms     struct {
		Join map[string]struct {
			Timeline timeline `json:"timeline"`
		} `json:"join"`
		Invite map[string]struct {
			State struct {
				Events []event `json:"events"`
			} `json:"invite_state"`
		} `json:"invite"`
		Leave map[string]struct{} `json:"leave"`
	} `json:"rooms"`
}

type timeline struct {
	Events []event `json:"events"`
	// Limited says that there is a gap before Events, which PrevBatch leads into.
	Limited   bool   `json:"limited"`
	PrevBatch string `json:"prev_batch"`
}

// listener is what one Listen knows.
type listener struct {
	*login
	rooms []string
	// listed holds the ids of rooms, and told the shared rooms that know that sven cannot decrypt.
	listed, told map[string]bool
	rosters      map[string]roster
	// cursors holds the sync token, and each room's last event.
	cursors map[string]string
	// began is when this account first connected, in milliseconds.
	began int64
}

func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	cursors, err := inbox.Cursors()
	if err != nil {
		return err
	}
	login, err := a.logIn(ctx, inbox, cursors)
	if err != nil {
		return err
	}
	l := &listener{login: login, rooms: a.Rooms, cursors: cursors, listed: map[string]bool{}, told: map[string]bool{}, rosters: map[string]roster{}}
	now := time.Now().UnixMilli()
	if l.began, _ = strconv.ParseInt(cursors[l.cursor("began")], 10, 64); l.began == 0 {
		l.began = now
	} else if l.began > now {
		// The clock was wrong, or is. Taking the present would drop what came while the node was down; the rooms' cursors keep out their history.
		l.began = 1
	}
	if err := l.joinListed(ctx); err != nil {
		return err
	}
	if err := l.sync(ctx, 0); err != nil {
		return err
	}
	if err := inbox.Advance(channels.Cursor{Name: l.cursor("began"), Value: strconv.FormatInt(l.began, 10)}); err != nil {
		return err
	}
	inbox.Connected("")
	for err == nil {
		err = l.sync(ctx, longPoll)
	}
	return err
}

// sync takes one round of news. The cursor moves only when all of it is stored; what comes twice is known by its id.
func (l *listener) sync(ctx context.Context, wait time.Duration) error {
	query := url.Values{"filter": {syncFilter}, "timeout": {strconv.FormatInt(wait.Milliseconds(), 10)}}
	since := l.cursors[l.cursor("since")]
	if since != "" {
		query.Set("since", since)
	}
	var news update
	if err := l.Call(ctx, http.MethodGet, v3+"/sync?"+query.Encode(), nil, &news); err != nil {
		return err
	}
	if news.NextBatch == "" {
		return errors.New("the answer to a sync has no next_batch: is channels.matrix.homeserver the client API's address?")
	}
	moved := []channels.Cursor{{Name: l.cursor("since"), Value: news.NextBatch}}
	for room := range news.Rooms.Leave {
		delete(l.rosters, room)
		moved = append(moved, channels.Cursor{Name: l.cursor(room)})
	}
	for room, invited := range news.Rooms.Invite {
		if err := l.answerInvitation(ctx, room, invited.State.Events); err != nil {
			return err
		}
	}
	for room, joined := range news.Rooms.Join {
		if events := joined.Timeline.Events; len(events) > 0 {
			moved = append(moved, channels.Cursor{Name: l.cursor(room), Value: events[len(events)-1].ID})
		}
		if since == "" {
			continue // all of it is from before the first start
		}
		if err := l.readRoom(ctx, room, joined.Timeline); err != nil && !passOver(room, err) {
			return err
		}
	}
	if news.NextBatch == since {
		return nil
	}
	for _, cursor := range moved {
		l.cursors[cursor.Name] = cursor.Value
	}
	return l.inbox.Advance(moved...)
}

// passOver logs a room's lasting refusal, which must not hold up the other rooms.
func passOver(room string, err error) bool {
	refused := errors.Is(err, channels.ErrRefused)
	if refused {
		slog.Warn("matrix: cannot read a room", "room", room, "error", err)
	}
	return refused
}

func (l *listener) joinListed(ctx context.Context) error {
	var joined struct {
		Rooms []string `json:"joined_rooms"`
	}
	if err := l.Call(ctx, http.MethodGet, v3+"/joined_rooms", nil, &joined); err != nil {
		return err
	}
	for _, room := range l.rooms {
		if l.listed[room] = true; !slices.Contains(joined.Rooms, room) {
			if err := l.join(ctx, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// join takes an id or an alias. A room that cannot be joined may be on a server that is gone, so that is only logged.
func (l *listener) join(ctx context.Context, room string) error {
	var joined struct {
		ID string `json:"room_id"`
	}
	err := l.Call(ctx, http.MethodPost, v3+"/join/"+url.PathEscape(room), struct{}{}, &joined)
	if _, limited := errors.AsType[channels.RetryAfter](err); err != nil && !limited && code(err) != "" && code(err) != unknownToken {
		slog.Warn("matrix: cannot join a room; have an allowed user invite sven", "room", room, "error", err)
		return nil
	}
	l.listed[joined.ID] = l.listed[joined.ID] || l.listed[room]
	return err
}

func (l *listener) answerInvitation(ctx context.Context, room string, state []event) error {
	var inviter string
	for _, e := range state { // sven's homeserver puts the real invitation after what the inviter's has claimed
		if e.membership(l.user) == "invite" {
			inviter = e.Sender
		}
	}
	if l.inbox.Admits(inviter) {
		return l.join(ctx, room)
	}
	// Declining lets them ask again once they are allowed, and Receive logs how to allow them.
	if err := l.Call(ctx, http.MethodPost, inRoom(room, "leave"), struct{}{}, nil); err != nil {
		slog.Warn("matrix: cannot decline an invitation", "room", room, "error", err)
	}
	return l.inbox.Receive(channels.Incoming{Chat: room, Sender: inviter})
}

func (l *listener) readRoom(ctx context.Context, room string, recent timeline) error {
	if recent.Limited || slices.ContainsFunc(recent.Events, func(e event) bool { return e.Type == "m.room.member" }) {
		delete(l.rosters, room)
	}
	events, err := l.unread(ctx, room, recent)
	if err != nil {
		return err
	}
	for _, e := range slices.Backward(events) {
		if err := l.hear(ctx, room, e); err != nil {
			return err
		}
	}
	return nil
}

// unread gives a room's new messages, the newest first, with any gap filled. A room that sven has just joined
// comes with its history, of which only what followed the invitation is for sven.
func (l *listener) unread(ctx context.Context, room string, recent timeline) (unread []event, err error) {
	events, from, invited := slices.Clone(recent.Events), recent.PrevBatch, false
	slices.Reverse(events)
	joinedAt := 0
	for paged := false; ; paged = true {
		for _, e := range events {
			switch own, before := e.membership(l.user), e.Unsigned.Before.Membership; {
			case e.ID == "":
			// Dendrite pages on past the token that should stop it.
			case e.ID == l.cursors[l.cursor(room)]:
				return unread, nil
			case invited && own != "" && own != "join", (invited || paged) && e.Time < l.began:
				return unread, nil
			case own == "join" && before == "invite":
				invited, joinedAt = true, len(unread)
			case own == "join" && before != "join":
				return unread, nil
			case e.Sender != l.user && e.StateKey == nil:
				unread = append(unread, e)
			}
		}
		if from == "" || !recent.Limited && !invited {
			break
		}
		query := url.Values{"dir": {"b"}, "from": {from}, "limit": {"10"}, "filter": {eventFilter}}
		if !invited {
			query.Set("to", l.cursors[l.cursor("since")])
		}
		var page struct {
			Chunk []event `json:"chunk"`
			End   string  `json:"end"`
		}
		if err := l.Call(ctx, http.MethodGet, inRoom(room, "messages")+"?"+query.Encode(), nil, &page); err != nil {
			return nil, fmt.Errorf("fetching missed messages: %w", err)
		}
		if page.End == from {
			page.End = ""
		}
		events, from = page.Chunk, page.End
	}
	if invited { // the invitation is out of sight, so there is no telling what followed it
		unread = unread[:joinedAt]
	}
	return unread, nil
}
