package history

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exampleWriter writes a chat as one example for fine-tuning.
type exampleWriter struct {
	sink
	shape   func([]Record) any
	records []Record
}

func (w *exampleWriter) Write(record Record) error {
	if record.Kind != Thinking && record.Kind != Compacted {
		w.records = append(w.records, record)
	}
	return w.err
}

func (w *exampleWriter) Close() error {
	if len(w.records) > 0 && w.err == nil {
		w.err = json.MarshalWrite(w.to, w.shape(w.records), lenient)
		w.add("\n")
	}
	w.records = nil
	return w.send()
}

type openAIMessage struct {
	Role    Kind         `json:"role"`
	Content any          `json:"content,omitzero"`
	Calls   []openAICall `json:"tool_calls,omitzero"`
	CallID  string       `json:"tool_call_id,omitzero"`
}

type openAICall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

func openAIExample(records []Record) any {
	type imageURL struct {
		URL string `json:"url"`
	}
	var example struct {
		Messages []openAIMessage `json:"messages"`
	}
	for exchange := range Mend(records) {
		var message openAIMessage
		var texts []string
		for _, record := range exchange.Said {
			switch message.Role = Assistant; record.Kind {
			case Call:
				message.Calls = append(message.Calls, openAICall{record.CallID, "function", function{record.Tool, string(record.Call().ArgsJSON())}})
			case Assistant:
				texts = append(texts, record.Text)
			default:
				message.Role = record.Kind
				message.Content = record.content(func(url string) jsonlPart { return jsonlPart{Type: "image_url", ImageURL: imageURL{url}} })
			}
		}
		if texts != nil {
			message.Content = strings.Join(texts, "\n\n")
		}
		example.Messages = append(example.Messages, message)
		for _, result := range exchange.Results {
			example.Messages = append(example.Messages, openAIMessage{Role: "tool", Content: result.words(), CallID: result.CallID})
		}
	}
	return example
}

type anthropicMessage struct {
	Role    Kind             `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type    string           `json:"type"`
	Text    string           `json:"text,omitzero"`
	Source  anthropicImage   `json:"source,omitzero"`
	ID      string           `json:"id,omitzero"`
	Name    string           `json:"name,omitzero"`
	Input   jsontext.Value   `json:"input,omitzero"`
	CallID  string           `json:"tool_use_id,omitzero"`
	Content []anthropicBlock `json:"content,omitzero"`
	Failed  bool             `json:"is_error,omitzero"`
}

type anthropicImage struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

func anthropicExample(records []Record) any {
	var example struct {
		System   string             `json:"system,omitzero"`
		Messages []anthropicMessage `json:"messages"`
	}
	add := func(role Kind, blocks ...anthropicBlock) {
		if last := len(example.Messages) - 1; last >= 0 && example.Messages[last].Role == role {
			example.Messages[last].Content = append(example.Messages[last].Content, blocks...)
		} else {
			example.Messages = append(example.Messages, anthropicMessage{role, blocks})
		}
	}
	for exchange := range Mend(records) {
		for _, record := range exchange.Said {
			switch record.Kind {
			case System:
				example.System = record.Text
			case Call:
				input := jsontext.Value(record.Call().ArgsJSON())
				if input.Kind() != '{' {
					input = jsontext.Value(`{"invalid_arguments":` + string(input) + "}")
				}
				add(Assistant, anthropicBlock{Type: "tool_use", ID: record.CallID, Name: record.Tool, Input: input})
			default:
				add(record.Kind, anthropicBlocks(record)...)
			}
		}
		for _, result := range exchange.Results {
			add(User, anthropicBlock{Type: "tool_result", CallID: result.CallID, Content: anthropicBlocks(result), Failed: result.Failed})
		}
	}
	return example
}

func anthropicBlocks(record Record) (blocks []anthropicBlock) {
	if !blank(record.Text) {
		blocks = append(blocks, anthropicBlock{Type: "text", Text: record.Text})
	}
	for _, image := range record.Images {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: anthropicImage{"base64", image.MIME, image.Data}})
	}
	return blocks
}
