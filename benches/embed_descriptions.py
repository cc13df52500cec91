"""Make real sentence embeddings for the benchmarks, from Debian's package descriptions.

Needs the sentence-transformers package. On Debian:

    apt-cache dumpavail > packages.txt
    python benches/embed_descriptions.py packages.txt embeddings.npy sections.npy

Each distinct one-line description becomes a float32 row of 384 columns. Its label is the
section in which Debian's maintainers filed the package.
"""

import argparse
from email.parser import HeaderParser
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def sections_by_description(package_list: Path) -> dict[str, str]:
    records = package_list.read_text(encoding="utf-8").strip().split("\n\n")
    packages = map(HeaderParser().parsestr, records)
    return {package["Description"].splitlines()[0]: package["Section"] for package in packages}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("package_list", "embeddings", "sections"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    sections = sections_by_description(args.package_list)
    model = SentenceTransformer(MODEL)
    np.save(args.embeddings, model.encode(list(sections), batch_size=128, show_progress_bar=True))
    np.save(args.sections, list(sections.values()))


if __name__ == "__main__":
    main()
