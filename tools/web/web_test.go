package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"sven/tools"
	"sven/tools/permission"
)

const key = "key-4f9a1c7e20b3"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// vendors stands in for all four, and refuses what their documents say that they do.
func vendors(w http.ResponseWriter, r *http.Request) {
	query, bang := r.FormValue("q"), strings.Contains(" "+r.FormValue("q"), " !")
	switch r.Method + " " + r.URL.Path {
	case "GET /res/v1/web/search":
		count, _ := strconv.Atoi(r.FormValue("count"))
		switch {
		case r.Header.Get("X-Subscription-Token") != key:
			http.Error(w, `{"type":"ErrorResponse","error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"No."}}`, http.StatusUnprocessableEntity)
		case count < 1 || count > 20 || r.Header.Get("Accept") != "application/json":
			http.Error(w, `{"type":"ErrorResponse","error":{"code":"VALIDATION"}}`, http.StatusUnprocessableEntity)
		case query == "nothing":
			fmt.Fprint(w, `{"type":"search"}`)
		default:
			fmt.Fprint(w, `{"type":"search","web":{"results":[{"title":"A &amp; B","url":"https://a.test/?x=1&y","description":"About\nit"}]}}`)
		}
	case "GET /search":
		switch {
		case r.FormValue("format") != "json" || query == "no json":
			w.WriteHeader(http.StatusForbidden)
		case bang:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case query == "nothing":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[]}`)
		case query == "broken":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["google","timeout"]]}`)
		default:
			fmt.Fprint(w, `{"results":[{"title":"A & B","url":"https://a.test/?x=1&y","content":"About it"},{"url":null}]}`)
		}
	case "POST /html/":
		switch {
		case bang:
			w.WriteHeader(http.StatusSeeOther)
		case query == "robot":
			http.Error(w, `<form id="challenge-form"></form>`, http.StatusAccepted)
		case query == "nothing":
			fmt.Fprint(w, `<div id="links"><div class="result web-result result--no-result"><div class="no-results">No results.</div></div></div>`)
		case query == "redesigned":
			fmt.Fprint(w, `<p>Hello`)
		default:
			fmt.Fprint(w, `<div id="links"><div class="result result--ad"><h2><a class="result__a" href="https://ad.test">Ad</a></h2></div>
				<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1%26y&amp;rut=1">A &amp; B</a></h2>
				<a class="result__snippet">About <b>it</b></a></div></div>`)
		}
	case "POST /v2/search", "POST /v2/scrape":
		var body struct {
			Query, URL    string
			Limit, MaxAge int
			Formats       []string
		}
		err := json.UnmarshalRead(r.Body, &body, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true))
		switch {
		case r.Header.Get("Authorization") != "Bearer "+key:
			http.Error(w, `{"success":false,"error":"Unauthorized: `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		case err != nil || body.Limit > 100 || r.Header.Get("Content-Type") != "application/json":
			http.Error(w, `{"success":false,"error":"Bad Request"}`, http.StatusBadRequest)
		case body.Query == "broke":
			http.Error(w, `{"success":false,"error":"Insufficient credits"}`, http.StatusPaymentRequired)
		case body.Query == "nothing":
			fmt.Fprint(w, `{"success":true,"data":{}}`)
		case strings.HasSuffix(body.URL, "/gone"):
			fmt.Fprint(w, `{"success":true,"data":{"markdown":"Oops","metadata":{"statusCode":404}}}`)
		case body.URL != "":
			fmt.Fprint(w, `{"success":true,"data":{"markdown":"scraped","metadata":{"title":"T","statusCode":200}}}`)
		default:
			fmt.Fprint(w, `{"success":true,"data":{"web":[{"title":"A & B","url":"https://a.test/?x=1&y","description":"About it"}]}}`)
		}
	default:
		http.NotFound(w, r)
	}
}

func TestBackends(t *testing.T) {
	address := serve(t, vendors)
	cases := [][4]string{
		{Brave, "go", "the key was refused (422", "wrong"},
		{Brave, strings.Repeat("a ", 51), "50 words"},
		{Brave, strings.Repeat("a ", 50), "About it"},
		{Brave, strings.Repeat("é", 400), "About it"},
		{Brave, strings.Repeat("é", 401), "400 characters"},
		{DuckDuckGo, strings.Repeat("é", 499), "About it"},
		{DuckDuckGo, strings.Repeat("é", 500), "499 characters"},
		{SearXNG, "no json", "search.formats"},
		{SearXNG, "broken", "google timeout"},
		{DuckDuckGo, "robot", "a robot's"},
		{DuckDuckGo, "redesigned", "not in the form"},
		{Firecrawl, "go", "the key was refused (401 Unauthorized: Bearer [key])", "wrong"},
		{Firecrawl, "broke", "no credit left (402 Insufficient credits)"},
		{"bing", "go", "choose brave"},
	}
	for _, name := range []string{Brave, SearXNG, DuckDuckGo, Firecrawl} {
		cases = append(cases, [4]string{name, "css !important & more", "[{A & B https://a.test/?x=1&y About it}] <nil>"}, [4]string{name, "nothing", "[] <nil>"})
	}
	for _, c := range cases {
		if got := fmt.Sprint(Backend{c[0], address, cmp.Or(c[3], key)}.Search(t.Context(), c[1], maxHits)); !strings.Contains(got, c[2]) {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func TestAPageIsKeptForAQuarterOfAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, address := &web{}, &url.URL{Scheme: "https", Host: "a.test"}
		w.keep(address, page{})
		time.Sleep(15*time.Minute - time.Second)
		_, before := w.recall(address)
		time.Sleep(time.Second)
		if _, after := w.recall(address); !before || after {
			t.Errorf("kept until then: %v, and after: %v", before, after)
		}
	})
}

