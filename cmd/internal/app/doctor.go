package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"sven/agent"
	"sven/agent/model"
	"sven/agent/provider"
	"sven/agent/store"
	"sven/cmd/internal/config"
	"sven/cmd/internal/doctor"
	"sven/editors"
	mcpclient "sven/mcp/client"
	"sven/nvim"
	"sven/tools"
	"sven/tools/sandbox"
)

// Examination says what Examine looks at.
type Examination struct {
	Dir string
	// Only names the checks to run. Empty means all.
	Only []string
	// Offline asks no model service and starts no MCP server.
	Offline bool
	Editors editors.Setup
}

// examiner holds what the checks share.
type examiner struct {
	*App
	Examination
	// loaded is nil if the configuration has a fault.
	loaded    *config.Loaded
	fault     error
	node      nodeView
	workspace *tools.Workspace
}

type report = []doctor.Finding

func (e *examiner) checks() []doctor.Check {
	var checks []doctor.Check
	add := func(name string, run func(context.Context) report) {
		checks = append(checks, doctor.Check{Name: name, Run: run})
	}
	add("sven", e.checkBinary)
	add("config", e.checkConfig)
	add("key", e.withConfig(e.checkKey))
	add("sandbox", checkSandbox)
	add("neovim", checkNeovim)
	add("editors", e.checkEditors)
	add("mcp", e.withConfig(e.checkServers))
	add("index", e.checkIndex)
	add("database", e.checkDatabase)
	add("node", e.checkNode)
	return checks
}

// CheckNames lists what Examine can look at.
func CheckNames() (names []string) {
	for _, check := range new(examiner).checks() {
		names = append(names, check.Name)
	}
	return names
}

// Examine looks for faults, and changes nothing. Afterwards the App cannot store anything.
func (a *App) Examine(ctx context.Context, what Examination) ([]doctor.Finding, error) {
	// Reading a project's settings asks the database about trust, which must neither make nor migrate it.
	if _, err := a.Engine.Store.Inspect(); err != nil {
		scratch, err := os.MkdirTemp("", "sven-doctor-")
		if err != nil {
			return nil, fmt.Errorf("%w; set TMPDIR to a folder that you may write", err)
		}
		defer os.RemoveAll(scratch)
		a.Engine.Store = store.New(scratch)
	}
	e := &examiner{App: a, Examination: what, node: a.nodeInUse(what.Dir)}
	e.loaded, e.fault = a.Config(what.Dir)
	e.workspace = a.workspaceBeside(e.node, agent.Options{Dir: what.Dir}, cmp.Or(e.loaded, e.node.Loaded))
	found := doctor.Run(ctx, slices.DeleteFunc(e.checks(), func(check doctor.Check) bool {
		return len(what.Only) > 0 && !slices.Contains(what.Only, check.Name)
	}))
	for i := range found {
		found[i].Text = e.workspace.Secrets.Mask(found[i].Text)
	}
	return found, ctx.Err()
}

func (e *examiner) withConfig(check func(context.Context) report) func(context.Context) report {
	return func(ctx context.Context) report {
		if e.fault != nil {
			return report{doctor.Fault.Say("not checked, since the configuration has a fault").Fix("Mend what sven doctor config reports.")}
		}
		return check(ctx)
	}
}

func (e *examiner) checkBinary(context.Context) report {
	found := report{doctor.OK.Say("%s at %s", Build(), e.Editors.Binary)}
	if first, err := exec.LookPath("sven"); err == nil && !sameFile(first, e.Editors.Binary) {
		found = append(found, doctor.Warning.Say("the command sven starts another program, %s", first).Fix("Remove that, or put this one's folder first on your PATH."))
	}
	return found
}

func sameFile(a, b string) bool {
	one, _ := os.Stat(a) // what is not there is the same as nothing
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}

func (e *examiner) checkConfig(context.Context) report {
	if e.fault != nil {
		return report{doctor.Fault.Say("%v", e.fault).Fix("Correct the file, or move it away to use the defaults.")}
	}
	found := report{doctor.OK.Say("%s", cmp.Or(strings.Join(e.loaded.Files, ", "), "no file, so the defaults hold"))}
	for _, warning := range ConfigWarnings(e.loaded) {
		found = append(found, doctor.Warning.Say("%s", warning))
	}
	return found
}

