import os
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import UserError
from engine.files import write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX limits on the size of a file")

# The system stops the write at 1,000 bytes: with an error, as a full disk does, or by killing the program.
SAVER = """
import resource, signal, sys
from pathlib import Path
from engine.errors import UserError
from engine.storage.saved_files import load_model, load_project, save_model, save_project

path = Path(sys.argv[1])
load, save = (load_model, save_model) if path.suffix == ".json" else (load_project, save_project)
work = load(path)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    save(work, path)
except UserError as error:
    print(error, len(list(path.parent.iterdir())), flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
save(work, path)
"""


@pytest.mark.parametrize("name", ["model-1.json", "project-1.treewright"])
def test_a_full_disk_and_a_kill_in_mid_save_leave_the_earlier_file_whole(tmp_path, name):
    import signal

    earlier = (Path(__file__).parent / "saved" / name).read_bytes()
    (path := tmp_path / name).write_bytes(earlier)
    root = Path(__file__).parents[3]
    run = subprocess.run([sys.executable, "-B", "-c", SAVER, path], cwd=root, capture_output=True, text=True)
    assert run.stdout == f"Cannot save {name}: File too large. 1\n"
    assert run.returncode == -signal.SIGXFSZ
    assert sorted(file.stat().st_size for file in tmp_path.iterdir()) == [1000, len(earlier)]
    assert path.read_bytes() == earlier


def test_a_file_that_another_program_holds_says_to_close_it_and_leaves_no_scratch(tmp_path, monkeypatch):
    def refuse(scratch, destination):  # as Windows does while Excel has the file open
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "rows.csv").write_text("earlier")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(UserError, match=r"open in another program such as Excel\. Close it there"):
        write_text(path, "later")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: os.mkfifo(path)])
def test_only_a_file_is_replaced(tmp_path, make):
    make(tmp_path / "out.txt")
    with pytest.raises(UserError, match="it is not a file"):
        write_text(tmp_path / "out.txt", "new")
    assert [path.is_file() for path in tmp_path.iterdir()] == [False]
