"""The number that each change to the examples or notes is filed under."""

import time

from sqlalchemy import Connection

from sqlrecall.library.tables import revisions

LATEST = f"SELECT coalesce(max(number), 0) FROM {revisions.name}"


def latest_revision(connection: Connection) -> int:
    return connection.exec_driver_sql(LATEST).scalar_one()


def new_revision(connection: Connection) -> int:
    # Taken from the clock, so that a restored copy never repeats a number of the file it replaced.
    number = max(latest_revision(connection) + 1, time.time_ns() // 1000)
    connection.execute(revisions.insert(), {"number": number})
    return number
