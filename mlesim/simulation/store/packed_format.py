"""A lossless, compact format for one round of instances: an .npz archive, compressed with xz.

Two transforms make the arrays compressible. A candidate's predictions are stored as their XOR with the most similar
earlier candidate's. Accuracy and specificity are stored as their XOR with values computed from the sensitivity and
the count of positive predictions, from which they differ only by rounding errors.
"""

import io
import json
import lzma
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlesim.arrays import Bools, Floats, Ints
from mlesim.simulation.instance import Instance, Sample

_FORMAT_VERSION = 1
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "dict_size": 2**21, "lc": 0, "pb": 0}]


def encode_round(instances: Sequence[Instance], instances_key: str, n_population: int) -> bytes:
    header = {
        "format_version": _FORMAT_VERSION,
        "instances_key": instances_key,
        "n_population": n_population,
        "metadata": [instance.metadata for instance in instances],
        "sample_sizes": [{name: len(sample.labels) for name, sample in each.samples.items()} for each in instances],
    }
    # Axes: metric, instance, stage, candidate.
    metrics = np.array([[instance.train, instance.learn] for instance in instances]).transpose(2, 0, 1, 3)
    _, sensitivity, specificity = metrics
    prevalence = _stack_prevalences(header)
    positive_counts = np.rint(n_population * (prevalence * sensitivity + (1 - prevalence) * (1 - specificity)))
    positive_counts = positive_counts.astype(np.int32)
    parents, differences = zip(*map(_encode_samples, instances), strict=True)
    buffer = io.BytesIO()
    np.savez(
        buffer,
        header=json.dumps(header, separators=(",", ":")).encode(),
        tie_order=np.array([instance.tie_order for instance in instances], dtype=np.uint16),
        sensitivity=np.ascontiguousarray(sensitivity),
        positive_counts=np.ascontiguousarray(positive_counts),
        residuals=metrics[::2].view(np.uint64) ^ _approximate_metric_bits(header, sensitivity, positive_counts),
        parents=np.array(parents, dtype=np.uint16),
        **{f"differences_{index}": bits for index, bits in enumerate(differences)},
    )
    return lzma.compress(buffer.getvalue(), filters=_XZ_FILTERS)


def decode_round(content: bytes, instances_key: str) -> list[Instance]:
    """Raises `ValueError` if ``content`` has another format version or ``instances_key``."""
    with np.load(io.BytesIO(lzma.decompress(content, lzma.FORMAT_XZ))) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].item())
    if header["format_version"] != _FORMAT_VERSION:
        raise ValueError(f"it has format version {header['format_version']}, and this mlesim reads {_FORMAT_VERSION}")
    if header["instances_key"] != instances_key:
        raise ValueError("it was packed for another seed or design")
    approximations = _approximate_metric_bits(header, arrays["sensitivity"], arrays["positive_counts"])
    accuracy, specificity = (arrays["residuals"] ^ approximations).view(np.float64)
    metrics = np.stack([accuracy, arrays["sensitivity"], specificity], axis=2)
    return [
        Instance.from_parts(
            metadata,
            arrays["tie_order"][index].astype(int),
            _decode_samples(arrays["parents"][index], arrays[f"differences_{index}"], header["sample_sizes"][index]),
            *metrics[index],
        )
        for index, metadata in enumerate(header["metadata"])
    ]


def _stack_prevalences(header: dict[str, Any]) -> Floats:
    return np.array([metadata["prevalence"] for metadata in header["metadata"]]).reshape(-1, 1, 1)


def _approximate_metric_bits(header: dict[str, Any], sensitivity: Floats, positive_counts: Ints) -> Ints:
    """Return the bit patterns of approximate accuracy and specificity. The operation order is part of the format.

    Each step is one correctly rounded IEEE 754 operation, so the result is the same on every platform.
    """
    prevalence = _stack_prevalences(header)
    true_positives = prevalence * sensitivity
    true_negatives = (1 - prevalence) - (positive_counts / header["n_population"] - true_positives)
    return np.array([true_positives + true_negatives, true_negatives / (1 - prevalence)]).view(np.uint64)


def _encode_samples(instance: Instance) -> tuple[Ints, Ints]:
    """Return each vector's parent index and packed XOR with it. Vector 0 is the labels; the others are predictions."""
    labels, correct = map(np.concatenate, zip(*instance.samples.values(), strict=True))
    vectors = np.packbits(np.column_stack([labels, correct == labels[:, None]]).T, axis=1)
    parents = [
        np.bitwise_count(vectors[:index] ^ vectors[index]).sum(axis=1).argmin() for index in range(1, len(vectors))
    ]
    return np.array(parents), np.vstack([vectors[0], vectors[1:] ^ vectors[parents]])


def _decode_samples(parents: Ints, differences: Ints, sample_sizes: dict[str, int]) -> dict[str, Sample]:
    vectors = differences.astype(np.uint8)
    for index, parent in enumerate(parents.tolist(), 1):
        vectors[index] ^= vectors[parent]
    ends = np.cumsum(list(sample_sizes.values()))
    classes: Bools = np.unpackbits(vectors, axis=1, count=ends[-1]).view(bool)
    return {
        name: Sample.from_classes(block[1:], block[0].copy())
        for name, block in zip(sample_sizes, np.hsplit(classes, ends[:-1]), strict=True)
    }
