package provider

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/model"
)

type chatChunk struct {
	Choices []struct {
		Delta chatDelta `json:"delta"`
		// Message takes the place of Delta when a server does not stream.
		Message      *chatDelta `json:"message"`
		FinishReason string     `json:"finish_reason"`
		// Usage is here for Moonshot.
		Usage *chatUsage `json:"usage"`
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
	Error looseText  `json:"error"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	DeepSeekCached int `json:"prompt_cache_hit_tokens"`
	MoonshotCached int `json:"cached_tokens"`
	LiteLLMWritten int `json:"cache_creation_input_tokens"`
	// Cost is a number or, from Perplexity, an object with total_cost.
	Cost      jsontext.Value `json:"cost"`
	TotalCost looseNumber    `json:"total_cost"`
	// With the user's own key at the vendor behind it, OpenRouter's cost is only its fee.
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream looseNumber `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *chatUsage) counted() model.Usage {
	var cost looseNumber
	var parts chatUsage
	_, _ = unmarshal(u.Cost, &cost), unmarshal(u.Cost, &parts) // at most one of them fits
	if cost = cmp.Or(cost, parts.TotalCost, u.TotalCost); u.OwnKey {
		cost += u.CostDetails.Upstream
	}
	return model.Usage{
		Input: u.Prompt, Output: max(u.Completion, u.Total-u.Prompt), // xAI and Google count thought only in the total
		CacheRead: cmp.Or(u.Details.Cached, u.DeepSeekCached, u.MoonshotCached), CacheWrite: cmp.Or(u.Details.Written, u.LiteLLMWritten),
		Cost: max(0, float64(cost)),
	}
}

type chatDelta struct {
	Content          chatWords         `json:"content"`
	Refusal          string            `json:"refusal"`
	Reasoning        string            `json:"reasoning"`
	ReasoningContent string            `json:"reasoning_content"`
	Details          []reasoningDetail `json:"reasoning_details"`
	Calls            []chatFragment    `json:"tool_calls"`
}

// chatWords is a string or, from Mistral, a list of parts that may hold thought.
type chatWords struct{ thought, text string }

func (w *chatWords) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '"' {
		token, err := decoder.ReadToken()
		w.text = token.String()
		return err
	}
	var parts []struct {
		Text     string    `json:"text"`
		Thinking chatWords `json:"thinking"`
	}
	err := json.UnmarshalDecode(decoder, &parts)
	for _, part := range parts {
		w.thought, w.text = w.thought+part.Thinking.text, w.text+part.Text
	}
	return err
}

// chatFragment is a piece of a tool call.
type chatFragment struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments looseText `json:"arguments"`
	} `json:"function"`
	Extra jsontext.Value `json:"extra_content"`
}

type partialCall struct {
	id, name string
	args     []byte
}

func (c *partialCall) delta() model.Delta {
	return model.Delta{Call: &model.Call{ID: c.id, Name: c.name, Args: orElse(string(c.args), "{}")}}
}

type chatDecoder struct {
	*reply
	chunk chatChunk
	// envelope is how the first chunk began, up to its choices.
	envelope []byte
	tags     thinkTags
	thought  strings.Builder
	calls    []*partialCall
	// open is the latest call at each index.
	open    map[int]*partialCall
	refused bool
	joiner  detailJoiner
	extras  map[int]jsontext.Value
}

func (chat) decoder(r *reply) decoder { return &chatDecoder{reply: r, open: map[int]*partialCall{}} }

func (d *chatDecoder) event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		d.stop = cmp.Or(d.stop, model.Finished)
		return true, nil
	}
	data = d.unwrapped(data)
	d.chunk = chatChunk{Choices: d.chunk.Choices[:0]}
	if err := unmarshal(data, &d.chunk); err != nil {
		return false, err
	}
	if d.chunk.Error != "" {
		return false, parseServerError(data)
	}
	if d.chunk.Usage != nil {
		d.usage = d.chunk.Usage.counted()
	}
	if len(d.chunk.Choices) == 0 {
		return false, nil
	}
	choice := &d.chunk.Choices[0]
	if choice.Usage != nil {
		d.usage = choice.Usage.counted()
	}
	d.take(cmp.Or(choice.Message, &choice.Delta))
	switch choice.FinishReason {
	case "":
	case "error", "insufficient_system_resource", "network_error":
		return false, &serverError{message: "the model failed while it was answering"}
	case "length", "model_length", "model_context_window_exceeded":
		d.stop = model.Truncated
	case "content_filter", "sensitive":
		d.stop = model.Refused
	default:
		d.stop = model.Finished
	}
	return false, nil
}

// unwrapped cuts off the id, time and model that every chunk repeats, which are half of its bytes.
func (d *chatDecoder) unwrapped(data []byte) []byte {
	if d.envelope == nil {
		if before, _, ok := bytes.Cut(data, []byte(`,"choices":`)); ok && bytes.LastIndexByte(before, '{') == 0 {
			d.envelope = append(bytes.Clone(before), ',')
		}
	} else if bytes.HasPrefix(data, d.envelope) {
		data = data[len(d.envelope)-1:]
		data[0] = '{'
	}
	return data
}

func (d *chatDecoder) take(delta *chatDelta) {
	d.say(cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thought), "")
	d.say(d.tags.split(delta.Content.text))
	d.say("", delta.Refusal)
	d.refused = d.refused || delta.Refusal != ""
	for _, piece := range delta.Details {
		d.joiner.add(piece)
	}
	for _, fragment := range delta.Calls {
		call := d.open[fragment.Index]
		if call == nil || fragment.follows(call) {
			call = &partialCall{}
			d.calls, d.open[fragment.Index] = append(d.calls, call), call
		}
		call.id, call.name = cmp.Or(call.id, fragment.ID), cmp.Or(call.name, fragment.Function.Name)
		call.args = d.gather(call.args, string(fragment.Function.Arguments))
		if fragment.Extra.Kind() == '{' {
			if d.extras == nil {
				d.extras = map[int]jsontext.Value{}
			}
			d.extras[len(d.calls)-1] = fragment.Extra
		}
	}
}

// follows tells a new call from more of the last one at the same index. Some
// servers give every call index 0 and no id; others repeat the name each time.
func (f chatFragment) follows(last *partialCall) bool {
	if f.Function.Name == "" || last.name == "" {
		return false
	}
	return f.Function.Name != last.name || f.ID != "" && f.ID != last.id ||
		strings.HasPrefix(string(f.Function.Arguments), "{") && jsontext.Value(last.args).IsValid()
}

func (d *chatDecoder) say(thought, text string) {
	d.thought.WriteString(thought)
	d.add(model.Delta{Thought: thought})
	if text != "" {
		d.endThought()
		d.add(model.Delta{Text: text})
	}
}

func (d *chatDecoder) endThought() {
	if !blank(d.thought.String()) {
		d.add(model.Delta{Reasoning: &model.Reasoning{Text: d.thought.String(), Origin: d.origin}})
	}
	d.thought.Reset()
}

func (d *chatDecoder) finish() {
	d.say(d.tags.rest())
	d.endThought()
	if d.joiner.details != nil || d.extras != nil {
		if opaque, err := marshal(chatOpaque{d.joiner.details, d.extras}); err == nil {
			d.add(model.Delta{Reasoning: &model.Reasoning{Origin: d.origin, Opaque: string(opaque)}})
		}
	}
	for _, call := range d.calls {
		d.add(call.delta())
	}
	if d.refused {
		d.stop = model.Refused
	}
}
