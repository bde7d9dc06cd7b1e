"""A loopback stand-in for a model server, written from each server's documented paths and fields."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from servers import toy_model as toy

WRITING_PATHS = ("/v1/completions", "/v1/chat/completions", "/api/chat")
_STANDARD = {"model", "messages", "max_tokens", "temperature", "top_p", "seed", "stream", "stream_options"}
_STANDARD |= {"frequency_penalty", "presence_penalty"}


class Refusal(Exception):
    pass


class StandIn(ThreadingHTTPServer):
    """`kind` is vllm, sglang, ollama or chat. `faults` are played, one a call, in place of writing."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, kind="chat", *, port=0, **quirks):
        super().__init__(("127.0.0.1", port), _Handler)
        self.kind, self.quirks = kind, quirks
        self.faults, self.calls = [], []
        self.busy = self.most_busy = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.name = f"server:toy@{self.url}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def written(self):
        return [call for call in self.calls if call["path"] in WRITING_PATHS]

    def answer(self, path, body):
        """JSON, or a list of events to stream."""
        lends_tokenizer = self.kind in ("vllm", "sglang")
        if path == "/v1/models":
            name = "toy:latest" if self.kind == "ollama" else "toy"
            card = {"id": name, "owned_by": self.kind, "root": self.quirks.get("weights", "org/toy")}
            return {"data": [card | {"max_model_len": self.quirks.get("context", 100_000)}]}
        if path == "/v1/chat/completions":
            if self.quirks.get("strict") and (unknown := body.keys() - _STANDARD):
                raise Refusal(f"Unrecognized request argument supplied: {min(unknown)}")
            return self._events(
                body, *self._chat_prompt(body["messages"]), lambda t: {"delta": {"content": t}}
            )
        if self.kind == "ollama":
            return self._ollama(path, body)
        if lends_tokenizer and path == "/tokenize":
            return {
                "tokens": toy.encode(self._render(body["messages"]) if "messages" in body else body["prompt"])
            }
        if lends_tokenizer and path == "/detokenize":
            if self.kind == "vllm" and max(body["tokens"]) >= len(toy.PIECES):
                raise Refusal("Token id is out of vocabulary")
            return {"prompt" if self.kind == "vllm" else "text": toy.decode(body["tokens"])}
        if lends_tokenizer and path == "/v1/completions":
            if body.get("stream"):
                return self._events(body, toy.decode(body["prompt"]), "", lambda text: {"text": text})
            logprobs = toy.next_logprobs(body["prompt"])
            listed = [] if self.quirks.get("ignores_token_ids") else body["logprob_token_ids"]
            if len(listed) > 128:
                raise Refusal("Too many logprob_token_ids")
            top = {f"token_id:{token}": logprobs[token] for token in [logprobs.index(max(logprobs)), *listed]}
            return {"choices": [{"text": "", "logprobs": {"top_logprobs": [top]}}]}
        if self.kind == "sglang" and path == "/generate":
            logprobs = toy.next_logprobs(body["input_ids"])
            listed = [[logprobs[token], token, None] for token in body["token_ids_logprob"]]
            return {"meta_info": {"output_token_ids_logprobs": [listed]}}
        return None

    def _ollama(self, path, body):
        if path == "/api/chat":
            prompt, _ = self._chat_prompt(body["messages"])
            counts = {"prompt_eval_count": len(toy.encode(prompt)), "eval_count": 3}
            return {"message": {"content": toy.free_text(prompt)}, "done_reason": "stop", **counts}
        tags = {"models": [{"name": "toy:latest", "digest": self.quirks.get("weights", "abc")}]}
        return {"/api/version": {"version": "0.1"}, "/api/tags": tags}.get(path)

    def _render(self, messages):
        if self.quirks.get("no_system") and messages[0]["role"] == "system":
            raise Refusal("System role not supported")
        return toy.render(messages)

    def _chat_prompt(self, messages):
        """The prompt, and what is sent back ahead of the new text."""
        *earlier, last = messages
        how = self.quirks.get("prefill", "continued") if last["role"] == "assistant" else "new turn"
        if how == "rejected":
            raise Refusal("The last message must be the user's")
        if how in ("new turn", "dropped"):
            return self._render(earlier if how == "dropped" else messages), ""
        if how == "new turn, played along":
            return self._render(messages) + last["content"][-3:], ""
        return self._render(earlier) + last["content"].strip(), last["content"] * (how == "echoed")

    def _events(self, body, prompt, echo, choice):
        size = len(toy.encode(prompt))
        if size >= self.quirks.get("context", 100_000):
            raise Refusal(f"This model's maximum context length is {self.quirks['context']} tokens.")
        field = self.quirks.get(
            "grammar_field", {"vllm": "structured_outputs", "sglang": "ebnf"}.get(self.kind)
        )
        grammar = body.get(field)
        grammar = grammar["grammar"] if isinstance(grammar, dict) else grammar
        tokens = toy.encode(toy.guided_text(grammar) if grammar else toy.free_text(prompt))
        # Its tokens are far smaller than a real model's.
        kept = tokens[: body["max_tokens"] * 4]
        texts = [echo, *(toy.decode([token]) for token in kept)] if not grammar else [echo + toy.decode(kept)]
        last = {**choice(""), "finish_reason": "stop" if kept == tokens else "length"}
        usage = {"prompt_tokens": size, "completion_tokens": len(kept)}
        return [*({"choices": [choice(text)]} for text in texts), {"choices": [last]}, {"usage": usage}]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        with server.lock:
            server.calls.append({"path": self.path, "body": body, "key": key, "at": time.monotonic()})
            fault = server.faults.pop(0) if server.faults and self.path in WRITING_PATHS else None
        if server.quirks.get("key", key) != key:
            return self.reply({"error": {"message": f"Incorrect API key provided: {key[:12]}***"}}, 401)
        if fault:
            return fault(self)
        with server.lock:
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        try:
            time.sleep(server.quirks.get("seconds", 0))
            answer, status = server.answer(self.path, body), 200
        except Refusal as refusal:
            answer, status = {"error": {"message": str(refusal)}}, 400
        with server.lock:
            server.busy -= 1
        return self.reply(answer, status) if answer else self.reply({"detail": "Not Found"}, 404)

    do_POST = do_GET

    def reply(self, answer, status=200, **headers):
        streamed = isinstance(answer, list)
        if streamed:
            answer = "".join(f"data: {json.dumps(event)}\n\n" for event in answer) + "data: [DONE]\n\n"
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def status(code, message="Not now", **headers):
    return lambda handler: handler.reply({"error": {"message": message}}, code, **headers)


def sends(answer):
    return lambda handler: handler.reply(answer)


def silence(handler):
    handler.server.closing.wait(60)


def hang_up(handler):
    handler.close_connection = True
