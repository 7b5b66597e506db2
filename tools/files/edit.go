package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"sven/tools"
	"sven/tools/files/edit"
	"sven/tools/permission"
)

type editArgs struct {
	Path       string  `json:"path"`
	OldText    *string `json:"old_text,omitzero" doc:"Exact text without L<number>: prefixes, just enough to be unique"`
	NewText    *string `json:"new_text,omitzero" doc:"What replaces it; empty to delete it"`
	ReplaceAll bool    `json:"replace_all,omitzero"`
	Symbol     string  `json:"symbol,omitzero" doc:"A definition to replace whole, decorators too. Its doc comment stays unless new_text has one"`
	Diff       string  `json:"diff,omitzero" doc:"Unified diff hunks, each with a line of @@ (numbers optional) and a few context lines"`
}

func (d *desk) edit(ctx context.Context, args editArgs) (*tools.Action, error) {
	// Some models fill in every argument, with empty strings for those that they do not mean.
	filled := func(text *string) bool { return text != nil && *text != "" }
	switch {
	case args.Symbol != "" && (args.Diff != "" || filled(args.OldText)):
		return nil, errors.New("symbol replaces a whole definition with new_text; to use old_text or diff, leave it out")
	case args.Diff != "" && (filled(args.OldText) || filled(args.NewText)):
		return nil, errors.New("give either old_text and new_text, or diff, not both")
	case args.Diff == "" && args.Symbol == "" && args.OldText == nil:
		return nil, errors.New("give old_text and new_text, symbol and new_text, or diff")
	case args.Diff == "" && args.NewText == nil:
		return nil, errors.New(`new_text is missing; to delete, set new_text to ""`)
	}
	s, err := d.loadExisting(ctx, d.Abs(args.Path), maxEditable)
	if err == nil {
		err = s.checkEditable()
	}
	if err != nil {
		return nil, err
	}
	var edited edit.Result
	old, remark := args.Diff, ""
	switch {
	case args.Diff != "":
		edited, err = edit.Patch(s.text, args.Diff)
	case args.Symbol != "":
		edited, remark, err = s.replaceSymbol(args.Symbol, *args.NewText)
	default:
		old = *args.OldText
		edited, err = edit.Replace(s.text, old, *args.NewText, args.ReplaceAll)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is unchanged: %w%s", s.name, err, d.advise(err, old))
	}
	if edited.Text == s.text {
		return nil, fmt.Errorf("%s is unchanged: the new text is the same as the old", s.name)
	}
	change := revision{from: s, text: edited.Text, inPart: true, title: "Edit", report: "Edited " + s.name + "."}
	if len(edited.Changed) > 0 {
		change.line = edited.Changed[0].First
		change.report = fmt.Sprintf("Edited %s at %s.", s.name, edit.Name(edited.Changed))
	}
	if edited.Forgiven {
		change.report += " The old text differed in white space; the file's own indentation was used."
	}
	change.report += remark
	return d.plan(change)
}

func (s *snapshot) checkEditable() error {
	switch {
	case s.binary:
		return fmt.Errorf("%s is a binary file, and only text can be edited", s.name)
	case s.partial:
		return fmt.Errorf("%s is over %d MiB, too large to edit; use a command such as sed", s.name, maxEditable>>20)
	case !s.encoding.Plain():
		stored := s.data[len(s.encoding.BOM):]
		if again, err := s.encoding.Encode(s.encoding.Decode(stored)); err != nil || !bytes.Equal(again, stored) {
			return fmt.Errorf("%s has bytes that are invalid in its encoding, which an edit would change; convert it to UTF-8 first", s.name)
		}
	}
	return nil
}

// advise says what to do about old text that was not found.
func (d *desk) advise(err error, old string) string {
	miss, ok := errors.AsType[*edit.Miss](err)
	if !ok {
		return ""
	}
	var advice []byte
	if _, err := fmt.Sscanf(old, "L%d:", new(int)); err == nil {
		advice = append(advice, ". Leave out the L<number>: prefixes"...)
	}
	if strings.Contains(old, permission.Placeholder) {
		advice = append(advice, ". The file has a secret where you see the placeholder, so edit only around it"...)
	}
	if miss.Nearest == nil {
		return cmp.Or(string(advice), ". Nothing there is like it; read the file again") + "."
	}
	advice = append(advice, ". The nearest lines are:"...)
	for i, text := range miss.Nearest {
		advice = fmt.Appendf(advice, "\nL%d:%s", miss.First+i, showLine(d.scrub(text), 0, maxLine/4))
	}
	return string(advice)
}
