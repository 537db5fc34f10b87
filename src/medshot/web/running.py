"""Listen on a port, and log nothing that a request holds."""

import errno
import socket

import uvicorn
from fastapi import FastAPI

from medshot.core.errors import MedshotError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, which is taken before any slow work, and its address. Port 0 is any free one."""
    is_six = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_six else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = (
            "it is in use; choose another --port"
            if error.errno == errno.EADDRINUSE
            else error.strerror
        )
        raise MedshotError(f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}"


def run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
