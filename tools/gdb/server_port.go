package gdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"sven/tools/gdb/ports"
)

func inUse(port int, by []ports.Listener) error {
	return fmt.Errorf("port %d is in use by %s. If that is a GDB server, call gdb_connect; otherwise choose another port, or pass force to kill a process of the user's", port, ports.Names(by))
}

// checkExposure warns of a server that listens beyond loopback, and refuses one that sven chose.
func (v *server) checkExposure() (remarks []string, err error) {
	const danger = "listens beyond loopback, where anyone who can reach this machine can control the target"
	switch {
	case !ports.Exposed(v.port):
		return nil, nil
	case v.discovered:
		return nil, errors.New("the server was ended, as it " + danger + ". Use another, such as OpenOCD, or pass it as command if the user accepts that")
	}
	return []string{"Tell the user: this server " + danger + ". Bind it to 127.0.0.1; gdbserver ignores that, so give it - in place of the address."}, nil
}

// freePort kills only the processes that the user was shown.
func freePort(ctx context.Context, port int, shown []ports.Listener) error {
	for start, signal := time.Now(), unix.SIGTERM; ctx.Err() == nil; signal = 0 {
		now := ports.Holders(port)
		if now == nil {
			return nil
		}
		if time.Since(start) > 2*killGrace || slices.ContainsFunc(now, func(l ports.Listener) bool { return l.PID != 0 && !slices.Contains(shown, l) }) || shown == nil {
			return inUse(port, now)
		}
		if time.Since(start) > killGrace {
			signal = unix.SIGKILL
		}
		for _, holder := range now {
			if holder.PID != 0 { // as it is for a moment while a process ends
				_ = unix.Kill(holder.PID, signal) // the next round tells
			}
		}
		time.Sleep(pollPause)
	}
	return ctx.Err()
}

// awaitServer watches the system's table of ports, since a trial connection would use up a server that takes only one.
func (d *Debugger) awaitServer(ctx context.Context, v *server) error {
	// Each look reads the descriptors of all processes, so a slow server is looked for less and less often.
	for start := time.Now(); ctx.Err() == nil; time.Sleep(min(pollPause+time.Since(start)/10, time.Second/2)) {
		switch code, ended := v.Ended(); {
		case code == 127:
			return errors.New("the server's program is not installed, or not on PATH; install it, or give another command")
		case ended:
			return fmt.Errorf("the server ended with code %d before it listened. Mend what its output names; for a probe, check that it is plugged in, "+
				"that the board has power, and that no other program uses it", code)
		}
		own := v.ownPorts()
		usual := slices.IndexFunc(own, func(port int) bool { return port == 3333 || port == 2331 || port == 1234 })
		switch waited := time.Since(start); {
		case v.relay != nil && v.relay.answered.Load(), v.relay == nil && ports.Holders(v.port) != nil:
			return nil
		case v.port == 0 && usual >= 0:
			v.port = own[usual]
			return nil
		case v.port == 0 && own != nil && waited >= d.settings.StartupWait:
			v.port = slices.Min(own)
			return nil
		case waited > d.settings.ConnectTimeout:
			return fmt.Errorf("the server did not listen for GDB within %v, so it was ended. Check its options and the probe, or raise tools.gdb.connect_timeout_secs", d.settings.ConnectTimeout)
		}
	}
	return ctx.Err()
}

// ownPorts lists those that the server's processes listen on, if its command did not tell.
func (v *server) ownPorts() (own []int) {
	if v.port != 0 {
		return nil
	}
	consoles := []int{4444, 6666} // OpenOCD opens them before it has found the probe
	for _, l := range ports.Listeners(0) {
		if session, _ := unix.Getsid(l.PID); l.PID != 0 && session == v.ID() && !slices.Contains(consoles, l.Port) {
			own = append(own, l.Port)
		}
	}
	return own
}
