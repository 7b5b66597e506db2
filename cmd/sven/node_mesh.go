package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/node/mesh"
	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
)

func nodeIDCommand() *cli.Command {
	return &cli.Command{
		Name: "id", Usage: "print the id that peers and relays list", Action: withNodeConfig(printID),
		Flags: []cli.Flag{&cli.BoolFlag{Name: "uri", Usage: "print what another machine's node needs to pair this one as a device"}},
	}
}

func printID(in invocation, loaded *config.LoadedNode) error {
	if !in.Bool("uri") {
		self, err := mesh.LoadIdentity(loaded.Swarm.KeypairPath)
		if err == nil {
			fmt.Println(self.ID())
		}
		return err
	}
	self, err := mesh.LoadIdentity(loaded.Control.KeypairPath)
	if err == nil {
		fmt.Println(self.URI())
		fmt.Fprintf(os.Stderr, "Give this to `sven node authorize` on the node. It must show the fingerprint %s\n", mesh.Fingerprint(self.ID()))
	}
	return err
}

func nodeRelayCommand() *cli.Command {
	return &cli.Command{
		Name: "relay", Usage: "join listed peers that cannot reach each other, and print the addresses for their swarm.relays",
		Action: withoutArguments(runRelay),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "listen", Usage: "listen on this `MULTIADDR` (default: swarm.listen, or " + app.RelayListen + ")"},
			&cli.StringFlag{Name: "keypair", Usage: "keep its key in this `FILE` (default: swarm.keypair_path)", TakesFile: true},
			formerValueFlag("repo", "the relay publishes nothing in git: put an address that it prints under swarm.relays in each node's node.yaml"),
		},
	}
}

func runRelay(ctx context.Context, in invocation) error {
	loaded, err := in.app.NodeConfig(in.dir)
	if err != nil {
		return usageError("%w", err)
	}
	warnEach(app.ConfigWarnings(loaded.Loaded))
	loaded.Swarm.KeypairPath = cmp.Or(in.String("keypair"), loaded.Swarm.KeypairPath)
	if in.IsSet("listen") {
		loaded.Swarm.Listen = []string{in.String("listen")}
	}
	return in.app.RunRelay(ctx, loaded, func(addresses []string) { fmt.Println(strings.Join(addresses, "\n")) })
}

// describeMesh adds to describeNode, if the node has peers or devices.
func describeMesh(ctx context.Context, in invocation) {
	status, err := in.app.MeshSocket().Status(ctx)
	if err != nil {
		return
	}
	rows := [][2]string{{"id", status.ID}}
	for _, address := range status.Addresses {
		rows = append(rows, [2]string{"address", address})
	}
	for _, uri := range status.URIs {
		rows = append(rows, [2]string{"devices", uri})
	}
	for _, relay := range status.Relays {
		rows = append(rows, [2]string{"relay", relay.ID + " " + relay.State()})
	}
	connected := 0
	for _, peer := range status.Peers {
		if peer.Connected {
			connected++
		}
	}
	if len(status.Peers) > 0 {
		rows = append(rows, [2]string{"peers", fmt.Sprintf("%d of %d connected", connected, len(status.Peers))})
	}
	printRows(rows)
}
