// Package signal adapts Signal to the gateway, through signal-cli. That program locks its account, so one process
// both receives and sends, in its jsonRpc mode. No text is ever on a command line.
package signal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"sven/agent/node/channels"
	"sven/agent/node/channels/markup"
	"sven/protocol"
)

const (
	// longestText is in bytes. Signal's apps take more only as an attachment.
	longestText = 2000
	// A file crosses the pipe as base64, of which signal-cli reads 20 million characters and sven protocol.MaxMessage.
	largestUpload, largestDownload = 14 << 20, 20 << 20
)

// Account is a number that signal-cli has registered or linked.
type Account struct {
	// Number is as channels.Phone spells it.
	Number, Program string
	Environ         []string

	conn atomic.Pointer[protocol.Conn]
}

// Split renders Markdown as plain text.
func (*Account) Split(markdown string) []channels.Part {
	return markup.Format{Limit: longestText, Unit: markup.Bytes}.Split(markdown)
}

type request struct {
	Recipient   string   `json:"recipient"`
	Message     string   `json:"message,omitzero"`
	Attachments []string `json:"attachments,omitzero"`
	Stop        bool     `json:"stop,omitzero"`
}

// Send sends a text.
func (a *Account) Send(ctx context.Context, chat string, message channels.Outgoing) (string, error) {
	return "", a.send(ctx, "send", request{Recipient: chat, Message: message.Plain})
}

// Upload sends a file as a data URI, so that signal-cli is never given a path.
func (a *Account) Upload(ctx context.Context, chat string, file channels.File) error {
	uri := fmt.Sprintf("data:%s;filename=%s;base64,%s", cmp.Or(file.MediaType, "application/octet-stream"),
		strings.ReplaceAll(url.QueryEscape(file.Name), "+", "%20"), base64.StdEncoding.EncodeToString(file.Data))
	return a.send(ctx, "send", request{Recipient: chat, Attachments: []string{uri}})
}

// MostBytes is the largest file.
func (*Account) MostBytes() int64 { return largestUpload }

// Typing starts or stops the sign.
func (a *Account) Typing(ctx context.Context, chat string, on bool) error {
	return a.send(ctx, "sendTyping", request{Recipient: chat, Stop: !on})
}

// TypingEvery renews the sign, which lasts 15 seconds.
func (*Account) TypingEvery() time.Duration { return 10 * time.Second }

// send finds a failure in an error's words, or in a result's type, as signal-cli's versions differ in which they give.
func (a *Account) send(ctx context.Context, method string, params request) error {
	var sent struct {
		Results []struct {
			Type       string `json:"type"`
			RetryAfter int    `json:"retryAfterSeconds"`
		} `json:"results"`
	}
	err, pause := a.call(ctx, method, params, &sent), time.Minute
	for _, result := range sent.Results {
		if result.Type != "SUCCESS" {
			err = errors.New(strings.ToLower(strings.ReplaceAll(result.Type, "_", " ")))
			pause = cmp.Or(time.Duration(result.RetryAfter)*time.Second, pause)
		}
	}
	says := func(words string) bool { return err != nil && strings.Contains(strings.ToLower(err.Error()), words) }
	switch {
	case says("identit"):
		return fmt.Errorf("%w: the safety number of %s has changed: stop the node, check it, and run `signal-cli trust`", channels.ErrRefused, params.Recipient)
	case says("unregistered") || says("not registered") || says("invalid phone"):
		return fmt.Errorf("%w: %s is not on Signal", channels.ErrRefused, params.Recipient)
	case says("rate limit"):
		return channels.RetryAfter(pause)
	}
	return err
}

// Download reads a file that signal-cli has already fetched.
func (a *Account) Download(ctx context.Context, attachment channels.Attachment) (io.ReadCloser, error) {
	if attachment.Size > largestDownload {
		return nil, fmt.Errorf("%w: it is larger than %d MiB", channels.ErrRefused, largestDownload>>20)
	}
	var file struct {
		Data []byte `json:"data"`
	}
	if err := a.call(ctx, "getAttachment", map[string]string{"id": attachment.Ref}, &file); err != nil {
		if strings.Contains(err.Error(), "attachment") { // it is not on the disk, and will not come
			err = fmt.Errorf("%w: %w", channels.ErrRefused, err)
		}
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(file.Data)), nil
}

func (a *Account) call(ctx context.Context, method string, params, result any) error {
	conn := a.conn.Load()
	if conn == nil {
		return errors.New("signal-cli is not running")
	}
	return conn.Call(ctx, method, params, result)
}
