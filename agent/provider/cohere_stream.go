package provider

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/model"
)

type cohereEvent struct {
	Type  string `json:"type"`
	Index int    `json:"index"`
	Delta struct {
		Message struct {
			Content unlisted[coherePart]   `json:"content"`
			Plan    string                 `json:"tool_plan"`
			Call    unlisted[chatFragment] `json:"tool_calls"`
		} `json:"message"`
		FinishReason string `json:"finish_reason"`
		Error        string `json:"error"`
		Usage        struct {
			Tokens cohereTokens `json:"tokens"`
			Billed cohereTokens `json:"billed_units"`
			Cached float64      `json:"cached_tokens"`
		} `json:"usage"`
	} `json:"delta"`
	// Message is all that an error has.
	Message looseText `json:"message"`
}

type cohereTokens struct {
	Input  float64 `json:"input_tokens"`
	Output float64 `json:"output_tokens"`
}

// unlisted is an object, in whose place the first event has an empty list.
type unlisted[T any] struct{ value T }

func (u *unlisted[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '[' {
		return decoder.SkipValue()
	}
	return json.UnmarshalDecode(decoder, &u.value)
}

type cohereDecoder struct {
	*reply
	names          *renamer
	current        cohereEvent
	thinking, plan strings.Builder
	calls          []*partialCall
	open           map[int]*partialCall
}

func (co cohere) decoder(r *reply) decoder {
	return &cohereDecoder{reply: r, names: co.names, open: map[int]*partialCall{}}
}

func (d *cohereDecoder) event(data []byte) (last bool, err error) {
	d.current = cohereEvent{}
	e := &d.current
	if err := unmarshal(data, e); err != nil {
		return false, err
	}
	switch message := &e.Delta.Message; e.Type {
	case "content-start", "content-delta", "tool-plan-delta":
		content := message.Content.value
		d.thinking.WriteString(content.Thinking)
		d.plan.WriteString(message.Plan)
		if d.add(model.Delta{Thought: content.Thinking + message.Plan}); content.Text != "" {
			d.endThoughts()
			d.add(model.Delta{Text: content.Text})
		}
	case "tool-call-start":
		start := message.Call.value
		call := &partialCall{id: start.ID, name: d.names.restore(start.Function.Name), args: []byte(start.Function.Arguments)}
		d.calls, d.open[e.Index] = append(d.calls, call), call
	case "tool-call-delta":
		if call := d.open[e.Index]; call != nil {
			call.args = d.gather(call.args, string(message.Call.value.Function.Arguments))
		}
	case "message-end":
		return true, d.conclude(e)
	case "":
		if e.Message != "" && e.Message[0] != '{' {
			return false, parseServerError(data)
		}
	}
	return false, nil
}

func (d *cohereDecoder) conclude(e *cohereEvent) error {
	tokens := cmp.Or(e.Delta.Usage.Tokens, e.Delta.Usage.Billed)
	d.usage = model.Usage{Input: int(tokens.Input), Output: int(tokens.Output), CacheRead: int(e.Delta.Usage.Cached)}
	switch reason := e.Delta.FinishReason; {
	case reason == "ERROR_TOXIC":
		d.stop = model.Refused
	case reason == "ERROR" || reason == "TIMEOUT" || e.Delta.Error != "":
		return &serverError{message: cmp.Or(e.Delta.Error, "the model stopped with "+reason)}
	case reason == "MAX_TOKENS":
		d.stop = model.Truncated
	default:
		d.stop = model.Finished
	}
	return nil
}

func (d *cohereDecoder) endThoughts() {
	d.keep(&d.thinking, "")
	d.keep(&d.plan, toolPlan)
}

func (d *cohereDecoder) keep(thought *strings.Builder, opaque string) {
	if !blank(thought.String()) {
		d.add(model.Delta{Reasoning: &model.Reasoning{Text: thought.String(), Origin: d.origin, Opaque: opaque}})
	}
	thought.Reset()
}

func (d *cohereDecoder) finish() {
	d.endThoughts()
	for _, call := range d.calls {
		d.add(call.delta())
	}
}
