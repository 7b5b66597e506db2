package nvim

import (
	"bytes"
	"fmt"
	"strings"

	"sven/agent"
	"sven/tools"
	"sven/tools/neat"
)

const (
	// A fold holds at most maxFolded lines, and what is under way shows its last liveLines.
	maxFolded = 200
	liveLines = 4
)

func (b *block) render(dir string) []piece {
	key := b.key()
	switch b.kind {
	case prompt:
		return promptPieces(key, b.prompt.Blocks, "SvenUser")
	case answer:
		if len(bytes.TrimSpace(b.text)) == 0 {
			return []piece{}
		}
		return markdown(key, string(b.text))
	case thought:
		if b.live {
			return []piece{underWay(key, "Thinking", b.text)}
		}
		return []piece{folded(plain(key, "◇", "SvenMuted", "Thought"), string(b.text))}
	case call:
		return []piece{b.renderCall(key, dir)}
	case plan:
		return planPieces(key, b.todos)
	case summary:
		title, rest, _ := strings.Cut(string(b.text), "\n")
		return []piece{folded(plain(key, "≡", "SvenMuted", title), rest)}
	case failure:
		return []piece{plain(key, "✗", "SvenError", readable(string(b.text)))}
	default:
		return []piece{plain(key, "·", "SvenNotice", readable(string(b.text)))}
	}
}

func promptPieces(key string, blocks []agent.Block, style string) (pieces []piece) {
	if text := typedText(blocks); text != "" {
		p := plain(key, "▌", style, readable(text))
		p.Bar = p.Sign
		pieces = append(pieces, p)
	}
	for _, block := range blocks {
		head := piece{Key: key, Sign: "▌", Style: style, Head: "SvenMuted", Text: "(an image)"}
		if block.Image != nil {
			pieces = append(pieces, head)
		} else if block.URI != "" && block.Text != "" {
			head.Text = neat.FirstLine(block.Name)
			pieces = append(pieces, folded(head, block.Text))
		}
	}
	return pieces
}

func (b *block) renderCall(key, dir string) piece {
	title, body := neat.FirstLine(b.view.Title), string(b.text)
	if b.live {
		return underWay(key, title, b.text)
	}
	if title != strings.TrimSpace(b.view.Title) {
		body = b.view.Title + "\n\n" + body
	}
	head := piece{Key: key, Sign: "✓", Style: "SvenDone", Head: "SvenCall", Text: title}
	switch {
	case b.result.Cancelled:
		head.Sign, head.Style, head.Text = "✗", "SvenMuted", title+"  (stopped)"
	case b.result.Exit != nil && b.result.Exit.Code != 0:
		head.Sign, head.Style, head.Text = "✗", "SvenError", fmt.Sprintf("%s  (exit %d)", title, b.result.Exit.Code)
	case b.result.Denied:
		head.Sign, head.Style, head.Text = "✗", "SvenMuted", title+"  (denied)"
	case b.result.Failed:
		head.Sign, head.Style, head.Text = "✗", "SvenError", title+"  (failed)"
	case len(b.view.Changes) > 0:
		diff, added, removed := diffOf(b.view.Changes, dir)
		head.Text, head.Language = fmt.Sprintf("%s  +%d -%d", title, added, removed), "diff"
		if _, notes, found := strings.Cut(body, "\n\n"); found { // such as a syntax error that the edit made
			diff += "\n " + strings.ReplaceAll(notes, "\n", "\n ")
		}
		body = diff
	}
	return folded(head, body)
}

// folded puts a body under a piece of one line.
func folded(head piece, body string) piece {
	if body = readable(body); body == "" {
		return head
	}
	if lines := strings.Split(body, "\n"); len(lines) > maxFolded {
		const half = maxFolded / 2
		body = fmt.Sprintf("%s\n… %d more lines …\n%s", strings.Join(lines[:half], "\n"), len(lines)-maxFolded, strings.Join(lines[len(lines)-half:], "\n"))
	}
	head.Text, head.Bar, head.Body, head.Fold = head.Text+"\n"+body, "│", "SvenMuted", true
	return head
}

func underWay(key, title string, text []byte) piece {
	const width = 160
	p := piece{Key: key, Sign: "●", Bar: "│", Style: "SvenBusy", Head: "SvenCall", Body: "SvenMuted", Text: title}
	if tail := readable(strings.ToValidUTF8(string(text[max(0, len(text)-liveLines*width):]), "")); tail != "" {
		lines := strings.Split(tail, "\n")
		p.Text += "\n" + strings.Join(lines[max(0, len(lines)-liveLines):], "\n")
	}
	return p
}

func planPieces(key string, todos []agent.Todo) (pieces []piece) {
	for _, todo := range todos {
		box, style := "[ ]", "SvenCall"
		switch todo.Status {
		case "in_progress":
			box, style = "[>]", "SvenBusy"
		case "completed":
			box, style = "[x]", "SvenMuted"
		case "cancelled":
			box, style = "[-]", "SvenMuted"
		}
		pieces = append(pieces, plain(key, "│", style, box+" "+neat.FirstLine(todo.Content)))
	}
	return pieces
}

// export is the conversation as Markdown.
func (t *transcript) export() string {
	var parts []string
	for _, b := range t.blocks {
		switch b.kind {
		case prompt:
			parts = append(parts, "## User\n"+string(b.text))
		case answer:
			parts = append(parts, "## Sven\n"+strings.TrimSpace(string(b.text)))
		case call:
			parts = append(parts, "## Tool\n"+tools.Fence("", b.view.Title+"\n\n"+string(b.text)))
		}
	}
	return strings.Join(parts, "\n\n")
}
