package nvim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sven/tools"
)

// Ask implements agent.Asker. It puts the fields one after another.
func (c *chat) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	if form.URL != "" || len(form.Fields) == 0 {
		return tools.Filled{}, c.confirm(ctx, form)
	}
	return form.OneByOne(func(field tools.Field) ([]string, error) {
		defer func() { form.Message = "" }() // it stands above the first
		return c.askField(ctx, form.Message, field)
	})
}

// confirm asks for a yes, and then opens the form's page if it has one.
func (c *chat) confirm(ctx context.Context, form tools.Form) error {
	field := tools.Field{Title: form.Message, Description: form.URL, Type: tools.BooleanField, Required: true}
	opens := strings.HasPrefix(form.URL, "https://") || strings.HasPrefix(form.URL, "http://")
	if opens {
		field.Options = []tools.Option{{Value: "true", Label: "Open this page in the browser"}, {Value: "false", Label: "Decline"}}
	}
	answers, err := c.askField(ctx, "", field.WithYesAndNo())
	switch {
	case err != nil:
		return err
	case answers[0] != "true":
		return tools.ErrDeclined
	case opens:
		c.do("replies", "browse", form.URL)
	}
	return nil
}

func (c *chat) askField(ctx context.Context, message string, field tools.Field) ([]string, error) {
	q := newQuestion(cmp.Or(field.Title, field.Name))
	q.show(message, "SvenMuted", "")
	q.show(field.Description, "", "")
	var labels []string
	for _, option := range field.Options {
		labels = append(labels, cmp.Or(option.Label, option.Value))
	}
	q.offer(labels)
	q.show(howToFill(field), "SvenMuted", "")

	var answers []string
	var declined error
	asked := len(q.pieces)
	q.typed = func(text string) error {
		answers = readField(field, text)
		err := field.Check(answers)
		if err != nil {
			q.pieces = append(q.pieces[:asked], plain(q.key, "✗", "SvenError", readable(err.Error())))
		}
		return err
	}
	q.pressed = func(answer tools.Answer) error {
		if answer != tools.Deny {
			return errNoAnswer
		}
		declined = tools.ErrDeclined
		return nil
	}
	if err := c.put(ctx, q); err != nil {
		return nil, err
	}
	return answers, declined
}

func howToFill(field tools.Field) string {
	how := "Type your answer"
	if len(field.Options) > 0 {
		if how = "Type a number"; field.Multiple {
			how = "Type numbers, such as 1 2"
		}
		if field.Open {
			how += ", or your own answer"
		}
	}
	if len(field.Default) > 0 {
		return fmt.Sprintf("%s. An empty line means %s.", how, field.Labels(field.Default))
	} else if !field.Required {
		return how + ". An empty line skips this."
	}
	return how + "."
}

// readField takes the numbers of options, an option's words, or the user's own.
func readField(field tools.Field, text string) (answers []string) {
	if text == "" {
		return field.Default
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == ',' })
	for _, word := range words {
		if index, ok := numbered(word, len(field.Options)); ok {
			answers = append(answers, field.Options[index].Value)
		}
	}
	if len(answers) > 0 && len(answers) == len(words) {
		return answers
	}
	if at := slices.IndexFunc(field.Options, func(option tools.Option) bool { return strings.EqualFold(option.Label, text) }); at >= 0 {
		text = field.Options[at].Value
	}
	return []string{text}
}
