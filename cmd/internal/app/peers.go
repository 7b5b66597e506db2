package app

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"sven/acp/peer"
	"sven/agent"
	"sven/tools"
)

// addDelegation has the node take its peers' tasks, and deliver the cancels of those that it gave them.
func (a *App) addDelegation(built *nodeAssembly) error {
	if built.mesh == nil {
		return nil
	}
	desk := peer.NewDesk(peer.Settings{
		Engine: a.Engine, Self: built.mesh.ID(), Version: Version(), Owner: built.post.Owner, Mask: a.LogSettings(built.workspace).Mask,
		Terms: built.termsFor,
	})
	rings := built.presence.Rings()
	built.mesh.Handle(peer.Protocol, desk.Serve)
	built.Service("delegations", desk.Run)
	built.Service("retention", a.prunePeerWork)
	built.Service("recalls", func(ctx context.Context) error { return peer.Recalls(ctx, a.Engine.Store, built.mesh, rings) })
	return nil
}

// termsFor gives the options of a session that works for a peer.
func (built *nodeAssembly) termsFor(id string) (agent.Options, error) {
	terms := built.config.Swarm.TermsFor(id)
	dir, budget := cmp.Or(terms.Workspace, built.workspace), terms.Budget
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return agent.Options{}, fmt.Errorf("the workspace for this peer cannot be made (%w); the node's owner sets it in swarm.peers or swarm.delegated", err)
	}
	return agent.Options{Dir: dir, Mode: tools.Mode(terms.Mode), Visitor: &agent.Visitor{
		Allow:  terms.Allow,
		Read:   terms.Read,
		PerRun: agent.Cap{Dollars: budget.PerRun, Tokens: budget.PerRunTokens},
		PerDay: agent.Cap{Dollars: budget.PerDay, Tokens: budget.PerDayTokens},
	}}, nil
}

// addPeers adds list_peers and delegate_task where a peer is listed. A fault in node.yaml is for the node to report.
func (a *App) addPeers(to assembly) {
	if len(to.node.Swarm.Peers) == 0 {
		return
	}
	desk := &peer.Tools{
		Reach: a.Reach, Store: a.Engine.Store, Workspace: to.kit.Gate.Workspace, Conversation: to.id, Ring: func() { a.RingNode() },
	}
	to.kit.Groups = append(to.kit.Groups, desk.Group())
}
