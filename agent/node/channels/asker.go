package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sven/agent"
	"sven/tools"
	"sven/tools/neat"
)

const ownersPatience = 8 * time.Hour

// asker puts a question somewhere, and waits for its answer.
type asker func(context.Context, *question) (choice, error)

func (c *chat) askLive(ctx context.Context, q *question) (choice, error) {
	q.patience = c.settings.Patience
	return c.ask(ctx, q)
}

func (c *chat) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	kept, err := c.kept()
	if err == nil && kept.Approval == string(tools.ApprovalsDeny) {
		err = errors.New("this chat is set to refuse whatever needs approval, which the user can change with /settings")
	}
	if err != nil {
		return tools.Deny, err
	}
	return asker(c.askLive).approve(ctx, request)
}

func (c *chat) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	return asker(c.askLive).fill(ctx, form)
}

// Owner gives a client whose questions wait in the owner's chat, headed by their origin.
func (g *Gateway) Owner(origin string) agent.Client { return &owner{g, origin} }

type owner struct {
	*Gateway
	origin string
}

func (*owner) Emit(agent.Event) {}

func (o *owner) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	return asker(o.ask).approve(ctx, request)
}

func (o *owner) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	return asker(o.ask).fill(ctx, form)
}

func (o *owner) ask(ctx context.Context, q *question) (choice, error) {
	address, err := o.settings.owner()
	if err != nil {
		return choice{}, tools.ErrNobodyToAsk
	}
	ctx, cancel := context.WithTimeoutCause(ctx, ownersPatience+callLimit, errors.New("the owner could not be reached"))
	defer cancel()
	link := o.links[address.Channel]
	id, err := link.resolve(ctx, address.Chat)
	if err != nil {
		return choice{}, err
	}
	c := link.hold(id)
	defer c.release()
	q.text, q.unattended, q.patience = neat.Paragraphs("From "+literal(neat.Excerpt(o.origin, 100))+":", q.text), true, ownersPatience
	return c.ask(ctx, q)
}

func approvalChoices() []choice {
	return []choice{
		{label: "Allow once", words: []string{"yes", "y", "once", "allow"}, values: []string{string(tools.Once)}},
		{label: "This session", words: []string{"session"}, values: []string{string(tools.Session)}},
		{label: "Always", words: []string{"always"}, values: []string{string(tools.Always)}},
		{label: "Deny", words: []string{"no", "n", "deny"}, values: []string{string(tools.Deny)}, refuses: true},
	}
}

func (ask asker) approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	q := &question{text: describe(request)}
	for _, choice := range approvalChoices() {
		if answer := tools.Answer(choice.values[0]); slices.Contains(request.Answers, answer) {
			choice.meaning = request.Label(answer)
			q.choices = append(q.choices, choice)
		}
	}
	answer, err := ask(ctx, q)
	if err != nil {
		return tools.Deny, err
	}
	return tools.Answer(answer.values[0]), nil
}

// describe shows all that would be done, as text.
func describe(request tools.Request) string {
	view := request.View
	title := view.Title
	if title == request.Command {
		title = "Run this command"
	}
	texts := []string{"🔐 **Approval needed**\n" + literal(strings.ReplaceAll(title, "\n", "␊"))}
	if shown := cmp.Or(request.Command, view.Arguments); shown != "" {
		texts = append(texts, tools.Fence("", shown))
	}
	if view.Dir != "" {
		texts = append(texts, "In "+literal(view.Dir))
	}
	for _, change := range view.Changes {
		from, to := change.Path, change.Path
		if change.Created {
			from = "/dev/null"
		} else if change.Deleted {
			to = "/dev/null"
		}
		texts = append(texts, tools.Fence("diff", cmp.Or(change.Diff(from, to), change.Path)))
	}
	texts = append(texts, literal(request.Reason))
	if len(request.Grants) > 0 {
		texts = append(texts, literal("For the session or always, this allows: "+strings.Join(request.Grants, ", ")))
	}
	return visible(neat.Paragraphs(texts...))
}

// fill asks a form's fields one by one.
func (ask asker) fill(ctx context.Context, form tools.Form) (tools.Filled, error) {
	heading := "❓ " + literal(form.Message)
	if len(form.Fields) == 0 {
		if form.URL != "" {
			heading = neat.Paragraphs(heading, tools.Fence("", visible(form.URL)))
		}
		answer, err := ask(ctx, &question{text: heading, choices: []choice{
			{label: "Yes", meaning: "Yes", words: []string{"yes", "y"}},
			{label: "No", meaning: "No", words: []string{"no", "n"}, refuses: true},
		}})
		if answer.refuses {
			err = tools.ErrDeclined
		}
		return tools.Filled{}, err
	}
	return form.OneByOne(func(field tools.Field) ([]string, error) {
		answer, err := ask(ctx, fieldQuestion(heading, field))
		if heading = ""; answer.refuses {
			err = tools.ErrDeclined
		}
		return answer.values, err
	})
}

func fieldQuestion(heading string, field tools.Field) *question {
	q := &question{text: neat.Paragraphs(heading, "**"+literal(neat.Excerpt(cmp.Or(field.Title, field.Name), 1000))+"**", literal(field.Description))}
	// Buttons have room for 20 characters. If one is cut short, all are numbered, and the text lists them.
	const room = 20
	labelOf := func(option tools.Option) string { return cmp.Or(option.Label, option.Value, "(empty)") }
	numbered := field.Multiple || slices.ContainsFunc(field.Options, func(option tools.Option) bool { return neat.Excerpt(labelOf(option), room) != labelOf(option) })
	var listed []string
	for i, option := range field.Options {
		label, number := labelOf(option), strconv.Itoa(i+1)
		short := label
		if numbered {
			short, listed = neat.Excerpt(number+". "+label, room), append(listed, literal(number+". "+label))
		}
		q.choices = append(q.choices, choice{label: short, meaning: label, words: []string{number, label}, values: []string{option.Value}})
	}
	options := slices.Clone(q.choices)
	q.legend = strings.Join(listed, "\n")
	if len(field.Default) > 0 {
		q.choices = append(q.choices, choice{label: "Default", meaning: "Keep " + strings.Join(field.Default, ", "), words: []string{"default"}, values: field.Default})
	} else if !field.Required && !field.Open {
		q.choices = append(q.choices, choice{label: "Skip", meaning: "Skip", words: []string{"skip"}})
	}
	q.choices = append(q.choices, choice{label: "Cancel", meaning: "Do not answer", words: []string{"cancel"}, refuses: true})
	switch {
	case field.Multiple:
		q.hint = "For several, reply with their numbers, as in 1, 2."
	case len(options) == 0:
		q.hint = fmt.Sprintf("Reply with your answer (%s).", cmp.Or(field.Type, "text"))
	case field.Open:
		q.hint = "Or reply in your own words."
	}
	q.typed = func(text string) (choice, error) {
		answer := choice{meaning: text}
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			option, found := pick(options, word)
			if !found || !field.Multiple {
				answer.values = nil
				break
			}
			answer.values = append(answer.values, option.values...)
		}
		if answer.values == nil {
			answer.values = []string{text}
		}
		return answer, field.Check(answer.values)
	}
	return q
}
