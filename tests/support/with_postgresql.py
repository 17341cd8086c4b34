"""``python -m tests.support.with_postgresql COMMAND...`` gives a player of cases a private PostgreSQL.

The command gets ``--state URL --jobs 1 --before EMPTYING-COMMAND`` appended, and its exit code is passed on.
"""

import shlex
import subprocess
import sys

from tests.support.services import postgresql, postgresql_program

_EMPTY = "SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public"


def main(command):
    with postgresql() as server:
        state = server.new_database()
        empty = shlex.join([postgresql_program("psql"), "--no-psqlrc", "--quiet", "--command", _EMPTY, state])
        return subprocess.call([*command, "--state", state, "--jobs", "1", "--before", empty])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
