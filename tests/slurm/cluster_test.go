//go:build slow && linux

// Package slurm tests the farm as an ordinary user of a real SLURM cluster.
package slurm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// programVariable names the solverfarm executable, and tells a test that it is inside its namespaces.
const programVariable = "SLURM_TEST_PROGRAM"

// The login node has a bridge, to which each compute node is linked. The shell stays, to reap orphans.
const enterNamespaces = `ip link set lo up && ip link add switch type bridge && ip address add 10.0.0.1/24 dev switch && ip link set switch up &&
hostname login && "$@"; exit`

// enterNode waits for the node's link. $0 is its name, and $1 its address.
const enterNode = `until ip link set eth0 up 2>/dev/null; do sleep 0.05; done
ip link set lo up && ip address add "$1/24" dev eth0 && hostname "$0" && exec slurmd -D -N "$0"`

// TestOnSLURM runs each scenario in a process with its own network, host name and process table,
// so that the clusters neither meet nor outlive the test. They mostly sleep, so all run at once.
func TestOnSLURM(t *testing.T) {
	if program := os.Getenv(programVariable); program != "" {
		for _, s := range scenarios {
			t.Run(s.name, func(t *testing.T) {
				u := newUser(t, startCluster(t, s.site), program)
				s.run(t, u)
				u.expectNothingLeft()
			})
		}
		return
	}
	for _, tool := range []string{"slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "strace"} {
		testenv.Tool(t, tool)
	}
	if cores, _ := proc.PhysicalCores(); os.Getuid() != 0 || len(cores) < 2 {
		testenv.Missing(t, "root, and two cores")
	}
	program, finished := testenv.Binary(t), make(chan bool)
	for _, s := range scenarios {
		go func() {
			finished <- t.Run(s.name, func(t *testing.T) {
				inside := exec.CommandContext(t.Context(), "unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child",
					"bash", "-c", enterNamespaces, "bash", os.Args[0], "-test.v", "-test.timeout=6m", "-test.run=^TestOnSLURM$/^"+s.name+"$")
				inside.Env = append(os.Environ(), programVariable+"="+program)
				if output, err := inside.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
					t.Fatalf("%v\n%s", err, output)
				}
			})
		}()
	}
	for range scenarios {
		<-finished
	}
}

const configuration = `ClusterName=test
SlurmctldHost=login(10.0.0.1)
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=DIR/munge.socket,cred_expire=15
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool-%n
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd-%n.pid
SlurmctldLogFile=DIR/slurmctld.log
SlurmdLogFile=DIR/slurmd-%n.log
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=other DefMemPerCPU=900 Nodes=ALL MaxTime=INFINITE State=UP
`

// site is what differs between the clusters.
type site struct {
	nodes int
	// tracking decides which of a job's processes get SLURM's signals.
	tracking string
	// rules is a Lua script that sees every job, or empty.
	rules string
}

const (
	groupOnly = "proctrack/pgid"
	wholeTree = "proctrack/linuxproc" // As with cgroups, which most sites use.
)

// startCluster starts SLURM with nodes of two cores, each with its own network and name, and returns its folder, which all may read.
func startCluster(t *testing.T, site site) string {
	dir, err := os.MkdirTemp("", "slurm")
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	testenv.Must(t, os.Chmod(dir, 0o755))
	in := func(name string) string { return filepath.Join(dir, name) }
	settings := strings.ReplaceAll(configuration, "DIR", dir) + "ProctrackType=" + site.tracking + "\n"
	if site.rules != "" {
		settings += "JobSubmitPlugins=lua\n"
	}
	hosts := "127.0.0.1 localhost\n10.0.0.1 login\n"
	for node := range site.nodes {
		settings += fmt.Sprintf("NodeName=%s Sockets=1 CoresPerSocket=2 ThreadsPerCore=1 RealMemory=4000\n", nodeName(node))
		hosts += nodeAddress(node) + " " + nodeName(node) + "\n"
	}
	for name, text := range map[string]string{
		"slurm.conf":     settings,
		"cgroup.conf":    "CgroupPlugin=cgroup/v1\n", // No cgroup is used, but slurmd has to be told a kind.
		"hosts":          hosts,
		"job_submit.lua": site.rules,
	} {
		testenv.Must(t, os.WriteFile(in(name), []byte(text), 0o644))
	}
	t.Setenv("SLURM_CONF", in("slurm.conf"))
	testenv.Must(t, exec.Command("mount", "--bind", in("hosts"), "/etc/hosts").Run())
	testenv.Must(t, exec.Command("mungekey", "--create", "--keyfile", in("munge.key")).Run())
	startDaemon(t, exec.Command("munged", "--foreground", "--socket", in("munge.socket"), "--key-file", in("munge.key"),
		"--pid-file", in("munge.pid"), "--seed-file", in("munge.seed")))
	eventually(t, "munge listens", func() bool { return exists(in("munge.socket")) })
	startDaemon(t, exec.Command("slurmctld", "-D", "-c"))
	for node := range site.nodes {
		startNode(t, node)
	}
	eventually(t, "the nodes are idle", func() bool {
		output, _ := exec.Command("sinfo", "--noheader", "--partition=main", "--format=%T %D").Output()
		return string(output) == fmt.Sprintf("idle %d\n", site.nodes)
	})
	return dir
}

func nodeName(node int) string    { return "n" + strconv.Itoa(node) }
func nodeAddress(node int) string { return "10.0.0." + strconv.Itoa(10+node) }

// startNode starts slurmd in new namespaces. The link to it has the node's name.
func startNode(t *testing.T, node int) {
	slurmd := exec.Command("sh", "-c", enterNode, nodeName(node), nodeAddress(node))
	slurmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS}
	startDaemon(t, slurmd)
	link := exec.Command("ip", "link", "add", nodeName(node), "master", "switch", "type", "veth", "peer", "name", "eth0", "netns", strconv.Itoa(slurmd.Process.Pid))
	testenv.Must(t, link.Run())
	setLink(t, node, "up")
}

func setLink(t *testing.T, node int, state string) {
	testenv.Must(t, exec.Command("ip", "link", "set", nodeName(node), state).Run())
}

// startDaemon returns a function that stops it, which the end of the test also does.
func startDaemon(t *testing.T, daemon *exec.Cmd) (stop func()) {
	var log strings.Builder
	daemon.Stdout, daemon.Stderr, daemon.WaitDelay = &log, &log, time.Second
	testenv.Must(t, daemon.Start())
	stop = func() {
		_ = daemon.Process.Signal(os.Interrupt)
		_ = daemon.Wait()
	}
	t.Cleanup(func() {
		stop()
		if t.Failed() {
			t.Logf("%v:\n%s", daemon.Args, &log)
		}
	})
	return stop
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(150 * time.Second); !holds(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
