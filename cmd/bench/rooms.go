package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

// rooms measures a room of real nodes on loopback, each of which lists all the others.
func rooms(*bench) {
	everyone := func(i int) []int { return numbered(i, func(j int) int { return j }) }
	few := func(i int) []int { return slices.Compact([]int{i / 2, i - 1}[max(0, 2-i):]) }
	for _, size := range []int{5, 15, 30} {
		room(fmt.Sprintf("%d nodes, all connected", size), size, everyone)
	}
	for _, size := range []int{15, 30} {
		room(fmt.Sprintf("%d nodes, each dialling two", size), size, few)
	}
}

// room starts nodes that each know the addresses of some earlier ones.
func room(title string, size int, dials func(node int) []int) {
	const posts, settle, watch = 21, 12 * time.Second, 10 * time.Second
	b := &bench{}
	defer b.finish()
	nodes := numbered(size, func(i int) *at.MeshNode { return at.NewMeshNode(b, fmt.Sprint("node", i), at.Setup{}) })
	var addresses []string
	links := 0
	for i, n := range nodes {
		var known []string
		for _, j := range dials(i) {
			known, links = append(known, addresses[j]), links+1
		}
		n.Node = n.World.Node(n.SwarmYAML(nodes, nil, "listen: /ip4/127.0.0.1/tcp/0, mdns: false, bootstrap: ["+strings.Join(known, ", ")+"]"))
		addresses = append(addresses, n.Status().Addresses[0])
		for _, j := range dials(i) {
			n.AwaitPeers(nodes[j])
		}
	}
	fmt.Println(" " + title)
	report("connections, a node", 2*float64(links)/float64(size), "")
	mean := func(measure func(pid int) float64) (sum float64) {
		for _, n := range nodes {
			sum += measure(n.PID)
		}
		return sum / float64(size)
	}
	cpu := func() float64 { return mean(func(pid int) float64 { return processorTime(pid).Seconds() * 1000 }) }
	sent := func() float64 {
		counts := b.bytesSent()
		return mean(func(pid int) float64 { return counts[pid] })
	}

	time.Sleep(settle)
	cpuBefore, sentBefore := cpu(), sent()
	time.Sleep(watch)
	report("idle CPU time in 10 s, a node", cpu()-cpuBefore, "ms")
	idleRate := (sent() - sentBefore) / watch.Seconds()
	report("idle traffic, a node", idleRate, "B/s")
	report("memory, a node", mean(func(pid int) float64 { return residentMB(strconv.Itoa(pid)) }), "MB")
	report("  of it not the binary's own pages", mean(anonymousMB), "MB")
	report("descriptors, a node", mean(func(pid int) float64 {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		b.must(err)
		return float64(len(open))
	}), "")

	databases := numbered(size, func(i int) *store.Store { return b.database(nodes[i].World) })
	var toAll []time.Duration
	began, cpuBefore, sentBefore := time.Now(), cpu(), sent()
	for i := range posts {
		text := fmt.Sprintf("%0200d", i)
		b.run(nodes[i*7%size].World, at.Binary, "tool", "call", "post_to_room", "room=default", "text="+text)
		time.Sleep(100 * time.Millisecond) // so that looking does not compete with the nodes
		// Each node notes when it took the post, and all have the one clock.
		times := numbered(size, func(j int) (taken int64) {
			nodes[j].Eventually("the post to reach "+nodes[j].Name, func() bool {
				newest, err := databases[j].FindPeerMessages(store.MessageQuery{Room: "default", Limit: 1})
				if b.must(err); len(newest) > 0 && newest[0].Text == text {
					taken = newest[0].At
				}
				return taken > 0
			})
			return taken
		})
		toAll = append(toAll, time.Duration(slices.Max(times)-slices.Min(times))*time.Microsecond)
	}
	reportTime("a post of 200 bytes reaches all", toAll...)
	reportTime("  the slowest of 21", slices.Max(toAll))
	report("CPU time a post, a node", (cpu()-cpuBefore)/posts, "ms")
	time.Sleep(4 * time.Second) // the gossip about the last post
	report("bytes sent a post, a node", (sent()-sentBefore-idleRate*time.Since(began).Seconds())/posts, "B")
}

func (b *bench) database(w *at.World) *store.Store {
	database := store.New(w.Path("~/.local/share/sven"))
	b.Cleanup(func() { b.must(database.Close()) })
	return database
}

// bytesSent sums, by process, what the open TCP connections on loopback have sent.
func (b *bench) bytesSent() map[int]float64 {
	listing, err := exec.Command("ss", "-tinpHO", "src", "127.0.0.1").Output()
	b.must(err)
	counts := map[int]float64{}
	for _, found := range regexp.MustCompile(`pid=(\d+).* bytes_sent:(\d+)`).FindAllStringSubmatch(string(listing), -1) {
		pid, _ := strconv.Atoi(found[1])
		count, _ := strconv.ParseFloat(found[2], 64)
		counts[pid] += count
	}
	return counts
}

// directMessages times an exchange between two nodes, and searches of a long history.
func directMessages(b *bench) {
	nodes := at.StartMesh(b, at.Member{Name: "here", Setup: at.Setup{Unchecked: true}}, at.Member{Name: "there"})
	here, there := nodes[0], nodes[1]
	here.Model.Lenient()
	here.Model.Script(func(at.Request) at.Reply { return at.Say("done") })
	there.Model.Lenient()
	there.Model.Script(func(at.Request) at.Reply { return at.Say("yes") })
	s := here.World.Editor("{}").NewSession()
	reportTime("from an editor: send_message, then the answer", repeat(21, func() time.Duration {
		times := b.rounds(here.World, s, []at.Reply{at.Use("send_message", `{"peer":"there","text":"ready?"}`), at.Use("wait_for_message", `{"peer":"there"}`)})
		return times[0] + times[1]
	})...)

	database, stored := b.database(here.World), 0
	for _, size := range []int{10_000, 100_000} {
		for ; stored < size; stored++ {
			text := fmt.Sprintf("Build %d of the firmware passed. %s", stored, strings.Repeat("The probe reports nothing unusual. ", 1+stored%12))
			b.must(database.AddPeerMessage(&store.PeerMessage{At: int64(stored), Peer: there.ID, ID: strconv.Itoa(stored), Text: text}))
		}
		for _, pattern := range []string{"passed", "(?i)watchdog", `\d+\s\w+!`} {
			reportTime(fmt.Sprintf("sven peer search '%s', %d messages", pattern, size), repeat(5, func() time.Duration {
				return timed(func() { b.run(here.World, at.Binary, "peer", "search", pattern, "-p", "there") })
			})...)
		}
	}
}
