package gdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"sven/tools"
	"sven/tools/permission"
	"sven/tools/whole"
)

// flashTimeout is the least time that a write to flash gets.
const flashTimeout = 30 * time.Minute

type commandArgs struct {
	Command     string `json:"command"`
	TimeoutSecs int    `json:"timeout_secs,omitzero" doc:"Default 10; flashing has 30 minutes"`
}

func concern(reason, grant string) permission.Concern {
	return permission.Concern{Reason: reason, Grant: permission.Grant{Kind: permission.GDBGrant, Value: grant}}
}

func (d *Debugger) prepareCommand(ctx context.Context, args commandArgs) (*tools.Action, error) {
	timeout, err := limit(args.TimeoutSecs, d.settings.CommandTimeout)
	if err != nil {
		return nil, err
	}
	c, err := parse(args.Command)
	if err != nil {
		return nil, err
	}
	if c.class == shells {
		return d.prepareShell(ctx, c, args.TimeoutSecs)
	}
	s, err := d.connected()
	if err != nil && c.name != "svd" {
		return nil, err
	}
	if c.touchesFlash() {
		timeout = max(timeout, flashTimeout)
	}
	action := d.action(tools.Operates, "(gdb) "+c.text, func(ctx context.Context, permit tools.Permit) (found report, err error) {
		if s == nil {
			found.Output, err = d.showPeripheral(ctx, nil, c.rest, permit)
			return found, err
		}
		return d.run(ctx, s, c, timeout, permit)
	})
	if err := d.guard(action, c, s); err != nil {
		return nil, err
	}
	return action, nil
}

func (c command) touchesFlash() bool {
	return c.class == flashes || c.class == erases || c.name == "compare-sections" ||
		c.class == unknown && (strings.Contains(c.text, "flash") || strings.Contains(c.text, "program"))
}

// guard tells the gate what a command can do.
func (d *Debugger) guard(action *tools.Action, c command, s *session) error {
	ask := func(reason, grant string) { action.Concerns = append(action.Concerns, concern(reason, grant)) }
	switch c.class {
	case looks:
		action.Effect = tools.Converses
		return nil
	case controls, steps:
		return nil
	case writes:
		if s.hosted {
			ask("The target is a program outside the sandbox, and changing it or calling its functions can make it do anything.", "write")
		}
		return nil
	case flashes:
		d.mu.Lock()
		defer d.mu.Unlock()
		if !d.flashed {
			ask("This overwrites the target's firmware. sven asks once a conversation.", "load")
		}
	case erases:
		action.Effect = tools.Reaches
		ask("This may erase the chip, or change its option bytes or locks, which cannot be undone.", "")
	case pipes:
		inner, line, _ := strings.Cut(c.rest, "|")
		if piped, err := parse(inner); err != nil || piped.class != looks {
			return errors.New("pipe takes the form `pipe COMMAND | SHELL_COMMAND`, for a command that only looks")
		}
		action.Effect, action.Command = tools.Executes, &tools.Command{Text: line, Dir: d.ws.Dir, Unsandboxed: true}
	default:
		action.Effect = tools.Reaches
		ask("GDB runs outside the sandbox, and this command is not known to leave your files and programs alone.", d.grantFor(c))
	}
	for word := range strings.FieldsFuncSeq(c.rest, func(r rune) bool { return strings.ContainsRune(" \t\"'(),", r) }) {
		if path := d.ws.Abs(word); d.ws.Places.Credential(path) {
			return d.ws.Places.Withheld(path)
		}
	}
	return nil
}

// grantFor ties the grant for a script to its content, and gives none for one that may erase.
func (d *Debugger) grantFor(c command) string {
	if !abbreviates(c.name, "source", 2) {
		return c.text
	}
	script, err := whole.Read(d.ws.Abs(c.rest), 1<<20)
	if err != nil || patterns().erasure.Match(script) {
		return ""
	}
	return fmt.Sprintf("source %s #%.12x", c.rest, sha256.Sum256(script))
}

