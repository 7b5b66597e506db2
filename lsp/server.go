// Package lsp is sven as a language server. docs/language-server.md says what it offers.
package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	wire "go.lsp.dev/protocol"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
)

const (
	codeNotInitialized = -32002
	codeRequestFailed  = -32803
)

// Settings are what the server needs beside the engine.
type Settings struct {
	Version string
	Linters []Linter
	// Open gives a folder's workspace, with no model and no other program.
	Open func(dir string) (ws *tools.Workspace, release func(), err error)
	// KeyAdvice says how to get a model key.
	KeyAdvice func(context.Context) string
}

// Linter checks the files of one kind.
type Linter struct {
	// Code labels its diagnostics.
	Code string
	// Check is given every open file after every change, so it must be quick to pass over the others.
	Check func(path string, text []byte) []Problem
}

// Problem is a linter's remark on a line, counted from 1.
type Problem struct {
	Line int
	// Severity is error, warning, info or hint.
	Severity, Message string
}

type phase int

const (
	starting phase = iota
	serving
	shutDown
)

type server struct {
	Settings
	engine *agent.Engine
	conn   *protocol.Conn
	places protocol.Places
	// life ends at shutdown, and the background work with it.
	life       context.Context
	retire     context.CancelFunc
	background sync.WaitGroup

	// Only handlers that have not released their request touch phase. client is set once, by initialize.
	phase  phase
	client client

	publisher publisher
	// jobs holds, by progress token, what cancels each running command, and busy the commands by name and file.
	jobs, busy sync.Map
	lastToken  atomic.Int64
	// distrusted holds the questions about a project's settings that the user has said no to.
	distrusted sync.Map
	// notes is a private folder for explanations. It is made on first use.
	notes     func() (string, error)
	notesMade atomic.Bool

	mu        sync.Mutex
	folders   []*folder
	documents map[string]*document // by the path that the editor gave
}

// Serve works with one editor until it leaves, and reports whether it asked for a shutdown first.
func Serve(ctx context.Context, in io.Reader, out io.Writer, engine *agent.Engine, settings Settings) (orderly bool) {
	s := &server{Settings: settings, engine: engine, documents: map[string]*document{}, places: protocol.NewPlaces()}
	s.conn = protocol.NewConn(in, out, protocol.Dialect{Framing: protocol.Headers, CancelMethod: wire.MethodCancelRequest, CancelKey: "id", ExitMethod: wire.MethodExit})
	s.life, s.retire = context.WithCancel(ctx)
	s.publisher = publisher{wake: make(chan struct{}, 1), sent: map[string]publication{}}
	s.notes = sync.OnceValues(func() (string, error) {
		s.notesMade.Store(true)
		return os.MkdirTemp("", "sven-")
	})
	s.conn.Serve(ctx, s.handle)
	s.retire()
	s.background.Wait()
	for _, f := range s.folderList() {
		f.close()
	}
	if s.notesMade.Load() {
		dir, _ := s.notes()
		_ = os.RemoveAll(dir) // the system clears what is left
	}
	return s.phase == shutDown
}

func (s *server) handle(ctx context.Context, request *protocol.Request) (any, error) {
	switch {
	case s.phase == starting && request.Method != wire.MethodInitialize:
		return nil, protocol.Errorf(codeNotInitialized, "send initialize first")
	case s.phase == serving && request.Method == wire.MethodInitialize:
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "initialize may be sent only once")
	case s.phase == shutDown:
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "the server is shut down; send exit")
	case request.Notification:
		if err := s.notified(request); err != nil {
			slog.Warn("a notification was dropped", "method", request.Method, "error", err)
		}
		return nil, nil
	case request.Method != wire.MethodWorkspaceExecuteCommand: // which can take minutes, and has a small answer
		if err := s.places.Take(ctx, request); err != nil {
			return nil, err
		}
	}
	result, err := s.answer(ctx, request)
	if err != nil {
		return nil, err
	}
	return protocol.Verbatim(encode(result)), nil
}

func (s *server) answer(ctx context.Context, request *protocol.Request) (any, error) {
	switch request.Method {
	case wire.MethodInitialize:
		return serve(ctx, request, s.initialize)
	case wire.MethodShutdown:
		s.phase = shutDown
		s.retire()
		return nil, nil
	case wire.MethodTextDocumentDiagnostic:
		return serve(ctx, request, s.pullDiagnostics)
	case wire.MethodWorkspaceDiagnostic:
		return serve(ctx, request, s.pullWorkspace)
	case wire.MethodTextDocumentDocumentSymbol:
		return serve(ctx, request, s.documentSymbols)
	case wire.MethodWorkspaceSymbol:
		return serve(ctx, request, s.workspaceSymbols)
	case wire.MethodTextDocumentCodeAction:
		return serve(ctx, request, s.codeActions)
	case wire.MethodWorkspaceExecuteCommand:
		return serve(ctx, request, s.execute)
	default:
		return nil, protocol.Errorf(protocol.CodeUnknownMethod, "sven does not offer %s", request.Method)
	}
}

func (s *server) notified(request *protocol.Request) error {
	switch request.Method {
	case wire.MethodInitialized:
		s.publisher.start.Do(s.startPublishing)
	case wire.MethodTextDocumentDidOpen:
		return take(request, s.didOpen)
	case wire.MethodTextDocumentDidChange:
		return take(request, s.didChange)
	case wire.MethodTextDocumentDidSave:
		return take(request, s.didSave)
	case wire.MethodTextDocumentDidClose:
		return take(request, s.didClose)
	case wire.MethodWorkspaceDidChangeWorkspaceFolders:
		return take(request, s.didChangeFolders)
	case wire.MethodWorkspaceDidRenameFiles:
		return take(request, s.didRename)
	case wire.MethodWindowWorkDoneProgressCancel:
		return take(request, s.cancelProgress)
	}
	return nil
}

// serve calls a request's handler, which calls release once it has the documents that it needs.
func serve[Params any](ctx context.Context, request *protocol.Request, handler func(ctx context.Context, params *Params, release func()) (any, error)) (any, error) {
	var params Params
	if err := wire.Unmarshal(request.Params, &params); err != nil {
		return nil, request.BadParams(err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return handler(ctx, &params, request.Release)
}

func take[Params any](request *protocol.Request, handler func(*Params)) error {
	var params Params
	err := wire.Unmarshal(request.Params, &params)
	if err == nil {
		handler(&params)
	}
	return err
}

// encode uses the types' own encoder, the only one that knows their unions and optional fields.
func encode(value any) jsontext.Value {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err) // it takes any text, and so fails only on a type that it cannot encode
	}
	return encoded
}

// notify drops its error, since a failed write ends Serve.
func (s *server) notify(method string, params any) { _ = s.conn.Notify(method, encode(params)) }

func (s *server) show(kind wire.MessageType, text string) {
	if !strings.HasPrefix(text, "sven") {
		text = "sven: " + text
	}
	s.notify(wire.MethodWindowShowMessage, &wire.ShowMessageParams{Type: kind, Message: text})
}

// failed shows an error too, since some editors only log a command's.
func (s *server) failed(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	s.show(wire.MessageTypeError, err.Error())
	return protocol.Errorf(codeRequestFailed, "%v", err)
}
