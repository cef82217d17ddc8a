"""Who may use the studio: its own page, under a name of this machine, with the token."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from flask import Request

HEADERS = {
    # The 3D viewer writes its own style sheet.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    """The token starts every path. A cookie would also go to this machine's other ports."""

    def __init__(self, host: str) -> None:
        self.token, self._host = secrets.token_urlsafe(18), host.lower()

    def refusal(self, request: Request) -> str:
        """Empty if the request may pass."""
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            return "The studio does not answer to this host name."
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
        is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if origin not in (None, f"http://{host}") or (
            site not in (None, "same-origin", "none") and not is_link
        ):
            return "The studio does not answer to other pages."
        given = request.path.split("/")[1]
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return "Open the address that `gamrec studio` printed. It changes with each start."
        return ""

    def _is_ours(self, header: str) -> bool:
        """With any port, for a tunnel may have another."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or is_loopback(self._host):
            return is_loopback(name)
        # Only a name can be pointed here by a stranger, and a number cannot.
        own = socket.gethostname().lower()
        return bool(_address(name)) or name in (self._host, own, f"{own}.local")
