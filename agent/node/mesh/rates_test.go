package mesh

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
)

// comingFrom is a connection that was never made.
type comingFrom struct {
	network.ConnMultiaddrs
	address string
}

func (c comingFrom) RemoteMultiaddr() ma.Multiaddr { return ma.StringCast(c.address + "/tcp/1") }

func TestHandshakesOfOneAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(nil)
		want := func(address string, count int) {
			t.Helper()
			got := 0
			for got < 1000 && g.InterceptAccept(comingFrom{address: address}) {
				got++
			}
			if got != count {
				t.Errorf("%s could start %d, want %d", address, got, count)
			}
		}
		want("/ip4/192.0.2.1", 200)
		want("/ip4/192.0.2.2", 200)
		time.Sleep(time.Second)
		want("/ip4/192.0.2.1", 10)
	})
}

func TestStrangersAreNamedAgainAfterTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r refusals
		for i, want := range []int{1, 2, 1} {
			if r.note(peer.ID([]byte{byte(i)}), comingFrom{address: "/ip4/192.0.2.1"}); len(r.logged) != want {
				t.Errorf("at %v, named are %v", time.Now(), r.logged)
			}
			time.Sleep(301 * time.Second)
		}
	})
}

func TestDialsBackOffToHalfAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var pauses []time.Duration
		last := time.Now()
		keep(ctx, nil, func() (time.Duration, bool) {
			pauses, last = append(pauses, time.Since(last)), time.Now()
			return 0, false
		})
		if final := pauses[len(pauses)-1]; pauses[1] > time.Second/4 || final < 15*time.Second || final > 30*time.Second {
			t.Errorf("the pauses were %v", pauses)
		}
	})
}
