package trace

import (
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

// Related adds the code that a program may load on other instances, or later than a trial run went: the rest of its
// Python packages and Java classes, the programs and modules that its scripts name, and the libraries of those.
// Installed software is left as it was found. arguments is the program's command line, which may hold a script itself.
func (m Mirror) Related(found Findings, arguments []string) (Findings, error) {
	c := &closure{mirror: m, found: found, seen: map[place]bool{}, searched: map[string]bool{}}
	c.found.Files, c.found.Neighbours = slices.Clone(found.Files), slices.Clone(found.Neighbours)
	for _, file := range found.Files {
		c.seen[place{file.Path, file.Copied}] = file.Kind >= Read
	}
	option := slices.Index(arguments, "-c")
	if option > 0 && option+1 < len(arguments) {
		c.searchCode(arguments[option+1], m.Home, true)
	}
	for i := 0; i < len(c.found.Files) && c.err == nil; i++ {
		file := c.found.Files[i]
		if file.Kind == Read && !m.IsInstalled(file.Path) {
			c.searchFolder(file)
			c.searchScript(file)
			c.searchLibraries(file)
		}
	}
	return c.found, c.err
}

type closure struct {
	mirror   Mirror
	found    Findings
	seen     map[place]bool
	searched map[string]bool
	err      error
}

// settingsName matches files that are read rather than written. Any other that a script names may be its output.
var settingsName = lazy.Regexp(`\.(cfg|conf|ini|ya?ml|prm|par|params|set|opt)$`)

var libraryName = lazy.Regexp(`\.so(\.[\d.]+)?$`)

// add takes a file if it is code or settings, and reports whether it is.
func (c *closure) add(path string, copied bool) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || isMachines(path) || isCache(path) {
		return false
	}
	if info.Mode()&0o111 == 0 && !IsCode(path) && !isScript(path) && !libraryName().MatchString(path) && !settingsName().MatchString(path) {
		return false
	}
	if c.seen[place{path, copied}] {
		return true
	}
	files := []File{{Path: filepath.Clean(path), Kind: Read}}
	if copied && c.err == nil {
		files, c.err = c.mirror.Add(path, false)
	}
	for _, file := range files {
		if at := (place{file.Path, file.Copied}); !c.seen[at] {
			c.seen[at] = true
			c.found.Files = append(c.found.Files, file)
		}
	}
	return true
}

// searchFolder takes the whole of a Python package or a tree of classes.
func (c *closure) searchFolder(file File) {
	folder, extension := filepath.Dir(file.Path), filepath.Ext(file.Path)
	if extension != ".class" && filepath.Base(file.Path) != "__init__.py" {
		return
	}
	for extension == ".class" && folder != c.mirror.Home && Within(c.mirror.Home, folder) && filepath.Dir(folder) != c.mirror.Home {
		folder = filepath.Dir(folder)
	}
	if c.searched[folder] {
		return
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // What cannot be listed cannot be loaded.
		switch {
		case err != nil:
		case entry.IsDir() && path != folder && folder == c.mirror.Home:
			return fs.SkipDir
		case entry.IsDir():
			c.searched[path] = true
		case filepath.Ext(path) == extension || extension == ".py" && filepath.Ext(path) == ".so":
			added := c.add(path, file.Copied)
			if added && file.Copied && folder == c.mirror.Home {
				c.addNeighbour(entry.Name())
			}
		}
		return nil
	})
}

func (c *closure) addNeighbour(name string) {
	if !slices.Contains(c.found.Neighbours, name) {
		c.found.Neighbours = append(c.found.Neighbours, name)
	}
}

// largestScript keeps an archive with a #! line from being searched.
const largestScript = 1 << 20

var (
	commentLine = lazy.Regexp(`(?m)^\s*#.*$`)
	importLine  = lazy.Regexp(`(?m)^\s*(?:from\s+([\w.]+)\s+import|import\s+([\w., ]+))`)
	// pathWord matches a path, with what comes just before it: "$(dirname $0)/tool" is not the absolute "/tool".
	pathWord = lazy.Regexp(`(?:\$\w+|[)}]"?)?[\w.+/-]*[./][\w.+/-]*`)
	// folderWord matches an expression that a path is appended to, which is mostly the script's own folder.
	folderWord = lazy.Regexp(`^(?:\$\w+|[)}]"?)/`)
)

