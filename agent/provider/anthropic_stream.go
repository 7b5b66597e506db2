package provider

import (
	"cmp"

	"sven/agent/model"
)

type anthropicEvent struct {
	Type    string           `json:"type"`
	Index   int              `json:"index"`
	Block   anthropicContent `json:"content_block"`
	Delta   anthropicContent `json:"delta"`
	Usage   anthropicUsage   `json:"usage"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Error looseText `json:"error"`
	// Content and StopReason come from a server that does not stream.
	Content    []anthropicContent `json:"content"`
	StopReason string             `json:"stop_reason"`
}

// anthropicContent is a block, or a change to a block or to the message.
type anthropicContent struct {
	Type        string    `json:"type"`
	Text        string    `json:"text"`
	Thinking    string    `json:"thinking"`
	Signature   string    `json:"signature"`
	Data        string    `json:"data"`
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Input       looseText `json:"input"`
	PartialJSON string    `json:"partial_json"`
	StopReason  string    `json:"stop_reason"`
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type partialBlock struct {
	start anthropicContent
	// content is a thought's text or a call's arguments.
	content, signature []byte
}

type anthropicDecoder struct {
	*reply
	current anthropicEvent
	blocks  []*partialBlock
	open    map[int]*partialBlock
	counted anthropicUsage
}

func (anthropic) decoder(r *reply) decoder {
	return &anthropicDecoder{reply: r, open: map[int]*partialBlock{}}
}

func (d *anthropicDecoder) event(data []byte) (last bool, err error) {
	d.current = anthropicEvent{}
	e := &d.current
	if err := unmarshal(data, e); err != nil {
		return false, err
	}
	if e.Error != "" {
		return false, parseServerError(data)
	}
	switch e.Type {
	case "message_start":
		d.count(e.Message.Usage)
	case "content_block_start":
		d.begin(e.Index, &e.Block)
	case "content_block_delta":
		d.extend(e.Index, &e.Delta)
	case "content_block_stop":
		d.end(d.open[e.Index])
	case "message_delta":
		d.conclude(e.Delta.StopReason, e.Usage)
	case "message_stop":
		d.stop = cmp.Or(d.stop, model.Finished)
		return true, nil
	case "message":
		for i := range e.Content {
			d.begin(i, &e.Content[i])
			d.end(d.open[i])
		}
		d.conclude(e.StopReason, e.Usage)
	}
	return false, nil
}

func (d *anthropicDecoder) begin(index int, start *anthropicContent) {
	block := &partialBlock{start: *start}
	d.blocks, d.open[index] = append(d.blocks, block), block
	d.extend(index, start)
}

func (d *anthropicDecoder) extend(index int, change *anthropicContent) {
	d.add(model.Delta{Thought: change.Thinking})
	d.add(model.Delta{Text: change.Text})
	if block := d.open[index]; block != nil {
		block.content = d.gather(append(block.content, change.Thinking...), change.PartialJSON)
		block.signature = d.gather(block.signature, change.Signature)
	}
}

// end passes a block on, and empties it so that this happens once.
func (d *anthropicDecoder) end(block *partialBlock) {
	if block == nil {
		return
	}
	switch start := block.start; start.Type {
	case "thinking":
		d.add(model.Delta{Reasoning: &model.Reasoning{Text: string(block.content), Origin: d.origin, Opaque: string(block.signature)}})
	case "redacted_thinking":
		d.add(model.Delta{Reasoning: &model.Reasoning{Origin: d.origin, Opaque: redacted + start.Data}})
	case "tool_use":
		d.add(model.Delta{Call: &model.Call{ID: start.ID, Name: start.Name, Args: cmp.Or(string(block.content), string(start.Input), "{}")}})
	}
	*block = partialBlock{}
}

// count takes running totals, of which an event may give only some.
func (d *anthropicDecoder) count(u anthropicUsage) {
	c := &d.counted
	*c = anthropicUsage{cmp.Or(u.Input, c.Input), cmp.Or(u.Output, c.Output), cmp.Or(u.CacheRead, c.CacheRead), cmp.Or(u.CacheWrite, c.CacheWrite)}
	d.usage = model.Usage{Input: c.Input + c.CacheRead + c.CacheWrite, Output: c.Output, CacheRead: c.CacheRead, CacheWrite: c.CacheWrite}
}

func (d *anthropicDecoder) conclude(reason string, usage anthropicUsage) {
	d.count(usage)
	switch reason {
	case "":
	case "max_tokens", "model_context_window_exceeded":
		d.stop = model.Truncated
	case "refusal":
		d.stop = model.Refused
	default:
		d.stop = model.Finished
	}
}

func (d *anthropicDecoder) finish() {
	for _, block := range d.blocks {
		d.end(block)
	}
}
