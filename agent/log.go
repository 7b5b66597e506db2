package agent

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/model"
	"sven/agent/store"
)

// eventLog is one conversation's stored events, folded up to its head.
type eventLog struct {
	transcript
	head, newest int64
	// turns are those from the start to the head, and undone those beyond it that redo can reach.
	turns, undone []turnMark
	// abandoned is the newest turn that was undone and then left behind, if its number is set.
	abandoned turnMark
	// callIDs holds those of every branch, since a client may still show an undone call.
	callIDs map[string]bool
}

// turnMark locates a turn in the log. Its number is that of its prompt.
type turnMark struct {
	number, parent, last int64
	// lastAt is when its last event was stored.
	lastAt time.Time
	// message is the id of its prompt, and prompt the first line.
	message, prompt string
}

// A file's name need not be UTF-8.
var storedJSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func decodeAs[T stored](body []byte) (stored, error) {
	var entry T
	err := json.Unmarshal(body, &entry)
	return entry, err
}

var decoders = map[string]func([]byte) (stored, error){
	briefed{}.kind():   decodeAs[briefed],
	Prompted{}.kind():  decodeAs[Prompted],
	noted{}.kind():     decodeAs[noted],
	replied{}.kind():   decodeAs[replied],
	Finished{}.kind():  decodeAs[Finished],
	Planned{}.kind():   decodeAs[Planned],
	loaded{}.kind():    decodeAs[loaded],
	Cleared{}.kind():   decodeAs[Cleared],
	revised{}.kind():   decodeAs[revised],
	compacted{}.kind(): decodeAs[compacted],
	withdrawn{}.kind(): decodeAs[withdrawn],

	compactedElsewhere{}.kind(): decodeAs[compactedElsewhere],
}

func decode(record store.Record) (stored, error) {
	decoder := decoders[record.Kind]
	if decoder == nil {
		return nil, errors.New("unknown kind")
	}
	entry, err := decoder(record.Body)
	// A message that was stored without an id goes by its number.
	switch message := entry.(type) {
	case Prompted:
		message.ID = cmp.Or(message.ID, strconv.FormatInt(record.Seq, 10))
		entry = message
	case replied:
		message.ID = cmp.Or(message.ID, strconv.FormatInt(record.Seq, 10))
		entry = message
	}
	return entry, err
}

// readLog folds a conversation, and shows each entry up to its head to visit.
// It skips entries that cannot be read, and returns how many.
func readLog(db *store.Store, conversation store.Conversation, visit func(stored, *transcript)) (log *eventLog, damaged int, err error) {
	records, err := db.Records(conversation.ID)
	if err != nil {
		return nil, 0, err
	}
	log = &eventLog{newest: conversation.Newest, callIDs: map[string]bool{}}
	current, redoable := ancestors(records, conversation.Head), ancestors(records, conversation.Newest)
	if conversation.Head != 0 && !redoable[conversation.Head] {
		redoable = nil
	}
	revisions := revisionsOf(records)
	for record := range consume(records) {
		entry, err := decode(record)
		switch {
		case err != nil && current[record.Seq]:
			damaged++
		case err != nil:
		case current[record.Seq]:
			shown := revisions.apply(entry)
			visit(shown, &log.transcript)
			log.apply(record, entry, shown)
		case redoable[record.Seq]:
			log.undone = mark(log.undone, record, entry)
			log.noteCalls(entry)
		default:
			if turns := mark(nil, record, entry); turns != nil {
				log.abandoned = turns[0]
			}
			log.noteCalls(entry)
		}
	}
	log.head = conversation.Head
	slices.Reverse(log.undone)
	return log, damaged, nil
}

// consume yields records and lets go of their bodies, so that a long conversation is not in memory twice.
func consume(records []store.Record) iter.Seq[store.Record] {
	return func(yield func(store.Record) bool) {
		for i := 0; i < len(records) && yield(records[i]); i++ {
			records[i].Body = nil
		}
	}
}

