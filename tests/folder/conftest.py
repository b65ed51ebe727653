"""A small repository, and a way to judge claims about it."""

import json
import subprocess

import pytest

SOURCES = {
    "src/main.c": (
        '#include <stdio.h>\n'
        'int declared(void);\n'
        '/* legacy is gone */\n'
        'struct point { int x; };\n'
        'static int parse(void) {\n'
        '    return declared();\n'
        '}\n'
        'TEST(generated) {}\n'
    ),
    "app.py": "import os as system\nclass Server:\n    def run(self):\n        self.port = 1\n",
    "README.md": "# heading\n",
    ".gitignore": "build/\n",
}


class Project:
    def __init__(self, path, reverify, env):
        self.path, self._reverify, self._env = path, reverify, env
        path.mkdir(exist_ok=True)

    def at(self, path):
        return Project(path, self._reverify, self._env)

    def git(self, *args, check=True):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.run(
            ["git", *identity, "-c", "protocol.file.allow=always", *map(str, args)],
            cwd=self.path, env=self._env, check=check, capture_output=True, text=True,
        ).stdout.strip()

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, subject):
        self.git("add", "-A")
        self.git("commit", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def run(self, *args, **options):
        return self._reverify(*args, **{"cwd": self.path, **options})

    def judge(self, kind, env=None, **params):
        done = self.run("verify", ".", "--json", "--claim", json.dumps({"kind": kind, **params}), env=env)
        return json.loads(done.stdout)["results"][0]

    def verdict(self, kind, **params):
        return self.judge(kind, **params)["verdict"]


@pytest.fixture
def plain(tmp_path, reverify, clean_env):
    """The sources, outside any repository."""
    project = Project(tmp_path / "project", reverify, clean_env)
    for name, content in SOURCES.items():
        project.write(name, content)
    return project


@pytest.fixture
def project(plain):
    plain.git("init", "-b", "main")
    plain.commit("Start")
    return plain
