package app

import (
	"context"
	"fmt"

	"sven/agent"
	"sven/agent/node/channels"
	"sven/cmd/internal/config"
)

// adapter gives a channel its Adapter. It connects to nothing.
type adapter func(node *nodeAssembly, channel *channels.Channel) error

func adapters() map[string]adapter {
	return map[string]adapter{
		"telegram": adaptTelegram,
		"whatsapp": adaptWhatsApp,
		"signal":   adaptSignal,
		"discord":  adaptDiscord,
		"matrix":   adaptMatrix,
		"irc":      adaptIRC,
	}
}

// directory lists the channels that are active, without their adapters.
func directory(node *config.LoadedNode) channels.Directory {
	all := channels.Directory{Owner: node.Owner}
	for _, channel := range node.Channels.Configured() {
		if !channel.Enabled {
			continue
		}
		active := channels.Channel{Name: channel.Name}
		for _, user := range channel.AllowedUsers {
			user, _ = channels.Spell(channel.Name, user) // the node reports one that is misspelt
			active.Allowed = append(active.Allowed, user)
		}
		all.Channels = append(all.Channels, active)
	}
	return all
}

// adaptChannels gives each active channel its adapter.
func (a *App) adaptChannels(node *nodeAssembly) (channels.Directory, error) {
	all := directory(node.config)
	for i := range all.Channels {
		channel := &all.Channels[i]
		for _, user := range channel.Allowed {
			if _, err := channels.Spell(channel.Name, user); err != nil {
				return all, fmt.Errorf("channels.%s.allowed_users: %w", channel.Name, err)
			}
		}
		if err := adapters()[channel.Name](node, channel); err != nil {
			return all, fmt.Errorf("channels.%s: %w", channel.Name, err)
		}
	}
	return all, nil
}

// addChannels adds the chat channels, and sets the node's post.
func (a *App) addChannels(node *nodeAssembly) error {
	loaded, err := a.Config(node.workspace)
	if err != nil {
		return err
	}
	settings := channels.Settings{
		Workspace: node.workspace, Patience: seconds(loaded.Tools.ApprovalTimeoutSecs), Transcribe: transcription(loaded),
		Health: a.recordChannels(a.LogSettings(node.workspace).Mask),
	}
	if settings.Directory, err = a.adaptChannels(node); err != nil {
		return err
	}
	gateway, rings := channels.New(a.Engine, settings), node.presence.Rings()
	node.post = gateway
	a.Engine.Sharing.Unwatched = func(session *agent.Session) agent.Client {
		conversation, _ := a.Engine.Store.Get(session.ID) // the question can do without a title
		return gateway.Owner("the conversation “" + conversation.Title + "”")
	}
	node.Service("channels", func(ctx context.Context) error { return gateway.Run(ctx, rings) })
	return nil
}

// chatOf gives the address of the chat that a conversation is held in, or "".
func (a *App) chatOf(conversation string) (string, error) {
	chat, found, err := a.Engine.Store.ChatOf(conversation)
	if !found {
		return "", err
	}
	return chat.String(), nil
}

func (a *App) channelSender(to assembly) channels.Sender {
	return channels.Sender{
		Directory: directory(to.node.LoadedNode), TextOnly: []string{"irc"}, Store: a.Engine.Store, Gate: to.kit.Gate, Conversation: to.id,
		Ring: a.RingNode,
	}
}
