package main

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

// reportUntimed fails if the tables leave something out. It reads the checkout, so it runs from its root.
func reportUntimed(b *bench) {
	missing, err := untimed(os.DirFS("."))
	b.must(err)
	for _, name := range missing {
		fmt.Println("  " + name)
	}
	if b.failed = len(missing) > 0; !b.failed {
		fmt.Println("  nothing")
	}
}

// listing is a place that names what sven offers.
type listing struct {
	// files is a glob, in which the first group of pattern is a name.
	files, pattern string
	// One of the tables whose title holds door must have a row that starts with a name or, for commands, holds it.
	tables []table
	door   string
	// except has those that the door does not offer, synonyms, and what another suite times.
	except string
}

const (
	slashCommands = "(?m)(?:^\\| |`, )`(/[a-z]+)[` ]"
	// lasting tools need a process that outlives the call.
	lasting = `^(process|buf_|context_|gdb_|.*team|.*_tasks?$|broadcast_abort)`
)

var listings = []listing{
	{"docs/reference/commands.md", `(?m)^##+ (sven .*)`, commandTables, "", `^$`},
	{"docs/chat.md", slashCommands, commandTables, "doors", `^/(abort|compress|quit|login|model)$`}, // /login is sven model
	{"docs/acp.md", slashCommands, methodTables, "ACP", `^$`},
	{"docs/channels.md", slashCommands, methodTables, "channel", `^/(clear|compress|help|undo|mode)$`}, // those of ACP
	// The suites turn, mcp and lsp time initialize, and the tools suite tools/call.
	{"acp/*.go", `AgentMethod(\w+)`, methodTables, "ACP", `^Initialize$`},
	{"acp/v2.go", `"(\w+/(?:log\w+|cancel))"`, methodTables, "ACP version 2", `^$`},
	{"mcp/server.go", `wire\.Method(?:Notification)?(\w+)`, methodTables, "MCP", `^(Initialize|ToolsCall)$`},
	{"nvim/serve.go", `"(\w+)"(?:: \(\*chat\)|, s\.|, func\(r request)`, methodTables, "Neovim", `^$`},
	{"lsp/server.go", `case wire\.Method(\w+)`, methodTables, "LSP", `^(Initialized?|Shutdown)$`},
}

// untimed compares the tables with the references, the manual's slash commands, and the methods in the doors' source.
func untimed(checkout fs.FS) (missing []string, err error) {
	for _, l := range listings {
		text, err := readAll(checkout, l.files)
		found := regexp.MustCompile(l.pattern).FindAllStringSubmatch(text, -1)
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("found nothing to time in %s (%v); run this from the root of the checkout", l.files, err) //nolint:errorlint // it may be nil
		}
		rows := timedRows(l.tables, l.door)
		for _, match := range found {
			if name := match[1]; !regexp.MustCompile(l.except).MatchString(name) && !slices.ContainsFunc(rows, func(row string) bool { return names(row, name) }) {
				missing = append(missing, name+", of "+l.files)
			}
		}
	}
	reference, err := readAll(checkout, "docs/reference/tools.md")
	return append(missing, untimedTools(reference)...), err
}

// names is true of a row that runs a command, or that is a method, as a Go constant spells it.
func names(row, name string) bool {
	if strings.HasPrefix(name, "sven ") || strings.HasPrefix(name, "/") {
		return regexp.MustCompile(`(^|[ '/])` + name + `\b`).MatchString(row)
	}
	bare := strings.NewReplacer("notifications/", "", "/", "", "_", "").Replace
	return strings.EqualFold(bare(strings.Fields(row)[0]), bare(name))
}

// untimedTools wants each action of each tool, through each door that offers it.
func untimedTools(reference string) (missing []string) {
	for _, section := range strings.Split(reference, "\n### ")[1:] {
		tool, _, _ := strings.Cut(section, "\n")
		tool = strings.NewReplacer("LARGE", "big", "SERVER", "big").Replace(tool)
		doors := []string{overACP, overMCP, overCall}
		switch {
		case tool == "sven_task":
			doors = []string{overMCP}
		case strings.Contains(section, "*Only in a conversation.*"):
			doors = doors[:1]
		case tool != "delegate_task" && regexp.MustCompile(lasting).MatchString(tool):
			doors = doors[:2]
		}
		actions := []string{""}
		if found := regexp.MustCompile("(?m)^\\| \\**`action`\\** \\| `(.*?)` \\|").FindStringSubmatch(section); found != nil {
			actions = strings.Split(found[1], "`, `")
		}
		for _, door := range doors {
			for _, action := range actions {
				if !slices.ContainsFunc(timedRows(toolTables, door), func(row string) bool {
					return strings.HasPrefix(row, tool+" ") && (action == "" || strings.Contains(row, `"action":"`+action+`"`))
				}) {
					missing = append(missing, strings.TrimSpace(tool+" "+action)+", "+door)
				}
			}
		}
	}
	return missing
}

func timedRows(tables []table, door string) (rows []string) {
	for _, t := range tables {
		if strings.Contains(t.title, door) {
			rows = append(rows, strings.Split(t.rows, "\n")...)
		}
	}
	return slices.DeleteFunc(rows, func(row string) bool { return !isTimed(row) })
}

func readAll(checkout fs.FS, glob string) (string, error) {
	paths, err := fs.Glob(checkout, glob)
	var all strings.Builder
	for _, path := range paths {
		text, err := fs.ReadFile(checkout, path)
		if err != nil {
			return "", err
		}
		all.Write(text)
	}
	return all.String(), err
}
