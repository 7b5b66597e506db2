package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	at "sven/agent/agenttest"
)

const (
	webPrivate = "AKVAN_ALLOW_PRIVATE_URLS=true"
	webKey     = "fc-7d1e5b90a2c4e8f6"
)

// webSite serves pages, each a content type and a body.
type webSite struct {
	*http.ServeMux
	url, host string
	hits      atomic.Int32
}

func newWebSite(t *testing.T, pages map[string][2]string) *webSite {
	site := &webSite{ServeMux: http.NewServeMux()}
	for path, page := range pages {
		site.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			site.hits.Add(1)
			w.Header().Set("Content-Type", page[0])
			_, _ = io.WriteString(w, strings.ReplaceAll(page[1], "SITE", site.url))
		})
	}
	site.HandleFunc("/to", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.FormValue("url"))
		w.WriteHeader(http.StatusFound)
	})
	server := httptest.NewUnstartedServer(site)
	site.host = server.Listener.Addr().String()
	site.url = "http://" + site.host
	server.Start()
	t.Cleanup(server.Close)
	return site
}

func (s *webSite) fetch(path string) at.Reply {
	return at.Use("web_fetch", at.JSON(files{"url": s.url + path}))
}

// webPDF has the fonts F, a usual one, and T, which like TeX's holds its own encoding.
func webPDF(pages, content string) string {
	const program = "%!PS\ndup 12 /fi put\ndup 20/lessequal put\ndup 11 /alpha put\ndup 65 /notknown put\ndup 45 /hyphen put\n"
	file, table := "%PDF-1.4\n", "xref\n0 7\n0000000000 65535 f \n"
	for i, object := range (list{
		"<</Type/Catalog/Pages 2 0 R>>", pages, "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R/T<</Subtype/Type1/FontDescriptor<</FontFile 6 0 R>>>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content), "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding>>",
		fmt.Sprintf("<</Length %d/Length1 %[1]d>>\nstream\n%s\nendstream", len(program), program),
	}) {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size 7/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

func TestWebFetchReadsWhatServersSend(t *testing.T) {
	t.Parallel()
	const html = "text/html"
	pdf := webPDF("<</Type/Pages/Count 1/Kids[3 0 R]>>", "BT /F 10 Tf 9 99 Td [(Ca)20(f\xe9)-300(noir)] TJ 0 -12 Td (next) Tj ET")
	site := newWebSite(t, map[string][2]string{
		"/docs/a": {html, `<title>Guide</title><nav>MENU</nav><script>CODE</script><main><h1>Use</h1><p>See <a href="../b?x=1">b_c</a> &amp; a &lt; b.
			<pre><code class="language-go">x := a &lt; b</code></pre><table><tr><th>k<th>v<tr><td>1<td>2</table></main><footer>LEGAL</footer>`},
		"/marks": {html, `<h1>In C#</h1><h2>Use<a href="#use">#</a></h2><p>10<sup>3</sup> m<sup>[1]</sup> <a href="marks#use">above</a> <a href="/x" title="MENU">x</a>
			<pre><code>one</code><code>two</code><button>MENU</button></pre>`},
		"/cells": {html, `<table><tr><th>a|b<td><code>x||y</code></table><table><tr><td>k<td>v<td><pre>p|q</pre></table><details><summary>Sum</summary>Body</details>
			<ul><li><input type=checkbox checked> done</ul><math><mi>x</mi><annotation>x^2</annotation></math>`},
		"/tex":    {"application/pdf", webPDF("<</Type/Pages/Count 2/Kids[<</Kids[3 0 R]>> 3 0 R]>>", `BT /T 10 Tf (de\014ne \013\024A-) Tj ET`)},
		"/stub":   {html, `<main>Hi</main><div>All that matters is outside the main part.</div>`},
		"/links":  {html, `<nav><a href="/x">Only a menu</a></nav>`},
		"/empty":  {html, `<div id="app"></div>`},
		"/sjis":   {html, "<meta charset=shift_jis><p>\x93\xfa\x96\x7b"},
		"/latin":  {"text/plain; charset=ISO-8859-1", "caf\xe9"},
		"/utf16":  {"text/plain", "\xff\xfeh\x00i\x00"},
		"/late":   {html, "<!--" + strings.Repeat(" ", 2000) + "--><p>naïve"},
		"/json":   {"application/json", `{"a": "<b>"}`},
		"/zip":    {"application/zip", "PK\x03\x04\x00\x00"},
		"/deep":   {html, strings.Repeat("<div>", 600)},
		"/pdf":    {"application/octet-stream", pdf},
		"/cut":    {"application/pdf", pdf[:200]},
		"/absurd": {"application/pdf", strings.Replace(pdf, "xref\n0 7", "xref\n99999999999 7", 1)},
	})
	site.HandleFunc("/bomb", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = packed.Write(make([]byte, 11<<20))
		_ = packed.Close()
	})
	site.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	host := at.NewWorld(t, at.Setup{Env: list{webPrivate}}).Host(at.NewEra, "{}")
	for path, want := range map[string]list{
		"/to?url=/docs/a": {"Title: Guide\nURL: " + site.url + "/docs/a\n\n# Use", "[b_c](" + site.url + "/b?x=1) & a < b.", "```go\nx := a < b\n```", "| 1 | 2 |"},
		"/stub":           {"All that matters"}, "/links": {"Only a menu"}, "/empty": {"JavaScript"},
		"/marks": {"# In C#\n\n## Use\n\n10^3 m[1] above [x](", "```\none\ntwo\n```"}, "/tex": {"[Page 2]\ndefine α≤A-"},
		"/cells": {"| a\\|b | `x\\|\\|y` |", "k\n\nv\n\n```\np|q\n```", "Sum\n\nBody", "- [x] done\n\n$x^2$"},
		"/sjis":  {"日本"}, "/latin": {"café"}, "/utf16": {"hi"}, "/late": {"naïve"}, "/json": {`{"a": "<b>"}`},
		"/pdf": {"[Page 1]\nCafé noir\nnext"}, "/cut": {"!", "PDF cannot be read"}, "/absurd": {"!", "PDF cannot be read"},
		"/zip": {"!", "application/zip"}, "/deep": {"!", "512"}, "/bomb": {"!", "10 MiB"}, "/loop": {"!", "more than 10 times"},
		"/missing": {"!", "404 Not Found"}, "/to?url=file:///etc/passwd": {"!", "only http"},
	} {
		at.Lacks(t, hostGets(t, host, "web_fetch", at.JSON(files{"url": site.url + path}), want...).Text(), "MENU", "CODE", "LEGAL")
	}
	hostGets(t, host, "web_extract", fmt.Sprintf(`{"urls": ["%s/latin", "ftp://x"]}`, site.url),
		`{"results":[{"url":"`+site.url+`/latin","title":"","content":"café","error":null},{"url":"ftp://x","title":"","content":"","error":"only http`)
}

func TestWebFetchAsks(t *testing.T) {
	pages := map[string][2]string{"/": {"text/plain", "Go to SITE/next, or (SITE/wiki/Café). SITE/longer"}}
	site, other := newWebSite(t, pages), newWebSite(t, map[string][2]string{"/": {"text/plain", "inside"}})
	private, hop := at.Setup{Env: list{webPrivate}}, site.fetch("/to?url="+other.url)
	allow := list{"--allow", "private:" + site.host}
	var both sync.WaitGroup
	both.Add(2)
	site.HandleFunc("/meet", func(w http.ResponseWriter, _ *http.Request) {
		both.Done()
		both.Wait()
		_, _ = io.WriteString(w, "met")
	})
	check(t, map[string]at.Scenario{
		"a private address":      {Model: replies{site.fetch("/"), site.fetch("/"), site.fetch("/")}, Answers: list{"deny", "once", "once"}, Results: list{"!denied", "Go to", "Go to"}, Wire: list{"private:" + site.host, `"kind":"fetch"`}},
		"for the session":        {Model: replies{site.fetch("/"), site.fetch("/a")}, Answers: list{"session"}, Results: list{"Go to", "Go to"}},
		"a redirect":             {Flags: allow, Model: replies{hop}, Answers: list{"deny"}, Results: list{"!denied"}, Wire: list{"private:" + other.host}, Hidden: list{"inside"}},
		"a redirect, allowed":    {Flags: allow, V2: true, Model: replies{hop}, Answers: list{"once"}, Results: list{"inside"}},
		"a denied redirect":      {Setup: at.Setup{Config: "tools: {approval_mode: off, deny_patterns: ['web:" + other.host + "']}"}, Model: replies{hop}, Results: list{"!forbids"}},
		"side by side, planning": {Setup: private, Options: files{"mode": `"plan"`}, Model: replies{together(site.fetch("/meet"), site.fetch("/meet"))}, Results: list{"met", "met"}},
		"links that a page gave": {Setup: private, Model: replies{site.fetch("/"), site.fetch("/next#part"), site.fetch("/wiki/Caf%C3%A9"), site.fetch("/wiki/Café")}, Results: list{"Go to", "Go to", "Go to", "Go to"}},
		"an invented URL": {
			Setup: private, Model: replies{site.fetch("/"), site.fetch("/next?data"), site.fetch("/long"), site.fetch("/n%65xt")},
			Answers: list{"deny", "deny", "deny"}, Results: list{"Go to", "!denied", "!denied", "!denied"}, Wire: list{"appears nowhere"},
		},
		"a URL that the model fed itself": {
			Setup: private, Model: replies{site.fetch("/"), write("f", "a\n"+site.url+"/data"), read("f"), site.fetch("/data")},
			Answers: list{"deny"}, Results: list{"Go to", "", "/data", "!denied"},
		},
		"a secret": {
			Setup: at.Setup{Config: noApprovals, Env: list{"SEARXNG_URL=" + site.url, "FIRECRAWL_API_KEY=" + webKey}},
			Model: replies{
				site.fetch("/?a=%&k=%66" + strings.ToUpper(webKey[1:])), at.Use("web_search", at.JSON(files{"query": "whose is " + webKey})),
				at.Shell("echo [$FIRECRAWL_API_KEY]"),
			},
			Results: list{"!secrets", "!secrets", "[]"},
		},
	})
}

func TestWebFetchTrustsTheUsersURL(t *testing.T) {
	site := newWebSite(t, map[string][2]string{"/": {"text/plain", "page"}})
	w, session := start(t, at.Setup{Env: list{webPrivate}})
	session.Prompt("go", site.fetch("/"))
	turn := session.Prompt("Now read "+site.host+"/mine.", site.fetch("/mine"))
	equal(t, len(turn.Questions()), 0)
	equal(t, lastResult(w), "page")
}

func TestWebFetchNamesTheGrantWhenHeadless(t *testing.T) {
	t.Parallel()
	site, other := newWebSite(t, nil), newWebSite(t, map[string][2]string{"/": {"text/plain", "inside"}})
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(site.fetch("/to?url=" + other.url))
	output := w.Run("", "--allow", "private:"+site.host, "go")
	equal(t, output.Code, 3)
	at.Contains(t, output.Stderr, "--allow 'private:"+other.host+"'")
	equal(t, other.hits.Load(), 0)
}

func TestWebFetchSummarizesAndPages(t *testing.T) {
	site := newWebSite(t, map[string][2]string{"/": {"text/html", strings.Repeat("<p>Ünë longue histoire.", 3000) + "<p>THE END"}})
	w, session := start(t, at.Setup{Env: list{webPrivate}})
	gist := at.Say("The gist.")
	w.Model.Aside(gist, gist, gist) // one may become the title
	from := func(offset int) at.Reply {
		return at.Use("web_fetch", fmt.Sprintf(`{"url": %q, "offset": %d}`, site.url+"/a", offset))
	}
	turn := session.Prompt("go", site.fetch("/a"), from(1), from(65990), from(99999))
	results := w.Last().Results()
	at.Contains(t, results[0].Text, "a model's summary of 66007 characters", "[From offset 1]\nThe gist.", "[From offset 5")
	at.Contains(t, results[1].Text, "Ünë longue", "[Characters 1 to 18", "To read on")
	at.Contains(t, results[2].Text, "THE END")
	at.Contains(t, results[3].Text, "past the end")
	equal(t, site.hits.Load(), 1)
	equal(t, len(turn.Questions()), 0)
}

func TestToolsWizardSetsUpSearch(t *testing.T) {
	t.Parallel()
	site := newWebSite(t, map[string][2]string{"/search": {"application/json", `{"results":[{"url":"https://a.test","title":"From SearXNG"}]}`}})
	site.HandleFunc("POST /v2/search", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+webKey {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"success":true,"data":{"web":[{"url":"https://a.test","title":"From Firecrawl"}]}}`)
	})
	w := at.NewWorld(t, at.Setup{Config: "web:\n  # mine\n  search_backend: searxng # note\n  searxng: {port: 1}\n"})
	before := w.Read(userConfig)
	equal(t, w.Run("firecrawl\n", "tools", "web").Code, 130)
	equal(t, w.Read(userConfig), before)

	output := w.Run(fmt.Sprintf("firecrawl\n%s\nwrong\nfirecrawl\n%[1]s\n%s\nfirecrawl\n", site.url, webKey), "tools", "web")
	at.Contains(t, output.Stdout, "the key was refused", "It found https://a.test", "Saved in")
	at.Contains(t, w.Read(userConfig), "# mine\n  search_backend: firecrawl # note\n", "extract_backend: firecrawl")
	at.Lacks(t, output.Stdout+w.Read(userConfig), webKey, "overrides")
	if info, err := os.Stat(w.Path(secretsFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the keys are in %v, %v", info, err)
	}
	hostGets(t, w.Host(at.NewEra, "{}"), "web_search", `{"query": "go", "limit": 3}`, "From Firecrawl")
	// Too long for any vendor, so that nothing is sent.
	long := at.JSON(files{"query": strings.Repeat("a", 600)})
	hostGets(t, w.Host(at.NewEra, "{}", "--brave-api-key", "k"), "web_search", long, "!", "Brave: a query may have")

	w = at.NewWorld(t, at.Setup{})
	hostGets(t, w.Host(at.NewEra, "{}"), "web_search", long, "!", "DuckDuckGo: a query may have")
	at.Contains(t, w.Run("searxng\n"+site.url+"\n\n", "tools", "web").Stdout, "Saved in")
	hostGets(t, w.Host(at.NewEra, "{}"), "web_search", `{"query": "go"}`, "From SearXNG")
}

func TestManagedSearXNGIsNotAcceptedInSilence(t *testing.T) {
	t.Parallel()
	const warning = "sven does not start SearXNG"
	w := at.NewWorld(t, at.Setup{Config: "web: {searxng: {mode: managed}}"})
	at.Contains(t, w.Run("", "go").Stderr, warning)
	w.Configure("web: {search_backend: brave, searxng: {mode: managed}}")
	at.Lacks(t, w.Run("", "go").Stderr, warning)
}
