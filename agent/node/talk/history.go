package talk

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/index/lines"
	"sven/tools"
	"sven/tools/neat"
)

// mostFound is the largest limit of a search.
const mostFound = 1000

// ErrBadSearch wraps a fault in a pattern or a limit.
var ErrBadSearch = errors.New("cannot search")

// History reads what is stored. It needs no node.
type History struct {
	Store *store.Store
	// Listed has the id and the label of each peer in swarm.peers.
	Listed []mesh.Peer
}

// Find also knows a peer by the name that it had in its last message, and one that is listed no more.
func (h History) Find(nameOrID string) (mesh.Peer, error) {
	known, err := h.Store.Correspondents()
	if err != nil {
		return mesh.Peer{}, err
	}
	peers := slices.Clone(h.Listed)
	for _, c := range known {
		at := slices.IndexFunc(peers, func(p mesh.Peer) bool { return p.ID == c.Peer })
		if at < 0 {
			at, peers = len(peers), append(peers, mesh.Peer{ID: c.Peer})
		}
		peers[at].Card.Name = c.Name
	}
	return mesh.Find(peers, nameOrID)
}

// name is the label that the user gives a peer now. Any other name is the peer's own word, and so comes with the end of its id.
func (h History) name(id, stored string) string {
	if at := slices.IndexFunc(h.Listed, func(p mesh.Peer) bool { return p.ID == id }); at >= 0 && h.Listed[at].Label != "" {
		return h.Listed[at].Label
	}
	if stored == "" {
		return id
	}
	return fmt.Sprintf("%s (…%s)", stored, id[max(0, len(id)-6):])
}

// Search gives the newest matches of a pattern, which may be empty, the oldest first.
func (h History) Search(query store.MessageQuery, pattern string) (found []store.PeerMessage, more bool, err error) {
	limit := query.Limit
	if limit < 1 || limit > mostFound {
		return nil, false, fmt.Errorf("%w: the limit is %d; give 1 to %d", ErrBadSearch, limit, mostFound)
	}
	if pattern != "" {
		compiled, err := lines.Compile(pattern, false)
		if err != nil {
			return nil, false, fmt.Errorf("%w: %w", ErrBadSearch, err)
		}
		var reader lines.Reader
		query.Matches = func(text []byte) bool { return reader.Matcher(text)(compiled) }
	}
	query.Limit++
	found, err = h.Store.FindPeerMessages(query)
	more, found = len(found) > limit, found[:min(len(found), limit)]
	slices.Reverse(found)
	return found, more, err
}

// Show gives a message under its time and its parties, in at most room bytes of text.
func (h History) Show(m store.PeerMessage, room int) string {
	who := h.name(m.Peer, m.Name)
	switch {
	case m.Room != "" && m.Outgoing:
		who = fmt.Sprintf("from this node, depth=%d", m.Hops)
	case m.Room != "":
		who = fmt.Sprintf("from %s, depth=%d", who, m.Hops)
	case !m.Outgoing:
		who = "from " + who
	case m.State == store.MessageUnsent:
		who = "to " + who + " (not delivered yet)"
	case m.State == store.MessageFailed:
		who = "to " + who + " (never delivered)"
	default:
		who = "to " + who
	}
	return fmt.Sprintf("%s %s: %s", moment(m.At), who, Indent(tools.Clip(m.Text, room)))
}

// Indent sets in all lines but the first, so that none can pass for another message.
func Indent(text string) string {
	return strings.ReplaceAll(neat.UnixLines(strings.TrimSpace(text)), "\n", "\n    ")
}

func moment(at int64) string { return time.UnixMicro(at).Format("2006-01-02 15:04") }
