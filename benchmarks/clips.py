"""The command line of the benchmarks that run on OTB-style folders."""

import argparse
from pathlib import Path

import cv2

from edgetrack.evaluation import datasets
from edgetrack.evaluation.otb import Clip


def parse(parser: argparse.ArgumentParser) -> tuple[list[Clip], argparse.Namespace]:
    """The clips in the folders named, and `parser`'s own options. OpenCV is held to one thread."""
    parser.add_argument("folders", nargs="+", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    return datasets.find_clips(args.folders), args
