package channels

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/store"
	"sven/tools"
	"sven/tools/backoff"
	"sven/tools/neat"
)

// content is the body of a message in the outbox.
type content struct {
	// Text is Markdown.
	Text     string   `json:"text,omitzero"`
	Buttons  []Button `json:"buttons,omitzero"`
	FileName string   `json:"file_name,omitzero"`
	// Foreign is true of what does not come from the chat's own conversation, which is then told of it.
	Foreign  bool `json:"foreign,omitzero"`
	Stranger bool `json:"stranger,omitzero"`
}

func (c content) addressed(to store.Address, key string) store.Outbound {
	body, _ := json.Marshal(c, jsontext.AllowInvalidUTF8(true)) // it holds only strings
	return store.Outbound{To: to, Key: cmp.Or(key, rand.Text()), Body: body}
}

// Deliver stores a letter in the outbox, and returns.
func (g *Gateway) Deliver(letter Letter) error {
	to, err := g.settings.Address(letter.To)
	if err == nil {
		err = g.store.Post(nil, content{Text: letter.Text, Foreign: true, Stranger: letter.Stranger}.addressed(to, letter.Key))
	}
	if err == nil {
		g.wake(to)
	}
	return err
}

func (c *chat) say(answered []int64, text string) { c.post(answered, content{Text: text}) }

// post stores a reply, if it has a text, and closes the messages that it answers.
func (c *chat) post(answered []int64, reply content) {
	var replies []store.Outbound
	if strings.TrimSpace(reply.Text) != "" {
		replies = append(replies, reply.addressed(c.address, ""))
	}
	if len(answered)+len(replies) > 0 {
		logFailure("cannot write the outbox", c.store.Post(answered, replies...))
	}
	c.poke(&c.writer)
}

// write sends all that waits, in order, and then shows how the turn stands.
func (c *chat) write() {
	for c.life.Err() == nil {
		// An errand is taken first, so that all that was posted before it is found.
		c.guard.Lock()
		errands := len(c.errands)
		c.guard.Unlock()
		stored, found, err := c.store.NextOutbound(c.address)
		switch {
		case found:
			err = c.deliver(stored)
		case errands > 0:
			c.nextErrand()()
		case err == nil:
			c.show()
			return
		}
		if err != nil && c.life.Err() == nil {
			logFailure("cannot use the outbox", err)
			_ = backoff.Wait(c.life, 10*time.Second)
		}
	}
}

func (c *chat) addErrand(errand func()) {
	c.guard.Lock()
	c.errands = append(c.errands, errand)
	c.guard.Unlock()
	c.poke(&c.writer)
}

func (c *chat) nextErrand() (errand func()) {
	c.guard.Lock()
	defer c.guard.Unlock()
	errand, c.errands = c.errands[0], c.errands[1:]
	return errand
}

// deliver sends what is left of a message, or gives it up. After an error it is still in the outbox.
func (c *chat) deliver(stored store.Outbound) error {
	var body content
	var to string
	err := json.Unmarshal(stored.Body, &body)
	if err == nil {
		to, err = c.resolve(c.life, c.address.Chat)
	}
	if err == nil {
		err = c.sendParts(to, stored, body)
	}
	var news store.News
	switch {
	case err != nil && c.life.Err() != nil:
		return err
	case err != nil:
		c.report(stored, body, err)
	case body.Foreign:
		news = store.News{Text: tools.Clip(neat.Paragraphs(body.Text, body.FileName), 16<<10), Stranger: body.Stranger}
	}
	return c.store.CloseOutbound(stored.Seq, store.Address{Channel: c.Name, Chat: to}, news)
}

func (c *chat) sendParts(to string, stored store.Outbound, body content) error {
	kept, err := c.kept()
	logFailure("cannot read a chat", err)
	parts := c.Adapter.Split(body.Text)
	for preview := kept.Preview; stored.Sent < len(parts); preview = "" {
		out := Outgoing{Part: parts[stored.Sent], Key: partKey(stored.Key, stored.Sent)}
		if stored.Sent == len(parts)-1 {
			out.Buttons = body.Buttons
		}
		if preview == "" || c.edit(c.life, preview, out) != nil {
			if _, err := c.send(c.life, to, out); err != nil {
				return err
			}
		}
		stored.Sent++
		c.shown.overtaken()
		logFailure("cannot write the outbox", c.store.MarkSent(stored))
	}
	if body.FileName == "" {
		return nil
	}
	uploader, ok := c.Adapter.(Uploader)
	if !ok {
		return errors.New("this channel carries no files")
	} else if int64(len(stored.File)) > uploader.MostBytes() {
		return fmt.Errorf("this channel takes files of at most %d MiB", uploader.MostBytes()>>20)
	}
	file := File{Name: body.FileName, Key: partKey(stored.Key, len(parts)), Data: stored.File}
	file.MediaType, _, _ = mime.ParseMediaType(cmp.Or(mime.TypeByExtension(filepath.Ext(file.Name)), http.DetectContentType(file.Data)))
	return c.insist(c.life, func(ctx context.Context) error { return uploader.Upload(ctx, to, file) })
}

func partKey(key string, part int) string {
	sum := sha256.Sum256(fmt.Append(nil, key, "/", part))
	return fmt.Sprintf("%x", sum[:12])
}

// report tells of a message that was given up: the chat, if only its file failed, or else the owner.
func (c *chat) report(stored store.Outbound, body content, cause error) {
	slog.Warn("a message was not delivered", "to", c.address.String(), "error", cause)
	text := literal(fmt.Sprintf("⚠️ “%s” was not delivered to %s: %s", neat.Excerpt(cmp.Or(body.FileName, body.Text), 80), c.address, reason(cause)))
	switch owner, err := c.settings.owner(); {
	case body.FileName != "" && (!body.Foreign || owner == c.address):
		c.post(nil, content{Text: text, Foreign: true})
	case body.Foreign && err == nil && owner != c.address:
		logFailure("cannot write the outbox", c.Deliver(Letter{Text: text, Key: stored.Key + "/failed", Stranger: body.Stranger}))
	}
}

func (c *chat) send(ctx context.Context, to string, out Outgoing) (id string, err error) {
	err = c.plainIfNeeded(ctx, out, func(ctx context.Context, out Outgoing) (err error) {
		id, err = c.Adapter.Send(ctx, to, out)
		return err
	})
	return id, err
}

func (c *chat) edit(ctx context.Context, id string, out Outgoing) error {
	editor, ok := c.Adapter.(Editor)
	if !ok || id == "" {
		return ErrRefused
	}
	return c.plainIfNeeded(ctx, out, func(ctx context.Context, out Outgoing) error { return editor.Edit(ctx, c.address.Chat, id, out) })
}

func (c *chat) plainIfNeeded(ctx context.Context, out Outgoing, call func(context.Context, Outgoing) error) error {
	_ = backoff.Wait(ctx, time.Until(c.shown.quietUntil))
	attempt := func(ctx context.Context) error { return call(ctx, out) }
	err := c.insist(ctx, attempt)
	if errors.Is(err, ErrMarkup) {
		out.Text = ""
		err = c.insist(ctx, attempt)
	}
	return err
}
