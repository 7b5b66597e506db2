package protocol

import (
	"context"
	"errors"
	"fmt"

	"github.com/sourcegraph/jsonrpc2"
)

// The error codes that the protocols share.
const (
	CodeParse          = jsonrpc2.CodeParseError
	CodeInvalidRequest = jsonrpc2.CodeInvalidRequest
	CodeUnknownMethod  = jsonrpc2.CodeMethodNotFound
	CodeInvalidParams  = jsonrpc2.CodeInvalidParams
	CodeInternal       = jsonrpc2.CodeInternalError
	CodeCancelled      = -32800
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int64
	Message string
	Data    any
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error with no data.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func wireError(err error) *jsonrpc2.Error {
	known, ok := errors.AsType[*Error](err)
	switch {
	case ok:
		wire := &jsonrpc2.Error{Code: known.Code, Message: known.Message}
		if known.Data != nil {
			wire.SetError(known.Data)
		}
		return wire
	case errors.Is(err, context.Canceled):
		return &jsonrpc2.Error{Code: CodeCancelled, Message: "the request was cancelled"}
	default:
		return &jsonrpc2.Error{Code: CodeInternal, Message: err.Error()}
	}
}

// peerError keeps the peer's words and drops its code, which would mislead if a handler passed it on.
func peerError(err error) error {
	if wire, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return errors.New(wire.Message)
	}
	return err
}

// Invalidf refuses a request's parameters.
func Invalidf(format string, args ...any) error { return Errorf(CodeInvalidParams, format, args...) }

// BadParams refuses a request whose parameters cannot be decoded.
func (r *Request) BadParams(cause error) error {
	return Invalidf("bad parameters for %s: %v", r.Method, cause)
}
