package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"sven/agent/node"
	"sven/agent/store"
	"sven/cmd/internal/config"
	"sven/cmd/internal/doctor"
	"sven/cmd/internal/service"
	"sven/index/pathname"
)

// leastRoom is the free space below which a disk counts as full.
const leastRoom = 10 << 20

// canWrite tells, without trying, whether a file or folder could be written or made.
func canWrite(path string) error {
	err := unix.Access(path, unix.W_OK)
	for errors.Is(err, fs.ErrNotExist) {
		path = filepath.Dir(path)
		err = unix.Access(path, unix.W_OK)
	}
	var disk unix.Statfs_t
	if err == nil && unix.Statfs(path, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom {
		err = unix.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", path, err)
	}
	return nil
}

func (e *examiner) checkIndex(context.Context) report {
	root := config.ProjectRoot(e.Dir)
	stored := e.Indexes.Inspect(root)
	switch err := canWrite(stored.Dir); {
	case err != nil:
		return report{doctor.Fault.Say("%v", err).Fix("Mend that, or point XDG_CACHE_HOME at a folder that you may write.")}
	case stored.Damaged > 0:
		return report{doctor.Warning.Say("part of %s is damaged, so searches are slower", stored.Dir).Fix("Run: sven index stats")}
	case pathname.Within(root, e.home):
		return report{doctor.Off.Say("%s is no project, and is never indexed", root)}
	case stored.Bytes == 0:
		return report{doctor.OK.Say("none yet for %s; sven builds it when it is needed", root)}
	}
	return report{doctor.OK.Say("%.1f MB for %s", float64(stored.Bytes)/1e6, root)}
}

func (e *examiner) checkDatabase(ctx context.Context) report {
	file := filepath.Join(e.dataDir, "sven.db")
	if err := cmp.Or(canWrite(file), canWrite(e.dataDir)); err != nil {
		return report{doctor.Fault.Say("%v", err).Fix("Mend that, or point XDG_DATA_HOME at a folder that you may write.")}
	}
	own := store.New(e.dataDir) // so that the other checks do not wait for this one
	defer own.Close()
	info, err := own.Inspect()
	if err == nil {
		err = own.Verify(ctx)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return report{doctor.OK.Say("none yet; the first chat makes %s", file)}
	case err != nil && ctx.Err() != nil:
		return report{doctor.Warning.Say("%s could not be read whole in %v", file, doctor.Patience).Fix("Try again when the disk is less busy.")}
	case err != nil:
		return report{doctor.Fault.Say("%v", err)}
	case info.Mode()&0o077 != 0:
		return report{doctor.Warning.Say("%s is whole, but not private", file).Fix("Run: chmod 600 %q", file)}
	}
	return report{doctor.OK.Say("%s is whole, at %.1f MB", file, float64(info.Size())/1e6)}
}

func (e *examiner) checkNode(ctx context.Context) (found report) {
	fault := e.node.fault
	if fault == nil {
		fault = e.CheckNode(e.node.LoadedNode)
	}
	if fault != nil {
		found = append(found, doctor.Fault.Say("%v", fault).Fix("The node cannot start until that is corrected; see sven node show-config."))
	}
	for _, warning := range ConfigWarnings(e.node.Loaded) {
		found = append(found, doctor.Warning.Say("%s", warning))
	}
	return append(found, e.nodeProcess(ctx))
}

func (e *examiner) nodeProcess(ctx context.Context) doctor.Finding {
	const restart = "Run: sven gateway restart"
	running, err := e.RunningNode()
	if errors.Is(err, node.ErrNotRunning) {
		if units := service.Installed(ServiceEnviron()); len(units) > 0 {
			return doctor.Fault.Say("not running, though %s is there to keep it so", units[0].File).
				Fix("sven logs errors tells why it ended, and sven node install how to start it.")
		}
		return doctor.Off.Say("not running; sven gateway starts it")
	}
	if err == nil {
		err = running.Health(ctx)
	}
	if err != nil {
		return doctor.Fault.Say("it does not answer: %v", err).Fix(restart)
	}
	if down := e.ChannelsDown(ctx, running); down != nil {
		return doctor.Fault.Say("%s", strings.Join(down, "; ")).Fix("It tries again by itself. After a change of settings, run: sven gateway restart")
	}
	if file := e.UnreadByNode(running); file != "" {
		return doctor.Warning.Say("%s has changed since it started", file).Fix(restart)
	}
	if binary, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", running.PID)); strings.HasSuffix(binary, " (deleted)") {
		return doctor.Warning.Say("it runs a sven that has since been replaced").Fix(restart)
	}
	return doctor.OK.Say("it answers at %s", running.URL)
}
