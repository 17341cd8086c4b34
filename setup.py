"""Only for the egg that ``scrapyd-deploy`` builds. pip goes by pyproject.toml alone."""

from setuptools import find_packages, setup

setup(
    packages=find_packages(include=["sitemapcrawler*"]),
    package_data={"": ["*.js", "templates/*", "py.typed"]},
)
