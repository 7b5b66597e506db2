// Package protocol is the JSON-RPC core under sven's doors. It knows framing,
// ordering and cancellation, and no door's methods.
package protocol

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"
)

// drainTime bounds the wait for last answers to a peer that may no longer read.
const drainTime = 3 * time.Second

// Dialect is what differs between the protocols.
type Dialect struct {
	Framing Framing
	// CancelMethod is the notification that cancels the request named by its parameter CancelKey.
	CancelMethod, CancelKey string
	// CancelSilences leaves a cancelled request without an answer.
	CancelSilences bool
	// ExitMethod, if set, is the message that ends Serve, also when it waits behind answers that the peer does not read.
	ExitMethod string
}

// ErrWithdrawn is the cause of a handler's context when the peer cancels the request.
var ErrWithdrawn = fmt.Errorf("the request was withdrawn: %w", context.Canceled)

// Encoded is a result that is already JSON.
type Encoded = jsontext.Value

// Handler answers a request or takes a notification. Handlers run one at a
// time in arrival order, until one calls Request.Release. An *Error reaches
// the peer as it is.
type Handler func(ctx context.Context, request *Request) (result any, err error)

// Request is an incoming request or notification.
type Request struct {
	Method string
	// ID is JSON, as the peer wrote it.
	ID string
	// Params is nil if the peer sent none.
	Params       []byte
	Notification bool
	// Release lets later messages be handled while this one goes on.
	Release func()
	// AfterReply, if the handler sets it, runs once the answer is written.
	AfterReply func()
}

// Conn is one JSON-RPC connection.
type Conn struct {
	// Faulty, if set before Serve, hears of each message that cannot be read. It must not wait.
	Faulty func(*Error)

	dialect Dialect
	stream  *stream
	rpc     *jsonrpc2.Conn
	lastID  atomic.Uint64
	// serving is closed once rpc is set.
	serving chan struct{}

	mu       sync.Mutex
	closing  bool
	handlers *Crew
	released chan struct{} // closed when the newest message lets the next one start
	cancels  map[string]context.CancelCauseFunc
}

// NewConn prepares a connection. Nothing is read or written before Serve.
func NewConn(in io.Reader, out io.Writer, dialect Dialect) *Conn {
	released := make(chan struct{})
	close(released)
	return &Conn{
		dialect:  dialect,
		stream:   &stream{in: bufio.NewReaderSize(in, 16<<10), out: out, framing: dialect.Framing, outbox: make(chan letter), closed: make(chan struct{})},
		serving:  make(chan struct{}),
		released: released,
		cancels:  map[string]context.CancelCauseFunc{},
	}
}

// Serve handles messages until the input ends, the output breaks or ctx is
// done. It then cancels the handlers, and waits for their answers.
func (c *Conn) Serve(ctx context.Context, handler Handler) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.stream.ended, c.handlers = stop, NewCrew(ctx)
	go c.stream.writeAll()

	c.mu.Lock() // the first message waits here until c.rpc is set
	c.rpc = jsonrpc2.NewConn(context.WithoutCancel(ctx), c.stream,
		dispatcher(func(message *jsonrpc2.Request) { c.dispatch(ctx, handler, message) }),
		jsonrpc2.SetLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)))
	c.mu.Unlock()
	close(c.serving)
	defer c.rpc.Close()

	<-ctx.Done()
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	drained := make(chan struct{})
	go func() { c.handlers.Wait(); close(drained) }()
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
}

type dispatcher func(*jsonrpc2.Request)

func (d dispatcher) Handle(_ context.Context, _ *jsonrpc2.Conn, message *jsonrpc2.Request) {
	d(message)
}

