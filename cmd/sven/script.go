package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"sven/agent/headless"
	"sven/agent/history"
	"sven/agent/workflow"
	"sven/tools/spelling"
)

// script is a headless run while its inputs are gathered.
type script struct {
	invocation
	headless.Settings
	// source says where the History is from, and format is empty if there is none.
	source string
	format history.Format
	// skipsStdin is true if --file is a whole conversation, or only to be listed.
	skipsStdin bool
}

// readFiles takes in all that the flags name. Of several histories, the first one read holds.
func (in invocation) readFiles(prompt string) (s *script, err error) {
	s = &script{invocation: in}
	if err := in.checkScriptFlags(); err != nil {
		return nil, err
	}
	if s.Settings, err = in.runSettings(); err != nil {
		return nil, err
	}
	s.Prompt, s.Rerun = prompt, in.Bool("rerun-toolcalls")
	s.Files = headless.Files{
		LastMessage: in.String("output-last-message"), Artifacts: in.String("artifacts-dir"),
		JSONL: cmp.Or(in.String("jsonl"), in.String("output-jsonl")), YAML: cmp.Or(in.String("chat"), in.String("output-chat")),
		Trace: in.String("jsonl-output"), TraceFormat: history.Format(strings.ToLower(in.String("jsonl-format"))),
	}
	if !slices.Contains([]history.Format{history.OpenAI, history.Anthropic, history.Raw}, s.Files.TraceFormat) {
		return nil, usageError("--jsonl-format: there is no format %q; choose openai, anthropic or raw", in.String("jsonl-format"))
	}
	for _, read := range []func() error{s.readSavedHistory, s.readFile, s.checkOverwrites} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	if s.Workflow == nil && in.IsSet("var") {
		warnf("--var fills only the variables of a workflow file.")
	}
	return s, nil
}

// takeHistory reports whether the chat is the one to go on from.
func (s *script) takeHistory(chat history.Chat, source string, format history.Format) bool {
	if s.format != history.Plain {
		warnf("The history in %s is left out, since that in %s ranks higher.", source, s.source)
		return false
	}
	if s.Bool("regen-system-prompt") {
		chat.Records = history.WithoutSystem(chat.Records)
	}
	s.History, s.source, s.format = chat, source, format
	return true
}

func (s *script) readSavedHistory() error {
	for _, flag := range []string{"load-jsonl", "jsonl", "load-chat", "chat"} {
		path, format, tag := s.String(flag), history.YAML, "chat"
		if path == "" {
			continue
		}
		if strings.HasSuffix(flag, "jsonl") {
			format, tag = history.JSONL, "jsonl"
		}
		switch chat, err := history.ReadFile(path, format); {
		case errors.Is(err, fs.ErrNotExist) && flag == tag: // this run will make it
		case err != nil:
			return usageError("--%s: %w", flag, err)
		case s.takeHistory(chat, path, format):
			headless.Tag(os.Stderr, tag, "Loaded %d record(s) from %s", len(chat.Records), path)
			if format == history.YAML {
				s.Files.YAML = cmp.Or(s.Files.YAML, path)
			}
		case flag == "chat" && !continues(s.History, chat):
			return usageError("--chat would replace %s with another conversation, the one in %s; leave one of them out", path, s.source)
		}
	}
	return nil
}

// continues reports whether a chat starts with all that the user said in another.
func continues(chat, start history.Chat) bool {
	said := func(chat history.Chat) string {
		var text strings.Builder
		for _, record := range chat.Records {
			if record.Kind == history.User {
				text.WriteString(strings.TrimSpace(record.Text) + "\x00")
			}
		}
		return text.String()
	}
	return strings.HasPrefix(said(chat), said(start))
}

func (s *script) readFile() error {
	path := s.String("file")
	if path == "" {
		return nil
	}
	text, err := readText(path, history.MaxFile)
	if err != nil {
		return usageError("--file: %w", err)
	}
	format := history.Detect(text)
	if history.FormatOf(path) == history.JSONL {
		format = history.JSONL
	}
	if s.Bool("conversation") && format != history.Markdown {
		return usageError("--conversation: %s is no conversation; end it with a line `## User` and your message", path)
	}
	if format == history.Plain {
		return s.readWorkflow(path, text)
	}
	chat, err := history.Read(text, format)
	if err != nil {
		return usageError("--file: %s: %w", path, err)
	}
	if s.skipsStdin = format == history.Markdown; !s.takeHistory(chat, path, format) && s.Bool("conversation") {
		return usageError("--conversation goes on from %s, so it cannot go with the history in %s", path, s.source)
	}
	if s.Bool("conversation") {
		s.Files.Conversation = path
	}
	return nil
}

