// Package model holds the transcript and the interface to a language model.
// It knows no vendor's wire format.
package model

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// Role says who speaks a Message.
type Role string

// Tool results travel in a User message, ahead of any other part.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is the only transcript form. Once sent it never changes, which lets
// a provider encode it once.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`

	encoded atomic.Pointer[encoding]
}

// Part is one piece of a Message: text, or exactly one of the pointers.
type Part struct {
	Text string `json:"text,omitzero"`
	// Aside marks text that sven added, as opposed to what the user typed.
	Aside     bool       `json:"aside,omitzero"`
	Image     *Image     `json:"image,omitzero"`
	Call      *Call      `json:"call,omitzero"`
	Result    *Result    `json:"result,omitzero"`
	Reasoning *Reasoning `json:"reasoning,omitzero"`
}

// Image is an encoded picture.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is what the model wrote, which need not be valid JSON.
	Args string `json:"args"`
}

// ArgsJSON returns the arguments as valid JSON: what does not parse becomes a string.
func (c Call) ArgsJSON() []byte {
	if args := jsontext.Value(cmp.Or(strings.TrimSpace(c.Args), "{}")); args.IsValid() {
		return args
	}
	quoted, _ := jsontext.AppendQuote(nil, c.Args) // it mends the invalid UTF-8 that it reports
	return quoted
}

// Result answers one Call.
type Result struct {
	CallID string  `json:"call_id"`
	Text   string  `json:"text"`
	Images []Image `json:"images,omitzero"`
	Failed bool    `json:"failed,omitzero"`
}

// Reasoning is a model's thought. Only the model named by Origin gets it back.
type Reasoning struct {
	Text   string `json:"text,omitzero"`
	Origin string `json:"origin,omitzero"`
	// Opaque is what the vendor needs to accept the thought again, such as a signature.
	Opaque string `json:"opaque,omitzero"`
}

// Text joins the message's text parts.
func (m *Message) Text() string {
	if len(m.Parts) == 1 {
		return m.Parts[0].Text
	}
	var text strings.Builder
	for _, part := range m.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Calls lists the message's tool calls in order.
func (m *Message) Calls() []*Call {
	var calls []*Call
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

type encoding struct {
	format string
	bytes  []byte
}

// Encoded returns the message in the named wire format, and calls encode only
// if it was last asked for in another. A long conversation is then copied on
// each request, not encoded again.
func (m *Message) Encoded(format string, encode func(*Message) ([]byte, error)) ([]byte, error) {
	if last := m.encoded.Load(); last != nil && last.format == format {
		return last.bytes, nil
	}
	bytes, err := encode(m)
	if err == nil {
		m.encoded.Store(&encoding{format, bytes})
	}
	return bytes, err
}
