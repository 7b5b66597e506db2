package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sven/agent/store"
	"sven/tools"
	"sven/tools/permission"
	"sven/tools/whole"
)

// Sender gives one conversation send_message. It works in any process, since the outbox is in the store.
type Sender struct {
	Directory
	// TextOnly names the channels that carry no files.
	TextOnly     []string
	Store        *store.Store
	Gate         *tools.Gate
	Conversation string
	// Ring wakes the node, and reports whether one is running.
	Ring func() bool
}

// PeerSender prepares a message to a peer.
type PeerSender func(ctx context.Context, peer, text string) (*tools.Action, error)

type sendArgs struct {
	Channel   string `json:"channel,omitzero" doc:"Omit for this conversation's channel, or else the owner's"`
	Recipient string `json:"recipient,omitzero" doc:"A chat or user id, phone number, room or nick, as the channel spells it. Omit for this conversation's chat, or else the owner"`
	Text      string `json:"text,omitzero" doc:"Markdown"`
	File      string `json:"file,omitzero" doc:"Path of a file or image to send"`
}

type eitherArgs struct {
	sendArgs
	Peer string `json:"peer,omitzero" doc:"A peer's name or id, in place of channel and recipient"`
}

// Tool returns send_message, and a line about it. With toPeer, it also takes peer.
func (s Sender) Tool(toPeer PeerSender) (tool tools.Tool, summary string) {
	names := strings.Join(s.names(), ", ")
	description := "Send a chat message, a file or both, on one of these channels: " + names + ". In a chat, your reply is sent without this."
	summary = "send_message: send a text or a file on " + names + "."
	if toPeer == nil {
		return tools.New("send_message", description, s.prepare, tools.Additive), summary
	}
	description += " With peer, send a text to that peer's agent instead; wait_for_message gets the answer."
	return tools.New("send_message", description, func(ctx context.Context, args eitherArgs) (*tools.Action, error) {
		switch {
		case args.Peer == "":
			return s.prepare(ctx, args.sendArgs)
		case args.Channel != "" || args.Recipient != "":
			return nil, errors.New("give either peer, or channel and recipient")
		case args.File != "":
			return nil, errors.New("a peer takes no files; send the text")
		}
		return toPeer(ctx, args.Peer, args.Text)
	}, tools.Additive), summary
}

func (s Sender) prepare(_ context.Context, args sendArgs) (*tools.Action, error) {
	if strings.TrimSpace(args.Text) == "" && args.File == "" {
		return nil, errors.New("give text, a file or both")
	}
	own, _, err := s.Store.ChatOf(s.Conversation)
	if err != nil {
		return nil, err
	}
	to, err := s.address(args, own.Address)
	if err != nil {
		return nil, err
	}
	ws := s.Gate.Workspace
	ws.Secrets.Refresh()
	body := content{Text: ws.Secrets.Mask(args.Text), Foreign: to != own.Address}
	action := &tools.Action{Effect: tools.Operates, View: tools.View{Title: "Send a message to " + to.String(), Kind: tools.KindOther, Arguments: body.Text}}
	var file []byte
	if args.File != "" {
		if slices.Contains(s.TextOnly, to.Channel) {
			return nil, fmt.Errorf("%s carries no files; send text instead", to.Channel)
		}
		path := ws.Abs(args.File)
		if file, err = s.read(path); err != nil {
			return nil, err
		}
		body.FileName, action.Paths, action.Title = filepath.Base(path), []string{path}, fmt.Sprintf("Send %s to %s", ws.Show(path), to)
	}
	if body.Foreign {
		action.Concerns = s.Concerns(to)
	}
	action.Run = func(_ context.Context, permit tools.Permit) (tools.Result, error) {
		body.Stranger = permit.User.Consent.Stance().Exposed
		letter := body.addressed(to, "")
		letter.File = file
		if err := s.Store.Post(nil, letter); err != nil {
			return tools.Result{}, err
		}
		if !s.Ring() {
			return tools.Result{Text: "Stored for " + to.String() + ", but not sent yet: no node is running. It goes out once `sven node start` runs; do not send it again."}, nil
		}
		return tools.Result{Text: "The node is sending it to " + to.String() + ". If the service refuses it, the owner is told."}, nil
	}
	return action, nil
}

// address takes what the arguments leave out from the conversation's own chat, or else from the owner.
func (s Sender) address(args sendArgs, own store.Address) (store.Address, error) {
	owner, ownerErr := s.owner()
	usual := cmp.Or(own, owner)
	name := cmp.Or(strings.ToLower(args.Channel), usual.Channel)
	channel, active := s.channel(name)
	switch {
	case name == "":
		return usual, ownerErr
	case !active:
		return usual, fmt.Errorf("%s is not an active channel; use %s", name, strings.Join(s.names(), " or "))
	case args.Recipient != "":
		return s.Address(name + ":" + strings.TrimPrefix(args.Recipient, name+":"))
	case name == usual.Channel:
		return usual, nil
	case name == owner.Channel:
		return owner, nil
	case len(channel.Allowed) == 1:
		return store.Address{Channel: name, Chat: channel.Allowed[0]}, nil
	}
	return usual, fmt.Errorf("give the recipient on %s", name)
}

// familiar reports whether an address is the owner's, or an allowed user's own.
func (s Sender) familiar(to store.Address) bool {
	channel, _ := s.channel(to.Channel)
	owner, _ := s.owner()
	chat, _, _ := s.Store.ChannelChat(to) // after a failure it is someone new
	return to == owner || channel.admits(to.Chat) || channel.admits(chat.User)
}

// Concerns gives the grounds for asking before anything is sent to an address.
func (s Sender) Concerns(to store.Address) []permission.Concern {
	if s.familiar(to) {
		return nil
	}
	return []permission.Concern{{
		Reason: to.String() + " is neither the owner nor an allowed user.",
		Grant:  permission.Grant{Kind: permission.RecipientGrant, Value: to.String()},
	}}
}

// read takes a file under the rules of read_file. What that would mask cannot be sent.
func (s Sender) read(path string) ([]byte, error) {
	reading := &tools.Action{Effect: tools.Reads, View: tools.View{Paths: []string{path}}}
	if ruling := s.Gate.Judge(tools.Stance{}, "send_message", reading); ruling.Decision != permission.Allow {
		return nil, errors.New("refused. " + ruling.Reason)
	}
	data, err := whole.Read(path, mostFileBytes)
	switch text := string(data); {
	case errors.Is(err, whole.ErrNotRegular):
		return nil, fmt.Errorf("%s is not a regular file; pack a folder into an archive first", path)
	case err != nil:
		return nil, fmt.Errorf("cannot send %s: %w", path, err)
	case text == "":
		return nil, fmt.Errorf("%s is empty, and the services refuse that", path)
	case s.Gate.Workspace.Secrets.MaskLong(text) != text:
		return nil, fmt.Errorf("refused. %s holds a secret, such as a key", path)
	}
	return data, nil
}