// prepareShell hands the command line to the shell tool, and so to its rules and its sandbox.
func (d *Debugger) prepareShell(ctx context.Context, c command, timeoutSecs int) (*tools.Action, error) {
	args := commandArgs{c.rest, timeoutSecs}
	if strings.HasPrefix(c.name, "m") {
		args.Command = "make " + c.rest
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	action, err := d.shell.Tool().Prepare(ctx, encoded)
	if err != nil {
		return nil, err
	}
	run := action.Run
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := run(ctx, permit)
		result.Data = report{State: d.state(), Output: result.Text}
		return result, err
	}
	return action, nil
}

func (d *Debugger) run(ctx context.Context, s *session, c command, timeout time.Duration, permit tools.Permit) (found report, err error) {
	if c.class == flashes {
		d.mu.Lock()
		d.flashed = true
		d.mu.Unlock()
	}
	release, err := s.floor.Take(ctx)
	if err != nil {
		return found, err
	}
	s.addNews(ctx, &found) // while a fault can still be decoded
	var output string
	switch {
	case s.problem() != nil:
	case c.name == "fault":
		output, err = s.explainFault(ctx)
	case c.name == "svd":
		output, err = d.showPeripheral(ctx, s, c.rest, permit)
	default:
		output, err = s.execute(ctx, c, timeout, permit)
		d.noteCommand(c, output)
	}
	release()
	found.Output += tools.Mend(output)
	if err == nil && c.class == steps {
		s.await(ctx, timeout)
		if release, err = s.floor.Take(ctx); err == nil {
			s.addNews(ctx, &found)
			release()
		}
	}
	if errors.Is(err, errEnded) {
		return found, err
	}
	return found, cmp.Or(s.problem(), err)
}

func (s *session) execute(ctx context.Context, c command, timeout time.Duration, permit tools.Permit) (string, error) {
	var progress io.Writer
	switch {
	case c.touchesFlash():
		progress = permit.Output
		defer s.set(ctx, "remotetimeout", "300", remoteTimeout)() // one erase can take minutes
	case c.class == writes, c.class == unknown:
		defer s.set(ctx, "may-call-functions", "on", "off")()
	case c.class == looks && onlyLooking(permit) && s.state() == halted:
		defer s.set(ctx, "may-write-memory", "off", "on")() // a macro can hide an assignment
	}
	got, err := s.send(ctx, c.asMI(), timeout, progress)
	if c.class != looks && (c.class == unknown || abbreviates(c.name, "monitor", 3)) && s.state() == halted {
		s.flushCaches(ctx)
	}
	switch {
	case err == nil && strings.Contains(got.output, "unknown command: 'reset'"):
		err = errors.New("the target was not reset; for QEMU, use `monitor system_reset`")
	case err == nil:
		got.output += got.Results
	case strings.Contains(err.Error(), "may-call-functions"):
		err = errors.New("this expression calls a function in the target; use the command `call` for that")
	case strings.Contains(err.Error(), "target is running"), strings.Contains(err.Error(), "thread is running"):
		err = errNotHalted
	}
	return s.withSource(ctx, got.output, c), err
}

func onlyLooking(permit tools.Permit) bool {
	return permit.User.Consent.Stance().Mode != tools.ModeAgent
}

// flushCaches follows a command that may have had the server change the target, as by a reset, which GDB does not notice.
func (s *session) flushCaches(ctx context.Context) {
	if _, err := s.ask(ctx, "%s", console("maintenance flush register-cache")); err != nil {
		_, _ = s.ask(ctx, "%s", console("flushregs")) // its name before GDB 11
	}
	s.set(ctx, "stack-cache", "off", "on")() // the change empties the cache of memory
}

// set changes a setting until undo is called. It fails only with GDB, which the next command notices.
func (s *session) set(ctx context.Context, name, value, usual string) (undo func()) {
	_, _ = s.ask(ctx, "-gdb-set %s %s", name, value)
	return func() { _, _ = s.ask(ctx, "-gdb-set %s %s", name, usual) }
}
