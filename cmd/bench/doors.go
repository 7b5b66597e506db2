package main

import (
	"regexp"
	"strings"
	"time"

	at "sven/agent/agenttest"
)

// inShell takes command lines.
func inShell(s *stock) door {
	return func(line string, _ *regexp.Regexp) (sample, string) {
		cmd := s.Command("sh", "-c", line)
		var output at.Output
		took := timed(func() { output = s.Start(cmd)() })
		if output.Code != 0 {
			s.b.Fatalf("exit code %d: %.1000s%.1000s", output.Code, output.Stderr, output.Stdout)
		}
		return sample{took, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, output.Stdout + output.Stderr
	}
}

// served times what a running process does for a client.
func served(pid int, ask func(row string, want *regexp.Regexp) (time.Duration, string)) door {
	return func(row string, want *regexp.Regexp) (sample, string) {
		before := processorTime(pid)
		took, result := ask(row, want)
		return sample{took, processorTime(pid) - before}, result
	}
}

var (
	methodRow    = regexp.MustCompile(`^[\w/]+ \{`)
	notification = regexp.MustCompile(`^notifications/|/did|^(session|window/workDoneProgress)/cancel$`)
	// answeredEarly has the methods whose effect may follow their answer.
	answeredEarly = regexp.MustCompile(`^(ping|session/prompt|.*/cancel)$`)
)

// overRPC takes a method with its parameters. It waits for the first message that is wanted, or else for the answer.
func overRPC(s *stock, e *at.Editor) door {
	return served(e.Process.Pid, func(row string, want *regexp.Regexp) (time.Duration, string) {
		method, params, _ := strings.Cut(row, " ")
		from, sent := len(e.Frames()), time.Now()
		if notification.MatchString(method) {
			e.Notify(method, "%s", params)
			method, params = "ping", "{}" // its answer, or its refusal, comes once the notification has been handled
		}
		pending := e.Start(method, "%s", params)
		frame := e.Await(from, func(frame at.Frame) bool {
			answers := frame.Method == "" && string(frame.ID) == pending.ID
			if answers && frame.Error != nil && method != "ping" {
				s.b.Fatalf("%s", frame.Error)
			}
			if want == nil || answers && !answeredEarly.MatchString(method) {
				return answers
			}
			return want.MatchString(frame.Line)
		})
		return frame.At.Sub(sent), frame.Line
	})
}

// inLongChat takes ACP's methods, and prompts for the long chat.
func inLongChat(s *stock, e *at.Editor) door {
	request := overRPC(s, e)
	prompt := served(e.Process.Pid, func(row string, _ *regexp.Regexp) (time.Duration, string) {
		sent := time.Now()
		turn := at.Session{Editor: e, ID: s.names["LONG"]}.Prompt(row)
		if turn.Stop() != "end_turn" {
			s.b.Fatalf("%s", turn.Line)
		}
		return turn.At.Sub(sent), turn.Wire()
	})
	return func(row string, want *regexp.Regexp) (sample, string) {
		if methodRow.MatchString(row) {
			return request(row, want)
		}
		return prompt(row, want)
	}
}

// inTelegram takes the owner's messages, each of which must say what answer it wants. The CPU time is the node's.
func inTelegram(s *stock) door {
	return served(s.serve().PID, func(row string, want *regexp.Regexp) (took time.Duration, answer string) {
		earlier := 0
		if bubbles := s.phone.Bubbles(owner); len(bubbles) > 0 {
			earlier = bubbles[len(bubbles)-1].ID
		}
		took = timed(func() {
			s.phone.Say(owner, row)
			answer = s.phone.AwaitThat(owner, want.String(), func(b at.Bubble) bool { return b.ID > earlier && want.MatchString(b.Text) }).Text
		})
		return took, answer
	})
}

// byToolCall, byHost and byModel take a tool with its arguments.
func byToolCall(s *stock) door {
	return func(row string, want *regexp.Regexp) (sample, string) {
		tool, args, _ := strings.Cut(row, " ")
		return inShell(s)("sven tool call "+tool+" --json '"+args+"'", want)
	}
}

func byHost(s *stock) door {
	h := s.Host(at.OldEra, "", "--tools", "all")
	return served(h.Process.Pid, func(row string, _ *regexp.Regexp) (time.Duration, string) {
		tool, args, _ := strings.Cut(row, " ")
		sent := time.Now()
		result := h.Result(h.Start("tools/call", `{"name":%q,"arguments":%s}`, tool, args))
		if result.IsError {
			s.b.Fatalf("%.1000s", result.Text())
		}
		return result.At.Sub(sent), result.Text()
	})
}

func byModel(s *stock) door { return roundsOf(s, s.Editor(`{"elicitation":{"form":{}}}`)) }

// roundsOf times from the model's call to sven's last request, which follows those of any subagent.
func roundsOf(s *stock, e *at.Editor) door {
	e.Handle("elicitation/create", func(at.Frame) string { return `{"action":"accept","content":{"q1":"a"}}` })
	chat := e.NewSession()
	return served(e.Process.Pid, func(row string, _ *regexp.Regexp) (time.Duration, string) {
		tool, args, _ := strings.Cut(row, " ")
		first := len(s.Model.Requests())
		turn := chat.Prompt("go on", at.Use(tool, args))
		var result string
		for _, update := range turn.Updates("tool_call", "tool_call_update") {
			if result = update.Line; update.Status == "failed" {
				s.b.Fatalf("%.1000s", result)
			}
		}
		at.Contains(s.b, turn.Stop(), "end_turn")
		return s.Last().Arrived.Sub(s.Model.Requests()[first].Answered), result
	})
}

// besideNode starts the stock's node and its peer first.
func besideNode(open func(*stock) door) func(*stock) door {
	return func(s *stock) door {
		s.serve()
		return open(s)
	}
}
