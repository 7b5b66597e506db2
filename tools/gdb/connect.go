package gdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sven/index/pathname"
	"sven/tools"
	"sven/tools/gdb/discover"
	"sven/tools/gdb/mi"
	"sven/tools/permission"
)

const (
	// defaultGDB, as the setting, leaves the choice to discovery, which prefers it.
	defaultGDB = "gdb-multiarch"
	// remoteTimeout is the seconds that GDB waits for one packet.
	remoteTimeout = "5"
)

type connectArgs struct {
	Host       string `json:"host,omitzero" doc:"Default localhost"`
	Port       int    `json:"port,omitzero" doc:"Default: the server's"`
	Executable string `json:"executable,omitzero" doc:"The ELF file; by default it is found in the project"`
	GDBPath    string `json:"gdb_path,omitzero" doc:"Only if the GDB that is found will not do"`
}

// plan is a connection that is yet to be made.
type plan struct {
	address, gdb, elf string
	program           discover.Program
	remarks           []string
}

func (d *Debugger) prepareConnect(_ context.Context, args connectArgs) (*tools.Action, error) {
	var p plan
	local, err := d.chooseAddress(&p, args)
	if err == nil {
		err = d.chooseELF(&p, args.Executable)
	}
	if err != nil {
		return nil, err
	}
	usual, err := d.usualGDB(p.elf)
	if p.gdb = usual; args.GDBPath != "" {
		p.gdb, err = d.lookUp(args.GDBPath)
	}
	if err != nil {
		return nil, err
	}
	title := "Connect GDB to " + p.address + prefixed(" with ", d.ws.Show(p.elf))
	action := d.action(tools.Operates, title, func(ctx context.Context, _ tools.Permit) (report, error) { return d.connect(ctx, p) })
	if !local {
		action.Concerns = append(action.Concerns, concern(p.address+" is not on this machine.", "connect "+p.address))
	}
	if permission.Resolve(p.gdb) != permission.Resolve(usual) {
		action.Effect = tools.Reaches
		action.Concerns = append(action.Concerns, concern(p.gdb+" is not the configured or discovered GDB, and would run outside the sandbox.", "use "+p.gdb))
	}
	return action, nil
}

func (d *Debugger) chooseAddress(p *plan, args connectArgs) (local bool, err error) {
	host := strings.ToLower(strings.Trim(cmp.Or(args.Host, "localhost"), "[]"))
	ip, err := netip.ParseAddr(host)
	// GDB would run a host that starts with a bar.
	if ip.Zone() != "" || err != nil && (host == "" || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "") {
		return false, fmt.Errorf("host %q is not a name or an IP address; the port goes in port", args.Host)
	}
	port := args.Port
	if v, _ := d.current(); port == 0 && v != nil {
		port = v.port
	} else if port == 0 {
		found, _ := discover.FindServer(d.settings.Root)
		port = found.Port
	}
	if port < 1 || port > 65535 {
		return false, errors.New("give the server's port, from 1 to 65535, or call gdb_start_server first" + d.aboutDirectCalls())
	}
	p.address = net.JoinHostPort(host, strconv.Itoa(port))
	return host == "localhost" || ip.IsLoopback(), nil
}

// chooseELF prefers the named file, then the one that the server was given, then the project's.
func (d *Debugger) chooseELF(p *plan, named string) (err error) {
	check := func(path string) (err error) {
		if err = d.ws.Places.CheckRead(path); err == nil {
			p.program, err = discover.CheckELF(path)
		}
		if err == nil {
			p.elf = path
		}
		return err
	}
	if named != "" {
		return check(d.ws.Abs(named))
	}
	if v, _ := d.current(); v != nil {
		for _, word := range slices.Backward(v.words[1:]) {
			if check(pathname.From(v.command.Dir, word)) == nil {
				return nil
			}
		}
	}
	found, err := discover.FindELF(d.settings.Root)
	if err != nil {
		p.remarks = append(p.remarks, "There may be no symbols: "+err.Error()+".")
		return nil
	}
	return check(found.Path)
}

