package talk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
)

// reading is an action on the history.
func reading(title string, read func() (string, error)) *tools.Action {
	return &tools.Action{Effect: tools.Reads, View: tools.View{Title: title, Kind: tools.KindSearch}, Run: func(context.Context, tools.Permit) (tools.Result, error) {
		text, err := read()
		if err == nil && text == "" {
			return tools.Result{Text: "No messages were found."}, nil
		}
		return tools.Result{Text: text, Stranger: text != "", Room: 2 * listRoom}, err
	}}
}

func (d *Desk) listing(title string, query store.MessageQuery, pattern string) *tools.Action {
	return reading(title, func() (string, error) {
		found, more, err := d.Search(query, pattern)
		var entries []string
		if more {
			entries = append(entries, "(There are older ones; raise limit, or narrow the search.)")
		}
		for _, m := range found {
			entries = append(entries, d.Show(m, max(leastRoom, listRoom/len(found))))
		}
		return strings.Join(entries, "\n"), err
	})
}

type searchArgs struct {
	Pattern string `json:"pattern" doc:"Regular expression; (?i) ignores case"`
	Peer    string `json:"peer,omitzero" doc:"Name or id"`
	Limit   int    `json:"limit,omitzero" doc:"Default 20"`
}

func (d *Desk) search(ctx context.Context, args searchArgs) (*tools.Action, error) {
	query := store.MessageQuery{Peer: caller(ctx), Limit: cmp.Or(args.Limit, 20)}
	if args.Peer != "" {
		peer, err := d.Find(args.Peer)
		if err != nil {
			peer, _ = mesh.Lookup(ctx, d.Reach, args.Peer) // a running node also knows the name that it announces
		}
		switch {
		case peer.ID == "":
			return nil, err
		case query.Peer != "" && query.Peer != peer.ID:
			return nil, errors.New("work for one peer cannot read the messages of another")
		}
		query.Peer = peer.ID
	}
	return d.listing("Search peers' messages for "+args.Pattern, query, args.Pattern), nil
}

func (d *Desk) list(ctx context.Context, _ struct{}) (*tools.Action, error) {
	only := caller(ctx)
	return reading("List the conversations with peers", func() (string, error) {
		all, err := d.Store.Correspondents()
		var entries []string
		for _, c := range all {
			if only == "" || only == c.Peer {
				entries = append(entries, fmt.Sprintf("%s, id %s: %d messages, %d unread, the last on %s", d.name(c.Peer, c.Name), c.Peer, c.Count, c.Unread, moment(c.Last)))
			}
		}
		return strings.Join(entries, "\n"), err
	}), nil
}

type readArgs struct {
	Room    string `json:"room"`
	Query   string `json:"query,omitzero" doc:"Only posts that hold this text, in any case"`
	Pattern string `json:"pattern,omitzero" doc:"-"`
	Limit   int    `json:"limit,omitzero" doc:"Default 50"`
	Hours   int    `json:"since_hours,omitzero"`
}

func (d *Desk) read(_ context.Context, args readArgs) (*tools.Action, error) {
	query := store.MessageQuery{Room: d.room(args.Room), Limit: cmp.Or(args.Limit, 50)}
	if !slices.Contains(d.Rooms, query.Room) { // one that it has left can still be read
		if posts, err := d.Store.FindPeerMessages(store.MessageQuery{Room: query.Room, Limit: 1}); len(posts) == 0 || query.Room == "" {
			return nil, cmp.Or(err, notMember(args.Room, d.Rooms))
		}
	}
	switch {
	case args.Hours < 0:
		return nil, errors.New("since_hours is negative")
	case args.Hours > 0:
		query.Since = time.Now().Add(-time.Duration(min(args.Hours, 1e6)) * time.Hour)
	}
	if args.Query != "" {
		if args.Pattern != "" {
			return nil, errors.New("give query or pattern, not both")
		}
		args.Pattern = "(?i)" + regexp.QuoteMeta(args.Query)
	}
	return d.listing("Read the room "+query.Room, query, args.Pattern), nil
}
