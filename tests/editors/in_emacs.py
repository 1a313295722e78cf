"""Eglot, set up with the manual's lines."""

import subprocess

from client import Case, editor_environment, from_manual

# In a batch no command loop runs, so this runs the hook that would connect.
STEPS = """
(defun await (condition)
  (with-timeout (120 (error "Gave up waiting"))
    (while (not (funcall condition)) (accept-process-output nil 0.05))))
(find-file "k.s")
(run-hooks 'post-command-hook)
(await #'eglot-current-server)
(await (lambda () (flymake-start) (flymake-diagnostics)))
(let ((fault (car (flymake-diagnostics))))
  (princ (buffer-substring-no-properties (flymake-diagnostic-beg fault) (flymake-diagnostic-end fault))))
(search-forward "mov count")
(backward-char)
(eglot-rename "total")
(princ (concat " " (buffer-string)))
"""


class Emacs(Case):
    def test_eglot(self):
        source = ".kernel k\n.sreg count\nmov count, lost\nhalt\n.endkernel\n"
        self.write("k.s", source)
        script = self.write(
            "steps.el", "(package-initialize)\n" + from_manual("elisp") + STEPS
        )
        result = subprocess.run(
            ["emacs", "--batch", "-l", script],
            cwd=self.folder,
            env=editor_environment(self.folder),
            capture_output=True,
            text=True,
            timeout=600,
        )
        expected = "lost " + source.replace("count", "total")
        self.assertEqual(
            (result.returncode, result.stdout), (0, expected), result.stderr
        )
