package acp

import (
	"context"
	"errors"
	"io"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/protocol"
)

// Host does a guest's task. It alone decides where and how that runs, and what the guest hears of it.
type Host interface {
	// Admit takes the _meta of session/new, which may be nil, and names the session.
	Admit(meta []byte) (id string, err error)
	// Perform starts the task unless it has been, calls begun, and waits for its end. The task outlasts ctx.
	Perform(ctx context.Context, text string, begun func(), emit func(agent.Event)) (Report, error)
	// Cancel stops the task, or keeps it from starting, and waits for its end.
	Cancel(ctx context.Context) (Report, error)
}

// Report is how a task ended. Meta is the _meta of the answer.
type Report struct {
	Stop agent.Stop
	Meta any
}

// guest is the server for a client that is not the user. It has no engine, and so no way to the user's conversations.
type guest struct {
	*server
	host     Host
	end      *session
	prompted bool
}

// ServeGuest speaks version 1 of ACP to a client that may open one session, send it one text, and cancel that.
// It is asked nothing, and all else that it asks or offers is refused or ignored.
func ServeGuest(ctx context.Context, in io.Reader, out io.Writer, version string, host Host) {
	g := &guest{server: &server{Settings: Settings{Version: version}, conn: NewConn(in, out)}, host: host}
	g.conn.Serve(ctx, g.handle)
}

func (g *guest) handle(ctx context.Context, request *protocol.Request) (any, error) {
	switch method := request.Method; {
	case request.Notification != (method == sdk.AgentMethodSessionCancel):
	case method == sdk.AgentMethodInitialize:
		g.version = 1
		return sdk.InitializeResponse{
			ProtocolVersion: 1, AgentInfo: g.info(), AuthMethods: []sdk.AuthMethod{},
			AgentCapabilities: sdk.AgentCapabilities{SessionCapabilities: sdk.SessionCapabilities{Close: &sdk.SessionCloseCapabilities{}}},
		}, nil
	case g.version == 0:
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "send initialize first")
	case method == sdk.AgentMethodSessionNew:
		return decoded(g.admit)(ctx, request)
	case method == sdk.AgentMethodSessionPrompt:
		return decoded(g.perform)(ctx, request)
	case method == sdk.AgentMethodSessionCancel, method == sdk.AgentMethodSessionClose:
		return decoded(g.cancel)(ctx, request)
	}
	return nil, protocol.Errorf(protocol.CodeUnknownMethod, "a peer may use only initialize, session/new, session/prompt, session/cancel and session/close")
}

// guestOpening leaves out the folders, the servers and the system prompt, which are not a guest's to choose.
type guestOpening struct {
	Meta jsontext.Value `json:"_meta"`
}

func (g *guest) admit(_ context.Context, _ *protocol.Request, params guestOpening) (any, error) {
	if g.end != nil {
		return nil, protocol.Invalidf("a peer's connection has one session; open another stream for another task")
	}
	id, err := g.host.Admit(params.Meta)
	if err != nil {
		return nil, protocol.Invalidf("%v", err)
	}
	g.end = g.newEnd(sdk.SessionId(id), agent.Options{})
	return sessionRef{g.end.id}, nil
}

func (g *guest) check(ref sessionRef) error {
	if g.end == nil || ref.ID != g.end.id {
		return coded(errInactive, ref.ID)
	}
	return nil
}

type guestAnswer struct {
	Stop sdk.StopReason `json:"stopReason,omitzero"`
	Meta any            `json:"_meta"`
}

func (g *guest) perform(ctx context.Context, request *protocol.Request, params promptRequest) (any, error) {
	if err := g.check(params.sessionRef); err != nil {
		return nil, err
	}
	if g.prompted {
		return nil, protocol.Invalidf("a peer's session takes one prompt; open another stream for another task")
	}
	var texts []string
	for _, content := range params.Prompt {
		if content.Type != "text" || content.Text == nil {
			return nil, protocol.Invalidf("a peer's task is text only, with no images, links or attachments")
		}
		texts = append(texts, *content.Text)
	}
	begun := func() { g.prompted = true; request.Release() }
	report, err := g.host.Perform(ctx, strings.Join(texts, "\n"), begun, g.end.encoder.Emit)
	if errors.Is(context.Cause(ctx), protocol.ErrWithdrawn) {
		report, err = g.host.Cancel(context.WithoutCancel(ctx))
	}
	return guestAnswer{stopReason(report.Stop), report.Meta}, err
}

func (g *guest) cancel(ctx context.Context, _ *protocol.Request, params sessionRef) (any, error) {
	if err := g.check(params); err != nil {
		return nil, err
	}
	report, err := g.host.Cancel(ctx)
	return guestAnswer{Meta: report.Meta}, err
}
