"""The packed extension in real VS Code: code-server on loopback, under headless Chromium."""

import contextlib
import os
import pathlib
import re
import secrets
import shlex
import signal
import subprocess
import time

from client import EPU, Case, editor_environment
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from test_dap import GREY, RINGS, SHADE, SHADES, VIGNETTE

BUILD = pathlib.Path(EPU).parents[1]
PATIENCE = 240  # seconds, for a loaded machine

SETTINGS = """{
  "workbench.startupEditor": "none", "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden", "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false, "editor.stickyScroll.enabled": false, "editor.fontSize": 13,
  "editor.fontFamily": "DejaVu Sans Mono", "editor.cursorBlinking": "solid", "breadcrumbs.enabled": false,
  "debug.internalConsoleOptions": "neverOpen", "debug.toolBarLocation": "docked",
  "editor.scrollBeyondLastLine": false,
  "files.autoSave": "off", "git.enabled": false, "extensions.ignoreRecommendations": true
}"""


class Workbench(Case):
    """Starts both programs, and has the means to work them."""

    def setUp(self):
        super().setUp()
        # code-server's launcher splits its arguments at spaces.
        self.folder = self.folder.rename(self.folder.with_name("kernels"))

    def start_server(self):
        home = self.folder.parent / "home"
        self.password = secrets.token_hex()
        # With no gallery, it asks nothing of the network.
        environment = {
            **editor_environment(home),
            "EXTENSIONS_GALLERY": "{}",
            "PASSWORD": self.password,
        }
        command = [
            "code-server",
            "--user-data-dir",
            home,
            "--extensions-dir",
            home / "extensions",
        ]
        install = [*command, "--install-extension", BUILD / "share/epu/epu.vsix"]
        subprocess.run(
            install, env=environment, check=True, capture_output=True, timeout=PATIENCE
        )
        # Extensions get the PATH of a login shell.
        (home / ".profile").write_text(
            f"export PATH={shlex.quote(environment['PATH'])}\n"
        )
        (home / "User").mkdir(exist_ok=True)
        (home / "User/settings.json").write_text(SETTINGS)
        command += [
            "--bind-addr",
            "127.0.0.1:0",
            "--disable-telemetry",
            "--disable-update-check",
        ]
        command += ["--disable-workspace-trust", "--disable-proxy", self.folder]
        log = home / "log"
        with log.open("w") as stream:
            self.server = subprocess.Popen(
                command,
                env=environment,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
        self.addCleanup(self.server.wait)
        self.addCleanup(os.killpg, self.server.pid, signal.SIGKILL)
        return self.wait(
            "the server", lambda: re.search(r"http://127.0.0.1:\d+", log.read_text())
        )[0]

    def start_browser(self, address):
        options = webdriver.ChromeOptions()
        for option in [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1500,960",
        ]:
            options.add_argument(option)
        self.browser = webdriver.Chrome(
            service=Service("/usr/bin/chromedriver"), options=options
        )
        self.addCleanup(self.browser.quit)
        self.addCleanup(self.screenshot, "last")
        self.browser.get(address)
        self.find("input[name=password]").send_keys(self.password, Keys.ENTER)

    def wait(self, what, condition):
        deadline, last = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            try:
                if last := condition():
                    return last
            except WebDriverException as error:  # the page changed under the condition
                last = error.msg
            time.sleep(0.3)
        self.fail(f"gave up waiting for {what}: {last}")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.wait(
            selector,
            lambda: [each for each in self.all(selector) if each.is_displayed()],
        )[0]

    def click(self, selector):
        self.wait(f"a click on {selector}", lambda: self.find(selector).click() or True)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return [
            each.replace("\xa0", " ")
            for each in self.browser.execute_script(script, selector)
        ]

    def see(self, selector, text):
        self.wait(
            f"`{text}` in {selector}", lambda: text in "\n".join(self.texts(selector))
        )

    def press(self, *keys, holding=()):
        actions = ActionChains(self.browser)
        for key in holding:
            actions.key_down(key)
        actions.send_keys(*keys)
        for key in holding:
            actions.key_up(key)
        actions.perform()

    def await_focus(self, selector):
        script = "return document.activeElement.closest(arguments[0]) !== null"
        self.wait(
            f"the focus in {selector}",
            lambda: self.browser.execute_script(script, selector),
        )

    def pick(self, typed, offered):
        """Through the box that Ctrl-P opens."""
        self.press("p", holding=[Keys.CONTROL])
        self.find(".quick-input-box input").send_keys(typed)
        self.see(".quick-input-list .focused", offered)
        self.press(Keys.ENTER)
        self.wait(
            "the box to close",
            lambda: not self.all(".quick-input-widget")[0].is_displayed(),
        )

    def command(self, title):
        self.pick(">" + title, title)

    def go_to(self, line, column=1):
        self.pick(f":{line}:{column}", str(line))

    def at_line(self, line):
        self.see("#status\\.editor\\.selection", f"Ln {line},")

    def open(self, name):
        self.click(".editor-group-container")
        self.pick(name, name)
        self.see(".tab.active", name)

    @contextlib.contextmanager
    def machine_view(self):
        def enter():
            self.browser.switch_to.default_content()
            self.browser.switch_to.frame(
                self.browser.find_element(By.CSS_SELECTOR, "iframe.webview")
            )
            self.browser.switch_to.frame("active-frame")
            return self.all("#cells")

        self.wait("the view of the machine", enter)
        yield
        self.browser.switch_to.default_content()

    def see_variable(self, text):
        """VS Code opens the first scope by itself only if its view was showing already."""
        scope = self.find(".debug-variables .monaco-list-row[data-index='0']")
        if scope.get_attribute("aria-expanded") == "false":
            scope.click()
        self.see(".debug-variables", text)

    def menu_item(self, title):
        return self.browser.find_element(
            By.CSS_SELECTOR, f".monaco-menu [aria-label='{title}']"
        )

    def see_grid(self, values):
        self.wait(
            f"a grid of {values}",
            lambda: self.texts("#cells div") == [str(each) for each in values],
        )

    def screenshot(self, name):
        self.browser.save_screenshot(str(BUILD / f"screenshots/{name}.png"))

    def servers(self):
        listed = subprocess.run(
            ["ps", "-s", str(self.server.pid), "-o", "args="],
            capture_output=True,
            text=True,
        )
        return re.findall(r"^\S*epu (lsp|dap)$", listed.stdout, re.MULTILINE)


class VSCode(Workbench):
    def test_a_kernel_is_written_debugged_and_profiled(self):
        self.write("vignette.s", VIGNETTE.read_text())
        self.write(
            "vignette.test",
            "case grey\nset image=fill:16x16:value=200\ncase other\nset image=zeros:16x16\n",
        )
        self.write("shade.c", SHADE.read_text())
        self.start_browser(self.start_server())
        self.see(".explorer-folders-view", "vignette.s")
        self.open("vignette.s")
        self.an_error_comes_and_goes()
        self.names_are_known()
        self.cycles_stand_beside_the_lines()
        self.the_debugger_goes_back()
        self.c_is_debugged()
        self.wait("the adapter to end", lambda: self.servers() == ["lsp"])

    def an_error_comes_and_goes(self):
        script = "return getComputedStyle(document.querySelector('.view-line span span')).color"
        green = "rgb(106, 153, 85)"
        self.wait(
            "the first comment's colour",
            lambda: self.browser.execute_script(script) == green,
        )
        self.go_to(38, 32)
        self.see(".view-lines", "load: pixel")
        colours = {
            each.text.strip(): each.get_attribute("class")
            for each in self.all(".view-line span span")
        }
        self.assertEqual(
            len({colours[word] for word in ("fxmul", ".endkernel", "8", "ocm")}), 4
        )
        self.press(Keys.END, "x")
        self.find(".squiggly-error")
        self.command("Show or Focus Hover")
        self.see(".monaco-hover", "8x")
        self.screenshot("error")
        self.press(Keys.ESCAPE, Keys.BACKSPACE)
        self.wait("the error to go", lambda: not self.all(".squiggly-error"))

    def names_are_known(self):
        self.go_to(38, 11)
        self.command("Show or Focus Hover")
        self.see(".monaco-hover", "Cycles:")
        self.screenshot("hover")
        self.go_to(31, 11)
        self.press(Keys.F12)
        self.at_line(11)
        self.command("Peek References")
        self.see(".peekview-title", "(2)")
        self.press(Keys.ESCAPE)
        self.pick("@gains", "gains")
        self.at_line(7)
        self.go_to(29, 18)
        self.find(".wordHighlightText")
        self.press(Keys.F2)
        self.await_focus(".rename-input")
        self.press("size", Keys.ENTER)
        self.see(".view-lines", "image[0], size")
        self.go_to(33)
        self.press(Keys.END, Keys.ENTER, "ld.tile.u")
        self.see(".suggest-widget", "ld.tile.u16")
        self.screenshot("completion")
        self.press(Keys.ESCAPE)
        self.command("Revert File")
        self.see(".view-lines", "image[0], bytes")

    def cycles_stand_beside_the_lines(self):
        self.command("Profile This Kernel")
        self.see(".statusbar", "375 cycles")
        script = """return [...document.querySelectorAll('.view-line span')]
            .map(each => getComputedStyle(each, '::before').content).filter(each => each.includes('%'))"""
        figures = self.wait("the cycles", lambda: self.browser.execute_script(script))
        command = [EPU, "run", VIGNETTE, GREY, "--profile"]
        tables = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr
        hottest = re.search(
            r"vignette.s:\d+ +(\d+) +([\d.]+%)", tables.split("Hottest line")[1]
        ).groups()
        self.assertIn(hottest, [tuple(each.strip('"').split()) for each in figures])
        self.screenshot("profile")

    def the_debugger_goes_back(self):
        self.go_to(32)
        self.press(Keys.F9)
        self.find(".codicon-debug-breakpoint")
        self.press(Keys.F5)
        self.see(".debug-call-stack", "32:1")
        self.see_variable("0 to 8")
        with self.machine_view():
            self.see_grid(RINGS)
        self.click(".codicon-debug-step-back")
        self.see(".debug-call-stack", "31:1")
        with self.machine_view():
            self.see_grid([0] * 64)
        self.the_console_takes_commands()
        self.open("vignette.s")
        self.go_to(1)
        self.go_to(46)
        self.screenshot("debugging")
        self.command("Open Disassembly View")
        self.see(".disassembly-view", "st.tile.u8")
        self.screenshot("disassembly")
        self.click(".codicon-debug-stop")
        self.wait("the session to end", lambda: "dap" not in self.servers())

    def the_console_takes_commands(self):
        self.command("Focus on Debug Console View")
        self.await_focus(".repl")
        self.press("goto end", Keys.ENTER)
        self.see(".repl", "finished in 375 cycles")
        self.see(".debug-call-stack", "46:1")
        with self.machine_view():
            self.click("#picture-names button:nth-child(2)")
            self.click("#grid-names button:nth-child(2)")
            script = "return document.getElementById('canvas').getContext('2d').getImageData(0, 7, 8, 1).data"
            self.wait(
                "the picture",
                lambda: self.browser.execute_script(script)[::4] == SHADES[56:],
            )
            self.see("#grid-legend", "255")
        self.screenshot("console")
        self.command("Toggle Panel Visibility")

    def c_is_debugged(self):
        self.open("shade.c")
        self.go_to(18)
        self.press(Keys.F9, Keys.F5)
        self.see(".debug-call-stack", "ring_of")
        self.see_variable("from_centre")
        with self.machine_view():
            self.see_grid(RINGS)
            self.find("#grid-choice").send_keys(Keys.END, " * 3", Keys.ENTER)
            self.see_grid([3 * each for each in RINGS])
        rows = self.all(".debug-variables .monaco-list-row")
        ActionChains(self.browser).context_click(
            next(each for each in rows if "ring" in each.text)
        ).perform()
        self.wait(
            "the menu",
            lambda: self.menu_item("Show as a Grid or Picture").click() or True,
        )
        with self.machine_view():
            self.see_grid(RINGS)
        self.screenshot("c")
        self.click(".codicon-debug-stop")
        self.open("shade.c")
        self.command("Set Up clangd for C Kernels")
        self.see(".view-lines", "shade\\.c")
