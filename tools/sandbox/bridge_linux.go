package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"sven/tools/chans"
	"sven/tools/child"
)

const helperArgument = "--sandbox-socket-helper"

// Helper must be called first thing in main. In the copy of the program that
// serves a port grant it never returns.
//
// A socket belongs to the network where it was made, and a threaded program
// cannot enter a user namespace. So that copy is started on the sandbox's
// loopback, where it makes one socket for each byte that it reads.
func Helper() {
	if len(os.Args) != 2 || os.Args[1] != helperArgument {
		return
	}
	for family := make([]byte, 1); ; {
		if _, err := os.Stdin.Read(family); err != nil {
			syscall.Exit(0)
		}
		var rights []byte
		fd, err := unix.Socket(int(family[0]), unix.SOCK_STREAM, 0)
		if err == nil {
			rights = unix.UnixRights(fd)
		}
		_, _ = unix.Sendmsg(0, family, rights, nil, 0), unix.Close(fd) // the next read tells if sven has gone
	}
}

// bridge joins one TCP port between the host's loopback and the sandbox's.
type bridge struct {
	port int
	// toHost says that the server is the host's. Otherwise it is the sandbox's.
	toHost  bool
	holders []*Process

	listeners []net.Listener
	cancel    context.CancelFunc

	asking   sync.Mutex
	loopback *loopback      // nil once closed
	helper   *child.Process // started for the first socket
	requests *net.UnixConn
}

// endOf tells when a command's grant lapses. A way out of the sandbox, which
// other commands could use too, closes with the command; a way in stays for a
// server that it left running.
func (b *bridge) endOf(p *Process) <-chan struct{} {
	if b.toHost {
		return p.Done()
	}
	return p.Gone()
}

func (b *bridge) held() bool {
	b.holders = slices.DeleteFunc(b.holders, func(p *Process) bool { return chans.Closed(b.endOf(p)) })
	return len(b.holders) > 0
}

// closeLapsed closes the bridges that no command holds.
func (y *system) closeLapsed() {
	for port, b := range y.bridges {
		if !b.held() {
			b.close()
			delete(y.bridges, port)
		}
	}
}

func (y *system) join(port int) (*bridge, error) {
	if b := y.bridges[port]; b != nil {
		return b, nil
	}
	b := &bridge{port: port, loopback: y.loopback}
	if err := b.open(); err != nil {
		b.close()
		return nil, err
	}
	if y.bridges == nil {
		y.bridges = map[int]*bridge{}
	}
	y.bridges[port] = b
	return b, nil
}

// side makes a socket on one of the two loopbacks.
type side func(family int) (fd int, err error)

func hostSocket(family int) (int, error) {
	return unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

func (b *bridge) open() (err error) {
	var ctx context.Context
	ctx, b.cancel = context.WithCancel(context.Background())
	near, far := side(hostSocket), side(b.sandboxSocket)
	b.listeners, err = near.listen(b.port)
	// A port that only root may bind can only be a server's on the host.
	if b.toHost = errors.Is(err, unix.EADDRINUSE) || errors.Is(err, unix.EACCES); b.toHost {
		near, far = far, near
		if b.listeners, err = near.listen(b.port); errors.Is(err, unix.EADDRINUSE) {
			return errors.New("both the user's machine and the sandbox have a server on it; end the sandbox's or use another port")
		}
	}
	for _, listener := range b.listeners {
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go relay(ctx, client, far, b.port)
			}
		}()
	}
	return err
}

func (b *bridge) startHelper() error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer closeAll(ours, theirs)
	conn, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	b.requests, _ = conn.(*net.UnixConn)
	args := append(b.loopback.enter(), "/proc/self/fd/3", helperArgument)
	b.helper, err = child.Start(&exec.Cmd{Path: args[0], Args: args, Dir: "/", Env: []string{}, Stdin: theirs, ExtraFiles: []*os.File{self}})
	return err
}

func (b *bridge) sandboxSocket(family int) (int, error) {
	b.asking.Lock()
	defer b.asking.Unlock()
	if b.loopback == nil {
		return 0, net.ErrClosed
	}
	if b.helper == nil {
		if err := b.startHelper(); err != nil {
			return 0, err
		}
	}
	message, control := []byte{byte(family)}, make([]byte, unix.CmsgSpace(4))
	if _, err := b.requests.Write(message); err != nil {
		return 0, err
	}
	_, size, _, _, err := b.requests.ReadMsgUnix(message, control)
	if err != nil || size == 0 {
		return 0, cmp.Or(err, error(unix.EAFNOSUPPORT))
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(control[:size])
	if err != nil {
		return 0, err
	}
	fds, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

func (b *bridge) close() {
	b.cancel()
	for _, listener := range b.listeners {
		_ = listener.Close() // nothing is buffered
	}
	b.asking.Lock()
	defer b.asking.Unlock()
	b.loopback = nil
	if b.requests != nil {
		_ = b.requests.Close()
	}
	if b.helper != nil {
		b.helper.Stop(0)
	}
}

// on makes a socket, and applies step to it and the port's IPv4 or IPv6 loopback address.
func (s side) on(family, port int, step func(int, unix.Sockaddr) error) (*os.File, error) {
	var address unix.Sockaddr = &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}
	if family == unix.AF_INET6 {
		address = &unix.SockaddrInet6{Port: port, Addr: [16]byte{15: 1}}
	}
	fd, err := s(family)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), step(fd, address)
}

func (s side) listen(port int) (listeners []net.Listener, err error) {
	for _, family := range []int{unix.AF_INET, unix.AF_INET6} {
		file, err := s.on(family, port, func(fd int, address unix.Sockaddr) error {
			if err := cmp.Or(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, address)); err != nil {
				return err
			}
			return unix.Listen(fd, unix.SOMAXCONN)
		})
		var listener net.Listener
		if err == nil {
			listener, err = net.FileListener(file)
		}
		closeAll(file)
		if err == nil {
			listeners = append(listeners, listener)
		} else if family == unix.AF_INET || errors.Is(err, unix.EADDRINUSE) { // IPv6 may be switched off
			for _, listener := range listeners {
				_ = listener.Close()
			}
			return nil, err
		}
	}
	return listeners, nil
}

func (s side) dial(port int) (conn net.Conn, err error) {
	for _, family := range []int{unix.AF_INET, unix.AF_INET6} {
		var file *os.File
		if file, err = s.on(family, port, unix.Connect); err == nil {
			conn, err = net.FileConn(file)
		}
		if closeAll(file); err == nil {
			break
		}
	}
	return conn, err
}

func relay(ctx context.Context, client net.Conn, far side, port int) {
	defer client.Close()
	server, err := far.dial(port)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // however it ends, the other side hears of it
		if tcp, ok := to.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(server, client) })
	pump(client, server)
	pumps.Wait()
}
