// Package mcp is the door for hosts that speak the Model Context Protocol, in
// both of its eras. Its wire types go no further than this package.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	wire "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/mark3labs/mcp-go/server"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
)

const instructions = "These tools work in the user's project, under sven's own permission rules. Relative paths start at its top folder. " +
	"When a call is refused, tell the user what the refusal says; do not seek the same effect another way."

// Settings are what a server offers, and where it works.
type Settings struct {
	Version string
	Tools   Offer
	// Workspace, if set, takes the place of the host's roots. Dir serves a host that has none.
	Workspace []string
	Dir, Home string
	// Mode, if set, takes the place of the configured one.
	Mode tools.Mode
	Afar *agent.Afar
	// Equip assembles sven's own tools in a workspace.
	Equip func(id string, options agent.Options) (*agent.Kit, error)
	// Prompts and Resources list those of a folder, for each request about them. A prompt's command has Expand.
	Prompts   func(dir string) ([]agent.Command, error)
	Resources func(dir string) ([]Resource, error)
}

type server struct {
	Settings
	engine *agent.Engine
	conn   *protocol.Conn
	sdk    *sdk.MCPServer
	// life ends with the server. Calls hang on it, since one can outlast its request.
	life   context.Context
	work   *protocol.Crew
	parked parking
	places protocol.Places

	// greeted is the host that sent initialize. Only handlers that have not been released touch it.
	greeted *host

	mu sync.Mutex
	// roots is the answer of a host of the old era, until it says that they have changed.
	roots   *[]string
	current *workspace
}

// Serve speaks MCP until the input ends or ctx is done, and then ends all that it started.
func Serve(ctx context.Context, in io.Reader, out io.Writer, engine *agent.Engine, settings Settings) {
	life, end := context.WithCancel(ctx)
	dialect := protocol.Dialect{Framing: protocol.Lines, CancelMethod: "notifications/cancelled", CancelKey: "requestId", CancelSilences: true}
	s := &server{Settings: settings, engine: engine, conn: protocol.NewConn(in, out, dialect), life: life, work: protocol.NewCrew(life), roots: new([]string)}
	s.places = protocol.NewPlaces()
	s.parked.byState = map[string]parkedCall{}
	hooks := &sdk.Hooks{}
	hooks.AddAfterInitialize(func(_ context.Context, _ any, request *wire.InitializeRequest, result *wire.InitializeResult) {
		s.greeted = &host{result.ProtocolVersion, request.Params.ClientInfo.Name, request.Params.Capabilities}
	})
	s.sdk = sdk.NewMCPServer("sven", s.Version, sdk.WithToolCapabilities(false), sdk.WithPromptCapabilities(false), sdk.WithResourceCapabilities(false, false),
		sdk.WithInstructions(instructions), sdk.WithHooks(hooks))
	for _, spec := range s.Tools {
		s.sdk.AddTool(describe(spec), s.newEraHandler(spec))
	}
	s.conn.Serve(ctx, s.handle)

	end()
	s.mu.Lock()
	s.retire()
	s.mu.Unlock()
	s.work.Wait()
}

// params are the parts of a request that sven reads itself. The library would
// decode a call's arguments five times, and round a large progress token.
type params struct {
	Name      string                    `json:"name"`
	Arguments jsontext.Value            `json:"arguments"`
	Meta      map[string]jsontext.Value `json:"_meta"`
	State     string                    `json:"requestState"`
	Responses map[string]jsontext.Value `json:"inputResponses"`

	// greeted is the host of a request of the old era.
	greeted *host
	// refusal is a handler's error, which the library would give another code.
	refusal error
}

func (p *params) progressToken() jsontext.Value { return p.Meta["progressToken"] }

type paramsKey struct{}

func (s *server) handle(ctx context.Context, request *protocol.Request) (any, error) {
	method := wire.MCPMethod(request.Method)
	if request.Notification {
		if method == wire.MethodNotificationRootsListChanged {
			s.forgetRoots()
		}
		return nil, nil
	}
	given, err := s.admit(request)
	if err != nil {
		return nil, err
	}
	switch method {
	case wire.MethodToolsCall:
		request.Release()
		// The end of the input does not end the wait, since a script's last looks are still answered.
		if err := cmp.Or(s.places.Take(s.life, request), s.life.Err()); err != nil {
			return nil, err
		}
		if errors.Is(context.Cause(ctx), protocol.ErrWithdrawn) {
			return nil, ctx.Err()
		}
		result, err := s.handleCall(ctx, request, given)
		if err != nil {
			return nil, err
		}
		return bulky(result)
	case wire.MethodPromptsList, wire.MethodPromptsGet:
		return s.askLibrary(ctx, request, given, s.stockPrompts)
	case wire.MethodResourcesList, wire.MethodResourcesRead:
		return s.askLibrary(ctx, request, given, s.stockResources)
	case wire.MethodSubscriptionsListen:
		notices := make(listener, 1) // sven announces no change to a list, so the only notice is the acknowledgement
		defer notices.relay(s.conn)
		ctx = s.sdk.WithContext(ctx, notices)
	case wire.MethodInitialize:
		s.forgetRoots()
	}
	return s.ask(ctx, request)
}

