"""A real browser, for the tests of pages."""

import os
import shutil

from harness import CommandTest

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
except ImportError:
    webdriver = None
if not webdriver or not shutil.which("chromedriver") or not shutil.which("pdftoppm"):
    print("SKIPPED: it needs Debian's chromium, chromium-driver, python3-selenium and poppler-utils")
    raise SystemExit(77)

MARKUP = "</script><img src=x onerror=alert(1)>"


class BrowserTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for argument in ["--headless", "--disable-dev-shm-usage", "--disable-background-networking", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        os.environ["no_proxy"] = "localhost,127.0.0.1"
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def resize(self, width):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False})

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return self.find(selector)[0].text
