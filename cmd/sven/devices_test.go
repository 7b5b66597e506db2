package main

import (
	"regexp"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

const pairedDevices = "~/.config/sven/node/authorized_peers.yaml"

func deviceURI(device *at.World) string {
	return strings.TrimSpace(device.Run("", "node", "id", "--uri").Stdout)
}

// pairDevice returns the node's URL for it.
func pairDevice(t *testing.T, node, device *at.World, flags ...string) string {
	t.Helper()
	out := node.Run("Y\r\n", append([]string{"node", "authorize", deviceURI(device)}, flags...)...)
	url := regexp.MustCompile(`sven://\S+`).FindString(out.Stdout)
	if out.Code != 0 || url == "" {
		t.Fatalf("pairing: %+v", out)
	}
	return url
}

const onLoopback = "swarm: {listen: /ip4/127.0.0.1/tcp/0, mdns: false}\n"

func TestDevicesThatObserveOnlyRead(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{YAML: "control: {listen: /ip4/127.0.0.1/tcp/0}\n"}, at.Member{})
	n, tablet := nodes[0], at.NewWorld(t, at.Setup{Files: map[string]string{"~/.config/sven/node.yaml": onLoopback, "notes.md": "# User\nprivate"}})
	session := n.Node.Editor("").NewSession()
	session.Prompt("the question", at.Say("the answer"))

	url := pairDevice(t, n.World, tablet, "--observer")
	at.Contains(t, nodeSays(t, tablet, 0, "node", "sessions", "--url", url), session.ID, "open")
	at.Contains(t, nodeSays(t, tablet, 0, "node", "sessions", "--url", url, session.ID), "the question", "the answer")
	at.Contains(t, nodeSays(t, n.World, 0, "node", "sessions", "--token", n.Token, session.ID), "the answer")
	at.Contains(t, nodeSays(t, tablet, 1, "node", "sessions", "--url", url, tablet.Path("notes.md")), "No one conversation")
	at.Contains(t, nodeSays(t, tablet, 1, "node", "exec", "--url", url, "x"), "is an observer")
	at.Contains(t, nodeSays(t, tablet, 1, "node", "sessions", "--url", n.Status().Addresses[0]), "turned this device away") // not control.listen
	at.Contains(t, nodeSays(t, tablet, 1, "node", "sessions", "--url", "sven://"+n.ID), "does not say where")
	at.Contains(t, nodeSays(t, n.World, 2, "node", "authorize", "-y", nodes[1].ID), "the id of a peer")

	pairDevice(t, n.World, tablet)
	editor := tablet.Editor("", "--node-url", url)
	editor.NewSession()
	pairDevice(t, n.World, tablet, "--observer")
	n.AwaitLog("a revoked device was cut off")

	n.Write(pairedDevices, "operators: [oops")
	at.Contains(t, nodeSays(t, tablet, 1, "node", "sessions", "--url", url), "turned this device away")
	at.Contains(t, nodeSays(t, n.World, 1, "node", "authorize", "-y", deviceURI(tablet)), "authorized_peers.yaml", "mended")
	equal(t, n.Read(pairedDevices), "operators: [oops")
}
