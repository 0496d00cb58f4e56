"""Writes one awkward table with each of several libraries. Its argument is the folder to write into."""

import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import fastparquet
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet

SIZES = {"small": 300, "large": 135_000}


def table(rows):
    def column(kind, value, nulls=0):
        return pa.array([None if nulls and i % nulls == 3 else value(i) for i in range(rows)], kind)

    def scattered(i):
        return (i * 7919 + 500) % 1009 - 400

    return pa.table(
        {
            "id": column(pa.int64(), lambda i: i * 7 % rows),
            "huge": column(pa.int64(), lambda i: (2**63 - 1 - i) * (1 if i % 2 else -1)),
            "i32": column(pa.int32(), lambda i: scattered(i) * 3_000_000, nulls=7),
            "i16": column(pa.int16(), lambda i: scattered(i) * 50),
            "i8": column(pa.int8(), lambda i: i % 256 - 128, nulls=11),
            "u8": column(pa.uint8(), lambda i: i % 256),
            "u32": column(pa.uint32(), lambda i: 2**32 - 1 - i * (i % 2) * 30_000),
            "u64": column(pa.uint64(), lambda i: 2**64 - 1 - i if i % 2 else i),
            "d9": column(pa.decimal128(9, 3), lambda i: Decimal(scattered(i) * 7).scaleb(-3), nulls=5),
            "d18": column(pa.decimal128(18, 2), lambda i: Decimal(scattered(i) * 10**15 + i).scaleb(-2)),
            "d30": column(pa.decimal128(30, 4), lambda i: Decimal(scattered(i) * 10**9).scaleb(-4)),
            "day": column(pa.date32(), lambda i: date(1969, 1, 1) + timedelta(scattered(i)), nulls=13),
            "old_day": column(pa.date32(), lambda i: date(1001, 1, 1) + timedelta(i % 900)),
            "micros": column(pa.timestamp("us", "UTC"), lambda i: datetime(2020, 1, 1, tzinfo=UTC) + timedelta(0, i)),
            "millis": column(pa.timestamp("ms", "UTC"), lambda i: datetime(2020, 1, 1, tzinfo=UTC) + timedelta(0, i)),
            "local": column(pa.timestamp("us"), lambda i: datetime(2020, 1, 1) + timedelta(0, i), nulls=4),
            "text": column(
                pa.string(), lambda i: "é€" * 900 if i % 101 == 9 else ["b", "", "a", "Zed"][i % 4], nulls=9
            ),
            "code": column(pa.string(), lambda i: f"c{i}"),
            "flag": column(pa.bool_(), lambda i: i % 3 == 0, nulls=6),
            "real": column(pa.float64(), lambda i: float("nan") if i % 50 == 7 else scattered(i) / 8),
            "label": column(pa.int64(), lambda i: [5, 900, 7][i % 3]),
            "Mixed": column(pa.int32(), lambda i: i % 10),
        }
    )


def with_fastparquet(data, path):
    frame = data.select(["id", "huge", "i16", "u8", "code", "real", "label", "Mixed"]).to_pandas()
    frame["label"] = pandas.Categorical(frame["label"], categories=[5, 900, 7])
    fastparquet.write(str(path), frame, stats=True, row_group_offsets=50_000)


def with_duckdb(data, path):
    duckdb.from_arrow(data).write_parquet(str(path), row_group_size=50_000)


WRITERS = {
    "pyarrow": lambda data, path: pyarrow.parquet.write_table(data, path, row_group_size=50_000),
    "pyarrow_v2": lambda data, path: pyarrow.parquet.write_table(
        data, path, use_dictionary=False, data_page_version="2.0", write_page_index=True, store_decimal_as_integer=True
    ),
    "duckdb": with_duckdb,
    "polars": lambda data, path: polars.from_arrow(data).write_parquet(path, row_group_size=50_000),
    "fastparquet": with_fastparquet,
}

if __name__ == "__main__":
    for size, rows in SIZES.items():
        data = table(rows)
        for name, write in WRITERS.items():
            folder = Path(sys.argv[1], f"{name}_{size}")
            folder.mkdir()
            write(data, folder / "0.parquet")
