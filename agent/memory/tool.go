package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/tools"
	"sven/tools/permission"
)

const (
	briefly = "Save a short, lasting fact for later chats, above all a correction or what you are asked to remember. " +
		"target user: the person and their preferences; memory: their machines and projects. old_text: a unique part of the entry to change."
	inFull = "Add, replace or remove the notes that sven reads at the start of every chat. Save short facts that will last, never task progress or secrets. " +
		"Target user is for the person and their preferences, and memory for their machines and projects. Give one action, or several as operations. " +
		"Each target has a size limit: when it is full, merge or remove entries in the same call. With only a target, it lists the entries."
)

// briefArgs are what each request of a conversation pays for. A model hears of batches when a file is full.
type briefArgs struct {
	Target  string `json:"target" enum:"memory,user"`
	Action  string `json:"action" enum:"add,replace,remove"`
	Content string `json:"content,omitzero"`
	OldText string `json:"old_text,omitzero"`
}

type fullArgs struct {
	Target     string      `json:"target" enum:"memory,user"`
	Action     string      `json:"action,omitzero" enum:"add,replace,remove"`
	Content    string      `json:"content,omitzero" doc:"The whole new entry, for add and replace"`
	OldText    string      `json:"old_text,omitzero" doc:"A part of the entry to replace or remove, which no other entry has"`
	Operations []operation `json:"operations,omitzero" doc:"Applied in order, all or none"`
}

type operation struct {
	Action  string `json:"action" enum:"add,replace,remove"`
	Content string `json:"content,omitzero"`
	OldText string `json:"old_text,omitzero"`
}

// args are all that a call may hold: Akvan's form, and the Rust sven's keys and values.
type args struct {
	Target     Target      `json:"target,omitzero" enum:"memory,user"`
	Action     string      `json:"action,omitzero"`
	Content    string      `json:"content,omitzero"`
	OldText    string      `json:"old_text,omitzero"`
	Operations []operation `json:"operations,omitzero"`
	Operation  string      `json:"operation,omitzero" doc:"-"`
	Key        string      `json:"key,omitzero" doc:"-"`
	Value      string      `json:"value,omitzero" doc:"-"`
}

// offered is a tool that takes more than its spec offers.
type offered struct {
	tools.Tool
	spec tools.Spec
}

func (o offered) Spec() tools.Spec { return o.spec }

func (o offered) Prepare(ctx context.Context, args []byte) (*tools.Action, error) {
	action, err := o.Tool.Prepare(ctx, args)
	if err != nil {
		return nil, refusal(err)
	}
	return action, nil
}

// Tool is the memory tool as a conversation has it: briefly described.
func (k Keeper) Tool() tools.Tool {
	return k.tool(ByModel, tools.New[briefArgs]("memory", briefly, nil, tools.Local))
}

// FullTool is Tool with its batches and limits described.
func (k Keeper) FullTool(by Author) tools.Tool {
	return k.tool(by, tools.New[fullArgs]("memory", inFull, nil, tools.Local))
}

func (k Keeper) tool(by Author, described tools.Tool) tools.Tool {
	return offered{tools.New("memory", "", func(_ context.Context, a args) (*tools.Action, error) { return k.prepare(by, a) }), described.Spec()}
}

func (k Keeper) prepare(by Author, a args) (*tools.Action, error) {
	a.Action = cmp.Or(a.Action, a.Operation)
	keyed := slices.Contains([]string{"set", "get", "delete"}, a.Action)
	if keyed || a.Action == "list" {
		a.Target = cmp.Or(a.Target, Notes)
	}
	_, on := k.Limits[a.Target]
	switch {
	case strings.HasSuffix(a.Action, "_knowledge"):
		return nil, fmt.Errorf("%s is a tool of its own; call it by that name", a.Action)
	case a.Target == "" && a.Operation != "":
		return nil, errors.New("operation must be one of: set, get, delete, list")
	case a.Target == "":
		return nil, errors.New("target is required: memory or user")
	case !on:
		return nil, fmt.Errorf("the user has switched the target %s off", a.Target)
	case keyed && strings.TrimSpace(a.Key) == "":
		return nil, fmt.Errorf("%s needs a key", a.Action)
	case a.Action == "get", a.Action == "list", a.Action+a.Content+a.OldText == "" && len(a.Operations) == 0:
		return k.reading(a), nil
	case keyed:
		return k.writing(by, a, a.editPair), nil
	case len(a.Operations) == 0:
		a.Operations = []operation{{a.Action, a.Content, a.OldText}}
	case a.Content+a.OldText != "":
		return nil, errors.New("give either operations, or one action with its content and old_text")
	}
	return k.writing(by, a, a.editAll), nil
}

