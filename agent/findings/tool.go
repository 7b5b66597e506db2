package findings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"sven/agent/store"
	"sven/tools"
	"sven/tools/permission"
)

// Group names the group that holds report_finding.
const Group = "findings"

const (
	maxMessage = 4 << 10
	maxFix     = 64 << 10
	maxLines   = 500
	maxPerFile = 500
)

type report struct {
	Path     string `json:"path"`
	Line     int    `json:"line" doc:"The first line at fault, counted from 1"`
	EndLine  int    `json:"end_line,omitzero" doc:"The last, if there are several. Keep the range tight"`
	Severity string `json:"severity" enum:"error,warning,info,hint" doc:"error: wrong results, a crash, lost data or a security hole. warning: likely to go wrong. info: worth changing. hint: a matter of taste"`
	Message  string `json:"message" doc:"What goes wrong, and when, in one to three sentences of plain text"`
	Fix      string `json:"fix,omitzero" doc:"Code that replaces the whole of those lines, with their indentation. It is applied as it stands, so no prose, fence or diff. Leave it out unless it is the complete remedy"`
}

type reporter struct {
	ws           *tools.Workspace
	store        *store.Store
	conversation string
	// mu keeps parallel calls from adding the same finding twice.
	mu sync.Mutex
}

// Tools returns the group that holds report_finding.
func Tools(ws *tools.Workspace, db *store.Store, conversation string) tools.Group {
	r := &reporter{ws: ws, store: db, conversation: conversation}
	return tools.NewGroup(Group, "report_finding, to mark each problem that a review finds in the user's editor.", []tools.Tool{
		tools.New("report_finding",
			"Mark one problem in a file. It is shown on those lines in the user's editor until that code changes. The file itself is not changed.",
			r.prepare, tools.Additive, tools.Idempotent, tools.Local),
	})
}

func (r *reporter) prepare(_ context.Context, a report) (*tools.Action, error) {
	a.EndLine, a.Message = cmp.Or(a.EndLine, a.Line), strings.TrimSpace(a.Message)
	switch {
	case a.Line < 1 || a.EndLine < a.Line:
		return nil, errors.New("line counts from 1, and end_line may not be before it")
	case a.EndLine-a.Line >= maxLines:
		return nil, fmt.Errorf("a finding covers at most %d lines; name the few that are at fault", maxLines)
	case a.Message == "" || len(a.Message) > maxMessage:
		return nil, fmt.Errorf("message must say what is wrong, in at most %d bytes", maxMessage)
	case len(a.Fix) > maxFix:
		return nil, fmt.Errorf("fix is over %d KiB; leave it out, and describe the remedy in message", maxFix>>10)
	}
	path := r.ws.Abs(a.Path)
	view := tools.View{Title: fmt.Sprintf("Report %s at %s:%d", a.Severity, r.ws.Show(path), a.Line), Kind: tools.KindOther, Paths: []string{path}, Line: a.Line}
	return tools.Act(tools.Reads, view, func(ctx context.Context) (string, error) { return r.record(ctx, path, a) }), nil
}

func (r *reporter) record(ctx context.Context, path string, a report) (string, error) {
	name := r.ws.Show(path)
	text, err := Read(ctx, r.ws, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no file %s; report on a line that exists, such as one that relied on it", name)
	} else if err != nil {
		return "", err
	}
	lines := digestLines(text)
	if a.EndLine > len(lines) {
		return "", fmt.Errorf("%s has only %d lines; read it, and report again", name, len(lines))
	}
	if strings.Contains(r.ws.Secrets.Mask(a.Fix), permission.Placeholder) {
		return "", errors.New("a fix cannot hold a secret, or what stands for one; report again without it")
	}
	fresh := AsReported(store.Finding{
		Conversation: r.conversation, Path: permission.Resolve(path), Severity: a.Severity,
		Message: r.ws.Secrets.Mask(a.Message), Fix: a.Fix, Anchor: lines.anchor(a.Line-1, a.EndLine),
	})
	if err := r.add(fresh, text); errors.Is(err, errDismissed) {
		return "The user has dismissed this finding, so it is not shown again.", nil
	} else if err != nil {
		return "", err
	}
	// Models miscount lines, and the quote lets them notice. Masking comes before the cut, which could split a secret.
	first := slices.Collect(bytes.Lines(text))[a.Line-1]
	return fmt.Sprintf("Reported at %s:%d, which reads: %.120s", name, a.Line, r.ws.Secrets.Mask(string(bytes.TrimSpace(first)))), nil
}

var errDismissed = errors.New("dismissed")

// add stores a finding in place of those that it repeats. Another conversation's finding
// on the same line counts as one, since a second review words things differently.
func (r *reporter) add(fresh Placed, text []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	stored, err := r.store.Findings(fresh.Path)
	if err != nil {
		return err
	}
	placed := Place(stored, text)
	var outdated []int64
	for _, old := range placed {
		repeated := sameWords(old.Message, fresh.Message) && old.Line <= fresh.EndLine && fresh.Line <= old.EndLine
		switch {
		case repeated && old.Dismissed:
			return errDismissed
		case repeated, !old.Dismissed && old.Line == fresh.Line && old.Conversation != "" && old.Conversation != r.conversation:
			outdated = append(outdated, old.ID)
		}
	}
	if len(placed)-len(outdated) >= maxPerFile {
		return fmt.Errorf("the file has %d findings, which is the limit; sum up the rest in your reply", maxPerFile)
	}
	if len(stored) >= maxPerFile {
		outdated = append(outdated, outOfSight(stored, placed)...)
	}
	if err := r.store.AddFinding(fresh.Finding); err != nil {
		return err
	}
	return r.store.DeleteFindings(outdated)
}

// outOfSight returns the ids of the stored findings that were not placed.
func outOfSight(stored []store.Finding, placed []Placed) (ids []int64) {
	for _, finding := range stored {
		if !slices.ContainsFunc(placed, func(p Placed) bool { return p.ID == finding.ID }) {
			ids = append(ids, finding.ID)
		}
	}
	return ids
}
