package provider

import (
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// pacedServer answers without a socket, so that it runs on synctest's clock. The host's name says how.
type pacedServer struct{}

var servePaced = sync.OnceFunc(func() { httpClient().Transport.(*http.Transport).RegisterProtocol("paced", pacedServer{}) })

func (pacedServer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == "limited" && time.Now().Second() == 0 { // where that clock starts
		return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}, Body: http.NoBody}, nil
	}
	body, stream := io.Pipe()
	go func() {
		const chunk = `{"choices":[{"delta":{"content":"x"}}]}`
		switch r.URL.Host {
		case "steady":
			for range 10 {
				_, _ = io.WriteString(stream, events(chunk))
				time.Sleep(idleLimit - time.Second)
			}
		case "stalling":
			_, _ = io.WriteString(stream, events(chunk))
			<-r.Context().Done()
			stream.CloseWithError(r.Context().Err())
		}
		_, _ = io.WriteString(stream, chatEvents(`"content":"."`))
		stream.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestWaitsLastAsLongAsTheyShould(t *testing.T) {
	servePaced()
	for host, c := range map[string]struct {
		want        string
		retries     int
		least, most time.Duration
	}{
		"steady":   {"|xxxxxxxxxx.|finished", 0, 2990 * time.Second, 2990 * time.Second},
		"stalling": {"sent nothing for 5m0s", 1, 10 * time.Minute, 10*time.Minute + firstBackoff},
		"limited":  {"|.|finished", 1, time.Second, time.Second},
	} {
		p, err := New(Settings{Provider: "openai", APIKey: testKey, BaseURL: "http://" + host + "/v1"})
		if err != nil {
			t.Fatal(err)
		}
		p.(*client).url.Scheme, p.(*client).base.Scheme = "paced", "paced"
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			o := collect(t, p, request())
			contains(t, o.String(), c.want)
			if took := time.Since(start); len(o.retries) != c.retries || took < c.least || took > c.most {
				t.Errorf("%s took %v, with the retries %q", host, took, o.retries)
			}
		})
	}
}
