package agent

import (
	"slices"
	"strings"
	"time"

	"sven/agent/history"
	"sven/agent/model"
	"sven/agent/store"
)

// Export gives a conversation up to its head, with its system prompt first. That includes what was
// cleared or compacted away, but not sven's own notes to the model, or a turn that was taken back.
// It takes no lock, and so may be called at any time.
func (e *Engine) Export(id string) (chat history.Chat, err error) {
	conversation, err := e.Store.Get(id)
	if err != nil {
		return chat, err
	}
	chat.Head = headOf(conversation)
	turnStart := 0
	log, _, err := readLog(e.Store, conversation, func(entry stored, before *transcript) {
		if prompt, ok := entry.(Prompted); ok && !prompt.Joined {
			turnStart = len(chat.Records)
		} else if _, ok := entry.(withdrawn); ok {
			chat.Records = chat.Records[:turnStart]
		}
		chat.Records = append(chat.Records, recordsOf(entry, before)...)
	})
	if err == nil && log.briefing.System != "" {
		chat.Records = slices.Insert(chat.Records, 0, history.Record{Kind: history.System, Text: log.briefing.System})
	}
	return chat, err
}

// Heading is what Export gives before the messages: the head, and the system prompt. No turn may be under way.
func (s *Session) Heading() (history.Chat, error) {
	conversation, err := s.engine.Store.Get(s.ID)
	chat := history.Chat{Head: headOf(conversation)}
	if s.log != nil && s.log.briefing.System != "" {
		chat.Records = []history.Record{{Kind: history.System, Text: s.log.briefing.System}}
	}
	return chat, err
}

func headOf(conversation store.Conversation) history.Head {
	head := history.Head{
		ID: conversation.ID, Title: conversation.Title, Model: conversation.Model, Mode: conversation.Mode, Status: "active",
		Created: time.UnixMicro(conversation.CreatedAt), Updated: time.UnixMicro(conversation.UpdatedAt),
	}
	if conversation.Archived {
		head.Status = "archived"
	}
	return head
}

// Turns counts the user's messages up to a conversation's head, without reading them.
func (e *Engine) Turns(conversation store.Conversation) (count int, err error) {
	records, err := e.Store.Outline(conversation.ID)
	current := ancestors(records, conversation.Head)
	for _, record := range records {
		if current[record.Seq] && record.Kind == (Prompted{}).kind() {
			count++
		}
	}
	return count, err
}

func recordsOf(entry stored, before *transcript) (records []history.Record) {
	switch entry := entry.(type) {
	case Prompted:
		return []history.Record{entry.Record()}
	case replied:
		for _, part := range entry.Parts {
			switch {
			case part.Call != nil:
				records = append(records, history.CallRecord(*part.Call))
			case part.Reasoning != nil && part.Reasoning.Text != "":
				records = append(records, history.Record{Kind: history.Thinking, Text: part.Reasoning.Text})
			case part.Text != "":
				records = append(records, history.Record{Kind: history.Assistant, Text: part.Text})
			}
		}
	case Finished:
		if slices.ContainsFunc(before.pending, func(call *model.Call) bool { return call.ID == entry.CallID }) {
			return []history.Record{entry.Record()}
		}
	case compacted:
		after := *before
		after.messages, after.pending = slices.Clone(before.messages), nil
		entry.fold(&after)
		size := func(t *transcript) int {
			return measure(model.Request{System: t.briefing.System, Messages: t.messages}).total()
		}
		return []history.Record{{Kind: history.Compacted, Compaction: history.Compaction{Before: size(before), After: size(&after)}}}
	case compactedElsewhere:
		return []history.Record{{Kind: history.Compacted, Compaction: entry.Compaction}}
	}
	return records
}

// Record is the message as a saved chat holds it, with the text of its attachments.
func (e Prompted) Record() history.Record {
	record := history.Record{Kind: history.User}
	var texts []string
	for _, part := range e.parts() {
		if part.Image != nil {
			record.Images = append(record.Images, *part.Image)
		} else {
			texts = append(texts, part.Text)
		}
	}
	record.Text = strings.Join(texts, "\n\n")
	return record
}

// Record is the result as a saved chat holds it.
func (e Finished) Record() history.Record {
	record := history.Record{Kind: history.Result, CallID: e.CallID, Text: e.Result.Text, Failed: e.Result.Failed}
	for _, image := range e.Result.Images {
		record.Images = append(record.Images, model.Image(image))
	}
	return record
}
