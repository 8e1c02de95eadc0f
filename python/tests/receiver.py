"""A stand-in for the server, and for the receivers of webhooks."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent_telltale import HealthMonitor


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.events = []
        # The statuses of the next answers. After them, each answer is a success.
        self.statuses = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append((self.path, self.headers, body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        events = json.loads(body) if self.path == "/api/v1/events" and status == 200 else []
        self.server.events += events
        answer = {"accepted": len(events), "duplicate": 0, "rejected": [], "warnings": [], "findings": [], "agents": {}}
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *args):
        pass


class Witness:
    """A monitor, and what it has recorded."""

    def __init__(self, receiver, **config):
        self.receiver = receiver
        self.monitor = HealthMonitor(url=receiver.url, logger=None, forwarding={"timeout_ms": 60_000}, **config)
        self.findings = []
        self.monitor.on("finding", self.findings.append)

    def events(self, event_type):
        assert self.monitor.flush()
        return [event for event in self.receiver.events if event["type"] == event_type]

    @property
    def statuses(self):
        ends = {event["run"]: event["status"] for event in self.events("run_end")}
        return [ends.get(event["run"], "open") for event in self.events("run_start")]
