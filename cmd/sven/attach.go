package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/acp/remote"
	"sven/agent/node/mesh"
)

// attachFlags are those of every door that can attach to a node. Local keeps them from a command's subcommands.
func attachFlags(local bool, urlAliases ...string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "node-url", Aliases: urlAliases, Usage: "attach to the node at this `URL` [$SVEN_NODE_URL]", Local: local},
		&cli.StringFlag{Name: "token", Usage: "the node's `TOKEN`; other users can read a flag, so prefer $SVEN_NODE_TOKEN", Local: local},
		&cli.BoolFlag{Name: "insecure", Usage: "do not check the node's certificate [$SVEN_NODE_INSECURE]", Local: local},
	}
}

func attachFlagGiven(command *cli.Command) string {
	for _, name := range []string{"node-url", "token", "insecure"} {
		if command.IsSet(name) {
			return name
		}
	}
	return ""
}

func nodeVariable(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("SVEN_NODE_"+name), os.Getenv("SVEN_GATEWAY_"+name)))
}

func (in invocation) nodeURL() string { return cmp.Or(in.String("node-url"), nodeVariable("URL")) }

// attaches reports whether the door is the node's. A token alone means the node of this machine.
func (in invocation) attaches() bool { return in.nodeURL() != "" || in.IsSet("token") }

// refuseOwnSettings stops a client that would otherwise seem to have changed what only the node decides.
func (in invocation) refuseOwnSettings() error {
	flags := []string{"yolo", "allow", "trust", "max-iterations", "model", "brave-api-key"}
	if !isNodeCommand(in.Command) {
		flags = append(flags, "config")
	}
	if at := slices.IndexFunc(flags, in.IsSet); at >= 0 {
		return usageError("--%s has no effect on a node, which keeps its own settings; leave it out, or do without --node-url and SVEN_NODE_URL", flags[at])
	}
	return nil
}

// dial attaches to a door of the target.
func (in invocation) dial(ctx context.Context, hello remote.Hello) (*remote.Link, error) {
	target, err := in.target()
	if err != nil {
		return nil, err
	}
	hello.Dir, hello.Mode = in.dir, in.mode
	return target.Dial(ctx, hello)
}

// target is the node that the user has named, or else the one on this machine.
func (in invocation) target() (target remote.Node, err error) {
	if err := in.refuseOwnSettings(); err != nil {
		return target, err
	}
	if mesh.IsAddress(in.nodeURL()) {
		return in.pairedNode()
	}
	running, err := in.app.RunningNode()
	if err != nil && in.nodeURL() == "" {
		return target, err
	}
	target.Token = cmp.Or(strings.TrimSpace(in.String("token")), nodeVariable("TOKEN"))
	if target.URL, err = remote.ParseURL(cmp.Or(in.nodeURL(), running.SocketURL())); err != nil {
		return target, usageError("%w", err)
	}
	switch {
	case in.Bool("insecure") || slices.Contains([]string{"1", "true"}, strings.ToLower(nodeVariable("INSECURE"))):
		target.TLS = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // as the user has asked
	case running.Serves(target.URL.String()):
		target.TLS, err = running.TLS()
	case nodeVariable("CA") != "":
		target.TLS, err = trusting(nodeVariable("CA"))
	}
	return target, err
}

func trusting(path string) (*tls.Config, error) {
	text, err := readText(path, maxInput)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if err == nil && !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
		err = errors.New(path + " holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("SVEN_NODE_CA: %w; save there what `sven node export-ca` prints on the node", err)
	}
	return config, nil
}

// relay stands in for a door that speaks JSON-RPC.
func (in invocation) relay(ctx context.Context, input io.Reader, output io.Writer, hello remote.Hello) error {
	return remote.Relay(ctx, input, output, hello.Door, func() (*remote.Link, error) { return in.dial(ctx, hello) })
}

// passAttachment hands the flags to the sven that Neovim starts. Arguments would show the token to other users.
func (in invocation) passAttachment() error {
	if err := in.refuseOwnSettings(); err != nil {
		return err
	}
	address := in.nodeURL()
	if address == "" {
		running, err := in.app.RunningNode()
		if err != nil {
			return err
		}
		address = running.SocketURL()
	}
	err := errors.Join(os.Setenv("SVEN_NODE_URL", address), os.Setenv("SVEN_NODE_TOKEN", cmp.Or(in.String("token"), nodeVariable("TOKEN"))))
	if in.Bool("insecure") {
		err = errors.Join(err, os.Setenv("SVEN_NODE_INSECURE", "1"))
	}
	return err
}
