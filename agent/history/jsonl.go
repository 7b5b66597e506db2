package history

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/model"
)

// jsonlLine is a line of a JSONL file. Content is a string, a list of parts, or a jsonlTool.
type jsonlLine[Content any] struct {
	Type string `json:"type"`
	Data struct {
		Role    string  `json:"role,omitzero"`
		Content Content `json:"content,omitzero"`
		*Compaction
	} `json:"data"`
}

// jsonlTool is a call, which has a Function, or else a result.
type jsonlTool[Content any] struct {
	CallID   string    `json:"tool_call_id"`
	Function *function `json:"function,omitzero"`
	Content  Content   `json:"content,omitzero"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type jsonlPart struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`
	// ImageURL is a string, or an object with a url.
	ImageURL any `json:"image_url,omitzero"`
}

func readJSONL(text string) (chat Chat, err error) {
	number := 0
	for text := range strings.Lines(text) {
		if number++; blank(text) {
			continue
		}
		if err := checkNext(len(chat.Records), len(text), maxRecord); err != nil {
			return Chat{}, atLine(number, err)
		}
		var line jsonlLine[jsontext.Value]
		if err := decodeJSON(text, number, &line); err != nil {
			return Chat{}, err
		}
		record, err := jsonlRecord(line)
		if err != nil {
			return Chat{}, atLine(number, err)
		}
		chat.Records = append(chat.Records, record)
	}
	return chat, nil
}

func jsonlRecord(line jsonlLine[jsontext.Value]) (record Record, err error) {
	role, content := Kind(strings.ToLower(line.Data.Role)), line.Data.Content
	switch kind := Kind(strings.ToLower(line.Type)); {
	case kind == Compacted:
		if line.Data.Compaction != nil {
			record.Compaction = *line.Data.Compaction
		}
		record.Kind = kind
		return record, nil
	case kind == Thinking:
		record.Kind = kind
	case kind != "message":
		return record, errors.New(`this is no record of a chat: its "type" must be message, thinking or context_compacted`)
	case content.Kind() == '{' && (role == Assistant || role == "tool"):
		var tool jsonlTool[jsontext.Value]
		if json.Unmarshal(content, &tool, lenient) != nil || (role == Assistant) != (tool.Function != nil) {
			return record, errors.New(`a call needs a "function" with a name and its arguments as a string, and a result needs a "content"`)
		}
		if tool.Function != nil {
			return Record{Kind: Call, CallID: tool.CallID, Tool: tool.Function.Name, Text: tool.Function.Arguments}, nil
		}
		record, content = Record{Kind: Result, CallID: tool.CallID}, tool.Content
	case role == "tool":
		record.Kind = Result
	case role == System, role == User, role == Assistant:
		record.Kind = role
	default:
		return record, fmt.Errorf("the role %q is not system, user, assistant or tool", role)
	}
	err = record.takeContent(content)
	return record, err
}

func (r *Record) takeContent(content jsontext.Value) error {
	if content.Kind() == '"' {
		return json.Unmarshal(content, &r.Text, lenient)
	}
	var parts []jsonlPart
	if json.Unmarshal(content, &parts, lenient) != nil {
		return errors.New(`the "content" must be text, or a list of text and image parts`)
	}
	var texts []string
	for _, part := range parts {
		if object, ok := part.ImageURL.(map[string]any); ok {
			part.ImageURL = object["url"]
		}
		url, isImage := part.ImageURL.(string)
		mime, encoded, inline := strings.Cut(url, ";base64,")
		switch {
		case inline && strings.HasPrefix(mime, "data:"):
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return fmt.Errorf("an image is damaged: %w", err)
			}
			r.Images = append(r.Images, model.Image{MIME: strings.TrimPrefix(mime, "data:"), Data: data})
		case isImage: // loading a chat fetches nothing
			texts = append(texts, "[image: "+url+"]")
		case part.Type == "text":
			texts = append(texts, part.Text)
		default:
			return fmt.Errorf("a part of the type %q is neither text nor an image with an image_url", part.Type)
		}
	}
	r.Text = strings.Join(texts, "\n")
	return nil
}

type jsonlWriter struct{ sink }

func (w *jsonlWriter) Close() error { return w.err }

func (w *jsonlWriter) Write(record Record) error {
	line := jsonlLine[any]{Type: "message"}
	content := record.content(func(url string) jsonlPart { return jsonlPart{Type: "image", ImageURL: url} })
	switch data := &line.Data; record.Kind {
	case Compacted:
		line.Type, data.Compaction = string(Compacted), &record.Compaction
	case Thinking:
		line.Type, data.Content = string(Thinking), content
	case Call:
		data.Role, data.Content = string(Assistant), jsonlTool[any]{CallID: record.CallID, Function: &function{record.Tool, record.Text}}
	case Result:
		data.Role, data.Content = "tool", jsonlTool[any]{CallID: record.CallID, Content: content}
	default:
		data.Role, data.Content = string(record.Kind), content
	}
	w.addJSONLine(line)
	return w.send()
}

// content is the text, or with images a list of parts.
func (r Record) content(imagePart func(url string) jsonlPart) any {
	if len(r.Images) == 0 {
		return r.Text
	}
	var parts []jsonlPart
	if r.Text != "" {
		parts = append(parts, jsonlPart{Type: "text", Text: r.Text})
	}
	for _, image := range r.Images {
		parts = append(parts, imagePart("data:"+image.MIME+";base64,"+base64.StdEncoding.EncodeToString(image.Data)))
	}
	return parts
}
