"""The notebook and the guide run as they are written. The notebook's results go to the build folder."""

import html
import re
import subprocess
import sys

import _epu_system
import nbclient
import nbformat
from conftest import ROOT


def execute(notebook, folder, **options):
    nbclient.execute(notebook, cwd=str(folder), timeout=1800, **options)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_tour(tmp_path):
    notebook = nbformat.read(ROOT / "tools/python/tour.ipynb", 4)
    outputs = execute(notebook, tmp_path)
    nbformat.write(notebook, f"{_epu_system.native_folder()}/tour.ipynb")
    shown = [(kind, data) for output in outputs for kind, data in output.get("data", {}).items()]
    report, table = (data for kind, data in shown if kind == "text/html")
    assert "left = smoothed(tile[y, x]" in html.unescape(report)
    assert table.count("<tr>") == 13 and "error" not in table
    assert [kind for kind, _ in shown if kind.startswith("image/")] == [
        "image/png",
        "image/svg+xml",
    ]


def test_a_cell_is_quoted_and_a_long_launch_shows_progress(tmp_path):
    cells = [
        "import epu",
        "%time 1\n@epu.kernel\ndef k(n: int):\n    while n > 1:\n        pass\n    assert n, 'zero'",
        "k(0)",
        "import threading, time\n"
        "def stop():\n"
        "    while not any(job._line for job in epu.progress._jobs): time.sleep(0.1)\n"
        "    k.device.interrupt()\n"
        "threading.Thread(target=stop).start()\n"
        "k(2)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in cells])
    outputs = execute(notebook, tmp_path, allow_errors=True)
    trap, stop = (output for output in outputs if output.output_type == "error")
    assert trap.evalue.startswith("cell-2:6: trap") and "assert n, 'zero'" in trap.evalue
    assert stop.ename == "Interrupted"
    assert any(
        re.search(r"k: [\d,]+ cycles", each.get("text", "")) for each in notebook.cells[3].outputs
    )


def test_the_guide(tmp_path):
    listings = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guide/python.md").read_text(), re.S)
    (tmp_path / "guide.py").write_text("\n".join([*listings, "test_twice()"]))
    subprocess.run([sys.executable, "guide.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "twice.svg").exists()