// admit reads a request. It refuses one that follows no handshake and names no version of the new era.
func (s *server) admit(request *protocol.Request) (*params, error) {
	if request.ID == "null" {
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "a request's id cannot be null")
	}
	if request.Params == nil {
		request.Params = []byte("{}")
	}
	given := &params{}
	if wrong, ok := errors.AsType[*json.SemanticError](protocol.Decode(request.Params, given)); ok {
		return nil, request.BadParams(fmt.Errorf("params%s has the wrong type", wrong.JSONPointer))
	}
	var version string
	if named := given.Meta[wire.MetaKeyProtocolVersion]; named != nil {
		_ = protocol.Decode(named, &version) // then it names none
	}
	switch method := wire.MCPMethod(request.Method); {
	case wire.IsModernProtocol(version), method == wire.MethodInitialize, method == wire.MethodPing:
		return given, nil
	case s.greeted != nil && method != wire.MethodServerDiscover:
		given.greeted = s.greeted
		return given, nil
	case version == "":
		return nil, protocol.Invalidf("send initialize first, or put %s in _meta", wire.MetaKeyProtocolVersion)
	default:
		return nil, wireError(wire.UnsupportedProtocolVersionError{Version: version, Supported: wire.ValidProtocolVersions}.JSONRPCError())
	}
}

func (s *server) handleCall(ctx context.Context, request *protocol.Request, given *params) (_ *wire.CallToolResult, err error) {
	spec, ok := s.Tools.listed(given.Name)
	if !ok {
		return nil, protocol.Invalidf("there is no tool %q; use one of: %s", given.Name, s.Tools.names())
	}
	if given.greeted != nil { // the library has nothing to check or add, and would take a fifth of a small call's time
		return s.start(*given.greeted, spec, given.Arguments).attend(ctx, given.progressToken()), nil
	}
	request.Params, err = json.Marshal(struct {
		Name string                    `json:"name"`
		Meta map[string]jsontext.Value `json:"_meta"`
	}{spec.Name, given.Meta}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	result, err := s.ask(context.WithValue(ctx, paramsKey{}, given), request)
	if err != nil {
		return nil, cmp.Or(given.refusal, err)
	}
	return result.(*wire.CallToolResult), nil
}

// bulky keeps the first text of a result, which may have megabytes, out of the encoder.
func bulky(result *wire.CallToolResult) (any, error) {
	if len(result.Content) == 0 {
		return result, nil
	}
	text := result.Content[0].(wire.TextContent).Text
	result.Content[0] = wire.NewTextContent("")
	type fields wire.CallToolResult // without the library's encoder, which takes four passes
	encoded, err := json.Marshal((*fields)(result), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	const opening = `"text":"`
	at := bytes.Index(encoded, []byte(opening)) + len(opening)
	return protocol.Bulky{Before: encoded[:at], Text: text, After: encoded[at:]}, nil
}

// ask has the library answer a request.
func (s *server) ask(ctx context.Context, request *protocol.Request) (any, error) {
	method, _ := jsontext.AppendQuote(nil, request.Method) // it mends the invalid UTF-8 that it reports
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%s,"params":%s}`, request.ID, method, request.Params)
	response := s.sdk.HandleMessage(ctx, message)
	if failed, ok := response.(wire.JSONRPCError); ok {
		return nil, wireError(failed)
	}
	return response.(wire.JSONRPCResponse).Result, nil
}

func wireError(response wire.JSONRPCError) error {
	return &protocol.Error{Code: int64(response.Error.Code), Message: response.Error.Message, Data: response.Error.Data}
}

// listener is the library's session for one subscriptions/listen.
type listener chan wire.JSONRPCNotification

func (listener) Initialize()                                            {}
func (listener) Initialized() bool                                      { return true }
func (listener) SessionID() string                                      { return "" }
func (l listener) NotificationChannel() chan<- wire.JSONRPCNotification { return l }

func (l listener) relay(conn *protocol.Conn) {
	for len(l) > 0 {
		notice := <-l
		_ = conn.Notify(notice.Method, notice.Params) // a failed write ends Serve
	}
}
