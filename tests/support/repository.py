"""A git repository whose commits have chosen dates."""

import os
import subprocess


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "--initial-branch", "main")

    def git(self, *arguments, day="2026-01-01"):
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = environment[f"GIT_{role}_EMAIL"] = "test"
            environment[f"GIT_{role}_DATE"] = f"{day}T00:00:00Z"
        subprocess.run(["git", *arguments], cwd=self.path, env=environment, check=True, capture_output=True)

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, day, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--message", day, day=day)
