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
