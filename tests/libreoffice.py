"""Open a deck or a workbook in LibreOffice, as a reader who is independent of our writers."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support import require

# Commas, double quotes and UTF-8, with each cell as the sheet shows it.
CSV_AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"


def convert(path, to):
    """Have LibreOffice open a file and save it beside itself, and return the new file's path.

    `to` is an ending, such as "pdf" or "fodp", and may name a filter after a colon.
    """
    program = shutil.which("soffice") or shutil.which("libreoffice")
    require(program, "LibreOffice is not on PATH")
    path = Path(path)
    folder = path.parent / "libreoffice"
    # With a profile of its own, it does not hand the file to another test's instance.
    with tempfile.TemporaryDirectory() as profile:
        options = [f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        command = [program, *options, "--convert-to", to, "--outdir", folder, path]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
    converted = folder / f"{path.stem}.{to.partition(':')[0]}"
    assert converted.exists(), f"LibreOffice could not open {path.name}"
    return converted
