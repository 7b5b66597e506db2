package talk

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAChatWaitsFifteenMinutesForItsLastAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, typed := time.Now(), false
		err := Chat{
			Read: func(context.Context) (string, error) {
				if typed {
					return "", io.EOF
				}
				typed = true
				return "hello", nil
			},
			Service: func(ctx context.Context, r Request) (Outcome, error) {
				if r.Wait > 0 {
					<-ctx.Done()
				}
				return Outcome{ID: "m", Fate: WillAnswer}, ctx.Err()
			},
		}.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "no answer came") || time.Since(began) != 15*time.Minute {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}
