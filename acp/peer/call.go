package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"sven/acp"
	"sven/agent/node/mesh"
	"sven/protocol"
	"sven/tools"
	"sven/tools/neat"
)

const (
	// openingTime is what a peer has for the exchanges before the task.
	openingTime = 20 * time.Second
	// mostUpdates is how many messages a peer may send about one task.
	mostUpdates = 100_000
	mostLine    = 200
	mostFailure = 2000
)

// call is the client's side of a task, over as many streams as that takes.
type call struct {
	reach    mesh.Reach
	peer     string
	ticket   ticket
	progress io.Writer
	// sent is true once the peer may have the task.
	sent bool
}

// unopened is the mesh's own account of why there is no stream.
type unopened struct{ error }

func (e unopened) Unwrap() error { return e.error }

type (
	textBlock struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	// inSession holds the parameters of session/prompt and session/close, and the answer to session/new.
	inSession struct {
		ID     string      `json:"sessionId"`
		Prompt []textBlock `json:"prompt,omitzero"`
	}
	ending struct {
		Stop sdk.StopReason `json:"stopReason"`
		Meta meta[receipt]  `json:"_meta"`
	}
)

func (c *call) prompt(ctx context.Context, text string) (Answer, error) {
	answer, end, err := c.exchange(ctx, sdk.AgentMethodSessionPrompt, []textBlock{{"text", text}})
	if failure := end.Meta.Task.Failure; err == nil && (failure != "" || end.Stop != sdk.StopReasonEndTurn) {
		err = errors.New("the task did not finish: " + neat.Excerpt(cmp.Or(failure, string(end.Stop)), mostFailure))
	}
	return answer, err
}

func (c *call) close(ctx context.Context) (Answer, error) {
	answer, _, err := c.exchange(ctx, sdk.AgentMethodSessionClose, nil)
	return answer, err
}

// exchange opens a stream and the task's session, and makes one request in it.
func (c *call) exchange(ctx context.Context, method string, prompt []textBlock) (answer Answer, end ending, err error) {
	stream, err := c.reach.Open(ctx, c.peer, Protocol)
	if err != nil {
		return answer, end, unopened{err}
	}
	wire := &link{ReadWriteCloser: stream, messages: mostUpdates}
	open, hangUp := context.WithCancel(ctx)
	context.AfterFunc(open, func() { _ = stream.Close() })
	conn, ear := acp.NewConn(wire, wire), &listener{call: c, refuse: func(reason error) { wire.refuse(reason); hangUp() }}
	conn.Faulty = func(fault *protocol.Error) {
		if !wire.broken.Load() { // which cuts a sound message short
			ear.refuse(errors.New(neat.Excerpt(fault.Message, mostLine)))
		}
	}
	var serving sync.WaitGroup
	serving.Go(func() { conn.Serve(open, ear.handle) })

	// Hanging up ends a request. To withdraw it would cancel the task.
	ask := func(method string, params, result any) error {
		return conn.Call(context.WithoutCancel(ctx), method, params, result)
	}
	silence := time.AfterFunc(openingTime, hangUp)
	session, err := c.openSession(ask)
	if silence.Stop(); err == nil {
		if c.sent && prompt != nil {
			c.show("The link is back.")
		}
		c.sent, session.Prompt = true, prompt
		err = ask(method, session, &end)
	}
	lost := wire.broken.Load() || open.Err() != nil
	hangUp()
	serving.Wait() // for the updates that came before the answer

	switch fault := wire.fault.Load(); {
	case fault != nil:
		err = fmt.Errorf("the peer's answer was refused: %w", *fault)
	case err == nil:
		answer = Answer{tools.Mend(ear.answer.String()), end.Meta.Task.Spend}
	case lost:
		err = errLost
	default:
		err = errors.New("the peer refused: " + neat.Excerpt(err.Error(), mostFailure))
	}
	return answer, end, err
}

func (c *call) openSession(ask func(method string, params, result any) error) (session inSession, err error) {
	type version struct {
		Number int `json:"protocolVersion"`
	}
	type opening struct {
		Dir     string       `json:"cwd"`
		Servers []struct{}   `json:"mcpServers"`
		Meta    meta[ticket] `json:"_meta"`
	}
	if err = ask(sdk.AgentMethodInitialize, version{1}, nil); err == nil {
		err = ask(sdk.AgentMethodSessionNew, opening{"/", []struct{}{}, meta[ticket]{c.ticket}}, &session)
	}
	return session, err
}

func (c *call) show(line string) {
	if line != "" {
		_, _ = fmt.Fprintln(c.progress, line) // the display is best effort
	}
}

// listener hears a peer on one stream. It offers the peer nothing: no files, no terminal and no answers to questions.
type listener struct {
	*call
	refuse func(reason error)
	answer strings.Builder
}

func (l *listener) handle(_ context.Context, request *protocol.Request) (any, error) {
	if request.Method != sdk.ClientMethodSessionUpdate {
		return nil, protocol.Errorf(protocol.CodeUnknownMethod, "a delegating node takes only session/update")
	}
	var params struct {
		Update struct {
			Kind    string           `json:"sessionUpdate"`
			Message string           `json:"messageId"`
			Title   string           `json:"title"`
			Status  string           `json:"status"`
			Content protocol.Encoded `json:"content"`
		} `json:"update"`
	}
	if err := protocol.Decode(request.Params, &params); err != nil {
		return nil, err
	}
	switch update := params.Update; {
	case update.Kind == "tool_call":
		l.show(neat.Excerpt(update.Title, mostLine))
	case update.Kind == "tool_call_update" && update.Status == string(sdk.ToolCallStatusFailed):
		l.show("  failed")
	case update.Kind == "agent_message_chunk":
		var content textBlock
		_ = protocol.Decode(update.Content, &content) // then it has no text
		l.hear(update.Message, content.Text)
	}
	return nil, nil
}

func (l *listener) hear(message, text string) {
	switch {
	case message != answerID:
		l.show(neat.Excerpt(text, mostLine))
	case l.answer.Len()+len(text) > mostPayload:
		l.refuse(fmt.Errorf("it is over the limit of %d MiB", mostPayload>>20))
	default:
		l.answer.WriteString(text)
	}
}
