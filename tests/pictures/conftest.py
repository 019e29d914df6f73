import pytest

from tests.support.extras import require_program


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    from tests.pictures.reader import Reader, webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1000"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(require_program("chromedriver"))) as driver:
        yield Reader(driver, tmp_path_factory.mktemp("pages"))


@pytest.fixture
def reader(browser):
    yield browser
    # A script error is severe, and so is a request that the page's policy stopped.
    assert [entry for entry in browser.driver.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert browser.driver.execute_script("return performance.getEntriesByType('resource')") == []
