package oauth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"sven/tools/whole"
)

const (
	storeFormat  = 1
	lockPatience = 2 * requestTimeout
)

// store is the path of a file of tokens. It is replaced in one step, so reading takes no lock.
type store string

type contents struct {
	Format  int                 `json:"format"`
	Grants  map[string]grant    `json:"grants"`  // by resource
	Clients map[string]identity `json:"clients"` // registrations, by issuer
}

// workshop is the folder of the store's locks, and of its next version.
func (s store) workshop() string { return string(s) + ".d" }

func (s store) read() (contents, error) {
	var all contents
	data, err := os.ReadFile(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return all, fmt.Errorf("cannot read the stored sign-ins: %w", err)
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); len(data) == 0 {
		data = []byte("{}")
	}
	err = json.Unmarshal(data, &all)
	if all.Format > storeFormat {
		return contents{}, fmt.Errorf("%s was written by a newer sven; upgrade this one", s)
	} else if err != nil { // whose text might quote a token
		return contents{}, fmt.Errorf("%s is damaged, and was left as it is; mend it, or move it away and sign in again", s)
	}
	if all.Grants == nil {
		all.Grants = map[string]grant{}
	}
	if all.Clients == nil {
		all.Clients = map[string]identity{}
	}
	return all, nil
}

func (s store) update(ctx context.Context, change func(*contents)) error {
	return s.locked(ctx, "", func() error {
		all, err := s.read()
		if err != nil {
			return err
		}
		change(&all)
		all.Format = storeFormat
		if err := s.write(all); err != nil {
			return fmt.Errorf("cannot save the sign-in in %s: %w", s, err)
		}
		return nil
	})
}

func (s store) write(all contents) error {
	next, err := renameio.NewPendingFile(string(s), renameio.WithStaticPermissions(0o600), renameio.WithTempDir(s.workshop()))
	if err != nil {
		return err
	}
	defer next.Cleanup() //nolint:errcheck // it has nothing to do after a success
	if err := json.MarshalWrite(next, all, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}

// locked runs work under a named lock that all processes share.
func (s store) locked(ctx context.Context, name string, work func() error) error {
	unlock, err := whole.LockWithin(ctx, lockPatience, s.workshop(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
	if err != nil {
		return fmt.Errorf("cannot save sign-ins: %w", err)
	}
	defer unlock()
	return work()
}

// locked guards the grant of one resource, so that a slow provider holds up no other.
func (c *Client) locked(ctx context.Context, work func() error) error {
	return c.store.locked(ctx, c.resource.String(), work)
}

// stored reads the file each time, so that another process's refresh or logout counts at once.
func (c *Client) stored() (grant, error) {
	all, err := c.store.read()
	held := all.Grants[c.resource.String()]
	if c.config.ClientID != "" && held.Client.ID != c.config.ClientID {
		held = grant{Wanted: held.Wanted}
	}
	c.remember(held)
	return held, err
}

// change edits the resource's grant. One that is left empty is removed.
func (c *Client) change(ctx context.Context, edit func(*grant)) error {
	return c.locked(ctx, func() error {
		return c.store.update(ctx, func(all *contents) {
			key := c.resource.String()
			held := all.Grants[key]
			edit(&held)
			if all.Grants[key] = held; held.Issuer == "" && len(held.Wanted) == 0 {
				delete(all.Grants, key)
			}
		})
	})
}

// forgetClient keeps later sign-ins from using a registration. Grants that have it keep their own copy.
func (c *Client) forgetClient(ctx context.Context, of grant) error {
	if all, err := c.store.read(); err != nil || all.Clients[of.Issuer].ID != of.Client.ID {
		return err
	}
	return c.store.update(ctx, func(all *contents) { delete(all.Clients, of.Issuer) })
}