func (s *script) readWorkflow(path, text string) error {
	parsed, err := workflow.Parse(path, []byte(text))
	if err != nil {
		return usageError("%w", err)
	}
	given := s.givenVariables()
	if s.Workflow, err = s.app.ReadyWorkflow(s.dir, parsed, given); err != nil {
		return usageError("%w", err)
	}
	for _, problem := range parsed.Lint(s.Workflow.Variables, nil) {
		warnf("%s:%d: %s", path, problem.Line, problem.Message)
	}
	used := parsed.Names()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(used, name) {
			warnf("--var %s fills nothing, since %s has no {{%[1]s}}; %[3]s", name, path, spelling.Remedy(name, used, "leave it out."))
		}
	}
	s.StepTimeout = s.timeout("step-timeout", *cmp.Or(parsed.StepTimeout, &s.StepTimeout))
	s.RunTimeout = s.timeout("run-timeout", *cmp.Or(parsed.RunTimeout, &s.RunTimeout))
	s.skipsStdin = s.Bool("dry-run")
	return nil
}

// checkOverwrites lets an output replace only a file that was read as history in the same format.
func (s *script) checkOverwrites() error {
	outputs := map[history.Format]string{history.Plain: s.Files.LastMessage, history.JSONL: s.Files.JSONL, history.YAML: s.Files.YAML, history.Raw: s.Files.Trace}
	for flag := range strings.FieldsSeq("file load-jsonl load-chat resume system-prompt-file output-schema config") {
		input, err := os.Stat(s.String(flag))
		if err != nil || !input.Mode().IsRegular() {
			continue
		}
		for format, path := range outputs {
			if output, err := os.Stat(path); err == nil && os.SameFile(input, output) && (format != s.format || s.source != s.String(flag)) {
				return usageError("%s is read as --%s, and an output would overwrite it; write to another file", path, flag)
			}
		}
	}
	return nil
}

// readStdin takes standard input for history if it reads as such, and otherwise for text.
func (s *script) readStdin(ctx context.Context) (err error) {
	if s.skipsStdin {
		return nil
	}
	if s.Piped, err = readPiped(ctx); err != nil {
		return err
	}
	if format := history.Detect(s.Piped); format != history.Plain {
		chat, err := history.Read(s.Piped, format)
		if err != nil {
			warnf("Standard input is taken as plain text, since it does not read as a %s: %v", nameOf(format), err)
			return nil
		}
		chat.Records, s.Piped = history.WithoutSystem(chat.Records), "" // a pipe may carry a stranger's text
		s.takeHistory(chat, stdinSource, format)
	}
	return nil
}

const stdinSource = "standard input"

func nameOf(format history.Format) string {
	switch format {
	case history.JSONL:
		return "JSONL"
	case history.Summary:
		return "JSON summary"
	default:
		return "conversation"
	}
}

func (s *script) hasTask() bool {
	_, _, pending := s.History.Pending()
	return pending || s.Prompt != "" || s.Piped != "" || s.Workflow != nil
}

// noTask says why there is nothing to do. Scripts match the words for piped history.
func (s *script) noTask() error {
	const remedy = "Give one as an argument, or end the history with a message of yours."
	switch s.source {
	case "":
		return usageError("there is no task: give one as an argument, on standard input, or in a workflow with --file")
	case stdinSource:
		return usageError("Piped %s has no pending task.\n%s", nameOf(s.format), remedy)
	default:
		return usageError("The %s in %s has no pending task.\n%s", nameOf(s.format), s.source, remedy)
	}
}

func (s *script) run(ctx context.Context) error {
	if s.Rerun && s.format == history.Plain && !s.IsSet("jsonl") && !s.IsSet("chat") {
		return usageError("--rerun-toolcalls needs a history, such as --load-jsonl FILE")
	}
	if s.Bool("dry-run") {
		headless.DryRun(s.Settings)
		return nil
	}
	conversation, err := s.resumed()
	if err != nil {
		return err
	}
	if conversation != nil {
		s.Resume = conversation.ID
		if file, done := s.app.Saved().Extend(*conversation, s.String("resume")); file != "" {
			s.Files.Conversation = file
			defer func() {
				if err := done(); err != nil {
					warnf("%s will be resumed as a new chat: %v", file, err)
				}
			}()
		}
	}
	s.Typed = s.Prompt != "" && s.Piped == "" && s.Schema == nil
	s.Watcher = s.watcher()
	result := headless.Run(ctx, s.app.Engine, s.Settings)
	if failed, ok := errors.AsType[headless.TurnError](result.Err); ok && s.Watcher == nil {
		cause, _, _ := strings.Cut(failed.Error(), "\n")
		headless.Tag(os.Stderr, "agent:error", "%s", cause)
	}
	tally := s.Options.Tally
	if spent := tally.Spent(); (result.Code == 0 || result.Code == headless.ExitToolFailed) && tally.MaxTokens > 0 && spent.Input+spent.Output >= tally.MaxTokens {
		warnf("The last reply reached the budget: %d tokens are used, and --max-tokens is %d.", spent.Input+spent.Output, tally.MaxTokens)
		result.Code = headless.ExitOverBudget
	}
	return s.exitFor(ctx, result)
}
