"""Servers that are sent messages, and apply the chat template out of our sight."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tugtest.models.base import Reply, Request
from tugtest.models.gbnf import literal
from tugtest.models.server.dialect import STREAMED, Dialect, OnText, defused, ended, read_stream, sampling

# How llama-server, vLLM and SGLang each take a grammar.
GRAMMAR_FIELDS: dict[str, Callable[[str], Any]] = {
    "grammar": lambda grammar: grammar,
    "structured_outputs": lambda grammar: {"grammar": grammar},
    "ebnf": lambda grammar: grammar,
}


@dataclass
class ChatDialect(Dialect):
    """OpenAI's chat completions, with whichever extra fields this server puts up with."""

    extras: Mapping[str, Any] = field(default_factory=dict)
    prefill_fields: Mapping[str, Any] = field(default_factory=dict)
    # The reply begins with the prefill.
    echoes: bool = False
    grammar_field: str = ""

    async def write(self, request: Request, on_text: OnText = lambda text: None) -> Reply:
        prefill, grammar, space = defused(request.prefill), request.grammar, ""
        if grammar and prefill != prefill.rstrip():
            # Many templates trim a turn, so the grammar has the model write this white space itself.
            prefill, space = prefill.rstrip(), prefill[len(prefill.rstrip()) :]
            rest = re.sub(r"(?m)^root(?= *::=)", "after-space", grammar)
            grammar = f"root ::= {literal(space)} after-space\n{rest}"
        body = {
            **self._model,
            "messages": self._conversation(request, prefill),
            "max_tokens": request.max_tokens + len(space),
            **sampling(request),
            **self.extras,
            **(self.prefill_fields if prefill else {}),
            **({self.grammar_field: GRAMMAR_FIELDS[self.grammar_field](grammar)} if grammar else {}),
            **STREAMED,
        }
        read = partial(read_stream, stop=request.stop, on_text=on_text, skip=prefill * self.echoes + space)
        return await self.connection.stream(f"{self.connection.server.prefix}/chat/completions", body, read)

    def _conversation(self, request: Request, prefill: str) -> list[dict[str, str]]:
        begun = [{"role": "assistant", "content": prefill}] if prefill else []
        return [*self.turns(request.messages), *begun]


class OllamaDialect(ChatDialect):
    """Ollama's own chat API: the OpenAI one can't turn off its repetition penalty or its truncation."""

    shares_cache = False

    async def write(self, request: Request, on_text: OnText = lambda text: None) -> Reply:
        unshaped = {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0}
        body = {
            **self._model,
            "messages": self._conversation(request, defused(request.prefill)),
            "options": {**sampling(request), **unshaped, "num_predict": request.max_tokens},
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }
        reply = await self.connection.call("/api/chat", body, _ollama_reply)
        on_text(reply.text)
        return reply


def _ollama_reply(answer: Mapping[str, Any]) -> Reply:
    message = answer["message"]
    reply = ended(message["content"], answer.get("done_reason", ""), bool(message.get("thinking")))
    return replace(
        reply, prompt_tokens=answer.get("prompt_eval_count", 0), new_tokens=answer.get("eval_count", 0)
    )
