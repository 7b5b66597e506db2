package voice

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowLongCallsAreAwaitedAndHeldBack(t *testing.T) {
	// Twilio has a call that ended when the bubble's clock starts, and never ends another.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"sid":"CA2","status":"in-progress","calls":[{"sid":"CA1","status":"completed","end_time":"Sat, 01 Jan 2000 00:00:00 +0000"}]}`)
	}))
	defer server.Close()
	server.Config.SetKeepAlivesEnabled(false) // an open connection would keep that clock from moving
	synctest.Test(t, func(t *testing.T) {
		phone := &Phone{URL: server.URL}
		want := func(wait time.Duration, part string, lasts time.Duration) {
			t.Helper()
			time.Sleep(wait)
			began := time.Now()
			result, err := phone.call(t.Context(), url.Values{"To": {"+1"}})
			if got := fmt.Sprint(result.Text, err); !strings.Contains(got, part) || time.Since(began) != lasts {
				t.Errorf("got %q after %v, want %q after %v", got, time.Since(began), part, lasts)
			}
		}
		want(119*time.Second, "answered in the last two minutes", 0)
		want(time.Second, "still going on after ten minutes", 10*time.Minute)
		phone.doubts.Store("+1", time.Now())
		want(599*time.Second, "may have gone through", 0)
		want(time.Second, "was placed, so do not call again", 10*time.Minute)
	})
}
