package whatsapp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"sven/agent/node/channels"
	"sven/agent/node/channels/rest"
)

const (
	product = "whatsapp"

	longestText, longestQuestion = 4096, 1024
	mostReplyButtons, mostRows   = 3, 10

	// window is how long after a user's message the number may write to them, less a margin for clocks.
	window = 24*time.Hour - 5*time.Minute
	// verdictWait is for the first status of a message, which comes within seconds.
	verdictWait = 15 * time.Second
)

type outgoing struct {
	Product string `json:"messaging_product"`
	To      string `json:"to"`
	Type    string `json:"type"`
	// Key comes back in each status.
	Key string `json:"biz_opaque_callback_data"`
	// Text has no preview_url, so no link is previewed.
	Text        text        `json:"text,omitzero"`
	Interactive interactive `json:"interactive,omitzero"`
	// Media has one entry, named by Type.
	Media map[string]media `json:",embed"`
}

type text struct {
	Body string `json:"body"`
}

type media struct {
	ID       string `json:"id"`
	FileName string `json:"filename,omitzero"`
}

type interactive struct {
	Type string `json:"type"`
	Body struct {
		Text string `json:"text"`
	} `json:"body"`
	Action struct {
		Buttons  []button  `json:"buttons,omitzero"`
		Opener   string    `json:"button,omitzero"`
		Sections []section `json:"sections,omitzero"`
	} `json:"action"`
}

type button struct {
	Type  string `json:"type"`
	Reply choice `json:"reply"`
}

type section struct {
	Rows []choice `json:"rows"`
}

type choice struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitzero"`
}

// MostButtons is the length of a list.
func (*Number) MostButtons() int { return mostRows }

// Send sends a text. One that is too long to carry buttons goes ahead of them.
func (n *Number) Send(ctx context.Context, chat string, message channels.Outgoing) (string, error) {
	body := cmp.Or(message.Text, message.Plain)
	plain := outgoing{To: chat, Type: "text", Key: message.Key, Text: text{body}}
	if len(message.Buttons) == 0 {
		return "", n.post(ctx, plain)
	}
	if len(utf16.Encode([]rune(body))) > longestQuestion {
		if err := n.introduce(ctx, plain); err != nil {
			return "", err
		}
		body = "Your answer to the message above:"
	}
	return "", n.post(ctx, outgoing{To: chat, Type: "interactive", Key: message.Key + "-buttons", Interactive: offer(body, message.Buttons)})
}

// introduce sends a question's text once, however many attempts its buttons take.
func (n *Number) introduce(ctx context.Context, message outgoing) error {
	n.mu.Lock()
	done := n.introduced[message.To] == message.Key
	n.mu.Unlock()
	if done {
		return nil
	}
	if err := n.post(ctx, message); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.introduced[message.To] = message.Key
	return nil
}

// offer makes reply buttons if they are few, short and all different, and else a list.
func offer(body string, buttons []channels.Button) (out interactive) {
	out.Type, out.Body.Text = "button", body
	var rows []choice
	for _, b := range buttons {
		row := choice{ID: b.Data, Title: fmt.Sprintf("%.24s", b.Label)}
		if row.Title != b.Label {
			row.Description = fmt.Sprintf("%.72s", b.Label)
		}
		if len(buttons) > mostReplyButtons || utf8.RuneCountInString(b.Label) > 20 || slices.ContainsFunc(rows, func(c choice) bool { return c.Title == row.Title }) {
			out.Type = "list"
		}
		rows, out.Action.Buttons = append(rows, row), append(out.Action.Buttons, button{"reply", row})
	}
	if out.Type == "list" {
		out.Action.Buttons, out.Action.Opener, out.Action.Sections = nil, "Choose", []section{{rows}}
	}
	return out
}

// post sends a message. Meta accepts one outside the window too, and fails it later through the webhook,
// so unless the window is known to be open, post waits for that verdict.
func (n *Number) post(ctx context.Context, message outgoing) error {
	message.Product = product
	var verdict chan error
	if time.Since(n.latestFrom(message.To).at) > window {
		verdict = make(chan error, 1)
		n.mu.Lock()
		n.verdicts[message.Key] = verdict
		n.mu.Unlock()
		defer n.takeWaiter(message.Key)
	}
	err := n.api.Call(ctx, http.MethodPost, n.settings.PhoneNumberID+"/messages", message, nil)
	if err == nil && verdict != nil {
		select {
		case err = <-verdict:
		case <-time.After(verdictWait):
		case <-ctx.Done(): // it was accepted, so it must not be sent again
		}
	}
	return err
}

func (n *Number) takeWaiter(key string) chan<- error {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer delete(n.verdicts, key)
	return n.verdicts[key]
}

// MostBytes is the largest document.
func (*Number) MostBytes() int64 { return 100 << 20 }

// Upload sends a file of one of the few types that WhatsApp takes. Any text goes as plain text.
func (n *Number) Upload(ctx context.Context, chat string, file channels.File) error {
	kind, mebibytes := kindOf(file.MediaType)
	if kind == "" && utf8.Valid(file.Data) {
		file.MediaType = "text/plain"
		kind, mebibytes = kindOf(file.MediaType)
	}
	if kind == "" {
		return fmt.Errorf("%w: WhatsApp takes no %s files, only text, PDF, Office, JPEG, PNG, MP4 and common audio", channels.ErrRefused, file.MediaType)
	} else if len(file.Data) > mebibytes<<20 {
		return fmt.Errorf("%w: WhatsApp takes %s files of at most %d MiB", channels.ErrRefused, kind, mebibytes)
	}
	var stored media
	form := rest.Form("file", file, "messaging_product", product, "type", file.MediaType)
	if err := n.api.Call(ctx, http.MethodPost, n.settings.PhoneNumberID+"/media", form, &stored); err != nil {
		return err
	}
	if kind == "document" {
		stored.FileName = file.Name
	}
	return n.post(ctx, outgoing{To: chat, Type: kind, Key: file.Key, Media: map[string]media{kind: stored}})
}

func kindOf(mediaType string) (kind string, mebibytes int) {
	switch mediaType {
	case "image/jpeg", "image/png":
		return "image", 5
	case "audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg":
		return "audio", 16
	case "video/mp4", "video/3gpp":
		return "video", 16
	case "text/plain", "application/pdf", "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint":
		return "document", 100
	}
	if strings.HasPrefix(mediaType, "application/vnd.openxmlformats-officedocument.") {
		return "document", 100
	}
	return "", 0
}
