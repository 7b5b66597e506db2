package imapsmtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"sven/tools/email"
)

// place is a message's id. A UID means nothing once its folder has another UIDVALIDITY.
type place struct {
	folder   string
	validity uint32
	uid      imap.UID
}

func (p place) String() string { return fmt.Sprintf("%s/%d/%d", p.folder, p.validity, p.uid) }

func parsePlace(id string) (place, error) {
	rest, last := path.Split(id)
	folder, middle := path.Split(strings.TrimSuffix(rest, "/"))
	validity, badValidity := strconv.ParseUint(middle, 10, 32)
	uid, badUID := strconv.ParseUint(last, 10, 32)
	if len(folder) < 2 || badValidity != nil || badUID != nil || uid == 0 {
		return place{}, fmt.Errorf("%q is not a message's id; use one exactly as list or search gives it", id)
	}
	return place{strings.TrimSuffix(folder, "/"), uint32(validity), imap.UID(uid)}, nil
}

var errGone = errors.New("that message has been moved or deleted; list or search to find it again")

func (s session) reopen(name string, validity uint32, readOnly bool) error {
	folder, err := s.Select(name, &imap.SelectOptions{ReadOnly: readOnly}).Wait()
	if err == nil && folder.UIDValidity != validity {
		return errors.New("the folder has been renumbered, so its old ids are void; list it again")
	}
	return err
}

// withMessage opens a message's folder, and gives work the message's size.
func (a *Account) withMessage(ctx context.Context, id string, readOnly bool, work func(s session, uid imap.UIDSet, size int64) error) error {
	p, err := parsePlace(id)
	if err != nil {
		return err
	}
	return a.withIMAP(ctx, workTime, func(s session) error {
		if err := s.reopen(p.folder, p.validity, readOnly); err != nil {
			return err
		}
		uid := imap.UIDSetNum(p.uid)
		found, err := s.Fetch(uid, &imap.FetchOptions{UID: true, RFC822Size: true}).Collect()
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return errGone
		}
		return work(s, uid, found[0].RFC822Size)
	})
}

// Fetch leaves the message unread.
func (a *Account) Fetch(ctx context.Context, id string) (raw []byte, err error) {
	err = a.withMessage(ctx, id, true, func(s session, uid imap.UIDSet, size int64) error {
		if size > email.MostBytes {
			return email.ErrTooLarge
		}
		fetch := s.Fetch(uid, &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}})
		raw, err = readBody(fetch)
		return cmp.Or(fetch.Close(), err)
	})
	return raw, err
}

// readBody allocates once, where Collect takes over twice the message's size.
func readBody(fetch *imapclient.FetchCommand) ([]byte, error) {
	for message := fetch.Next(); message != nil; message = fetch.Next() {
		for item := message.Next(); item != nil; item = message.Next() {
			switch body, ok := item.(imapclient.FetchItemDataBodySection); {
			case !ok || body.Literal == nil:
			case body.Literal.Size() > email.MostBytes: // some servers state a size that is too low
				return nil, email.ErrTooLarge
			default:
				raw := make([]byte, body.Literal.Size())
				_, err := io.ReadFull(body.Literal, raw)
				return raw, err
			}
		}
	}
	return nil, errGone
}

// Mark sets or clears a flag.
func (a *Account) Mark(ctx context.Context, id string, flag email.Flag, on bool) error {
	if flag == email.Flagged {
		return a.mark(ctx, id, imap.FlagFlagged, on)
	}
	return a.mark(ctx, id, imap.FlagSeen, on)
}

func (a *Account) mark(ctx context.Context, id string, flag imap.Flag, on bool) error {
	return a.withMessage(ctx, id, false, func(s session, uid imap.UIDSet, _ int64) error { return s.mark(uid, flag, on) })
}

func (s session) mark(uid imap.UIDSet, flag imap.Flag, on bool) error {
	change := &imap.StoreFlags{Op: imap.StoreFlagsDel, Silent: true, Flags: []imap.Flag{flag}}
	if on {
		change.Op = imap.StoreFlagsAdd
	}
	return s.Store(uid, change, nil).Close()
}

// Move gives the new id if the server has UIDPLUS.
func (a *Account) Move(ctx context.Context, id, folder string) (newID string, err error) {
	err = a.withMessage(ctx, id, false, func(s session, uid imap.UIDSet, _ int64) error {
		target, err := s.find(folder, true)
		if err != nil {
			return err
		}
		validity, moved, err := s.move(uid, target)
		if len(moved) == 1 {
			newID = place{target, validity, moved[0].Start}.String()
		}
		return err
	})
	return newID, err
}

func (s session) move(uid imap.UIDSet, target string) (validity uint32, moved imap.UIDSet, err error) {
	if s.Caps().Has(imap.CapMove) {
		data, err := s.Move(uid, target).Wait()
		if err != nil {
			return 0, nil, err
		}
		moved, _ = data.DestUIDs.(imap.UIDSet)
		return data.UIDValidity, moved, nil
	}
	// The client's own way deletes the message even if the copy fails, and may expunge others with it.
	data, err := s.Copy(uid, target).Wait()
	if err == nil {
		err = s.mark(uid, imap.FlagDeleted, true)
	}
	if err == nil && s.Caps().Has(imap.CapUIDPlus) {
		err = s.UIDExpunge(uid).Close()
	}
	return data.UIDValidity, data.DestUIDs, err
}

// Draft files a message among the drafts.
func (a *Account) Draft(ctx context.Context, message email.Outgoing) error {
	return a.withIMAP(ctx, workTime, func(s session) error {
		folder, err := s.find(email.Drafts, true)
		if err != nil {
			return err
		}
		return s.add(folder, message.Raw, imap.FlagSeen, imap.FlagDraft)
	})
}

func (s session) add(folder string, raw []byte, flags ...imap.Flag) error {
	command := s.Append(folder, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, _ = command.Write(raw) // Wait has the cause
	_ = command.Close()
	_, err := command.Wait()
	return err
}
