package imapsmtp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"sven/tools/chans"
)

const (
	// keepTime is how long an unused connection stays, and probeTime how long it may take to show that it lives.
	keepTime  = time.Minute
	probeTime = 5 * time.Second
	// idleTime is below the time after which routers forget a silent connection.
	idleTime = 4 * time.Minute
)

// session is a connection that has signed in.
type session struct{ *imapclient.Client }

// withIMAP runs one operation at a time.
func (a *Account) withIMAP(ctx context.Context, limit time.Duration, work func(session) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if a.client != nil {
		a.unused.Stop()
		probe, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		if (session{a.client}).run(probe, func(s session) error { return s.Noop().Wait() }) != nil {
			a.hangUp()
		}
	}
	var err error
	if a.client == nil {
		a.client, err = a.signIn(ctx, !a.settings.IMAP.local())
	}
	if err == nil {
		err = session{a.client}.run(ctx, work)
		a.unused = time.AfterFunc(keepTime, a.Close)
	}
	if busy(err) {
		err = fmt.Errorf("%w; the server is busy or at a limit, so try again later", err)
	}
	return explain(ctx, "IMAP", a.settings.IMAP, err)
}

func busy(err error) bool {
	refusal, ok := errors.AsType[*imap.Error](err)
	return ok && (refusal.Code == imap.ResponseCodeLimit || refusal.Code == imap.ResponseCodeUnavailable || refusal.Code == imap.ResponseCodeInUse || refusal.Code == "THROTTLED")
}

// run ends the connection if ctx ends, since the client takes no context.
func (s session) run(ctx context.Context, work func(session) error) error {
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	return work(s)
}

func (a *Account) signIn(ctx context.Context, encrypt bool) (*imapclient.Client, error) {
	if a.settings.Username == "" || a.settings.Password == "" {
		return nil, errors.New("tools.email.username or password is empty; set both, and any variable that they name")
	}
	server := a.settings.IMAP
	conn, err := a.connect(ctx, server)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	options := &imapclient.Options{TLSConfig: a.tlsConfig(server), UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(change *imapclient.UnilateralDataMailbox) {
			if change.NumMessages == nil {
				return
			}
			chans.Ring(a.news)
		},
	}}
	var client *imapclient.Client
	if server.startsInTLS() || !encrypt {
		client = imapclient.New(conn, options)
	} else if client, err = imapclient.NewStartTLS(conn, options); err != nil {
		return nil, errPlain(err)
	}
	if err = client.WaitGreeting(); err == nil && !encrypt && client.Caps().Has(imap.CapLoginDisabled) {
		_ = client.Close()
		return a.signIn(ctx, true)
	}
	if err == nil {
		err = client.Login(a.settings.Username, a.settings.Password).Wait()
		if _, refused := errors.AsType[*imap.Error](err); refused && !busy(err) {
			err = errSignIn(err)
		}
	}
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	return client, nil
}

// Close ends the connection. The next operation makes another.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hangUp()
}

func (a *Account) hangUp() {
	if a.client != nil {
		a.unused.Stop()
		_ = a.client.Close()
		a.client = nil
	}
}

// Await idles on the connection that Arrivals left in the inbox, so that no message falls between the two.
func (a *Account) Await(ctx context.Context) error {
	return a.withIMAP(ctx, idleTime+probeTime*6, func(s session) error {
		caps := s.Caps() // nil if the connection has just dropped
		if caps != nil && !caps.Has(imap.CapIdle) {
			return errors.ErrUnsupported
		}
		if caps == nil || s.Mailbox() == nil {
			return errors.New("the connection dropped")
		}
		idle, err := s.Idle()
		if err != nil {
			return err
		}
		select {
		case <-a.news:
		case <-time.After(idleTime):
		case <-s.Closed():
		}
		if err := idle.Close(); err != nil {
			return err
		}
		return idle.Wait()
	})
}
