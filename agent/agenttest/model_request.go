package agenttest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Request is what the model was sent, in no dialect's terms.
type Request struct {
	Raw    []byte
	Size   int
	URL    *url.URL
	Host   string
	Header http.Header
	// Arrived is when the body had been read, and Answered when the reply began to be written.
	Arrived, Answered time.Time
	Model             string
	System            string
	Tools             []string
	Messages          []Message

	quirks Quirks
}

// IsReview reports whether the request is of the background review. Only a World whose Config times the reviews records them.
func (r Request) IsReview() bool { return strings.HasPrefix(r.System, "You look back over a chat") }

// Message is one side's turn. Results belong to the user's.
type Message struct {
	Role string
	// Text joins the text parts with blank lines.
	Text    string
	Calls   []Call
	Results []Result
	// Images counts those in results too.
	Images int
	// Thoughts holds the reasoning that was handed back.
	Thoughts []string
}

// Result answers a Call. Chat has no flag for Failed, so there it stands for a
// leading "Error: ", which is left out of Text.
type Result struct {
	CallID, Text string
	Failed       bool
}

// Results lists every tool result in order.
func (r Request) Results() (results []Result) {
	for _, message := range r.Messages {
		results = append(results, message.Results...)
	}
	return results
}

// LastText is the text of the last user message that has any.
func (r Request) LastText() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" && message.Text != "" {
			return message.Text
		}
	}
	return ""
}

// turn returns the message to add to: the last one if it has this role, or a new one.
func (r *Request) turn(role string) *Message {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role {
		r.Messages = append(r.Messages, Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func paragraphs(text, more string) string {
	if text == "" || more == "" {
		return text + more
	}
	return text + "\n\n" + more
}

// check applies the rules for a conversation that all vendors share.
func (r *Request) check() error {
	if r.Model == "" {
		return errors.New("model: field required")
	}
	if len(r.Messages) == 0 || r.Messages[0].Role != "user" || r.Messages[len(r.Messages)-1].Role != "user" {
		return errors.New("messages: the first and the last must be the user's")
	}
	used := map[string]bool{}
	var open []Call
	for i, message := range r.Messages {
		if message.Images > 0 && r.quirks.TextOnly {
			return fmt.Errorf("messages.%d: this model does not support image input", i)
		}
		for _, result := range message.Results {
			at := slices.IndexFunc(open, func(call Call) bool { return call.ID == result.CallID })
			if at < 0 {
				return fmt.Errorf("messages.%d: the result for %q answers no open call of the previous message", i, result.CallID)
			}
			open = slices.Delete(open, at, at+1)
		}
		if len(open) > 0 {
			return fmt.Errorf("messages.%d: the call %q has no result immediately after it", i, open[0].ID)
		}
		for _, call := range message.Calls {
			if call.ID == "" || used[call.ID] {
				return fmt.Errorf("messages.%d: the call id %q is empty or not unique", i, call.ID)
			}
			if !isName(call.Name) || !isObject([]byte(call.Args)) || message.Role != "assistant" {
				return fmt.Errorf("messages.%d: the call %q must be the assistant's, with a valid name and an object of arguments", i, call.ID)
			}
			used[call.ID], open = true, append(open, call)
		}
	}
	return nil
}

// offer checks a tool and adds it to the request.
func (r *Request) offer(name string, schema jsontext.Value) error {
	var top map[string]jsontext.Value
	switch {
	case !isName(name) || slices.Contains(r.Tools, name):
		return fmt.Errorf("tools: the name %q must be unique and match ^[a-zA-Z0-9_-]{1,64}$", name)
	case json.Unmarshal(schema, &top) != nil || string(top["type"]) != `"object"` || !isObject(top["properties"]):
		return fmt.Errorf("tools: the schema of %s must be of type object, with properties", name)
	case top["oneOf"] != nil || top["anyOf"] != nil || top["allOf"] != nil:
		return fmt.Errorf("tools: the schema of %s has oneOf, anyOf or allOf at the top level", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

func isID(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func isName(text string) bool { return isID(text) && len(text) <= 64 }

func isObject(value jsontext.Value) bool { return value.Kind() == '{' && value.IsValid() }

func checkImage(mime, data string) error {
	decoded, err := base64.StdEncoding.DecodeString(data)
	if err != nil || len(decoded) == 0 || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime) {
		return fmt.Errorf("an image of type %q is not PNG, JPEG, GIF or WebP in base64", mime)
	}
	return nil
}

func decodeStrictly(data []byte, value any) error {
	return json.Unmarshal(data, value, json.RejectUnknownMembers(true))
}

// decodeContent reads a list of parts, for which both dialects also take a string.
func decodeContent[Part any](content jsontext.Value) (parts []Part, err error) {
	if content.Kind() == '"' {
		content = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, content)
	}
	if len(content) > 0 {
		err = decodeStrictly(content, &parts)
	}
	return parts, err
}

// events is a stream of server-sent events in the making.
type events struct {
	bytes.Buffer
	model   string
	request *Request
	// block counts content blocks.
	block int
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}

// halves splits arguments, as vendors stream them in pieces.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func errorBody(status int, message string) []byte {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s}}`, kind, quote(message))
}
