"""A member's state on disk: an SQLite file with its order book, and the station's record of orders."""

import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from hushfleet.errors import InputError, RunError
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.codec import BookCodec

STATE_VERSION = 1
SPARE_BYTES = 2**16


class StateFile:
    """A `Store`. With no path it is a simulated station's, which lasts as long as the process."""

    def __init__(self, path: Path | None, site: Site) -> None:
        self._path, self._site = path, site
        self._floor = hashlib.sha256(site.floor.roadmap.neighbours.tobytes()).digest()
        self.on_rollback: list[Callable[[], None]] = []
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path or "", timeout=0, check_same_thread=False, autocommit=True)
            with ExitStack() as on_failure:
                on_failure.callback(self.close)
                self._open()
                on_failure.pop_all()
        except InputError:
            raise
        except (OSError, sqlite3.Error, ValueError) as error:
            busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            cause = "another robot or station is using it" if busy else f"cannot be opened: {error}"
            raise InputError(f"{path}: {cause}; give --state another folder") from None

    def _open(self) -> None:
        run = self._database.execute
        run("pragma locking_mode = exclusive")
        run("begin exclusive")
        if (version := run("pragma user_version").fetchone()[0]) > STATE_VERSION:
            raise InputError(f"{self._path}: format {version} is newer than this Hushfleet; upgrade it")
        run(f"pragma user_version = {STATE_VERSION}")
        run("create table if not exists member (incarnation, floor, robots, vertices, book)")
        if not (row := run("select * from member").fetchone()):
            self.incarnation, self.book = 1 + secrets.randbelow(2**16 - 1) if self._path else 0, OrderBook()
            run("insert into member (incarnation) values (?)", [self.incarnation])
        else:
            self.incarnation, floor, robots, vertices, book = row
            self.book = BookCodec(robots, vertices).decode_book(book)
            self._check_still_fits(floor == self._floor, robots)
        self._write(self.book)
        # SQLite keeps these pages, and in this mode its journal, so the book can grow on a disk that is full.
        run("create table if not exists spare (bytes)")
        run("insert into spare values (zeroblob(?))", [SPARE_BYTES])
        run("commit")
        run("begin")
        run("update spare set bytes = randomblob(?)", [SPARE_BYTES])
        run("delete from spare")
        run("commit")

    def _check_still_fits(self, same_floor: bool, robots: int) -> None:
        """Entries name vertices and robots by number. Once all is done, a fleet's map and size may change."""
        book = self.book
        if same_floor and robots <= self._site.robots:
            return
        if book.closed or any(id not in book.progress for id in book.orders) or book.carried:
            raise InputError(
                f"{self._path}: it holds open orders or closed areas for another map or a larger fleet; "
                "end those under the old scenario, or give --state another folder"
            )
        counts = {author: count for author, count in book.counts.items() if self._site.has_author(author)}
        self.book = OrderBook(counts)

    def save(self, book: OrderBook) -> None:
        with self.transaction():
            if book != self.book:
                self._write(book)
            self.book = book

    def _write(self, book: OrderBook) -> None:
        site = self._site
        values = self._floor, site.robots, len(site.floor.roadmap), site.codec.encode_book(book)
        self._database.execute("update member set floor = ?, robots = ?, vertices = ?, book = ?", values)

    def query(self, statement: str, *values: Any) -> list[Any]:
        return self._database.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written within it reaches the disk, or none does. One may be inside another."""
        if self._database.in_transaction:
            yield
            return
        book = self.book
        try:
            self._database.execute("begin")
            yield
            self._database.execute("commit")
        except BaseException as error:
            self.book = book
            if self._database.in_transaction:
                self._database.execute("rollback")
            for reload in self.on_rollback:
                reload()
            if isinstance(error, sqlite3.OperationalError):
                raise RunError(f"{self._path}: cannot be written: {error}; free some space") from None
            raise

    def close(self) -> None:
        self._database.close()
