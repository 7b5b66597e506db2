package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"sven/tools"
	"sven/tools/neat"
)

const (
	maxQuestions = 20 // in one call
	maxFields    = 100
	maxMessage   = 4000
)

// Elicit puts a server's question to the user whose call led to it.
func (l *link) Elicit(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	form, err := l.server.formOf(request.Params)
	if err != nil {
		return nil, err
	}
	result := &mcp.ElicitationResult{}
	result.Action = mcp.ElicitationResponseActionCancel
	c := l.asker(ctx)
	if c == nil {
		return result, nil
	}
	switch filled, err := c.ask(form); {
	case errors.Is(err, tools.ErrDeclined):
		result.Action = mcp.ElicitationResponseActionDecline
	case err == nil && form.URL != "":
		result.Action = mcp.ElicitationResponseActionAccept
	case err == nil:
		result.Action, result.Content = mcp.ElicitationResponseActionAccept, answers(form, filled)
	}
	return result, nil
}

// asker finds the call behind a question. An old-era program does not say which that is, so while several conversations
// have calls under way, none is asked: the question could be another's.
func (l *link) asker(ctx context.Context) (c *call) {
	if c, known := ctx.Value(callKey{}).(*call); known {
		return c
	}
	for _, value := range l.calls.Range {
		switch other := value.(*call); {
		case other.User.Consent == nil: // a listing
		case c != nil && c.User.Consent != other.User.Consent:
			return nil
		default:
			c = other
		}
	}
	return c
}

// ask stops the call's clock while the user thinks.
func (c *call) ask(form tools.Form) (tools.Filled, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.questions++; c.questions > maxQuestions || c.ctx.Err() != nil {
		return nil, tools.ErrNobodyToAsk
	}
	c.stopClock()
	defer c.startClock()
	return askOrTell(c.ctx, c.User, form)
}

// askOrTell shows, as a notice, a question that the user's door cannot ask.
func askOrTell(ctx context.Context, user tools.User, form tools.Form) (tools.Filled, error) {
	filled, err := user.Ask(ctx, form)
	if errors.Is(err, tools.ErrNobodyToAsk) && user.Notify != nil {
		user.Notify(form.Message + " " + cmp.Or(form.URL, "(No form can be shown here, so it got no answer.)"))
	}
	return filled, err
}

// sendToPages handles a server that refuses a call until the user has visited its pages.
func (s *server) sendToPages(ctx context.Context, user tools.User, pages []mcp.ElicitationParams) error {
	for _, page := range pages[:min(len(pages), maxQuestions)] {
		form, err := s.formOf(page)
		if err == nil {
			_, err = askOrTell(ctx, user, form)
		}
		if err != nil && !errors.Is(err, tools.ErrNobodyToAsk) {
			return fmt.Errorf("the MCP server %q needs the user to visit a page first, and %w", s.Name, err)
		}
	}
	return fmt.Errorf("the MCP server %q needs the user to finish a step in the browser first, and they were given its address. Call again when they say that it is done", s.Name)
}

// choices are the ways in which a schema lists its options.
type choices struct {
	Enum      []string `json:"enum"`
	EnumNames []string `json:"enumNames"`
	OneOf     []choice `json:"oneOf"`
	AnyOf     []choice `json:"anyOf"`
}

type choice struct {
	Const string `json:"const"`
	Title string `json:"title"`
}

func (c choices) options() (options []tools.Option) {
	for i, value := range c.Enum {
		if options = append(options, tools.Option{Value: value, Label: value}); i < len(c.EnumNames) {
			options[i].Label = c.EnumNames[i]
		}
	}
	for _, choice := range slices.Concat(c.OneOf, c.AnyOf) {
		options = append(options, tools.Option{Value: choice.Const, Label: cmp.Or(choice.Title, choice.Const)})
	}
	return options
}

type property struct {
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	choices
	Minimum   *float64         `json:"minimum"`
	Maximum   *float64         `json:"maximum"`
	Format    tools.TextFormat `json:"format"`
	MinLength float64          `json:"minLength"`
	MaxLength float64          `json:"maxLength"`
	Items     choices          `json:"items"`
	Default   jsontext.Value   `json:"default"`
}

func (s *server) formOf(params mcp.ElicitationParams) (tools.Form, error) {
	form := tools.Form{Message: fmt.Sprintf("The MCP server %q asks: %s", s.Name, neat.Cut(s.masker()(params.Message), maxMessage))}
	if params.Mode == mcp.ElicitationModeURL {
		page, err := url.Parse(params.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return form, errors.New("its address does not start with https:// or http://")
		}
		form.URL = page.String()
		return form, nil
	}
	var schema struct {
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required"`
	}
	encoded, err := json.Marshal(params.RequestedSchema)
	if err != nil || decode(encoded, &schema) != nil || len(schema.Properties) > maxFields {
		return form, fmt.Errorf("a form takes up to %d strings, numbers, booleans and choices", maxFields)
	}
	// The transport has lost the order of the properties, but that of the required ones is left.
	for _, name := range append(slices.Clone(schema.Required), slices.Sorted(maps.Keys(schema.Properties))...) {
		if p, ok := schema.Properties[name]; ok {
			form.Fields = append(form.Fields, p.field(name, slices.Contains(schema.Required, name)))
			delete(schema.Properties, name)
		}
	}
	return form, nil
}

func (p property) field(name string, required bool) tools.Field {
	field := tools.Field{Name: name, Title: cmp.Or(p.Title, name), Description: p.Description, Options: p.options(), Required: required}
	switch kind := tools.FieldType(p.Type); kind {
	case tools.NumberField, tools.IntegerField, tools.BooleanField:
		field.Type, field.Min, field.Max = kind, p.bound(p.Minimum, math.Ceil), p.bound(p.Maximum, math.Floor)
	case "array":
		field.Multiple, field.Options = true, p.Items.options()
	case "string":
		if len(field.Options) > 0 {
			break
		}
		if field.MinLength, field.MaxLength = length(p.MinLength), length(p.MaxLength); p.Format.Known() {
			field.Format = p.Format
		}
	}
	var text string
	switch {
	case p.Default == nil || decode(p.Default, &field.Default) == nil:
	case decode(p.Default, &text) == nil:
		field.Default = []string{text}
	default:
		field.Default = []string{string(p.Default)}
	}
	return field
}

// length keeps a limit within what a door's own schema takes.
func length(limit float64) int { return int(min(max(limit, 0), math.MaxInt32)) }

// bound makes an integer's limit whole, as a door's own schema may demand.
func (p property) bound(limit *float64, round func(float64) float64) *float64 {
	if limit != nil && p.Type == string(tools.IntegerField) {
		return new(round(*limit))
	}
	return limit
}

// answers gives each field its own JSON type, and its default if the user left it out.
func answers(form tools.Form, filled tools.Filled) map[string]any {
	content := map[string]any{}
	for _, field := range form.Fields {
		texts := filled[field.Name]
		if len(texts) == 0 {
			texts = field.Default
		}
		switch {
		case len(texts) == 0 || field.Check(texts) != nil:
		case field.Multiple:
			content[field.Name] = texts
		case field.Type == tools.TextField:
			content[field.Name] = texts[0]
		case field.Type == tools.BooleanField:
			content[field.Name] = texts[0] == "true"
		default:
			content[field.Name], _ = strconv.ParseFloat(texts[0], 64) // Check has parsed it
		}
	}
	return content
}
