// Package talk carries direct messages between peers, and posts in rooms. It stores each before it is acknowledged,
// hands it to whoever waits for it or else to the node's agent, and keeps two agents from talking for ever.
package talk

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
)

const (
	// Protocol carries one direct message and its receipt, each as a line of JSON.
	Protocol = "/sven/message/1"
	// MostText is the size of the longest message or post, in bytes.
	MostText = 64 << 10
	// mostFrame leaves room for a text of which every byte is escaped.
	mostFrame = 6*MostText + 8<<10
)

// letter is a message or a post as it travels.
type letter struct {
	ID      string     `json:"id"`
	ReplyTo string     `json:"reply_to,omitzero"`
	Trail   mesh.Trail `json:"trail"`
	// To has the ids of the members that a post mentions.
	To []string `json:"to,omitzero"`
	// Mode is the widest in which it may be answered.
	Mode tools.Mode `json:"mode,omitzero"`
	Text string     `json:"text"`
}

// receipt answers a letter. Without Refused, the letter is stored.
type receipt struct {
	Refused string `json:"refused,omitzero"`
	// Later is true of a refusal that will pass.
	Later bool `json:"later,omitzero"`
	Fate  Fate `json:"fate,omitzero"`
}

// Fate is what a peer does with a message that it has stored.
type Fate string

// Only WillAnswer promises an answer.
const (
	WillAnswer Fate = "answering"
	Kept       Fate = "kept"
	AtHopLimit Fate = "hop-limit"
	TooMany    Fate = "rate-limit"
	Away       Fate = "away"
	// Unconfirmed is the sender's own word for a message whose receipt did not come. The node sends it again.
	Unconfirmed Fate = "unconfirmed"
)

// explain tells the sender what to expect.
func (f Fate) explain() string {
	switch f {
	case WillAnswer:
		return "Its agent will answer."
	case AtHopLimit:
		return fmt.Sprintf("It will not be answered: this exchange has reached the limit of %d hops.", mesh.MostHops)
	case TooMany:
		return fmt.Sprintf("It will not be answered: the peer answers %d messages an hour from one node.", mostAnswered)
	case Away:
		return "No node is running there; its agent will answer once one does."
	case Unconfirmed:
		return "The link dropped before the peer confirmed it. The node keeps trying for a day, and it arrives once; do not send it again."
	}
	return "It is kept for whoever waits for it there."
}

var wellFormedID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{1,80}$`) })

// checkText says what is wrong with the text of a message or a post.
func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the text is empty")
	case len(text) > MostText:
		return fmt.Errorf("the text has %d bytes, and the limit is %d KiB; send it in parts, or only what matters", len(text), MostText>>10)
	}
	return nil
}

// parseLetter checks what a peer has sent, and gives it the trail of a turn that would answer it.
func parseLetter(data []byte, sender string) (l letter, err error) {
	if json.Unmarshal(data, &l) != nil {
		return l, errors.New("it is malformed: a message is one line of JSON, in UTF-8, with id, trail and text")
	}
	malformed := func(id string) bool { return !wellFormedID().MatchString(id) }
	switch {
	case malformed(l.ID), l.ReplyTo != "" && malformed(l.ReplyTo), slices.ContainsFunc(l.Trail.Chain, malformed):
		return l, errors.New("it is malformed: an id is 1 to 80 letters, digits, dots, dashes or underscores")
	case l.Mode != "" && !slices.Contains(tools.Modes(), l.Mode):
		return l, errors.New("it is malformed: the mode is agent, plan or research")
	}
	if l.Trail, err = l.Trail.From(sender); err != nil {
		return l, err
	}
	return l, checkText(l.Text)
}

func (l letter) stored(peer mesh.Peer, room string) store.PeerMessage {
	return store.PeerMessage{
		At: time.Now().UnixMicro(), Room: room, Peer: peer.ID, Name: peer.Card.Name, ID: l.ID, ReplyTo: l.ReplyTo,
		Hops: l.Trail.Hops, Chain: strings.Join(l.Trail.Chain, " "), Mode: string(l.Mode), Text: l.Text,
	}
}

func letterOf(m store.PeerMessage) letter {
	return letter{ID: m.ID, ReplyTo: m.ReplyTo, Trail: mesh.Trail{Hops: m.Hops, Chain: strings.Fields(m.Chain)}, Mode: tools.Mode(m.Mode), Text: m.Text}
}

var errTooLarge = fmt.Errorf("it is too large: the limit is %d KiB of text", MostText>>10)

func readFrame(stream io.Reader) ([]byte, error) {
	frame, err := bufio.NewReader(io.LimitReader(stream, mostFrame)).ReadBytes('\n')
	if err != nil && len(frame) == mostFrame {
		err = errTooLarge
	}
	return frame, err
}

func writeFrame(stream io.Writer, value any) error {
	frame, err := json.Marshal(value)
	if err == nil {
		_, err = stream.Write(append(frame, '\n'))
	}
	return err
}

// call sends one frame, reads one, and closes the stream.
func call(ctx context.Context, stream io.ReadWriteCloser, request, response any) error {
	defer closing(ctx, stream)()
	err := writeFrame(stream, request)
	var frame []byte
	if err == nil {
		frame, err = readFrame(stream)
	}
	if err == nil {
		return json.Unmarshal(frame, response)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// closing closes a stream when ctx ends, or else when done is called.
func closing(ctx context.Context, stream io.Closer) (done func()) {
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	return func() {
		if stop() {
			_ = stream.Close()
		}
	}
}
