"""Writes the Markdown files without leaving their folder, or replacing a file of the user's own."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sitewalk.errors import UsageError

SIGNATURE = "Converted to Markdown by sitewalk"
# A page, the index, or the empty file that a killed run may leave.
_OURS = re.compile(rb'---\nurl: "http|# .*\n\n> ' + SIGNATURE.encode() + rb"|\Z")


class Folder:
    def __init__(self, root: str, names: Iterable[str]) -> None:
        """Whatever is in the way is reported before any page is written."""
        if not root:
            raise UsageError("Name a folder with -o.")
        self._root = os.path.realpath(root)
        folders = {""}
        try:
            for name in names:
                self._check_folder(name.rpartition("/")[0], folders)
                self._check_file(os.path.join(self._root, name))
            for folder in folders:
                Path(self._root, folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot write into {root}: {error.strerror}.") from None

    def _check_folder(self, folder: str, checked: set[str]) -> None:
        while folder not in checked:
            checked.add(folder)
            path = Path(self._root, folder)
            if not Path(os.path.realpath(path)).is_relative_to(self._root):
                raise UsageError(
                    f"{path} is a link that leads out of the folder. Remove it, or choose another."
                )
            folder = folder.rpartition("/")[0]

    def _check_file(self, path: str) -> None:
        if os.path.islink(path) or not os.path.exists(path):
            return
        if os.path.isfile(path):
            with open(path, "rb") as existing:
                if _OURS.match(existing.read(4096)):
                    return
        raise UsageError(f"{path} is in the way, and sitewalk did not write it. Choose another folder.")

    def write(self, name: str, content: bytes) -> None:
        path = Path(self._root, name)
        path.unlink(missing_ok=True)  # writing into a link would change a file elsewhere
        with open(path, "xb") as stream:
            stream.write(content)
