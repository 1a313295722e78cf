"""clangd, with the settings of `epu lsp --clangd`."""

import shutil
import subprocess

from client import EPU, ROOT, Case

KERNELS = ["grayscale/grayscale.c", "matmul/matmul.c", "attention/attention.cpp"]


class Clangd(Case):
    def errors(self, name):
        command = [
            "clangd-19",
            f"--check={self.folder / name}",
            "--check-locations=false",
        ]
        log = subprocess.run(
            command, capture_output=True, text=True, timeout=600
        ).stderr
        self.assertIn("All checks completed", log)
        return [line for line in log.splitlines() if line.startswith("E[")]

    def configure(self, *paths):
        command = [EPU, "lsp", "--clangd", *paths]
        self.write(
            ".clangd", subprocess.run(command, capture_output=True, check=True).stdout
        )

    def test_kernels_are_read_as_the_compiler_reads_them(self):
        for name in KERNELS:
            shutil.copytree(
                (ROOT / "kernels" / name).parent, (self.folder / name).parent
            )
        self.write(
            "it's (1).c",
            '#include <epu/kernel.h>\n_Static_assert(sizeof(long) == 4, "");\n',
        )
        self.write("host.c", "#include <unistd.h>\n")
        self.assertIn("'epu/kernel.h' file not found", self.errors("it's (1).c")[0])
        self.configure("it's (1).c", *KERNELS)
        for name in ["it's (1).c", "host.c", *KERNELS]:
            self.assertEqual(self.errors(name), [], name)
        self.configure()
        self.assertEqual(self.errors(KERNELS[0]) + self.errors(KERNELS[2]), [])
        self.assertIn("'unistd.h' file not found", self.errors("host.c")[0])
