from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..package.file_tree import Source
    from ..publish.receipt import DraftReport
    from ..shards.sending import OnShard
    from ..state.cursors import CursorMove


class DraftMethods(RegistryBase):
    def draft(
        self,
        files: Source,
        *,
        expect: str | None = None,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        cursor: CursorMove | None = None,
        shard_problems: int | None = None,
        shard_bytes: int | None = None,
        fresh: bool = False,
        verify: bool = False,
        on_shard: OnShard | None = None,
    ) -> DraftReport:
        """Validate and publish in one transaction, which also moves `cursor`.

        `expect` is the `diff_id` of a diff, to publish exactly what that showed, or a plan hash. `select` and
        `replace_checker` are as in `diff`.

        With a ceiling on shards, each shard is one transaction, and a folder's next draft skips those that the store
        still holds, unless `fresh` or `verify`. `fresh` also reads every file, whatever is cached.
        """
        from ..decide.preparation import PlanOptions

        options = PlanOptions(select, replace_checker, fresh)
        if shard_problems is None and shard_bytes is None:
            from ..publish.drafting import draft

            return self._run(draft, files, expect, cursor, options)
        from ..package.shard_cutting import ceilings_of
        from ..shards.local import draft_in_shards
        from ..shards.sending import Sharding

        sharding = Sharding(ceilings_of(shard_problems, shard_bytes), fresh, verify, on_shard)
        return self._run(draft_in_shards, files, expect, cursor, options, sharding)

    publish = draft
