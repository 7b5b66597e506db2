package main

import (
	"bytes"
	"image"
	"image/png"
	"sync"
	"testing"

	at "sven/agent/agenttest"
)

// exited checks the exit code of a program that was given these arguments.
func exited(t *testing.T, code int, args list, output at.Output) at.Output {
	t.Helper()
	if output.Code != code {
		t.Fatalf("%q: want exit code %d, got %+v", args, code, output)
	}
	return output
}

// nodeSays runs sven, which must end with a code, and returns all that it printed.
func nodeSays(t *testing.T, w *at.World, code int, args ...string) string {
	t.Helper()
	output := exited(t, code, args, w.Run("", args...))
	return output.Stdout + output.Stderr
}

// expectRun runs sven, checks its exit code and parts of what it printed, and returns its standard output.
func expectRun(t *testing.T, w *at.World, code int, args list, parts ...string) string {
	t.Helper()
	output := exited(t, code, args, w.Run("", args...))
	at.Contains(t, output.Stdout+output.Stderr, parts...)
	return output.Stdout
}

// runs is nodeSays for another program.
func runs(t *testing.T, w *at.World, code int, program string, args ...string) string {
	t.Helper()
	output := exited(t, code, append(list{program}, args...), w.Start(w.Command(program, args...))())
	return output.Stdout + output.Stderr
}

// shellIn runs a script in the project, and returns its standard output.
func shellIn(t *testing.T, w *at.World, script string) string {
	t.Helper()
	return exited(t, 0, list{script}, w.Start(w.Command("sh", "-ec", script))()).Stdout
}

// heldReply is a reply that waits for release or the end of the test, and arrived is closed once it is asked for.
func heldReply(t *testing.T, reply at.Reply) (_ at.Reply, arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	reply.Before = func() {
		arrive()
		select {
		case <-released:
		case <-t.Context().Done():
		}
	}
	return reply, arrived, sync.OnceFunc(func() { close(released) })
}

func phonePicture(width, height int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, height)))
	return encoded.Bytes()
}

func pixel() string { return string(phonePicture(2, 2)) }
