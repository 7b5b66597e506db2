package talk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sven/agent/node/mesh"
	"sven/tools"
	"sven/tools/neat"
)

const (
	// mostSends is how many messages and posts a turn that a peer has caused may send, beside its answer.
	mostSends = 5
	// The waits of wait_for_message, in seconds.
	usualWait, longestWait = 60, 900
	// listRoom is shared among the texts of a listing, and each gets at least leastRoom.
	listRoom, leastRoom = MostText, 400
	mostNamed           = 20
)

// Desk gives one conversation the tools of talk.
type Desk struct {
	History
	Rooms   []string
	Reach   mesh.Reach
	Service Service
	// Asker stands for the conversation.
	Asker string
	// Mask hides secrets in what is sent.
	Mask func(string) string

	mu sync.Mutex
	// sent counts the sends of the turn that the message with the number cause began, or else of a delegated task.
	sent  int
	cause int64
}

// SendTool is send_message where there are no chat channels.
func (d *Desk) SendTool() tools.Tool {
	type args struct {
		Peer string `json:"peer" doc:"Name or id"`
		Text string `json:"text"`
	}
	return tools.New("send_message", "Send a direct message to a peer's agent. wait_for_message gets the answer.",
		func(ctx context.Context, a args) (*tools.Action, error) { return d.Send(ctx, a.Peer, a.Text) }, tools.Additive)
}

// DirectTools are those for direct messages, but for send_message.
func (d *Desk) DirectTools() []tools.Tool {
	return []tools.Tool{
		tools.New("wait_for_message", "Get a peer's next direct message, such as the answer to yours. One that came before the call is not missed.", d.wait, tools.Additive),
		tools.New("search_conversation", "Search the direct messages exchanged with peers in the last 90 days.", d.search, tools.ReadOnly, tools.Local),
		tools.New("list_conversations", "List the peers with which direct messages have been exchanged.", d.list, tools.ReadOnly, tools.Local),
	}
}

// RoomTools are those for rooms.
func (d *Desk) RoomTools() []tools.Tool {
	return []tools.Tool{
		tools.New("post_to_room", "Post to all connected members of a room: "+strings.Join(d.Rooms, ", ")+
			". Write @NAME to have that peer's agent answer in the room.", d.post, tools.Additive),
		tools.New("read_room_history", "Read a room's latest posts. Those made while this node was away are not there.", d.read, tools.ReadOnly, tools.Local),
	}
}

// caller is the peer whose message, post or task began the turn, or "" in the user's own.
func caller(ctx context.Context) string {
	if chain := mesh.TrailOf(ctx).Chain; len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return ""
}

// Send prepares send_message.
func (d *Desk) Send(ctx context.Context, to, text string) (*tools.Action, error) {
	peer, err := mesh.Lookup(ctx, d.Reach, to)
	if err != nil {
		return nil, err
	}
	name := d.name(peer.ID, peer.Card.Name)
	return d.sending(ctx, "Send a message to "+name, Request{Peer: peer.ID}, text, 0, func(o Outcome) string {
		return "Sent to " + name + ". " + o.Fate.explain()
	})
}

type postArgs struct {
	Room  string `json:"room"`
	Text  string `json:"text"`
	Depth int    `json:"in_reply_to_depth,omitzero" doc:"The depth of the post that this answers"`
}

func (d *Desk) post(ctx context.Context, args postArgs) (*tools.Action, error) {
	room := d.room(args.Room)
	if room == "" {
		return nil, notMember(room, d.Rooms)
	}
	return d.sending(ctx, "Post to the room "+room, Request{Room: room}, args.Text, args.Depth, func(o Outcome) string {
		text := fmt.Sprintf("Posted to %s, and handed to %s.", room, neat.Some(o.Hearers, mostNamed))
		if len(o.Absent) > 0 {
			text += fmt.Sprintf(" Not connected, and so hearing it only if a member passes it on: %s.", neat.Some(o.Absent, mostNamed))
		}
		if len(o.Mentioned) > 0 {
			text += fmt.Sprintf(" It mentions %s; read_room_history will show any answers.", neat.Some(o.Mentioned, mostNamed))
		}
		return text
	})
}

// room forgives the case, and a # before the name.
func (d *Desk) room(name string) string {
	at := slices.IndexFunc(d.Rooms, func(room string) bool {
		return strings.EqualFold(room, strings.TrimPrefix(strings.TrimSpace(name), "#"))
	})
	if at < 0 || slices.Contains(d.Rooms, name) {
		return name
	}
	return d.Rooms[at]
}

// sending runs in every mode, since the mode travels with the text. depth can only add to the turn's own hops.
func (d *Desk) sending(ctx context.Context, title string, r Request, text string, depth int, report func(Outcome) string) (*tools.Action, error) {
	trail := mesh.TrailOf(ctx)
	trail.Hops = max(trail.Hops, depth)
	trail, err := trail.Onward()
	r.Asker, r.Letter = d.Asker, letter{Trail: trail, Text: d.Mask(text)}
	if err = cmp.Or(err, checkText(r.Letter.Text)); err != nil {
		return nil, err
	}
	cause := causeOf(ctx)
	if cause.Room == r.Room && (r.Room != "" || cause.Peer == r.Peer) {
		r.Letter.ReplyTo = cause.ID
	}
	action := &tools.Action{Effect: tools.Converses, View: tools.View{Title: title, Kind: tools.KindOther, Arguments: r.Letter.Text}}
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		if caller(ctx) != "" && !d.maySend(cause.Seq) {
			return tools.Result{}, fmt.Errorf("work that a peer has begun may send %d messages and posts, and has; put the rest in your answer", mostSends)
		}
		r.Letter.Mode = permit.Mode
		outcome, err := d.Service(ctx, r)
		if err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: report(outcome)}, nil
	}
	return action, nil
}

func (d *Desk) maySend(cause int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cause != cause {
		d.cause, d.sent = cause, 0
	}
	d.sent++
	return d.sent <= mostSends
}

type waitArgs struct {
	Peer    string `json:"peer" doc:"Name or id"`
	Timeout int    `json:"timeout_secs,omitzero" doc:"Default 60, at most 900"`
}

func (d *Desk) wait(ctx context.Context, args waitArgs) (*tools.Action, error) {
	if args.Timeout < 0 {
		return nil, errors.New("timeout_secs is negative")
	}
	peer, err := mesh.Lookup(ctx, d.Reach, args.Peer)
	if err != nil {
		return nil, err
	}
	name, seconds := d.name(peer.ID, peer.Card.Name), min(cmp.Or(args.Timeout, usualWait), longestWait)
	// A peer's turn gets only what is meant for it.
	own := caller(ctx) == ""
	r := Request{Peer: peer.ID, Asker: d.Asker, Wait: int64(seconds) * 1000, Fresh: own || causeOf(ctx).Peer == peer.ID, Others: own}
	action := &tools.Action{Effect: tools.Converses, View: tools.View{Title: "Wait for a message from " + name, Kind: tools.KindOther}}
	action.Run = func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		outcome, err := d.Service(ctx, r)
		if err != nil {
			return tools.Result{}, err
		}
		if outcome.Heard == nil {
			return tools.Result{}, fmt.Errorf("no message came from %s in %d s; an answer that comes later is kept for the next wait", name, seconds)
		}
		return tools.Result{Text: fmt.Sprintf("From %s, %s:\n%s", name, moment(outcome.Heard.At), outcome.Heard.Text), Stranger: true, Room: MostText + 1024}, nil
	}
	return action, nil
}
