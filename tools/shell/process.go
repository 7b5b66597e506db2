package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sven/tools"
)

const (
	killedByModel = "killed as asked"
	killGrace     = 2 * time.Second
	defaultWait   = 30 * time.Second
)

// ProcessTools returns the tools of the group `processes`.
func (s *Shell) ProcessTools() []tools.Tool {
	return []tools.Tool{
		tools.New("process", "Look after commands that shell left running. poll returns new output at once; wait does so when the command ends or timeout passes; "+
			"write types data into a background command; close ends its input; kill ends it and all that it started.", s.prepareProcess),
		tools.New("buf_status", "Tell a command's state and the size of its kept output.", s.prepareStatus, tools.ReadOnly, tools.Local),
		tools.New("buf_read", "Read lines of a command's kept output, counted from 1, both ends included.", s.prepareRead, tools.ReadOnly, tools.Local),
		tools.New("buf_grep", "Search a command's kept output with a regular expression (RE2).", s.prepareGrep, tools.ReadOnly, tools.Local),
	}
}

type processArgs struct {
	Action    string  `json:"action" enum:"list,poll,wait,write,kill,close"`
	Handle    string  `json:"handle,omitzero" doc:"From shell; needed except for list"`
	Data      string  `json:"data,omitzero" doc:"For write. End a line with \\n. Ctrl-C (\\u0003) and Ctrl-D (\\u0004) go alone"`
	Timeout   float64 `json:"timeout,omitzero" doc:"Seconds to wait; default 30"`
	SessionID string  `json:"session_id,omitzero" doc:"-"`
}

func (s *Shell) prepareProcess(_ context.Context, args processArgs) (*tools.Action, error) {
	if args.Action == "list" {
		return tools.Act(tools.Converses, tools.View{Title: "List processes", Kind: tools.KindOther}, func(context.Context) (string, error) { return s.list(), nil }), nil
	}
	handle := cmp.Or(args.Handle, args.SessionID)
	if handle == "" {
		return nil, fmt.Errorf("%s needs handle; the action list shows the handles", args.Action)
	}
	j, err := s.find(handle)
	if err != nil {
		return nil, err
	}
	if args.Timeout < 0 || args.Timeout > maxTimeout.Seconds() {
		return nil, errors.New("timeout must be from 0 to 3600 seconds")
	}
	var verb string
	act := func(context.Context) error { return nil }
	switch args.Action {
	case "write":
		return j.prepareWrite(args.Data)
	case "poll":
		verb = "Check on"
	case "wait":
		verb, act = "Wait for", func(ctx context.Context) error {
			j.await(ctx, cmp.Or(time.Duration(args.Timeout*float64(time.Second)), defaultWait))
			return nil
		}
	case "kill":
		verb, act = "End", func(context.Context) error {
			j.stop(killedByModel, killGrace)
			return nil
		}
	case "close":
		verb, act = "End the input of", func(ctx context.Context) error { return j.typeText(ctx, ctrlD) }
	}
	return &tools.Action{Effect: tools.Converses, View: tools.View{Title: verb + " " + j.label(), Kind: tools.KindOther}, Run: j.reporting(act)}, nil
}

// reporting makes an Action's Run that shows the job's output during act, and then reports on it.
func (j *job) reporting(act func(context.Context) error) func(context.Context, tools.Permit) (tools.Result, error) {
	return func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		j.output.show(permit.Output)
		defer j.output.show(nil)
		if err := act(ctx); err != nil {
			return tools.Result{}, err
		}
		return j.report(), nil
	}
}

func (j *job) label() string {
	line, _, _ := strings.Cut(j.output.mask(strings.TrimSpace(j.text())), "\n")
	return fmt.Sprintf("%s (%.80s)", j.handle, line)
}

func (s *Shell) find(handle string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.jobs, func(j *job) bool { return j.handle == handle })
	if at < 0 {
		return nil, fmt.Errorf("no command has the handle %q; process with action list shows those that are kept", handle)
	}
	return s.jobs[at], nil
}

func (s *Shell) list() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, j := range s.jobs {
		if j.named.Load() || j.lingers() {
			lines = append(lines, j.label()+": "+j.state())
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No command is running, and no output is kept.")
}
