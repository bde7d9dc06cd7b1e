"""What a unit of work leaves in the store, in either protocol."""

from typing import Any

# Flat JSON values, apart from small lists and tables such as probabilities.
Row = dict[str, Any]
