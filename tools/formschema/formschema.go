// Package formschema puts a form in the subset of JSON Schema that ACP and MCP share, and reads its answers.
package formschema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"sven/tools"
)

// ownWords ends the name of the text box beside an open choice.
const ownWords = "_other"

// Schema is a form's questions.
type Schema struct {
	Type       string     `json:"type"`
	Properties properties `json:"properties"`
	Required   []string   `json:"required,omitzero"`
}

type property struct {
	name        string
	Type        string `json:"type,omitzero"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	// Default is of the Type.
	Default   any          `json:"default,omitzero"`
	Enum      []string     `json:"enum,omitzero"`
	EnumNames []string     `json:"enumNames,omitzero"`
	OneOf     []enumOption `json:"oneOf,omitzero"`
	AnyOf     []enumOption `json:"anyOf,omitzero"`
	Items     *property    `json:"items,omitzero"`
	MinItems  int          `json:"minItems,omitzero"`
	Minimum   *float64     `json:"minimum,omitzero"`
	Maximum   *float64     `json:"maximum,omitzero"`
	Format    string       `json:"format,omitzero"`
	MinLength int          `json:"minLength,omitzero"`
	MaxLength int          `json:"maxLength,omitzero"`
}

type enumOption struct {
	Value string `json:"const"`
	Title string `json:"title"`
}

type properties []property

// MarshalJSON keeps the questions in their order, which a map would lose.
func (p properties) MarshalJSON() ([]byte, error) {
	object := []byte("{")
	for i, property := range p {
		if i > 0 {
			object = append(object, ',')
		}
		value, err := json.Marshal(property)
		if err != nil {
			return nil, err
		}
		object, _ = jsontext.AppendQuote(object, property.name) // it mends the invalid UTF-8 that it reports
		object = append(append(object, ':'), value...)
	}
	return append(object, '}'), nil
}

func isOpenChoice(field tools.Field) bool { return field.Open && len(field.Options) > 0 }

// Of describes fields. For an older client, plainChoices makes each choice an enum that takes one answer.
func Of(fields []tools.Field, plainChoices bool) *Schema {
	schema := &Schema{Type: "object"}
	for _, field := range fields {
		if isOpenChoice(field) {
			field.Required = false // either part may hold the answer
		}
		if schema.Properties = append(schema.Properties, propertyOf(field, plainChoices)); field.Required {
			schema.Required = append(schema.Required, field.Name)
		}
		if isOpenChoice(field) {
			schema.Properties = append(schema.Properties, property{name: field.Name + ownWords, Type: "string", Title: "Or in your own words"})
		}
	}
	return schema
}

func propertyOf(field tools.Field, plainChoices bool) property {
	p := property{name: field.Name, Type: "string", Title: field.Title, Description: field.Description}
	var values, titles []string
	var labelled []enumOption
	for _, option := range field.Options {
		title := cmp.Or(option.Label, option.Value)
		values, titles, labelled = append(values, option.Value), append(titles, title), append(labelled, enumOption{option.Value, title})
	}
	hasLabels := !slices.Equal(titles, values)
	switch {
	case values == nil:
		p.Type, p.Minimum, p.Maximum = cmp.Or(string(field.Type), p.Type), field.Min, field.Max
		p.Format, p.MinLength, p.MaxLength = string(field.Format), field.MinLength, field.MaxLength
	case plainChoices:
		p.Enum, p.EnumNames = values, titles
	case field.Multiple && hasLabels:
		p.Type, p.Items = "array", &property{AnyOf: labelled}
	case field.Multiple:
		p.Type, p.Items = "array", &property{Type: "string", Enum: values}
	case hasLabels:
		p.OneOf = labelled
	default:
		p.Enum = values
	}
	if p.Items != nil && field.Required {
		p.MinItems = 1
	}
	if field.Open = false; len(field.Default) == 0 || field.Check(field.Default) != nil {
		return p // a strict client would refuse the whole form for a default that does not fit
	}
	switch first := field.Default[0]; p.Type {
	case "array":
		p.Default = field.Default
	case "string":
		p.Default = first
	case "boolean":
		p.Default = first == "true"
	default:
		p.Default, _ = strconv.ParseFloat(first, 64) // Check has read it
	}
	return p
}

// Content is a client's answers, by the name of their property.
type Content map[string]jsontext.Value

// Fill checks the answers against their fields.
func (c Content) Fill(fields []tools.Field) (tools.Filled, error) {
	filled := tools.Filled{}
	for _, field := range fields {
		answers, err := answersIn(c[field.Name])
		if isOpenChoice(field) && err == nil {
			var own []string
			own, err = answersIn(c[field.Name+ownWords])
			answers = append(answers, own...)
		}
		if err = cmp.Or(err, field.Check(answers)); err != nil {
			return nil, fmt.Errorf("the answer to %q does not fit: %w", cmp.Or(field.Title, field.Name), err)
		}
		if len(answers) > 0 {
			filled[field.Name] = answers
		}
	}
	return filled, nil
}

// answersIn reads a value as the texts that Field.Check takes. An empty box is no answer.
func answersIn(value jsontext.Value) (answers []string, err error) {
	switch value.Kind() {
	case 0, 'n':
	case '0', 't', 'f':
		answers = []string{string(value)}
	case '"':
		answers = []string{""}
		err = json.Unmarshal(value, &answers[0])
	default:
		err = json.Unmarshal(value, &answers)
	}
	return slices.DeleteFunc(answers, func(answer string) bool { return answer == "" }), err
}
