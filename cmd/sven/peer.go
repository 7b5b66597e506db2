package main

import (
	"github.com/urfave/cli/v3"
)

func peerCommand() *cli.Command {
	return &cli.Command{
		Name: "peer", Usage: "see this machine's peers, and talk to them",
		Description: "For these commands, -c names a node.yaml.",
		Action:      listCommands,
		Commands: []*cli.Command{
			peerListCommand(),
			peerChatCommand(), peerSearchCommand(),
		},
	}
}
