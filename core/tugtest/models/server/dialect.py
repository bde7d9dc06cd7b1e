"""What all kinds of server have in common: a way to have one request written."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tugtest.models.base import Message, Reply, Request
from tugtest.models.local.template import without_system_role
from tugtest.models.server.connection import Connection, Value

OnText = Callable[[str], None]

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False, "date_string": "26 Jul 2024"}}
# Each server has defaults of its own, and vLLM and SGLang take the checkpoint's, so nothing is left unsaid.
OPEN_SAMPLING = {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
STREAMED = {"stream": True, "stream_options": {"include_usage": True}}

# The first character of whatever a common model would read as a control token.
_CONTROL = re.compile(
    r"<(?=[|｜][^<>\s]+[|｜]>|/?(?:s|bos|eos|think|start_of_turn|end_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)


def sampling(request: Request) -> dict[str, Any]:
    """The fields that OpenAI's API has, set so that only the temperature shapes the model's choice."""
    return {
        "temperature": request.temperature,
        "top_p": 1.0,
        "frequency_penalty": 0.0,
        "presence_penalty": 0.0,
        "seed": request.seed % 2**31,
    }


def defused(text: str) -> str:
    """A server can't be told that `<|im_end|>` is only text, so a zero-width space breaks it up."""
    return _CONTROL.sub("\\g<0>\u200b", text).encode(errors="replace").decode()


@dataclass
class Dialect(ABC):
    """One way of talking to a server. Probing settles the fields that have defaults."""

    connection: Connection
    has_system_role: bool = True
    context_length: int | None = None

    # Whether calls that run side by side draw on one prefix cache.
    shares_cache: ClassVar[bool] = True

    @abstractmethod
    async def write(self, request: Request, on_text: OnText = lambda text: None) -> Reply:
        """The text alone: candidates are not looked at."""

    def turns(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        kept = messages if self.has_system_role else without_system_role(messages)
        return [{"role": role, "content": defused(content)} for role, content in kept]

    async def in_cache_order(self, jobs: Sequence[Callable[[], Awaitable[Value]]]) -> list[Value]:
        """Run jobs that share a prefix. The first goes alone, so that the others find it computed."""
        if not self.shares_cache:
            return [await job() for job in jobs]
        first = [await job() for job in jobs[:1]]
        return first + await side_by_side([job() for job in jobs[1:]])

    @property
    def _model(self) -> dict[str, str]:
        return {"model": self.connection.server.model}


async def side_by_side(jobs: Sequence[Awaitable[Value]]) -> list[Value]:
    """As `asyncio.gather`, but the first failure stops the others."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def read_stream(
    events: AsyncIterator[Mapping[str, Any]], *, stop: str, on_text: OnText, skip: str = ""
) -> Reply:
    """Read a streamed completion of either sort, less a leading `skip`, until `stop` matches or it ends."""
    whole, text, reason, thought, pieces = "", "", "", False, 0
    usage: Mapping[str, int] = {}
    async for event in events:
        usage = event.get("usage") or usage
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            reason = choice.get("finish_reason") or reason
            thought = thought or bool(delta.get("reasoning_content") or delta.get("reasoning"))
            if new := choice.get("text") or delta.get("content"):
                whole, pieces = whole + new, pieces + 1
                text = "" if skip.startswith(whole) else whole.removeprefix(skip)
                on_text(text)
                if stop and re.search(stop, text):
                    return Reply(text, new_tokens=pieces)
    counts = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or pieces)
    return replace(ended(text, reason, thought), prompt_tokens=counts[0], new_tokens=counts[1])


def ended(text: str, reason: str, thought: bool) -> Reply:
    """Raises `ValueError` unless the server says that it has finished."""
    if reason in ("", "abort", "error"):
        raise ValueError("it ended before it was finished")
    problem = ""
    if reason == "content_filter":
        problem = "The server's content filter stopped the reply."
    elif not text.strip():
        problem = "The model thought, and never answered." if thought else "The server's reply was empty."
    return Reply(text, "length" if reason in ("length", "content_filter") else "stop", problem=problem)
