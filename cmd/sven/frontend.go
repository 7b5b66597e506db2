package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sven/cmd/internal/app"
	"sven/index/pathname"
	"sven/nvim"
)

func wantsGUI(in invocation) bool { return in.Bool("gui") || filepath.Base(os.Args[0]) == "sven-ui" }

// openFrontEnd opens the chat in a GUI if that was asked for, else in the Neovim
// whose terminal this is, else in a new Neovim, else on the command line.
func openFrontEnd(ctx context.Context, in invocation) error {
	var program []string
	var err error
	if wantsGUI(in) {
		if program, err = nvim.FindGUI(); err != nil {
			return err
		}
	} else {
		path, err := nvim.Find()
		if err != nil && attachFlagGiven(in.Command) != "" {
			return fmt.Errorf("attaching needs Neovim (%w); sven node exec works without it", err)
		} else if err != nil {
			if in.Bool("nvim") || !errors.Is(err, exec.ErrNotFound) {
				warn("Using the line chat: " + err.Error())
			}
			return runChat(ctx, in)
		}
		program = []string{path}
	}
	if in.attaches() {
		if err := in.passAttachment(); err != nil {
			return err
		}
	}
	launch, err := in.launch(ctx)
	if err != nil {
		return err
	}
	if address := os.Getenv("NVIM"); address != "" && !wantsGUI(in) {
		if err = launch.OpenIn(address); err == nil {
			return nil
		}
		slog.Debug("the Neovim of this terminal cannot be used", "error", err) // as in a tmux that has outlived it
	}
	if err := in.app.Close(); err != nil {
		return err
	}
	return launch.Exec(program...)
}

func (in invocation) launch(ctx context.Context) (launch nvim.Launch, err error) {
	piped, err := readPiped(ctx)
	if err != nil {
		return launch, err
	}
	launch = nvim.Launch{Dir: in.dir, Prompt: strings.TrimSpace(in.words() + "\n\n" + piped)}
	if launch.Command, err = in.ownCommand(); err != nil {
		return launch, err
	}
	conversation, err := in.resumed()
	if err != nil {
		return launch, err
	}
	if launch.List = in.IsSet("resume") && conversation == nil; conversation != nil {
		launch.Chat = conversation.ID
	}
	cache, err := os.UserCacheDir()
	launch.Plugin = filepath.Join(cache, "sven", "nvim", app.Version())
	return launch, err
}

// ownCommand starts this binary again, from any folder, with the flags that bear on a conversation.
func (in invocation) ownCommand() ([]string, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := []string{binary}
	for _, name := range []string{"model", "mode", "config"} {
		value := in.String(name)
		if name == "config" && value != "" {
			value = pathname.From(in.dir, value)
		}
		if value != "" {
			command = append(command, "--"+name+"="+value)
		}
	}
	if in.IsSet("max-iterations") {
		command = append(command, fmt.Sprint("--max-iterations=", in.Int32("max-iterations")))
	}
	for _, pattern := range in.StringSlice("allow") {
		command = append(command, "--allow="+pattern)
	}
	for _, name := range []string{"yolo", "trust"} {
		if in.Bool(name) {
			command = append(command, "--"+name)
		}
	}
	return append(command, slices.Repeat([]string{"--verbose"}, in.Count("verbose"))...), nil
}
