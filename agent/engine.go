// Package agent is the one engine behind every door: conversations, the loop
// and its events. It knows no wire format, and reads no configuration.
package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"sven/agent/prompt"
	"sven/agent/store"
	"sven/index/pathname"
	"sven/tools"
	"sven/tools/permission"
)

// ErrBadValue matches an error that a door should blame on its caller.
var ErrBadValue = errors.New("bad value")

type badValue string

func (e badValue) Error() string        { return string(e) }
func (e badValue) Is(target error) bool { return target == ErrBadValue }

func badValuef(format string, args ...any) error { return badValue(fmt.Sprintf(format, args...)) }

// Engine opens conversations, in any number of projects.
type Engine struct {
	Store *store.Store
	// Equip assembles what a conversation works with, from its project's settings.
	Equip func(id string, options Options) (*Kit, error)
	// Erase removes what is kept of a conversation outside the store.
	Erase func(id string) error
	// Sharing is set in a node.
	Sharing *Sharing
}

// Options are what a door brings to a conversation.
type Options struct {
	// Dir and ExtraDirs are the absolute folders of the workspace.
	Dir       string
	ExtraDirs []string
	// Mode, if set, replaces the stored or configured one.
	Mode    tools.Mode
	Editor  tools.Editor
	Servers []Server
	Prompt  ClientPrompt
	// Interactive is true where a person converses and stays between turns. Only then does the model write a title, or review the chat.
	Interactive bool
	// Trusted is the digest of project settings that the user trusts for this session only.
	Trusted string
	// Unattended is true of a script's run, which must never open a browser.
	Unattended bool
	// Fleeting closes a shared session as soon as all have left it.
	Fleeting bool
	// Tally, if set, makes all turns that share it one run, under one budget.
	Tally *Tally
	// Visitor is set where a peer, not the user, sends the prompts and reads the answers.
	Visitor *Visitor
	// CommandsChanged is for Equip, and is set by the session: call it when Kit.Commands has a new answer.
	CommandsChanged func()
}

// Server is an MCP server.
type Server struct {
	Name string
	// Type is stdio, http or sse. The first has a Command, and the others a URL.
	Type, Command, URL string
	Args               []string
	// Env holds NAME=value pairs.
	Env     []string
	Headers map[string]string
}

// ClientPrompt is a door's own addition to the system prompt.
type ClientPrompt struct {
	Text string `json:"text"`
	// Override puts the text in place of sven's own.
	Override bool `json:"override,omitzero"`
	// Base, if set, replaces sven's own text, and leaves Text an addition.
	Base string `json:"base,omitzero"`
}

// Kit is what a conversation works with.
type Kit struct {
	Settings
	Models Models
	Gate   *tools.Gate
	// Tools are offered from the start, and Groups once they are loaded.
	Tools  []tools.Tool
	Groups []tools.Group
	// Commands lists the slash commands beyond sven's own, without waiting.
	Commands func() []Command
	// Ready waits, within a limit of its own, for the groups that are still starting.
	Ready func(context.Context)
	// Brief adds to the system prompt, each time that one is written.
	Brief []func(*prompt.Source)
	// Subagents lists those that the user has defined. It may be nil.
	Subagents func() []Subagent
	// Branch returns Tools for a subagent's own workspace. Without it there is no task tool.
	Branch   func(*tools.Workspace) []tools.Tool
	Learning Learning
	// Root is the project's top folder.
	Root string
	// Warnings returns what the user should hear, each thing once.
	Warnings func() []string
	// Untrusted is set while some of the project's settings are skipped.
	Untrusted *Untrusted
	Close     func()
}

// Settings are the configured behaviour of the loop.
type Settings struct {
	Mode         tools.Mode
	Approvals    tools.Approvals
	MaxSteps     int
	SystemPrompt string
	Compaction   Compaction
	// PerRun caps one turn, and PerDay all that every sven of this user does.
	PerRun, PerDay Cap
	// Unattended caps a day's turns that have a Prompt.Purpose.
	Unattended Cap
}

// Untrusted describes project settings that wait for the user's trust.
type Untrusted struct {
	Digest string
	// Question shows what they would run or change, and Notice says that they were skipped.
	Question, Notice string
	// Trust accepts them for good.
	Trust func() error
}

// Create adds an empty conversation, and returns its id.
func (e *Engine) Create(options Options) (string, error) {
	if err := options.check(); err != nil {
		return "", err
	}
	return e.Store.Create(filepath.Clean(options.Dir))
}

// Open makes a session of a conversation. Trouble with the project's settings
// is left for the first turn to report, where every client shows it.
func (e *Engine) Open(id string, options Options) (*Session, error) {
	conversation, err := e.Store.Get(id)
	if err != nil {
		return nil, err
	}
	if conversation.Parent != "" {
		return nil, badValuef("%s is a subagent's conversation; open %s, which started it", id, conversation.Parent)
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Dir = filepath.Clean(options.Dir); permission.Resolve(options.Dir) != permission.Resolve(conversation.Dir) {
		return nil, badValuef("this conversation belongs to %s, not %s; open it from there", conversation.Dir, options.Dir)
	}
	if len(options.ExtraDirs)+len(conversation.ExtraDirs) > 0 {
		if err := e.Store.SetExtraDirs(id, options.ExtraDirs); err != nil {
			return nil, err
		}
	}
	if e.Sharing != nil {
		return e.Sharing.open(e, conversation, options), nil
	}
	return newSession(e, conversation, options), nil
}

func (o Options) check() error {
	for _, dir := range append([]string{o.Dir}, o.ExtraDirs...) {
		if !filepath.IsAbs(dir) {
			return badValuef("the folder %q must be an absolute path", dir)
		}
		if !pathname.IsDir(dir) {
			return badValuef("there is no folder %s", dir)
		}
	}
	return nil
}

// History gives the events of a conversation as it is stored. It takes no lock, and so may be called at any time.
func (e *Engine) History(id string, emit func(Event)) error {
	conversation, err := e.Store.Get(id)
	if err == nil {
		_, _, err = readLog(e.Store, conversation, replayTo(emit))
	}
	return err
}

// Delete erases a conversation and its checkpoints. Close its session first.
func (e *Engine) Delete(id string) error { return e.remove(id, (*store.Lock).Delete) }

// Discard is Delete for unattended work that has grown old. It leaves a conversation that a client has open.
func (e *Engine) Discard(id string) error {
	if err := e.remove(id, (*store.Lock).Discard); !errors.Is(err, ErrBadValue) {
		return err
	}
	return nil
}

func (e *Engine) remove(id string, erase func(*store.Lock) error) error {
	if e.Sharing != nil {
		if err := e.Sharing.evict(id); err != nil {
			return err
		}
	}
	lock, _, err := e.Store.Lock(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := e.Erase(id); err != nil {
		return err
	}
	return erase(lock)
}

// Amended gives a copy of the engine that alters each conversation's kit before it is used.
func (e *Engine) Amended(amend func(id string, kit *Kit, options Options)) *Engine {
	amended := *e
	amended.Equip = func(id string, options Options) (*Kit, error) {
		kit, err := e.Equip(id, options)
		if err == nil {
			amend(id, kit, options)
		}
		return kit, err
	}
	return &amended
}
