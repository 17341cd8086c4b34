PUBLIC = "https://docs.localhost/guide/"


def build(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_is_read_as_a_static_host_serves_it(site, crawl, tmp_path):
    links = ["setup", "caf%C3%A9.html", "about", "a.PDF", "style.css", "setup/index.html?tab=2", "gone.html"]
    pages = {
        "setup/index.html": "Setup",
        "café.html": "Café",
        "about.html": "Us",
        "a.PDF": "%PDF-",
        "style.css": "",
    }
    build(tmp_path / "dist", pages | {"index.html": "".join(f'<a href="{link}">x</a>' for link in links)})
    done = crawl(site, "--public-url", PUBLIC, url="./dist")
    assert done.urls == {PUBLIC + name for name in ("", "setup/", "caf%C3%A9.html", "about", "a.PDF")}
    assert [link["url"] for link in done.summary["broken_links"]] == [f"{PUBLIC}gone.html"]


def test_a_page_has_the_address_that_it_names_if_a_host_could_serve_it_there(site, crawl, tmp_path):
    named = {
        "a/index.html": "a",
        "b/index.html": "b/index.html",
        "c.html": "c",
        "d.html": "d/",
        "e.html": "e.html",
        "f.html": "elsewhere",
    }
    pages = {name: f'<link rel=canonical href="{PUBLIC}{url}"><p>{name}' for name, url in named.items()}
    links = "".join(f'<a href="{name}">x</a>' for name in (*named, "404.html"))
    build(tmp_path / "dist", pages | {"index.html": links, "404.html": "Not here"})
    done = crawl(site, "--public-url", PUBLIC, url="./dist")
    assert done.urls == {PUBLIC + name for name in ("", "a", "b/index.html", "c", "d/", "e.html", "f.html")}


def test_a_generators_sitemap_that_lacks_the_slashes_is_no_reason_to_refuse(site, crawl, tmp_path):
    names = [f"page-{number}" for number in range(12)]
    entries = "".join(f"<url><loc>{PUBLIC}{name}</loc></url>" for name in names)
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    build(tmp_path / "dist", {f"{name}/index.html": f"<title>{name}</title><p>On {name}" for name in names})
    build(tmp_path / "dist", {"index.html": "Home", "sitemap.xml": sitemap})
    done = crawl(site, "--public-url", PUBLIC, url="dist", out="dist")
    assert done.urls == {PUBLIC, *(f"{PUBLIC}{name}/" for name in names)}


def test_unlinked_files_are_judged_like_any_other(site, crawl, tmp_path):
    pages = {
        "index.html": '<a href="about">Us</a><a href="news/">News</a>',
        "about.html": "Linked by its short address",
        "news/index.html": "Linked",
        "news.html": "Another page than the folder's",
        "café au lait.html": "Unlinked",
        "short/index.html": f'<link rel=canonical href="{PUBLIC}short">Unlinked too',
        "hidden.html": "<meta name=robots content=noindex>Hidden",
        "moved.html": '<meta http-equiv=refresh content="0; url=about">',
        "drafts/next.html": "Excluded",
        "fr/404.html": "Introuvable",
        "google0123456789abcdef.html": "google-site-verification",
    }
    build(tmp_path / "dist", pages)
    done = crawl(site, "--public-url", PUBLIC, "--unlinked", "list", "--exclude", "*/drafts/*", url="dist")
    expected = "", "about", "news/", "news.html", "caf%C3%A9%20au%20lait.html", "short"
    assert done.urls == {PUBLIC + name for name in expected}


def test_a_run_with_our_files_and_no_state_says_that_it_had_nothing_to_compare(site, crawl, tmp_path):
    build(tmp_path / "dist", {"index.html": "Home"})
    assert "nothing to compare" not in crawl(site, "--public-url", PUBLIC, url="dist").said
    said = crawl(site, "--public-url", PUBLIC, url="dist", state="new.db").said
    assert all(words in said for words in ("nothing to compare", "--git", "--compare-live"))


def test_nothing_outside_the_folder_is_read(site, crawl, tmp_path):
    links = ["link.html", "..%2Fsecret.html", "%2e%2e/secret.html", f"%2F{tmp_path}/secret.html", "a%00.html"]
    build(
        tmp_path, {"secret.html": "Secret", "dist/index.html": "".join(f'<a href="{a}">x</a>' for a in links)}
    )
    (tmp_path / "dist/link.html").symlink_to(tmp_path / "secret.html")
    assert crawl(site, "--public-url", PUBLIC, url="./dist").urls == {PUBLIC}


def test_the_folders_own_output_is_no_source_of_pages(site, crawl, tmp_path):
    build(
        tmp_path / "dist",
        {"index.html": '<a href="sitemap.html">Map</a><a href="a.html">A</a>', "a.html": "A"},
    )
    flags = "--public-url", PUBLIC, "--with", "html,text"
    assert crawl(site, *flags, url="dist", out="dist").urls == {PUBLIC, f"{PUBLIC}a.html"}
    build(tmp_path / "dist", {"index.html": '<a href="sitemap.html">Map</a>'})
    assert crawl(site, *flags, url="dist", out="dist").urls == {PUBLIC}


def test_the_folders_robots_txt_is_obeyed_and_copied(site, crawl, tmp_path):
    rules = "User-agent: *\nDisallow: /guide/a.html\n"
    build(tmp_path / "dist", {"index.html": '<a href="a.html">A</a>', "a.html": "A", "robots.txt": rules})
    done = crawl(site, "--public-url", PUBLIC, url="./dist")
    assert done.urls == {PUBLIC}
    assert done.files["robots.txt"].decode().startswith(rules)


def test_a_folder_needs_its_address_and_must_exist(run, tmp_path):
    assert "no folder ./dist" in run("crawl", "./dist", exit=2).stderr
    (tmp_path / "dist").mkdir()
    assert "--public-url" in run("crawl", "./dist", exit=2).stderr
