package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/acp/remote"
	"sven/agent/node/mesh"
	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
	"sven/cmd/internal/wizard"
)

func nodeAuthorizeCommand() *cli.Command {
	return &cli.Command{
		Name: "authorize", Usage: "pair a device, by what `sven node id --uri` prints on it", ArgsUsage: "URI", Action: withDevice(authorizeDevice),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "label", Aliases: []string{"l"}, Usage: "your `NAME` for it"},
			&cli.BoolFlag{Name: "observer", Usage: "let it only read conversations"},
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask"},
		},
	}
}

func nodeRevokeCommand() *cli.Command {
	return &cli.Command{Name: "revoke", Usage: "unpair a device, and cut it off at once", ArgsUsage: "ID|LABEL", Action: withDevice(revokeDevice)}
}

func nodeOperatorsCommand() *cli.Command {
	return &cli.Command{Name: "list-operators", Usage: "list the paired devices", Action: withNodeConfig(listDevices)}
}

func withDevice(action func(context.Context, invocation, *config.LoadedNode) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		if in.NArg() != 1 {
			return usageError("%s takes one %s; see %[1]s --help", in.FullName(), in.ArgsUsage)
		}
		loaded, err := in.followedNode()
		if err != nil {
			return err
		}
		return action(ctx, in, loaded)
	})
}

func authorizeDevice(ctx context.Context, in invocation, loaded *config.LoadedNode) error {
	address, err := mesh.ParseAddress(in.Args().First())
	if err != nil {
		return usageError("%w; give what `sven node id --uri` prints on the device", err)
	}
	if _, isPeer := loaded.Swarm.Peers[address.ID()]; isPeer {
		return usageError("that is the id of a peer, which must not approve its own requests; give what `sven node id --uri` prints on the device")
	}
	paired, err := app.Devices(loaded).List()
	if err != nil {
		return err
	}
	device, rights := mesh.Device{ID: address.ID(), Label: in.String("label"), Role: mesh.Operator}, "It can run tasks as you, and approve them."
	if in.Bool("observer") {
		device.Role, rights = mesh.Observer, "It can read all your conversations."
	}
	if at := slices.IndexFunc(paired, func(d mesh.Device) bool { return d.ID == device.ID }); at >= 0 {
		device.Label = cmp.Or(device.Label, paired[at].Label)
	}
	printRows([][2]string{{"device", device.ID}, {"label", device.Label}})
	fmt.Printf("The device must show the same fingerprint: %s\n", mesh.Fingerprint(device.ID))
	if !in.Bool("yes") && !wizard.Confirm(ctx, os.Stdin, os.Stdout, fmt.Sprintf("%s Pair it as an %s?", rights, device.Role)) {
		return errors.New("nothing was paired; answer y, or add --yes")
	}
	if err := app.Devices(loaded).Authorize(device); err != nil {
		return err
	}
	if !in.app.RingNode() {
		fmt.Println("Paired. Once the node runs, `sven node status` shows the URL for the device.")
		return nil
	}
	uris := awaitURIs(ctx, in.app.MeshSocket())
	if len(uris) == 0 {
		return errors.New("it is paired, but the node does not listen for it; `sven logs errors` says why")
	}
	fmt.Printf("Paired. On the device, set SVEN_NODE_URL, or give --node-url, to one of:\n  %s\n", strings.Join(uris, "\n  "))
	return nil
}

// awaitURIs gives a node the time to start listening for its first device.
func awaitURIs(ctx context.Context, socket mesh.Socket) []string {
	for until := time.Now().Add(10 * time.Second); ctx.Err() == nil && time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if status, err := socket.Status(ctx); err == nil {
			return status.URIs
		}
	}
	return nil
}

func revokeDevice(_ context.Context, in invocation, loaded *config.LoadedNode) error {
	device, err := app.Devices(loaded).Revoke(strings.TrimSpace(in.Args().First()))
	if err != nil {
		return err
	}
	in.app.RingNode()
	fmt.Println("Revoked", strings.TrimSpace(device.ID+" "+device.Label))
	return nil
}

func listDevices(_ invocation, loaded *config.LoadedNode) error {
	devices, err := app.Devices(loaded).List()
	if err != nil {
		return err
	}
	if len(devices) == 0 {
		fmt.Println("No device is paired. `sven node authorize` pairs one.")
		return nil
	}
	table := newTable(os.Stdout)
	fmt.Fprintln(table, "ID\tROLE\tFINGERPRINT\tLABEL")
	for _, device := range devices {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", device.ID, device.Role, mesh.Fingerprint(device.ID), device.Label)
	}
	return table.Flush()
}

// pairedNode is the node at a sven:// URL or a multiaddr, which knows this machine by its device key.
func (in invocation) pairedNode() (remote.Node, error) {
	address, err := mesh.ParseAddress(in.nodeURL())
	if err != nil {
		return remote.Node{}, usageError("the node's URL: %w", err)
	}
	loaded, err := in.app.NodeConfig(in.dir)
	if err != nil {
		return remote.Node{}, usageError("%w", err)
	}
	return remote.Paired(address.ID(), func(ctx context.Context) (net.Conn, error) {
		return mesh.Attach(ctx, loaded.Control.KeypairPath, address, in.app.MeshSettings(loaded))
	}), nil
}
