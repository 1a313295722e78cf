"""Clients of `epu dap` and `epu lsp`, for the tests. $EPU is the program."""

import json
import os
import pathlib
import select
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
EPU = os.path.abspath(os.environ.get("EPU", ROOT / "build/bin/epu"))
PATIENCE = 120  # seconds; only a fault waits that long


def frame(body):
    if not isinstance(body, bytes):
        body = json.dumps(body, ensure_ascii=False).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Server:
    def __init__(self, command, folder):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [EPU, command],
            cwd=folder,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
        self.bytes = b""
        self.unclaimed = []
        self.count = 0

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def receive(self):
        while True:
            header, blank, rest = self.bytes.partition(b"\r\n\r\n")
            length = int(header.removeprefix(b"Content-Length: ")) if blank else None
            if blank and len(rest) >= length:
                self.bytes = rest[length:]
                return json.loads(rest[:length].decode())
            output = self.process.stdout
            assert select.select([output], [], [], PATIENCE)[
                0
            ], f"silence after {self.unclaimed}"
            more = os.read(output.fileno(), 1 << 20)
            assert (
                more
            ), f"it ended after {self.unclaimed}: {self.process.stderr.read()}"
            self.bytes += more

    def expect(self, **members):
        """Takes the first message with those members, of those that have come or will."""
        seen = 0
        while True:
            if seen == len(self.unclaimed):
                self.unclaimed.append(self.receive())
            message = self.unclaimed[seen]
            if all(key in message and message[key] == members[key] for key in members):
                return self.unclaimed.pop(seen)
            seen += 1

    def status(self):
        """Waits for its end, after which nothing that it started may be left."""
        status = self.process.wait(PATIENCE)
        self.errors = self.process.stderr.read().decode()
        assert (
            "Sanitizer" not in self.errors and "runtime error" not in self.errors
        ), self.errors
        try:
            os.killpg(self.process.pid, 0)
        except ProcessLookupError:
            return status
        raise AssertionError("a process has been left behind")

    def vanish(self):
        self.process.stdin.close()
        self.process.stdout.close()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.vanish()
        self.process.stderr.close()


class Adapter(Server):
    def __init__(self, folder):
        super().__init__("dap", folder)

    def send(self, command, **arguments):
        self.count += 1
        request = {"seq": self.count, "type": "request", "command": command}
        self.write(frame({**request, "arguments": arguments}))
        return self.count

    def ask(self, command, **arguments):
        response = self.expect(request_seq=self.send(command, **arguments))
        assert response["success"] and response["command"] == command, response
        return response.get("body")

    def refusal(self, command, **arguments):
        response = self.expect(request_seq=self.send(command, **arguments))
        assert not response["success"], response
        return response["message"]

    def event(self, name):
        return self.expect(event=name).get("body")

    def output(self):
        """Takes all the text that has been sent so far."""
        events = [each for each in self.unclaimed if each.get("event") == "output"]
        self.unclaimed = [
            each for each in self.unclaimed if each.get("event") != "output"
        ]
        return "".join(each["body"]["output"] for each in events)

    def finish(self):
        self.ask("disconnect")
        assert self.status() == 0


class LanguageServer(Server):
    def __init__(self, folder):
        super().__init__("lsp", folder)
        self.versions = {}

    def notify(self, method, **parameters):
        self.write(frame({"jsonrpc": "2.0", "method": method, "params": parameters}))

    def call(self, method, **parameters):
        self.count += 1
        request = {"jsonrpc": "2.0", "id": self.count, "method": method}
        self.write(frame({**request, "params": parameters}))
        return self.expect(id=self.count)

    def ask(self, method, **parameters):
        response = self.call(method, **parameters)
        assert "error" not in response, response
        return response["result"]

    def diagnostics(self, path, version=None):
        while True:
            parameters = self.expect(method="textDocument/publishDiagnostics")["params"]
            if parameters["uri"] == path.as_uri() and version in (
                None,
                parameters.get("version"),
            ):
                return parameters["diagnostics"]

    def edit(self, path, text):
        """Opens or changes a file, and returns its diagnostics."""
        version = self.versions[path] = self.versions.get(path, 0) + 1
        document = {"uri": path.as_uri(), "version": version}
        self.unclaimed.clear()
        if version == 1:
            document.update(languageId="epu", text=text)
            self.notify("textDocument/didOpen", textDocument=document)
        else:
            changes = [{"text": text}]
            self.notify(
                "textDocument/didChange", textDocument=document, contentChanges=changes
            )
        self.ask("textDocument/documentSymbol", textDocument=document)
        return self.published()[path.as_uri()]

    def published(self):
        """The last diagnostics for each URI, of those since the last edit."""
        notices = [each["params"] for each in self.unclaimed if "params" in each]
        return {each["uri"]: each["diagnostics"] for each in notices}

    def finish(self):
        assert self.ask("shutdown") is None
        self.notify("exit")
        assert self.status() == 0


class Case(unittest.TestCase):
    """Each test has a folder with an awkward name, and its servers end with it."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="epu-editors-")
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name).resolve() / "my kérnels #1"
        self.folder.mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, kind):
        server = kind(self.folder.parent)
        self.addCleanup(server.kill)
        return server


def from_manual(language):
    """The lines that the manual gives for an editor."""
    page = (ROOT / "docs/guide/editors.md").read_text()
    return page.split(f"```{language}\n")[1].split("```")[0]


def editor_environment(home):
    """`epu` and conda-forge's programs are on PATH, and no setting of the user's applies."""
    editors = os.path.join(os.environ["EDITOR_PREFIX"], "bin")
    path = os.pathsep.join([os.path.dirname(EPU), editors, os.environ["PATH"]])
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8"}
