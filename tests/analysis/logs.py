"""Small logs for the tests of rules and incidents."""

from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook, Column
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import factor_from
from toeboard_validation.dataset import Dataset

SITE = Column(role="group")


def fields_of(frame):
    return [factor_from(name, pd.Categorical(column)) for name, column in frame.items()]


def table_of(frame, target=None):
    columns = {}
    for name, column in frame.items():
        role = "target" if name == target else "feature"
        if pd.api.types.is_numeric_dtype(column):
            columns[name] = Column(role=role, type="numeric")
        else:
            levels = tuple(sorted(column.dropna().unique()))
            columns[name] = Column(role=role, type="nominal", levels=levels)
    return Dataset.from_frame(frame, Codebook(name="log", columns=columns))


def noise(rows, columns, seed, levels="abc"):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"x{n}": rng.choice(list(levels), rows) for n in range(columns)})


def planted_log(rows=600, seed=0):
    """Work on a roof mostly ends in a fall, and a fall is mostly fatal. The rest is noise."""
    rng = np.random.default_rng(seed)
    frame = noise(rows, 2, seed + 1)
    frame["place"] = rng.choice(["roof", "yard", "trench"], rows)
    fell = rng.random(rows) < np.where(frame["place"] == "roof", 0.85, 0.1)
    frame["event"] = np.where(fell, "fall", rng.choice(["cut", "shock"], rows))
    frame["outcome"] = np.where(rng.random(rows) < np.where(fell, 0.8, 0.1), "fatal", "hurt")
    return frame


def site_log(sites, seed, *, rows=800, effect=0.0, records_each=1, blank=0.0):
    """Sites of unlike size, each with its own mix of every column; and so has each person.

    Within a site the columns are unrelated, except that `effect` makes night work hurt more.
    """
    rng = np.random.default_rng(seed)
    person = np.arange(rows) // records_each
    sizes = rng.lognormal(0, 0.6, sites)
    site = rng.choice(sites, rows, p=sizes / sizes.sum())[person]

    def flags(usual, push=0.0):
        odds = usual + rng.normal(size=sites)[site] + push
        odds += rng.normal(size=rows)[person] * (records_each > 1)
        return odds + rng.logistic(size=rows) > 0

    frame = pd.DataFrame({"night": flags(0), "wet": flags(0), "crane": flags(-2)})
    frame["hurt"] = flags(-0.5, effect * frame["night"])
    frame["public"] = (rng.permutation(sites) % 2 == 0)[site]
    site = np.where((rng.random(rows) < blank)[person], -1, site)
    return at_sites(table_of(frame.map({True: "yes", False: "no"}.get), "hurt"), site, person)


def echoed_log(seed):
    """Noise from 90 people on three like sites, each of whom is recorded ten times over."""
    person = np.arange(90).repeat(10)
    return at_sites(table_of(noise(90, 4, seed, "ab").iloc[person], "x0"), person % 3, person)


def unnamed_sites(dataset):
    """The tests allow for the sites, which are no items."""
    return replace(dataset, codebook=dataset.codebook.with_columns({"site": {"private": True}}))


def at_sites(dataset, site, person):
    """A site of -1 is not given."""
    return replace(
        dataset,
        codebook=Codebook(name="log", columns={**dataset.codebook.columns, "site": SITE}),
        design=SamplingDesign(
            clusters=np.where(site < 0, site.max() + 1 + person, site),
            people=person,
            groups=pd.Categorical(np.where(site < 0, None, np.char.add("S", site.astype(str)))),
        ),
    )