func (d *Debugger) usualGDB(elf string) (string, error) {
	if cmp.Or(d.settings.Path, defaultGDB) == defaultGDB {
		return discover.GDB(elf)
	}
	return d.lookUp(d.settings.Path)
}

func (d *Debugger) lookUp(program string) (string, error) {
	if strings.Contains(program, "/") {
		program = d.ws.Abs(program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("there is no program %s; install GDB, or mend gdb_path", program)
	}
	return path, nil
}

func (d *Debugger) connect(ctx context.Context, p plan) (report, error) {
	release, err := d.starting.Take(ctx)
	if err != nil {
		return report{}, err
	}
	defer release()
	d.disconnect()
	s, err := startGDB(d.ws, p.gdb, d.settings.ConnectTimeout, d.stopServer)
	if err != nil {
		return report{}, err
	}
	s.connection = connection{Address: p.address, GDB: filepath.Base(p.gdb), Executable: d.ws.Show(p.elf)}
	if err := d.attach(ctx, s, p); err != nil {
		s.close()
		return report{}, err
	}
	s.timeout = d.settings.CommandTimeout
	d.mu.Lock()
	d.session = s
	d.mu.Unlock()

	found, err := s.position(ctx)
	found.Connection, found.Output, found.Remarks = &s.connection, "", slices.Concat(found.Remarks, p.remarks, d.noteSymbols(p.elf))
	if p.program.Warning != "" {
		found.Remarks = append(found.Remarks, p.program.Warning)
	}
	if script := filepath.Join(d.settings.Root, ".gdbinit"); pathname.Exists(script) {
		found.Remarks = append(found.Remarks, fmt.Sprintf("The project's .gdbinit was not run. If it is needed, `source %s` asks the user to trust it.", d.ws.Show(script)))
	}
	return found, err
}

func (d *Debugger) attach(ctx context.Context, s *session, p plan) error {
	for _, setting := range []string{
		"mi-async on", "confirm off", "pagination off", "width 0", "filename-display absolute", "tcp auto-retry off",
		"remotetimeout " + remoteTimeout, "may-call-functions off", "auto-connect-native-target off",
	} {
		if _, err := s.ask(ctx, "-gdb-set %s", setting); err != nil {
			return fmt.Errorf("%s is not a working GDB of version 9 or later: %w", p.gdb, err)
		}
	}
	_, _ = s.ask(ctx, "-gdb-set source open off") // new in GDB 12
	if p.elf != "" {
		if _, err := s.ask(ctx, "-file-exec-and-symbols %s", mi.Quote(p.elf)); err != nil {
			return fmt.Errorf("%s cannot load %s (%w); install gdb-multiarch or the toolchain's GDB", p.gdb, p.elf, err)
		}
	}
	got, err := s.ask(ctx, "-target-select extended-remote %s", p.address)
	if _, after, clash := strings.Cut(got.output, "not compatible with reported target architecture "); clash {
		target, _, _ := strings.Cut(after, "\n")
		return cmp.Or(p.program.Fits(target), fmt.Errorf("%s is not built for this target, which is %s; name the right file in executable", p.elf, target))
	}
	switch {
	case strings.Contains(got.output, "unknown architecture"):
		return fmt.Errorf("%s does not know the target's architecture; install gdb-multiarch or the toolchain's GDB", p.gdb)
	case err != nil && strings.Contains(err.Error(), "'g' packet"):
		return fmt.Errorf("the target's registers do not fit the architecture that GDB expects (%.60s); name the target's own ELF file in executable", err.Error())
	case errors.Is(err, errEnded):
		return err
	case err != nil:
		return fmt.Errorf("GDB could not connect to %s (%s). %s", p.address, strings.TrimSuffix(strings.TrimPrefix(err.Error(), p.address+": "), "."), d.aboutServer())
	}
	// Only an operating system gives a program an auxiliary vector.
	_, err = s.ask(ctx, "%s", console("info auxv"))
	s.hosted = err == nil || s.state() != halted
	return nil
}
