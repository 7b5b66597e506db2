package agent

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"sven/agent/store"
)

func TestAConversationThatAllHaveLeftLastsAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shared Sharing
		defer shared.Close()
		engine := &Engine{Equip: func(string, Options) (*Kit, error) { return nil, errors.New("it needs none") }}
		for want, wait := range []time.Duration{time.Hour + time.Second, time.Hour - time.Second} {
			shared.leave(shared.open(engine, store.Conversation{ID: "a"}, Options{}))
			if time.Sleep(wait); len(shared.Live()) != want {
				t.Errorf("after %v, open are %v", wait, shared.Live())
			}
		}
	})
}
