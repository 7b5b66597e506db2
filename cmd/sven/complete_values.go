package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"sven/agent"
	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
	"sven/cmd/internal/saved"
	"sven/tools"
)

// maxChatsOffered is as many as a menu shows well. Typing more of an id reaches older chats.
const maxChatsOffered = 30

// flagValues goes by the flag's help, so that a new flag needs no entry here:
// by the `PLACEHOLDER` in it, or by a list of choices at its end.
func (c *completion) flagValues() []candidate {
	usage := flagUsage(c.awaited)
	_, placeholder, _ := strings.Cut(usage, "`")
	placeholder, _, _ = strings.Cut(placeholder, "`")
	switch c.awaited.Names()[0] {
	case "model":
		placeholder = "SPEC"
	case "resume", "session":
		placeholder = "CHAT"
	}
	if offered := c.values(placeholder); offered != nil {
		return offered
	}
	return plainCandidates(choicesIn(usage))
}

// choicesIn reads a list such as ": a, the default, or for experts b or c".
func choicesIn(usage string) (choices []string) {
	_, listed, _ := strings.Cut(strings.Replace(usage, " such as ", ": ", 1), ": ")
	listed, _, _ = strings.Cut(listed, ";")
	for item := range strings.SplitSeq(strings.ReplaceAll(listed, " or ", ", "), ",") {
		if words := strings.Fields(item); len(words) > 0 && words[0] != "the" {
			choices = append(choices, words[len(words)-1])
		}
	}
	if len(choices) < 2 {
		return nil
	}
	return choices
}

// argumentValues goes by the command's ArgsUsage.
func (c *completion) argumentValues() []candidate {
	if c.within == "mcp" && c.flagsEnded { // a server's command line
		return c.values("FILE")
	}
	forms := strings.Fields(c.command.ArgsUsage)
	if len(forms) == 0 || len(c.arguments) >= len(forms) && !strings.Contains(forms[len(forms)-1], "...") {
		return nil
	}
	placeholder := strings.Trim(forms[min(len(c.arguments), len(forms)-1)], "[].")
	switch c.within + " " + placeholder {
	case "chats ID":
		return c.values("CHAT")
	case "editors NAME":
		return c.values("EDITOR")
	case "team NAME":
		if c.command.Name == "start" {
			return teamFileCandidates()
		}
		return c.values("TEAM")
	case "tool NAME":
		return c.values("TOOL")
	case "mcp NAME":
		if c.command.Name != "add" {
			return c.values("SERVER")
		}
	}
	if choices := strings.Split(placeholder, "|"); len(choices) > 1 {
		return plainCandidates(slices.DeleteFunc(choices, func(word string) bool { return word != strings.ToLower(word) }))
	}
	return c.values(placeholder)
}

func plainCandidates(words []string) (offered []candidate) {
	for _, word := range words {
		offered = append(offered, candidate{value: word})
	}
	return offered
}

// values offers nothing where something fails, since a message would only garble the line.
func (c *completion) values(placeholder string) (offered []candidate) {
	switch placeholder {
	case "FILE", "PATH", "PATHSPEC", "PROGRAM":
		c.kind = "files"
	case "DIR", "FOLDER":
		c.kind = "folders"
	case "MODE":
		for _, mode := range tools.Modes() {
			offered = append(offered, candidate{string(mode), mode.Purpose()})
		}
	case "CHECK":
		return plainCandidates(app.CheckNames())
	case "EDITOR":
		if setup, err := editorSetup(c.command); err == nil {
			for _, editor := range setup.Editors() {
				offered = append(offered, candidate{value: editor.Name})
			}
		}
	case "CHAT", "SPEC", "PROVIDER", "SERVER", "TEAM", "JOB", "TOOL":
		return c.storedValues(placeholder)
	}
	return offered
}

func (c *completion) storedValues(placeholder string) (offered []candidate) {
	dir, _ := os.Getwd() // without one, the user's own configuration still holds
	a, err := app.New(app.Flags{Config: c.config})
	if err != nil {
		return nil
	}
	defer a.Close()
	switch placeholder {
	case "CHAT":
		return chatCandidates(a, c.typed)
	case "TEAM":
		return teamCandidates(a, dir)
	case "JOB":
		return jobCandidates(a)
	case "TOOL":
		return toolCandidates(a, dir)
	}
	loaded, err := a.Config(dir)
	if err != nil {
		return nil
	}
	switch placeholder {
	case "SPEC":
		return modelCandidates(a, loaded, c.typed)
	case "PROVIDER":
		return plainCandidates(loaded.ProviderIDs())
	}
	for _, server := range loaded.MCPServers {
		offered = append(offered, candidate{value: server.Name})
	}
	return offered
}

// modelCandidates offers the providers first, and a provider's models once it is typed.
func modelCandidates(a *app.App, loaded *config.Loaded, typed string) (offered []candidate) {
	for _, id := range loaded.ProviderIDs() {
		chosen, err := loaded.Usual(id, os.Getenv)
		switch {
		case err != nil:
		case id == chosen.Name: // mock
			offered = append(offered, candidate{id, chosen.Vendor.Name})
		case strings.HasPrefix(typed, id+"/"):
			for _, name := range append(a.ModelNames(loaded, chosen), chosen.Name) {
				if name != "" {
					offered = append(offered, candidate{value: id + "/" + name})
				}
			}
		default:
			offered = append(offered, candidate{id + "/", chosen.Vendor.Name})
		}
	}
	return offered
}

func chatCandidates(a *app.App, typed string) (offered []candidate) {
	chats, _ := a.Saved().Menu(maxChatsOffered, func(chat saved.Row) bool { return strings.HasPrefix(chat.ID, typed) })
	for _, chat := range chats {
		offered = append(offered, candidate{chat.ID, chat.Date.Format("2006-01-02 15:04 ") + chat.Title})
	}
	return offered
}

func teamFileCandidates() (offered []candidate) {
	dir, _ := os.Getwd()
	for _, file := range teamFiles(dir) {
		offered = append(offered, candidate{value: teamFileName(file)})
	}
	return offered
}

func teamCandidates(a *app.App, dir string) (offered []candidate) {
	teams, _ := a.Engine.Store.Teams()
	for _, listed := range teams {
		if board, err := a.Teams().Open(listed.Name, dir); err == nil {
			offered = append(offered, candidate{board.Name, board.Goal})
		}
	}
	return offered
}

// jobCandidates gives the id of a job whose name cannot be offered.
func jobCandidates(a *app.App) (offered []candidate) {
	jobs, _ := a.Engine.Store.Jobs(-1)
	for _, job := range jobs {
		if needsNoQuotes(job.Name) {
			offered = append(offered, candidate{job.Name, job.Rule})
		} else {
			offered = append(offered, candidate{job.ID, job.Name})
		}
	}
	return offered
}

// toolCandidates starts no MCP server, and so leaves their tools out.
func toolCandidates(a *app.App, dir string) (offered []candidate) {
	kit, err := a.EquipLightly(uuid.NewString(), agent.Options{Dir: dir})
	if err != nil {
		return nil
	}
	defer kit.Close()
	for _, tool := range tools.All(context.Background(), kit.Tools, kit.Groups) {
		offered = append(offered, candidate{value: tool.Spec().Name})
	}
	return offered
}
