package app

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sven/agent/provider"
	"sven/agent/workflow"
	"sven/cmd/internal/config"
	"sven/tools/spelling"
)

// LintWorkflow lists the problems of a workflow that is run in dir with the given variables. It uses no network.
// If the configuration does not load, it returns that error and the problems that show without it.
func (a *App) LintWorkflow(dir string, w *workflow.Workflow, given map[string]string) ([]workflow.Problem, error) {
	loaded, err := a.Config(dir)
	if err != nil {
		return w.Lint(w.Variables(workflow.Sources{Environ: os.Environ(), Root: config.ProjectRoot(dir), Given: given}), nil), err
	}
	return w.Lint(a.workflowVariables(dir, loaded, w, given), func(id, spec string) (workflow.Severity, string) {
		severity, message := a.checkModel(loaded, id, spec)
		if message != "" && loaded.Untrusted() {
			message += " (some of the project's settings are skipped until you run sven trust)"
		}
		return severity, message
	}), nil
}

// checkModel is a workflow.ModelCheck. A model's name only gets a warning, since it may be newer than the catalogue.
func (a *App) checkModel(loaded *config.Loaded, id, spec string) (workflow.Severity, string) {
	ids := loaded.ProviderIDs()
	isProvider := func(name string) bool {
		return slices.ContainsFunc(ids, func(known string) bool { return strings.EqualFold(known, name) })
	}
	if id != "" && !isProvider(id) {
		return workflow.Error, fmt.Sprintf("the provider %q is unknown; %s", id, spelling.Remedy(id, ids, "see sven list-providers"))
	}
	chosen, err := loaded.Choose(spec, os.Getenv)
	if err != nil {
		return workflow.Error, err.Error()
	}
	if chosen.Name == "" {
		return workflow.Error, fmt.Sprintf("the provider %s has no usual model; name one, as %[1]s/NAME", chosen.Via)
	}
	names := a.ModelNames(loaded, chosen)
	usual, _ := loaded.Usual(chosen.Via, os.Getenv) // which fails only where Choose does
	if chosen.Name == usual.Name || slices.ContainsFunc(names, func(name string) bool { return name == chosen.Name || strings.HasPrefix(name, chosen.Name+"-20") }) {
		return 0, ""
	}
	// An unknown first part is taken for a part of the model's name.
	if first, _, _ := strings.Cut(spec, "/"); !isProvider(first) && spelling.Nearest(first, ids) != "" {
		return workflow.Warning, fmt.Sprintf("%q is no provider, so %s would be asked for %q; %s", first, chosen.Via, spec, spelling.Remedy(first, ids, ""))
	}
	if chosen.OwnServer() || len(provider.Catalogue(chosen.Provider)) == 0 {
		return 0, "" // nothing says what is on offer
	}
	return workflow.Warning, fmt.Sprintf("%s has no model %q that sven knows of; %s",
		chosen.Via, chosen.Name, spelling.Remedy(chosen.Name, names, "see sven list-models -p "+chosen.Via))
}

// ModelNames lists the models of a choice's provider that are configured, catalogued or once listed by its server.
func (a *App) ModelNames(loaded *config.Loaded, chosen config.Choice) []string {
	listings := provider.Kept(a.ModelSettings(chosen))
	if !chosen.OwnServer() {
		listings = append(listings, provider.Catalogue(chosen.Provider)...)
	}
	names := slices.Sorted(maps.Keys(loaded.Providers[chosen.Via].Models))
	for _, listing := range ChatModels(listings) {
		names = append(names, listing.ID)
	}
	return names
}
