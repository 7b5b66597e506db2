package acp

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
	"sven/tools/neat"
)

const (
	optionMode     = "mode"
	optionModel    = "model"
	optionEffort   = "effort"
	optionAskFirst = "ask_before_edits"
)

// configOption is a SessionConfigOption. Version 1 names it by ID, and version 2 by ConfigID.
type configOption struct {
	Type     string `json:"type"`
	ID       string `json:"id,omitzero"`
	ConfigID string `json:"configId,omitzero"`
	Name     string `json:"name"`
	Category string `json:"category,omitzero"`
	// Current is a string, or a bool if there are no Choices.
	Current any      `json:"currentValue"`
	Choices []choice `json:"options,omitzero"`
}

type choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

func (s *server) configOptions(state agent.State) (options []configOption) {
	offer := func(id, name, category string, current any, choices []choice) {
		option := configOption{Type: "select", ID: id, Name: name, Category: category, Current: current, Choices: choices}
		if choices == nil {
			option.Type = "boolean"
		}
		if s.version > 1 {
			option.ID, option.ConfigID = "", id
		}
		options = append(options, option)
	}
	var modes, models, efforts []choice
	for _, mode := range tools.Modes() {
		modes = append(modes, choice{string(mode), neat.Capital(string(mode)), mode.Purpose()})
	}
	for _, model := range state.Choices {
		models = append(models, choice{Value: model.Spec, Name: model.Name + " (" + model.Group + ")"})
	}
	for _, effort := range agent.Efforts() {
		efforts = append(efforts, choice{Value: effort, Name: neat.Capital(effort) + " effort"})
	}
	offer(optionMode, "Mode", "mode", state.Mode, modes)
	if models != nil {
		offer(optionModel, "Model", "model", state.Model, models)
	}
	offer(optionEffort, "Effort", "thought_level", state.Effort, efforts)
	if name := "Ask before edits"; s.client.booleanOptions {
		offer(optionAskFirst, name, "", state.AskBeforeEdits, nil)
	} else {
		offer(optionAskFirst, name, "", strconv.FormatBool(state.AskBeforeEdits), []choice{{Value: "false", Name: "Edit without asking"}, {Value: "true", Name: name}})
	}
	return options
}

func (s *session) setMode(name string) error {
	mode, err := tools.ParseMode(name)
	if err != nil {
		return protocol.Invalidf("%v", err)
	}
	return s.SetMode(mode)
}

// pickModel takes only what the picker offers: any other text would pass for a model's name.
func (s *session) pickModel(value []byte) error {
	var spec string
	if protocol.Decode(value, &spec) != nil || !slices.ContainsFunc(s.State().Choices, func(choice agent.ModelChoice) bool { return choice.Spec == spec }) {
		return protocol.Invalidf("%s is not among the models offered; /model takes any other", value)
	}
	return s.SetModel(spec)
}

type optionChange struct {
	sessionRef
	Option string         `json:"configId"`
	Value  jsontext.Value `json:"value"`
}

func (s *server) setOption(_ context.Context, _ *protocol.Request, params optionChange) (any, error) {
	session, err := s.active(params.ID)
	if err != nil {
		return nil, err
	}
	switch value := strings.Trim(string(params.Value), `"`); {
	case params.Option == optionMode:
		err = session.setMode(value)
	case params.Option == optionModel:
		err = session.pickModel(params.Value)
	case params.Option == optionEffort:
		err = session.SetEffort(value)
	case params.Option != optionAskFirst:
		err = protocol.Invalidf("there is no option %q; the options are mode, model, effort and ask_before_edits", params.Option)
	case value != "true" && value != "false":
		err = protocol.Invalidf("%s must be true or false", optionAskFirst)
	default:
		err = session.SetAskBeforeEdits(value == "true")
	}
	return listUpdate{Options: s.configOptions(session.State())}, err
}
