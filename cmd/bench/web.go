package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	at "sven/agent/agenttest"
)

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset,omitempty"`
}

// webPages times web_fetch over MCP, from a server on loopback. Each fetch downloads and converts the whole page.
func webPages(b *bench) {
	w := at.NewWorld(b, at.Setup{Sandbox: true, Unchecked: true, Env: []string{"AKVAN_ALLOW_PRIVATE_URLS=true"}})
	h := b.svenHost(w, at.OldEra)
	defer h.close()
	for i, c := range []struct{ name, kind, body string }{
		{"plain text of 20 KB", "text/plain", strings.Repeat("It follows links.\n", 1100)},
		{"HTML of 20 KB", "text/html", htmlPage(20e3)}, {"HTML of 500 KB", "text/html", htmlPage(500e3)}, {"HTML of 5 MB", "text/html", htmlPage(5e6)},
		{"PDF of 10 pages", "application/pdf", manual(10)}, {"PDF of 200 pages", "application/pdf", manual(200)}, {"PDF of 2,000 pages", "application/pdf", manual(2000)},
	} {
		path := fmt.Sprint("/page/", i)
		servePage(w, path, c.kind, c.body)
		fetch := func(offset int) []time.Duration {
			return repeat(3, func() time.Duration {
				took, text := h.call("web_fetch", fetchArgs{strings.TrimSuffix(w.Model.URL(), "/v1") + path, offset})
				at.Contains(b, text, "It follows links.")
				return took
			})
		}
		reportTime(c.name, fetch(0)...)
		reportTime("  reading on", fetch(5000)...)
	}
	report("peak resident memory, without the converter's process", peakMB(h.cmd.Process.Pid), "MB")
}

func servePage(w *at.World, path, kind, body string) {
	w.Model.Handle("GET "+path, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(out, body) // the fetch would fail
	})
}

func htmlPage(size int) string {
	const section = `<h2>Reading a file<a href="#read">¶</a></h2><p>The <a href="/api/open">open</a> call gives a <code>File</code>, which <em>must</em> be closed.
<ul><li>It fails if the file is missing.<li>It follows links.</ul><pre><code class="language-go">file, err := os.Open(name)</code></pre>
<table><tr><th>Flag<th>Meaning<tr><td>O_RDONLY<td>Only read</table>`
	return "<title>Manual</title><main>" + strings.Repeat(section, size/len(section))
}

// manual is a PDF with 50 lines on a page, and all pages in one list.
func manual(pages int) string {
	content := "BT /F 10 Tf 12 TL 50 750 Td " + strings.Repeat("(It follows links. It fails if the file is missing.) ' ", 50) + "ET"
	kids := numbered(pages, func(i int) string { return fmt.Sprintf("%d 0 R", i+5) })
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R>>", fmt.Sprintf("<</Type/Pages/Count %d/Kids%v>>", pages, kids), "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	}, numbered(pages, func(int) string { return "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 3 0 R>>>>>>" })...)
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &file, len(objects)+1, &table, file.Len())
}
