package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"sven/index/testkit"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	testkit.WriteFile(t, path, text, 0o755)
}

func install(t *testing.T, programs string) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for program := range strings.FieldsSeq(programs) {
		put(t, filepath.Join(bin, program), "")
	}
}

func projects(t testing.TB) (cases []*txtar.Archive) {
	data, err := os.ReadFile("testdata/projects.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Split(string(data), "\n=== ")[1:] {
		cases = append(cases, txtar.Parse([]byte(text)))
	}
	return cases
}

func report(root string) string {
	line := func(label string, err error, values ...any) string {
		if err != nil {
			values = []any{err}
		}
		return label + " " + strings.TrimSuffix(fmt.Sprintln(values...), "\n") + ";\n"
	}
	server, serverErr := FindServer(root)
	elf, elfErr := FindELF(root)
	svd, svdErr := FindSVD(root)
	return strings.ReplaceAll(line("server", serverErr, server.Source, server.Port, strings.Join(server.Command, "|"))+
		line("elf", elfErr, elf.Path, elf.Source)+line("svd", svdErr, svd.Path, svd.Source), root, "ROOT")
}

func TestProjects(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	t.Setenv("HOME", t.TempDir())
	for _, project := range projects(t) {
		name, head, _ := strings.Cut(string(project.Comment), "\n")
		t.Run(name, func(t *testing.T) {
			_, programs, _ := strings.Cut("\n"+head, "\npath ")
			install(t, strings.Split(programs, "\n")[0])
			for _, saved := range []struct{ start, lineEnd string }{{"", "\n"}, {"\ufeff", "\r\n"}} {
				root := filepath.Join(t.TempDir(), "my board")
				for _, file := range project.Files {
					put(t, filepath.Join(root, file.Name), saved.start+strings.ReplaceAll(string(file.Data), "\n", saved.lineEnd))
				}
				got := report(root)
				for line := range strings.SplitSeq(head, "\n") {
					if want, is := strings.CutPrefix(line, "want "); is && !strings.Contains(got, want) {
						t.Fatalf("with %q, want %q in\n%s", saved, want, got)
					}
				}
			}
		})
	}
}

func TestPort(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "openocd.cfg"), "adapter speed 1; gdb port 3401\n")
	put(t, filepath.Join(dir, "Makefile"), "PORT = 1\nrun:\n\tqemu-system-arm -s\ndebug:\n\tqemu-system-arm -gdb tcp::$(PORT)\n")
	for command, want := range map[string]int{
		"/opt/JLinkGDBServerCLExe -device X -swoport 9": 2331, "openocd": 3401, "openocd -f other.cfg": 3333,
		"openocd -f openocd.cfg -c 'gdb_port 7'": 7, "openocd -c 'gdb_port pipe'": 0, "pyocd gdb -p 8": 8, "pyocd flash": 0,
		"qemu-system-riscv32 -s": 1234, "qemu-system-arm -gdb tcp:localhost:9,ipv4=on": 9, "qemu-system-arm": 0,
		"gdbserver --once [::1]:10 ./a 11": 10, "gdbserver - ./a 11": 0, "sudo st-util": 4242, "probe-rs gdb --chip X": 1337,
		"make debug PORT=12": 12, "sh -c 'cd . && exec gdbserver :13 a'": 13, "./serve.sh": 0,
	} {
		if got := Port(dir, commands(command)[0]); got != want {
			t.Errorf("%s: port %d, want %d", command, got, want)
		}
	}
}

func TestJLink(t *testing.T) {
	for chip, want := range map[string]string{
		"stm32f103c8t6": "STM32F103C8", "STM32H745ZI_M7": "STM32H745ZI_M7", "nrf52840": "nRF52840_xxAA", "Cortex-M4": "Cortex-M4", "-jlinkscriptfile": "", "": "",
	} {
		if server, err := JLink(chip); option(server.Command, "-device") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", chip, server.Command, err)
		}
	}
}

// bareELF is the header of a linked, stripped program for a 32-bit machine.
func bareELF(t *testing.T, machine byte) string {
	path := filepath.Join(t.TempDir(), "a.elf")
	header := make([]byte, 52)
	copy(header, "\x7fELF\x01\x01\x01")
	header[16], header[18], header[20] = 2, machine, 1
	put(t, path, string(header))
	return path
}

func TestCheckELF(t *testing.T) {
	program, err := CheckELF(bareELF(t, 40))
	if err != nil || !strings.Contains(program.Warning, "no symbols") {
		t.Fatal(program, err)
	}
	for target, fits := range map[string]bool{"armv7e-m": true, "aarch64": true, "m68k": true, "i386:x86-64": false, "riscv:rv32": false} {
		if err := program.Fits(target); (err == nil) != fits {
			t.Errorf("on %s: %v", target, err)
		}
	}
	for path, want := range map[string]string{"elf.go": "not a whole ELF", "missing.elf": "build it first", ".": "no file"} {
		if _, err := CheckELF(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestGDB(t *testing.T) {
	arm, x86 := bareELF(t, 40), bareELF(t, 3)
	for _, c := range []struct{ installed, elf, want string }{
		{"gdb arm-none-eabi-gdb gdb-multiarch", arm, "/gdb-multiarch"}, {"gdb arm-none-eabi-gdb", arm, "/arm-none-eabi-gdb"},
		{"gdb arm-none-eabi-gdb", x86, "/gdb"}, {"gdb", "", "/gdb"}, {"", arm, "tools.gdb.gdb_path"},
	} {
		install(t, c.installed)
		got, err := GDB(c.elf)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%v gives %s", c, got)
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, project := range projects(f) {
		for _, file := range project.Files {
			f.Add(string(file.Data))
		}
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []reader{readGDBInit, readLaunch, readPlatformIO, readMakefile, readRunners, readBoard, readCargo, readCube, readChipName} {
			clues, _ := read(root, filepath.Join(root, "file"), text)
			for _, c := range clues {
				if command := onLoopback(c.server); kindOf(command) == qemu && !strings.HasPrefix(command[len(command)-1], "tcp:127.0.0.1:") {
					t.Errorf("%q is not on loopback", command)
				}
			}
		}
	})
}
