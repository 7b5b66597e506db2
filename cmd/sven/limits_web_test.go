//go:build limits

package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	at "sven/agent/agenttest"
)

func pdfOfPages(count int) string {
	return webPDF(fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", count, strings.Repeat("3 0 R ", count)), "BT /F 10 Tf (leaf) Tj ET")
}

// pdfOfSize is filled with a comment, as a real one is with pictures.
func pdfOfSize(size int) string {
	filled := func(filler int) string {
		return webPDF("<</Type/Pages/Count 1/Kids[3 0 R]>>\n%"+strings.Repeat("x", filler), "BT /F 10 Tf (leaf) Tj ET")
	}
	return filled(2*size - len(filled(size)))
}

// This test runs alone, since a conversion has 30 seconds however busy the machine is.
func TestLimitsOfAPage(t *testing.T) {
	const html, plain, pdf = "text/html", "text/plain", "application/pdf"
	const paragraph = `<div class="row"><p>Some words of a long page, with <a href="/there">a link</a> and <b>stress</b>.</p></div>` + "\n"
	largest := pdfOfSize(50 << 20)
	site := newWebSite(t, map[string][2]string{
		"/html": {html, paddedTo(10<<20, "", paragraph, "<p>END")}, "/html+": {html, paddedTo(10<<20+1, "", paragraph, "")},
		"/table": {html, paddedTo(10<<20, "<table>", "<tr><td>2026-03-14</td><td>Reading</td><td>12.5</td></tr>\n", "</table><p>END")},
		"/pdf":   {pdf, largest}, "/pdf+": {pdf, largest + "\n"},
		"/pages": {pdf, pdfOfPages(5000)}, "/pages+": {pdf, pdfOfPages(5001)},
		"/deep": {html, strings.Repeat("<div>", 510) + "END"}, "/deep+": {html, strings.Repeat("<div>", 511) + "END"},
		"/chars": {plain, strings.Repeat("é", 2e6)}, "/chars+": {plain, strings.Repeat("é", 2e6+1)},
		"/greedy": {html, paddedTo(10<<20, "<p>"+seriesOf(400, "<b class=c%d>"), "<p>x", "")}, // each paragraph opens all the tags again
		"/":       {plain, "END"},
	})
	site.HandleFunc("/hop/{left}", func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.PathValue("left")); left > 0 {
			http.Redirect(w, r, fmt.Sprint("/hop/", left-1), http.StatusFound)
		} else {
			fmt.Fprint(w, "END")
		}
	})
	h := at.NewWorld(t, at.Setup{Unchecked: true}).Host(at.OldEra, "", "--yolo")
	fetch := func(path string, offset int, want ...string) string {
		t.Helper()
		return hostGets(t, h, "web_fetch", fmt.Sprintf(`{"url":%q,"offset":%d}`, site.url+path, offset), want...).Text()
	}
	for path, end := range (files{"/html": "END", "/table": "END", "/pages": "[Page 5000]\nleaf"}) {
		var total int
		_, note, _ := strings.Cut(fetch(path, 1, "To read on"), "[Characters 1 to ")
		_, _ = fmt.Sscanf(note, "%d of %d", new(int), &total)
		fetch(path, total-100, end)
	}
	longest := "/?" + strings.Repeat("q", 8192-len(site.url)-2)
	for path, want := range map[string]list{
		"/html+": {"!", "10 MiB", "smaller page"},
		"/pdf":   {"leaf"}, "/pdf+": {"!", "50 MiB", "smaller page"}, "/pages+": {"!", "more than 5000 pages", "another source"},
		"/deep": {"END"}, "/deep+": {"!", "more than 512 deep"},
		"/greedy": {"!", "needs more than 30s or 1024 MiB; look for another source"},
		"/hop/10": {"END"}, "/hop/11": {"!", "more than 10 times"},
		longest: {"END"}, longest + "q": {"!", "8192 bytes"},
	} {
		fetch(path, 1, want...)
	}
	hostGets(t, h, "web_fetch", fmt.Sprintf(`{"url":"%s/chars","max_chars":50001}`, site.url), "[Characters 1 to 50000 of 2000000.")
	several := hostGets(t, h, "web_fetch", fmt.Sprintf(`{"urls":["%s/chars","%[1]s/chars+","%[1]s/3","%[1]s/4","%[1]s/5","%[1]s/6"]}`, site.url),
		"of 2000000", "more than 2000000 characters; read it in parts", "only the first 5 URLs")
	equal(t, strings.Count(several.Text(), `"content":"END"`), 3)
}

