"""Unpack zip and gzip files, within the limits. A file is known by its content, not its ending."""

import gzip
import lzma
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from churnlab.data.files import limits
from churnlab.data.files.input_file import InputFile, errors_prefixed_with
from churnlab.errors import InputError

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"

# A zip archive with one of these members is a workbook or another office document.
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "[Content_Types].xml"}
_DAMAGE_ERRORS = (
    BadZipFile,
    gzip.BadGzipFile,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    NotImplementedError,
)
_ENCRYPTED_FLAG = 0x1
_MAX_DEPTH = 3
# Deflate cannot pack tighter than this.
_MAX_COMPRESSION_RATIO = 1032
_COPY_BLOCK_BYTES = 2**22
_MEASURE_BLOCK_BYTES = 2**20


def read_signature(path: Path) -> bytes:
    """Return a file's first bytes, which tell its format."""
    with path.open("rb") as file:
        return file.read(8)


class Unpacker:
    """Unpacks the files of one upload into `folder`, and counts them against the limits.

    Members get numbered file names, so a name in an archive cannot point outside the folder.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._total_bytes = 0
        self._member_count = 0

    def unpack(self, files: Sequence[InputFile]) -> list[InputFile]:
        """Return the files with each archive replaced by its members. Workbooks stay whole."""
        unpacked: list[InputFile] = []
        for file in files:
            with errors_prefixed_with(file.name):
                try:
                    unpacked.extend(self._unpack_file(file, depth=0))
                except _DAMAGE_ERRORS:
                    raise InputError(
                        "is an archive or workbook that is damaged, cut short or packed in an "
                        "unusual way. Download or save it again, or unpack it yourself."
                    ) from None
        return unpacked

    def _unpack_file(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        """Yield the file itself, or what it holds. `depth` counts the archives around it."""
        signature = read_signature(file.path)
        if not signature.startswith((ZIP_SIGNATURE, _GZIP_SIGNATURE)):
            self._count_bytes(file.path.stat().st_size)
            yield file
        elif depth == _MAX_DEPTH:
            raise InputError("holds archives within archives within archives. Unpack it yourself.")
        elif signature.startswith(ZIP_SIGNATURE):
            yield from self._unzip(file, depth)
        else:
            yield from self._unpack_file(self._gunzip(file), depth + 1)

    def _gunzip(self, file: InputFile) -> InputFile:
        packed_size = file.path.stat().st_size
        max_size = _MAX_COMPRESSION_RATIO * packed_size
        with file.path.open("rb") as packed:
            # The last four bytes state the unpacked size. They can understate it.
            packed.seek(-min(4, packed_size), os.SEEK_END)
            stated_size = int.from_bytes(packed.read(), "little")
        # An impossible size means that the file was cut short, which unpacking it will report.
        if stated_size <= max_size:
            limits.check_bytes(self._total_bytes + stated_size)

        with gzip.GzipFile(file.path) as stream:
            # Unpacking is many times quicker than writing, so a file that could exceed the limit
            # is measured first.
            if self._total_bytes + max_size > limits.MAX_BYTES:
                while stream.read(_MEASURE_BLOCK_BYTES):
                    limits.check_bytes(self._total_bytes + stream.tell())
                stream.rewind()
            return InputFile(file.name.removesuffix(".gz"), self._write_member(stream))

    def _unzip(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        with ZipFile(file.path) as archive:
            stated_size = sum(member.file_size for member in archive.infolist())
            limits.check_bytes(self._total_bytes + stated_size)
            if _WORKBOOK_MEMBERS & set(archive.namelist()):
                self._count_bytes(stated_size)
                yield file
                return

            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                member_path = PurePosixPath(member.filename.replace("\\", "/"))
                if member.is_dir() or _is_system_file(member_path):
                    continue
                # A damaged directory can place a member before the start of the file.
                if member.header_offset < 0:
                    raise BadZipFile
                if member.flag_bits & _ENCRYPTED_FLAG:
                    raise InputError(
                        "is protected by a password. Unpack it yourself, and upload what is inside."
                    )
                with archive.open(member) as stream:
                    member_file = InputFile(member_path.name, self._write_member(stream))
                yield from self._unpack_file(member_file, depth + 1)

    def _write_member(self, stream: IO[bytes] | gzip.GzipFile) -> Path:
        """Write a member into the folder, and stop as soon as it exceeds a limit."""
        self._member_count += 1
        if self._member_count > limits.MAX_FILES:
            raise InputError(
                f"holds more than {limits.MAX_FILES} files. Upload only the customer tables."
            )
        path = self._folder / f"member-{self._member_count}"
        with path.open("wb") as copy:
            while block := stream.read(_COPY_BLOCK_BYTES):
                limits.check_bytes(self._total_bytes + copy.tell() + len(block))
                copy.write(block)
        return path

    def _count_bytes(self, size: int) -> None:
        self._total_bytes += size
        limits.check_bytes(self._total_bytes)


def _is_system_file(path: PurePosixPath) -> bool:
    """Return whether a member is hidden, macOS's own, or the lock file of an open workbook."""
    return "__MACOSX" in path.parts or path.name.startswith((".", "~$"))