// checkKey asks for the list of models, which costs nothing.
func (e *examiner) checkKey(ctx context.Context) report {
	if _, _, err := e.open(e.loaded, ""); err != nil {
		return report{doctor.Fault.Say("%v", err)}
	}
	chosen, _ := e.loaded.Choose(e.flags.Model, os.Getenv) // as open just did
	has := chosen.Spec()
	if source := KeySource(chosen); source != "" {
		has += " with the key from " + source
	}
	// Using a sign-in may renew it, and so change its file.
	if signIn := chosen.Vendor.SignIn; e.Offline || signIn == provider.SignInCodex || signIn == provider.SignInAWS {
		return report{doctor.OK.Say("%s; the service was not asked", has)}
	}
	settings := e.ModelSettings(chosen)
	settings.CacheDir = ""
	_, err := provider.ListModels(ctx, settings)
	switch {
	case err == nil:
		return report{doctor.OK.Say("%s; the service answers", has)}
	case errors.Is(err, model.ErrCredentials):
		return report{doctor.Fault.Say("%v", err)}
	case provider.Answered(err): // not every server has a list
		return report{doctor.Warning.Say("%s; the service lists no models: %v", has, err).Fix("Try it with: sven hello")}
	}
	return report{doctor.Fault.Say("%s; the service does not answer: %v", has, err).Fix("Check the network and the address, or choose another with: sven model")}
}

func checkSandbox(context.Context) report {
	if err := sandbox.Check(); err != nil {
		return report{doctor.Fault.Say("%v", err).Fix("Until then, sven asks before each command that is not read-only.")}
	}
	return report{doctor.OK.Say("a command ran in it")}
}

func checkNeovim(context.Context) report {
	path, err := nvim.Find()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return report{doctor.Off.Say("not on the PATH, so sven chats on the command line")}
	case err != nil:
		return report{doctor.Warning.Say("%v", err).Fix("Install a current Neovim. Until then, sven chats on the command line.")}
	}
	return report{doctor.OK.Say("%s", path)}
}

func (e *examiner) checkEditors(context.Context) (found report) {
	setup := e.Editors
	setup.Project = "" // an entry is no worse for not naming this folder
	for _, editor := range setup.Editors() {
		switch state := editor.State(); state {
		case editors.NotInstalled:
		case editors.Installed:
			found = append(found, doctor.OK.Say("%s has this sven", editor.Name))
		default:
			found = append(found, doctor.Warning.Say("%s: %s", editor.Name, state))
		}
	}
	if found == nil {
		return report{doctor.Off.Say("none has sven; sven editors install NAME adds it")}
	}
	return found
}

// checkServers starts only what a conversation here would: the configuration has left out an untrusted project's.
func (e *examiner) checkServers(ctx context.Context) (found report) {
	switch {
	case !slices.ContainsFunc(e.loaded.MCPServers, func(server config.MCPServer) bool { return server.Enabled }):
		return report{doctor.Off.Say("no server is in use; sven mcp add adds one")}
	case e.Offline:
		return report{doctor.Off.Say("no server was started, because of --offline")}
	}
	set := e.openServers(e.workspace, e.loaded, agent.Options{Dir: e.Dir, Unattended: true}, func(string) {})
	defer set.Close()
	set.Ready(ctx)
	for _, server := range set.Statuses() {
		switch server.State {
		case mcpclient.Ready:
			found = append(found, doctor.OK.Say("%s answers; tools: %d", server.Name, server.Tools))
		case mcpclient.NeedsSignIn:
			found = append(found, doctor.Fault.Say("%s needs a sign-in", server.Name).Fix("Run: sven mcp login %s", server.Name))
		default:
			cause := cmp.Or(server.Error, fmt.Sprint("no answer in ", doctor.Patience))
			found = append(found, doctor.Fault.Say("%s: %s", server.Name, cause).Fix("Correct it under mcp_servers, or run: sven mcp remove %s", server.Name))
		}
		for _, note := range server.Notes {
			found = append(found, doctor.Warning.Say("%s %s", server.Name, note))
		}
	}
	return found
}
