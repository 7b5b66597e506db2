package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	wire "go.lsp.dev/protocol"

	"sven/agent/findings"
	"sven/index/charset"
	"sven/tools/neat"
)

// kindAsk is the kind of an action that mends no diagnostic. Editors keep such kinds out of their automatic fixes.
const kindAsk wire.CodeActionKind = "source.sven"

// span is some lines, counted from 1.
type span struct{ first, last int }

// spanOf leaves out a last line of which nothing is selected.
func spanOf(r wire.Range) span {
	if r.End.Character == 0 && r.End.Line > r.Start.Line {
		return span{int(r.Start.Line) + 1, int(r.End.Line)}
	}
	return span{int(min(r.Start.Line, r.End.Line)) + 1, int(max(r.Start.Line, r.End.Line)) + 1}
}

func (a span) meets(b span) bool { return a.first <= b.last && b.first <= a.last }

func command(title, name string, arguments ...any) wire.Command {
	c := wire.Command{Title: title, Command: name}
	for _, argument := range arguments {
		c.Arguments = append(c.Arguments, encode(argument))
	}
	return c
}

func (s *server) codeActions(_ context.Context, params *wire.CodeActionParams, release func()) (any, error) {
	d := s.opened(params.TextDocument.URI)
	release()
	offered := []any{}
	if d == nil {
		return offered, nil
	}
	for _, action := range s.actionsAt(d, params.Range) {
		wanted := func(kind wire.CodeActionKind) bool {
			return strings.HasPrefix(string(*action.Kind)+".", string(kind)+".")
		}
		switch only := params.Context.Only; {
		case len(only) > 0 && !slices.ContainsFunc(only, wanted):
		case *action.Kind == kindAsk && params.Context.TriggerKind == wire.CodeActionTriggerKindAutomatic && len(only) > 0:
			// An editor runs all that it gets for a save, and that must not call a model.
		case s.client.takesActions:
			offered = append(offered, &action)
		case action.Edit == nil:
			offered = append(offered, &action.Command)
		}
	}
	return offered, nil
}

func (s *server) actionsAt(d *document, selected wire.Range) (actions []wire.CodeAction) {
	offer := func(kind wire.CodeActionKind, about []wire.Diagnostic, c wire.Command) {
		actions = append(actions, wire.CodeAction{Title: c.Title, Kind: &kind, Diagnostics: about, Command: c})
	}
	here := spanOf(selected)
	all, _ := s.diagnose(d)
	marked := slices.DeleteFunc(all, func(mark wire.Diagnostic) bool { return !spanOf(mark.Range).meets(here) })
	placed := slices.DeleteFunc(s.findingsIn(d), func(f findings.Placed) bool { return !here.meets(span{f.Line, f.EndLine}) })
	for _, f := range placed {
		if f.Fix != "" {
			actions = append(actions, wire.CodeAction{
				Title: "sven: Apply the fix for " + quoted(f.Message), Kind: new(wire.CodeActionKindQuickFix), Diagnostics: []wire.Diagnostic{d.mark(f)},
				IsPreferred: new(true), Edit: s.workspaceEdit([]fileEdit{{document: d, edits: []wire.TextEdit{d.replacement(f)}}}),
			})
		}
	}
	if len(marked) > 0 {
		what := quoted(messageOf(marked[0]))
		if len(marked) > 1 {
			what = fmt.Sprintf("these %d problems", len(marked))
		}
		if s.client.appliesEdits {
			offer(wire.CodeActionKindQuickFix, marked, command("sven: Fix "+what, commandFix, d.uri, selected))
		}
		offer(wire.CodeActionKindQuickFix, marked, command("sven: Explain "+what, commandExplain, d.uri, selected))
	}
	for _, f := range placed {
		offer(wire.CodeActionKindQuickFix, []wire.Diagnostic{d.mark(f)}, command("sven: Dismiss "+quoted(f.Message), commandDismiss, d.uri, f.ID))
	}

	what, arguments := "this file", []any{d.uri}
	if selected.Start != selected.End {
		what, arguments = "the selection", append(arguments, selected)
	}
	offer(kindAsk, nil, command("sven: Review "+what, commandReview, arguments...))
	if s.client.appliesEdits {
		offer(kindAsk, nil, command("sven: Fix "+what, commandFix, arguments...))
	}
	offer(kindAsk, nil, command("sven: Explain "+what, commandExplain, arguments...))
	return actions
}

func messageOf(mark wire.Diagnostic) string { return string(mark.Message.(wire.String)) }

// quoted fits a message into a menu.
func quoted(message string) string {
	return "“" + neat.Excerpt(message, 50) + "”"
}

func (d *document) replacement(f findings.Placed) wire.TextEdit {
	start, _ := d.Line(f.Line - 1)
	_, end := d.Line(f.EndLine - 1)
	if strings.HasPrefix(string(d.text[start:end]), charset.UTF8BOM) {
		start += len(charset.UTF8BOM)
	}
	return wire.TextEdit{Range: d.Range(start, end), NewText: d.styled(f.Replacement())}
}

// around widens a cursor's line to the innermost function that holds it, or else to its neighbours.
func (d *document) around(at span) span {
	const neighbours = 20
	wide := span{max(1, at.first-neighbours), at.last + neighbours}
	for _, symbol := range d.symbols() {
		if (symbol.Kind == "function" || symbol.Kind == "method") && symbol.Line <= at.first && at.last <= symbol.EndLine {
			wide = span{symbol.Line, symbol.EndLine}
		}
	}
	return wide
}
