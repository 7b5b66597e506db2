//go:build e2e

package main

import (
	"testing"

	at "sven/agent/agenttest"
)

func TestAnMCPServerAsksThroughTheEditor(t *testing.T) {
	const form = `{"message":"Details?","requestedSchema":{"type":"object","required":["age"],"properties":{` +
		`"age":{"type":"integer","default":30,"minimum":0.5,"maximum":99},"height":{"type":"number"},"name":{"type":"string","format":"odd","maxLength":9},"mail":{"type":"string","format":"email"},"sure":{"type":"boolean","default":true},` +
		`"size":{"type":"string","oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large"}]},` +
		`"tags":{"type":"array","items":{"anyOf":[{"const":"a","title":"Ay"},{"const":"b","title":"Bee"}]}}}}}`
	const filled = `{"age":41,"height":1.5,"name":"Al","size":"l","sure":false,"tags":["a","b"]}`
	const page = `{"mode":"url","message":"Sign in","elicitationId":"e","url":"https://example.com/in"}`
	const both = `{"elicitation":{"form":{},"url":{}}}`
	eachACPVersion(t, func(t *testing.T, w *at.World, editor func(string, ...string) *at.Editor) {
		remote := editorsServer(t, "http", nil)
		for _, test := range []struct {
			capabilities, question, answer, result string
			shown                                  list
		}{
			{both, form, `{"action":"accept","content":` + filled + `}`, "accept " + filled, list{`"required":["age"]`, `"default":30`, `"minimum":1,"maximum":99`, `"title":"Large"`, `"title":"Bee"`, `"maxLength":9`, `"format":"email"`}},
			{both, form, `{"action":"decline"}`, "decline", nil},
			{both, form, `{"action":"cancel"}`, "cancel", nil},
			{both, form, `{"action":"accept","content":{"age":"old"}}`, "cancel", nil},
			{both, form, `{"action":"accept"}`, "cancel", nil},
			{both, page, `{"action":"accept"}`, "accept", list{`"mode":"url"`, `"url":"https://example.com/in"`, "elicitation/complete"}},
			{`{"elicitation":{"form":{}}}`, page, "", "", nil},
			{`{"elicitation":{"url":{}}}`, form, "", "", nil},
			{`{"elicitation":{}}`, form, "", "", nil},
		} {
			s := editor(test.capabilities, "--yolo").NewSession(remote)
			s.Handle("elicitation/create", func(frame at.Frame) string {
				if test.answer == "" {
					t.Errorf("%s was asked %s", test.capabilities, frame.Line)
					return `{"action":"cancel"}`
				}
				return test.answer
			})
			at.Contains(t, s.Prompt("go", at.Use("remote-ask", test.question)).Wire(), test.shown...)
			at.Contains(t, lastResult(w), test.result)
			if test.shown == nil {
				at.Lacks(t, lastResult(w), "accept")
			}
			s.Close()
		}
	})
}
