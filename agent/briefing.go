package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"sven/agent/prompt"
	"sven/agent/store"
	"sven/tools"
)

// SetupError is a turn that could not start, because of the settings or a missing key.
type SetupError struct{ error }

func (e *SetupError) Unwrap() error { return e.error }

// prepare brings the kit and the log up to date, and tells the user of any trouble with them.
func (r *run) prepare(conversation store.Conversation) error {
	if r.welcome() || r.kit == nil || r.selected().err != nil {
		if err := r.equip(); err != nil {
			return &SetupError{err}
		}
	}
	r.chooseEditor()
	if err := r.settleTrust(); err != nil {
		return &SetupError{err}
	}
	r.relayWarnings()
	return r.catchUp(r.lock, conversation, ignore)
}

func (r *run) relayWarnings() {
	for _, warning := range r.kit.Warnings() {
		r.notify(warning)
	}
}

// settleTrust asks once whether the project's own settings may take effect.
func (r *run) settleTrust() error {
	untrusted := r.kit.Untrusted
	if untrusted == nil || r.askedTrust {
		return nil
	}
	answer, _ := r.approve(r.ctx, untrusted.Request()) // no answer is a no
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.askedTrust = true
	switch answer {
	case tools.Always:
		if err := untrusted.Trust(); err != nil {
			return err
		}
	case tools.Once:
		r.options.Trusted = untrusted.Digest
	default:
		r.notify(untrusted.Notice)
		return nil
	}
	// The files may have changed while the question was open.
	r.askedTrust = false
	if err := r.equip(); err != nil {
		return err
	}
	return r.settleTrust()
}

// begin stores the prompt, after a system prompt if the conversation needs one.
func (r *run) begin(conversation store.Conversation) error {
	briefing, wanted := r.log.briefing, r.options.Prompt
	if briefing.System == "" || wanted != (ClientPrompt{}) && wanted != briefing.Client {
		if err := r.brief(); err != nil {
			return err
		}
	}
	if err := r.hear(r.turn); err != nil {
		return err
	}
	r.audience.emit(Begun{})
	if conversation.Title == "" {
		r.suggestTitle(r.turn.prompt.Text())
	}
	return nil
}

func (r *run) hear(t *Turn) error {
	t.prompt.Joined = t != r.turn
	if err := r.log.appendWith(r.lock, t.prompt, t.receipt()); err != nil {
		return err
	}
	if t.prompt.Stranger {
		r.consent.Change(func(stance *tools.Stance) { stance.Exposed = true })
	}
	r.announce(t)
	if t.note != "" {
		r.notes = append(r.notes, t.note)
	}
	for _, group := range t.load {
		if err := r.load(group); err != nil {
			return err
		}
	}
	return nil
}

func (t *Turn) receipt() store.Receipt { return store.Receipt{Key: t.key, Message: t.prompt.ID} }

func (r *run) announce(t *Turn) {
	t.settle(t.prompt.ID, nil)
	r.audience.announce(t.client, t.prompt)
}

// brief writes the system prompt. It then stays byte for byte the same, so that vendors' caches hit.
func (r *run) brief() error {
	ws := r.kit.Gate.Workspace
	entry := briefed{Client: r.options.Prompt}
	if entry.Client == (ClientPrompt{}) {
		entry.Client = r.log.briefing.Client
	}
	source := prompt.Source{Root: r.kit.Root, Dir: ws.Dir, Base: cmp.Or(entry.Client.Base, r.kit.SystemPrompt), Extra: entry.Client.Text, CheckRead: ws.Places.CheckRead}
	if entry.Client.Override {
		source.Base, source.Extra = entry.Client.Text, ""
	}
	for _, add := range r.kit.Brief {
		add(&source)
	}
	var warnings []string
	entry.System, warnings = prompt.Build(source)
	for _, warning := range warnings {
		r.notify(warning)
	}
	if len(r.log.messages) == 0 {
		var facts []string
		facts, entry.Told = r.news(nil)
		entry.System += "\n\n" + tagged(strings.Join(facts, "\n"))
	}
	return r.log.append(r.lock, entry)
}

// bringUpToDate adds what has happened since the last request: more prompts, notes and changed facts.
func (r *run) bringUpToDate() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.relayWarnings()
	for t := r.nextJoiner(r.turn); t != nil; t = r.nextJoiner(r.turn) {
		if err := r.hear(t); err != nil {
			return err
		}
	}
	return r.tellNews()
}

func (r *run) tellNews() error {
	facts, told := r.news(r.log.told)
	if facts = append(r.notes, facts...); len(facts) == 0 {
		return nil
	}
	r.notes = nil
	return r.log.append(r.lock, noted{Text: strings.Join(facts, "\n"), Told: told})
}

// news returns the facts that differ from what the model was told, in order and by topic.
func (r *run) news(told map[string]string) (facts []string, topics map[string]string) {
	topics = map[string]string{}
	tell := func(topic, fact string) {
		if told[topic] != fact {
			facts, topics[topic] = append(facts, fact), fact
		}
	}
	tell("date", "Today is "+time.Now().Format("Monday, 2006-01-02")+".")
	mode := r.consent.Stance().Mode
	if r.helper != nil {
		mode = r.gate.Stance().Mode
	}
	tell("mode", fmt.Sprintf("The mode is %s. %s.", mode, mode.Purpose()))
	if dirs := r.options.ExtraDirs; len(dirs) > 0 || told["folders"] != "" {
		tell("folders", "The workspace is these folders: "+strings.Join(append([]string{r.options.Dir}, dirs...), ", "))
	}
	if modified := r.options.Editor.Modified; modified != nil {
		if paths := modified(r.ctx); len(paths) > 0 {
			tell("unsaved", "These files have unsaved changes in the user's editor, which your file tools see and commands do not: "+r.showPaths(paths))
		} else if told["unsaved"] != "" {
			tell("unsaved", "Every file is saved now.")
		}
	}
	others := len(facts)
	for _, group := range r.kit.Groups {
		tell("group "+group.Name(), fmt.Sprintf("- %s: %s", group.Name(), group.Summary()))
	}
	if len(facts) > others {
		facts = slices.Insert(facts, others, "Groups for load_tools:")
	}
	return facts, topics
}
