"""Hand-written loops that apply a scaler, PCA and a linear classifier to a large file.

    python -m benchmarks.peers.streaming COMMAND ARRAYS.npz INPUT OUTPUT

They compute in the input's float32, and check nothing.
"""

import sys

import numpy as np

BATCH_ROWS = 8192


def main(command: str, arrays: str, source: str, output: str) -> None:
    model = dict(np.load(arrays))

    def compute(rows: np.ndarray) -> np.ndarray:
        codes = ((rows - model["offset"]) / model["scale"]) @ model["components"].T
        if command == "transform":
            return codes
        return (codes @ model["weights"].T + model["intercept"]).argmax(axis=1)[:, None]

    if source.endswith(".npy"):
        rows = np.load(source, mmap_mode="r")
        first = compute(rows[:1])
        results = np.lib.format.open_memmap(output, "w+", first.dtype, (len(rows), first.shape[1]))
        for start in range(0, len(rows), BATCH_ROWS):
            results[start : start + BATCH_ROWS] = compute(rows[start : start + BATCH_ROWS])
        return

    import pyarrow as pa
    from pyarrow import parquet

    writer = None
    for batch in parquet.ParquetFile(source).iter_batches(BATCH_ROWS):
        if batch.num_columns == 1:
            rows = batch[0].flatten().to_numpy().reshape(len(batch), -1)
        else:
            rows = np.array([column.to_numpy() for column in batch.columns]).T
        table = pa.table({f"code_{n}": column for n, column in enumerate(compute(rows).T)})
        writer = writer or parquet.ParquetWriter(output, table.schema)
        writer.write_table(table)
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
