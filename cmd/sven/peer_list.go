package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/node/mesh"
)

func peerListCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "show the listed peers, and which can be reached", Action: withoutArguments(listPeers),
		Flags: []cli.Flag{&cli.FloatFlag{Name: "timeout", Value: 3, Usage: "with no node running, look for this many `SECONDS`"}},
	}
}

func listPeers(ctx context.Context, in invocation) error {
	seconds := in.Float("timeout")
	if !(seconds >= 0 && seconds <= 3600) {
		return usageError("--timeout must be from 0 to 3600 seconds")
	}
	peers, err := in.app.Reach().Peers(ctx)
	if errors.Is(err, mesh.ErrNoMesh) {
		limited, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
		defer cancel()
		peers, err = in.surveyPeers(limited)
	} else if running, absent := in.app.RunningNode(); absent == nil {
		warnOfEdits(in, running)
	}
	if err != nil {
		return err
	}
	if len(peers) == 0 {
		fmt.Println("There are no peers. List what `sven node id` prints on each other machine under swarm.peers in node.yaml, on both sides, and start the node again.")
	}
	for _, peer := range peers {
		fmt.Printf("%s  %s\n", peer.Name(), peer.State())
		card := peer.Card
		printRows([][2]string{
			{"id", peer.ID}, {"name", card.Name}, {"about", card.Description},
			{"can", strings.Join(card.Capabilities, ", ")}, {"rooms", strings.Join(card.Rooms, ", ")},
		})
	}
	return nil
}

func (in invocation) surveyPeers(ctx context.Context) ([]mesh.Peer, error) {
	loaded, err := in.followedNode()
	if err != nil || len(loaded.Swarm.Peers) == 0 {
		return nil, err
	}
	settings := in.app.MeshSettings(loaded)
	if err := settings.Check(); err != nil {
		return nil, usageError("%w", err)
	}
	warnEach(settings.Warnings())
	warn("no node is running with these peers, so they cannot reach this machine; start or restart it")
	return mesh.Survey(ctx, settings)
}
