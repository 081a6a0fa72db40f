"""OpenAI-style transcription and chat servers on loopback, whose replies a test scripts."""

import json
from contextlib import suppress
from email import message_from_bytes, policy

from tests.engines.upstream.speech_server import Handler, Received, Reply

DONE = b"data: [DONE]\n\n"


class FormHandler(Handler):
    def do_POST(self):  # noqa: N802
        content = self.rfile.read(int(self.headers["Content-Length"]))
        header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in message_from_bytes(header + content, policy=policy.HTTP).iter_parts()
        }
        self.server.received.append(Received(self.path, dict(self.headers), form))
        with suppress(ConnectionError):
            self._send(self.server.answer(form))


def transcription(text, *before):
    return Reply([*before, json.dumps({"text": text}).encode()], headers={})


def delta(text, finish_reason=None):
    choice = {"delta": {"content": text}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n".encode()


def call_delta(index=0, call_id=None, name=None, arguments=None):
    call = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}
    return f"data: {json.dumps({'choices': [{'delta': {'tool_calls': [call]}}]})}\n\n".encode()


def stream(*pieces):
    return Reply(list(pieces), headers={"Content-Type": "text/event-stream"})


def completion(*texts):
    return stream(*map(delta, texts), delta(None, "stop"), DONE)


def dialogue(request):
    return [(m["role"], m["content"]) for m in request.body["messages"] if m["role"] != "system"]
