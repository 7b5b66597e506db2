// Package gmail is the email.Backend for the Gmail API. Labels stand for folders.
package gmail

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"sven/tools/email"
	"sven/tools/google"
)

// Account is one mailbox.
type Account struct {
	*google.Client
	from string
}

// New opens nothing. from is for the From field, and is the account's own address if it is empty.
func New(account google.Account, from string) *Account { return &Account{google.Gmail(account), from} }

type profile struct {
	Address   string `json:"emailAddress"`
	HistoryID string `json:"historyId"`
}

type message struct {
	ID       string   `json:"id"`
	ThreadID string   `json:"threadId"`
	Labels   []string `json:"labelIds"`
	Received int64    `json:"internalDate,string"`
	Raw      content  `json:"raw"`
	Payload  struct {
		Headers []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"headers"`
	} `json:"payload"`
}

// content is decoded straight from the answer, padded or not.
type content []byte

func (c *content) UnmarshalText(text []byte) (err error) {
	*c, err = base64.RawURLEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	return err
}

type outgoing struct {
	Raw      string `json:"raw"`
	ThreadID string `json:"threadId,omitzero"`
}

func (a *Account) profile(ctx context.Context) (own profile, err error) {
	err = a.Do(ctx, google.Request{Path: "/profile"}, &own)
	return own, err
}

// Check implements email.Backend.
func (a *Account) Check(ctx context.Context) error {
	_, err := a.profile(ctx)
	return err
}

// Address implements email.Backend.
func (a *Account) Address(ctx context.Context) (string, error) {
	if a.from != "" {
		return a.from, nil
	}
	own, err := a.profile(ctx)
	return own.Address, err
}

// about makes a call whose path is below that of a message.
func (a *Account) about(ctx context.Context, id string, request google.Request) (got message, err error) {
	if _, err := strconv.ParseUint(id, 16, 64); err != nil {
		return got, fmt.Errorf("%.80q is not the id of a message; take one from list or search", id)
	}
	request.Path = "/messages/" + id + request.Path
	if err = a.Do(ctx, request, &got); google.Status(err) == http.StatusNotFound {
		err = fmt.Errorf("there is no message %s any more (%w); list the folder again", id, err)
	}
	return got, err
}

func inFormat(format string) google.Request {
	return google.Request{Query: url.Values{"format": {format}}}
}

// Fetch implements email.Backend.
func (a *Account) Fetch(ctx context.Context, id string) ([]byte, error) {
	got, err := a.about(ctx, id, inFormat("raw"))
	if errors.Is(err, google.ErrTooLarge) || len(got.Raw) > email.MostBytes {
		return nil, email.ErrTooLarge
	}
	return got.Raw, err
}

// inThread names the thread of a reply, since Gmail does not go by the header alone.
func (a *Account) inThread(ctx context.Context, composed email.Outgoing) (outgoing, error) {
	body := outgoing{Raw: base64.URLEncoding.EncodeToString(composed.Raw)}
	if composed.Answers == "" {
		return body, nil
	}
	original, err := a.about(ctx, composed.Answers, inFormat("minimal"))
	body.ThreadID = original.ThreadID
	return body, err
}

// Send implements email.Backend. Gmail files the message itself.
func (a *Account) Send(ctx context.Context, composed email.Outgoing) (note string, err error) {
	body, err := a.inThread(ctx, composed)
	if err != nil {
		return "", err
	}
	if err = a.Do(ctx, google.Request{Method: http.MethodPost, Path: "/messages/send", Body: body}, nil); errors.Is(err, google.ErrUnsure) {
		err = fmt.Errorf("%w: %w", email.ErrUnsure, err)
	}
	return "", err
}

// Draft implements email.Backend.
func (a *Account) Draft(ctx context.Context, composed email.Outgoing) error {
	body, err := a.inThread(ctx, composed)
	if err != nil {
		return err
	}
	return a.Do(ctx, google.Request{Method: http.MethodPost, Path: "/drafts", Body: struct {
		Message outgoing `json:"message"`
	}{body}}, nil)
}
