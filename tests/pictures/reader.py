"""Drives headless Chromium as a reader of the page would."""

from tests.support.extras import require

webdriver = require("selenium.webdriver")
Keys = webdriver.Keys
PHONE, DESKTOP = 390, 1400


class Reader:
    def __init__(self, driver, folder):
        self.driver, self.folder, self.opened = driver, folder, 0

    def open(self, text, width=DESKTOP, scheme="light"):
        screen = {"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": width == PHONE}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.opened += 1
        path = self.folder / f"{self.opened}.html"
        path.write_text(text, encoding="utf-8")
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.driver.execute_script(script, selector)

    def table(self, name):
        script = (
            "return [...document.getElementById(arguments[0]).rows].map((r) => [...r.cells].map((c) => c.textContent))"
        )
        return {row[0]: row[1:] for row in self.driver.execute_script(script, name)}

    def cell(self, table, name, position):
        script = """const [table, name, position] = arguments, rows = [...document.getElementById(table).rows];
            const numbers = [...rows.find((row) => row.matches(".positions")).cells].map((cell) => cell.textContent);
            return rows.find((row) => row.cells[0].textContent === name).cells[numbers.indexOf(position)]"""
        return self.driver.execute_script(script, table, name, str(position))

    def point(self, target, x=0, y=0):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", target)
        webdriver.ActionChains(self.driver, duration=0).move_to_element_with_offset(target, x, y).perform()
        return self.all("#inspector")[0].text

    def marked(self):
        """The positions whose tokens are lit."""
        script = "return [...document.querySelectorAll('#trace .tokens .marked')].map((cell) => cell.cellIndex - 1)"
        positions = self.table("trace")[""]
        return [int(positions[index]) for index in self.driver.execute_script(script)]

    def go_to(self, position):
        (field,) = self.all("#first")
        field.send_keys(Keys.CONTROL, "a", Keys.NULL, str(position))

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def click(self, target, x=0, y=0):
        self.point(target, x, y)
        webdriver.ActionChains(self.driver, duration=0).click().perform()

    def told(self):
        return self.all("#inspector")[0].text

    def in_sight(self, selector):
        """Whether both ends of the element are on the screen, with nothing over them."""
        script = """const target = document.querySelector(arguments[0]), box = target.getBoundingClientRect();
            const [left, top] = [visualViewport.offsetLeft, visualViewport.offsetTop];
            return [[box.left + 2, box.top + 2], [box.right - 2, box.bottom - 2]].every(([x, y]) =>
                x < left + visualViewport.width && y < top + visualViewport.height
                && target.contains(document.elementFromPoint(x, y)))"""
        return self.driver.execute_script(script, selector)
