"""What was named when the dashboard was started. Code and servers can be named only here, never on a page."""

import json
import os
from dataclasses import asdict, dataclass, field

_VARIABLE = "TUGTEST_LAUNCH"


@dataclass(frozen=True)
class Launch:
    # The first is loaded at once.
    models: list[str] = field(default_factory=list)
    # Python files that define a task, and folders of prompts.
    tasks: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)

    def export(self) -> None:
        os.environ[_VARIABLE] = json.dumps(asdict(self))

    @classmethod
    def current(cls) -> "Launch":
        return cls(**json.loads(os.environ.get(_VARIABLE, "{}")))
