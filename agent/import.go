package agent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sven/agent/history"
	"sven/agent/model"
	"sven/agent/store"
	"sven/tools"
)

// Import makes a conversation in a folder from the chat in a file, or returns the one that it made before.
// A file may come from anyone, so it chooses neither the system prompt nor the mode nor the model.
func (e *Engine) Import(dir string, chat history.Chat, source store.Source) (store.Conversation, error) {
	log := &eventLog{callIDs: map[string]bool{}}
	records := log.recordsFor(log.entriesOf(history.WithoutSystem(chat.Records))...)
	if len(records) == 0 {
		return store.Conversation{}, badValuef("%s holds no message", source.Path)
	}
	for i := range records { // so that it keeps its place in lists
		records[i].At = cmp.Or(chat.Updated, chat.Created, time.Now()).UnixMicro()
	}
	return e.Store.Import(store.Conversation{
		Dir: filepath.Clean(dir), Title: Title(chat), Archived: chat.Archived(), CreatedAt: cmp.Or(chat.Created, time.Now()).UnixMicro(), Source: source,
	}, records)
}

// Move takes a conversation to another folder. Its next turn gets that folder's system prompt.
func (e *Engine) Move(id, dir string) error {
	lock, conversation, err := e.Store.Lock(id)
	if err != nil {
		return err
	}
	defer lock.Release()
	log, _, err := readLog(e.Store, conversation, ignore)
	if err != nil {
		return err
	}
	var entries []stored
	for _, call := range log.pending {
		entries = append(entries, interrupted(call))
	}
	note := fmt.Sprintf("The working directory was %s until here, and is now %s.", conversation.Dir, dir)
	if err := log.appendAll(lock, append(entries, briefed{Client: log.briefing.Client}, noted{Text: note})); err != nil {
		return err
	}
	return e.Store.SetDir(id, filepath.Clean(dir))
}

// Import adds records at the conversation's head, all or none, mended so that strict vendors accept them.
// They are only data: no tool or slash command runs, no file counts as read, and no client hears of them.
// A system message becomes the system prompt if there is none yet, and Options.Prompt then replaces it.
func (s *Session) Import(ctx context.Context, client Client, records []history.Record) error {
	return s.perform(ctx, client, func(r *run) error {
		if err := r.log.appendAll(r.lock, r.log.entriesOf(records)); err != nil {
			return err
		}
		return r.titleAfter(records)
	})
}

// Rerun is Import, but runs each call again, through the gate, and stores the new result in place of the old.
// Clients hear of the calls as in a turn.
func (s *Session) Rerun(ctx context.Context, client Client, records []history.Record) error {
	return s.perform(ctx, client, func(r *run) error {
		if err := r.selected().err; err != nil { // results are cut to the model's size
			return &SetupError{err}
		}
		entries := r.log.entriesOf(records)
		for len(entries) > 0 {
			end := 1
			for end < len(entries) && entries[end].kind() != (Prompted{}).kind() {
				end++
			}
			if err := r.rerunTurn(entries[:end]); err != nil {
				return err
			}
			entries = entries[end:]
		}
		return r.titleAfter(records)
	})
}

func (r *run) rerunTurn(entries []stored) error {
	r.gate = r.kit.Gate.Begin(r.log.newest+1, r.user())
	defer func() {
		if note := r.gate.End(r.ctx, string(Done)); note != "" {
			r.notes = append(r.notes, note)
		}
	}()
	for _, entry := range entries {
		if old, ok := entry.(Finished); ok && old.Call.Name != history.UnknownTool {
			continue
		}
		if err := r.log.append(r.lock, entry); err != nil {
			return err
		}
		if calls := slices.DeleteFunc(slices.Clone(r.log.pending), func(call *model.Call) bool { return call.Name == history.UnknownTool }); len(calls) > 0 {
			if err := r.runCalls(calls); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) titleAfter(records []history.Record) error {
	conversation, err := r.engine.Store.Get(r.ID)
	if err == nil && conversation.Title == "" {
		r.suggestTitle(Title(history.Chat{Records: records}))
	}
	return err
}

// Title is a chat's own, or else the start of its first message.
func Title(chat history.Chat) string {
	title := headline(chat.Title)
	for i := 0; title == "" && i < len(chat.Records); i++ {
		if chat.Records[i].Kind == history.User {
			title = headline(chat.Records[i].Text)
		}
	}
	return title
}

// compactedElsewhere keeps an imported mark for the next export. The messages before it came along in full.
type compactedElsewhere struct{ history.Compaction }

func (compactedElsewhere) kind() string     { return "compacted_elsewhere" }
func (compactedElsewhere) fold(*transcript) {}

// entriesOf turns records into entries that can follow the log's head.
func (l *eventLog) entriesOf(records []history.Record) (entries []stored) {
	isBriefed, opened := l.briefing.System != "", len(l.messages) > 0
	for exchange := range history.Mend(records) {
		switch first := exchange.Said[0]; first.Kind {
		case history.System:
			if !isBriefed {
				entries, isBriefed = append(entries, briefed{System: first.Text}), true
			}
		case history.Compacted:
			entries = append(entries, compactedElsewhere{first.Compaction})
		case history.User:
			entries, opened = append(entries, Prompted{ID: newID(), Blocks: importedBlocks(first)}), true
		default:
			if !opened {
				entries, opened = append(entries, noted{Text: "The start of this conversation was not saved."}), true
			}
			entries = l.appendReply(entries, exchange)
		}
	}
	return entries
}

func (l *eventLog) appendReply(entries []stored, exchange history.Exchange) []stored {
	reply := replied{ID: newID()}
	var results []stored
	for _, record := range exchange.Said {
		switch record.Kind {
		case history.Thinking: // without an origin, it is shown but never sent
			reply.Parts = append(reply.Parts, model.Part{Reasoning: &model.Reasoning{Text: record.Text}})
		case history.Call:
			call := record.Call()
			l.claimID(&call)
			reply.Parts = append(reply.Parts, model.Part{Call: &call})
			results = append(results, Finished{Call: call, CallID: call.ID, View: bareView(&call), Result: importedResult(exchange.Results[len(results)])})
		default:
			reply.Parts = append(reply.Parts, model.Part{Text: record.Text})
		}
	}
	return append(append(entries, reply), results...)
}

// importedBlocks gives the text, and then the images that vendors can take.
func importedBlocks(record history.Record) []Block {
	blocks := []Block{{Text: record.Text}}
	for _, image := range record.Images {
		block := []Block{{Image: &image}}
		if (Prompted{Blocks: block}).fit() == nil {
			blocks = append(blocks, block...)
		} else {
			blocks[0].Text = strings.TrimSpace(blocks[0].Text + "\n[an image that cannot be read]")
		}
	}
	return blocks
}

func importedResult(record history.Record) tools.Result {
	blocks := importedBlocks(record)
	result := tools.Result{Text: blocks[0].Text, Failed: record.Failed}
	for _, block := range blocks[1:] {
		result.Images = append(result.Images, tools.Image(*block.Image))
	}
	return result
}
