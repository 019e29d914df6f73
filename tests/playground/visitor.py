"""A browser on the playground, and a plain file server for it."""

import json
import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from tests.support.extras import require, require_program

webdriver = require("selenium.webdriver")
WebDriverWait = require("selenium.webdriver.support.wait").WebDriverWait
PATIENCE = 120  # seconds


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, code="-", size="-"):
        self.server.requests.append((self.path, int(code)))

    def log_error(self, *_):
        pass

    def send_head(self):
        return self.send_error(404) if self.path.endswith(self.server.withheld) else super().send_head()


@contextmanager
def serving(site):
    """From a subfolder, as most hosts do. The server lists its `requests`, and lacks the files that are `withheld`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.parent)) as server:
        server.requests, server.withheld = [], ()
        server.address = f"http://127.0.0.1:{server.server_port}/{site.name}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    flags = ["headless=new", "disable-dev-shm-usage", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(require_program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = require_program("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(require_program("geckodriver")))


class Visitor:
    def __init__(self, driver, server, downloads):
        self.driver, self.server, self.downloads = driver, server, downloads
        driver.set_window_size(1400, 900)

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE, 0.1).until(lambda _: condition())

    def settle(self):
        """Until Python has nothing left to do."""
        self.wait(lambda: self.text("#status") == "")

    def follow(self, **state):
        """A link. On a page that is already open it changes only the fragment, so Python keeps running."""
        address = f"{self.server.address}#{urlencode(state)}"
        if self.driver.current_url.startswith(self.server.address):
            change = "addEventListener('hashchange', () => arguments[1](), {once: true}); location = arguments[0]"
            self.driver.execute_async_script(change, f"{address}&visit={os.urandom(4).hex()}")
        else:
            self.driver.get(address)

    def open(self, **state):
        self.follow(**state)
        self.settle()

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def type(self, selector, *keys, clear=False):
        field = self.find(selector)
        field.click()
        actions = webdriver.ActionChains(self.driver).key_down(webdriver.Keys.CONTROL)
        actions.send_keys("a" if clear else webdriver.Keys.END).key_up(webdriver.Keys.CONTROL)
        actions.send_keys(*keys).perform()

    def choose(self, selector, value):
        self.click(f"{selector} option[value={json.dumps(value)}]")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def value(self, selector):
        return self.find(selector).get_property("value")

    def program(self):
        return "\n".join(self.texts(".cm-line"))

    def answers(self):
        return self.texts(".answer output")

    def trace(self):
        script = "return [...document.getElementById('values').rows].map((r) => [...r.cells].map((c) => c.textContent))"
        return {name: " ".join(cells) for name, *cells in self.driver.execute_script(script)}

    def report(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def downloaded(self, name):
        path = self.downloads / name
        self.wait(lambda: path.exists() and path.stat().st_size and not list(self.downloads.glob("*.part")))
        return path

    @contextmanager
    def in_drawing(self):
        self.driver.switch_to.frame(self.find("#frame iframe"))
        try:
            yield
        finally:
            self.driver.switch_to.default_content()
