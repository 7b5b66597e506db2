package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/editors"
	"sven/mcp"
	"sven/tools/permission"
)

func editorsCommand() *cli.Command {
	dryRun := func() cli.Flag { return &cli.BoolFlag{Name: "dry-run", Usage: "print a diff, and change nothing"} }
	return &cli.Command{
		Name:   "editors",
		Usage:  "add sven to an editor, or take it out",
		Action: listEditors,
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the editors, and whether each has sven", Action: listEditors},
			{
				Name: "install", Usage: "add sven to an editor's settings", ArgsUsage: "NAME", Action: changeEditor,
				Flags: []cli.Flag{dryRun(), &cli.StringFlag{Name: "workspace", Usage: "tie the MCP server to this `DIR`; for claude-desktop, the current one by default"}},
			},
			{Name: "uninstall", Usage: "take sven out of an editor's settings", ArgsUsage: "NAME", Action: changeEditor, Flags: []cli.Flag{dryRun()}},
		},
	}
}

func listEditors(_ context.Context, command *cli.Command) error {
	if command.Args().Present() {
		return usageError("unexpected argument %q; sven editors takes list, install NAME or uninstall NAME", command.Args().First())
	}
	setup, err := editorSetup(command)
	if err != nil {
		return err
	}
	for _, editor := range setup.Editors() {
		fmt.Printf("%-16s%-10s%s\n", editor.Name, editor.Doors, editor.State())
	}
	return nil
}

func changeEditor(_ context.Context, command *cli.Command) error {
	editor, err := namedEditor(command)
	if err != nil {
		return err
	}
	installing := command.Name == "install"
	plan, state := editor.Uninstall, "does not have sven"
	if installing {
		plan, state = editor.Install, "has sven already"
	}
	changes, err := plan()
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		fmt.Printf("Nothing to change: %s %s.\n", editor.Name, state)
	}
	for _, change := range changes {
		if command.Bool("dry-run") {
			fmt.Print(change.Diff)
		} else if err := change.Apply(); err != nil {
			return err
		} else {
			fmt.Printf("%sd %s\n", change.Verb, change.Path)
		}
	}
	if installing && !command.Bool("dry-run") {
		fmt.Println(editor.Next())
	}
	return nil
}

func namedEditor(command *cli.Command) (editors.Editor, error) {
	setup, err := editorSetup(command)
	if err != nil {
		return editors.Editor{}, err
	}
	editor, err := setup.Find(strings.Join(command.Args().Slice(), "-"))
	if err != nil {
		return editor, usageError("%w", err)
	}
	if setup.Workspace != "" && !strings.Contains(editor.Doors, "MCP") {
		return editor, usageError("--workspace is for the MCP server, which %s does not get; leave it out", editor.Name)
	}
	return editor, nil
}

func editorSetup(command *cli.Command) (setup editors.Setup, err error) {
	setup.OS = runtime.GOOS
	if setup.Home, err = os.UserHomeDir(); err != nil {
		return setup, fmt.Errorf("cannot find your home folder: %w", err)
	}
	if setup.Binary, err = lastingPath(); err != nil {
		return setup, fmt.Errorf("cannot find sven's own path: %w", err)
	}
	setup.Project = asWorkspace(setup.Home, ".")
	if dir := command.String("workspace"); dir != "" {
		if setup.Workspace = asWorkspace(setup.Home, dir); setup.Workspace == "" {
			return setup, usageError("--workspace: %s must be a project's folder that exists, and not your home folder or one above it", dir)
		}
	}
	return setup, nil
}

// asWorkspace gives a folder's absolute path, or nothing if sven could not work there.
func asWorkspace(home, dir string) string {
	dir, err := filepath.Abs(dir)
	if err != nil || mcp.CheckWorkspace(home, dir) != nil {
		return ""
	}
	return dir
}

// lastingPath prefers the link that sven was started by, which a package manager keeps across upgrades, to the file behind it.
func lastingPath() (string, error) {
	self, err := os.Executable()
	if link, missing := exec.LookPath(os.Args[0]); missing == nil {
		if link, _ = filepath.Abs(link); permission.Resolve(link) == permission.Resolve(self) {
			return link, nil
		}
	}
	return self, err
}
