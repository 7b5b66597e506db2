package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/history"
	"sven/cmd/internal/config"
	"sven/cmd/internal/console"
	"sven/cmd/internal/saved"
	"sven/index/charset"
	"sven/tools/whole"
)

// shortestToDelete keeps a slip of the finger from erasing a chat.
const shortestToDelete = 6

func chatsCommand() *cli.Command {
	listFlags := func() []cli.Flag {
		return []cli.Flag{
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 20, Usage: "list at most `N` chats; 0 lists all", Local: true},
			&cli.BoolFlag{Name: "all", Aliases: []string{"a"}, Usage: "list the chats of every project", Local: true},
			&cli.BoolFlag{Name: "archived", Usage: "list archived chats too", Local: true},
			&cli.BoolFlag{Name: "json", Usage: "print JSON", Local: true},
		}
	}
	return &cli.Command{
		Name: "chats", Usage: "list, show, export, import and delete saved chats", Flags: listFlags(), Action: withApp(listChats),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list this project's chats, newest first", Flags: listFlags(), Action: withApp(listChats)},
			{Name: "show", Usage: "print a chat as Markdown", ArgsUsage: "ID", Action: withApp(exportChat)},
			{Name: "export", Usage: "write a chat in any format", ArgsUsage: "ID", Action: withApp(exportChat), Flags: []cli.Flag{
				&cli.StringFlag{Name: "format", Usage: "the `FORMAT`: markdown, jsonl, yaml, or for fine-tuning openai, anthropic or raw"},
				&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to this `FILE`, whose extension gives the default format", TakesFile: true},
			}},
			{Name: "import", Usage: "save the chats in files, and print their IDs", ArgsUsage: "FILE...", Action: withApp(importChats)},
			{Name: "delete", Usage: "erase chats and their checkpoints", ArgsUsage: "ID...", Action: withApp(deleteChats)},
		},
	}
}

func listChats(_ context.Context, in invocation) error {
	query := saved.Query{Archived: in.Bool("archived"), Limit: in.Int("limit")}
	if in.Args().Present() {
		return usageError("sven chats has no command %q; use list, show, export, import or delete", in.Args().First())
	}
	if query.Limit < 0 {
		return usageError("--limit takes a number from 0 up")
	}
	if !in.Bool("all") {
		query.Root = config.ProjectRoot(in.dir)
	}
	rows, more, err := in.app.Saved().List(query)
	switch {
	case err != nil:
		return err
	case in.Bool("json"):
		text, err := json.Marshal(rows, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		return cmp.Or(err, printOrQuit(string(text)+"\n"))
	case len(rows) == 0 && query.Root != "":
		fmt.Fprintf(os.Stderr, "No saved chats in %s. Add --all for other projects, or --archived.\n", query.Root)
		return nil
	case len(rows) == 0:
		fmt.Fprintln(os.Stderr, "No saved chats.")
		return nil
	case more && console.IsTerminal(os.Stdout):
		defer fmt.Fprintln(os.Stderr, "For older chats, add -n 0.")
	}
	return printOrQuit(chatTable(rows, in.Bool("all")))
}

func chatTable(rows []saved.Row, withFolders bool) string {
	var text strings.Builder
	table := newTable(&text)
	add := func(cells ...string) {
		if !withFolders {
			cells = slices.Delete(cells, 3, 4)
		}
		fmt.Fprintln(table, console.Safe(strings.Join(cells, "\t")))
	}
	add("ID", "DATE", "TURNS", "FOLDER", "TITLE")
	for _, row := range rows {
		title := cmp.Or(row.Title, "(no title)")
		if row.Archived {
			title = "(archived) " + title
		}
		add(row.ID, row.Date.Format("2006-01-02 15:04"), fmt.Sprint(row.Turns), cmp.Or(row.Dir, "-"), title)
	}
	_ = table.Flush() // into memory
	return text.String()
}

func exportChat(_ context.Context, in invocation) error {
	if in.NArg() != 1 {
		return usageError("%s takes one ID; sven chats lists them", in.FullName())
	}
	output := in.String("output")
	format := cmp.Or(history.Format(strings.ToLower(in.String("format"))), history.FormatOf(output), history.Markdown)
	if !slices.Contains([]history.Format{history.Markdown, history.JSONL, history.YAML, history.OpenAI, history.Anthropic, history.Raw}, format) {
		return usageError("--format takes markdown, jsonl, yaml, openai, anthropic or raw, not %q", format)
	}
	found, err := in.app.Saved().Find(in.Args().First())
	if err = cmp.Or(err, found.Unreadable); err != nil {
		return usageError("%w", err)
	}
	chat, err := in.app.Saved().Read(found)
	if err != nil {
		return err
	}
	var size byteCount // found first, since a buffer that grows would take three times the room
	if err := history.Write(&size, format, chat); err != nil {
		return err
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead)) // a date that is made up may be longer this time
	if err := history.Write(text, format, chat); err != nil {
		return err
	}
	if output == "" || output == "-" {
		return printOrQuit(charset.Frozen(text.Bytes()))
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	return whole.Save(output, text.Bytes(), 0o600)
}

type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

func importChats(_ context.Context, in invocation) error {
	if in.NArg() == 0 {
		return usageError("sven chats import takes the files to import")
	}
	for _, path := range in.Args().Slice() {
		chat, err := in.app.Saved().File(path)
		if err = cmp.Or(err, chat.Unreadable); err != nil {
			return usageError("%w", err)
		}
		conversation, err := in.app.Saved().Store(chat, in.dir)
		if errors.Is(err, agent.ErrBadValue) {
			return usageError("%w", err)
		} else if err != nil {
			return err
		}
		fmt.Println(conversation.ID)
	}
	return nil
}

// deleteChats finds them all before it erases any.
func deleteChats(_ context.Context, in invocation) error {
	if in.NArg() == 0 {
		return usageError("sven chats delete takes the IDs to delete; sven chats lists them")
	}
	var chats []saved.Chat
	for _, name := range in.Args().Slice() {
		chat, err := in.app.Saved().Find(name)
		if err != nil {
			return usageError("%w", err)
		}
		if len(name) < min(shortestToDelete, len(chat.ID())) {
			return usageError("%s: to delete a chat, give at least %d characters of its ID", name, shortestToDelete)
		}
		chats = append(chats, chat)
	}
	for _, chat := range chats {
		if err := in.app.Saved().Delete(chat); err != nil {
			return fmt.Errorf("%s: %w", chat.ID(), err)
		}
		fmt.Println("Deleted", console.Safe(chat.ID()))
	}
	return nil
}