func (k Keeper) reading(a args) *tools.Action {
	return &tools.Action{
		Effect: tools.Reads,
		View:   tools.View{Title: "Read " + a.Target.File(), Kind: tools.KindRead},
		Run: func(context.Context, tools.Permit) (tools.Result, error) {
			entries, err := k.Entries(a.Target)
			if err != nil {
				return tools.Result{}, refusal(err)
			}
			if a.Action != "get" {
				return answer{Success: true, Usage: k.usage(a.Target, entries), Entries: append([]string{}, entries...)}.result(), nil
			}
			if at := a.findPair(entries); at >= 0 {
				return answer{Success: true, Value: strings.TrimPrefix(entries[at], Pair(a.Key, ""))}.result(), nil
			}
			return tools.Result{}, refusal(a.noSuchKey(), entries...)
		},
	}
}

func (k Keeper) writing(by Author, a args, edit func(*page) error) *tools.Action {
	if a.Operations != nil {
		a.Action, a.Content, a.OldText = "", "", "" // the question shows each once
	}
	arguments, _ := json.Marshal(a, jsontext.WithIndent("  ")) // they were just decoded
	return &tools.Action{
		Effect: tools.Learns,
		View:   tools.View{Title: "Update " + a.Target.File(), Kind: tools.KindThink, Arguments: k.Secrets.Mask(string(arguments))},
		Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			var before, after []string
			w, err := k.change(ctx, Write{By: by, Chat: k.Chat, Target: a.Target}, func(p *page) error {
				before = slices.Clone(p.entries)
				err := edit(p)
				after = p.entries
				return cmp.Or(err, k.admit(a.Target, before, p))
			})
			if err != nil {
				return tools.Result{}, refusal(fmt.Errorf("%w. Nothing was changed", err), before...)
			}
			k.announce(w, permit.User.Notify)
			message := "Saved. Later chats start with the change."
			if w.ID == "" {
				message = "That is there already; nothing was changed."
			}
			return answer{Success: true, Message: message, Usage: k.usage(a.Target, after)}.result(), nil
		},
	}
}

// admit judges the outcome of a batch. A file that the user has made too long may still shrink.
func (k Keeper) admit(target Target, before []string, p *page) error {
	for _, edit := range p.edits {
		switch {
		case strings.Contains(k.Secrets.Mask(edit.New), permission.Placeholder):
			return errors.New("the entry holds a secret, and every later chat would send it to a model; say where the secret is kept instead")
		case strings.ContainsFunc(edit.New, isHidden):
			return errors.New("the entry holds control or invisible characters; send plain text")
		case edit.New != "" && !slices.Equal(split(edit.New), []string{edit.New}):
			return errors.New("a line of only § parts entries; add each entry by itself")
		}
	}
	if size, limit := Size(p.entries), k.Limits[target]; size > limit && size > Size(before) {
		return fmt.Errorf(`%s would have %d characters, and its limit is %d. Shorten the entry, or first merge or remove those that matter least; `+
			`"operations": [{"action", "content", "old_text"}, ...] does several steps in one call`, target.File(), size, limit)
	}
	return nil
}

// isHidden is true of what a model would read and the user would not see. The last range is Unicode's tags.
func isHidden(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0xE0000 && r <= 0xE007F
}

func (k Keeper) usage(target Target, entries []string) string {
	return fmt.Sprintf("%d of %d characters", Size(entries), k.Limits[target])
}

// answer is the result of every call.
type answer struct {
	Success bool     `json:"success"`
	Error   string   `json:"error,omitzero"`
	Message string   `json:"message,omitzero"`
	Value   string   `json:"value,omitzero"`
	Usage   string   `json:"usage,omitzero"`
	Entries []string `json:"entries,omitzero"`
}

func (a answer) result() tools.Result {
	text, _ := json.Marshal(a, jsontext.AllowInvalidUTF8(true)) // it holds only strings
	return tools.Result{Text: string(text)}
}

// refusal shows the entries too, since the model's snapshot of them may be old.
func refusal(cause error, entries ...string) error {
	return errors.New(answer{Error: cause.Error(), Entries: entries}.result().Text)
}
