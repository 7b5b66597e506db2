package acp

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"sven/agent"
	"sven/agent/model"
	"sven/protocol"
)

// prompt hands a message to the engine, and lets later requests be handled.
func (s *session) prompt(ctx context.Context, request *protocol.Request, blocks []block, key string) (*agent.Turn, error) {
	if s.server.signedOut {
		return nil, errSignedOut
	}
	prompt := agent.Prompt{Typed: true, Key: key}
	for _, content := range blocks {
		block, err := decodeBlock(content)
		if err != nil {
			return nil, err
		}
		prompt.Blocks = append(prompt.Blocks, block)
	}
	if s.Shared() {
		ctx = agent.Outlasting(ctx, protocol.ErrWithdrawn)
	}
	if afar := s.server.Afar; afar != nil && !s.toldOfAfar {
		s.toldOfAfar = true
		s.encoder.Emit(agent.Notice{Text: afar.Notice(s.options.Dir) + " Your editor's MCP servers are not used."})
	}
	s.prompts.mu.Lock() // the turn may end before it is listed
	defer s.prompts.mu.Unlock()
	turn, err := s.Prompt(ctx, s.encoder, prompt)
	if err != nil {
		return nil, err
	}
	answered := make(chan struct{})
	s.prompts.turns[answered] = turn
	request.AfterReply = func() {
		close(answered)
		s.await(turn.Over()) // ctx ends with the handler, and the turn may with ctx
		s.prompts.mu.Lock()
		defer s.prompts.mu.Unlock()
		delete(s.prompts.turns, answered)
	}
	request.Release()
	return turn, nil
}

// openPrompts holds each prompt's turn, by a channel that is closed once its request has been answered.
type openPrompts struct {
	mu    sync.Mutex
	turns map[chan struct{}]*agent.Turn
}

func (p *openPrompts) none() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.turns) == 0
}

// awaitAnswers waits for the answers to all prompts but those that are still held.
func (p *openPrompts) awaitAnswers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for answered, turn := range p.turns {
		if !turn.Held() {
			<-answered
		}
	}
}

func stopReason(stop agent.Stop) sdk.StopReason {
	switch stop {
	case agent.Cancelled:
		return sdk.StopReasonCancelled
	case agent.Truncated:
		return sdk.StopReasonMaxTokens
	case agent.Refused:
		return sdk.StopReasonRefusal
	case agent.StepLimit, agent.Looping, agent.OverBudget:
		return sdk.StopReasonMaxTurnRequests
	default:
		return sdk.StopReasonEndTurn
	}
}

func decodeBlock(content block) (agent.Block, error) {
	switch embedded := content.Resource; {
	case content.Type == "text" && content.Text != nil:
		return agent.Block{Text: *content.Text}, nil
	case content.Type == "image":
		return agent.Block{Image: &model.Image{Data: content.Data}}, nil
	case content.Type == "resource_link" && content.URI != "" && content.Name != nil:
		return agent.Block{URI: content.URI, Name: *content.Name}, nil
	case content.Type != "resource" || embedded == nil:
		return agent.Block{}, protocol.Invalidf("a prompt takes complete blocks of the types text, image, resource_link and resource; this one of type %q is not", content.Type)
	case embedded.Text != nil:
		return agent.Block{URI: embedded.URI, Name: path.Base(embedded.URI), Text: *embedded.Text}, nil
	case strings.HasPrefix(embedded.MIME, "image/"):
		return agent.Block{Image: &model.Image{Data: embedded.Blob}}, nil
	default:
		return agent.Block{URI: embedded.URI, Name: path.Base(embedded.URI), Text: fmt.Sprintf("(%d bytes of binary data, not shown)", len(embedded.Blob))}, nil
	}
}

func encodeBlock(content agent.Block) block {
	switch {
	case content.Image != nil:
		return block{Type: "image", MIME: content.Image.MIME, Data: content.Image.Data}
	case content.URI == "":
		return textBlock(content.Text)
	case content.Text == "":
		return block{Type: "resource_link", Name: &content.Name, URI: content.URI}
	default:
		return block{Type: "resource", Resource: &resource{URI: content.URI, Text: &content.Text}}
	}
}