// dispatch runs on the reader, and so must never wait.
func (c *Conn) dispatch(ctx context.Context, handler Handler, message *jsonrpc2.Request) {
	request := &Request{Method: message.Method, ID: message.ID.Str, Params: c.stream.params, Notification: message.Notif}
	if fault := c.stream.fault; fault != nil {
		if c.Faulty != nil {
			c.Faulty(fault)
		}
		handler = func(context.Context, *Request) (any, error) { return nil, fault }
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		return
	}
	if request.Notification && request.Method == c.dialect.CancelMethod {
		var params map[string]jsontext.Value
		if json.Unmarshal(request.Params, &params) == nil {
			if cancel := c.cancels[string(params[c.dialect.CancelKey])]; cancel != nil {
				cancel(ErrWithdrawn)
			}
		}
		return
	}
	if exit := c.dialect.ExitMethod; exit != "" && request.Method == exit {
		time.AfterFunc(drainTime, c.stream.ended)
		handler = func(context.Context, *Request) (any, error) { c.stream.ended(); return nil, nil }
	}
	ctx, cancel := context.WithCancelCause(ctx)
	if !request.Notification {
		c.cancels[message.ID.Str] = cancel
	}
	previous, released := c.released, make(chan struct{})
	c.released = released
	request.Release = sync.OnceFunc(func() { close(released) })

	c.handlers.Go(func() {
		defer cancel(nil)
		defer request.Release()
		<-previous
		started := time.Now()
		result, err := handle(ctx, handler, request)
		slog.Debug("handled", "method", request.Method, "took", time.Since(started), "failed", err != nil)
		if !request.Notification {
			c.reply(ctx, message.ID, result, err)
		}
		if request.AfterReply != nil {
			request.AfterReply()
		}
	})
}

func handle(ctx context.Context, handler Handler, request *Request) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("handler panicked", "method", request.Method, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in sven broke %s: %v", request.Method, cause)
		}
	}()
	return handler(ctx, request)
}

// Verbatim is a result that is known to be compact JSON, and is sent as it is. jsonrpc2 would parse it three more times.
type Verbatim []byte

func (c *Conn) reply(ctx context.Context, id jsonrpc2.ID, result any, err error) {
	c.mu.Lock()
	delete(c.cancels, id.Str)
	c.mu.Unlock()

	if c.dialect.CancelSilences && errors.Is(context.Cause(ctx), ErrWithdrawn) {
		return
	}
	if bulky, ok := result.(Bulky); ok && err == nil {
		c.stream.writeBulky(id.Str, bulky)
		return
	}
	if encoded, ok := result.(Verbatim); ok && err == nil {
		_ = c.stream.write(slices.Concat([]byte(`{"id":`+id.Str+`,"result":`), encoded, []byte(`,"jsonrpc":"2.0"}`))) // a failed write ends Serve
		return
	}
	response := &jsonrpc2.Response{ID: id}
	if result == nil {
		result = struct{}{}
	}
	if err == nil {
		err = response.SetResult(result)
	}
	if err != nil {
		response.Error = wireError(err)
	}
	_ = c.rpc.SendResponse(ctx, response) // a failed write ends Serve
}

// Notify sends a notification, and waits while the peer is not reading.
func (c *Conn) Notify(method string, params any) error {
	message, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", method, params}, lenient)
	if err != nil {
		return err
	}
	return c.stream.write(message)
}

// Call sends a request and decodes its answer into result. If ctx ends first,
// the peer is told that the request is withdrawn.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	select {
	case <-c.serving:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	id := c.lastID.Add(1)
	key, answer := strconv.FormatUint(id, 10), new([]byte)
	c.stream.results.Store(key, answer)
	defer c.stream.results.Delete(key)
	err := c.rpc.Call(ctx, method, params, nil, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if err != nil && ctx.Err() != nil {
		_ = c.Notify(c.dialect.CancelMethod, map[string]uint64{c.dialect.CancelKey: id}) // a failed write ends Serve
		return ctx.Err()
	}
	if err != nil || result == nil {
		return peerError(err)
	}
	return Decode(*answer, result)
}
