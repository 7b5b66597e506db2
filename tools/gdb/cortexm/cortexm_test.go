package cortexm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type (
	registers map[string]uint32
	words     = []uint32
	memory    map[uint32]words
)

func core(r registers, blocks ...memory) Core {
	cells := map[uint64]uint32{}
	for _, block := range blocks {
		for start, values := range block {
			for i, value := range values {
				cells[uint64(start)+4*uint64(i)] = value
			}
		}
	}
	return Core{
		Register: func(name string) (uint32, error) {
			if value, has := r[name]; has {
				return value, nil
			}
			return 0, errors.New("no such register")
		},
		Memory: func(address uint64, size int) (data []byte, err error) {
			for ; len(data) < size; address += 4 {
				value, has := cells[address]
				if !has {
					return nil, errors.New("unmapped")
				}
				data = binary.LittleEndian.AppendUint32(data, value)
			}
			return data, nil
		},
	}
}

func TestFaults(t *testing.T) {
	const sp, psp, m0, m4, m33 = 0x20001000, 0x20002000, 0x410cc601, 0x410fc241, 0x410fd213
	thread := words{1, 2, 4, 0, 0, 0x205, 0x100, 0x61000000}
	nullCall := words{0, 1, 2, 0, 0, 0x205, 0, 0}
	in := func(lr uint32) registers { return registers{"xpsr": 3, "pc": 0x300, "sp": sp, "lr": lr, "psp": psp} }
	status := func(cfsr, address uint32) words { return words{cfsr, 1 << 30, 0, address, address} }
	for name, c := range map[string]struct {
		registers registers
		memory    memory
		want      string // parts that it holds, or with ! does not
	}{
		"precise": {in(0xfffffff9), memory{sp: thread, cfsrAddress: status(0x8200, 0x342d6573)},
			`HardFault.|CFSR.PRECISERR|HFSR.FORCED|(BFAR): 0x342d6573, whose bytes spell "se-4"|pc: 0x00000100 @100|lr: 0x00000205 @202|thread mode, on msp: sp=0x20001020 r0=0x1|!MMFAR|!search`},
		"imprecise":          {in(0xfffffff9), memory{sp: thread, cfsrAddress: status(0x400, 0x1234)}, "IMPRECISERR|!Faulting address"},
		"MPU":                {in(0xfffffff9), memory{sp: thread, cfsrAddress: status(0x82, 8)}, "DACCVIOL|(MMFAR): 0x00000008, which suggests a null"},
		"pushed":             {in(0xfffffff9), memory{sp: slices.Concat(words{0, 0, 7, 0xfffffff9}, thread)}, "@100|sp=0x20001030"},
		"pushed 1 KiB":       {in(0xfffffff9), memory{sp: slices.Concat(slices.Repeat(words{1}, 247), words{0xfffffff9}, thread)}, "@100"},
		"pushed more":        {in(0xfffffff9), memory{sp: slices.Concat(slices.Repeat(words{1}, 249), words{0xfffffff9}, thread)}, "No stacked frame"},
		"null call":          {in(0xfffffff9), memory{sp: nullCall, cfsrAddress: status(1<<17, 0)}, "INVSTATE|pc: 0x00000000|@202"},
		"null call, pushed":  {in(0xfffffff9), memory{sp: slices.Concat(words{0, 0, 0, 0xfffffff9}, nullCall)}, "pc: 0x00000000|@202"},
		"called on":          {in(0x311), memory{sp: slices.Concat(words{0xffffffff, 0x311, 7, 0xfffffff9}, thread)}, "@100|by a search"},
		"called on, task":    {in(0x311), memory{sp: {7, 0xfffffffd}, psp: thread}, "@100|on psp|by a search"},
		"lost":               {in(0x311), memory{sp: thread}, "No stacked frame: the handler has moved on|!Stacked"},
		"task with FP, pad":  {in(0xffffffed), memory{psp: {0, 0, 0, 0, 0, 0x205, 0x100, 0x01000200}}, "on psp: sp=0x2000206c"},
		"in an interrupt":    {in(0xfffffff1), memory{sp: {0, 0, 0, 0, 0, 0xfffffff9, 0x100, 0x01000015}}, "IRQ 5|lr: 0xfffffff9\n"},
		"no psp":             {registers{"xpsr": 3, "sp": sp, "lr": 0xfffffffd}, nil, "at psp, which this server does not show"},
		"overflow":           {in(0xfffffff9), memory{cfsrAddress: status(1<<12, 0)}, "STKERR|sp (0x20001000) points at no memory"},
		"limit":              {in(0xfffffffd), memory{cfsrAddress: status(1<<20, 0)}, "STKOF|psp (0x20002000) points at no memory"},
		"M0":                 {in(0xfffffff9), memory{sp: thread, cpuidAddress: {m0}, cfsrAddress: status(0x8200, 1)}, "no fault status registers|@100|!CFSR"},
		"lock-up":            {registers{"xpsr": 0, "pc": 0xeffffffe}, nil, "Lock-up"},
		"no SFSR on Armv7-M": {in(0xfffffff9), memory{sfsrAddress: {0x48, 0x30000000}}, "!SFSR|are clear"},
		"secure": {registers{"xpsr": 7, "sp": sp, "lr": 0xffffffb9, "control_ns": 2, "psp_ns": psp},
			memory{psp: thread, cpuidAddress: {m33}, sfsrAddress: {0x48, 0x30000000}}, "SecureFault|SFSR.AUVIOL|(SFAR): 0x30000000|@100|on psp_ns"},
		"callee registers stacked": {in(0xffffffdd), memory{psp + 40: thread}, "@100|sp=0x20002048"},
	} {
		fault := core(c.registers, memory{cpuidAddress: {m4}, ccrAddress: {paddedBit}, cfsrAddress: make(words, 5)}, c.memory).Fault()
		got := fault.Describe(func(address uint32) string { return fmt.Sprintf("@%x", address) })
		for part := range strings.SplitSeq(c.want, "|") {
			if text, absent := strings.CutPrefix(part, "!"); strings.Contains(got, text) == absent {
				t.Errorf("%s: want %q in\n%s", name, part, got)
			}
		}
	}
}

func TestNoFault(t *testing.T) {
	for _, r := range []registers{{"pc": 0xfffffffe}, {"xpsr": thumbBit}, {"xpsr": 2}, {"xpsr": 15}, {"xpsr": 0x103}} {
		if fault := core(r).Fault(); fault != nil {
			t.Errorf("%v gives %v", r, fault)
		}
	}
}
