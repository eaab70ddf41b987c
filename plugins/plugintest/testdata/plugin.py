"""A solverfarm plugin in Python: the solver "largest" finds the largest number in a file."""
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import plugin_pb2 as pb


class Plugin:
    def Describe(self, request, context):
        return pb.Description(solvers=[pb.Solver(name="largest", problem="numbers")])

    def Load(self, request, context):
        self.instances, response = [], pb.LoadResponse()
        for wanted in request.instances:
            try:
                with open(wanted.path) as file:
                    numbers, failure = [int(word) for word in file.read().split()], ""
            except (OSError, ValueError) as error:
                numbers, failure = None, str(error)
            self.instances.append(numbers)
            response.instances.add(failure=failure)
        return response

    def Run(self, request, context):
        run = request.runs[0]  # The worker asks again for the rest.
        limit, overrun = run.timeout_nanos, pb.TIMEOUT
        if 0 < run.cutoff_nanos < limit:
            limit, overrun = run.cutoff_nanos, pb.CUTOFF
        numbers, best = self.instances[run.instance], None

        wall, cpu = time.monotonic_ns(), time.process_time_ns()
        for i, number in enumerate(numbers):
            if best is None or number > best:
                best = number
            if i % 1024 == 0 and time.process_time_ns() - cpu > limit:
                break
        result = pb.RunResult(cpu_nanos=time.process_time_ns() - cpu, wall_nanos=time.monotonic_ns() - wall)

        if result.cpu_nanos > limit and not run.anytime:
            result.status = overrun
        else:
            result.answer.objective = str(best)
        return pb.RunResponse(results=[result])


for name in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
    signal.signal(name, lambda *_: None)
path = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], f"python{os.getpid()}")
server = grpc.server(ThreadPoolExecutor(1))
plugin = Plugin()
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("solverfarm.plugin.v1.Plugin", {
    call: grpc.unary_unary_rpc_method_handler(
        getattr(plugin, call), getattr(pb, call + "Request").FromString, lambda response: response.SerializeToString())
    for call in ("Describe", "Load", "Run")
})])
server.add_insecure_port("unix:" + path)
server.start()
print(f"1|1|unix|{path}|grpc", flush=True)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A long line on the real standard output would block.
while True:
    signal.pause()
