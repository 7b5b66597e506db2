package nvim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/agent"
	"sven/agent/model"
	"sven/tools"
	"sven/tools/chans"
)

// frameTime is the rest between two updates of a buffer, which leaves Neovim free for the user's keys.
const frameTime = 25 * time.Millisecond

// chat is a conversation in a buffer. Events only change it and wake the
// painter, so that a busy Neovim holds up no turn.
type chat struct {
	editor
	ctx     context.Context
	stop    context.CancelFunc
	engine  *agent.Engine
	session *agent.Session
	detach  func()
	buffer  int
	dir     string
	files   buffers
	names   fileNames
	wake    chan struct{}

	// lastJob is closed once the jobs so far are done. Only they touch the marks.
	lastJob      chan struct{}
	undos, redos []agent.Mark

	mu sync.Mutex
	transcript
	// held are the messages that wait to join the turn.
	held      []*agent.Prompt
	questions []*question
	review    *review
	title     string
	metered   agent.Metered
	// turns counts those that are not over, since started.
	turns   int
	started time.Time
	// running is true during a turn, which may be another client's.
	running bool
	// edited is true once a turn has changed a file, and touched until open buffers have been checked against the disk.
	edited, touched bool
}

func newChat(s *server, r request) (_ *chat, err error) {
	c := &chat{editor: s.editor, engine: s.engine, buffer: r.Chat, dir: r.Dir, wake: make(chan struct{}, 1)}
	c.files.editor, c.files.afar = s.editor, s.Afar != nil
	options, id := agent.Options{Dir: s.Afar.Folder(r.Dir), Mode: s.Mode, Editor: c.Editor(), Interactive: true}, r.Key
	if id == "" {
		if id, err = s.engine.Create(options); err != nil {
			return nil, err
		}
	}
	conversation, err := s.stored(id, r.Dir)
	if err != nil {
		return nil, err
	}
	c.dir, options.Dir, options.ExtraDirs = conversation.Dir, conversation.Dir, conversation.ExtraDirs
	if r.Again && conversation.Mode != "" {
		options.Mode = "" // the user has chosen one since the flag
	}
	if c.session, err = s.engine.Open(conversation.ID, options); err != nil {
		return nil, err
	}
	c.ctx, c.stop = context.WithCancel(s.ctx)
	c.detach, err = c.session.Follow(c, func(history func(emit func(agent.Event)) error) error {
		err := history(c.Emit)
		c.change(func() {
			if c.settle(); s.Afar != nil {
				c.remark(notice, s.Afar.Notice(c.dir))
			}
		})
		return err
	})
	if err != nil {
		c.stop()
		c.session.Close()
		return nil, err
	}
	c.change(func() {
		if err := s.CheckKey(c.dir); errors.Is(err, model.ErrCredentials) {
			c.lackKey(notice, err)
		}
	})
	go c.paint()
	return c, nil
}

func (c *chat) close() {
	c.stop()
	c.detach()
	c.session.Close()
}

func (c *chat) busy() bool { return c.turns > 0 || c.running }

// change alters the chat under its lock, and has it shown.
func (c *chat) change(alter func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	alter()
	chans.Ring(c.wake)
}

// inOrder runs a job after those before it. Only the handler of notifications calls it.
func (c *chat) inOrder(job func()) {
	previous, done := c.lastJob, make(chan struct{})
	c.lastJob = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		job()
	}()
}

// Emit implements agent.Client.
func (c *chat) Emit(event agent.Event) {
	c.change(func() {
		c.take(event)
		switch event := event.(type) {
		case agent.Titled:
			c.title = plainTitle(event.Title)
		case agent.Metered:
			c.metered = event
		case agent.Cleared, agent.Compacted:
			c.metered.Last = model.Usage{}
		case agent.Resized:
			c.metered.Last = model.Usage{Input: event.Tokens}
		case agent.Finished:
			c.touched = c.touched || event.View.Kind != tools.KindRead && event.View.Kind != tools.KindSearch
			c.edited = c.edited || len(event.View.Changes) > 0 && !event.Result.Failed
		case agent.Begun:
			if !c.busy() {
				c.started = time.Now()
			}
			c.running = true
		case agent.Ended:
			c.touched, c.running = true, false
		case agent.Rewound:
			c.reread()
		}
	})
}

// reread shows the conversation as it is stored, and then the slash command that changed it, if one did.
func (c *chat) reread() {
	last := c.last()
	c.transcript = transcript{}
	if err := c.engine.History(c.session.ID, c.take); err != nil {
		c.remark(failure, err.Error())
	}
	if c.settle(); c.turns > 0 && last.kind == prompt {
		c.add(last)
	}
}

// status is what the plugin needs for the status line, and for the keys that answer.
type status struct {
	ID       string `msgpack:"id"`
	Title    string `msgpack:"title"`
	Mode     string `msgpack:"mode"`
	Text     string `msgpack:"text"`
	Working  string `msgpack:"working,omitempty"`
	Question string `msgpack:"question,omitempty"`
	Asking   string `msgpack:"asking,omitempty"`
	Edited   bool   `msgpack:"edited"`
}

