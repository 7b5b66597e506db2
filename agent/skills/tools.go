package skills

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"sven/agent/frontmatter"
	"sven/index/pathname"
	"sven/tools"
	"sven/tools/permission"
)

const (
	maxNamedFiles = 20
	// loadRoom lets a long skill through whole, where another result would lose its middle.
	loadRoom = 64 << 10
)

// LoadTool is load_skill.
func (l *Library) LoadTool() tools.Tool {
	type args struct {
		Name     string `json:"name"`
		FilePath string `json:"file_path,omitzero"`
	}
	return tools.New("load_skill", "Get a skill's instructions, or with file_path one of its files.", func(_ context.Context, a args) (*tools.Action, error) {
		skill, err := l.find(a.Name)
		if err != nil {
			return nil, err
		}
		view := tools.View{Title: "Load the skill " + skill.Name, Kind: tools.KindRead}
		read := func() (string, error) {
			body, err := l.body(skill)
			if err != nil {
				return "", err
			}
			return l.instructions(skill, body), nil
		}
		switch {
		case a.FilePath != "" && !strings.EqualFold(filepath.Clean(a.FilePath), skillFile):
			file, err := l.locate(skill, a.FilePath)
			if err != nil {
				return nil, err
			}
			view.Title, view.Paths = fmt.Sprintf("Read %q of the skill %s", a.FilePath, skill.Name), []string{file}
			read = func() (string, error) { return l.supportingFile(skill, file) }
		case skill.userOnly:
			return nil, fmt.Errorf("only the user can start this skill, by sending /%s", skill.Name)
		case skill.Path != "":
			view.Paths = []string{skill.Path}
		}
		return &tools.Action{Effect: tools.Reads, View: view, Run: func(context.Context, tools.Permit) (tools.Result, error) {
			text, err := read()
			return tools.Result{Text: text, Room: loadRoom}, err
		}}, nil
	}, tools.ReadOnly, tools.Local)
}

// locate resolves one of a skill's own files.
func (l *Library) locate(skill *Entry, name string) (string, error) {
	if skill.Path == "" {
		return "", fmt.Errorf("the skill %s has no other files; leave out file_path", skill.Name)
	}
	dir := filepath.Dir(skill.Path)
	name = pathname.From(dir, name)
	file, secret := l.Workspace.Places.Locate(name)
	if secret {
		return "", l.Workspace.Places.Withheld(name)
	}
	if !pathname.Within(permission.Resolve(dir), file) {
		return "", fmt.Errorf("file_path leads out of the skill's folder. %s", l.files(skill))
	}
	return file, nil
}

func (l *Library) supportingFile(skill *Entry, file string) (string, error) {
	data, err := readText(file)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w. %s", file, err, l.files(skill))
	}
	text, _ := frontmatter.Decode(data)
	return text, nil
}

func (l *Library) files(skill *Entry) string {
	dir := filepath.Dir(skill.Path)
	names := slices.DeleteFunc(filesIn(dir, maxNamedFiles+2), func(name string) bool { return strings.EqualFold(name, skillFile) })
	if len(names) == 0 {
		return "The skill has no other files."
	}
	if len(names) > maxNamedFiles {
		names = append(names[:maxNamedFiles], "…")
	}
	return "Its files, for load_skill's file_path: " + strings.Join(names, ", ")
}

// instructions gives a skill's body as the model reads it, and counts that as a use.
func (l *Library) instructions(skill *Entry, body string) string {
	text := fmt.Sprintf("Follow this skill for the user's request.\n<skill name=%q>\n%s\n</skill>", skill.Name, body)
	if skill.Path != "" {
		text += fmt.Sprintf("\nIts paths start at %s. %s", filepath.Dir(skill.Path), l.files(skill))
	}
	if skill.own {
		if err := l.Store.update(func(usage ledger) error {
			usage.change(skill.Name, func(u *Usage) { u.UseCount, u.LastUsedAt, u.LastActivityAt = u.UseCount+1, now(), now() })
			return nil
		}); err != nil {
			slog.Warn("a skill's use was not counted", "skill", skill.Name, "error", err)
		}
	}
	return text
}

// Group holds skills_list and skill_manage.
func (l *Library) Group() tools.Group {
	return tools.NewGroup("skills", "search, save and edit skills.", []tools.Tool{l.listTool(), manager{l, false}.tool()})
}

func (l *Library) listTool() tools.Tool {
	type args struct {
		Query string `json:"query,omitzero" doc:"Only skills whose name or description holds all these words"`
	}
	return tools.New("skills_list", "List the skills as they are now, with their origins and descriptions.", func(_ context.Context, a args) (*tools.Action, error) {
		return &tools.Action{Effect: tools.Reads, View: tools.View{Title: "List the skills", Kind: tools.KindRead}, Run: func(context.Context, tools.Permit) (tools.Result, error) {
			l.forget()
			matches := matching(l.offered(), a.Query)
			if len(matches) == 0 {
				return tools.Result{Text: "No skill matches."}, nil
			}
			origin := l.Store.Origins()
			label := func(skill *Entry) string { return fmt.Sprintf("%s (%s)", skill.Name, origin(skill)) }
			return tools.Result{Text: fit(matches, label, l.Workspace.OutputLimit)}, nil
		}}, nil
	}, tools.ReadOnly, tools.Local)
}

func matching(entries []*Entry, query string) []*Entry {
	words := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(slices.Clone(entries), func(entry *Entry) bool {
		text := strings.ToLower(entry.place + " " + entry.Name + " " + entry.Description)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}
