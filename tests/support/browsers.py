"""Chromium and Firefox behind one small interface, which finds things by the words that a person would read."""

import subprocess
import time
from contextlib import contextmanager
from json import dumps

from support.machine import program

_QUIET_FIREFOX = {
    "marionette.port": 0,
    # No name is looked up, so only a loopback address can be reached.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.startup.page": 0,
    "fission.autostart": False,
}
_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    def text(self):
        return " ".join(self.evaluate("document.body.innerText").split())

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not self.is_true(f"document.readyState === 'complete' && ({condition})"):
            assert time.monotonic() < deadline, (condition, self.text())
            time.sleep(0.02)

    def is_true(self, condition):
        try:
            return self.evaluate(condition)
        except self.errors:
            # The page was being replaced.
            return False

    def shows(self, words):
        self.wait_until(f"document.body.innerText.replace(/\\s+/g, ' ').includes({dumps(words)})")

    @contextmanager
    def leaving(self):
        self.evaluate("document.documentElement.dataset.left = 'yes'")
        yield
        self.wait_until("!document.documentElement.dataset.left")

    def follow(self, words, row=""):
        """Click the link or button whose words start so, in the list row that holds `row`, and wait for the page."""
        with self.leaving():
            self.click(f'{_row(row)}//*[self::a or self::button][starts-with(normalize-space(), "{words}")]')

    def unfold(self, words, row=""):
        self.click(f'{_row(row)}//summary[starts-with(normalize-space(), "{words}")]')

    def tick(self, words):
        self.click(f'//label[starts-with(normalize-space(), "{words}")]/input')

    def choose(self, option, row=""):
        self.select(f"{_row(row)}//select[option = '{option}']", option)

    def fill(self, label, value):
        """`value` is text, or the Path of a file."""
        field = f'//label[starts-with(normalize-space(), "{label}")]/*[self::input or self::textarea]'
        self.enter(f'{field} | //input[@aria-label = "{label}"]', value)


def _row(words):
    return f'//li[contains(., "{words}")]' if words else ""


class _Chromium(Browser):
    def __init__(self, page, errors):
        self.page, self.errors, self.complaints = page, errors, []
        self.open, self.evaluate, self.back = page.goto, page.evaluate, page.go_back
        self.press, self.type = page.keyboard.press, page.keyboard.type
        page.on("console", lambda message: "status of 4" in message.text or self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def _first(self, xpath):
        return self.page.locator(f"xpath={xpath}").first

    def click(self, xpath):
        self._first(xpath).click()

    def select(self, xpath, option):
        self._first(xpath).select_option(label=option)

    def enter(self, xpath, value):
        field = self._first(xpath)
        field.fill(value) if isinstance(value, str) else field.set_input_files(value)


class _Firefox(Browser):
    def __init__(self, client, errors):
        self.client, self.errors = client, errors
        self.open, self.back = client.navigate, client.go_back

    def evaluate(self, expression):
        return self.client.execute_script(f"return {expression}", sandbox=None)

    def click(self, xpath):
        self.client.find_element("xpath", xpath).click()

    def select(self, xpath, option):
        self.click(f"{xpath}/option[. = '{option}']")

    def enter(self, xpath, value):
        field = self.client.find_element("xpath", xpath)
        if isinstance(value, str):
            field.clear()
        field.send_keys(str(value))

    def type(self, text):
        self.client.actions.sequence("key", "keyboard").send_keys(text).perform()

    def press(self, key):
        from marionette_driver.keys import Keys

        self.type(getattr(Keys, key.upper()))


@contextmanager
def chromium():
    """In Tokyo's time zone. Checks at the end that no page logged an error or broke its policy."""
    from playwright.sync_api import Error, sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET_CHROMIUM) as app:
        browser = _Chromium(app.new_page(timezone_id="Asia/Tokyo", locale="en-GB"), Error)
        yield browser
        assert browser.complaints == []


@contextmanager
def firefox(folder):
    """In Tokyo's time zone, with its profile in `folder`."""
    from marionette_driver.errors import MarionetteException
    from marionette_driver.marionette import Marionette

    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", folder]
    (folder / "user.js").write_text("".join(f'user_pref("{k}", {dumps(v)});\n' for k, v in _QUIET_FIREFOX.items()))
    environment = {"HOME": str(folder), "TZ": "Asia/Tokyo", "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment) as process:
        try:
            port, deadline = folder / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start."
                time.sleep(0.1)
            client = Marionette("127.0.0.1", port=int(port.read_text()))
            client.start_session()
            yield _Firefox(client, MarionetteException)
            client.delete_session()
        finally:
            process.terminate()
