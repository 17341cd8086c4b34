"""``--render``: Chromium runs each page, and the crawler answers every request that it makes."""

MAX_TABS = 6
