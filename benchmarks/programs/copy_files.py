"""The disk's own limit: copy and sync a folder's large files, unhashed. copy_files.py FOLDER DESTINATION"""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

destination = Path(sys.argv[2])


def copy(number: int, file: Path) -> None:
    with open(shutil.copyfile(file, destination / str(number)), "rb") as stream:
        os.fsync(stream.fileno())


destination.mkdir()
files = [file for file in Path(sys.argv[1]).rglob("*") if file.stat().st_size > 1 << 20]
with ThreadPoolExecutor(6) as pool:
    list(pool.map(copy, range(len(files)), files))
