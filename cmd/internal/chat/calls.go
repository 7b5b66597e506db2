package chat

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"sven/agent"
	"sven/cmd/internal/console"
	"sven/tools"
	"sven/tools/neat"
)

// A running call shows the last rows that it printed.
const (
	tailRows  = 4
	tailBytes = 2048
)

// call is a tool call that is under way.
type call struct {
	id   string
	view tools.View
	tail string
}

func (c *call) print(text string) {
	c.tail += text
	c.tail = c.tail[max(0, len(c.tail)-tailBytes):]
}

func (c *call) rows(look console.Look) []string {
	rows := []string{look.Paint(console.Cyan, "• ") + title(c.view)}
	if tail := strings.TrimRight(ansi.Strip(strings.ToValidUTF8(c.tail, "")), "\r\n"); tail != "" {
		lines := strings.Split(tail, "\n")
		for _, line := range lines[max(0, len(lines)-tailRows):] {
			line = strings.TrimRight(line, "\r")
			line = line[strings.LastIndexByte(line, '\r')+1:] // as a progress bar means it
			rows = append(rows, "  "+look.Paint(console.Dim, console.Safe(line)))
		}
	}
	return rows
}

func title(view tools.View) string {
	if view.Kind == tools.KindExecute {
		return "$ " + console.Safe(neat.FirstLine(view.Title))
	}
	return console.Safe(neat.FirstLine(view.Title))
}

// outcomeRow is the one line that stays of a call.
func outcomeRow(look console.Look, event agent.Finished) string {
	mark, outcome := look.Paint(console.Red, "✗ "), ""
	switch result := event.Result; {
	case result.Cancelled:
		mark, outcome = look.Paint(console.Yellow, "■ "), "stopped"
	case result.Exit != nil && result.Exit.Code != 0:
		outcome = fmt.Sprint("exit ", result.Exit.Code)
	case result.Denied:
		outcome = "denied"
	case result.Failed:
		outcome = strings.TrimPrefix(neat.FirstLine(ansi.Strip(result.Text)), tools.Canonical(event.Call.Name)+" was not run: ")
	default:
		mark, outcome = look.Paint(console.Green, "✓ "), countChanges(event.View.Changes)
	}
	if outcome = console.Safe(outcome); outcome != "" {
		outcome = "  " + outcome
	}
	return look.Fit(mark+look.Fit(title(event.View), min(3+ansi.StringWidth(outcome), look.Width/2))+look.Paint(console.Dim, outcome), 1)
}

func countChanges(changes []tools.Change) string {
	added, removed := 0, 0
	for _, change := range changes {
		for _, line := range hunks(change) {
			if strings.HasPrefix(line, "+") {
				added++
			} else if strings.HasPrefix(line, "-") {
				removed++
			}
		}
	}
	if added+removed == 0 {
		return ""
	}
	return fmt.Sprintf("+%d -%d", added, removed)
}

func todoRows(look console.Look, todos []agent.Todo) (rows []string) {
	for _, todo := range todos {
		box, text := "[ ] ", console.Safe(todo.Content)
		switch todo.Status {
		case "in_progress":
			box, text = look.Paint(console.Cyan, "[>] "), look.Paint(console.Bold, text)
		case "completed":
			box, text = look.Paint(console.Green, "[x] "), look.Paint(console.Dim, text)
		case "cancelled":
			box, text = look.Paint(console.Dim, "[-] "), look.Paint(console.Dim, text)
		}
		rows = append(rows, look.Wrap(box, "    ", text)...)
	}
	return rows
}
