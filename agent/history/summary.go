package history

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

func isSummary(text string) bool {
	var object struct {
		Steps []ignored `json:"steps"`
	}
	return strings.HasPrefix(strings.TrimLeft(text, space), "{") && json.UnmarshalRead(strings.NewReader(text), &object, lenient) == nil && object.Steps != nil
}

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

func readSummary(text string) (chat Chat, err error) {
	var summary struct {
		Title string `json:"title"`
		Steps []struct {
			Label  string  `json:"label"`
			Input  *string `json:"user_input"`
			Answer string  `json:"agent_response"`
		} `json:"steps"`
	}
	if err := decodeJSON(text, 1, &summary); err != nil {
		return chat, err
	}
	chat.Title = summary.Title
	for i, step := range summary.Steps {
		if step.Input == nil {
			return Chat{}, fmt.Errorf("step %d has no user_input", i+1)
		}
		if err := checkNext(len(chat.Records), max(len(*step.Input), len(step.Answer)), maxRecord); err != nil {
			return Chat{}, fmt.Errorf("step %d: %w", i+1, err)
		}
		chat.Records = append(chat.Records, Record{Kind: User, Text: *step.Input, Label: step.Label})
		if !blank(step.Answer) {
			chat.Records = append(chat.Records, Record{Kind: Assistant, Text: step.Answer})
		}
	}
	return chat, nil
}
