package store

import (
	"errors"
	"time"

	"github.com/google/uuid"
)

// Task is what an errand, or each run of a job, is to do.
type Task struct {
	Prompt string
	// DeliverTo, if set, gets the answer.
	DeliverTo string
	// Isolated asks for a new conversation. Only then do Dir, Mode and AskFirst count, where they are set.
	Isolated  bool
	Dir, Mode string
	AskFirst  bool
}

const taskColumns = "isolated, dir, mode, ask_first, deliver_to, prompt"

func (t *Task) columns() []any {
	return []any{&t.Isolated, &t.Dir, &t.Mode, &t.AskFirst, &t.DeliverTo, &t.Prompt}
}

func (t *Task) values() []any {
	return []any{t.Isolated, t.Dir, t.Mode, t.AskFirst, t.DeliverTo, t.Prompt}
}

// The purposes of errands. Hooks wait for the others, which have a time to keep.
const (
	ForJob       = "job"
	ForHeartbeat = "heartbeat"
	ForHook      = "hook"
	ForMail      = "mail"
)

// Errand is one piece of unattended work. Its times count microseconds since 1970, and are 0 until they come.
type Errand struct {
	ID int64
	// Source stands for what sent it, such as a job's id, and Name says that to a person.
	Purpose, Source, Name string
	Task
	// Stranger is true if the prompt, or later the answer, may hold a stranger's text.
	Stranger            bool
	Due, Started, Ended int64
	// Missed counts the further runs that this one stands for.
	Missed, Crashes               int
	Conversation, Answer, Failure string
}

const errandColumns = "id, purpose, source, name, stranger, due, started, ended, missed, crashes, conversation, answer, failure, " + taskColumns

func (e *Errand) columns() []any {
	return append([]any{
		&e.ID, &e.Purpose, &e.Source, &e.Name, &e.Stranger, &e.Due, &e.Started, &e.Ended, &e.Missed, &e.Crashes, &e.Conversation, &e.Answer, &e.Failure,
	}, e.Task.columns()...)
}

// ErrBacklog means that too many errands wait.
var ErrBacklog = errors.New("too much work is waiting; send this again later")

func (s *Store) insertErrand(e Errand) error {
	_, err := s.exec("INSERT INTO errands (purpose, source, name, stranger, due, missed, "+taskColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		append([]any{e.Purpose, e.Source, e.Name, e.Stranger, e.Due, e.Missed}, e.values()...)...)
	return err
}

// AddErrand queues an errand, unless one has come under the key, which may be empty. At most limit of its purpose may be open.
func (s *Store) AddErrand(e Errand, key string, limit int) error {
	full := false
	err := s.atomically(func() error {
		if key != "" {
			if added, err := s.exec("INSERT OR IGNORE INTO errand_keys VALUES (?, ?)", key, e.Due); added == 0 {
				return err
			}
		}
		open, err := scan(s, one[int], "SELECT count(*) FROM errands WHERE ended = 0 AND purpose = ?", e.Purpose)
		if err != nil {
			return err
		}
		if full = open[0] >= limit; full {
			return ErrBacklog
		}
		return s.insertErrand(e)
	})
	if full {
		return ErrBacklog
	}
	return err
}

// AddLoneErrand queues an errand, unless one of its Source is open. That one then counts it as missed.
func (s *Store) AddLoneErrand(e Errand) (added bool, err error) {
	err = s.atomically(func() error {
		added, err = s.insertLoneErrand(e)
		return err
	})
	return added, err
}

func (s *Store) insertLoneErrand(e Errand) (added bool, err error) {
	if open, err := s.exec("UPDATE errands SET missed = missed + 1 + ? WHERE source = ? AND ended = 0", e.Missed, e.Source); open > 0 || err != nil {
		return false, err
	}
	return true, s.insertErrand(e)
}

// RecoverErrands is for the start of a node: any errand that still counts as running was cut short by a crash.
func (s *Store) RecoverErrands() error {
	_, err := s.change("UPDATE errands SET running = 0, crashes = crashes + 1 WHERE ended = 0 AND running")
	return err
}

// TakeErrand marks the next errand as running, if there is one. Those that were begun before come first.
func (s *Store) TakeErrand(onlyIsolated bool) ([]Errand, error) {
	return rows(s, (*Errand).columns, `UPDATE errands SET running = 1, started = iif(started, started, ?) WHERE id = (
		SELECT id FROM errands INDEXED BY errands_in_order WHERE ended = 0 AND NOT running AND (isolated OR NOT ?)
		ORDER BY conversation = '', purpose = 'hook', id LIMIT 1) RETURNING `+errandColumns, time.Now().UnixMicro(), onlyIsolated)
}

// ReturnErrand puts a running errand back, for the next node.
func (s *Store) ReturnErrand(id int64) error {
	_, err := s.change("UPDATE errands SET running = 0 WHERE id = ?", id)
	return err
}

// EndErrand stores the Answer, the Failure and Stranger. The prompt is in the conversation by now.
func (s *Store) EndErrand(e Errand) error {
	_, err := s.change("UPDATE errands SET running = 0, ended = ?, prompt = '', answer = ?, failure = ?, stranger = ? WHERE id = ?",
		time.Now().UnixMicro(), e.Answer, e.Failure, e.Stranger, e.ID)
	return err
}

