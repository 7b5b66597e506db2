package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent/store"
	"sven/agent/store/words"
	"sven/tools"
	"sven/tools/neat"
)

const (
	maxMemory = 12 << 10
	// listedSize is how much of a memory a list shows.
	listedSize = 600
)

type request struct {
	Action  string   `json:"action" enum:"remember,recall,list,get,forget"`
	Content string   `json:"content,omitzero" doc:"remember: one fact, in words that make sense on their own"`
	Tags    []string `json:"tags,omitzero" doc:"remember: topics to list it under"`
	Entity  string   `json:"entity,omitzero" doc:"remember: who or what it is about"`
	Source  string   `json:"source,omitzero" doc:"remember: where it came from"`
	Query   string   `json:"query,omitzero" doc:"recall: a question or a few words"`
	Tag     string   `json:"tag_filter,omitzero" doc:"list: only those with this tag"`
	Limit   int      `json:"limit,omitzero" doc:"recall, list: default 10"`
	ID      int      `json:"id,omitzero" doc:"get, forget: the number after #"`
}

func (r *Recall) prepareMemory(_ context.Context, a request) (*tools.Action, error) {
	db, limit := r.Engine.Store, bounded(a.Limit, 10)
	switch a.Action {
	case "remember":
		return r.prepareRemember(a)
	case "recall":
		query := strings.TrimSpace(a.Query)
		if query == "" {
			return nil, errors.New("recall needs a query; list shows the newest memories")
		}
		return action(tools.Reads, titled("Recall", r.mask(query)), "", func(ctx context.Context) (string, error) {
			return r.recall(ctx, tools.Clip(r.mask(query), maxQuery), limit)
		}), nil
	case "list":
		return action(tools.Reads, "List memories", "", func(context.Context) (string, error) {
			memories, err := db.Memories(strings.TrimSpace(a.Tag), limit)
			return r.list(memories, nil), err
		}), nil
	}
	found, err := db.Memory(int64(a.ID))
	switch {
	case err != nil:
		return nil, err
	case a.ID == 0:
		return nil, fmt.Errorf("%s needs the id of a memory, which recall and list show", a.Action)
	case len(found) == 0:
		return nil, fmt.Errorf("there is no memory #%d; recall and list show those there are", a.ID)
	case a.Action == "get":
		return action(tools.Reads, fmt.Sprint("Read memory #", a.ID), "", func(context.Context) (string, error) {
			return describe(found[0], found[0].Content), nil
		}), nil
	}
	return action(tools.Learns, titled("Forget", r.mask(found[0].Content)), "", func(context.Context) (string, error) {
		return fmt.Sprintf("Forgot #%d.", a.ID), db.Forget(found[0].ID)
	}), nil
}

func action(effect tools.Effect, title, detail string, run func(context.Context) (string, error)) *tools.Action {
	return tools.Act(effect, tools.View{Title: title, Kind: tools.KindThink, Arguments: detail}, run)
}

func (r *Recall) prepareRemember(a request) (*tools.Action, error) {
	// No secret is kept or sent for embedding.
	masked := func() store.Memory {
		oneLine := func(text string) string { return neat.Line(r.mask(text)) }
		m := store.Memory{Content: strings.TrimSpace(r.mask(a.Content)), Entity: oneLine(a.Entity), Source: oneLine(a.Source)}
		for _, tag := range a.Tags {
			if tag = oneLine(tag); tag != "" && !slices.Contains(m.Tags, tag) {
				m.Tags = append(m.Tags, tag)
			}
		}
		return m
	}
	if size := len(a.Content + a.Entity + a.Source + strings.Join(a.Tags, " ")); size > maxMemory {
		return nil, fmt.Errorf("a memory holds at most %d KiB; save each fact on its own", maxMemory>>10)
	}
	shown := masked()
	if shown.Content == "" {
		return nil, errors.New("remember needs the fact as content")
	}
	return action(tools.Learns, titled("Remember", shown.Content), shown.Content+details(shown), func(ctx context.Context) (string, error) {
		m := masked() // by now the gate has looked for new secrets
		ids, err := r.Engine.Store.Remember(m)
		if err != nil {
			return "", err
		}
		m.ID = ids[0]
		return fmt.Sprintf("Remembered as #%d.", m.ID) + r.embedNew(ctx, m), nil
	}), nil
}

func (r *Recall) recall(ctx context.Context, query string, limit int) (string, error) {
	vector, note := r.embedQuery(ctx, query)
	if err := ctx.Err(); err != nil {
		return "", err
	}
	terms := words.Terms(query)
	memories, err := r.Engine.Store.Recall(terms, vector, limit)
	return r.list(memories, terms) + "\n" + note, err
}

func (r *Recall) list(memories []store.Memory, terms []string) string {
	if len(memories) == 0 {
		return "No memory was found."
	}
	var lines []string
	for _, m := range memories {
		lines = append(lines, describe(m, excerpt(r.mask(m.Content), terms, max(excerptSize/3, min(listedSize, r.room()/len(memories)/2)))))
	}
	return strings.Join(lines, "\n")
}

func describe(m store.Memory, content string) string {
	return fmt.Sprintf("#%d %s: %s%s", m.ID, day(m.CreatedAt), content, details(m))
}

func details(m store.Memory) (text string) {
	for _, detail := range [][2]string{{"about", m.Entity}, {"tags", strings.Join(m.Tags, ", ")}, {"source", m.Source}} {
		if detail[1] != "" {
			text += fmt.Sprintf(" [%s: %s]", detail[0], detail[1])
		}
	}
	return text
}
