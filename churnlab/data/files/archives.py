"""Unpack zip and gzip files, within the limits. A file is known by its content, not by its ending."""

import gzip
import lzma
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from churnlab.data.files import limits
from churnlab.data.files.formats.base import InputFile, errors_prefixed_with
from churnlab.errors import InputError

ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_IN_A_WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "[Content_Types].xml"}
_DAMAGED = (
    BadZipFile,
    gzip.BadGzipFile,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    NotImplementedError,
)
_DEEPEST = 3
# Deflate cannot pack tighter than this.
_BEST_RATIO = 1032


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


class Unpacker:
    """Members are written under numbers, so a name in an archive cannot point outside `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._bytes, self._files = folder, 0, 0

    def unpack(self, files: Sequence[InputFile]) -> list[InputFile]:
        found: list[InputFile] = []
        for file in files:
            with errors_prefixed_with(file.name):
                try:
                    found += list(self._open(file, 0))
                except _DAMAGED:
                    raise InputError(
                        "is an archive or workbook that is damaged, cut short or packed in an unusual way. "
                        "Download or save it again, or unpack it yourself."
                    ) from None
        return found

    def _open(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        start = signature(file.path)
        if not start.startswith((ZIP, _GZIP)):
            self._spend(file.path.stat().st_size)
            yield file
        elif depth == _DEEPEST:
            raise InputError("holds archives within archives within archives. Unpack it yourself.")
        elif start.startswith(ZIP):
            yield from self._unzip(file, depth)
        else:
            size = file.path.stat().st_size
            with file.path.open("rb") as packed:
                # The last four bytes state the size. They can understate it.
                packed.seek(-min(4, len(start)), os.SEEK_END)
                stated = int.from_bytes(packed.read(), "little")
            # An impossible figure is the end of a file that was cut short.
            limits.check_bytes(self._bytes + stated * (stated <= _BEST_RATIO * size))
            with gzip.GzipFile(file.path) as stream:
                # Unpacking is many times quicker than writing, so a file that could pass the limit is measured first.
                while self._bytes + _BEST_RATIO * size > limits.MAX_BYTES and stream.read(2**20):
                    limits.check_bytes(self._bytes + stream.tell())
                stream.rewind()
                inner = self._copy(stream)
            yield from self._open(InputFile(file.name.removesuffix(".gz"), inner), depth + 1)

    def _unzip(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        with ZipFile(file.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.check_bytes(self._bytes + size)
            if _IN_A_WORKBOOK & set(archive.namelist()):
                self._spend(size)
                yield file
                return
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                place = PurePosixPath(member.filename.replace("\\", "/"))
                if (
                    member.is_dir()
                    or "__MACOSX" in place.parts
                    or place.name.startswith((".", "~$"))
                ):
                    continue
                if member.header_offset < 0:
                    raise BadZipFile
                if member.flag_bits & 1:
                    raise InputError(
                        "is protected by a password. Unpack it yourself, and upload what is inside."
                    )
                with archive.open(member) as stream:
                    inner = self._copy(stream)
                yield from self._open(InputFile(place.name, inner), depth + 1)

    def _copy(self, stream: IO[bytes] | gzip.GzipFile) -> Path:
        self._files += 1
        if self._files > limits.MAX_FILES:
            raise InputError(
                f"holds more than {limits.MAX_FILES} files. Upload only the customer tables."
            )
        path = self._folder / f"member-{self._files}"
        with path.open("wb") as copy:
            while block := stream.read(2**22):
                limits.check_bytes(self._bytes + copy.tell() + len(block))
                copy.write(block)
        return path

    def _spend(self, size: int) -> None:
        self._bytes += size
        limits.check_bytes(self._bytes)
