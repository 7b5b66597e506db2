package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	at "sven/agent/agenttest"
)

// TestHeadlessScripts runs testdata/script, where these commands join testscript's own:
//
//	exits CODE ARG...      runs sven, and checks its exit code
//	model REPLY...         scripts the model; see scriptedReply
//	sent [N]               prints the last request, or the Nth, and how many there were
//	capture NAME PATTERN   sets a variable to the pattern's group in the last standard error
func TestHeadlessScripts(t *testing.T) {
	t.Parallel()
	type worldKey struct{}
	world := func(ts *testscript.TestScript) *at.World { return ts.Value(worldKey{}).(*at.World) }
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			w := at.NewWorld(env.T().(testing.TB), at.Setup{})
			env.Values[worldKey{}] = w
			env.Vars = append(env.Vars, w.Env...)
			env.Setenv("PATH", filepath.Dir(at.Binary)+":"+os.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				cmd := world(ts).Command(at.Binary, args[1:]...)
				err, code := ts.Exec(cmd.Path, cmd.Args[1:]...), 0
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d", code)
				}
			},
			"model": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, arg := range args {
					world(ts).Model.Play(scriptedReply(arg))
				}
			},
			"sent": func(ts *testscript.TestScript, _ bool, args []string) {
				requests := world(ts).Model.Requests()
				fmt.Fprintf(ts.Stdout(), "requests: %d\n", len(requests))
				if number, _ := strconv.Atoi(strings.Join(args, "")); len(requests) > 0 {
					fmt.Fprint(ts.Stdout(), showRequest(requests[cmp.Or(number, len(requests))-1]))
				}
			},
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stderr"))
				if match == nil {
					ts.Fatalf("standard error has no %s", args[1])
				}
				ts.Setenv(args[0], match[1])
			},
		},
	})
}

// scriptedReply reads parts that " + " joins: text, "think TEXT", "call TOOL ARGS", "status CODE", "stop REASON", "stall" and "cut".
func scriptedReply(script string) (reply at.Reply) {
	for part := range strings.SplitSeq(script, " + ") {
		switch word, rest, _ := strings.Cut(part, " "); word {
		case "think":
			reply.Thought = rest
		case "call":
			name, args, _ := strings.Cut(rest, " ")
			reply.Calls = append(reply.Calls, at.Call{Name: name, Args: args})
		case "status":
			reply.Status, _ = strconv.Atoi(rest)
		case "stop":
			reply.Stop = rest
		case "stall":
			reply.Stall = true
		case "cut":
			reply.Cut = true
		default:
			reply.Text = append(reply.Text, strings.ReplaceAll(part, `\n`, "\n"))
		}
	}
	return reply
}

func showRequest(request at.Request) string {
	lines := list{"model: " + request.Model, "system: " + request.System}
	for _, message := range request.Messages {
		for _, result := range message.Results {
			lines = append(lines, "result: "+result.Text)
		}
		if message.Text != "" {
			lines = append(lines, message.Role+": "+message.Text)
		}
		for _, call := range message.Calls {
			lines = append(lines, "call: "+call.Name)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
