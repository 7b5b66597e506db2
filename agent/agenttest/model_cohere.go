package agenttest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func cohereWire() wire {
	return wire{key: chatKey, decode: decodeCohere, opening: openCohere, closing: closeCohere, failure: bareMessage}
}

func bareMessage(_ int, message string) []byte {
	return fmt.Appendf(nil, `{"message":%s}`, quote(message))
}

type cohereBody struct {
	Model       string  `json:"model"`
	Stream      bool    `json:"stream"`
	MaxTokens   int     `json:"max_tokens"`
	Temperature float64 `json:"temperature"`
	Thinking    *struct {
		Type   string `json:"type"`
		Budget *int   `json:"token_budget"`
	} `json:"thinking"`
	Tools    []chatTool      `json:"tools"`
	Messages []cohereMessage `json:"messages"`
}

type cohereMessage struct {
	Role    string         `json:"role"`
	Content jsontext.Value `json:"content"`
	Plan    string         `json:"tool_plan"`
	CallID  string         `json:"tool_call_id"`
	Calls   []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

type coherePart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Thinking string `json:"thinking"`
	Image    struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

// writesPlans holds for the models that plan their calls, and neither think nor see.
func writesPlans(model string) bool {
	return strings.HasPrefix(model, "command-r") || model == "command-a-03-2025"
}

func isCohereName(name string) bool {
	return !strings.Contains(name, "-") && strings.IndexAny(name, "0123456789") != 0
}

func decodeCohere(r *Request) error {
	var body cohereBody
	if err := decodeStrictly(r.Raw, &body); err != nil {
		return err
	}
	switch t := body.Thinking; {
	case !body.Stream:
		return errors.New("stream: this server only streams")
	case t != nil && (writesPlans(body.Model) || t.Type != "enabled" && t.Type != "disabled" || *cmp.Or(t.Budget, new(1)) < 1):
		return errors.New("the thinking parameter is invalid, or not supported with this model")
	}
	r.Model = body.Model
	for _, tool := range body.Tools {
		if tool.Type != "function" || !isCohereName(tool.Function.Name) {
			return errors.New("tools must be functions whose names hold only A-Za-z0-9_ and do not begin with a digit")
		}
		if err := r.offer(tool.Function.Name, tool.Function.Parameters); err != nil {
			return err
		}
	}
	for i, message := range body.Messages {
		if err := message.addTo(r); err != nil {
			return fmt.Errorf("invalid message provided at index %d: %w", i, err)
		}
	}
	return nil
}

func (m cohereMessage) addTo(r *Request) error {
	said, err := m.read(r.Model)
	switch {
	case err != nil:
		return err
	case (said.Text == "" && said.Images == 0) == (m.Calls == nil):
		return errors.New("must have either non-empty content or tool calls")
	case m.Role == "system":
		r.System = paragraphs(r.System, said.Text)
	case m.Role == "tool":
		turn := r.turn("user")
		text, failed := strings.CutPrefix(said.Text, "Error: ")
		turn.Results = append(turn.Results, Result{m.CallID, text, failed})
	case m.Role == "user" || m.Role == "assistant":
		turn := r.turn(m.Role)
		turn.Text, turn.Images = paragraphs(turn.Text, said.Text), turn.Images+said.Images
		turn.Thoughts, turn.Calls = append(turn.Thoughts, said.Thoughts...), append(turn.Calls, said.Calls...)
	default:
		return fmt.Errorf("unknown role %q", m.Role)
	}
	return nil
}

func (m cohereMessage) read(model string) (said Message, err error) {
	parts, err := decodeContent[coherePart](m.Content)
	for _, part := range parts {
		switch {
		case part.Type == "text":
			said.Text = paragraphs(said.Text, part.Text)
		case part.Type == "thinking" && m.Role == "assistant" && !writesPlans(model):
			said.Thoughts = append(said.Thoughts, part.Thinking)
		case part.Type == "image_url" && m.Role == "user" && !writesPlans(model):
			said.Images, err = said.Images+1, errors.Join(err, checkImageURL(part.Image.URL))
		default:
			return said, fmt.Errorf("%s content is not supported in this role or for this model", part.Type)
		}
	}
	if m.Plan != "" {
		if said.Thoughts = append(said.Thoughts, m.Plan); !writesPlans(model) || m.Calls == nil {
			return said, errors.New("`tool plan` cannot be used with this model, or without calls")
		}
	}
	for _, call := range m.Calls {
		if call.Type != "function" || !isCohereName(call.Function.Name) {
			return said, errors.New("a call must be to a function with a valid name")
		}
		said.Calls = append(said.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
	}
	return said, err
}

func (e *events) cohereEvent(kind, format string, args ...any) {
	e.anthropicEvent(kind, `,"index":%d,"delta":{"message":{`+format+`}}`, append([]any{e.block}, args...)...)
}

func (e *events) cohereEnd(kind string) {
	e.anthropicEvent(kind, `,"index":%d`, e.block)
	e.block++
}

func openCohere(e *events, reply Reply) {
	e.anthropicEvent("message-start", `,"id":"m1","delta":{"message":{"role":"assistant","content":[],"tool_plan":"","tool_calls":[],"citations":[]}}`)
	switch {
	case reply.Thought == "":
	case writesPlans(e.model):
		e.anthropicEvent("tool-plan-delta", `,"delta":{"message":{"tool_plan":%s}}`, quote(reply.Thought))
	default:
		e.cohereEvent("content-start", `"content":{"type":"thinking","thinking":""}`)
		e.cohereEvent("content-delta", `"content":{"thinking":%s}`, quote(reply.Thought))
		e.cohereEnd("content-end")
	}
	if len(reply.Text) > 0 {
		e.cohereEvent("content-start", `"content":{"type":"text","text":""}`)
	}
	for _, text := range reply.Text {
		e.cohereEvent("content-delta", `"content":{"text":%s}`, quote(text))
	}
}

func closeCohere(e *events, reply Reply) {
	if len(reply.Text) > 0 {
		e.cohereEnd("content-end")
	}
	e.block = 0
	for _, call := range reply.Calls {
		e.cohereEvent("tool-call-start", `"tool_calls":{"id":%s,"type":"function","function":{"name":%s,"arguments":""}}`, quote(call.ID), quote(call.Name))
		for _, piece := range halves(call.Args) {
			e.cohereEvent("tool-call-delta", `"tool_calls":{"function":{"arguments":%s}}`, quote(piece))
		}
		e.cohereEnd("tool-call-end")
	}
	e.anthropicEvent("message-end", `,"delta":{"finish_reason":%q,"usage":{"billed_units":{"input_tokens":40,"output_tokens":8},`+
		`"tokens":{"input_tokens":100,"output_tokens":10}}}`, reply.reason("COMPLETE", "TOOL_CALL", "MAX_TOKENS", "ERROR_TOXIC"))
	e.WriteString("data: [DONE]\n\n")
}
