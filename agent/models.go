package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent/model"
	"sven/tools"
)

// Models are those that a conversation can use.
type Models struct {
	// Open returns the model that a spec names, and that spec in full. An empty one names the configured model.
	Open func(spec string) (provider model.Provider, fullSpec string, err error)
	// Choices are for a picker. Any other spec works too.
	Choices []ModelChoice
	// Fallbacks are the specs to try, in order, when a request fails for good.
	Fallbacks []string
}

// ModelChoice is one row of a picker.
type ModelChoice struct{ Spec, Name, Group string }

// defaultEffort leaves the reasoning effort to the settings.
const defaultEffort = "default"

// Efforts lists the levels of reasoning effort.
func Efforts() []string { return []string{defaultEffort, "off", "low", "medium", "high", "max"} }

// selection is the model in use. Session.mu guards it.
type selection struct {
	Models
	// wanted is the user's choice, or empty for the configured model.
	wanted   string
	effort   string
	spec     string
	provider model.Provider // nil if err is not
	err      error
}

func (s *selection) open() {
	s.provider, s.spec, s.err = s.Open(s.wanted)
	if s.wanted != "" && s.spec != "" && !strings.EqualFold(s.spec, s.wanted) {
		// The spec has passed for a model's name, and the conversation would go to the configured provider.
		s.provider, s.spec, s.err = nil, "", errors.New("its provider is no longer configured")
	}
	if s.err == nil {
		go s.provider.Info() // it may load the catalogue, which should not wait for the first request
	} else if s.wanted != "" {
		s.err = fmt.Errorf("this conversation's model %s cannot be used (/model picks another): %w", s.wanted, s.err)
	}
}

func (s *Session) selected() selection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.selection
}

// SetModel takes effect at the next request, also in the middle of a turn.
func (s *Session) SetModel(spec string) error {
	next := s.selected()
	if next.Open == nil {
		return badValue("the settings have a fault; send a message to see it")
	}
	provider, fullSpec, err := next.Open(spec)
	if err != nil {
		return badValuef("cannot use %s: %v", spec, err)
	}
	if err := s.engine.Store.SetModel(s.ID, fullSpec); err != nil {
		return err
	}
	s.change(func(*tools.Stance) {
		s.selection.wanted, s.selection.spec, s.selection.provider, s.selection.err = fullSpec, fullSpec, provider, nil
	})
	return nil
}

// SetEffort takes one of Efforts. A model gets the nearest level that it has.
func (s *Session) SetEffort(effort string) error {
	if effort = strings.ToLower(effort); !slices.Contains(Efforts(), effort) {
		return badValuef("there is no effort %q; choose one of %s", effort, strings.Join(Efforts(), ", "))
	}
	if effort == defaultEffort {
		effort = ""
	}
	if err := s.engine.Store.SetEffort(s.ID, effort); err != nil {
		return err
	}
	s.change(func(*tools.Stance) { s.selection.effort = effort })
	return nil
}

// provider is the model to ask: the user's, unless this turn has had to fall back from it.
func (r *run) provider() model.Provider {
	if chosen := r.selected().provider; chosen != r.fellFrom {
		return chosen
	}
	return r.fallback
}

// fallBack moves to the next model that can be opened, for the rest of the turn.
func (r *run) fallBack(cause error) bool {
	chosen := r.selected()
	for r.fallbacksTried < len(chosen.Fallbacks) {
		provider, spec, err := chosen.Open(chosen.Fallbacks[r.fallbacksTried])
		if r.fallbacksTried++; err != nil {
			r.notify(fmt.Sprintf("The fallback %s cannot be used: %v", chosen.Fallbacks[r.fallbacksTried-1], err))
		} else if spec != chosen.spec {
			r.notify(fmt.Sprintf("Going on with %s for this turn: %v", spec, cause))
			r.fellFrom, r.fallback = chosen.provider, provider
			return true
		}
	}
	return false
}

func (r *run) model(spec string) (string, error) {
	if spec != "" {
		if err := r.SetModel(spec); err != nil {
			return "", err
		}
		return fmt.Sprintf("The model is `%s`.", r.State().Model), nil
	}
	return r.listModels("`/model PROVIDER/NAME` picks any other.", func(choice ModelChoice) string { return choice.Spec }), nil
}

func (r *run) changeProvider(id string) (string, error) {
	if id == "" {
		return r.listModels("`/provider ID` picks another.", func(choice ModelChoice) string { return choice.Group }), nil
	}
	// A mistyped id would pass for the name of a model.
	if _, spec, err := r.selected().Open(id); err == nil && !strings.HasPrefix(strings.ToLower(spec), strings.ToLower(id)+"/") {
		return "", badValuef("there is no provider %q; sven list-providers lists them", id)
	}
	return r.model(id)
}

func (r *run) listModels(hint string, label func(ModelChoice) string) string {
	state := r.State()
	var labels []string
	for _, choice := range state.Choices {
		if line := "- `" + label(choice) + "`"; !slices.Contains(labels, line) {
			labels = append(labels, line)
		}
	}
	return fmt.Sprintf("The model is `%s`. %s\n\n%s", cmp.Or(state.Model, "not set"), hint, strings.Join(labels, "\n"))
}

func (r *run) effort(level string) (string, error) {
	if level != "" {
		if err := r.SetEffort(level); err != nil {
			return "", err
		}
	}
	reply := "The effort is " + r.State().Effort + "."
	if provider := r.provider(); provider != nil && len(provider.Info().Efforts) == 0 {
		reply += " This model has no such setting, as far as sven knows."
	}
	return reply, nil
}
