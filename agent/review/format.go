package review

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/findings"
)

// plain replaces the characters by which a model's or a file's text could drive a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '\uFFFD'
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func relative(dir, path string) string {
	if name, err := filepath.Rel(dir, path); err == nil {
		return name
	}
	return path
}

// Text starts each finding as a compiler would, with paths from dir.
func (r Report) Text(dir string) string {
	var out strings.Builder
	indent := func(text, by string) string {
		return strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n"+by)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s:%d: %s: %s\n", strings.ReplaceAll(relative(dir, f.Path), "\n", `\n`), f.Line, f.Severity, indent(f.Message, "  "))
		if f.Fix != "" {
			fmt.Fprintf(&out, "  Replace %s with:\n    %s\n", f.Lines(), indent(f.Fix, "    "))
		}
		out.WriteString("\n")
	}
	if r.Summary != "" {
		out.WriteString(r.Summary + "\n")
	}
	return plain(out.String())
}

// Tally is such as "1 error, 2 warnings".
func (r Report) Tally() string {
	counts := map[string]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range findings.Severities() {
		if count := counts[severity]; count == 1 || count > 1 && severity == "info" {
			parts = append(parts, fmt.Sprint(count, " ", severity))
		} else if count > 1 {
			parts = append(parts, fmt.Sprint(count, " ", severity, "s"))
		}
	}
	if parts == nil {
		return "no findings"
	}
	return strings.Join(parts, ", ")
}

// level is a severity's name where there are only three, and the least is called other.
func level(f findings.Placed, other string) string {
	if f.Severity == "error" || f.Severity == "warning" {
		return f.Severity
	}
	return other
}

// GitHub gives a workflow command for each finding, with paths from the repository's top.
func (r Report) GitHub(top string) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, f := range r.Findings {
		message := f.Message
		if f.Fix != "" {
			message += "\n\nReplace " + f.Lines() + " with:\n" + f.Fix
		}
		fmt.Fprintf(&out, "::%s file=%s,line=%d,endLine=%d,title=sven::%s\n",
			level(f, "notice"), property.Replace(data.Replace(relative(top, f.Path))), f.Line, f.EndLine, data.Replace(plain(message)))
	}
	return out.String()
}

type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifFile struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		Start int `json:"startLine"`
		End   int `json:"endLine"`
	}
	sarifLocation struct {
		Physical struct {
			File   sarifFile   `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifFix struct {
		Changes [1]struct {
			File         sarifFile `json:"artifactLocation"`
			Replacements [1]struct {
				Region  sarifRegion `json:"deletedRegion"`
				Content sarifText   `json:"insertedContent"`
			} `json:"replacements"`
		} `json:"artifactChanges"`
	}
	sarifResult struct {
		Rule      string           `json:"ruleId"`
		Level     string           `json:"level"`
		Message   sarifText        `json:"message"`
		Locations [1]sarifLocation `json:"locations"`
		Fixes     []sarifFix       `json:"fixes,omitempty"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations [1]struct {
			Successful bool `json:"executionSuccessful"`
		} `json:"invocations"`
		Results []sarifResult `json:"results"`
	}
)

// SARIF gives a log of version 2.1.0, with paths from the repository's top.
func (r Report) SARIF(top, version string, finished bool) string {
	const rule = "finding"
	var run sarifRun
	run.Tool.Driver.Name, run.Tool.Driver.Version = "sven", version
	run.Tool.Driver.Rules = []sarifRule{{rule, sarifText{"A problem that sven found in a review"}}}
	run.Invocations[0].Successful = finished
	// In a message, braces mark a placeholder, and [text](target) a link.
	literal := strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`)
	for _, f := range r.Findings {
		file, region := sarifFile{(&url.URL{Path: relative(top, f.Path)}).String()}, sarifRegion{f.Line, f.EndLine}
		result := sarifResult{Rule: rule, Level: level(f, "note"), Message: sarifText{literal.Replace(f.Message)}}
		result.Locations[0].Physical.File, result.Locations[0].Physical.Region = file, region
		if f.Fix != "" {
			result.Fixes = make([]sarifFix, 1)
			change := &result.Fixes[0].Changes[0]
			change.File, change.Replacements[0].Region, change.Replacements[0].Content = file, region, sarifText{f.Replacement()}
		}
		run.Results = append(run.Results, result)
	}
	log, _ := json.Marshal(struct { // it holds only strings and numbers
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return string(log) + "\n"
}
