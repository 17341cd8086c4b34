"""A process that has imported the package, and forks a copy of itself for each command.

Imports take most of the CPU of a small crawl. ``forked.py`` starts this script and is its client.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import socket
import subprocess
import sys
from pathlib import Path

# Few commands need these, and they bring in large optional packages.
_NOT_PRELOADED = ("sitemapcrawler.__main__", "sitemapcrawler.crawler.render", "sitemapcrawler.fleet")
_IMPORTED_LATE = ("scrapy.crawler", "scrapy.core.engine", "sqlalchemy.dialects.sqlite", "uvloop")
_MAX_MESSAGE_BYTES = 1 << 20


def send_request(channel, arguments, folder, environment, streams):
    """``arguments`` are Python's own: a script or ``-m`` and a module, and what follows."""
    socket.send_fds(channel, [json.dumps([arguments, str(folder), dict(environment)]).encode()], streams)


def socket_pair():
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


def _preload():
    package = importlib.import_module("sitemapcrawler")
    ours = [module.name for module in pkgutil.walk_packages(package.__path__, "sitemapcrawler.")]
    for name in [*ours, *_IMPORTED_LATE]:
        if not name.startswith(_NOT_PRELOADED):
            importlib.import_module(name)
    gc.freeze()


def _receive(channel):
    message, streams, _, _ = socket.recv_fds(channel, _MAX_MESSAGE_BYTES, 3)
    if not message:
        os._exit(0)
    return json.loads(message), streams


def _serve(channel):
    """Answer each request with a process id, and later its exit code. Returns only in that process."""
    while True:
        request, streams = _receive(channel)
        pid = os.fork()
        if pid == 0:
            os.setsid()
            channel.close()
            return request, streams
        for stream in streams:
            os.close(stream)
        channel.send(b"%d" % pid)
        channel.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _enter(request, streams):
    """Take on the streams, folder and environment of a request, and return its arguments."""
    arguments, folder, environment = request
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    return arguments


class _SpareProcess:
    """A child that becomes the first ``python -P -m sitemapcrawler.…`` that the command starts.

    It is forked before the command has threads or open databases, which no fork may inherit.
    """

    def __init__(self):
        self._channel, self.child_channel = socket_pair()
        self._fork_exec = subprocess._fork_exec
        self.pid = os.fork()
        if self.pid == 0:
            self._channel.close()
            return
        self.child_channel.close()
        subprocess._fork_exec = self._start
        atexit.register(self._dismiss)

    def _start(self, command, *others):
        is_ours = command[:3] == [sys.executable, "-P", "-m"] and command[3].startswith("sitemapcrawler.")
        folder, environment, stdin, _, _, stdout, _, stderr = others[3:11]
        if not is_ours or folder is not None or environment is not None:
            return self._fork_exec(command, *others)
        subprocess._fork_exec = self._fork_exec
        atexit.unregister(self._dismiss)
        # -1 stands for a stream that is inherited.
        streams = [number if given == -1 else given for number, given in enumerate([stdin, stdout, stderr])]
        with self._channel:
            send_request(self._channel, command[2:], Path.cwd(), os.environ, streams)
        return self.pid

    def _dismiss(self):
        self._channel.close()
        os.waitpid(self.pid, 0)


def _run(arguments):
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.modules.pop(arguments[1], None)
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def main():
    _preload()
    arguments = _enter(*_serve(socket.socket(fileno=int(sys.argv[1]))))
    spare = _SpareProcess()
    if spare.pid == 0:
        with spare.child_channel as channel:
            arguments = _enter(*_receive(channel))
    _run(arguments)


if __name__ == "__main__":
    main()
