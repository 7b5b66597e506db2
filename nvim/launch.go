package nvim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	client "github.com/neovim/go-client/nvim"

	"sven/editors"
)

// The oldest Neovim that the plugin runs on is 0.oldestMinor.
const oldestMinor = 10

// versionPatience allows for a Neovim that must be unpacked first, as an AppImage or a snap is.
const versionPatience = 15 * time.Second

// Launch is a chat for Neovim to open.
type Launch struct {
	// Command is sven's binary and its flags.
	Command []string `json:"command" msgpack:"command"`
	Dir     string   `json:"dir" msgpack:"dir"`
	// Chat is the id of a conversation to go on with. List shows the chats to pick from.
	Chat   string `json:"chat,omitzero" msgpack:"chat,omitempty"`
	List   bool   `json:"list" msgpack:"list"`
	Prompt string `json:"prompt,omitzero" msgpack:"prompt,omitempty"`
	// Plugin is a folder of sven's own, where the plugin is put.
	Plugin string `json:"plugin" msgpack:"plugin"`
	// Env is the environment for sven, where that is not Neovim's.
	Env []string `json:"env,omitzero" msgpack:"env,omitempty"`
}

// Find returns the path of a Neovim that is new enough. If there is none at all, the error is exec.ErrNotFound.
func Find() (string, error) {
	path, err := exec.LookPath("nvim")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), versionPatience, fmt.Errorf("it gave no version in %s", versionPatience))
	defer cancel()
	version := exec.CommandContext(ctx, path, "--version")
	version.WaitDelay = time.Second // a wrapper's child may hold the pipe
	// Even --version would make a log file.
	version.Env = append(os.Environ(), "NVIM_LOG_FILE="+os.DevNull)
	output, err := version.Output()
	if err != nil {
		return "", fmt.Errorf("%s does not start: %w", path, cmp.Or(context.Cause(ctx), err))
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(output), "NVIM v%d.%d", &major, &minor); err == nil && major == 0 && minor < oldestMinor {
		return "", fmt.Errorf("%s is Neovim 0.%d, and sven needs 0.%d or later", path, minor, oldestMinor)
	}
	return path, nil
}

// FindGUI returns the command of a Neovim GUI, up to where Neovim's own arguments go.
func FindGUI() ([]string, error) {
	for _, name := range []string{"neovide", "nvim-qt"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path, "--"}, checkForGUI()
		}
	}
	return nil, errors.New("there is no Neovim GUI on the PATH: install neovide or nvim-qt, or run sven in a terminal")
}

// checkForGUI finds the faults that a GUI would crash on, or hide in its window.
func checkForGUI() error {
	if runtime.GOOS != "darwin" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return errors.New("a GUI needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set; run sven without --gui")
	}
	if _, err := Find(); !errors.Is(err, exec.ErrNotFound) { // a GUI may bring its own
		return err
	}
	return nil
}

func (l Launch) script() (string, error) {
	return filepath.Join(l.Plugin, "launch.lua"), editors.WriteNvimPlugin(l.Plugin, l.Command[0])
}

// Exec becomes the program, which is Neovim or a GUI. The plugin is loaded
// after the user's configuration, since plugin managers reset the runtime path.
func (l Launch) Exec(program ...string) error {
	script, err := l.script()
	if err != nil {
		return err
	}
	// A prompt may be too long for an argument. The script removes the file.
	file, err := os.CreateTemp("", "sven-launch-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.MarshalWrite(file, l, jsontext.AllowInvalidUTF8(true)), file.Close(), os.Setenv("SVEN_LAUNCH", file.Name())); err != nil {
		return err
	}
	return syscall.Exec(program[0], append(program, "-S", script), os.Environ())
}

// OpenIn opens the chat in the running Neovim that listens at an address.
func (l Launch) OpenIn(address string) error {
	script, err := l.script()
	if err != nil {
		return err
	}
	api, err := client.Dial(address)
	if err != nil {
		return err
	}
	defer api.Close()
	l.Env = os.Environ()
	return api.ExecLua("local script, launch = ...; loadfile(script)(launch)", nil, script, l)
}
