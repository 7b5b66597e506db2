package agent

import (
	"context"

	"sven/agent/model"
	"sven/agent/store"
	"sven/tools"
)

// Client is a door's view of a conversation.
type Client interface {
	// Emit gets every event once, in order. A slow client slows the turn.
	Emit(Event)
	// Approve is asked of the client that started the turn and, in a shared session, of all others too.
	Approve(ctx context.Context, request tools.Request) (tools.Answer, error)
}

// Event is something that happened in a conversation: one of the types in this file.
type Event interface{ isEvent() }

type event struct{}

func (event) isEvent() {}

// Prompted is the user's message, in a replay or from another client.
type Prompted struct {
	event  `json:"-"`
	ID     string  `json:"id"`
	Blocks []Block `json:"blocks"`
	// Command is what the user typed, if Blocks are what it stands for. Anyone may have written those.
	Command string `json:"command,omitzero"`
	// Joined is true of a message that was sent during a turn, and became part of it.
	Joined bool `json:"joined,omitzero"`
	// Stranger is true of a message that holds a stranger's text, such as a webhook's payload.
	Stranger bool `json:"stranger,omitzero"`
}

// Heard is Prompted for the client that sent the message. A slash command is heard too, but not stored.
type Heard struct{ Prompted }

// Block is one piece of a prompt: text, an image, or an attachment with or without its text.
type Block struct {
	Text  string       `json:"text,omitzero"`
	Image *model.Image `json:"image,omitzero"`
	URI   string       `json:"uri,omitzero"`
	Name  string       `json:"name,omitzero"`
}

// Begun says that the prompt is stored, and that the model is about to be asked.
type Begun struct{ event }

// Ended is the last event of a turn or a slash command, also of one that failed before it was heard.
type Ended struct {
	event
	Stop Stop
	Err  error
	// Answer is what Turn.Answer gives.
	Answer tools.Result
}

// Channel says what a Streamed event carries.
type Channel int

// Output is what a running tool prints.
const (
	Answer Channel = iota
	Thought
	Output
)

// Streamed is the next piece of text on a channel.
type Streamed struct {
	event
	Channel Channel
	// ID names the reply that holds an answer or a thought, in a replay too. For Output it is the call's.
	ID   string
	Text string
}

// Called announces a tool call, before any question or output.
type Called struct {
	event
	Call model.Call
	View tools.View
}

// Running says that the gate has let a call through.
type Running struct {
	event
	CallID string
}

// Finished is a call's result.
type Finished struct {
	event `json:"-"`
	// Call is stored with the reply that made it.
	Call   model.Call   `json:"-"`
	CallID string       `json:"call_id"`
	View   tools.View   `json:"view"`
	Result tools.Result `json:"result"`
}

// Delegated is an event of the subagent that a call has started, from Begun to Ended. It is not stored.
// A door may ignore these: a line for each step also comes as the call's Output.
type Delegated struct {
	event
	CallID, Title, Dir string
	// Child is only for its ID, Cancel and CancelCall.
	Child *Session
	Event Event
}

// Waiting says that a subagent has begun or ceased to wait for the user. It comes only within Delegated.
type Waiting struct {
	event
	ForUser bool
}

// Planned is the whole to-do list.
type Planned struct {
	event `json:"-"`
	Todos []Todo `json:"todos"`
}

// Metered follows each reply of the model.
type Metered struct {
	event
	Last         model.Usage
	Conversation store.Spend
	// Window is the size of the model's context, or 0 if unknown.
	Window int
}

// Changed reports that something in the State has.
type Changed struct {
	event
	Before, State State
}

// Compacting says that a summary is being written. A Compacted with its ID follows.
type Compacting struct {
	event
	ID string
}

// Compacted says that the conversation was shortened for the model, unless Err is set.
type Compacted struct {
	event
	ID, Strategy, Summary string
	// Before and After are estimates, in tokens.
	Before, After int
	Err           error
}

// Rewound says that messages were taken back, brought back or revised. Engine.History gives them as they now are.
type Rewound struct{ event }

// Cleared keeps all before it from the model.
type Cleared struct {
	event `json:"-"`
}

// Offered reports a new list of slash commands.
type Offered struct {
	event
	Commands []Command
}

// Titled reports a new title.
type Titled struct {
	event
	Title string
}

// Notice is a warning for the user. It is not stored, and the model does not see it.
type Notice struct {
	event
	Text string
}
