// Package tools defines what a tool is, and holds the gate that every tool
// call passes. It knows nothing of models, conversations or protocols.
package tools

import (
	"context"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"sven/tools/permission"
)

// Spec is a tool as a model or a host is told of it.
type Spec struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments.
	Schema []byte
	Traits
}

// Tool turns arguments into an Action. Prepare changes nothing.
type Tool interface {
	Spec() Spec
	Prepare(ctx context.Context, args []byte) (*Action, error)
}

// Effect is what an Action does, and so which rules judge it.
type Effect int

// The zero Effect is the most guarded.
const (
	// Reaches acts on the world outside the workspace, as an MCP tool may.
	Reaches Effect = iota
	// Reads looks at View.Paths or, with Action.Outbound, at the web, and may run beside other such actions.
	Reads
	// Writes makes View.Changes.
	Writes
	// Executes runs Action.Command.
	Executes
	// Converses touches only the conversation and what it started.
	Converses
	// Learns writes what later conversations will obey, such as a memory or a skill.
	Learns
	// Escalates widens what the conversation may do, so only the user can allow it.
	Escalates
	// Operates changes something that is no file of the user's, such as a debugged board. It runs
	// in agent mode only, asks only about Action.Concerns, and takes no checkpoint.
	Operates
)

// Kind tells a door which icon suits an Action.
type Kind string

// The kinds of action.
const (
	KindRead    Kind = "read"
	KindEdit    Kind = "edit"
	KindDelete  Kind = "delete"
	KindSearch  Kind = "search"
	KindFetch   Kind = "fetch"
	KindExecute Kind = "execute"
	KindThink   Kind = "think"
	KindMode    Kind = "switch_mode"
	KindOther   Kind = "other"
)

// Action is a call made concrete: the user approves exactly what Run does.
type Action struct {
	Effect Effect
	View
	Command  *Command
	Outbound *Outbound
	// Concerns are grounds for asking that only the tool knows. They add to those
	// of the Effect, and with Reaches they replace the question about the tool.
	Concerns []permission.Concern
	// Elsewhere says that the work is another machine's, so that it may run beside others.
	Elsewhere bool
	// Run returns an error for a failure that the model should hear of.
	Run func(ctx context.Context, permit Permit) (Result, error)
}

// Act makes an Action that needs no Permit, and whose work gives only text.
func Act(effect Effect, view View, work func(context.Context) (string, error)) *Action {
	return &Action{Effect: effect, View: view, Run: func(ctx context.Context, _ Permit) (Result, error) {
		text, err := work(ctx)
		return Result{Text: text}, err
	}}
}

// View is what a user is shown of an Action.
type View struct {
	// Title is one plain line, such as "Read main.go".
	Title string `json:"title"`
	Kind  Kind   `json:"kind"`
	// Paths are absolute.
	Paths []string `json:"paths,omitzero"`
	// Line, counted from 1, is the place of interest in the first path.
	Line    int      `json:"line,omitzero"`
	Changes []Change `json:"changes,omitzero"`
	// Dir is where a command runs.
	Dir string `json:"dir,omitzero"`
	// Arguments is what did not fit in Title, such as indented JSON or a mail's body. A question shows all of it.
	Arguments string `json:"-"`
}

// Language is that of Arguments, for a code fence.
func (v View) Language() string {
	if value := jsontext.Value(v.Arguments); value.Kind() == '{' && value.IsValid() {
		return "json"
	}
	return "text"
}

// Change is one file's whole text before and after an Action. Old is empty for
// a file that is binary or holds credentials.
type Change struct {
	Path    string `json:"path"`
	Old     string `json:"old,omitzero"`
	New     string `json:"new,omitzero"`
	Created bool   `json:"created,omitzero"`
	Deleted bool   `json:"deleted,omitzero"`
	// Skipped counts the lines before Old and New, where Shown has cut them to an excerpt.
	Skipped int `json:"skipped,omitzero"`
	// Buffered is true if the write goes through the editor, and Old is its buffer.
	Buffered bool `json:"-"`
}

// Command is shell text that an Action runs, or types into a running program.
type Command struct {
	Text string
	Dir  string
	// Unsandboxed asks to run outside the sandbox.
	Unsandboxed bool
	// Access asks for grants that widen the sandbox, such as "network".
	Access []string
}

// Permit is what the gate hands to an Action that it lets run.
type Permit struct {
	// CallID ties a question to the running call.
	CallID string
	// User can be told or asked something while the action runs.
	User User
	// Mode is the turn's, which for a subagent may be narrower than the user's.
	Mode Mode
	// Consult is nil where there is no model, as for an MCP host.
	Consult Consulter
	// Output shows the user what the action prints while it runs.
	Output io.Writer
	// Sandboxed says that a command must run in the sandbox, widened by Access.
	// For a fetch, Access has the sites that the user has just allowed.
	Sandboxed bool
	Access    []string
}

// Result is what a call gives the model.
type Result struct {
	Text   string  `json:"text"`
	Images []Image `json:"images,omitzero"`
	Failed bool    `json:"failed,omitzero"`
	// Cancelled is true of a call that the user stopped, or kept from starting.
	Cancelled bool `json:"cancelled,omitzero"`
	// Denied is true of a call that was not run because the user said no.
	Denied bool `json:"denied,omitzero"`
	// Stranger is true of a result that holds a stranger's text, such as a web page.
	Stranger bool `json:"stranger,omitzero"`
	// Exit is set once a command has ended.
	Exit *Exit `json:"exit,omitzero"`
	// Seen names the versions of files that the model knows from this result.
	Seen []Version `json:"seen,omitzero"`
	// Data says all that Text does, for a program. See Gives.
	Data any `json:"-"`
	// Notes are what was added to Text after the tool had made it.
	Notes []string `json:"-"`
	// Room, if it is above the output limit, is the size at which the gate cuts Text.
	Room int `json:"-"`
}

// AddNote adds a paragraph to the text.
func (r *Result) AddNote(note string) {
	r.Text, r.Notes = r.Text+"\n\n"+note, append(r.Notes, note)
}

// Image is an encoded picture.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// Exit is how a command ended. Death by signal N is code 128+N.
type Exit struct {
	Code int `json:"code"`
}
