package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/node/mesh"
	"sven/agent/node/talk"
	"sven/agent/store"
	"sven/cmd/internal/console"
)

func peerChatCommand() *cli.Command {
	return &cli.Command{Name: "chat", Usage: "talk to a peer's agent, a message a line", ArgsUsage: "PEER", Action: withApp(chatWithPeer)}
}

func peerSearchCommand() *cli.Command {
	return &cli.Command{
		Name: "search", Usage: "search the direct messages exchanged with peers", ArgsUsage: "REGEX", Action: withApp(searchPeerMessages),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "peer", Aliases: []string{"p"}, Usage: "only those of this `PEER`"},
			&cli.IntFlag{Name: "limit", Value: 40, Usage: "show the newest `N` matches"},
		},
	}
}

func chatWithPeer(ctx context.Context, in invocation) error {
	if in.NArg() != 1 {
		return usageError("name one peer, as in: %s workstation; `sven peer list` shows them", in.FullName())
	}
	loaded, err := in.followedNode()
	if err != nil {
		return err
	}
	err = in.app.Talking(ctx, loaded, func(reach mesh.Reach, service talk.Service) error {
		peer, err := awaitPeer(ctx, reach, in.Args().First())
		if err != nil {
			return err
		}
		entry := &console.Entry{History: in.app.ChatHistory(), Suggest: func(string) (int, []console.Suggestion) { return 0, nil }}
		lines, err := console.Open(os.Stdin, os.Stdout, entry)
		if err != nil {
			return err
		}
		defer lines.Close()
		lead := ""
		if console.IsTerminal(os.Stdin) {
			lead = peer.Name() + ": "
		}
		chat := talk.Chat{
			Service: service, Peer: peer.ID, Mode: in.mode, Warn: warnSafely,
			Show: func(text string) {
				if lead != "" {
					text = lead + talk.Indent(text)
				}
				lines.Print(console.Safe(text) + "\n")
			},
		}
		switch lines := lines.(type) {
		case *console.Plain:
			chat.Read = func(ctx context.Context) (string, error) { return lines.ReadLine(ctx, "") }
		case *console.Screen:
			lines.Print("Talking to " + peer.Name() + ". Enter sends, and Ctrl-D ends the chat once the answers are in.\n")
			chat.Read = func(ctx context.Context) (string, error) { return readMessage(ctx, lines) }
			chat.Warn = func(text string) { lines.Print(console.Safe(text) + "\n") }
		}
		return chat.Run(ctx)
	})
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// readMessage gives the terminal back at the end of input, so that Ctrl-C can end the wait for answers.
func readMessage(ctx context.Context, screen *console.Screen) (string, error) {
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case input, open := <-screen.Inputs():
		if !open || input.Leave || input.Text == "/exit" {
			screen.Close()
			return "", io.EOF
		}
		screen.Print(console.Mark + console.Safe(talk.Indent(input.Text)) + "\n")
		return input.Text, nil
	}
}

// awaitPeer gives a stand-in for the node the time to find the peer, and to learn the name that it announces.
func awaitPeer(ctx context.Context, reach mesh.Reach, name string) (mesh.Peer, error) {
	_, standsIn := reach.(*mesh.Mesh)
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		peers, err := reach.Peers(ctx)
		if err != nil {
			return mesh.Peer{}, err
		}
		peer, err := mesh.Find(peers, name)
		if peer.Connected || !standsIn || time.Now().After(deadline) || !slices.ContainsFunc(peers, func(p mesh.Peer) bool { return !p.Connected }) {
			if err != nil {
				return peer, usageError("%w", err)
			}
			// An attempt tells the user why the peer is away before they have typed anything.
			stream, err := reach.Open(ctx, peer.ID, talk.Protocol)
			if err == nil {
				_ = stream.Close()
			}
			return peer, err
		}
	}
}

func searchPeerMessages(_ context.Context, in invocation) error {
	if in.NArg() != 1 {
		return usageError("give one regular expression, as in: %s '(?i)build failed'", in.FullName())
	}
	loaded, err := in.followedNode()
	if err != nil {
		return err
	}
	history, query := in.app.TalkHistory(loaded), store.MessageQuery{Limit: in.Int("limit")}
	if in.IsSet("peer") {
		peer, err := history.Find(in.String("peer"))
		if query.Peer = peer.ID; err != nil {
			return usageError("%w", err)
		}
	}
	found, more, err := history.Search(query, in.Args().First())
	switch {
	case errors.Is(err, talk.ErrBadSearch):
		return usageError("%w", err)
	case err != nil:
		return err
	case len(found) == 0:
		fmt.Fprintln(os.Stderr, "No message matches.")
	case more:
		fmt.Fprintln(os.Stderr, "Older messages match too; --limit shows more.")
	}
	for _, m := range found {
		if _, err := fmt.Println(console.Safe(history.Show(m, talk.MostText))); err != nil {
			return err
		}
	}
	return nil
}
