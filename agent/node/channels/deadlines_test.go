package channels

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sven/agent"
	"sven/agent/store"
	"sven/tools"
)

// lateService connects after a while, and then takes every message.
type lateService struct{ down time.Duration }

func (s lateService) Listen(ctx context.Context, inbox Inbox) error {
	time.Sleep(s.down)
	inbox.Connected("")
	<-ctx.Done()
	return nil
}

func (lateService) Split(text string) []Part { return []Part{{Text: text}} }

func (lateService) Send(context.Context, string, Outgoing) (string, error) { return "", nil }

func runGateway(t *testing.T, service Adapter) *Gateway {
	engine := &agent.Engine{Store: store.New(t.TempDir()), Sharing: &agent.Sharing{}}
	g := New(engine, Settings{
		Directory: Directory{Channels: []Channel{{Name: "test", Adapter: service, Allowed: []string{"owner"}}}},
		Health:    func(string, string) {},
	})
	ended := make(chan error)
	go func() { ended <- g.Run(t.Context(), nil) }()
	t.Cleanup(func() {
		if err := errors.Join(<-ended, engine.Store.Close()); err != nil {
			t.Error(err)
		}
	})
	return g
}

func TestAFailingCallIsGivenUpAfterADayOfBeingConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const down = 72 * time.Hour
		g, began, fault := runGateway(t, lateService{down}), time.Now(), errors.New("bad gateway")
		var tried []time.Time
		err := g.links["test"].insist(t.Context(), func(context.Context) error {
			tried = append(tried, time.Now())
			return fault
		})
		first, last := tried[1].Sub(tried[0]), time.Since(tried[len(tried)-2])
		if lasted := time.Since(began) - down; !errors.Is(err, fault) || (lasted-24*time.Hour).Abs() > 2*time.Hour || first > time.Second/4 || last > 5*time.Minute {
			t.Errorf("got %v after %v, with pauses from %v to %v", err, lasted, first, last)
		}
	})
}

func TestTheOwnerHasEightHoursToAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := runGateway(t, lateService{}), time.Now()
		answer, err := g.Owner("a job").Approve(t.Context(), tools.Request{Answers: []tools.Answer{tools.Once, tools.Deny}})
		if answer != tools.Deny || err == nil || !strings.Contains(err.Error(), "did not answer within 8 h") || time.Since(began) != 8*time.Hour {
			t.Errorf("got %v, %v after %v", answer, err, time.Since(began))
		}
	})
}
