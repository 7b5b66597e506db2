package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/provider"
	"sven/cmd/internal/config"
	"sven/cmd/internal/wizard"
)

func modelCommand() *cli.Command {
	return &cli.Command{Name: "model", Usage: "sign in and choose your model; with a SPEC, only set it", ArgsUsage: "[SPEC]", Action: withApp(chooseModel)}
}

func chooseModel(ctx context.Context, in invocation) error {
	if !in.Args().Present() {
		return login(ctx, in)
	}
	spec := strings.TrimSpace(in.Args().First())
	if spec == "" || in.NArg() > 1 {
		return usageError("sven model takes one PROVIDER/NAME, or nothing; put a prompt that starts with \"model\" in quotes")
	}
	return saveModel(ctx, in, func(loaded *config.Loaded) (config.Setup, error) {
		if err := checkSpecForSlip(spec, loaded.ProviderIDs()); err != nil {
			return config.Setup{}, err
		}
		chosen, err := loaded.Choose(spec, os.Getenv)
		if strings.EqualFold(spec, chosen.Via) { // a provider alone does not take over the old one's model for good
			chosen, err = loaded.Usual(chosen.Via, os.Getenv)
		}
		if err != nil {
			return config.Setup{}, usageError("%w", err)
		} else if chosen.Name == "" {
			return config.Setup{}, usageError("%s has no default model: write %[1]s/NAME, with a name from sven list-models -p %[1]s", chosen.Via)
		}
		setup := loaded.Switch(chosen.Via, os.Getenv)
		setup.Name = chosen.Name
		return setup, nil
	})
}

// checkSpecForSlip keeps a guess at a subcommand from being saved as a model's name.
func checkSpecForSlip(spec string, providers []string) error {
	spec = strings.ToLower(spec)
	isProvider := slices.ContainsFunc(providers, func(id string) bool { return strings.EqualFold(id, spec) })
	if !isProvider && slices.Contains(strings.Fields("list ls show get current status set login setup help other"), spec) {
		return usageError("%q is no model: sven model alone asks which to use, sven list-models lists them, and sven list-providers marks the provider in use", spec)
	}
	return nil
}

// login runs the wizard. It succeeds only if a model has answered and is saved.
func login(ctx context.Context, in invocation) error {
	return saveModel(ctx, in, func(loaded *config.Loaded) (config.Setup, error) {
		setup, err := wizard.Run(ctx, in.app, loaded, os.Stdin, os.Stdout)
		if errors.Is(err, wizard.ErrCancelled) {
			say("Nothing was changed.")
			err = errInterrupted
		}
		return setup, err
	})
}

func saveModel(ctx context.Context, in invocation, choose func(*config.Loaded) (config.Setup, error)) error {
	loaded, err := in.app.UserConfig()
	if err != nil {
		return usageError("%w", err)
	}
	setup, err := choose(loaded)
	if err != nil {
		return err
	}
	saved, err := in.app.SaveModel(ctx, setup)
	if err != nil {
		return err
	}
	if loaded, err = in.app.UserConfig(); err != nil {
		return err
	}
	chosen, err := loaded.Choose(setup.Provider, os.Getenv)
	if err != nil {
		return err
	}
	say("Saved %s in %s", chosen.Spec(), saved.File)
	if len(saved.Retired) > 0 {
		say("These keys no longer apply, and are now comments: %s.", strings.Join(saved.Retired, ", "))
	}
	if setup.Key != "" && setup.Key != config.NoKey {
		say("The key is in %s, which only you can read.", saved.SecretsFile)
	}
	if setup.Key != "" && chosen.KeySource != config.SecretsName {
		say("But the key in %s wins over it. Remove that one to use the new one.", chosen.KeySource)
	}
	if _, err := provider.New(in.app.ModelSettings(chosen)); err != nil {
		say("It cannot be used yet: %v", err)
	}
	noteOverride(in, chosen)
	return nil
}

// noteOverride says what keeps the saved model from being used here.
func noteOverride(in invocation, saved config.Choice) {
	loaded, err := in.app.Config(in.dir)
	if err != nil {
		warn(err.Error())
		return
	}
	used, err := loaded.Choose(in.app.ModelFlag(), os.Getenv)
	if err != nil || used.Spec() == saved.Spec() && used.Address() == saved.Address() {
		return
	}
	var cause string
	switch {
	case in.app.ModelFlag() != "":
		cause = "--model"
	case strings.TrimSpace(os.Getenv("SVEN_MODEL")) != "":
		cause = "SVEN_MODEL"
	case strings.TrimSpace(os.Getenv("AKVAN_PROVIDER")) != "":
		cause = "AKVAN_PROVIDER"
	case used.Name == strings.TrimSpace(os.Getenv("AKVAN_MODEL")):
		cause = "AKVAN_MODEL"
	case used.Via != saved.Via:
		cause = loaded.Origin("model.provider")
	case used.Name != saved.Name:
		cause = loaded.Origin("model.name")
	}
	say("But %s overrides it here: sven will use %s at %s", cmp.Or(cause, loaded.Origin("model")), used.Spec(), loaded.Mask(used.Address()))
}
