package trace

import (
	"bufio"
	"debug/elf"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

// recorder turns the paths in a program's system calls into a report.
type recorder struct {
	walker *walker
	// seen counts the files and programs so far.
	seen atomic.Int64
	// dynamic says that the program is more than one process of machine code, so it may use a new file at any time.
	dynamic atomic.Bool
	// Only the tracing thread uses these.
	files      map[File]bool
	neighbours map[string]bool

	// mu guards the encoder.
	mu      sync.Mutex
	encoder *gob.Encoder
}

func newRecorder(folder string, request Request) (*recorder, error) {
	file, err := os.CreateTemp(folder, reportPrefix)
	if err != nil {
		return nil, err
	}
	work, err := filepath.EvalSymlinks("/proc/self/cwd")
	if err != nil {
		work = "" // Without /proc there is no tracing either.
	}
	r := &recorder{encoder: gob.NewEncoder(file), files: map[File]bool{}, neighbours: map[string]bool{}}
	r.walker = newWalker(request.Mirror, r.note)
	r.walker.work, r.walker.ignored, r.walker.outputs = work, request.Ignored, request.Outputs
	r.report(event{})
	return r, nil
}

// report ends the tracer if it cannot write, since a short report would pass for a whole one.
func (r *recorder) report(e event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.encoder.Encode(e)
	if err != nil {
		panic(err)
	}
}

func (r *recorder) note(e event) {
	if e.File == nil {
		if !r.neighbours[e.Neighbour] {
			r.neighbours[e.Neighbour] = true
			r.report(e)
		}
		return
	}
	if r.files[*e.File] && e.Before == nil {
		return
	}
	isOwnOutput := r.files[File{Path: e.File.Path, Kind: Written}]
	if e.File.Kind == Read && !r.files[*e.File] && !isOwnOutput {
		r.seen.Add(1)
		if !r.dynamic.Load() && isScript(e.File.Path) {
			r.dynamic.Store(true)
		}
	}
	r.files[*e.File] = true
	r.report(e)
}

// use is called before the system call that uses an absolute path.
func (r *recorder) use(path string, how use) {
	err := r.walker.walk(path, how)
	if err != nil {
		r.report(event{Blind: "copying its files: " + err.Error()})
	}
}

// mostInterpreters is the kernel's limit on scripts whose interpreter is a script.
const mostInterpreters = 5

// useProgram also reports the interpreter or the loader, which the kernel opens without a system call.
func (r *recorder) useProgram(path string) {
	for range mostInterpreters {
		r.use(path, reading)
		words := Shebang(path)
		if len(words) == 0 {
			r.useBinary(path)
			return
		}
		r.dynamic.Store(true)
		path = words[0]
		if !filepath.IsAbs(path) {
			path = r.walker.work + "/" + path
		}
	}
}

// loadingCall matches the functions by which a program starts or loads other code.
var loadingCall = lazy.Regexp(`^(dlm?open|f?exec[lv]p?e?|posix_spawnp?|system|popen)$`)

func (r *recorder) useBinary(path string) {
	binary, err := elf.Open(path)
	if err != nil {
		return
	}
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(io.LimitReader(segment.Open(), longestPath))
			r.use(strings.TrimRight(string(loader), "\x00"), reading)
		}
	}
	if imports(binary, loadingCall()) {
		r.dynamic.Store(true)
	}
}

// longestPath is the kernel's limit.
const longestPath = 4096

// Shebang returns the words of a script's #! line, or none for another file.
func Shebang(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // Opening a pipe would wait for its writer.
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, longestPath)).ReadString('\n')
	command, found := strings.CutPrefix(line, "#!")
	if !found {
		return nil
	}
	return strings.Fields(command)
}

var scriptName = lazy.Regexp(`\.(py|jar|class|pl|pm|rb|R|jl|lua|js|tcl|sh)$`)

func isScript(path string) bool { return scriptName().MatchString(path) }
