package sandbox

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"sven/tools/chans"
	"sven/tools/child"
)

// keeper is a cell's first process. It reaps orphans until its input ends,
// which happens however sven ends, and the kernel then kills the whole cell.
const keeper = `trap 'woken=1' CHLD; echo ready; while woken=; jobs; read -r _ || [ "$woken" ]; do :; done`

const startLimit = 30 * time.Second

// cell is a set of namespaces that bubblewrap made, and that commands enter
// with nsenter. They stay sven's children, with its pipes and exit codes.
type cell struct {
	plan     plan
	bwrap    *child.Process
	lifeline *os.File
	proc     string // the keeper's folder in /proc
	mounts   string
	// owner is the user namespace that owns the others. It is often not the one to run in.
	owner    *os.File
	enter    []string
	commands []*Process
}

// loopback is the network that cells share. Open files keep it while no cell runs.
type loopback struct{ owner, network *os.File }

type programs struct{ bwrap, nsenter, setpriv, env string }

// findPrograms prefers the system's folders, since PATH may lead into a workspace.
var findPrograms = sync.OnceValues(func() (found programs, err error) {
	find := func(name string) string {
		for _, dir := range []string{"/usr/bin/", "/bin/", "/usr/local/bin/", ""} {
			if path, err := exec.LookPath(dir + name); err == nil {
				return path
			}
		}
		err = fmt.Errorf("%s is missing", name)
		return ""
	}
	found = programs{os.Getenv("SVEN_BWRAP"), find("nsenter"), find("setpriv"), find("env")}
	if found.bwrap == "" {
		found.bwrap = find("bwrap")
	}
	return found, err
})

func fdPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// enter returns the words that run a program on the loopback, with the rights of its owner.
func (l *loopback) enter() []string {
	tool, _ := findPrograms() // Check has passed
	return []string{tool.nsenter, "--preserve-credentials", "--user=" + fdPath(l.owner), "--net=" + fdPath(l.network)}
}

func loopbackOf(c *cell) (*loopback, error) {
	owner, err := os.Open(fdPath(c.owner))
	if err != nil {
		return nil, err
	}
	network, err := os.Open(c.proc + "/ns/net")
	if err != nil {
		closeAll(owner)
		return nil, err
	}
	return &loopback{owner, network}, nil
}