func TestRateLimits(t *testing.T) {
	for _, c := range []struct {
		header          http.Header
		refusals, calls int32
		fails           bool
	}{
		{http.Header{"Retry-After": {"0"}}, 2, 3, false},
		{http.Header{"Retry-After": {"0"}}, 9, maxTries, true},
		{http.Header{"Retry-After": {"60"}}, 1, 1, true},
		{http.Header{"X-Ratelimit-Limit": {"1, 2000"}, "X-Ratelimit-Remaining": {"0, 9"}, "X-Ratelimit-Reset": {"1, 99999"}}, 1, 2, false},
		{http.Header{"X-Ratelimit-Limit": {"1, 2000"}, "X-Ratelimit-Remaining": {"1, 0"}, "X-Ratelimit-Reset": {"1, 99999"}}, 1, 1, true},
	} {
		var calls atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) > c.refusals {
				vendors(w, r)
				return
			}
			for name, values := range c.header {
				w.Header().Set(name, values[0])
			}
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if _, err := (Backend{Brave, address, key}).Search(t.Context(), "go", 1); (err != nil) != c.fails || calls.Load() != c.calls {
			t.Errorf("%+v: %v after %d calls", c, err, calls.Load())
		}
	}
}

type noGrants struct{}

func (noGrants) Grant(string) error { return nil }

func (noGrants) Grants() ([]string, error) { return nil, nil }

// With a proxy of the test's own and a table for DNS, no other address is dialled or resolved.
func TestProxiesAndFirecrawlKeepToTheAddressRules(t *testing.T) {
	proxy, _ := url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "http://inside.test/")
			w.WriteHeader(http.StatusFound)
		}
		_, _ = io.WriteString(w, "proxied "+r.Host)
	}))
	w := &web{
		gate: &tools.Gate{Workspace: &tools.Workspace{}, Grants: noGrants{}}, proxy: http.ProxyURL(proxy),
		lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			public, private := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("127.0.0.1")
			return map[string][]netip.Addr{"outside.test": {public}, "inside.test": {public, private}}[host], nil
		},
	}
	firecrawl := Backend{Firecrawl, serve(t, vendors), key}
	for _, c := range []struct {
		url     string
		extract Backend
		answer  tools.Answer
		want    string
	}{
		{"outside.test", Backend{}, tools.Deny, "proxied outside.test"},
		{"inside.test", Backend{}, tools.Deny, "denied"},
		{"outside.test/moved", Backend{}, tools.Deny, "denied"},
		{"outside.test/moved", Backend{}, tools.Once, "proxied inside.test"},
		{"outside.test", firecrawl, tools.Deny, "{T scraped}"},
		{"outside.test/gone", firecrawl, tools.Deny, "404 Not Found"},
		{"inside.test", firecrawl, tools.Deny, "denied"},
		{"inside.test", firecrawl, tools.Once, "proxied inside.test"},
	} {
		w.Extract = c.extract
		address, _ := permission.ParseURL("http://" + c.url)
		user := tools.User{Consent: &tools.Consent{}, Approve: func(context.Context, tools.Request) (tools.Answer, error) { return c.answer, nil }}
		if got, err := w.load(t.Context(), &tools.Permit{User: user}, address); !strings.Contains(fmt.Sprint(got.Document, err), c.want) {
			t.Errorf("%+v: %v, %v", c, got, err)
		}
	}
}

// A name may resolve anew after it was admitted, so the dialler has the last word.
func TestTheDiallerJudgesEachAddress(t *testing.T) {
	address, _ := permission.ParseURL(serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	w := &web{gate: &tools.Gate{Workspace: &tools.Workspace{}, Grants: noGrants{}}, proxy: http.ProxyURL(nil)}
	d := download{web: w, permit: &tools.Permit{User: tools.User{Consent: &tools.Consent{}}}}
	if _, err := d.try(t.Context(), address); !errors.As(err, new(unadmitted)) {
		t.Errorf("got %v", err)
	}
}

func FuzzPartsMakeTheWhole(f *testing.F) {
	f.Add("añb\n日本語\nend", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		text = tools.Mend(strings.ReplaceAll(text, "[", ""))
		joined := ""
		for offset := 1; offset > 0; {
			shown, note, _ := strings.Cut(part(text, offset, int(size)+1, int(size)+4), "\n\n[")
			_, next, _ := strings.Cut(note, "offset ")
			offset, _ = strconv.Atoi(strings.TrimSuffix(next, ".]"))
			joined += shown
		}
		if joined != text {
			t.Errorf("got %q", joined)
		}
	})
}
