package signal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"sven/agent/node/channels"
	"sven/protocol"
	"sven/tools/child"
	"sven/tools/neat"
)

const (
	// serving is a notification that sven sends itself, to learn when calls can be made.
	serving = "sven/serving"
	// startLimit is for Java to start and open the account. With the account locked, signal-cli would wait for ever.
	startLimit = 2 * time.Minute
	stopGrace  = 2 * time.Second
)

// Listen runs signal-cli. That has acknowledged a message by the time it prints it, so its output is read to the end.
func (a *Account) Listen(ctx context.Context, inbox channels.Inbox) error {
	var complaint child.Tail
	cmd := exec.Command(a.Program, "-a", a.Number, "jsonRpc")
	from, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer from.Close()
	cmd.Env, cmd.Stdout, cmd.Stderr = a.Environ, stdout, &complaint
	var process *child.Process
	to, err := cmd.StdinPipe()
	if err == nil {
		process, err = child.Start(cmd)
	}
	if _ = stdout.Close(); err != nil {
		return fmt.Errorf("%w: cannot start signal-cli: %w; install it, or set signal_cli_path", channels.ErrRefused, err)
	}

	ctx, end := context.WithCancel(ctx)
	defer end()
	first := strings.NewReader(`{"jsonrpc":"2.0","method":"` + serving + `"}` + "\n")
	conn := protocol.NewConn(io.MultiReader(first, from), to, protocol.Dialect{CancelMethod: "cancel", CancelKey: "id"})
	var work sync.WaitGroup
	work.Go(func() {
		defer end()
		conn.Serve(context.WithoutCancel(ctx), func(_ context.Context, request *protocol.Request) (any, error) {
			switch request.Method {
			case serving:
				request.Release()
				a.greet(ctx, conn, inbox, end)
			case "receive":
				if err := a.receive(request.Params, inbox); err != nil {
					slog.Error("a Signal message was lost", "error", err)
				}
			}
			return nil, nil
		})
	})
	select {
	case <-ctx.Done():
	case <-process.Done():
	}
	a.conn.Store(nil)
	process.Stop(stopGrace)
	work.Wait()
	said := strings.TrimSpace(complaint.String())
	return fmt.Errorf("signal-cli stopped: %s", cmp.Or(neat.Cut(said[strings.LastIndexByte(said, '\n')+1:], 500), "it gave no reason"))
}

// greet waits for signal-cli's first answer, which comes once it holds the account.
func (a *Account) greet(ctx context.Context, conn *protocol.Conn, inbox channels.Inbox, giveUp func()) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if conn.Call(ctx, "version", struct{}{}, nil) != nil {
		giveUp()
		return
	}
	a.conn.Store(conn)
	inbox.Connected("")
}

type envelope struct {
	Number string  `json:"sourceNumber"`
	UUID   string  `json:"sourceUuid"`
	Name   string  `json:"sourceName"`
	Time   int64   `json:"timestamp"`
	Data   message `json:"dataMessage"`
	Sync   struct {
		Sent message `json:"sentMessage"`
	} `json:"syncMessage"`
}

type message struct {
	Text  string    `json:"message"`
	To    string    `json:"destinationNumber"`
	Group *struct{} `json:"groupInfo"`
	Quote *struct {
		Number string `json:"authorNumber"`
		UUID   string `json:"authorUuid"`
		Text   string `json:"text"`
	} `json:"quote"`
	Attachments []struct {
		ID        string `json:"id"`
		Name      string `json:"filename"`
		MediaType string `json:"contentType"`
		Size      int64  `json:"size"`
	} `json:"attachments"`
	Sticker  *struct{}  `json:"sticker"`
	Poll     *struct{}  `json:"pollCreate"`
	Contacts []struct{} `json:"contacts"`
}

func (a *Account) receive(params []byte, inbox channels.Inbox) error {
	var received struct {
		Envelope envelope `json:"envelope"`
	}
	if err := protocol.Decode(params, &received); err != nil {
		return err
	}
	e, m := received.Envelope, received.Envelope.Data
	if e.Number == a.Number && e.Sync.Sent.To == a.Number { // Note to Self, where signal-cli is linked to the user's own account
		m = e.Sync.Sent
	}
	bare := m.Text == "" && len(m.Attachments) == 0
	unreadable := bare && (m.Sticker != nil || m.Poll != nil || len(m.Contacts) > 0)
	if m.Group != nil || bare && !unreadable {
		return nil
	}
	// A user may hide their number.
	known := func(number, id string) string {
		if inbox.Admits(id) {
			return id
		}
		return cmp.Or(number, id)
	}
	sender := known(e.Number, e.UUID)
	in := channels.Incoming{ID: strconv.FormatInt(e.Time, 10), Chat: sender, Sender: sender, Name: e.Name, Text: m.Text, Unreadable: unreadable}
	if q := m.Quote; q != nil {
		in.Quote = &channels.Quote{Sender: known(q.Number, q.UUID), Text: q.Text, Own: q.Number == a.Number}
	}
	for _, file := range m.Attachments {
		if file.MediaType == "text/x-signal-plain" {
			file.Name, file.MediaType = "whole-message.txt", "text/plain"
		}
		spoken := file.Name == "" && strings.HasPrefix(file.MediaType, "audio/") // a file that was picked has a name
		in.Attachments = append(in.Attachments, channels.Attachment{Ref: file.ID, Name: file.Name, MediaType: file.MediaType, Size: file.Size, Spoken: spoken})
	}
	return inbox.Receive(in)
}
