package agent

import (
	"slices"
	"strings"

	"sven/agent/model"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/permission"
)

// maxSearched is how much of one message a search looks at.
const maxSearched = 256 << 10

// Chat reads what was said in a conversation, up to its head: prompts, answers and the titles of tool calls.
func (e *Engine) Chat(conversation store.Conversation) (store.Chat, error) {
	chat := store.Chat{Conversation: conversation, Folder: permission.Resolve(conversation.Dir)}
	records, err := e.Store.Records(conversation.ID)
	if err != nil {
		return chat, err
	}
	current := ancestors(records, conversation.Head)
	revisions := revisionsOf(records)
	var folded transcript
	turnStart := 0
	for record := range consume(records) {
		if !current[record.Seq] {
			continue
		}
		entry, err := decode(record)
		if err != nil {
			continue // as when the conversation is opened
		}
		if call, ok := entry.(Finished); ok {
			// What was said about a result outlasts its removal, and a file does not say where a result came from.
			chat.Exposed = chat.Exposed || call.Result.Stranger || conversation.Source.Path != ""
		}
		var role, text string
		entry = revisions.apply(entry)
		switch entry := entry.(type) {
		case Prompted:
			if role, text = "user", entry.Text(); !entry.Joined {
				turnStart = len(chat.Messages)
			}
		case replied:
			role, text = "assistant", (&model.Message{Parts: entry.Parts}).Text()
		case Finished:
			if slices.ContainsFunc(folded.pending, func(call *model.Call) bool { return call.ID == entry.CallID }) {
				role, text = "tool", entry.View.Title
			}
		case withdrawn:
			chat.Messages = chat.Messages[:turnStart]
		}
		entry.fold(&folded)
		chat.Exposed = chat.Exposed || folded.exposed
		if text = strings.TrimSpace(text); text != "" {
			chat.Messages = append(chat.Messages, store.Message{Seq: record.Seq, Role: role, Text: tools.Clip(text, maxSearched)})
		}
	}
	return chat, nil
}
