package mcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	wire "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/mark3labs/mcp-go/server"

	"sven/protocol"
)

const (
	stateLife = 10 * time.Minute
	maxParked = 256
)

// question is a request to the host that travels in a result.
type question struct {
	wire.InputRequest
	answer chan jsontext.Value
}

func (q question) key() string {
	key, _, _ := strings.Cut(string(q.Method), "/")
	return key
}

// request asks the host for something, in the way of its era.
func (c *call) request(ctx context.Context, input wire.InputRequest, answer any) error {
	if !c.host.modern() {
		var params any = struct{}{}
		if input.Elicitation != nil {
			params = input.Elicitation
		}
		return c.server.conn.Call(ctx, string(input.Method), params, answer)
	}
	asked := question{input, make(chan jsontext.Value, 1)}
	for questions := c.questions; ; questions = nil {
		select {
		case questions <- asked:
		case given := <-asked.answer:
			return protocol.Decode(given, answer)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// park ends a request with a question, and keeps the call for the retry.
func (c *call) park(asked question) *wire.CallToolResult {
	c.waiting.Store(true)
	state, ok := c.server.parked.put(c, asked)
	if !ok {
		c.cancel()
		return wire.NewToolResultError(fmt.Sprintf("%d calls already wait for an answer; answer those, or wait for them to expire", maxParked))
	}
	result := sdk.NewInputRequestBuilder(state).ToolResult()
	result.InputRequests = wire.InputRequests{asked.key(): asked.InputRequest}
	return result
}

// parking holds the calls that wait for a retry. A state is only a random name
// for one of them: there is nothing in it to forge, and what goes on after the
// answer is the very action that was shown.
type parking struct {
	mu      sync.Mutex
	byState map[string]parkedCall
}

type parkedCall struct {
	*call
	asked    question
	identity [sha256.Size]byte
	expiry   *time.Timer
}

func (p *parking) put(c *call, asked question) (state string, ok bool) {
	state, identity := rand.Text(), identify(c.spec.Name, c.args)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byState) >= maxParked {
		return "", false
	}
	p.byState[state] = parkedCall{c, asked, identity, time.AfterFunc(stateLife, func() {
		if _, _, err := p.take(state, identity); err == nil {
			c.cancel()
		}
	})}
	return state, true
}

func (p *parking) take(state string, identity [sha256.Size]byte) (*call, question, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parked, ok := p.byState[state]
	if !ok {
		return nil, question{}, protocol.Invalidf("the requestState is unknown, used or over %.0f minutes old; send the call again without it", stateLife.Minutes())
	}
	if parked.identity != identity {
		return nil, question{}, protocol.Invalidf("the requestState belongs to another call; retry with the same tool and arguments")
	}
	parked.expiry.Stop()
	delete(p.byState, state)
	return parked.call, parked.asked, nil
}
