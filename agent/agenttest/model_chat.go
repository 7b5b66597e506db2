package agenttest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type chatBody struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           *int           `json:"max_tokens"`
	MaxCompletionTokens *int           `json:"max_completion_tokens"`
	Temperature         float64        `json:"temperature"`
	TopP                float64        `json:"top_p"`
	Seed                int            `json:"seed"`
	ReasoningEffort     string         `json:"reasoning_effort"`
	ParallelToolCalls   bool           `json:"parallel_tool_calls"`
	PromptCacheKey      string         `json:"prompt_cache_key"`
	ToolChoice          jsontext.Value `json:"tool_choice"`
	Tools               []chatTool     `json:"tools"`
	Messages            []chatMessage  `json:"messages"`

	// The rest is not OpenAI's.
	Thinking  jsontext.Value `json:"thinking"`
	Reasoning jsontext.Value `json:"reasoning"`
	Plugins   jsontext.Value `json:"plugins"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"function"`
}

type chatMessage struct {
	Role    string         `json:"role"`
	Content jsontext.Value `json:"content"`
	CallID  string         `json:"tool_call_id"`
	Calls   []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra *struct {
			Google struct {
				Signature string `json:"thought_signature"`
			} `json:"google"`
		} `json:"extra_content"`
	} `json:"tool_calls"`
	Reasoning *string `json:"reasoning_content"`
	Details   []struct {
		Type      string `json:"type"`
		Text      string `json:"text"`
		Signature string `json:"signature"`
		Format    string `json:"format"`
		Index     int    `json:"index"`
	} `json:"reasoning_details"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url"`
	Cache *cacheMark `json:"cache_control"`
}

func chatKey(header http.Header) string {
	if key, ok := strings.CutPrefix(header.Get("Authorization"), "Bearer "); ok {
		return key
	}
	return header.Get("Api-Key") // Azure
}

func decodeChat(r *Request) error {
	var body chatBody
	switch err := decodeStrictly(r.Raw, &body); {
	case err != nil:
		return err
	case !body.Stream:
		return errors.New("stream: this server only streams")
	case body.MaxTokens != nil && strings.HasPrefix(body.Model, "gpt-5"):
		return errors.New("max_tokens is not supported with this model: use max_completion_tokens")
	case *cmp.Or(body.MaxTokens, body.MaxCompletionTokens, new(1)) < 1:
		return errors.New("the output cap must be at least 1")
	case body.Temperature < 0 || body.Temperature > 2:
		return errors.New("temperature: must be from 0 to 2")
	case body.Tools != nil && len(body.Tools) == 0 || len(body.Tools) > 128:
		return errors.New("tools: must hold from 1 to 128")
	}
	r.Model, r.quirks = body.Model, r.quirks.with(body.Model)
	if err := body.checkQuirks(r); err != nil {
		return err
	}
	for _, tool := range body.Tools {
		if tool.Type != "function" {
			return errors.New("tools: the type must be function")
		}
		if err := r.offer(tool.Function.Name, tool.Function.Parameters); err != nil {
			return err
		}
	}
	previous := ""
	for i, message := range body.Messages {
		if message.Role == "tool" && previous != "tool" && previous != "assistant" {
			return fmt.Errorf("messages.%d: a tool message must follow its call", i)
		}
		if r.quirks.Mistral && message.Role == "user" && previous == "tool" {
			return errors.New("unexpected role 'user' after role 'tool'")
		}
		if err := cmp.Or(message.addTo(r), message.checkQuirks(r)); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
		previous = message.Role
	}
	return nil
}

func (b chatBody) checkQuirks(r *Request) error {
	marks := bytes.Count(r.Raw, []byte(`"cache_control":{`))
	switch q := r.quirks; {
	case !q.Gateway && marks > 0 || marks > 4:
		return errors.New("unknown field cache_control, or more than 4")
	case !q.Gateway && (b.Reasoning != nil || b.Plugins != nil) || !q.WantsReasoning && b.Thinking != nil:
		return errors.New("unknown field reasoning, plugins or thinking")
	case q.Mistral && b.StreamOptions.IncludeUsage:
		return errors.New("stream_options: extra inputs are not permitted")
	case b.ReasoningEffort != "" && strings.HasPrefix(b.Model, "gpt-4"):
		return errors.New("unrecognized request argument supplied: reasoning_effort")
	case len(b.PromptCacheKey) > 64:
		return errors.New("prompt_cache_key: at most 64 characters")
	}
	return nil
}

