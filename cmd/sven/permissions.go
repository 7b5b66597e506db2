package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/config"
	"sven/tools/permission"
)

func permissionsCommand() *cli.Command {
	// The flags in a pattern or a command are not sven's.
	stopAtFirst := new(1)
	return &cli.Command{
		Name:   "permissions",
		Usage:  "see and change what runs without a question in this project",
		Action: withConfig(listPermissions),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the grants and the configured patterns", Action: withConfig(listPermissions)},
			{Name: "allow", Usage: "always allow a pattern", ArgsUsage: "PATTERN", StopOnNthArg: stopAtFirst, Action: withApp(allow)},
			{Name: "revoke", Usage: "take a grant back", ArgsUsage: "PATTERN", StopOnNthArg: stopAtFirst, Action: withApp(revoke)},
			{Name: "explain", Usage: "say whether a command would run, ask or be refused, and why", ArgsUsage: "COMMAND", StopOnNthArg: stopAtFirst, Action: withApp(explain)},
		},
	}
}

func listPermissions(_ context.Context, in invocation, loaded *config.Loaded) error {
	if in.Args().Present() {
		return in.unexpectedArgument()
	}
	grants, err := in.app.Project(loaded.Root).Grants()
	if err != nil {
		return err
	}
	section := func(heading string, patterns []string) {
		if len(patterns) == 0 {
			patterns = []string{"(none)"}
		}
		fmt.Printf("%s:\n  %s\n", heading, strings.Join(patterns, "\n  "))
	}
	section("Always allowed in "+loaded.Root, grants)
	section("Allowed by tools.auto_approve_patterns", loaded.Tools.AutoApprovePatterns)
	section("Refused by tools.deny_patterns", loaded.Tools.DenyPatterns)
	return nil
}

// pattern reads the one argument of allow and revoke. More than one means that the shell has split or expanded it.
func pattern(in invocation) (string, error) {
	if in.NArg() != 1 {
		return "", usageError("give one pattern, in quotes, as in: %s 'go test *'", in.FullName())
	}
	grant, err := permission.ParseGrant(in.Args().First())
	if err != nil {
		return "", usageError("%w", err)
	}
	return grant.String(), nil
}

func allow(_ context.Context, in invocation) error {
	grant, err := pattern(in)
	root := config.ProjectRoot(in.dir)
	if err == nil {
		err = in.app.Project(root).Grant(grant)
	}
	if err == nil {
		fmt.Printf("Always allowed in %s: %s\n", root, grant)
	}
	return err
}

func revoke(_ context.Context, in invocation) error {
	grant, err := pattern(in)
	if err != nil {
		return err
	}
	root := config.ProjectRoot(in.dir)
	if was, err := in.app.Project(root).Revoke(grant); err != nil {
		return err
	} else if !was {
		return fmt.Errorf("%s has no grant %q; see sven permissions list", root, grant)
	}
	fmt.Printf("Revoked in %s: %s\n", root, grant)
	return nil
}

func explain(_ context.Context, in invocation) error {
	if !in.Args().Present() {
		return usageError("give a command, in quotes, as in: %s 'rm -rf build'", in.FullName())
	}
	ruling, err := in.app.Judge(in.dir, in.mode, in.words())
	if err != nil {
		return err
	}
	verdict := map[permission.Decision]string{permission.Allow: "Runs", permission.Ask: "Asks", permission.Refuse: "Refused"}[ruling.Decision]
	fmt.Printf("%s: %s\n", verdict, ruling.Reason)
	if ruling.Decision != permission.Refuse && !ruling.Sandboxed {
		fmt.Println("It would run outside a sandbox.")
	}
	for _, grant := range ruling.Grants {
		fmt.Println("To stop the question: sven permissions allow", permission.Quote(grant))
	}
	return nil
}
