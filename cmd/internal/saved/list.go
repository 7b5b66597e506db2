package saved

import (
	"cmp"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"sven/agent"
	"sven/agent/history"
	"sven/agent/store"
	"sven/tools/permission"
)

// Row is a chat in a list. A stored one has a Dir, and one of the Rust sven's a File.
type Row struct {
	ID       string    `json:"id"`
	Date     time.Time `json:"date"`
	Turns    int       `json:"turns"`
	Title    string    `json:"title"`
	Archived bool      `json:"archived"`
	Dir      string    `json:"dir,omitzero"`
	File     string    `json:"file,omitzero"`

	stored store.Conversation
}

// Query selects chats.
type Query struct {
	// Root, if set, keeps those in that folder or below, and the Rust sven's, which name no folder.
	Root string
	// Archived adds those that are.
	Archived bool
	// Limit is the most to list, or 0 for all.
	Limit int
}

// List returns chats, newest first, and says whether there may be more. It reads only those that it lists.
func (c Chats) List(query Query) (rows []Row, more bool, err error) {
	for row, err := range c.candidates(query.Root) {
		if err != nil {
			return nil, false, err
		}
		if row.Archived && !query.Archived {
			continue
		}
		if len(rows) == cmp.Or(query.Limit, math.MaxInt) {
			return rows, true, nil
		}
		if row.File == "" {
			row.Turns, err = c.Engine.Turns(row.stored)
		} else if !c.describe(&row) {
			continue
		}
		if err != nil {
			return nil, false, err
		}
		rows = append(rows, row)
	}
	return rows, false, nil
}

// describe reads a row's file. It is false of one that is to be listed as the stored chat that it became.
func (c Chats) describe(r *Row) bool {
	chat, unread := c.File(r.File)
	if chat.Stored.ID != "" {
		return false
	}
	if r.Title = agent.Title(chat.file); cmp.Or(unread, chat.Unreadable) != nil {
		r.Title = "(cannot be read; `sven chats show` says why)"
	}
	for _, record := range chat.file.Records {
		if record.Kind == history.User {
			r.Turns++
		}
	}
	return true
}

// candidates yields the stored chats within root and the Rust sven's, newest first.
func (c Chats) candidates(root string) iter.Seq2[Row, error] {
	old := c.oldRows()
	return func(yield func(Row, error) bool) {
		for row, err := range c.stored(root) {
			for ; err == nil && len(old) > 0 && old[0].Date.After(row.Date); old = old[1:] {
				if !yield(old[0], nil) {
					return
				}
			}
			if !yield(row, err) {
				return
			}
		}
		for len(old) > 0 && yield(old[0], nil) {
			old = old[1:]
		}
	}
}

// oldRows lists the Rust sven's chats, newest first, by the start of each file.
func (c Chats) oldRows() (old []Row) {
	for _, path := range c.OldFiles() {
		head := peek(path)
		old = append(old, Row{ID: stem(path), Date: head.Updated.Local(), Archived: head.Archived(), File: path})
	}
	slices.SortStableFunc(old, func(a, b Row) int { return b.Date.Compare(a.Date) })
	return old
}

// stored reads a page at a time, since most callers want only the first few.
func (c Chats) stored(root string) iter.Seq2[Row, error] {
	within := strings.TrimSuffix(permission.Resolve(cmp.Or(root, "/")), "/") + "/"
	resolved := map[string]string{}
	return func(yield func(Row, error) bool) {
		for page := (store.Page{Size: 100, Archived: true}); ; {
			chats, err := c.Engine.Store.List(page)
			if err != nil {
				yield(Row{}, err)
				return
			}
			for _, chat := range chats {
				if page.BeforeTime, page.BeforeID = chat.UpdatedAt, chat.ID; resolved[chat.Dir] == "" {
					resolved[chat.Dir] = permission.Resolve(chat.Dir) + "/"
				}
				row := Row{ID: chat.ID, Date: time.UnixMicro(chat.UpdatedAt), Title: chat.Title, Archived: chat.Archived, Dir: chat.Dir, stored: chat}
				if chat.Newest > 0 && strings.HasPrefix(resolved[chat.Dir], within) && !yield(row, nil) {
					return
				}
			}
			if len(chats) < page.Size {
				return
			}
		}
	}
}

// peek dates a file by its name or its first lines. The file's own time comes last, since copying changes it.
func peek(path string) (head history.Head) {
	stamp, _, _ := strings.Cut(stem(path), "_")
	head.Updated, _ = time.Parse("2006-01-02T15-04-05Z", stamp)
	file, err := os.Open(path)
	if err != nil {
		return head
	}
	defer file.Close()
	if history.FormatOf(path) == history.YAML {
		start, _ := io.ReadAll(io.LimitReader(file, 4096))
		fields, _, _ := strings.Cut(string(start), "\nturns:")
		chat, _ := history.Read(fields+"\nturns:", history.YAML)
		head = chat.Head
	}
	if info, err := file.Stat(); err == nil && head.Updated.IsZero() {
		head.Updated = info.ModTime()
	}
	return head
}