func (c *closure) searchScript(file File) {
	info, err := os.Stat(file.Path)
	if err != nil || info.Size() > largestScript || !isScript(file.Path) && len(Shebang(file.Path)) == 0 {
		return
	}
	text, _ := os.ReadFile(file.Path) // Hashing it will report the failure.
	c.searchCode(string(text), filepath.Dir(file.Path), file.Copied)
}

// searchCode adds what a script in folder names.
func (c *closure) searchCode(code, folder string, copied bool) {
	code = commentLine().ReplaceAllString(code, "")
	for _, module := range importedModules(code) {
		for _, name := range []string{module + ".py", module + "/__init__.py"} {
			if c.add(filepath.Join(folder, name), copied) && copied && folder == c.mirror.Home {
				c.addNeighbour(components(name)[0])
			}
		}
	}
	for _, word := range pathWord().FindAllString(code, -1) {
		prefix := folderWord().FindString(word)
		switch {
		case prefix != "":
			c.add(folder+"/"+word[len(prefix):], copied)
		case filepath.IsAbs(word):
			c.add(word, false)
		case filepath.IsLocal(word) && filepath.Clean(word) != "." && c.add(filepath.Join(c.mirror.Home, word), true):
			c.addNeighbour(components(filepath.Clean(word))[0])
		default:
			c.add(folder+"/"+word, copied)
		}
	}
}

// importedModules returns the paths of the modules that Python code imports, without their extension.
func importedModules(code string) []string {
	var modules []string
	for _, match := range importLine().FindAllStringSubmatch(code, -1) {
		for clause := range strings.SplitSeq(match[1]+match[2], ",") {
			name, _, _ := strings.Cut(strings.Trim(clause, ". "), " ")
			if name != "" {
				modules = append(modules, strings.ReplaceAll(name, ".", "/"))
			}
		}
	}
	return modules
}

// searchLibraries follows a binary's own search path.
func (c *closure) searchLibraries(file File) {
	binary, err := elf.Open(file.Path)
	if err != nil {
		return
	}
	defer binary.Close()
	// A static program has none of these.
	needed, _ := binary.ImportedLibraries()
	for _, library := range needed {
		for _, folder := range SearchPath(binary) {
			rest, relative := strings.CutPrefix(strings.Replace(folder, "${ORIGIN}", "$ORIGIN", 1), "$ORIGIN")
			if relative {
				folder = filepath.Dir(file.Path) + rest
			}
			if !filepath.IsAbs(folder) {
				continue
			}
			added := c.add(folder+"/"+library, relative && file.Copied)
			if added {
				break
			}
		}
	}
	// A library such as MKL loads one of its siblings, by the processor that it finds itself on.
	folder := filepath.Dir(file.Path)
	if !libraryName().MatchString(file.Path) || folder == c.mirror.Home || !imports(binary, libraryCall()) {
		return
	}
	siblings, _ := os.ReadDir(folder) // What cannot be listed cannot be found.
	for _, sibling := range siblings {
		if libraryName().MatchString(sibling.Name()) {
			c.add(filepath.Join(folder, sibling.Name()), file.Copied)
		}
	}
}

var libraryCall = lazy.Regexp(`^dlm?open$`)

func imports(binary *elf.File, function *regexp.Regexp) bool {
	imported, _ := binary.ImportedSymbols() // A static program has none.
	return slices.ContainsFunc(imported, func(symbol elf.ImportedSymbol) bool { return function.MatchString(symbol.Name) })
}

// SearchPath returns the folders in which a binary looks for its libraries first.
func SearchPath(binary *elf.File) []string {
	// A static program has neither.
	newer, _ := binary.DynString(elf.DT_RUNPATH)
	older, _ := binary.DynString(elf.DT_RPATH)
	return filepath.SplitList(strings.Join(append(newer, older...), ":"))
}