// Errands lists those of a source, or with "" of all, newest first.
func (s *Store) Errands(source string, limit int) ([]Errand, error) {
	return rows(s, (*Errand).columns, "SELECT "+errandColumns+" FROM errands WHERE ?1 IN ('', source) ORDER BY id DESC LIMIT ?2", source, limit)
}

// PlaceErrand gives an errand its conversation in dir. An isolated one gets a new one, in the archive, where it buries no chat.
// Others get the main conversation, which goes to the archive and is begun afresh once it has mainEvents.
func (s *Store) PlaceErrand(e *Errand, dir, title string, mainEvents int) error {
	return s.atomically(func() (err error) {
		if e.Isolated {
			e.Conversation, err = s.insertConversationFor(e.Task, dir, title)
		} else {
			e.Conversation, err = s.mainConversation(dir, mainEvents)
		}
		if err == nil {
			_, err = s.exec("UPDATE errands SET conversation = ?, isolated = ? WHERE id = ?", e.Conversation, e.Isolated, e.ID)
		}
		return err
	})
}

func (s *Store) insertConversationFor(task Task, dir, title string) (string, error) {
	id := uuid.NewString()
	_, err := s.exec(`INSERT INTO conversations (id, dir, extra_dirs, title, archived, mode, ask_before_edits, created_at, updated_at)
		VALUES (?1, ?2, 'null', ?3, ?4, ?5, ?6, ?7, ?7)`, id, dir, title, task.Isolated, task.Mode, task.AskFirst, time.Now().UnixMicro())
	return id, err
}

func (s *Store) mainConversation(dir string, events int) (string, error) {
	found, err := scan(s, (*Conversation).columns, selectConversations+"WHERE id = (SELECT conversation FROM main_conversations WHERE dir = ?)", dir)
	if err != nil {
		return "", err
	}
	var choices Task
	for _, main := range found {
		if main.Newest < int64(events) {
			return main.ID, nil
		}
		if _, err := s.exec("UPDATE conversations SET archived = 1 WHERE id = ?", main.ID); err != nil {
			return "", err
		}
		choices = Task{Mode: main.Mode, AskFirst: main.AskBeforeEdits}
	}
	id, err := s.insertConversationFor(choices, dir, "The node's main conversation")
	if err == nil {
		_, err = s.exec("INSERT OR REPLACE INTO main_conversations VALUES (?, ?)", dir, id)
	}
	return id, err
}

// ErrandKey starts the key under which an errand's prompt is received.
const ErrandKey = "errand "

// Retention says how much is kept of errands that have ended.
type Retention struct {
	// Runs is for each source.
	Runs          int
	History, Keys time.Duration
}

// PruneErrands forgets the old runs of a source, and all that is past its age. It returns the conversations that are of
// no more use: in the archive, with no run left, and with no message but those of errands.
func (s *Store) PruneErrands(source string, keep Retention) (unused []string, err error) {
	settled := s.SettledTime()
	old := settled.Add(-keep.History).UnixMicro()
	err = s.atomically(func() error {
		left, err := scan(s, one[string], `DELETE FROM errands WHERE id IN (
				SELECT id FROM (SELECT id FROM errands WHERE source = ? AND ended > 0 ORDER BY ended > ?, ended DESC LIMIT 100 OFFSET ?) UNION
				SELECT id FROM (SELECT id FROM errands WHERE ended BETWEEN 1 AND ? LIMIT 100)) RETURNING conversation`, source, time.Now().UnixMicro(), keep.Runs, old)
		if err != nil {
			return err
		}
		for _, id := range left {
			found, err := scan(s, one[string], `SELECT id FROM conversations WHERE id = ?1 AND archived AND NOT title_is_users
					AND NOT EXISTS (SELECT 1 FROM errands WHERE conversation = ?1)
					AND (SELECT count(*) FROM events WHERE conversation = ?1 AND kind = 'prompted') <=
						(SELECT count(*) FROM receipts WHERE conversation = ?1 AND key GLOB '`+ErrandKey+`*')`, id)
			if unused = append(unused, found...); err != nil {
				return err
			}
		}
		if _, err = s.exec("DELETE FROM jobs WHERE next_run = 0 AND NOT paused AND last_run BETWEEN 1 AND ?", old); err == nil {
			_, err = s.exec("DELETE FROM errand_keys WHERE at < ?", settled.Add(-keep.Keys).UnixMicro())
		}
		return err
	})
	return unused, err
}

// Discard is Delete for routine: it makes nobody wait for the disk, and folds the conversation's rows of the ledger into shared ones.
func (l *Lock) Discard() error {
	s := l.store
	if err := s.unindex(l.id); err != nil {
		return err
	}
	defer l.remove()
	return s.atomically(func() error {
		for _, statement := range []string{
			`INSERT INTO ledger SELECT day, 'unattended', project, model, purpose, requests, input, output, cache_read, cache_write, cost, unpriced
				FROM ledger WHERE conversation = ? ON CONFLICT DO UPDATE SET requests = requests + excluded.requests, input = input + excluded.input,
				output = output + excluded.output, cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
				cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced`,
			"DELETE FROM ledger WHERE conversation = ?", "DELETE FROM conversations WHERE id = ?",
		} {
			if _, err := s.exec(statement, l.id); err != nil {
				return err
			}
		}
		return nil
	})
}
