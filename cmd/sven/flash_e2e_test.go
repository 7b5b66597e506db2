//go:build e2e

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

// slowFlash serves one GDB as a probe would. Its flash takes two seconds to erase, and is not done before finish has ended.
func slowFlash(finish context.Context, t *testing.T) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	answer := func(packet string) string {
		switch name, _, _ := strings.Cut(packet, ":"); {
		case name == "qSupported":
			return "PacketSize=400;qXfer:memory-map:read+"
		case name == "qXfer":
			return `l<memory-map><memory type="flash" start="0" length="0x10000"><property name="blocksize">0x400</property></memory>` +
				`<memory type="ram" start="0x20000000" length="0x10000"/></memory-map>`
		case name == "?":
			return "S05"
		case name == "g":
			return strings.Repeat("00000000", 17)
		case name == "vFlashErase":
			time.Sleep(2 * time.Second)
			return "OK"
		case name == "vFlashDone":
			<-finish.Done()
			return "OK"
		case name == "vFlashWrite", strings.ContainsAny(name[:1], "!HPXD"):
			return "OK"
		case name[0] == 'm':
			return "00"
		}
		return ""
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		gdb, err := listener.Accept()
		if err != nil {
			return
		}
		defer gdb.Close()
		defer context.AfterFunc(t.Context(), func() { gdb.Close() })()
		for packets := bufio.NewReader(gdb); ; {
			text, err := packets.ReadString('#')
			if err != nil {
				return
			}
			_, packet, _ := strings.Cut(strings.TrimSuffix(text, "#"), "$")
			fmt.Fprint(gdb, "+")
			reply, sum := answer(packet), byte(0)
			for _, char := range []byte(reply) {
				sum += char
			}
			fmt.Fprintf(gdb, "$%s#%02x", reply, sum)
		}
	})
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	return listener.Addr().(*net.TCPAddr).Port
}

func TestFirmwareIsFlashedSlowly(t *testing.T) {
	b := newBoard(t)
	flashing, finish := context.WithCancel(t.Context())
	defer finish()
	b.call("gdb_connect", fmt.Sprintf(`{"port":%d}`, slowFlash(flashing, t)))
	b.gdb("info mem", "flash blocksize 0x400")
	b.session.Answer("once")
	b.w.Model.Play(at.Use("gdb_command", `{"command":"load","timeout_secs":1}`))
	turn := b.session.Begin("flash it")
	turn.Until("KiB written")
	finish()
	at.Contains(t, strings.Join(turn.Wait().Questions(), ""), "overwrites the target's firmware")
	at.Contains(t, lastResult(b.w), "Loading section .text", "Transfer rate")
}
