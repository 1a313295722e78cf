"""Neovim's own client, set up with the manual's lines."""

import subprocess

from client import ROOT, Case, editor_environment, from_manual


class Neovim(Case):
    def test_its_client(self):
        self.write("vignette.s", (ROOT / "tests/golden/debug/vignette.s").read_text())
        settings = self.write("init.lua", from_manual("lua"))
        result = subprocess.run(
            [
                "nvim",
                "--headless",
                "-u",
                settings,
                "-l",
                ROOT / "tests/editors/in_neovim.lua",
            ],
            cwd=self.folder,
            env=editor_environment(self.folder),
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.assertEqual(
            (result.returncode, result.stdout), (0, "passed"), result.stderr
        )