// startCell gives the cell a new loopback if shared is nil.
func startCell(p plan, shared *loopback) (*cell, error) {
	identities, err := p.identities()
	if err != nil {
		return nil, err
	}
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	tool, _ := findPrograms() // Check has passed
	args := slices.Concat([]string{tool.bwrap, "--info-fd", "3"}, options)
	switch {
	case p.network:
		shared = nil
	case shared == nil:
		args = append(args, "--unshare-net")
	default:
		args = append(shared.enter(), args...)
	}
	c := &cell{plan: p}
	if err = c.launch(append(args, "/bin/sh", "-c", keeper)); err == nil {
		err = c.findEntrance(shared)
	}
	if err == nil {
		c.mounts = c.readMounts()
		err = p.verify(c.proc+"/root", c.mounts, identities)
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// launch runs bubblewrap, and waits until the keeper speaks.
func (c *cell) launch(args []string) error {
	// A socket, unlike a pipe, cannot be opened again from inside through /proc.
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	c.lifeline = ours
	info, infoWriter, err := os.Pipe()
	if err != nil {
		closeAll(theirs)
		return err
	}
	defer info.Close()
	cmd := &exec.Cmd{Path: args[0], Args: args, Dir: "/", Env: []string{}, Stdin: theirs, Stdout: theirs, Stderr: theirs, ExtraFiles: []*os.File{infoWriter}}
	started := make(chan error)
	go func() {
		// --die-with-parent watches the thread that forked, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		bwrap, err := child.Start(cmd)
		c.bwrap = bwrap
		if started <- err; err == nil {
			<-bwrap.Done()
		}
	}()
	err = <-started
	closeAll(theirs, infoWriter)
	if err = cmp.Or(err, ours.SetReadDeadline(time.Now().Add(startLimit))); err != nil {
		return err
	}
	var said strings.Builder
	for reader := bufio.NewReader(ours); ; {
		line, err := reader.ReadString('\n')
		if line == "ready\n" {
			break
		}
		if said.WriteString(line); err != nil {
			return errors.New(cmp.Or(strings.TrimSpace(said.String()), "bubblewrap did not answer: "+err.Error()))
		}
	}
	var status struct {
		PID int `json:"child-pid"`
	}
	err = json.UnmarshalDecode(jsontext.NewDecoder(info), &status)
	c.proc = "/proc/" + strconv.Itoa(status.PID)
	return err
}

// findEntrance works out the words that take a program into the cell and strip its privileges.
func (c *cell) findEntrance(shared *loopback) (err error) {
	if shared != nil {
		c.owner, err = os.Open(fdPath(shared.owner))
	} else {
		c.owner, err = ownerOf(c.proc + "/ns/mnt")
	}
	if err != nil {
		return err
	}
	tool, _ := findPrograms() // Check has passed
	c.enter = []string{tool.nsenter, "--preserve-credentials", "--user=" + fdPath(c.owner), "--target", strings.TrimPrefix(c.proc, "/proc/"), "--mount", "--pid", "--ipc"}
	if !c.plan.network {
		c.enter = append(c.enter, "--net")
	}
	outer, outerErr := c.owner.Stat()
	inner, innerErr := os.Stat(c.proc + "/ns/user")
	if err := cmp.Or(outerErr, innerErr); err != nil {
		return err
	}
	if !os.SameFile(outer, inner) {
		c.enter = append(c.enter, tool.nsenter, "--preserve-credentials", "--user=/proc/1/ns/user")
	}
	c.enter = append(c.enter, tool.setpriv, "--no-new-privs")
	if os.Getuid() == 0 { // anyone else has lost their capabilities in the exec
		c.enter = append(c.enter, "--securebits=+noroot,+noroot_locked")
	}
	return nil
}

func ownerOf(namespace string) (*os.File, error) {
	file, err := os.Open(namespace)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fd, err := unix.IoctlRetInt(int(file.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "user namespace"), nil
}

func (c *cell) start(command Command) (*Process, error) {
	tool, _ := findPrograms() // Check has passed
	args := append(slices.Clone(c.enter), tool.env, "--chdir="+command.Dir)
	// What steers the loader could run a workspace's code in the programs that
	// lead into the cell, so it takes effect only past them.
	env := slices.DeleteFunc(append([]string{}, command.Env...), func(variable string) bool {
		steers := slices.ContainsFunc([]string{"LD_", "GCONV_PATH=", "LOCPATH=", "NLSPATH=", "GLIBC_TUNABLES="},
			func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
		if steers {
			args = append(args, variable)
		}
		return steers
	})
	if command.Terminal { // claimed inside, so that Ctrl-C reaches the program and not nsenter
		args = append(args, "setsid", "--ctty")
	}
	p, err := command.start(&exec.Cmd{Path: args[0], Args: append(args, command.Args...), Dir: "/", Env: env}, c.openTerminal)
	if err == nil {
		c.commands = append(slices.DeleteFunc(c.commands, exited), p)
		p.intact = c.intact
	}
	return p, err
}

// openTerminal takes a terminal from the cell's own /dev/pts, so that it has a name there.
func (c *cell) openTerminal() (ours, theirs *os.File, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	if ours, err = os.OpenFile(c.proc+"/root/dev/pts/ptmx", flags, 0); err != nil {
		return nil, nil, err
	}
	if err = unix.IoctlSetPointerInt(int(ours.Fd()), unix.TIOCSPTLCK, 0); err == nil {
		fd, _, errno := unix.Syscall(unix.SYS_IOCTL, ours.Fd(), unix.TIOCGPTPEER, flags)
		if errno == 0 {
			return ours, os.NewFile(fd, "terminal"), nil
		}
		err = errno
	}
	closeAll(ours)
	return nil, nil, err
}

func (c *cell) readMounts() string {
	mounts, _ := os.ReadFile(c.proc + "/mountinfo") // a dead cell has none
	return string(mounts)
}

// intact reports whether the cell still runs with all its mounts. The host
// drops or moves one when it replaces or renames the file under it.
func (c *cell) intact() bool { return !chans.Closed(c.bwrap.Done()) && c.readMounts() == c.mounts }

func (c *cell) empty() bool {
	if c.commands = slices.DeleteFunc(c.commands, exited); len(c.commands) > 0 {
		return false
	}
	entries, _ := os.ReadDir(c.proc + "/root/proc") // a dead cell has none
	return chans.Closed(c.bwrap.Done()) || !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		pid, _ := strconv.Atoi(entry.Name())
		return pid > 1
	})
}

func (c *cell) stop() {
	closeAll(c.lifeline)
	if c.bwrap != nil {
		c.awaitEnd()
	}
	closeAll(c.owner)
}

func (c *cell) awaitEnd() {
	for range 10 {
		select {
		case <-c.bwrap.Done(): // by now the kernel has emptied the cell
			return
		case <-time.After(100 * time.Millisecond):
		}
		// The keeper has exited, so all in the cell is killed. But a command that was killed along with its nsenter
		// is for the host's init to reap, which in a container may never do it, and bubblewrap waits for that.
		if c.mounts != "" && c.readMounts() == "" {
			_ = unix.Kill(c.bwrap.ID(), unix.SIGKILL) // it may have just ended
			return
		}
	}
	c.bwrap.Stop(0)
}

// socketPair returns two connected sockets. The first takes deadlines.
func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	blocking := os.NewFile(uintptr(fds[0]), "socket")
	defer blocking.Close()
	theirs = os.NewFile(uintptr(fds[1]), "socket")
	if ours, err = withDeadlines(blocking); err != nil {
		closeAll(theirs)
	}
	return ours, theirs, err
}

func exited(p *Process) bool { return chans.Closed(p.Done()) }
