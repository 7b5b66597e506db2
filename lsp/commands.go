package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	wire "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"sven/agent"
	"sven/agent/model"
	"sven/agent/review"
	"sven/index/pathname"
	"sven/lsp/position"
	"sven/protocol"
	"sven/tools"
)

const (
	commandReview  = "sven.review"
	commandFix     = "sven.fix"
	commandExplain = "sven.explain"
	commandDismiss = "sven.dismiss"
)

// task is a command that asks the model.
type task struct {
	*job
	reviewer review.Reviewer
	// name is such as "lines 3-9 of main.go".
	name string
	code review.Excerpt
	// problems are the diagnostics in the range.
	problems []string
}

func (s *server) execute(ctx context.Context, params *wire.ExecuteCommandParams, release func()) (any, error) {
	var verb string
	var work func(*task, context.Context) (string, error)
	switch params.Command {
	case commandReview:
		verb, work = "Reviewing", (*task).review
	case commandFix:
		verb, work = "Fixing", (*task).fix
	case commandExplain:
		verb, work = "Explaining", (*task).explain
	case commandDismiss:
		return nil, s.dismiss(params.Arguments)
	default:
		return nil, protocol.Invalidf("there is no command %q; use sven.review, sven.fix or sven.explain", params.Command)
	}
	var file uri.URI
	var selected *wire.Range
	arguments := params.Arguments
	if len(arguments) == 0 || wire.Unmarshal(arguments[0], &file) != nil || len(arguments) > 1 && wire.Unmarshal(arguments[1], &selected) != nil {
		return nil, protocol.Invalidf("%s takes a document's URI, and optionally a range", params.Command)
	}
	d, err := s.document(file)
	if err != nil {
		return nil, err
	}
	release()

	key := [2]string{params.Command, d.resolved}
	if _, running := s.busy.LoadOrStore(key, true); running {
		return nil, s.failed(fmt.Errorf("%s is already running on %s; wait for it, or cancel it", params.Command, filepath.Base(d.path)))
	}
	defer s.busy.Delete(key)
	ctx, j := s.begin(ctx, params.WorkDoneToken, verb+" "+filepath.Base(d.path))
	defer j.end()
	t := &task{job: j}
	closeWorkspace, err := t.prepare(d, selected)
	if err != nil {
		return nil, s.failed(err)
	}
	defer closeWorkspace()
	answer, err := work(t, ctx)
	s.publisher.sweep()
	if _, isSetup := errors.AsType[*agent.SetupError](err); isSetup && errors.Is(err, model.ErrCredentials) {
		err = fmt.Errorf("%w\n\n%s", err, s.KeyAdvice(ctx))
	}
	if err != nil {
		return nil, s.failed(err)
	}
	return answer, nil
}

func (s *server) dismiss(arguments []wire.LSPAny) error {
	var id int64
	if len(arguments) != 2 || wire.Unmarshal(arguments[1], &id) != nil {
		return protocol.Invalidf("%s takes a document's URI and a finding's number, as its code action gives them", commandDismiss)
	}
	defer s.publisher.sweep()
	return s.engine.Store.DismissFinding(id)
}

