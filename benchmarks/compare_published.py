"""Compare every cell of the original's tables with our results, and list those that disagree."""

import argparse
from pathlib import Path

import pandas as pd

import mlesim
from mlesim.analysis.estimation import estimate_errors
from mlesim.analysis.monte_carlo import summarise
from mlesim.analysis.performance import add_accuracy, estimate_gains, summarise_tasks
from mlesim.report.style import get_label
from mlesim.simulation.store.files import expand_path
from notebooks.experiments import stored
from notebooks.experiments.agreement import TOLERANCES, assess_agreement


def compare_table(
    name: str, published: pd.DataFrame, simulated: pd.DataFrame, keys: list[str], columns: dict[str, tuple[str, str]]
) -> pd.DataFrame:
    """``columns`` maps a published column to our column and its kind of tolerance."""
    merged = published.add_prefix("published_").merge(
        simulated, left_on=[f"published_{key}" for key in keys], right_on=keys
    )
    cell = merged[keys].apply(
        lambda row: ", ".join(f"{get_label(key).lower()} {value}" for key, value in row.items()), axis=1
    )
    return pd.concat(
        pd.DataFrame(
            {
                "table": name,
                "cell": cell,
                "quantity": published_column,
                "ours": merged[column],
                "ours_se": merged[f"{column}_se"],
                "published": merged[f"published_{published_column}"] * (100 if kind in {"accuracy", "gain"} else 1),
                "tolerance": TOLERANCES[kind],
            }
        )
        for published_column, (column, kind) in columns.items()
    )


def compare_populations(published: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """Simulated minus published accuracies, in points, for each of the original's fixed populations."""
    merged = summarise_tasks(main).merge(published, on=["task", "features", "n_learn", "n_candidates"])
    gaps = merged.assign(
        optimum_gap=merged["optimum"] - 100 * merged["theta_opt"], best_gap=merged["best"] - 100 * merged["theta_max"]
    )
    return gaps.groupby(["task", "features"], as_index=False)[["best", "optimum_gap", "best_gap"]].mean()


def compare_cells(published: dict[str, pd.DataFrame], main: pd.DataFrame, families: pd.DataFrame) -> pd.DataFrame:
    sizes, best = ["n_candidates", "n_learn", "n_eval"], {"theta_max": ("best", "accuracy")}
    family_columns = best | {name: (name, name) for name in ("n_selected", "dependence")}
    values = ["best", "n_selected", "dependence"]
    family_means = published["families"].groupby("family")[list(family_columns)].mean()
    estimation = estimate_errors(main, [*sizes, "rule"])
    tables = [
        compare_table(
            "tasks", published["tasks"], summarise_tasks(main), ["task", "features", "n_learn", "n_candidates"], best
        ),
        compare_table(
            "gain",
            published["gain"],
            estimate_gains(main, sizes).query("rule == 'within1SE'"),
            sizes,
            best | {"theta_default": ("accuracy", "accuracy"), "gain": ("gain", "gain")},
        ),
        *(
            compare_table(
                "estimation",
                published["estimation"],
                errors,
                [*sizes, "rule"],
                {f"{name}_{kind}": (name, "bias") for name in ("bias", "rmse", "mad")},
            )
            for kind, errors in estimation.groupby("kind")
        ),
        compare_table(
            "families",
            published["families"],
            summarise(families, values, ["task", "n_learn", "family"]),
            ["task", "n_learn", "family"],
            family_columns,
        ),
        compare_table(
            "family means",
            family_means.reset_index(),
            summarise(families, values, ["family"]),
            ["family"],
            family_columns,
        ),
    ]
    n_instances = main["instance"].nunique()
    return assess_agreement(pd.concat(tables, ignore_index=True), n_instances).assign(n=n_instances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "published", type=expand_path, help="the directory of tasks.csv, gain.csv, estimation.csv and families.csv"
    )
    parser.add_argument("--results", type=expand_path, default=Path("data"), help="our results directory")
    parser.add_argument("--store", action="store_true", help="save the tables in data/comparison, for the book")
    arguments = parser.parse_args()
    names = ("tasks", "gain", "estimation", "families")
    published = {name: pd.read_csv(arguments.published / f"{name}.csv") for name in names}
    main, families = (mlesim.load_results(arguments.results, study) for study in ("main", "families"))
    cells = compare_cells(published, main, add_accuracy(families))
    counts = cells.groupby("table", sort=False, as_index=False).agg(
        cells=("agrees", "size"),
        within_error=("within_error", "sum"),
        within_tolerance=("within_tolerance", "sum"),
        agree=("agrees", "sum"),
        n=("n", "max"),
    )
    reported = cells[~cells["agrees"] | (cells["table"] == "family means")]
    columns = ["table", "cell", "quantity", "ours", "published", "gap", "gap_se", "agrees"]
    print(counts, "\nEach family's means, and the cells that disagree (accuracies in percent):", sep="\n")
    print(reported[columns].round(3).to_string(index=False))
    if arguments.store:
        stored.save_table("comparison", "counts", counts)
        stored.save_table("comparison", "gaps", reported[[*columns, "tolerance"]])
        stored.save_table("comparison", "populations", compare_populations(published["tasks"], main))


if __name__ == "__main__":
    main()
