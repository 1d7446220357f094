package proctree

import (
	"os"
	"strconv"
	"strings"
)

// Positions in /proc/<pid>/stat, counted from the field after the name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statThreads = 17
	statStarted = 19
)

func describeAll() ([]Process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []Process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := describe(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all, nil
}

func describe(pid int) (Process, bool) {
	stat := string(readProc(pid, "stat"))
	// A process chooses its own name, spaces and parentheses included.
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if open < 0 || len(fields) <= statStarted {
		return Process{}, false
	}
	number := func(position int) int64 {
		n, _ := strconv.ParseInt(fields[position], 10, 64)
		return n
	}
	return Process{
		PID:     pid,
		Parent:  int(number(statParent)),
		Name:    stat[open+1 : end],
		group:   int(number(statGroup)),
		started: number(statStarted),
		// The first thread can be a zombie while others still hold files and ports.
		ended: fields[statState] == "Z" && number(statThreads) <= 1,
	}, true
}

// environment returns the NUL-separated variables that a process began with.
func environment(pid int) []byte { return readProc(pid, "environ") }

// readProc returns nothing for a process that has gone or is another user's.
func readProc(pid int, name string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return content
}

// MeasuresMemory is whether [Memory] works on this system.
const MeasuresMemory = true

// memoryOf leaves out the pages of files, which the kernel can take back.
func memoryOf(pid int) (bytes int64) {
	for line := range strings.Lines(string(readProc(pid, "status"))) {
		switch name, value, _ := strings.Cut(line, ":"); name {
		case "RssAnon", "RssShmem", "VmSwap":
			kib, _ := strconv.ParseInt(strings.Trim(value, " \t\nkB"), 10, 64)
			bytes += kib << 10
		}
	}
	return bytes
}
