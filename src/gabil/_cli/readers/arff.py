"""ARFF, through liac-arff."""

from argparse import Namespace

import numpy as np

from gabil._cli.readers.delimited import cause
from gabil._cli.sheet import Sheet
from gabil._input.columns import read_column


def read_arff(options: Namespace) -> Sheet:
    import arff

    try:
        with open(options.file, encoding=options.encoding.replace("utf-8", "utf-8-sig")) as file:
            content = arff.load(file)
    except UnicodeError as error:
        raise ValueError(f"{options.file}: {cause(type(error).__name__)}") from None
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"{options.file}: it is not valid ARFF: {error}") from None
    attributes = content["attributes"]
    cells = np.array(content["data"], object).reshape(-1, len(attributes))
    columns = [
        column.astype(float) if kind in ("NUMERIC", "REAL", "INTEGER") else read_column(column, name)
        for column, (name, kind) in zip(cells.T, attributes, strict=True)
    ]
    domains = {name: kind for name, kind in attributes if isinstance(kind, list)}
    return Sheet([name for name, _ in attributes], columns, is_typed=True, domains=domains)
