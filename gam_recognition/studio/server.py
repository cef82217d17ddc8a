"""The web server."""

import errno
import logging
import socket
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, jsonify, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from gam_recognition.base.errors import InputError
from gam_recognition.studio.errors import Conflict, explain
from gam_recognition.studio.guard import HEADERS, Guard, is_loopback
from gam_recognition.studio.intake import MAX_FILE_BYTES
from gam_recognition.studio.routes import downloads, library, live, mark, state, teach, trays, trial
from gam_recognition.studio.workspace import Workspace

if TYPE_CHECKING:
    from gam_recognition.nodes.live_view import LiveView


def make_app(workspace: Workspace, guard: Guard) -> Flask:
    root = f"/{guard.token}"
    app = Flask(__name__, static_folder="page", static_url_path=f"{root}/page")
    app.config.update(MAX_CONTENT_LENGTH=MAX_FILE_BYTES, WORKSPACE=workspace)
    for module in (state, library, downloads, trays, teach, mark, trial, live):
        app.register_blueprint(module.routes, url_prefix=f"{root}/api")

    @app.get(f"{root}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"{root}/plotly.js")
    def viewer() -> Response:
        return send_file(str(files("plotly") / "package_data" / "plotly.min.js"))

    @app.before_request
    def admit() -> Response | None:
        refusal = guard.refusal(request)
        return Response(refusal, 403, mimetype="text/plain") if refusal else None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(Exception)
    def report(error: Exception) -> tuple[Response, int]:
        if isinstance(error, HTTPException):
            return jsonify(error=error.description), error.code or 400
        status = (
            409 if isinstance(error, Conflict) else 400 if isinstance(error, InputError) else 500
        )
        return jsonify(error=explain(error)), status

    return app


class Server:
    def __init__(self, models: Path, host: str, port: int, live: "LiveView | None" = None) -> None:
        guard, self.is_private = Guard(host), is_loopback(host)
        # Its log would hold the token, in a line for every request.
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        with _listen(host, port) as listener:
            app, port = make_app(Workspace(models, live), guard), listener.getsockname()[1]
            self._server = make_server(host, port, app, threaded=True, fd=listener.fileno())
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        self.address = f"http://{f'[{name}]' if ':' in name else name}:{port}/{guard.token}/"

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: Any) -> None:
        self._server.server_close()

    def run(self) -> None:
        self._server.serve_forever()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; give another --port, or 0") from None
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
