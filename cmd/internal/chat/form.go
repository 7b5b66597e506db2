package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"sven/cmd/internal/console"
	"sven/tools"
	"sven/tools/oauth"
)

// Ask is a tools.Filler on standard input and error. Unless both are terminals, there is nobody to ask.
// Ctrl-C raises SIGINT.
func Ask(ctx context.Context, form tools.Form) (tools.Filled, error) { return fill(ctx, place{}, form) }

func fill(ctx context.Context, where place, form tools.Form) (tools.Filled, error) {
	filled := tools.Filled{}
	err := where.hold(ctx, func(c console.Console) (err error) {
		look := c.Look()
		c.Print("\n" + console.Lines(look.Wrap(look.Paint(console.Yellow, "? "), "  ", console.Safe(form.Message))...))
		if len(form.Fields) == 0 {
			return confirm(ctx, c, form.URL)
		}
		filled, err = form.OneByOne(func(field tools.Field) ([]string, error) { return askField(ctx, c, field) })
		return err
	})
	if errors.Is(err, io.EOF) {
		return nil, tools.ErrDeclined
	} else if err != nil {
		return nil, err
	}
	return filled, nil
}

// confirm asks a form that has no fields, and opens its page, if any, on a yes.
func confirm(ctx context.Context, c console.Console, url string) error {
	prompt := "  y  Yes\n  n  No"
	if url != "" {
		c.Print("  " + oneLine(url) + "\n")
		prompt = "  y  Open this page\n  n  No"
	}
	key, err := c.Ask(ctx, console.Question{Prompt: prompt, Keys: "yn"})
	if key == "n" {
		return tools.ErrDeclined
	} else if err == nil && url != "" {
		if err := oauth.OpenBrowser(url); err != nil { // the user can still open it
			c.Print(complaint(c.Look(), err))
		}
	}
	return err
}

func askField(ctx context.Context, c console.Console, field tools.Field) ([]string, error) {
	look := c.Look()
	rows := look.Wrap("  ", "  ", look.Paint(console.Bold, console.Safe(cmp.Or(field.Title, field.Name))))
	if field.Description != "" {
		rows = append(rows, look.Wrap("  ", "  ", console.Safe(field.Description))...)
	}
	for i, option := range field.Options {
		rows = append(rows, look.Wrap(fmt.Sprintf("%4d  ", i+1), "      ", console.Safe(cmp.Or(option.Label, option.Value)))...)
	}
	c.Print("\n" + console.Lines(rows...))
	for question := (console.Question{Prompt: look.Paint(console.Dim, instructions(field))}); ; question.Expected = true {
		typed, err := c.Ask(ctx, question)
		if err != nil {
			return nil, err
		}
		answers := readAnswers(field, strings.TrimSpace(typed))
		if err = field.Check(answers); err == nil {
			c.Print(console.Lines(look.Wrap("  → ", "    ", cmp.Or(console.Safe(field.Labels(answers)), "(no answer)"))...))
			return answers, nil
		}
		c.Print(complaint(look, err))
	}
}

func instructions(field tools.Field) string {
	text := "Type your answer"
	switch {
	case len(field.Options) > 0 && field.Multiple:
		text = "Type one or more numbers"
	case len(field.Options) > 0, field.Type == tools.NumberField, field.Type == tools.IntegerField:
		text = "Type a number"
	}
	if field.Open && len(field.Options) > 0 {
		text += " or your own words"
	}
	if len(field.Default) > 0 {
		text += "; Enter takes " + console.Safe(field.Labels(field.Default))
	} else if !field.Required {
		text += "; Enter skips"
	}
	return text + ". Ctrl-D declines."
}

// readAnswers takes options by number or name, and anything else as the user's own words.
func readAnswers(field tools.Field, typed string) (answers []string) {
	if typed == "" {
		return field.Default
	}
	words := strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || r == ' ' })
	if _, isOption := findOption(field, typed); isOption || !field.Multiple || len(words) == 0 {
		words = []string{typed}
	}
	for _, word := range words {
		value, isOption := findOption(field, word)
		if !isOption {
			return []string{typed}
		} else if !slices.Contains(answers, value) {
			answers = append(answers, value)
		}
	}
	return answers
}

func findOption(field tools.Field, word string) (value string, found bool) {
	if number, err := strconv.Atoi(word); err == nil && number >= 1 && number <= len(field.Options) {
		return field.Options[number-1].Value, true
	}
	for _, option := range field.Options {
		initial := field.Type == tools.BooleanField && len(word) == 1 && strings.HasPrefix(option.Label, strings.ToUpper(word))
		if initial || strings.EqualFold(word, option.Label) || strings.EqualFold(word, option.Value) {
			return option.Value, true
		}
	}
	return "", false
}
