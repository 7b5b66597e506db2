package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/node"
	"sven/cmd/internal/service"
	"sven/cmd/internal/wizard"
)

// launchPatience allows for a first certificate from Tailscale.
const launchPatience = 3 * time.Minute

func gatewayCommand() *cli.Command {
	return &cli.Command{
		Name: "gateway", Usage: "set up chat channels, and run the node in the background", Action: withoutArguments(manageGateway),
		Commands: []*cli.Command{{
			Name: "restart", Usage: "start the node in the background, in place of any that runs",
			Flags: []cli.Flag{&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print only what needs your attention"}},
			Action: withoutArguments(func(ctx context.Context, in invocation) error {
				in.dir = in.app.FollowNode(in.dir)
				return restartNode(ctx, in)
			}),
		}},
	}
}

func manageGateway(ctx context.Context, in invocation) error {
	in.dir = in.app.FollowNode(in.dir)
	way, changed, err := wizard.RunGateway(ctx, in.app, in.dir, os.Stdin, os.Stdout)
	_, absent := in.app.RunningNode()
	outdated := changed && absent == nil
	if outdated && (err != nil || ctx.Err() != nil) {
		say("The running node gets the saved changes with `sven gateway restart`.")
	}
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	case way == wizard.Stop:
		return stopNode(ctx, in)
	case way == wizard.Start || outdated: // a channel that was deactivated must not go on answering
		return restartNode(ctx, in)
	}
	return nil
}

// restartNode stops a node only for a configuration that can start.
func restartNode(ctx context.Context, in invocation) error {
	loaded, err := in.runnableNode()
	if err != nil {
		return err
	}
	warnEach(in.app.NodeWarnings(loaded))
	if err := ensureToken(loaded); err != nil {
		return err
	}
	launch := in.app.NodeLaunch(in.dir, loaded)
	old, _ := in.app.RunningNode()
	old.Launch.Trust = launch.Trust // which is not followed, so it is no difference
	var running node.Running
	switch {
	case old.Launch.Service && !slices.Equal(launch.Flags(), old.Launch.Flags()):
		return usageError("%s runs the node, so its flags are in its unit; give them to sven node install", service.Native())
	case old.Launch.Service:
		if err = service.Native().Restart(ctx); err == nil {
			running, err = awaitNode(ctx, in, old.PID, nil)
		}
	default:
		if err = in.app.StopNode(ctx); err == nil || errors.Is(err, node.ErrNotRunning) {
			running, err = startInBackground(ctx, in, launch)
		}
	}
	if err != nil {
		return err
	}
	if old.Launch.Yolo && !running.Launch.Yolo {
		warn("Approvals are on again. To go on without them: sven gateway restart --yolo")
	}
	if !in.Bool("quiet") {
		describeNode(running)
		fmt.Println("Follow it with `sven logs gateway -f`. To keep it running after a reboot, see `sven node install`.")
	}
	warnOfChannels(ctx, in, running)
	return nil
}

// startInBackground reads the node's standard error only until it listens. After that, its log has everything.
func startInBackground(ctx context.Context, in invocation, launch node.Launch) (node.Running, error) {
	command, err := startCommand(launch)
	if err != nil {
		return node.Running{}, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = launch.Dir, &syscall.SysProcAttr{Setsid: true}
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return node.Running{}, err
	}
	ended := make(chan error, 1)
	go func() { // which ends with this process, if the node lives on
		said, _ := io.ReadAll(stderr)
		ended <- fmt.Errorf("the node did not start (%w):\n%s", cmd.Wait(), strings.TrimSpace(strings.ReplaceAll(string(said), "[sven:error] ", "")))
	}()
	return awaitNode(ctx, in, 0, ended)
}

// awaitNode waits until a node other than the old process listens.
func awaitNode(ctx context.Context, in invocation, old int, ended <-chan error) (node.Running, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, launchPatience, errors.New("the node does not listen yet; see `sven logs gateway`"))
	defer cancel()
	for {
		if running, err := in.app.RunningNode(); err == nil && running.PID != old {
			return running, nil
		}
		select {
		case err := <-ended:
			return node.Running{}, err
		case <-ctx.Done():
			return node.Running{}, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
