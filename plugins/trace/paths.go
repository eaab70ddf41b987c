package trace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

func isKernels(path string) bool {
	return path == "/proc" || path == "/sys"
}

// machinePath matches what describes the machine or its users, and so differs between machines that are equal.
var machinePath = lazy.Regexp(`^(/(proc|sys|boot|var/lib/(sss|nscd|dbus)|var/db/nscd|var/cache/(fontconfig|ldconfig|nscd))` +
	`|(/var)?/run/(systemd|udev|nscd|dbus|utmp|mount|resolvconf|NetworkManager)` +
	`|/usr/lib(64)?/jvm/.*\.jsa` +
	`|/dev(/(null|zero|full|u?random|tty|pts|ptmx|fd|std(in|out|err)))?$|/dev/(pts|fd)` +
	`|/usr/(lib(64)?/locale|share/(locale|locale-langpack|zoneinfo|terminfo|ca-certificates)|lib(64)?/([^/]+/)?gconv|lib/ssl|lib/os-release)` +
	`|(/usr)?/lib/terminfo` +
	`|/etc/(ld\.so\.[^/]*|hosts|host\.conf|hostname|hostid|resolv\.conf|gai\.conf|nsswitch\.conf|passwd|group|shadow|machine-id|mtab|fstab` +
	`|localtime|timezone|locale\.[^/]*|default/locale|[^/]*[-_](release|version)|services|protocols|networks|netconfig` +
	`|sysconfig|ssl|pki|crypto-policies|selinux|terminfo|fonts|inputrc|libnl|libibverbs\.d))(/|$)`)

func isMachines(path string) bool { return machinePath().MatchString(path) }

// runtimeName matches the C, C++ and Fortran runtimes, the shell and the tools that scripts are glued with.
var runtimeName = lazy.Regexp(`^(ld(-[^/]*)?\.so.*` +
	`|lib(c|m|mvec|dl|rt|pthread|util|resolv|nsl|crypt|nss_\w+|gcc_s|stdc\+\+|gomp|atomic|gfortran|quadmath|z|tinfo|selinux|pcre2?(-8)?|acl|attr|cap)(-[\d.]+)?\.so.*` +
	`|(ba|da)?sh|busybox|coreutils|env|cat|cp|mv|rm|ln|ls|mkdir|mktemp|dirname|basename|readlink|realpath|echo|printf|test|\[|expr|sleep|date|uname` +
	`|head|tail|cut|tr|tee|wc|e?grep|sed)$`)

var runtimeFolder = lazy.Regexp(`^(/usr)?/(s?bin|lib(32|64)?(/[^/]+-linux-[^/]+)?)$`)

// IsRuntime reports whether a file belongs to the base of the operating system. Like the kernel, that often differs
// between a cluster's login node and its workers.
func IsRuntime(path string) bool {
	return runtimeFolder().MatchString(filepath.Dir(path)) && runtimeName().MatchString(filepath.Base(path))
}

// isCache reports whether a path is one that Python or Java writes on its own, and does as well without.
func isCache(path string) bool {
	return strings.Contains(path, "/__pycache__") || strings.Contains(path, "/hsperfdata_")
}

// pythonSource returns the file that a cached module was compiled from. Python reads only the cache, which comes and goes.
func pythonSource(path string) (source string, found bool) {
	folder, name := filepath.Split(path)
	if filepath.Base(folder) != "__pycache__" || filepath.Ext(name) != ".pyc" {
		return "", false
	}
	module, _, _ := strings.Cut(name, ".")
	source = filepath.Join(folder, "..", module+".py")
	_, err := os.Stat(source)
	return source, err == nil
}

// IsCode reports whether a file is a module that Python or Java may load.
func IsCode(name string) bool {
	return slices.Contains([]string{".py", ".so", ".jar", ".class"}, filepath.Ext(name))
}
