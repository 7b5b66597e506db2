package agent

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sven/agent/model"
	"sven/agent/store"
	"sven/tools"
)

// Session is one open conversation. It runs one turn at a time, for any number of clients.
type Session struct {
	ID       string
	engine   *Engine
	audience audience
	consent  tools.Consent
	// background holds the turns, and work that follows them. Close ends life, and waits for it.
	background sync.WaitGroup
	life       context.Context
	endLife    context.CancelFunc
	learning   learning
	// helper is set if the session is a subagent's.
	helper *helper
	// liveCalls holds, by id, what cancels each tool call that is under way.
	liveCalls sync.Map
	// sharing is set if other clients can open the session too.
	sharing  *Sharing
	fleeting bool
	visitor  *Visitor
	shutting sync.Once

	mu        sync.Mutex
	queue     []*Turn // the running turn, then those that wait
	closed    bool
	stopTitle context.CancelFunc
	// chosen says which parts of the stance are the user's, and so outrank the settings.
	chosen      struct{ mode, approvals bool }
	selection   selection
	kitCommands func() []Command
	brought     []Options

	// The rest belongs to the turn at the front of the queue.
	options    Options
	kit        *Kit
	toolbox    *toolbox
	log        *eventLog
	askedTrust bool
	// editor is the client whose buffers a shared session works with.
	editor Editing
	// notes wait for the next request to the model.
	notes    []string
	lastTurn store.Spend
	// foundLimits holds, by model, the limit that its errors have shown.
	foundLimits map[string]int
	// resultLimit is the configured size of a tool's result.
	resultLimit int
}

func newSession(engine *Engine, conversation store.Conversation, options Options) *Session {
	s := &Session{ID: conversation.ID, engine: engine, options: options, fleeting: options.Fleeting, visitor: options.Visitor, stopTitle: func() {}, kitCommands: func() []Command { return nil }}
	s.life, s.endLife = context.WithCancel(context.Background())
	s.options.CommandsChanged = func() { s.audience.emit(Offered{Commands: s.Commands()}) }
	s.selection.wanted, s.selection.effort = conversation.Model, conversation.Effort
	mode := cmp.Or(options.Mode, tools.Mode(conversation.Mode))
	s.chosen.mode = mode != ""
	s.consent.Change(func(stance *tools.Stance) {
		stance.Mode, stance.AskBeforeEdits = cmp.Or(mode, tools.ModeAgent), conversation.AskBeforeEdits
	})
	_ = s.equip() // the first turn tries again, and reports a failure
	return s
}

// equip reads the project's settings again. After a failure the old kit stays.
func (s *Session) equip() error {
	kit, err := s.engine.Equip(s.ID, s.options)
	if err != nil {
		return err
	}
	if s.kit != nil {
		s.kit.Close()
	}
	s.kit, s.toolbox = kit, newToolbox(kit, s.visitor == nil)
	s.visitor.equipped(kit)
	s.resultLimit, s.foundLimits = kit.Gate.Workspace.OutputLimit, map[string]int{}
	s.restoreSeen()
	s.change(func(stance *tools.Stance) {
		s.selection.Models, s.kitCommands = kit.Models, kit.Commands
		s.selection.open()
		if !s.chosen.mode {
			stance.Mode = kit.Mode
		}
		if !s.chosen.approvals {
			stance.Approvals = kit.Approvals
		}
	})
	s.options.CommandsChanged()
	return nil
}

// restoreSeen tells the gate what the conversation has read.
func (s *Session) restoreSeen() {
	if s.kit != nil && s.log != nil {
		s.kit.Gate.Workspace.Forget()
		s.kit.Gate.Workspace.Saw(s.log.seen...)
		s.consent.Change(func(stance *tools.Stance) { stance.Exposed = s.log.exposed })
	}
}

// Ready waits for the tools that are still starting, which only a script should do. Call it before any Prompt.
func (s *Session) Ready(ctx context.Context) {
	if s.kit != nil {
		s.kit.Ready(ctx)
	}
}

// Attach makes a client hear every later event.
func (s *Session) Attach(client Client) (detach func()) { return s.audience.attach(client) }

// State is what the user can choose for a session.
type State struct {
	Mode           tools.Mode
	AskBeforeEdits bool
	// Model is a spec, and is among Choices. Both are empty while the settings have a fault.
	Model   string
	Choices []ModelChoice
	Effort  string
}

