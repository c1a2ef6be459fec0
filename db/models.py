"""Models and the names registered for them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, select

from db.facts import Source
from db.tables import model_names, models, prices
from db.upserts import insert_if_absent

PRICE_KEYS = ("input_price_per_million", "output_price_per_million")


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    hash: str
    weights_hash: str
    settings: dict[str, Any]
    """What its file states, with each file's hash in place of its path. `hash` is of this."""
    source: Source
    """The same with the paths, and with what is no part of its identity."""


_NAMED: Select[*tuple[Any, ...]] = (
    select(*model_names.c["id", "name"], *models.c["hash", "weights_hash", "settings"], model_names.c.source)
    .join(models)
    .order_by(model_names.c.id)
)


def add(connection: Connection, model: Model) -> None:
    values = {"hash": model.hash, "weights_hash": model.weights_hash, "settings": model.settings}
    connection.execute(insert_if_absent(connection, models), values)


def register(connection: Connection, model: Model) -> bool:
    """False if the name belongs to another model. Registering the same one again updates where its files are."""
    add(connection, model)
    state_prices(connection, model)
    name = {"name": model.name, "model_hash": model.hash, "source": model.source}
    connection.execute(insert_if_absent(connection, model_names), name)
    same = (model_names.c.name == model.name) & (model_names.c.model_hash == model.hash)
    return connection.execute(model_names.update().where(same).values(source=model.source)).rowcount == 1


def named(connection: Connection, name: str) -> Model | None:
    row = connection.execute(_NAMED.where(model_names.c.name == name)).first()
    return Model(*row[1:]) if row else None


def registered(connection: Connection, *, after: int = 0, limit: int | None = None) -> dict[int, Model]:
    """By the id of the name."""
    return {row.id: Model(*row[1:]) for row in connection.execute(_NAMED.where(model_names.c.id > after).limit(limit))}


def with_hash(connection: Connection, model_hash: str, name: str, source: Source) -> Model:
    row = connection.execute(select(models).where(models.c.hash == model_hash)).one()
    return Model(name, model_hash, row.weights_hash, row.settings, source)


def settings_of(connection: Connection, model_hash: str) -> dict[str, Any]:
    return dict(connection.execute(select(models.c.settings).filter_by(hash=model_hash)).scalar_one())


def state_prices(connection: Connection, model: Model) -> None:
    """A source without any leaves the earlier ones standing."""
    if stated := model.source.model_dump(include=set(PRICE_KEYS)):
        connection.execute(insert_if_absent(connection, prices), {"model_hash": model.hash, "stated": stated})
        connection.execute(prices.update().filter_by(model_hash=model.hash).values(stated=stated))


def prices_of(connection: Connection, hashes: Collection[str]) -> defaultdict[str, dict[str, float]]:
    return defaultdict(dict, connection.execute(select(prices).where(prices.c.model_hash.in_(hashes))).all())


def weights_hashes(connection: Connection, hashes: Collection[str]) -> dict[str, str]:
    return dict(connection.execute(select(models.c.hash, models.c.weights_hash).where(models.c.hash.in_(hashes))).all())
