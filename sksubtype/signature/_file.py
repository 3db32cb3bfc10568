"""The JSON file of a signature. Released formats must stay readable."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._files import write_atomically

FORMAT = "sksubtype-signature"
FORMAT_VERSION = 1


def _plain(value: Any) -> Any:
    """`value` in JSON's types, with null for NaN."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()  # type: ignore[call-overload]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else str(value)


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, sort_keys=True)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def write(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    body = _compact(_plain(content))
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": _checksum(body)}
    write_atomically(path, f'{json.dumps(header)[:-1]},\n"signature": {body}}}\n')


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    damaged = f"{path} is damaged, or is not a signature file: {{}}. Restore it or save it again."
    try:
        document = json.loads(Path(path).read_bytes())
    except ValueError:
        raise ValueError(damaged.replace("{}.", "it is not whole JSON.")) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(damaged.replace("{}.", f"its format is not {FORMAT!r}."))
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{path} is in format version {version}, which is newer than this sksubtype reads "
            f"({FORMAT_VERSION}). Upgrade sksubtype."
        )
    body = json.dumps(document.get("signature"), separators=(",", ":"), sort_keys=True)
    if version != FORMAT_VERSION or document.get("sha256") != _checksum(body):
        raise ValueError(damaged.replace("{}.", "its content does not match its checksum."))
    return document["signature"]