// ancestors returns an event and all before it on its branch. Where one is missing, the one written before it stands in.
func ancestors(records []store.Record, seq int64) map[int64]bool {
	found := map[int64]bool{}
	for _, record := range slices.Backward(records) {
		if record.Seq <= seq {
			found[record.Seq], seq = true, record.Parent
		}
	}
	return found
}

func mark(turns []turnMark, record store.Record, entry stored) []turnMark {
	if prompt, ok := entry.(Prompted); ok && !prompt.Joined {
		turns = append(turns, turnMark{number: record.Seq, parent: record.Parent, message: prompt.ID, prompt: headline(prompt.Text())})
	}
	if len(turns) > 0 {
		last := &turns[len(turns)-1]
		last.last, last.lastAt = record.Seq, time.UnixMicro(record.At)
	}
	return turns
}

// apply takes in an entry, whose revised form is shown.
func (l *eventLog) apply(record store.Record, entry, shown stored) {
	shown.fold(&l.transcript)
	l.noteCalls(entry)
	l.turns = mark(l.turns, record, entry)
}

func (l *eventLog) noteCalls(entry stored) {
	if reply, ok := entry.(replied); ok {
		for _, part := range reply.Parts {
			if part.Call != nil {
				l.callIDs[part.Call.ID] = true
			}
		}
	}
}

// append stores an entry at the head, and only then folds it.
func (l *eventLog) append(lock *store.Lock, entry stored) error {
	return l.appendWith(lock, entry, store.Receipt{})
}

func (l *eventLog) appendWith(lock *store.Lock, entry stored, receipt store.Receipt) error {
	records := l.recordsFor(entry)
	records[0].Receipt = receipt
	return l.commit(lock, records, entry)
}

// appendAll stores all the entries or none.
func (l *eventLog) appendAll(lock *store.Lock, entries []stored) error {
	if len(entries) == 0 {
		return nil
	}
	return l.commit(lock, l.recordsFor(entries...), entries...)
}

// recordsFor gives the records of entries that are to follow the head.
func (l *eventLog) recordsFor(entries ...stored) []store.Record {
	records := make([]store.Record, len(entries))
	parent, now := l.head, time.Now().UnixMicro()
	for i, entry := range entries {
		encode := func() ([]byte, error) { return json.Marshal(entry, storedJSON) }
		records[i] = store.Record{Seq: l.newest + 1 + int64(i), Parent: parent, At: now, Kind: entry.kind(), Encode: encode}
		parent = records[i].Seq
	}
	return records
}

func (l *eventLog) commit(lock *store.Lock, records []store.Record, entries ...stored) error {
	if err := lock.Append(records...); err != nil {
		return err
	}
	if len(l.undone) > 0 {
		l.abandoned = l.undone[0]
	}
	for i, record := range records {
		l.head, l.newest, l.undone = record.Seq, record.Seq, nil
		l.apply(record, entries[i], entries[i])
	}
	return nil
}

// claimID gives a call an id that the conversation has not used. Some servers send none, and some repeat theirs.
func (l *eventLog) claimID(call *model.Call) {
	for n := len(l.callIDs) + 1; call.ID == "" || l.callIDs[call.ID]; n++ {
		call.ID = fmt.Sprintf("sven%05d", n) // nine letters and digits, which the strictest vendors demand
	}
	l.callIDs[call.ID] = true
}

func replayTo(emit func(Event)) func(stored, *transcript) {
	return func(entry stored, before *transcript) { replay(emit, entry, before) }
}

// replay gives the events that a stored entry first caused.
func replay(emit func(Event), entry stored, before *transcript) {
	switch entry := entry.(type) {
	case replied:
		for _, part := range entry.Parts {
			if part.Reasoning != nil && part.Reasoning.Text != "" {
				emit(Streamed{Channel: Thought, ID: entry.ID, Text: part.Reasoning.Text})
			} else if part.Text != "" {
				emit(Streamed{Channel: Answer, ID: entry.ID, Text: part.Text})
			}
		}
	case Finished:
		for _, call := range before.pending {
			if call.ID == entry.CallID {
				entry.Call = *call
				emit(Called{Call: *call, View: entry.View})
				emit(entry)
			}
		}
	case Event:
		emit(entry)
	}
}
