import base64
import hmac
import json
import threading

import pytest

from agent_telltale import HealthMonitor

PATIENT = {"timeout_ms": 60_000}


def stuck_run(monitor):
    with monitor.start_run() as run:
        for _ in range(3):
            run.tool_call("search", {"q": "mug"}).result([])


def test_the_token_of_the_environment_goes_only_to_its_server(receiver, monkeypatch):
    monkeypatch.setenv("TELLTALE_URL", f"{receiver.url}/")
    monkeypatch.setenv("TELLTALE_TOKEN", "secret-token")
    for url in [None, receiver.url, ""]:
        with HealthMonitor(url=url, forwarding=PATIENT) as monitor:
            monitor.record({"type": "heartbeat"})
    assert [headers["authorization"] for _, headers, _ in receiver.requests] == ["Bearer secret-token", None]


def test_events_are_sent_again_until_they_arrive(receiver):
    receiver.statuses += [503, 500]
    monitor = HealthMonitor(url=receiver.url, forwarding=PATIENT)
    stuck_run(monitor)
    assert monitor.flush()
    assert monitor.forwarding == {"delivered": 8, "buffered": 0, "dropped": 0, "rejected": 0}
    assert len(receiver.events) == 8


def test_no_redirect_is_followed(receiver, caplog):
    receiver.statuses += [307] * 9
    monitor = HealthMonitor(url=receiver.url, forwarding=PATIENT)
    faulted = threading.Event()
    monitor.on("fault", lambda fault: faulted.set())
    monitor.record({"type": "heartbeat"})
    assert faulted.wait(60)
    monitor.close()
    assert {path for path, _, _ in receiver.requests} == {"/api/v1/events"}
    assert "none is followed" in caplog.text


def test_a_wrong_url_is_refused_at_once():
    with pytest.raises(ValueError, match="must start with http://"):
        HealthMonitor(url="localhost:4318")


def test_a_webhook_is_signed_and_sent_in_the_background(receiver):
    key = bytes(range(200, 232))
    secret = f"whsec_{base64.b64encode(key).decode()}"
    hook = {"type": "webhook", "url": f"{receiver.url}/hook?a=1", "secret": secret, "events": ["health.anomaly"]}
    with HealthMonitor(agent="crème", notifications=[hook]) as monitor:
        stuck_run(monitor)
    [(path, headers, body)] = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    assert (path, json.loads(body)["data"]["agent"]) == ("/hook?a=1", "crème")


@pytest.mark.parametrize(("kind", "path"), [("slack", "/"), ("alertmanager", "/api/v2/alerts")])
def test_the_other_destinations_are_told(receiver, kind, path):
    with HealthMonitor(notifications=[{"type": kind, "url": receiver.url}]) as monitor:
        stuck_run(monitor)
    assert any(sent == path and b"3 times in a row" in body for sent, _, body in receiver.requests)
