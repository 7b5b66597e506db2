package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Form asks the user for answers, on behalf of the model or of an MCP server.
type Form struct {
	Message string
	Fields  []Field
	// URL, in place of Fields, is a page that the user is asked to visit. A door shows it in full, and opens it only on a yes.
	URL string
}

// FieldType says how a Field's text must read.
type FieldType string

// A boolean is "true" or "false".
const (
	TextField    FieldType = ""
	NumberField  FieldType = "number"
	IntegerField FieldType = "integer"
	BooleanField FieldType = "boolean"
)

// Field is one question of a Form.
type Field struct {
	Name, Title, Description string
	Type                     FieldType
	// Options, if there are any, are the answers to choose from.
	Options []Option
	// Multiple takes several options, and Open the user's own words too.
	Multiple, Open, Required bool
	Default                  []string
	// Min and Max, if set, bound a number.
	Min, Max *float64
	// Format, and the lengths in characters, bound a text if they are set.
	Format               TextFormat
	MinLength, MaxLength int
}

// TextFormat is email, uri, date or date-time. Any other asks nothing of a text.
type TextFormat string

// Known reports whether it is one of the four.
func (f TextFormat) Known() bool { return f.check("") != nil }

func (f TextFormat) check(text string) error {
	var fits bool
	var kind string
	switch f {
	case "email":
		address, err := mail.ParseAddress(text)
		fits, kind = err == nil && address.Address == text, "an email address, such as ann@example.com"
	case "uri":
		address, err := url.Parse(text)
		fits, kind = err == nil && address.IsAbs(), "a whole address, such as https://example.com"
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		fits, kind = err == nil, "a date such as 2030-12-31"
	case "date-time":
		_, err := time.Parse(time.RFC3339, text)
		fits, kind = err == nil, "a time such as 2030-12-31T14:30:00+01:00"
	}
	if fits || kind == "" {
		return nil
	}
	return fmt.Errorf("%q is not %s", text, kind)
}

// Option is an answer, and what the user is shown of it.
type Option struct{ Value, Label string }

// Filled holds the answers by the name of their field.
type Filled map[string][]string

// Filler puts a Form to the user. Its errors include ErrDeclined and ErrNobodyToAsk.
type Filler func(ctx context.Context, form Form) (Filled, error)

// ErrDeclined means that the user chose not to answer.
var ErrDeclined = errors.New("the user chose not to answer")

// Check says what is wrong with the answers to a field.
func (f Field) Check(answers []string) error {
	if len(answers) == 0 && f.Required {
		return errors.New("this needs an answer")
	}
	if len(answers) > 1 && !f.Multiple && !f.Open {
		return errors.New("give only one answer")
	}
	for _, answer := range answers {
		number, err := strconv.ParseFloat(answer, 64)
		isNumber := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
		switch {
		case len(f.Options) > 0 && !f.Open && !slices.ContainsFunc(f.Options, func(option Option) bool { return option.Value == answer }):
			return fmt.Errorf("%q is not one of the choices", answer)
		case f.Type == NumberField && !isNumber:
			return fmt.Errorf("%q is not a number", answer)
		case f.Type == IntegerField && (!isNumber || number != math.Trunc(number)):
			return fmt.Errorf("%q is not a whole number", answer)
		case isNumber && f.Min != nil && number < *f.Min:
			return fmt.Errorf("%s is below the least, %.12g", answer, *f.Min)
		case isNumber && f.Max != nil && number > *f.Max:
			return fmt.Errorf("%s is above the most, %.12g", answer, *f.Max)
		case f.Type == BooleanField && answer != "true" && answer != "false":
			return fmt.Errorf("%q is neither true nor false", answer)
		case utf8.RuneCountInString(answer) < f.MinLength:
			return fmt.Errorf("this needs at least %d characters", f.MinLength)
		case f.MaxLength > 0 && utf8.RuneCountInString(answer) > f.MaxLength:
			return fmt.Errorf("this takes at most %d characters", f.MaxLength)
		}
		if err := f.Format.check(answer); err != nil {
			return err
		}
	}
	return nil
}

// WithYesAndNo gives a boolean field options, for a door that has no switch to show.
func (f Field) WithYesAndNo() Field {
	if f.Type == BooleanField && len(f.Options) == 0 {
		f.Options = []Option{{Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
	}
	return f
}

// Labels lists answers as the user is shown them.
func (f Field) Labels(answers []string) string {
	labels := slices.Clone(answers)
	for _, option := range f.Options {
		if at := slices.Index(answers, option.Value); at >= 0 {
			labels[at] = cmp.Or(option.Label, option.Value)
		}
	}
	return strings.Join(labels, ", ")
}

// OneByOne fills a form for a door that puts its fields one after another.
func (f Form) OneByOne(ask func(Field) (answers []string, err error)) (Filled, error) {
	filled := Filled{}
	for _, field := range f.Fields {
		answers, err := ask(field.WithYesAndNo())
		if err != nil {
			return nil, err
		}
		if len(answers) > 0 {
			filled[field.Name] = answers
		}
	}
	return filled, nil
}
