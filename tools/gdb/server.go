package gdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"sven/tools"
	"sven/tools/gdb/discover"
	"sven/tools/gdb/ports"
	"sven/tools/shell"
)

const (
	pollPause = 15 * time.Millisecond
	// killGrace is how long the holder of a port has to end by itself.
	killGrace = 2 * time.Second
	// shownOutput is how much of a server's output a result quotes.
	shownOutput = 2000
)

// server is a GDB server of sven's own. Its Service is nil until it starts.
type server struct {
	*shell.Service
	command tools.Command
	words   []string
	port    int
	// discovered is true of a command that sven chose, which must stay on loopback.
	discovered bool
	// relay is nil unless the server talks over stdio.
	relay *relay
}

type serverArgs struct {
	Command string `json:"command,omitzero" doc:"A shell command that runs the server; for a host program, gdbserver - PROGRAM"`
	Target  string `json:"target,omitzero" doc:"A chip, such as STM32F407VG, to start J-Link's server for"`
	Force   bool   `json:"force,omitzero" doc:"Ask the user to kill whatever holds the port"`
}

func (d *Debugger) prepareServer(_ context.Context, args serverArgs) (*tools.Action, error) {
	v, source, err := d.chooseServer(args)
	if err == nil {
		err = d.checkNoServer()
	}
	if err != nil {
		return nil, err
	}
	shown := ports.Holders(v.port)
	title := "Start the GDB server" + prefixed(" from ", source) + ": " + v.command.Text
	if shown != nil {
		if !args.Force || slices.ContainsFunc(shown, func(l ports.Listener) bool { return l.PID == 0 || l.PID == os.Getpid() }) {
			return nil, inUse(v.port, shown)
		}
		title = "Kill " + ports.Names(shown) + ". " + title
	}
	action := d.action(tools.Executes, d.ws.Secrets.Mask(title), func(ctx context.Context, permit tools.Permit) (report, error) {
		return d.startServer(ctx, v, shown, permit)
	})
	action.Command = &v.command
	if shown != nil {
		action.Concerns = append(action.Concerns, concern(d.ws.Secrets.Mask(fmt.Sprintf("This kills %s, which holds port %d.", ports.Names(shown), v.port)), ""))
	}
	if strings.Contains(v.command.Text, "erase") {
		action.Concerns = append(action.Concerns, concern("It may erase the chip.", ""))
	}
	return action, nil
}

// chooseServer also returns the project's file that the command came from.
func (d *Debugger) chooseServer(args serverArgs) (v *server, source string, err error) {
	v = &server{command: tools.Command{Text: strings.TrimSpace(args.Command), Dir: d.ws.Dir, Unsandboxed: true}}
	if v.command.Text != "" {
		if v.words, err = lastCall(v.command.Text); err != nil {
			return nil, "", fmt.Errorf("mend the command: %w", err)
		}
		v.port = discover.Port(d.ws.Dir, v.words)
		return v, "", nil
	}
	var found discover.Server
	if args.Target != "" {
		found, err = discover.JLink(args.Target)
	} else {
		found, err = discover.FindServer(d.settings.Root)
	}
	quoted := slices.Clone(found.Command)
	for i := 0; i < len(quoted) && err == nil; i++ {
		quoted[i], err = syntax.Quote(quoted[i], syntax.LangBash)
	}
	v.command.Text, v.command.Dir, v.words, v.port = strings.Join(quoted, " "), cmp.Or(found.Dir, d.ws.Dir), found.Command, found.Port
	if v.discovered = true; discover.OverStdio(v.words) {
		v.port = 0 // the relay picks one
	}
	return v, found.Source, err
}

// lastCall returns the words of a script's last command, without their quotes.
func lastCall(script string) (words []string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words = nil
			for _, word := range call.Args {
				words = append(words, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`))
			}
		}
	}
	if words == nil {
		return nil, errors.New("it runs no program")
	}
	return words, nil
}

func (d *Debugger) checkNoServer() error {
	if v, _ := d.current(); v != nil && v.describe().ExitCode == nil {
		return fmt.Errorf("a server already runs on port %d; call gdb_connect to use it, or gdb_stop first", v.port)
	}
	return nil
}

func (d *Debugger) startServer(ctx context.Context, v *server, shown []ports.Listener, permit tools.Permit) (found report, err error) {
	release, err := d.starting.Take(ctx)
	if err != nil {
		return found, err
	}
	defer release()
	if err := d.checkNoServer(); err != nil {
		return found, err
	}
	d.Close()
	if err := freePort(ctx, v.port, shown); err != nil {
		return found, err
	}
	if err := v.start(d.shell, permit); err != nil {
		return found, err
	}
	if err = d.awaitServer(ctx, v); err == nil {
		found.Remarks, err = v.checkExposure()
	}
	if err != nil {
		v.stop()
		return found, fmt.Errorf("%w. The command was: %s%s", err, v.command.Text, prefixed("\n", v.news()))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.server, d.programmed = v, time.Now()
	found.Server, found.Output = v.describe(), v.news()
	return found, nil
}

func (v *server) start(commands *shell.Shell, permit tools.Permit) (err error) {
	command := v.command
	if discover.OverStdio(v.words) {
		if v.relay, err = newRelay(); err != nil {
			return fmt.Errorf("the server could not be given a port: %w", err)
		}
		v.port, command.Text = v.relay.port(), command.Text+v.relay.redirects()
	}
	if v.Service, err = commands.Serve(command, permit); err != nil && v.relay != nil {
		v.relay.close()
	}
	return err
}

func (v *server) stop() {
	if v.Stop(); v.relay != nil {
		v.relay.close()
	}
}

func (v *server) news() string { return tools.Clip(strings.TrimSpace(v.News()), shownOutput) }

func (v *server) describe() *serverInfo {
	info := &serverInfo{Command: v.command.Text, Port: v.port, Handle: v.Handle()}
	if code, ended := v.Ended(); ended {
		info.ExitCode = &code
	}
	return info
}

// aboutServer gives the remedy for a connection that failed or broke.
func (d *Debugger) aboutServer() string {
	v, _ := d.current()
	if v == nil {
		return "Check that the server runs and has no other client, or call gdb_start_server; then call gdb_connect" + d.aboutDirectCalls() + "."
	}
	remedy := "Check the target's power and cable, and call gdb_connect; if the server has ended, call gdb_start_server first."
	if code, ended := v.Ended(); ended {
		remedy = fmt.Sprintf("The server has ended with code %d; call gdb_start_server, then gdb_connect.", code)
	}
	return remedy + prefixed(" It printed:\n", v.news())
}

func (d *Debugger) stopServer() {
	v, _ := d.current()
	if v == nil {
		return
	}
	v.stop()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server == v {
		d.server = nil
	}
}
