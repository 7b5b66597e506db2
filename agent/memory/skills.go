package memory

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"sven/tools"
)

// Watch has the changes that skill_manage makes recorded and announced. Other tools pass as they are.
func (k Keeper) Watch(by Author, list []tools.Tool) []tools.Tool {
	list = slices.Clone(list)
	for i, tool := range list {
		if tool.Spec().Name == "skill_manage" {
			list[i] = watched{tool, k, by}
		}
	}
	return list
}

type watched struct {
	tools.Tool
	keeper Keeper
	by     Author
}

func (w watched) Prepare(ctx context.Context, args []byte) (*tools.Action, error) {
	action, err := w.Tool.Prepare(ctx, args)
	if err != nil {
		return nil, err
	}
	var skill struct {
		Name string `json:"name"`
	}
	_ = json.Unmarshal(args, &skill) // the tool has checked them
	run := action.Run
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		changed := watchFiles(action.Changes)
		result, err := run(ctx, permit)
		if files := changed(); files != nil {
			write, err := w.keeper.Record(Write{By: w.by, Chat: w.keeper.Chat, Skill: strings.TrimSpace(skill.Name), Files: files})
			if err != nil {
				permit.User.Notify(write.Summary() + " It cannot be taken back, since " + err.Error())
			} else {
				w.keeper.announce(write, permit.User.Notify)
			}
		}
		return result, err
	}
	return action, nil
}

// watchFiles tells how files have really changed, which is not as planned if one was edited while a question was open.
func watchFiles(planned []tools.Change) (changed func() []tools.Change) {
	changes := slices.Clone(planned)
	for i := range changes {
		changes[i].Old, changes[i].Created = skillText(changes[i].Path)
	}
	return func() (files []tools.Change) {
		for _, change := range changes {
			if change.New, change.Deleted = skillText(change.Path); differs(change) {
				files = append(files, change)
			}
		}
		return files
	}
}

func differs(change tools.Change) bool {
	return change.Old != change.New || change.Created != change.Deleted
}

// skillText is the file's bytes where the record can hold them, which is as UTF-8.
func skillText(path string) (text string, missing bool) {
	data, err := os.ReadFile(path)
	if text = string(data); !utf8.Valid(data) {
		text, _, _ = decode(data)
	}
	return text, err != nil
}
