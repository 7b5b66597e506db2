package shell

import (
	"errors"
	"fmt"
	"strconv"

	"sven/tools"
	"sven/tools/chans"
	"sven/tools/sandbox"
)

// watchdog ends the process group $1 when its own input ends, as it does however sven dies.
const watchdog = `read -r _; kill -TERM -- "-$1" && sleep 1 && kill -KILL -- "-$1"`

// Service is a background command that another tool looks after. It never
// outlives sven, and `process` and `buf_*` reach it by its Handle.
type Service struct {
	shell   *Shell
	job     *job
	watched chan struct{}
}

// Serve starts a command that the gate has let through.
func (s *Shell) Serve(command tools.Command, permit tools.Permit) (*Service, error) {
	permit.Output = nil // it outlasts the call
	j, err := s.start(shellArgs{Command: command.Text, Workdir: command.Dir, Background: true}, permit)
	if err != nil {
		return nil, fmt.Errorf("the command could not start: %w", err)
	}
	j.named.Store(true)
	guard, err := sandbox.StartOutside(sandbox.Command{Args: append(Script(watchdog), "watchdog", strconv.Itoa(j.ID())), Dir: "/", Env: s.ws.Environ, Input: true})
	if err != nil {
		j.stop("not started", 0)
		return nil, errors.Join(errors.New("the command could not start"), err)
	}
	service := &Service{s, j, make(chan struct{})}
	go func() {
		defer close(service.watched)
		<-j.Gone()
		guard.Stop(0)
		_, _ = guard.Input.Close(), guard.Output.Close() // nothing was written
	}()
	return service, nil
}

// Handle names the command to the model.
func (v *Service) Handle() string { return v.job.handle }

// ID is the id of the session that its processes are in.
func (v *Service) ID() int { return v.job.ID() }

// Ended reports whether all of its processes have, and with what code the command did.
func (v *Service) Ended() (code int, ended bool) {
	if !chans.Closed(v.job.Gone()) {
		return 0, false
	}
	<-v.job.ended
	return v.job.Wait(), true
}

// News returns the output that the model has not seen.
func (v *Service) News() string {
	text, _ := v.job.output.take()
	return text
}

// Stop ends all that the command started. Its output stays readable.
func (v *Service) Stop() {
	v.job.stop(killedByModel, killGrace)
	if chans.Closed(v.job.Gone()) {
		<-v.watched
	}
	v.shell.retire(v.job)
}
