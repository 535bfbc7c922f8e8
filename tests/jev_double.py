"""A loopback stand-in for Jev. `tests/lib/judge/test_jev.py` checks its shapes against the official SDK.

A candidate scores 0.9 if its text holds the condition, else 0.1. A text can name its own score, as `=0.7`.
"""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def candidate_of(question, state):
    asked = question["instructions"]
    if "candidate" in asked:
        return asked["candidate"]
    return state["candidates"][re.search(r"`candidates\.(\w+)`", asked["question"])[1]]


def answer(question, state):
    criteria = question.get("criteria")
    if question["type"] == "choice":
        chances = {name: float(at == 0) for at, name in enumerate(criteria)}
        return {"type": "choice", "choice": next(iter(criteria)), "confidence": 1.0, "probabilities": chances}
    if question["type"] == "score":
        legend = {str(at): level for at, level in enumerate(criteria)}
        chances = {at: float(at == "1") for at in legend}
        return {"type": "score", "score": 1.0, "confidence": 1.0, "legend": legend, "probabilities": chances}
    asked = question["instructions"]
    if isinstance(asked, str):
        return {"type": "noul", "noul": 0.5}
    text = candidate_of(question, state)["text"]
    named = re.search(r"=(0\.\d+)", text)
    holds = (asked.get("query") or asked["condition"]) in text
    return {"type": "noul", "noul": float(named[1]) if named else 0.9 if holds else 0.1}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        jev = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        with jev.lock:
            jev.raw.append(raw)
            jev.calls.append((self.path, self.headers))
            step = jev.script.pop(0) if jev.script else {}
            jev.active += 1
            jev.most_active = max(jev.most_active, jev.active)
        jev.arrived.set()
        jev.closing.wait(step.get("delay", 0))
        answers = {name: answer(question, body["state"]) for name, question in body["questions"].items()}
        usage = {"input_tokens": 10, "output_tokens": 1}
        reply = step.get("body", {"model": body["model"], "answers": answers, "usage": usage})
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with jev.lock:
            jev.active -= 1
        if step.get("hang_up"):
            return
        with suppress(OSError):
            self.send_response(step.get("status", 200))
            headers = {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **step.get("headers", {}),
            }
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [data[at : at + 1] for at in range(len(data))] if "drip" in step else [data]:
                self.wfile.write(part)
                jev.closing.wait(step.get("drip", 0))

    def log_message(self, *_):
        pass


class Jev(ThreadingHTTPServer):
    """`script` has a step for each request: `status`, `headers`, `body`, `delay`, `drip`, `hang_up`."""

    key = "made-up-key-123"
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.raw, self.calls = [], [], []
        self.active = self.most_active = 0
        self.lock, self.arrived, self.closing = threading.Lock(), threading.Event(), threading.Event()

    @property
    def bodies(self):
        return list(map(json.loads, self.raw))

    @property
    def candidates(self):
        return [candidate_of(q, body["state"]) for body in self.bodies for q in body["questions"].values()]

    @property
    def texts(self):
        return [candidate["text"] for candidate in self.candidates]


@pytest.fixture
def jev(isolated, monkeypatch):
    """The key is only ever set together with the loopback address."""
    with Jev() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
        monkeypatch.setenv("TYPESAFE_API_KEY", server.key)
        yield server
        server.closing.set()
        server.shutdown()
        thread.join()
