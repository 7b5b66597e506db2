package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"sven/tools"
	"sven/tools/chans"
	"sven/tools/neat"
)

const (
	ctrlC, ctrlD = "\x03", "\x04"
	// maxTerminalLine is the most that every system's terminal takes without dropping the rest.
	maxTerminalLine = 1000
	writeWait       = 5 * time.Second
	// An answer to typed text counts as whole after a pause of answerPause, or after answerWait.
	answerPause, answerWait = 100 * time.Millisecond, time.Second
)

// prepareWrite makes typing an action that is judged like a command. The text
// to judge starts with what earlier writes left unfinished, so that a command
// cannot pass in pieces.
func (j *job) prepareWrite(data string) (*tools.Action, error) {
	if data == ctrlC || data == ctrlD {
		// Neither adds to the text, which was judged as far as it goes.
		title := fmt.Sprintf("Press Ctrl-%c in %s", '@'+data[0], j.label())
		run := j.reporting(func(ctx context.Context) error { return j.typeText(ctx, data) })
		return &tools.Action{Effect: tools.Converses, View: tools.View{Title: title, Kind: tools.KindOther}, Run: run}, nil
	}
	if data == "" {
		return nil, errors.New("write needs data")
	}
	data = neat.UnixLines(data)
	j.typing.Lock()
	earlier := j.unfinished
	j.typing.Unlock()
	text := earlier + data
	if err := j.checkTyped(text); err != nil {
		return nil, err
	}
	return &tools.Action{
		Effect:  tools.Executes,
		View:    tools.View{Title: fmt.Sprintf("Type into %s: %s", j.label(), strings.TrimSpace(text)), Kind: tools.KindExecute},
		Command: &tools.Command{Text: text, Dir: j.command.Dir, Unsandboxed: j.box == nil},
		Run: j.reporting(func(ctx context.Context) error {
			j.typing.Lock()
			changed := j.unfinished != earlier
			j.typing.Unlock()
			if changed {
				return errors.New("other text was typed in the meantime; send this again")
			}
			return j.typeText(ctx, data)
		}),
	}, nil
}

func (j *job) checkTyped(text string) error {
	if len(text) > maxCommand {
		return errors.New("the text is over 128 KiB; write it to a file for the program to read")
	}
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && (r != '\t' || j.command.Terminal) {
			return fmt.Errorf("the control character %q could edit the line unseen; send plain text, or Ctrl-C or Ctrl-D alone", r)
		}
	}
	for line := range strings.Lines(text) {
		if j.command.Terminal && len(strings.TrimSuffix(line, "\n")) > maxTerminalLine {
			return fmt.Errorf("a terminal may cut a line of over %d bytes; send shorter lines", maxTerminalLine)
		}
	}
	return nil
}

// typeText sends text to the command, and gives it a moment to answer.
func (j *job) typeText(ctx context.Context, text string) error {
	seen := j.output.progress()
	if err := j.send(text); err != nil {
		return err
	}
	answered := false
	for waited := answerPause; !j.await(ctx, answerPause) && waited < answerWait; waited += answerPause {
		now := j.output.progress()
		if answered && now == seen {
			break
		}
		answered, seen = now != seen, now
	}
	return nil
}

func (j *job) send(text string) error {
	j.typing.Lock()
	defer j.typing.Unlock()
	switch {
	case text == ctrlD && (!j.command.Terminal || chans.Closed(j.ended)):
		_ = j.Input.Close() // closed already is as good
		return nil
	case !j.background || chans.Closed(j.ended):
		return fmt.Errorf("%s takes no input: only a running background command does (%s)", j.handle, j.state())
	case text == ctrlC && !j.command.Terminal:
		return errors.New("only a command started with pty takes Ctrl-C; use kill")
	}
	_ = j.Input.SetWriteDeadline(time.Now().Add(writeWait)) // the write reports a closed file
	n, err := j.Input.WriteString(text)
	if err != nil {
		// Half a command must never be completed by later text.
		j.stop("killed, since it stopped taking input", 0)
		return fmt.Errorf("%s took only %d of %d bytes, and was ended: %w", j.handle, n, len(text), err)
	}
	switch text {
	case ctrlC:
		j.unfinished = ""
	case ctrlD:
	default:
		j.unfinished = unfinished(j.unfinished + text)
	}
	return nil
}

// unfinished returns the end of text that a shell would hold while it waits for more.
func unfinished(text string) string {
	end := strings.LastIndexByte(text, '\n') + 1
	_, err := syntax.NewParser().Parse(strings.NewReader(text[:end]), "")
	if syntax.IsIncomplete(err) || strings.HasSuffix(text[:end], "\\\n") {
		return text
	}
	return text[end:]
}