func (t *task) prepare(d *document, selected *wire.Range) (release func(), err error) {
	s := t.server
	options := agent.Options{Dir: filepath.Dir(d.resolved), Editor: tools.Editor{Read: s.read, Modified: s.modified}}
	if home := s.folderOf(d.resolved); home != nil {
		options.Dir = home.path
		for _, f := range s.folderList() {
			if f != home && pathname.IsDir(f.path) {
				options.ExtraDirs = append(options.ExtraDirs, f.path)
			}
		}
	}
	ws, release, err := s.Open(options.Dir)
	if err != nil {
		return nil, err
	}
	if err := ws.Places.CheckRead(d.path); err != nil {
		release()
		return nil, fmt.Errorf("%s may hold credentials, so it is not sent to a model", ws.Show(d.path))
	}
	t.reviewer = review.Reviewer{Engine: s.engine, Options: options, Client: t.job, Workspace: ws}

	asked := span{1, math.MaxInt}
	if selected != nil {
		asked = spanOf(*selected)
	}
	shown := asked
	if selected != nil && selected.Start == selected.End {
		shown = d.around(asked)
	}
	t.code = review.Lines(d.resolved, d.text, shown.first, shown.last)
	if t.name = ws.Show(d.resolved); selected != nil {
		t.name = t.code.Span() + " of " + t.name
	}
	all, _ := s.diagnose(d)
	for _, mark := range all {
		if at := spanOf(mark.Range); at.meets(asked) {
			t.problems = append(t.problems, fmt.Sprintf("L%d: %s", at.first, messageOf(mark)))
		}
	}
	if t.code.Span() == "" {
		release()
		return nil, fmt.Errorf("there is no code there in %s", ws.Show(d.resolved))
	}
	return release, nil
}

func (s *server) read(_ context.Context, path string) (string, error) {
	d, err := s.file(path)
	if err != nil {
		return "", err
	}
	return string(d.text), nil
}

func (t *task) review(ctx context.Context) (string, error) {
	subject := review.Subject{Name: t.name, Guide: "The code follows, as it is in the user's editor.", Excerpts: []review.Excerpt{t.code}}
	report, err := t.reviewer.Review(ctx, subject, func(part, parts int) {
		if parts > 1 {
			t.report(fmt.Sprintf("Part %d of %d", part, parts))
		}
	})
	if err != nil {
		return "", err
	}
	answer := strings.TrimSpace(fmt.Sprintf("%s in %s. %s", report.Tally(), t.name, report.Summary))
	t.server.show(wire.MessageTypeInfo, answer)
	return answer, nil
}

func (t *task) fix(ctx context.Context) (string, error) {
	if !t.server.client.appliesEdits {
		return "", errors.New("this editor does not take edits from a language server; use sven.explain, or ask sven in a chat")
	}
	draft := &draft{server: t.server, files: map[string]*drafted{}}
	t.reviewer.Options.Editor.Read, t.reviewer.Options.Editor.Write = draft.read, draft.write
	answer, err := t.reviewer.Fix(ctx, t.name, t.code, t.problems)
	if err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	changed, err := draft.apply(ctx, "sven: Fix "+t.name)
	if err != nil {
		return "", err
	}
	if changed {
		answer = cmp.Or(answer, "Done.")
	} else {
		answer = strings.TrimSpace("Nothing was changed. " + answer)
	}
	t.server.show(wire.MessageTypeInfo, answer)
	return answer, nil
}

func (t *task) explain(ctx context.Context) (string, error) {
	const fitsNotice = 200
	answer, err := t.reviewer.Explain(ctx, t.name, t.code, t.problems)
	if err != nil || answer == "" { // of which a notice has told
		return "", err
	}
	if len(answer) <= fitsNotice || !t.server.showNote(ctx, filepath.Base(t.code.Path), answer) {
		t.server.show(wire.MessageTypeInfo, answer)
	}
	return answer, nil
}

// showNote has the editor open Markdown about a file, and reports whether it did.
func (s *server) showNote(ctx context.Context, about, markdown string) bool {
	if !s.client.showsDocuments {
		return false
	}
	dir, err := s.notes()
	path := filepath.Join(dir, fmt.Sprintf("%s-explained-%d.md", about, s.lastToken.Add(1)))
	if err != nil || os.WriteFile(path, []byte(markdown+"\n"), 0o600) != nil {
		return false
	}
	var result struct {
		Success bool `json:"success"`
	}
	err = s.conn.Call(ctx, wire.MethodWindowShowDocument, encode(&wire.ShowDocumentParams{URI: position.URI(path), TakeFocus: new(true)}), &result)
	return err == nil && result.Success
}
