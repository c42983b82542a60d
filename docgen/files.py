"""The generated files."""

from pathlib import Path

from crossproof.cli import editor_schema
from docgen import flags_page, json_schema, keys_page

ROOT = Path(__file__).resolve().parents[1]


def generated() -> dict[Path, str]:
    return {
        ROOT / "docs/reference/keys.md": keys_page.text(),
        ROOT / "docs/reference/flags.md": flags_page.text(),
        ROOT / "ci/crossproof/config" / editor_schema.NAME: json_schema.text(),
    }
