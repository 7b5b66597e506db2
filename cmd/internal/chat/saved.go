package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sven/agent/store"
	"sven/cmd/internal/console"
	"sven/cmd/internal/saved"
	"sven/tools"
)

const pageSize = 15

// savedChats is the list of a folder's chats, and then the Rust sven's, which name no folder. A number means what it meant when it was shown.
type savedChats struct {
	all   saved.Chats
	dir   string
	chats []store.Conversation
	page  int
}

func (s *savedChats) load() error {
	own, err := s.all.Engine.Store.List(store.Page{Dir: s.dir, Size: math.MaxInt32})
	if err != nil {
		return err
	}
	s.chats = append(slices.DeleteFunc(own, func(chat store.Conversation) bool { return chat.Newest == 0 }), s.all.Old()...)
	if len(s.chats) == 0 {
		return fmt.Errorf("there is no saved chat in %s yet", s.dir)
	}
	return nil
}

func (s *savedChats) pages() int { return (len(s.chats) + pageSize - 1) / pageSize }

func (s *savedChats) position() string { return fmt.Sprintf("Page %d of %d.", s.page, s.pages()) }

// turnTo takes a page's number, next or prev, and returns its rows.
func (s *savedChats) turnTo(where string, look console.Look, current string) (rows []string, err error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	page, _ := strconv.Atoi(where) // 0 is no page
	switch strings.ToLower(where) {
	case "next", "n":
		page = min(s.page+1, s.pages())
	case "prev", "p":
		page = max(min(s.page-1, s.pages()), 1)
	}
	if page < 1 || page > s.pages() {
		return nil, fmt.Errorf("there is no page %q; give a number up to %d, next or prev", where, s.pages())
	}
	s.page = page
	for i := (page - 1) * pageSize; i < min(page*pageSize, len(s.chats)); i++ {
		chat := s.chats[i]
		title := console.Safe(cmp.Or(chat.Title, "(no title)"))
		if chat.ID == current {
			title = "(this chat) " + title
		} else if chat.Dir == "" {
			title = "(Rust sven) " + title
		}
		when := time.UnixMicro(chat.UpdatedAt).Format("2006-01-02 15:04")
		rows = append(rows, look.Fit(fmt.Sprintf("%3d  %s  %s", i+1, look.Paint(console.Dim, when), title), 1))
	}
	return rows, nil
}

// find takes a number in the list, or the start of an id.
func (s *savedChats) find(name string) (store.Conversation, error) {
	const shortestID = 6 // which may be all digits
	number, err := strconv.Atoi(name)
	if err != nil || len(name) >= shortestID {
		return s.all.Take(name, s.dir)
	}
	if len(s.chats) == 0 {
		if err := s.load(); err != nil {
			return store.Conversation{}, err
		}
	}
	if number < 1 || number > len(s.chats) {
		return store.Conversation{}, fmt.Errorf("there is no chat %d; the list has %d", number, len(s.chats))
	}
	return s.all.Take(s.chats[number-1].ID, s.dir)
}

// Pick lets the user choose one of a folder's saved chats, on standard input and error.
// Its errors include tools.ErrNobodyToAsk, and tools.ErrDeclined if none was chosen.
func Pick(ctx context.Context, chats saved.Chats, dir string) (chosen store.Conversation, err error) {
	list := &savedChats{all: chats, dir: dir}
	err = place{}.hold(ctx, func(c console.Console) error {
		for answer := "next"; ; {
			var problem error
			if slices.Contains([]string{"next", "n", "prev", "p"}, answer) {
				rows, err := list.turnTo(answer, c.Look(), "")
				if err != nil {
					return err
				}
				c.Print(console.Lines(append(rows, "")...))
			} else if chosen, problem = list.find(answer); problem == nil {
				return nil
			} else {
				c.Print(complaint(c.Look(), problem))
			}
			prompt := "Which chat? Type its number; Enter takes the newest."
			if list.pages() > 1 {
				prompt += "\n" + list.position() + " next and prev turn the page."
			}
			typed, err := c.Ask(ctx, console.Question{Prompt: prompt, Expected: true})
			if errors.Is(err, io.EOF) {
				return tools.ErrDeclined
			} else if err != nil {
				return err
			}
			answer = cmp.Or(strings.ToLower(strings.TrimSpace(typed)), "1")
		}
	})
	return chosen, err
}
