"""Sitemap files for tests, with each entry on a line of its own from line 2."""

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
EXTENSIONS = (
    'xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" '
    'xmlns:video="http://www.google.com/schemas/sitemap-video/1.1" '
    'xmlns:news="http://www.google.com/schemas/sitemap-news/0.9" '
    'xmlns:xhtml="http://www.w3.org/1999/xhtml"'
)


def url(loc, more=""):
    return f"<url><loc>{loc}</loc>{more}</url>"


def urlset(*entries):
    declared = f"{NAMESPACE} {EXTENSIONS}" if entries else NAMESPACE
    return "\n".join([f"<urlset {declared}>", *entries, "</urlset>"])


def index(*locs, more=""):
    entries = (f"<sitemap><loc>{loc}</loc>{more}</sitemap>" for loc in locs)
    return "\n".join([f"<sitemapindex {NAMESPACE}>", *entries, "</sitemapindex>"])


def video(more="", title="Sowing", source="https://example.com/v.mp4"):
    return (
        "<video:video><video:thumbnail_loc>https://example.com/v.jpg</video:thumbnail_loc>"
        f"<video:title>{title}</video:title><video:description>How to sow</video:description>"
        f"<video:content_loc>{source}</video:content_loc>{more}</video:video>"
    )


def news(language="en", date="2026-06-15"):
    return (
        f"<news:news><news:publication><news:name>Daily</news:name><news:language>{language}</news:language>"
        f"</news:publication><news:publication_date>{date}</news:publication_date>"
        "<news:title>Rain</news:title></news:news>"
    )


def alternate(code, href):
    return f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>'
