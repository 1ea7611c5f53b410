"""What a power cut could lose. A kill loses nothing that was written, so only the order of the calls can show it."""

import re
from pathlib import Path

_CALL = re.compile(r"^\d+ +(\w+)\((.*)\) += \d+", re.MULTILINE)
_DESCRIPTOR, _NAME = re.compile(r"\d+<([^>]*)>"), re.compile(r'"([^"]+)"')


class PageCache:
    """Follows traces of one store, and fails at the first step that relies on something not yet synced."""

    def __init__(self, store):
        self.store, self.objects = store, store / "objects"
        self.database, self.journal = store / "tfp-cas.db", store / "tfp-cas.db-journal"
        # Files with unsynced bytes, and names made or removed since their folder was synced.
        self.unsynced_bytes, self.unsynced_names = set(), set()
        self.has_journal = self.is_committing = False
        self.commits = 0

    def follow(self, trace):
        for call, arguments in _CALL.findall(trace.replace(" <unfinished ...>\n", "")):
            opened, names = _DESCRIPTOR.match(arguments), [Path(name) for name in _NAME.findall(arguments)]
            # Not ftruncate: SQLite cuts off free pages after its commit, and ignores them if they come back.
            if "write" in call:
                self._write(Path(opened[1]))
            elif "sync" in call:
                self.unsynced_bytes.discard(Path(opened[1]))
                self.unsynced_names = {name for name in self.unsynced_names if name.parent != Path(opened[1])}
            elif call.startswith("rename"):
                self._rename(*names)
            elif call.startswith("mkdir") and self._matters(names[0]):
                self.unsynced_names.add(names[0])
            elif call.startswith("unlink"):
                self._unlink(names[0])

    def require_durable(self):
        assert not self.unsynced_names, f"relied on before their folders are synced: {self.unsynced_names}"
        assert self.database not in self.unsynced_bytes, "the database is relied on before it is synced"

    def _write(self, path):
        if path == self.journal and not self.has_journal:
            self.has_journal = True
            self.unsynced_names.add(path)
        if path == self.database:
            assert self.has_journal, "the database is changed with no journal"
            assert self.journal not in self.unsynced_bytes | self.unsynced_names, (
                "the database is changed before its journal is durable"
            )
            self.is_committing = True
        self.unsynced_bytes.add(path)

    def _rename(self, source, target):
        if self._matters(target):
            assert source not in self.unsynced_bytes, f"{target} is given its name before its bytes are synced"
            if target == self.database:
                self.require_durable()
            self.unsynced_names.add(target)

    def _unlink(self, path):
        if path == self.journal:
            if self.is_committing:
                self.require_durable()
                self.unsynced_names.add(path)
                self.commits += 1
            self.has_journal = self.is_committing = False
            self.unsynced_bytes.discard(path)
        elif self.objects in path.parents:
            assert not self.has_journal, f"{path} is removed before the commit that frees it"
            self.require_durable()

    def _matters(self, path):
        return path in (self.database, self.objects, self.store, *self.store.parents) or self.objects in path.parents
