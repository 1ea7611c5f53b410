"""Put every file of a folder into a new disk-objectstore container: pack_files.py FOLDER CONTAINER."""

import os
import sys

from disk_objectstore import Container


def contents(folder: str) -> list[bytes]:
    found = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "rb") as stream:
                found.append(stream.read())
    return found


container = Container(sys.argv[2])
container.init_container()
container.add_objects_to_pack(contents(sys.argv[1]))
