"""A loopback GitHub Enterprise Server: the REST API as documented, and real repositories through git http-backend."""

import base64
import json
import os
import re
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import psutil

from tests.corpus import repos

TOKEN = "made-up-" + "token-5f3a9c1e"


class FakeGitHub(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.renamed, self.blocked, self.redirects = {}, {}, {}, {}
        self.organizations = {"acme"}
        self.shared, self.is_app = [], False  # Other owners' repositories that were opened to the token.
        self.faults = []  # (status, headers, message) for the next API requests.
        self.slow_above = None  # Searches with more results than this time out.
        self.filters = True
        self.outages = {}  # How many more git requests for each repository fail.
        self.before_transfer = lambda name: None
        self.requests, self.transfers, self.authorizations, self.command_lines = [], [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, files=None, licence="MIT", private=False, fork_of=None):
        created = datetime(2015, 1, 1, tzinfo=UTC) + timedelta(hours=31 * len(self.repositories))
        self.repositories[name] = {
            "id": len(self.repositories) + 1,
            "full_name": name,
            "clone_url": f"{self.url}/{name}.git",
            "private": private,
            "fork": fork_of is not None,
            "license": licence and {"spdx_id": licence},
            "created_at": created.isoformat(),
        } | ({"source": self.repositories[fork_of]} if fork_of else {})
        if files is not None:
            folder = self.root / f"{name}.git"
            return repos.commit(folder, files) if files else repos.git(repos.write(folder, {}), "init", "-q")

    def rename(self, old, new):
        """As on GitHub, the old name goes on leading to it."""
        self.repositories[old] = self.repositories[new] = self.repositories[old] | {
            "full_name": new,
            "clone_url": f"{self.url}/{new}.git",
        }
        self.renamed[old] = new
        (self.root / new).parent.mkdir(exist_ok=True)
        (self.root / f"{old}.git").rename(self.root / f"{new}.git")
        (self.root / f"{old}.git").symlink_to(self.root / f"{new}.git")
        return self.root / f"{new}.git"

    def search(self, query):
        found = list(self.repositories.values())
        found = found if "fork:true" in query else [r for r in found if not r["fork"]]
        for low, high in re.findall(r"created:(\S+)\.\.(\S+)", query):
            low, high = (datetime.fromisoformat(end).replace(tzinfo=UTC) for end in (low, high))
            found = [r for r in found if low <= datetime.fromisoformat(r["created_at"]) <= high]
        return found


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send(self, status, body=b"", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        url, header = urlsplit(self.path), self.headers.get("Authorization", "")
        if header:
            self.server.authorizations.append(header)
        if url.path.startswith("/api/v3/"):
            self.server.requests.append(self.path)
            if header and header.split()[-1] != TOKEN:
                return self.send(401, {"message": "Bad credentials"})
            return self.api(url.path.removeprefix("/api/v3/"), dict(parse_qsl(url.query)), bool(header))
        self.git(url, TOKEN in base64.b64decode(header.removeprefix("Basic ")).decode().split(":"))

    do_POST = do_GET

    def api(self, path, query, signed_in):
        server = self.server
        if server.faults:
            status, headers, message = server.faults.pop(0)
            return self.send(status, {"message": message}, headers)
        size = int(query.get("per_page", 30))
        start = (int(query.get("page", 1)) - 1) * size

        def page(found):
            return [{k: v for k, v in r.items() if k != "source"} for r in found[start : start + size]]

        def visible(found):
            return [r for r in found if signed_in or not r["private"]]

        def owned(owner):
            return visible(r for name, r in server.repositories.items() if name.startswith(f"{owner.lower()}/"))

        shared = [server.repositories[name] for name in server.shared]
        match path.split("/"):
            case ["search", "repositories"] if start >= 1000:
                self.send(422, {"message": "Only the first 1000 search results are available"})
            case ["search", "repositories"]:
                found = visible(server.search(query["q"]))
                slow = server.slow_above is not None and len(found) > server.slow_above
                found = found[: server.slow_above]
                self.send(200, {"total_count": len(found), "incomplete_results": slow, "items": page(found)})
            case ["orgs", owner, "repos"] if owner in server.organizations:
                self.send(200, page(owned(owner)))
            case ["users", owner, "repos"] if owned(owner):
                self.send(200, page([r for r in owned(owner) if not r["private"]]))
            case ["user", "repos"] if signed_in and server.is_app:
                self.send(403, {"message": "Resource not accessible by integration"})
            case ["user", "repos"] if signed_in:
                roles = query.get("affiliation", "owner,collaborator")
                found = owned("me") * ("owner" in roles) + shared * ("collaborator" in roles)
                self.send(200, page([r for r in found if r["private"] or query.get("visibility") != "private"]))
            case ["installation", "repositories"] if signed_in and server.is_app:
                self.send(200, {"total_count": len(shared), "repositories": page(shared)})
            case ["repos", owner, name] if (full := f"{owner}/{name}") in server.renamed:
                moved = {"Location": f"{server.url}/api/v3/repos/{server.renamed[full]}"}
                self.send(301, {"message": "Moved Permanently"}, moved)
            case ["repos", _, _] if full in server.blocked:
                self.send(server.blocked[full], {"message": "Repository access blocked"})
            case ["repos", _, _] if full in server.repositories and visible([server.repositories[full]]):
                self.send(200, server.repositories[full])
            case _:
                self.send(404, {"message": "Not Found"})

    def git(self, url, signed_in):
        server, name = self.server, url.path[1:].partition(".git/")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = server.repositories.get(name)
        if not signed_in and (known is None or known["private"]):
            return self.send(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if server.outages.get(name):
            server.outages[name] -= 1
            return self.send(503)
        if name in server.redirects:
            return self.send(301, b"", {"Location": server.redirects[name] + self.path})
        if known is None or name in server.blocked:
            return self.send(403 if known else 404)
        if b"want " in body:
            server.before_transfer(name)
            server.transfers.append(name)
            if known["private"]:
                server.command_lines += [_command_line(child) for child in psutil.Process().children(recursive=True)]
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        command = ["git", "-c", f"uploadpack.allowFilter={server.filters}", "http-backend"]
        head, _, answer = subprocess.run(command, env=environment, input=body, capture_output=True).stdout.partition(
            b"\r\n\r\n"
        )
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send(int(headers.pop("Status", "200")[:3]), answer, headers)


def _command_line(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""