// State returns the choices in force.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state()
}

func (s *Session) state() State {
	stance, chosen := s.consent.Stance(), s.selection
	state := State{stance.Mode, stance.AskBeforeEdits, cmp.Or(chosen.spec, chosen.wanted), chosen.Choices, cmp.Or(chosen.effort, defaultEffort)}
	if state.Model == "" && len(state.Choices) > 0 {
		state.Model = state.Choices[0].Spec
	}
	if state.Model != "" && !slices.ContainsFunc(state.Choices, func(choice ModelChoice) bool { return choice.Spec == state.Model }) {
		group, name, _ := strings.Cut(state.Model, "/")
		state.Choices = append(slices.Clip(state.Choices), ModelChoice{state.Model, name, group})
	}
	return state
}

// SetMode takes effect at once, also in the middle of a turn.
func (s *Session) SetMode(mode tools.Mode) error {
	if err := s.engine.Store.SetMode(s.ID, string(mode)); err != nil {
		return err
	}
	s.change(func(stance *tools.Stance) { stance.Mode, s.chosen.mode = mode, true })
	return nil
}

// SetAskBeforeEdits makes every change wait for the user's approval.
func (s *Session) SetAskBeforeEdits(ask bool) error {
	if err := s.engine.Store.SetAskBeforeEdits(s.ID, ask); err != nil {
		return err
	}
	s.change(func(stance *tools.Stance) { stance.AskBeforeEdits = ask })
	return nil
}

// change alters the State under s.mu, and tells the clients.
func (s *Session) change(alter func(*tools.Stance)) {
	s.mu.Lock()
	before := s.state()
	s.consent.Change(alter)
	after := s.state()
	s.mu.Unlock()
	if !reflect.DeepEqual(before, after) {
		s.audience.emit(Changed{Before: before, State: after})
	}
}

func (s *Session) notify(text string) { s.audience.emit(Notice{Text: text}) }

func (s *Session) metered(provider model.Provider, last model.Usage) (Metered, error) {
	spent, err := s.engine.Store.Spent(store.ByConversation, s.ID)
	return Metered{Last: last, Conversation: spent, Window: provider.Info().Window}, err
}

func ignore(stored, *transcript) {}

func (s *Session) read(conversation store.Conversation, visit func(stored, *transcript)) error {
	log, damaged, err := readLog(s.engine.Store, conversation, visit)
	if err != nil {
		return err
	}
	if damaged > 0 {
		s.notify(fmt.Sprintf("%d stored events of this conversation are damaged. They were skipped, and are left as they are.", damaged))
	}
	s.log = log
	s.restoreSeen()
	return nil
}

// catchUp reads what other processes have written, and closes whatever a crash left open.
func (s *Session) catchUp(lock *store.Lock, conversation store.Conversation, visit func(stored, *transcript)) error {
	if s.log == nil || s.log.head != conversation.Head || s.log.newest != conversation.Newest {
		if err := s.read(conversation, visit); err != nil {
			return err
		}
		if witnessed := lock.Witnessed(); witnessed > s.log.newest {
			s.notify(fmt.Sprintf("The database's log was damaged, and the last %d events of this conversation are lost. All before them are intact.", witnessed-s.log.newest))
		}
		if turns := s.log.turns; len(turns) > 0 && s.kit != nil && s.helper == nil {
			last := turns[len(turns)-1]
			if err := s.kit.Gate.History.Recover(last.number, last.lastAt); err != nil {
				s.notify("The last turn may not be undoable: " + err.Error())
			}
		}
	}
	for _, call := range slices.Clone(s.log.pending) {
		result := interrupted(call)
		visit(result, &s.log.transcript)
		if err := s.log.append(lock, result); err != nil {
			return err
		}
	}
	return nil
}

// Close cancels the turns, waits for them, and ends all that the session started. A shared session is only left.
func (s *Session) Close() {
	if s.sharing != nil {
		s.sharing.leave(s)
	} else {
		s.shut()
	}
}

func (s *Session) shut() {
	s.shutting.Do(func() {
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		s.endLife()
		s.Cancel()
		s.background.Wait()
		if s.kit != nil {
			s.kit.Close()
		}
	})
}
