package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/google/renameio/v2"
	"github.com/libp2p/go-libp2p/core/peer"

	"sven/agent/frontmatter"
	"sven/tools/neat"
	"sven/tools/whole"
)

// Role is what a paired device may do.
type Role string

// An operator may do all that the node's token allows. An observer may only read conversations.
const (
	Operator Role = "operator"
	Observer Role = "observer"
)

// Device is a paired one.
type Device struct {
	ID, Label string
	Role      Role
}

// DeviceFile lists the paired devices. It is read for each connection, so a change counts at once.
type DeviceFile string

// List has the operators first.
func (f DeviceFile) List() ([]Device, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	devices, err := parseDevices(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w. No device is admitted until the file is mended or removed", f, err)
	}
	return devices, nil
}

func parseDevices(data []byte) (devices []Device, err error) {
	text, _ := frontmatter.Decode(data)
	var sections map[string]map[string]ast.Node // as written, where 007 is no number
	if err := yaml.Unmarshal([]byte(text), &sections); err != nil {
		return nil, fmt.Errorf(`%s; it must have "operators:" and "observers:", each with lines of "ID: label"`, yaml.FormatError(err, false, false))
	}
	seen := map[peer.ID]bool{}
	for key, labels := range sections {
		role := Role(strings.TrimSuffix(strings.ToLower(key), "s"))
		if role != Operator && role != Observer {
			return nil, fmt.Errorf("%.80q is neither operators nor observers", key)
		}
		for text, value := range labels {
			id, err := parseID(text)
			if err != nil {
				return nil, err
			}
			if seen[id] {
				return nil, fmt.Errorf("%s is listed twice; keep one", id)
			}
			var label string
			if value != nil && value.Type() != ast.NullType {
				label = value.GetToken().Value
			}
			seen[id], devices = true, append(devices, Device{id.String(), neat.Excerpt(label, maxName), role})
		}
	}
	slices.SortFunc(devices, func(a, b Device) int {
		return cmp.Or(cmp.Compare(b.Role, a.Role), cmp.Compare(a.Label, b.Label), cmp.Compare(a.ID, b.ID))
	})
	return devices, nil
}

// role is empty for a stranger, and for everyone if the file cannot be read.
func (f DeviceFile) role(id peer.ID) Role {
	devices, err := f.List()
	if err != nil {
		slog.Debug("no device can be checked", "error", err)
	}
	if at := slices.IndexFunc(devices, func(d Device) bool { return d.ID == id.String() }); at >= 0 {
		return devices[at].Role
	}
	return ""
}

// Authorize adds a device, or changes its role and label.
func (f DeviceFile) Authorize(device Device) error {
	return f.change(func(devices []Device) ([]Device, error) {
		device.Label = neat.Excerpt(device.Label, maxName)
		return append(slices.DeleteFunc(devices, func(d Device) bool { return d.ID == device.ID }), device), nil
	})
}

// Revoke removes the device with an id, URI or label.
func (f DeviceFile) Revoke(which string) (revoked Device, err error) {
	address, notAddress := ParseAddress(which)
	err = f.change(func(devices []Device) (kept []Device, _ error) {
		for _, d := range devices {
			if notAddress == nil && d.ID == address.ID() || notAddress != nil && which != "" && strings.EqualFold(d.Label, which) {
				revoked = d
			} else {
				kept = append(kept, d)
			}
		}
		if count := len(devices) - len(kept); count != 1 {
			return nil, fmt.Errorf("%d paired devices match %.80q; give an id that `sven node list-operators` shows", count, which)
		}
		return kept, nil
	})
	return revoked, err
}

func (f DeviceFile) change(alter func([]Device) ([]Device, error)) error {
	path := string(f)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	unlock, err := whole.Lock(path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	devices, err := f.List()
	if err == nil {
		devices, err = alter(devices)
	}
	if err != nil {
		return err
	}
	text := []byte("# Paired devices. `sven node authorize` and `sven node revoke` rewrite this file.\n")
	for _, role := range []Role{Operator, Observer} {
		text = fmt.Appendf(text, "%ss:\n", role)
		for _, d := range devices {
			if d.Role == role {
				text = fmt.Appendf(text, "  %s: %q\n", d.ID, d.Label)
			}
		}
	}
	return renameio.WriteFile(path, text, 0o600)
}
