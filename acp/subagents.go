package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
)

// subagentUpdate announces a child session to its parent, or patches what was said of it.
type subagentUpdate struct {
	Kind         string         `json:"sessionUpdate"`
	ID           sdk.SessionId  `json:"sessionId"`
	Title        string         `json:"title,omitzero"`
	Dir          string         `json:"cwd,omitzero"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	State        stateUpdate    `json:"state"`
}

// sessionMessage is the task, as the child got it.
type sessionMessage struct {
	message
	From sdk.SessionId `json:"senderSessionId"`
	To   sdk.SessionId `json:"recipientSessionId"`
}

func isSubagent(id sdk.SessionId) bool { return strings.HasPrefix(string(id), tools.SubagentPrefix) }

func refuseSubagent(id sdk.SessionId) error {
	if isSubagent(id) {
		return protocol.Invalidf("%s is a subagent's session, whose work can only be cancelled; use its parent", id)
	}
	return nil
}

// cancellable finds a session for a cancel, which alone may be aimed at a subagent.
func (s *server) cancellable(id sdk.SessionId) (*session, error) {
	if !isSubagent(id) {
		return s.active(id)
	}
	if child, working := s.subagents.Load(id); working {
		return child.(*session), nil
	}
	return nil, protocol.Invalidf("the subagent %s is not at work", id)
}

// delegated shows a subagent as a session of its own, to a client that knows of such.
func (s *session) delegated(event agent.Delegated) {
	if !s.server.client.subagents || s.muted.Load() {
		return
	}
	id := sdk.SessionId(event.Child.ID)
	if _, begun := event.Event.(agent.Begun); begun {
		s.announceChild(id, event)
	}
	child, err := s.server.cancellable(id)
	if err != nil {
		return // it failed before it began
	}
	switch own := event.Event.(type) {
	case agent.Begun:
	case agent.Heard:
		task := userMessage(own.Prompted)
		task.Kind = "session_message"
		child.update(sessionMessage{task, s.id, id})
	case agent.Waiting:
		state := stateUpdate{State: running}
		if own.ForUser {
			state.State = requiresAction
		}
		s.reportChild(child, subagentUpdate{State: state})
	case agent.Ended:
		s.server.subagents.Delete(id)
		s.reportChild(child, subagentUpdate{State: idleAfter(own, id), Capabilities: jsontext.Value(cleared)})
	default:
		child.encoder.Emit(own)
	}
}

func (s *session) announceChild(id sdk.SessionId, event agent.Delegated) {
	child := s.server.newEnd(id, s.options)
	child.Session = event.Child
	s.server.subagents.Store(id, child)
	s.reportChild(child, subagentUpdate{Title: event.Title, Dir: event.Dir, Capabilities: jsontext.Value(cancellable), State: stateUpdate{State: running}})
	s.children.Store(event.CallID, id)
	s.updateCall(event.CallID, callUpdate{Content: []callContent{}})
}

// reportChild tells the parent of a child's state. In version 2 the child says so too.
func (s *session) reportChild(child *session, update subagentUpdate) {
	update.Kind, update.ID = "subagent_update", child.id
	if s.update(update); s.server.version > 1 {
		update.State.Kind = "state_update"
		child.update(update.State)
	}
}

// withChild puts the link to a task's subagent before what its call shows.
func (s *session) withChild(callID string, content []callContent) []callContent {
	if id, found := s.children.Load(callID); found && content != nil {
		return append([]callContent{{Type: "session", Session: id.(sdk.SessionId)}}, content...)
	}
	return content
}

// isTask reports whether a question that names the call is a subagent's.
func (s *session) isTask(callID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := s.calls[callID]
	return call != nil && call.Call.Name == agent.TaskTool
}