func (c *chat) status(state agent.State) status {
	_, name, _ := strings.Cut(state.Model, "/")
	parts := []string{cmp.Or(name, "no model")}
	if used := c.metered.Last.Input + c.metered.Last.Output; c.metered.Window > 0 || used == 0 {
		parts = append(parts, fmt.Sprintf("%d%% context", 100*used/max(1, c.metered.Window)))
	} else {
		parts = append(parts, fmt.Sprintf("%d tokens", used))
	}
	s := status{ID: c.session.ID, Title: c.title, Mode: string(state.Mode), Text: strings.Join(append(parts, c.metered.Conversation.Dollars()), " · "), Edited: c.edited}
	if c.session.ApprovalsOff() {
		s.Mode += " · yolo"
	}
	if c.busy() {
		s.Working = time.Since(c.started).Truncate(time.Second).String()
	}
	if len(c.questions) > 0 {
		s.Question, s.Asking = c.questions[0].key, c.questions[0].headline
	}
	return s
}

func (c *chat) layOut(pieces []piece) []piece {
	pieces = c.pieces(pieces, c.dir)
	for _, held := range c.held {
		pieces = append(spaced(pieces), promptPieces("held", held.Blocks, "SvenMuted")...)
	}
	if len(c.questions) > 0 {
		pieces = append(spaced(pieces), c.questions[0].pieces...)
	}
	return pieces
}

// paint keeps the buffer up to date. Changes that come while Neovim is busy reach it as one.
func (c *chat) paint() {
	var shown, spare []piece
	var tick <-chan time.Time
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.wake:
		case <-tick:
		}
		state := c.session.State()
		c.mu.Lock()
		now, status, touched := c.layOut(spare[:0]), c.status(state), c.touched
		c.touched = false
		c.mu.Unlock()
		if touched {
			c.do("files", "refresh")
		}
		for _, step := range spliceBetween(shown, now).steps() {
			c.do("chat", "update", c.buffer, step, status)
		}
		if shown, spare, tick = now, shown, nil; status.Working != "" {
			tick = time.After(time.Second)
		}
		time.Sleep(frameTime)
	}
}

// send takes what the user typed: a reply to the question that the key names, or a message.
func (c *chat) send(r request) error {
	if c.replyInWords(r) || r.Text == "" {
		return nil
	}
	if at := slices.IndexFunc(doorCommands(), func(command agent.Command) bool { return strings.EqualFold(r.Text, "/"+command.Name) }); at >= 0 {
		c.do("replies", "command", c.buffer, doorCommands()[at].Name)
		return nil
	}
	if r.Selection != nil {
		return c.start(append(mentions(r.Text+" ", c.dir), r.Selection.block(c.dir)))
	}
	return c.start(mentions(r.Text, c.dir))
}

// doorCommands are the slash commands that concern Neovim's windows.
func doorCommands() []agent.Command {
	return []agent.Command{
		{Name: "new", Description: "Start another chat"},
		{Name: "sessions", Description: "List the chats"},
		{Name: "resume", Description: "The same as /sessions"},
		{Name: "login", Description: "Sign in and choose a model"},
		{Name: "abort", Description: "Stop the turn"},
		{Name: "stop", Description: "The same as /abort"},
		{Name: "quit", Description: "Close the chat's windows"},
		{Name: "exit", Description: "The same as /quit"},
	}
}

// start sends a message. If it never becomes part of the conversation, the prompt gets its text back.
func (c *chat) start(blocks []agent.Block) error {
	message := &agent.Prompt{Blocks: blocks, Typed: true}
	c.change(func() {
		if c.busy() {
			c.held = append(c.held, message)
		} else {
			c.started = time.Now()
		}
		c.turns++
	})
	ctx := c.ctx
	if c.session.Shared() {
		ctx = context.WithoutCancel(ctx) // the turn goes on when Neovim leaves
	}
	turn, err := c.session.Prompt(ctx, c, *message)
	go func(err error) {
		if err == nil {
			_, err = turn.Heard()
		}
		c.change(func() { c.held = slices.DeleteFunc(c.held, func(held *agent.Prompt) bool { return held == message }) })
		if err != nil {
			c.do("prompt", "give_back", c.buffer, typedText(blocks))
		}
		if turn != nil {
			_, _ = turn.Wait() // the Ended event says how it went
		}
		c.change(func() { c.turns-- })
	}(err)
	return err
}

func (c *chat) cancel(request) error {
	c.session.Cancel()
	return nil
}

func (c *chat) nextMode(request) error {
	modes := tools.Modes()
	return c.session.SetMode(modes[(slices.Index(modes, c.session.State().Mode)+1)%len(modes)])
}
