"""A real browser."""

import os

from selenium import webdriver

from support.servers import program


def chromium():
    """Headless Chromium, as a context manager. It keeps the console's log."""
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    flags = "--headless", "--disable-background-networking", "--window-size=1200,1000"
    for flag in (*flags, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
