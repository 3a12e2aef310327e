"""The `[limits]` table of a tournament file."""

from typing import Annotated

from msgspec import Meta, Struct

DAY_MS = 86_400_000


class Limits(Struct, frozen=True):
    move_ms: Annotated[int, Meta(ge=1, le=DAY_MS)] = 100
    bank_ms: Annotated[int, Meta(ge=0, le=DAY_MS)] = 5000
    start_ms: Annotated[int, Meta(ge=1, le=DAY_MS)] = 10_000
    build_ms: Annotated[int, Meta(ge=1, le=DAY_MS)] = 300_000
    memory_mb: Annotated[int, Meta(ge=1, le=10_000_000)] = 1024
    fault_penalty: Annotated[int, Meta(ge=0, le=1_000_000)] = 100
    faults_per_match: Annotated[int, Meta(ge=1, le=100_000)] = 3
    # These three apply in the sandbox only.
    processes: Annotated[int, Meta(ge=1, le=10_000)] = 256
    scratch_mb: Annotated[int, Meta(ge=1, le=100_000)] = 64
    build_mb: Annotated[int, Meta(ge=1, le=100_000)] = 256
