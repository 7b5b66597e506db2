package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sven/tools/permission"
)

// Mode limits what a conversation may do.
type Mode string

// Only ModeAgent changes anything.
const (
	ModeResearch Mode = "research"
	ModePlan     Mode = "plan"
	ModeAgent    Mode = "agent"
)

// Modes lists the modes from the widest to the narrowest.
func Modes() []Mode { return []Mode{ModeAgent, ModePlan, ModeResearch} }

// ParseMode reads a mode's name as people type it.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(strings.ToLower(name)); slices.Contains(Modes(), mode) {
		return mode, nil
	}
	return "", fmt.Errorf("there is no mode %q; choose agent, plan or research", name)
}

// Narrower reports whether the mode allows less than another. An empty one is wider than any.
func (m Mode) Narrower(than Mode) bool { return slices.Index(Modes(), m) > slices.Index(Modes(), than) }

// Purpose says in one line what the mode is for.
func (m Mode) Purpose() string {
	switch m {
	case ModePlan:
		return "Study the code and propose a plan; change nothing"
	case ModeResearch:
		return "Read the code and answer questions; change nothing"
	default:
		return "Read, edit and run commands"
	}
}

// Approvals says what becomes of an action that needs the user's approval.
type Approvals string

// ApprovalsOff also lifts the sandbox.
const (
	ApprovalsAsk  Approvals = "ask"
	ApprovalsDeny Approvals = "deny"
	ApprovalsOff  Approvals = "off"
)

// Stance is what the user has chosen for a conversation.
type Stance struct {
	Mode           Mode
	Approvals      Approvals
	AskBeforeEdits bool
	// Exposed is true once the conversation has taken in a stranger's text.
	Exposed bool
	// Grants last as long as the session.
	Grants []string
}

// Consent holds a Stance, which the user can change in the middle of a turn.
type Consent struct {
	mu     sync.Mutex
	stance Stance
}

// Stance returns the choices in force.
func (c *Consent) Stance() Stance {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stance
}

// Change alters them.
func (c *Consent) Change(change func(*Stance)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.stance)
}

// Answer is the user's reply to a Request.
type Answer string

// Always is kept for the project.
const (
	Once    Answer = "once"
	Session Answer = "session"
	Always  Answer = "always"
	Deny    Answer = "deny"
)

// Request asks the user to approve an action.
type Request struct {
	// CallID is empty for a question that belongs to no tool call.
	CallID string
	View   View
	// Command is the exact shell text, if there is one.
	Command string
	Reason  string
	// Grants are what Session and Always would allow from then on.
	Grants  []string
	Answers []Answer
}

// Label is how every door words an answer to the request.
func (r Request) Label(answer Answer) string {
	what := "it"
	if len(r.Grants) > 0 {
		what = "“" + strings.Join(r.Grants, "”, “") + "”"
	}
	switch answer {
	case Once:
		return "Allow once"
	case Session:
		return "Allow " + what + " for this session"
	case Always:
		return "Always allow " + what + " in this project"
	default:
		return "Deny"
	}
}

// Unanswered tells a script's author what was refused, and what would admit it.
func (r Request) Unanswered() string {
	remedy := "No pattern admits it: run it yourself, or from an editor."
	if len(r.Grants) > 0 {
		remedy = "To admit it, pass:"
		for _, grant := range r.Grants {
			remedy += " --allow " + permission.Quote(grant)
		}
	}
	return fmt.Sprintf("Refused %q, since nobody can be asked. %s %s", r.View.Title, r.Reason, remedy)
}

// Approver puts a Request to the user.
type Approver func(ctx context.Context, request Request) (Answer, error)

// unapproved is the next step after a question that no user answered.
const unapproved = "Go on without it, or say in your reply what you need."

// ErrNobodyToAsk is what an Approver returns when no user is there.
var ErrNobodyToAsk = errors.New("nobody can be asked")

var errDenied = errors.New("the user denied this. Do not seek the same effect another way: go on without it, or ask what they would prefer")

// ask returns nil only if the user allows the request.
func (t *Turn) ask(ctx context.Context, request Request) error {
	if t.Consent.Stance().Approvals == ApprovalsDeny {
		return fmt.Errorf("this needs approval, and tools.approval_mode is deny. %s %s", request.Reason, unapproved)
	}
	request.Answers = []Answer{Once, Deny}
	if len(request.Grants) > 0 {
		request.Answers = []Answer{Once, Session, Always, Deny}
	}
	if request.View.Kind == KindFetch {
		t.gate.askingOfWeb.Lock()
		defer t.gate.askingOfWeb.Unlock()
	}
	answer, err := t.Approve(ctx, request)
	switch {
	case err != nil:
		return fmt.Errorf("this needs approval, and none was given (%w). %s %s", err, request.Reason, unapproved)
	case answer == Deny || !slices.Contains(request.Answers, answer):
		return errDenied
	case answer == Session:
		t.Consent.Change(func(stance *Stance) { stance.Grants = slices.Concat(stance.Grants, request.Grants) })
	case answer == Always:
		for _, grant := range request.Grants {
			if err := t.gate.Grants.Grant(grant); err != nil {
				t.Notify(fmt.Sprintf("%q is allowed only this once: %v", grant, err))
			}
		}
	}
	return nil
}
