"""A bare jsonschema loop over a package's fixtures: validate_fixtures.py PACKAGE."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator

package = Path(sys.argv[1])
validator = Draft202012Validator(json.loads((package / "reference/document_schema.json").read_bytes()))
print(sum(validator.is_valid(json.loads(file.read_bytes())) for file in (package / "fixtures").iterdir()))
