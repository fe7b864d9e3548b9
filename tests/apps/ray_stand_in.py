"""The few public calls of Ray that `batch` makes, on threads. Real Ray asks cloud metadata hosts at start.

What crosses to an actor is pickled, as in Ray. The address is the number of the cluster's free cores.
"""

import pickle
from concurrent import futures
from types import SimpleNamespace


class RayError(Exception):
    pass


exceptions = SimpleNamespace(RayError=RayError)
cluster = SimpleNamespace(objects=[], actors=[], free_cores=0, is_connected=False)


def init(address, *, logging_level, log_to_driver):
    if not address.isdecimal():
        raise ConnectionError("Could not find any running Ray instance.\nMore advice.")
    cluster.objects, cluster.actors, cluster.free_cores, cluster.is_connected = [], [], int(address), True


def shutdown():
    cluster.is_connected = False


def put(value):
    cluster.objects.append(value)
    return len(cluster.objects) - 1


def get(reference):
    if isinstance(reference, int):
        return cluster.objects[reference]
    if error := reference.exception():
        raise RayError from error
    return _sent(reference.result())


def wait(references, *, num_returns=1, timeout=None):
    finished = futures.as_completed(references, min(timeout, 30))
    ready = [next(finished) for _ in range(num_returns)]
    return ready, [each for each in references if each not in ready]


def remote(*, num_cpus, max_restarts, max_task_retries):
    return lambda kind: SimpleNamespace(remote=lambda *arguments: Actor(kind, _sent(arguments), num_cpus))


class Actor:
    def __init__(self, kind, arguments, cores):
        self._thread = None
        if cluster.free_cores >= cores:  # otherwise it waits for ever
            cluster.free_cores -= cores
            self._thread = futures.ThreadPoolExecutor(1)
            self.instance = self._thread.submit(kind, *arguments)
            cluster.actors.append(self)

    def __getattr__(self, method):
        def call(*arguments):
            if self._thread is None:
                return futures.Future()
            sent = _sent(arguments)
            return self._thread.submit(lambda: getattr(self.instance.result(), method)(*sent))

        return SimpleNamespace(remote=call)


def _sent(value):
    return pickle.loads(pickle.dumps(value))