// checkQuirks follows addTo, and adds the thoughts.
func (m chatMessage) checkQuirks(r *Request) error {
	q := r.quirks
	switch {
	case q.WantsReasoning && m.Calls != nil && (m.Reasoning == nil || *m.Reasoning == ""):
		return errors.New("the reasoning_content in the thinking mode must be passed back to the API")
	case !q.WantsReasoning && m.Reasoning != nil:
		return errors.New("property reasoning_content is unsupported")
	case m.Reasoning != nil && strings.TrimSpace(*m.Reasoning) != "":
		r.turn(m.Role).Thoughts = append(r.turn(m.Role).Thoughts, *m.Reasoning)
	}
	for _, detail := range m.Details {
		if !q.Gateway || detail.Signature != signature(r.Model, detail.Text) || detail.Format == "" {
			return errors.New("reasoning_details: invalid signature")
		}
		r.turn(m.Role).Thoughts = append(r.turn(m.Role).Thoughts, detail.Text)
	}
	for i, call := range m.Calls {
		switch {
		case q.Mistral && (len(call.ID) != 9 || !isID(call.ID) || strings.ContainsAny(call.ID, "_-")):
			return fmt.Errorf("tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9", call.ID)
		case call.Extra != nil && !q.SignsCalls && !strings.Contains(r.Model, "gemini"):
			return errors.New("unknown field extra_content")
		case q.SignsCalls && i == 0 && (call.Extra == nil ||
			!slices.Contains([]string{signature(r.Model, call.Function.Name), "skip_thought_signature_validator"}, call.Extra.Google.Signature)):
			return errors.New("function call is missing a valid thought_signature")
		}
	}
	return nil
}

func (m chatMessage) addTo(r *Request) error {
	text, images, err := m.content()
	if err != nil {
		return err
	}
	switch m.Role {
	case "system", "developer":
		r.System = paragraphs(r.System, text)
	case "tool":
		turn := r.turn("user")
		text, failed := strings.CutPrefix(text, "Error: ")
		turn.Results = append(turn.Results, Result{m.CallID, text, failed})
	case "user", "assistant":
		turn := r.turn(m.Role)
		turn.Text, turn.Images = paragraphs(turn.Text, text), turn.Images+images
		for _, call := range m.Calls {
			if call.Type != "function" || len(call.ID) > 40 {
				return errors.New("a call must be of type function, with an id of at most 40 characters")
			}
			turn.Calls = append(turn.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
		}
	default:
		return fmt.Errorf("unknown role %q", m.Role)
	}
	return nil
}

func (m chatMessage) content() (text string, images int, err error) {
	parts, err := decodeContent[chatPart](m.Content)
	if err != nil {
		return "", 0, err
	}
	if len(m.Calls) == 0 && (len(parts) == 0 || m.Calls != nil) {
		return "", 0, errors.New("content is required without calls, and tool_calls may not be empty")
	}
	for _, part := range parts {
		switch {
		case part.Type == "text":
			text = paragraphs(text, part.Text)
		case part.Type == "image_url" && m.Role == "user":
			mime, data, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
			images, err = images+1, errors.Join(err, checkImage(mime, data))
		default:
			return "", 0, fmt.Errorf("a %s message cannot hold a part of type %q", m.Role, part.Type)
		}
	}
	return text, images, err
}

const chatEnvelope = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"scripted",`

func (e *events) chatDelta(format string, args ...any) {
	e.WriteString(chatEnvelope + `"choices":[{"index":0,"delta":{`)
	fmt.Fprintf(e, format, args...)
	e.WriteString(`},"finish_reason":null}]}` + "\n\n")
}

func openChat(e *events, reply Reply) {
	e.chatDelta(`"role":"assistant","content":""`)
	if reply.Thought != "" && e.request.quirks.Gateway {
		const detail = `"reasoning_details":[{"type":"reasoning.text","format":"unknown","index":0,`
		for _, piece := range halves(reply.Thought) {
			e.chatDelta(`"reasoning":%s,`+detail+`"text":%[1]s}]`, quote(piece))
		}
		e.chatDelta(detail+`"signature":%q}]`, signature(e.model, reply.Thought))
	} else if reply.Thought != "" {
		e.chatDelta(`"reasoning_content":%s`, quote(reply.Thought))
	}
	for _, text := range reply.Text {
		e.chatDelta(`"content":%s`, quote(text))
	}
}

func closeChat(e *events, reply Reply) {
	stop := "stop"
	for i, call := range reply.Calls {
		stop = "tool_calls"
		extra := ""
		if e.request.quirks.SignsCalls && i == 0 {
			extra = fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%q}}`, signature(e.model, call.Name))
		}
		e.chatDelta(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}%s}]`, i, quote(call.ID), quote(call.Name), extra)
		for _, piece := range halves(call.Args) {
			e.chatDelta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quote(piece))
		}
	}
	if stop = cmp.Or(reply.Stop, stop); stop == "refusal" {
		stop = "content_filter"
	}
	fmt.Fprintf(e, chatEnvelope+`"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`+"\n\n", stop)
	e.WriteString(chatEnvelope + `"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}}` + "\n\n")
	e.WriteString("data: [DONE]\n\n")
}
