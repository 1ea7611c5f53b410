"""Each statement is written once, as SQLite spells it. These are the spellings that PostgreSQL needs instead.

Only this package's own statements come through here. Values are always parameters, and are never rewritten.
"""

import re
from functools import lru_cache
from itertools import count

_SPELLINGS = [
    # A list is passed as one JSON array. After IN it is a list of numbers, and as a table it has the name j.
    (r"IN \(SELECT value FROM json_each\((\$\d+)\)\)", r"= ANY(translate(\1, '[]', '{}')::bigint[])"),
    (
        r"json_each\((\$\d+)\) j CROSS JOIN (\w+ t) WHERE (t\.\w+) = CAST\(j\.value AS INTEGER\)",
        r"\2 WHERE \3 = ANY(translate(\1, '[]', '{}')::bigint[])",
    ),
    (r"IN \((SELECT t\.id .*)\)$", r"= ANY(ARRAY(\1))"),
    (r"json_each\((\$\d+)\) j\b", r"json_array_elements_text(\1::json) j"),
    (r"json_each\((\$\d+)\) pairs\b", r"json_each_text(\1::json) pairs"),
    # SQLite needs these casts because damage can change a value's type.
    (r"CAST\(((?:\w+\.)?(?:data|value|entry)) AS BLOB\)", r"\1"),
    (r"CAST\(([^()]+) AS BLOB\)", r"convert_to(\1, 'UTF8')"),
    (r"typeof\((\w+)\) = 'null'", r"\1 IS NULL"),
    (r"lower\(hex\((\w+)\)\)", r"encode(\1, 'hex')"),
    (r"\btotal\((\w+)\)", r"coalesce(sum(\1), 0)"),
    (r"\bIS NOT (?!NULL)", "IS DISTINCT FROM "),
    (r"^INSERT OR IGNORE (.*)", r"INSERT \1 ON CONFLICT DO NOTHING"),
    (r"INDEXED BY \w+|WITHOUT ROWID", ""),
    (r"\bINTEGER\b", "bigint"),
    (r"\bBLOB\b", "bytea"),
    # Names sort by their bytes, whatever the database's locale.
    (r"(?<!AS )\bTEXT\b", 'text COLLATE "C"'),
]


@lru_cache(maxsize=1024)
def respelled(sql: str) -> str:
    numbers = count(1)
    sql = re.sub(r"\?(\d*)", lambda mark: f"${mark[1] or next(numbers)}", sql)
    for pattern, replacement in _SPELLINGS:
        sql = re.sub(pattern, replacement, sql)
    return sql