func TestLimitOfKeptPages(t *testing.T) {
	t.Parallel()
	site := newWebSite(t, map[string][2]string{"/": {"text/plain", "some text"}})
	h := at.NewWorld(t, at.Setup{}).Host(at.OldEra, "", "--yolo")
	for i, page := range []int{1, 2, 3, 4, 5, 6, 7, 8, 1, 9, 1} {
		hostGets(t, h, "web_fetch", fmt.Sprintf(`{"url":"%s/%d","offset":6}`, site.url, page), "text")
		if i == 8 {
			equal(t, site.hits.Load(), 8)
		}
	}
	equal(t, site.hits.Load(), 10)
}

func TestLimitsOfASummary(t *testing.T) {
	page := func(size int) [2]string { return [2]string{"text/html", strings.Repeat("x", size)} }
	site := newWebSite(t, map[string][2]string{"/5000": page(5000), "/5001": page(5001), "/50000": page(50_000), "/50001": page(50_001), "/360000": page(360_000), "/360001": page(360_001)})
	w, s := start(t, at.Setup{Config: noApprovals})
	extract := func(path string) at.Reply { return at.Use("web_extract", fmt.Sprintf(`{"urls":[%q]}`, site.url+path)) }
	s.Prompt("go", extract("/5000"), site.fetch("/50000"), extract("/5001"), site.fetch("/50001"), site.fetch("/360000"), site.fetch("/360001"))
	results := w.Last().Results()
	equal(t, len(results), 6)
	for i, result := range results {
		equal(t, strings.Contains(result.Text, "a model's summary"), i >= 2)
		equal(t, strings.Contains(result.Text, "from offset 360001, is not summarized"), i == 5)
	}
}

func TestLimitsOfTheWebsTime(t *testing.T) {
	t.Parallel()
	site := newWebSite(t, nil)
	site.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the start")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	w := at.NewWorld(t, at.Setup{Env: list{"SEARXNG_URL=" + site.url}})
	// A converter whose input never ends takes as long as one that loops, and no CPU.
	converter := w.Command(at.Binary, "tools", "convert")
	input, _ := converter.StdinPipe()
	defer input.Close()
	converted := w.Start(converter)
	h := w.Host(at.OldEra, "", "--yolo")
	for _, late := range []at.Pending{h.Begin("web_fetch", at.JSON(files{"url": site.url})), h.Begin("web_search", `{"query":"go"}`)} {
		at.Contains(t, h.Result(late).Text(), "no full answer within 30s; try again later")
	}
	equal(t, converted().Code, 1)
}

func TestLimitsOfASearch(t *testing.T) {
	t.Parallel()
	site := newWebSite(t, nil)
	var asked atomic.Int32
	site.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		var refusals int32
		var wait string
		if _, _ = fmt.Sscanf(r.FormValue("q"), "%d of %s", &refusals, &wait); asked.Add(1) <= refusals {
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.WriteString(w, `{"results":[`+seriesOf(100, `{"url":"https://a.test/%d"},`)+`{"url":"https://a.test/last"}]}`)
	})
	h := at.NewWorld(t, at.Setup{Env: list{"SEARXNG_URL=" + site.url}}).Host(at.OldEra, "")
	for args, want := range map[string]struct {
		requests int32
		hits     int
	}{
		`"go"`: {1, 5}, `"go","count":100`: {1, 100}, `"go","count":101`: {1, 100},
		`"3 of 0"`: {4, 5}, `"4 of 0"`: {4, 0}, `"1 of 10"`: {2, 5}, `"1 of 11"`: {1, 0},
	} {
		asked.Store(0)
		result := h.Use("web_search", `{"query":`+args+`}`).Text()
		equal(t, strings.Count(result, "a.test"), want.hits)
		equal(t, strings.Contains(result, "try again later"), want.hits == 0)
		equal(t, asked.Load(), want.requests)
	}
}
